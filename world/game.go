package world

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/world/field"
)

// Game is the rules that a studio adds to a working world. Replay has none.
type Game interface {
	// Call runs a command, and returns its result as JSON.
	Call(t *Txn, command, account, args string) (string, error)
	Join(t *Txn, account, character string, assets int64) (entity int64, err error)
	// Leave does nothing for an account that is not in the world.
	Leave(t *Txn, account string) error

	// These follow each write to such a row, also one that undoes another.
	EntityWritten(id int64)
	ComponentWritten(entity int64, name string, present bool)
	ZoneWritten(name string)
	CellWritten(place string, at ground.Point)
}

// SetGame gives a working world its game.
func (w *World) SetGame(g Game) { w.game = g }

func (w *World) notifyGame(t table, key []byte, present bool) {
	switch t {
	case entityTable:
		w.game.EntityWritten(int64(bigEndian.Uint64(key)))
	case componentTable:
		w.game.ComponentWritten(int64(bigEndian.Uint64(key)), codec.View(key[8:]), present)
	case zoneTable:
		w.game.ZoneWritten(codec.View(key))
	case cellTable:
		place, at, _ := readCellKey(key)
		w.game.CellWritten(place, at)
	}
}

var errNoGame = errors.New("this world runs no game")

func checkCall(op *field.Record) error {
	if len(op.Text[field.Args]) > MaxArgsBytes {
		return fmt.Errorf("%w: args has at most %d bytes", jsonscan.ErrTooLarge, MaxArgsBytes)
	}
	if op.Text[field.Args] == "null" {
		op.Has = op.Has &^ field.Args.Bit()
		op.Text[field.Args] = ""
	}
	return nil
}

func (t *Txn) call(op *field.Record) (err error) {
	if t.game == nil {
		return errNoGame
	}
	value, err := t.game.Call(t, op.Text[field.Command], op.Text[field.As], op.Text[field.Args])
	t.result = Result{Parts: PartValue, Value: value, Items: t.result.Items[:0]}
	return err
}

func (t *Txn) join(op *field.Record) error {
	if t.game == nil {
		return errNoGame
	}
	entity, err := t.game.Join(t, op.Text[field.Account], op.Text[field.Character], op.Int[field.Assets])
	t.result = Result{Parts: PartEntity, Entity: entity, Items: t.result.Items[:0]}
	return err
}

func (t *Txn) leave(op *field.Record) error {
	if t.game == nil {
		return errNoGame
	}
	err := t.game.Leave(t, op.Text[field.Account])
	t.result = Result{Items: t.result.Items[:0]}
	return err
}

// Run decides a transaction that has no key, such as a system's, and appends it to batch
// unless it did nothing. After an error, a refusal too, nothing has changed.
func (w *World) Run(reason, actor string, cold Cold, batch []byte, run func(*Txn) error) ([]byte, error) {
	t := w.startTxn(cold)
	before := w.counters
	err := run(t)
	if err == nil {
		err = t.checkEndState(0, 0)
	}
	t.addToTotals()
	if err != nil {
		w.rollback(before)
		return batch, err
	}
	if len(t.events)+len(t.notices) == 0 {
		return batch, nil
	}
	tx := Tx{Reason: reason, Actor: actor, eventCount: w.seq - w.txStart, events: t.events, notices: t.notices}
	w.finish(&tx)
	return tx.encode(batch), nil
}

// Savepoint is a moment within a transaction.
type Savepoint struct {
	counters
	undo, undone, touched, staged, events, notices, filled, slots, filledFrom int
}

// Save begins a part of the transaction, which Release or Restore ends.
func (t *Txn) Save() Savepoint {
	s := Savepoint{t.counters, len(t.undoLog), len(t.undoData), len(t.touched), len(t.stagedCold), len(t.events), len(t.notices), len(t.changedHolders), len(t.slotUses), t.savepointHolders}
	t.savepointHolders = s.filled
	return s
}

// Release keeps the part, unless it has overfilled a container or a slot.
func (t *Txn) Release(s Savepoint) error {
	if err := t.checkEndState(s.filled, s.slots); err != nil {
		return err
	}
	// The whole is judged by how full each container was at its own start.
	own := slices.DeleteFunc(t.changedHolders[s.filled:], func(f changedHolder) bool {
		return slices.ContainsFunc(t.changedHolders[s.filledFrom:s.filled], func(outer changedHolder) bool { return outer.number == f.number })
	})
	t.changedHolders = t.changedHolders[:s.filled+len(own)]
	t.savepointHolders = s.filledFrom
	return nil
}

// Restore undoes all that the transaction has done since.
func (t *Txn) Restore(s Savepoint) {
	t.undoTo(s.undo, s.counters)
	t.savepointHolders = s.filledFrom
	t.undoData = t.undoData[:s.undone]
	t.touched = t.touched[:s.touched]
	t.stagedCold = t.stagedCold[:s.staged]
	t.events = t.events[:s.events]
	t.notices = t.notices[:s.notices]
	t.changedHolders = t.changedHolders[:s.filled]
	t.slotUses = t.slotUses[:s.slots]
}

// Accounts gives the accounts that the op names.
func (o *Op) Accounts() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, which := range field.Holders {
			if o.Text[which] != "" && !yield(AccountOf(o.Text[which])) {
				return
			}
		}
	}
}

// Do runs an op for a handler. Its result is valid until the next op.
func (t *Txn) Do(o *Op) (*Result, error) {
	t.result = Result{Items: t.result.Items[:0]}
	if err := o.Spec.run(t, &o.Record); err != nil {
		return nil, err
	}
	return &t.result, nil
}

// Once uses a once up, or refuses one that has been done.
func (t *Txn) Once(once string) error {
	if once == t.once {
		return t.refuse("already_done", "%s is the once of this transaction", once)
	}
	if err := t.checkOnce(once); err != nil {
		return err
	}
	e := t.newEvent(EventOnce)
	e.SetText(field.Key, once)
	return t.emit(e)
}

func (w *World) applyOnce(e *Event) error {
	w.stageCold(coldOnce, e.Text[field.Key], nil, binary.AppendUvarint(nil, w.seq))
	return nil
}
