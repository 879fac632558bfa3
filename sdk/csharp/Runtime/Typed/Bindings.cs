using System;
using System.Collections.Generic;
using System.Linq;

namespace Worldd.Typed
{
    /// <summary>A name in a program's bindings that the server's schema no longer fits.</summary>
    public sealed class Misfit
    {
        internal Misfit(string what, string name, string why) => (What, Name, Why) = (what, name, why);

        /// <summary>It is "command", "query", "view", "component", "notice" or "table".</summary>
        public string What { get; }

        public string Name { get; }

        /// <summary>The first difference, as in "args.count was integer (int32), and is string".</summary>
        public string Why { get; }

        public override string ToString() => $"the {What} \"{Name}\" no longer fits this client: {Why}";

        internal WorlddException Error(bool hasRun = false) => hasRun
            ? new WorlddException(ErrorCode.ResultMismatch, $"{this}; the command has run")
            : new WorlddException(ErrorCode.SchemaMismatch, ToString());
    }

    /// <summary>
    /// The schema that worldctl generate has built a program for. docs/bindings.md states the rule by which a server's
    /// schema fits it, and sdk/fits.json holds every client to that rule.
    /// </summary>
    public sealed class Bindings
    {
        private static readonly (string What, string List)[] Lists =
        {
            ("command", "commands"), ("query", "queries"), ("view", "views"),
            ("component", "components"), ("notice", "notices"), ("table", "tables"),
        };

        private readonly JsonTree schema;

        /// <summary>It is for generated code.</summary>
        public Bindings(string json) => schema = JsonTree.Parse(json);

        /// <summary>Gives the names that a player or a service uses, and that the server's schema does not fit.</summary>
        internal Misfit[] Compare(JsonTree server, bool isForService)
        {
            var misfits = new List<Misfit>();
            foreach ((string what, string list) in Lists)
            {
                Dictionary<string, JsonTree> byName = server[list].Parts.ToDictionary(named => named.Text("name"));
                foreach (JsonTree built in schema[list].Parts)
                {
                    bool isUsed = isForService
                        ? what is "command" or "query" or "table"
                        : what != "table" && !built.Flag("services_only");
                    if (!isUsed) continue;
                    string name = built.Text("name");
                    string? why = byName.TryGetValue(name, out JsonTree? now)
                        ? Difference(built, now)
                        : "the server does not have it";
                    if (why != null) misfits.Add(new Misfit(what, name, why));
                }
            }
            return misfits.ToArray();
        }

        private static string? Difference(JsonTree built, JsonTree now) =>
            Difference("args", built["args"], now["args"], isRead: false)
            ?? Difference("result", built["result"], now["result"], isRead: true)
            ?? Difference("row", built["row"], now["row"], isRead: true)
            ?? Difference("value", TypeOf(built["shape"]), TypeOf(now["shape"]), isRead: true);

        // Describes the first way in which a type does not fit. isRead is set if the client reads it, and does not send it.
        private static string? Difference(string path, JsonTree built, JsonTree now, bool isRead)
        {
            if (built.Kind != ValueKind.Struct) return null;
            if (now.Kind != ValueKind.Struct) return path + " is gone";
            if (isRead && now.Flag("optional") && !built.Flag("optional")) return path + " may now be left out";
            if (built.Text("type") == "") return null;
            if (Describe(built) != Describe(now)) return $"{path} was {Describe(built)}, and is {Describe(now)}";
            foreach (string name in built["properties"].Names.OrderBy(name => name, StringComparer.Ordinal))
            {
                string? why = Difference($"{path}.{name}", built["properties"][name], now["properties"][name], isRead);
                if (why != null) return why;
            }
            string element = built.Text("type") == "array" ? "items" : "additionalProperties";
            return Difference(path + "[]", built[element], now[element], isRead);
        }

        // Names a type without its parts, as in "integer (int32) or null".
        private static string Describe(JsonTree type)
        {
            string name = type.Text("type") switch
            {
                "" => "any value",
                "object" when type["properties"].Kind == ValueKind.Null => "map",
                string other => other,
            };
            if (type.Text("format") != "") name += $" ({type.Text("format")})";
            return type.Flag("nullable") ? name + " or null" : name;
        }

        // Gives the JSON Schema of the values of a shape.
        private static JsonTree TypeOf(JsonTree shape)
        {
            switch (shape.Text("kind"))
            {
                case "bool":
                    return new JsonTree { ["type"] = "boolean" };
                case "int" or "uint":
                    return new JsonTree { ["type"] = "integer", ["format"] = shape.Text("kind") + shape["bits"].Scalar };
                case "float":
                    return new JsonTree { ["type"] = "number" };
                case "string":
                    return new JsonTree { ["type"] = "string" };
                case "list":
                    return new JsonTree { ["type"] = "array", ["items"] = TypeOf(shape["elem"]) };
                case "struct":
                    var fields = new JsonTree();
                    foreach (JsonTree field in shape["fields"].Parts) fields[field.Text("name")] = TypeOf(field);
                    return new JsonTree { ["type"] = "object", ["properties"] = fields };
                default:
                    return JsonTree.Null;
            }
        }
    }
}
