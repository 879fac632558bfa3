using System;
using System.Collections.Generic;
using System.Linq;

namespace Worldd.Service
{
    /// <summary>All its ops happen, in order, or none.</summary>
    public sealed class Transaction
    {
        private readonly object gate = new object();
        private string? key;

        // The call that made the key, for as long as nothing else has seen it. Only that call may replace it.
        private Call? keyMaker;

        public Transaction(params Op[] ops) => Ops = new List<Op>(Require.NotNull(ops, nameof(ops)));

        /// <summary>
        /// Names this attempt: running it again gives the first answer. By default the first run makes a random, dated key,
        /// which is safe for as long as you have this object, but not across a crash of your service. A world remembers a
        /// dated key for its key_days, and any other for ever. A key that you have read never changes, so one that you read
        /// before the first run, when the server's time is not known, has no date unless <see cref="IssuedAt"/> is set.
        /// </summary>
        public string Key
        {
            get
            {
                lock (gate)
                {
                    keyMaker = null;
                    key ??= IssuedAt is DateTimeOffset issued ? Keys.Dated(issued.ToUnixTimeSeconds()) : Keys.Undated();
                    return key;
                }
            }
            set
            {
                lock (gate)
                {
                    keyMaker = null;
                    key = value ?? "";
                }
            }
        }

        /// <summary>Dates a key of your own with the time at which it was first sent. Give the same time with each resend.</summary>
        public DateTimeOffset? IssuedAt { get; set; }

        /// <summary>Names a deed, such as a store receipt. Only success uses it up.</summary>
        public string? Once { get; set; }

        public string? Reason { get; set; }

        /// <summary>It is kept with the history.</summary>
        public JsonTree? Meta { get; set; }

        public IList<Op> Ops { get; }

        /// <summary>Gives the key for a call, and makes it if there is none yet.</summary>
        internal string KeyFor(Call call, long unixSeconds)
        {
            lock (gate)
            {
                if (key != null || IssuedAt != null) return Key;
                keyMaker = call;
                key = Keys.Dated(unixSeconds);
                return key;
            }
        }

        internal bool HasKeyOf(Call call)
        {
            lock (gate) return keyMaker == call;
        }

        internal bool TryReplaceKey(Call call, string newKey)
        {
            lock (gate)
            {
                if (keyMaker != call) return false;
                key = newKey;
                return true;
            }
        }
    }

    /// <summary>A committed transaction.</summary>
    public sealed class Receipt
    {
        internal Receipt(string key, JsonTree json) =>
            (Key, Seq, Replayed, Results) = (key, json.GetInt64("seq"), json.Flag("replayed"), json["results"].Parts.Select(r => new OpResult(r)).ToArray());

        public string Key { get; }
        public long Seq { get; }

        /// <summary>Whether an earlier attempt with this key was the one that was committed.</summary>
        public bool Replayed { get; }

        /// <summary>One for each op.</summary>
        public IReadOnlyList<OpResult> Results { get; }
    }

    /// <summary>What one op gave. What it does not give is zero or empty.</summary>
    public sealed class OpResult
    {
        private readonly JsonTree json;

        internal OpResult(JsonTree json) => this.json = json;

        public long Amount => json.Number("amount");

        /// <summary>The first of <see cref="Items"/>.</summary>
        public long Item => json.Number("item");

        public IReadOnlyList<(long Id, long Quantity)> Items => json["items"].Parts.Select(lot => (lot.Number("id"), lot.Number("quantity"))).ToArray();
        public long Version => json.Number("version");
        public bool Created => json.Flag("created");

        /// <summary>What a command returned.</summary>
        public JsonTree Value => json["value"];

        public long Entity => json.Number("entity");
    }

    /// <summary>What came of one transaction of a batch: either a receipt or an error.</summary>
    public sealed class Outcome
    {
        internal Outcome(Receipt receipt) => Receipt = receipt;
        internal Outcome(WorlddException error) => Error = error;

        public Receipt? Receipt { get; }
        public WorlddException? Error { get; }

        /// <summary>Whether the server has refused the key's date.</summary>
        internal bool IsMisdated => Error?.Code is ErrorCode.KeyExpired or ErrorCode.KeyInFuture;

        /// <summary>Whether a copy of the request, which went to another node, may have run or may yet run.</summary>
        internal bool HasStrayCopy { get; set; }

        internal static Outcome Read(string key, JsonTree reply) =>
            reply.Number("status") == 200 ? new Outcome(new Receipt(key, reply)) : new Outcome(WorlddException.FromReply(reply, (int)reply.Number("status")));
    }
}
