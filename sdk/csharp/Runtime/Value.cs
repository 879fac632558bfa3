using System;
using Worldd.Native;
using static Worldd.Native.Library;

namespace Worldd
{
    /// <summary>A game's own struct that fills itself from a component, a notice or a result, with no reflection and no garbage.</summary>
    public interface IDecodable
    {
        void Decode(Value value);
    }

    /// <summary>
    /// A component, a notice or a result, or a part of one. It is valid until the next poll; keep what it gives, or its <see cref="ToTree"/>.
    /// A path has names and indexes with dots between them, as in "runes.1.lit"; null is the value itself.
    /// </summary>
    public readonly unsafe struct Value
    {
        private readonly Core? core;
        private readonly RawValue raw;

        internal Value(Core core, in RawValue raw) => (this.core, this.raw) = (core, raw);

        public ValueKind Kind
        {
            get
            {
                using Core.Scope scope = Core.Enter();
                (RawValue value, int type) = (raw, 0);
                Check(worldd_value_type(scope.Player, &value, &type));
                return (ValueKind)type;
            }
        }

        /// <summary>The number of a list's elements, or of a struct's fields.</summary>
        public int Count
        {
            get
            {
                using Core.Scope scope = Core.Enter();
                RawValue value = raw;
                nuint count;
                Check(worldd_value_count(scope.Player, &value, null, &count));
                return (int)count;
            }
        }

        private Core Core => core ?? throw new WorlddException(ErrorCode.NullArgument, "the value is a default one, which no player gave");

        public Value this[string path] => TryGet(path, out Value part) ? part : throw Failure(NotFound, path);

        /// <summary>An element or a field, by its place.</summary>
        public Value this[int index] => At(index).Part;

        public bool TryGet(string path, out Value part)
        {
            using Core.Scope scope = Core.Enter();
            RawValue value = raw;
            fixed (byte* p = Core.First(path))
            {
                bool found = Found(worldd_value_get(scope.Player, &value, p, &value), path);
                part = found ? new Value(Core, value) : default;
                return found;
            }
        }

        /// <summary>The name of a struct's field, by its place.</summary>
        public string NameAt(int index) => At(index).Name.GetString();

        public bool GetBoolean(string? path = null)
        {
            using Core.Scope scope = Core.Enter();
            (RawValue value, int flag) = (raw, 0);
            fixed (byte* p = Core.First(path)) Check(worldd_value_bool(scope.Player, &value, p, &flag), path);
            return flag != 0;
        }

        public int GetInt32(string? path = null) => GetInt64(path) is long n and >= int.MinValue and <= int.MaxValue ? (int)n : throw Failure(WrongType, path);

        /// <summary>The numbers also read JSON text that is a number, since the server spells 64-bit integers so.</summary>
        public long GetInt64(string? path = null)
        {
            using Core.Scope scope = Core.Enter();
            (RawValue value, long number) = (raw, 0);
            fixed (byte* p = Core.First(path)) Check(worldd_value_int(scope.Player, &value, p, &number), path);
            return number;
        }

        public ulong GetUInt64(string? path = null)
        {
            using Core.Scope scope = Core.Enter();
            (RawValue value, ulong number) = (raw, 0);
            fixed (byte* p = Core.First(path)) Check(worldd_value_uint(scope.Player, &value, p, &number), path);
            return number;
        }

        public double GetDouble(string? path = null)
        {
            using Core.Scope scope = Core.Enter();
            (RawValue value, double number) = (raw, 0);
            fixed (byte* p = Core.First(path)) Check(worldd_value_float(scope.Player, &value, p, &number), path);
            return number;
        }

        /// <summary>Text of up to 256 bytes that was read before gives the same string again, and so no garbage.</summary>
        public string GetString(string? path = null)
        {
            using Core.Scope scope = Core.Enter();
            return Spell(scope, path, false);
        }

        public T Decode<T>() where T : struct, IDecodable
        {
            T decoded = default;
            decoded.Decode(this);
            return decoded;
        }

        public string ToJson()
        {
            using Core.Scope scope = Core.Enter();
            return Spell(scope, null, true);
        }

        /// <summary>Makes a copy that outlasts the next poll.</summary>
        public JsonTree ToTree() => JsonTree.Parse(ToJson());

        /// <summary>Walks a list's elements, or a struct's fields.</summary>
        public Enumerator GetEnumerator() => new Enumerator(this);

        internal string Spell(in Core.Scope scope, string? path, bool asJson) => Core.Text(SpellBytes(scope, path, asJson));

        /// <summary>The bytes are valid until the next call to the library.</summary>
        internal ReadOnlySpan<byte> SpellBytes(in Core.Scope scope, string? path, bool asJson)
        {
            RawValue value = raw;
            for (nuint size = 0; ;)
            {
                byte[] buffer = Core.Output((int)size + 1);
                int result;
                fixed (byte* p = Core.First(path), into = buffer)
                {
                    result = asJson
                        ? worldd_value_json(scope.Player, &value, p, into, (nuint)buffer.Length, &size)
                        : worldd_value_text(scope.Player, &value, p, into, (nuint)buffer.Length, &size);
                }
                if (result == NoRoom) continue;
                Check(result, path);
                return new ReadOnlySpan<byte>(buffer, 0, (int)size);
            }
        }

        private (Value Name, Value Part) At(int index)
        {
            using Core.Scope scope = Core.Enter();
            RawValue value = raw, name, part;
            Check(worldd_value_at(scope.Player, &value, (uint)index, &name, &part));
            return (new Value(Core, name), new Value(Core, part));
        }

        public struct Enumerator
        {
            private readonly Value whole;
            private readonly int count;
            private int index;

            internal Enumerator(Value whole) => (this.whole, count, index) = (whole, whole.Count, -1);

            public readonly Value Current => whole[index];

            public bool MoveNext() => ++index < count;
        }
    }
}
