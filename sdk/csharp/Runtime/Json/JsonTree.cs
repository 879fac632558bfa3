using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;

namespace Worldd
{
    /// <summary>The type of a <see cref="Value"/> or a <see cref="JsonTree"/>. In JSON a number is an Int if it is whole and fits, and otherwise a Float.</summary>
    public enum ValueKind { Null, Bool, Int, UInt, Float, Text, List, Struct }

    /// <summary>
    /// JSON that you own: arguments, results, attrs and documents. Numbers keep all their digits.
    /// Make one with <c>new JsonTree { ["kind"] = "sword", ["count"] = 3 }</c>, or from a string, a number or a bool.
    /// A path has names and indexes with dots between them, as in "runes.1.lit"; null is the value itself.
    /// </summary>
    public sealed class JsonTree
    {
        private readonly List<JsonTree>? parts;
        private readonly List<string>? names;
        private readonly Dictionary<string, int>? places;

        /// <summary>Makes an empty object.</summary>
        public JsonTree() => (Kind, parts, names, places) = (ValueKind.Struct, new List<JsonTree>(), new List<string>(), new Dictionary<string, int>());

        internal JsonTree(ValueKind kind, string scalar) => (Kind, Scalar) = (kind, scalar);

        internal JsonTree(List<JsonTree> elements) => (Kind, parts) = (ValueKind.List, elements);

        public static JsonTree Null { get; } = new JsonTree(ValueKind.Null, "null");

        public ValueKind Kind { get; }

        /// <summary>A list's elements, or an object's values. Anything else has none.</summary>
        public IReadOnlyList<JsonTree> Parts => parts ?? (IReadOnlyList<JsonTree>)Array.Empty<JsonTree>();

        /// <summary>An object's names, in the order of its <see cref="Parts"/>.</summary>
        public IReadOnlyList<string> Names => names ?? (IReadOnlyList<string>)Array.Empty<string>();

        internal string Scalar { get; } = "";

        /// <summary>A member by its exact name, or <see cref="Null"/> if there is none.</summary>
        public JsonTree this[string name]
        {
            get => name != null && places != null && places.TryGetValue(name, out int place) ? parts![place] : Null;
            set
            {
                if (places == null) throw new WorlddException(ErrorCode.WrongType, "only an object has members");
                if (places.TryAdd(Require.NotNull(name, nameof(name)), parts!.Count))
                {
                    names!.Add(name);
                    parts.Add(Null);
                }
                parts[places[name]] = value ?? Null;
            }
        }

        public static JsonTree List(params JsonTree?[] elements) => List((IEnumerable<JsonTree?>)elements);
        public static JsonTree List(IEnumerable<JsonTree?> elements) => new JsonTree(Require.NotNull(elements, nameof(elements)).Select(e => e ?? Null).ToList());

        /// <summary>Reads JSON, such as another serialiser's.</summary>
        public static JsonTree Parse(string json) => JsonParser.Parse(Require.NotNull(json, nameof(json)));

        public static implicit operator JsonTree(string? text) => text == null ? Null : new JsonTree(ValueKind.Text, text);
        public static implicit operator JsonTree(bool flag) => new JsonTree(ValueKind.Bool, flag ? "true" : "false");
        public static implicit operator JsonTree(int number) => (long)number;
        public static implicit operator JsonTree(uint number) => (long)number;
        public static implicit operator JsonTree(long number) => new JsonTree(ValueKind.Int, number.ToString(CultureInfo.InvariantCulture));
        public static implicit operator JsonTree(ulong number) => FromDigits(number.ToString(CultureInfo.InvariantCulture));
        public static implicit operator JsonTree(float number) => FromFloat(number, number.ToString("R", CultureInfo.InvariantCulture));
        public static implicit operator JsonTree(double number) => FromFloat(number, number.ToString("R", CultureInfo.InvariantCulture));

        public bool GetBoolean(string? path = null) => Find(path) is { Kind: ValueKind.Bool } flag ? flag.Scalar == "true" : throw WrongType(path, "a bool");

        public string GetString(string? path = null) => Find(path) is { Kind: ValueKind.Text } text ? text.Scalar : throw WrongType(path, "text");

        public int GetInt32(string? path = null) => GetInt64(path) is long n and >= int.MinValue and <= int.MaxValue ? (int)n : throw WrongType(path, "an int");

        /// <summary>The numbers also read text that is a number, since the server spells 64-bit integers so.</summary>
        public long GetInt64(string? path = null) =>
            long.TryParse(Find(path).Scalar, NumberStyles.AllowLeadingSign, CultureInfo.InvariantCulture, out long n) ? n : throw WrongType(path, "a long");

        public ulong GetUInt64(string? path = null) =>
            ulong.TryParse(Find(path).Scalar, NumberStyles.None, CultureInfo.InvariantCulture, out ulong n) ? n : throw WrongType(path, "a ulong");

        public double GetDouble(string? path = null) =>
            double.TryParse(Find(path).Scalar, NumberStyles.Float, CultureInfo.InvariantCulture, out double n) && double.IsFinite(n) ? n : throw WrongType(path, "a double");

        /// <summary>Spells it as JSON.</summary>
        public override string ToString() => JsonWriter.Write(this);

        // The server leaves out members that have their zero value.
        internal string Text(string name) => this[name].Kind == ValueKind.Null ? "" : GetString(name);
        internal long? Optional(string name) => this[name].Kind == ValueKind.Null ? (long?)null : GetInt64(name);
        internal long Number(string name) => Optional(name) ?? 0;
        internal bool Flag(string name) => this[name].Kind != ValueKind.Null && GetBoolean(name);

        internal static JsonTree FromDigits(string digits) =>
            new JsonTree(long.TryParse(digits, NumberStyles.AllowLeadingSign, CultureInfo.InvariantCulture, out _) ? ValueKind.Int : ValueKind.Float, digits);

        private static JsonTree FromFloat(double number, string digits) =>
            double.IsFinite(number) ? FromDigits(digits) : throw new WorlddException(ErrorCode.BadJson, "JSON has no " + digits);

        private static WorlddException WrongType(string? path, string wanted) => new WorlddException(ErrorCode.WrongType, $"the value at \"{path}\" is not {wanted}");

        private JsonTree Find(string? path)
        {
            JsonTree at = this;
            for (ReadOnlySpan<char> rest = path.AsSpan(); !rest.IsEmpty;)
            {
                int dot = rest.IndexOf('.');
                int place = at.PlaceOf(dot < 0 ? rest : rest.Slice(0, dot));
                at = place >= 0 ? at.parts![place] : throw new WorlddException(ErrorCode.NotFound, $"there is nothing at \"{path}\"");
                rest = dot < 0 ? default : rest.Slice(dot + 1);
            }
            return at;
        }

        // It takes a span so that a read in each frame makes no garbage.
        private int PlaceOf(ReadOnlySpan<char> step)
        {
            if (Kind == ValueKind.List) return int.TryParse(step, NumberStyles.None, CultureInfo.InvariantCulture, out int index) && index < parts!.Count ? index : -1;
            for (int i = 0; i < Names.Count; i++)
            {
                if (step.SequenceEqual(names![i].AsSpan())) return i;
            }
            return -1;
        }
    }
}
