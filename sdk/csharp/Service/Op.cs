using System;
using System.Globalization;

namespace Worldd.Service
{
    /// <summary>An item's id, or the item that an earlier op of the same transaction gave.</summary>
    public readonly struct ItemRef
    {
        private readonly JsonTree? json;

        private ItemRef(JsonTree json) => this.json = json;

        internal JsonTree Json => json ?? 0;

        public static implicit operator ItemRef(long id) => new ItemRef(id);

        /// <summary>Stands for the first item that the op at this position gave.</summary>
        public static ItemRef Of(int op) => new ItemRef("$" + op.ToString(CultureInfo.InvariantCulture));
    }

    /// <summary>One step of a transaction. A holder is "account" or "account/container".</summary>
    public sealed class Op
    {
        private Op(string name) => Json = new JsonTree { ["op"] = name };

        internal JsonTree Json { get; }

        /// <summary>A system account never hibernates.</summary>
        public static Op CreateAccount(string account, bool system = false, bool ifMissing = false) =>
            new Op("create_account").With("account", account).Flag("system", system).Flag("if_missing", ifMissing);

        /// <summary>Burns an account's holdings, and drops its documents, its name and the rows that it owns. The id stays taken.</summary>
        public static Op DeleteAccount(string account) => new Op("delete_account").With("account", account);

        /// <summary>The capacity is in stacks, and null sets no limit.</summary>
        public static Op CreateContainer(string holder, long? capacity = null, bool ifMissing = false) =>
            new Op("create_container").With("holder", holder).With("capacity", capacity).Flag("if_missing", ifMissing);

        /// <summary>A null capacity removes the limit.</summary>
        public static Op UpdateContainer(string holder, long? capacity) => new Op("update_container").With("holder", holder).With("capacity", capacity);

        /// <summary>It must be empty.</summary>
        public static Op DeleteContainer(string holder) => new Op("delete_container").With("holder", holder);

        /// <summary>With upTo it makes only what fits under the cap.</summary>
        public static Op Mint(string to, string currency, long amount, bool upTo = false) => new Op("mint").With("to", to).Money(currency, amount, upTo);

        /// <summary>With upTo it takes what is there.</summary>
        public static Op Burn(string from, string currency, long amount, bool upTo = false) => new Op("burn").With("from", from).Money(currency, amount, upTo);

        /// <summary>With upTo it takes what is there.</summary>
        public static Op Transfer(string from, string to, string currency, long amount, bool upTo = false) =>
            new Op("transfer").With("from", from).With("to", to).Money(currency, amount, upTo);

        /// <summary>Makes one by default. It tops up stacks with equal attrs, and then opens new ones.</summary>
        public static Op CreateItem(string to, string kind, long? quantity = null, JsonTree? attrs = null, string? slot = null) =>
            new Op("create_item").With("to", to).With("kind", kind).With("quantity", quantity).With("attrs", attrs).With("slot", slot);

        /// <summary>Moves a whole stack by default. A part gets a new id, unless it is merged onto another.</summary>
        public static Op MoveItem(string from, string to, ItemRef item, long? quantity = null, string? slot = null, ItemRef? onto = null) =>
            new Op("move_item").With("item", item.Json).Move(from, to, quantity, slot, onto);

        /// <summary>Moves one of a kind by default, with the lowest ids first.</summary>
        public static Op MoveItem(string from, string to, string kind, long? quantity = null, string? slot = null, ItemRef? onto = null) =>
            new Op("move_item").With("kind", kind).Move(from, to, quantity, slot, onto);

        /// <summary>Moves like MoveItem, but first fills the receiver's stacks of the same kind and attrs.</summary>
        public static Op MoveAndTopUp(string from, string to, ItemRef item, long? quantity = null) =>
            MoveItem(from, to, item, quantity).Flag("top_up", true);

        /// <summary>Moves like MoveItem, but first fills the receiver's stacks of the same kind and attrs.</summary>
        public static Op MoveAndTopUp(string from, string to, string kind, long? quantity = null) =>
            MoveItem(from, to, kind, quantity).Flag("top_up", true);

        /// <summary>Destroys a whole stack by default.</summary>
        public static Op DestroyItem(string from, ItemRef item, long? quantity = null) =>
            new Op("destroy_item").With("from", from).With("item", item.Json).With("quantity", quantity);

        /// <summary>Destroys one of a kind by default.</summary>
        public static Op DestroyItem(string from, string kind, long? quantity = null) =>
            new Op("destroy_item").With("from", from).With("kind", kind).With("quantity", quantity);

        /// <summary>With upTo it takes what is there, and its result's amount says how many that was.</summary>
        public static Op DestroyItem(string from, ItemRef item, long quantity, bool upTo) => DestroyItem(from, item, quantity).Flag("up_to", upTo);

        /// <summary>With upTo it takes what is there, and its result's amount says how many that was.</summary>
        public static Op DestroyItem(string from, string kind, long quantity, bool upTo) => DestroyItem(from, kind, quantity).Flag("up_to", upTo);

        /// <summary>Applies the attrs as a JSON merge patch.</summary>
        public static Op UpdateItem(string from, ItemRef item, JsonTree attrs, long? ifVersion = null) =>
            new Op("update_item").With("from", from).With("item", item.Json).With("attrs", attrs).With("if_version", ifVersion);

