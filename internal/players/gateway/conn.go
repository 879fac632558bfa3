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

func (c *conn) end(reason *wire.Reason) {
	if c.ending == nil {
		c.ending = reason
	}
}

func (c *conn) take(message []byte) error {
	if c.stage != playing {
		return transport.ErrViolation
	}
	r := codec.NewReader(message[1:])
	switch wire.Kind(message[0]) {
	case wire.KindCommand:
		m := wire.ReadCommand(&r)
		inTurn := m.Number == c.received+1 && m.Heard <= c.answered && m.Number-m.Heard <= contract.CommandWindow && !c.leaving
		fits := len(m.Name) <= world.MaxNameBytes && len(m.Args) <= contract.MaxArgsBytes && c.commandBytes+m.Size() <= wire.CommandBytes
		if r.Err() != nil || !inTurn || !fits || !utf8.ValidString(m.Name) {
			return transport.ErrViolation
		}
		c.received = m.Number
		if m.Number > c.run {
			c.commands = append(c.commands, m)
			c.commandBytes = c.commandBytes + m.Size()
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
		c.commandBytes = c.commandBytes - c.commands[0].Size()
		c.commands[0] = wire.Command{}
	}
	if len(c.commands) == 0 {
		c.commands = nil
	}
}
