using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Worldd.Service;
using static Worldd.Tests.Assert;
using static Worldd.Tests.ServiceTests;

namespace Worldd.Tests
{
    /// <summary>These need the currency and the item of tests/meadow/world.toml.</summary>
    internal static class HoldTests
    {
        private static readonly ServiceClient World = Live.Connect();
        private static readonly TimeSpan Hour = TimeSpan.FromHours(1);

        public static async Task GoodsAreHeldListedCapturedAndReleased()
        {
            Receipt made = await Run(
                Op.CreateAccount("buyer"), Op.CreateAccount("shop"), Op.CreateContainer("buyer/bag"), Op.Mint("buyer/bag", "gold", 100),
                Op.CreateItem("buyer", "sword"), Op.CreateItem("buyer", "sword"), Op.Hold("bid", "buyer/bag", "gold", 60, Hour),
                Op.HoldItem("pawn", "buyer", ItemRef.Of(5), Hour), Op.HoldItem("spare", "buyer", "sword", Hour, quantity: 1));
            List<Hold> holds = await ToListAsync(World.ListHoldsAsync("buyer"));
            Equal("bid pawn spare", string.Join(" ", holds.Select(hold => hold.Name)));
            Equal((60, "buyer/bag", 60), (made.Results[6].Amount, holds[0].From, holds[0].Balance("gold")));
            Equal((made.Results[5].Item, "buyer/hold/pawn"), (holds[1].Items.Single().Id, holds[1].Items.Single().Holder));
            Fails(ErrorCode.InsufficientFunds, Run(Op.Burn("buyer/bag", "gold", 41)));
            Fails(ErrorCode.AlreadyExists, Run(Op.Hold("bid", "buyer/bag", "gold", 1, Hour)));

            Receipt ended = await Run(Op.Capture("bid", "buyer", "shop", 45), Op.Capture("pawn", "buyer", "shop"), Op.Release("spare", "buyer"));
            Account buyer = await World.GetAccountAsync("buyer"), shop = await World.GetAccountAsync("shop");
            Equal((45, 45, 55), (ended.Results[0].Amount, shop.Balance("gold"), buyer.Containers["bag"].Balance("gold")));
            Equal((made.Results[5].Item, made.Results[4].Item), (shop.Items.Single().Id, buyer.Items.Single().Id));
            Equal(0, (await ToListAsync(World.ListHoldsAsync("buyer"))).Count);
            Fails(ErrorCode.UnknownHold, Run(Op.Release("bid", "buyer")));
            Fails(ErrorCode.NotFound, ToListAsync(World.ListHoldsAsync("nobody")));

            Change[] changes = (await ToListAsync(World.ReadFeedAsync())).SelectMany(e => e.Changes).Where(c => c.Hold.Length > 0).ToArray();
            Equal("hold bid, hold pawn, hold spare, capture bid, capture pawn, release spare", string.Join(", ", changes.Select(c => $"{c.Op} {c.Hold}")));
            Equal(("buyer/bag", "buyer/hold/bid", holds[0].ExpiresAt, null), (changes[0].From, changes[0].Holder, changes[0].ExpiresAt, changes[3].ExpiresAt));
        }

        public static async Task AHoldExpiresByItself()
        {
            await Run(Op.CreateAccount("idler"), Op.Mint("idler", "gold", 5), Op.Hold("brief", "idler", "gold", 5, TimeSpan.FromMilliseconds(1)));
            using var patience = new CancellationTokenSource(Live.Patience);
            await foreach (FeedEvent e in World.FollowFeedAsync(cancel: patience.Token))
            {
                if (e.Changes.Any(c => c.Op == "expire" && c.Hold == "brief")) break;
            }
            Equal(5, (await World.GetAccountAsync("idler")).Balance("gold"));
        }

        public static async Task AListOfHoldsSpansPages()
        {
            var filler = new JsonTree { ["filler"] = new string('x', 15_000) };
            await Run(Op.CreateAccount("pawner"));
            await Task.WhenAll(Enumerable.Range(100, 90).Select(i => Run(
                Op.CreateItem("pawner", "sword", attrs: filler), Op.HoldItem($"lot-{i}", "pawner", ItemRef.Of(0), Hour))));
            List<Hold> holds = await ToListAsync(World.ListHoldsAsync("pawner"));
            True(holds.Select(hold => hold.Name).SequenceEqual(Enumerable.Range(100, 90).Select(i => $"lot-{i}")), "each is there once, in order");
        }

        private static Task<Receipt> Run(params Op[] ops) => World.RunAsync(new Transaction(ops));
    }
}
