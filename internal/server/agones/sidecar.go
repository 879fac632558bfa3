package agones

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const (
	callTimeout   = 2 * time.Second
	maxReplyBytes = 1 << 20
)

// sidecar is a client of the REST interface of Agones' SDK server.
type sidecar struct {
	url  string
	http http.Client
}

func newSidecar(port uint64) *sidecar {
	return &sidecar{
		url: fmt.Sprint("http://localhost:", port),
		// Unlike the default transport, a new one takes no proxy from the environment.
		http: http.Client{Timeout: callTimeout, Transport: &http.Transport{}},
	}
}

// call makes one request, and returns the body of the reply. Any status but 200 is an error.
func (s *sidecar) call(ctx context.Context, method, path, body string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := s.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s %s: %s", method, req.URL, resp.Status)
	}
	return io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes))
}

func (s *sidecar) post(ctx context.Context, path string) error {
	_, err := s.call(ctx, "POST", path, "{}")
	return err
}

// state returns the GameServer's state, as the sidecar last saw it.
func (s *sidecar) state(ctx context.Context) (string, error) {
	reply, err := s.call(ctx, "GET", "/gameserver", "")
	if err != nil {
		return "", err
	}
	var server struct{ Status struct{ State string } }
	if err := json.Unmarshal(reply, &server); err != nil {
		return "", fmt.Errorf("read the GameServer: %w", err)
	}
	return server.Status.State, nil
}
