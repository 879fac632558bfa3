// Package agonestest stands in for Agones' sidecar, and the controller behind it.
package agonestest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/worlddb/worldd/internal/testing/harness"
)

// Sidecar keeps the latest wish for a state, as the real one does, and carries it out after the GameServer is next read.
type Sidecar struct {
	Port string

	t      testing.TB
	mu     sync.Mutex
	states []string
	wish   string
	calls  map[string]int
	before func(path string) (status int)
}

// New returns a sidecar of a Scheduled GameServer. It listens on loopback until the test ends.
func New(t testing.TB) *Sidecar {
	s := &Sidecar{t: t, states: []string{"Scheduled"}, calls: map[string]int{}}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.Port = server.URL[strings.LastIndex(server.URL, ":")+1:]
	return s
}

// Before sets a function that sees each call first. Unless it returns 200, that is the reply, and the call has no effect.
func (s *Sidecar) Before(before func(path string) (status int)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.before = before
}

func (s *Sidecar) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls[r.URL.Path]++
	if err != nil {
		return // the caller has gone
	}
	if s.before != nil {
		if status := s.before(r.URL.Path); status != http.StatusOK {
			w.WriteHeader(status)
			return
		}
	}
	if r.Method == "POST" && (!json.Valid(body) || r.Header.Get("Content-Type") != "application/json") {
		s.t.Errorf("%s was sent %q, as %q", r.URL.Path, body, r.Header.Get("Content-Type"))
	}
	reply := "{}"
	switch call := r.Method + " " + r.URL.Path; call {
	case "POST /health":
	case "POST /ready":
		s.wish = "RequestReady"
	case "POST /allocate":
		s.wish = "Allocated"
	case "POST /shutdown":
		s.states = append(s.states, "Shutdown")
	case "GET /gameserver":
		reply = fmt.Sprintf(`{"object_meta": {"name": "world"}, "status": {"state": %q}}`, s.state())
		s.reconcile()
	default:
		s.t.Errorf("the sidecar has no %s", call)
	}
	_, _ = io.WriteString(w, reply)
}

func (s *Sidecar) state() string { return s.states[len(s.states)-1] }

func (s *Sidecar) reconcile() {
	switch {
	case s.state() == "Unhealthy" || s.state() == "Shutdown":
	case s.wish != "":
		s.states = append(s.states, s.wish)
		s.wish = ""
	case s.state() == "RequestReady":
		s.states = append(s.states, "Ready")
	}
}

// States returns those that the GameServer has been in, with spaces between.
func (s *Sidecar) States() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(slices.Compact(slices.Clone(s.states)), " ")
}

// Calls returns how many calls of a path have come, refused ones too.
func (s *Sidecar) Calls(path string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[path]
}

// AwaitCalls waits for this many more calls of a path.
func (s *Sidecar) AwaitCalls(path string, more int) {
	s.t.Helper()
	want := s.Calls(path) + more
	if err := harness.Await(path, func() bool { return s.Calls(path) >= want }); err != nil {
		s.t.Fatal(err)
	}
}

// AwaitState waits until the GameServer is in a state.
func (s *Sidecar) AwaitState(state string) {
	s.t.Helper()
	if err := harness.Await(state, func() bool { return strings.HasSuffix(s.States(), " "+state) }); err != nil {
		s.t.Fatalf("%v, after: %s", err, s.States())
	}
}

// Forget drops the wish that has not been carried out, as a restart of the sidecar does. It is for the function given to Before.
func (s *Sidecar) Forget() { s.wish = "" }
