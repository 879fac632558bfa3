CREATE TABLE worldd.clock_corrections (
    after_seq bigint NOT NULL,
    at        timestamptz NOT NULL,
    shift     interval NOT NULL,
    PRIMARY KEY (after_seq, at)
);
COMMENT ON TABLE worldd.clock_corrections IS 'Each time that the clock of the world was found to be ahead. The times after after_seq have been moved back by shift, and to no later than at.';
