using System;
using System.Collections.Generic;

namespace Worldd.Typed
{
    /// <summary>A <see cref="Subscription"/> whose rows have the type that the bindings declare.</summary>
    public sealed class Subscription<TRow> : IDisposable
    {
        private readonly Subscription subscription;
        private readonly Binding<TRow> view;
        private TRow[] rows = Array.Empty<TRow>();
        private long rowsRevision;

        internal Subscription(Subscription subscription, Binding<TRow> view) => (this.subscription, this.view) = (subscription, view);

        /// <inheritdoc cref="Subscription.Changed"/>
        public event Action Changed { add => subscription.Changed += value; remove => subscription.Changed -= value; }

        /// <inheritdoc cref="Subscription.Ended"/>
        public event Action<WorlddException> Ended { add => subscription.Ended += value; remove => subscription.Ended -= value; }

        /// <inheritdoc cref="Subscription.IsReady"/>
        public bool IsReady => subscription.IsReady;

        /// <inheritdoc cref="Subscription.Count"/>
        public long Count => subscription.Count;

        /// <inheritdoc cref="Subscription.Rank"/>
        public long Rank => subscription.Rank;

        /// <inheritdoc cref="Subscription.Error"/>
        public WorlddException? Error => subscription.Error;

        /// <summary>The rows as of the last poll, which you can keep. They are decoded once after each change.</summary>
        public IReadOnlyList<TRow> Rows
        {
            get
            {
                long revision = subscription.Read().Revision;
                if (revision == rowsRevision) return rows;
                var decoded = new TRow[subscription.Rows.Count];
                for (int i = 0; i < decoded.Length; i++) decoded[i] = view.Read(new Reading(subscription.Rows[i]));
                rows = decoded;
                rowsRevision = revision;
                return rows;
            }
        }

        /// <inheritdoc cref="Subscription.Dispose"/>
        public void Dispose() => subscription.Dispose();
    }
}
