CREATE TABLE worldd.epochs (
    first_seq bigint PRIMARY KEY,
    origin    bigint NOT NULL
);
COMMENT ON TABLE worldd.epochs IS 'Where each leader began to write. A restored world tells by it how much of the history is its own past.';

COMMENT ON COLUMN worldd.sink.state_seq IS 'While seq is below this, the state tables stand at this seq and history is being filled in. -1 while a take-over has yet to load them.';
COMMENT ON COLUMN worldd.gaps.last_seq IS 'Below first_seq for a take-over that lost nothing.';
