package history

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/worlddb/worldd/internal/postgres"
)

const (
	// pageRows is how many rows one query returns. Reading in pages keeps a slow reader from holding a connection.
	pageRows     = 2000
	queryTimeout = 20 * time.Second
)

// SQL reads history from the sink's tables.
type SQL struct {
	DB *postgres.DB
	// Seq is the last event in the tables. They have every earlier event except those in Gaps, which is sorted.
	Seq  uint64
	Gaps []Gap
}

// scan calls fn with the matching transactions whose seqs are above after and up to until. It reports what the tables
// lack as a gap, and does the same if Postgres fails. q may be nil.
func (q *SQL) scan(
	ctx context.Context,
	f Filter,
	after, until uint64,
	whyGone func(first, last uint64) string,
	fn func(*Transaction) error,
) error {
	reportGap := func(last uint64, whyNotInSQL string) error {
		first := after + 1
		return fn(&Transaction{Gap: &Gap{First: first, Last: last, Cause: whyGone(first, last) + whyNotInSQL}})
	}
	if q == nil || (f.Account == "" && f.Items == nil && f.Table == "") {
		return reportGap(until, "")
	}

	// What the sink has not reached yet counts as one more gap.
	gaps := append(slices.Clone(q.Gaps), Gap{First: q.Seq + 1, Last: until})
	for _, gap := range gaps {
		beforeGap := min(gap.First-1, until)
		for after < beforeGap {
			txs, err := q.page(ctx, f, after, beforeGap)
			if err != nil {
				return reportGap(until, ", and Postgres does not answer: "+postgres.Describe(err))
			}
			if len(txs) == 0 {
				after = beforeGap
			}
			for _, tx := range txs {
				if err := fn(tx); err != nil {
					return err
				}
				after = tx.Seq
			}
		}
		if last := min(gap.Last, until); after < last {
			if err := reportGap(last, ", and SQL lacks them too"); err != nil {
				return err
			}
			after = last
		}
	}
	return nil
}

// These select from each table of history, and lack only a condition. They have the same columns, so that they can be
// joined by UNION: the transaction's, then those of a movement, and then those of a rowChange.
const (
	txColumns = `seq, tx_seq, at, coalesce(tx_key, ''), reason, actor, `
	holders   = `coalesce(from_account || coalesce('/' || nullif(from_container, ''), ''), ''), ` +
		`coalesce(to_account || coalesce('/' || nullif(to_container, ''), ''), ''), `
	noMovement  = `'', '', '', 0, '', 0, 0, '', `
	noRowChange = `'', '', 0, '', '', 0, '', ''`

	selectMoney = `SELECT ` + txColumns + holders + `currency, amount, '', 0, 0, '', ` + noRowChange +
		` FROM worldd.ledger_rows WHERE `
	selectItems = `SELECT ` + txColumns + holders + `kind, quantity, action, item, coalesce(related_item, 0), ` +
		`coalesce(attrs::text, ''), ` + noRowChange + ` FROM worldd.item_history_rows WHERE `
	selectRows = `SELECT ` + txColumns + noMovement + `table_name, key, ` +
		`coalesce(version, 0), coalesce(owner, ''), coalesce(value::text, ''), ` +
		`coalesce(old_version, 0), coalesce(old_owner, ''), coalesce(old_value::text, '')` +
		` FROM worldd.row_history_rows WHERE `
)

// branchesOf returns one query for each index that can find a filter's changes, and the values of their parameters
// from $4 on.
func branchesOf(f Filter) (branches []string, keys []any) {
	switch {
	case f.Row != "":
		return []string{selectRows + "table_name = $4 AND key = $5"}, []any{f.Table, f.Row}
	case f.Table != "":
		return []string{selectRows + "table_name = $4"}, []any{f.Table}
	case f.Account == "":
		branches = []string{selectItems + "item = ANY ($4::bigint[])", selectItems + "related_item = ANY ($4::bigint[])"}
		return branches, []any{slices.Collect(maps.Keys(f.Items))}
	}
	branches = []string{
		selectMoney + "from_account = $4", selectMoney + "to_account = $4",
		selectItems + "from_account = $4", selectItems + "to_account = $4",
	}
	if !f.WithoutRows {
		branches = append(branches, selectRows+"owner = $4", selectRows+"old_owner = $4")
	}
	return branches, []any{f.Account}
}

