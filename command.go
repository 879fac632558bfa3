package worldd

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/worlddb/worldd/internal/game/sim"
)

// Command is something that a player or a service can ask for, with arguments A and a result R.
type Command[A, R any] struct{ command *sim.Command }

// NewCommand declares one that players can call, and services too, with the op call.
//
// Arguments and results are JSON, as encoding/json has it. A member that A lacks is refused by name, so a
// caller cannot name its own damage or position unless A has a field for it. Use struct{} for none.
func NewCommand[A, R any](g *Game, name string, run func(*Tx, A) (R, error)) Command[A, R] {
	c := &sim.Command{Name: name, Args: reflect.TypeFor[A](), Result: reflect.TypeFor[R](), Bind: func(text string, result *any) (func(*sim.Tx) error, error) {
		var args A
		return func(tx *sim.Tx) (err error) {
			*result, err = run((*Tx)(tx), args)
			return err
		}, decodeJSON(text, &args, true)
	}}
	g.rules().AddCommand(c)
	return Command[A, R]{c}
}

// NewServiceCommand declares one that only services can call.
func NewServiceCommand[A, R any](g *Game, name string, run func(*Tx, A) (R, error)) Command[A, R] {
	c := NewCommand(g, name, run)
	c.command.ServicesOnly = true
	return c
}

// Name returns the name by which it is called.
func (c Command[A, R]) Name() string { return c.command.Name }

func decodeJSON(text string, into any, strict bool) (err error) {
	defer func() {
		if r := recover(); r != nil { // in an UnmarshalJSON of the game's
			err = fmt.Errorf("%v", r)
		}
	}()
	decoder := json.NewDecoder(strings.NewReader(text))
	if strict {
		decoder.DisallowUnknownFields()
	}
	err = decoder.Decode(into)
	if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return fmt.Errorf("%s has the type %s, and was given this JSON: %s", cmp.Or(wrong.Field, "the whole"), wrong.Type.Kind(), wrong.Value)
	}
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// Settings are a game's own values in the manifest. They are journaled with it, so every node has the same.
type Settings[T any] struct{ settings *sim.Settings }

// NewSettings declares the table [game.section], or with "" the other keys of [game]. It is decoded over the
// defaults as encoding/json would, and the server does not start with a key that T lacks.
// Nor does it if T has a method Check() error, and that fails.
func NewSettings[T any](g *Game, section string, defaults T) Settings[T] {
	base, err := json.Marshal(defaults)
	if err != nil {
		sim.Misdeclared("the settings %q: %v", section, err)
	}
	s := &sim.Settings{Section: section, Decode: func(text []byte, strict bool) (any, error) {
		value := new(T)
		err := json.Unmarshal(base, value) // a deep copy
		if err == nil && len(text) > 0 {
			err = decodeJSON(string(text), value, strict)
		}
		if checked, can := any(value).(interface{ Check() error }); can && err == nil && strict {
			err = checked.Check()
		}
		return value, err
	}}
	g.rules().AddSettings(s)
	return Settings[T]{s}
}

// Get returns the values. Their slices and maps are shared, and must not be changed.
func (s Settings[T]) Get(tx *Tx) T { return *tx.core().Settings(s.settings).(*T) }
