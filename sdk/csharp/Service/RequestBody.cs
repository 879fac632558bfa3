using System.IO;
using System.Net;
using System.Net.Http;
using System.Net.Http.Headers;
using System.Threading;
using System.Threading.Tasks;

namespace Worldd.Service
{
    /// <summary>A body that knows whether it may have left. Exceptions do not tell that alike in each runtime.</summary>
    internal sealed class RequestBody : HttpContent
    {
        private const int Unsent = 0, Sent = 1, Withheld = 2;

        private readonly byte[] json;
        private int state;

        public RequestBody(byte[] json)
        {
            this.json = json;
            Headers.ContentType = new MediaTypeHeaderValue("application/json");
        }

        /// <summary>Says whether it has not been sent, and if so it never will be.</summary>
        public bool Withhold() => Interlocked.CompareExchange(ref state, Withheld, Unsent) != Sent;

        protected override Task SerializeToStreamAsync(Stream stream, TransportContext context) =>
            Interlocked.CompareExchange(ref state, Sent, Unsent) == Withheld ? throw new IOException("the request was given up") : stream.WriteAsync(json, 0, json.Length);

        protected override bool TryComputeLength(out long length)
        {
            length = json.Length;
            return true;
        }
    }
}
