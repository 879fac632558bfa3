COMMENT ON SCHEMA worldd_vault IS 'Primary data of worldd: the only copy of hibernated accounts. Back it up, and never change it.';

-- The sum is in the key, so that two copies of one data directory cannot overwrite each other's blobs.
CREATE TABLE worldd_vault.blobs (
    timeline     text COLLATE "C" NOT NULL,
    account      text COLLATE "C" NOT NULL,
    seq          bigint NOT NULL,
    sum          bytea NOT NULL,
    blob         bytea NOT NULL,
    origin       bigint NOT NULL,
    released_seq bigint,
    PRIMARY KEY (account, seq, sum, timeline)
);
COMMENT ON COLUMN worldd_vault.blobs.seq IS 'The event that hibernated the account.';
COMMENT ON COLUMN worldd_vault.blobs.origin IS 'Tells the histories of two copies of a data directory apart.';
COMMENT ON COLUMN worldd_vault.blobs.released_seq IS 'A seq by which the account had woken. The row goes once that has left the journal.';
