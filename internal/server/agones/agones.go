// Package agones takes a server through the states of an Agones GameServer, by way of the sidecar's REST interface.
//
// Agones is made for matches: it deletes a Ready server when it scales down, and never takes back Unhealthy.
// A persistent world is always in use, so a node allocates itself as soon as it is Ready. And it stays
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

// PortVariable is set by Agones in a GameServer's container.
const PortVariable = "AGONES_SDK_HTTP_PORT"

const (
	// Interval spaces the health pings, and the attempts at anything else. A period in Agones is a second or more.
	Interval = 500 * time.Millisecond
	// shutdownAttempts bounds how long a sidecar that is gone can hold up an exit.
	shutdownAttempts = 3
)

// Lifecycle reports on one server. Nothing that the sidecar does or fails to do reaches the caller.
type Lifecycle struct {
	sidecar  *sidecar
	log      *slog.Logger
	interval time.Duration
	life     context.Context
	stop     context.CancelFunc
	workers  sync.WaitGroup
}

// Start begins to send a health ping at each interval at which sound is true. It fails only if port is no port.
func Start(port string, interval time.Duration, sound func() bool, log *slog.Logger) (*Lifecycle, error) {
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return nil, fmt.Errorf("%s=%q is not a port", PortVariable, port)
	}
	l := &Lifecycle{sidecar: newSidecar(number), log: log, interval: interval}
	l.life, l.stop = context.WithCancel(context.Background())
	l.repeat("health", func() (bool, error) {
		if !sound() {
			return false, nil
		}
		return false, l.sidecar.post(l.life, "/health")
	})
	return l, nil
}

// Ready begins to move the GameServer to Ready, and on to Allocated. Call it once, before Close.
func (l *Lifecycle) Ready() {
	asked := false
	l.repeat("ready", func() (done bool, err error) {
		if !asked {
			err = l.sidecar.post(l.life, "/ready")
			asked = err == nil
			return false, err
		}
		// The sidecar holds only the latest wish, and in memory. So each step waits to see the one before, and may need repeating.
		state, err := l.sidecar.state(l.life)
		switch state {
		case "Starting", "Scheduled":
			err = l.sidecar.post(l.life, "/ready")
		case "Ready", "Reserved":
			err = l.sidecar.post(l.life, "/allocate")
		case "Allocated":
			l.log.Info("the GameServer is Allocated, so Agones will not scale it down")
			return true, nil
		case "Unhealthy", "Shutdown":
			l.log.Warn("Agones has given this GameServer up; the node serves until it is deleted", "state", state)
			return true, nil
		}
		return false, err
	})
}

// repeat runs step now and at each interval, until it is done. It logs where a run of failures begins and ends.
func (l *Lifecycle) repeat(what string, step func() (done bool, err error)) {
	l.workers.Go(func() {
		tick := time.NewTicker(l.interval)
		defer tick.Stop()
		for failing := false; ; {
			done, err := step()
			switch {
			case done || l.life.Err() != nil:
				return
			case err != nil && !failing:
				l.log.Warn("a call to the Agones sidecar failed; the node goes on, and keeps trying", "call", what, "cause", err)
			case err == nil && failing:
				l.log.Info("the Agones sidecar answers", "call", what)
			}
			failing = err != nil
			select {
			case <-tick.C:
			case <-l.life.Done():
				return
			}
		}
	})
}

// Close ends the reports. Alone it is for a server that has failed, which Agones then finds Unhealthy.
func (l *Lifecycle) Close() {
	l.stop()
	l.workers.Wait()
	l.sidecar.http.CloseIdleConnections()
}

// Shutdown ends the reports, and lets Agones delete the pod. The server must have let go of its data.
func (l *Lifecycle) Shutdown() {
	l.Close() // first, or a late wish for Ready could replace this one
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
