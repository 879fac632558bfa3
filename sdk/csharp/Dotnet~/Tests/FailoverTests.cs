using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Net;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;
using Worldd.Service;
using static Worldd.Tests.Assert;

namespace Worldd.Tests
{
    /// <summary>The service client against a real cluster, whose replies are lost and whose leader dies.</summary>
    internal static class FailoverTests
    {
        public static async Task ALostReplyIsReplayed()
        {
            int lost = 0;
            using var network = new Network(async (url, send, _) =>
            {
                HttpResponseMessage response = await send();
                return url.AbsolutePath == "/healthz" || Interlocked.Increment(ref lost) > 4 ? response : throw new HttpRequestException("the reply is lost");
            });
            using ServiceClient world = Live.Connect(network);
            await world.RunAsync(new Transaction(Op.CreateAccount("once", ifMissing: true), Op.Mint("once", "gold", 5)));
            Equal((5, true), ((await world.GetAccountAsync("once")).Balance("gold"), lost > 4));
        }

        public static void TheErrorSaysWhetherItMayHaveRun()
        {
            void Expect(string code, Fault fault)
            {
                using var network = new Network(fault);
                using ServiceClient world = Live.Connect(network, TimeSpan.Zero);
                var tx = new Transaction(Op.Mint("once", "gold", 1));
                WorlddException e = Fails(code, world.RunAsync(tx));
                Equal((true, tx.Key), (e.IsTemporary, e.Key));
            }
            Expect(ErrorCode.Unavailable, (_, _, _) => throw new HttpRequestException("it is refused"));
            Expect(ErrorCode.OutcomeUnknown, async (_, send, _) => throw new HttpRequestException($"a reply of {(await send()).StatusCode} is lost"));
            Expect(ErrorCode.OutcomeUnknown, (_, _, _) => Task.FromResult(new HttpResponseMessage(HttpStatusCode.BadGateway) { Content = new StringContent("<html>") }));
            Expect(ErrorCode.OutcomeUnknown, (_, _, _) => Task.FromResult(new HttpResponseMessage(HttpStatusCode.OK) { Content = new StringContent("<html>") }));
        }

        public static async Task ASilentNodeIsPassedOver()
        {
            using var network = new Network(async (url, send, cancel) =>
            {
                if (url.Port == new Uri(Live.Servers[0]).Port) await Task.Delay(Timeout.Infinite, cancel);
                return await send();
            });
            using ServiceClient world = Live.Connect(network, TimeSpan.Zero);
            True((await world.RunAsync(new Transaction(Op.CreateAccount("hedged")))).Results[0].Created, "one attempt is enough");
        }

        public static async Task AnImpatientCallerLeavesASilentNodeToo()
        {
            using var stop = new CancellationTokenSource();
            var asked = new ConcurrentQueue<int>();
            using var network = new Network(async (url, send, cancel) =>
            {
                if (!cancel.IsCancellationRequested) asked.Enqueue(url.Port);
                await stop.CancelAsync();
                cancel.ThrowIfCancellationRequested();
                return await send();
            });
            using ServiceClient world = Live.Connect(network);
            Throws<OperationCanceledException>(() => Wait(world.GetStatusAsync(stop.Token)));
            await world.GetStatusAsync();
            Equal(new Uri(Live.Servers[1]).Port, asked.ElementAt(1));
        }

        public static async Task ASilentFeedIsOpenedAgain()
        {
            int opened = 0;
            var again = new TaskCompletionSource<bool>(TaskCreationOptions.RunContinuationsAsynchronously);
            using var network = new Network((url, send, _) =>
            {
                if (url.AbsolutePath == "/v1/events" && Interlocked.Increment(ref opened) == 3) again.SetResult(true);
                return send();
            });
            using ServiceClient world = Live.Connect(network, TimeSpan.Zero, feedSilence: TimeSpan.FromMilliseconds(100));
            Receipt paid = await world.RunAsync(new Transaction(Op.Mint("once", "gold", 1)) { Reason = "quiet" });
            Task<List<string>> feed = FollowAsync(world, "quiet");
            Wait(again.Task);
            await world.RunAsync(new Transaction(Op.Mint("once", "gold", 1)) { Reason = "end of quiet" });
            Wait(feed);
            Equal(paid.Key, string.Join(" ", feed.Result));
        }

        public static async Task HeartbeatsAreNoEvents()
        {
            using var network = new Network(async (url, send, cancel) =>
            {
                True(url.Query.Contains("heartbeat=true"), "it asks for them");
                HttpResponseMessage response = await send();
                response.Content = new StringContent("\n" + (await response.Content.ReadAsStringAsync(cancel)).Replace("\n", "\n\n\n"));
                return response;
            });
            using ServiceClient plain = Live.Connect(), beating = Live.Connect(network);
            Receipt paid = await plain.RunAsync(new Transaction(Op.CreateAccount("beating")));
            var keys = new List<string>();
            await foreach (FeedEvent e in beating.ReadFeedAsync()) keys.Add(e.Key);
            True(keys.Contains(paid.Key), "the feed is read through them");
        }

        public static void CancellingAndDisposingEndAWait()
        {
            using var network = new Network(async (_, send, cancel) =>
            {
                await Task.Delay(Timeout.Infinite, cancel);
                return await send();
            });
            using ServiceClient world = Live.Connect(network);
            using var stop = new CancellationTokenSource();
            Task cancelled = world.RunAsync(new Transaction(Op.Freeze("once")), stop.Token), disposed = world.GetStatusAsync();
            stop.Cancel();
            Throws<OperationCanceledException>(() => Wait(cancelled));
            world.Dispose();
            Throws<OperationCanceledException>(() => Wait(disposed));
        }

        public static async Task EachTransferRunsOnceThroughALeaderKill()
        {
            const int Workers = 8, MaxEach = 5000, AfterTheKill = 10;
            using ServiceClient world = Live.Connect();
            await world.RunAsync(new Transaction(Op.CreateAccount("payer"), Op.CreateAccount("payee"), Op.Mint("payer", "gold", Workers * MaxEach)));
            for (int i = 0; i < Live.Servers.Length; i++) await world.RunAsync(new Transaction(Op.Unfreeze("payer"))); // finds the leader, so the feed is read there
            Task<List<string>> feed = FollowAsync(world, "pay");
            var kill = new Lazy<Task>(Live.KillLeaderAsync);
            var keys = new ConcurrentBag<string>();
            async Task PayAsync()
            {
                for (int i = 0, after = 0; i < MaxEach && after < AfterTheKill; i++)
                {
                    keys.Add((await world.RunAsync(new Transaction(Op.Transfer("payer", "payee", "gold", 1)) { Reason = "pay" })).Key);
                    if (i >= 10 && kill.Value.IsCompleted) after++;
                }
            }
            await Task.WhenAll(Enumerable.Range(0, Workers).Select(_ => PayAsync()));
            await kill.Value;
            await world.RunAsync(new Transaction(Op.Freeze("payer")) { Reason = "end of pay" });
            Equal(keys.Count, (await world.GetAccountAsync("payee")).Balance("gold"));
            Wait(feed);
            True(keys.OrderBy(key => key).SequenceEqual(feed.Result.OrderBy(key => key)), "the feed has each once");
        }

        private static async Task<List<string>> FollowAsync(ServiceClient world, string reason)
        {
            var keys = new List<string>();
            await foreach (FeedEvent e in world.FollowFeedAsync())
            {
                if (e.Reason == "end of " + reason) break;
                if (e.Reason == reason) keys.Add(e.Key);
            }
            return keys;
        }
    }
}
