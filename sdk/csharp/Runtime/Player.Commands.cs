using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using Worldd.Native;
using static Worldd.Native.Library;

namespace Worldd
{
    public sealed unsafe partial class Player
    {
        // Each command gets one answer, in order.
        private readonly Queue<IPending> calls = new Queue<IPending>();

        private interface IPending
        {
            void Answer(Value result);
            void Fail(Exception error);
        }

        /// <summary>
        /// Runs one of the game's commands, exactly once, also before the player has joined and while it reconnects. The task completes
        /// within a poll, once the command is durable and the holdings and components show what it did. Cancelling ends only the wait.
        /// </summary>
        /// <exception cref="WorlddException">In the task: a refusal, or outcome_unknown if the session ends first.</exception>
        public Task<JsonTree> CallAsync(string command, JsonTree? args = null, CancellationToken cancel = default) => Call(command, args, result => result.ToTree(), cancel);

        /// <summary>Runs a command, and decodes its result into a struct of the game's.</summary>
        public Task<T> CallAsync<T>(string command, JsonTree? args = null, CancellationToken cancel = default) where T : struct, IDecodable =>
            Call(command, args, result => result.Decode<T>(), cancel);

        /// <summary>
        /// Moves the player along the ground until the next call. A direction of a metre or more is full speed, and zero stops.
        /// A facing of zero keeps the last. It is false, and does nothing, before the player has joined and after the end.
        /// </summary>
        public bool Steer(Vec direction, Vec facing = default)
        {
            if (!core.TryEnter(out Core.Scope scope)) return false;
            using (scope) return Accepted(worldd_steer(scope.Player, &direction, &facing));
        }

        /// <summary>Has an entity sent as if it were near, for as long as it is in sight. 0 is none. It is false after the end.</summary>
        public bool Target(long entity)
        {
            if (!core.TryEnter(out Core.Scope scope)) return false;
            using (scope) return Accepted(worldd_target(scope.Player, entity));
        }

        // A frame's input races with the session's start and end, so those are no faults.
        private static bool Accepted(int result) => result != Library.Ended && Found(result);

        private Task<T> Call<T>(string command, JsonTree? args, Func<Value, T> decode, CancellationToken cancel)
        {
            if (cancel.IsCancellationRequested) return Task.FromCanceled<T>(cancel);
            var pending = new Pending<T>(decode);
            try
            {
                using Core.Scope scope = core.Enter();
                fixed (byte* name = core.First(Require.NotNull(command, nameof(command))), json = core.Second(args?.ToString()))
                {
                    Check(worldd_call(scope.Player, name, json, null));
                }
                lock (calls) calls.Enqueue(pending);
            }
            catch (WorlddException e)
            {
                pending.Fail(e);
            }
            return Cancellable(pending.Task, cancel);
        }

        private IPending? TakeCall()
        {
            lock (calls) return calls.Count > 0 ? calls.Dequeue() : null;
        }

        private void FailCalls()
        {
            while (TakeCall() is IPending call) call.Fail(new WorlddException(ErrorCode.OutcomeUnknown, "the player was disposed before the answer came, so the command may have run"));
        }

        private sealed class Pending<T> : TaskCompletionSource<T>, IPending
        {
            private readonly Func<Value, T> decode;

            public Pending(Func<Value, T> decode) => this.decode = decode;

            public void Fail(Exception error) => TrySetException(error);

            public void Answer(Value result)
            {
                try { TrySetResult(decode(result)); }
                catch (Exception e) { Fail(e); }
            }
        }
    }
}
