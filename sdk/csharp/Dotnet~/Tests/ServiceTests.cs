using System;
using System.Collections.Generic;
using System.Linq;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;
using Worldd.Service;
using static Worldd.Tests.Assert;

namespace Worldd.Tests
{
    internal static class ServiceTests
    {
        private static readonly ServiceClient World = Live.Connect();

        public static async Task MoneyAndItems()
        {
            Receipt made = await Run(
                Op.CreateAccount("ä b?#%"), Op.CreateAccount("vault", system: true), Op.CreateContainer("vault/chest", 1), Op.UpdateContainer("vault/chest", 5),
                Op.Mint("ä b?#%", "gems", 9007199254740993), Op.Transfer("ä b?#%", "vault/chest", "gems", 2), Op.Burn("vault/chest", "gems", 9, upTo: true),
                Op.CreateItem("vault", "sword", attrs: new JsonTree { ["edge"] = 1 }), Op.MoveItem("vault", "vault/chest", ItemRef.Of(7), slot: "hand"),
                Op.CreateItem("vault", "potion", 5), Op.MoveItem("vault", "ä b?#%", "potion", 2), Op.DestroyItem("vault", "potion"),
                Op.ExpectItems("vault", "potion", 2), Op.ExpectBalance("ä b?#%", "gems", 1));
            long sword = made.Results[7].Item;
            Equal((true, 2, 5), (made.Results[0].Created, made.Results[6].Amount, made.Results[9].Items.Single().Quantity));
            Equal(2, (await Run(Op.UpdateItem("vault/chest", sword, new JsonTree { ["edge"] = 2 }, ifVersion: 1))).Results[0].Version);
            Item item = await World.GetItemAsync(sword);
            Equal(("sword", "vault/chest", "hand", 2), (item.Kind, item.Holder, item.Slot, item.Attrs.GetInt32("edge")));
            Account odd = await World.GetAccountAsync("ä b?#%"), vault = await World.GetAccountAsync("vault");
            Equal((9007199254740991, 2), (odd.Balance("gems"), odd.Items.Single().Quantity));
            Equal((true, 5, sword), (vault.IsSystem, vault.Containers["chest"].Capacity, vault.Containers["chest"].Items.Single().Id));
            Equal(0, (await World.GetAccountAsync("vault", containers: new[] { "" })).Containers.Count);
            await Run(Op.ExpectRevision("vault", vault.Revision), Op.DestroyItem("vault/chest", sword), Op.DeleteContainer("vault/chest"));
            Fails(ErrorCode.NotFound, World.GetItemAsync(sword));
            Equal("create_item move_item update_item destroy_item", string.Join(" ", (await World.GetItemHistoryAsync(sword)).Events.SelectMany(e => e.Changes).Select(c => c.Op)));
            Equal(9007199254740991, (await World.GetStatusAsync()).Supply["gems"]);
            await Run(Op.MoveAndTopUp("vault", "ä b?#%", "potion", 2));
            Equal(4, (await World.GetAccountAsync("ä b?#%")).Items.Single().Quantity);
        }

        public static async Task NamesDocumentsAndHistory()
        {
            await Run(Op.CreateAccount("scribe"), Op.Mint("scribe", "gold", 1), Op.ClaimName("scribe", "Zoë"), Op.PutDoc("scribe", "a", JsonTree.List(1, "x"), 0), Op.PutDoc("scribe", "b", JsonTree.Null));
            Equal("scribe", await World.GetAccountByNameAsync("zoë"));
            Equal("[1,\"x\"]", (await World.GetAccountAsync("scribe", docs: new[] { "a" })).Docs.Values.Single().Value.ToString());
            Equal(0, (await World.GetAccountAsync("scribe", docs: Array.Empty<string>())).Docs.Count);
            await Run(Op.DeleteDoc("scribe", "a"), Op.Mint("scribe", "gold", 1), Op.Freeze("scribe"));
            Account now = await World.GetAccountAsync("scribe");
            Equal(("Zoë", true, "b"), (now.Name, now.IsFrozen, now.Docs.Keys.Single()));
            History history = await World.GetAccountHistoryAsync("scribe", limit: 1);
            Equal(1, (await World.GetAccountAtAsync("scribe", history.Events.Single().At)).Balance("gold"));
            await Run(Op.Unfreeze("scribe"), Op.DeleteAccount("scribe"));
            Fails(ErrorCode.NotFound, World.GetAccountAsync("scribe"));
        }

