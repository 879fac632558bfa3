package client

import (
	"context"
	"encoding/json"
	"net/http"
)

// GameQuery calls one of the game's queries: a handler that only reads, which the game declares with NewLookup or
// NewServiceLookup.
type GameQuery struct {
	Name string
	// As is the account for which the query runs. It may be empty.
	As   string
	Args any // encodes as at most 64 KiB of JSON
}

// QueryResult is what one of the game's queries has returned.
type QueryResult struct {
	// Seq is the seq of the state that the query has read.
	Seq   uint64          `json:"seq,string"`
	Value json.RawMessage `json:"value"`
}

// RunQuery runs one of the game's queries. It sees every transaction that was answered before it began, and writes
// nothing, so it needs no key.
//
// A query that the game does not have is refused as [ErrUnknownQuery]. The other errors are as for a [Call].
func (c *Client) RunQuery(ctx context.Context, query GameQuery) (QueryResult, error) {
	if query.Name == "" {
		return QueryResult{}, &Error{Code: ErrInvalidRequest, Message: "the query's name is empty", Op: -1}
	}
	e := encoder{buf: append(make([]byte, 0, 128), '{')}
	e.text("as", query.As).value("args", query.Args)
	if e.err != nil {
		return QueryResult{}, &Error{Code: ErrInvalidRequest, Message: e.err.Error(), Op: -1, cause: e.err}
	}
	return ask[QueryResult](ctx, c, http.MethodPost, "/v1/query/"+escapeSegment(query.Name), append(e.buf, '}'))
}
