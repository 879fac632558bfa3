using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;
using static Worldd.Tests.Assert;

namespace Worldd.Tests
{
    internal static class MisuseTests
    {
        public static void BadArguments()
        {
            Fails(ErrorCode.NullArgument, () => new Player(null!).Dispose());
            Fails(ErrorCode.InvalidArgument, () => new Player(Script.Ticket, new PlayerOptions { Assets = -1 }).Dispose());
            Fails(ErrorCode.InvalidArgument, () => new Player(Script.Ticket, new PlayerOptions { Delay = TimeSpan.MaxValue }).Dispose());
            Fails(ErrorCode.InvalidArgument, Guest.GetTicketAsync(null!, "secret"));
            using Script script = new Script().Until("a command");
            Player player = script.Player;
            Fails(ErrorCode.NullArgument, player.CallAsync(null!));
            Fails(ErrorCode.BadText, player.CallAsync("a\0b"));
            Fails(ErrorCode.BadText, player.CallAsync("say", "\ud800"));
            Fails(ErrorCode.TooLarge, player.CallAsync(new string('x', 129)));
            Fails(ErrorCode.TooLarge, player.CallAsync("say", new string('x', 9000)));
            Fails(ErrorCode.NullArgument, () => player.TryGetComponent(0, null!, out _));
            Fails(ErrorCode.InvalidArgument, () => player.Target(-1));
            True(!player.TryGetEntity(-1, out _) && !player.TryGetComponentAt(0, -1, out _, out _) && player.GetCells(int.MinValue, int.MaxValue).IsEmpty, "nothing is found");
            True(player.Steer(new Vec(int.MinValue, int.MaxValue, int.MinValue), Vec.FromMetres(double.NaN, 1e300, -1e300)), "any direction is taken");
            script.Until("the logout");
            Equal("3", script.Purchase!.Result.ToString(), "the calls that failed took no answer");
        }

        public static void BadReadsOfValues()
        {
            using Script script = new Script().Until("a command"), other = new Script().Until("a command");
            True(script.Player.TryGetComponent(0, "gear", out Value gear), "it has gear");
            True(gear.GetBoolean("runes.1.lit") && gear["bonus"][0].GetInt32() == -300, "paths lead to parts");
            True(Fails(ErrorCode.NotFound, () => gear.GetInt32("runes.2.lit")).Message.Contains("runes.2.lit"), "the message names the path");
            Fails(ErrorCode.NotFound, () => _ = gear[-1]);
            Fails(ErrorCode.WrongType, () => gear.GetInt32("owner"));
            Fails(ErrorCode.WrongType, () => gear.GetUInt64("owner"));
            Fails(ErrorCode.WrongType, () => gear.GetString("level"));
            Fails(ErrorCode.NullArgument, () => default(Value).GetInt64());
            JsonTree copy = gear.ToTree();
            other.Player.Poll();
            Equal(200, gear.GetInt32("level"), "another player's poll leaves it valid");
            script.Player.Poll();
            Fails(ErrorCode.Stale, () => gear.GetInt32("level"));
            script.Dispose();
            Fails(ErrorCode.Disposed, () => gear.GetInt32("level"));
            Equal(200, copy.GetInt32("level"));
        }

        public static void BeforeJoining()
        {
            using var script = new Script();
            Player player = script.Player;
            AssertInert(player);
            Fails(ErrorCode.NotReady, () => _ = player.Schema);
            Task[] calls = Enumerable.Range(0, 1025).Select(_ => player.CallAsync("buy")).ToArray();
            True(!calls[1023].IsCompleted, "commands wait");
            Fails(ErrorCode.Busy, calls[1024]);
        }

        public static void AfterTheEnd()
        {
            using Script script = new Script().Until();
            Fails(ErrorCode.Ended, script.Player.CallAsync("buy"));
            True(!script.Player.Steer(default) && !script.Player.Target(7) && script.Player.LogOutAsync().Result, "orders are declined");
        }

        public static void AfterDisposal()
        {
            using Script script = new Script().Until("holdings");
            Player player = script.Player;
            player.Dispose();
            player.Dispose();
            AssertInert(player);
            Equal((false, PlayerState.Ended, false, 0), (player.Poll(), player.State, player.LogOutAsync().Result, script.OpenConnections));
            Fails(ErrorCode.OutcomeUnknown, script.Purchase!);
            Fails(ErrorCode.Disposed, player.CallAsync("buy"));
            Fails(ErrorCode.Disposed, () => _ = player.Ground);
            using var unjoined = new Script();
            unjoined.Dispose();
            Fails(ErrorCode.Disposed, unjoined.Player.ConnectAsync());
        }

