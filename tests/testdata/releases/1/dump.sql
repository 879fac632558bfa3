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
bot-1	Isis	f	f	f	2026-12-29 05:52:47.196617+00	\N
bot-2	Braniel	f	f	f	2026-12-29 05:52:47.196617+00	\N
bot-3	Feniel	f	f	f	2026-12-29 05:52:47.196617+00	\N
bot-4	Uliel	f	f	f	2026-12-29 05:52:47.196617+00	\N
bot-5	Yareth	f	f	f	2026-12-29 05:52:47.196617+00	\N
kit.auction	\N	t	f	f	2026-12-29 05:52:57.804863+00	\N
Zoë	Zoë	f	f	t	2026-12-29 05:52:47.182811+00	\N
bot-0	Linis	f	f	t	2026-12-29 05:52:47.196617+00	\N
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
bot-0		gold	19
bot-2	mail.1	gold	1
bot-0	mail.1	gold	2
bot-2	mail.2	gold	3
bot-4	mail.2	gold	2
bot-0		gems	5
bot-5		gems	5
bot-5		gold	39
bot-3		gold	4
bot-2		gold	31
bot-4		gold	33
kit.auction	listing.1	gold	1
bot-1		gold	40
\.


--
-- Data for Name: characters; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.characters (account, "character", entity, online, zone, x, y, z, seen_at) FROM stdin;
bot-0	main	65	f	west	147672	0	139202	2026-12-29 05:52:59.482716+00
bot-1	main	64	f	west	179846	0	138567	2026-12-29 05:52:59.482716+00
bot-2	main	66	f	west	147035	0	141527	2026-12-29 05:52:59.482716+00
bot-3	main	62	f	west	138748	0	148963	2026-12-29 05:52:59.482644+00
bot-4	main	63	f	west	151448	0	127642	2026-12-29 05:52:59.482716+00
bot-5	main	1	f	west	150046	0	154041	2026-12-29 05:52:59.482644+00
\.


--
-- Data for Name: documents; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.documents (account, name, version, value) FROM stdin;
Zoë	quests	1	[1, 2.5]
bot-0	realm.welcomed	6	true
bot-1	realm.welcomed	5	true
bot-2	realm.welcomed	7	true
bot-3	realm.welcomed	3	true
bot-4	realm.welcomed	4	true
bot-5	realm.welcomed	2	true
bot-4	mail.1	10	{"id": "1", "body": "", "from": "Braniel", "sent": "2026-12-29T05:52:48.922362852Z", "sender": "bot-2", "expires": "2027-01-28T05:52:48.922362852Z", "subject": "A gift", "container": "mail.1"}
bot-4	mail.from.fa27cd75a42ceaba36082648714a6a91cf06128bb0967da567360aab69c5857d	12	1
bot-2	mail.1	20	{"id": "1", "body": "", "from": "Linis", "sent": "2026-12-29T05:52:49.866624567Z", "sender": "bot-0", "expires": "2027-01-28T05:52:49.866624567Z", "subject": "A gift", "container": "mail.1"}
bot-2	mail.from.8ef3486bc62daab1d2b216d46ed2bf6fd2a4eb172ef13e76676ef2ef493c5aca	22	1
bot-1	mail	68	{"last": "3", "count": 1, "pages": ["0"]}
bot-0	mail.1	30	{"id": "1", "body": "", "from": "Braniel", "sent": "2026-12-29T05:52:53.846615577Z", "sender": "bot-2", "expires": "2027-01-28T05:52:53.846615577Z", "subject": "A gift", "container": "mail.1"}
bot-0	mail.from	31	1
bot-0	mail.from.fa27cd75a42ceaba36082648714a6a91cf06128bb0967da567360aab69c5857d	32	1
bot-2	mail.page.0	33	["1", "2"]
bot-2	mail	34	{"last": "2", "count": 2, "pages": ["0"]}
bot-2	mail.2	35	{"id": "2", "body": "", "from": "Isis", "sent": "2026-12-29T05:52:54.202247884Z", "sender": "bot-1", "expires": "2027-01-28T05:52:54.202247884Z", "subject": "A gift", "container": "mail.2"}
bot-2	mail.from	36	2
bot-2	mail.from.d6c011e86b148bbdd17e69ad582bcb13ec73e79b39ac40451de26e4e8c6d82dc	37	1
bot-4	mail.from	41	2
bot-4	mail.from.d6c011e86b148bbdd17e69ad582bcb13ec73e79b39ac40451de26e4e8c6d82dc	42	1
bot-4	mail.page.0	38	["1", "2"]
bot-4	mail	39	{"last": "2", "count": 2, "pages": ["0"]}
bot-4	mail.2	40	{"id": "2", "body": "", "from": "Isis", "sent": "2026-12-29T05:52:54.549180298Z", "sender": "bot-1", "expires": "2027-01-28T05:52:54.549180298Z", "subject": "A gift", "container": "mail.2"}
bot-0	gacha.moonwell	45	1
bot-0	mail.page.0	50	["1"]
bot-0	mail	51	{"last": "2", "count": 1, "pages": ["0"]}
bot-5	gacha.moonwell	57	0
bot-5	mail	62	{"last": "1", "count": 0, "pages": []}
bot-5	auction.listings	63	1
kit.auction	listing.page.0	64	["1"]
kit.auction	listing	65	{"last": "1", "count": 1, "pages": ["0"]}
bot-1	mail.page.0	67	["3"]
bot-1	mail.3	69	{"id": "3", "body": "", "from": "Feniel", "sent": "2026-12-29T05:52:58.083965448Z", "sender": "bot-3", "expires": "2027-01-28T05:52:58.083965448Z", "subject": "A gift", "container": "mail.3"}
bot-1	mail.from	70	1
bot-1	mail.from.fa13ad352bc5d3c5affae79d3813d8f03969f193bb6c9e65c12bafb4cc816a60	71	1
kit.auction	listing.1	72	{"id": "1", "bid": "1", "ends": "2026-12-29T06:52:57.804688847Z", "item": {"item": "25", "kind": "amulet", "attrs": "{}", "quantity": "1"}, "least": "2", "price": "1", "bidder": "bot-4", "buyout": "3", "seller": "bot-5", "currency": "gold"}
\.


