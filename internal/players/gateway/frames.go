package gateway

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/players/interest"
	"github.com/worlddb/worldd/internal/players/news"
	"github.com/worlddb/worldd/internal/players/publish"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

const (
	// A frame follows each tick, but no sooner than minFrameGap after the last. Without ticks one comes after maxFrameGap.
	minFrameGap, maxFrameGap = 30 * time.Millisecond, 75 * time.Millisecond
	emptyFrameGap            = time.Second
	// A node of a cluster that has had no tick for cutOffAfter sends its players to the others.
	cutOffAfter  = 3 * time.Second
	loginTimeout = 8 * time.Second
	// Who has been heard within presentFor is reported to the leader each rollInterval.
	rollInterval, presentFor = 500 * time.Millisecond, 1500 * time.Millisecond
)

// frames is the state of the goroutine that makes them.
type frames struct {
	*Gateway
	scene     *interest.Scene
	publisher *publish.Publisher
	collector news.Collector
	news      news.News
	now       time.Duration
	// elapsed is the time since the last frame began.
	elapsed, tickAt, rollAt     time.Duration
	cutOff, clustered, rollCall bool

	all       []*conn
	waiting   []*conn
	owing     []*conn // whose holdings or answers are behind
	byAccount map[string]*conn
	byEntity  map[int64]*conn
	present   []uint64

	nodes        []byte // the message
	nodesVersion uint32
	notices      []notice
	load         load
	message      []byte

	servers []*server
	serving sync.WaitGroup
	next    atomic.Int64 // among all, the first that no server has taken
}

func newFrames(g *Gateway) *frames {
	f := &frames{Gateway: g, byAccount: map[string]*conn{}, byEntity: map[int64]*conn{}}
	for range runtime.GOMAXPROCS(0) {
		f.servers = append(f.servers, &server{frames: f, sender: newSender(g)})
	}
	return f
}

func (f *frames) run() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		gap := maxFrameGap
		wake := chan struct{}(nil)
		if len(f.all) == 0 {
			gap = emptyFrameGap
			wake = f.wake
		}
		timer.Reset(f.now + gap - f.Gateway.now())
		select {
		case <-f.node.Committed.Ticked():
		case <-timer.C:
		case <-wake:
		case <-f.life.Done():
			f.sendAllAway()
			return
		}
		if early := f.now + minFrameGap - f.Gateway.now(); early > 0 {
			time.Sleep(early)
		}
		f.frame()
	}
}

func (f *frames) begin() {
	now := f.Gateway.now()
	f.elapsed = now - f.now
	f.now = now
	f.mu.Lock()
	defer f.mu.Unlock()
	f.all = append(f.all, f.confirmed...)
	f.waiting = append(f.waiting, f.confirmed...)
	f.confirmed = nil
}

func (f *frames) sendAllAway() {
	f.begin()
	for _, c := range f.all {
		c.lock()
		c.end(wire.Unavailable)
		c.mu.Unlock()
	}
	f.serveAll()
}

func (f *frames) frame() {
	f.begin()
	f.rollCall = f.now-f.rollAt >= rollInterval
	if f.rollCall {
		f.rollAt = f.now
		f.expirePending(f.now)
	}
	// A node that has never had a player keeps no scene.
	if f.scene == nil && len(f.all) == 0 {
		return
	}
	if f.rollCall || f.nodes == nil {
		f.listNodes()
	}
	lastTick, err := f.follow()
	if err != nil {
		return // the node has failed, and the process is ending
	}
	f.scene.Advance()
	f.deliverNotices()
	f.serveAll()
	f.measure(lastTick)
}

// listNodes tells clients of a cluster where its nodes are now, since a session can outlast all that its ticket named.
func (f *frames) listNodes() {
	nodes := f.playerNodes()
	if message := wire.AppendNodes(wire.KindNodes.Begin(nil), nodes); !slices.Equal(message, f.nodes) {
		f.nodes = message
		f.nodesVersion = f.nodesVersion + 1
		f.clustered = len(nodes) > 1
	}
}

// follow takes what has been committed since the last frame. That holds commits up, so the first copy of the scene is made from a frozen world.
func (f *frames) follow() (lastTick int64, err error) {
	for err == nil {
		err = f.node.Committed.View(func(s *replay.State) error {
			f.collector.Take(s.World, &f.news)
			if !f.news.Reset {
				lastTick = f.scene.Tick
				f.read(s.World, lastTick)
			}
			return nil
		})
		if err != nil || !f.news.Reset {
			break
		}
		for _, c := range f.byAccount {
			c.lock()
			c.end(wire.Unavailable)
			c.mu.Unlock()
		}
		err = f.copyScene()
	}
	return lastTick, err
}

