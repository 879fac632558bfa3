// Package transport turns datagrams into a secure connection with two lanes. docs/protocol.md draws the bytes.
//
// A handshake, between a client's Handshake and a node's Acceptor, gives each end a Link. A link accepts a packet only
// if it is newer than all before. So the replay window is one number, and an acknowledgement settles for good which
// packets arrived.
//
// The reliable lane is a Stream of messages, which is cut into packets at any byte. The rest of a packet is the
// latest-state lane. The link's owner fills that, and sends fresh state when the link reports a loss.
//
// The package has no socket, goroutine or clock. The caller passes the time, as any duration that does not run
// backward.
package transport

import (
	"encoding/binary"
	"errors"
)

const (
	// Version is the protocol's version.
	Version = 1
	// oldestVersion is the oldest version that a node accepts.
	oldestVersion = 1
)

// MaxPacket is the size of the largest packet. It fits any path that carries IPv6.
const MaxPacket = 1200

// A packet's first byte is its type. A hello and a refusal have the same form, up to the token, in every version.
const (
	TypeHello = iota + 1
	typeCookie
	typeAccept
	typeRefusal
	TypeSealed
)

// Token is a client's random name for one handshake. Replies repeat it, so that nobody can forge them without having
// seen the hello.
type Token [8]byte

// Cookie shows that a client receives at its address.
type Cookie [16]byte

// Drop is why a packet was ignored. It labels a metric.
type Drop string

func (d Drop) Error() string { return "the packet is dropped: " + string(d) }

// The causes for dropping a packet.
const (
	Truncated Drop = "truncated"
	Oversized Drop = "oversized"
	Forged    Drop = "forged"
	Replayed  Drop = "replayed" // or overtaken by a later packet
	Unknown   Drop = "unknown"  // its type or its connection is unknown
	Limited   Drop = "rate_limited"
)

// ErrViolation reports an authentic packet that breaks the protocol.
var ErrViolation = errors.New("the peer has broken the protocol")

var le = binary.LittleEndian

// ConnectionID returns the connection id of a client's sealed packet.
func ConnectionID(packet []byte) (uint32, error) {
	if len(packet) < clientHeader+minSealed {
		return 0, Truncated
	}
	return le.Uint32(packet[1:]), nil
}
