package worlddtest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/commit/lookup"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/game/rowtype"
	"github.com/worlddb/worldd/internal/game/sim"
)

// Ask runs a query as the player, and returns its result. It is to queries what [Call] is to commands.
func Ask[A, R any](p *Player, query worldd.Lookup[A, R], args A) (R, error) {
	return ask[R](p.world, lookup.Call{Name: query.Name(), Account: p.Account, ForPlayer: true}, args)
}

// AskAs runs a query for an account, as a service does. The account need not be in the world, and may be "".
func AskAs[A, R any](w *World, account string, query worldd.Lookup[A, R], args A) (R, error) {
	return ask[R](w, lookup.Call{Name: query.Name(), Account: account}, args)
}

func ask[R any](w *World, call lookup.Call, args any) (result R, err error) {
	text, err := json.Marshal(args)
	if err != nil {
		return result, fmt.Errorf("the arguments of %s: %w", call.Name, err)
	}
	call.Args = string(text)
	value, _, err := w.node.Lookups.Call(context.Background(), call)
	if err != nil {
		return result, err
	}
	err = json.Unmarshal([]byte(value), &result)
	return result, err
}

// Rows returns what a player who subscribes to a view sees now. What the view does not show is zero. If the player may
// not see the view, the error is the refusal that would end the subscription.
func Rows[A, T any](p *Player, view worldd.View[A, T], args A) ([]worldd.Row[T], error) {
	list, err := p.list(view.Name(), args)
	rowType, typeErr := rowtype.Of(reflect.TypeFor[T]())
	if err != nil || typeErr != nil {
		return nil, cmp.Or(err, typeErr)
	}
	return decodeRows(list.List, func(text string, value *T) error { return rowType.Read(text, value) })
}

// decodeRows returns the rows of a table's view. read decodes the JSON of one row's value.
func decodeRows[T any](list sim.List, read func(string, *T) error) ([]worldd.Row[T], error) {
	rows := make([]worldd.Row[T], len(list.Rows))
	for i, text := range list.Rows {
		var sent struct {
			Key, Owner string
			Value      json.RawMessage
		}
		if err := json.Unmarshal([]byte(text), &sent); err != nil {
			return nil, err
		}
		rows[i] = worldd.Row[T]{Key: sent.Key, Owner: sent.Owner}
		if list.Rank > 0 {
			rows[i].Rank = list.Rank + int64(i)
		}
		if err := read(string(sent.Value), &rows[i].Value); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// Contents is what a player sees of a container.
type Contents struct {
	Balances map[string]int64
	Items    []worldd.Item
}

// Look is like [Rows], for a view of a container.
func Look[A any](p *Player, view worldd.ContainerView[A], args A) (Contents, error) {
	return p.Look(view.Name(), args)
}

// Look is like the function [Look], for a view's name.
func (p *Player) Look(view string, args any) (Contents, error) {
	list, err := p.list(view, args)
	if err != nil {
		return Contents{}, err
	}
	if !list.view.OfContainer {
		return Contents{}, fmt.Errorf("the view %s shows rows, and not a container", view)
	}
	contents := Contents{Balances: map[string]int64{}}
	for _, text := range list.Rows {
		var sent struct {
			worldd.Item
			Currency string
			Amount   int64 `json:",string"`
		}
		if err := json.Unmarshal([]byte(text), &sent); err != nil {
			return Contents{}, err
		}
		if sent.Currency != "" {
			contents.Balances[sent.Currency] = sent.Amount
		} else {
			contents.Items = append(contents.Items, sent.Item)
		}
	}
	return contents, nil
}

// shownList is what a view shows to a player.
type shownList struct {
	sim.List
	view  *sim.View
	table string // "" for a container
}

// list evaluates a view for the player, on the committed world.
func (p *Player) list(name string, args any) (list shownList, err error) {
	text, err := json.Marshal(args)
	if err != nil {
		return list, fmt.Errorf("the arguments of %s: %w", name, err)
	}
	if len(text) > contract.MaxViewArgsBytes {
		return list, fmt.Errorf("the arguments of %s have over %d bytes", name, contract.MaxViewArgsBytes)
	}
	node := p.world.node
	snapshot, err := node.Committed.Snapshot()
	if err != nil {
		return list, err
	}
	readErr := node.Lookups.ReadNow(snapshot, func(reader *sim.Reader) {
		var selection sim.Selection
		list.view, selection, err = reader.Select(name, p.Account, string(text), nil)
		if err == nil {
			list.table = selection.Range.Table
			list.List, err = reader.List(list.view, selection, nil)
		}
	})
	return list, cmp.Or(readErr, err)
}