// statement returns the query for a filter, and the values of its parameters from $4 on. The query reads up to $3 rows
// with seqs above $1 and up to $2.
func statement(f Filter) (text string, keys []any) {
	branches, keys := branchesOf(f)
	const inPage = " AND seq > $1 AND seq <= $2 ORDER BY seq LIMIT $3)"
	page := "(" + strings.Join(branches, inPage+" UNION (") + inPage
	if len(branches) > 1 {
		page += " ORDER BY seq LIMIT $3"
	}
	// Only the first row of a transaction has its meta, which can be far larger than the rest.
	const meta = `coalesce(CASE WHEN tx_seq IS DISTINCT FROM lag(tx_seq) OVER (ORDER BY seq)
		THEN (SELECT meta::text FROM worldd.tx_meta m WHERE m.tx_seq = page.tx_seq) END, '')`
	return "SELECT page.*, " + meta + " FROM (" + page + ") AS page ORDER BY seq", keys
}

// page returns the next few transactions, each with all its matching changes.
func (q *SQL) page(ctx context.Context, f Filter, after, until uint64) ([]*Transaction, error) {
	txs, rows, err := q.query(ctx, f, after, until, pageRows)
	switch {
	case err != nil || rows < pageRows:
		return txs, err
	case len(txs) > 1:
		return txs[:len(txs)-1], nil // the page may have cut the last one short
	}
	// One transaction fills the page. Read it again, with room for a row for each of its events.
	txs, _, err = q.query(ctx, f, after, txs[0].Seq, txs[0].Seq-after)
	return txs, err
}

// query reads up to limit rows, and groups them into transactions. The last transaction may be incomplete.
func (q *SQL) query(
	ctx context.Context,
	f Filter,
	after, until, limit uint64,
) (txs []*Transaction, count int64, _ error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	text, keys := statement(f)
	args := append([]any{int64(after), int64(until), int64(limit)}, keys...)
	rows, _ := q.DB.Query(ctx, text, args...) // ForEachRow reports a failure
	var tx Transaction
	var m movement
	var r rowChange
	var meta string
	columns := []any{
		nil, &tx.Seq, &tx.At.Time, &tx.Key, &tx.Reason, &tx.Actor,
		&m.from, &m.to, &m.asset, &m.count, &m.action, &m.item, &m.related, &m.attrs,
		&r.table, &r.key, &r.version, &r.owner, &r.value, &r.oldVersion, &r.oldOwner, &r.oldValue,
		&meta,
	}
	tag, err := pgx.ForEachRow(rows, columns, func() error {
		if len(txs) == 0 || txs[len(txs)-1].Seq != tx.Seq {
			tx.Meta = rawJSON(meta)
			tx.FromSQL = true
			txs = append(txs, new(tx))
		}
		last := txs[len(txs)-1]
		if r.table != "" {
			last.Changes = append(last.Changes, r.change())
		} else {
			last.Changes = append(last.Changes, m.change())
		}
		return nil
	})
	if err != nil {
		return nil, 0, fmt.Errorf("read the history: %w", err)
	}
	return txs, tag.RowsAffected(), nil
}

// rowChange is a row of worldd.row_history. A version is 0 where there was no row, and an erased value is empty.
type rowChange struct {
	table, key, owner, value, oldOwner, oldValue string
	version, oldVersion                          int64
}

func (r rowChange) change() Change {
	c := Change{Op: "put_row", Table: r.table, Key: r.key, Owner: r.owner, Value: rawJSON(r.value), Version: r.version}
	if r.version == 0 {
		c.Op = "delete_row"
		c.Owner = r.oldOwner
	}
	if r.oldVersion != 0 {
		c.Old = &Row{Owner: r.oldOwner, Value: rawJSON(r.oldValue), Version: r.oldVersion}
	}
	return c
}

// movement is a row of worldd.item_history, or of worldd.ledger if it has no action.
type movement struct {
	from, to, asset, action, attrs string
	count, item, related           int64
}

func (m movement) change() Change {
	c := Change{Op: "move_item", From: m.from, To: m.to, Kind: m.asset, Item: m.item, Quantity: m.count}
	if m.attrs != "{}" {
		c.Attrs = rawJSON(m.attrs)
	}
	switch m.action {
	case "":
		c = Change{Op: "transfer", From: m.from, To: m.to, Currency: m.asset, Amount: m.count}
		if m.from == "" {
			c.Op = "mint"
		} else if m.to == "" {
			c.Op = "burn"
		}
	case "create", "top_up":
		c.Op = "create_item"
		c.TopUp = m.action == "top_up"
	case "update":
		c.Op = "update_item"
		c.To = ""
	case "destroy":
		c.Op = "destroy_item"
	case "split":
		c.Item = m.related
		c.NewItem = m.item
	case "merge":
		c.Onto = m.related
	}
	return c
}
