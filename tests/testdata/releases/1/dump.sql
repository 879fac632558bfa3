--
-- PostgreSQL database dump
--



-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: worldd; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA worldd;


--
-- Name: SCHEMA worldd; Type: COMMENT; Schema: -; Owner: -
--

COMMENT ON SCHEMA worldd IS 'A projection of the journal of worldd, for analysts. worldctl sink rebuild makes it again.';


--
-- Name: worldd_vault; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA worldd_vault;


--
-- Name: SCHEMA worldd_vault; Type: COMMENT; Schema: -; Owner: -
--

COMMENT ON SCHEMA worldd_vault IS 'Primary data of worldd: the only copy of hibernated accounts. Back it up, and never change it.';


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: item_history; Type: TABLE; Schema: worldd; Owner: -
--

CREATE TABLE worldd.item_history (
    seq bigint NOT NULL,
    tx_seq bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    tx_key text COLLATE pg_catalog."C",
    reason text NOT NULL,
    actor text NOT NULL,
    meta jsonb,
    from_account text COLLATE pg_catalog."C",
    from_container text COLLATE pg_catalog."C",
    to_account text COLLATE pg_catalog."C",
    to_container text COLLATE pg_catalog."C",
    item bigint NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    quantity bigint NOT NULL,
    action text NOT NULL,
    related_item bigint,
    attrs jsonb
);


--
-- Name: TABLE item_history; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON TABLE worldd.item_history IS 'Every create, top_up, move, split, merge, update and destroy of an item.';


--
-- Name: COLUMN item_history.related_item; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON COLUMN worldd.item_history.related_item IS 'In a split, the stack that item came from. In a merge, the stack that item joined.';


--
-- Name: COLUMN item_history.attrs; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON COLUMN worldd.item_history.attrs IS 'The attrs after a create or an update.';


--
-- Name: provenance(bigint); Type: FUNCTION; Schema: worldd; Owner: -
--

CREATE FUNCTION worldd.provenance(id bigint) RETURNS SETOF worldd.item_history
    LANGUAGE sql STABLE
    AS $$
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


--
-- Name: FUNCTION provenance(id bigint); Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON FUNCTION worldd.provenance(id bigint) IS 'The history of an item, and of the stacks that it was split from or that joined it, up to then.';


--
-- Name: accounts; Type: TABLE; Schema: worldd; Owner: -
--

CREATE TABLE worldd.accounts (
    account text NOT NULL COLLATE pg_catalog."C",
    name text,
    system boolean NOT NULL,
    frozen boolean NOT NULL,
    hibernated boolean NOT NULL,
    created_at timestamp with time zone,
    deleted_at timestamp with time zone
)
WITH (fillfactor='90');


--
-- Name: COLUMN accounts.created_at; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON COLUMN worldd.accounts.created_at IS 'Null if it lies in a gap.';


--
-- Name: COLUMN accounts.deleted_at; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON COLUMN worldd.accounts.deleted_at IS 'If it lies in a gap, the end of the gap.';


--
-- Name: balances; Type: TABLE; Schema: worldd; Owner: -
--

CREATE TABLE worldd.balances (
    account text NOT NULL COLLATE pg_catalog."C",
    container text NOT NULL COLLATE pg_catalog."C",
    currency text NOT NULL COLLATE pg_catalog."C",
    amount bigint NOT NULL
)
WITH (fillfactor='80');


--
-- Name: TABLE balances; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON TABLE worldd.balances IS 'Every balance above zero.';


--
-- Name: characters; Type: TABLE; Schema: worldd; Owner: -
--

CREATE TABLE worldd.characters (
    account text NOT NULL COLLATE pg_catalog."C",
    "character" text NOT NULL COLLATE pg_catalog."C",
    entity bigint NOT NULL,
    online boolean NOT NULL,
    zone text NOT NULL COLLATE pg_catalog."C",
    x integer NOT NULL,
    y integer NOT NULL,
    z integer NOT NULL,
    seen_at timestamp with time zone
)
WITH (fillfactor='80');


--
-- Name: TABLE characters; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON TABLE worldd.characters IS 'Where each character last left the world, or if it is online entered it, in millimetres.';


--
-- Name: COLUMN characters.seen_at; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON COLUMN worldd.characters.seen_at IS 'When that was. Null if it may lie in a gap.';


--
-- Name: sessions; Type: TABLE; Schema: worldd; Owner: -
--

CREATE TABLE worldd.sessions (
    seq bigint NOT NULL,
    account text NOT NULL COLLATE pg_catalog."C",
    "character" text NOT NULL COLLATE pg_catalog."C",
    started_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone
)
WITH (fillfactor='90');


--
-- Name: TABLE sessions; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON TABLE worldd.sessions IS 'Every login. It lasts over reconnections, until the character leaves or the account logs in again.';


--
-- Name: COLUMN sessions.ended_at; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON COLUMN worldd.sessions.ended_at IS 'Null while it lasts. For one that reaches into a gap, the start of the gap.';


--
-- Name: sink; Type: TABLE; Schema: worldd; Owner: -
--

CREATE TABLE worldd.sink (
    one boolean DEFAULT true NOT NULL,
    world text NOT NULL,
    timeline text NOT NULL,
    generation bigint NOT NULL,
    seq bigint NOT NULL,
    at timestamp with time zone,
    state_seq bigint NOT NULL,
    origin bigint NOT NULL,
    CONSTRAINT sink_one_check CHECK (one)
);


--
-- Name: TABLE sink; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON TABLE worldd.sink IS 'How far the other tables have got. It moves in the same transaction as they do.';


--
-- Name: COLUMN sink.state_seq; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON COLUMN worldd.sink.state_seq IS 'While seq is below this, the state tables stand at this seq and history is being filled in. -1 while a take-over has yet to load them.';


--
-- Name: COLUMN sink.origin; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON COLUMN worldd.sink.origin IS 'Tells the histories of two copies of a data directory apart.';


--
-- Name: daily_active; Type: VIEW; Schema: worldd; Owner: -
--

CREATE VIEW worldd.daily_active AS
 SELECT (day.day)::date AS day,
    count(DISTINCT session.account) AS accounts,
    count(*) FILTER (WHERE (session.started >= day.day)) AS logins,
    sum((LEAST(session.ended, (day.day + '1 day'::interval)) - GREATEST(session.started, day.day))) AS played
   FROM ( SELECT sessions.account,
            (sessions.started_at AT TIME ZONE 'UTC'::text) AS started,
            (GREATEST(sessions.started_at, COALESCE(sessions.ended_at, ( SELECT sink.at
                   FROM worldd.sink))) AT TIME ZONE 'UTC'::text) AS ended
           FROM worldd.sessions) session,
    LATERAL generate_series(date_trunc('day'::text, session.started), session.ended, '1 day'::interval) day(day)
  GROUP BY day.day;


--
-- Name: VIEW daily_active; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON VIEW worldd.daily_active IS 'The accounts that played on each UTC day. A session over midnight counts on both days, and is a login on the first.';


--
-- Name: documents; Type: TABLE; Schema: worldd; Owner: -
--

CREATE TABLE worldd.documents (
    account text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    value jsonb NOT NULL
)
WITH (fillfactor='80');


--
-- Name: epochs; Type: TABLE; Schema: worldd; Owner: -
--

CREATE TABLE worldd.epochs (
    first_seq bigint NOT NULL,
    origin bigint NOT NULL
);


--
-- Name: TABLE epochs; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON TABLE worldd.epochs IS 'Where each leader began to write. A restored world tells by it how much of the history is its own past.';


--
-- Name: flows; Type: TABLE; Schema: worldd; Owner: -
--

