CREATE TABLE worldd.rows (
    table_name text COLLATE "C" NOT NULL,
    key        text COLLATE "C" NOT NULL,
    version    bigint NOT NULL,
    owner      text COLLATE "C",
    value      jsonb NOT NULL,
    PRIMARY KEY (table_name, key)
) WITH (fillfactor = 80);
COMMENT ON TABLE worldd.rows IS 'The rows of all the tables of the world. The schema worldd_tables has a typed view of each table.';
CREATE INDEX ON worldd.rows (owner) WHERE owner IS NOT NULL;

CREATE TABLE worldd.row_history_rows (
    seq         bigint PRIMARY KEY,
    tx_seq      bigint NOT NULL,
    at          timestamptz NOT NULL,
    tx_key      text COLLATE "C",
    reason      text NOT NULL,
    actor       text NOT NULL,
    table_name  text COLLATE "C" NOT NULL,
    key         text COLLATE "C" NOT NULL,
    action      text NOT NULL,
    version     bigint,
    owner       text COLLATE "C",
    value       jsonb,
    old_version bigint,
    old_owner   text COLLATE "C",
    old_value   jsonb
);
COMMENT ON TABLE worldd.row_history_rows IS 'The view row_history without meta. Indexes go here.';
CREATE INDEX ON worldd.row_history_rows (table_name, key, seq);
CREATE INDEX ON worldd.row_history_rows (table_name, seq);
CREATE INDEX ON worldd.row_history_rows (owner, seq) WHERE owner IS NOT NULL;
CREATE INDEX ON worldd.row_history_rows (old_owner, seq) WHERE old_owner IS NOT NULL;
CREATE INDEX ON worldd.row_history_rows USING brin (at, tx_seq) WITH (autosummarize = on);

CREATE VIEW worldd.row_history AS
SELECT seq, r.tx_seq, at, tx_key, reason, actor, m.meta, table_name, key, action,
       version, owner, value, old_version, old_owner, old_value
FROM worldd.row_history_rows r LEFT JOIN worldd.tx_meta m ON m.tx_seq = r.tx_seq;
COMMENT ON VIEW worldd.row_history IS 'Every put and delete of a row, with the row after it and the row before it.';
COMMENT ON COLUMN worldd.row_history.value IS 'Null for a delete, and once owner has been deleted.';
COMMENT ON COLUMN worldd.row_history.old_value IS 'Null for a new row, and once old_owner has been deleted.';

CREATE TABLE worldd.abandoned_row_history (timeline text COLLATE "C" NOT NULL, take_over bigint NOT NULL, LIKE worldd.row_history_rows);
COMMENT ON TABLE worldd.abandoned_row_history IS 'The rows of row_history_rows that a take-over found to be of another history.';
CREATE INDEX ON worldd.abandoned_row_history (owner) WHERE owner IS NOT NULL;
CREATE INDEX ON worldd.abandoned_row_history (old_owner) WHERE old_owner IS NOT NULL;

COMMENT ON TABLE worldd.tx_meta IS 'The meta of each transaction that has one, and has rows in ledger, item_history or row_history.';
COMMENT ON TABLE worldd.gaps IS 'Events that ledger, item_history and row_history lack, since the journal no longer had them.';

-- The sink makes the views in this schema, since they follow the world's catalog.
DO $$
BEGIN
    CREATE SCHEMA IF NOT EXISTS worldd_tables;
EXCEPTION WHEN insufficient_privilege THEN
    -- The user owns its schemas, and may not create one. Only the views need this one, and the sink logs if it is missing.
END $$;