--
-- Data for Name: epochs; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.epochs (first_seq, origin) FROM stdin;
1	1798523567166068
\.


--
-- Data for Name: flows; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.flows (currency, hour, reason, minted, burned) FROM stdin;
gems	2026-12-29 05:00:00+00	login	60	0
gems	2026-12-29 05:00:00+00	store	9007199254740993	0
gold	2026-12-29 05:00:00+00	login	150	0
gold	2026-12-29 05:00:00+00	shop.buy	0	30
gold	2026-12-29 05:00:00+00	shop.sell	6	0
gems	2026-12-29 05:00:00+00	gacha.pull	0	10
gold	2026-12-29 05:00:00+00	mail.send	0	8
gold	2026-12-29 05:00:00+00	mobs.loot	53	0
gold	2026-12-29 05:00:00+00		7	0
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
169	171	2026-12-29 05:52:47.182811+00	receipt-1	store	admin	\N	\N	\N	Zoë		1	sword	1	create	\N	{"name": "<Sting>"}
189	190	2026-12-29 05:52:47.217425+00	\N	login	player/bot-5	\N	\N	\N	bot-5		2	potion	3	create	\N	{}
618	619	2026-12-29 05:52:47.237572+00	\N	login	player/bot-3	\N	\N	\N	bot-3		3	potion	3	create	\N	{}
630	631	2026-12-29 05:52:47.237572+00	\N	login	player/bot-4	\N	\N	\N	bot-4		4	potion	3	create	\N	{}
642	643	2026-12-29 05:52:47.237572+00	\N	login	player/bot-1	\N	\N	\N	bot-1		5	potion	3	create	\N	{}
654	655	2026-12-29 05:52:47.237572+00	\N	login	player/bot-0	\N	\N	\N	bot-0		6	potion	3	create	\N	{}
666	667	2026-12-29 05:52:47.237572+00	\N	login	player/bot-2	\N	\N	\N	bot-2		7	potion	3	create	\N	{}
718	721	2026-12-29 05:52:48.208035+00	\N	mobs.loot	player/bot-5	\N	\N	\N	bot-5		8	sword	1	create	\N	{}
778	780	2026-12-29 05:52:48.922583+00	\N	mail.send	player/bot-2	\N	bot-2		bot-4	mail.1	9	potion	1	split	7	\N
792	795	2026-12-29 05:52:49.224664+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		10	sword	1	create	\N	{}
802	803	2026-12-29 05:52:49.332438+00	\N	shop.buy	player/bot-3	\N	\N	\N	bot-3		11	cap	1	create	\N	{}
811	813	2026-12-29 05:52:49.431588+00	\N	shop.sell	player/bot-0	\N	bot-0		\N	\N	6	potion	3	destroy	\N	\N
817	818	2026-12-29 05:52:49.493723+00	\N	shop.buy	player/bot-0	\N	\N	\N	bot-0		12	ether	1	create	\N	{}
843	845	2026-12-29 05:52:49.765205+00	\N	mail.send	player/bot-2	\N	bot-2		bot-1	mail.1	13	potion	1	split	7	\N
857	859	2026-12-29 05:52:49.866805+00	\N	mail.send	player/bot-0	\N	bot-0		bot-2	mail.1	12	ether	1	move	\N	\N
886	888	2026-12-29 05:52:50.400624+00	\N	mail.send	player/bot-2	\N	bot-2		bot-1	mail.2	7	potion	1	move	\N	\N
978	981	2026-12-29 05:52:51.756471+00	\N	mobs.loot	player/bot-4	\N	\N	\N	bot-4		14	sword	1	create	\N	{}
990	995	2026-12-29 05:52:51.865134+00	\N	trade.accept	player/bot-2	\N	bot-2		bot-5		10	sword	1	move	\N	\N
992	995	2026-12-29 05:52:51.865134+00	\N	trade.accept	player/bot-2	\N	bot-5		bot-2		8	sword	1	move	\N	\N
1052	1056	2026-12-29 05:52:52.510875+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		15	sword	1	create	\N	{}
1053	1056	2026-12-29 05:52:52.510875+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		16	pelt	1	create	\N	{}
1070	1073	2026-12-29 05:52:52.699332+00	\N	mobs.loot	player/bot-5	\N	\N	\N	bot-5		17	sword	1	create	\N	{}
1123	1126	2026-12-29 05:52:53.339048+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		18	sword	1	create	\N	{}
1160	1162	2026-12-29 05:52:53.846856+00	\N	mail.send	player/bot-2	\N	bot-2		bot-0	mail.1	18	sword	1	move	\N	\N
1198	1200	2026-12-29 05:52:54.202445+00	\N	mail.send	player/bot-1	\N	bot-1		bot-2	mail.2	19	potion	1	split	5	\N
1231	1233	2026-12-29 05:52:54.549404+00	\N	mail.send	player/bot-1	\N	bot-1		bot-4	mail.2	20	potion	1	split	5	\N
1282	1284	2026-12-29 05:52:55.158523+00	\N	gear.equip	player/bot-1	\N	bot-1		bot-1	gear	15	sword	1	move	\N	\N
1291	1295	2026-12-29 05:52:55.235338+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		21	sword	1	create	\N	{}
1292	1295	2026-12-29 05:52:55.235338+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		22	pelt	1	create	\N	{}
1306	1310	2026-12-29 05:52:55.441908+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		23	sword	1	create	\N	{}
1307	1310	2026-12-29 05:52:55.441908+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		16	pelt	1	top_up	\N	\N
1343	1346	2026-12-29 05:52:56.032327+00	\N	mail.claim	player/bot-1	\N	bot-1	mail.2	bot-1		7	potion	1	merge	5	\N
1352	1355	2026-12-29 05:52:56.082668+00	\N	mail.claim	player/bot-1	\N	bot-1	mail.1	bot-1		13	potion	1	merge	5	\N
1408	1416	2026-12-29 05:52:56.732156+00	\N	gacha.pull	player/bot-0	\N	\N	\N	bot-0	mail.2	24	ether	2	create	\N	{}
1409	1416	2026-12-29 05:52:56.732156+00	\N	gacha.pull	player/bot-0	\N	bot-0	mail.2	bot-0		24	ether	2	move	\N	\N
1425	1427	2026-12-29 05:52:56.733272+00	\N	gear.equip	player/bot-5	\N	bot-5		bot-5	gear	10	sword	1	move	\N	\N
1508	1510	2026-12-29 05:52:57.337329+00	\N	gear.equip	player/bot-2	\N	bot-2		bot-2	gear	8	sword	1	move	\N	\N
1527	1535	2026-12-29 05:52:57.385393+00	\N	gacha.pull	player/bot-5	\N	\N	\N	bot-5	mail.1	25	amulet	1	create	\N	{}
1528	1535	2026-12-29 05:52:57.385393+00	\N	gacha.pull	player/bot-5	\N	bot-5	mail.1	bot-5		25	amulet	1	move	\N	\N
1546	1550	2026-12-29 05:52:57.628534+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		26	sword	1	create	\N	{}
1547	1550	2026-12-29 05:52:57.628534+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		16	pelt	1	top_up	\N	\N
1567	1570	2026-12-29 05:52:57.804863+00	\N	auction.sell	player/bot-5	\N	bot-5		kit.auction	listing.1	25	amulet	1	move	\N	\N
1580	1584	2026-12-29 05:52:57.967643+00	\N	mobs.loot	player/bot-5	\N	\N	\N	bot-5		27	sword	1	create	\N	{}
1581	1584	2026-12-29 05:52:57.967643+00	\N	mobs.loot	player/bot-5	\N	\N	\N	bot-5		28	pelt	1	create	\N	{}
1600	1602	2026-12-29 05:52:58.084192+00	\N	mail.send	player/bot-3	\N	bot-3		bot-1	mail.3	11	cap	1	move	\N	\N
1653	1657	2026-12-29 05:52:58.603035+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		29	sword	1	create	\N	{}
1654	1657	2026-12-29 05:52:58.603035+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		22	pelt	1	top_up	\N	\N
1662	1666	2026-12-29 05:52:58.645677+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		30	sword	1	create	\N	{}
1663	1666	2026-12-29 05:52:58.645677+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		16	pelt	1	top_up	\N	\N
1686	1690	2026-12-29 05:52:58.97747+00	\N	mobs.loot	player/bot-4	\N	\N	\N	bot-4		31	sword	1	create	\N	{}
1687	1690	2026-12-29 05:52:58.97747+00	\N	mobs.loot	player/bot-4	\N	\N	\N	bot-4		32	pelt	1	create	\N	{}
\.


