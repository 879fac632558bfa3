CREATE VIEW worldd.money_supply AS
SELECT currency, hour, sum(minted) AS minted, sum(burned) AS burned, sum(unrecorded) AS unrecorded,
       sum(sum(minted - burned + unrecorded)) OVER (PARTITION BY currency ORDER BY hour) AS supply
FROM (
    SELECT currency, hour, minted, burned, 0 AS unrecorded FROM worldd.flows
    UNION ALL
    SELECT currency, date_trunc('hour', ended_at, 'UTC'), 0, 0, amount
    FROM (SELECT gap, currency, sum(amount) AS amount FROM worldd.gap_balances GROUP BY gap, currency) AS change
    JOIN worldd.gaps ON first_seq = gap
) AS flow
GROUP BY currency, hour;
COMMENT ON VIEW worldd.money_supply IS 'The supply at the end of each hour in which it changed. unrecorded is its change within a gap.';

CREATE VIEW worldd.sources_and_sinks AS
SELECT currency, (hour AT TIME ZONE 'UTC')::date AS day, reason, sum(minted) AS minted, sum(burned) AS burned, sum(minted - burned) AS net
FROM worldd.flows
GROUP BY currency, day, reason;
COMMENT ON VIEW worldd.sources_and_sinks IS 'Where each currency comes from and where it goes, by UTC day and reason.';

CREATE VIEW worldd.richest_holders AS
SELECT currency, account, amount,
       (SELECT name FROM worldd.accounts a WHERE a.account = held.account) AS name
FROM (SELECT currency, account, sum(amount) AS amount FROM worldd.balances GROUP BY currency, account) AS held
WHERE account NOT IN (SELECT account FROM worldd.accounts WHERE system);
COMMENT ON VIEW worldd.richest_holders IS 'What each account has in all its containers, without system accounts. Order it by amount.';
CREATE INDEX ON worldd.accounts (account) WHERE system;

CREATE VIEW worldd.leaderboard AS
SELECT d.name AS document, member.key AS field, d.account, member.value::numeric AS score,
       (SELECT name FROM worldd.accounts a WHERE a.account = d.account) AS name
FROM worldd.documents d,
     jsonb_each(CASE jsonb_typeof(d.value) WHEN 'object' THEN d.value ELSE jsonb_build_object('', d.value) END) AS member
WHERE jsonb_typeof(member.value) = 'number';
COMMENT ON VIEW worldd.leaderboard IS 'Each number at the top level of each document. A document that is itself a number has the field ''''.';

CREATE VIEW worldd.reconciliation AS
SELECT account, container, currency, sum(balance) AS balance, sum(ledger) AS ledger, sum(unrecorded) AS unrecorded,
       sum(balance) - sum(ledger) - sum(unrecorded) AS difference
FROM (
    SELECT account, container, currency, amount AS balance, 0::bigint AS ledger, 0::numeric AS unrecorded FROM worldd.balances
    UNION ALL
    SELECT to_account, to_container, currency, 0, amount, 0 FROM worldd.ledger WHERE to_account IS NOT NULL
    UNION ALL
    SELECT from_account, from_container, currency, 0, -amount, 0 FROM worldd.ledger WHERE from_account IS NOT NULL
    UNION ALL
    SELECT account, container, currency, 0, 0, amount FROM worldd.gap_balances
) AS part
GROUP BY account, container, currency;
COMMENT ON VIEW worldd.reconciliation IS 'Each balance beside the sum of its ledger rows. The difference is always 0.';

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

CREATE VIEW worldd.daily_active AS
SELECT day::date AS day, count(DISTINCT account) AS accounts, count(*) FILTER (WHERE started >= day) AS logins,
       sum(least(ended, day + interval '1 day') - greatest(started, day)) AS played
FROM (
    SELECT account, started_at AT TIME ZONE 'UTC' AS started, greatest(started_at, coalesce(ended_at, (SELECT at FROM worldd.sink))) AT TIME ZONE 'UTC' AS ended
    FROM worldd.sessions
) AS session, generate_series(date_trunc('day', started), ended, interval '1 day') AS day
GROUP BY day;
COMMENT ON VIEW worldd.daily_active IS 'The accounts that played on each UTC day. A session over midnight counts on both days, and is a login on the first.';
