-- A transaction's meta was in each of its rows. It moves to a table of its own, and ledger and
-- item_history become views with the same columns. Grants and views of the operator's follow them.

-- With this, Postgres spells each name below with its schema.
SET LOCAL search_path = pg_catalog;

-- The cursor comes first, as it does for a sink that is still running.
LOCK worldd.sink IN EXCLUSIVE MODE;
LOCK worldd.ledger, worldd.item_history;

-- Dropping a column would drop its indexes without a word.
DO $$
DECLARE
    indexes text;
BEGIN
    SELECT string_agg(DISTINCT index.oid::regclass::text, ', ') INTO indexes
    FROM pg_depend dependency
    JOIN pg_class index ON index.oid = dependency.objid AND dependency.classid = 'pg_class'::regclass AND index.relkind = 'i'
    JOIN pg_attribute ON (attrelid, attnum) = (dependency.refobjid, dependency.refobjsubid)
    WHERE attname = 'meta' AND attrelid IN ('worldd.ledger'::regclass, 'worldd.item_history'::regclass);
    IF indexes IS NOT NULL THEN
        RAISE dependent_objects_still_exist USING DETAIL = 'the index ' || indexes || ' uses meta, which moves to the table worldd.tx_meta';
    END IF;
END $$;

CREATE TABLE worldd.tx_meta (
    tx_seq bigint PRIMARY KEY,
    meta   jsonb NOT NULL
);
COMMENT ON TABLE worldd.tx_meta IS 'The meta of each transaction that has one, and has rows in ledger or item_history.';

-- A row without the meta of its transaction is a deleted account's, and that erasure now covers the other rows too.
INSERT INTO worldd.tx_meta
SELECT tx_seq, coalesce((SELECT meta FROM worldd.ledger WHERE seq = first_seq), (SELECT meta FROM worldd.item_history WHERE seq = first_seq))
FROM (
    SELECT tx_seq, min(seq) AS first_seq
    FROM (
        SELECT tx_seq, seq, meta IS NOT NULL AS has_meta FROM worldd.ledger
        UNION ALL
        SELECT tx_seq, seq, meta IS NOT NULL FROM worldd.item_history
    ) AS event
    GROUP BY tx_seq
    HAVING bool_and(has_meta)
) AS tx;

DROP FUNCTION worldd.provenance;

DO $$
DECLARE
    redefinitions text[];
    statement text;
BEGIN
    -- A view follows a table that is renamed, so each is defined again by the names that it has now.
    SELECT array_agg(DISTINCT format('CREATE OR REPLACE VIEW %s %s AS %s', reader.oid::regclass,
        'WITH (' || array_to_string(reader.reloptions, ', ') || ')', pg_get_viewdef(reader.oid)))
    INTO redefinitions
    FROM pg_depend dependency
    JOIN pg_rewrite rule ON rule.oid = dependency.objid AND dependency.classid = 'pg_rewrite'::regclass
    JOIN pg_class reader ON reader.oid = rule.ev_class AND reader.relkind = 'v'
    WHERE dependency.refclassid = 'pg_class'::regclass AND dependency.refobjid IN ('worldd.ledger'::regclass, 'worldd.item_history'::regclass);

    ALTER TABLE worldd.ledger RENAME TO ledger_rows;
    ALTER TABLE worldd.item_history RENAME TO item_history_rows;

    CREATE VIEW worldd.ledger AS
    SELECT seq, r.tx_seq, at, tx_key, reason, actor, m.meta, from_account, from_container, to_account, to_container, currency, amount
    FROM worldd.ledger_rows r LEFT JOIN worldd.tx_meta m ON m.tx_seq = r.tx_seq;

    CREATE VIEW worldd.item_history AS
    SELECT seq, r.tx_seq, at, tx_key, reason, actor, m.meta, from_account, from_container, to_account, to_container,
           item, kind, quantity, action, related_item, attrs
    FROM worldd.item_history_rows r LEFT JOIN worldd.tx_meta m ON m.tx_seq = r.tx_seq;

    FOREACH statement IN ARRAY coalesce(redefinitions, '{}') LOOP
        BEGIN
            EXECUTE statement;
        EXCEPTION WHEN grouping_error OR insufficient_privilege THEN
            -- It stays with the table. If it reads meta, dropping that column fails and names it.
        END;
    END LOOP;

    -- Whoever could read a table, or a column of it, can read that in its view.
    FOR statement IN
        SELECT format('GRANT SELECT %s ON worldd.%I TO %s', '(' || quote_ident(object.column_name) || ')', replace(source.relname, '_rows', ''),
            CASE permit.grantee WHEN 0 THEN 'PUBLIC' ELSE permit.grantee::regrole::text END)
        FROM pg_class source, LATERAL (
            SELECT NULL::name AS column_name, coalesce(source.relacl, acldefault('r', source.relowner)) AS acl
            UNION ALL
            SELECT attname, attacl FROM pg_attribute WHERE attrelid = source.oid AND attacl IS NOT NULL
        ) AS object, aclexplode(object.acl) AS permit
        WHERE source.oid IN ('worldd.ledger_rows'::regclass, 'worldd.item_history_rows'::regclass) AND permit.privilege_type = 'SELECT'
    LOOP
        EXECUTE statement;
    END LOOP;
END $$;

ALTER TABLE worldd.ledger_rows DROP COLUMN meta;
ALTER TABLE worldd.item_history_rows DROP COLUMN meta;

COMMENT ON VIEW worldd.ledger IS 'Every mint (from_account is null), burn (to_account is null) and transfer.';
COMMENT ON VIEW worldd.item_history IS 'Every create, top_up, move, split, merge, update and destroy of an item.';
COMMENT ON COLUMN worldd.item_history.related_item IS 'In a split, the stack that item came from. In a merge, the stack that item joined.';
COMMENT ON COLUMN worldd.item_history.attrs IS 'The attrs after a create or an update.';
COMMENT ON TABLE worldd.ledger_rows IS 'The view ledger without meta. Indexes go here.';
COMMENT ON TABLE worldd.item_history_rows IS 'The view item_history without meta. Indexes go here.';

-- A function, since a view cannot take the item at which its recursion begins.
CREATE FUNCTION worldd.provenance(id bigint) RETURNS SETOF worldd.item_history LANGUAGE sql STABLE AS $$
    WITH RECURSIVE ancestor (item, until_seq) AS (
        SELECT id, 9223372036854775807
        UNION
        SELECT source.item, source.seq
        FROM ancestor, LATERAL (
            SELECT related_item AS item, seq FROM worldd.item_history h WHERE h.item = ancestor.item AND action = 'split' AND seq <= until_seq
            UNION ALL
            SELECT item, seq FROM worldd.item_history h WHERE related_item = ancestor.item AND action = 'merge' AND seq <= until_seq
        ) AS source
    ), event AS (
        SELECT own.seq
        FROM (SELECT item, max(until_seq) AS until_seq FROM ancestor GROUP BY item) AS a,
             LATERAL (SELECT seq FROM worldd.item_history h WHERE h.item = a.item AND seq <= until_seq) AS own
        UNION
        SELECT seq FROM worldd.item_history WHERE related_item = id
    )
    SELECT * FROM worldd.item_history WHERE seq = ANY (ARRAY(SELECT seq FROM event)) ORDER BY seq
$$;
COMMENT ON FUNCTION worldd.provenance IS 'The history of an item, and of the stacks that it was split from or that joined it, up to then.';
