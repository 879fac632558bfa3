using Worldd.Native;

namespace Worldd
{
    public enum PlayerState { Connecting, Playing, Reconnecting, Ended }

    /// <summary>A session, as of the last poll. Times are milliseconds.</summary>
    public readonly struct PlayerStatus
    {
        private readonly RawStatus raw; // its pointers are not read again

        internal unsafe PlayerStatus(Core core, in RawStatus raw)
        {
            this.raw = raw;
            (Account, Character, Zone, Node) = (core.Text(raw.Account), core.Text(raw.Character), core.Text(raw.Zone), core.Text(raw.Node));
        }

        public string Account { get; }
        public string Character { get; }
        public string Zone { get; }

        /// <summary>The UDP address of the last node that it has played at.</summary>
        public string Node { get; }

        public int Reconnects => raw.Reconnects;

        /// <summary>The id of the player's own entity.</summary>
        public long Entity => raw.Entity;

        public long Tick => raw.Tick;

        /// <summary>Ticks a second.</summary>
        public long TickRate => raw.TickRate;

        /// <summary>The game's time, in which an <see cref="EntityMotion"/> runs.</summary>
        public double Clock => raw.Clock;

        public double RoundTrip => raw.RoundTrip;
        public long MissedNotices => raw.MissedNotices;

        /// <summary>With the headers of IPv4 and UDP.</summary>
        public long BytesIn => raw.BytesIn;

        public long BytesOut => raw.BytesOut;

        internal PlayerState State => raw.State;
        internal long HoldingsRevision => raw.Holdings;
    }
}
