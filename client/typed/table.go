package typed

import (
	"context"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/game/contract"
)

// Table is a table whose rows have values of type T.
type Table[T any] struct{ binding }

// NewTable is for generated code.
func NewTable[T any](s *Schema, name string) Table[T] { return Table[T]{s.bind(contract.Table, name)} }

// Row is a [client.Row] whose value has been decoded.
type Row[T any] struct {
	Key, Owner    string
	Version, Rank int64
	Value         T
}

// RowPage is a [client.RowPage] whose rows have been decoded.
type RowPage[T any] struct {
	Seq   uint64
	Count int64
	Rows  []Row[T]
	Next  string
}

// Row reads one row by its key, as [client.Client.Row] does.
func (t Table[T]) Row(ctx context.Context, s *Service, key string) (Row[T], error) {
	if err := s.check(ctx, t.binding); err != nil {
		return Row[T]{}, err
	}
	row, err := s.client.Row(ctx, t.Name(), key)
	if err != nil {
		return Row[T]{}, err
	}
	return t.decode(row)
}

// Query reads one page of the table's rows, as [client.Client.Query] does. It sets the query's Table.
func (t Table[T]) Query(ctx context.Context, s *Service, query client.Query) (RowPage[T], error) {
	if err := s.check(ctx, t.binding); err != nil {
		return RowPage[T]{}, err
	}
	query.Table = t.Name()
	page, err := s.client.Query(ctx, query)
	if err != nil {
		return RowPage[T]{}, err
	}
	decoded := RowPage[T]{Seq: page.Seq, Count: page.Count, Next: page.Next, Rows: make([]Row[T], len(page.Rows))}
	for i, row := range page.Rows {
		decoded.Rows[i], err = t.decode(row)
		if err != nil {
			return RowPage[T]{}, err
		}
	}
	return decoded, nil
}

// PutOp returns the op that writes a whole row. A field that the table has gained since becomes zero.
func (t Table[T]) PutOp(ctx context.Context, s *Service, key string, value T) (client.PutRow, error) {
	if err := s.check(ctx, t.binding); err != nil {
		return client.PutRow{}, err
	}
	text, err := spell(t.binding, t.named.Row, value)
	return client.PutRow{Table: t.Name(), Key: key, Value: text}, err
}

func (t Table[T]) decode(row client.Row) (Row[T], error) {
	value, err := read[T](t.binding, row.Value)
	return Row[T]{Key: row.Key, Owner: row.Owner, Version: row.Version, Rank: row.Rank, Value: value}, err
}