func (f *frames) copyScene() error {
	frozen, err := f.node.Committed.Freeze()
	if err != nil {
		return err
	}
	defer frozen.Close()
	f.publisher = publish.NewPublisher(f.node.Game())
	f.scene = interest.NewScene(frozen.World, f.publisher)
	f.tickAt = f.now
	return nil
}

func (f *frames) read(w *world.World, lastTick int64) {
	f.scene.Read(w, &f.news)
	if _, players := w.Population(); f.scene.Tick != lastTick || players == 0 {
		f.tickAt = f.now
	}
	f.cutOff = f.clustered && f.now-f.tickAt > cutOffAfter
	for _, account := range f.news.Sessions {
		if c := f.byAccount[account]; c != nil {
			f.followSession(w, c)
		}
	}
	f.waiting = slices.DeleteFunc(f.waiting, func(c *conn) bool { return f.admit(w, c) })
	f.followHoldings(w)
	f.readNotices(w)
}

func (f *frames) followSession(w *world.World, c *conn) {
	c.lock()
	defer c.mu.Unlock()
	switch session, found := w.Session(c.session.Account); {
	case found && session.Generation == c.session.Generation:
		c.noteRun(session.Commands)
		f.owe(c)
	case found:
		c.end(wire.Replaced)
	case c.leaving:
		c.end(wire.LoggedOut)
	default:
		c.end(wire.SessionEnded)
	}
}

// admit gives a connection its session once the world has that, and reports whether it waits no longer.
// So a resume needs no leader, and a player hears the notices of its own login.
func (f *frames) admit(w *world.World, c *conn) bool {
	c.lock()
	defer c.mu.Unlock()
	session, found := w.Session(c.login.Account)
	own := found && session.Proof == c.login.Proof
	switch {
	case c.ending != nil:
	case own && c.answered < session.Heard:
		c.end(wire.Violation)
	case own && c.answered <= session.Commands && f.node.Ready() && !f.cutOff:
		f.welcome(w, c, session)
	case !own && c.loginSeq != 0 && w.Seq() >= c.loginSeq && found:
		c.end(wire.Replaced)
	case !own && c.loginSeq != 0 && w.Seq() >= c.loginSeq:
		c.end(wire.SessionEnded)
	case f.now-c.since > loginTimeout || f.cutOff:
		c.end(wire.Unavailable)
	default:
		return false
	}
	return true
}

func (f *frames) welcome(w *world.World, c *conn, session world.Session) {
	account := c.login.Account
	if earlier := f.byAccount[account]; earlier != nil {
		earlier.lock()
		earlier.end(wire.Superseded)
		earlier.mu.Unlock()
	}
	player, _ := w.Player(account)
	c.session.Account = account
	c.session.Generation = session.Generation
	c.entity = player.Entity
	c.stage = playing
	c.login = nil
	c.received = c.answered
	c.shown = c.answered
	c.run = session.Commands
	c.retryAt = 0
	c.view, f.byAccount[account], f.byEntity[c.entity] = f.scene.NewView(c.entity, f.budget), c, c
	if !c.hasSchema {
		c.link.SetPrelude(f.schemaFramed)
	}
	m := wire.Welcome{Generation: int64(session.Generation), Entity: c.entity, Rate: f.scene.Rate, Account: account, Character: player.Character}
	c.link.Write(m.Append(f.message[:0]), 0)
	c.welcomeEnd = c.link.End()
	c.holdings.restart()
	f.owe(c)
	f.metrics.connections(c.route).Inc()
}

// serveAll gives every connection its turn, on as many cores as there is work for.
func (f *frames) serveAll() {
	f.next.Store(0)
	helpers := f.servers[1:min(len(f.servers), 1+len(f.all)/connsInShare)]
	for _, s := range helpers {
		f.serving.Go(s.serveShares)
	}
	f.servers[0].serveShares()
	f.serving.Wait()
	f.present = f.present[:0]
	anyClosed := false
	for _, s := range f.servers {
		f.present = append(f.present, s.present...)
		s.present = s.present[:0]
		for _, c := range s.closed {
			f.release(c)
		}
		anyClosed = anyClosed || len(s.closed) > 0
		s.closed = nil
	}
	if anyClosed {
		f.all = slices.DeleteFunc(f.all, func(c *conn) bool { return c.released })
	}
	if len(f.present) > 0 {
		f.pulse.setPresent(f.present)
	}
}

func (f *frames) release(c *conn) {
	c.released = true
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
