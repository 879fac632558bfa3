package gateway_test

import (
	"errors"
	"time"

	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
)

// raw is a client that sends only what its test tells it to.
type raw struct {
	*path
	*transport.Link
	handshake *transport.Handshake
	began     time.Time
	closed    *wire.Reason
}

func (r *rig) dial(account string) *raw {
	ticket, err := wire.ParseTicket(r.ticket(account, nil))
	must(r.t, err)
	c := &raw{path: &path{network: r.network}, began: time.Now()}
	_, _ = c.dial(r.t.Context(), "")
	c.handshake, err = transport.NewHandshake(ticket.Key, (&wire.Hello{Claim: ticket.Claim}).Append(nil), nil)
	must(r.t, err)
	return c
}

func (c *raw) now() time.Duration { return time.Since(c.began) }

func (c *raw) write(packet []byte) { _, _ = c.socket.Write(packet) }

func (c *raw) shake() (err error) {
	for c.Link == nil && err == nil {
		c.write(c.handshake.Hello())
		c.Link, err = c.handshake.Receive((<-c.socket.in).data, c.now())
	}
	return err
}

// login returns once the node has welcomed it.
func (r *rig) login(account string) *raw {
	c := r.dial(account)
	must(r.t, c.shake())
	c.keepUp(300 * time.Millisecond)
	return c
}

func (c *raw) packet(state []byte) []byte {
	return c.Seal(append(c.Begin(nil, c.now(), 1000-len(state)), state...), c.now(), false)
}

func (c *raw) read() {
	for len(c.socket.in) > 0 {
		if counter, plain, err := c.Authenticate((<-c.socket.in).data); err == nil {
			_, _, err := c.Receive(counter, plain, c.now())
			if reason, is := errors.AsType[*wire.Reason](err); is {
				c.closed = reason
			}
		}
		for message := []byte{}; message != nil; {
			message, _ = c.Read(wire.MaxServerMessage)
		}
	}
}

// keepUp reads and acknowledges for a time.
func (c *raw) keepUp(d time.Duration) {
	for range d / (50 * time.Millisecond) {
		c.write(c.packet(nil))
		time.Sleep(50 * time.Millisecond)
		c.read()
		c.Settle(c.now(), func(uint32) {})
	}
}
