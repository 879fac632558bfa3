package gateway

import (
	"errors"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/lookup"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/interest"
	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
)

// A player's queries can use one part in queryShare of a core, after a burst of queryBurst. Beyond that they wait.
const (
	queryShare = 20
	queryBurst = 100 * time.Millisecond
)

// connQueries is a connection's unanswered queries. It is made at the first one, and guarded by the connection's lock.
type connQueries struct {
	waiting   []wire.Request // the first of them is running, if isRunning is set
	results   [][]byte       // messages that wait for room in the stream
	isRunning bool
	spent     limiter
}

func (q *connQueries) unanswered() int {
	if q == nil {
		return 0
	}
	return len(q.waiting) + len(q.results)
}

// queueQuery takes a client's query. The caller holds the connection's lock.
func (g *Gateway) queueQuery(c *conn, request wire.Request) error {
	if !isValidRequest(&request, contract.MaxArgsBytes) || c.queries.unanswered() == contract.QueryWindow {
		return transport.ErrViolation
	}
	if c.queries == nil {
		c.queries = &connQueries{}
	}
	c.queries.waiting = append(c.queries.waiting, request)
	g.startQueries(c)
	return nil
}

// canRunQuery reports whether a connection's next query can run now. One whose results are not being read has to wait,
// which bounds their memory. The caller holds the connection's lock.
func (g *Gateway) canRunQuery(c *conn) bool {
	q := c.queries
	resultBytes := 0
	for _, result := range q.results {
		resultBytes += len(result)
	}
	hasTime := q.spent.allows(g.now(), 0, queryShare*queryBurst)
	return len(q.waiting) > 0 && resultBytes < interest.HighWater && hasTime && c.closeReason == nil
}

// startQueries starts a goroutine for a connection's queries, if it needs one. The caller holds the connection's lock.
func (g *Gateway) startQueries(c *conn) {
	if c.queries.isRunning || !g.canRunQuery(c) {
		return
	}
	g.mu.RLock()
	defer g.mu.RUnlock()
	if g.ctx.Err() == nil { // otherwise Close may be waiting already
		c.queries.isRunning = true
		g.goroutines.Go(func() { g.runQueries(c) })
	}
}

// runQueries runs a connection's queries in order, until one has to wait. A later frame starts that one.
func (g *Gateway) runQueries(c *conn) {
	c.lockAndWake()
	defer c.mu.Unlock()
	q := c.queries
	for g.canRunQuery(c) {
		request := q.waiting[0]
		account := c.session.Account
		c.mu.Unlock()
		answer, spent := g.runQuery(account, &request)
		c.lockAndWake()
		if g.ctx.Err() != nil {
			break // the client will ask another node
		}
		q.spent.charge(g.now(), queryShare*spent)
		q.waiting = slices.Delete(q.waiting, 0, 1)
		q.results = append(q.results, wire.KindResult.AppendWithBytes(nil, answer, request.ID))
	}
	q.isRunning = false
}

// runQuery returns the JSON of a query's answer, and for how long it used a core.
func (g *Gateway) runQuery(account string, request *wire.Request) (answer []byte, spent time.Duration) {
	call := lookup.Call{Name: request.Name, Account: account, Args: string(request.Args), ForPlayer: true, Spent: &spent}
	value, _, err := g.node.Lookups.Call(g.ctx, call)
	if err == nil {
		return []byte(`{"value":` + value + `}`), spent
	}
	refusal := sim.RefusalFor(err)
	if errors.Is(err, engine.ErrOverloaded) {
		refusal = &world.Refusal{Code: "overloaded", Message: "the server has too much work: ask again later"}
	} else if refusal == nil { // the cause may name another player's account
		refusal = &world.Refusal{Code: "unavailable", Message: "the server cannot answer this at the moment"}
	}
	return append(reply.AppendRefusal([]byte{'{'}, refusal), '}'), spent
}

// writeResults writes the answers to a connection's queries, as far as its stream has room.
func (w *worker) writeResults(c *conn) {
	q := c.queries
	if q.unanswered() == 0 {
		return
	}
	if w.collector.IsOvertaken() {
		return // a result may be of a deployment that the player learns of only in the next frame
	}
	for len(q.results) > 0 && c.link.Buffered() < interest.HighWater && !c.starvation.shouldYield(w.now) {
		c.link.Write(q.results[0], 0)
		q.results = slices.Delete(q.results, 0, 1)
	}
	w.startQueries(c)
}
