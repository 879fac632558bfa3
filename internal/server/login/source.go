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

// source is the file or the URL from which a key set is read.
type source struct {
	location string
	client   *http.Client // nil for a file
}

func newSource(location string) (source, error) {
	if !strings.Contains(location, "://") {
		return source{location: location}, nil
	}
	if parsed, err := url.Parse(location); err != nil || !isTamperProof(parsed) {
		return source{}, errors.New("--login-jwks is an https:// URL or a file's path; http:// is only for this machine")
	}
	return source{location: location, client: &http.Client{CheckRedirect: checkRedirect}}, nil
}

func (s source) isFile() bool { return s.client == nil }

// checkRedirect is an [http.Client.CheckRedirect]. It refuses a redirect that would let someone replace the keys.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return errors.New("too many redirects")
	}
	previous := via[len(via)-1]
	dropsTLS := previous.URL.Scheme == "https" && next.URL.Scheme != "https"
	if dropsTLS || !isTamperProof(next.URL) {
		return errors.New("a redirect without TLS is not followed")
	}
	return nil
}

// isTamperProof reports whether nobody on the way to a URL could put in keys of their own.
func isTamperProof(target *url.URL) bool {
	host := target.Hostname()
	switch target.Scheme {
	case "https":
		return host != ""
	case "http":
		address, _ := netip.ParseAddr(host)
		return host == "localhost" || address.IsLoopback()
	}
	return false
}

func (s source) open(ctx context.Context) (io.ReadCloser, error) {
	if s.isFile() {
		// Opening a pipe could wait for ever.
		if info, err := os.Stat(s.location); err == nil && !info.Mode().IsRegular() {
			return nil, errors.New("it is not a file")
		}
		return os.Open(s.location)
	}
	req, err := http.NewRequestWithContext(ctx, "GET", s.location, nil)
	if err != nil {
		return nil, err
	}
	req.Close = true // the next request is minutes away
	resp, err := s.client.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("the provider has answered %.60s", resp.Status), resp.Body.Close())
	}
	return resp.Body, nil
}

// read fetches and parses the key set.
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