CREATE TABLE worldd.flows (
    currency text NOT NULL COLLATE pg_catalog."C",
    hour timestamp with time zone NOT NULL,
    reason text NOT NULL,
    minted numeric NOT NULL,
    burned numeric NOT NULL
)
WITH (fillfactor='80');


--
-- Name: TABLE flows; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON TABLE worldd.flows IS 'The mints and burns of ledger, summed by hour and reason.';


--
-- Name: gap_balances; Type: TABLE; Schema: worldd; Owner: -
--

CREATE TABLE worldd.gap_balances (
    account text NOT NULL COLLATE pg_catalog."C",
    container text NOT NULL COLLATE pg_catalog."C",
    currency text NOT NULL COLLATE pg_catalog."C",
    gap bigint NOT NULL,
    amount numeric NOT NULL
);


--
-- Name: TABLE gap_balances; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON TABLE worldd.gap_balances IS 'By how much each balance changed within the gap that has this first_seq.';


--
-- Name: gaps; Type: TABLE; Schema: worldd; Owner: -
--

CREATE TABLE worldd.gaps (
    first_seq bigint NOT NULL,
    last_seq bigint NOT NULL,
    ended_at timestamp with time zone NOT NULL
);


--
-- Name: TABLE gaps; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON TABLE worldd.gaps IS 'Events that ledger and item_history lack, since the journal no longer had them.';


--
-- Name: COLUMN gaps.last_seq; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON COLUMN worldd.gaps.last_seq IS 'Below first_seq for a take-over that lost nothing.';


--
-- Name: items; Type: TABLE; Schema: worldd; Owner: -
--

CREATE TABLE worldd.items (
    id bigint NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    quantity bigint NOT NULL,
    account text NOT NULL COLLATE pg_catalog."C",
    container text NOT NULL COLLATE pg_catalog."C",
    slot text COLLATE pg_catalog."C",
    attrs jsonb NOT NULL
);


--
-- Name: leaderboard; Type: VIEW; Schema: worldd; Owner: -
--

CREATE VIEW worldd.leaderboard AS
 SELECT d.name AS document,
    member.key AS field,
    d.account,
    (member.value)::numeric AS score,
    ( SELECT a.name
           FROM worldd.accounts a
          WHERE (a.account = d.account)) AS name
   FROM worldd.documents d,
    LATERAL jsonb_each(
        CASE jsonb_typeof(d.value)
            WHEN 'object'::text THEN d.value
            ELSE jsonb_build_object('', d.value)
        END) member(key, value)
  WHERE (jsonb_typeof(member.value) = 'number'::text);


