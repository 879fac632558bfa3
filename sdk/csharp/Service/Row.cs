using System.Collections.Generic;
using System.Linq;

namespace Worldd.Service
{
    /// <summary>A row of a table.</summary>
    public sealed class Row
    {
        internal Row(string key, JsonTree json)
        {
            Key = key;
            Version = json.GetInt64("version");
            Owner = json.Text("owner");
            Value = json["value"];
            Rank = json.Number("rank");
        }

        public string Key { get; }
        public long Version { get; }

        /// <summary>The account whose deletion takes the row along, or empty.</summary>
        public string Owner { get; }

        /// <summary>Read an int field with <see cref="JsonTree.GetInt64"/>. A time field is RFC 3339 text.</summary>
        public JsonTree Value { get; }

        /// <summary>In a query's answer, its place in the index, counted from 1 among the rows that match <see cref="RowQuery.Equal"/>.</summary>
        public long Rank { get; }
    }

    /// <summary>One page of a query's rows, as they were at <see cref="Seq"/>.</summary>
    public sealed class RowPage
    {
        internal RowPage(JsonTree json)
        {
            Seq = json.GetInt64("seq");
            Count = json.Number("count");
            Next = json.Text("next").Length > 0 ? json.Text("next") : null;
            Rows = json["rows"].Parts.Select(row => new Row(row.GetString("key"), row)).ToArray();
        }

        public long Seq { get; }

        /// <summary>How many rows match, on all pages together.</summary>
        public long Count { get; }

        /// <summary>The <see cref="RowQuery.After"/> of the next page, or null on the last.</summary>
        public string? Next { get; }

        public IReadOnlyList<Row> Rows { get; }
    }
}
