using System;
using System.Collections;
using System.Collections.Generic;
using Worldd.Native;
using static Worldd.Native.Library;

namespace Worldd
{
    /// <summary>
    /// A view's rows, which the server keeps current until the subscription ends or is disposed. It then has no rows. It outlasts
    /// reconnections, during which its rows stay as they were seen.
    /// </summary>
    public sealed unsafe class Subscription : IDisposable
    {
        private readonly Player player;
        private readonly Core core;
        private readonly long number;

        internal Subscription(Player player, Core core, long number, string name)
        {
            this.player = player;
            this.core = core;
            this.number = number;
            Name = name;
            Rows = new ViewRows(this);
        }

        /// <summary>The first rows have come, or the rows, the count or the rank are different. It is raised at most once in a poll.</summary>
        public event Action Changed { add => ChangedHandlers.Add(value); remove => ChangedHandlers.Remove(value); }

        /// <summary>The server has refused the subscription, the player may no longer see the view, or the session is over.</summary>
        public event Action<WorlddException> Ended { add => EndedHandlers.Add(value); remove => EndedHandlers.Remove(value); }

        /// <summary>The view's name.</summary>
        public string Name { get; }

        /// <summary>Whether the first rows have come, and the subscription is still live.</summary>
        public bool IsReady => Read().Revision > 0;

        public ViewRows Rows { get; }

        /// <summary>How many rows the view's range has. <see cref="Rows"/> may be only a part of them.</summary>
        public long Count => Read().Count;

        /// <summary>The first row's rank, so that row i has Rank + i. It is 0 if the view shows no ranks.</summary>
        public long Rank => Read().Rank;

        /// <summary>Why it has ended. It is null while it is live, and if you have disposed it first.</summary>
        public WorlddException? Error { get; internal set; }

        internal Subscribers<Action> ChangedHandlers { get; } = new();
        internal Subscribers<Action<WorlddException>> EndedHandlers { get; } = new();

        /// <summary>Closes the subscription, which raises no more events. It does nothing to one that is over.</summary>
        public void Dispose() => player.Unsubscribe(number);

        internal RawView Read()
        {
            if (!core.TryEnter(out Core.Scope scope)) return default;
            RawView view;
            using (scope) return Found(worldd_get_view(scope.Player, number, &view)) ? view : default;
        }

        internal bool TryGetRow(int index, out Value row)
        {
            row = default;
            if (index < 0 || !core.TryEnter(out Core.Scope scope)) return false;
            using (scope)
            {
                RawValue raw;
                if (!Found(worldd_view_row(scope.Player, number, (nuint)index, &raw))) return false;
                row = new Value(core, raw);
                return true;
            }
        }
    }

    /// <summary>
    /// A subscription's rows as of the last poll, each of which is valid until the next. A table's row has the path "value", and "key" and
    /// "owner" if the view shows them. A container's rows have "currency" and "amount"; or "id", "kind", "quantity", "slot", "version" and "attrs".
    /// </summary>
    public sealed class ViewRows : IReadOnlyList<Value>
    {
        private readonly Subscription subscription;

        internal ViewRows(Subscription subscription) => this.subscription = subscription;

        public int Count => (int)subscription.Read().Rows;

        public Value this[int index] => subscription.TryGetRow(index, out Value row) ? row : throw Failure(NotFound);

        /// <summary>Walks the rows, with no garbage.</summary>
        public Enumerator GetEnumerator() => new Enumerator(subscription);

        IEnumerator<Value> IEnumerable<Value>.GetEnumerator() => GetEnumerator();
        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        public struct Enumerator : IEnumerator<Value>
        {
            private readonly Subscription subscription;
            private int next;
            private Value current;

            internal Enumerator(Subscription subscription) : this() => this.subscription = subscription;

            public readonly Value Current => current;
            readonly object IEnumerator.Current => current;

            public bool MoveNext() => subscription.TryGetRow(next++, out current);

            void IEnumerator.Reset() => next = 0;
            readonly void IDisposable.Dispose() { }
        }
    }
}
