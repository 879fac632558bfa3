package transport

import (
	"bytes"
	"crypto/rand"
	"io"
	"time"

	"github.com/flynn/noise"
	"github.com/worlddb/worldd/internal/players/wire"
)

// A hello begins | type 1 | version 1 | token | cookie |, and a reply to one begins | type 1 | token |.
const (
	helloVersionAt = 1
	helloTokenAt   = 2
	helloCookieAt  = helloTokenAt + len(Token{})
	helloHeader    = helloCookieAt + len(Cookie{})
	replyHeader    = 1 + len(Token{})

	// MinHello is above the size of any reply to a hello, so that no address is sent more bytes than came from it.
	MinHello = 256
	// noiseOverhead is an ephemeral key and a tag.
	noiseOverhead = 32 + TagBytes
)

var suite = noise.NewCipherSuite(noise.DH25519, noise.CipherChaChaPoly, noise.HashSHA256)

// noiseConfig binds a hello's version and token into the keys, so that nobody on the path can change them.
func noiseConfig(hello []byte, random io.Reader) noise.Config {
	return noise.Config{
		CipherSuite: suite,
		Pattern:     noise.HandshakeNK,
		Prologue:    append([]byte("worldd"), hello[helloVersionAt:helloCookieAt]...),
		Random:      random,
	}
}

// Handshake is a client's end of one handshake. Acceptor is the node's end.
type Handshake struct {
	state              *noise.HandshakeState
	hello, payload     []byte
	nodeKey, ephemeral [32]byte
}

// NewHandshake begins a handshake with the nodes' public key. random is nil except for test vectors.
func NewHandshake(nodeKey [32]byte, payload []byte, random io.Reader) (*Handshake, error) {
	if random == nil {
		random = rand.Reader
	}
	padding := max(MinHello-helloHeader-noiseOverhead-len(payload), 0)
	h := &Handshake{
		nodeKey: nodeKey,
		hello:   make([]byte, helloHeader),
		payload: append(payload, make([]byte, padding)...),
	}
	h.hello[0] = TypeHello
	h.hello[helloVersionAt] = Version
	if _, err := io.ReadFull(random, h.hello[helloTokenAt:helloCookieAt]); err != nil {
		return nil, err
	}
	if _, err := io.ReadFull(random, h.ephemeral[:]); err != nil {
		return nil, err
	}
	return h, h.writeHello()
}

// writeHello resets the Noise state and writes its first message, which comes out the same each time.
func (h *Handshake) writeHello() (err error) {
	config := noiseConfig(h.hello, bytes.NewReader(h.ephemeral[:]))
	config.Initiator = true
	config.PeerStatic = h.nodeKey[:]
	h.state, err = noise.NewHandshakeState(config)
	if err != nil {
		return err
	}
	h.hello, _, _, err = h.state.WriteMessage(h.hello[:helloHeader], h.payload)
	return err
}

// Hello returns the packet to send, and to send again until it is answered.
func (h *Handshake) Hello() []byte { return h.hello }

// isReply reports whether a packet has this handshake's token.
func (h *Handshake) isReply(packet []byte) bool {
	return len(packet) >= replyHeader && Token(packet[1:]) == Token(h.hello[helloTokenAt:])
}

// ReadChallenge returns a packet's cookie, if the packet is a challenge to this client.
// After the handshake, a challenge means that the client's address has changed.
func (h *Handshake) ReadChallenge(packet []byte) (cookie Cookie, ok bool) {
	if len(packet) != replyHeader+len(cookie) || packet[0] != typeCookie || !h.isReply(packet) {
		return cookie, false
	}
	return Cookie(packet[replyHeader:]), true
}

// Receive takes a node's packet. If it returns neither a link nor an error, the hello has a new cookie and is to be
// sent again at once. An error is a Drop, or the node's *wire.Reason.
func (h *Handshake) Receive(packet []byte, now time.Duration) (*Link, error) {
	if cookie, ok := h.ReadChallenge(packet); ok && cookie != Cookie(h.hello[helloCookieAt:]) {
		copy(h.hello[helloCookieAt:], cookie[:])
		return nil, nil
	}
	if !h.isReply(packet) {
		return nil, Unknown
	}
	switch packet[0] {
	case typeAccept:
		return h.receiveAccept(packet[replyHeader:], now)
	case typeRefusal:
		return nil, readRefusal(packet[replyHeader:])
	}
	return nil, Unknown
}

// receiveAccept takes Noise's second message, whose payload is a connection id, or 0 and a reason.
func (h *Handshake) receiveAccept(message []byte, now time.Duration) (*Link, error) {
	payload, toNode, toClient, err := h.state.ReadMessage(nil, message)
	if err != nil || len(payload) < connIDBytes {
		// The library does not undo every failure, so the state is made again. That has succeeded once before.
		_ = h.writeHello()
		return nil, Forged
	}
	id := le.Uint32(payload)
	if id == 0 {
		return nil, readRefusal(payload[connIDBytes:])
	}
	h.state = nil
	h.payload = nil
	h.ephemeral = [32]byte{}
	return newLink(toNode, toClient, id, now), nil
}

// readRefusal returns an encoded reason as an error.
func readRefusal(data []byte) error {
	reason, err := wire.ReadReason(data)
	if err != nil {
		return Truncated
	}
	return reason
}
