using System.Globalization;
using System.Linq;
using System.Text;

namespace Worldd.Service
{
    /// <summary>A transaction on its way.</summary>
    internal sealed class Call
    {
        // The server's limits, which are kept here so that one large transaction cannot fail its neighbours.
        private const int MaxBytes = 1 << 20, MaxOps = 1000;

        // The first new key is dated by the time just learnt. If that fails too, the time cannot be learnt, so the second has no date.
        private const int MaxReplacements = 2;

        private readonly Transaction? transaction;
        private bool uncertain; // an earlier attempt may have been committed
        private bool hasStrayCopy; // so may a copy of one, though the attempt itself got an answer
        private int replacements;

        public Call(Transaction? tx, long unixSeconds)
        {
            try
            {
                transaction = Require.NotNull(tx, "a transaction");
                Key = transaction.KeyFor(this, unixSeconds);
                Ops = transaction.Ops.Count;
                var json = new JsonTree
                {
                    ["key"] = Key,
                    ["once"] = transaction.Once,
                    ["reason"] = transaction.Reason,
                    ["meta"] = transaction.Meta ?? JsonTree.Null,
                    ["ops"] = JsonTree.List(transaction.Ops.Select(op => Require.NotNull(op, "an op").Json)),
                };
                if (transaction.IssuedAt != null) json["issued_at"] = transaction.IssuedAt.Value.UtcDateTime.ToString("O", CultureInfo.InvariantCulture);
                Json = Encoding.UTF8.GetBytes(json.ToString());
                if (Json.Length > MaxBytes || Ops > MaxOps) throw new WorlddException(ErrorCode.TooLarge, $"a transaction has at most {MaxOps} ops and {MaxBytes} bytes");
            }
            catch (WorlddException e)
            {
                Last = new Outcome(e);
            }
        }

        public string Key { get; private set; } = "";
        public int Ops { get; }
        public byte[] Json { get; private set; } = System.Array.Empty<byte>();
        public Outcome? Last { get; private set; }

        public bool IsOpen => Last == null || Last.Error is { IsTemporary: true };

        /// <summary>Whether it may get another key, which needs that no attempt with the present one can have run.</summary>
        public bool IsReplaceable =>
            (IsOpen || Last!.IsMisdated) && !uncertain && !hasStrayCopy && replacements < MaxReplacements && transaction!.HasKeyOf(this);

        public bool NeedsNewKey => Last is { IsMisdated: true } && IsReplaceable;

        public void Record(Outcome outcome)
        {
            Last = outcome;
            uncertain |= outcome.Error?.Code == ErrorCode.OutcomeUnknown;
            hasStrayCopy |= outcome.HasStrayCopy;
        }

        /// <summary>Dates again a key that this call has made, before its first attempt.</summary>
        public void Redate(long unixSeconds)
        {
            if (IsReplaceable) TryReplaceKey(Keys.Dated(unixSeconds));
        }

        /// <summary>Gives it another key if it may have one. It then has to be sent again.</summary>
        public void ReplaceKey(long unixSeconds)
        {
            if (!IsReplaceable) return;
            if (TryReplaceKey(replacements == 0 ? Keys.Dated(unixSeconds) : Keys.Undated())) replacements++;
        }

        public Outcome Finish()
        {
            if (Last!.Error is not WorlddException error) return Last;
            // Only an answer about this key settles what became of an earlier attempt, and a refusal of its date is none.
            bool mayHaveRun = uncertain || (hasStrayCopy && Last.IsMisdated);
            bool settled = !mayHaveRun || error.Seq != 0 || error.Code == ErrorCode.KeyConflict;
            return new Outcome(error.With(settled ? error.Code : ErrorCode.OutcomeUnknown, Key));
        }

        private bool TryReplaceKey(string key)
        {
            if (!transaction!.TryReplaceKey(this, key)) return false;
            // The key comes first in the JSON, and one that the client has made is plain ASCII.
            const string Opening = "{\"key\":\"";
            Json = Encoding.ASCII.GetBytes(Opening + key).Concat(Json.Skip(Opening.Length + Key.Length)).ToArray();
            Key = key;
            Last = null;
            return true;
        }
    }
}
