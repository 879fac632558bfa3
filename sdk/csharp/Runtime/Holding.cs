using Worldd.Native;

namespace Worldd
{
    public enum HoldingType { Container, Balance, Item }

    /// <summary>One of the account's containers, or a balance or an item in one. It may be kept.</summary>
    public readonly struct Holding
    {
        internal unsafe Holding(Core core, in RawHolding raw, JsonTree attrs)
        {
            (Type, Container, Name, Slot) = (raw.Type, core.Text(raw.Container), core.Text(raw.Name), core.Text(raw.Slot));
            (Amount, Item, Version, Attrs) = (raw.Amount, raw.Item, raw.Version, attrs);
        }

        public HoldingType Type { get; }

        /// <summary>The default one is "".</summary>
        public string Container { get; }

        /// <summary>A balance's currency, or an item's kind.</summary>
        public string Name { get; }

        public string Slot { get; }

        /// <summary>A container's capacity or -1, a balance, or an item's quantity.</summary>
        public long Amount { get; }

        public long Item { get; }
        public long Version { get; }
        public JsonTree Attrs { get; }
    }
}
