package login

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"maps"
	"math/big"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"github.com/worlddb/worldd/internal/testing/logintest"
)

// certificateWithNegativeSerial returns a certificate that Go refuses to parse, and that some providers publish.
func certificateWithNegativeSerial(t *testing.T, private *rsa.PrivateKey) string {
	template := &x509.Certificate{SerialNumber: big.NewInt(0x7f123456)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	must(t, err)
	der = bytes.Replace(der, []byte{0x7f, 0x12, 0x34, 0x56}, []byte{0xff, 0x12, 0x34, 0x56}, 1)
	return base64.StdEncoding.EncodeToString(der)
}

func TestAKeyWorksDespiteItsProvidersSpellingOfIt(t *testing.T) {
	private, err := rsa.GenerateKey(rand.Reader, minRSABits)
	must(t, err)
	key := logintest.Key{JSONWebKey: jose.JSONWebKey{Key: private, KeyID: "1", Algorithm: "RS256"}, T: t}
	modulus := private.N.Bytes()
	for name, changes := range map[string]map[string]any{
		"padded":          {"n": base64.URLEncoding.EncodeToString(modulus)},
		"standard base64": {"n": base64.StdEncoding.EncodeToString(modulus)},
		"a leading zero":  {"n": base64.RawURLEncoding.EncodeToString(append([]byte{0}, modulus...))},
		"negative serial": {"x5c": []string{certificateWithNegativeSerial(t, private)}},
		"odd thumbprint":  {"x5t": "AB:CD"},
	} {
		t.Run(name, func(t *testing.T) {
			members := map[string]any{"kty": "RSA", "kid": "1", "e": "AQAB", "n": base64.RawURLEncoding.EncodeToString(modulus)}
			maps.Copy(members, changes)
			text, err := json.Marshal(map[string]any{"keys": []any{nil, "no key", members}})
			must(t, err)
			provider := new(logintest.Provider)
			provider.PublishRaw(string(text))
			expect(t, follow(t, provider), key.Token(nil), "user-alice")
		})
	}
}
