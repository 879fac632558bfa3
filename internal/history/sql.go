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
	if q == nil || (f.Account == "" && f.Items == nil) {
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

// statement returns the query for a filter, and the value of its parameter $1. The query reads up to $4 rows with
// seqs above $2 and up to $3. It has one branch for each index that can find the filter's rows.
func statement(f Filter) (text string, key any) {
	const shared = `seq, tx_seq, at, coalesce(tx_key, ''), reason, actor,
		coalesce(from_account || coalesce('/' || nullif(from_container, ''), ''), ''), ` +
		`coalesce(to_account || coalesce('/' || nullif(to_container, ''), ''), '')`
	const money = `SELECT ` + shared + `, currency, amount, '', 0, 0, '' FROM worldd.ledger_rows WHERE `
	const items = `SELECT ` + shared + `, kind, quantity, action, item, coalesce(related_item, 0), ` +
		`coalesce(attrs::text, '') FROM worldd.item_history_rows WHERE `

	branches := []string{
		money + "from_account = $1", money + "to_account = $1",
		items + "from_account = $1", items + "to_account = $1",
	}
	key = f.Account
	if f.Account == "" {
		branches = []string{items + "item = ANY ($1::bigint[])", items + "related_item = ANY ($1::bigint[])"}
		key = slices.Collect(maps.Keys(f.Items))
	}
	const inPage = " AND seq > $2 AND seq <= $3 ORDER BY seq LIMIT $4)"
	page := "(" + strings.Join(branches, inPage+" UNION (") + inPage + " ORDER BY seq LIMIT $4"
	// Only the first row of a transaction has its meta, which can be far larger than the rest.
	const meta = `coalesce(CASE WHEN tx_seq IS DISTINCT FROM lag(tx_seq) OVER (ORDER BY seq)
		THEN (SELECT meta::text FROM worldd.tx_meta m WHERE m.tx_seq = page.tx_seq) END, '')`
	return "SELECT page.*, " + meta + " FROM (" + page + ") AS page ORDER BY seq", key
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
	text, key := statement(f)
	rows, _ := q.DB.Query(ctx, text, key, int64(after), int64(until), int64(limit)) // ForEachRow reports a failure
	var tx Transaction
	var r row
	var meta string
	columns := []any{
		nil, &tx.Seq, &tx.At.Time, &tx.Key, &tx.Reason, &tx.Actor,
		&r.from, &r.to, &r.asset, &r.count, &r.action, &r.item, &r.related, &r.attrs, &meta,
	}
	tag, err := pgx.ForEachRow(rows, columns, func() error {
		if len(txs) == 0 || txs[len(txs)-1].Seq != tx.Seq {
			tx.Meta = rawJSON(meta)
			tx.FromSQL = true
			txs = append(txs, new(tx))
		}
		last := txs[len(txs)-1]
		last.Changes = append(last.Changes, r.change())
		return nil
	})
	if err != nil {
		return nil, 0, fmt.Errorf("read the history: %w", err)
	}
	return txs, tag.RowsAffected(), nil
}

// row is a row of worldd.item_history, or of worldd.ledger if it has no action.
type row struct {
	from, to, asset, action, attrs string
	count, item, related           int64
}

func (r row) change() Change {
	c := Change{Op: "move_item", From: r.from, To: r.to, Kind: r.asset, Item: r.item, Quantity: r.count}
	if r.attrs != "{}" {
		c.Attrs = rawJSON(r.attrs)
	}
	switch r.action {
	case "":
		c = Change{Op: "transfer", From: r.from, To: r.to, Currency: r.asset, Amount: r.count}
		if r.from == "" {
			c.Op = "mint"
		} else if r.to == "" {
			c.Op = "burn"
		}
	case "create", "top_up":
		c.Op = "create_item"
		c.TopUp = r.action == "top_up"
	case "update":
		c.Op = "update_item"
		c.To = ""
	case "destroy":
		c.Op = "destroy_item"
	case "split":
		c.Item = r.related
		c.NewItem = r.item
	case "merge":
		c.Onto = r.related
	}
	return c
}
