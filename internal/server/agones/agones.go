// Package agones takes a server through the states of an Agones GameServer, by way of the sidecar's REST interface.
//
// Agones is made for matches: it deletes a Ready server when it scales down, and treats Unhealthy as final.
// A persistent world is always in use, so a node allocates itself as soon as it is Ready. A node also reports itself
// healthy while it replays or waits for a quorum, since a replacement could only do the same.
package agones

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"sync"
	"time"
)

// PortVariable is the environment variable in which Agones gives a GameServer the port of its sidecar.
const PortVariable = "AGONES_SDK_HTTP_PORT"

const (
	// Interval is the time between health pings, and between the attempts at any other call. The period of Agones'
	// health check is a second or more.
	Interval = 500 * time.Millisecond
	// shutdownAttempts bounds how long a sidecar that is gone can hold up an exit.
	shutdownAttempts = 3
)

// Lifecycle reports one server's state to the sidecar. It logs and retries a call that fails, so no failure of the
// sidecar reaches the server.
type Lifecycle struct {
	sidecar  *sidecar
	log      *slog.Logger
	interval time.Duration
	running  context.Context // cancelled by Close
	stop     context.CancelFunc
	workers  sync.WaitGroup
}

// Start begins to send a health ping at each interval at which isHealthy returns true. It fails only if port is not a
// port number.
func Start(port string, interval time.Duration, isHealthy func() bool, log *slog.Logger) (*Lifecycle, error) {
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return nil, fmt.Errorf("%s=%q is not a port", PortVariable, port)
	}
	l := &Lifecycle{sidecar: newSidecar(number), log: log, interval: interval}
	l.running, l.stop = context.WithCancel(context.Background())
	l.repeat("health", func() (bool, error) {
		if !isHealthy() {
			return false, nil
		}
		return false, l.sidecar.post(l.running, "/health")
	})
	return l, nil
}

// Ready begins to move the GameServer to Ready, and on to Allocated. Call it once, before Close.
func (l *Lifecycle) Ready() {
	hasRequestedReady := false
	l.repeat("ready", func() (done bool, err error) {
		if hasRequestedReady {
			return l.stepTowardsAllocated()
		}
		err = l.sidecar.post(l.running, "/ready")
		hasRequestedReady = err == nil
		return false, err
	})
}

// stepTowardsAllocated reads the GameServer's state, and requests the next state. The sidecar remembers only the latest
// request, and only in memory. So each request waits until the previous one has taken effect, and may need repeating.
func (l *Lifecycle) stepTowardsAllocated() (done bool, err error) {
	state, err := l.sidecar.state(l.running)
	if err != nil {
		return false, err
	}
	switch state {
	case "Starting", "Scheduled":
		return false, l.sidecar.post(l.running, "/ready")
	case "Ready", "Reserved":
		return false, l.sidecar.post(l.running, "/allocate")
	case "Allocated":
		l.log.Info("the GameServer is Allocated, so Agones will not scale it down")
		return true, nil
	case "Unhealthy", "Shutdown":
		l.log.Warn("Agones has given this GameServer up; the node serves until it is deleted", "state", state)
		return true, nil
	}
	return false, nil
}

// repeat runs step in the background, at once and then at each interval, until step is done or the Lifecycle closes.
// It logs the first of a run of failures, and the end of that run.
func (l *Lifecycle) repeat(call string, step func() (done bool, err error)) {
	l.workers.Go(func() {
		ticker := time.NewTicker(l.interval)
		defer ticker.Stop()
		isFailing := false
		for {
			done, err := step()
			switch {
			case done || l.running.Err() != nil:
				return
			case err != nil && !isFailing:
				l.log.Warn("a call to the Agones sidecar failed; the node goes on, and keeps trying",
					"call", call, "cause", err)
			case err == nil && isFailing:
				l.log.Info("the Agones sidecar answers", "call", call)
			}
			isFailing = err != nil
			select {
			case <-ticker.C:
			case <-l.running.Done():
				return
			}
		}
	})
}

// Close ends the reports. Call it in place of Shutdown for a server that has failed, which Agones then marks Unhealthy.
func (l *Lifecycle) Close() {
	l.stop()
	l.workers.Wait()
	l.sidecar.http.CloseIdleConnections()
}

// Shutdown ends the reports, and lets Agones delete the pod. The server must have closed its data directory.
func (l *Lifecycle) Shutdown() {
	l.Close() // first, or a late request for Ready could replace the request for Shutdown
	defer l.sidecar.http.CloseIdleConnections()
	for attempt := 1; ; attempt++ {
		err := l.sidecar.post(context.Background(), "/shutdown")
		if err == nil {
			return
		}
		if attempt == shutdownAttempts {
			l.log.Warn("stopping without telling the Agones sidecar", "cause", err)
			return
		}
		time.Sleep(l.interval)
	}
}
