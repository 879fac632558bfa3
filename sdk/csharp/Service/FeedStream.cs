using System;
using System.IO;
using System.Net.Http;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Worldd.Service
{
    /// <summary>One connection to the change feed. It keeps its failure, since an iterator cannot yield within a catch's reach.</summary>
    internal sealed class FeedStream : IDisposable
    {
        private readonly TimeSpan silence;
        private readonly CancellationTokenSource stop;
        private CancellationTokenRegistration closer;
        private HttpResponseMessage? response;
        private Stream? body;
        private byte[] buffer = new byte[16 << 10];
        private int start, end;

        public FeedStream(TimeSpan silence, CancellationToken cancel) => (this.silence, stop) = (silence, CancellationTokenSource.CreateLinkedTokenSource(cancel));

        /// <summary>Whether it was open, and has then been stopped by silence or by its caller.</summary>
        public bool FellSilent => body != null && stop.IsCancellationRequested;

        public string Timeline { get; private set; } = "";
        public WorlddException? Error { get; private set; }

        public async Task<bool> OpenAsync(Nodes nodes, long turn, string path)
        {
            using var bounded = CancellationTokenSource.CreateLinkedTokenSource(stop.Token);
            bounded.CancelAfter(Nodes.AttemptTimeout);
            try
            {
                response = await nodes.OpenAsync(turn, path, null, HttpCompletionOption.ResponseHeadersRead, bounded.Token).ConfigureAwait(false);
                Timeline = Nodes.Header(response, "Worldd-Timeline");
                body = await response.Content.ReadAsStreamAsync().ConfigureAwait(false);
                closer = stop.Token.Register(response.Dispose); // Mono's reads ignore their token
            }
            catch (WorlddException e)
            {
                Error = e;
            }
            return Error == null;
        }

        /// <summary>Gives null at the end, and after a failure.</summary>
        public async ValueTask<FeedEvent?> NextAsync()
        {
            try
            {
                string? text = Error == null ? "" : null;
                while (text is "") text = await ReadLineAsync().ConfigureAwait(false); // heartbeats are empty
                if (text == null) return null;
                JsonTree line = JsonTree.Parse(text);
                return line["error"].Kind == ValueKind.Null ? new FeedEvent(line, Timeline) : throw WorlddException.FromReply(line, 200);
            }
            catch (Exception e) when (e is WorlddException || Nodes.IsNetworkFailure(e))
            {
                Error = e as WorlddException ?? new WorlddException(ErrorCode.Unavailable, "the feed has broken off: " + e.Message, e);
                return null;
            }
        }

        public void Dispose()
        {
            closer.Dispose();
            response?.Dispose();
            stop.Dispose();
        }

        private async ValueTask<string?> ReadLineAsync()
        {
            stop.Token.ThrowIfCancellationRequested();
            int newline;
            for (int searched = start; (newline = Array.IndexOf(buffer, (byte)'\n', searched, end - searched)) < 0;)
            {
                Buffer.BlockCopy(buffer, start, buffer, 0, end - start);
                (searched, end, start) = (end - start, end - start, 0);
                if (end == buffer.Length) Array.Resize(ref buffer, 2 * end);
                stop.CancelAfter(silence);
                int read = await body!.ReadAsync(buffer.AsMemory(end), stop.Token).ConfigureAwait(false);
                stop.CancelAfter(Timeout.Infinite);
                if (read == 0) stop.Token.ThrowIfCancellationRequested(); // a stream that was closed under the read may look ended
                if (read == 0) return end == 0 ? null : throw new IOException("its last line is not whole");
                end += read;
            }
            string line = Encoding.UTF8.GetString(buffer, start, newline - start);
            start = newline + 1;
            return line;
        }
    }
}
