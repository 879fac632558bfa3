-- A take-over moves the history that is not this world's past here, since it may be the only record of what a restore left out.

CREATE TABLE worldd.abandoned_ledger (timeline text COLLATE "C" NOT NULL, take_over bigint NOT NULL, LIKE worldd.ledger_rows);
COMMENT ON TABLE worldd.abandoned_ledger IS 'The rows of ledger_rows that a take-over found to be of another history. Delete them when you no longer need them.';
CREATE INDEX ON worldd.abandoned_ledger (from_account) WHERE from_account IS NOT NULL;
CREATE INDEX ON worldd.abandoned_ledger (to_account) WHERE to_account IS NOT NULL;

CREATE TABLE worldd.abandoned_item_history (timeline text COLLATE "C" NOT NULL, take_over bigint NOT NULL, LIKE worldd.item_history_rows);
COMMENT ON TABLE worldd.abandoned_item_history IS 'The same for item_history_rows.';
CREATE INDEX ON worldd.abandoned_item_history (from_account) WHERE from_account IS NOT NULL;
CREATE INDEX ON worldd.abandoned_item_history (to_account) WHERE to_account IS NOT NULL;

CREATE TABLE worldd.abandoned_sessions (timeline text COLLATE "C" NOT NULL, take_over bigint NOT NULL, LIKE worldd.sessions);
COMMENT ON TABLE worldd.abandoned_sessions IS 'The same for sessions.';
CREATE INDEX ON worldd.abandoned_sessions (account);

CREATE TABLE worldd.abandoned_tx_meta (
    timeline  text COLLATE "C" NOT NULL,
    take_over bigint NOT NULL,
    LIKE worldd.tx_meta,
    PRIMARY KEY (take_over, tx_seq)
);
COMMENT ON TABLE worldd.abandoned_tx_meta IS 'The same for tx_meta. Join it by take_over and tx_seq.';

ALTER TABLE worldd.sink ADD COLUMN former_timeline text;
COMMENT ON COLUMN worldd.sink.former_timeline IS 'Until the load after a take-over, the timeline of the history rows beyond seq.';
COMMENT ON COLUMN worldd.sink.state_seq IS 'While seq is below this, the state tables stand at this seq and history is being filled in. -1 while a rebuild has yet to load them.';
COMMENT ON COLUMN worldd.gaps.last_seq IS 'Below first_seq for a rebuild that lost nothing.';