--
-- Data for Name: items; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.items (id, kind, quantity, account, container, slot, attrs) FROM stdin;
1	sword	1	Zoë		\N	{"name": "<Sting>"}
2	potion	3	bot-5		\N	{}
3	potion	3	bot-3		\N	{}
4	potion	3	bot-4		\N	{}
9	potion	1	bot-4	mail.1	\N	{}
12	ether	1	bot-2	mail.1	\N	{}
14	sword	1	bot-4		\N	{}
17	sword	1	bot-5		\N	{}
18	sword	1	bot-0	mail.1	\N	{}
19	potion	1	bot-2	mail.2	\N	{}
20	potion	1	bot-4	mail.2	\N	{}
15	sword	1	bot-1	gear	main_hand	{}
21	sword	1	bot-2		\N	{}
23	sword	1	bot-1		\N	{}
5	potion	3	bot-1		\N	{}
10	sword	1	bot-5	gear	main_hand	{}
24	ether	2	bot-0		\N	{}
8	sword	1	bot-2	gear	main_hand	{}
26	sword	1	bot-1		\N	{}
25	amulet	1	kit.auction	listing.1	\N	{}
27	sword	1	bot-5		\N	{}
28	pelt	1	bot-5		\N	{}
11	cap	1	bot-1	mail.3	\N	{}
16	pelt	4	bot-1		\N	{}
22	pelt	2	bot-2		\N	{}
29	sword	1	bot-2		\N	{}
30	sword	1	bot-1		\N	{}
31	sword	1	bot-4		\N	{}
32	pelt	1	bot-4		\N	{}
\.


