using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Http;
using System.Net.Sockets;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Worldd.Service
{
    /// <summary>What came of one request to one server.</summary>
    internal sealed class Attempt
    {
        public long Turn;
        public string Reply = "";
        public WorlddException? Error;

        /// <summary>It is named by a server that forwarded the request.</summary>
        public string Leader = "";

        /// <summary>Whether a copy of the request, which went to another node, may have run or may yet run.</summary>
        public bool HasStrayCopy;
    }

    /// <summary>Sends requests to a world's nodes, and chooses among them. A turn counts up through the servers.</summary>
    internal sealed class Nodes : IDisposable
    {
        /// <summary>It is above the time in which a server that is alive answers, or says 503.</summary>
        public static readonly TimeSpan AttemptTimeout = TimeSpan.FromSeconds(10);

        // A machine that has lost power closes no connection, so silence is the only sign.
        private const int HedgeMillis = 400;
        private const int SeekMillis = 10_000;

        private readonly string[] servers;
        private readonly string authorization;
        private readonly HttpClient http;
        private readonly object gate = new object();
        private readonly Stopwatch sinceSeek = new Stopwatch();
        private long current, seekUntil;
        private string sought = "";
        private Task? askedTime;

        public Nodes(ServiceOptions options)
        {
            string token = options.Token?.Trim() ?? ""; // as it is read from admin.token
            servers = options.Servers.Select(BaseUrl).ToArray();
            if (servers.Length == 0 || token.Length == 0 || token.Any(c => c is < ' ' or > '~'))
            {
                throw new WorlddException(ErrorCode.InvalidArgument, "the options need a server, and a token of one line");
            }
            authorization = "Bearer " + token;
            Clock = new ServerClock(options.LocalClock);
            http = new HttpClient(options.Handler ?? new HttpClientHandler { AllowAutoRedirect = false, UseProxy = false, UseCookies = false }, options.Handler == null)
            {
                Timeout = Timeout.InfiniteTimeSpan,
            };
        }

        public ServerClock Clock { get; }
        public int Count => servers.Length;
        public long Turn => Interlocked.Read(ref current);

        public static bool IsNetworkFailure(Exception e) =>
            e is HttpRequestException or IOException or WebException or SocketException or OperationCanceledException or ObjectDisposedException;

        public static string Header(HttpResponseMessage response, string name) => response.Headers.TryGetValues(name, out var values) ? values.First() : "";

        public void Dispose() => http.Dispose();

        public void Pass(long turn) => Interlocked.CompareExchange(ref current, turn + 1, turn);

        /// <summary>Sends the next request to the next server, after a failure that it might not have.</summary>
        public void MoveOn(long turn, WorlddException? error)
        {
            if (error is { IsTemporary: true, Code: not ErrorCode.Overloaded }) Pass(turn);
        }

        /// <summary>Gives a response of status 200, or throws a <see cref="WorlddException"/>.</summary>
        public async Task<HttpResponseMessage> OpenAsync(long turn, string path, byte[]? body, HttpCompletionOption until, CancellationToken cancel)
        {
            string server = servers[turn % servers.Length];
            RequestBody? content = body == null ? null : new RequestBody(body);
            using var request = new HttpRequestMessage(body == null ? HttpMethod.Get : HttpMethod.Post, server + path) { Content = content };
            request.Headers.TryAddWithoutValidation("Authorization", authorization);
            try
            {
                HttpResponseMessage response = await http.SendAsync(request, until, cancel).ConfigureAwait(false);
                if (response.StatusCode == HttpStatusCode.OK)
                {
                    Clock.Learn(response);
                    return response;
                }
                using (response)
                using (cancel.Register(response.Dispose))
                {
                    string reply = await ReadAsync(response).ConfigureAwait(false);
                    if (reply.Contains("\"error\":{\"code\":", StringComparison.Ordinal)) Clock.Learn(response); // not from a proxy's page
                    throw WorlddException.FromResponse(reply, (int)response.StatusCode, server);
                }
            }
            catch (Exception e) when (IsNetworkFailure(e))
            {
                string code = content == null || content.Withhold() ? ErrorCode.Unavailable : ErrorCode.OutcomeUnknown;
                throw new WorlddException(code, $"no answer from {server}: {e.GetBaseException().Message}", e);
            }
        }

        /// <summary>Sends one request and reads the reply. It also chooses the server for the next.</summary>
        public async Task<Attempt> ExchangeAsync(string path, byte[]? body, CancellationToken cancel)
        {
            using var bounded = CancellationTokenSource.CreateLinkedTokenSource(cancel);
            bounded.CancelAfter(AttemptTimeout);
            long first = Turn;
            Task<Attempt> Try(long turn) => TryAsync(turn, path, body, bounded.Token);
            Attempt attempt = await (Count == 1 ? Try(first) : HedgeAsync(first, Try)).ConfigureAwait(false);
            bounded.Cancel(); // ends the copies that are still out
            // A caller with less patience than the hedge would never leave a silent server.
            if (cancel.IsCancellationRequested && attempt.Error != null) Pass(first);
            cancel.ThrowIfCancellationRequested();
            Interlocked.CompareExchange(ref current, attempt.Turn, first);
            MoveOn(attempt.Turn, attempt.Error);
            if (attempt.Leader.Length > 0) SeekLeader(attempt);
            return attempt;
        }

        /// <summary>Learns the server's time if a node answers. It asks once in the client's life, and all callers share that.</summary>
        public Task AskTimeAsync(CancellationToken life)
        {
            lock (gate)
            {
                askedTime ??= Task.Run(() => ExchangeAsync("/healthz", null, life), CancellationToken.None);
                return askedTime;
            }
        }

        private static string BaseUrl(string? server)
        {
            string url = server != null && server.Contains("://", StringComparison.Ordinal) ? server : "http://" + server;
            return Uri.TryCreate(url, UriKind.Absolute, out Uri? uri) && uri.Scheme is "http" or "https"
                ? url.TrimEnd('/')
                : throw new WorlddException(ErrorCode.InvalidArgument, $"\"{server}\" is not a URL like http://127.0.0.1:7700");
        }

        // A proxy's page may name a charset that the runtime lacks.
        private static async Task<string> ReadAsync(HttpResponseMessage response) =>
            response.Content == null ? "" : Encoding.UTF8.GetString(await response.Content.ReadAsByteArrayAsync().ConfigureAwait(false));

        private async Task<Attempt> TryAsync(long turn, string path, byte[]? body, CancellationToken cancel)
        {
            try
            {
                using HttpResponseMessage response = await OpenAsync(turn, path, body, HttpCompletionOption.ResponseContentRead, cancel).ConfigureAwait(false);
                return new Attempt { Turn = turn, Reply = await ReadAsync(response).ConfigureAwait(false), Leader = Header(response, "Worldd-Leader") };
            }
            catch (WorlddException e)
            {
                return new Attempt { Turn = turn, Error = e };
            }
        }

        // Asks one server after another, without giving up on the earlier ones, and gives the first answer
        // that is not a passing failure. The copies carry the same keys, so they have one effect.
        private async Task<Attempt> HedgeAsync(long first, Func<long, Task<Attempt>> ask)
        {
            var waiting = new List<Task>();
            var again = new List<long>(); // those that have failed are asked again while another stays silent
            Attempt? failed = null;
            bool due = false;
            for (long next = first; ;)
            {
                int patience = HedgeMillis;
                if (next < first + Count) waiting.Add(ask(next++));
                else if (waiting.Count == 0) return failed!;
                else if (!due) patience /= 4;
                else
                {
                    waiting.AddRange(again.Select(ask));
                    again.Clear();
                }
                using var timer = new CancellationTokenSource();
                Task done = await Task.WhenAny(waiting.Append(Task.Delay(patience, timer.Token))).ConfigureAwait(false);
                timer.Cancel();
                due = !waiting.Remove(done);
                if (due) continue;
                Attempt attempt = await ((Task<Attempt>)done).ConfigureAwait(false);
                bool uncertain = failed?.Error?.Code == ErrorCode.OutcomeUnknown;
                attempt.HasStrayCopy = uncertain || waiting.Count > 0;
                if (attempt.Error is not { IsTemporary: true } || (attempt.Error.Code == ErrorCode.Overloaded && waiting.Count == 0 && !uncertain)) return attempt;
                again.Add(attempt.Turn);
                if (!uncertain) failed = attempt;
            }
        }

        // Saves the next request a hop. It tries each server once for each leader, since that may not be among them,
        // and again after a while, since a passing failure may have moved it off the leader.
        private void SeekLeader(Attempt attempt)
        {
            lock (gate)
            {
                if (sought != attempt.Leader || sinceSeek.ElapsedMilliseconds > SeekMillis)
                {
                    (sought, seekUntil) = (attempt.Leader, attempt.Turn + Count - 1);
                    sinceSeek.Restart();
                }
                if (attempt.Turn < seekUntil) Pass(attempt.Turn);
            }
        }
    }
}
