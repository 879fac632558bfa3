package login

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/worlddb/worldd/internal/testing/logintest"
	"github.com/worlddb/worldd/world"
)

type claims = logintest.Claims

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func configFor(jwks string) Config {
	return Config{
		JWKS:      jwks,
		Issuer:    logintest.Issuer,
		Audiences: []string{logintest.Audience, "game.web"},
		Claim:     "sub",
		Prefix:    "user-",
		Rate:      1,
	}
}

// direct reaches a handler without a socket, so that a test can have a clock of its own.
type direct struct{ http.Handler }

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	d.ServeHTTP(w, r)
	if r.Context().Err() != nil {
		return nil, r.Context().Err()
	}
	return w.Result(), nil
}

func follow(t *testing.T, provider http.Handler) *Verifier {
	v, err := New(configFor("https://id.example/jwks"), slog.New(slog.DiscardHandler))
	must(t, err)
	v.source.client.Transport = direct{provider}
	ctx, stop := context.WithCancel(t.Context())
	var follower sync.WaitGroup
	follower.Go(func() { v.WatchKeys(ctx) })
	t.Cleanup(func() {
		stop()
		follower.Wait()
	})
	return v
}

// expect checks that a token gives the account want, or an error that contains want.
func expect(t *testing.T, v *Verifier, token, want string) {
	t.Helper()
	if account, err := v.Account(
		t.Context(),
		token,
	); err == nil && account != want ||
		err != nil && (account != "" || !strings.Contains(err.Error(), want)) {
		t.Errorf("got %q and %v, want %q", account, err, want)
	}
}

func TestClaimsAreTakenOrRefusedByName(t *testing.T) {
	key := logintest.NewKey(t, "1")
	provider := new(logintest.Provider)
	now := time.Now().Unix()
	provider.Publish(key)
	v := follow(t, provider)
	for _, c := range []struct {
		claims claims
		want   string
	}{
		{nil, "user-alice"},
		{claims{"aud": []string{"shop", "game"}, "jti": 7, "exp": float64(now) + 60.5}, "user-alice"},
		{claims{"exp": now - 5, "nbf": now + 20, "iat": now + 20}, "user-alice"},
		{claims{"sub": uint64(76561197960287931)}, "user-76561197960287931"},
		{claims{"exp": now - 40}, "expired at"},
		{claims{"exp": nil, "EXP": now + 60}, "has no exp"},
		{claims{"exp": json.RawMessage("null")}, "has no exp"},
		{claims{"exp": "tomorrow"}, "exp is malformed"},
		{claims{"nbf": now + 600}, "not valid yet"},
		{claims{"iat": now + 600}, "not valid yet"},
		{claims{"iss": "https://id.example"}, `issuer is "https://id.example", and --login-issuer is "https://id.example/"`},
		{claims{"iss": nil}, `issuer is ""`},
		{claims{"aud": "game.web"}, "user-alice"},
		{claims{"aud": "shop"}, `audience is ["shop"]`},
		{claims{"aud": nil}, "audience is []"},
		{claims{"sub": nil}, `no claim "sub"`},
		{claims{"sub": ""}, "not empty"},
		{claims{"sub": json.RawMessage("null")}, "not empty"},
		{claims{"sub": 1.5}, "whole number"},
		{claims{"sub": []string{"alice"}}, "whole number"},
		{claims{"sub": json.RawMessage(`"\ud800"`)}, "Unicode text"},
		{claims{"groups": strings.Repeat("g", MaxTokenBytes)}, "longer than"},
	} {
		expect(t, v, key.Token(c.claims), c.want)
	}
	expect(t, v, key.Sign([]byte(`{"sub":"a","sub":"b"}`)), "duplicate")
	expect(t, v, key.Sign([]byte(`[]`)), "the token's claims")

	v.config.Claim = "email"
	const alice = "user-~ff8d9819fc0e12bf0d24892e45987e249a28dce836a85cad60e28eaaa8c6d976"
	for verified, want := range map[any]string{
		nil:     "not verified",
		true:    alice,
		"true":  alice,
		false:   "not verified",
		"false": "not verified",
	} {
		expect(t, v, key.Token(claims{"email": "alice@example.com", "email_verified": verified}), want)
	}
	v.config.Claim = "phone_number"
	expect(t, v, key.Token(claims{"phone_number": "+15550100", "email_verified": true}),
		"phone_number_verified must be true")
	expect(t, v, key.Token(claims{"phone_number": "+15550100", "phone_number_verified": true}), "user-+15550100")
}

