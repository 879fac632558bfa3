// Two players of the stock game. The hero walks to a wolf, kills and loots it, and sells its sword to a
// friend for 10 gold. With --failover they close the deal only once the hero's node has been lost.
//
//     story HERO_TICKET FRIEND_TICKET [--failover]
using System;
using System.Threading;
using System.Threading.Tasks;

namespace Worldd.Examples
{
    internal struct Vitals : IDecodable
    {
        public int Health;

        public void Decode(Value value) => Health = value.GetInt32("health");
    }

    internal sealed class Story
    {
        private readonly Player hero, friend;
        private TaskCompletionSource<bool> frame = new();

        private Story(Player hero, Player friend) => (this.hero, this.friend) = (hero, friend);

        private static int Main(string[] args)
        {
            if (args.Length < 2)
            {
                Console.Error.WriteLine("usage: story HERO_TICKET FRIEND_TICKET [--failover]");
                return 1;
            }
            try
            {
                using Player hero = new(args[0]), friend = new(args[1]);
                new Story(hero, friend).Run(failover: args.Length > 2);
                return 0;
            }
            catch (WorlddException e)
            {
                Console.Error.WriteLine($"{e.Code}: {e.Message}");
                return 1;
            }
        }

        private static long SwordOf(Player player)
        {
            foreach (Holding holding in player.Holdings)
            {
                if (holding is { Type: HoldingType.Item, Name: "sword" }) return holding.Item;
            }
            return 0;
        }

        private static void Update(Player player)
        {
            if (!player.Poll() && player.Error!.Code != ErrorCode.LoggedOut) throw player.Error;
        }

        // This is an engine's loop. The tasks go on from within it, so all is on one thread.
        private void Run(bool failover)
        {
            Task story = PlayAsync(failover);
            while (!story.IsCompleted)
            {
                Thread.Sleep(16);
                Update(hero);
                Update(friend);
                Interlocked.Exchange(ref frame, new()).SetResult(true);
            }
            story.GetAwaiter().GetResult();
        }

        private async Task PlayAsync(bool failover)
        {
            await Task.WhenAll(hero.ConnectAsync(), friend.ConnectAsync());
            await HuntAsync();
            await TradeAsync(failover);
            foreach (Player player in new[] { hero, friend })
            {
                await player.LogOutAsync();
                Console.WriteLine($"{player.Status.Account}: {player.Error!.Code}");
            }
        }

        private async Task HuntAsync()
        {
            long wolf;
            while ((wolf = NearestMob()) == 0) await frame.Task;
            hero.Target(wolf);
            while (hero.TryGetComponent(wolf, "vitals", out Vitals vitals) && vitals.Health > 0)
            {
                await WalkToAsync(wolf);
                // It is refused while it cools down, or if the wolf has moved off.
                if (await AttemptAsync("combat.use", new JsonTree { ["ability"] = "strike", ["target"] = wolf })) continue;
                for (int i = 0; i < 15; i++) await frame.Task;
            }
            do await WalkToAsync(wolf);
            while (!await AttemptAsync("mobs.loot", new JsonTree { ["corpse"] = wolf }));
            Console.WriteLine($"looted sword {SwordOf(hero)}");
        }

        private async Task TradeAsync(bool failover)
        {
            await WalkToAsync(friend.Status.Entity);
            await hero.CallAsync("trade.ask", new JsonTree { ["with"] = friend.Status.Entity });
            await friend.CallAsync("trade.ask", new JsonTree { ["with"] = hero.Status.Entity });
            await hero.CallAsync("trade.offer", new JsonTree { ["items"] = JsonTree.List(new JsonTree { ["item"] = SwordOf(hero) }) });
            await friend.CallAsync("trade.offer", JsonTree.Parse("{\"money\": [{\"currency\": \"gold\", \"amount\": 10}]}"));
            friend.TryGetComponent(0, "trade", out Value trade);
            var terms = new JsonTree { ["revision"] = trade.GetInt64("revision") };
            await friend.CallAsync("trade.accept", terms);
            bool lost = false;
            hero.Lost += _ => lost = true;
            Console.WriteLine($"playing at {hero.Status.Node}");
            while (failover && !lost) await frame.Task;
            await hero.CallAsync("trade.accept", terms);
            while (SwordOf(friend) == 0) await frame.Task;
            Console.WriteLine($"sold sword {SwordOf(friend)}, and has {hero.GetBalance("gold")} gold");
        }

        private async Task<bool> AttemptAsync(string command, JsonTree args)
        {
            try
            {
                await hero.CallAsync(command, args);
                return true;
            }
            catch (WorlddException e) when (e.Code == ErrorCode.Refused)
            {
                return false;
            }
        }

        private async Task WalkToAsync(long entity)
        {
            while (WayTo(entity) is { Length: > 2 * Vec.Metre } way)
            {
                hero.Steer(way, facing: way);
                await frame.Task;
            }
            hero.Steer(default);
        }

        private Vec WayTo(long id)
        {
            if (!hero.TryGetEntity(id, out Entity other)) throw new InvalidOperationException($"the entity {id} is out of sight");
            Vec way = other.Position - hero.Self!.Value.Position;
            return new Vec(way.X, 0, way.Z);
        }

        private long NearestMob()
        {
            long nearest = 0;
            foreach (Entity entity in hero.Entities)
            {
                if (!hero.TryGetComponent(entity.Id, "mob", out _)) continue;
                if (nearest == 0 || WayTo(entity.Id).Length < WayTo(nearest).Length) nearest = entity.Id;
            }
            return nearest;
        }
    }
}
