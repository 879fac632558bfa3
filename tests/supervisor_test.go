package tests

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/worlddb/worldd/internal/server/agones"
	"github.com/worlddb/worldd/internal/testing/agonestest"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/recovery"
)

func TestAgonesSeesANodeWaitForItsPeerThenServeThenLetGo(t *testing.T) {
	t.Parallel()
	c := newCluster(t, binaries, "a", "b")
	sidecar := agonestest.New(t)
	a := c.Nodes[0]
	var early atomic.Int64
	sidecar.Before(func(path string) int {
		if path == "/shutdown" && recovery.CheckFree(a.Dir) != nil {
			t.Error("Agones may start a successor, and the node still has its directory")
		} else if early.Add(1) == 1 {
			return http.StatusServiceUnavailable // a sidecar may start after the server
		}
		return http.StatusOK
	})
	a.Env = []string{agones.PortVariable + "=" + sidecar.Port}
	must(t, a.Launch())
	must(t, harness.Await("the listener", func() bool { return a.Local().Role != "" }))
	sidecar.AwaitCalls("/health", 2)
	if sidecar.Calls("/ready") > 0 {
		t.Fatal("it said Ready without a quorum")
	}
	c.ctlFails(a, "ready", "is not ready")

	must(t, c.Start())
	sidecar.AwaitState("Allocated")
	c.ctl(a, "ready", "ready")
	must(t, a.End(syscall.SIGTERM))
	if sidecar.States() != "Scheduled RequestReady Ready Allocated Shutdown" {
		t.Error(sidecar.States())
	}
	c.ctlFails(a, "ready", "no server is running")
}

func TestAgonesIsNotToldThatAFailedStartWasAShutdown(t *testing.T) {
	t.Parallel()
	s := newServer(t, "data", "--world", "no-such.toml")
	sidecar := agonestest.New(t)
	s.Env = []string{agones.PortVariable + "=" + sidecar.Port}
	if err := s.Start(); err == nil || !strings.Contains(s.Log(), "no-such.toml") || sidecar.States() != "Scheduled" {
		t.Fatalf("%v, after the states %s", err, sidecar.States())
	}
}

func TestSystemdIsToldOnceTheNodeIsReady(t *testing.T) {
	t.Parallel()
	dir, err := os.MkdirTemp("", "notify") // t.TempDir can be too long for a socket's name
	must(t, err)
	defer os.RemoveAll(dir)
	socket, err := net.ListenPacket("unixgram", filepath.Join(dir, "socket"))
	must(t, err)
	defer socket.Close()
	var told atomic.Value
	go func() {
		message := make([]byte, 100)
		n, _, _ := socket.ReadFrom(message)
		told.Store(string(message[:n]))
	}()
	s := newServer(t, "data")
	s.Env = []string{"NOTIFY_SOCKET=" + socket.LocalAddr().String()}
	must(t, s.Launch())
	must(t, harness.Await("a message", func() bool { return told.Load() != nil || s.Exited() }))
	if told.Load() != "READY=1" || !s.Ready() {
		t.Fatalf("systemd was told %q, and /readyz says %v", told.Load(), s.Ready())
	}
}