--
-- Data for Name: ledger; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.ledger (seq, tx_seq, at, tx_key, reason, actor, meta, from_account, from_container, to_account, to_container, currency, amount) FROM stdin;
168	171	2026-12-29 05:52:47.182811+00	receipt-1	store	admin	\N	\N	\N	Zoë		gems	9007199254740993
187	190	2026-12-29 05:52:47.217425+00	\N	login	player/bot-5	\N	\N	\N	bot-5		gems	10
188	190	2026-12-29 05:52:47.217425+00	\N	login	player/bot-5	\N	\N	\N	bot-5		gold	25
616	619	2026-12-29 05:52:47.237572+00	\N	login	player/bot-3	\N	\N	\N	bot-3		gems	10
617	619	2026-12-29 05:52:47.237572+00	\N	login	player/bot-3	\N	\N	\N	bot-3		gold	25
628	631	2026-12-29 05:52:47.237572+00	\N	login	player/bot-4	\N	\N	\N	bot-4		gems	10
629	631	2026-12-29 05:52:47.237572+00	\N	login	player/bot-4	\N	\N	\N	bot-4		gold	25
640	643	2026-12-29 05:52:47.237572+00	\N	login	player/bot-1	\N	\N	\N	bot-1		gems	10
641	643	2026-12-29 05:52:47.237572+00	\N	login	player/bot-1	\N	\N	\N	bot-1		gold	25
652	655	2026-12-29 05:52:47.237572+00	\N	login	player/bot-0	\N	\N	\N	bot-0		gems	10
653	655	2026-12-29 05:52:47.237572+00	\N	login	player/bot-0	\N	\N	\N	bot-0		gold	25
664	667	2026-12-29 05:52:47.237572+00	\N	login	player/bot-2	\N	\N	\N	bot-2		gems	10
665	667	2026-12-29 05:52:47.237572+00	\N	login	player/bot-2	\N	\N	\N	bot-2		gold	25
719	721	2026-12-29 05:52:48.208035+00	\N	mobs.loot	player/bot-5	\N	\N	\N	bot-5		gold	6
777	780	2026-12-29 05:52:48.922583+00	\N	mail.send	player/bot-2	\N	bot-2		bot-4	mail.1	gold	3
779	780	2026-12-29 05:52:48.922583+00	\N	mail.send	player/bot-2	\N	bot-2		\N	\N	gold	1
793	795	2026-12-29 05:52:49.224664+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		gold	6
801	803	2026-12-29 05:52:49.332438+00	\N	shop.buy	player/bot-3	\N	bot-3		\N	\N	gold	20
812	813	2026-12-29 05:52:49.431588+00	\N	shop.sell	player/bot-0	\N	\N	\N	bot-0		gold	6
816	818	2026-12-29 05:52:49.493723+00	\N	shop.buy	player/bot-0	\N	bot-0		\N	\N	gold	10
842	845	2026-12-29 05:52:49.765205+00	\N	mail.send	player/bot-2	\N	bot-2		bot-1	mail.1	gold	2
844	845	2026-12-29 05:52:49.765205+00	\N	mail.send	player/bot-2	\N	bot-2		\N	\N	gold	1
856	859	2026-12-29 05:52:49.866805+00	\N	mail.send	player/bot-0	\N	bot-0		bot-2	mail.1	gold	1
858	859	2026-12-29 05:52:49.866805+00	\N	mail.send	player/bot-0	\N	bot-0		\N	\N	gold	1
885	888	2026-12-29 05:52:50.400624+00	\N	mail.send	player/bot-2	\N	bot-2		bot-1	mail.2	gold	1
887	888	2026-12-29 05:52:50.400624+00	\N	mail.send	player/bot-2	\N	bot-2		\N	\N	gold	1
979	981	2026-12-29 05:52:51.756471+00	\N	mobs.loot	player/bot-4	\N	\N	\N	bot-4		gold	5
989	995	2026-12-29 05:52:51.865134+00	\N	trade.accept	player/bot-2	\N	bot-2		bot-5		gold	2
991	995	2026-12-29 05:52:51.865134+00	\N	trade.accept	player/bot-2	\N	bot-5		bot-2		gold	3
1054	1056	2026-12-29 05:52:52.510875+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		gold	3
1071	1073	2026-12-29 05:52:52.699332+00	\N	mobs.loot	player/bot-5	\N	\N	\N	bot-5		gold	4
1124	1126	2026-12-29 05:52:53.339048+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		gold	2
1159	1162	2026-12-29 05:52:53.846856+00	\N	mail.send	player/bot-2	\N	bot-2		bot-0	mail.1	gold	2
1161	1162	2026-12-29 05:52:53.846856+00	\N	mail.send	player/bot-2	\N	bot-2		\N	\N	gold	1
1197	1200	2026-12-29 05:52:54.202445+00	\N	mail.send	player/bot-1	\N	bot-1		bot-2	mail.2	gold	3
1199	1200	2026-12-29 05:52:54.202445+00	\N	mail.send	player/bot-1	\N	bot-1		\N	\N	gold	1
1230	1233	2026-12-29 05:52:54.549404+00	\N	mail.send	player/bot-1	\N	bot-1		bot-4	mail.2	gold	2
1232	1233	2026-12-29 05:52:54.549404+00	\N	mail.send	player/bot-1	\N	bot-1		\N	\N	gold	1
1293	1295	2026-12-29 05:52:55.235338+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		gold	3
1308	1310	2026-12-29 05:52:55.441908+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		gold	3
1342	1346	2026-12-29 05:52:56.032327+00	\N	mail.claim	player/bot-1	\N	bot-1	mail.2	bot-1		gold	1
1351	1355	2026-12-29 05:52:56.082668+00	\N	mail.claim	player/bot-1	\N	bot-1	mail.1	bot-1		gold	2
1401	1416	2026-12-29 05:52:56.732156+00	\N	gacha.pull	player/bot-0	\N	bot-0		\N	\N	gems	5
1520	1535	2026-12-29 05:52:57.385393+00	\N	gacha.pull	player/bot-5	\N	bot-5		\N	\N	gems	5
1548	1550	2026-12-29 05:52:57.628534+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		gold	3
1582	1584	2026-12-29 05:52:57.967643+00	\N	mobs.loot	player/bot-5	\N	\N	\N	bot-5		gold	5
1601	1602	2026-12-29 05:52:58.084192+00	\N	mail.send	player/bot-3	\N	bot-3		\N	\N	gold	1
1655	1657	2026-12-29 05:52:58.603035+00	\N	mobs.loot	player/bot-2	\N	\N	\N	bot-2		gold	6
1664	1666	2026-12-29 05:52:58.645677+00	\N	mobs.loot	player/bot-1	\N	\N	\N	bot-1		gold	3
1688	1690	2026-12-29 05:52:58.97747+00	\N	mobs.loot	player/bot-4	\N	\N	\N	bot-4		gold	4
1730	1733	2026-12-29 05:52:59.38284+00	\N	auction.bid	player/bot-4	\N	bot-4		kit.auction	listing.1	gold	1
1757	1757	2026-12-29 05:52:59.594965+00	224DWCBDMOH5VLAKIH2NWUBWIE		admin	\N	\N	\N	bot-1		gold	7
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
190	bot-5	main	2026-12-29 05:52:47.217425+00	2026-12-29 05:52:59.482644+00
619	bot-3	main	2026-12-29 05:52:47.237572+00	2026-12-29 05:52:59.482644+00
631	bot-4	main	2026-12-29 05:52:47.237572+00	2026-12-29 05:52:59.482716+00
643	bot-1	main	2026-12-29 05:52:47.237572+00	2026-12-29 05:52:59.482716+00
655	bot-0	main	2026-12-29 05:52:47.237572+00	2026-12-29 05:52:59.482716+00
667	bot-2	main	2026-12-29 05:52:47.237572+00	2026-12-29 05:52:59.482716+00
\.


