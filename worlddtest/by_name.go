package worlddtest

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/commit/lookup"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world/schema"
)

// The methods in this file are for what rules in TypeScript declare, which a test in Go knows only by name.

// Call is like the function [Call], for a command's name. It returns the result as JSON.
func (p *Player) Call(command string, args any) (json.RawMessage, error) {
	return call[json.RawMessage](p.world, command, p.Account, "player/"+p.Account, args, (*sim.Sim).PlayerCall)
}

// CallAs is like the function [CallAs], for a command's name. It returns the result as JSON.
func (w *World) CallAs(account, command string, args any) (json.RawMessage, error) {
	return call[json.RawMessage](w, command, account, "admin", args, (*sim.Sim).Call)
}

// Ask is like the function [Ask], for a query's name. It returns the result as JSON.
func (p *Player) Ask(query string, args any) (json.RawMessage, error) {
	return ask[json.RawMessage](p.world, lookup.Call{Name: query, Account: p.Account, ForPlayer: true}, args)
}

// AskAs is like the function [AskAs], for a query's name. It returns the result as JSON.
func (w *World) AskAs(account, query string, args any) (json.RawMessage, error) {
	return ask[json.RawMessage](w, lookup.Call{Name: query, Account: account}, args)
}

// Rows is like the function [Rows], for a view's name. A row's value has the fields that the view shows. Each is a
// string, an int64, a bool, a time.Time or a [json.RawMessage].
func (p *Player) Rows(view string, args any) ([]worldd.Row[map[string]any], error) {
	list, err := p.list(view, args)
	if err != nil {
		return nil, err
	}
	if list.view.OfContainer {
		return nil, fmt.Errorf("the view %s shows a container, and not rows", view)
	}
	var layout *schema.Layout
	p.world.Do(func(tx *worldd.Tx) { layout, err = (*sim.Invocation)(tx).Txn().Layout(list.table) })
	if err != nil {
		return nil, err
	}
	return decodeRows(list.List, func(text string, value *map[string]any) error {
		cells := layout.Read(nil, nil)
		err := layout.Set(cells, text, schema.Active)
		*value = map[string]any{}
		for _, position := range layout.Select(list.view.Members) {
			field := layout.Fields[position]
			(*value)[field.Name] = valueOfCell(field.Type, cells[position])
		}
		return err
	})
}

func valueOfCell(of schema.Type, cell schema.Cell) any {
	switch of {
	case schema.Text:
		return cell.Text
	case schema.Int:
		return cell.Int
	case schema.Bool:
		return cell.Int != 0
	case schema.Time:
		return cell.Time()
	}
	return json.RawMessage(cell.Text)
}

// Heard is like the function [Heard], for a notice's name. Each value is of the type that the rules have declared.
func (p *Player) Heard(notice string) []any {
	w := p.world
	w.t.Helper()
	var declared *sim.DeclaredType
	w.Do(func(tx *worldd.Tx) { declared = (*sim.Invocation)(tx).Rules().FindType(sim.OfNotice, notice) })
	if declared == nil {
		w.t.Fatalf("worlddtest: the game has no notice %q", notice)
		return nil
	}
	var values []any
	for _, n := range p.takeNotices(notice) {
		value := reflect.New(declared.GoType())
		w.must(sim.ReadNotice(n.Type, n.data, value.Interface()))
		values = append(values, value.Elem().Interface())
	}
	return values
}
