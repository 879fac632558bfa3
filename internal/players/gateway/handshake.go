package gateway

import (
	"crypto/rand"
	"encoding/binary"
	"hash/maphash"
	"net/netip"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
)

const (
	// maxPending bounds the handshakes that have been answered and not confirmed. Each lasts up to handshakeTimeout.
	maxPending       = 16_384
	handshakeTimeout = 5 * time.Second
	// maxHellos bounds the hellos that wait for an answer.
	maxHellos = 2048
	// A hello older than maxHelloAge is dropped if others wait behind it. A client repeats its hello and soon begins
	// afresh, so under overload answering the oldest would answer nobody.
	maxHelloAge = 500 * time.Millisecond
	// While the node is busy, a source may waste one handshake in each wasteInterval, with a burst of wasteBurst.
	// A handshake is wasted if it is refused, if its login is, or if its ticket has another one pending.
	wasteInterval = 100 * time.Millisecond
	wasteBurst    = 2 * time.Second
)

// origin identifies a handshake.
type origin struct {
	route
	token transport.Token
}

// hello is a client's first packet, as it waits for an answer.
type hello struct {
	origin
	packet     []byte
	receivedAt time.Duration
}

// pendingConns holds the connections that have yet to send a sealed packet. Anybody who has seen a hello can make one
// by repeating it, so they have no effect on anything, not even on each other. The gateway's lock guards it.
type pendingConns struct {
	byOrigin      map[origin]*conn
	countByTicket map[[16]byte]int
	waste         [1024]limiter // by a hash of the source address
	seed          maphash.Seed
}

func newPendingConns() pendingConns {
	return pendingConns{byOrigin: map[origin]*conn{}, countByTicket: map[[16]byte]int{}, seed: maphash.MakeSeed()}
}

// wasteLimiter returns the limiter of a source's wasted handshakes.
func (p *pendingConns) wasteLimiter(source netip.Addr) *limiter {
	source = source.Unmap()
	if source.Is6() {
		network, _ := source.Prefix(64) // one user has a whole /64
		source = network.Addr()
	}
	return &p.waste[maphash.Comparable(p.seed, source)%uint64(len(p.waste))]
}

// noteWaste counts a wasted handshake against its source.
func (p *pendingConns) noteWaste(from route, now time.Duration) {
	if waste := p.wasteLimiter(from.address.Addr()); waste.allows(now, 0, wasteBurst) {
		waste.charge(now, wasteInterval)
	}
}

func (p *pendingConns) add(c *conn) {
	p.byOrigin[c.origin] = c
	p.countByTicket[c.ticketID]++
}

// remove reports whether the connection was still pending.
func (p *pendingConns) remove(c *conn) bool {
	if p.byOrigin[c.origin] != c {
		return false
	}
	delete(p.byOrigin, c.origin)
	p.countByTicket[c.ticketID]--
	if p.countByTicket[c.ticketID] == 0 {
		delete(p.countByTicket, c.ticketID)
	}
	return true
}

// receiveHello queues a hello for answerHellos. It spends no more than a hash on one whose sender has not yet shown
// that it receives at its address.
func (g *Gateway) receiveHello(packet []byte, from route, now time.Duration) error {
	token, cookie, refusal, err := transport.ParseHello(packet)
	switch {
	case err != nil:
		return err
	case refusal != nil:
		g.send(refusal, from)
		return errVersion
	case from.webSocket == nil && !g.acceptor.Verified(cookie, from.address, token, now):
		g.send(g.acceptor.Challenge(from.address, token, now), from)
		return nil
	case g.isThrottled(from, now):
		return errBusy
	}
	select {
	case g.hellos <- hello{origin: origin{route: from, token: token}, packet: slices.Clone(packet), receivedAt: now}:
		return nil
	default:
		return errBusy
	}
}

// isThrottled reports whether the node is busy with handshakes, and the source has wasted too many.
func (g *Gateway) isThrottled(from route, now time.Duration) bool {
	g.mu.RLock()
	defer g.mu.RUnlock()
	isBusy := len(g.hellos) > maxHellos/16 || len(g.pending.byOrigin) > maxPending/2
	return isBusy && !g.pending.wasteLimiter(from.address.Addr()).allows(now, 0, wasteBurst)
}

