using System;
using System.Collections.Generic;

namespace Worldd.Native
{
    /// <summary>Gives the same object for the same bytes, so that what is read in each frame is made once.</summary>
    internal sealed class Interner<T>
    {
        // Other players choose some of the text, so what is kept is bounded.
        private const int MaxEntries = 8192, MaxEntryBytes = 256;

        private readonly Dictionary<int, (byte[] Bytes, T Made)> entries = new();
        private readonly Maker make;

        public Interner(Maker make) => this.make = make;

        public delegate T Maker(ReadOnlySpan<byte> bytes);

        public T Get(ReadOnlySpan<byte> bytes)
        {
            if (bytes.Length > MaxEntryBytes) return make(bytes);
            var hash = default(HashCode);
            foreach (byte b in bytes) hash.Add(b);
            int key = hash.ToHashCode();
            for (; entries.TryGetValue(key, out var entry); key++)
            {
                if (bytes.SequenceEqual(entry.Bytes)) return entry.Made;
            }
            if (entries.Count == MaxEntries) entries.Clear();
            return (entries[key] = (bytes.ToArray(), make(bytes))).Item2;
        }
    }
}
