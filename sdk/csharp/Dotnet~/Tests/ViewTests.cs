using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using static Worldd.Tests.Assert;

namespace Worldd.Tests
{
    /// <summary>Queries and views, with the node of the golden vectors.</summary>
    internal static class ViewTests
    {
        public static void TheVectorsPass()
        {
            using var session = new Session();
            foreach (JsonTree step in Script.Vectors["view_steps"].Parts)
            {
                session.Log.Clear();
                session.Play(step);
                if (step.GetString("from") != "node") continue;
                Equal(string.Join("; ", step["then"]["events"].Parts.Select(Spell)), string.Join("; ", session.Log), step.GetString("what"));
                if (session.Player.State == PlayerState.Ended) break;
                IEnumerable<string> want = step["then"]["views"].Parts
                    .Select(view => $"{view["id"]} {view["count"]} {view["rank"]} {string.Concat(view["rows"].Parts.Select(row => row.GetString()))}");
                IEnumerable<string> got = session.Views.Where(view => view.Value.IsReady)
                    .Select(view => $"{view.Key} {view.Value.Count} {view.Value.Rank} {string.Concat(view.Value.Rows.Select(row => row.ToJson()))}");
                Equal(string.Join("; ", want), string.Join("; ", got), step.GetString("what"));
            }
            Equal(("replaced", "refused", null), (session.Views[1].Error?.Code, session.Views[2].Error?.Code, session.Views[3].Error?.Code));
            True(session.Views.Values.All(view => view.Rows.Count == 0), "no rows are left");
            Fails(ErrorCode.Ended, () => session.Player.Subscribe("top"));
            Fails(ErrorCode.Ended, session.Player.QueryAsync("rank"));
        }

        public static void AnUnknownNameFailsAtTheNextPoll()
        {
            using Script script = new Script().Until("a command"); // its schema has no queries and no views
            Task query = script.Player.QueryAsync("rank");
            using Subscription top = script.Player.Subscribe("top");
            script.Player.Poll();
            Fails(ErrorCode.UnknownQuery, query);
            Equal(ErrorCode.UnknownView, top.Error?.Code);
        }

        public static void BadArgumentsFailLocally()
        {
            using var script = new Script();
            Fails(ErrorCode.TooLarge, script.Player.QueryAsync("rank", new string('x', 8191)));
            Fails(ErrorCode.TooLarge, () => script.Player.Subscribe("top", new string('x', 1023)));
            Fails(ErrorCode.NullArgument, script.Player.QueryAsync(null!));
            Fails(ErrorCode.NullArgument, () => script.Player.Subscribe(null!));
        }

        public static void CancellingEndsOnlyTheWait()
        {
            using var session = new Session("nine");
            using var stop = new CancellationTokenSource();
            Task query = session.Player.QueryAsync("rank", "bob", stop.Token);
            stop.Cancel();
            True(query.IsCanceled && session.Player.Poll(), "the wait has ended, and the player goes on");
        }

        public static void DisposingThePlayerEndsAllWithNoEvents()
        {
            using var session = new Session("nine");
            Subscription top = session.Views[1];
            Task query = session.Player.QueryAsync("rank", "bob");
            session.Log.Clear();
            session.Player.Dispose();
            Fails(ErrorCode.Disposed, query);
            Equal((ErrorCode.Disposed, 0, 0), (top.Error?.Code, top.Rows.Count, session.Log.Count));
            top.Dispose();
            Fails(ErrorCode.Disposed, () => session.Player.Subscribe("top"));
        }

        public static void AHandlerMayCloseASubscriptionOrThrow()
        {
            using var session = new Session("the first part");
            session.Views[2].Changed += session.Views[3].Dispose;
            session.Views[2].Changed += () => throw new InvalidOperationException();
            session.Log.Clear();
            Throws<InvalidOperationException>(() => session.Play(Script.Vectors["view_steps"].Parts.First(step => Session.Is(step, "the first part"))));
            Equal("rows 2", string.Join("; ", session.Log));
            Equal(500, session.Views[2].Rows[0].GetInt32("amount"));
        }

        public static void RowsAreReadWithNoGarbageUntilTheNextPoll()
        {
            using var session = new Session("nine");
            Subscription top = session.Views[1];
            long Sum()
            {
                long sum = top.Count + top.Rank + top.Rows.Count;
                foreach (Value row in top.Rows) sum += row.GetInt64("value.points") + row.GetString("key").Length;
                return sum;
            }
            long first = Sum(), before = GC.GetAllocatedBytesForCurrentThread(), second = Sum();
            Equal(0, GC.GetAllocatedBytesForCurrentThread() - before);
            Equal(first, second);
            Fails(ErrorCode.NotFound, () => _ = top.Rows[3]);
            Fails(ErrorCode.NotFound, () => _ = top.Rows[-1]);
            Value kept = top.Rows[0];
            session.Player.Poll();
            Fails(ErrorCode.Stale, () => kept.ToJson());
        }

        private static string Spell(JsonTree wanted)
        {
            if (wanted.Names.Contains("rows")) return $"rows {wanted["rows"]}";
            if (wanted.Names.Contains("closed")) return $"ended 1 {wanted.GetString("closed")}/"; // the subscription that is left
            JsonTree json = JsonTree.Parse(wanted.GetString("json"));
            string outcome = json.Names.Contains("error") ? $"{json.GetString("error.code")}/{json.GetString("error.game_code")}" : json["value"].ToString();
            return wanted.Names.Contains("ended") ? $"ended {wanted["ended"]} {outcome}" : $"result {wanted["result"]} {outcome}";
        }

        /// <summary>Plays the vectors' session with views, and logs what its queries and subscriptions get.</summary>
        private sealed class Session : IDisposable
        {
            private readonly Script script = new();

            public Session() { }

            /// <summary>Stops before the step whose description begins so.</summary>
            public Session(string until)
            {
                foreach (JsonTree step in Script.Vectors["view_steps"].Parts.TakeWhile(step => !Is(step, until))) Play(step);
            }

            public Player Player => script.Player;
            public SortedDictionary<long, Subscription> Views { get; } = new();
            public List<string> Log { get; } = new();

            public static bool Is(JsonTree step, string what) => step.GetString("what").StartsWith(what, StringComparison.Ordinal);

            public void Play(JsonTree step)
            {
                script.Now = step.GetDouble("time");
                if (step.GetString("from") == "node") script.Inbox.Enqueue(Script.Bytes(step.GetString("packet")));
                foreach (JsonTree action in step["do"].Parts)
                {
                    if (action.Names.Contains("unsubscribe")) Views[action.GetInt64("unsubscribe")].Dispose();
                    else if (action.Names.Contains("query")) _ = QueryAsync(action);
                    else Subscribe(action);
                }
                Player.Poll();
            }

            public void Dispose() => script.Dispose();

            private void Subscribe(JsonTree action)
            {
                long id = action.GetInt64("id");
                Views[id] = Player.Subscribe(action.GetString("subscribe"), JsonTree.Parse(action.GetString("args")));
                Views[id].Changed += () => Log.Add($"rows {id}");
                Views[id].Ended += why => Log.Add($"ended {id} {why.Code}/{why.GameCode}");
            }

            private async Task QueryAsync(JsonTree action)
            {
                try
                {
                    JsonTree value = await Player.QueryAsync(action.GetString("query"), JsonTree.Parse(action.GetString("args")));
                    Log.Add($"result {action["id"]} {value}");
                }
                catch (WorlddException why)
                {
                    Log.Add($"result {action["id"]} {why.Code}/{why.GameCode}");
                }
            }
        }
    }
}
