package world

import (
	"fmt"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// typeSum returns the fingerprint of a stored type's declaration. It identifies the type across timelines, which can
// give the same id to different types.
func (w *World) typeSum(id int64) string {
	declaration, _ := w.tables[typeTable].Get(numberKey(nil, id))
	return fingerprint(codec.View(declaration))
}

func checkExactTimer(op *field.Record) error {
	if len(op.Text[field.Blob]) > MaxAttrsBytes {
		return fmt.Errorf("blob is at most %d bytes", MaxAttrsBytes)
	}
	return nil
}

func (t *Txn) exactSetTimer(op *field.Record) error {
	for id := t.tables[typeTable].Len(); id > 0; id-- {
		t.work++
		if t.typeSum(id) == op.Text[field.Kind] {
			return t.SetTimer(Timer{
				TimerID:   timerOf(op),
				DueMicros: op.Int[field.Time],
				Tries:     op.Int[field.Tries],
				Type:      id,
				Data:      op.Text[field.Blob],
			})
		}
	}
	return t.refuse("unknown_kind", "the game that set the timer %s has not run on this world: serve it first",
		op.Text[field.Name])
}

func (t *Txn) exactEndTimer(op *field.Record) error {
	if _, set := t.Timer(timerOf(op)); !set {
		return nil
	}
	return t.EndTimer(timerOf(op))
}
