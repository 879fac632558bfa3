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

// Sidecar is a fake of the sidecar's HTTP API. Like the real sidecar, it keeps only the latest requested state. It
// applies that state after the GameServer is next read.
type Sidecar struct {
	// Port is the loopback port on which the sidecar listens.
	Port string

	t         testing.TB
	mu        sync.Mutex
	states    []string       // every state of the GameServer, with the current one last
	requested string         // the state that has been asked for and not yet applied
	calls     map[string]int // by path
	before    func(path string) (status int)
}

// New returns a sidecar of a Scheduled GameServer. It listens on loopback until the test ends.
func New(t testing.TB) *Sidecar {
	s := &Sidecar{t: t, states: []string{"Scheduled"}, calls: map[string]int{}}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.Port = server.URL[strings.LastIndex(server.URL, ":")+1:]
	return s
}

// Before sets a function that is called first for each request. If it returns a status other than 200, that status is
// the reply, and the request has no effect.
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
		s.requested = "RequestReady"
	case "POST /allocate":
		s.requested = "Allocated"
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

// reconcile moves the GameServer on by at most one state, as the controller would.
func (s *Sidecar) reconcile() {
	switch {
	case s.state() == "Unhealthy" || s.state() == "Shutdown": // these states are final
	case s.requested != "":
		s.states = append(s.states, s.requested)
		s.requested = ""
	case s.state() == "RequestReady":
		s.states = append(s.states, "Ready")
	}
}

// States returns the states that the GameServer has been in, separated by spaces.
func (s *Sidecar) States() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(slices.Compact(slices.Clone(s.states)), " ")
}

// Calls returns how many requests for a path have arrived, including refused ones.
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

// DropRequestedState drops the requested state that has not been applied yet, as a restart of the sidecar does. Call it
// only from the function given to Before, which runs under the lock.
func (s *Sidecar) DropRequestedState() { s.requested = "" }