        public static async Task TheGame()
        {
            long id = (await Run(Op.CreateAccount("npc"), Op.Join("npc"))).Results[1].Entity;
            await Run(Op.Call("names.choose", new JsonTree { ["name"] = "Keeper" }, account: "npc"));
            WorldEntity entity = await World.GetEntityAsync(id);
            Equal(("npc", "west", true), (entity.Account, entity.Zone, entity.Components["name"].ToString().Contains("Keeper")));
            True((await ToListAsync(World.ListEntitiesAsync("west"))).Any(e => e.Id == id), "it is listed");
            True((await World.GetAsync("/v1/schema"))["components"].Parts.Count > 0, "any route is read");
            await Run(Op.Leave("npc"));
            Fails(ErrorCode.NotFound, World.GetEntityAsync(id));
        }

        public static async Task KeysAndRefusals()
        {
            var gift = new Transaction(Op.CreateAccount("poor"), Op.Mint("poor", "gold", 12)) { Key = "gift/1", Once = "gift", Reason = "welcome", Meta = 7 };
            Receipt first = await World.RunAsync(gift), second = await World.RunAsync(gift);
            Equal((false, true, first.Seq, first.Seq), (first.Replayed, second.Replayed, second.Seq, (await World.GetOutcomeAsync("gift/1")).Receipt!.Seq));
            FeedEvent told = (await ToListAsync(World.ReadFeedAsync())).Single(e => e.Key == "gift/1");
            Equal((first.Seq, "gift", "welcome", 7, 12), (told.Seq, told.Once, told.Reason, told.Meta.GetInt32(), told.Changes[1].Amount));
            Fails(ErrorCode.CursorGone, ToListAsync(World.ReadFeedAsync(new Cursor(told.Cursor.Timeline, long.MaxValue))));
            Fails(ErrorCode.KeyConflict, World.RunAsync(new Transaction(Op.Freeze("poor")) { Key = "gift/1" }));
            Fails(ErrorCode.AlreadyDone, World.RunAsync(new Transaction(Op.Freeze("poor")) { Once = "gift" }));
            WorlddException refusal = Fails(ErrorCode.InsufficientFunds, Run(Op.Mint("poor", "gold", 1), Op.Burn("poor", "gold", 40)));
            Equal((422, 1, 13, 40, false), (refusal.Status, refusal.Op, refusal.Have, refusal.Need, refusal.IsTemporary));
            Equal(ErrorCode.InsufficientFunds, (await World.GetOutcomeAsync(refusal.Key)).Error!.Code);
        }

        public static async Task ABatchSpansRequestsAndAListSpansPages()
        {
            Transaction[] batch = Enumerable.Range(1000, 2100).Select(i => new Transaction(Op.CreateAccount($"many-{i}"))).ToArray();
            (batch[1], batch[2], batch[3]) = (null!, new Transaction(Op.Mint(null!, "gold", 1)), batch[0]);
            IReadOnlyList<Outcome> outcomes = await World.RunBatchAsync(batch);
            Equal((ErrorCode.NullArgument, ErrorCode.InvalidRequest, true), (outcomes[1].Error!.Code, outcomes[2].Error!.Code, outcomes[3].Receipt!.Replayed));
            True(outcomes.Skip(4).Zip(outcomes.Skip(5), (a, b) => a.Receipt!.Seq < b.Receipt!.Seq).All(ordered => ordered), "they ran in order");
            Equal(2097, (await ToListAsync(World.ListAccountsAsync("many-"))).Count);
        }

