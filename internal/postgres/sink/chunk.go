package sink

import (
	"errors"
	"io"
	"strings"
	"time"

	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// A chunk ends with the transaction that brings it to either of these bounds.
const (
	maxChunkEvents = 20_000
	maxChunkBytes  = 8 << 20
)

// errLostAccountWoke means that the tables can at last have what a lost account holds, which takes a reload.
var errLostAccountWoke = errors.New("an account whose blob was lost has woken")

// chunk holds the changes of one commit to Postgres. Changes to the same row are folded together, so that each row is
// written once. To show a new event in SQL, handle it in addHistory or fold, and write it in write.
type chunk struct {
	afterSeq uint64 // the seq before the chunk's first event
	lastSeq  uint64
	lastAt   time.Time
	// readPastEnd is set if the reader has returned a transaction that lies beyond the chunk's end.
	readPastEnd bool
	// backfill is set if the state tables already reflect the chunk's events, so that only its history is needed.
	backfill bool
	// gapFirstSeq identifies the last gap, whose balances a backfill adjusts.
	gapFirstSeq   uint64
	events, bytes int

	// Rows for the history tables.
	ledgerRows, itemHistoryRows, rowHistoryRows, metaRows [][]any

	hasFlows bool // whether any ledger row is a mint or a burn
	sessions sessionChanges

	// Changes to the state tables.
	balances       map[balanceKey]int64 // the net change of each balance
	itemChanges    []world.Change       // in order, because each builds on a row that is read only when writing
	accounts       map[string]*accountChange
	wokenAccounts  []string
	documents      map[documentKey]document
	rows           rowChanges
	holds          holdChanges
	characters     characterChanges
	ground         groundChanges
	deploymentRows [][]any
}

func newChunk() *chunk {
	return &chunk{
		sessions:   newSessionChanges(),
		balances:   map[balanceKey]int64{},
		accounts:   map[string]*accountChange{},
		documents:  map[documentKey]document{},
		rows:       rowChanges{},
		holds:      holdChanges{},
		characters: newCharacterChanges(),
		ground:     newGroundChanges(),
	}
}

func (ch *chunk) isFull() bool { return ch.events >= maxChunkEvents || ch.bytes >= maxChunkBytes }

// read adds whole transactions, beginning after the seq after. It stops at the seq until, when the chunk is full, or
// when it has read the journal entry endIndex.
func (ch *chunk) read(reader *replay.Reader, endIndex, after, until uint64) error {
	ch.afterSeq = after
	ch.lastSeq = after
	for !ch.isFull() && ch.lastSeq < until {
		committed, err := reader.Next(endIndex)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		// Old history leaves out the transactions that have only motion, and until may be the seq of such a one.
		if committed.Seq > until {
			ch.lastSeq = until
			ch.readPastEnd = true
			return nil
		}

		if err := ch.addTransaction(committed); err != nil {
			return err
		}
		ch.lastSeq = committed.Seq
		ch.lastAt = time.UnixMicro(committed.TimeMicros)
	}
	return nil
}

func (ch *chunk) addTransaction(committed *replay.Committed) error {
	at := time.UnixMicro(committed.TimeMicros)
	seq := int64(committed.Seq - committed.SeqCount())
	txValues := transactionValues(committed, at)
	rowsBefore := ch.historyRowCount()

	ch.events++ // so that a run of refusals, which have no changes, also fills a chunk
	err := committed.EachChange(func(borrowed *world.Change) error {
		change := ch.retain(borrowed)
		seq++
		if d := change.Deployment; d != nil && !ch.backfill {
			d.Seq = uint64(seq)
			d.AtMicros = min(d.AtMicros, committed.TimeMicros) // only the second has had the clock's corrections
			ch.addDeployment(*d)
		}
		ch.fold(change, &at)
		return ch.addHistory(change, seq, at, txValues)
	})

	// The meta is stored once, and only for a transaction that has rows to join it to.
	hasRows := ch.historyRowCount() > rowsBefore
	if hasRows && committed.Meta != "" {
		ch.metaRows = append(ch.metaRows, []any{int64(committed.Seq), strings.Clone(committed.Meta)})
		ch.bytes += len(committed.Meta)
	}
	return err
}

// retain copies a change, whose strings point into the reader's buffer, and counts it toward the chunk's bounds.
func (ch *chunk) retain(borrowed *world.Change) world.Change {
	c := *borrowed
	texts := [...]*string{
		&c.From, &c.To, &c.Currency, &c.Kind, &c.Account, &c.Slot, &c.Name, &c.Attrs, &c.Value, &c.Zone,
		&c.Table, &c.Key, &c.Owner, &c.Old, &c.Holder,
	}
	for _, text := range texts {
		ch.bytes += len(*text)
		*text = strings.Clone(*text)
	}
	ch.events++
	return c
}

// fold merges a change into the chunk's changes to the state tables. The time at is nil if it is unknown.
func (ch *chunk) fold(change world.Change, at *time.Time) {
	switch {
	case change.Currency != "":
		ch.foldBalances(change)
	case ch.backfill:
		ch.foldAccountTimes(change, at) // the state tables have everything else already
	case isRowChange(&change):
		ch.rows.fold(change)
	case isHoldChange(&change):
		ch.holds.fold(change)
	case change.Plot != nil:
		ch.ground.fold(change, at)
	case change.Kind != "":
		ch.itemChanges = append(ch.itemChanges, change)
	case change.Op == "put_doc" || change.Op == "delete_doc":
		key := documentKey{account: change.Account, name: change.Name}
		ch.documents[key] = document{version: change.Version, value: change.Value}
	default:
		ch.foldAccountTimes(change, at)
		ch.foldAccount(change)
		ch.characters.fold(change, at)
	}
}

// write applies the chunk to all the tables.
func (ch *chunk) write(tx *sqlTx) {
	if len(ch.wokenAccounts) > 0 {
		found := tx.exec("DELETE FROM worldd.lost_accounts WHERE account = ANY ($1::text[])", ch.wokenAccounts)
		if found > 0 {
			tx.fail(errLostAccountWoke)
		}
	}

	ch.writeHistory(tx)
	if ch.hasFlows {
		addFlows(tx, ch.afterSeq)
	}

	ch.writeBalances(tx)
	ch.writeItems(tx)
	ch.writeAccounts(tx)
	ch.writeDocuments(tx)
	ch.rows.write(tx)
	ch.holds.write(tx)
	ch.characters.write(tx)
	ch.ground.write(tx)
	ch.writeDeployments(tx)
	ch.eraseDeletedAccounts(tx)
}
