using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Worldd.Service
{
    public sealed partial class ServiceClient
    {
        /// <summary>Gives the world's tables, with their definitions and sizes.</summary>
        public Task<IReadOnlyList<Table>> GetTablesAsync(CancellationToken cancel = default) =>
            ReadAsync<IReadOnlyList<Table>>("/v1/tables", json => json["tables"].Parts.Select(table => new Table(table)).ToArray(), cancel);

        /// <summary>Reads one row. It throws not_found if the table has no such key.</summary>
        public async Task<Row> GetRowAsync(string table, string key, CancellationToken cancel = default)
        {
            if (key is not ("." or ".."))
            {
                return await ReadAsync($"/v1/tables/{Segment(table)}/rows/{Segment(key)}", json => new Row(key, json), cancel).ConfigureAwait(false);
            }
            // A URL would take these two keys as steps, so they go in a query's body.
            RowPage page = await QueryAsync(new RowQuery(table) { From = key, To = key }, cancel).ConfigureAwait(false);
            return page.Rows.Count > 0 ? page.Rows[0] : throw new WorlddException(ErrorCode.NotFound, $"the table {table} has no row \"{key}\"");
        }

        /// <summary>Reads one page of rows in the order of an index, with their ranks and the count of all that match.</summary>
        public Task<RowPage> QueryAsync(RowQuery query, CancellationToken cancel = default) =>
            AskAsync("/v1/query", Encoding.UTF8.GetBytes(Require.NotNull(query, nameof(query)).ToString()), reply => new RowPage(JsonTree.Parse(reply)), cancel);

        /// <summary>
        /// Gives the rows of a query's page and of all later ones. Its limit is the size of a page. Each page is read at its
        /// own moment, so a row that moves in the index meanwhile can be missed or given twice.
        /// </summary>
        public async IAsyncEnumerable<Row> ListRowsAsync(RowQuery query, [EnumeratorCancellation] CancellationToken cancel = default)
        {
            RowQuery rest = Require.NotNull(query, nameof(query)).Copy();
            rest.Limit ??= ListPage;
            do
            {
                RowPage page = await QueryAsync(rest, cancel).ConfigureAwait(false);
                foreach (Row row in page.Rows) yield return row;
                rest.Around = null;
                rest.After = page.Next;
            } while (rest.After != null);
        }
    }
}
