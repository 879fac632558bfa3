using System;
using System.Diagnostics;
using System.Net.Http;

namespace Worldd.Service
{
    /// <summary>Tells the server's time, which keys are dated by, since this machine's clock may be wrong.</summary>
    internal sealed class ServerClock
    {
        private readonly object gate = new object();
        private readonly Stopwatch sinceReply = new Stopwatch();
        private readonly Func<DateTimeOffset> localClock;
        private DateTimeOffset? atReply;

        public ServerClock(Func<DateTimeOffset> localClock) => this.localClock = localClock;

        /// <summary>Whether no reply has told the time yet, so that it comes from this machine's clock.</summary>
        public bool IsGuessed
        {
            get { lock (gate) return atReply == null; }
        }

        public long UnixSeconds
        {
            get { lock (gate) return (atReply ?? localClock()).ToUnixTimeSeconds() + (long)sinceReply.Elapsed.TotalSeconds; }
        }

        /// <summary>Takes the time from a reply of worldd's own.</summary>
        public void Learn(HttpResponseMessage response)
        {
            if (response.Headers.Date is not DateTimeOffset date) return;
            lock (gate)
            {
                atReply = date;
                sinceReply.Restart();
            }
        }
    }
}
