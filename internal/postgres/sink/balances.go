package sink

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/worlddb/worldd/world"
)

type balanceKey struct{ holder, currency string }

// foldBalances adds a mint, a burn or a transfer to the chunk's net changes. A sum may overflow along the way, but it
// ends as the difference between two balances, which fits.
func (ch *chunk) foldBalances(change world.Change) {
	if change.From != "" {
		ch.balances[balanceKey{holder: change.From, currency: change.Currency}] -= change.Amount
	}
	if change.To != "" {
		ch.balances[balanceKey{holder: change.To, currency: change.Currency}] += change.Amount
	}
}

// writeBalances adds the chunk's net changes to the balances, and deletes the rows that reach zero.
func (ch *chunk) writeBalances(tx *sqlTx) {
	var accounts, containers, currencies []string
	var amounts []int64
	// The keys are sorted so that Postgres walks its index in order.
	byHolder := func(a, b balanceKey) int { return cmp.Compare(a.holder, b.holder) }
	for _, key := range slices.SortedFunc(maps.Keys(ch.balances), byHolder) {
		amount := ch.balances[key]
		if amount == 0 {
			continue
		}
		account, container, _ := strings.Cut(key.holder, "/")
		accounts = append(accounts, account)
		containers = append(containers, container)
		currencies = append(currencies, key.currency)
		amounts = append(amounts, amount)
	}
	if len(amounts) == 0 {
		return
	}

	const changes = `unnest($1::text[], $2::text[], $3::text[], $4::bigint[]) AS c (account, container, currency, amount)`
	table := "worldd.balances"
	args := []any{accounts, containers, currencies, amounts}
	upsert := `SELECT * FROM ` + changes + ` ON CONFLICT (account, container, currency)`
	if ch.backfill {
		// The balances include these changes already. The ledger now shows them, so they are taken out of the gap.
		table = "worldd.gap_balances"
		args = append(args, int64(ch.gapFirstSeq))
		upsert = `SELECT account, container, currency, $5::bigint, -amount FROM ` + changes + `
			ON CONFLICT (account, container, currency, gap)`
	}

	var zeroRows *string // the text of an array of row ids, or nil if no row has reached zero
	tx.do(func(ctx context.Context) error {
		return tx.pg.QueryRow(ctx, `WITH changed AS (INSERT INTO `+table+` AS b `+upsert+`
				DO UPDATE SET amount = b.amount + excluded.amount RETURNING ctid, amount)
			SELECT array_agg(ctid)::text FROM changed WHERE amount = 0`, args...).Scan(&zeroRows)
	})
	if zeroRows != nil {
		tx.exec(`DELETE FROM `+table+` WHERE ctid = ANY ($1::text::tid[])`, *zeroRows)
	}
}
