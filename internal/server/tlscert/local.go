package tlscert

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"time"

	"github.com/worlddb/worldd/internal/system/datadir"
)

// newLocalCertificate makes the self-signed certificate by which worldctl recognises this process, and returns it with
// its PEM. Its key never leaves memory. The operator's certificate would not do: that is not for 127.0.0.1, and
// worldctl is needed most when it has expired.
func newLocalCertificate() (*tls.Certificate, []byte, error) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		DNSNames:  []string{datadir.LocalName},
		NotBefore: time.Unix(0, 0),
		NotAfter:  time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, nil, err
	}
	certificate := &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}
	return certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), nil
}
