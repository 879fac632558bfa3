package gateway

import (
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/interest"
	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/world"
)

// stage is how far a connection has come.
type stage uint8

const (
	handshaking stage = iota // its hello has been answered
	loggingIn                // it has sent a sealed packet, and waits for its session
	playing
	closed
)

// conn is one connection of a player. A session can have several, one after another.
type conn struct {
	// Frames skip the connection until idleUntil, as long as nothing happens in its sight.
	idleUntil atomic.Int64
	outbound

	id          uint32
	origin      origin
	ticketID    [16]byte
	handshakeAt time.Duration
	helloAnswer []byte // kept for a repeated hello; guarded by the gateway's lock

	mu          sync.Mutex
	stage       stage
	route       route
	link        *transport.Link
	closeReason *wire.Reason // once it is set, the next frame sends it and closes the connection
	packetLimit limiter      // on what the client sends
	byteLimit   limiter

	login    *sim.Login // nil once the connection is playing
	loginSeq uint64     // the seq by which the leader has said that the session exists, or 0
	session  sim.SessionID
	entity   int64

	// These come from the hello.
	schemaSum          [8]byte
	followsDeployments bool

	isRelaying   bool // it is in a relay queue, or its requests are with the leader
	wantsLogout  bool
	retryAt      time.Duration // nothing is relayed before this
	relayedAt    time.Duration
	commands     []wire.Command // those that are not known to have run
	commandBytes int

	// A command passes through these steps in order. Each field has the number of the last command that has done so.
	lastReceived   int64 // it has come from the client
	lastRelayed    int64 // it has been sent to the leader; reset to 0 to send all again
	lastRun        int64 // the committed world shows that it has run
	lastAnswerable int64 // its effects on the holdings have been written to the stream
	lastAnswered   int64 // its answer has been written to the stream

	queries *connQueries // nil until the client's first query
	views   *connViews   // nil until its first subscription

	lastInput     int64 // the number of the last input that was passed on to the leader
	inputsResetAt time.Duration
}

// outbound is the part of a connection with which frames decide what to send.
type outbound struct {
	view     interest.View
	holdings holdingsSync
	// selfMessages counts the messages about the player's own entity since the waiting commands became answerable.
	selfMessages  int
	rateEnd       uint32 // the stream's offset after the welcome, or after the last change of the tick rate
	nodesVersion  uint32 // of the last list of nodes that was written
	budgetSpent   limiter
	missedNotices int64 // dropped, and not yet reported to the client
	starvation    starvation
	isReleased    bool // it is closed, and is to be taken out of the frames' list
}

// lockAndWake locks the connection, and makes the next frame serve it even if it was idle.
// Whatever may give a connection something to do locks it this way.
func (c *conn) lockAndWake() {
	c.mu.Lock()
	c.idleUntil.Store(0)
}

// end has the next frame close the connection. The first reason holds. The caller holds the connection's lock.
func (c *conn) end(reason *wire.Reason) {
	if c.closeReason == nil {
		c.closeReason = reason
	}
}

// lockAndEnd is end for a caller that does not hold the connection's lock.
func (c *conn) lockAndEnd(reason *wire.Reason) {
	c.lockAndWake()
	defer c.mu.Unlock()
	c.end(reason)
}

// handleMessage takes a message from the client's stream. An error means that the client has broken the protocol.
func (g *Gateway) handleMessage(c *conn, message []byte) error {
	if c.stage != playing {
		return transport.ErrViolation
	}
	r := codec.NewReader(message[1:])
	switch wire.Kind(message[0]) {
	case wire.KindCommand:
		command := wire.ReadCommand(&r)
		if r.Err() != nil || !c.isInSequence(&command) || !c.isWithinLimits(&command) {
			return transport.ErrViolation
		}
		c.lastReceived = command.Number
		if command.Number > c.lastRun {
			c.commands = append(c.commands, command)
			c.commandBytes += command.Size()
		}
	case wire.KindTarget:
		c.view.Target = r.Int()
	case wire.KindLogout:
		c.wantsLogout = true
	case wire.KindQuery:
		request := wire.ReadRequest(&r)
		if r.Err() == nil {
			return g.queueQuery(c, request)
		}
	case wire.KindSubscribe:
		request := wire.ReadRequest(&r)
		if r.Err() == nil {
			return g.queueViewRequest(c, viewRequest{Request: request})
		}
	case wire.KindUnsubscribe:
		id := r.Int()
		if r.Err() == nil {
			return g.queueViewRequest(c, viewRequest{Request: wire.Request{ID: id}, isUnsubscribe: true})
		}
	}
	return r.Err()
}

// isInSequence reports whether the client may send this command next.
func (c *conn) isInSequence(command *wire.Command) bool {
	isNext := command.Number == c.lastReceived+1 && !c.wantsLogout
	unanswered := command.Number - command.LastAnswer
	return isNext && command.LastAnswer <= c.lastAnswered && unanswered <= contract.CommandWindow
}

func (c *conn) isWithinLimits(command *wire.Command) bool {
	nameIsValid := len(command.Name) <= world.MaxNameBytes && utf8.ValidString(command.Name)
	fits := len(command.Args) <= contract.MaxArgsBytes && c.commandBytes+command.Size() <= wire.MaxUnansweredBytes
	return nameIsValid && fits
}

// hasUnrelayedCommands reports whether a command has come that has neither run nor been sent to the leader.
func (c *conn) hasUnrelayedCommands() bool { return c.lastReceived > max(c.lastRelayed, c.lastRun) }

// setLastRun drops the commands up to a number, which the committed world shows to have run.
func (c *conn) setLastRun(number int64) {
	c.lastRun = number
	for len(c.commands) > 0 && c.commands[0].Number <= number {
		c.commandBytes -= c.commands[0].Size()
		c.commands[0] = wire.Command{}
		c.commands = c.commands[1:]
	}
	if len(c.commands) == 0 {
		c.commands = nil
	}
}
