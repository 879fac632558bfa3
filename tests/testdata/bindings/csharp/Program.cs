// This program uses generated bindings on a real server. tests/bindings_test.go builds and runs it.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Game;
using Worldd;
using Worldd.Service;
using Worldd.Typed;

const string Account = "csharp";
const long Big = long.MaxValue - 1;

var options = new ServiceOptions { Token = args[1] };
options.Servers.Add(args[0]);
using var client = new ServiceClient(options);
await client.RunAsync(new Transaction(Op.CreateAccount(Account)));
using var player = new Player(await client.CreateTicketAsync(Account), new PlayerOptions { Bindings = Schema.Bindings });
var world = new TypedService(client, Schema.Bindings);

// Awkward names. The first command is made before the player has joined.
long noticed = 0;
player.Notice += notice =>
{
    if (player.TryRead(notice, Notices.SayHi, out SayHiNotice value)) noticed = value.AB;
    Equal(player.TryRead(notice, Notices.Ping, out _), false);
};
Equal(Wait(player.CallAsync(Commands.SayHi, new SayHiArgs { AB = Big, ToString_5087b2ea = 1 })), "say \"hi\"");
Equal(player.Misfits.Count, 0);
Equal(player.TryGetComponent(0, Components.SayHi, out SayHiComponent component), true);
Equal((component.Quoted, component.AB, component.X.Single()), ("say \"hi\"", Big, (byte)255));
Until(() => noticed == Big);
Equal(Wait(player.QueryAsync(Queries.GuildsTerms, default)).MaxMembers > 0, true);
Equal(Wait(player.QueryAsync(Queries.AB_2e7336dc, default)), "query a.b");
Equal(Wait(player.QueryAsync(Queries.AB_648fa9b3, default)), "query a_b");
Equal(Wait(player.QueryAsync(Queries.LineU2028end, default)), "query line\u2028end");
Equal(Wait(player.QueryAsync(Queries.Codec_e1848534, default)), "query Codec");
Subscription<X名前ViewRow> bag = player.Subscribe(Views.X名前, default);
Until(() => bag.Rows.Count > 0);

Equal(player.TryGetComponent(0, Components.Vitals, out VitalsComponent vitals) && vitals.Health > 0, true);
long allocated = GC.GetAllocatedBytesForCurrentThread();
player.TryGetComponent(0, Components.Vitals, out vitals);
int unchanged = bag.Rows.Count;
Equal(GC.GetAllocatedBytesForCurrentThread() - allocated, 0);

// Every type.
var at = DateTimeOffset.Parse("2030-01-02T03:04:05.000006Z");
EchoResult echo = Wait(player.CallAsync(Commands.Echo, new EchoArgs
{
    Big = Big, Huge = ulong.MaxValue, Quoted = -Big, Ids = new[] { Big }, Small = -128, Ratio = 0.5, At = at,
    Data = new byte[] { 0, 255 }, Maybe = 0, Inner = new EchoArgsInner { X = "text", Name_dcd1d522 = true },
    ByName = new() { ["a.b"] = new[] { Big } }, Any = JsonTree.List(1),
}));
Equal((echo.Big, echo.Huge, echo.Quoted, echo.Ids.Single(), echo.ByName["a.b"].Single()), (Big, ulong.MaxValue, -Big, Big, Big));
Equal(((int)echo.Small, echo.Ratio, echo.At, (int)echo.Data[1], echo.Maybe, echo.Left, echo.Any.ToString()), (-128, 0.5, at, 255, 0, "", "[1]"));
Equal((echo.Inner?.X, echo.Inner?.Name_dcd1d522, echo.Inner?.Name_82a3537f), ("text", true, false));
EchoQueryResult empty = (await world.RunQueryAsync(Queries.Echo, default)).Value;
Equal((empty.Maybe.HasValue, empty.Inner.HasValue, empty.Ids.Length, empty.ByName.Count, empty.Data.Length), (false, false, 0, 0, 0));

Equal(Wait(world.CallAsync(Commands.Award, Big, Account)), Big);
Subscription<PrizeViewRow> prize = player.Subscribe(Views.Prize, default);
Until(() => prize.Rows.Count > 0);
Equal(prize.Rows[0].Value.Points, Big);
var row = new PrizesRow { Points = -Big, Won = at };
Wait(client.RunAsync(new Transaction(Wait(world.PutRowOpAsync(Tables.Prizes, "by csharp", row)))));
Equal(Wait(world.GetRowAsync(Tables.Prizes, "by csharp")).Value, row);
Equal(Wait(world.QueryAsync(Tables.Prizes, new RowQuery("prizes") { From = Account, To = Account })).Values[0].Points, Big);

// A deployment.
Wait(player.CallAsync(Commands.Tally, new TallyArgs { By = 1 }));
Subscription<TalliesViewRow> tallies = player.Subscribe(Views.Tallies, default);
Until(() => tallies.IsReady);
string told = "", ending = "";
player.MisfitsChanged += () => told += Names(player.Misfits);
tallies.Ended += why => ending = why.Code;
Console.WriteLine("ready for the deployment");

Until(() => told != "");
Equal(told, "command tally;query count;view tallies;component badge;notice ping;");
Equal((ending, tallies.Rows.Count), (ErrorCode.SchemaMismatch, 0));
Mismatches(player.CallAsync(Commands.Tally, new TallyArgs { By = 1 }));
Mismatches(player.QueryAsync(Queries.Count, default));
Equal(Wait(player.CallAsync(Commands.Grow, default)).Size, 2);
Equal(player.TryGetComponent(0, Components.Badge, out _), false);
Equal(Names(Wait(world.GetMisfitsAsync())), "command tally;query count;table tallies;");
Mismatches(world.GetRowAsync(Tables.Tallies, Account));
Mismatches(world.CallAsync(Commands.Tally, new TallyArgs { By = 1 }, Account));

// A restart.
Console.WriteLine("ready for the restart");
Until(() => player.State == PlayerState.Reconnecting);
Task<int> later = player.CallAsync(Commands.Later, default);
Console.WriteLine("called with no node");
Mismatches(later);
Equal(Wait(player.CallAsync(Commands.Grow, default)).Size, 2);
Console.WriteLine("done");

static string Names(IEnumerable<Misfit> misfits) => string.Concat(misfits.Select(misfit => $"{misfit.What} {misfit.Name};"));

static void Equal<T>(T got, T want)
{
    if (!EqualityComparer<T>.Default.Equals(got, want)) throw new Exception($"got {got}, and want {want}");
}

void Until(Func<bool> done)
{
    for (; !done(); Thread.Sleep(5))
    {
        if (!player.Poll()) throw player.Error!;
    }
}

T Wait<T>(Task<T> task)
{
    Until(() => task.IsCompleted);
    return task.GetAwaiter().GetResult();
}

void Mismatches(Task task)
{
    Until(() => task.IsCompleted);
    Equal((task.Exception?.InnerException as WorlddException)?.Code, ErrorCode.SchemaMismatch);
}
