using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Worldd.Service
{
    /// <summary>
    /// Calls a world from a studio's services, with no native library. Share one among all threads: it gathers concurrent
    /// transactions into batches, and after a failure sends each again under the same key, so that it has one effect.
    /// A transaction that is cancelled may have been committed. Run it again to learn that.
    /// </summary>
    public sealed partial class ServiceClient : IDisposable
    {
        private readonly CancellationTokenSource life = new CancellationTokenSource();
        private readonly Nodes nodes;
        private readonly Sender sender;
        private readonly TimeSpan retryFor, feedSilence;

        /// <summary>Makes a client, which connects at the first call.</summary>
        public ServiceClient(ServiceOptions options)
        {
            nodes = new Nodes(Require.NotNull(options, nameof(options)));
            sender = new Sender(nodes, life.Token);
            (retryFor, feedSilence) = (options.RetryFor, options.FeedSilence);
        }

        /// <summary>Runs a transaction, and completes once it is durable.</summary>
        /// <exception cref="WorlddException">
        /// It was refused, or the retries have ended. After key_expired, as after outcome_unknown, the transaction may have
        /// run, so a new key could run it twice.
        /// </exception>
        public async Task<Receipt> RunAsync(Transaction transaction, CancellationToken cancel = default)
        {
            Outcome outcome = (await RunAsync(new[] { transaction }, sender.ShareAsync, cancel).ConfigureAwait(false))[0];
            return outcome.Receipt ?? throw outcome.Error!;
        }

        /// <summary>Runs any number of independent transactions, in order, and gives an outcome for each.</summary>
        public Task<IReadOnlyList<Outcome>> RunBatchAsync(IEnumerable<Transaction> transactions, CancellationToken cancel = default) =>
            RunAsync(Require.NotNull(transactions, nameof(transactions)).ToArray(), sender.SendInOrderAsync, cancel);

        /// <summary>Cancels the calls under way, and releases the connections.</summary>
        public void Dispose()
        {
            life.Cancel();
            nodes.Dispose();
        }

        private CancellationTokenSource Begin(CancellationToken cancel) => life.IsCancellationRequested
            ? throw new WorlddException(ErrorCode.Disposed, "the client has been disposed")
            : CancellationTokenSource.CreateLinkedTokenSource(cancel, life.Token);

        // A key with a wrong date cannot be replaced once a silent node has had it, so a client that could move on to
        // another node does not guess the time.
        private async Task DateByServerAsync(Call[] calls, CancellationToken cancel)
        {
            await Task.WhenAny(nodes.AskTimeAsync(life.Token), Task.Delay(Timeout.Infinite, cancel)).ConfigureAwait(false);
            long now = nodes.Clock.UnixSeconds;
            foreach (Call call in calls) call.Redate(now);
        }

        // Those that have not been sent get new keys too, since their date is as wrong.
        private void ReplaceKeys(List<Call> calls)
        {
            long now = nodes.Clock.UnixSeconds;
            foreach (Call call in calls) call.ReplaceKey(now);
        }

        private async Task<IReadOnlyList<Outcome>> RunAsync(Transaction[] transactions, Func<List<Call>, CancellationToken, Task> send, CancellationToken cancel)
        {
            using CancellationTokenSource scope = Begin(cancel);
            var retrier = new Retrier(retryFor);
            bool isDateGuessed = nodes.Clock.IsGuessed;
            long date = nodes.Clock.UnixSeconds;
            Call[] calls = Array.ConvertAll(transactions, tx => new Call(tx, date));
            if (isDateGuessed && nodes.Count > 1 && Array.Exists(calls, call => call.IsReplaceable))
            {
                await DateByServerAsync(calls, scope.Token).ConfigureAwait(false);
            }
            for (List<Call> open = calls.Where(call => call.IsOpen).ToList(); open.Count > 0;)
            {
                scope.Token.ThrowIfCancellationRequested();
                await send(open, scope.Token).ConfigureAwait(false);
                if (open.Exists(call => call.NeedsNewKey)) ReplaceKeys(open);
                open.RemoveAll(call => !call.IsOpen);
                if (open.Exists(call => call.Last == null)) continue; // a first attempt with a key is no retry
                if (open.Count > 0 && !await retrier.WaitAsync(open[0].Last!.Error!, scope.Token).ConfigureAwait(false)) break;
            }
            return Array.ConvertAll(calls, call => call.Finish());
        }
    }
}
