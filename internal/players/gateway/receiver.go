package gateway

import (
	"errors"
	"time"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
)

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
	packetCost := time.Second / MaxPacketRate
	byteCost := time.Duration(len(packet)) * time.Second / MaxByteRate
	if !c.packets.allows(now, packetCost, inboundBurst) || !c.bytes.allows(now, byteCost, inboundBurst) {
		return false, transport.Limited
	}
	c.packets.charge(now, packetCost)
	c.bytes.charge(now, byteCost)
	if c.stage == shaking && r.confirm(c) {
		c.stage = waiting
		if from.socket != nil && !r.settle(from.socket) {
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

func (r *receiver) takeLanes(c *conn, state []byte, now time.Duration) (err error) {
	for message := []byte{}; message != nil && err == nil; {
		message, err = c.link.Read(wire.MaxClientMessage)
		if message != nil {
			err = c.take(message)
		}
	}
	if err != nil || c.stage != playing {
		return err
	}
	if !c.relaying && now >= c.retryAt && c.received > max(c.relayed, c.run) {
		r.commands.push(c)
	}
	r.inputs, err = wire.ReadInputs(r.inputs[:0], state)
	if err != nil || len(r.inputs) == 0 {
		return err
	}
	if now-c.inputAt >= inputRepeat {
		c.input = 0
		c.inputAt = now
	}
	for _, in := range r.inputs {
		if in.Number > c.input {
			c.input = in.Number
			r.pulse.add(sim.SessionInput{SessionID: c.session, Input: sim.Input(in)})
		}
	}
	return nil
}
