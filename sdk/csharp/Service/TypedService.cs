using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Worldd.Typed;

namespace Worldd.Service
{
    /// <summary>
    /// Makes a service's calls with the types of its bindings. It checks each against the server's schema, which it reads at
    /// most once a second, and throws schema_mismatch if the name no longer fits. Share one among all threads.
    /// </summary>
    public sealed class TypedService
    {
        private static readonly TimeSpan SchemaLifetime = TimeSpan.FromSeconds(1);

        private readonly ServiceClient client;
        private readonly Bindings bindings;

        // Its lock guards it and the comparison.
        private readonly Stopwatch age = new Stopwatch();
        private Task<Misfit[]>? comparison;

        public TypedService(ServiceClient client, Bindings bindings) =>
            (this.client, this.bindings) = (Require.NotNull(client, nameof(client)), Require.NotNull(bindings, nameof(bindings)));

        /// <summary>Reads the server's schema, and gives the commands, queries and tables that it does not fit.</summary>
        public async Task<IReadOnlyList<Misfit>> GetMisfitsAsync(CancellationToken cancel = default)
        {
            Misfit[] misfits = await CompareAsync(cancel).ConfigureAwait(false);
            lock (age) comparison = Task.FromResult(misfits);
            return misfits;
        }

        /// <summary>Runs a command for an account, or for none, in a transaction of its own.</summary>
        public async Task<TResult> CallAsync<TArgs, TResult>(
            ServiceCommand<TArgs, TResult> command, TArgs args, string? account = null, CancellationToken cancel = default)
        {
            Op op = await CallOpAsync(command, args, account, cancel).ConfigureAwait(false);
            Receipt receipt = await client.RunAsync(new Transaction(op), cancel).ConfigureAwait(false);
            return command.ReadResult(receipt.Results[0].Value);
        }

        /// <summary>Gives the op that runs a command, for a transaction with a key of your own or with other ops.</summary>
        public async Task<Op> CallOpAsync<TArgs, TResult>(
            ServiceCommand<TArgs, TResult> command, TArgs args, string? account = null, CancellationToken cancel = default)
        {
            JsonTree json = await SpellAsync(command, args, cancel).ConfigureAwait(false);
            return Op.Call(command.Name, json, account);
        }

        /// <summary>Runs one of the game's queries, for an account or for none. It also gives the seq of the world that was read.</summary>
        public async Task<(long Seq, TResult Value)> RunQueryAsync<TArgs, TResult>(
            ServiceQuery<TArgs, TResult> query, TArgs args, string? account = null, CancellationToken cancel = default)
        {
            JsonTree json = await SpellAsync(query, args, cancel).ConfigureAwait(false);
            (long seq, JsonTree value) = await client.RunQueryAsync(query.Name, json, account, cancel).ConfigureAwait(false);
            return (seq, query.Read(new Reading(value)));
        }

        /// <summary>Reads one row, and its value. It throws not_found if the table has no such key.</summary>
        public async Task<(Row Row, T Value)> GetRowAsync<T>(Table<T> table, string key, CancellationToken cancel = default)
        {
            await CheckAsync(table, cancel).ConfigureAwait(false);
            Row row = await client.GetRowAsync(table.Name, key, cancel).ConfigureAwait(false);
            return (row, table.Read(new Reading(row.Value)));
        }

        /// <summary>Reads one page of a table's rows, and the value of each.</summary>
        public async Task<(RowPage Page, IReadOnlyList<T> Values)> QueryAsync<T>(Table<T> table, RowQuery query, CancellationToken cancel = default)
        {
            await CheckAsync(table, cancel).ConfigureAwait(false);
            if (Require.NotNull(query, nameof(query)).Table != table.Name)
            {
                throw new WorlddException(ErrorCode.InvalidArgument, $"the query is of the table {query.Table}, and not of {table.Name}");
            }
            RowPage page = await client.QueryAsync(query, cancel).ConfigureAwait(false);
            return (page, page.Rows.Select(row => table.Read(new Reading(row.Value))).ToArray());
        }

        /// <summary>Gives the op that writes a whole row. A field that the table has gained since becomes zero.</summary>
        public async Task<Op> PutRowOpAsync<T>(
            Table<T> table, string key, T value, string? owner = null, long? ifVersion = null, CancellationToken cancel = default)
        {
            JsonTree json = await SpellAsync(table, value, cancel).ConfigureAwait(false);
            return Op.PutRow(table.Name, key, json, owner, ifVersion);
        }

        // It spells the value before any wait, since the caller may change its lists afterwards.
        private async Task<JsonTree> SpellAsync<TSent, T>(Binding<TSent, T> binding, TSent value, CancellationToken cancel)
        {
            JsonTree json = Require.NotNull(binding, nameof(binding)).Write(value);
            await CheckAsync(binding, cancel).ConfigureAwait(false);
            return json;
        }

        private async Task CheckAsync<T>(Binding<T> binding, CancellationToken cancel)
        {
            if (Require.NotNull(binding, nameof(binding)).Bindings != bindings)
            {
                throw new WorlddException(ErrorCode.InvalidArgument, "make the TypedService with these bindings");
            }
            Task<Misfit[]> shared;
            lock (age)
            {
                // All callers share one request, so none of them can cancel it.
                if (comparison == null || (comparison.IsCompleted && (!comparison.IsCompletedSuccessfully || age.Elapsed > SchemaLifetime)))
                {
                    comparison = CompareAsync(CancellationToken.None);
                }
                shared = comparison;
            }
            Misfit[] misfits = await Player.Cancellable(shared, cancel).ConfigureAwait(false);
            if (binding.Among(misfits) is Misfit misfit) throw misfit.Error();
        }

        private async Task<Misfit[]> CompareAsync(CancellationToken cancel)
        {
            JsonTree server = await client.GetAsync("/v1/schema/services", cancel).ConfigureAwait(false);
            lock (age) age.Restart();
            return bindings.Compare(server, isForService: true);
        }
    }
}
