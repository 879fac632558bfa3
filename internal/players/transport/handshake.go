package transport

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/netip"
	"time"

	"github.com/flynn/noise"
	"github.com/worlddb/worldd/internal/players/wire"
)

const (
	// MinHello is above the size of any reply to one, so that no address gets more than it sent.
	MinHello    = 256
	helloHeader = 2 + len(Token{}) + len(Cookie{})
	replyHeader = 1 + len(Token{})
	// noiseOverhead is an ephemeral key and a tag.
	noiseOverhead = 32 + tagBytes
	// A cookie is good for one to two of these.
	cookiePeriod = 10 * time.Second
)

var suite = noise.NewCipherSuite(noise.DH25519, noise.CipherChaChaPoly, noise.HashSHA256)

// config binds a hello's version and token into the keys, so that nobody on the path can change them.
func config(hello []byte, random io.Reader) noise.Config {
	return noise.Config{CipherSuite: suite, Pattern: noise.HandshakeNK, Prologue: append([]byte("worldd"), hello[1:2+len(Token{})]...), Random: random}
}

// Acceptor is a node's end of handshakes. It keeps nothing for any, and any goroutine may use it.
type Acceptor struct {
	// Random replaces the system's source of ephemeral keys, for test vectors.
	Random io.Reader

	key       noise.DHKey
	cookieKey [32]byte
}

// NewAcceptor returns one with a private key of 32 bytes.
func NewAcceptor(private []byte) (a *Acceptor, err error) {
	a = &Acceptor{}
	_, _ = rand.Read(a.cookieKey[:]) // it cannot fail
	a.key, err = suite.GenerateKeypair(bytes.NewReader(private))
	return a, err
}

// PublicKey returns the key that tickets carry.
func (a *Acceptor) PublicKey() [32]byte { return [32]byte(a.key.Public) }

func (a *Acceptor) cookie(from netip.AddrPort, token Token, now time.Duration) Cookie {
	mac := hmac.New(sha256.New, a.cookieKey[:])
	address := from.Addr().As16()
	mac.Write(le.AppendUint64(le.AppendUint16(append(address[:], token[:]...), from.Port()), uint64(now/cookiePeriod)))
	return Cookie(mac.Sum(nil))
}

// Challenge returns the packet that gives an address its cookie. It is shorter than any that a client sends.
func (a *Acceptor) Challenge(from netip.AddrPort, token Token, now time.Duration) []byte {
	cookie := a.cookie(from, token, now)
	return append(reply(typeCookie, token), cookie[:]...)
}

// Verified reports whether a cookie is one that the address was given lately.
func (a *Acceptor) Verified(cookie Cookie, from netip.AddrPort, token Token, now time.Duration) bool {
	current := a.cookie(from, token, now)
	last := a.cookie(from, token, now-cookiePeriod)
	return hmac.Equal(cookie[:], current[:]) || hmac.Equal(cookie[:], last[:])
}

func reply(kind byte, token Token) []byte {
	return append(append(make([]byte, 0, 32), kind), token[:]...)
}

// Screen reads a hello's header. For a version that this node lacks, it returns the packet that says so.
func Screen(hello []byte) (token Token, cookie Cookie, refusal []byte, err error) {
	if len(hello) < MinHello {
		return token, cookie, nil, Truncated
	}
	token, cookie = Token(hello[2:]), Cookie(hello[2+len(token):])
	switch version := hello[1]; {
	case version < OldestVersion:
		refusal = versionRefusal(token, "client_outdated", "this client is too old for the server: update the game", version)
	case version > Version:
		refusal = versionRefusal(token, "server_outdated", "the server has not been updated for this client yet", version)
	}
	return token, cookie, refusal, nil
}

func versionRefusal(token Token, code, advice string, version byte) []byte {
	message := fmt.Sprintf("%s (the client speaks protocol %d, and the server %d to %d)", advice, version, OldestVersion, Version)
	return (&wire.Reason{Code: code, Message: message}).Append(reply(typeRefusal, token))
}

