using System;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;

namespace Worldd.Native
{
    /// <summary>The one way to a native player. It lets one call in at a time, and none after disposal.</summary>
    internal sealed unsafe class Core : IDisposable
    {
        private static readonly UTF8Encoding Strict = new UTF8Encoding(false, true);

        private readonly PlayerHandle handle;
        private readonly Interner<string> texts = new Interner<string>(bytes => Encoding.UTF8.GetString(bytes));
        private readonly Interner<CellTile[]> tiles = new Interner<CellTile[]>(bytes => MemoryMarshal.Cast<byte, CellTile>(bytes).ToArray());
        private byte[] first = new byte[256], second = new byte[256];
        private bool inside;
        private volatile bool disposed;

        public Core(string ticket, PlayerOptions options)
        {
            Hooks = new Hooks(options);
            fixed (byte* text = First(Require.NotNull(ticket, nameof(ticket))))
            {
                // The library takes zero for its default.
                int delay = Millis(options.Delay, nameof(options.Delay)), retryFor = Millis(options.RetryFor, nameof(options.RetryFor));
                var config = new RawConfig { Size = (nuint)sizeof(RawConfig), Ticket = text, Assets = options.Assets, Delay = delay == 0 ? -1 : delay, RetryFor = Math.Max(retryFor, 1) };
                handle = new PlayerHandle(config, Hooks);
            }
        }

        public Hooks Hooks { get; }
        public bool IsDisposed => disposed;

        /// <summary>Whether the caller is a hook.</summary>
        public bool IsWithinCall => Monitor.IsEntered(handle);

        /// <summary>Begins a call. The members below, and pointers from the library, are to be used only until the scope ends.</summary>
        public Scope Enter() => TryEnter(out Scope scope) ? scope : throw new WorlddException(ErrorCode.Disposed, "the player has been disposed");

        public bool TryEnter(out Scope scope)
        {
            Monitor.Enter(handle);
            if (inside || disposed)
            {
                bool gone = disposed;
                Monitor.Exit(handle);
                scope = default;
                return gone ? false : throw new WorlddException(ErrorCode.Reentered, "a transport, clock or random hook has called its own player");
            }
            inside = true;
            scope = new Scope(this);
            return true;
        }

        public void Dispose()
        {
            lock (handle)
            {
                disposed = true;
                if (!inside) Release(); // otherwise a hook has called this, and the scope's end will
            }
        }

        /// <summary>Spells a call's first string, with a NUL. Null gives a null pointer.</summary>
        public byte[]? First(string? text) => Encode(text, ref first);

        public byte[]? Second(string? text) => Encode(text, ref second);

        /// <summary>Gives the second buffer for the library to write into.</summary>
        public byte[] Output(int capacity) => second.Length >= capacity ? second : second = new byte[2 * capacity];

        public string Text(ReadOnlySpan<byte> bytes) => texts.Get(bytes);

        public string Text(byte* text)
        {
            int length = 0;
            while (text != null && text[length] != 0) length++;
            return length == 0 ? "" : texts.Get(new ReadOnlySpan<byte>(text, length));
        }

        public Cell Cell(in RawCell raw) => new Cell(Text(raw.Kind), raw.Height, raw.Flags, tiles.Get(new ReadOnlySpan<byte>(raw.Tiles, (int)raw.TileCount * sizeof(CellTile))));

        public WorlddException? Error(in RawError raw) => Text(raw.Code) is { Length: > 0 } code
            ? new WorlddException(code, Text(raw.Message)) { GameCode = Text(raw.GameCode), Have = raw.Have, Need = raw.Need }
            : null;

        private static int Millis(TimeSpan span, string name) => span.TotalMilliseconds is >= 0 and <= int.MaxValue
            ? (int)span.TotalMilliseconds
            : throw new WorlddException(ErrorCode.InvalidArgument, name + " must be from zero to 24 days");

        private static byte[]? Encode(string? text, ref byte[] buffer)
        {
            if (text == null) return null;
            if (text.Contains('\0')) throw new WorlddException(ErrorCode.BadText, "the text has a NUL");
            int size = Strict.GetByteCount(Require.Unicode(text));
            if (buffer.Length <= size) buffer = new byte[size + 1];
            buffer[Strict.GetBytes(text, 0, text.Length, buffer, 0)] = 0;
            return buffer;
        }

        private void Release()
        {
            inside = true; // the transport's Close may dispose again
            handle.Dispose();
        }

        public readonly ref struct Scope
        {
            private readonly Core core;

            public Scope(Core core) => this.core = core;

            // The lock on the handle keeps it from being released, and this reference from being finalised.
            public IntPtr Player => core.handle.DangerousGetHandle();

            public void Dispose()
            {
                core.inside = false;
                if (core.disposed) core.Release();
                Monitor.Exit(core.handle);
            }
        }
    }
}
