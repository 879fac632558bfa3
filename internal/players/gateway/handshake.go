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
	// MaxPending bounds the handshakes that have been answered and not confirmed, each for up to handshakeTimeout.
	MaxPending       = 16_384
	handshakeTimeout = 5 * time.Second
	maxHellos        = 2048
	// A client repeats its hello, and soon begins afresh. Under overload, answering the oldest would answer nobody.
	helloLife = 500 * time.Millisecond
	// While hellos queue up, a source gets only so many that come to nothing.
	wasteInterval, wasteBurst = 100 * time.Millisecond, 2 * time.Second
)

// origin names a handshake.
type origin struct {
	route
	token transport.Token
}

type hello struct {
	origin
	packet []byte
	came   time.Duration
}

// pending is the connections that have yet to send a sealed packet. Anybody who has seen a hello can make one, so they do nothing, not even to each other.
type pending struct {
	byOrigin map[origin]*conn
	byTicket map[[16]byte]int
	waste    [1024]limiter // by a hash of the source
	seed     maphash.Seed
}

func newPending() pending {
	return pending{byOrigin: map[origin]*conn{}, byTicket: map[[16]byte]int{}, seed: maphash.MakeSeed()}
}

func (p *pending) wasteOf(source netip.Addr) *limiter {
	source = source.Unmap()
	if source.Is6() {
		network, _ := source.Prefix(64) // one holder has all of it
		source = network.Addr()
	}
	return &p.waste[maphash.Comparable(p.seed, source)%uint64(len(p.waste))]
}

func (p *pending) noteWaste(from route, now time.Duration) {
	if waste := p.wasteOf(from.address.Addr()); waste.allows(now, 0, wasteBurst) {
		waste.charge(now, wasteInterval)
	}
}

// remove reports whether the connection was still pending.
func (p *pending) remove(c *conn) bool {
	was := p.byOrigin[c.origin] == c
	if was {
		delete(p.byOrigin, c.origin)
		p.byTicket[c.ticket]--
		if p.byTicket[c.ticket] == 0 {
			delete(p.byTicket, c.ticket)
		}
	}
	return was
}

// screen spends no more than a hash on a hello, until its sender has shown that it receives at its address.
func (g *Gateway) screen(packet []byte, from route, now time.Duration) error {
	token, cookie, refusal, err := transport.Screen(packet)
	switch {
	case err != nil:
		return err
	case refusal != nil:
		g.send(refusal, from)
		return errVersion
	case from.socket == nil && !g.acceptor.Verified(cookie, from.address, token, now):
		g.send(g.acceptor.Challenge(from.address, token, now), from)
		return nil
	}
	g.mu.RLock()
	wasteful := (len(g.hellos) > maxHellos/16 || len(g.pending.byOrigin) > MaxPending/2) && !g.pending.wasteOf(from.address.Addr()).allows(now, 0, wasteBurst)
	g.mu.RUnlock()
	if !wasteful {
		select {
		case g.hellos <- hello{origin{from, token}, slices.Clone(packet), now}:
			return nil
		default:
		}
	}
	return errBusy
}

// shakeHands is apart from the reader, so that a rush of logins holds up nobody who plays.
func (g *Gateway) shakeHands() {
	for {
		select {
		case h := <-g.hellos:
			if len(g.hellos) > 0 && g.now()-h.came > helloLife {
				g.metrics.drop(errBusy)
			} else if answer := g.answer(h); answer != nil {
				g.send(answer, h.route)
			}
		case <-g.life.Done():
			return
		}
	}
}

func (g *Gateway) answer(h hello) []byte {
	g.mu.RLock()
	known := g.pending.byOrigin[h.origin]
	full := len(g.pending.byOrigin) >= MaxPending
	var answer []byte
	if known != nil {
		answer = known.answer
	}
	g.mu.RUnlock()
	if known != nil {
		return answer
	}
	if full {
		g.metrics.drop(errBusy)
		return nil
	}
	now := g.now()
	c := &conn{origin: h.origin, route: h.route, since: now}
	answer, link, err := g.acceptor.Accept(h.packet, now, func(payload []byte) (uint32, *wire.Reason) { return g.judge(c, payload) })
	g.metrics.drop(err)
	g.mu.Lock()
	defer g.mu.Unlock()
	if link == nil || g.pending.byTicket[c.ticket] > 0 {
		g.pending.noteWaste(h.route, now)
	}
	if link == nil {
		return answer
	}
	c.link = link
	c.answer = answer
	g.conns[c.id] = c
	g.pending.byOrigin[c.origin] = c
	g.pending.byTicket[c.ticket]++
	return answer
}

func (g *Gateway) judge(c *conn, payload []byte) (id uint32, _ *wire.Reason) {
	h, err := wire.ReadHello(payload)
	if at, _ := g.node.Committed.Position(); at.Timeline == "" {
		return 0, wire.Unavailable // a new node, which cannot check a ticket yet
	}
	if err != nil || !h.Resume && h.Heard != 0 {
		return 0, wire.Violation
	}
	c.login = g.readLogin(&h)
	if c.login == nil {
		g.metrics.drop(errBadTicket)
		return 0, wire.BadTicket
	}
	c.ticket = c.login.Ticket.ID
	c.answered = h.Heard
	c.hasSchema = h.SchemaSum == g.schemaSum
	g.mu.RLock()
	defer g.mu.RUnlock()
	for c.id == 0 || g.conns[c.id] != nil {
		var random [4]byte
		_, _ = rand.Read(random[:]) // it cannot fail
		c.id = binary.LittleEndian.Uint32(random[:])
	}
	return c.id, nil
}

// confirm hands a connection that has shown its keys to the next frame, unless it has been forgotten meanwhile.
func (g *Gateway) confirm(c *conn) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.life.Err() != nil || !g.pending.remove(c) {
		return false
	}
	g.confirmed = append(g.confirmed, c)
	c.answer = nil
	signal(g.wake)
	return true
}

// forget needs the gateway's lock.
func (g *Gateway) forget(c *conn) {
	g.pending.remove(c)
	delete(g.conns, c.id)
}

func (g *Gateway) expirePending(now time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, c := range g.pending.byOrigin {
		if now-c.since > handshakeTimeout {
			g.forget(c)
		}
	}
}
