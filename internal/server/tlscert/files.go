package tlscert

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"strings"

	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/encoding/usertext"
)

const maxFileBytes = 1 << 20

// pemFile is a file that has been read.
type pemFile struct{ path, text string }

// readFile reads the file that a flag names. It drops a byte order mark, and converts UTF-16.
func readFile(flag, path string) (pemFile, error) {
	info, err := os.Stat(path)
	if err != nil {
		return pemFile{}, fmt.Errorf("%s: %w", flag, err)
	}
	if !info.Mode().IsRegular() {
		return pemFile{}, fmt.Errorf("%s %s is not a file", flag, path) // a pipe could not be read again
	}
	content, err := cli.ReadFile(path, maxFileBytes)
	if err != nil {
		return pemFile{}, fmt.Errorf("%s: %w", flag, err)
	}
	if text, err := usertext.Decode(content); err == nil {
		content = text
	}
	return pemFile{path: path, text: string(content)}, nil
}

// pemPair is the files of a certificate and its key. Two pairs are equal if their contents are.
type pemPair struct{ cert, key pemFile }

func readPair(certPath, keyPath string) (pair pemPair, err error) {
	pair.cert, err = readFile("--tls-cert", certPath)
	if err != nil {
		return pair, err
	}
	pair.key, err = readFile("--tls-key", keyPath)
	return pair, err
}

// parse returns the certificate with its key. It first looks for the common mistakes, to name them in its error.
func (p pemPair) parse() (*tls.Certificate, error) {
	const (
		certMark = "-----BEGIN CERTIFICATE-----"
		keyMark  = "PRIVATE KEY-----"
	)
	cert := p.cert.text
	key := p.key.text
	switch {
	case !strings.Contains(cert, certMark) && strings.Contains(key, certMark):
		return nil, fmt.Errorf("the certificate is in %s, and not in %s: swap --tls-cert and --tls-key",
			p.key.path, p.cert.path)
	case !strings.Contains(cert, certMark):
		return nil, fmt.Errorf("--tls-cert %s has no certificate in PEM, which begins %s", p.cert.path, certMark)
	case !strings.Contains(key, keyMark):
		return nil, fmt.Errorf("--tls-key %s has no private key in PEM", p.key.path)
	case strings.Contains(key, "ENCRYPTED "+keyMark) || strings.Contains(key, "Proc-Type: 4,ENCRYPTED"):
		return nil, fmt.Errorf("--tls-key %s has a passphrase: write it without one, by openssl pkey -in %[1]s -out NEW",
			p.key.path)
	case strings.Count(cert, certMark) != strings.Count(cert, "-----END CERTIFICATE-----"):
		return nil, fmt.Errorf("--tls-cert %s is cut short", p.cert.path)
	}
	certificate, err := tls.X509KeyPair([]byte(cert), []byte(key))
	if err != nil {
		return nil, fmt.Errorf("--tls-key %s must be the key of the first certificate in --tls-cert %s: %w",
			p.key.path, p.cert.path, err)
	}
	return &certificate, nil
}

// ReadAuthorities returns the certificates in a PEM file, for a client to trust. flag is the flag that named the file.
func ReadAuthorities(flag, path string) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	file, err := readFile(flag, path)
	if err != nil {
		return pool, err
	}
	hasAny := pool.AppendCertsFromPEM([]byte(file.text))
	if !hasAny {
		return pool, fmt.Errorf("%s %s has no certificate in PEM", flag, path)
	}
	return pool, nil
}
