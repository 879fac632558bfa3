package replica

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/players/wire"
)

// query is a query that has no result yet.
type query struct {
	wire.Request
	onResult func(resultJSON []byte) // nil once the query is cancelled
}

// newRequest gives a query or a subscription an id that the session has never used.
func (c *Client) newRequest(name string, args []byte) wire.Request {
	c.lastRequestID++
	return wire.Request{ID: c.lastRequestID, Name: name, Args: args}
}

// takesRequests reports whether queries and subscriptions can be written to the stream now.
func (c *Client) takesRequests() bool { return c.isWelcomed && !c.wantsLogout }

// unknownName returns the refusal for a name that the node's schema lacks. The client refuses such a name itself,
// because a node of an older release would skip the message and never reply.
func unknownName(what, name string) []byte {
	return refusalJSON("unknown_"+what, fmt.Sprintf("the game has no %s %q", what, name))
}

// refusalJSON returns a refusal of the client's own, in the form of a node's.
func refusalJSON(code, message string) []byte {
	refusal := map[string]string{"code": code, "message": message}
	text, _ := json.Marshal(map[string]any{"error": refusal}) // strings always encode
	return text
}

// Query sends a query as soon as the window has room, keeps it until its result comes, and returns its id. onResult may
// keep its bytes, and may be called before Query returns. The caller keeps the name and the arguments within their
// limits.
func (c *Client) Query(name string, args []byte, onResult func(resultJSON []byte)) (id int64) {
	q := query{Request: c.newRequest(name, args), onResult: onResult}
	if c.isWelcomed && !c.hasQuery(name) {
		onResult(unknownName("query", name))
		return q.ID
	}
	c.queries = append(c.queries, q)
	c.sendQueries()
	return q.ID
}

// CancelQuery forgets a query. If the node has it already, it keeps its place in the window until its result comes.
func (c *Client) CancelQuery(id int64) {
	i := slices.IndexFunc(c.queries, func(q query) bool { return q.ID == id })
	if i >= c.sentQueries {
		c.queries = slices.Delete(c.queries, i, i+1)
	} else if i >= 0 {
		c.queries[i].onResult = nil
	}
}

func (c *Client) hasQuery(name string) bool {
	return slices.ContainsFunc(c.Schema.Queries, func(q contract.CommandSchema) bool { return q.Name == name })
}

// sendQueries writes the queries that are waiting, as far as the window allows.
func (c *Client) sendQueries() {
	for c.takesRequests() && c.sentQueries < min(len(c.queries), contract.QueryWindow) {
		c.write(c.queries[c.sentQueries].Append(nil, wire.KindQuery))
		c.sentQueries++
	}
}

// resumeQueries sends the unanswered queries on a new connection, whose node may have another schema.
func (c *Client) resumeQueries() {
	earlier := c.queries
	c.queries = nil
	for _, q := range earlier {
		switch {
		case q.onResult == nil:
		case c.hasQuery(q.Name):
			c.queries = append(c.queries, q)
		default:
			q.onResult(unknownName("query", q.Name))
		}
	}
	c.sendQueries()
}

// handleResult takes the result of the oldest query, and fails the reader for any other.
func (c *Client) handleResult(r *codec.Reader) {
	id := r.Int()
	result := r.Bytes()
	if r.Err() != nil || c.sentQueries == 0 || id != c.queries[0].ID {
		r.Fail()
		return
	}
	onResult := c.queries[0].onResult
	c.queries[0] = query{}
	c.queries = c.queries[1:]
	c.sentQueries--
	if onResult != nil {
		onResult(slices.Clone(result))
	}
	c.sendQueries()
}
