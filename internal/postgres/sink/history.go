package sink

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"
)

var (
	historyColumns     = strings.Fields("seq tx_seq at tx_key reason actor from_account from_container to_account to_container")
	ledgerColumns      = slices.Concat(historyColumns, strings.Fields("currency amount"))
	itemHistoryColumns = slices.Concat(historyColumns, strings.Fields("item kind quantity action related_item attrs"))
)

func (k *chunk) write(q *session) {
	if len(k.woken) > 0 && q.exec("DELETE FROM worldd.lost_accounts WHERE account = ANY ($1::text[])", k.woken) > 0 {
		q.fail(errFound)
	}
	k.writeHistory(q)
	if k.flows {
		addFlows(q, k.after)
	}
	k.writeBalances(q)
	k.writeItems(q)
	k.writeAccounts(q)
	k.writeDocuments(q)
	k.writeCharacters(q)
	k.writePlots(q)
	k.erase(q)
}

func (k *chunk) writeHistory(q *session) {
	q.copy("ledger_rows", ledgerColumns, k.ledger)
	q.copy("item_history_rows", itemHistoryColumns, k.itemHistory)
	q.copy("tx_meta", []string{"tx_seq", "meta"}, k.metas)
	k.writeSessions(q, k.after)
}

// addFlows adds the mints and burns that the ledger has after a seq to worldd.flows.
func addFlows(q *session, after uint64) {
	q.exec(sumFlows("seq > $1"), int64(after))
}

// sumFlows returns the statement that adds the mints and burns which meet a condition to worldd.flows.
func sumFlows(condition string) string {
	return `INSERT INTO worldd.flows AS f
		SELECT currency, date_trunc('hour', at, 'UTC'), reason,
			coalesce(sum(amount) FILTER (WHERE from_account IS NULL), 0), coalesce(sum(amount) FILTER (WHERE to_account IS NULL), 0)
		FROM worldd.ledger_rows WHERE ` + condition + ` AND (from_account IS NULL OR to_account IS NULL) GROUP BY 1, 2, 3
		ON CONFLICT (currency, hour, reason) DO UPDATE SET minted = f.minted + excluded.minted, burned = f.burned + excluded.burned`
}

// erase takes what may be personal out of the history of deleted accounts. The amounts stay, so the books still add up.
func (k *chunk) erase(q *session) {
	var deleted []string
	for id, a := range k.accounts {
		if a.deleted {
			deleted = append(deleted, id)
		}
	}
	if len(deleted) == 0 {
		return
	}
	const theirs = ` WHERE (from_account = ANY ($1::text[]) OR to_account = ANY ($1::text[]))`
	q.exec(`DELETE FROM worldd.tx_meta WHERE tx_seq = ANY (ARRAY(
		SELECT tx_seq FROM worldd.ledger_rows`+theirs+` UNION SELECT tx_seq FROM worldd.item_history_rows`+theirs+`))`, deleted)
	q.exec(`DELETE FROM worldd.abandoned_tx_meta WHERE (take_over, tx_seq) IN (
		SELECT take_over, tx_seq FROM worldd.abandoned_ledger`+theirs+` UNION SELECT take_over, tx_seq FROM worldd.abandoned_item_history`+theirs+`)`, deleted)
	for _, table := range []string{"worldd.item_history_rows", "worldd.abandoned_item_history"} {
		q.exec(`UPDATE `+table+` SET attrs = NULL`+theirs+` AND attrs IS NOT NULL`, deleted)
	}
	for _, table := range []string{"worldd.sessions", "worldd.abandoned_sessions"} {
		q.exec(`UPDATE `+table+` SET character = '' WHERE account = ANY ($1::text[]) AND character <> ''`, deleted)
	}
}

