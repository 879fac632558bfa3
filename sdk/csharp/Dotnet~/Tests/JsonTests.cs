using System.Globalization;
using static Worldd.Tests.Assert;

namespace Worldd.Tests
{
    internal static class JsonTests
    {
        public static void NumbersKeepTheirDigits()
        {
            const string Text = "{\"a\":[9007199254740993,-9223372036854775808,18446744073709551615,1.0,-1E+2],\"b\":{\"c\":null,\"d\":true}}";
            JsonTree tree = JsonTree.Parse(" \n" + Text + "\t");
            Equal(Text, tree.ToString());
            Equal((9007199254740993, long.MinValue, ulong.MaxValue, -100.0), (tree.GetInt64("a.0"), tree.GetInt64("a.1"), tree.GetUInt64("a.2"), tree.GetDouble("a.4")));
            Fails(ErrorCode.WrongType, () => tree.GetInt64("a.2"));
            Fails(ErrorCode.NotFound, () => tree.GetInt64("a.5"));
        }

        public static void TextIsEscaped()
        {
            Equal("\"\\/\b\f\n\r\té😀", JsonTree.Parse("\"\\\"\\\\\\/\\b\\f\\n\\r\\t\\u00e9\\ud83d\\ude00\"").GetString());
            Equal("{\"\\\"\":\"\\\\\\u0000\\u000a☃\"}", new JsonTree { ["\""] = "\\\0\n☃" }.ToString());
        }

        public static void TheCultureChangesNothing()
        {
            CultureInfo before = CultureInfo.CurrentCulture, odd = (CultureInfo)CultureInfo.InvariantCulture.Clone();
            (odd.NumberFormat.NumberDecimalSeparator, odd.NumberFormat.NegativeSign, CultureInfo.CurrentCulture) = (",", "−", odd);
            (string spelled, double read) = (JsonTree.List(-1.5, 0.1f, -2).ToString(), JsonTree.Parse("-1.5").GetDouble());
            CultureInfo.CurrentCulture = before;
            Equal(("[-1.5,0.1,-2]", -1.5), (spelled, read));
        }

        public static void BadJsonIsRefused()
        {
            foreach (string text in new[] { "", "{", "[1,]", "[,1]", "{\"a\" 1}", "{a:1}", "01", "1.", "-", "1 2", "tru", "\"a", "\"\\", "\"\\x\"", "\"\\u12\"", "\"\n\"", new string('[', 100_000) })
            {
                Fails(ErrorCode.BadJson, () => JsonTree.Parse(text));
            }
            var loop = new JsonTree();
            loop["self"] = loop;
            Fails(ErrorCode.BadJson, () => _ = loop.ToString());
            Fails(ErrorCode.BadJson, () => _ = (JsonTree)double.NaN);
            Fails(ErrorCode.WrongType, () => JsonTree.Null["a"] = 1);
        }
    }
}
