using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Threading.Tasks;
using Worldd.Service;
using static Worldd.Tests.Assert;
using static Worldd.Tests.ServiceTests;

namespace Worldd.Tests
{
    /// <summary>These need the tables of tests/meadow/world.toml.</summary>
    internal static class TableTests
    {
        private static readonly ServiceClient World = Live.Connect();

        public static async Task ARowIsWrittenChangedAndDeletedExactly()
        {
            const string key = "big/whale";
            long first = (await Run(Op.CreateAccount("whale"), Op.PutRow("scores", key, Score("big", "whale", long.MaxValue), "whale", ifVersion: 0))).Results[1].Version;
            Op update = Op.UpdateRow("scores", key, set: new JsonTree { ["player"] = "orca" }, add: new JsonTree { ["points"] = -1 }, ifVersion: first);
            long second = (await Run(update)).Results[0].Version;
            Row row = await World.GetRowAsync("scores", key);
            Equal((key, second, "whale", "orca", long.MaxValue - 1), (row.Key, row.Version, row.Owner, row.Value.GetString("player"), row.Value.GetInt64("points")));
            Fails(ErrorCode.VersionMismatch, Run(Op.DeleteRow("scores", key, first)));
            Fails(ErrorCode.NotUnique, Run(Op.PutRow("scores", "twin", Score("big", "orca", 1))));
            Fails(ErrorCode.InvalidRow, Run(Op.PutRow("scores", key, new JsonTree { ["points"] = "many" })));
            Fails(ErrorCode.UnknownTable, Run(Op.DeleteRow("nothing", key)));
            await Run(Op.DeleteRow("scores", key));
            Fails(ErrorCode.UnknownRow, Run(Op.DeleteRow("scores", key)));
            Fails(ErrorCode.NotFound, World.GetRowAsync("scores", key));

            Change[] told = (await ToListAsync(World.ReadFeedAsync())).SelectMany(e => e.Changes).Where(c => c.Table == "scores" && c.Key == key).ToArray();
            Equal("put_row put_row delete_row", string.Join(" ", told.Select(c => c.Op)));
            Equal((true, "whale", first), (told[0].Old == null, told[0].Owner, told[0].Version));
            Equal((long.MaxValue, long.MaxValue - 1), (told[1].Old!.Value.GetInt64("points"), told[1].Value.GetInt64("points")));
            Equal((second, "whale"), (told[2].Old!.Version, told[2].Old!.Owner));
        }

        public static async Task AQueryGivesRanksAndPages()
        {
            await Run(Enumerable.Range(0, 25).Select(i => Op.PutRow("scores", $"s1/p{i}", Score("s1", $"p{i}", i * 10))).ToArray());
            await Run(Op.PutRow("scores", "s2/p0", Score("s2", "p0", 999)));
            var season = new RowQuery("scores", "top") { Equal = { "s1" }, Limit = 3 };
            RowPage top = await World.QueryAsync(season);
            Equal((25, "1 p24, 2 p23, 3 p22"), (top.Count, Ranks(top.Rows)));
            Equal(string.Join(", ", Enumerable.Range(0, 25).Select(i => $"{i + 1} p{24 - i}")), Ranks(await ToListAsync(World.ListRowsAsync(season))));
            True(season.After == null, "listing leaves the caller's query as it was");
            season.Around = "s1/p3";
            Equal("21 p4, 22 p3, 23 p2, 24 p1, 25 p0", Ranks(await ToListAsync(World.ListRowsAsync(season))));
            RowPage last = await World.QueryAsync(new RowQuery("scores", "top") { Equal = { "s1" }, From = 10, To = 0 });
            Equal(("24 p1, 25 p0", true), (Ranks(last.Rows), last.Next == null));
            Table scores = (await World.GetTablesAsync()).Single(table => table.Name == "scores");
            TableIndex entry = scores.Indexes.Single(index => index.Name == "entry");
            Equal((26, true), (scores.RowCount, scores.Fields.Contains(("points", "int"))));
            Equal(("season player", true, true), (string.Join(" ", entry.Fields), entry.IsUnique, entry.IsReady));
            Fails(ErrorCode.UnknownIndex, World.QueryAsync(new RowQuery("scores", "bottom")));
            Fails(ErrorCode.InvalidQuery, World.QueryAsync(new RowQuery("scores", "top") { Equal = { "s1", "many" } }));
        }

        public static async Task AKeyMayBeAnyText()
        {
            var due = new DateTimeOffset(2027, 1, 5, 14, 30, 0, 250, TimeSpan.FromHours(2));
            foreach (string key in new[] { ".", "..", "/", "a//b/", "a/../b", "%2F", "%", "a\\b", " Zoë?#&+ 🙂" })
            {
                Fails(ErrorCode.NotFound, World.GetRowAsync("notes", key));
                await Run(Op.PutRow("notes", key, new JsonTree { ["body"] = key, ["due"] = due.ToString("O", CultureInfo.InvariantCulture) }));
                JsonTree value = (await World.GetRowAsync("notes", key)).Value;
                Equal((key, due), (value.GetString("body"), DateTimeOffset.Parse(value.GetString("due"), CultureInfo.InvariantCulture)));
            }
        }

        public static async Task UpToOncesAndDocuments()
        {
            Receipt armed = await World.RunAsync(new Transaction(Op.CreateAccount("scribe"), Op.CreateItem("scribe", "sword", 3), Op.PutDoc("scribe", "other", 1)) { Once = "receipt/1?" });
            Receipt spent = await Run(Op.DestroyItem("scribe", armed.Results[1].Item, 5, upTo: true), Op.DestroyItem("scribe", "sword", 5, upTo: true));
            Equal((1, 2), (spent.Results[0].Amount, spent.Results[1].Amount));
            Equal((armed.Seq, armed.Key), await World.GetOnceAsync("receipt/1?"));
            Fails(ErrorCode.NotFound, World.GetOnceAsync("receipt/2"));
            await World.RunBatchAsync(Enumerable.Range(1000, 1100).Select(i => new Transaction(Op.PutDoc("scribe", $"mail-{i}", i))));
            var docs = await ToListAsync(World.ListDocsAsync("scribe", "mail-"));
            Equal((1100, "mail-2099", 4), (docs.Count, docs[^1].Name, docs[^1].Bytes));
        }

        private static JsonTree Score(string season, string player, long points) => new JsonTree { ["season"] = season, ["player"] = player, ["points"] = points };

        private static string Ranks(IEnumerable<Row> rows) => string.Join(", ", rows.Select(row => $"{row.Rank} {row.Value.GetString("player")}"));

        private static Task<Receipt> Run(params Op[] ops) => World.RunAsync(new Transaction(ops));
    }
}
