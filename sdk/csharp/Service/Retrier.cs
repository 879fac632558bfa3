using System;
using System.Diagnostics;
using System.Security.Cryptography;
using System.Threading;
using System.Threading.Tasks;

namespace Worldd.Service
{
    /// <summary>Paces the attempts of one call.</summary>
    internal sealed class Retrier
    {
        private const int FirstBackoffMillis = 10, MaxBackoffMillis = 250;

        private readonly Stopwatch began = Stopwatch.StartNew();
        private readonly TimeSpan limit;
        private int backoffMillis = FirstBackoffMillis;

        public Retrier(TimeSpan limit) => this.limit = limit;

        /// <summary>Says whether to try again after an error, and first waits until it is time to.</summary>
        public async Task<bool> WaitAsync(WorlddException error, CancellationToken cancel)
        {
            var pause = TimeSpan.FromMilliseconds(RandomNumberGenerator.GetInt32(backoffMillis / 2, backoffMillis));
            if (!error.IsTemporary || began.Elapsed + pause > limit) return false;
            backoffMillis = Math.Min(2 * backoffMillis, MaxBackoffMillis);
            await Task.Delay(pause, cancel).ConfigureAwait(false);
            return true;
        }
    }
}
