using System;

namespace Worldd
{
    /// <summary>An event's handlers, as a list, so that one that throws does not keep the event from the next.</summary>
    internal sealed class Subscribers<THandler> where THandler : Delegate
    {
        private readonly object gate = new object();
        private Delegate? combined;

        public Delegate[] All { get; private set; } = Array.Empty<Delegate>();

        public void Add(THandler? handler)
        {
            lock (gate) Set(Delegate.Combine(combined, handler));
        }

        public void Remove(THandler? handler)
        {
            lock (gate) Set(Delegate.Remove(combined, handler));
        }

        private void Set(Delegate? handlers) => (combined, All) = (handlers, handlers?.GetInvocationList() ?? Array.Empty<Delegate>());
    }
}
