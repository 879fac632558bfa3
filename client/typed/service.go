package typed

import (
	"context"
	"fmt"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/game/contract"
)

// schemaLifetime is how long a service goes by a schema before it asks for it again.
const schemaLifetime = time.Second

// Service makes a service's typed calls. It checks each against the server's schema, which it reads at most once a
// second. It is safe for concurrent use.
type Service struct {
	client *client.Client
	// turn is held by the call that uses or renews the fields below.
	turn   chan struct{}
	server *contract.Types
	readAt time.Time
}

// NewService returns a Service that calls through c.
func NewService(c *client.Client) *Service { return &Service{client: c, turn: make(chan struct{}, 1)} }

// schema returns the server's schema, as it was no earlier than since.
func (s *Service) schema(ctx context.Context, since time.Time) (*contract.Types, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s.readAt.After(since) {
		return s.server, nil
	}
	text, err := s.client.Schema(ctx)
	if err != nil {
		return nil, err
	}
	server, err := contract.ParseTypes(text)
	if err != nil {
		return nil, fmt.Errorf("read the server's schema: %w", err)
	}
	s.server = server
	s.readAt = time.Now()
	return server, nil
}

// Misfits reads the server's schema, and returns those commands, queries and tables of the bindings that it does not
// fit. A service can call it as it starts. bindings is the constant Bindings of a generated file.
func (s *Service) Misfits(ctx context.Context, bindings string) (misfits []client.Misfit, _ error) {
	built, err := contract.ParseTypes([]byte(bindings))
	if err != nil {
		return nil, fmt.Errorf("read the bindings: %w", err)
	}
	server, err := s.schema(ctx, time.Now())
	if err != nil {
		return nil, err
	}
	for _, misfit := range built.Misfits(server, (*contract.Named).ForServices) {
		misfits = append(misfits, client.Misfit(misfit))
	}
	return misfits, nil
}

// check returns an error unless the server's schema fits a name.
func (s *Service) check(ctx context.Context, b binding) error {
	server, err := s.schema(ctx, time.Now().Add(-schemaLifetime))
	if err != nil {
		return err
	}
	if misfit := b.named.Misfit(server); misfit != nil {
		return failure(client.ErrSchemaMismatch, misfit.Message())
	}
	return nil
}

// ServiceCommand is a command that services can call, with arguments of type A and a result of type R.
type ServiceCommand[A, R any] struct{ binding }

// NewServiceCommand is for generated code.
func NewServiceCommand[A, R any](s *Schema, name string) ServiceCommand[A, R] {
	return ServiceCommand[A, R]{s.bind(contract.Command, name)}
}

// Run runs the command for an account, or for none, in a transaction of its own.
func (c ServiceCommand[A, R]) Run(ctx context.Context, s *Service, account string, args A) (zero R, _ error) {
	op, err := c.Op(ctx, s, account, args)
	if err != nil {
		return zero, err
	}
	receipt, err := s.client.Do(ctx, client.Tx{Ops: []client.Op{op}})
	if err != nil {
		return zero, err
	}
	return c.Result(receipt.Results[0])
}

// Op returns the op that runs the command, for a transaction with a key of your own or with other ops.
func (c ServiceCommand[A, R]) Op(ctx context.Context, s *Service, account string, args A) (client.Call, error) {
	if err := s.check(ctx, c.binding); err != nil {
		return client.Call{}, err
	}
	text, err := spell(c.binding, c.named.Args, args)
	return client.Call{Command: c.Name(), As: account, Args: text}, err
}

// Result decodes the result of the command's op.
func (c ServiceCommand[A, R]) Result(result client.Result) (R, error) {
	return read[R](c.binding, result.Value)
}

// ServiceQuery is a query that services can run, with arguments of type A and a result of type R.
type ServiceQuery[A, R any] struct{ binding }

// NewServiceQuery is for generated code.
func NewServiceQuery[A, R any](s *Schema, name string) ServiceQuery[A, R] {
	return ServiceQuery[A, R]{s.bind(contract.Query, name)}
}

// Run runs the query for an account, or for none.
func (q ServiceQuery[A, R]) Run(ctx context.Context, s *Service, account string, args A) (zero R, _ error) {
	if err := s.check(ctx, q.binding); err != nil {
		return zero, err
	}
	text, err := spell(q.binding, q.named.Args, args)
	if err != nil {
		return zero, err
	}
	result, err := s.client.RunQuery(ctx, client.GameQuery{Name: q.Name(), As: account, Args: text})
	if err != nil {
		return zero, err
	}
	return read[R](q.binding, result.Value)
}
