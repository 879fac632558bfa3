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

type file struct{ path, text string }

func readFile(flag, path string) (file, error) {
	if info, err := os.Stat(path); err != nil {
		return file{}, fmt.Errorf("%s: %w", flag, err)
	} else if !info.Mode().IsRegular() {
		return file{}, fmt.Errorf("%s %s is not a file", flag, path) // a pipe could not be read again
	}
	content, err := cli.ReadFile(path, maxFileBytes)
	if err != nil {
		return file{}, fmt.Errorf("%s: %w", flag, err)
	}
	if text, err := usertext.Decode(content); err == nil {
		content = text
	}
	return file{path, string(content)}, nil
}

type files struct{ cert, key file }

func readFiles(certPath, keyPath string) (f files, err error) {
	f.cert, err = readFile("--tls-cert", certPath)
	if err == nil {
		f.key, err = readFile("--tls-key", keyPath)
	}
	return f, err
}

func (f files) parse() (*tls.Certificate, error) {
	const certMark, keyMark = "-----BEGIN CERTIFICATE-----", "PRIVATE KEY-----"
	switch cert, key := f.cert.text, f.key.text; {
	case !strings.Contains(cert, certMark) && strings.Contains(key, certMark):
		return nil, fmt.Errorf("the certificate is in %s, and not in %s: swap --tls-cert and --tls-key", f.key.path, f.cert.path)
	case !strings.Contains(cert, certMark):
		return nil, fmt.Errorf("--tls-cert %s has no certificate in PEM, which begins %s", f.cert.path, certMark)
	case !strings.Contains(key, keyMark):
		return nil, fmt.Errorf("--tls-key %s has no private key in PEM", f.key.path)
	case strings.Contains(key, "ENCRYPTED "+keyMark) || strings.Contains(key, "Proc-Type: 4,ENCRYPTED"):
		return nil, fmt.Errorf("--tls-key %s has a passphrase: write it without one, by openssl pkey -in %[1]s -out NEW", f.key.path)
	case strings.Count(cert, certMark) != strings.Count(cert, "-----END CERTIFICATE-----"):
		return nil, fmt.Errorf("--tls-cert %s is cut short", f.cert.path)
	}
	certificate, err := tls.X509KeyPair([]byte(f.cert.text), []byte(f.key.text))
	if err != nil {
		return nil, fmt.Errorf("--tls-key %s must be the key of the first certificate in --tls-cert %s: %w", f.key.path, f.cert.path, err)
	}
	return &certificate, nil
}

// ReadAuthorities returns the certificates in a file that a flag has named, for a caller to trust.
func ReadAuthorities(flag, path string) (*x509.CertPool, error) {
	f, err := readFile(flag, path)
	pool := x509.NewCertPool()
	if err == nil && !pool.AppendCertsFromPEM([]byte(f.text)) {
		err = fmt.Errorf("%s %s has no certificate in PEM", flag, path)
	}
	return pool, err
}
