using System.Collections.Generic;
using System.Linq;

namespace Worldd.Service
{
    /// <summary>A table's definition and size.</summary>
    public sealed class Table
    {
        internal Table(JsonTree json)
        {
            Name = json.GetString("name");
            RowCount = json.Number("rows");
            Fields = json["fields"].Parts.Select(field => (field.GetString("name"), field.GetString("type"))).ToArray();
            Indexes = json["indexes"].Parts.Select(index => new TableIndex(index)).ToArray();
        }

        public string Name { get; }
        public long RowCount { get; }

        /// <summary>A type is "text", "int", "bool", "time" or "json".</summary>
        public IReadOnlyList<(string Name, string Type)> Fields { get; }

        public IReadOnlyList<TableIndex> Indexes { get; }
    }

    /// <summary>An order in which a table's rows can be read.</summary>
    public sealed class TableIndex
    {
        internal TableIndex(JsonTree json)
        {
            Name = json.GetString("name");
            Fields = json["fields"].Parts.Select(field => field.GetString()).ToArray();
            IsUnique = json.Flag("unique");
            IsReady = json.Flag("ready");
        }

        public string Name { get; }

        /// <summary>A field has "-" before it if it descends.</summary>
        public IReadOnlyList<string> Fields { get; }

        public bool IsUnique { get; }

        /// <summary>It is false while a new index is being filled, and refuses queries.</summary>
        public bool IsReady { get; }
    }
}