// Accept answers a hello that has passed Screen. Judge gives the connection an id that is not 0, or a reason; then there is no link.
// The answer must be kept for a hello that comes again, since each call makes other keys.
func (a *Acceptor) Accept(hello []byte, now time.Duration, judge func(payload []byte) (uint32, *wire.Reason)) (answer []byte, _ *Link, _ error) {
	c := config(hello, a.Random)
	c.StaticKeypair = a.key
	state, err := noise.NewHandshakeState(c)
	if err != nil {
		return nil, nil, err
	}
	payload, _, _, err := state.ReadMessage(nil, hello[helloHeader:])
	if err != nil {
		// No client that has this world's key gets here, so the reason cannot be sealed.
		return wire.BadTicket.Append(reply(typeRefusal, Token(hello[2:]))), nil, Forged
	}
	id, refused := judge(payload)
	payload = le.AppendUint32(nil, id)
	if refused != nil {
		payload = refused.Append(payload)
	}
	answer, up, down, err := state.WriteMessage(reply(typeAccept, Token(hello[2:])), payload)
	if err != nil || refused != nil {
		return answer, nil, err
	}
	return answer, newLink(down, up, 0, now), nil
}

// Handshake is a client's end of one.
type Handshake struct {
	state          *noise.HandshakeState
	hello, payload []byte
	key, ephemeral [32]byte
}

// NewHandshake begins one with the nodes' public key. Random is nil but for test vectors.
func NewHandshake(key [32]byte, payload []byte, random io.Reader) (*Handshake, error) {
	if random == nil {
		random = rand.Reader
	}
	h := &Handshake{key: key, hello: append([]byte{TypeHello, Version}, make([]byte, helloHeader-2)...)}
	h.payload = append(payload, make([]byte, max(MinHello-helloHeader-noiseOverhead-len(payload), 0))...)
	for _, part := range [...][]byte{h.hello[2 : 2+len(Token{})], h.ephemeral[:]} {
		if _, err := io.ReadFull(random, part); err != nil {
			return nil, err
		}
	}
	return h, h.begin()
}

// begin makes the same message each time.
func (h *Handshake) begin() (err error) {
	c := config(h.hello, bytes.NewReader(h.ephemeral[:]))
	c.Initiator = true
	c.PeerStatic = h.key[:]
	h.state, err = noise.NewHandshakeState(c)
	if err == nil {
		h.hello, _, _, err = h.state.WriteMessage(h.hello[:helloHeader], h.payload)
	}
	return err
}

// Hello returns the packet to send, and to send again until it is answered.
func (h *Handshake) Hello() []byte { return h.hello }

func (h *Handshake) repliedTo(packet []byte) bool {
	return len(packet) >= replyHeader && Token(packet[1:]) == Token(h.hello[2:])
}

// Challenge returns the cookie of a packet that has one. After the handshake, such a packet means that the client's address has changed.
func (h *Handshake) Challenge(packet []byte) (cookie Cookie, is bool) {
	if len(packet) != replyHeader+len(cookie) || packet[0] != typeCookie || !h.repliedTo(packet) {
		return cookie, false
	}
	return Cookie(packet[replyHeader:]), true
}

// Receive takes a node's packet. With neither a link nor an error, the hello is to be sent again at once.
// An error is a Drop, or the node's *wire.Reason.
func (h *Handshake) Receive(packet []byte, now time.Duration) (*Link, error) {
	if cookie, is := h.Challenge(packet); is && cookie != Cookie(h.hello[2+len(Token{}):]) {
		copy(h.hello[2+len(Token{}):], cookie[:])
		return nil, nil
	}
	if !h.repliedTo(packet) || packet[0] != typeRefusal && packet[0] != typeAccept {
		return nil, Unknown
	}
	payload := packet[replyHeader:]
	if packet[0] == typeAccept {
		opened, up, down, err := h.state.ReadMessage(nil, payload)
		if err != nil || len(opened) < 4 {
			_ = h.begin() // as it did before; the library does not undo every failure
			return nil, Forged
		}
		if id := le.Uint32(opened); id != 0 {
			h.state = nil
			h.payload = nil
			h.ephemeral = [32]byte{}
			return newLink(up, down, id, now), nil
		}
		payload = opened[4:]
	}
	reason, err := wire.ReadReason(payload)
	if err != nil {
		return nil, Truncated
	}
	return nil, reason
}
