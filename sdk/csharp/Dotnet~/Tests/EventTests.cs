using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using static Worldd.Tests.Assert;

namespace Worldd.Tests
{
    internal static class EventTests
    {
        public static void EventsComeInOrder()
        {
            using var script = new Script();
            Player player = script.Player;
            var log = new List<string>();
            player.Joined += () => log.Add("joined");
            player.EntityEntered += e => log.Add($"+{e.Id % 100}");
            player.EntityChanged += e => log.Add($"~{e.Id % 100}");
            player.EntityLeft += e => log.Add($"-{e.Id % 100}");
            player.HoldingsChanged += () => log.Add($"gold={player.GetBalance("gold")}");
            player.Notice += notice => log.Add(notice.Name);
            player.GroundChanged += () => log.Add($"chunks={player.Chunks.Length}");
            player.Ended += why => log.Add(why.Code);
            script.Until("holdings");
            script.Purchase!.ContinueWith(_ => log.Add("answer"), TaskContinuationOptions.ExecuteSynchronously);
            script.Until();
            Equal("+7 gold=9007199254740993 joined +8 +76 +9 -8 ~76 gold=0 say answer chunks=3 chunks=1 logged_out", string.Join(" ", log));
        }

        public static void EachEntityThatEntersLeaves()
        {
            using var script = new Script(entitiesLeaveAtEnd: true);
            Player player = script.Player;
            var log = new List<string>();
            player.EntityEntered += e => log.Add($"+{e.Id % 100}:{player.TryGetComponent(e.Id, "health", out Value _)}");
            player.EntityLeft += e => log.Add($"-{e.Id % 100}");
            player.ComponentChanged += change => log.Add($"{change.Entity.Id % 100}.{change.Name}:{change.IsRemoved}");
            player.Notice += notice => log.Add(notice.Name);
            player.Ended += why => log.Add(why.Code);
            script.Until();
            player.Poll();
            Equal("+7:True +8:True +76:True +9:True -8 76.health:True say -7 -9 -76 logged_out", string.Join(" ", log));
            Equal(0, player.Entities.Length);
        }

        public static void ALateSubscriberHearsOfTheNextChange()
        {
            using Script script = new Script().Until("holdings");
            var log = new List<string>();
            script.Player.ComponentChanged += change => log.Add($"{change.Entity.Id % 100}.{change.Name}={change.Value.ToJson()}");
            script.Until();
            Equal("76.health=null", string.Join(" ", log));
        }

        public static void TasksGoOnWithinThePoll()
        {
            using var script = new Script();
            async Task<int> ThreadAfterJoining()
            {
                await script.Player.ConnectAsync();
                return Environment.CurrentManagedThreadId;
            }
            Task<int> thread = ThreadAfterJoining();
            script.Until("a command");
            True(thread.IsCompleted, "it has joined");
            Equal(Environment.CurrentManagedThreadId, thread.Result);
        }

        public static void CancellingEndsOnlyTheWait()
        {
            using Script script = new Script().Until("a command");
            using var stop = new CancellationTokenSource();
            Task first = script.Player.CallAsync("buy", null, stop.Token);
            stop.Cancel();
            True(first.IsCanceled, "the wait has ended");
            script.Until(); // the one answer is the first command's
            Fails(ErrorCode.OutcomeUnknown, script.Purchase!);
        }

        public static void AResultIsDecoded()
        {
            using Script script = new Script().Until("a command");
            Task<Number> result = script.Player.CallAsync<Number>("buy");
            script.Until();
            Equal(3, result.Result.N);
        }

        public static void ASilentNodeIsLostAndThenGivenUp()
        {
            using Script script = new Script().Until("a command");
            var states = new List<(PlayerState, string)>();
            script.Player.Lost += why => states.Add((script.Player.State, why.Code));
            script.Player.Ended += why => states.Add((script.Player.State, why.Code));
            Task call = script.Player.CallAsync("buy");
            for (int i = 0; i < 1000 && script.Player.Poll(); i++) script.Now += 500;
            Equal("(Reconnecting, unavailable) (Ended, unavailable)", string.Join(" ", states));
            Fails(ErrorCode.OutcomeUnknown, call);
            Equal(0, script.OpenConnections);
        }

        private struct Number : IDecodable
        {
            public int N;

            public void Decode(Value value) => N = value.GetInt32();
        }
    }
}
