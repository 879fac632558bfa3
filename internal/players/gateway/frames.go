package gateway

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/players/interest"
	"github.com/worlddb/worldd/internal/players/news"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

const (
	// A frame follows each tick, but no sooner than minFrameGap after the last frame.
	minFrameGap = 30 * time.Millisecond
	// Without ticks, a frame comes after maxFrameGap, or after emptyFrameGap on a node that has no connections.
	maxFrameGap   = 75 * time.Millisecond
	emptyFrameGap = time.Second
	// A node of a cluster that has had no tick for cutOffAfter sends its players to the other nodes.
	cutOffAfter = 3 * time.Second
)

// frames is the state of the goroutine that runs the frames.
type frames struct {
	*Gateway
	scene     *interest.Scene // nil until the node has its first player
	collector news.Collector
	news      news.News
	views     frameViews
	// served is the deployment that the players have been told of. coming has one for each of the news' deployments.
	served *deployment
	coming []*deployment

	now             time.Duration // when this frame began
	elapsed         time.Duration // since the last frame began
	lastTickAt      time.Duration // when a frame last saw a new tick
	lastPresenceAt  time.Duration
	isCutOff        bool // the node has had no tick for cutOffAfter, or cannot run the deployed rules
	isClustered     bool
	reportsPresence bool // this frame tells the leader which players are still there

	all       []*conn // every confirmed connection
	loggingIn []*conn // those that wait for their sessions
	behind    []*conn // those whose holdings or answers are behind
	byAccount map[string]*conn
	byEntity  map[int64]*conn
	present   []uint64

	nodesMessage []byte
	nodesVersion uint32 // rises whenever nodesMessage changes
	notices      []notice
	load         load
	message      []byte

	workers       []*worker
	working       sync.WaitGroup
	nextUnclaimed atomic.Int64 // the position in all of the first connection that no worker has taken
}

func newFrames(g *Gateway) *frames {
	f := &frames{Gateway: g, byAccount: map[string]*conn{}, byEntity: map[int64]*conn{}}
	for range runtime.GOMAXPROCS(0) {
		f.workers = append(f.workers, &worker{frames: f, sender: newSender(g)})
	}
	return f
}

// run runs frames until the gateway is closed.
func (f *frames) run() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		gap := maxFrameGap
		var wake chan struct{}
		if len(f.all) == 0 {
			gap = emptyFrameGap
			wake = f.wakeFrames
		}
		timer.Reset(f.now + gap - f.Gateway.now())
		select {
		case <-f.node.Committed.Ticked():
		case <-timer.C:
		case <-wake:
		case <-f.ctx.Done():
			f.disconnectAll()
			return
		}
		if early := f.now + minFrameGap - f.Gateway.now(); early > 0 {
			time.Sleep(early)
		}
		f.runFrame()
	}
}

// runFrame tells every player what has been committed since the last frame.
func (f *frames) runFrame() {
	f.beginFrame()
	f.reportsPresence = f.now-f.lastPresenceAt >= presenceInterval
	if f.reportsPresence {
		f.lastPresenceAt = f.now
		f.expirePending(f.now)
	}
	// A node that has never had a player keeps no scene.
	if f.scene == nil && len(f.all) == 0 {
		return
	}
	if f.reportsPresence || f.nodesMessage == nil {
		f.updateNodesMessage()
	}

	lastTick, err := f.catchUp()
	if err != nil {
		return // the node has failed, and the process is ending
	}
	f.scene.Advance()
	f.deliverInOrder()
	f.updateViews()
	f.serveAll()
	f.measureFrame(lastTick)
}

// beginFrame sets the frame's time, and takes over the connections that have finished their handshakes.
func (f *frames) beginFrame() {
	now := f.Gateway.now()
	f.elapsed = now - f.now
	f.now = now

	f.mu.Lock()
	defer f.mu.Unlock()
	f.all = append(f.all, f.confirmed...)
	f.loggingIn = append(f.loggingIn, f.confirmed...)
	f.confirmed = nil
}