--
-- Data for Name: sink; Type: TABLE DATA; Schema: worldd; Owner: -
--

COPY worldd.sink (one, world, timeline, generation, seq, at, state_seq, origin) FROM stdin;
t	demo	pzn47t547fvel7af	1798523567275583	1757	2026-12-29 05:52:59.594965+00	0	1798523567166068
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
pzn47t547fvel7af	Zoë	1753	\\xc825941e985766a18bec1b41143bf4d1	\\x0100ab01045a6fc3ab047a6fc3ab010671756573747301075b312c322e355d0001000001008180808080808010010123010100127b226e616d65223a223c5374696e673e227d	1798523567166068	\N
pzn47t547fvel7af	bot-0	1754	\\x45cd39b245efc34854e9e7edcaf84b2e	\\x0100880b054c696e6973056c696e6973070e67616368612e6d6f6f6e77656c6c2d0131046d61696c33247b22636f756e74223a312c226c617374223a2232222c227061676573223a5b2230225d7d066d61696c2e311eb1017b22626f6479223a22222c22636f6e7461696e6572223a226d61696c2e31222c2265787069726573223a22323032372d30312d32385430353a35323a35332e3834363631353537375a222c2266726f6d223a224272616e69656c222c226964223a2231222c2273656e646572223a22626f742d32222c2273656e74223a22323032362d31322d32395430353a35323a35332e3834363631353537375a222c227375626a656374223a22412067696674227d096d61696c2e66726f6d1f01314a6d61696c2e66726f6d2e666132376364373561343263656162613336303832363438373134613661393163663036313238626230393637646135363733363061616236396335383537642001310b6d61696c2e706167652e3032055b2231225d0e7265616c6d2e77656c636f6d656406047472756501046d61696ea2014104776573741648b083120084ff10d809009f0c008c600000f02e001b0e61756374696f6e2e6372656469740506d0e2de85d8680b636861742e6372656469741a06d695de85d8680c636f6d6261742e73706565641108000000000000184004676561720b01000b6d61696c2e6372656469740406a0c8de85d868046e616d650106054c696e697306766974616c730d11c801c801c801c80107706c61796572730002001f020005011301180a02066d61696c2e310001010201122201	1798523567166068	\N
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

