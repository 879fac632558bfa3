package gateway

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/worlddb/worldd/internal/codec"
	"github.com/worlddb/worldd/internal/interest"
	"github.com/worlddb/worldd/internal/sim"
	"github.com/worlddb/worldd/internal/transport"
	"github.com/worlddb/worldd/internal/wire"
	"github.com/worlddb/worldd/internal/world"
)

// What a connection may send in a second, with half as much again at once. Packets beyond that are dropped.
const (
	MaxPacketRate = 40
	MaxByteRate   = 32 << 10
	inboundBurst  = 500 * time.Millisecond
	// inputRepeat is how often inputs that have been relayed already are relayed again.
	inputRepeat = 250 * time.Millisecond
)

type stage uint8

const (
	shaking stage = iota // the handshake has been answered
	waiting              // for its session
	playing
	closed
)

// conn is a connection.
type conn struct {
	// restUntil spares a connection its turns while nothing stirs in its sight.
	restUntil atomic.Int64
	downstream

	id     uint32
	origin origin
	ticket [16]byte
	since  time.Duration // of the handshake
	answer []byte        // to the hello; under the gateway's lock

	mu      sync.Mutex
	stage   stage
	route   route
	link    *transport.Link
	ending  *wire.Reason // for the next frame to send
	packets limiter
	bytes   limiter

	login     *sim.Login // until it plays
	loginSeq  uint64     // by which the leader has said that the session exists
	hasSchema bool
	session   sim.SessionID
	entity    int64

	// A relay has the connection while relaying is set. It goes again from retryAt, if there is still a need.
	relaying, leaving  bool
	retryAt, relayedAt time.Duration
	commands           []wire.Command // not known to have run
	commandBytes       int
	// The numbers of the last command that has come; been relayed; run; whose effects have been written; and been answered.
	received, relayed, run, shown, answered int64
	input                                   int64
	inputAt                                 time.Duration
}

// downstream is the frames' part of a connection.
type downstream struct {
	view       interest.View
	holdings   holdings
	ownWritten int // messages of its own components, since the answers that wait were ready
	welcomeEnd uint32
	nodesSeen  uint32
	spent      limiter
	missed     int64
	crowding   crowding
	released   bool
}

// lock is for whatever may give a connection something to do.
func (c *conn) lock() {
	c.mu.Lock()
	c.restUntil.Store(0)
}

// receiver is a reader's scratch space.
type receiver struct {
	*Gateway
	inputs []wire.Input
}

// receive takes any bytes from anywhere. It returns why it has dropped them.
func (r *receiver) receive(packet []byte, from route) error {
	now := r.now()
	r.metrics.bytesIn.Add(float64(len(packet) + from.overhead()))
	switch {
	case len(packet) > transport.MaxPacket:
		return transport.Oversized
	case len(packet) == 0:
		return transport.Truncated
	case packet[0] == transport.TypeHello:
		return r.screen(packet, from, now)
	case packet[0] != transport.TypeSealed:
		return transport.Unknown
	}
	id, err := transport.ConnectionID(packet)
	if err != nil {
		return err
	}
	r.mu.RLock()
	c := r.conns[id]
	r.mu.RUnlock()
	if c == nil || c.origin.socket != from.socket {
		return transport.Unknown
	}
	challenge, err := r.receiveSealed(c, packet, from, now)
	if challenge {
		r.send(r.acceptor.Challenge(from.address, c.origin.token, now), from)
	}
	return err
}

// receiveSealed also reports whether the packet's address has to show that it is the client's. Until then it is sent nothing else.
func (r *receiver) receiveSealed(c *conn, packet []byte, from route, now time.Duration) (challenge bool, _ error) {
	c.lock()
	defer c.mu.Unlock()
	counter, plain, err := c.link.Authenticate(packet)
	if err != nil {
		return false, err
	}
	// Only now, or a forger could use the client's share up.
	packetCost, byteCost := time.Second/MaxPacketRate, time.Duration(len(packet))*time.Second/MaxByteRate
	if !c.packets.allows(now, packetCost, inboundBurst) || !c.bytes.allows(now, byteCost, inboundBurst) {
		return false, transport.Limited
	}
	c.packets.charge(now, packetCost)
	c.bytes.charge(now, byteCost)
	if c.stage == shaking && r.confirm(c) {
		if c.stage = waiting; from.socket != nil && !r.settle(from.socket) {
			c.end(wire.Violation) // a socket has one connection
		}
	}
	if c.stage == shaking || c.stage == closed || c.ending != nil {
		return false, transport.Unknown
	}
	state, cookie, err := c.link.Take(counter, plain, now)
	if err == nil {
		err = r.takeLanes(c, state, now)
	}
	if _, hungUp := errors.AsType[*wire.Reason](err); hungUp {
		c.end(wire.Silent)
	} else if err != nil {
		c.end(wire.Violation)
		return false, errMalformed
	}
	if from != c.route && cookie != nil && r.acceptor.Verified(*cookie, from.address, c.origin.token, now) {
		c.route = from
	}
	return from != c.route, nil
}

func (c *conn) end(reason *wire.Reason) {
	if c.ending == nil {
		c.ending = reason
	}
}

func (r *receiver) takeLanes(c *conn, state []byte, now time.Duration) (err error) {
	for message := []byte{}; message != nil && err == nil; {
		if message, err = c.link.Read(wire.MaxClientMessage); message != nil {
			err = c.take(message)
		}
	}
	if err != nil || c.stage != playing {
		return err
	}
	if !c.relaying && now >= c.retryAt && c.received > max(c.relayed, c.run) {
		r.commands.push(c)
	}
	if r.inputs, err = wire.ReadInputs(r.inputs[:0], state); err != nil || len(r.inputs) == 0 {
		return err
	}
	if now-c.inputAt >= inputRepeat {
		c.input, c.inputAt = 0, now
	}
	for _, in := range r.inputs {
		if in.Number > c.input {
			c.input = in.Number
			r.pulse.add(sim.SessionInput{SessionID: c.session, Input: sim.Input(in)})
		}
	}
	return nil
}

func (c *conn) take(message []byte) error {
	if c.stage != playing {
		return transport.ErrViolation
	}
	r := codec.NewReader(message[1:])
	switch wire.Kind(message[0]) {
	case wire.KindCommand:
		m := wire.ReadCommand(&r)
		inTurn := m.Number == c.received+1 && m.Heard <= c.answered && m.Number-m.Heard <= wire.CommandWindow && !c.leaving
		fits := len(m.Name) <= world.MaxNameBytes && len(m.Args) <= wire.MaxArgsBytes && c.commandBytes+m.Size() <= wire.CommandBytes
		if r.Err() != nil || !inTurn || !fits || !utf8.ValidString(m.Name) {
			return transport.ErrViolation
		}
		if c.received = m.Number; m.Number > c.run {
			c.commands, c.commandBytes = append(c.commands, m), c.commandBytes+m.Size()
		}
	case wire.KindTarget:
		c.view.Target = r.Int()
	case wire.KindLogout:
		c.leaving = true
	}
	return r.Err()
}

// noteRun drops the commands that the world shows to have run.
func (c *conn) noteRun(number int64) {
	for c.run = number; len(c.commands) > 0 && c.commands[0].Number <= number; c.commands = c.commands[1:] {
		c.commandBytes, c.commands[0] = c.commandBytes-c.commands[0].Size(), wire.Command{}
	}
	if len(c.commands) == 0 {
		c.commands = nil
	}
}
