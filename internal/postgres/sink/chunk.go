package sink

import (
	"cmp"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// A chunk ends with the transaction that reaches either bound.
const (
	chunkEvents = 20_000
	chunkBytes  = 8 << 20
)

// chunk is the changes of one commit to Postgres, folded so that each row is written once.
type chunk struct {
	after  uint64 // the seq before its first event
	last   uint64
	lastAt time.Time
	// readPast is set if the reader has given a transaction that lies beyond the chunk's bound.
	readPast bool
	// behindState is set while history is being filled in behind the state tables. Gap is then the first seq of the last gap.
	behindState   bool
	gap           uint64
	events, bytes int

	ledger, itemHistory [][]any
	metas               [][]any
	flows               bool // a row of ledger is a mint or a burn
	balances            map[balanceKey]int64
	items               []world.Change // in order, since each builds on a row that is only read later
	woken               []string
	accounts            map[string]*accountChange
	documents           map[documentKey]document
	players
	plots
}

type balanceKey struct{ holder, currency string }

type documentKey struct{ account, name string }

type document struct {
	version int64 // 0 if deleted
	value   string
}

// accountChange has nil where the row stays as it is.
type accountChange struct {
	created, deleted           bool
	name                       *string
	system, frozen, hibernated *bool
	createdAt, deletedAt       *time.Time
}

func newChunk() *chunk {
	return &chunk{balances: map[balanceKey]int64{}, accounts: map[string]*accountChange{}, documents: map[documentKey]document{}, players: newPlayers(), plots: newPlots()}
}

func (k *chunk) full() bool { return k.events >= chunkEvents || k.bytes >= chunkBytes }

// keep copies a change, whose strings are the reader's.
func (k *chunk) keep(given *world.Change) world.Change {
	c := *given
	for _, text := range [...]*string{&c.From, &c.To, &c.Currency, &c.Kind, &c.Account, &c.Slot, &c.Name, &c.Attrs, &c.Value, &c.Zone} {
		k.bytes = k.bytes + len(*text)
		*text = strings.Clone(*text)
	}
	k.events++
	return c
}

func orNull[T comparable](v T) any {
	if v == *new(T) {
		return nil
	}
	return v
}

// split gives a holder's account and container, which are null on the far side of a mint or burn.
func split(holder string) (account, container any) {
	if holder == "" {
		return nil, nil
	}
	account, container, _ = strings.Cut(holder, "/")
	return account, container
}

// read takes whole transactions from after one seq up to another, until the chunk is full or the entry at end has been read.
func (k *chunk) read(reader *replay.Reader, end, after, until uint64) error {
	k.after = after
	k.last = after
	for !k.full() && k.last < until {
		tx, err := reader.Next(end)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		// Old history leaves out transactions that have only motion, and the bound may be one of those.
		if tx.Seq > until {
			k.last = until
			k.readPast = true
			return nil
		}
		if err := k.addTx(tx); err != nil {
			return err
		}
		k.last = tx.Seq
		k.lastAt = time.UnixMicro(tx.TimeMicros)
	}
	return nil
}

func (k *chunk) addTx(tx *replay.Committed) error {
	seq := int64(tx.Seq - tx.Seqs())
	at := time.UnixMicro(tx.TimeMicros)
	shared := []any{int64(tx.Seq), at, orNull(strings.Clone(tx.Key)), strings.Clone(tx.Reason), strings.Clone(tx.Actor)}
	metaPending := tx.Meta != ""
	row := func(from, to string, own ...any) []any {
		fromAccount, fromContainer := split(from)
		toAccount, toContainer := split(to)
		if metaPending {
			k.metas = append(k.metas, []any{int64(tx.Seq), strings.Clone(tx.Meta)})
			k.bytes += len(tx.Meta)
			metaPending = false
		}
		row := append(append(make([]any, 0, len(historyColumns)+len(own)), seq), shared...)
		return append(append(row, fromAccount, fromContainer, toAccount, toContainer), own...)
	}
	k.events++ // so that a run of refusals also ends a chunk
	return tx.EachChange(func(given *world.Change) error {
		c := k.keep(given)
		seq++
		if c.Currency != "" {
			k.ledger = append(k.ledger, row(c.From, c.To, c.Currency, c.Amount))
			k.flows = k.flows || c.Op != "transfer"
		} else if c.Kind != "" {
			action, item, related, to, attrs := describeItem(c)
			k.itemHistory = append(k.itemHistory, row(c.From, to, item, c.Kind, c.Quantity, action, orNull(related), orNull(attrs)))
		} else if c.Op == "login" || c.Op == "leave" {
			k.foldSession(c, seq, at)
		}
		k.fold(c, &at)
		return nil
	})
}

func describeItem(c world.Change) (action string, item, related int64, to, attrs string) {
	switch {
	case c.TopUp:
		return "top_up", c.Item, 0, c.To, ""
	case c.Op == "create_item":
		return "create", c.Item, 0, c.To, cmp.Or(c.Attrs, "{}")
	case c.Op == "update_item":
		return "update", c.Item, 0, c.From, cmp.Or(c.Attrs, "{}")
	case c.Op == "destroy_item":
		return "destroy", c.Item, 0, "", ""
	case c.NewItem != 0:
		return "split", c.NewItem, c.Item, c.To, ""
	case c.Onto != 0:
		return "merge", c.Item, c.Onto, c.To, ""
	}
	return "move", c.Item, 0, c.To, ""
}

// fold takes a change into the state tables. Its time may be unknown.
func (k *chunk) fold(c world.Change, at *time.Time) {
	switch {
	case c.Currency != "":
		// A sum may wrap on the way, but ends as the difference of two balances.
		if c.From != "" {
			k.balances[balanceKey{c.From, c.Currency}] -= c.Amount
		}
		if c.To != "" {
			k.balances[balanceKey{c.To, c.Currency}] += c.Amount
		}
	case k.behindState:
		k.foldTimes(c, at) // the tables have the rest already
	case c.Plot != nil:
		k.foldPlot(c, at)
	case c.Kind != "":
		k.items = append(k.items, c)
	case c.Op == "put_doc" || c.Op == "delete_doc":
		k.documents[documentKey{c.Account, c.Name}] = document{c.Version, c.Value}
	default:
		k.foldTimes(c, at)
		k.foldAccount(c)
		k.foldCharacter(c, at)
	}
}

func (k *chunk) account(id string) *accountChange {
	if k.accounts[id] == nil {
		k.accounts[id] = &accountChange{}
	}
	return k.accounts[id]
}

func (k *chunk) foldTimes(c world.Change, at *time.Time) {
	switch c.Op {
	case "create_account":
		k.account(c.Account).createdAt = at
	case "delete_account":
		a := k.account(c.Account)
		a.deleted = true
		a.deletedAt = at
	}
}

func (k *chunk) foldAccount(c world.Change) {
	switch c.Op {
	case "create_account":
		a := k.account(c.Account)
		a.created = true
		a.name = new("")
		a.system = new(c.System)
		a.frozen = new(false)
		a.hibernated = new(false)
	case "delete_account":
		a := k.account(c.Account)
		a.name = new("")
		a.system = new(false)
		a.frozen = new(false)
	case "claim_name":
		k.account(c.Account).name = new(c.Name)
	case "freeze", "unfreeze":
		k.account(c.Account).frozen = new(c.Op == "freeze")
	case "hibernate", "wake":
		k.account(c.Account).hibernated = new(c.Op == "hibernate")
		if c.Op == "wake" {
			k.woken = append(k.woken, c.Account)
		}
	}
}