        public static async Task ALargeAccountIsReadWholeOrAPageAtATime()
        {
            await MakeHoard("hoard");
            List<Account> pages = await ToListAsync(World.GetAccountPagesAsync("hoard"));
            True(pages.Count >= 4, "it has several pages");
            Account whole = await World.GetAccountAsync("hoard");
            Equal((90, 90, 90, 7), (whole.Items.Count, whole.Containers["chest"].Items.Count, whole.Docs.Count, whole.Containers["chest"].Balance("gold")));
            True(whole.Items.Select(item => item.Id).SequenceEqual(pages.SelectMany(page => page.Items).Select(item => item.Id)), "the items are in order");
            Account chest = await World.GetAccountAsync("hoard", containers: new[] { "chest" }, docs: new[] { "doc-1" });
            Equal((0, 90, 1), (chest.Items.Count, chest.Containers["chest"].Items.Count, chest.Docs.Count));
        }

        public static async Task AnAccountThatChangesBetweenItsPagesIsReadAsOfOneMoment()
        {
            await MakeHoard("busy");
            long first = (await World.GetAccountAsync("busy")).Items[0].Id;
            using var meddler = new BeforeLaterPages(new Transaction(Op.MoveItem("busy", "busy/chest", first)));
            using ServiceClient reader = Live.Connect(meddler);
            Account whole = await reader.GetAccountAsync("busy");
            Equal((89, 91), (whole.Items.Count, whole.Containers["chest"].Items.Count));
        }

        // Makes an account of about 4 MB, whose default container, chest and documents each span pages.
        private static async Task MakeHoard(string account)
        {
            var filler = new JsonTree { ["filler"] = new string('x', 15_000) };
            await Run(Op.CreateAccount(account), Op.CreateContainer(account + "/chest"), Op.Mint(account + "/chest", "gold", 7));
            await Task.WhenAll(Enumerable.Range(0, 90).Select(i => Run(
                Op.CreateItem(account, "sword", attrs: filler), Op.CreateItem(account + "/chest", "sword", attrs: filler), Op.PutDoc(account, $"doc-{i}", filler))));
        }

        // Runs a transaction before each request for a page but the first. Its key gives that one effect.
        private sealed class BeforeLaterPages : DelegatingHandler
        {
            private readonly Transaction change;

            public BeforeLaterPages(Transaction change) : base(new HttpClientHandler()) => this.change = change;

            protected override async Task<HttpResponseMessage> SendAsync(HttpRequestMessage request, CancellationToken cancel)
            {
                if (request.RequestUri!.Query.Contains("after=")) await World.RunAsync(change, cancel);
                return await base.SendAsync(request, cancel);
            }
        }

        public static void BadCalls()
        {
            Fails(ErrorCode.NullArgument, () => new ServiceClient(null!).Dispose());
            Fails(ErrorCode.InvalidArgument, () => new ServiceClient(new ServiceOptions { Token = "t" }).Dispose());
            Fails(ErrorCode.InvalidArgument, () => Live.Connect(token: "two\nlines").Dispose());
            Fails(ErrorCode.InvalidRequest, () => World.GetAccountAsync(".."));
            Fails(ErrorCode.BadText, Run(Op.CreateAccount("\ud800")));
            Fails(ErrorCode.TooLarge, Run(Op.PutDoc("poor", "big", new string('x', 2 << 20))));
            Fails(ErrorCode.NotFound, World.CreateTicketAsync("nobody", "alt", new Vec(68_000, 0, 72_000), TimeSpan.FromMinutes(1)));
            ServiceClient stranger = Live.Connect(token: "wrong");
            Fails(ErrorCode.Unauthenticated, stranger.RunAsync(new Transaction(Op.CreateAccount("x"))));
            stranger.Dispose();
            stranger.Dispose();
            Fails(ErrorCode.Disposed, stranger.GetStatusAsync());
        }

        internal static async Task<List<T>> ToListAsync<T>(IAsyncEnumerable<T> source)
        {
            var all = new List<T>();
            await foreach (T each in source) all.Add(each);
            return all;
        }

        private static Task<Receipt> Run(params Op[] ops) => World.RunAsync(new Transaction(ops));
    }
}
