package main

import (
	"bytes"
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

	"github.com/worlddb/worldd/internal/system/datadir"
	"github.com/worlddb/worldd/world"
)

const (
	dialTimeout  = 3 * time.Second
	replyTimeout = 30 * time.Second
)

// server is a running worldd. Commands pass its JSON through, so they show fields that they do not know.
type server struct {
	url, token string
	// instance is set if the URL is a data directory's.
	instance string
	http     http.Client
}

func (a *app) dataFile(name string) string {
	content, _ := os.ReadFile(filepath.Join(a.data, name))
	return strings.TrimSpace(string(content))
}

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
	if s.url == "" || a.server == "" && s.instance == "" {
		return nil, fmt.Errorf("no server is running on %s: start worldd serve, or give its --data or --server", a.data)
	}
	if s.token == "" {
		return nil, fmt.Errorf("cannot read a token from %s: set WORLDD_ADMIN_TOKEN, or give the server's --data", filepath.Join(a.data, datadir.TokenFile))
	}
	s.url = a.withScheme(strings.TrimRight(s.url, "/"))
	s.http.Transport, err = a.transport(s)
	return s, err
}

// call returns the body of a reply of status 200, and the server's message for any other.
func (s *server) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	reply, err := s.open(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	return io.ReadAll(reply)
}

// patient returns the server for calls that take as long as the world is large.
func (s server) patient() *server {
	s.http.Timeout = 0
	return &s
}

func (s *server) open(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, s.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+s.token)
	resp, err := s.http.Do(req)
	if err != nil {
		// A server with TLS hangs up on a large plain request, and its reason is lost. A small one gets it.
		if len(body) > 0 && !os.IsTimeout(err) {
			if _, small := s.call(ctx, "GET", "/healthz", nil); errors.Is(small, errHasTLS) {
				return nil, small
			}
		}
		return nil, s.unreached(err)
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	return nil, s.failure(resp)
}

var errHasTLS = errors.New("has TLS: give its URL with https://")

// failure explains a reply whose status is not 200.
func (s *server) failure(resp *http.Response) error {
	var failure struct{ Error replyError }
	if reply, _ := io.ReadAll(resp.Body); bytes.Contains(reply, []byte("HTTP request to an HTTPS server")) {
		return fmt.Errorf("%s %w", s.url, errHasTLS)
	} else if json.Unmarshal(reply, &failure) != nil || failure.Error.Code == "" {
		return s.foreignFailure(resp)
	}
	return failure.Error
}

// foreignFailure explains a reply that is not worldd's, and gives a proxy's usual ones the codes that callers act on.
func (s *server) foreignFailure(resp *http.Response) error {
	message := fmt.Sprintf("a proxy at %s answered %s", s.url, resp.Status)
	switch resp.StatusCode {
	case http.StatusRequestEntityTooLarge:
		return replyError{Code: "too_large", Message: message + ": raise its limit, which in nginx is client_max_body_size"}
	case http.StatusTooManyRequests:
		return replyError{Code: "overloaded", Message: message}
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return replyError{Code: "outcome_unknown", Message: message}
	}
	return fmt.Errorf("%s answered %s, and does not seem to be worldd", s.url, resp.Status)
}

type replyError struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (e replyError) Error() string { return printable(e.Code + ": " + e.Message) }

// ask connects and makes one call.
func (a *app) ask(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	s, err := a.connect()
	if err != nil {
		return nil, err
	}
	return s.call(ctx, method, path, body)
}

// decode takes what a call returned.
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