        /// <summary>Sets currency aside under a name, until it is captured or released, or expires. The time is rounded up to seconds.</summary>
        public static Op Hold(string hold, string from, string currency, long amount, TimeSpan expiresIn) =>
            NewHold(hold, from, expiresIn).With("currency", currency).With("amount", amount);

        /// <summary>Sets a whole stack aside by default.</summary>
        public static Op HoldItem(string hold, string from, ItemRef item, TimeSpan expiresIn, long? quantity = null) =>
            NewHold(hold, from, expiresIn).With("item", item.Json).With("quantity", quantity);

        /// <summary>Sets one of a kind aside by default.</summary>
        public static Op HoldItem(string hold, string from, string kind, TimeSpan expiresIn, long? quantity = null) =>
            NewHold(hold, from, expiresIn).With("kind", kind).With("quantity", quantity);

        /// <summary>Ends a hold, and gives all of its goods to a holder, or only an amount of them. The rest goes back.</summary>
        public static Op Capture(string hold, string from, string to, long? amount = null) =>
            new Op("capture").With("hold", hold).With("from", from).With("to", to).With("amount", amount);

        /// <summary>Ends a hold, and gives its goods back.</summary>
        public static Op Release(string hold, string from) => new Op("release").With("hold", hold).With("from", from);

        /// <summary>An ifVersion of 0 means that the document must not exist.</summary>
        public static Op PutDoc(string account, string name, JsonTree value, long? ifVersion = null)
        {
            Op op = new Op("put_doc").With("account", account).With("name", name).With("if_version", ifVersion);
            op.Json["value"] = value; // null is a value here
            return op;
        }

        public static Op DeleteDoc(string account, string name, long? ifVersion = null) =>
            new Op("delete_doc").With("account", account).With("name", name).With("if_version", ifVersion);

        /// <summary>
        /// Writes a whole row, in which a field that the value lacks is zero. A null owner keeps the present one.
        /// An ifVersion of 0 means that the row must not exist.
        /// </summary>
        public static Op PutRow(string table, string key, JsonTree value, string? owner = null, long? ifVersion = null) =>
            new Op("put_row").Row(table, key, ifVersion).With("value", value).With("owner", owner);

        /// <summary>Sets some fields of a row that exists, and adds amounts to int fields. An amount may be negative.</summary>
        public static Op UpdateRow(string table, string key, JsonTree? set = null, JsonTree? add = null, long? ifVersion = null) =>
            new Op("update_row").Row(table, key, ifVersion).With("set", set).With("add", add);

        /// <summary>The row must exist.</summary>
        public static Op DeleteRow(string table, string key, long? ifVersion = null) => new Op("delete_row").Row(table, key, ifVersion);

        /// <summary>Gives an account a display name that no other has, and frees its old one.</summary>
        public static Op ClaimName(string account, string name) => new Op("claim_name").With("account", account).With("name", name);

        /// <summary>Refuses the transaction if the account has changed since that revision.</summary>
        public static Op ExpectRevision(string account, long revision) => new Op("expect").With("account", account).With("revision", revision);

        public static Op ExpectBalance(string holder, string currency, long atLeast) =>
            new Op("expect").With("holder", holder).With("currency", currency).With("at_least", atLeast);

        public static Op ExpectItems(string holder, string kind, long atLeast) =>
            new Op("expect").With("holder", holder).With("kind", kind).With("at_least", atLeast);

        /// <summary>Stops moves out of an account.</summary>
        public static Op Freeze(string account) => new Op("freeze").With("account", account);

        public static Op Unfreeze(string account) => new Op("unfreeze").With("account", account);

        /// <summary>Runs a command of the game, for an account or for none.</summary>
        public static Op Call(string command, JsonTree? args = null, string? account = null) =>
            new Op("call").With("command", command).With("as", account).With("args", args);

        /// <summary>Puts a character, "main" by default, into the world with no connection.</summary>
        public static Op Join(string account, string? character = null, long? assets = null) =>
            new Op("join").With("account", account).With("character", character).With("assets", assets);

        public static Op Leave(string account) => new Op("leave").With("account", account);

        /// <summary>Spells it as the API takes it.</summary>
        public override string ToString() => Json.ToString();

        private static Op NewHold(string hold, string from, TimeSpan expiresIn) =>
            new Op("hold").With("hold", hold).With("from", from).With("expires_in", (long)Math.Ceiling(expiresIn.TotalSeconds));

        private Op With(string name, JsonTree? value)
        {
            if (value != null && value.Kind != ValueKind.Null) Json[name] = value;
            return this;
        }

        private Op Flag(string name, bool set) => set ? With(name, true) : this;

        private Op Money(string currency, long amount, bool upTo) => With("currency", currency).With("amount", amount).Flag("up_to", upTo);

        private Op Row(string table, string key, long? ifVersion) => With("table", table).With("key", key).With("if_version", ifVersion);

        private Op Move(string from, string to, long? quantity, string? slot, ItemRef? onto) =>
            With("from", from).With("to", to).With("quantity", quantity).With("slot", slot).With("onto", onto?.Json);
    }
}
