using System.Globalization;
using System.Text;

namespace Worldd
{
    internal static class JsonWriter
    {
        public static string Write(JsonTree tree)
        {
            var json = new StringBuilder();
            Write(json, tree, 0);
            return json.ToString();
        }

        private static void Write(StringBuilder json, JsonTree tree, int depth)
        {
            if (depth > JsonParser.MaxDepth) throw new WorlddException(ErrorCode.BadJson, "the JSON is nested too deeply, or holds itself");
            if (tree.Kind == ValueKind.Text) Quote(json, tree.Scalar);
            else if (tree.Kind is ValueKind.List or ValueKind.Struct)
            {
                bool named = tree.Kind == ValueKind.Struct;
                json.Append(named ? '{' : '[');
                for (int i = 0; i < tree.Parts.Count; i++)
                {
                    if (i > 0) json.Append(',');
                    if (named) Quote(json, tree.Names[i]).Append(':');
                    Write(json, tree.Parts[i], depth + 1);
                }
                json.Append(named ? '}' : ']');
            }
            else json.Append(tree.Scalar);
        }

        private static StringBuilder Quote(StringBuilder json, string text)
        {
            json.Append('"');
            foreach (char c in Require.Unicode(text))
            {
                if (c is '"' or '\\') json.Append('\\').Append(c);
                else if (c < ' ') json.Append("\\u").Append(((int)c).ToString("x4", CultureInfo.InvariantCulture));
                else json.Append(c);
            }
            return json.Append('"');
        }
    }
}
