CREATE TABLE worldd.hold_rows (
    account        text COLLATE "C" NOT NULL,
    name           text COLLATE "C" NOT NULL,
    from_container text COLLATE "C" NOT NULL,
    expires_at     timestamptz NOT NULL,
    PRIMARY KEY (account, name)
);
COMMENT ON TABLE worldd.hold_rows IS 'The view holds without what is held. Indexes go here.';

-- The items are summed apart from the join, so that an account's items are read once, however many holds it has.
CREATE VIEW worldd.holds AS
SELECT h.account, h.name, 'hold/' || h.name AS container, h.from_container, h.expires_at,
       goods.currency, goods.amount, goods.kind, goods.quantity
FROM worldd.hold_rows h LEFT JOIN (
    SELECT account, container, currency, amount, NULL::text COLLATE "C" AS kind, NULL::bigint AS quantity
    FROM worldd.balances WHERE container LIKE 'hold/%'
    UNION ALL
    SELECT account, container, NULL, NULL, kind, sum(quantity)::bigint
    FROM worldd.items WHERE container LIKE 'hold/%' GROUP BY account, container, kind
) AS goods ON goods.account = h.account AND goods.container = 'hold/' || h.name;
COMMENT ON VIEW worldd.holds IS 'The holds that have not been captured, released or expired, with the currency or the items that each has.';
COMMENT ON COLUMN worldd.holds.container IS 'The container that has the goods in balances, items and the history.';
COMMENT ON COLUMN worldd.holds.from_container IS 'The container of the account that the goods came from, and go back to.';
