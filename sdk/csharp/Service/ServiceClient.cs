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
        /// <exception cref="WorlddException">It was refused, or the retries have ended.</exception>
        public async Task<Receipt> RunAsync(Transaction transaction, CancellationToken cancel = default)
        {
            Outcome outcome = (await RunAsync(new[] { new Call(transaction) }, sender.ShareAsync, cancel).ConfigureAwait(false))[0];
            return outcome.Receipt ?? throw outcome.Error!;
        }

        /// <summary>Runs any number of independent transactions, in order, and gives an outcome for each.</summary>
        public Task<IReadOnlyList<Outcome>> RunBatchAsync(IEnumerable<Transaction> transactions, CancellationToken cancel = default) =>
            RunAsync(Require.NotNull(transactions, nameof(transactions)).Select(tx => new Call(tx)).ToArray(), sender.SendInOrderAsync, cancel);

        /// <summary>Cancels the calls under way, and releases the connections.</summary>
        public void Dispose()
        {
            life.Cancel();
            nodes.Dispose();
        }

        private CancellationTokenSource Begin(CancellationToken cancel) => life.IsCancellationRequested
            ? throw new WorlddException(ErrorCode.Disposed, "the client has been disposed")
            : CancellationTokenSource.CreateLinkedTokenSource(cancel, life.Token);

        private async Task<IReadOnlyList<Outcome>> RunAsync(Call[] calls, Func<List<Call>, CancellationToken, Task> send, CancellationToken cancel)
        {
            using CancellationTokenSource scope = Begin(cancel);
            var retrier = new Retrier(retryFor);
            for (List<Call> open = calls.Where(call => call.IsOpen).ToList(); open.Count > 0;)
            {
                scope.Token.ThrowIfCancellationRequested();
                await send(open, scope.Token).ConfigureAwait(false);
                open.RemoveAll(call => !call.IsOpen);
                if (open.Count > 0 && !await retrier.WaitAsync(open[0].Last!.Error!, scope.Token).ConfigureAwait(false)) break;
            }
            return Array.ConvertAll(calls, call => call.Finish());
        }
    }
}
