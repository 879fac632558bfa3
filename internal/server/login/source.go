package login

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
)

const (
	maxSetBytes  = 1 << 20
	maxRedirects = 3
)

// source is where a key set is: a file, or a URL if it has a client.
type source struct {
	name   string
	client *http.Client
}

func newSource(name string) (source, error) {
	if !strings.Contains(name, "://") {
		return source{name: name}, nil
	}
	if u, err := url.Parse(name); err != nil || !isSafe(u) {
		return source{}, errors.New("--login-jwks is an https:// URL or a file's path; http:// is only for this machine")
	}
	return source{name, &http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return errors.New("too many redirects")
		}
		if !isSafe(next.URL) || next.URL.Scheme != "https" && via[len(via)-1].URL.Scheme == "https" {
			return errors.New("a redirect without TLS is not followed")
		}
		return nil
	}}}, nil
}

// isSafe reports whether nobody on the way could put in keys of their own.
func isSafe(u *url.URL) bool {
	address, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" && u.Hostname() != "" || u.Scheme == "http" && (u.Hostname() == "localhost" || address.IsLoopback())
}

func (s source) open(ctx context.Context) (io.ReadCloser, error) {
	if s.client == nil {
		// Opening a pipe could wait for ever.
		if info, err := os.Stat(s.name); err == nil && !info.Mode().IsRegular() {
			return nil, errors.New("it is not a file")
		}
		return os.Open(s.name)
	}
	req, err := http.NewRequestWithContext(ctx, "GET", s.name, nil)
	if err != nil {
		return nil, err
	}
	req.Close = true // the next is minutes away
	resp, err := s.client.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("the provider has answered %.60s", resp.Status), resp.Body.Close())
	}
	return resp.Body, nil
}

func (s source) read(ctx context.Context) (keySet, error) {
	body, err := s.open(ctx)
	if err != nil {
		return keySet{}, err
	}
	defer body.Close()
	text, err := io.ReadAll(io.LimitReader(body, maxSetBytes+1))
	if err != nil {
		return keySet{}, err
	}
	if len(text) > maxSetBytes {
		return keySet{}, fmt.Errorf("it is larger than %d bytes", maxSetBytes)
	}
	return parseKeySet(text)
}
