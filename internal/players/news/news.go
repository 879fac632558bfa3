// Package news gathers which rows of a committed world have changed, so that replication reads only those.
//
// A Collector runs while a commit holds the world, so it only notes ids and names. What it holds is bounded: a reader
// that falls too far behind is told to begin again from the world.
package news

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/field"
)

const (
	// maxSize bounds what waits for the reader, in entries and in bytes of notices.
	maxSize = 8 << 20
	// noticeOverhead is what a notice counts for beside its data and its members.
	noticeOverhead = 16
	// deploymentSize is what a deployment counts for, which keeps its catalog in memory.
	deploymentSize = maxSize / 256
	// recentChunks is how far back a chunk is checked for a duplicate. It is the most that one plot can touch.
	recentChunks = 9
)

// News says which rows have changed. A list may have duplicates.
type News struct {
	// Reset says that the lists are not to be used, and that the reader has to begin again from the world.
	Reset bool
	// Moved are the entities whose body has changed.
	Moved []int64
	// Altered are the entities that may differ in anything, or be gone.
	Altered []int64
	// Sessions are the accounts whose session has begun, answered a command or ended.
	Sessions []string
	// Holdings are the changed holdings of the accounts that have a session.
	Holdings []Holding
	Notices  []Notice
	Chunks   []world.PlacedChunk
	// Closed are the instances that have closed, and whose ground has gone with them.
	Closed []string
	// Deployments has each catalog that the world has been given, in order.
	Deployments []Deployment

	size int // counts toward maxSize
}

// Holding names a balance, an item or a container of an account.
type Holding struct {
	Account string
	world.HoldingKey
}

// Notice is a notice to players. For a notice to a group, Members are the group's entities when it was sent.
type Notice struct {
	world.Notice
	Members []int64
}

// Deployment is a catalog that the world has been given.
type Deployment struct {
	Catalog world.Catalog
	// Number is that of the world's last deployment.
	Number int64
	// Tick is the last tick under the catalog before.
	Tick int64
	// NoticesBefore is how many of the news' notices were sent under earlier catalogs.
	NoticesBefore int
}

// DeploymentOf returns the deployment that a world has now.
func DeploymentOf(w *world.World) Deployment {
	tick, _ := w.Clock()
	return Deployment{Catalog: w.Catalog(), Number: w.Deployment().Number, Tick: tick}
}

// clear empties the news, and keeps the memory of its lists.
func (n *News) clear() {
	clear(n.Notices)
	*n = News{
		Moved:    n.Moved[:0],
		Altered:  n.Altered[:0],
		Sessions: n.Sessions[:0],
		Holdings: n.Holdings[:0],
		Notices:  n.Notices[:0],
		Chunks:   n.Chunks[:0],
		Closed:   n.Closed[:0],
	}
}

// Collector gathers the news of a node's committed world for one reader. Its zero value is ready.
type Collector struct {
	pending     News
	isOvertaken atomic.Bool
}

// Deployments returns the deployments that the next Take will give. The caller holds the world for reading.
func (c *Collector) Deployments() []Deployment { return c.pending.Deployments }

// IsOvertaken reports whether the world has been given a catalog since the last Take. It needs no lock.
func (c *Collector) IsOvertaken() bool { return c.isOvertaken.Load() }

// Take puts the news since the last call into n, whose memory it reuses. The first call for a world gives a reset.
// The caller holds the world for reading.
func (c *Collector) Take(w *world.World, n *News) {
	if w.Observer() != world.Observer(c) {
		w.SetObserver(c)
		c.pending = News{Reset: true}
	}
	n.clear()
	*n, c.pending = c.pending, *n
	c.isOvertaken.Store(false)
}

// EventApplied implements world.Observer.
func (c *Collector) EventApplied(w *world.World, e *world.Event) {
	n := &c.pending
	n.size++
	if n.size > maxSize {
		*n = News{Reset: true, size: maxSize}
		return
	}
	switch e.Kind {
	case world.EventCatalog, world.EventDeploy:
		deployment := DeploymentOf(w)
		deployment.NoticesBefore = len(n.Notices)
		n.Deployments = append(n.Deployments, deployment)
		n.size += deploymentSize
		c.isOvertaken.Store(true)
	case world.EventCloseInstance:
		n.Closed = append(n.Closed, strings.Clone(e.Text[field.Zone]))
	case world.EventEditCell, world.EventRestoreCell, world.EventBuild, world.EventDemolish:
		n.addChunks(e)
	case world.EventMove, world.EventHandoff:
		n.Moved = append(n.Moved, e.Int[field.Entity])
	case world.EventSpawn, world.EventDespawn, world.EventSetComponent, world.EventRemoveComponent,
		world.EventJoinGroup, world.EventLeaveGroup, world.EventJoin:
		n.Altered = append(n.Altered, e.Int[field.Entity])
	case world.EventLeave:
		n.Altered = append(n.Altered, e.Int[field.Entity])
		n.Sessions = append(n.Sessions, strings.Clone(e.Text[field.Account]))
	case world.EventLogin, world.EventCommand, world.EventLinger:
		n.Sessions = append(n.Sessions, strings.Clone(e.Text[field.Account]))
	}
	if e.Kind.InLedger() && w.SessionCount() > 0 {
		for _, f := range [...]field.Text{field.From, field.To, field.Holder} {
			n.addHoldings(w, e, e.Text[f])
		}
	}
}

// addChunks notes the chunks of ground that an event's plot touches.
func (n *News) addChunks(e *world.Event) {
	plot, _ := world.DecodePlot(e.Text[field.Plot])
	for cell := range plot.Cells {
		chunk := world.PlacedChunk{Place: e.Text[field.Zone], Point: cell.Chunk()}
		recent := n.Chunks[max(len(n.Chunks)-recentChunks, 0):]
		if !slices.Contains(recent, chunk) {
			chunk.Place = strings.Clone(chunk.Place)
			n.Chunks = append(n.Chunks, chunk)
		}
	}
}

// addHoldings notes what an event has changed in a holder, if its account is playing.
func (n *News) addHoldings(w *world.World, e *world.Event, holder string) {
	if holder == "" {
		return
	}
	if _, playing := w.Session(world.AccountOf(holder)); !playing {
		return
	}
	account, container, _ := strings.Cut(strings.Clone(holder), "/")
	if !e.HasInt(field.Item) {
		key := world.HoldingKey{Container: container, Currency: strings.Clone(e.Text[field.Currency])}
		n.Holdings = append(n.Holdings, Holding{account, key})
	}
	for _, f := range [...]field.Int{field.Item, field.NewItem, field.Onto} {
		if id := e.Int[f]; id != 0 {
			n.Holdings = append(n.Holdings, Holding{account, world.HoldingKey{Item: id}})
		}
	}
}

// NoticeSent implements world.Observer. A notice that finds no room is lost, as any notice may be.
func (c *Collector) NoticeSent(w *world.World, sent world.Notice) {
	notice := Notice{Notice: sent}
	notice.Target = strings.Clone(sent.Target)
	notice.Data = slices.Clone(sent.Data)
	if notice.Reach == world.ToGroup {
		notice.Members = w.Members(nil, notice.Target)
	}
	size := len(notice.Data) + len(notice.Target) + len(notice.Members) + noticeOverhead
	if c.pending.size+size < maxSize/2 {
		c.pending.Notices = append(c.pending.Notices, notice)
		c.pending.size += size
	}
}
