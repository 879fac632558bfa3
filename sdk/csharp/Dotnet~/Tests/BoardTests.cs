using System.Linq;
using System.Threading.Tasks;
using Worldd.Service;
using static Worldd.Tests.Assert;
using static Worldd.Tests.Live;

namespace Worldd.Tests
{
    /// <summary>Queries and views, with a real server that runs tests/meadow.</summary>
    internal static class BoardTests
    {
        private static readonly ServiceClient World = Connect();

        public static void AnExpelledMemberLosesTheBank()
        {
            using Player member = LogIn("member", new WebSocketTransport());
            Equal("unranked", Fails(ErrorCode.Refused, Await(member.QueryAsync("rank"), member)).GameCode);
            Wait(Await(member.CallAsync("enrol", "owls"), member));
            using Subscription bank = member.Subscribe("bank");
            string seen = "";
            bank.Changed += () => seen += string.Concat(bank.Rows.Select(row => row.GetString("currency") + row.GetInt64("amount")));
            bank.Ended += why => seen += $" {why.GameCode} {bank.Rows.Count}";
            _ = member.CallAsync("donate", 7);
            Until("the gift is seen", () => seen != "", member);
            _ = member.CallAsync("expel", "member");
            Until("the view ends", () => bank.Error != null, member);
            Equal("gold7 not_member 0", seen);
        }

        public static void ABoardAndItsQueriesOutlastARestart()
        {
            using Player ann = LogIn("ann"), bob = LogIn("bob");
            using Subscription top = ann.Subscribe("top", 10);
            string board = "";
            top.Changed += () => board = string.Join(" ", top.Rows.Select((row, i) => $"{top.Rank + i}.{row.GetString("value.player")}"));
            Wait(Await(Task.WhenAll(ann.CallAsync("score", 10), bob.CallAsync("score", 20)), ann, bob));
            Until("both are on the board", () => board == "1.bob 2.ann", ann, bob);

            Wait(KillLeaderAsync());
            Task<Rank>[] ranks = Enumerable.Range(0, 20).Select(_ => ann.QueryAsync<Rank>("rank")).ToArray();
            True(Await(Task.WhenAll(ranks), ann, bob).Result.All(rank => rank.Place == 2), "each query has its result");
            _ = ann.CallAsync("score", 30);
            Until("the board follows", () => board == "1.ann 2.bob", ann, bob);
            True(ann.Status.Reconnects > 0 && top.Count == 2, "it has reconnected");

            Wait(Await(ann.LogOutAsync(), ann));
            Equal((ErrorCode.LoggedOut, false), (top.Error?.Code, top.IsReady));
        }

        private static Player LogIn(string account, ITransport? transport = null)
        {
            Wait(World.RunAsync(new Transaction(Op.CreateAccount(account))));
            return new Player(World.CreateTicketAsync(account).Result, new PlayerOptions { Transport = transport });
        }

        private struct Rank : IDecodable
        {
            public long Place;

            public void Decode(Value value) => Place = value.GetInt64();
        }
    }
}
