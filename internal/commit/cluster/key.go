// Package cluster connects the nodes of one world. A single port carries Raft, forwarded requests and probes.
//
// Every connection begins with mutual TLS, with certificates that derive from the cluster key, and then with an
// exchange of hellos. A connection is passed on to Raft or HTTP only if the caller has the key, belongs to the same
// world, and has reached the node that it meant.
package cluster

import (
	"bytes"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"time"
	"unicode/utf8"
)

// minKeyBytes is the shortest length of a cluster key.
const minKeyBytes = 32

// Key is the cluster key, from which every other secret derives.
type Key struct{ secret []byte }

// ParseKey parses the content of a key file. White space around the key is ignored, since editors add some.
func ParseKey(content []byte) (Key, error) {
	secret := bytes.TrimSpace(bytes.TrimPrefix(content, []byte("\uFEFF")))
	if len(secret) < minKeyBytes && len(content) >= minKeyBytes && !utf8.Valid(content) {
		secret = content // random bytes that happen to begin or end like a space
	}
	if len(secret) < minKeyBytes {
		return Key{}, fmt.Errorf("a cluster key has %d bytes or more, and this has %d; "+
			"make one with: head -c 32 /dev/urandom | base64", minKeyBytes, len(secret))
	}
	return Key{secret}, nil
}

// derive returns a secret of size bytes that is unique to the purpose.
func (k Key) derive(purpose string, size int) []byte {
	derived, err := hkdf.Key(sha256.New, k.secret, nil, "worldd "+purpose, size)
	if err != nil {
		panic(err) // the sizes are small constants
	}
	return derived
}

// AdminToken returns the API's token, which is the same on every node.
func (k Key) AdminToken() string { return hex.EncodeToString(k.derive("admin token", 24)) }

// NoiseKey returns the private key with which nodes answer players.
func (k Key) NoiseKey() []byte { return k.derive("noise key", 32) }

// TicketKey returns the key that signs tickets.
func (k Key) TicketKey() []byte { return k.derive("ticket key", 32) }

// ErrWrongKey reports a peer whose certificate comes from another cluster key.
var ErrWrongKey = errors.New("it has another cluster key")

// tlsDomain is the made-up domain of the names in the nodes' certificates.
const tlsDomain = "nodes.worldd.invalid"

// tlsConfig returns the named node's TLS configuration, for both ends of a connection. Whoever has the cluster key
// can make the authority, and with it a certificate, so the key is the only thing that is trusted.
func (k Key) tlsConfig(name string) (*tls.Config, error) {
	authority, authorityKey, err := k.authority()
	if err != nil {
		return nil, err
	}

	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	own := certificateTemplate(name)
	own.DNSNames = []string{"*." + tlsDomain}
	own.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	der, err := x509.CreateCertificate(rand.Reader, own, authority, public, authorityKey)
	if err != nil {
		return nil, err
	}

	roots := x509.NewCertPool()
	roots.AddCert(authority)
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}},
		RootCAs:                roots,
		ClientCAs:              roots,
		ClientAuth:             tls.RequireAndVerifyClientCert,
		SessionTicketsDisabled: true,
		// The caller's name is the one thing in the clear, so that a capture or a proxy can tell the links apart.
		ServerName: "from-" + strings.ReplaceAll(name, ".", "-") + "." + tlsDomain,
	}, nil
}

// authority derives the cluster's certificate authority from the key.
func (k Key) authority() (*x509.Certificate, ed25519.PrivateKey, error) {
	private := ed25519.NewKeyFromSeed(k.derive("node authority", ed25519.SeedSize))
	template := certificateTemplate("worldd cluster authority")
	template.IsCA = true
	template.KeyUsage = x509.KeyUsageCertSign
	der, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		return nil, nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	return certificate, private, err
}

// certificateTemplate returns a certificate that is valid at any date, so that a wrong clock cannot split the cluster.
func certificateTemplate(subject string) *x509.Certificate {
	return &x509.Certificate{
		SerialNumber:          big.NewInt(1),
		Subject:               pkix.Name{CommonName: subject},
		BasicConstraintsValid: true,
		NotBefore:             time.Unix(0, 0),
		NotAfter:              time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC),
		KeyUsage:              x509.KeyUsageDigitalSignature,
	}
}
