package world

import (
	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/geo/ground"
)

// Game is the rules that a studio adds to a working world. A world that only applies the journal has no game.
type Game interface {
	// Call runs a command as an account, and returns its result as JSON.
	Call(t *Txn, command, account, args string) (string, error)
	// Join puts an account's character into the world, and returns its entity.
	Join(t *Txn, account, character string, assets int64) (entity int64, err error)
	// Leave takes an account's player out of the world. It does nothing for an account that is not in the world.
	Leave(t *Txn, account string) error
	// BeforeDelete lets the game settle an account's affairs before the account is emptied.
	BeforeDelete(t *Txn, account string) error
	// AfterFreeze lets the game call off the deals of an account that has just been frozen. It cannot refuse.
	AfterFreeze(t *Txn, account string) error

	// These are called after each write to a row of their kind, including a write that undoes another.
	EntityWritten(id int64)
	ComponentWritten(entity int64, name string, present bool)
	ZoneWritten(name string)
	CellWritten(place string, at ground.Point)
}

// SetGame gives a working world its game.
func (w *World) SetGame(g Game) { w.game = g }

// notifyGame reports a write to the game, if the row is of a kind that the game indexes.
func (w *World) notifyGame(t table, key []byte, present bool) {
	switch t {
	case entityTable:
		w.game.EntityWritten(readNumberKey(key))
	case componentTable:
		w.game.ComponentWritten(readNumberKey(key), codec.View(key[numberBytes:]), present)
	case zoneTable:
		w.game.ZoneWritten(codec.View(key))
	case cellTable:
		place, at, _ := readCellKey(key)
		w.game.CellWritten(place, at)
	}
}

// RunOp runs an op for a handler. The result is valid until the next op.
func (t *Txn) RunOp(o *Op) (*Result, error) {
	t.result = Result{Items: t.result.Items[:0]}
	if err := o.Spec.run(t, &o.Record); err != nil {
		return nil, err
	}
	return &t.result, nil
}
