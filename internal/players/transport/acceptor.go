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

// A cookie is valid for between one cookiePeriod and two.
const cookiePeriod = 10 * time.Second

// Acceptor is a node's end of all handshakes. It keeps no state for any of them, and is safe for concurrent use.
type Acceptor struct {
	// Random replaces the system's source of ephemeral keys, for test vectors.
	Random io.Reader

	key       noise.DHKey
	cookieKey [32]byte
}

// NewAcceptor returns an acceptor that has a private key of 32 bytes.
func NewAcceptor(privateKey []byte) (a *Acceptor, err error) {
	a = &Acceptor{}
	_, _ = rand.Read(a.cookieKey[:]) // it cannot fail
	a.key, err = suite.GenerateKeypair(bytes.NewReader(privateKey))
	return a, err
}

// PublicKey returns the key that tickets carry.
func (a *Acceptor) PublicKey() [32]byte { return [32]byte(a.key.Public) }

func (a *Acceptor) cookie(from netip.AddrPort, token Token, now time.Duration) Cookie {
	address := from.Addr().As16()
	signed := append(address[:], token[:]...)
	signed = le.AppendUint16(signed, from.Port())
	signed = le.AppendUint64(signed, uint64(now/cookiePeriod))
	mac := hmac.New(sha256.New, a.cookieKey[:])
	mac.Write(signed)
	return Cookie(mac.Sum(nil))
}

// Challenge returns the packet that gives an address its cookie. It is shorter than any packet that a client sends.
func (a *Acceptor) Challenge(from netip.AddrPort, token Token, now time.Duration) []byte {
	cookie := a.cookie(from, token, now)
	return append(beginReply(typeCookie, token), cookie[:]...)
}

// Verified reports whether a cookie is one that the address was given lately.
func (a *Acceptor) Verified(cookie Cookie, from netip.AddrPort, token Token, now time.Duration) bool {
	current := a.cookie(from, token, now)
	previous := a.cookie(from, token, now-cookiePeriod)
	return hmac.Equal(cookie[:], current[:]) || hmac.Equal(cookie[:], previous[:])
}

func beginReply(packetType byte, token Token) []byte {
	reply := append(make([]byte, 0, 32), packetType)
	return append(reply, token[:]...)
}

// ParseHello reads a hello's header. If this node does not speak its version, refusal is the packet that says so.
func ParseHello(hello []byte) (token Token, cookie Cookie, refusal []byte, err error) {
	if len(hello) < MinHello {
		return token, cookie, nil, Truncated
	}
	token = Token(hello[helloTokenAt:])
	cookie = Cookie(hello[helloCookieAt:])
	switch version := hello[helloVersionAt]; {
	case version < oldestVersion:
		refusal = versionRefusal(token, "client_outdated", "this client is too old for the server: update the game", version)
	case version > Version:
		refusal = versionRefusal(token, "server_outdated", "the server has not been updated for this client yet", version)
	}
	return token, cookie, refusal, nil
}

func versionRefusal(token Token, code, advice string, version byte) []byte {
	message := fmt.Sprintf("%s (the client speaks protocol %d, and the server %d to %d)",
		advice, version, oldestVersion, Version)
	reason := wire.Reason{Code: code, Message: message}
	return reason.Append(beginReply(typeRefusal, token))
}

// Authoriser is given a hello's decrypted payload. It returns a connection id that is not 0, or a reason to refuse.
type Authoriser func(payload []byte) (connID uint32, refusal *wire.Reason)

// Accept answers a hello that has passed ParseHello. There is no link if authorise refuses the hello.
// The caller must keep the answer for a hello that comes again, because each call makes different keys.
func (a *Acceptor) Accept(hello []byte, now time.Duration, authorise Authoriser) (answer []byte, _ *Link, _ error) {
	config := noiseConfig(hello, a.Random)
	config.StaticKeypair = a.key
	state, err := noise.NewHandshakeState(config)
	if err != nil {
		return nil, nil, err
	}
	token := Token(hello[helloTokenAt:])
	request, _, _, err := state.ReadMessage(nil, hello[helloHeader:])
	if err != nil {
		// No client that has this world's key gets here, so the reason cannot be sealed.
		return wire.BadTicket.Append(beginReply(typeRefusal, token)), nil, Forged
	}

	id, refusal := authorise(request)
	payload := le.AppendUint32(nil, id)
	if refusal != nil {
		payload = refusal.Append(payload)
	}
	answer, toNode, toClient, err := state.WriteMessage(beginReply(typeAccept, token), payload)
	if err != nil || refusal != nil {
		return answer, nil, err
	}
	return answer, newLink(toClient, toNode, 0, now), nil
}
