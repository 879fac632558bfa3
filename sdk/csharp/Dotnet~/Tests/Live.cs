using System;
using System.Diagnostics;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;
using Worldd.Service;

namespace Worldd.Tests
{
    /// <summary>The real world, with the stock game, that tests/csharp_test.go has started.</summary>
    internal static class Live
    {
        /// <summary>It only keeps a broken test from hanging.</summary>
        public static readonly TimeSpan Patience = TimeSpan.FromSeconds(60);

        public static string[] Servers => Setting("WORLDD_SERVERS").Split(',');

        public static ServiceClient Connect(HttpMessageHandler? handler = null, TimeSpan? retryFor = null, string? token = null, TimeSpan? feedSilence = null)
        {
            var options = new ServiceOptions { Token = token ?? Setting("WORLDD_TOKEN"), Handler = handler, RetryFor = retryFor ?? Patience };
            options.FeedSilence = feedSilence ?? options.FeedSilence;
            foreach (string server in Servers) options.Servers.Add(server);
            return new ServiceClient(options);
        }

        public static void Until(string what, Func<bool> done, Action frame)
        {
            for (var began = Stopwatch.StartNew(); !done(); Thread.Sleep(5))
            {
                Assert.True(began.Elapsed < Patience, what);
                frame();
            }
        }

        public static void Until(string what, Func<bool> done, params Player[] players) => Until(what, done, () => Array.ForEach(players, player => player.Poll()));

        /// <summary>Polls until the task is complete, and gives it back.</summary>
        public static T Await<T>(T task, params Player[] players) where T : Task
        {
            Until("the task completes", () => task.IsCompleted, players);
            return task;
        }

        /// <summary>Has the Go test kill the leader. The task completes once it is dead.</summary>
        public static Task KillLeaderAsync()
        {
            Console.WriteLine("kill the leader");
            return Task.Run(() => Assert.Equal("done", Console.ReadLine()));
        }

        private static string Setting(string name) => Environment.GetEnvironmentVariable(name) ?? throw new Failure($"{name} is not set: run go test -run CSharp ./tests");
    }
}
