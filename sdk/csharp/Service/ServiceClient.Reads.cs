using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Worldd.Service
{
    public sealed partial class ServiceClient
    {
        // The entries in a page. The server also ends an account's page at about 1 MiB.
        private const int ListPage = 1000, AccountPage = 10_000;

        /// <summary>Gives a ticket with which a player logs in once. Hand it only to one whom you have authenticated as that account.</summary>
        public Task<string> CreateTicketAsync(string account, string? character = null, Vec? position = null, TimeSpan? expiresIn = null, CancellationToken cancel = default)
        {
            var request = new JsonTree { ["account"] = account };
            if (character != null) request["character"] = character;
            if (position is Vec p) request["position"] = new JsonTree { ["x"] = p.X, ["y"] = p.Y, ["z"] = p.Z };
            if (expiresIn is TimeSpan span) request["expires_in"] = (long)Math.Ceiling(span.TotalSeconds);
            return AskAsync("/v1/tickets", Encoding.UTF8.GetBytes(request.ToString()), reply => JsonTree.Parse(reply).GetString("ticket"), cancel);
        }

        /// <summary>
        /// Reads an account with all that it holds, or only some containers and documents, as it was at one moment.
        /// The default container is "". A large account takes several requests.
        /// </summary>
        public Task<Account> GetAccountAsync(string id, IEnumerable<string>? containers = null, IEnumerable<string>? docs = null, CancellationToken cancel = default) =>
            ReadAccountAsync("/v1/accounts/" + Segment(id), Each("container", containers).Concat(Each("docs", docs?.DefaultIfEmpty(""))).ToArray(), cancel);

        /// <summary>
        /// Reads a large account a page at a time. Each page has a part of its items, containers and documents, and a container
        /// that spans pages is in each of them. Pages with the same revision are of one state of the account.
        /// </summary>
        public async IAsyncEnumerable<Account> GetAccountPagesAsync(string id, [EnumeratorCancellation] CancellationToken cancel = default)
        {
            await foreach (JsonTree page in ReadPagesAsync("/v1/accounts/" + Segment(id), Array.Empty<(string, string?)>(), AccountPage, cancel).ConfigureAwait(false))
            {
                yield return new Account(page);
            }
        }

        /// <summary>Reads an account as it was.</summary>
        public Task<Account> GetAccountAtAsync(string id, DateTimeOffset at, CancellationToken cancel = default) =>
            ReadAsync("/v1/accounts/" + Segment(id) + Query(("at", Spell(at))), json => new Account(json), cancel);

        /// <summary>Gives the id of the account that has a display name.</summary>
        public Task<string> GetAccountByNameAsync(string name, CancellationToken cancel = default) =>
            ReadAsync("/v1/names/" + Segment(name), json => json.GetString("account"), cancel);

        /// <summary>Lists an account's live holds, by name. It does not wake a hibernated account.</summary>
        public IAsyncEnumerable<Hold> ListHoldsAsync(string account, CancellationToken cancel = default) =>
            ListAsync("/v1/accounts/" + Segment(account) + "/", "holds", default, json => new Hold(json, account), cancel);

        /// <summary>Runs one of the game's queries, for an account or for none. It gives the value, and the seq of the world that was read.</summary>
        public Task<(long Seq, JsonTree Value)> RunQueryAsync(string name, JsonTree? args = null, string? account = null, CancellationToken cancel = default)
        {
            var request = new JsonTree();
            if (account != null) request["as"] = account;
            if (args != null) request["args"] = args;
            static (long, JsonTree) Read(JsonTree json) => (json.GetInt64("seq"), json["value"]);
            return AskAsync("/v1/query/" + Segment(name), Encoding.UTF8.GetBytes(request.ToString()), reply => Read(JsonTree.Parse(reply)), cancel);
        }

        public Task<Item> GetItemAsync(long id, CancellationToken cancel = default) =>
            ReadAsync("/v1/items/" + Spell(id), json => new Item(json, json.Text("holder")), cancel);

        public Task<WorldEntity> GetEntityAsync(long id, CancellationToken cancel = default) =>
            ReadAsync("/v1/entities/" + Spell(id), json => new WorldEntity(json), cancel);

        public Task<WorldStatus> GetStatusAsync(CancellationToken cancel = default) => ReadAsync("/v1/status", json => new WorldStatus(json), cancel);

        /// <summary>
        /// Gives what came of the transaction with a key. It throws not_found if the key has not been used,
        /// and key_expired if the key is dated and so old that the world may have forgotten it.
        /// </summary>
        public Task<Outcome> GetOutcomeAsync(string key, CancellationToken cancel = default) => ReadOutcomeAsync(key, null, cancel);

        /// <summary>Does the same as <see cref="GetOutcomeAsync"/> for a key that <see cref="Transaction.IssuedAt"/> has dated.</summary>
        public Task<Outcome> GetDatedOutcomeAsync(string key, DateTimeOffset issuedAt, CancellationToken cancel = default) => ReadOutcomeAsync(key, issuedAt, cancel);

        /// <summary>
        /// Gives the transaction that used up a once, and throws not_found if none has. Its key is empty if it had none,
        /// or if history no longer has it.
        /// </summary>
        public Task<(long Seq, string Key)> GetOnceAsync(string once, CancellationToken cancel = default) =>
            ReadAsync("/v1/onces/" + Segment(once), json => (json.GetInt64("seq"), json.Text("key")), cancel);

        public Task<History> GetAccountHistoryAsync(string account, DateTimeOffset? since = null, long? after = null, int? limit = null, CancellationToken cancel = default) =>
            ReadHistoryAsync(("account", account), since, after, limit, cancel);

        public Task<History> GetItemHistoryAsync(long item, DateTimeOffset? since = null, long? after = null, int? limit = null, CancellationToken cancel = default) =>
            ReadHistoryAsync(("item", Spell(item)), since, after, limit, cancel);

        /// <summary>Reads any other route that gives JSON, such as "/v1/schema" or "/v1/accounts/alice?stale=true".</summary>
        public Task<JsonTree> GetAsync(string path, CancellationToken cancel = default) => path != null && path.StartsWith('/')
            ? ReadAsync(path, json => json, cancel)
            : throw new WorlddException(ErrorCode.InvalidArgument, "a path begins with a slash");

        /// <summary>Gives the ids that begin with a prefix, in order.</summary>
        public IAsyncEnumerable<string> ListAccountsAsync(string? prefix = null, CancellationToken cancel = default) =>
            ListAsync("/v1/", "accounts", ("prefix", prefix), json => json.GetString(), cancel);

        /// <summary>Gives the entities of a zone, or of all, by id.</summary>
        public IAsyncEnumerable<WorldEntity> ListEntitiesAsync(string? zone = null, CancellationToken cancel = default) =>
            ListAsync("/v1/", "entities", ("zone", zone), json => new WorldEntity(json), cancel);

        /// <summary>Lists an account's documents whose names begin with a prefix, in order and without their values.</summary>
        public IAsyncEnumerable<(string Name, long Version, long Bytes)> ListDocsAsync(string account, string? prefix = null, CancellationToken cancel = default) =>
            ListAsync("/v1/accounts/" + Segment(account) + "/", "docs", ("prefix", prefix), json => (json.GetString("name"), json.GetInt64("version"), json.GetInt64("bytes")), cancel);

        private static string? Spell(long? number) => number?.ToString(CultureInfo.InvariantCulture);

        private static string? Spell(DateTimeOffset? time) => time?.UtcDateTime.ToString("O", CultureInfo.InvariantCulture);

        private static string Escape(string text) => Uri.EscapeDataString(Require.Unicode(text));

        // No id or name is "." or "..", which a URL would take as steps.
        private static string Segment(string text) =>
            text is null or "" or "." or ".." ? throw new WorlddException(ErrorCode.InvalidRequest, $"\"{text}\" names nothing") : Escape(text);

        private static IEnumerable<(string, string?)> Each(string name, IEnumerable<string>? values) =>
            (values ?? Array.Empty<string>()).Select(value => (name, (string?)value));

        private static string Query(params (string Name, string? Value)[] parameters) =>
            string.Concat(parameters.Where(p => p.Value != null).Select((p, i) => (i == 0 ? "?" : "&") + p.Name + "=" + Escape(p.Value!)));

        private Task<Outcome> ReadOutcomeAsync(string key, DateTimeOffset? issuedAt, CancellationToken cancel) => ReadAsync(
            "/v1/tx/" + Segment(key) + Query(("issued_at", Spell(issuedAt))),
            json => Outcome.Read(key, json) is var o && o.Error != null ? new Outcome(o.Error.With(o.Error.Code, key)) : o,
            cancel);

        private Task<History> ReadHistoryAsync((string, string?) subject, DateTimeOffset? since, long? after, int? limit, CancellationToken cancel) =>
            AskAsync("/v1/history" + Query(subject, ("since", Spell(since)), ("after", Spell(after)), ("limit", Spell(limit))), null, lines => new History(lines), cancel);

        private async Task<Account> ReadAccountAsync(string path, (string, string?)[] view, CancellationToken cancel)
        {
            var pages = new List<JsonTree>();
            await foreach (JsonTree page in ReadPagesAsync(path, view, AccountPage, cancel).ConfigureAwait(false))
            {
                pages.Add(page);
                // The account has changed between pages, and may go on changing. One long reply is always of one state.
                if (page.Number("revision") != pages[0].Number("revision")) return new Account(await GetAsync(path + Query(view), cancel).ConfigureAwait(false));
            }
            return Account.Join(pages);
        }

        private async IAsyncEnumerable<T> ListAsync<T>(string parent, string name, (string, string?) filter, Func<JsonTree, T> read, [EnumeratorCancellation] CancellationToken cancel)
        {
            await foreach (JsonTree page in ReadPagesAsync(parent + name, new[] { filter }, ListPage, cancel).ConfigureAwait(false))
            {
                foreach (JsonTree part in page[name].Parts) yield return read(part);
            }
        }

        private async IAsyncEnumerable<JsonTree> ReadPagesAsync(string path, (string, string?)[] filters, int limit, [EnumeratorCancellation] CancellationToken cancel)
        {
            string? after = null;
            do
            {
                JsonTree page = await GetAsync(path + Query(filters.Append(("after", after)).Append(("limit", Spell(limit))).ToArray()), cancel).ConfigureAwait(false);
                yield return page;
                after = page.Text("next");
            } while (after.Length > 0);
        }

        private Task<T> ReadAsync<T>(string path, Func<JsonTree, T> read, CancellationToken cancel) => AskAsync(path, null, reply => read(JsonTree.Parse(reply)), cancel);

        // Makes a request that changes nothing, and so has no outcome to be unknown.
        private async Task<T> AskAsync<T>(string path, byte[]? body, Func<string, T> read, CancellationToken cancel)
        {
            using CancellationTokenSource scope = Begin(cancel);
            for (var retrier = new Retrier(retryFor); ;)
            {
                Attempt attempt = await nodes.ExchangeAsync(path, body, scope.Token).ConfigureAwait(false);
                if (attempt.Error == null) return read(attempt.Reply);
                if (!await retrier.WaitAsync(attempt.Error, scope.Token).ConfigureAwait(false)) throw ReadFailure(attempt.Error);
            }
        }

        private static WorlddException ReadFailure(WorlddException e) => e.With(e.Code == ErrorCode.OutcomeUnknown ? ErrorCode.Unavailable : e.Code);
    }
}
