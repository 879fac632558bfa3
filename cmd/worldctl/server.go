package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/worlddb/worldd/internal/httpcall"
	"github.com/worlddb/worldd/internal/system/datadir"
	"github.com/worlddb/worldd/world"
)

const (
	dialTimeout  = 3 * time.Second
	replyTimeout = 30 * time.Second
)

// server is a running worldd. Commands pass its JSON through, so --json also shows fields that they do not know.
type server struct {
	url, token string
	// instance is the secret in the data directory by which its server is recognized. It is empty with --server.
	instance string
	http     http.Client
}

// dataFile returns the trimmed content of a file in the data directory, or "" if it cannot be read.
func (a *app) dataFile(name string) string {
	content, _ := os.ReadFile(filepath.Join(a.data, name))
	return strings.TrimSpace(string(content))
}

// connect finds the server and the token from the flags, the environment and the data directory. It sends nothing.
func (a *app) connect() (_ *server, err error) {
	s := &server{
		url:   cmp.Or(a.server, a.dataFile(datadir.URLFile)),
		token: cmp.Or(strings.TrimSpace(os.Getenv("WORLDD_ADMIN_TOKEN")), a.dataFile(datadir.TokenFile)),
		http:  http.Client{Timeout: replyTimeout},
	}
	if a.server == "" {
		s.instance = a.dataFile(datadir.InstanceFile)
	}

	// There is no default address: a token goes to the directory's own server, or where --server says.
	if s.url == "" || (a.server == "" && s.instance == "") {
		return nil, fmt.Errorf("no server is running on %s: start worldd serve, or give its --data or --server", a.data)
	}
	if s.token == "" {
		return nil, fmt.Errorf("cannot read a token from %s: set WORLDD_ADMIN_TOKEN, or give the server's --data",
			filepath.Join(a.data, datadir.TokenFile))
	}

	s.url = a.withScheme(strings.TrimRight(s.url, "/"))
	s.http.Transport, err = a.transport(s)
	return s, err
}

// call makes one attempt at a request, and returns the whole body of a reply of status 200.
func (s *server) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	reply, err := s.open(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	return io.ReadAll(reply)
}

// withoutTimeout returns a copy of the server for calls whose duration grows with the size of the world.
func (s server) withoutTimeout() *server {
	s.http.Timeout = 0
	return &s
}

// open makes one attempt at a request, and returns the body of a reply of status 200 for the caller to close.
func (s *server) open(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	resp, err := s.send(ctx, s.token, httpcall.Request{Method: method, Path: path, Body: body})
	if err == nil {
		return resp.Body, nil
	}
	// A server with TLS hangs up on a large plain request, and its reason is lost. A small request gets the reason.
	if failure, ok := errors.AsType[*httpcall.Error](err); ok && len(body) > 0 {
		if failure.Cause != nil && !os.IsTimeout(failure.Cause) {
			if _, probeErr := s.call(ctx, "GET", "/healthz", nil); errors.Is(probeErr, errHasTLS) {
				return nil, probeErr
			}
		}
	}
	return nil, s.explain(err)
}

// send sends a request with a token, which may be empty. Its error is not yet worded for the user: see explain.
func (s *server) send(ctx context.Context, token string, req httpcall.Request) (*http.Response, error) {
	caller := httpcall.New([]string{s.url}, token, s.http.Do)
	return caller.Open(ctx, caller.Turn(), req)
}

// call connects to the server and makes one call.
func (a *app) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	s, err := a.connect()
	if err != nil {
		return nil, err
	}
	return s.call(ctx, method, path, body)
}

// serverClock returns a function that tells the time by the server's clock, to about a second.
func (a *app) serverClock(ctx context.Context) (func() time.Time, error) {
	s, err := a.connect()
	if err != nil {
		return nil, err
	}
	caller := httpcall.New([]string{s.url}, s.token, s.http.Do)
	resp, err := caller.Open(ctx, caller.Turn(), httpcall.Request{Method: "GET", Path: "/v1/status"})
	if err != nil {
		return nil, s.explain(err)
	}
	return func() time.Time {
		if now, isKnown := caller.ServerTime(); isKnown {
			return now
		}
		return time.Now()
	}, resp.Body.Close()
}

// decode decodes the results of a call, and passes its error on.
func decode[T any](reply []byte, err error) (v T, _ error) {
	if err != nil {
		return v, err
	}
	if err := json.Unmarshal(reply, &v); err != nil {
		return v, fmt.Errorf("the reply is not worldd's: %w", err)
	}
	return v, nil
}

func (s *server) catalog(ctx context.Context) (world.Catalog, error) {
	return decode[world.Catalog](s.call(ctx, "GET", "/v1/catalog", nil))
}
