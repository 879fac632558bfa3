using System;
using System.Collections.Generic;
using System.Globalization;

namespace Worldd.Typed
{
    /// <summary>
    /// How generated code reads a player's <see cref="Value"/> and a service's <see cref="JsonTree"/> alike. Names are
    /// exact, and are never paths. A member that has been left out reads as zero or empty.
    /// </summary>
    public readonly struct Reading
    {
        private readonly Value value;
        private readonly JsonTree? tree;
        private readonly bool isPresent;

        internal Reading(Value value) => (this.value, tree, isPresent) = (value, null, true);
        internal Reading(JsonTree tree) => (value, this.tree, isPresent) = (default, tree, true);

        private ValueKind Kind => isPresent ? tree?.Kind ?? value.Kind : ValueKind.Null;

        public Reading this[string name] => Optional(name) is var part && (part.isPresent || !isPresent)
            ? part
            : throw new WorlddException(ErrorCode.NotFound, $"the member \"{name}\" is missing");

        public Reading Optional(string name)
        {
            if (!isPresent) return default;
            if (tree == null && name.Length > 0 && !name.Contains('.') && Kind == ValueKind.Struct)
            {
                return value.TryGet(name, out Value part) ? new Reading(part) : default;
            }
            for (int i = 0, count = Count(ValueKind.Struct); i < count; i++)
            {
                if (NameAt(i) == name) return At(i);
            }
            return default;
        }

        public bool Bool() => isPresent && (tree?.GetBoolean() ?? value.GetBoolean());
        public long Whole() => isPresent ? tree?.GetInt64() ?? value.GetInt64() : 0;
        public ulong Natural() => isPresent ? tree?.GetUInt64() ?? value.GetUInt64() : 0;
        public double Real() => isPresent ? tree?.GetDouble() ?? value.GetDouble() : 0;
        public string Text() => isPresent ? tree?.GetString() ?? value.GetString() : "";
        public DateTimeOffset Time() => isPresent ? DateTimeOffset.Parse(Text(), CultureInfo.InvariantCulture) : default;
        public byte[] Bytes() => Kind == ValueKind.Null ? Array.Empty<byte>() : Convert.FromBase64String(Text());
        public JsonTree Json() => isPresent ? tree ?? value.ToTree() : JsonTree.Null;

        public NoFields Empty()
        {
            _ = Count(ValueKind.Struct);
            return default;
        }

        public T? StructOrNull<T>(Func<Reading, T> read) where T : struct => Kind == ValueKind.Null ? (T?)null : read(this);
        public T? ClassOrNull<T>(Func<Reading, T> read) where T : class => Kind == ValueKind.Null ? null : read(this);

        public T[] List<T>(Func<Reading, T> read)
        {
            int count = Count(ValueKind.List);
            T[] list = count == 0 ? Array.Empty<T>() : new T[count];
            for (int i = 0; i < count; i++) list[i] = read(At(i));
            return list;
        }

        public Dictionary<string, T> Map<T>(Func<Reading, T> read)
        {
            var map = new Dictionary<string, T>();
            for (int i = 0, count = Count(ValueKind.Struct); i < count; i++) map[NameAt(i)] = read(At(i));
            return map;
        }

        // Go spells an empty list or map as null.
        private int Count(ValueKind wanted)
        {
            ValueKind kind = Kind;
            if (kind == ValueKind.Null) return 0;
            if (kind != wanted) throw new WorlddException(ErrorCode.WrongType, $"it is a {kind}, and not a {wanted}");
            return tree?.Parts.Count ?? value.Count;
        }

        private Reading At(int index) => tree != null ? new Reading(tree.Parts[index]) : new Reading(value[index]);
        private string NameAt(int index) => tree?.Names[index] ?? value.NameAt(index);
    }
}
