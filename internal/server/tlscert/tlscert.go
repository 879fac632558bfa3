// Package tlscert keeps the certificate of the HTTP listener, and takes a renewed one without a restart.
package tlscert

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/system/datadir"
)

// pollInterval is between readings of the files. Their content is compared, since renewals swap links and keep dates.
const pollInterval = time.Second

// Keeper has the certificate that is in use.
type Keeper struct {
	// LocalPEM is the certificate that a caller gets who asks for [datadir.LocalName].
	LocalPEM []byte

	certPath, keyPath string
	log               *slog.Logger
	local             *tls.Certificate
	current           atomic.Pointer[tls.Certificate]
	loaded            files
}

// Load reads a certificate and its key. One that is out of date is only logged: UDP and worldctl work all the same.
func Load(certPath, keyPath string, log *slog.Logger) (k *Keeper, err error) {
	k = &Keeper{certPath: certPath, keyPath: keyPath, log: log}
	k.loaded, err = readFiles(certPath, keyPath)
	if err != nil {
		return nil, err
	}
	certificate, err := k.loaded.parse()
	if err != nil {
		return nil, err
	}
	if err := k.checkDates(certificate.Leaf); err != nil {
		log.Error("callers will refuse the certificate", "cause", err)
	}
	k.current.Store(certificate)
	k.local, k.LocalPEM, err = makeLocal()
	return k, err
}

func (k *Keeper) checkDates(leaf *x509.Certificate) error {
	if now := time.Now(); now.Before(leaf.NotBefore) || now.After(leaf.NotAfter) {
		return fmt.Errorf("%s is valid only from %s to %s", k.certPath, leaf.NotBefore.Format(time.RFC3339), leaf.NotAfter.Format(time.RFC3339))
	}
	return nil
}

// Leaf returns the certificate in use.
func (k *Keeper) Leaf() *x509.Certificate { return k.current.Load().Leaf }

// Config returns one for a listener. It offers no HTTP/2, so the server's bounds are the same with TLS and without.
func (k *Keeper) Config() *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1"}, GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		if hello.ServerName == datadir.LocalName {
			return k.local, nil
		}
		return k.current.Load(), nil
	}}
}

// Watch follows the files until ctx ends. While they are no good, as in the middle of a renewal, the old certificate stays.
func (k *Keeper) Watch(ctx context.Context) {
	for complaint := ""; ; {
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return
		}
		if err := k.reload(); err == nil {
			complaint = ""
		} else if err.Error() != complaint {
			complaint = err.Error()
			k.log.Warn("the certificate's files have changed and cannot be used, so the old one stays", "cause", err)
		}
	}
}

func (k *Keeper) reload() error {
	read, err := readFiles(k.certPath, k.keyPath)
	if err != nil || read == k.loaded {
		return err
	}
	certificate, err := read.parse()
	if err != nil {
		return err
	}
	if err := k.checkDates(certificate.Leaf); err != nil {
		return err
	}
	k.loaded = read
	k.current.Store(certificate)
	k.log.Info("a renewed certificate is in use", "expires", certificate.Leaf.NotAfter)
	return nil
}
