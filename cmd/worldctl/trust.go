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

// idleConnections is for bots, which ask for many tickets at once.
const idleConnections = 64

func (a *app) authorityFile() string { return cmp.Or(a.tlsCA, os.Getenv("WORLDD_TLS_CA")) }

// withScheme takes a bare address for HTTPS if there is an authority to trust.
func (a *app) withScheme(url string) string {
	switch {
	case strings.Contains(url, "://"):
		return url
	case a.authorityFile() != "":
		return "https://" + url
	}
	return "http://" + url
}

// transport verifies the data directory's own server by the certificate or the secret that it has left there, and any other as usual.
func (a *app) transport(s *server) (_ *http.Transport, err error) {
	dialer := &net.Dialer{Timeout: dialTimeout}
	usual := &tls.Config{}
	local := &tls.Config{ServerName: datadir.LocalName}
	if file := a.authorityFile(); file != "" {
		usual.RootCAs, err = tlscert.ReadAuthorities("--tls-ca", file)
		if err != nil {
			return nil, err
		}
	}
	scheme, own, _ := strings.Cut(s.url, "://")
	if scheme == "https" && s.instance != "" {
		local.RootCAs, err = tlscert.ReadAuthorities("--data", filepath.Join(a.data, datadir.CertFile))
		if err != nil {
			return nil, err
		}
	}
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil || s.instance == "" || address != own {
			return conn, err
		}
		if err := s.challenge(conn); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
		return conn, nil
	}
	return &http.Transport{MaxIdleConnsPerHost: idleConnections, DialContext: dial, DialTLSContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		if local.RootCAs == nil || address != own {
			return (&tls.Dialer{NetDialer: dialer, Config: usual}).DialContext(ctx, network, address)
		}
		return (&tls.Dialer{NetDialer: dialer, Config: local}).DialContext(ctx, network, address)
	}}, nil
}

var errStranger = errors.New("it is not the data directory's server")

// challenge has a new connection prove itself before it carries a token. A server that was killed leaves its address behind, for anything to take.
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
