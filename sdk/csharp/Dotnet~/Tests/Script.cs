using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading.Tasks;

namespace Worldd.Tests
{
    /// <summary>A player whose transport, clock and random bytes are those of the session in sdk/vectors.json.</summary>
    internal sealed class Script : ITransport, IDisposable
    {
        public static readonly JsonTree Vectors = JsonTree.Parse(File.ReadAllText(Path.Combine(AppContext.BaseDirectory, "vectors.json")));
        public static readonly JsonTree Session = Vectors["session"];
        public static readonly string Ticket = Session.GetString("ticket");

        private readonly Queue<JsonTree> steps;
        private readonly Queue<byte[]> drawn = new(new[] { "secret", "token", "client_ephemeral" }.Select(name => Bytes(Session.GetString(name))));
        private readonly byte[] sent = new byte[1200];
        private int sentSize;

        public Script(bool entitiesLeaveAtEnd = false, string member = "steps")
        {
            steps = new(Vectors[member].Parts);
            Player = new Player(Ticket, new PlayerOptions
            {
                EntitiesLeaveAtEnd = entitiesLeaveAtEnd,
                Assets = Session.GetInt64("assets"),
                Transport = this,
                Clock = () => Now,
                Random = bytes => (drawn.Count > 0 ? drawn.Dequeue() : Enumerable.Repeat((byte)7, bytes.Length).ToArray()).CopyTo(bytes),
            });
        }

        public Player Player { get; }
        public Queue<byte[]> Inbox { get; } = new();
        public double Now { get; set; }
        public string Address { get; private set; } = "";
        public int OpenConnections { get; private set; }
        public Task<JsonTree>? Purchase { get; private set; }
        public Task<bool>? Logout { get; private set; }
        public string LastSent => BitConverter.ToString(sent, 0, sentSize).Replace("-", "").ToLowerInvariant();
        public JsonTree? Next => steps.Count > 0 ? steps.Peek() : null;

        /// <summary>It runs within the C library's poll.</summary>
        public Action? OnReceive { get; set; }

        public static byte[] Bytes(string hex) => Enumerable.Range(0, hex.Length / 2).Select(i => Convert.ToByte(hex.Substring(2 * i, 2), 16)).ToArray();

        /// <summary>Does what the next step asks, and polls.</summary>
        public JsonTree Step()
        {
            JsonTree step = steps.Dequeue();
            string what = step.GetString("what");
            Now = step.GetDouble("time");
            if (step.GetString("from") == "node") Inbox.Enqueue(Bytes(step.GetString("packet")));
            else if (what == "the logout") Logout = Player.LogOutAsync();
            else if (what.StartsWith("a command", StringComparison.Ordinal))
            {
                Purchase = Player.CallAsync("buy", new JsonTree { ["Kind"] = "sword" });
                Player.Target(1L << 60);
                Player.Steer(new Vec(-600, 0, 800), new Vec(1000, 0, 0));
            }
            Player.Poll();
            return step;
        }

        /// <summary>Stops before the step whose description begins so. With none it goes to the end.</summary>
        public Script Until(string? what = null)
        {
            while (what == null ? Next != null : !Next!.GetString("what").StartsWith(what, StringComparison.Ordinal)) Step();
            return this;
        }

        public void Dispose() => Player.Dispose();

        bool ITransport.Open(string udp, string webSocket, int round)
        {
            Address = udp + " " + webSocket;
            OpenConnections++;
            return true;
        }

        bool ITransport.Send(ReadOnlySpan<byte> packet)
        {
            sentSize = packet.Length;
            return packet.TryCopyTo(sent);
        }

        int ITransport.Receive(Span<byte> packet)
        {
            OnReceive?.Invoke();
            if (!Inbox.TryDequeue(out byte[]? next)) return 0;
            next.AsSpan(0, Math.Min(next.Length, packet.Length)).CopyTo(packet);
            return next.Length;
        }

        void ITransport.Close() => OpenConnections--;
    }
}