func (k *chunk) writeBalances(q *session) {
	var accounts, containers, currencies []string
	var amounts []int64
	// In order, so that the index is walked and not jumped about in.
	for _, key := range slices.SortedFunc(maps.Keys(k.balances), func(a, b balanceKey) int { return cmp.Compare(a.holder, b.holder) }) {
		if account, container, _ := strings.Cut(key.holder, "/"); k.balances[key] != 0 {
			accounts = append(accounts, account)
			containers = append(containers, container)
			currencies = append(currencies, key.currency)
			amounts = append(amounts, k.balances[key])
		}
	}
	if len(amounts) == 0 {
		return
	}
	const changes = `unnest($1::text[], $2::text[], $3::text[], $4::bigint[]) AS c (account, container, currency, amount)`
	table := "worldd.balances"
	args := []any{accounts, containers, currencies, amounts}
	upsert := `SELECT * FROM ` + changes + ` ON CONFLICT (account, container, currency)`
	if k.behindState {
		// The balances have these changes already. What the ledger gains, the gap no longer has to explain.
		table = "worldd.gap_balances"
		args = append(args, int64(k.gap))
		upsert = `SELECT account, container, currency, $5::bigint, -amount FROM ` + changes + ` ON CONFLICT (account, container, currency, gap)`
	}
	var emptied *string
	q.do(func(ctx context.Context) error {
		return q.tx.QueryRow(ctx, `WITH changed AS (INSERT INTO `+table+` AS b `+upsert+` DO UPDATE SET amount = b.amount + excluded.amount RETURNING ctid, amount)
			SELECT array_agg(ctid)::text FROM changed WHERE amount = 0`, args...).Scan(&emptied)
	})
	if emptied != nil {
		q.exec(`DELETE FROM `+table+` WHERE ctid = ANY ($1::text::tid[])`, *emptied)
	}
}

// accountColumns is a list of changes, as the parameters of one statement.
type accountColumns struct {
	ids                        []string
	names                      []*string
	system, frozen, hibernated []*bool
	createdAt, deletedAt       []*time.Time
}

func (c *accountColumns) add(id string, a *accountChange) {
	c.ids = append(c.ids, id)
	c.names = append(c.names, a.name)
	c.system = append(c.system, a.system)
	c.frozen = append(c.frozen, a.frozen)
	c.hibernated = append(c.hibernated, a.hibernated)
	c.createdAt = append(c.createdAt, a.createdAt)
	c.deletedAt = append(c.deletedAt, a.deletedAt)
}

func (c *accountColumns) exec(q *session, sql string) {
	if len(c.ids) > 0 && q.exec(sql, c.ids, c.names, c.system, c.frozen, c.hibernated, c.createdAt, c.deletedAt) != int64(len(c.ids)) {
		q.fail(errTampered("worldd.accounts lacks a row"))
	}
}

func (k *chunk) writeAccounts(q *session) {
	var created, changed accountColumns
	for _, id := range slices.Sorted(maps.Keys(k.accounts)) {
		if a := k.accounts[id]; a.created {
			created.add(id, a)
		} else {
			changed.add(id, a)
		}
	}
	const changes = `unnest($1::text[], $2::text[], $3::boolean[], $4::boolean[], $5::boolean[], $6::timestamptz[], $7::timestamptz[])
		AS c (account, name, system, frozen, hibernated, created_at, deleted_at)`
	// A reload meets the rows from before the gap, and keeps their times.
	created.exec(q, `INSERT INTO worldd.accounts AS a SELECT account, nullif(name, ''), system, frozen, hibernated, created_at, deleted_at FROM `+changes+`
		ON CONFLICT (account) DO UPDATE SET name = excluded.name, system = excluded.system, frozen = excluded.frozen,
			hibernated = excluded.hibernated, deleted_at = coalesce(a.deleted_at, excluded.deleted_at)`)
	changed.exec(q, `UPDATE worldd.accounts a SET name = nullif(coalesce(c.name, a.name), ''), system = coalesce(c.system, a.system),
			frozen = coalesce(c.frozen, a.frozen), hibernated = coalesce(c.hibernated, a.hibernated),
			created_at = coalesce(c.created_at, a.created_at), deleted_at = coalesce(c.deleted_at, a.deleted_at)
		FROM `+changes+` WHERE a.account = c.account`)
}

func (k *chunk) writeDocuments(q *session) {
	var accounts, names, values, goneAccounts, goneNames []string
	var versions []int64
	for key, d := range k.documents {
		if d.version == 0 {
			goneAccounts = append(goneAccounts, key.account)
			goneNames = append(goneNames, key.name)
		} else {
			accounts = append(accounts, key.account)
			names = append(names, key.name)
			versions = append(versions, d.version)
			values = append(values, d.value)
		}
	}
	if len(goneNames) > 0 {
		q.exec(`DELETE FROM worldd.documents d USING unnest($1::text[], $2::text[]) AS c (account, name) WHERE (d.account, d.name) = (c.account, c.name)`, goneAccounts, goneNames)
	}
	if len(names) > 0 {
		q.exec(`INSERT INTO worldd.documents
			SELECT account, name, version, value::jsonb FROM unnest($1::text[], $2::text[], $3::bigint[], $4::text[]) AS c (account, name, version, value) ORDER BY account COLLATE "C"
			ON CONFLICT (account, name) DO UPDATE SET version = excluded.version, value = excluded.value`, accounts, names, versions, values)
	}
}
