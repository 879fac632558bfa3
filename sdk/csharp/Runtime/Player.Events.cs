using System;
using Worldd.Native;
using static Worldd.Native.Library;

namespace Worldd
{
    /// <summary>A message from the game. Its value is valid until the next poll.</summary>
    public readonly struct Notice
    {
        internal Notice(string name, Value value) => (Name, Value) = (name, value);

        public string Name { get; }
        public Value Value { get; }
    }

    /// <summary>A component that an entity has gained or lost, or whose value is different.</summary>
    public readonly struct ComponentChange
    {
        internal ComponentChange(Entity entity, string name, bool isRemoved, Value value) => (Entity, Name, IsRemoved, Value) = (entity, name, isRemoved, value);

        public Entity Entity { get; }
        public string Name { get; }

        /// <summary>The entity has lost it, or the player may no longer see it.</summary>
        public bool IsRemoved { get; }

        /// <summary>It is valid until the next poll. A removed component has a null value.</summary>
        public Value Value { get; }
    }

    /// <summary>A change of the world's manifest, maps or rules, which the player follows by itself.</summary>
    public readonly struct Deployment
    {
        private const long ChangedSchema = 1, ChangedMap = 2;

        private readonly long changes;

        internal Deployment(long changes) => this.changes = changes;

        /// <summary>The schema is different. The components whose type has changed are replaced shortly.</summary>
        public bool SchemaChanged => (changes & ChangedSchema) != 0;

        /// <summary>A map is different. If it is the player's own, the chunks are replaced shortly.</summary>
        public bool MapChanged => (changes & ChangedMap) != 0;
    }

    public sealed unsafe partial class Player
    {
        private readonly Subscribers<Action> joined = new(), holdingsChanged = new(), groundChanged = new();
        private readonly Subscribers<Action<WorlddException>> lost = new(), ended = new();
        private readonly Subscribers<Action<Notice>> notice = new();
        private readonly Subscribers<Action<Entity>> entered = new(), changed = new(), left = new();
        private readonly Subscribers<Action<ComponentChange>> componentChanged = new();
        private readonly Subscribers<Action<Deployment>> deployed = new();
        private bool followsComponents;

        /// <summary>The player has its place, its components and its holdings. It comes again after a reconnection.</summary>
        public event Action Joined { add => joined.Add(value); remove => joined.Remove(value); }

        /// <summary>The node is lost, and the player looks for another. The world stays as it was seen.</summary>
        public event Action<WorlddException> Lost { add => lost.Add(value); remove => lost.Remove(value); }

        /// <summary>The session is over. It is the last event.</summary>
        public event Action<WorlddException> Ended { add => ended.Add(value); remove => ended.Remove(value); }

        /// <summary>It follows its poll's events about entities and holdings.</summary>
        public event Action<Notice> Notice { add => notice.Add(value); remove => notice.Remove(value); }

        /// <summary>It is also raised for a deployment that was made while the player was reconnecting.</summary>
        public event Action<Deployment> Deployed { add => deployed.Add(value); remove => deployed.Remove(value); }

        /// <summary>The entity already has its components.</summary>
        public event Action<Entity> EntityEntered { add => entered.Add(value); remove => entered.Remove(value); }

        /// <summary>Its components may have changed. Motion raises nothing: read <see cref="Entities"/> in each frame.</summary>
        public event Action<Entity> EntityChanged { add => changed.Add(value); remove => changed.Remove(value); }

        /// <summary>It has the entity as it was last seen. Its components are gone.</summary>
        public event Action<Entity> EntityLeft { add => left.Add(value); remove => left.Remove(value); }

        /// <summary>
        /// A component differs from the last poll's. It follows the poll's other events about entities, and is not raised for the
        /// components with which an entity enters.
        /// </summary>
        public event Action<ComponentChange> ComponentChanged { add => componentChanged.Add(value); remove => componentChanged.Remove(value); }

        public event Action HoldingsChanged { add => holdingsChanged.Add(value); remove => holdingsChanged.Remove(value); }

        /// <summary>The chunks may have changed. Their revisions tell which.</summary>
        public event Action GroundChanged { add => groundChanged.Add(value); remove => groundChanged.Remove(value); }

