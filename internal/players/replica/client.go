// Package replica is a player's client without its sockets: the session, and its copy of what it sees.
//
// It has no goroutine or clock. Its owner hands it packets and the time, and sends what Poll gives.
package replica

import (
	"crypto/rand"
	"errors"
	"io"
	"time"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
)

const (
	helloInterval = 250 * time.Millisecond
	// A node that has said nothing for this long is given up.
	helloTimeout   = 2 * time.Second
	silenceTimeout = 3 * time.Second

	// These keep well within what a node allows.
	packetInterval = time.Second / 32
	packetBurst    = 4
	packetBytes    = 1000
)

// ErrNoAnswer ends a connection whose node is silent.
var ErrNoAnswer = &wire.Reason{Code: "unavailable", Message: "the server does not answer", Retry: true}

var errMalformed = &wire.Reason{Code: wire.Violation.Code, Message: "the server has sent something that this client cannot read"}

// Client is one session, over any number of connections in turn. It is for one goroutine at a time.
type Client struct {
	World
	Nodes []wire.Node
	// Welcome is the last. Joined is set while the present connection has brought all that a game needs to begin.
	Welcome wire.Welcome
	Joined  bool

	// OnNotice and OnAnswer may keep their bytes. OnMissed hears how many notices the node had to drop.
	OnNotice func(kind *contract.Declaration, data []byte)
	OnAnswer func(number int64, answerJSON []byte)
	OnMissed func(count int64)
	// Random replaces the system's source, for test vectors.
	Random io.Reader

	key   [32]byte
	hello wire.Hello
	connection

	commands     []wire.Command // that have no answer
	commandBytes int
	target       int64
	leaving      bool
	freeAt       time.Duration // when the bucket of packets is full
}

// connection is what begins afresh with each.
type connection struct {
	handshake            *transport.Handshake
	link                 *transport.Link
	dialledAt, sendAt    time.Duration
	challenged, welcomed bool
}

// New returns a client that shows others as they were some time ago. Assets is the version of its assets.
func New(ticket wire.Ticket, assets int64, delay time.Duration) *Client {
	c := &Client{Nodes: ticket.Nodes, key: ticket.Key, hello: wire.Hello{Claim: ticket.Claim, Assets: assets}}
	c.delay = delay
	c.holdings = map[holdingKey]wire.Holding{}
	return c
}

// Dial begins another connection.
func (c *Client) Dial(now time.Duration) (err error) {
	if c.Random == nil {
		c.Random = rand.Reader
	}
	if c.hello.Secret == [16]byte{} {
		if _, err := io.ReadFull(c.Random, c.hello.Secret[:]); err != nil {
			return err
		}
	}
	c.HangUp()
	c.dialledAt = now
	c.handshake, err = transport.NewHandshake(c.key, c.hello.Append(nil), c.Random)
	return err
}

// HangUp forgets the connection. The world stays as it was last seen.
func (c *Client) HangUp() {
	c.connection = connection{}
	c.Joined = false
}

// Answered reports whether the connection has got as far as its keys.
func (c *Client) Answered() bool { return c.link != nil }

// RoundTrip returns the time to the node and back.
func (c *Client) RoundTrip() (mean time.Duration) {
	if c.link != nil {
		mean, _ = c.link.RoundTrip()
	}
	return mean
}

// Receive takes a packet, which it may change. It returns a reason if the connection has ended.
func (c *Client) Receive(packet []byte, now time.Duration) *wire.Reason {
	var err error
	if c.link != nil {
		err = c.receiveSealed(packet, now)
	} else if c.link, err = c.handshake.Receive(packet, now); err == nil {
		c.sendAt = 0
		if !c.challenged { // the way there and back is taken twice
			c.dialledAt = now
			c.challenged = true
		}
	}
	if _, dropped := errors.AsType[transport.Drop](err); dropped || err == nil {
		return nil
	}
	if reason, is := errors.AsType[*wire.Reason](err); is {
		return reason
	}
	return errMalformed
}

func (c *Client) receiveSealed(packet []byte, now time.Duration) error {
	if cookie, moved := c.handshake.Challenge(packet); moved {
		c.link.Cookie = new(cookie)
		return nil
	}
	counter, plain, err := c.link.Authenticate(packet)
	if err != nil {
		return err
	}
	state, _, err := c.link.Take(counter, plain, now)
	for message := []byte{}; message != nil && err == nil; {
		message, err = c.link.Read(wire.MaxServerMessage)
		if message != nil {
			err = c.take(message, now)
		}
	}
	c.sendAt = never
	if err != nil || !c.welcomed || len(state) == 0 {
		return err
	}
	mean, deviation := c.link.RoundTrip()
	err = c.State(state, now, mean+2*deviation)
	c.Joined = c.Joined || c.hasBody && c.hasHoldings && c.Self != nil && !c.Self.stale
	return err
}

