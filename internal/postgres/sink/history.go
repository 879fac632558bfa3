package sink

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

var (
	// historyColumns are the columns with which both the ledger and the item history begin.
	historyColumns = strings.Fields(
		"seq tx_seq at tx_key reason actor from_account from_container to_account to_container")
	ledgerColumns      = slices.Concat(historyColumns, strings.Fields("currency amount"))
	itemHistoryColumns = slices.Concat(historyColumns, strings.Fields("item kind quantity action related_item attrs"))
)

// transactionValues returns the values that all rows of a transaction share: the columns from tx_seq to actor.
func transactionValues(committed *replay.Committed, at time.Time) []any {
	return []any{
		int64(committed.Seq),
		at,
		orNull(strings.Clone(committed.Key)),
		strings.Clone(committed.Reason),
		strings.Clone(committed.Actor),
	}
}

// historyRow returns the values of historyColumns, followed by the values of the table's own columns.
func historyRow(seq int64, txValues []any, from, to string, own ...any) []any {
	fromAccount, fromContainer := splitHolder(from)
	toAccount, toContainer := splitHolder(to)
	row := make([]any, 0, len(historyColumns)+len(own))
	row = append(row, seq)
	row = append(row, txValues...)
	row = append(row, fromAccount, fromContainer, toAccount, toContainer)
	return append(row, own...)
}

// splitHolder returns a holder's account and container. Both are NULL for the missing side of a mint or a burn.
// The container is all that follows the first slash, so a hold's is "hold/NAME".
func splitHolder(holder string) (account, container any) {
	if holder == "" {
		return nil, nil
	}
	account, container, _ = strings.Cut(holder, "/")
	return account, container
}

// addHistory adds the history row, if any, for the change at a seq.
func (ch *chunk) addHistory(change world.Change, seq int64, at time.Time, txValues []any) error {
	switch {
	case change.Currency != "":
		row := historyRow(seq, txValues, change.From, change.To, change.Currency, change.Amount)
		ch.ledgerRows = append(ch.ledgerRows, row)
		if change.Op != "transfer" {
			ch.hasFlows = true
		}
	case change.Kind != "":
		event := describeItemChange(change)
		row := historyRow(seq, txValues, change.From, event.to,
			event.item, change.Kind, change.Quantity, event.action, orNull(event.relatedItem), orNull(event.attrs))
		ch.itemHistoryRows = append(ch.itemHistoryRows, row)
	case change.Op == "login" || change.Op == "leave":
		ch.sessions.fold(change, seq, at)
	case isRowChange(&change):
		row, err := rowHistoryRow(change, seq, txValues)
		if err != nil {
			return err
		}
		ch.rowHistoryRows = append(ch.rowHistoryRows, row)
	}
	return nil
}

// historyRowCount counts the chunk's rows for the history tables that show a transaction's meta.
func (ch *chunk) historyRowCount() int {
	return len(ch.ledgerRows) + len(ch.itemHistoryRows) + len(ch.rowHistoryRows)
}

// itemEvent holds the columns of the item history whose values depend on the action.
type itemEvent struct {
	action            string
	item, relatedItem int64
	to, attrs         string
}

func describeItemChange(c world.Change) itemEvent {
	switch {
	case c.TopUp:
		return itemEvent{action: "top_up", item: c.Item, to: c.To}
	case c.Op == "create_item":
		return itemEvent{action: "create", item: c.Item, to: c.To, attrs: cmp.Or(c.Attrs, "{}")}
	case c.Op == "update_item":
		return itemEvent{action: "update", item: c.Item, to: c.From, attrs: cmp.Or(c.Attrs, "{}")}
	case c.Op == "destroy_item":
		return itemEvent{action: "destroy", item: c.Item}
	case c.NewItem != 0:
		return itemEvent{action: "split", item: c.NewItem, relatedItem: c.Item, to: c.To}
	case c.Onto != 0:
		return itemEvent{action: "merge", item: c.Item, relatedItem: c.Onto, to: c.To}
	}
	return itemEvent{action: "move", item: c.Item, to: c.To}
}