func TestOnlyTheProvidersSignatureIsTaken(t *testing.T) {
	keyOf := func(private any, id, algorithm string) logintest.Key {
		return logintest.Key{JSONWebKey: jose.JSONWebKey{Key: private, KeyID: id, Algorithm: algorithm}, T: t}
	}
	strong, err := rsa.GenerateKey(rand.Reader, minRSABits)
	must(t, err)
	weak, err := rsa.GenerateKey(rand.Reader, minRSABits/2)
	must(t, err)
	_, edwards, err := ed25519.GenerateKey(nil)
	must(t, err)
	ec := logintest.NewKey(t, "ec")
	sealing := logintest.NewKey(t, "enc")
	leaked := logintest.NewKey(t, "leaked")
	shared := keyOf(make([]byte, 32), "oct", "HS256")
	sealing.Use = "enc"
	set := []any{map[string]string{"kty": "new"}, leaked.JSONWebKey, shared.JSONWebKey}
	for _, key := range []logintest.Key{
		ec,
		sealing,
		keyOf(strong, "rsa", "RS256"),
		keyOf(strong, "any", ""),
		keyOf(weak, "weak", "RS256"),
		keyOf(edwards, "ed", ""),
	} {
		set = append(set, key.Public())
	}
	text, err := json.Marshal(map[string]any{"keys": set})
	must(t, err)
	provider := new(logintest.Provider)
	provider.PublishRaw(string(text))
	v := follow(t, provider)
	for _, key := range []logintest.Key{
		ec,
		keyOf(strong, "rsa", "RS256"),
		keyOf(strong, "any", "PS384"),
		keyOf(edwards, "ed", "EdDSA"),
		keyOf(edwards, "", "EdDSA"),
	} {
		expect(t, v, key.Token(nil), "user-alice")
	}
	for _, key := range []logintest.Key{
		logintest.NewKey(t, "ec"),
		logintest.NewKey(t, ""),
		keyOf(strong, "rsa", "PS256"),
		keyOf(strong, "ec", "RS256"),
	} {
		expect(t, v, key.Token(nil), "signature does not fit")
	}
	expect(t, v, sealing.Token(nil), `the key "enc" of --login-jwks cannot check a token: its use is "enc"`)
	expect(t, v, leaked.Token(nil), "it is not a public key")
	expect(t, v, keyOf(weak, "weak", "RS256").Token(nil), "it is an RSA key of 1024 bits")
	alice := strings.Split(ec.Token(nil), ".")
	bob := strings.Split(ec.Token(claims{"sub": "bob"}), ".")
	expect(t, v, alice[0]+"."+bob[1]+"."+alice[2], "signature does not fit")
	expect(t, v, shared.Token(nil), `algorithm is "HS256"`)
	expect(t, v, base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`))+"."+alice[1]+".", `algorithm is "none"`)
	for _, token := range []string{"opaque", "..", "a.b.c.d.e"} {
		expect(t, v, token, "not a signed JWT")
	}
}

func TestEachSubjectHasAValidAccountOfItsOwn(t *testing.T) {
	for _, plain := range []string{
		"auth0|123",
		"google-oauth2|108",
		"001234.5f6e.0912",
		"us-east-1:0f1e-22",
		"AbC_d-E=",
		strings.Repeat("x", 123),
	} {
		if got := accountOf("user-", plain); got != "user-"+plain {
			t.Errorf("%s has the account %s", plain, got)
		}
	}
	long := strings.Repeat("x", 254)
	subjects := []string{
		"a",
		"A",
		"a ",
		"a@b.example",
		"a/b",
		"a%2Fb",
		".",
		"..",
		"Zo\u00eb",
		"Zoe\u0308",
		"\x00",
		long + "1",
		long + "2",
		accountOf("", "a/b"),
	}
	for n := range world.MaxNameBytes + 2 {
		subjects = append(subjects, long[:n+1])
	}
	for _, prefix := range []string{"", ".", "user-", long[:maxPrefixBytes]} {
		owners := map[string]string{}
		for _, subject := range subjects {
			id := accountOf(prefix, subject)
			if clean, err := world.CleanID(id); err != nil || clean != id || strings.Contains(id, "@") || owners[id] != "" {
				t.Fatalf("%q has the account %q, which is %q's: %v", subject, id, owners[id], err)
			}
			owners[id] = subject
		}
	}
}
