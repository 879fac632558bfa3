using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;

namespace Worldd.Service
{
    /// <summary>A place in the change feed. The default is the oldest history that is kept.</summary>
    public readonly struct Cursor
    {
        private readonly string? timeline;

        public Cursor(string timeline, long after) => (this.timeline, After) = (timeline, after);

        /// <summary>It changes when a world is recovered to the past, which voids older cursors.</summary>
        public string Timeline => timeline ?? "";

        public long After { get; }
    }

    /// <summary>A committed transaction, in the change feed or in a history.</summary>
    public sealed class FeedEvent
    {
        private readonly JsonTree json;

        internal FeedEvent(JsonTree json, string timeline)
        {
            (this.json, Cursor) = (json, new Cursor(timeline, json.GetInt64("seq")));
            Changes = json["changes"].Parts.Select(change => new Change(change)).ToArray();
        }

        public long Seq => Cursor.After;
        public DateTimeOffset At => DateTimeOffset.Parse(json.GetString("at"), CultureInfo.InvariantCulture);
        public string Key => json.Text("key");
        public string Once => json.Text("once");
        public string Reason => json.Text("reason");
        public string Actor => json.Text("actor");
        public JsonTree Meta => json["meta"];
        public IReadOnlyList<Change> Changes { get; }

        /// <summary>In a history, whether it comes from SQL, which has only money and items.</summary>
        public bool FromSql => json.Flag("from_sql");

        /// <summary>Resumes the feed after this event.</summary>
        public Cursor Cursor { get; }
    }

    /// <summary>One thing that a transaction did, in the words of its op. What the op lacks is zero or empty.</summary>
    public sealed class Change
    {
        private readonly JsonTree json;

        internal Change(JsonTree json) => this.json = json;

        public string Op => json.Text("op");
        public string Account => json.Text("account");
        public string Holder => json.Text("holder");
        public string From => json.Text("from");
        public string To => json.Text("to");
        public string Currency => json.Text("currency");
        public long Amount => json.Number("amount");
        public string Kind => json.Text("kind");
        public long Item => json.Number("item");
        public long Quantity => json.Number("quantity");

        /// <summary>The id that a part of <see cref="Item"/> got.</summary>
        public long NewItem => json.Number("new_item");

        /// <summary>The stack that it joined. For a hold, it is the stack that the held part was split from.</summary>
        public long Onto => json.Number("onto");

        /// <summary>The number of the deployment that the change deploy made live.</summary>
        public long Deployment => json.Number("deployment");

        /// <summary>The deployment that a rollback brought back.</summary>
        public long Restores => json.Number("restores");

        /// <summary>A hash of a deployment's files.</summary>
        public string Digest => json.Text("digest");

        /// <summary>Whether create_item added to an item that existed.</summary>
        public bool TopUp => json.Flag("top_up");

        public string Slot => json.Text("slot");
        public JsonTree Attrs => json["attrs"];
        public string Name => json.Text("name");
        public JsonTree Value => json["value"];
        public long Version => json.Number("version");
        public long? Capacity => json.Optional("capacity");
        public bool IsSystem => json.Flag("system");

        /// <summary>
        /// The name of the hold that a hold begins, or that a capture, a release or an expire ends. The goods move by changes
        /// of their own, to and from its <see cref="Holder"/>, after the beginning and before the end.
        /// </summary>
        public string Hold => json.Text("hold");

        /// <summary>When the hold that this change begins will expire.</summary>
        public DateTimeOffset? ExpiresAt =>
            json["expires_at"].Kind == ValueKind.Null ? null : DateTimeOffset.Parse(json.GetString("expires_at"), CultureInfo.InvariantCulture);

        /// <summary>The table of a put_row or a delete_row. An update_row appears as a put_row with the whole new value.</summary>
        public string Table => json.Text("table");

        /// <summary>The row's key.</summary>
        public string Key => json.Text("key");

        /// <summary>The account that owns the row.</summary>
        public string Owner => json.Text("owner");

        /// <summary>The row as it was before, or null if it is new.</summary>
        public Row? Old => json["old"].Kind == ValueKind.Null ? null : new Row(Key, json["old"]);
    }

    /// <summary>The transactions that changed one account or one item, oldest first, with only those changes.</summary>
    public sealed class History
    {
        internal History(string lines)
        {
            JsonTree[] all = lines.Split('\n', StringSplitOptions.RemoveEmptyEntries).Select(JsonTree.Parse).ToArray();
            if (Array.Find(all, line => line["error"].Kind != ValueKind.Null) is JsonTree failure) throw WorlddException.FromReply(failure, 200);
            Events = all.Where(line => line["gap"].Kind == ValueKind.Null).Select(line => new FeedEvent(line, "")).ToArray();
            Gaps = all.Select(line => line["gap"]).Where(gap => gap.Kind != ValueKind.Null)
                .Select(gap => (gap.Number("first_seq"), gap.Number("last_seq"), gap.Text("cause"))).ToArray();
        }

        public IReadOnlyList<FeedEvent> Events { get; }

        /// <summary>The stretches of history that are not to be had.</summary>
        public IReadOnlyList<(long FirstSeq, long LastSeq, string Cause)> Gaps { get; }
    }
}