func (ch *chunk) writeHistory(tx *sqlTx) {
	tx.copyRows("ledger_rows", ledgerColumns, ch.ledgerRows)
	tx.copyRows("item_history_rows", itemHistoryColumns, ch.itemHistoryRows)
	tx.copyRows("row_history_rows", rowHistoryColumns, ch.rowHistoryRows)
	tx.copyRows("tx_meta", []string{"tx_seq", "meta"}, ch.metaRows)
	ch.sessions.write(tx, ch.afterSeq)
}

// addFlows adds the ledger's mints and burns after a seq to the hourly sums in worldd.flows.
func addFlows(tx *sqlTx, afterSeq uint64) {
	tx.exec(addFlowsSQL("seq > $1"), int64(afterSeq))
}

// addFlowsSQL returns the statement that adds the mints and burns which meet a condition to worldd.flows.
func addFlowsSQL(condition string) string {
	return `INSERT INTO worldd.flows AS f
		SELECT currency, date_trunc('hour', at, 'UTC'), reason,
			coalesce(sum(amount) FILTER (WHERE from_account IS NULL), 0),
			coalesce(sum(amount) FILTER (WHERE to_account IS NULL), 0)
		FROM worldd.ledger_rows WHERE ` + condition + ` AND (from_account IS NULL OR to_account IS NULL)
		GROUP BY 1, 2, 3
		ON CONFLICT (currency, hour, reason)
			DO UPDATE SET minted = f.minted + excluded.minted, burned = f.burned + excluded.burned`
}

// eraseDeletedAccounts removes what may be personal data from the history of the accounts that the chunk deletes: meta,
// item attributes, the values of rows and character names. The amounts stay, so that the ledger still adds up.
func (ch *chunk) eraseDeletedAccounts(tx *sqlTx) {
	var deleted []string
	for id, account := range ch.accounts {
		if account.deleted {
			deleted = append(deleted, id)
		}
	}
	if len(deleted) == 0 {
		return
	}

	const whereDeleted = ` WHERE (from_account = ANY ($1::text[]) OR to_account = ANY ($1::text[]))`
	const whereOwned = ` WHERE (owner = ANY ($1::text[]) OR old_owner = ANY ($1::text[]))`
	tx.exec(`DELETE FROM worldd.tx_meta WHERE tx_seq = ANY (ARRAY(
		SELECT tx_seq FROM worldd.ledger_rows`+whereDeleted+`
		UNION SELECT tx_seq FROM worldd.row_history_rows`+whereOwned+`
		UNION SELECT tx_seq FROM worldd.item_history_rows`+whereDeleted+`))`, deleted)
	tx.exec(`DELETE FROM worldd.abandoned_tx_meta WHERE (take_over, tx_seq) IN (
		SELECT take_over, tx_seq FROM worldd.abandoned_ledger`+whereDeleted+`
		UNION SELECT take_over, tx_seq FROM worldd.abandoned_row_history`+whereOwned+`
		UNION SELECT take_over, tx_seq FROM worldd.abandoned_item_history`+whereDeleted+`)`, deleted)
	for _, table := range []string{"worldd.item_history_rows", "worldd.abandoned_item_history"} {
		tx.exec(`UPDATE `+table+` SET attrs = NULL`+whereDeleted+` AND attrs IS NOT NULL`, deleted)
	}
	// A row can change hands, so each of an event's two values goes with the owner that it had.
	for _, table := range []string{"worldd.row_history_rows", "worldd.abandoned_row_history"} {
		tx.exec(`UPDATE `+table+` SET value = NULL WHERE owner = ANY ($1::text[]) AND value IS NOT NULL`, deleted)
		tx.exec(`UPDATE `+table+` SET old_value = NULL WHERE old_owner = ANY ($1::text[]) AND old_value IS NOT NULL`,
			deleted)
	}
	for _, table := range []string{"worldd.sessions", "worldd.abandoned_sessions"} {
		tx.exec(`UPDATE `+table+` SET character = '' WHERE account = ANY ($1::text[]) AND character <> ''`, deleted)
	}
}
