using System;
using System.Collections.Generic;
using System.Runtime.ExceptionServices;
using System.Threading;
using System.Threading.Tasks;
using Worldd.Native;
using static Worldd.Native.Library;

namespace Worldd
{
    /// <summary>
    /// A player's session. It starts no thread: call <see cref="Poll"/> once in each frame, which raises the events and completes
    /// the tasks. If its node goes away it connects to another by itself, and its commands run exactly once all the same.
    /// </summary>
    public sealed unsafe partial class Player : IDisposable
    {
        private readonly Core core;
        private readonly bool entitiesLeaveAtEnd;
        private readonly List<Exception> faults = new List<Exception>();

        // Continuations run within Poll, on the game's thread, and not beside it.
        private readonly TaskCompletionSource<bool> joining = new TaskCompletionSource<bool>(), ending = new TaskCompletionSource<bool>();
        private WorlddException? outcome; // the tasks get it even if a handler of Ended disposes the player
        private int polling;

        /// <summary>Makes a player, which begins to connect at its first poll. The ticket is from your own service.</summary>
        public Player(string ticket, PlayerOptions? options = null)
        {
            core = new Core(ticket, options ?? new PlayerOptions());
            entitiesLeaveAtEnd = options?.EntitiesLeaveAtEnd ?? false;
            bindings = options?.Bindings;
            using Core.Scope scope = core.Enter();
            ReadStatus(scope);
        }

        public PlayerState State => core.IsDisposed ? PlayerState.Ended : Status.State;

        public PlayerStatus Status { get; private set; }

        /// <summary>Why the session has ended, or else why the last connection has, until it plays again.</summary>
        public WorlddException? Error { get; private set; }

        /// <summary>Completes, within a poll, once the player has joined. It fails with the reason if the login does. Cancelling ends only the wait.</summary>
        public Task ConnectAsync(CancellationToken cancel = default) => Cancellable(joining.Task, cancel);

        /// <summary>Ends the session once its commands have their answers. Go on polling: it completes within 3 seconds, and says whether a node has confirmed it.</summary>
        public Task<bool> LogOutAsync()
        {
            if (core.TryEnter(out Core.Scope scope))
            {
                using (scope)
                {
                    if (worldd_log_out(scope.Player) is int result and not Library.Ended) Check(result);
                }
            }
            return ending.Task;
        }

        /// <summary>
        /// Receives, sends, fixes the moment that the reads show, and raises the events. It is false once the session has ended, or the
        /// player is disposed. What a handler or a hook throws is thrown from here, after all the events; the player goes on working.
        /// </summary>
        public bool Poll()
        {
            if (Interlocked.Exchange(ref polling, 1) == 1) throw new WorlddException(ErrorCode.Reentered, "Poll was called during a poll, by a handler or by another thread");
            try
            {
                if (Advance()) Dispatch();
                if (faults.Count == 1) ExceptionDispatchInfo.Throw(faults[0]);
                return faults.Count == 0 ? State != PlayerState.Ended : throw new AggregateException(faults);
            }
            finally
            {
                faults.Clear();
                Volatile.Write(ref polling, 0);
            }
        }

        /// <summary>
        /// Frees the player, at any time and from any handler. It raises no more events, and its tasks fail. It sends a logout once,
        /// and does not wait: if that is lost, or a command is unanswered, the character stays until the session lapses.
        /// </summary>
        public void Dispose()
        {
            SayGoodbye();
            core.Dispose();
            Finish(outcome ?? new WorlddException(ErrorCode.Disposed, "the player has been disposed"));
        }

        internal static Task<T> Cancellable<T>(Task<T> task, CancellationToken cancel)
        {
            if (!cancel.CanBeCanceled || task.IsCompleted) return task;
            var either = new TaskCompletionSource<T>();
            CancellationTokenRegistration registration = cancel.Register(() => either.TrySetCanceled(cancel));
            task.ContinueWith(
                done =>
                {
                    registration.Dispose();
                    return done.Exception is { } failure ? either.TrySetException(failure.InnerExceptions) : either.TrySetResult(done.Result);
                },
                CancellationToken.None, TaskContinuationOptions.ExecuteSynchronously, TaskScheduler.Default);
            return either.Task;
        }

        private void SayGoodbye()
        {
            if (State != PlayerState.Playing || core.IsWithinCall || !core.TryEnter(out Core.Scope scope)) return;
            using (scope)
            {
                if (worldd_log_out(scope.Player) == 0) _ = worldd_poll(scope.Player);
            }
        }

        private bool Advance()
        {
            if (!core.TryEnter(out Core.Scope scope)) return false;
            using (scope)
            {
                FollowComponents(scope);
                if (worldd_poll(scope.Player) is int result and < 0 and not Library.Ended) faults.Add(Failure(result));
                ReadStatus(scope);
                CheckSchema(scope);
                ReadEntities(scope);
                ReadHoldings(scope);
                ReadChunks(scope);
                core.Hooks.MoveFaults(faults);
                return true;
            }
        }

        private void ReadStatus(in Core.Scope scope)
        {
            RawStatus raw;
            Check(worldd_get_status(scope.Player, &raw));
            Status = new PlayerStatus(core, raw);
            if (core.Text(raw.Error.Code) != (Error?.Code ?? "") || core.Text(raw.Error.Message) != (Error?.Message ?? "")) Error = core.Error(raw.Error);
        }

        private void Finish(WorlddException why)
        {
            SendHeldCalls();
            FailCalls();
            FailQueries(why);
            DropSubscriptions(why);
            if (joining.TrySetException(why)) _ = joining.Task.Exception; // a game may use only the events
            ending.TrySetResult(why.Code == ErrorCode.LoggedOut);
        }
    }
}