// answerHellos runs until the gateway is closed. It is a goroutine apart from the socket's reader, so that a rush of
// logins does not hold up those who are playing.
func (g *Gateway) answerHellos() {
	for {
		select {
		case h := <-g.hellos:
			if len(g.hellos) > 0 && g.now()-h.receivedAt > maxHelloAge {
				g.metrics.countDrop(errBusy)
			} else if answer := g.answerHello(h); answer != nil {
				g.send(answer, h.route)
			}
		case <-g.ctx.Done():
			return
		}
	}
}

// answerHello returns the packet that answers a hello, or nil. A hello that is accepted makes a pending connection, and
// gets the same answer if it comes again.
func (g *Gateway) answerHello(h hello) []byte {
	g.mu.RLock()
	if known := g.pending.byOrigin[h.origin]; known != nil {
		defer g.mu.RUnlock()
		return known.helloAnswer
	}
	isFull := len(g.pending.byOrigin) >= maxPending
	g.mu.RUnlock()
	if isFull {
		g.metrics.countDrop(errBusy)
		return nil
	}

	now := g.now()
	c := &conn{origin: h.origin, route: h.route, handshakeAt: now}
	authorise := func(payload []byte) (uint32, *wire.Reason) { return g.authorise(c, payload) }
	answer, link, err := g.acceptor.Accept(h.packet, now, authorise)
	g.metrics.countDrop(err)

	g.mu.Lock()
	defer g.mu.Unlock()
	if link == nil || g.pending.countByTicket[c.ticketID] > 0 {
		g.pending.noteWaste(h.route, now)
	}
	if link == nil {
		return answer
	}
	c.link = link
	c.helloAnswer = answer
	g.conns[c.id] = c
	g.pending.add(c)
	return answer
}

// authorise checks a hello's decrypted payload and fills the connection in from it.
// It returns the connection's id, or the reason for refusing it.
func (g *Gateway) authorise(c *conn, payload []byte) (id uint32, _ *wire.Reason) {
	if position, _ := g.node.Committed.Position(); position.Timeline == "" {
		return 0, wire.Unavailable // a new node cannot check a ticket yet
	}
	h, err := wire.ReadHello(payload)
	if err != nil || !h.Resume && h.LastAnswer != 0 {
		return 0, wire.Violation
	}
	c.login = g.readLogin(&h)
	if c.login == nil {
		g.metrics.countDrop(errBadTicket)
		return 0, wire.BadTicket
	}
	c.ticketID = c.login.Ticket.ID
	c.lastAnswered = h.LastAnswer
	c.schemaSum = h.SchemaSum
	c.followsDeployments = h.FollowsDeployments
	c.id = g.unusedConnID()
	return c.id, nil
}

// unusedConnID returns a random id that is not 0.
func (g *Gateway) unusedConnID() uint32 {
	g.mu.RLock()
	defer g.mu.RUnlock()
	for {
		var random [4]byte
		_, _ = rand.Read(random[:]) // it cannot fail
		if id := binary.LittleEndian.Uint32(random[:]); id != 0 && g.conns[id] == nil {
			return id
		}
	}
}

// confirm hands a connection that has proved its keys to the next frame.
// It reports false if the connection has expired meanwhile, or the gateway is closing.
func (g *Gateway) confirm(c *conn) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx.Err() != nil {
		return false
	}
	if wasPending := g.pending.remove(c); !wasPending {
		return false
	}
	g.confirmed = append(g.confirmed, c)
	c.helloAnswer = nil
	signal(g.wakeFrames)
	return true
}

// forget makes a connection's packets unknown to the gateway. The caller holds the gateway's lock.
func (g *Gateway) forget(c *conn) {
	g.pending.remove(c)
	delete(g.conns, c.id)
}

// expirePending forgets the connections that have not confirmed their handshakes in time.
func (g *Gateway) expirePending(now time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, c := range g.pending.byOrigin {
		if now-c.handshakeAt > handshakeTimeout {
			g.forget(c)
		}
	}
}