--
-- Name: VIEW leaderboard; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON VIEW worldd.leaderboard IS 'Each number at the top level of each document. A document that is itself a number has the field ''''.';


--
-- Name: ledger; Type: TABLE; Schema: worldd; Owner: -
--

CREATE TABLE worldd.ledger (
    seq bigint NOT NULL,
    tx_seq bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    tx_key text COLLATE pg_catalog."C",
    reason text NOT NULL,
    actor text NOT NULL,
    meta jsonb,
    from_account text COLLATE pg_catalog."C",
    from_container text COLLATE pg_catalog."C",
    to_account text COLLATE pg_catalog."C",
    to_container text COLLATE pg_catalog."C",
    currency text NOT NULL COLLATE pg_catalog."C",
    amount bigint NOT NULL
);


--
-- Name: TABLE ledger; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON TABLE worldd.ledger IS 'Every mint (from_account is null), burn (to_account is null) and transfer.';


--
-- Name: lost_accounts; Type: TABLE; Schema: worldd; Owner: -
--

CREATE TABLE worldd.lost_accounts (
    account text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: TABLE lost_accounts; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON TABLE worldd.lost_accounts IS 'Hibernated accounts whose blobs were missing or altered at the last load. The tables lack what they hold.';


--
-- Name: money_supply; Type: VIEW; Schema: worldd; Owner: -
--

CREATE VIEW worldd.money_supply AS
 SELECT flow.currency,
    flow.hour,
    sum(flow.minted) AS minted,
    sum(flow.burned) AS burned,
    sum(flow.unrecorded) AS unrecorded,
    sum(sum(((flow.minted - flow.burned) + flow.unrecorded))) OVER (PARTITION BY flow.currency ORDER BY flow.hour) AS supply
   FROM ( SELECT flows.currency,
            flows.hour,
            flows.minted,
            flows.burned,
            0 AS unrecorded
           FROM worldd.flows
        UNION ALL
         SELECT change.currency,
            date_trunc('hour'::text, gaps.ended_at, 'UTC'::text) AS date_trunc,
            0,
            0,
            change.amount
           FROM (( SELECT gap_balances.gap,
                    gap_balances.currency,
                    sum(gap_balances.amount) AS amount
                   FROM worldd.gap_balances
                  GROUP BY gap_balances.gap, gap_balances.currency) change
             JOIN worldd.gaps ON ((gaps.first_seq = change.gap)))) flow
  GROUP BY flow.currency, flow.hour;


--
-- Name: VIEW money_supply; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON VIEW worldd.money_supply IS 'The supply at the end of each hour in which it changed. unrecorded is its change within a gap.';


--
-- Name: reconciliation; Type: VIEW; Schema: worldd; Owner: -
--

CREATE VIEW worldd.reconciliation AS
 SELECT part.account,
    part.container,
    part.currency,
    sum(part.balance) AS balance,
    sum(part.ledger) AS ledger,
    sum(part.unrecorded) AS unrecorded,
    ((sum(part.balance) - sum(part.ledger)) - sum(part.unrecorded)) AS difference
   FROM ( SELECT balances.account,
            balances.container,
            balances.currency,
            balances.amount AS balance,
            (0)::bigint AS ledger,
            (0)::numeric AS unrecorded
           FROM worldd.balances
        UNION ALL
         SELECT ledger.to_account,
            ledger.to_container,
            ledger.currency,
            0,
            ledger.amount,
            0
           FROM worldd.ledger
          WHERE (ledger.to_account IS NOT NULL)
        UNION ALL
         SELECT ledger.from_account,
            ledger.from_container,
            ledger.currency,
            0,
            (- ledger.amount),
            0
           FROM worldd.ledger
          WHERE (ledger.from_account IS NOT NULL)
        UNION ALL
         SELECT gap_balances.account,
            gap_balances.container,
            gap_balances.currency,
            0,
            0,
            gap_balances.amount
           FROM worldd.gap_balances) part
  GROUP BY part.account, part.container, part.currency;


--
-- Name: VIEW reconciliation; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON VIEW worldd.reconciliation IS 'Each balance beside the sum of its ledger rows. The difference is always 0.';


--
-- Name: richest_holders; Type: VIEW; Schema: worldd; Owner: -
--

CREATE VIEW worldd.richest_holders AS
 SELECT held.currency,
    held.account,
    held.amount,
    ( SELECT a.name
           FROM worldd.accounts a
          WHERE (a.account = held.account)) AS name
   FROM ( SELECT balances.currency,
            balances.account,
            sum(balances.amount) AS amount
           FROM worldd.balances
          GROUP BY balances.currency, balances.account) held
  WHERE (NOT (held.account IN ( SELECT accounts.account
           FROM worldd.accounts
          WHERE accounts.system)));


--
-- Name: VIEW richest_holders; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON VIEW worldd.richest_holders IS 'What each account has in all its containers, without system accounts. Order it by amount.';


--
-- Name: schema_migrations; Type: TABLE; Schema: worldd; Owner: -
--

CREATE TABLE worldd.schema_migrations (
    version bigint NOT NULL,
    dirty boolean NOT NULL
);


--
-- Name: sources_and_sinks; Type: VIEW; Schema: worldd; Owner: -
--

CREATE VIEW worldd.sources_and_sinks AS
 SELECT flows.currency,
    ((flows.hour AT TIME ZONE 'UTC'::text))::date AS day,
    flows.reason,
    sum(flows.minted) AS minted,
    sum(flows.burned) AS burned,
    sum((flows.minted - flows.burned)) AS net
   FROM worldd.flows
  GROUP BY flows.currency, (((flows.hour AT TIME ZONE 'UTC'::text))::date), flows.reason;


--
-- Name: VIEW sources_and_sinks; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON VIEW worldd.sources_and_sinks IS 'Where each currency comes from and where it goes, by UTC day and reason.';


--
-- Name: structures; Type: TABLE; Schema: worldd; Owner: -
--

CREATE TABLE worldd.structures (
    entity bigint NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    x integer NOT NULL,
    z integer NOT NULL,
    width integer NOT NULL,
    depth integer NOT NULL,
    wall boolean NOT NULL,
    account text COLLATE pg_catalog."C",
    built_at timestamp with time zone
);


--
-- Name: TABLE structures; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON TABLE worldd.structures IS 'What stands in the open world, from its first cell on, and who built it.';


--
-- Name: terrain_edits; Type: TABLE; Schema: worldd; Owner: -
--

CREATE TABLE worldd.terrain_edits (
    x integer NOT NULL,
    z integer NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    height integer NOT NULL,
    wall boolean NOT NULL,
    account text COLLATE pg_catalog."C",
    edited_at timestamp with time zone
);


--
-- Name: TABLE terrain_edits; Type: COMMENT; Schema: worldd; Owner: -
--

COMMENT ON TABLE worldd.terrain_edits IS 'The cells of the open world that differ from its map, and who last edited each. x and z count cells, and height millimetres.';


--
-- Name: blobs; Type: TABLE; Schema: worldd_vault; Owner: -
--

CREATE TABLE worldd_vault.blobs (
    timeline text NOT NULL COLLATE pg_catalog."C",
    account text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    sum bytea NOT NULL,
    blob bytea NOT NULL,
    origin bigint NOT NULL,
    released_seq bigint
);


--
-- Name: COLUMN blobs.seq; Type: COMMENT; Schema: worldd_vault; Owner: -
--

COMMENT ON COLUMN worldd_vault.blobs.seq IS 'The event that hibernated the account.';


--
-- Name: COLUMN blobs.origin; Type: COMMENT; Schema: worldd_vault; Owner: -
--

COMMENT ON COLUMN worldd_vault.blobs.origin IS 'Tells the histories of two copies of a data directory apart.';


--
-- Name: COLUMN blobs.released_seq; Type: COMMENT; Schema: worldd_vault; Owner: -
--

COMMENT ON COLUMN worldd_vault.blobs.released_seq IS 'A seq by which the account had woken. The row goes once that has left the journal.';


--
-- Name: schema_migrations; Type: TABLE; Schema: worldd_vault; Owner: -
--

CREATE TABLE worldd_vault.schema_migrations (
    version bigint NOT NULL,
    dirty boolean NOT NULL
);


--
-- Data for Name: accounts; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.accounts (account, name, system, frozen, hibernated, created_at, deleted_at) FROM stdin;
bot-1	Perwen	f	f	f	2026-12-29 06:59:29.032562+00	\N
bot-2	Verwyn	f	f	f	2026-12-29 06:59:29.032562+00	\N
bot-3	Isith	f	f	f	2026-12-29 06:59:29.032562+00	\N
bot-4	Linora	f	f	f	2026-12-29 06:59:29.032562+00	\N
bot-5	Quina	f	f	f	2026-12-29 06:59:29.032562+00	\N
kit.auction	\N	t	f	f	2026-12-29 06:59:39.809928+00	\N
Zoë	Zoë	f	f	t	2026-12-29 06:59:28.984971+00	\N
bot-0	Delis	f	f	t	2026-12-29 06:59:29.032562+00	\N
\.


--
-- Data for Name: balances; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.balances (account, container, currency, amount) FROM stdin;
Zoë		gems	9007199254740993
bot-1		gems	10
bot-2		gems	10
bot-3		gems	10
bot-4		gems	10
bot-4	mail.1	gold	3
bot-0		gems	5
bot-5		gems	5
bot-1	mail.2	gold	1
bot-3		gold	4
bot-2	mail.2	gold	2
bot-5		gold	40
bot-4		gold	23
bot-0		gold	27
bot-2		gold	36
kit.auction	listing.1	gold	1
bot-1		gold	49
\.


--
-- Data for Name: characters; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.characters (account, "character", entity, online, zone, x, y, z, seen_at) FROM stdin;
bot-0	main	62	f	west	152376	0	148126	2026-12-29 06:59:44.687518+00
bot-1	main	64	f	west	150108	0	122801	2026-12-29 06:59:44.687518+00
bot-2	main	65	f	west	154477	0	159515	2026-12-29 06:59:44.687518+00
bot-3	main	63	f	west	151305	0	152924	2026-12-29 06:59:44.687518+00
bot-4	main	1	f	west	154190	0	122577	2026-12-29 06:59:44.68566+00
bot-5	main	66	f	west	147042	0	122000	2026-12-29 06:59:44.687518+00
\.


--
-- Data for Name: documents; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.documents (account, name, version, value) FROM stdin;
Zoë	quests	1	[1, 2.5]
bot-0	realm.welcomed	3	true
bot-1	realm.welcomed	5	true
bot-2	realm.welcomed	6	true
bot-3	realm.welcomed	4	true
bot-4	realm.welcomed	2	true
bot-5	realm.welcomed	7	true
bot-1	mail.from.fa27cd75a42ceaba36082648714a6a91cf06128bb0967da567360aab69c5857d	12	1
bot-4	mail.1	25	{"id": "1", "body": "", "from": "Verwyn", "sent": "2026-12-29T06:59:32.060847346Z", "sender": "bot-2", "expires": "2027-01-28T06:59:32.060847346Z", "subject": "A gift", "container": "mail.1"}
bot-4	mail.from	26	1
bot-4	mail.from.fa27cd75a42ceaba36082648714a6a91cf06128bb0967da567360aab69c5857d	27	1
bot-4	mail.page.0	23	["1"]
bot-4	mail	24	{"last": "1", "count": 1, "pages": ["0"]}
bot-5	mail.page.0	61	["1", "2", "3", "4"]
bot-5	mail	62	{"last": "5", "count": 4, "pages": ["0"]}
bot-5	mail.from.063ad802912d36333ba616dcd9a2c4799a092d6bd00b61fb365c35a3ddbbd467	32	1
bot-5	gacha.moonwell	56	0
bot-3	mail	63	{"last": "1", "count": 0, "pages": []}
bot-5	auction.listings	64	1
bot-5	mail.from.fa27cd75a42ceaba36082648714a6a91cf06128bb0967da567360aab69c5857d	37	2
bot-2	mail.1	73	{"id": "1", "body": "", "from": "Perwen", "sent": "2026-12-29T06:59:36.807638648Z", "sender": "bot-1", "expires": "2027-01-28T06:59:36.807638648Z", "subject": "A gift", "container": ""}
bot-2	mail.from.d6c011e86b148bbdd17e69ad582bcb13ec73e79b39ac40451de26e4e8c6d82dc	43	1
bot-2	mail.page.0	74	["1", "2"]
bot-5	mail.from	47	4
bot-5	mail.from.d6c011e86b148bbdd17e69ad582bcb13ec73e79b39ac40451de26e4e8c6d82dc	48	1
bot-2	mail	75	{"last": "2", "count": 2, "pages": ["0"]}
bot-0	mail	54	{"last": "1", "count": 0, "pages": []}
bot-0	gacha.moonwell	49	1
bot-1	mail.1	55	{"id": "1", "body": "", "from": "Verwyn", "sent": "2026-12-29T06:59:30.7269434Z", "sender": "bot-2", "expires": "2027-01-28T06:59:30.7269434Z", "subject": "A gift", "container": ""}
kit.auction	listing.page.0	65	["1"]
kit.auction	listing	66	{"last": "1", "count": 1, "pages": ["0"]}
bot-1	mail.from	71	2
bot-1	mail.from.fa13ad352bc5d3c5affae79d3813d8f03969f193bb6c9e65c12bafb4cc816a60	72	1
bot-1	mail.page.0	68	["1", "2"]
bot-1	mail	69	{"last": "2", "count": 2, "pages": ["0"]}
bot-2	mail.from	77	2
bot-5	mail.4	79	{"id": "4", "body": "", "from": "Perwen", "sent": "2026-12-29T06:59:37.15235672Z", "sender": "bot-1", "expires": "2027-01-28T06:59:37.15235672Z", "subject": "A gift", "container": ""}
bot-5	mail.3	80	{"id": "3", "body": "", "from": "Verwyn", "sent": "2026-12-29T06:59:34.719166767Z", "sender": "bot-2", "expires": "2027-01-28T06:59:34.719166767Z", "subject": "A gift", "container": ""}
bot-5	mail.2	81	{"id": "2", "body": "", "from": "Linora", "sent": "2026-12-29T06:59:34.633507865Z", "sender": "bot-4", "expires": "2027-01-28T06:59:34.633507865Z", "subject": "A gift", "container": ""}
bot-5	mail.1	82	{"id": "1", "body": "", "from": "Verwyn", "sent": "2026-12-29T06:59:31.425584174Z", "sender": "bot-2", "expires": "2027-01-28T06:59:31.425584174Z", "subject": "A gift", "container": ""}
kit.auction	listing.1	83	{"id": "1", "bid": "1", "ends": "2026-12-29T07:59:39.80854824Z", "item": {"item": "31", "kind": "runeblade", "attrs": "{}", "quantity": "1"}, "least": "2", "price": "1", "bidder": "bot-0", "buyout": "3", "seller": "bot-5", "currency": "gold"}
bot-1	mail.2	70	{"id": "2", "body": "", "from": "Isith", "sent": "2026-12-29T06:59:40.180137038Z", "sender": "bot-3", "expires": "2027-01-28T06:59:40.180137038Z", "subject": "A gift", "container": "mail.2"}
bot-2	mail.from.063ad802912d36333ba616dcd9a2c4799a092d6bd00b61fb365c35a3ddbbd467	78	1
bot-2	mail.2	76	{"id": "2", "body": "", "from": "Linora", "sent": "2026-12-29T06:59:42.289521383Z", "sender": "bot-4", "expires": "2027-01-28T06:59:42.289521383Z", "subject": "A gift", "container": "mail.2"}
\.


--
-- Data for Name: epochs; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.epochs (first_seq, origin) FROM stdin;
1	1798527568948867
\.


--
-- Data for Name: flows; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.flows (currency, hour, reason, minted, burned) FROM stdin;
gems	2026-12-29 06:00:00+00	login	60	0
gems	2026-12-29 06:00:00+00	store	9007199254740993	0
gold	2026-12-29 06:00:00+00	login	150	0
gold	2026-12-29 06:00:00+00	shop.buy	0	30
gold	2026-12-29 06:00:00+00	shop.sell	6	0
gems	2026-12-29 06:00:00+00	gacha.pull	0	10
gold	2026-12-29 06:00:00+00	mail.send	0	10
gold	2026-12-29 06:00:00+00	mobs.loot	63	0
gold	2026-12-29 06:00:00+00		7	0
\.


--
-- Data for Name: gap_balances; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.gap_balances (account, container, currency, gap, amount) FROM stdin;
\.


--
-- Data for Name: gaps; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.gaps (first_seq, last_seq, ended_at) FROM stdin;
\.


--
-- Data for Name: item_history; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.item_history (seq, tx_seq, at, tx_key, reason, actor, meta, from_account, from_container, to_account, to_container, item, kind, quantity, action, related_item, attrs) FROM stdin;
169	171	2026-12-29 06:59:28.984971+00	receipt-1	store	admin	\N	\N	\N	Zoë		1	sword	1	create	\N	{"name": "<Sting>"}
189	190	2026-12-29 06:59:29.086403+00	\N	login	player/bot-4	\N	\N	\N	bot-4		2	potion	3	create	\N	{}
618	619	2026-12-29 06:59:29.111127+00	\N	login	player/bot-0	\N	\N	\N	bot-0		3	potion	3	create	\N	{}
630	631	2026-12-29 06:59:29.111127+00	\N	login	player/bot-3	\N	\N	\N	bot-3		4	potion	3	create	\N	{}
642	643	2026-12-29 06:59:29.111127+00	\N	login	player/bot-1	\N	\N	\N	bot-1		5	potion	3	create	\N	{}
654	655	2026-12-29 06:59:29.113975+00	\N	login	player/bot-2	\N	\N	\N	bot-2		6	potion	3	create	\N	{}
666	667	2026-12-29 06:59:29.113975+00	\N	login	player/bot-5	\N	\N	\N	bot-5		7	potion	3	create	\N	{}
730	734	2026-12-29 06:59:30.05875+00	\N	mobs.loot	player/bot-5	\N	\N	\N	bot-5		8	sword	1	create	\N	{}
731	734	2026-12-29 06:59:30.05875+00	\N	mobs.loot	player/bot-5	\N	\N	\N	bot-5		9	pelt	1	create	\N	{}
744	748	2026-12-29 06:59:30.256535+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		10	sword	1	create	\N	{}
745	748	2026-12-29 06:59:30.256535+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		11	pelt	1	create	\N	{}
776	778	2026-12-29 06:59:30.728668+00	\N	mail.send	player/bot-2	\N	bot-2		bot-1	mail.1	12	potion	1	split	6	\N
805	806	2026-12-29 06:59:31.18675+00	\N	shop.buy	player/bot-3	\N	\N	\N	bot-3		13	cap	1	create	\N	{}
817	819	2026-12-29 06:59:31.336016+00	\N	shop.sell	player/bot-0	\N	bot-0		\N	\N	3	potion	3	destroy	\N	\N
823	824	2026-12-29 06:59:31.385448+00	\N	shop.buy	player/bot-0	\N	\N	\N	bot-0		14	ether	1	create	\N	{}
833	835	2026-12-29 06:59:31.426669+00	\N	mail.send	player/bot-2	\N	bot-2		bot-5	mail.1	15	potion	1	split	6	\N
876	878	2026-12-29 06:59:31.769551+00	\N	mail.send	player/bot-0	\N	bot-0		bot-3	mail.1	14	ether	1	move	\N	\N
880	884	2026-12-29 06:59:31.81175+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		16	sword	1	create	\N	{}
881	884	2026-12-29 06:59:31.81175+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		17	pelt	1	create	\N	{}
905	907	2026-12-29 06:59:32.061967+00	\N	mail.send	player/bot-2	\N	bot-2		bot-4	mail.1	6	potion	1	move	\N	\N
933	937	2026-12-29 06:59:32.466713+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		18	sword	1	create	\N	{}
934	937	2026-12-29 06:59:32.466713+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		11	pelt	1	top_up	\N	\N
1012	1016	2026-12-29 06:59:33.437777+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		19	sword	1	create	\N	{}
1013	1016	2026-12-29 06:59:33.437777+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		17	pelt	1	top_up	\N	\N
1044	1049	2026-12-29 06:59:33.871292+00	\N	trade.accept	player/bot-5	\N	bot-5		bot-4		9	pelt	1	move	\N	\N
1046	1049	2026-12-29 06:59:33.871292+00	\N	trade.accept	player/bot-5	\N	bot-4		bot-5		20	potion	1	split	2	\N
1107	1111	2026-12-29 06:59:34.296593+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		21	sword	1	create	\N	{}
1108	1111	2026-12-29 06:59:34.296593+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		11	pelt	1	top_up	\N	\N
1112	1116	2026-12-29 06:59:34.323177+00	\N	mobs.loot	player/bot-4	\N	\N	\N	bot-4		22	sword	1	create	\N	{}
1113	1116	2026-12-29 06:59:34.323177+00	\N	mobs.loot	player/bot-4	\N	\N	\N	bot-4		9	pelt	1	top_up	\N	\N
1145	1147	2026-12-29 06:59:34.634647+00	\N	mail.send	player/bot-4	\N	bot-4		bot-5	mail.2	23	pelt	1	split	9	\N
1159	1161	2026-12-29 06:59:34.720322+00	\N	mail.send	player/bot-2	\N	bot-2		bot-5	mail.3	16	sword	1	move	\N	\N
1223	1226	2026-12-29 06:59:35.585994+00	\N	mail.claim	player/bot-3	\N	bot-3	mail.1	bot-3		14	ether	1	move	\N	\N
1264	1269	2026-12-29 06:59:36.014628+00	\N	trade.accept	player/bot-4	\N	bot-4		bot-1		9	pelt	1	move	\N	\N
1266	1269	2026-12-29 06:59:36.014628+00	\N	trade.accept	player/bot-4	\N	bot-1		bot-4		10	sword	1	move	\N	\N
1325	1329	2026-12-29 06:59:36.628116+00	\N	mobs.loot	player/bot-5	\N	\N	\N	bot-5		24	sword	1	create	\N	{}
1326	1329	2026-12-29 06:59:36.628116+00	\N	mobs.loot	player/bot-5	\N	\N	\N	bot-5		25	pelt	1	create	\N	{}
1353	1355	2026-12-29 06:59:36.808789+00	\N	mail.send	player/bot-1	\N	bot-1		bot-2	mail.1	9	pelt	1	move	\N	\N
1396	1398	2026-12-29 06:59:37.153957+00	\N	mail.send	player/bot-1	\N	bot-1		bot-5	mail.4	26	pelt	1	split	11	\N
1403	1407	2026-12-29 06:59:37.258825+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		27	sword	1	create	\N	{}
1404	1407	2026-12-29 06:59:37.258825+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		17	pelt	1	top_up	\N	\N
1442	1444	2026-12-29 06:59:37.73889+00	\N	gear.equip	player/bot-1	\N	bot-1		bot-1	gear	18	sword	1	move	\N	\N
1508	1511	2026-12-29 06:59:38.491018+00	\N	mobs.loot	player/bot-5	\N	\N	\N	bot-5		28	sword	1	create	\N	{}
1523	1531	2026-12-29 06:59:38.626112+00	\N	gacha.pull	player/bot-0	\N	\N	\N	bot-0	mail.1	29	ore	5	create	\N	{}
1524	1531	2026-12-29 06:59:38.626112+00	\N	gacha.pull	player/bot-0	\N	bot-0	mail.1	bot-0		29	ore	5	move	\N	\N
1553	1556	2026-12-29 06:59:38.886927+00	\N	mail.claim	player/bot-1	\N	bot-1	mail.1	bot-1		12	potion	1	merge	5	\N
1597	1601	2026-12-29 06:59:39.3725+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		30	sword	1	create	\N	{}
1598	1601	2026-12-29 06:59:39.3725+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		17	pelt	1	top_up	\N	\N
1611	1619	2026-12-29 06:59:39.42368+00	\N	gacha.pull	player/bot-5	\N	\N	\N	bot-5	mail.5	31	runeblade	1	create	\N	{}
1612	1619	2026-12-29 06:59:39.42368+00	\N	gacha.pull	player/bot-5	\N	bot-5	mail.5	bot-5		31	runeblade	1	move	\N	\N
1656	1659	2026-12-29 06:59:39.809928+00	\N	auction.sell	player/bot-5	\N	bot-5		kit.auction	listing.1	31	runeblade	1	move	\N	\N
1685	1687	2026-12-29 06:59:40.188527+00	\N	mail.send	player/bot-3	\N	bot-3		bot-1	mail.2	32	potion	1	split	4	\N
1768	1772	2026-12-29 06:59:41.053653+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		33	sword	1	create	\N	{}
1769	1772	2026-12-29 06:59:41.053653+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		11	pelt	1	top_up	\N	\N
1775	1779	2026-12-29 06:59:41.129089+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		34	sword	1	create	\N	{}
1776	1779	2026-12-29 06:59:41.129089+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		17	pelt	1	top_up	\N	\N
1811	1814	2026-12-29 06:59:41.536319+00	\N	mail.claim	player/bot-2	\N	bot-2	mail.1	bot-2		9	pelt	1	merge	17	\N
1899	1904	2026-12-29 06:59:42.252422+00	\N	trade.accept	player/bot-5	\N	bot-5		bot-1		20	potion	1	move	\N	\N
1901	1904	2026-12-29 06:59:42.252422+00	\N	trade.accept	player/bot-5	\N	bot-1		bot-5		35	pelt	1	split	11	\N
1915	1917	2026-12-29 06:59:42.290615+00	\N	mail.send	player/bot-4	\N	bot-4		bot-2	mail.2	36	potion	1	split	2	\N
1922	1925	2026-12-29 06:59:42.437969+00	\N	mobs.loot	player/bot-0	\N	\N	\N	bot-0		37	sword	1	create	\N	{}
1936	1940	2026-12-29 06:59:42.617226+00	\N	mobs.loot	player/bot-4	\N	\N	\N	bot-4		38	sword	1	create	\N	{}
1937	1940	2026-12-29 06:59:42.617226+00	\N	mobs.loot	player/bot-4	\N	\N	\N	bot-4		39	pelt	1	create	\N	{}
1945	1947	2026-12-29 06:59:42.729353+00	\N	gear.equip	player/bot-2	\N	bot-2		bot-2	gear	30	sword	1	move	\N	\N
1985	1987	2026-12-29 06:59:43.147995+00	\N	craft.make	player/bot-2	\N	bot-2		\N	\N	17	pelt	5	destroy	\N	\N
1986	1987	2026-12-29 06:59:43.147995+00	\N	craft.make	player/bot-2	\N	\N	\N	bot-2		40	jerkin	1	create	\N	{}
2003	2006	2026-12-29 06:59:43.287426+00	\N	mail.claim	player/bot-5	\N	bot-5	mail.4	bot-5		26	pelt	1	merge	25	\N
2007	2010	2026-12-29 06:59:43.33322+00	\N	mobs.loot	player/bot-0	\N	\N	\N	bot-0		41	sword	1	create	\N	{}
2013	2016	2026-12-29 06:59:43.336125+00	\N	mail.claim	player/bot-5	\N	bot-5	mail.3	bot-5		16	sword	1	move	\N	\N
2021	2024	2026-12-29 06:59:43.386349+00	\N	mail.claim	player/bot-5	\N	bot-5	mail.2	bot-5		23	pelt	1	merge	35	\N
2028	2031	2026-12-29 06:59:43.436408+00	\N	mail.claim	player/bot-5	\N	bot-5	mail.1	bot-5		15	potion	1	merge	7	\N
2070	2073	2026-12-29 06:59:43.869102+00	\N	mobs.loot	player/bot-4	\N	\N	\N	bot-4		42	sword	1	create	\N	{}
2118	2120	2026-12-29 06:59:44.353543+00	\N	gear.equip	player/bot-3	\N	bot-3		bot-3	gear	13	cap	1	move	\N	\N
2149	2152	2026-12-29 06:59:44.597503+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		43	sword	1	create	\N	{}
\.


--
-- Data for Name: items; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.items (id, kind, quantity, account, container, slot, attrs) FROM stdin;
1	sword	1	Zoë		\N	{"name": "<Sting>"}
8	sword	1	bot-5		\N	{}
6	potion	1	bot-4	mail.1	\N	{}
19	sword	1	bot-2		\N	{}
21	sword	1	bot-1		\N	{}
22	sword	1	bot-4		\N	{}
14	ether	1	bot-3		\N	{}
10	sword	1	bot-4		\N	{}
24	sword	1	bot-5		\N	{}
27	sword	1	bot-2		\N	{}
18	sword	1	bot-1	gear	main_hand	{}
28	sword	1	bot-5		\N	{}
29	ore	5	bot-0		\N	{}
5	potion	4	bot-1		\N	{}
31	runeblade	1	kit.auction	listing.1	\N	{}
32	potion	1	bot-1	mail.2	\N	{}
4	potion	2	bot-3		\N	{}
33	sword	1	bot-1		\N	{}
34	sword	1	bot-2		\N	{}
36	potion	1	bot-2	mail.2	\N	{}
2	potion	1	bot-4		\N	{}
11	pelt	2	bot-1		\N	{}
20	potion	1	bot-1		\N	{}
37	sword	1	bot-0		\N	{}
38	sword	1	bot-4		\N	{}
39	pelt	1	bot-4		\N	{}
30	sword	1	bot-2	gear	main_hand	{}
17	pelt	1	bot-2		\N	{}
40	jerkin	1	bot-2		\N	{}
25	pelt	2	bot-5		\N	{}
16	sword	1	bot-5		\N	{}
35	pelt	2	bot-5		\N	{}
41	sword	1	bot-0		\N	{}
7	potion	4	bot-5		\N	{}
42	sword	1	bot-4		\N	{}
13	cap	1	bot-3	gear	head	{}
43	sword	1	bot-2		\N	{}
\.


--
-- Data for Name: ledger; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.ledger (seq, tx_seq, at, tx_key, reason, actor, meta, from_account, from_container, to_account, to_container, currency, amount) FROM stdin;
168	171	2026-12-29 06:59:28.984971+00	receipt-1	store	admin	\N	\N	\N	Zoë		gems	9007199254740993
187	190	2026-12-29 06:59:29.086403+00	\N	login	player/bot-4	\N	\N	\N	bot-4		gems	10
188	190	2026-12-29 06:59:29.086403+00	\N	login	player/bot-4	\N	\N	\N	bot-4		gold	25
616	619	2026-12-29 06:59:29.111127+00	\N	login	player/bot-0	\N	\N	\N	bot-0		gems	10
617	619	2026-12-29 06:59:29.111127+00	\N	login	player/bot-0	\N	\N	\N	bot-0		gold	25
628	631	2026-12-29 06:59:29.111127+00	\N	login	player/bot-3	\N	\N	\N	bot-3		gems	10
629	631	2026-12-29 06:59:29.111127+00	\N	login	player/bot-3	\N	\N	\N	bot-3		gold	25
640	643	2026-12-29 06:59:29.111127+00	\N	login	player/bot-1	\N	\N	\N	bot-1		gems	10
641	643	2026-12-29 06:59:29.111127+00	\N	login	player/bot-1	\N	\N	\N	bot-1		gold	25
652	655	2026-12-29 06:59:29.113975+00	\N	login	player/bot-2	\N	\N	\N	bot-2		gems	10
653	655	2026-12-29 06:59:29.113975+00	\N	login	player/bot-2	\N	\N	\N	bot-2		gold	25
664	667	2026-12-29 06:59:29.113975+00	\N	login	player/bot-5	\N	\N	\N	bot-5		gems	10
665	667	2026-12-29 06:59:29.113975+00	\N	login	player/bot-5	\N	\N	\N	bot-5		gold	25
732	734	2026-12-29 06:59:30.05875+00	\N	mobs.loot	player/bot-5	\N	\N	\N	bot-5		gold	3
746	748	2026-12-29 06:59:30.256535+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		gold	6
775	778	2026-12-29 06:59:30.728668+00	\N	mail.send	player/bot-2	\N	bot-2		bot-1	mail.1	gold	3
777	778	2026-12-29 06:59:30.728668+00	\N	mail.send	player/bot-2	\N	bot-2		\N	\N	gold	1
804	806	2026-12-29 06:59:31.18675+00	\N	shop.buy	player/bot-3	\N	bot-3		\N	\N	gold	20
818	819	2026-12-29 06:59:31.336016+00	\N	shop.sell	player/bot-0	\N	\N	\N	bot-0		gold	6
822	824	2026-12-29 06:59:31.385448+00	\N	shop.buy	player/bot-0	\N	bot-0		\N	\N	gold	10
832	835	2026-12-29 06:59:31.426669+00	\N	mail.send	player/bot-2	\N	bot-2		bot-5	mail.1	gold	2
834	835	2026-12-29 06:59:31.426669+00	\N	mail.send	player/bot-2	\N	bot-2		\N	\N	gold	1
875	878	2026-12-29 06:59:31.769551+00	\N	mail.send	player/bot-0	\N	bot-0		bot-3	mail.1	gold	1
877	878	2026-12-29 06:59:31.769551+00	\N	mail.send	player/bot-0	\N	bot-0		\N	\N	gold	1
882	884	2026-12-29 06:59:31.81175+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		gold	6
904	907	2026-12-29 06:59:32.061967+00	\N	mail.send	player/bot-2	\N	bot-2		bot-4	mail.1	gold	3
906	907	2026-12-29 06:59:32.061967+00	\N	mail.send	player/bot-2	\N	bot-2		\N	\N	gold	1
935	937	2026-12-29 06:59:32.466713+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		gold	2
1014	1016	2026-12-29 06:59:33.437777+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		gold	3
1043	1049	2026-12-29 06:59:33.871292+00	\N	trade.accept	player/bot-5	\N	bot-5		bot-4		gold	2
1045	1049	2026-12-29 06:59:33.871292+00	\N	trade.accept	player/bot-5	\N	bot-4		bot-5		gold	3
1109	1111	2026-12-29 06:59:34.296593+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		gold	4
1114	1116	2026-12-29 06:59:34.323177+00	\N	mobs.loot	player/bot-4	\N	\N	\N	bot-4		gold	4
1144	1147	2026-12-29 06:59:34.634647+00	\N	mail.send	player/bot-4	\N	bot-4		bot-5	mail.2	gold	3
1146	1147	2026-12-29 06:59:34.634647+00	\N	mail.send	player/bot-4	\N	bot-4		\N	\N	gold	1
1158	1161	2026-12-29 06:59:34.720322+00	\N	mail.send	player/bot-2	\N	bot-2		bot-5	mail.3	gold	2
1160	1161	2026-12-29 06:59:34.720322+00	\N	mail.send	player/bot-2	\N	bot-2		\N	\N	gold	1
1222	1226	2026-12-29 06:59:35.585994+00	\N	mail.claim	player/bot-3	\N	bot-3	mail.1	bot-3		gold	1
1263	1269	2026-12-29 06:59:36.014628+00	\N	trade.accept	player/bot-4	\N	bot-4		bot-1		gold	3
1265	1269	2026-12-29 06:59:36.014628+00	\N	trade.accept	player/bot-4	\N	bot-1		bot-4		gold	1
1327	1329	2026-12-29 06:59:36.628116+00	\N	mobs.loot	player/bot-5	\N	\N	\N	bot-5		gold	2
1352	1355	2026-12-29 06:59:36.808789+00	\N	mail.send	player/bot-1	\N	bot-1		bot-2	mail.1	gold	3
1354	1355	2026-12-29 06:59:36.808789+00	\N	mail.send	player/bot-1	\N	bot-1		\N	\N	gold	1
1395	1398	2026-12-29 06:59:37.153957+00	\N	mail.send	player/bot-1	\N	bot-1		bot-5	mail.4	gold	2
1397	1398	2026-12-29 06:59:37.153957+00	\N	mail.send	player/bot-1	\N	bot-1		\N	\N	gold	1
1405	1407	2026-12-29 06:59:37.258825+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		gold	2
1509	1511	2026-12-29 06:59:38.491018+00	\N	mobs.loot	player/bot-5	\N	\N	\N	bot-5		gold	2
1516	1531	2026-12-29 06:59:38.626112+00	\N	gacha.pull	player/bot-0	\N	bot-0		\N	\N	gems	5
1552	1556	2026-12-29 06:59:38.886927+00	\N	mail.claim	player/bot-1	\N	bot-1	mail.1	bot-1		gold	3
1599	1601	2026-12-29 06:59:39.3725+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		gold	5
1604	1619	2026-12-29 06:59:39.42368+00	\N	gacha.pull	player/bot-5	\N	bot-5		\N	\N	gems	5
1684	1687	2026-12-29 06:59:40.188527+00	\N	mail.send	player/bot-3	\N	bot-3		bot-1	mail.2	gold	1
1686	1687	2026-12-29 06:59:40.188527+00	\N	mail.send	player/bot-3	\N	bot-3		\N	\N	gold	1
1770	1772	2026-12-29 06:59:41.053653+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		gold	5
1777	1779	2026-12-29 06:59:41.129089+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		gold	2
1810	1814	2026-12-29 06:59:41.536319+00	\N	mail.claim	player/bot-2	\N	bot-2	mail.1	bot-2		gold	3
1898	1904	2026-12-29 06:59:42.252422+00	\N	trade.accept	player/bot-5	\N	bot-5		bot-1		gold	3
1900	1904	2026-12-29 06:59:42.252422+00	\N	trade.accept	player/bot-5	\N	bot-1		bot-5		gold	1
1914	1917	2026-12-29 06:59:42.290615+00	\N	mail.send	player/bot-4	\N	bot-4		bot-2	mail.2	gold	2
1916	1917	2026-12-29 06:59:42.290615+00	\N	mail.send	player/bot-4	\N	bot-4		\N	\N	gold	1
1923	1925	2026-12-29 06:59:42.437969+00	\N	mobs.loot	player/bot-0	\N	\N	\N	bot-0		gold	6
1938	1940	2026-12-29 06:59:42.617226+00	\N	mobs.loot	player/bot-4	\N	\N	\N	bot-4		gold	2
2002	2006	2026-12-29 06:59:43.287426+00	\N	mail.claim	player/bot-5	\N	bot-5	mail.4	bot-5		gold	2
2008	2010	2026-12-29 06:59:43.33322+00	\N	mobs.loot	player/bot-0	\N	\N	\N	bot-0		gold	3
2012	2016	2026-12-29 06:59:43.336125+00	\N	mail.claim	player/bot-5	\N	bot-5	mail.3	bot-5		gold	2
2020	2024	2026-12-29 06:59:43.386349+00	\N	mail.claim	player/bot-5	\N	bot-5	mail.2	bot-5		gold	3
2027	2031	2026-12-29 06:59:43.436408+00	\N	mail.claim	player/bot-5	\N	bot-5	mail.1	bot-5		gold	2
2071	2073	2026-12-29 06:59:43.869102+00	\N	mobs.loot	player/bot-4	\N	\N	\N	bot-4		gold	2
2145	2148	2026-12-29 06:59:44.586825+00	\N	auction.bid	player/bot-0	\N	bot-0		kit.auction	listing.1	gold	1
2150	2152	2026-12-29 06:59:44.597503+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		gold	4
2186	2186	2026-12-29 06:59:44.856725+00	3BFRKKUHYY4TU2EZMGSVJWAYUW		admin	\N	\N	\N	bot-1		gold	7
\.


--
-- Data for Name: lost_accounts; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.lost_accounts (account) FROM stdin;
\.


--
-- Data for Name: schema_migrations; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.schema_migrations (version, dirty) FROM stdin;
3	f
\.


--
-- Data for Name: sessions; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.sessions (seq, account, "character", started_at, ended_at) FROM stdin;
655	bot-2	main	2026-12-29 06:59:29.113975+00	2026-12-29 06:59:44.687518+00
667	bot-5	main	2026-12-29 06:59:29.113975+00	2026-12-29 06:59:44.687518+00
190	bot-4	main	2026-12-29 06:59:29.086403+00	2026-12-29 06:59:44.68566+00
619	bot-0	main	2026-12-29 06:59:29.111127+00	2026-12-29 06:59:44.687518+00
631	bot-3	main	2026-12-29 06:59:29.111127+00	2026-12-29 06:59:44.687518+00
643	bot-1	main	2026-12-29 06:59:29.111127+00	2026-12-29 06:59:44.687518+00
\.


--
-- Data for Name: sink; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.sink (one, world, timeline, generation, seq, at, state_seq, origin) FROM stdin;
t	demo	iuchhlgvxa5zpzg3	1798527569104582	2186	2026-12-29 06:59:44.856725+00	0	1798527568948867
\.


--
-- Data for Name: structures; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.structures (entity, kind, x, z, width, depth, wall, account, built_at) FROM stdin;
\.


--
-- Data for Name: terrain_edits; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.terrain_edits (x, z, kind, height, wall, account, edited_at) FROM stdin;
\.


--
-- Data for Name: blobs; Type: TABLE DATA; Schema: worldd_vault; Owner: -
--

COPY worldd_vault.blobs (timeline, account, seq, sum, blob, origin, released_seq) FROM stdin;
iuchhlgvxa5zpzg3	Zoë	2182	\\xc825941e985766a18bec1b41143bf4d1	\\x0100ab01045a6fc3ab047a6fc3ab010671756573747301075b312c322e355d0001000001008180808080808010010123010100127b226e616d65223a223c5374696e673e227d	1798527568948867	\N
iuchhlgvxa5zpzg3	bot-0	2183	\\x18ff22bec1188b175122ddab311ca486	\\x0100e4100544656c69730564656c6973030e67616368612e6d6f6f6e77656c6c310131046d61696c36217b22636f756e74223a302c226c617374223a2231222c227061676573223a5b5d7d0e7265616c6d2e77656c636f6d656403047472756501046d61696eba013e04776573741548f0cc1200bc8a126600cc0f00a27a0000f02e00220e61756374696f6e2e6372656469740506f6a5c889d8680b636861742e6372656469741a06d4d6c689d8680c636f6d6261742e73706565641108000000000000184009636f6f6c646f776e730f0d0200c60406737472696b65d60404676561720b01000b6d61696c2e6372656469740406a28ac789d868046e616d6501060544656c697306766974616c730d11c001c801c801c80107706c61796572730001001f020005011b031d1205082201042201	1798527568948867	\N
\.


--
-- Data for Name: schema_migrations; Type: TABLE DATA; Schema: worldd_vault; Owner: -
--

COPY worldd_vault.schema_migrations (version, dirty) FROM stdin;
1	f
\.


--
-- Name: accounts accounts_pkey; Type: CONSTRAINT; Schema: worldd; Owner: -
--

ALTER TABLE ONLY worldd.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (account);


--
-- Name: balances balances_pkey; Type: CONSTRAINT; Schema: worldd; Owner: -
--

ALTER TABLE ONLY worldd.balances
    ADD CONSTRAINT balances_pkey PRIMARY KEY (account, container, currency);


--
-- Name: characters characters_pkey; Type: CONSTRAINT; Schema: worldd; Owner: -
--

ALTER TABLE ONLY worldd.characters
    ADD CONSTRAINT characters_pkey PRIMARY KEY (account, "character");


--
-- Name: documents documents_pkey; Type: CONSTRAINT; Schema: worldd; Owner: -
--

ALTER TABLE ONLY worldd.documents
    ADD CONSTRAINT documents_pkey PRIMARY KEY (account, name);


--
-- Name: epochs epochs_pkey; Type: CONSTRAINT; Schema: worldd; Owner: -
--

ALTER TABLE ONLY worldd.epochs
    ADD CONSTRAINT epochs_pkey PRIMARY KEY (first_seq);


--
-- Name: flows flows_pkey; Type: CONSTRAINT; Schema: worldd; Owner: -
--

ALTER TABLE ONLY worldd.flows
    ADD CONSTRAINT flows_pkey PRIMARY KEY (currency, hour, reason);


--
-- Name: gap_balances gap_balances_pkey; Type: CONSTRAINT; Schema: worldd; Owner: -
--

ALTER TABLE ONLY worldd.gap_balances
    ADD CONSTRAINT gap_balances_pkey PRIMARY KEY (account, container, currency, gap);


--
-- Name: gaps gaps_pkey; Type: CONSTRAINT; Schema: worldd; Owner: -
--

ALTER TABLE ONLY worldd.gaps
    ADD CONSTRAINT gaps_pkey PRIMARY KEY (first_seq);


--
-- Name: item_history item_history_pkey; Type: CONSTRAINT; Schema: worldd; Owner: -
--

ALTER TABLE ONLY worldd.item_history
    ADD CONSTRAINT item_history_pkey PRIMARY KEY (seq);


--
-- Name: items items_pkey; Type: CONSTRAINT; Schema: worldd; Owner: -
--

ALTER TABLE ONLY worldd.items
    ADD CONSTRAINT items_pkey PRIMARY KEY (id);


--
-- Name: ledger ledger_pkey; Type: CONSTRAINT; Schema: worldd; Owner: -
--

ALTER TABLE ONLY worldd.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (seq);


--
-- Name: lost_accounts lost_accounts_pkey; Type: CONSTRAINT; Schema: worldd; Owner: -
--

ALTER TABLE ONLY worldd.lost_accounts
    ADD CONSTRAINT lost_accounts_pkey PRIMARY KEY (account);


--
-- Name: schema_migrations schema_migrations_pkey; Type: CONSTRAINT; Schema: worldd; Owner: -
--

ALTER TABLE ONLY worldd.schema_migrations
    ADD CONSTRAINT schema_migrations_pkey PRIMARY KEY (version);


--
-- Name: sessions sessions_pkey; Type: CONSTRAINT; Schema: worldd; Owner: -
--

ALTER TABLE ONLY worldd.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (seq);


--
-- Name: sink sink_pkey; Type: CONSTRAINT; Schema: worldd; Owner: -
--

ALTER TABLE ONLY worldd.sink
    ADD CONSTRAINT sink_pkey PRIMARY KEY (one);


--
-- Name: structures structures_pkey; Type: CONSTRAINT; Schema: worldd; Owner: -
--

ALTER TABLE ONLY worldd.structures
    ADD CONSTRAINT structures_pkey PRIMARY KEY (entity);


--
-- Name: terrain_edits terrain_edits_pkey; Type: CONSTRAINT; Schema: worldd; Owner: -
--

ALTER TABLE ONLY worldd.terrain_edits
    ADD CONSTRAINT terrain_edits_pkey PRIMARY KEY (x, z);


--
-- Name: blobs blobs_pkey; Type: CONSTRAINT; Schema: worldd_vault; Owner: -
--

ALTER TABLE ONLY worldd_vault.blobs
    ADD CONSTRAINT blobs_pkey PRIMARY KEY (account, seq, sum, timeline);


--
-- Name: schema_migrations schema_migrations_pkey; Type: CONSTRAINT; Schema: worldd_vault; Owner: -
--

ALTER TABLE ONLY worldd_vault.schema_migrations
    ADD CONSTRAINT schema_migrations_pkey PRIMARY KEY (version);


--
-- Name: accounts_account_idx; Type: INDEX; Schema: worldd; Owner: -
--

CREATE INDEX accounts_account_idx ON worldd.accounts USING btree (account) WHERE system;


--
-- Name: accounts_name_idx; Type: INDEX; Schema: worldd; Owner: -
--

CREATE INDEX accounts_name_idx ON worldd.accounts USING btree (name) WHERE (name IS NOT NULL);


--
-- Name: documents_name_idx; Type: INDEX; Schema: worldd; Owner: -
--

CREATE INDEX documents_name_idx ON worldd.documents USING btree (name);


--
-- Name: item_history_at_tx_seq_idx; Type: INDEX; Schema: worldd; Owner: -
--

CREATE INDEX item_history_at_tx_seq_idx ON worldd.item_history USING brin (at, tx_seq) WITH (autosummarize='on');


--
-- Name: item_history_from_account_seq_idx; Type: INDEX; Schema: worldd; Owner: -
--

CREATE INDEX item_history_from_account_seq_idx ON worldd.item_history USING btree (from_account, seq) WHERE (from_account IS NOT NULL);


--
-- Name: item_history_item_seq_idx; Type: INDEX; Schema: worldd; Owner: -
--

CREATE INDEX item_history_item_seq_idx ON worldd.item_history USING btree (item, seq);


--
-- Name: item_history_related_item_seq_idx; Type: INDEX; Schema: worldd; Owner: -
--

CREATE INDEX item_history_related_item_seq_idx ON worldd.item_history USING btree (related_item, seq) WHERE (related_item IS NOT NULL);


--
-- Name: item_history_to_account_seq_idx; Type: INDEX; Schema: worldd; Owner: -
--

CREATE INDEX item_history_to_account_seq_idx ON worldd.item_history USING btree (to_account, seq) WHERE (to_account IS NOT NULL);


--
-- Name: items_account_idx; Type: INDEX; Schema: worldd; Owner: -
--

CREATE INDEX items_account_idx ON worldd.items USING btree (account);


--
-- Name: items_kind_idx; Type: INDEX; Schema: worldd; Owner: -
--

CREATE INDEX items_kind_idx ON worldd.items USING btree (kind);


--
-- Name: ledger_at_tx_seq_idx; Type: INDEX; Schema: worldd; Owner: -
--

CREATE INDEX ledger_at_tx_seq_idx ON worldd.ledger USING brin (at, tx_seq) WITH (autosummarize='on');


--
-- Name: ledger_from_account_seq_idx; Type: INDEX; Schema: worldd; Owner: -
--

CREATE INDEX ledger_from_account_seq_idx ON worldd.ledger USING btree (from_account, seq) WHERE (from_account IS NOT NULL);


--
-- Name: ledger_to_account_seq_idx; Type: INDEX; Schema: worldd; Owner: -
--

CREATE INDEX ledger_to_account_seq_idx ON worldd.ledger USING btree (to_account, seq) WHERE (to_account IS NOT NULL);


--
-- Name: sessions_account_idx; Type: INDEX; Schema: worldd; Owner: -
--

CREATE INDEX sessions_account_idx ON worldd.sessions USING btree (account) WHERE (ended_at IS NULL);


--
-- Name: sessions_account_seq_idx; Type: INDEX; Schema: worldd; Owner: -
--

CREATE INDEX sessions_account_seq_idx ON worldd.sessions USING btree (account, seq);


--
-- Name: structures_account_idx; Type: INDEX; Schema: worldd; Owner: -
--

CREATE INDEX structures_account_idx ON worldd.structures USING btree (account);


--
-- PostgreSQL database dump complete
--

