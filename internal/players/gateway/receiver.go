package gateway

import (
	"errors"
	"time"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
)

// What a connection may send in a second, with a burst of half as much. Packets beyond that are dropped.
const (
	MaxPacketRate = 40
	MaxByteRate   = 32 << 10
	inboundBurst  = 500 * time.Millisecond
)

// inputRepeatInterval is how often an input that the client keeps repeating is passed on to the leader again.
const inputRepeatInterval = 250 * time.Millisecond

// receiver handles incoming packets. Each goroutine that reads a socket has its own.
type receiver struct {
	*Gateway
	inputs []wire.Input // reused from packet to packet
}

// receive handles a packet, which may be any bytes from anywhere. If it drops the packet, it returns the cause.
func (r *receiver) receive(packet []byte, from route) error {
	now := r.now()
	r.metrics.bytesIn.Add(float64(len(packet) + from.overhead()))
	switch {
	case len(packet) > transport.MaxPacket:
		return transport.Oversized
	case len(packet) == 0:
		return transport.Truncated
	case packet[0] == transport.TypeHello:
		return r.receiveHello(packet, from, now)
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
	if c == nil || c.origin.webSocket != from.webSocket {
		return transport.Unknown
	}

	needsChallenge, err := r.receiveSealed(c, packet, from, now)
	if needsChallenge {
		r.send(r.acceptor.Challenge(from.address, c.origin.token, now), from)
	}
	return err
}

// receiveSealed handles a connection's sealed packet. It reports whether the packet came from a new address, which has
// to prove that it is the client's. Until then that address is sent nothing but the challenge.
func (r *receiver) receiveSealed(c *conn, packet []byte, from route, now time.Duration) (needsChallenge bool, _ error) {
	c.lockAndWake()
	defer c.mu.Unlock()
	counter, plain, err := c.link.Authenticate(packet)
	if err != nil {
		return false, err
	}
	// Only authentic packets are charged, or a forger could use up the client's share.
	if allowed := c.chargeInbound(len(packet), now); !allowed {
		return false, transport.Limited
	}
	if c.stage == handshaking {
		r.finishHandshake(c, from)
	}
	if c.stage == handshaking || c.stage == closed || c.closeReason != nil {
		return false, transport.Unknown
	}

	state, cookie, err := c.link.Receive(counter, plain, now)
	_, hasHungUp := errors.AsType[*wire.Reason](err)
	if err == nil || hasHungUp {
		err = r.handleLanes(c, state, now)
	}
	if err != nil {
		c.end(wire.Violation)
		return false, errMalformed
	}
	if hasHungUp {
		r.relayIfDue(c, now) // the next frame closes the connection, and would not relay a logout in this packet
		c.end(wire.Silent)
	}

	if from != c.route && cookie != nil && r.acceptor.Verified(*cookie, from.address, c.origin.token, now) {
		c.route = from
	}
	return from != c.route, nil
}

// chargeInbound counts a packet against the client's rate limits. It reports false if the packet is beyond them.
func (c *conn) chargeInbound(size int, now time.Duration) bool {
	packetCost := time.Second / MaxPacketRate
	byteCost := time.Duration(size) * time.Second / MaxByteRate
	if !c.packetLimit.allows(now, packetCost, inboundBurst) || !c.byteLimit.allows(now, byteCost, inboundBurst) {
		return false
	}
	c.packetLimit.charge(now, packetCost)
	c.byteLimit.charge(now, byteCost)
	return true
}

// finishHandshake moves a connection on to its login, now that a sealed packet has proved the client's keys.
func (r *receiver) finishHandshake(c *conn, from route) {
	if confirmed := r.confirm(c); !confirmed {
		return
	}
	c.stage = loggingIn
	if from.webSocket == nil {
		return
	}
	if isFirst := r.claimWebSocket(from.webSocket); !isFirst {
		c.end(wire.Violation) // a WebSocket carries only one connection
	}
}

// handleLanes takes the messages that a packet has completed in the stream, and then the inputs in its state.
func (r *receiver) handleLanes(c *conn, state []byte, now time.Duration) error {
	for {
		message, err := c.link.Read(wire.MaxClientMessage)
		if err != nil {
			return err
		}
		if message == nil {
			break
		}
		if err := r.handleMessage(c, message); err != nil {
			return err
		}
	}
	if c.stage != playing {
		return nil
	}
	if !c.isRelaying && now >= c.retryAt && c.hasUnrelayedCommands() {
		r.commands.push(c)
	}
	return r.handleInputs(c, state, now)
}

// handleInputs queues for the leader the inputs that it has not been sent lately.
func (r *receiver) handleInputs(c *conn, state []byte, now time.Duration) (err error) {
	r.inputs, err = wire.ReadInputs(r.inputs[:0], state)
	if err != nil || len(r.inputs) == 0 {
		return err
	}
	if now-c.inputsResetAt >= inputRepeatInterval {
		c.lastInput = 0
		c.inputsResetAt = now
	}
	for _, input := range r.inputs {
		if input.Number > c.lastInput {
			c.lastInput = input.Number
			r.presence.addInput(sim.SessionInput{SessionID: c.session, Input: sim.Input(input)})
		}
	}
	return nil
}
