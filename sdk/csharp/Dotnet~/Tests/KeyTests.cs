using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Net.Http;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;
using Worldd.Service;
using static Worldd.Tests.Assert;

namespace Worldd.Tests
{
    /// <summary>Dated keys, against one real server. A name for it that is given twice stands for two nodes.</summary>
    internal static class KeyTests
    {
        private static readonly ServiceClient World = Live.Connect();
        private static readonly int[] WrongByDays = { 3, -40 };

        public static async Task AKeyIsDatedByTheServerWhateverTheLocalClockSays()
        {
            await World.RunAsync(new Transaction(Op.CreateAccount("skewed")));
            foreach (int days in WrongByDays.Append(0).Append(-30_000))
            {
                long before = DateTimeOffset.UtcNow.ToUnixTimeSeconds();
                using ServiceClient world = Connect(days);
                var tx = new Transaction(Op.Mint("skewed", "gold", 1));
                Receipt receipt = await world.RunAsync(tx);
                Equal((receipt.Key, true), (tx.Key, (await world.RunAsync(tx)).Replayed));
                True(DateOf(tx.Key) >= before - 1 && DateOf(tx.Key) <= DateTimeOffset.UtcNow.ToUnixTimeSeconds(), tx.Key + " has the server's date");
            }
            Equal(4, (await World.GetAccountAsync("skewed")).Balance("gold"));
        }

        public static async Task ABatchKeepsItsOrderWhileItsKeysAreReplaced()
        {
            foreach (int days in WrongByDays)
            {
                using ServiceClient world = Connect(days);
                Transaction[] batch = Enumerable.Range(0, 6).Select(i => new Transaction(Op.CreateAccount($"ordered{days}-{i}"))).ToArray();
                foreach (int i in new[] { 0, 3, 5 }) batch[i].Key = $"own{days}-{i}";
                long[] seqs = (await world.RunBatchAsync(batch)).Select(outcome => outcome.Receipt!.Seq).ToArray();
                True(seqs.SequenceEqual(seqs.OrderBy(seq => seq)), "they ran in order");
                Equal($"own{days}-3", batch[3].Key);
            }
        }

        public static async Task AWrongDateHeaderLeadsToAnUndatedKey()
        {
            using var network = new Network(async (_, send, _) =>
            {
                HttpResponseMessage response = await send();
                response.Headers.Date = DateTimeOffset.UtcNow.AddDays(9);
                return response;
            });
            using ServiceClient world = Connect(3, network);
            Equal(null, DateOf((await world.RunAsync(new Transaction(Op.CreateAccount("misled")))).Key));
        }

        public static void AKeyThatMayHaveRunIsNotReplaced()
        {
            foreach (int days in WrongByDays)
            {
                int requests = 0;
                using var network = new Network(async (_, send, _) =>
                {
                    HttpResponseMessage response = await send();
                    return Interlocked.Increment(ref requests) > 1 ? response : throw new HttpRequestException("the reply is lost");
                });
                using ServiceClient world = Connect(days, network, retryFor: Live.Patience);
                WorlddException e = Fails(ErrorCode.OutcomeUnknown, world.RunAsync(new Transaction(Op.CreateAccount("doubtful"))));
                Equal((2, days > 0 ? ErrorCode.KeyInFuture : ErrorCode.KeyExpired), (requests, ((WorlddException)e.InnerException!).Code));
            }
        }

        public static void AKeyIsNotReplacedWhileACopyIsOut()
        {
            int copies = 0;
            using var network = new Network(async (url, send, cancel) =>
            {
                if (url.AbsolutePath == "/healthz") throw new HttpRequestException("it is refused");
                if (Interlocked.Increment(ref copies) == 1) await Task.Delay(Timeout.Infinite, cancel);
                return await send();
            });
            using ServiceClient world = Connect(3, network, nodes: 2);
            Fails(ErrorCode.OutcomeUnknown, world.RunAsync(new Transaction(Op.CreateAccount("copied"))));
            Fails(ErrorCode.NotFound, World.GetAccountAsync("copied"));
        }

        public static async Task AWrongClockAndASilentNodeTogetherDoNoHarm()
        {
            var seen = new HashSet<string>();
            using var network = new Network(async (url, send, cancel) =>
            {
                bool isFirst;
                lock (seen) isFirst = seen.Add(url.AbsolutePath);
                if (isFirst) await Task.Delay(Timeout.Infinite, cancel);
                return await send();
            });
            using ServiceClient world = Connect(3, network, nodes: 2);
            True(DateOf((await world.RunAsync(new Transaction(Op.CreateAccount("patient")))).Key) != null, "its key is dated");
        }

        public static async Task AKeyThatHasBeenReadNeverChanges()
        {
            using ServiceClient world = Connect(3);
            var tx = new Transaction(Op.CreateAccount("noted"));
            string key = tx.Key;
            Equal(key, (await world.RunAsync(tx)).Key);

            var watched = new Transaction(Op.CreateAccount("watched"));
            using var network = new Network((_, send, _) =>
            {
                key = watched.Key;
                return send();
            });
            using ServiceClient other = Connect(3, network);
            string refused = Fails(ErrorCode.KeyInFuture, other.RunAsync(watched)).Key;
            Equal((key, key), (refused, watched.Key));
        }

        public static async Task TheCallersKeyAndDateAreKept()
        {
            DateTimeOffset yesterday = DateTimeOffset.UtcNow.AddDays(-1).ToOffset(TimeSpan.FromHours(9)), longAgo = yesterday.AddDays(-40);
            static Transaction Issued(DateTimeOffset at) => new Transaction(Op.CreateAccount("issuer", ifMissing: true)) { IssuedAt = at };
            Equal(yesterday.ToUnixTimeSeconds(), DateOf((await World.RunAsync(Issued(yesterday))).Key));
            WorlddException expired = Fails(ErrorCode.KeyExpired, World.RunAsync(Issued(longAgo)));
            Equal((longAgo.ToUnixTimeSeconds(), false), (DateOf(expired.Key), expired.IsTemporary));

            Transaction own = Issued(longAgo);
            own.Key = "order/7";
            Equal("order/7", Fails(ErrorCode.KeyExpired, World.RunAsync(own)).Key);
            own.IssuedAt = yesterday.AddDays(2);
            Fails(ErrorCode.KeyInFuture, World.RunAsync(own));
            own.IssuedAt = yesterday;
            long seq = (await World.RunAsync(own)).Seq;
            Equal(seq, (await World.GetDatedOutcomeAsync("order/7", yesterday)).Receipt!.Seq);
            Fails(ErrorCode.NotFound, World.GetDatedOutcomeAsync("order/8", yesterday));
        }

        // Retries are off by default, since a new key needs none.
        private static ServiceClient Connect(int wrongByDays, Network? network = null, int nodes = 1, TimeSpan retryFor = default)
        {
            var options = new ServiceOptions
            {
                Token = Environment.GetEnvironmentVariable("WORLDD_TOKEN")!,
                Handler = network,
                RetryFor = retryFor,
                LocalClock = () => DateTimeOffset.UtcNow.AddDays(wrongByDays),
            };
            for (int i = 0; i < nodes; i++) options.Servers.Add(Live.Servers[0]);
            return new ServiceClient(options);
        }

        private static long? DateOf(string key) =>
            Regex.Match(key, "^dk1_([0-9]{10})_.{16,}$") is { Success: true } dated ? long.Parse(dated.Groups[1].Value, CultureInfo.InvariantCulture) : null;
    }
}