// disconnectAll is the last frame, which tells every client to try another node.
func (f *frames) disconnectAll() {
	f.beginFrame()
	for _, c := range f.all {
		c.lockAndEnd(wire.Unavailable)
	}
	f.serveAll()
}

// catchUp reads what has been committed since the last frame, and returns the tick that the scene had before.
// If the news is a reset, the players are told to reconnect, and the scene is built afresh.
func (f *frames) catchUp() (lastTick int64, err error) {
	for {
		var unprepared []news.Deployment
		err = f.node.Committed.View(func(state *replay.State) error {
			unprepared = f.collector.Deployments()
			unprepared = unprepared[min(len(f.coming), len(unprepared)):]
			if len(unprepared) > 0 {
				return nil
			}
			f.collector.Take(state.World, &f.news)
			if !f.news.Reset {
				lastTick = f.scene.Tick
				f.readWorld(state.World, lastTick)
			}
			return nil
		})
		for i := range unprepared {
			f.coming = append(f.coming, f.prepare(&unprepared[i], f.lastDeployment()))
		}
		if len(unprepared) > 0 {
			continue
		}
		if err != nil || !f.news.Reset {
			return lastTick, err
		}
		for _, c := range f.byAccount {
			c.lockAndEnd(wire.Unavailable)
		}
		if err := f.rebuildScene(); err != nil {
			return lastTick, err
		}
	}
}

// rebuildScene copies the scene from a frozen world, because reading the live one holds commits up.
func (f *frames) rebuildScene() error {
	frozen, err := f.node.Committed.Freeze()
	if err != nil {
		return err
	}
	defer frozen.Close()
	f.served = f.prepare(new(news.DeploymentOf(frozen.World)), nil)
	f.coming = nil
	f.scene = interest.NewScene(frozen.World, f.served.publisher)
	f.lastTickAt = f.now
	return nil
}

// readWorld is the part of a frame that holds the committed world, and so holds commits up.
func (f *frames) readWorld(w *world.World, lastTick int64) {
	deployed := f.lastDeployment()
	f.scene.Read(w, &f.news, deployed.publisher)
	f.reread(w)
	if _, players := w.Population(); f.scene.Tick != lastTick || players == 0 {
		f.lastTickAt = f.now
	}
	f.isCutOff = deployed.isUnusable || f.isClustered && f.now-f.lastTickAt > cutOffAfter

	for _, account := range f.news.Sessions {
		if c := f.byAccount[account]; c != nil {
			f.followSession(w, c)
		}
	}
	f.loggingIn = slices.DeleteFunc(f.loggingIn, func(c *conn) bool { return f.resolveLogin(w, c) })
	f.followHoldings(w)
	f.readNotices(w)
}

// serveAll serves every connection, on as many cores as there is work for.
func (f *frames) serveAll() {
	f.nextUnclaimed.Store(0)
	needed := min(len(f.workers), 1+len(f.all)/connsPerClaim)
	for _, w := range f.workers[1:needed] {
		f.working.Go(w.serveConns)
	}
	f.workers[0].serveConns()
	f.working.Wait()

	f.present = f.present[:0]
	anyClosed := false
	for _, w := range f.workers {
		f.present = append(f.present, w.present...)
		w.present = w.present[:0]
		for _, c := range w.closed {
			f.release(c)
			anyClosed = true
		}
		w.closed = nil
	}
	if anyClosed {
		f.all = slices.DeleteFunc(f.all, func(c *conn) bool { return c.isReleased })
	}
	if len(f.present) > 0 {
		f.presence.setPresent(f.present)
	}
}

// release takes a closed connection out of the indexes, unless a newer connection has replaced it there.
func (f *frames) release(c *conn) {
	c.isReleased = true
	if c.views != nil { // a closed connection takes no more messages, so this needs no lock
		f.views.hub.Drop(&c.views.viewer)
	}
	if f.byAccount[c.session.Account] == c {
		delete(f.byAccount, c.session.Account)
	}
	if f.byEntity[c.entity] == c {
		delete(f.byEntity, c.entity)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.forget(c)
}