        // No native frame and no lock is held while a handler runs, so it may call or dispose the player.
        private void Dispatch()
        {
            RaiseMisfits();
            SendHeldCalls();
            bool shown = false;
            while (NextEvent(out EventType type, out long number, out string name, out Value value, out WorlddException? error))
            {
                if (!shown && type is not (EventType.Joined or EventType.Lost))
                {
                    shown = true;
                    RaiseChanges();
                }
                switch (type)
                {
                    case EventType.Joined:
                        Raise(joined);
                        joining.TrySetResult(true);
                        break;
                    case EventType.Lost:
                        Raise(lost, error!);
                        break;
                    case EventType.Notice:
                        Raise(notice, new Notice(name, value));
                        break;
                    case EventType.Answer when error != null:
                        TakeCall()?.Fail(error);
                        break;
                    case EventType.Answer:
                        TakeCall()?.Answer(value);
                        break;
                    case EventType.Result when error != null:
                        TakeQuery(number)?.Fail(error);
                        break;
                    case EventType.Result:
                        TakeQuery(number)?.Answer(value);
                        break;
                    case EventType.ViewChanged:
                        RaiseViewChanged(number);
                        break;
                    case EventType.ViewEnded:
                        RaiseViewEnded(number, error!);
                        break;
                    case EventType.Deployed:
                        Raise(deployed, new Deployment(number));
                        break;
                    case EventType.Ended:
                        outcome = error;
                        Raise(ended, error!);
                        Finish(error!);
                        break;
                }
            }
            if (!shown) RaiseChanges();
        }

        private bool NextEvent(out EventType type, out long number, out string name, out Value value, out WorlddException? error)
        {
            (type, number, name, value, error) = (0, 0, "", default, null);
            if (!core.TryEnter(out Core.Scope scope)) return false;
            using (scope)
            {
                RawEvent raw;
                if (!Found(worldd_next_event(scope.Player, &raw))) return false;
                (type, number, name, value, error) = (raw.Type, raw.Number, core.Text(raw.Name), new Value(core, raw.Value), core.Error(raw.Error));
                return true;
            }
        }

        private void RaiseChanges()
        {
            // Both lists are in order of id.
            ReadOnlySpan<Entity> before = previous.AsSpan(0, previousCount), now = entities.AsSpan(0, entityCount);
            for (int i = 0, j = 0; i < before.Length || j < now.Length;)
            {
                if (j == now.Length || (i < before.Length && before[i].Id < now[j].Id)) Raise(left, before[i++]);
                else if (i == before.Length || now[j].Id < before[i].Id) Raise(entered, now[j++]);
                else if (before[i++].Revision != now[j++].Revision) Raise(changed, now[j - 1]);
            }
            while (followsComponents && NextComponentChange(out ComponentChange change)) Raise(componentChanged, change);
            if (holdingsAreNew) Raise(holdingsChanged);
            if (chunksAreNew) Raise(groundChanged);
        }

        // The library keeps copies of the components only once it is asked for changes, so it is not asked without a subscriber.
        // This runs before the library's poll, and skips what had happened before there was one.
        private void FollowComponents(in Core.Scope scope)
        {
            bool wasFollowing = followsComponents;
            followsComponents = componentChanged.All.Length > 0;
            if (wasFollowing || !followsComponents) return;
            while (NextEntityEvent(scope, out _)) { }
        }

        private bool NextEntityEvent(in Core.Scope scope, out RawEntityEvent next)
        {
            RawEntityEvent raw = default;
            int result = worldd_next_entity_event(scope.Player, &raw);
            if (result is < 0 and not NotFound) faults.Add(Failure(result));
            next = raw;
            return result == 0;
        }

        private bool NextComponentChange(out ComponentChange change)
        {
            change = default;
            if (entityCount == 0 || !core.TryEnter(out Core.Scope scope)) return false;
            using (scope)
            {
                while (NextEntityEvent(scope, out RawEntityEvent raw))
                {
                    if (raw.Type is not (EntityEventType.Set or EntityEventType.Removed)) continue;
                    Entity entity;
                    Check(worldd_get_entity(scope.Player, raw.Entity, &entity));
                    change = new ComponentChange(entity, core.Text(raw.Name), raw.Type == EntityEventType.Removed, new Value(core, raw.Value));
                    return true;
                }
                return false;
            }
        }

        private void Raise(Subscribers<Action> subscribers)
        {
            foreach (Delegate handler in subscribers.All)
            {
                try { if (!core.IsDisposed) ((Action)handler)(); }
                catch (Exception e) { faults.Add(e); }
            }
        }

        private void Raise<T>(Subscribers<Action<T>> subscribers, T argument)
        {
            foreach (Delegate handler in subscribers.All)
            {
                try { if (!core.IsDisposed) ((Action<T>)handler)(argument); }
                catch (Exception e) { faults.Add(e); }
            }
        }
    }
}
