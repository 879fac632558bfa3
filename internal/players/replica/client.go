// Package replica is a player's client without its sockets: the session, and the client's copy of what the player sees.
//
// A Client keeps each command and query until it has been answered, and each subscription until it ends. It sends them
// again on every new connection. Its World draws other entities a little in the past, and predicts the player's own
// motion from the inputs that are still on the way.
//
// The package has no goroutine or clock. The caller passes in packets and the time, and sends what Poll returns.
package replica

import (
	"crypto/rand"
	"errors"
	"io"
	"time"

	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
)

const (
	helloInterval = 250 * time.Millisecond
	// A node is given up once it has been silent for this long, during the handshake and after it.
	helloTimeout   = 2 * time.Second
	silenceTimeout = 3 * time.Second

	// These limits on what the client sends are well within what a node allows.
	packetInterval = time.Second / 32
	packetBurst    = 4
	packetBytes    = 1000

	// Inputs are sent again after unackedInputDelay until a node has them, and then after unappliedInputDelay and a
	// round trip until the player's body reflects them.
	unackedInputDelay   = 70 * time.Millisecond
	unappliedInputDelay = 300 * time.Millisecond

	never = time.Duration(1<<63 - 1)
)

// ErrNoAnswer ends a connection whose node is silent.
var ErrNoAnswer = &wire.Reason{Code: "unavailable", Message: "the server does not answer", Retry: true}

var errMalformed = &wire.Reason{
	Code:    wire.Violation.Code,
	Message: "the server has sent something that this client cannot read",
}

// Client is one session, over any number of connections in turn. It is for one goroutine at a time.
type Client struct {
	World
	Fit
	Nodes []wire.Node
	// Welcome is the last welcome that the client has received, with the tick rate that holds now.
	Welcome wire.Welcome
	// Joined is set once the current connection has brought all that a game needs to begin.
	Joined bool

	// OnNotice and OnAnswer may keep their bytes. OnMissed is called with how many notices the node had to drop.
	OnNotice func(kind *contract.Declaration, data []byte)
	OnAnswer func(number int64, answerJSON []byte)
	OnMissed func(count int64)
	// OnDeployment is called when the node serves another deployment than the client last heard of.
	OnDeployment func(schemaChanged, mapChanged bool)
	// Random replaces the system's source of random bytes, for test vectors.
	Random io.Reader

	nodeKey  [32]byte
	hello    wire.Hello
	deployed deployed
	connection

	queries       []query         // those that have no result yet, in order
	subscriptions []*subscription // those that have not ended, in order
	lastRequestID int64

	commands     []wire.Command // those that have no answer yet
	commandBytes int
	target       int64
	wantsLogout  bool
	bucketFullAt time.Duration // when the token bucket that limits packets is full again
}

// connection is the state that begins afresh with each connection.
type connection struct {
	handshake *transport.Handshake
	link      *transport.Link
	dialledAt time.Duration
	// handshakeDueAt is when to send the hello again, or the sealed packet that confirms the handshake.
	// It is never once the node has sent a sealed packet.
	handshakeDueAt time.Duration
	hasReply       bool // the node has replied to the hello
	isWelcomed     bool
	sentQueries    int // how many of the client's queries this connection has carried
}

// New returns a client that shows other entities as they were delay ago. assets is the version of its assets.
func New(ticket wire.Ticket, assets int64, delay time.Duration) *Client {
	c := &Client{Nodes: ticket.Nodes, nodeKey: ticket.Key}
	c.hello = wire.Hello{Claim: ticket.Claim, Assets: assets, FollowsDeployments: true}
	c.delay = delay
	c.holdings = map[holdingKey]wire.Holding{}
	return c
}

// Dial begins a new connection, and forgets any earlier one.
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
	c.handshake, err = transport.NewHandshake(c.nodeKey, c.hello.Append(nil), c.Random)
	return err
}

// HangUp forgets the connection. The world stays as it was last seen.
func (c *Client) HangUp() {
	c.connection = connection{}
	c.Joined = false
}

// HasKeys reports whether the connection has completed the exchange of keys.
func (c *Client) HasKeys() bool { return c.link != nil }

// RoundTrip returns the time to the node and back.
func (c *Client) RoundTrip() (mean time.Duration) {
	if c.link != nil {
		mean, _ = c.link.RoundTrip()
	}
	return mean
}

