using System;
using System.Collections.Generic;
using Worldd.Native;
using static Worldd.Native.Library;

namespace Worldd
{
    public sealed unsafe partial class Player
    {
        private readonly Dictionary<long, Subscription> subscriptions = new Dictionary<long, Subscription>();

        /// <summary>
        /// Subscribes to one of the game's views, also before the player has joined and while it reconnects. The rows come in a later
        /// poll. A refusal by the server raises <see cref="Subscription.Ended"/>.
        /// </summary>
        /// <exception cref="WorlddException">The name is over 128 bytes, the arguments are over 1 KiB, or the session has ended.</exception>
        public Subscription Subscribe(string view, JsonTree? args = null)
        {
            using Core.Scope scope = core.Enter();
            long number;
            fixed (byte* name = core.First(Require.NotNull(view, nameof(view))), json = core.Second(args?.ToString()))
            {
                try { Check(worldd_subscribe(scope.Player, name, json, &number)); }
                catch (EntryPointNotFoundException e) { throw Outdated(e); }
            }
            var subscription = new Subscription(this, core, number, view);
            lock (subscriptions) subscriptions.Add(number, subscription);
            return subscription;
        }

        internal void Unsubscribe(long number)
        {
            if (!core.TryEnter(out Core.Scope scope)) return;
            using (scope) _ = Found(worldd_unsubscribe(scope.Player, number));
            lock (subscriptions) subscriptions.Remove(number);
        }

        private void RaiseViewChanged(long number)
        {
            Subscription? subscription;
            lock (subscriptions) subscriptions.TryGetValue(number, out subscription);
            if (subscription != null) Raise(subscription.ChangedHandlers);
        }

        private void RaiseViewEnded(long number, WorlddException why)
        {
            Subscription? subscription;
            lock (subscriptions) subscriptions.Remove(number, out subscription);
            if (subscription == null) return;
            subscription.Error = why;
            Raise(subscription.EndedHandlers, why);
        }

        // Only a player that is disposed still has any, and that raises no events.
        private void DropSubscriptions(WorlddException why)
        {
            lock (subscriptions)
            {
                foreach (Subscription subscription in subscriptions.Values) subscription.Error = why;
                subscriptions.Clear();
            }
        }
    }
}
