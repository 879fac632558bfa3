CREATE TABLE worldd.deployments (
    number   bigint PRIMARY KEY,
    seq      bigint NOT NULL,
    at       timestamptz NOT NULL,
    actor    text COLLATE "C" NOT NULL,
    source   text COLLATE "C" NOT NULL,
    version  bigint NOT NULL,
    digest   text COLLATE "C" NOT NULL,
    restores bigint
);
COMMENT ON TABLE worldd.deployments IS 'Each manifest that the world has run. An event ran under the last one with a lower seq.';
COMMENT ON COLUMN worldd.deployments.source IS 'api or watch for a running world, and file or binary for a start.';
COMMENT ON COLUMN worldd.deployments.restores IS 'For a rollback, the number of the deployment that it brought back.';
