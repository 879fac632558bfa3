package client

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
)

// maxQueryRows is the most rows that the server puts in one page.
const maxQueryRows = 1000

// Table describes a table, which the manifest or the game's code has declared.
type Table struct {
	Name string `json:"name"`
	// Rows is the number of rows.
	Rows    int64   `json:"rows,string"`
	Fields  []Field `json:"fields"`
	Indexes []Index `json:"indexes"`
}

// Field is one field of a table's rows. Its Type is "text", "int", "bool", "time" or "json".
type Field struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Index is an order in which a [Query] can read a table.
type Index struct {
	Name string `json:"name"`
	// Fields are the fields to sort by. A leading "-" means descending. Rows that tie are in the order of their keys.
	Fields []string `json:"fields"`
	// Unique is set if no two rows may be equal in all these fields.
	Unique bool `json:"unique"`
	// Ready is false while a new index is being filled.
	Ready bool `json:"ready"`
}

// Row is one row of a table.
type Row struct {
	Key string `json:"key"`
	// Version rises with each write and never repeats, even after a deletion, but may have gaps.
	Version int64 `json:"version,string"`
	// Owner is the account with which the row is deleted, or "".
	Owner string `json:"owner"`
	// Value is a JSON object with every field of the table. An int field is a decimal string, so decode it into an int64
	// with a tag such as `json:"points,string"`.
	Value json.RawMessage `json:"value"`
	// Rank is the row's place among the rows that match [Query.Equal], from 1. Only a query sets it.
	Rank int64 `json:"rank,string"`
}

// Query chooses rows of a table. Only Table is required.
type Query struct {
	Table string
	// Index names the index whose order the rows come in. Without one they come by key, and From and To bound the key.
	Index string
	// Equal has the values of the index's first fields.
	Equal []any
	// From and To bound the field after those of Equal, unless they are nil. Both are inclusive, and they follow the
	// index's order: on a descending field, From is the larger.
	From, To any
	// After is the [RowPage.Next] of the page before.
	After string
	// Around is the key of a row to put in the middle of the page. It cannot be combined with After.
	Around string
	// Limit is the most rows in a page, up to 1,000. The default is 100. A page also ends at about 1 MiB.
	Limit int
}

// RowPage is one page of a query's result.
type RowPage struct {
	// Seq is the world's seq when the page was read.
	Seq uint64 `json:"seq,string"`
	// Count is how many rows match the query's Equal, From and To, in all its pages.
	Count int64 `json:"count,string"`
	Rows  []Row `json:"rows"`
	// Next is the [Query.After] for the next page, or "" on the last page.
	Next string `json:"next"`
}

// Tables lists the world's tables.
func (c *Client) Tables(ctx context.Context) ([]Table, error) {
	reply, err := get[struct{ Tables []Table }](ctx, c, "/v1/tables")
	return reply.Tables, err
}

// Row reads one row by its key. If there is no such row or table, the error is [ErrNotFound].
func (c *Client) Row(ctx context.Context, table, key string) (Row, error) {
	if table == "" {
		return Row{}, &Error{Code: ErrInvalidRequest, Message: "the table's name is empty", Op: -1}
	}
	return get[Row](ctx, c, "/v1/tables/"+escapeSegment(table)+"/rows/"+escapeSegment(key))
}

// Query reads one page of a table's rows. It writes nothing.
func (c *Client) Query(ctx context.Context, query Query) (RowPage, error) {
	e := encoder{buf: append(make([]byte, 0, 128), '{')}
	query.encodeMembers(&e)
	if e.err != nil {
		return RowPage{}, &Error{Code: ErrInvalidRequest, Message: e.err.Error(), Op: -1, cause: e.err}
	}
	return ask[RowPage](ctx, c, http.MethodPost, "/v1/query", append(e.buf, '}'))
}

func (q *Query) encodeMembers(e *encoder) {
	e.text("table", q.Table).text("index", q.Index)
	if len(q.Equal) > 0 {
		e.value("equal", q.Equal)
	}
	e.value("from", q.From).value("to", q.To).text("after", q.After).text("around", q.Around)
	if q.Limit != 0 {
		e.number("limit", int64(q.Limit))
	}
}

// Rows iterates over the rows of a query's first page and of all the pages after it. Limit is the size of each page,
// which here defaults to 1,000. The iteration ends after an error.
//
// Each page shows its own moment. A row that keeps its place in the order appears exactly once, but one that moves
// meanwhile may be missed, or appear again.
func (c *Client) Rows(ctx context.Context, query Query) iter.Seq2[Row, error] {
	if query.Limit == 0 {
		query.Limit = maxQueryRows
	}
	return func(yield func(Row, error) bool) {
		remaining := query
		for {
			page, err := c.Query(ctx, remaining)
			if err != nil {
				yield(Row{}, err)
				return
			}
			for _, row := range page.Rows {
				if !yield(row, nil) {
					return
				}
			}
			if page.Next == "" {
				return
			}
			remaining.Around = ""
			remaining.After = page.Next
		}
	}
}
