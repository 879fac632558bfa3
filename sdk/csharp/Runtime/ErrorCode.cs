namespace Worldd
{
    /// <summary>The values of <see cref="WorlddException.Code"/>.</summary>
    public static class ErrorCode
    {
        // Refusals. Nothing has changed, and a transaction's key is used up.
        public const string InsufficientFunds = "insufficient_funds";
        public const string InsufficientItems = "insufficient_items";
        public const string OverCap = "over_cap";
        public const string ContainerFull = "container_full";
        public const string SlotTaken = "slot_taken";
        public const string NotHolder = "not_holder";
        public const string NotStackable = "not_stackable";
        public const string NotEmpty = "not_empty";
        public const string UnknownAccount = "unknown_account";
        public const string UnknownContainer = "unknown_container";
        public const string UnknownCurrency = "unknown_currency";
        public const string UnknownKind = "unknown_kind";
        public const string Retired = "retired";
        public const string AlreadyExists = "already_exists";
        public const string AlreadyDone = "already_done";
        public const string VersionMismatch = "version_mismatch";
        public const string Frozen = "frozen";
        public const string TooComplex = "too_complex";
        public const string Refused = "refused";
        public const string UnknownCommand = "unknown_command";
        public const string UnknownEntity = "unknown_entity";
        public const string UnknownZone = "unknown_zone";
        public const string NotAllowed = "not_allowed";
        public const string NotInWorld = "not_in_world";
        public const string InvalidOp = "invalid_op";
        public const string OutOfBounds = "out_of_bounds";
        public const string Occupied = "occupied";
        public const string WorldFull = "world_full";
        public const string AssetsOutdated = "assets_outdated";
        public const string CharacterBusy = "character_busy";
        public const string CommandDisabled = "command_disabled";
        public const string UnknownTable = "unknown_table";
        public const string UnknownRow = "unknown_row";
        public const string InvalidRow = "invalid_row";
        public const string NotUnique = "not_unique";
        public const string UnknownHold = "unknown_hold";

        // Refusals of one of the game's queries, or of a subscription to one of its views.
        public const string UnknownQuery = "unknown_query";
        public const string UnknownView = "unknown_view";
        public const string TooManyViews = "too_many_views";

        // Refusals of a query of a table, which can also get unknown_table and unknown_row.
        public const string UnknownIndex = "unknown_index";
        public const string IndexNotReady = "index_not_ready";
        public const string InvalidQuery = "invalid_query";

        // Faults of a request, or of the server. Nothing has changed.
        public const string InvalidRequest = "invalid_request";
        public const string TooLarge = "too_large";
        public const string Unauthenticated = "unauthenticated";
        public const string Forbidden = "forbidden";
        public const string NotFound = "not_found";
        public const string CursorGone = "cursor_gone";
        public const string KeyConflict = "key_conflict";
        public const string VaultDamaged = "vault_damaged";
        public const string GameFailed = "game_failed";

        // A dated key is outside the world's window. After key_expired, the transaction may have run long ago.
        public const string KeyExpired = "key_expired";
        public const string KeyInFuture = "key_in_future";

        // Passing faults. After outcome_unknown, the transaction or command may have run.
        public const string Overloaded = "overloaded";
        public const string Unavailable = "unavailable";
        public const string OutcomeUnknown = "outcome_unknown";

        // A name no longer fits the program's bindings. After result_mismatch, the command has run.
        public const string SchemaMismatch = "schema_mismatch";
        public const string ResultMismatch = "result_mismatch";

        // The commonest ends of a session.
        public const string LoggedOut = "logged_out";
        public const string Replaced = "replaced";
        public const string TicketExpired = "ticket_expired";
        public const string ClientOutdated = "client_outdated";

        // Faults of a call to this SDK.
        public const string NullArgument = "null_argument";
        public const string InvalidArgument = "invalid_argument";
        public const string BadTicket = "bad_ticket";
        public const string BadText = "bad_text";
        public const string BadJson = "bad_json";
        public const string Busy = "busy";
        public const string NotReady = "not_ready";
        public const string Ended = "ended";
        public const string WrongType = "wrong_type";
        public const string Stale = "stale";
        public const string Reentered = "reentered";
        public const string Disposed = "disposed";
        public const string NoMemory = "no_memory";
        public const string NoLibrary = "no_library";
        public const string SystemFailed = "system_failed";
    }
}
