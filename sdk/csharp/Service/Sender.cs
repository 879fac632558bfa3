using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Worldd.Service
{
    /// <summary>Packs transactions into requests, and makes one attempt at each.</summary>
    internal sealed class Sender
    {
        // While this many requests are out, the next calls gather.
        private const int MaxSenders = 2;

        // One request stays well within the server's limits on a batch, and within the 1 MiB that nginx takes by default.
        private const int BatchTxs = 2000, BatchOps = 20_000, BatchBytes = 512 << 10;

        private static readonly byte[] Opening = Encoding.ASCII.GetBytes("{\"txs\":["), Closing = Encoding.ASCII.GetBytes("]}");

        private readonly Nodes nodes;
        private readonly CancellationToken life;
        private readonly List<(Call Call, TaskCompletionSource<Outcome> Done)> queue = new();
        private int senders;

        public Sender(Nodes nodes, CancellationToken life) => (this.nodes, this.life) = (nodes, life);

        /// <summary>
        /// Sends calls in as many requests as they need. None overtakes one that must be sent again. It stops early
        /// after a request in which one needs a new key.
        /// </summary>
        public async Task SendInOrderAsync(List<Call> calls, CancellationToken cancel)
        {
            WorlddException? held = null;
            int first = CountBeforeOvertaking(calls);
            for (int sent = 0; sent < calls.Count;)
            {
                List<Call> some = calls.GetRange(sent, CountThatFit(calls.Take(sent < first ? first : calls.Count).Skip(sent)));
                Outcome[] outcomes = held == null ? await SendAsync(some, cancel).ConfigureAwait(false) : Fail(some, held);
                for (int i = 0; i < some.Count; i++) some[i].Record(outcomes[i]);
                if (some.Exists(call => call.NeedsNewKey)) return;
                held ??= HoldBack(outcomes[^1]);
                sent += some.Count;
            }
        }

        /// <summary>Sends one call, in a request with whatever others are waiting.</summary>
        public async Task ShareAsync(List<Call> one, CancellationToken cancel)
        {
            var done = new TaskCompletionSource<Outcome>(TaskCreationOptions.RunContinuationsAsynchronously);
            using CancellationTokenRegistration leaving = cancel.Register(() => done.TrySetCanceled(cancel));
            lock (queue)
            {
                queue.Add((one[0], done));
                if (senders < MaxSenders)
                {
                    senders++;
                    _ = Task.Run(SendQueueAsync, CancellationToken.None); // it ends with the queue, and its faults go to the callers
                }
            }
            one[0].Record(await done.Task.ConfigureAwait(false));
        }

        // Gives how many calls go first, to try the date of the client's keys. A call whose key is the caller's must not
        // overtake one that is refused for its date.
        private static int CountBeforeOvertaking(List<Call> calls) =>
            calls.TakeWhile((call, i) => i == 0 || call.IsReplaceable || !calls[i - 1].IsReplaceable).Count();

        // The first always fits.
        private static int CountThatFit(IEnumerable<Call> calls)
        {
            int ops = 0, bytes = 0;
            return calls.TakeWhile((call, i) => ((ops += call.Ops) <= BatchOps & (bytes += call.Json.Length + 1) <= BatchBytes && i < BatchTxs) || i == 0).Count();
        }

        // Gives the error for the calls after one that must be sent again, or null if they may go.
        private static WorlddException? HoldBack(Outcome before) => before.Error is { IsTemporary: true } error
            ? new WorlddException(ErrorCode.Unavailable, "not sent, since those before it failed: " + error.Message)
            : null;

        private static Outcome[] Fail(List<Call> calls, WorlddException error) => Enumerable.Repeat(new Outcome(error), calls.Count).ToArray();

        private async Task SendQueueAsync()
        {
            while (true)
            {
                List<(Call Call, TaskCompletionSource<Outcome> Done)> batch;
                lock (queue)
                {
                    queue.RemoveAll(waiting => waiting.Done.Task.IsCompleted);
                    batch = queue.GetRange(0, CountThatFit(queue.Select(waiting => waiting.Call)));
                    queue.RemoveRange(0, batch.Count);
                    if (batch.Count == 0)
                    {
                        senders--;
                        return;
                    }
                }
                try
                {
                    Outcome[] outcomes = await SendAsync(batch.ConvertAll(waiting => waiting.Call), life).ConfigureAwait(false);
                    for (int i = 0; i < batch.Count; i++) batch[i].Done.TrySetResult(outcomes[i]);
                }
                catch (Exception e)
                {
                    batch.ForEach(waiting => waiting.Done.TrySetException(e));
                }
            }
        }

        private async Task<Outcome[]> SendAsync(List<Call> calls, CancellationToken cancel)
        {
            using var body = new MemoryStream();
            body.Write(Opening);
            foreach (Call call in calls)
            {
                if (body.Length > Opening.Length) body.WriteByte((byte)',');
                body.Write(call.Json);
            }
            body.Write(Closing);
            Attempt attempt = await nodes.ExchangeAsync("/v1/batch", body.ToArray(), cancel).ConfigureAwait(false);
            bool isTooLarge = attempt.Error?.Code == ErrorCode.TooLarge && calls.Count > 1;
            Outcome[] outcomes = isTooLarge ? await SendHalvesAsync(calls, cancel).ConfigureAwait(false) : ReadOutcomes(calls, attempt);
            foreach (Outcome outcome in outcomes) outcome.HasStrayCopy |= attempt.HasStrayCopy;
            return outcomes;
        }

        private Outcome[] ReadOutcomes(List<Call> calls, Attempt attempt)
        {
            if (attempt.Error != null) return Fail(calls, attempt.Error);
            Outcome[] outcomes;
            try
            {
                IReadOnlyList<JsonTree> replies = JsonTree.Parse(attempt.Reply)["replies"].Parts;
                if (replies.Count != calls.Count) throw new WorlddException(ErrorCode.BadJson, $"{replies.Count} replies to {calls.Count} transactions");
                outcomes = calls.Select((call, i) => Outcome.Read(call.Key, replies[i])).ToArray();
            }
            catch (WorlddException e)
            {
                outcomes = Fail(calls, new WorlddException(ErrorCode.OutcomeUnknown, "the reply is not worldd's: " + e.Message, e));
            }
            nodes.MoveOn(attempt.Turn, outcomes[^1].Error);
            return outcomes;
        }

        // A proxy may take less than the server does.
        private async Task<Outcome[]> SendHalvesAsync(List<Call> calls, CancellationToken cancel)
        {
            int half = calls.Count / 2;
            Outcome[] first = await SendAsync(calls.GetRange(0, half), cancel).ConfigureAwait(false);
            List<Call> rest = calls.GetRange(half, calls.Count - half);
            WorlddException? held = HoldBack(first[^1]);
            Outcome[] second = held == null ? await SendAsync(rest, cancel).ConfigureAwait(false) : Fail(rest, held);
            return first.Concat(second).ToArray();
        }
    }
}
