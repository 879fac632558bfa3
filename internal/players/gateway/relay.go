package gateway

import (
	"strings"
	"sync"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/relay"
	"github.com/worlddb/worldd/internal/players/wire"
)

const (
	// So many requests of each queue are with the leader at once, so that one which waits for Postgres holds up few.
	relays        = 3
	connsInRelay  = 128
	relayRetry    = 50 * time.Millisecond
	relayPatience = 2 * time.Second

	maxReasonBytes = 512

	// pulseGap lets inputs gather.
	pulseGap       = 4 * time.Millisecond
	maxPulseInputs = 1 << 16
)

// queue is the connections that have something for the leader. Each is in it once at most, so its orders keep their order.
type queue struct {
	mu    *sync.Mutex
	conns []*conn
	ready chan struct{}
}

func newQueue() queue { return queue{mu: &sync.Mutex{}, ready: make(chan struct{}, 1)} }

// push needs the connection's lock.
func (q *queue) push(c *conn) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.conns = append(q.conns, c)
	c.relaying = true
	signal(q.ready)
}

func (q *queue) pop(dst []*conn) []*conn {
	q.mu.Lock()
	defer q.mu.Unlock()
	n := min(len(q.conns), connsInRelay)
	dst = append(dst, q.conns[:n]...)
	clear(q.conns[:n])
	if n < len(q.conns) {
		signal(q.ready)
	}
	q.conns = q.conns[n:]
	return dst
}

func (c *conn) loginOrders(dst []engine.Order) []engine.Order {
	if c.stage != waiting {
		return dst
	}
	return append(dst, engine.Order{Login: c.login})
}

// commandOrders gives those of a connection that has closed too: its client may have sent them as its last.
func (c *conn) commandOrders(dst []engine.Order) []engine.Order {
	for _, m := range c.commands {
		if m.Number > c.relayed {
			dst = append(dst, engine.Order{Command: &sim.PlayerCommand{SessionID: c.session, Number: m.Number, Heard: m.Heard, Name: m.Name, Args: m.Args}})
			c.relayed = m.Number
		}
	}
	if c.leaving {
		dst = append(dst, engine.Order{Logout: &c.session})
	}
	return dst
}

func (g *Gateway) keepRelaying(q *queue, collect func(*conn, []engine.Order) []engine.Order) {
	for {
		select {
		case <-q.ready:
		case <-g.life.Done():
			return
		}
		conns := q.pop(nil)
		var orders []engine.Order
		bounds := make([]int, len(conns)+1)
		for i, c := range conns {
			c.lock()
			orders = collect(c, orders)
			c.mu.Unlock()
			bounds[i+1] = len(orders)
		}
		var verdicts engine.Verdicts
		if len(orders) > 0 {
			var err error
			verdicts, err = relay.Play(g.life, g.node, orders)
			if err != nil {
				verdicts = engine.Verdicts{}
			}
		}
		for i, c := range conns {
			g.relayed(c, orders[bounds[i]:bounds[i+1]], bounds[i], &verdicts)
		}
	}
}

// relayed takes what came of a connection's orders, which began at first among those of the request.
func (g *Gateway) relayed(c *conn, orders []engine.Order, first int, v *engine.Verdicts) {
	c.lock()
	defer c.mu.Unlock()
	now := g.now()
	c.relaying = false
	c.relayedAt = now
	switch {
	case len(orders) == 0:
	case v.Done < first+len(orders):
		c.relayed = 0
		c.retryAt = now + relayRetry
	case orders[0].Login == nil:
		if c.received > max(c.relayed, c.run) {
			g.commands.push(c)
		} else if orders[len(orders)-1].Logout != nil {
			c.retryAt = now + relayPatience
		}
	case c.stage != waiting:
	case v.Refusals[first] != nil:
		r := v.Refusals[first]
		message := strings.ToValidUTF8(r.Message[:min(len(r.Message), maxReasonBytes)], "")
		c.end(&wire.Reason{Code: r.Code, GameCode: r.GameCode, Message: message, Retry: r.Code == wire.Unavailable.Code})
		g.mu.Lock()
		defer g.mu.Unlock()
		g.pending.noteWaste(c.route, now)
	default:
		c.loginSeq = v.Seq
	}
}

// relayIfDue is each frame's care for what has not been carried out.
func (g *Gateway) relayIfDue(c *conn, now time.Duration) {
	switch {
	case c.relaying || now < c.retryAt:
	case c.stage == waiting:
		if c.loginSeq == 0 {
			g.logins.push(c)
		}
	case len(c.commands) > 0 && now-c.relayedAt >= relayPatience:
		c.relayed = 0
		g.commands.push(c)
	case c.leaving || c.received > max(c.relayed, c.run):
		g.commands.push(c)
	}
}

// pulse gathers the inputs, and who is there.
type pulse struct {
	mu    sync.Mutex
	next  sim.Pulse
	ready chan struct{}
}

func (p *pulse) add(in sim.SessionInput) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.next.Inputs) < maxPulseInputs {
		p.next.Inputs = append(p.next.Inputs, in)
	}
	signal(p.ready)
}

func (p *pulse) setPresent(generations []uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.next.Present = append(p.next.Present[:0], generations...)
	signal(p.ready)
}

// keepPulse sends nothing again: clients repeat their inputs, and frames who is there.
func (g *Gateway) keepPulse() {
	var current sim.Pulse
	for g.pause(pulseGap) {
		select {
		case <-g.pulse.ready:
		case <-g.life.Done():
			return
		}
		g.pulse.mu.Lock()
		current, g.pulse.next = g.pulse.next, sim.Pulse{Present: current.Present[:0], Inputs: current.Inputs[:0]}
		g.pulse.mu.Unlock()
		_ = relay.Pulse(g.life, g.node, &current)
	}
}
