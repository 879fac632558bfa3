using System.Linq;
using System.Text;

namespace Worldd.Service
{
    /// <summary>A transaction on its way.</summary>
    internal sealed class Call
    {
        // The server's limits, which are kept here so that one large transaction cannot fail its neighbours.
        private const int MaxBytes = 1 << 20, MaxOps = 1000;

        private bool uncertain; // an earlier attempt may have been committed

        public Call(Transaction? tx)
        {
            try
            {
                (Key, Ops) = (Require.NotNull(tx, "a transaction").Key ?? "", tx!.Ops.Count);
                var json = new JsonTree
                {
                    ["key"] = Key,
                    ["once"] = tx.Once,
                    ["reason"] = tx.Reason,
                    ["meta"] = tx.Meta ?? JsonTree.Null,
                    ["ops"] = JsonTree.List(tx.Ops.Select(op => Require.NotNull(op, "an op").Json)),
                };
                Json = Encoding.UTF8.GetBytes(json.ToString());
                if (Json.Length > MaxBytes || Ops > MaxOps) throw new WorlddException(ErrorCode.TooLarge, $"a transaction has at most {MaxOps} ops and {MaxBytes} bytes");
            }
            catch (WorlddException e)
            {
                Last = new Outcome(e);
            }
        }

        public string Key { get; } = "";
        public int Ops { get; }
        public byte[] Json { get; } = System.Array.Empty<byte>();
        public Outcome? Last { get; private set; }

        public bool IsOpen => Last == null || Last.Error is { IsTemporary: true };

        public void Record(Outcome outcome)
        {
            Last = outcome;
            uncertain |= outcome.Error?.Code == ErrorCode.OutcomeUnknown;
        }

        public Outcome Finish()
        {
            if (Last!.Error is not WorlddException error) return Last;
            // Only an answer about this key settles what became of an earlier attempt.
            bool settled = !uncertain || error.Seq != 0 || error.Code == ErrorCode.KeyConflict;
            return new Outcome(error.With(settled ? error.Code : ErrorCode.OutcomeUnknown, Key));
        }
    }
}
