package agones

import (
	"bytes"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/testing/agonestest"
	"github.com/worlddb/worldd/internal/testing/harness"
)

const wholeLife = "Scheduled RequestReady Ready Allocated Shutdown"

func always() bool { return true }

// start returns a log that may be read once the lifecycle is closed.
func start(t *testing.T, port string, isHealthy func() bool) (*Lifecycle, *bytes.Buffer) {
	var log bytes.Buffer
	l, err := Start(port, time.Millisecond, isHealthy, slog.New(slog.NewTextHandler(&log, nil)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Close)
	return l, &log
}

func TestAServerIsHealthyBeforeItIsReadyAndThenAllocatesItself(t *testing.T) {
	sidecar := agonestest.New(t)
	l, _ := start(t, sidecar.Port, always)
	sidecar.AwaitCalls("/health", 5)
	if sidecar.Calls("/ready") > 0 {
		t.Fatal("it said Ready before the server was")
	}
	l.Ready()
	sidecar.AwaitState("Allocated")
	sidecar.AwaitCalls("/health", 5)
	l.Shutdown()
	if sidecar.States() != wholeLife {
		t.Fatal(sidecar.States())
	}
}

func TestEachCallOutlastsASidecarThatFailsOrForgets(t *testing.T) {
	sidecar := agonestest.New(t)
	calls := map[string]int{}
	sidecar.Before(func(path string) int {
		calls[path]++
		if calls[path] < shutdownAttempts {
			return http.StatusServiceUnavailable
		}
		if path == "/gameserver" && max(calls["/ready"], calls["/allocate"]) < 5 || calls["/allocate"] == shutdownAttempts {
			sidecar.DropRequestedState()
		}
		return http.StatusOK
	})
	l, log := start(t, sidecar.Port, always)
	l.Ready()
	sidecar.AwaitState("Allocated")
	sidecar.AwaitCalls("/health", 5)
	l.Shutdown()
	if sidecar.States() != wholeLife {
		t.Error(sidecar.States())
	}
	if strings.Count(log.String(), "keeps trying\" call=health") != 1 ||
		strings.Count(log.String(), "answers\" call=health") != 1 {
		t.Errorf("the log should have one line as pings begin to fail, and one as they work:\n%s", log)
	}
}

func TestAServerThatIsNotSoundSendsNothing(t *testing.T) {
	sidecar := agonestest.New(t)
	var asked atomic.Int64
	l, _ := start(t, sidecar.Port, func() bool { return asked.Add(1) <= 3 })
	if err := harness.Await("ten intervals", func() bool { return asked.Load() > 10 }); err != nil {
		t.Fatal(err)
	}
	l.Close()
	if sidecar.Calls("/health") != 3 || sidecar.States() != "Scheduled" {
		t.Fatalf("%d pings, and the states %s", sidecar.Calls("/health"), sidecar.States())
	}
}

func TestShutdownGivesUpOnASidecarThatStaysDown(t *testing.T) {
	sidecar := agonestest.New(t)
	sidecar.Before(func(string) int { return http.StatusBadGateway })
	l, log := start(t, sidecar.Port, always)
	l.Ready()
	l.Shutdown()
	if sidecar.Calls("/shutdown") != shutdownAttempts || !strings.Contains(log.String(), "stopping without telling") {
		t.Fatalf("after %d attempts:\n%s", sidecar.Calls("/shutdown"), log)
	}
}

func TestOnlyAPortIsTaken(t *testing.T) {
	for _, port := range []string{"0", "65536", "-1", "http", "9358/ready"} {
		if l, err := Start(port, time.Hour, func() bool { return false }, slog.Default()); err == nil {
			l.Close()
			t.Errorf("%q was taken", port)
		}
	}
}
