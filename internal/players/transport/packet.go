// Package transport turns datagrams into a secure connection with two lanes. docs/protocol.md draws the bytes.
//
// A handshake gives both ends a Link. A link takes a packet only if it is newer than all before, so the
// replay window is one number, and an acknowledgement settles for good which packets arrived. The reliable lane
// is a stream of messages, cut into packets anywhere. The rest of a packet is the latest-state lane, which
// its owner fills, and fills again when it is told of a loss.
//
// There is no socket, goroutine or clock here. A time is any duration that does not run backward.
package transport

import (
	"encoding/binary"
	"errors"
)

// Version is that of the protocol. A node takes those from OldestVersion on.
const (
	Version       = 1
	OldestVersion = 1
)

// MaxPacket fits any path that carries IPv6.
const MaxPacket = 1200

// The first byte of a packet. Those of a hello and a refusal, up to the token, stay the same in every version.
const (
	TypeHello = iota + 1
	typeCookie
	typeAccept
	typeRefusal
	TypeSealed
)

// Token is a client's random name for one handshake. Replies repeat it, so that one who cannot see the hello cannot forge them.
type Token [8]byte

// Cookie shows that a client receives at its address.
type Cookie [16]byte

// Drop is why a packet was ignored. It labels a metric.
type Drop string

func (d Drop) Error() string { return "the packet is dropped: " + string(d) }

// The causes.
const (
	Truncated Drop = "truncated"
	Oversized Drop = "oversized"
	Forged    Drop = "forged"
	Replayed  Drop = "replayed" // or overtaken
	Unknown   Drop = "unknown"  // in its type, or its connection
	Limited   Drop = "rate_limited"
)

// ErrViolation reports a packet that is the peer's own, and breaks the protocol.
var ErrViolation = errors.New("the peer has broken the protocol")

var le = binary.LittleEndian

// ConnectionID returns that of a client's sealed packet.
func ConnectionID(packet []byte) (uint32, error) {
	if len(packet) < clientHeader+minSealed {
		return 0, Truncated
	}
	return le.Uint32(packet[1:]), nil
}
