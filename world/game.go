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

func (w *World) tellGame(t table, key []byte, present bool) {
	switch t {
	case entityTable:
		w.game.EntityWritten(int64(be.Uint64(key)))
	case componentTable:
		w.game.ComponentWritten(int64(be.Uint64(key)), codec.View(key[8:]), present)
	case zoneTable:
		w.game.ZoneWritten(codec.View(key))
	case cellTable:
		place, at, _ := readCellKey(key)
		w.game.CellWritten(place, at)
	}
}

var errNoGame = errors.New("this world runs no game")

func checkCall(op *fields) error {
	if len(op.text[fArgs]) > MaxArgsBytes {
		return fmt.Errorf("%w: args has at most %d bytes", jsonscan.ErrTooLarge, MaxArgsBytes)
	}
	if op.text[fArgs] == "null" {
		op.has = op.has &^ fArgs.bit()
		op.text[fArgs] = ""
	}
	return nil
}

func (t *Txn) call(op *fields) (err error) {
	if t.game == nil {
		return errNoGame
	}
	value, err := t.game.Call(t, op.text[fCommand], op.text[fAs], op.text[fArgs])
	t.result = result{parts: partValue, value: value, items: t.result.items[:0]}
	return err
}

func (t *Txn) join(op *fields) error {
	if t.game == nil {
		return errNoGame
	}
	entity, err := t.game.Join(t, op.text[fAccount], op.text[fCharacter], op.num[fAssets])
	t.result = result{parts: partEntity, entity: entity, items: t.result.items[:0]}
	return err
}

func (t *Txn) leave(op *fields) error {
	if t.game == nil {
		return errNoGame
	}
	err := t.game.Leave(t, op.text[fAccount])
	t.result = result{items: t.result.items[:0]}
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
	t.count()
	if err != nil {
		w.rollback(before)
		return batch, err
	}
	if len(t.events)+len(t.notices) == 0 {
		return batch, nil
	}
	tx := Tx{Reason: reason, Actor: actor, count: w.seq - w.txStart, events: t.events, notices: t.notices}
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
	s := Savepoint{t.counters, len(t.undo), len(t.undone), len(t.touched), len(t.staged), len(t.events), len(t.notices), len(t.filled), len(t.slots), t.filledFrom}
	t.filledFrom = s.filled
	return s
}

// Release keeps the part, unless it has overfilled a container or a slot.
func (t *Txn) Release(s Savepoint) error {
	if err := t.checkEndState(s.filled, s.slots); err != nil {
		return err
	}
	// The whole is judged by how full each container was at its own start.
	own := slices.DeleteFunc(t.filled[s.filled:], func(f filling) bool {
		return slices.ContainsFunc(t.filled[s.filledFrom:s.filled], func(outer filling) bool { return outer.number == f.number })
	})
	t.filled = t.filled[:s.filled+len(own)]
	t.filledFrom = s.filledFrom
	return nil
}

// Restore undoes all that the transaction has done since.
func (t *Txn) Restore(s Savepoint) {
	t.undoTo(s.undo, s.counters)
	t.filledFrom = s.filledFrom
	t.undone = t.undone[:s.undone]
	t.touched = t.touched[:s.touched]
	t.staged = t.staged[:s.staged]
	t.events = t.events[:s.events]
	t.notices = t.notices[:s.notices]
	t.filled = t.filled[:s.filled]
	t.slots = t.slots[:s.slots]
}

// Op is an op of the ledger that a handler runs.
type Op struct{ op }

// ParseOp reads one op's JSON. The op aliases the text.
func (p *Parser) ParseOp(text string) (Op, error) {
	p.reset(text)
	o := op{kind: -1}
	p.op(&o, nil)
	if p.scan.Err() == nil && ops[o.kind].game() {
		return Op{}, errors.New("a handler cannot run the op " + ops[o.kind].name)
	}
	return Op{o}, p.scan.Err()
}

// Accounts gives the accounts that the op names.
func (o *Op) Accounts() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, field := range holderFields {
			if o.text[field] != "" && !yield(accountOf(o.text[field])) {
				return
			}
		}
	}
}

// Do runs an op, and returns its result as JSON.
func (t *Txn) Do(o *Op) ([]byte, error) {
	t.result = result{items: t.result.items[:0]}
	if err := ops[o.kind].run(t, &o.fields); err != nil {
		return nil, err
	}
	r := codec.NewReader(t.result.encode(nil))
	return append(appendResultJSON([]byte{'{'}, &r), '}'), nil
}

// Once uses a deed up, or refuses one that has been done.
func (t *Txn) Once(deed string) error {
	if deed == t.once {
		return t.refuse("already_done", "%s is the once of this transaction", deed)
	}
	if err := t.checkOnce(deed); err != nil {
		return err
	}
	e := t.newEvent(evOnce)
	e.setText(fKey, deed)
	return t.emit(e)
}

func (w *World) applyOnce(e *event) error {
	w.stageCold(coldOnce, e.text[fKey], nil, binary.AppendUvarint(nil, w.seq))
	return nil
}