        public static void AHandlerThrowsOrPolls()
        {
            using Script script = new Script().Until("holdings");
            int heard = 0;
            script.Player.Notice += _ => script.Player.Poll();
            script.Player.Notice += _ => heard++;
            Fails(ErrorCode.Reentered, () => script.Step());
            True(heard == 1 && script.Purchase!.IsCompleted, "the next handler, and the next event, are served");
            True(script.Until().Logout!.Result, "the player goes on");
        }

        public static void AHandlerDisposes()
        {
            using Script script = new Script().Until("holdings");
            int heard = 0;
            script.Player.EntityLeft += _ => script.Dispose();
            script.Player.Notice += _ => heard++;
            script.Step();
            Equal((0, 0), (heard, script.OpenConnections));
            Fails(ErrorCode.OutcomeUnknown, script.Purchase!);
        }

        public static void AHookThrowsOrCallsOrDisposes()
        {
            using Script calling = new Script().Until("a command"), flooding = new Script().Until("a command"), disposing = new Script().Until("a command");
            calling.OnReceive = () => calling.Player.Steer(default);
            Fails(ErrorCode.Reentered, () => calling.Player.Poll());
            Equal((PlayerState.Reconnecting, 0), (calling.Player.State, calling.OpenConnections));
            flooding.Inbox.Enqueue(new byte[5000]);
            Fails(ErrorCode.InvalidArgument, () => flooding.Player.Poll());
            disposing.OnReceive = disposing.Dispose;
            Equal((false, 0), (disposing.Player.Poll(), disposing.OpenConnections));

            using var wire = new Script();
            using var player = new Player(Script.Ticket, new PlayerOptions { Transport = wire, Clock = () => throw new Failure("clock"), Random = _ => throw new Failure("random") });
            Equal("clock random", string.Join(" ", Throws<AggregateException>(() => player.Poll()).InnerExceptions.Select(e => e.Message).Distinct()));
        }

        public static void DamagedPacketsChangeNothing()
        {
            using Script script = new Script().Until("the start of the schema");
            for (; script.Next is JsonTree step; script.Step())
            {
                byte[] packet = Script.Bytes(step.GetString("packet"));
                for (int i = 1; i < packet.Length; i++)
                {
                    script.Inbox.Enqueue(packet[..i]);
                    script.Inbox.Enqueue(packet.Select((b, at) => (byte)(at == i - 1 ? b ^ 1 << i % 8 : b)).ToArray());
                    True(script.Player.Poll(), "the session goes on");
                }
            }
            Equal(("3", true), (script.Purchase!.Result.ToString(), script.Logout!.Result));
        }

        public static void DisposalRacesWithOtherThreads()
        {
            for (int round = 0; round < 30; round++)
            {
                using Script script = new Script().Until("a command");
                using var started = new CountdownEvent(2);
                Task Repeat(Func<bool> call) => Task.Factory.StartNew(() =>
                {
                    started.Signal();
                    while (call()) Thread.Yield();
                }, TaskCreationOptions.LongRunning);
                Task both = Task.WhenAll(Repeat(script.Player.Poll), Repeat(() => script.Player.TryGetComponent(0, "gear", out _)));
                started.Wait();
                script.Dispose();
                Wait(both);
                Equal(0, script.OpenConnections);
            }
        }

        public static void AForgottenPlayerIsCollected()
        {
            WeakReference? forgotten = null;
            var maker = new Thread(() => forgotten = Forget()); // Mono may find a stale pointer on a stack that lives on
            maker.Start();
            maker.Join();
            GC.Collect();
            GC.WaitForPendingFinalizers();
            GC.Collect();
            True(!forgotten!.IsAlive, "its hooks, which refer to it, do not keep it alive");
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        private static WeakReference Forget() => new(new Script().Until("a command").Player, trackResurrection: true);

        private static void AssertInert(Player player) => True(
            player.Self == null && !player.Steer(default) && !player.TryGetComponent(0, "gear", out _) && !player.TryGetCell(default, out _) && player.GetCells(0, 0).IsEmpty,
            "there is nothing to read or to steer");
    }
}
