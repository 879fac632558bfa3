package world

import (
	"errors"
	"fmt"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world/field"
)

var errNoGame = errors.New("this world runs no game")

// checkCall bounds a command's arguments, and makes null the same as no arguments.
func checkCall(op *field.Record) error {
	if len(op.Text[field.Args]) > MaxArgsBytes {
		return fmt.Errorf("%w: args has at most %d bytes", jsonscan.ErrTooLarge, MaxArgsBytes)
	}
	if op.Text[field.Args] == "null" {
		op.Has &^= field.Args.Bit()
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