func (c *Client) take(message []byte, now time.Duration) error {
	r := codec.NewReader(message[1:])
	switch kind := wire.Kind(message[0]); {
	case kind == wire.KindSchema:
		text := r.Bytes()
		c.hello.SchemaSum = wire.SchemaSum(text)
		return c.SetSchema(text)
	case !kind.FromNode():
	case c.Schema == nil || c.welcomed == (kind == wire.KindWelcome):
		r.Fail()
	case kind == wire.KindWelcome:
		if welcome := wire.ReadWelcome(&r); r.Err() == nil {
			c.welcome(welcome)
		}
	case kind == wire.KindNodes:
		if nodes := wire.ReadNodes(&r); r.Err() == nil {
			c.Nodes = nodes
		}
	case kind == wire.KindNotice:
		if index, data := r.Int(), r.Bytes(); index >= int64(len(c.Schema.Notices)) {
			r.Fail()
		} else if c.OnNotice != nil && r.Err() == nil {
			c.OnNotice(&c.Schema.Notices[index], append([]byte{}, data...))
		}
	case kind == wire.KindMissed && c.OnMissed != nil:
		c.OnMissed(r.Int())
	case kind == wire.KindAnswer:
		c.takeAnswer(&r)
	default:
		c.Message(kind, &r, now)
	}
	return r.Err()
}

// welcome says again all that an earlier connection may not have passed on.
func (c *Client) welcome(w wire.Welcome) {
	c.Welcome = w
	c.welcomed = true
	c.hello.Resume = true
	c.Begin(w.Rate)
	for i := range c.commands {
		c.write(c.commands[i].Append(nil))
	}
	if c.target != 0 {
		c.Target(c.target)
	}
	if c.leaving {
		c.LogOut()
	}
}

func (c *Client) write(message []byte) {
	if c.welcomed {
		c.link.Write(message, 0)
	}
}

func (c *Client) takeAnswer(r *codec.Reader) {
	number := r.Int()
	answer := r.Bytes()
	if r.Err() != nil || len(c.commands) == 0 || number != c.commands[0].Number {
		r.Fail()
		return
	}
	c.hello.Heard, c.commandBytes, c.commands = number, c.commandBytes-c.commands[0].Size(), c.commands[1:]
	if c.OnAnswer != nil {
		c.OnAnswer(number, append([]byte{}, answer...))
	}
	if c.leaving {
		c.LogOut()
	}
}

// Command keeps a command until its answer comes, and returns its number. It returns 0 while too many have none, and after LogOut.
// The caller keeps the name and the arguments within their limits.
func (c *Client) Command(name string, args []byte) (number int64) {
	command := wire.Command{Number: c.hello.Heard + int64(len(c.commands)) + 1, Heard: c.hello.Heard, Name: name, Args: args}
	if c.leaving || len(c.commands) == contract.CommandWindow || c.commandBytes+command.Size() > wire.CommandBytes {
		return 0
	}
	c.commands = append(c.commands, command)
	c.commandBytes = c.commandBytes + command.Size()
	c.write(command.Append(nil))
	return command.Number
}

// Target has an entity sent at the full rate, or with 0 none.
func (c *Client) Target(id int64) {
	c.target = id
	c.write(wire.KindTarget.Begin(nil, id))
}

// LogOut asks for the session to end, once its commands have their answers, which would end with it.
func (c *Client) LogOut() {
	c.leaving = true
	if len(c.commands) == 0 {
		c.write(wire.KindLogout.Begin(nil))
	}
}

const never = time.Duration(1<<63 - 1)

// DueAt returns when Poll has something to do.
func (c *Client) DueAt() time.Duration {
	if c.link == nil {
		return c.sendAt
	}
	return max(min(c.sendAt, c.link.DueAt(), c.inputsDueAt()), c.freeAt-(packetBurst-1)*packetInterval)
}

func (c *Client) inputsDueAt() time.Duration {
	const unacknowledged, unconfirmed = 70 * time.Millisecond, 300 * time.Millisecond
	switch {
	case !c.welcomed || len(c.inputs) == 0:
		return never
	case c.inputs[len(c.inputs)-1].Number > c.inputSent.number:
		return 0
	case !c.link.Acknowledged(c.inputSent.packet):
		return max(c.inputSent.at+unacknowledged, c.link.ClearAt())
	}
	return c.inputSent.at + unconfirmed + c.RoundTrip() // the node has them, but a leader may have died with them
}

// Poll returns the next packet to send, made in buf, or nil. It returns a reason if the connection has ended.
func (c *Client) Poll(buf []byte, now time.Duration) ([]byte, *wire.Reason) {
	switch {
	case c.link == nil && now-c.dialledAt >= helloTimeout, c.link != nil && (c.link.Silence(now) >= silenceTimeout || c.link.Stalled(now)):
		return nil, ErrNoAnswer
	case now < c.DueAt():
		return nil, nil
	case c.link == nil:
		c.sendAt = now + helloInterval
		return c.handshake.Hello(), nil
	}
	c.link.Settle(now, func(uint32) {})
	// Until the node is heard, it may not know that the handshake is whole.
	confirming := now >= c.sendAt
	if !confirming && now < min(c.link.SendAt(), c.inputsDueAt()) {
		return nil, nil
	}
	if confirming {
		c.sendAt = now + helloInterval
	}
	var space [wire.MaxInputs * 32]byte
	inputs := space[:0]
	if now >= c.inputsDueAt() {
		inputs = wire.AppendInputs(inputs, c.inputs[max(len(c.inputs)-wire.MaxInputs, 0):])
		c.inputSent = inputSent{c.inputs[len(c.inputs)-1].Number, c.link.Next(), now}
	}
	c.freeAt = max(c.freeAt, now) + packetInterval
	packet := c.link.Begin(buf, now, packetBytes-transport.MaxOverhead-len(inputs))
	return c.link.Seal(append(packet, inputs...), now, confirming), nil
}
