package typed

import (
	"context"
	"encoding/json"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/internal/game/contract"
)

// argsFor returns the JSON of a player's arguments. It refuses a player that does not check these bindings.
func argsFor[A any](p *player.Player, b binding, args A) (json.RawMessage, error) {
	if p.Bindings() != b.schema.text {
		return nil, failure(client.ErrInvalidRequest, "connect the player with these bindings in its Config.Bindings")
	}
	return spell(b, b.named.Args, args)
}

// playerCall is the method Call or Query of a player.
type playerCall func(ctx context.Context, name string, args, result any) error

func ask[A, R any](ctx context.Context, p *player.Player, b binding, args A, call playerCall) (zero R, _ error) {
	text, err := argsFor(p, b, args)
	if err != nil {
		return zero, err
	}
	var result json.RawMessage
	if err := call(ctx, b.Name(), text, &result); err != nil {
		return zero, err
	}
	return read[R](b, result)
}

// Command is a command that players and services can call, with arguments of type A and a result of type R.
type Command[A, R any] struct{ ServiceCommand[A, R] }

// NewCommand is for generated code.
func NewCommand[A, R any](s *Schema, name string) Command[A, R] {
	return Command[A, R]{NewServiceCommand[A, R](s, name)}
}

// Call runs the command for a player, as [player.Player.Call] does.
func (c Command[A, R]) Call(ctx context.Context, p *player.Player, args A) (R, error) {
	return ask[A, R](ctx, p, c.binding, args, p.Call)
}

// Query is a query that players and services can run, with arguments of type A and a result of type R.
type Query[A, R any] struct{ ServiceQuery[A, R] }

// NewQuery is for generated code.
func NewQuery[A, R any](s *Schema, name string) Query[A, R] {
	return Query[A, R]{NewServiceQuery[A, R](s, name)}
}

// Call runs the query for a player, as [player.Player.Query] does.
func (q Query[A, R]) Call(ctx context.Context, p *player.Player, args A) (R, error) {
	return ask[A, R](ctx, p, q.binding, args, p.Query)
}

// View is a view with arguments of type A and rows of type T.
type View[A, T any] struct{ binding }

// NewView is for generated code.
func NewView[A, T any](s *Schema, name string) View[A, T] {
	return View[A, T]{s.bind(contract.View, name)}
}

// Subscribe subscribes a player to the view, as [player.Player.Subscribe] does.
func (v View[A, T]) Subscribe(p *player.Player, args A) (*Subscription[T], error) {
	text, err := argsFor(p, v.binding, args)
	if err != nil {
		return nil, err
	}
	subscription, err := p.Subscribe(v.Name(), text)
	if err != nil {
		return nil, err
	}
	return &Subscription[T]{Subscription: subscription, view: v.binding}, nil
}

// Subscription is a [player.Subscription] whose rows are of type T.
type Subscription[T any] struct {
	*player.Subscription
	view binding
}

// Rows is a [player.Rows] that has been decoded.
type Rows[T any] struct {
	List                  []T
	Count, Rank, Revision int64
}

// Rows decodes what the view shows now. Call it when [player.Subscription.Changed] receives, and not in each frame.
func (s *Subscription[T]) Rows() (Rows[T], error) { return s.decode(s.Subscription.Rows()) }

// Next waits for rows that it has not yet returned, as [player.Subscription.Next] does.
func (s *Subscription[T]) Next(ctx context.Context) (Rows[T], error) {
	rows, err := s.Subscription.Next(ctx)
	if err != nil {
		return Rows[T]{}, err
	}
	return s.decode(rows)
}

func (s *Subscription[T]) decode(rows player.Rows) (Rows[T], error) {
	decoded := Rows[T]{Count: rows.Count, Rank: rows.Rank, Revision: rows.Revision}
	for _, text := range rows.List {
		row, err := read[T](s.view, text)
		if err != nil {
			return Rows[T]{}, err
		}
		decoded.List = append(decoded.List, row)
	}
	return decoded, nil
}

// Component is a component whose value is of type T.
type Component[T any] struct{ binding }

// NewComponent is for generated code.
func NewComponent[T any](s *Schema, name string) Component[T] {
	return Component[T]{s.bind(contract.Component, name)}
}

// Of returns an entity's component, if the entity has it and the player may see it.
func (c Component[T]) Of(e player.Entity) (value T, has bool, err error) {
	encoded, has := e.Component(c.Name())
	if !has {
		return value, false, nil
	}
	return decodeValue[T](encoded)
}

// Notice is a notice whose value is of type T.
type Notice[T any] struct{ binding }

// NewNotice is for generated code.
func NewNotice[T any](s *Schema, name string) Notice[T] {
	return Notice[T]{s.bind(contract.Notice, name)}
}

// From returns the value of a notice that a player has received, if the notice has this name.
func (n Notice[T]) From(received player.Notice) (value T, is bool, err error) {
	if received.Name() != n.Name() {
		return value, false, nil
	}
	return decodeValue[T](received.Value)
}

func decodeValue[T any](encoded player.Value) (value T, isDecoded bool, err error) {
	err = encoded.Decode(&value)
	return value, err == nil, err
}
