COMMENT ON SCHEMA worldd IS 'A projection of the journal of worldd, for analysts. worldctl sink rebuild makes it again.';

-- Ids compare as bytes, as they do in the server. The default container is ''.

CREATE TABLE worldd.sink (
    one        boolean PRIMARY KEY DEFAULT true CHECK (one),
    world      text NOT NULL,
    timeline   text NOT NULL,
    generation bigint NOT NULL,
    seq        bigint NOT NULL,
    at         timestamptz,
    state_seq  bigint NOT NULL,
    origin     bigint NOT NULL
);
COMMENT ON TABLE worldd.sink IS 'How far the other tables have got. It moves in the same transaction as they do.';
COMMENT ON COLUMN worldd.sink.state_seq IS 'While seq is below this, the state tables stand at this seq and history is being filled in.';

COMMENT ON COLUMN worldd.sink.origin IS 'Tells the histories of two copies of a data directory apart.';

CREATE TABLE worldd.lost_accounts (
    account text COLLATE "C" PRIMARY KEY
);
COMMENT ON TABLE worldd.lost_accounts IS 'Hibernated accounts whose blobs were missing or altered at the last load. The tables lack what they hold.';

CREATE TABLE worldd.gaps (
    first_seq bigint PRIMARY KEY,
    last_seq  bigint NOT NULL,
    ended_at  timestamptz NOT NULL
);
COMMENT ON TABLE worldd.gaps IS 'Events that ledger and item_history lack, since the journal no longer had them.';

CREATE TABLE worldd.gap_balances (
    account   text COLLATE "C" NOT NULL,
    container text COLLATE "C" NOT NULL,
    currency  text COLLATE "C" NOT NULL,
    gap       bigint NOT NULL,
    amount    numeric NOT NULL,
    PRIMARY KEY (account, container, currency, gap)
);
COMMENT ON TABLE worldd.gap_balances IS 'By how much each balance changed within the gap that has this first_seq.';

CREATE TABLE worldd.ledger (
    seq            bigint PRIMARY KEY,
    tx_seq         bigint NOT NULL,
    at             timestamptz NOT NULL,
    tx_key         text COLLATE "C",
    reason         text NOT NULL,
    actor          text NOT NULL,
    meta           jsonb,
    from_account   text COLLATE "C",
    from_container text COLLATE "C",
    to_account     text COLLATE "C",
    to_container   text COLLATE "C",
    currency       text COLLATE "C" NOT NULL,
    amount         bigint NOT NULL
);
COMMENT ON TABLE worldd.ledger IS 'Every mint (from_account is null), burn (to_account is null) and transfer.';
CREATE INDEX ON worldd.ledger (from_account, seq) WHERE from_account IS NOT NULL;
CREATE INDEX ON worldd.ledger (to_account, seq) WHERE to_account IS NOT NULL;
-- Rows arrive in the order of time, so a block-range index serves, at almost no cost.
CREATE INDEX ON worldd.ledger USING brin (at, tx_seq) WITH (autosummarize = on);

CREATE TABLE worldd.item_history (
    seq            bigint PRIMARY KEY,
    tx_seq         bigint NOT NULL,
    at             timestamptz NOT NULL,
    tx_key         text COLLATE "C",
    reason         text NOT NULL,
    actor          text NOT NULL,
    meta           jsonb,
    from_account   text COLLATE "C",
    from_container text COLLATE "C",
    to_account     text COLLATE "C",
    to_container   text COLLATE "C",
    item           bigint NOT NULL,
    kind           text COLLATE "C" NOT NULL,
    quantity       bigint NOT NULL,
    action         text NOT NULL,
    related_item   bigint,
    attrs          jsonb
);
COMMENT ON TABLE worldd.item_history IS 'Every create, top_up, move, split, merge, update and destroy of an item.';
COMMENT ON COLUMN worldd.item_history.related_item IS 'In a split, the stack that item came from. In a merge, the stack that item joined.';
COMMENT ON COLUMN worldd.item_history.attrs IS 'The attrs after a create or an update.';
CREATE INDEX ON worldd.item_history (item, seq);
CREATE INDEX ON worldd.item_history (related_item, seq) WHERE related_item IS NOT NULL;
CREATE INDEX ON worldd.item_history (from_account, seq) WHERE from_account IS NOT NULL;
CREATE INDEX ON worldd.item_history (to_account, seq) WHERE to_account IS NOT NULL;
CREATE INDEX ON worldd.item_history USING brin (at, tx_seq) WITH (autosummarize = on);

