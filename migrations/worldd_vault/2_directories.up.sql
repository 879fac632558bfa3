COMMENT ON SCHEMA worldd_vault IS 'Primary data of worldd: one of the two copies of hibernated accounts. Never change it.';

CREATE TABLE worldd_vault.directories (
    timeline    text COLLATE "C" NOT NULL,
    inode       bigint NOT NULL,
    birth_nanos bigint NOT NULL,
    PRIMARY KEY (timeline, inode, birth_nanos)
);
COMMENT ON TABLE worldd_vault.directories IS 'The data directories that may write to this database. A copy of one has another inode or birth time.';
