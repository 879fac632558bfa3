// Package wire encodes what a player's client and a node say to each other, inside the packets of package transport.
// docs/protocol.md draws the bytes, and sdk/vectors.json pins them.
//
// The package has no state and no I/O, and both ends use it. Every decoder is safe on any bytes. A message's Append
// method writes its kind first, while its Read function begins after the kind, and fails the codec.Reader if the
// message is malformed.
package wire

import (
	"crypto/sha256"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/game/contract"
)

// Limits that both ends keep to.
const (
	// MaxUnansweredBytes bounds the names and arguments of all of a client's unanswered commands.
	MaxUnansweredBytes = 12 << 10
	// MaxSlots is the most entities that a player is told of at once, itself included.
	MaxSlots = 1024
	// MaxInputs is the most inputs in a packet.
	MaxInputs = 8
	// MaxClientMessage is the length of the longest message from a client.
	MaxClientMessage = contract.MaxArgsBytes + 256
	// MaxServerMessage is the length of the longest message from a node.
	MaxServerMessage = 16 << 20
	// MaxTickRate is the highest Rate.
	MaxTickRate = 120
	// MaxTick bounds a tick, which keeps a time in milliseconds exact in a double.
	MaxTick = 1 << 42
)

// Rate is the number of ticks in a second. Times on the wire are ticks, and motion runs in the milliseconds that they
// stand for.
type Rate int64

// Millis returns a tick's time in milliseconds.
func (r Rate) Millis(tick int64) int64 { return tick * 1000 / int64(r) }

// TickAt returns the first tick that is not before a time.
func (r Rate) TickAt(millis int64) int64 { return (millis*int64(r) + 999) / 1000 }

// Reason is why a connection has ended, in words that a player can be shown.
type Reason struct {
	Code, Message string
	// Retry says that the client should connect again, to another node if there is one.
	Retry bool
	// GameCode is the game's own code, if Code is "refused".
	GameCode string
}

func reason(code, message string, retry bool) *Reason {
	return &Reason{Code: code, Message: message, Retry: retry}
}

func (r *Reason) Error() string { return r.Code + ": " + r.Message }

// The reasons that are not refusals of a login.
var (
	Replaced     = reason(contract.Replaced.Code, contract.Replaced.Message, false)
	SessionEnded = reason(contract.SessionEnded.Code, contract.SessionEnded.Message, false)
	LoggedOut    = reason("logged_out", "you have logged out", false)
	BadTicket    = reason("bad_ticket", "this ticket is not for this world, or has been altered", false)
	Violation    = reason("protocol_error", "the client has sent something that the protocol does not allow", false)
	Stalled      = reason("stalled", "the client has stopped reading", true)
	Silent       = reason("silent", "the client has stopped sending", true)
	Superseded   = reason("superseded", "the session has a newer connection", true)
	Unavailable  = reason("unavailable", "this server cannot serve players at the moment", true)
)

// Append encodes the reason.
func (r *Reason) Append(dst []byte) []byte {
	dst = appendNumbers(dst, flag(r.Retry, 1))
	dst = codec.AppendString(dst, r.Code)
	dst = codec.AppendString(dst, r.Message)
	return codec.AppendString(dst, r.GameCode)
}

// ReadReason decodes a reason.
func ReadReason(data []byte) (*Reason, error) {
	r := codec.NewReader(data)
	reason := &Reason{
		Retry:    r.Uint()&1 != 0,
		Code:     string(r.Bytes()),
		Message:  string(r.Bytes()),
		GameCode: string(r.Bytes()),
	}
	return reason, r.Err()
}

// Sum returns the short hash that stands for some data, as when a client says which schema it has already.
func Sum(data []byte) [8]byte {
	sum := sha256.Sum256(data)
	return [8]byte(sum[:8])
}