CREATE TABLE worldd.flows (
    currency text COLLATE "C" NOT NULL,
    hour     timestamptz NOT NULL,
    reason   text NOT NULL,
    minted   numeric NOT NULL,
    burned   numeric NOT NULL,
    PRIMARY KEY (currency, hour, reason)
) WITH (fillfactor = 80);
COMMENT ON TABLE worldd.flows IS 'The mints and burns of ledger, summed by hour and reason.';

-- No index has amount, so that an update stays within its page.
CREATE TABLE worldd.balances (
    account   text COLLATE "C" NOT NULL,
    container text COLLATE "C" NOT NULL,
    currency  text COLLATE "C" NOT NULL,
    amount    bigint NOT NULL,
    PRIMARY KEY (account, container, currency)
) WITH (fillfactor = 80);
COMMENT ON TABLE worldd.balances IS 'Every balance above zero.';

CREATE TABLE worldd.items (
    id        bigint PRIMARY KEY,
    kind      text COLLATE "C" NOT NULL,
    quantity  bigint NOT NULL,
    account   text COLLATE "C" NOT NULL,
    container text COLLATE "C" NOT NULL,
    slot      text COLLATE "C",
    attrs     jsonb NOT NULL
);
CREATE INDEX ON worldd.items (account);
CREATE INDEX ON worldd.items (kind);

CREATE TABLE worldd.accounts (
    account    text COLLATE "C" PRIMARY KEY,
    name       text,
    system     boolean NOT NULL,
    frozen     boolean NOT NULL,
    hibernated boolean NOT NULL,
    created_at timestamptz,
    deleted_at timestamptz
) WITH (fillfactor = 90);
COMMENT ON COLUMN worldd.accounts.created_at IS 'Null if it lies in a gap.';
COMMENT ON COLUMN worldd.accounts.deleted_at IS 'If it lies in a gap, the end of the gap.';
CREATE INDEX ON worldd.accounts (name) WHERE name IS NOT NULL;

CREATE TABLE worldd.documents (
    account text COLLATE "C" NOT NULL,
    name    text COLLATE "C" NOT NULL,
    version bigint NOT NULL,
    value   jsonb NOT NULL,
    PRIMARY KEY (account, name)
) WITH (fillfactor = 80);
CREATE INDEX ON worldd.documents (name);

CREATE TABLE worldd.sessions (
    seq        bigint PRIMARY KEY,
    account    text COLLATE "C" NOT NULL,
    character  text COLLATE "C" NOT NULL,
    started_at timestamptz NOT NULL,
    ended_at   timestamptz
) WITH (fillfactor = 90);
COMMENT ON TABLE worldd.sessions IS 'Every login. It lasts over reconnections, until the character leaves or the account logs in again.';
COMMENT ON COLUMN worldd.sessions.ended_at IS 'Null while it lasts. For one that reaches into a gap, the start of the gap.';
CREATE INDEX ON worldd.sessions (account, seq);
CREATE INDEX ON worldd.sessions (account) WHERE ended_at IS NULL;

CREATE TABLE worldd.characters (
    account   text COLLATE "C" NOT NULL,
    character text COLLATE "C" NOT NULL,
    entity    bigint NOT NULL,
    online    boolean NOT NULL,
    zone      text COLLATE "C" NOT NULL,
    x         integer NOT NULL,
    y         integer NOT NULL,
    z         integer NOT NULL,
    seen_at   timestamptz,
    PRIMARY KEY (account, character)
) WITH (fillfactor = 80);
COMMENT ON TABLE worldd.characters IS 'Where each character last left the world, or if it is online entered it, in millimetres.';
COMMENT ON COLUMN worldd.characters.seen_at IS 'When that was. Null if it may lie in a gap.';

CREATE TABLE worldd.terrain_edits (
    x         integer NOT NULL,
    z         integer NOT NULL,
    kind      text COLLATE "C" NOT NULL,
    height    integer NOT NULL,
    wall      boolean NOT NULL,
    account   text COLLATE "C",
    edited_at timestamptz,
    PRIMARY KEY (x, z)
);
COMMENT ON TABLE worldd.terrain_edits IS 'The cells of the open world that differ from its map, and who last edited each. x and z count cells, and height millimetres.';

CREATE TABLE worldd.structures (
    entity   bigint PRIMARY KEY,
    kind     text COLLATE "C" NOT NULL,
    x        integer NOT NULL,
    z        integer NOT NULL,
    width    integer NOT NULL,
    depth    integer NOT NULL,
    wall     boolean NOT NULL,
    account  text COLLATE "C",
    built_at timestamptz
);
COMMENT ON TABLE worldd.structures IS 'What stands in the open world, from its first cell on, and who built it.';
CREATE INDEX ON worldd.structures (account);
