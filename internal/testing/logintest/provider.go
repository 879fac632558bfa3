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

// Issuer and Audience are the iss and aud claims of a token, unless its Claims replace them.
const (
	Issuer   = "https://id.example/"
	Audience = "game"
)

// Claims replace a token's default claims. A nil value removes the claim.
type Claims map[string]any

// Key signs tokens.
type Key struct {
	jose.JSONWebKey
	T testing.TB
}

// NewKey generates an ES256 key with the given key id.
func NewKey(t testing.TB, id string) Key {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	return Key{JSONWebKey: jose.JSONWebKey{Key: private, KeyID: id, Algorithm: "ES256", Use: "sig"}, T: t}
}

// Token returns a signed token. By default it is for alice and lasts an hour, and changes overrides those claims.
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

// Provider serves a JSON Web Key Set (JWKS). It answers 502 until a set is published.
type Provider struct {
	mu       sync.Mutex
	set      string // the body of each response
	requests int
}

// Publish replaces the key set with the public parts of the keys.
func (p *Provider) Publish(keys ...Key) {
	set := jose.JSONWebKeySet{Keys: []jose.JSONWebKey{}}
	for _, key := range keys {
		set.Keys = append(set.Keys, key.Public())
	}
	text, _ := json.Marshal(set) // a generated key always marshals
	p.PublishRaw(string(text))
}

// PublishRaw replaces the key set with any text. With an empty text, the provider answers 502.
func (p *Provider) PublishRaw(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.set = text
}

// Requests returns how many requests the provider has received.
func (p *Provider) Requests() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.requests
}

// ServeHTTP implements http.Handler.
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
