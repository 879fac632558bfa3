using System;

namespace Worldd
{
    public delegate void RandomFiller(Span<byte> bytes);

    /// <summary>Replaces the UDP socket, as with a WebSocket or a relay. No method may block, or call the player.</summary>
    public interface ITransport
    {
        /// <summary>Begins a connection to a node, at either address. Round counts how often every node has failed since the player was last connected.</summary>
        bool Open(string udp, string webSocket, int round);

        /// <summary>May drop the packet, as while it connects. It is false if the connection has ended.</summary>
        bool Send(ReadOnlySpan<byte> packet);

        /// <summary>Gives the size of the next packet, 0 if none waits, or below 0 if the connection has ended.</summary>
        int Receive(Span<byte> packet);

        /// <summary>Follows each Open that succeeded, unless the player is never disposed.</summary>
        void Close();
    }

    public sealed class PlayerOptions
    {
        /// <summary>The version of the game's assets that this client has.</summary>
        public long Assets { get; set; }

        /// <summary>The Schema.Bindings that worldctl generate has written, for typed calls. See <see cref="Player.Misfits"/>.</summary>
        public Typed.Bindings? Bindings { get; set; }

        /// <summary>How far in the past others are drawn.</summary>
        public TimeSpan Delay { get; set; } = TimeSpan.FromMilliseconds(100);

        /// <summary>How long it goes on trying to reach a node.</summary>
        public TimeSpan RetryFor { get; set; } = TimeSpan.FromMinutes(2);

        /// <summary>
        /// When the session ends, empties <see cref="Player.Entities"/> and raises <see cref="Player.EntityLeft"/> for each, before
        /// <see cref="Player.Ended"/>. By default they stay as they were last seen.
        /// </summary>
        public bool EntitiesLeaveAtEnd { get; set; }

        /// <summary>By default it is UDP.</summary>
        public ITransport? Transport { get; set; }

        /// <summary>Replaces the system's clock, for tests. It gives milliseconds.</summary>
        public Func<double>? Clock { get; set; }

        /// <summary>Replaces the system's random bytes, for tests. Predictable ones leave the connection with no secrecy.</summary>
        public RandomFiller? Random { get; set; }
    }
}
