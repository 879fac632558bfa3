using System.Linq;
using System.Threading.Tasks;
using Worldd.Service;
using static Worldd.Tests.Assert;
using static Worldd.Tests.Live;

namespace Worldd.Tests
{
    internal static class PlayerTests
    {
        private static readonly ServiceClient World = Connect();

        public static void ByUdp() => Play("by-udp", null);

        public static void ByWebSocket() => Play("by-websocket", new WebSocketTransport());

        public static void ANewerLoginReplacesTheOlder()
        {
            using Player older = Join("twice"), newer = Join("twice");
            Until("the older ends", () => older.State == PlayerState.Ended, older, newer);
            Equal((ErrorCode.Replaced, PlayerState.Playing), (older.Error!.Code, newer.State));
        }

        public static void ARefusedLoginFailsTheConnection()
        {
            World.RunAsync(new Transaction(Op.CreateAccount("cheat"), Op.Freeze("cheat"))).Wait();
            using var player = new Player(World.CreateTicketAsync("cheat").Result);
            Fails(ErrorCode.Frozen, Await(player.ConnectAsync(), player));
            Fails(ErrorCode.InvalidRequest, Guest.GetTicketAsync(Servers[0], "too short"));
        }

        public static void ComponentChangesAreRaised()
        {
            using Player watcher = Join("onlooker"), renamed = Join("renamed");
            Until("it is seen", () => watcher.TryGetEntity(renamed.Status.Entity, out _), watcher, renamed);
            string names = "";
            watcher.ComponentChanged += change =>
            {
                if (change.Entity.Id == renamed.Status.Entity && change.Name == "name") names += change.Value.GetString();
            };
            Wait(Await(renamed.CallAsync("names.choose", new JsonTree { ["name"] = "Rowan" }), watcher, renamed));
            Until("the name is seen", () => names != "", watcher, renamed);
            Equal("Rowan", names);
        }

        public static void TrafficAllocatesNothing()
        {
            using Player watcher = Join("watcher"), talker = Join("talker");
            (int lines, long garbage, long changes) = (0, 0, 0);
            watcher.Notice += notice => lines += notice.Name == "chat.line" && notice.Value.GetString("text") == "hi" ? 1 : 0;
            watcher.EntityChanged += _ => changes++;
            watcher.ComponentChanged += _ => changes++;
            System.Action frame = () =>
            {
                watcher.Poll();
                watcher.Steer(new Vec(lines % 2 == 0 ? 100 : -100, 0, 0));
                foreach (Entity entity in watcher.Entities) watcher.TryGetComponent(entity.Id, "vitals", out Value _);
            };
            // Text is made when it is first seen, and lists grow as the world arrives, so the first rounds are not counted.
            Until("the world arrives", () => watcher.Ground.IsComplete && watcher.TryGetEntity(talker.Status.Entity, out _), watcher, talker);
            for (int round = 1; round <= 8; round++)
            {
                if (round == 3) (garbage, changes) = (0, 0);
                talker.Steer(new Vec(0, 0, round % 2 == 0 ? 300 : -300));
                _ = talker.CallAsync("names.choose", new JsonTree { ["name"] = "Talker" + round });
                _ = talker.CallAsync("chat.send", new JsonTree { ["channel"] = "say", ["text"] = "hi" });
                Until("the line is heard", () => lines == round, () =>
                {
                    talker.Poll();
                    garbage += GarbageTests.Allocated(frame);
                });
            }
            True(changes > 0, "components have changed");
            Equal(0, garbage);
        }

        private static Player Join(string account, ITransport? transport = null)
        {
            World.RunAsync(new Transaction(Op.CreateAccount(account, ifMissing: true))).Wait();
            var player = new Player(World.CreateTicketAsync(account).Result, new PlayerOptions { Transport = transport });
            Wait(Await(player.ConnectAsync(), player));
            return player;
        }

        private static void Play(string account, ITransport? transport)
        {
            using Player player = Join(account, transport);
            Equal((account, "main", "west", 25), (player.Status.Account, player.Status.Character, player.Status.Zone, player.GetBalance("gold")));
            True(player.Schema.ToTree()["commands"].Parts.Any(command => command.GetString("name") == "chat.send"), "the schema has the commands");

            (long id, Vec start) = (player.Status.Entity, player.Self!.Value.Position);
            player.Steer(new Vec(Vec.Metre, 0, 0));
            Until("the server has it move", () => World.GetEntityAsync(id).Result.Position.X > start.X + 500, player);
            player.Steer(default);

            string heard = "";
            player.Notice += notice => heard = notice.Value.GetString("text");
            Task refused = player.CallAsync("chat.send", new JsonTree { ["channel"] = "say", ["text"] = " " }), unknown = player.CallAsync("fly");
            Wait(Await(player.CallAsync("chat.send", new JsonTree { ["channel"] = "say", ["text"] = "\"héllo\" 😀" }), player));
            Equal("bad_text", Fails(ErrorCode.Refused, refused).GameCode);
            Fails(ErrorCode.UnknownCommand, unknown);
            Until("it hears itself", () => heard == "\"héllo\" 😀", player);

            long item = World.RunAsync(new Transaction(Op.CreateItem(account, "sword", attrs: new JsonTree { ["edge"] = long.MaxValue }))).Result.Results[0].Item;
            Until("the item arrives", () => player.Holdings.ToArray().Any(holding => holding.Item == item && holding.Attrs.GetInt64("edge") == long.MaxValue), player);
            True(Await(player.LogOutAsync(), player).Result, "the logout is confirmed");
            Fails(ErrorCode.NotFound, World.GetEntityAsync(id));
        }
    }
}
