package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/worlddb/worldd/internal/server/tlscert"
	"github.com/worlddb/worldd/internal/system/datadir"
)

// idleConnections is large enough for bots, which ask for many tickets at once.
const idleConnections = 64

func (a *app) authorityFile() string { return cmp.Or(a.tlsCA, os.Getenv("WORLDD_TLS_CA")) }

// withScheme gives a bare address a scheme: https if a certificate authority was given, and otherwise http.
func (a *app) withScheme(url string) string {
	switch {
	case strings.Contains(url, "://"):
		return url
	case a.authorityFile() != "":
		return "https://" + url
	}
	return "http://" + url
}

// transport returns the transport for s. It recognizes the data directory's own server by the certificate or the
// secret that the server has left in the directory. Any other server is verified in the usual way.
func (a *app) transport(s *server) (_ *http.Transport, err error) {
	usualTLS := &tls.Config{}
	if file := a.authorityFile(); file != "" {
		usualTLS.RootCAs, err = tlscert.ReadAuthorities("--tls-ca", file)
		if err != nil {
			return nil, err
		}
	}
	scheme, ownAddress, _ := strings.Cut(s.url, "://")
	ownTLS := &tls.Config{ServerName: datadir.LocalName}
	if scheme == "https" && s.instance != "" {
		ownTLS.RootCAs, err = tlscert.ReadAuthorities("--data", filepath.Join(a.data, datadir.CertFile))
		if err != nil {
			return nil, err
		}
	}

	dialer := &net.Dialer{Timeout: dialTimeout}
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil || s.instance == "" || address != ownAddress {
			return conn, err
		}
		if err := s.challenge(conn); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
		return conn, nil
	}
	dialTLS := func(ctx context.Context, network, address string) (net.Conn, error) {
		tlsDialer := tls.Dialer{NetDialer: dialer, Config: usualTLS}
		if ownTLS.RootCAs != nil && address == ownAddress {
			tlsDialer.Config = ownTLS
		}
		return tlsDialer.DialContext(ctx, network, address)
	}
	return &http.Transport{MaxIdleConnsPerHost: idleConnections, DialContext: dial, DialTLSContext: dialTLS}, nil
}

var errStranger = errors.New("it is not the data directory's server")

// challenge makes a new connection prove that it leads to the data directory's server, before it carries a token. A
// server that was killed leaves its address in the directory, and any process may take that address.
func (s *server) challenge(conn net.Conn) error {
	req, err := http.NewRequest("GET", s.url+"/healthz", nil)
	if err != nil {
		return err
	}
	challenge := rand.Text()
	req.Header.Set(datadir.ChallengeHeader, challenge)
	if err := cmp.Or(conn.SetDeadline(time.Now().Add(replyTimeout)), req.Write(conn)); err != nil {
		return err
	}
	resp, err := http.ReadResponse(bufio.NewReader(conn), req)
	if err != nil {
		return err
	}
	if resp.Header.Get(datadir.ProofHeader) != datadir.Proof(s.instance, challenge) {
		return errStranger
	}
	return cmp.Or(resp.Body.Close(), conn.SetDeadline(time.Time{})) // closing reads the rest
}
