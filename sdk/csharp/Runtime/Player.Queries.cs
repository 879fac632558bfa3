using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Worldd.Native;
using static Worldd.Native.Library;

namespace Worldd
{
    public sealed unsafe partial class Player
    {
        private readonly Dictionary<long, IPending> queries = new Dictionary<long, IPending>();

        /// <summary>
        /// Runs one of the game's queries, which only reads, also before the player has joined and while it reconnects. It sees what the
        /// commands that have been answered did. The task completes within a poll. Cancelling ends only the wait.
        /// </summary>
        /// <exception cref="WorlddException">In the task: a refusal, or the session's error if that ends first.</exception>
        public Task<JsonTree> QueryAsync(string query, JsonTree? args = null, CancellationToken cancel = default) => Query(query, args, result => result.ToTree(), cancel);

        /// <summary>Runs a query, and decodes its result into a struct of the game's.</summary>
        public Task<T> QueryAsync<T>(string query, JsonTree? args = null, CancellationToken cancel = default) where T : struct, IDecodable =>
            Query(query, args, result => result.Decode<T>(), cancel);

        private Task<T> Query<T>(string query, JsonTree? args, Func<Value, T> decode, CancellationToken cancel)
        {
            if (cancel.IsCancellationRequested) return Task.FromCanceled<T>(cancel);
            var pending = new Pending<T>(decode);
            try
            {
                using Core.Scope scope = core.Enter();
                long number;
                fixed (byte* name = core.First(Require.NotNull(query, nameof(query))), json = core.Second(args?.ToString()))
                {
                    Check(worldd_query(scope.Player, name, json, &number));
                }
                lock (queries) queries.Add(number, pending);
            }
            catch (WorlddException e)
            {
                pending.Fail(e);
            }
            catch (EntryPointNotFoundException e)
            {
                pending.Fail(Outdated(e));
            }
            return Cancellable(pending.Task, cancel);
        }

        private IPending? TakeQuery(long number)
        {
            lock (queries) return queries.Remove(number, out IPending? query) ? query : null;
        }

        private void FailQueries(WorlddException why)
        {
            long[] numbers;
            lock (queries) numbers = queries.Keys.ToArray();
            foreach (long number in numbers) TakeQuery(number)?.Fail(why);
        }
    }
}
