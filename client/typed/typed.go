// Package typed is what the Go bindings of worldctl generate are made of. docs/bindings.md shows how to use them.
//
// Each value of this package stands for one name of a world, with the types that the name had when the bindings were
// generated. If the server's schema no longer fits those, using the value fails with [client.ErrSchemaMismatch].
package typed

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/game/contract"
)

// Schema is the schema that bindings were generated from.
type Schema struct {
	text  string
	types *contract.Types
}

// MustParse parses the constant Bindings of a generated file. It panics if that has been damaged.
func MustParse(bindings string) *Schema {
	types, err := contract.ParseTypes([]byte(bindings))
	if err != nil {
		panic(fmt.Sprintf("worldd: the bindings are damaged, so run worldctl generate again: %v", err))
	}
	return &Schema{text: bindings, types: types}
}

// binding is one name of a schema.
type binding struct {
	schema *Schema
	named  *contract.Named
}

func (s *Schema) bind(what, name string) binding {
	named := s.types.Find(what, name)
	if named == nil {
		panic(fmt.Sprintf("worldd: the bindings have no %s %q, so run worldctl generate again", what, name))
	}
	return binding{s, named}
}

// Name returns the name that the game has declared.
func (b binding) Name() string { return b.named.Name }

func failure(code client.Code, message string) error {
	return &client.Error{Code: code, Message: message, Op: -1}
}

// spell returns the JSON of arguments or of a row.
func spell[T any](b binding, t *contract.Type, value T) (json.RawMessage, error) {
	text, err := json.Marshal(plain(t, reflect.ValueOf(&value).Elem()))
	if err != nil {
		return nil, failure(client.ErrInvalidRequest, fmt.Sprintf("the %s %q: %v", b.named.What, b.Name(), err))
	}
	return text, nil
}

// read decodes the JSON of a result or of a row. It gives no value unless all of the JSON has the type.
func read[T any](b binding, text json.RawMessage) (T, error) {
	t, path := b.named.Result, "result"
	if t == nil {
		t, path = b.named.Row, "row"
	}
	var value, zero T
	err := decode(t, text, reflect.ValueOf(&value).Elem())
	if err == nil {
		return value, nil
	}
	misfit := contract.Misfit{What: b.named.What, Name: b.Name(), Why: path + err.Error()}
	if b.named.What == contract.Command {
		return zero, failure(client.ErrResultMismatch, misfit.RanMessage())
	}
	return zero, failure(client.ErrSchemaMismatch, misfit.Message())
}
