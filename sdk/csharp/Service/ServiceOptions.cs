using System;
using System.Collections.Generic;
using System.Net.Http;

namespace Worldd.Service
{
    /// <summary>How to reach a world.</summary>
    public sealed class ServiceOptions
    {
        /// <summary>The base URLs of its nodes. The client prefers the leader, and moves on from one that fails or falls silent.</summary>
        public IList<string> Servers { get; } = new List<string>();

        /// <summary>Never put it into a build that players get.</summary>
        public string Token { get; set; } = "";

        /// <summary>How long a call is tried again. Zero turns retries off.</summary>
        public TimeSpan RetryFor { get; set; } = TimeSpan.FromSeconds(30);

        /// <summary>Replaces the client's own, for TLS settings, a proxy or tracing. It stays yours to dispose.</summary>
        public HttpMessageHandler? Handler { get; set; }

        /// <summary>A machine that has lost power closes no connection, so a feed that is silent for this long is opened again, on the next server.</summary>
        internal TimeSpan FeedSilence { get; set; } = Nodes.AttemptTimeout;

        /// <summary>This machine's clock, which dates keys until a server has told its time.</summary>
        internal Func<DateTimeOffset> LocalClock { get; set; } = () => DateTimeOffset.UtcNow;
    }
}
