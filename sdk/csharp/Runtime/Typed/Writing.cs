using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;

namespace Worldd.Typed
{
    /// <summary>How generated code spells arguments and rows as JSON.</summary>
    public static class Writing
    {
        public static JsonTree Bool(bool flag) => flag;
        public static JsonTree Whole(long number) => number;
        public static JsonTree Natural(ulong number) => number;
        public static JsonTree Real(double number) => number;
        public static JsonTree Text(string? text) => text;
        public static JsonTree Time(DateTimeOffset time) => time.ToString("O", CultureInfo.InvariantCulture);
        public static JsonTree Bytes(byte[]? bytes) => bytes == null ? JsonTree.Null : Text(Convert.ToBase64String(bytes));
        public static JsonTree Json(JsonTree? json) => json ?? JsonTree.Null;
        public static JsonTree Empty(NoFields _) => new JsonTree();

        /// <summary>Spells an integer as a string.</summary>
        public static JsonTree Quoted(JsonTree number) => number.Scalar;

        public static JsonTree OrNull<T>(T? value, Func<T, JsonTree> write) where T : struct =>
            value is T present ? write(present) : JsonTree.Null;

        public static JsonTree List<T>(T[]? list, Func<T, JsonTree> write) =>
            list == null ? JsonTree.Null : JsonTree.List(list.Select(write));

        public static JsonTree Map<T>(Dictionary<string, T>? map, Func<T, JsonTree> write)
        {
            if (map == null) return JsonTree.Null;
            var json = new JsonTree();
            foreach (KeyValuePair<string, T> member in map) json[member.Key] = write(member.Value);
            return json;
        }

        /// <summary>Spells a struct. It leaves out a field that is null, as one is that the program has not set.</summary>
        public static JsonTree Fields(params (string Name, JsonTree Value)[] fields)
        {
            var json = new JsonTree();
            foreach ((string name, JsonTree value) in fields)
            {
                if (value.Kind != ValueKind.Null) json[name] = value;
            }
            return json;
        }
    }
}
