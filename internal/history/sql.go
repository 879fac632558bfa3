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
	// A query gives so many rows, so that a slow reader holds no connection.
	pageRows     = 2000
	queryTimeout = 20 * time.Second
)

// SQL is the sink's history tables.
type SQL struct {
	DB *postgres.DB
	// They have the events up to Seq, but for the Gaps, which are in order.
	Seq  uint64
	Gaps []Gap
}

// scan gives the transactions from after one seq up to another. What it cannot give is a gap, also if Postgres fails.
func (q *SQL) scan(ctx context.Context, f Filter, after, until uint64, whyGone func(first, last uint64) string, fn func(*Tx) error) error {
	lack := func(last uint64, inSQL string) error {
		return fn(&Tx{Gap: &Gap{after + 1, last, whyGone(after+1, last) + inSQL}})
	}
	if q == nil || f.Account == "" && f.Items == nil {
		return lack(until, "")
	}
	for _, gap := range append(slices.Clone(q.Gaps), Gap{First: q.Seq + 1, Last: until}) {
		for last := min(gap.First-1, until); after < last; {
			txs, err := q.page(ctx, f, after, last)
			if err != nil {
				return lack(until, ", and Postgres does not answer: "+postgres.Describe(err))
			}
			for after = last; len(txs) > 0; txs = txs[1:] {
				if err := fn(txs[0]); err != nil {
					return err
				}
				after = txs[0].Seq
			}
		}
		if last := min(gap.Last, until); after < last {
			if err := lack(last, ", and SQL lacks them too"); err != nil {
				return err
			}
			after = last
		}
	}
	return nil
}

// statement has a branch for each index that can find the filter's rows. With pageRows it ends with the transaction that has the last of so many.
func statement(f Filter) (text string, key any) {
	const shared = `seq, tx_seq, at, coalesce(tx_key, ''), reason, actor,
		coalesce(from_account || coalesce('/' || nullif(from_container, ''), ''), ''), coalesce(to_account || coalesce('/' || nullif(to_container, ''), ''), '')`
	const money = `SELECT ` + shared + `, currency, amount, '', 0, 0, '' FROM worldd.ledger_rows WHERE `
	const items = `SELECT ` + shared + `, kind, quantity, action, item, coalesce(related_item, 0), coalesce(attrs::text, '') FROM worldd.item_history_rows WHERE `
	branches := []string{money + "from_account = $1", money + "to_account = $1", items + "from_account = $1", items + "to_account = $1"}
	key = any(f.Account)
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

// page returns the next transactions, whole.
func (q *SQL) page(ctx context.Context, f Filter, after, until uint64) ([]*Tx, error) {
	txs, rows, err := q.query(ctx, f, after, until, pageRows)
	switch {
	case err != nil || rows < pageRows:
		return txs, err
	case len(txs) > 1:
		return txs[:len(txs)-1], nil
	}
	txs, _, err = q.query(ctx, f, after, txs[0].Seq, txs[0].Seq-after)
	return txs, err
}

func (q *SQL) query(ctx context.Context, f Filter, after, until, limit uint64) (txs []*Tx, count int64, _ error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	text, key := statement(f)
	rows, _ := q.DB.Query(ctx, text, key, int64(after), int64(until), int64(limit))
	var tx Tx
	var r row
	var meta string
	tag, err := pgx.ForEachRow(rows, []any{nil, &tx.Seq, &tx.At.Time, &tx.Key, &tx.Reason, &tx.Actor, &r.from, &r.to, &r.asset, &r.count, &r.action, &r.item, &r.related, &r.attrs, &meta}, func() error {
		if len(txs) == 0 || txs[len(txs)-1].Seq != tx.Seq {
			tx.Meta = raw(meta)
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

// row is one of worldd.ledger, which has no action, or of worldd.item_history.
type row struct {
	from, to, asset, action, attrs string
	count, item, related           int64
}

func (r row) change() Change {
	c := Change{Op: "move_item", From: r.from, To: r.to, Kind: r.asset, Item: r.item, Quantity: r.count}
	if r.attrs != "{}" {
		c.Attrs = raw(r.attrs)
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
