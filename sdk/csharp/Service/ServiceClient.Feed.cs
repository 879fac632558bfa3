using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Worldd.Service
{
    public sealed partial class ServiceClient
    {
        /// <summary>Gives the transactions that were committed after a cursor, and ends at the latest.</summary>
        public IAsyncEnumerable<FeedEvent> ReadFeedAsync(Cursor from = default, CancellationToken cancel = default) => FeedAsync(from, false, cancel);

        /// <summary>Reads the feed and waits for more, reconnecting with no gap or repeat. It ends only with an exception.</summary>
        public IAsyncEnumerable<FeedEvent> FollowFeedAsync(Cursor from = default, CancellationToken cancel = default) => FeedAsync(from, true, cancel);

        private async IAsyncEnumerable<FeedEvent> FeedAsync(Cursor at, bool follow, [EnumeratorCancellation] CancellationToken cancel)
        {
            using CancellationTokenSource scope = Begin(cancel);
            var retrier = new Retrier(retryFor);
            for (int gone = 0; ;)
            {
                scope.Token.ThrowIfCancellationRequested();
                (long before, long turn, Stopwatch began) = (at.After, nodes.Turn, Stopwatch.StartNew());
                string path = "/v1/events" + Query(("after", at.After == 0 ? null : Spell(at.After)), ("timeline", at.Timeline), ("follow", follow ? "true" : "false"), ("heartbeat", "true"));
                WorlddException? error;
                using (var stream = new FeedStream(feedSilence, scope.Token))
                {
                    if (await stream.OpenAsync(nodes, turn, path).ConfigureAwait(false)) at = new Cursor(stream.Timeline, at.After);
                    while (await stream.NextAsync().ConfigureAwait(false) is FeedEvent next)
                    {
                        at = next.Cursor;
                        yield return next;
                    }
                    if (follow && stream.FellSilent)
                    {
                        scope.Token.ThrowIfCancellationRequested();
                        nodes.Pass(turn);
                        retrier = new Retrier(retryFor);
                        continue;
                    }
                    error = stream.Error;
                }
                scope.Token.ThrowIfCancellationRequested();
                if (error == null && !follow) yield break;
                error ??= new WorlddException(ErrorCode.Unavailable, "the server has ended the feed");
                if (at.After != before || began.Elapsed > Nodes.AttemptTimeout) retrier = new Retrier(retryFor); // the connection had been good
                // Each node keeps its own history, and another may have more.
                if (error.Code == ErrorCode.CursorGone && ++gone < nodes.Count)
                {
                    nodes.Pass(turn);
                    continue;
                }
                nodes.MoveOn(turn, error);
                if (!await retrier.WaitAsync(error, scope.Token).ConfigureAwait(false)) throw ReadFailure(error);
            }
        }
    }
}
