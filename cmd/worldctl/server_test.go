package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/worlddb/worldd/internal/system/datadir"
)

// directoryWith returns an app whose data directory has these files.
func directoryWith(t *testing.T, files map[string]string) *app {
	t.Setenv("WORLDD_ADMIN_TOKEN", "")
	a := &app{data: t.TempDir()}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(a.data, name), []byte(content+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return a
}

func TestAStoppedServerHasNoAddress(t *testing.T) {
	a := directoryWith(t, map[string]string{datadir.TokenFile: "token", datadir.InstanceFile: "secret"})
	if _, err := a.connect(); err == nil || !strings.Contains(err.Error(), "no server is running on "+a.data) {
		t.Fatal(err)
	}
}

func TestATokenGoesOnlyToTheDirectorysServerOrToANamedOne(t *testing.T) {
	var instance atomic.Value
	var tokens atomic.Int32
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			tokens.Add(1)
		}
		w.Header().Set(datadir.ProofHeader, datadir.Proof(instance.Load().(string), r.Header.Get(datadir.ChallengeHeader)))
	}))
	defer listener.Close()
	a := directoryWith(
		t,
		map[string]string{datadir.TokenFile: "token", datadir.InstanceFile: "secret", datadir.URLFile: listener.URL},
	)
	s, err := a.connect()
	if err != nil {
		t.Fatal(err)
	}
	instance.Store("secret")
	if _, err := s.call(t.Context(), "GET", "/v1/status", nil); err != nil || tokens.Swap(0) != 1 {
		t.Fatalf("its own server: %v", err)
	}

	// The server is killed in the middle of a command, and another takes its port.
	s.http.CloseIdleConnections()
	instance.Store("another")
	if _, err := s.call(
		t.Context(),
		"GET",
		"/v1/status",
		nil,
	); err == nil || !strings.Contains(err.Error(), "another has its address") ||
		tokens.Load() > 0 {
		t.Fatalf("a stranger got %d tokens: %v", tokens.Load(), err)
	}

	a.server = listener.URL
	if _, err := a.call(t.Context(), "GET", "/v1/status", nil); err != nil || tokens.Load() != 1 {
		t.Fatalf("with --server: %v", err)
	}
}