// Receive takes a packet, which it may overwrite. It returns a reason if the connection has ended.
func (c *Client) Receive(packet []byte, now time.Duration) *wire.Reason {
	var err error
	if c.link != nil {
		err = c.receiveSealed(packet, now)
	} else {
		err = c.receiveHandshake(packet, now)
	}
	if _, dropped := errors.AsType[transport.Drop](err); dropped || err == nil {
		return nil
	}
	if reason, ok := errors.AsType[*wire.Reason](err); ok {
		return reason
	}
	return errMalformed
}

func (c *Client) receiveHandshake(packet []byte, now time.Duration) (err error) {
	c.link, err = c.handshake.Receive(packet, now)
	if err != nil {
		return err
	}
	c.handshakeDueAt = 0
	// A challenge costs a second round trip, so the first reply starts the timeout again.
	if !c.hasReply {
		c.dialledAt = now
		c.hasReply = true
	}
	return nil
}

func (c *Client) receiveSealed(packet []byte, now time.Duration) error {
	if cookie, hasNewAddress := c.handshake.ReadChallenge(packet); hasNewAddress {
		c.link.Cookie = new(cookie)
		return nil
	}
	counter, plain, err := c.link.Authenticate(packet)
	if err != nil {
		return err
	}
	c.handshakeDueAt = never
	state, _, err := c.link.Receive(counter, plain, now)
	closeReason, isClosing := errors.AsType[*wire.Reason](err)
	if err != nil && !isClosing {
		return err
	}
	if err := c.readMessages(now); err != nil {
		return err
	}
	if isClosing {
		return closeReason
	}
	if !c.isWelcomed || len(state) == 0 {
		return nil
	}

	mean, deviation := c.link.RoundTrip()
	err = c.handleState(state, now, mean+2*deviation)
	hasSelf := c.Self != nil && !c.Self.isStale
	if hasSelf && c.hasBody && c.hasHoldings {
		c.Joined = true
	}
	return err
}

// DueAt returns when Poll next has something to do.
func (c *Client) DueAt() time.Duration {
	if c.link == nil {
		return c.handshakeDueAt
	}
	allowedAt := c.bucketFullAt - (packetBurst-1)*packetInterval
	return max(min(c.handshakeDueAt, c.link.DueAt(), c.inputsDueAt()), allowedAt)
}

// inputsDueAt returns when the pending inputs have to be sent, or sent again.
func (c *Client) inputsDueAt() time.Duration {
	switch {
	case !c.isWelcomed || len(c.inputs) == 0:
		return never
	case c.inputs[len(c.inputs)-1].Number > c.inputSent.number:
		return 0
	case !c.link.Acknowledged(c.inputSent.packet):
		return max(c.inputSent.at+unackedInputDelay, c.link.ClearAt())
	}
	// The node has the inputs, but they may have been lost with a leader.
	return c.inputSent.at + unappliedInputDelay + c.RoundTrip()
}

// hasTimedOut reports whether the node is to be given up.
func (c *Client) hasTimedOut(now time.Duration) bool {
	if c.link == nil {
		return now-c.dialledAt >= helloTimeout
	}
	return c.link.Silence(now) >= silenceTimeout || c.link.Stalled(now)
}

// Poll returns the next packet to send, which it may make in buf, or nil.
// It returns a reason if the connection has ended.
func (c *Client) Poll(buf []byte, now time.Duration) ([]byte, *wire.Reason) {
	switch {
	case c.hasTimedOut(now):
		return nil, ErrNoAnswer
	case now < c.DueAt():
		return nil, nil
	case c.link == nil:
		c.handshakeDueAt = now + helloInterval
		return c.handshake.Hello(), nil
	}

	c.link.Settle(now, func(uint32) {})
	// Until the node sends a sealed packet, it may not know that the handshake is complete.
	confirmsHandshake := now >= c.handshakeDueAt
	if !confirmsHandshake && now < min(c.link.SendAt(), c.inputsDueAt()) {
		return nil, nil
	}
	if confirmsHandshake {
		c.handshakeDueAt = now + helloInterval
	}

	var inputBuffer [wire.MaxInputs * 32]byte
	state := inputBuffer[:0]
	if now >= c.inputsDueAt() {
		newest := c.inputs[max(len(c.inputs)-wire.MaxInputs, 0):]
		state = wire.AppendInputs(state, newest)
		c.inputSent = inputSent{number: newest[len(newest)-1].Number, packet: c.link.NextCounter(), at: now}
	}
	c.bucketFullAt = max(c.bucketFullAt, now) + packetInterval
	packet := c.link.Begin(buf, now, packetBytes-transport.MaxOverhead-len(state))
	packet = append(packet, state...)
	return c.link.Seal(packet, now, confirmsHandshake), nil
}
