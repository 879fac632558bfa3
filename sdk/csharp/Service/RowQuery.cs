using System.Collections.Generic;

namespace Worldd.Service
{
    /// <summary>Asks for rows in the order of an index. A time field's value is RFC 3339 text, as the format "O" writes it.</summary>
    public sealed class RowQuery
    {
        /// <summary>Without an index the rows go by key, and <see cref="From"/> and <see cref="To"/> bound the key.</summary>
        public RowQuery(string table, string? index = null)
        {
            Table = Require.NotNull(table, nameof(table));
            Index = index;
        }

        public string Table { get; }
        public string? Index { get; }

        /// <summary>Fixes the index's first fields.</summary>
        public IList<JsonTree> Equal { get; } = new List<JsonTree>();

        /// <summary>With <see cref="To"/>, it bounds the field after those. Both are inclusive, and in the index's own order.</summary>
        public JsonTree? From { get; set; }

        public JsonTree? To { get; set; }

        /// <summary>The <see cref="RowPage.Next"/> of an earlier page.</summary>
        public string? After { get; set; }

        /// <summary>The key of a row, which then is in the middle of the page.</summary>
        public string? Around { get; set; }

        /// <summary>The most rows in a page, up to 1,000.</summary>
        public int? Limit { get; set; }

        internal RowQuery Copy()
        {
            var copy = new RowQuery(Table, Index) { From = From, To = To, After = After, Around = Around, Limit = Limit };
            foreach (JsonTree value in Equal) copy.Equal.Add(value);
            return copy;
        }

        /// <summary>Spells it as the API takes it.</summary>
        public override string ToString()
        {
            var json = new JsonTree { ["table"] = Table };
            if (Index != null) json["index"] = Index;
            if (Equal.Count > 0) json["equal"] = JsonTree.List(Equal);
            if (From is { Kind: not ValueKind.Null }) json["from"] = From;
            if (To is { Kind: not ValueKind.Null }) json["to"] = To;
            if (After != null) json["after"] = After;
            if (Around != null) json["around"] = Around;
            if (Limit is int limit) json["limit"] = limit;
            return json.ToString();
        }
    }
}
