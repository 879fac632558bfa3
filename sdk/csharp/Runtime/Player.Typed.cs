using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Worldd.Native;
using Worldd.Typed;
using static Worldd.Native.Library;

namespace Worldd
{
    // Calls and reads with generated bindings, and the check of those against the server's schema.
    public sealed unsafe partial class Player
    {
        private readonly Bindings? bindings;
        private readonly Subscribers<Action> misfitsChanged = new();

        // Typed commands wait here while the player has no node, since its next node may have another schema.
        private readonly Queue<Action> heldCalls = new Queue<Action>();
        private Misfit[] misfits = Array.Empty<Misfit>();
        private byte[] checkedSchema = Array.Empty<byte>();
        private bool misfitsAreNew;

        /// <summary><see cref="Misfits"/> has changed, at the login or later. It is the first event of its poll.</summary>
        public event Action MisfitsChanged { add => misfitsChanged.Add(value); remove => misfitsChanged.Remove(value); }

        /// <summary>
        /// The names in <see cref="PlayerOptions.Bindings"/> that the server's schema does not fit now. Calling one of them
        /// fails with schema_mismatch, and no typed read gives its values. All other names go on working.
        /// </summary>
        public IReadOnlyList<Misfit> Misfits => misfits;

        /// <summary>Runs a command of the bindings. While the player has no node, the command waits for the next one's schema.</summary>
        /// <exception cref="WorlddException">In the task: a refusal, schema_mismatch, or result_mismatch if it has run.</exception>
        public Task<TResult> CallAsync<TArgs, TResult>(Command<TArgs, TResult> command, TArgs args, CancellationToken cancel = default)
        {
            RequireOwn(command);
            if (cancel.IsCancellationRequested) return Task.FromCanceled<TResult>(cancel);
            JsonTree json = command.Write(args);
            Task<TResult> Send() => command.Among(misfits) is Misfit misfit
                ? Task.FromException<TResult>(misfit.Error())
                : Call(command.Name, json, result => ReadFitting(command, result), CancellationToken.None);
            lock (heldCalls)
            {
                if (!HasNoNode && heldCalls.Count == 0) return Cancellable(Send(), cancel);
                var sent = new TaskCompletionSource<Task<TResult>>();
                heldCalls.Enqueue(() => sent.SetResult(Send()));
                return Cancellable(sent.Task.Unwrap(), cancel);
            }
        }

        /// <summary>Runs a query of the bindings.</summary>
        public Task<TResult> QueryAsync<TArgs, TResult>(Query<TArgs, TResult> query, TArgs args, CancellationToken cancel = default)
        {
            RequireOwn(query);
            return query.Among(misfits) is Misfit misfit
                ? Task.FromException<TResult>(misfit.Error())
                : Query(query.Name, query.Write(args), result => ReadFitting(query, result), cancel);
        }

        /// <summary>Subscribes to a view of the bindings. It ends with schema_mismatch if the view stops fitting.</summary>
        public Subscription<TRow> Subscribe<TArgs, TRow>(View<TArgs, TRow> view, TArgs args)
        {
            RequireOwn(view);
            if (view.Among(misfits) is Misfit misfit) throw misfit.Error();
            return new Subscription<TRow>(Subscribe(view.Name, view.Write(args)), view);
        }

        /// <summary>Gives a component of the bindings, if the entity has it and it fits. Only its lists make garbage.</summary>
        public bool TryGetComponent<T>(long entity, Component<T> component, out T value)
        {
            RequireOwn(component);
            value = default!;
            if (component.Among(misfits) != null || !TryGetComponent(entity, component.Name, out Value found)) return false;
            value = component.Read(new Reading(found));
            return true;
        }

        /// <summary>Gives the value of a notice that has been raised, if it is of that kind and the kind fits.</summary>
        public bool TryRead<T>(Notice raised, Notice<T> kind, out T value)
        {
            RequireOwn(kind);
            value = default!;
            if (raised.Name != kind.Name || kind.Among(misfits) != null) return false;
            value = kind.Read(new Reading(raised.Value));
            return true;
        }

        private bool HasNoNode => State is PlayerState.Connecting or PlayerState.Reconnecting;

        private void RequireOwn<T>(Binding<T> binding)
        {
            if (Require.NotNull(binding, nameof(binding)).Bindings == bindings) return;
            throw new WorlddException(ErrorCode.InvalidArgument, "make the player with these bindings in its PlayerOptions.Bindings");
        }

        private T ReadFitting<T>(Binding<T> binding, Value result) => binding.Among(misfits) is Misfit misfit
            ? throw misfit.Error(hasRun: binding.What == "command")
            : binding.Read(new Reading(result));

        // It compares the schema's bytes in each poll, since values can come before the event of a join or a deployment.
        private void CheckSchema(in Core.Scope scope)
        {
            RawValue schema;
            if (bindings == null || worldd_schema(scope.Player, &schema) != 0) return;
            ReadOnlySpan<byte> text = new Value(core, schema).SpellBytes(scope, null, asJson: true);
            if (text.SequenceEqual(checkedSchema)) return;
            checkedSchema = text.ToArray();
            Misfit[] found = bindings.Compare(JsonTree.Parse(Encoding.UTF8.GetString(checkedSchema)), isForService: false);
            misfitsAreNew = !found.Select(misfit => misfit.ToString()).SequenceEqual(misfits.Select(misfit => misfit.ToString()));
            misfits = found;
        }

        private void RaiseMisfits()
        {
            if (!misfitsAreNew) return;
            misfitsAreNew = false;
            var ending = new List<(long Number, Subscription Subscription, WorlddException Why)>();
            lock (subscriptions)
            {
                foreach (Misfit misfit in misfits)
                {
                    if (misfit.What != "view") continue;
                    foreach (KeyValuePair<long, Subscription> live in subscriptions)
                    {
                        if (live.Value.Name == misfit.Name) ending.Add((live.Key, live.Value, misfit.Error()));
                    }
                }
            }
            // No handler runs while a view still shows rows that do not fit.
            foreach ((long number, Subscription subscription, WorlddException why) in ending)
            {
                Unsubscribe(number);
                subscription.Error = why;
            }
            Raise(misfitsChanged);
            foreach ((_, Subscription subscription, WorlddException why) in ending) Raise(subscription.EndedHandlers, why);
        }

        // After the end, each of them fails as any late call does.
        private void SendHeldCalls()
        {
            while (!HasNoNode)
            {
                Action? send;
                lock (heldCalls)
                {
                    if (!heldCalls.TryDequeue(out send)) return;
                }
                send();
            }
        }
    }
}
