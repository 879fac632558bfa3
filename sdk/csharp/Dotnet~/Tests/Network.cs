using System;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;

namespace Worldd.Tests
{
    internal delegate Task<HttpResponseMessage> Fault(Uri url, Func<Task<HttpResponseMessage>> send, CancellationToken cancel);

    /// <summary>Stands between a service client and the real servers, and lets a test lose, delay or alter what passes.</summary>
    internal sealed class Network : DelegatingHandler
    {
        private readonly Fault fault;

        public Network(Fault fault) : base(new HttpClientHandler { UseProxy = false }) => this.fault = fault;

        protected override Task<HttpResponseMessage> SendAsync(HttpRequestMessage request, CancellationToken cancellationToken) =>
            fault(request.RequestUri!, () => base.SendAsync(request, cancellationToken), cancellationToken);
    }
}
