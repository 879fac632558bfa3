package gateway

import (
	"time"
	"unicode/utf8"

	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/interest"
	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/views"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

const (
	// viewTime is how long a frame evaluates views. What is still stale then goes first in the next frame.
	viewTime = 10 * time.Millisecond
	// maxViewRequests bounds the subscriptions and unsubscriptions that wait for a frame.
	maxViewRequests = 1024
	// Views fill only half of a stream, and leave the rest to the player's own entity, its answers and the others.
	// Once they have found no room for viewPatience, they may fill all of it.
	viewPatience = 100 * time.Millisecond
)

// connViews is a connection's part in views. It is made at the first subscription.
type connViews struct {
	// requests wait for the next frame. They are guarded by the connection's lock.
	requests []viewRequest

	// The rest belongs to the frames' goroutine.
	viewer views.Viewer
	// waitingSince is when the viewer began to find no room in the stream, or 0.
	waitingSince time.Duration
}

// viewRequest is a subscription, or an unsubscription of which only the id is set.
type viewRequest struct {
	wire.Request
	isUnsubscribe bool
}

// isValidRequest reports whether a query or a subscription is within the protocol's limits.
func isValidRequest(request *wire.Request, maxArgsBytes int) bool {
	nameIsValid := len(request.Name) <= world.MaxNameBytes && utf8.ValidString(request.Name)
	return request.ID > 0 && nameIsValid && len(request.Args) <= maxArgsBytes
}

// queueViewRequest leaves a request for the next frame. The caller holds the connection's lock.
func (g *Gateway) queueViewRequest(c *conn, request viewRequest) error {
	if c.views == nil {
		c.views = &connViews{viewer: views.Viewer{Account: c.session.Account, Conn: c}}
	}
	if !isValidRequest(&request.Request, contract.MaxViewArgsBytes) {
		return transport.ErrViolation
	}
	if len(c.views.requests) == maxViewRequests {
		c.end(wire.Unavailable) // the client connects again, and then sends only its live subscriptions
		return nil
	}
	c.views.requests = append(c.views.requests, request)
	if len(c.views.requests) == 1 {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.withViewRequests = append(g.withViewRequests, c)
	}
	return nil
}

// frameViews is the frames' state for views.
type frameViews struct {
	hub       views.Hub
	writes    world.WriteLog
	isLogging bool // the committed world is logging its writes
}

// updateViews evaluates the views that have changed, and writes their messages. It comes before the frame's answers,
// and reads a state that is no older than theirs, so a command's effects on views arrive before its answer.
func (f *frames) updateViews() {
	began := f.Gateway.now()
	hub := &f.views.hub
	f.takeViewRequests()
	f.metrics.subscriptions.Set(float64(hub.Subscriptions()))
	if hub.Subscriptions() > 0 || hub.HasWork() {
		defer func() { f.metrics.viewTime.Observe((f.Gateway.now() - began).Seconds()) }()
		if err := f.evaluateViews(began); err != nil {
			return // nobody's rights are known
		}
	} else if f.views.isLogging {
		f.views.isLogging = false
		_ = f.node.Committed.View(func(state *replay.State) error { // a world that has failed logs nothing
			state.World.StopLoggingWrites()
			return nil
		})
	}
	hub.EachSending(f.writeViewMessages)
}

// takeViewRequests carries out what the clients have asked for since the last frame.
func (f *frames) takeViewRequests() {
	f.mu.Lock()
	conns := f.withViewRequests
	f.withViewRequests = nil
	f.mu.Unlock()

	hub := &f.views.hub
	for _, c := range conns {
		c.lockAndWake()
		for _, request := range c.views.requests {
			if c.closeReason != nil {
				break
			}
			if request.isUnsubscribe {
				hub.Unsubscribe(&c.views.viewer, request.ID)
			} else if reason := hub.Subscribe(&c.views.viewer, request.Request); reason != nil {
				c.end(reason)
			}
		}
		c.views.requests = nil
		c.mu.Unlock()
	}
}

// evaluateViews brings the hub up to the committed world, as far as the frame has time.
func (f *frames) evaluateViews(began time.Duration) error {
	v := &f.views
	v.isLogging = true
	takeWrites := func(w *world.World) { w.TakeWrites(&v.writes) }
	err := f.node.Committed.View(func(state *replay.State) error {
		takeWrites(state.World)
		return nil
	})
	if err != nil {
		return err
	}
	v.hub.NoteWrites(&v.writes)
	if !v.hub.HasWork() {
		return nil // a snapshot would make the next commits copy what they change
	}

	snapshot, err := f.node.Committed.SnapshotAfter(takeWrites)
	if err != nil {
		return err
	}
	v.hub.NoteWrites(&v.writes)
	if f.collector.IsOvertaken() {
		return nil // the snapshot may be of a deployment that the players learn of only in the next frame
	}
	return f.node.Lookups.ReadNow(snapshot, func(reader *sim.Reader) {
		v.hub.Update(reader, f.Gateway.now, began+viewTime)
	})
}

// writeViewMessages writes a viewer's messages, as far as its connection's stream has room.
func (f *frames) writeViewMessages(viewer *views.Viewer) {
	c := viewer.Conn.(*conn)
	c.lockAndWake()
	defer c.mu.Unlock()
	if c.closeReason != nil {
		return
	}
	v := c.views
	if v.waitingSince == 0 {
		v.waitingSince = f.now
	}
	limit := interest.HighWater / 2
	if f.now-v.waitingSince >= viewPatience {
		limit = interest.HighWater
	} else if c.starvation.shouldYield(f.now) {
		return
	}
	for c.link.Buffered() < limit {
		var found bool
		f.message, found = viewer.AppendMessage(f.message[:0])
		if !found {
			break
		}
		c.link.Write(f.message, 0)
		v.waitingSince = 0
	}
}
