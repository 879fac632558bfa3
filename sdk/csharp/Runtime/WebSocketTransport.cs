using System;
using System.Collections.Concurrent;
using System.Diagnostics.CodeAnalysis;
using System.Net.WebSockets;
using System.Threading;
using System.Threading.Tasks;

namespace Worldd
{
    /// <summary>Plays by WebSocket, for networks that block UDP. It serves one player. Unlike UDP, it allocates for each packet.</summary>
    public sealed class WebSocketTransport : ITransport
    {
        private Connection? connection;

        public bool Open(string udp, string webSocket, int round)
        {
            Close();
            if (Uri.TryCreate(webSocket, UriKind.Absolute, out Uri? url)) connection = new Connection(url);
            return connection != null;
        }

        public bool Send(ReadOnlySpan<byte> packet) => connection?.Send(packet) ?? false;

        public int Receive(Span<byte> packet) => connection?.Receive(packet) ?? -1;

        public void Close()
        {
            connection?.Close();
            connection = null;
        }

        [SuppressMessage("Design", "CA1001", Justification = "Neither field holds a resource once the connection has ended.")]
        private sealed class Connection
        {
            // Beyond this many, packets are dropped, as a socket's buffer would drop them.
            private const int MaxWaiting = 256, MaxPacket = 1200;
            private const int LingerMillis = 1000;

            private readonly ConcurrentQueue<byte[]> inbox = new(), outbox = new();
            private readonly SemaphoreSlim unsent = new SemaphoreSlim(0);
            private readonly CancellationTokenSource stop = new CancellationTokenSource();
            private readonly Task running;

            public Connection(Uri url) => running = Task.Run(() => RunAsync(url));

            public bool Send(ReadOnlySpan<byte> packet)
            {
                if (outbox.Count < MaxWaiting)
                {
                    outbox.Enqueue(packet.ToArray());
                    unsent.Release();
                }
                return !running.IsCompleted || !inbox.IsEmpty; // the last packet may say why it has ended
            }

            public int Receive(Span<byte> packet)
            {
                bool ended = running.IsCompleted;
                if (!inbox.TryDequeue(out byte[]? next)) return ended ? -1 : 0;
                return next.AsSpan().TryCopyTo(packet) ? next.Length : -1;
            }

            // A logout may still be waiting, so the writer ends the connection when it finds no more.
            public void Close()
            {
                unsent.Release();
                stop.CancelAfter(LingerMillis);
            }

            // Any failure is an end, after which the player tries another node.
            private async Task RunAsync(Uri url)
            {
                try
                {
                    using var socket = new ClientWebSocket();
                    await socket.ConnectAsync(url, stop.Token).ConfigureAwait(false);
                    Task reading = ReadAsync(socket), writing = WriteAsync(socket);
                    await Task.WhenAny(reading, writing).ConfigureAwait(false);
                    stop.Cancel();
                    await Task.WhenAll(reading, writing).ConfigureAwait(false);
                }
                catch (Exception)
                {
                    stop.Cancel();
                }
            }

            private async Task ReadAsync(WebSocket socket)
            {
                var buffer = new byte[MaxPacket + 1];
                for (int size = 0; size <= MaxPacket;)
                {
                    WebSocketReceiveResult part = await socket.ReceiveAsync(new ArraySegment<byte>(buffer, size, buffer.Length - size), stop.Token).ConfigureAwait(false);
                    if (part.MessageType != WebSocketMessageType.Binary) return;
                    size += part.Count;
                    if (!part.EndOfMessage) continue;
                    if (size > 0 && inbox.Count < MaxWaiting) inbox.Enqueue(buffer.AsSpan(0, size).ToArray());
                    size = 0;
                }
            }

            private async Task WriteAsync(WebSocket socket)
            {
                while (true)
                {
                    await unsent.WaitAsync(stop.Token).ConfigureAwait(false);
                    if (!outbox.TryDequeue(out byte[]? packet)) return;
                    await socket.SendAsync(new ArraySegment<byte>(packet), WebSocketMessageType.Binary, true, stop.Token).ConfigureAwait(false);
                }
            }
        }
    }
}
