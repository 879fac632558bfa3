package gateway

import (
	"strings"
	"sync"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/relay"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/world"
)

const (
	// relaysPerQueue calls to the leader can be under way at once, so that one which waits for Postgres holds up few.
	relaysPerQueue = 3
	// maxConnsPerRelay is how many connections share one call.
	maxConnsPerRelay = 128
	// relayRetryDelay is the pause after a call that failed.
	relayRetryDelay = 50 * time.Millisecond
	// relayRepeatAfter is how long the committed world may take to show a request before that is relayed again.
	relayRepeatAfter = 2 * time.Second

	// maxReasonBytes bounds the message of a refused login.
	maxReasonBytes = 512
)

// relayQueue holds the connections that have requests for the leader. A connection is queued or being relayed at most
// once at a time, so its requests keep their order.
type relayQueue struct {
	mu    *sync.Mutex
	conns []*conn
	ready chan struct{}
}

func newRelayQueue() relayQueue { return relayQueue{mu: &sync.Mutex{}, ready: make(chan struct{}, 1)} }

// push adds a connection that is not being relayed. The caller holds the connection's lock.
func (q *relayQueue) push(c *conn) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.conns = append(q.conns, c)
	c.isRelaying = true
	signal(q.ready)
}

// pop removes and returns the connections for one call to the leader.
func (q *relayQueue) pop() []*conn {
	q.mu.Lock()
	defer q.mu.Unlock()
	n := min(len(q.conns), maxConnsPerRelay)
	popped := append([]*conn(nil), q.conns[:n]...)
	clear(q.conns[:n])
	q.conns = q.conns[n:]
	if len(q.conns) > 0 {
		signal(q.ready)
	}
	return popped
}

// relayIfDue queues a connection whose login, commands or logout have yet to be carried out. Each frame calls it, which
// is how a request that failed or was lost is sent again.
func (g *Gateway) relayIfDue(c *conn, now time.Duration) {
	if c.isRelaying || now < c.retryAt {
		return
	}
	switch {
	case c.stage == loggingIn:
		if c.loginSeq == 0 {
			g.logins.push(c)
		}
	case len(c.commands) > 0 && now-c.relayedAt >= relayRepeatAfter:
		c.lastRelayed = 0
		g.commands.push(c)
	case c.wantsLogout || c.hasUnrelayedCommands():
		g.commands.push(c)
	}
}

// requestAppender appends a connection's requests for the leader. It is called with the connection's lock held.
type requestAppender func(c *conn, dst []engine.PlayerRequest) []engine.PlayerRequest

func (c *conn) appendLoginRequest(dst []engine.PlayerRequest) []engine.PlayerRequest {
	if c.stage != loggingIn {
		return dst
	}
	return append(dst, engine.PlayerRequest{Login: c.login})
}

// appendCommandRequests appends the commands that have not been relayed, and then any logout. It does so even if the
// connection has closed, because a client may send commands as its last act.
func (c *conn) appendCommandRequests(dst []engine.PlayerRequest) []engine.PlayerRequest {
	for _, command := range c.commands {
		if command.Number <= c.lastRelayed {
			continue
		}
		dst = append(dst, engine.PlayerRequest{Command: &sim.PlayerCommand{
			SessionID: c.session,
			Number:    command.Number,
			Heard:     command.LastAnswer,
			Name:      command.Name,
			Args:      command.Args,
		}})
		c.lastRelayed = command.Number
	}
	if c.wantsLogout {
		dst = append(dst, engine.PlayerRequest{Logout: &c.session})
	}
	return dst
}

// runRelay sends the requests of a queue's connections to the leader, until the gateway is closed.
func (g *Gateway) runRelay(q *relayQueue, appendRequests requestAppender) {
	for {
		select {
		case <-q.ready:
			g.relayRequests(q.pop(), appendRequests)
		case <-g.ctx.Done():
			return
		}
	}
}

// relayRequests sends the requests of some connections in one call, and gives each connection its results.
func (g *Gateway) relayRequests(conns []*conn, appendRequests requestAppender) {
	var requests []engine.PlayerRequest
	starts := make([]int, len(conns)+1) // conns[i] has requests[starts[i]:starts[i+1]]
	for i, c := range conns {
		c.lockAndWake()
		requests = appendRequests(c, requests)
		c.mu.Unlock()
		starts[i+1] = len(requests)
	}

	var results engine.PlayerResults
	if len(requests) > 0 {
		var err error
		results, err = relay.SendRequests(g.ctx, g.node, requests)
		if err != nil {
			results = engine.PlayerResults{} // none counts as done, so all are sent again
		}
	}
	for i, c := range conns {
		g.handleResults(c, requests[starts[i]:starts[i+1]], starts[i], &results)
	}
}

// handleResults takes what came of one connection's requests, which began at the position first among the call's.
func (g *Gateway) handleResults(c *conn, requests []engine.PlayerRequest, first int, results *engine.PlayerResults) {
	c.lockAndWake()
	defer c.mu.Unlock()
	now := g.now()
	c.isRelaying = false
	c.relayedAt = now
	if len(requests) == 0 {
		return
	}

	switch {
	case results.Done < first+len(requests):
		c.lastRelayed = 0
		c.retryAt = now + relayRetryDelay
	case requests[0].Login != nil:
		g.handleLoginResult(c, results.Refusals[first], results.Seq, now)
	case c.hasUnrelayedCommands():
		g.commands.push(c)
	case requests[len(requests)-1].Logout != nil:
		c.retryAt = now + relayRepeatAfter
	}
}

// handleLoginResult ends a connection whose login was refused. Otherwise it only notes the seq, because resolveLogin
// welcomes the player once this node's world has the session. The caller holds the connection's lock.
func (g *Gateway) handleLoginResult(c *conn, refusal *world.Refusal, seq uint64, now time.Duration) {
	if c.stage != loggingIn {
		return
	}
	if refusal == nil {
		c.loginSeq = seq
		return
	}
	message := refusal.Message[:min(len(refusal.Message), maxReasonBytes)]
	c.end(&wire.Reason{
		Code:     refusal.Code,
		GameCode: refusal.GameCode,
		Message:  strings.ToValidUTF8(message, ""),
		Retry:    refusal.Code == wire.Unavailable.Code,
	})
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pending.noteWaste(c.route, now)
}
