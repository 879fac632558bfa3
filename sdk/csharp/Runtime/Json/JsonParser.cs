using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Worldd
{
    /// <summary>Reads strict JSON. Neither .NET Standard 2.1 nor Unity has a reader that keeps 64-bit numbers with no reflection.</summary>
    internal sealed class JsonParser
    {
        /// <summary>It is far above the server's limit on a value, and far below a stack's.</summary>
        public const int MaxDepth = 200;

        private readonly string json;
        private int at;

        private JsonParser(string json) => this.json = json;

        private char Next => at < json.Length ? json[at] : '\0';

        public static JsonTree Parse(string json)
        {
            var parser = new JsonParser(json);
            JsonTree tree = parser.ReadValue(0);
            parser.SkipSpace();
            return parser.at == json.Length ? tree : throw parser.Expected("the end");
        }

        private JsonTree ReadValue(int depth)
        {
            if (depth > MaxDepth) throw Expected("less nesting");
            SkipSpace();
            if (Take('{')) return ReadObject(depth);
            if (Take('[')) return ReadList(depth);
            if (Next == '"') return ReadText();
            if (Take("true")) return true;
            if (Take("false")) return false;
            return Take("null") ? JsonTree.Null : ReadNumber();
        }

        private JsonTree ReadObject(int depth)
        {
            var members = new JsonTree();
            for (bool first = true; HasMore(first, '}'); first = false)
            {
                SkipSpace();
                string name = ReadText();
                SkipSpace();
                members[name] = Take(':') ? ReadValue(depth + 1) : throw Expected("a colon");
            }
            return members;
        }

        private JsonTree ReadList(int depth)
        {
            var elements = new List<JsonTree>();
            for (bool first = true; HasMore(first, ']'); first = false) elements.Add(ReadValue(depth + 1));
            return new JsonTree(elements);
        }

        private bool HasMore(bool first, char end)
        {
            SkipSpace();
            if (Take(end)) return false;
            return first || Take(',') ? true : throw Expected("a comma");
        }

        private string ReadText()
        {
            if (!Take('"')) throw Expected("a quote");
            StringBuilder? unescaped = null;
            for (int start = at; ;)
            {
                if (Next < ' ') throw Expected("a quote");
                if (Take('"')) return unescaped?.Append(json, start, at - 1 - start).ToString() ?? json.Substring(start, at - 1 - start);
                if (json[at++] != '\\') continue;
                (unescaped ??= new StringBuilder()).Append(json, start, at - 1 - start).Append(ReadEscape());
                start = at;
            }
        }

        private char ReadEscape()
        {
            int simple = "\"\\/bfnrt".IndexOf(Next);
            if (simple >= 0 && Take(Next)) return "\"\\/\b\f\n\r\t"[simple];
            if (!Take('u') || at + 4 > json.Length || json[at + 3] == '\0' ||
                !ushort.TryParse(json.AsSpan(at, 4), NumberStyles.AllowHexSpecifier, CultureInfo.InvariantCulture, out ushort unit)) throw Expected("an escape");
            at += 4;
            return (char)unit;
        }

        private JsonTree ReadNumber()
        {
            int start = at;
            Take('-');
            if (!Take('0')) SkipDigits();
            if (Take('.')) SkipDigits();
            if (Take('e') || Take('E'))
            {
                if (!Take('+')) Take('-');
                SkipDigits();
            }
            return JsonTree.FromDigits(json.Substring(start, at - start));
        }

        private void SkipDigits()
        {
            if (Next is < '0' or > '9') throw Expected("a value");
            while (Next is >= '0' and <= '9') at++;
        }

        private void SkipSpace()
        {
            while (Next is ' ' or '\t' or '\r' or '\n') at++;
        }

        private bool Take(char c)
        {
            if (Next != c) return false;
            at++;
            return true;
        }

        private bool Take(string word)
        {
            if (string.CompareOrdinal(json, at, word, 0, word.Length) != 0) return false;
            at += word.Length;
            return true;
        }

        private WorlddException Expected(string what) => new WorlddException(ErrorCode.BadJson, $"the JSON needs {what} at character {at}");
    }
}
