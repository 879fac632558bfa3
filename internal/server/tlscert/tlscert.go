// Package tlscert provides the certificate of the HTTP listener, and picks up a renewed certificate without a restart.
//
// The certificate in use is only ever replaced by one that matches its key and is within its dates.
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

// pollInterval is the time between reads of the files. Their contents are compared, since a renewal may swap links and
// leave the modification times as they were.
const pollInterval = time.Second

// Keeper holds the certificate that is in use, and reloads it when its files change.
type Keeper struct {
	// LocalPEM is the certificate that is shown to a client that asks for [datadir.LocalName], as worldctl does.
	LocalPEM []byte

	certPath, keyPath string
	log               *slog.Logger
	local             *tls.Certificate
	current           atomic.Pointer[tls.Certificate]
	loaded            pemPair // the files from which current was parsed
}

// Load reads a certificate and its key. A certificate that is outside its dates is only logged, since UDP and
// worldctl work all the same.
func Load(certPath, keyPath string, log *slog.Logger) (k *Keeper, err error) {
	k = &Keeper{certPath: certPath, keyPath: keyPath, log: log}
	k.loaded, err = readPair(certPath, keyPath)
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
	k.local, k.LocalPEM, err = newLocalCertificate()
	return k, err
}

func (k *Keeper) checkDates(leaf *x509.Certificate) error {
	if now := time.Now(); now.Before(leaf.NotBefore) || now.After(leaf.NotAfter) {
		return fmt.Errorf("%s is valid only from %s to %s",
			k.certPath, leaf.NotBefore.Format(time.RFC3339), leaf.NotAfter.Format(time.RFC3339))
	}
	return nil
}

// Leaf returns the certificate that is in use, without its chain.
func (k *Keeper) Leaf() *x509.Certificate { return k.current.Load().Leaf }

// Config returns the TLS configuration for a listener. It offers no HTTP/2, so the server's limits are the same with
// TLS and without.
func (k *Keeper) Config() *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1"}, GetCertificate: k.certificateFor}
}

func (k *Keeper) certificateFor(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	if hello.ServerName == datadir.LocalName {
		return k.local, nil
	}
	return k.current.Load(), nil
}

// Watch reloads the certificate whenever its files change, until ctx ends. While the files cannot be used, as in the
// middle of a renewal, the old certificate stays.
func (k *Keeper) Watch(ctx context.Context) {
	lastLogged := "" // so that a lasting error is logged once
	for {
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return
		}
		err := k.reload()
		if err == nil {
			lastLogged = ""
		} else if err.Error() != lastLogged {
			lastLogged = err.Error()
			k.log.Warn("the certificate's files have changed and cannot be used, so the old one stays", "cause", err)
		}
	}
}

// reload reads the files, and switches to their certificate if they have changed and it is usable.
func (k *Keeper) reload() error {
	pair, err := readPair(k.certPath, k.keyPath)
	if err != nil || pair == k.loaded {
		return err
	}
	certificate, err := pair.parse()
	if err != nil {
		return err
	}
	if err := k.checkDates(certificate.Leaf); err != nil {
		return err
	}
	k.loaded = pair
	k.current.Store(certificate)
	k.log.Info("a renewed certificate is in use", "expires", certificate.Leaf.NotAfter)
	return nil
}
