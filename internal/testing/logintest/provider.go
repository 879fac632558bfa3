// Package logintest is a stand-in for an identity provider.
package logintest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
)

// What its tokens say, unless they are told otherwise.
const (
	Issuer   = "https://id.example/"
	Audience = "game"
)

// Claims replace a token's usual ones. A nil leaves one out.
type Claims map[string]any

// Key signs tokens.
type Key struct {
	jose.JSONWebKey
	T testing.TB
}

// NewKey makes one for ES256.
func NewKey(t testing.TB, id string) Key {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	return Key{jose.JSONWebKey{Key: private, KeyID: id, Algorithm: "ES256", Use: "sig"}, t}
}

// Token returns one for alice that lasts an hour, but for the changes.
func (k Key) Token(changes Claims) string {
	claims := Claims{"iss": Issuer, "aud": Audience, "sub": "alice", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	payload, err := json.Marshal(claims)
	must(k.T, err)
	return k.Sign(payload)
}

// Sign makes a token of any payload.
func (k Key) Sign(payload []byte) string {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.SignatureAlgorithm(k.Algorithm), Key: k.JSONWebKey}, nil)
	must(k.T, err)
	signed, err := signer.Sign(payload)
	must(k.T, err)
	token, err := signed.CompactSerialize()
	must(k.T, err)
	return token
}

// Provider serves a JWKS. It is down until it has published one.
type Provider struct {
	mu       sync.Mutex
	set      string
	requests int
}

// Publish replaces the set with the public parts of some keys.
func (p *Provider) Publish(keys ...Key) {
	set := jose.JSONWebKeySet{Keys: []jose.JSONWebKey{}}
	for _, key := range keys {
		set.Keys = append(set.Keys, key.Public())
	}
	text, _ := json.Marshal(set) // a key that has been made can be written
	p.Say(string(text))
}

// Say replaces the set with any text. With none, the provider is down.
func (p *Provider) Say(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.set = text
}

// Requests counts them.
func (p *Provider) Requests() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.requests
}

func (p *Provider) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests++
	if p.set == "" {
		w.WriteHeader(http.StatusBadGateway)
	}
	_, _ = w.Write([]byte(p.set))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
