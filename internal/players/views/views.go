// Package views keeps the subscriptions of one node's players up to date.
//
// A subscription has two halves. The game's function chooses a selection for its viewer, and a source lists the rows
// of that selection. Subscriptions with the same selection share one source. Each half remembers what it has read, and
// is stale once any of that has been written.
//
// The package has no I/O or goroutine, and is handed the time, and a Hub is for one goroutine.
//
// # Invariants
//
//   - A subscription takes a list only while neither of its halves is stale, so that the viewer's right and the rows
//     belong to the same seq. While its own half is stale, it sends nothing.
//   - Each viewer pays for the time that its views take, and those who share a source split its cost. A viewer that is
//     beyond its share waits, and the others do not.
//   - Lists never change, and are shared. A subscription refers to at most three: the one that its client shows, the
//     one that it is sending, and the newest. So a slow client skips lists, and nothing queues for it.
package views

import (
	"fmt"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
)

// Hub has the subscriptions of a node's players. Its zero value is ready.
type Hub struct {
	subscriptions int
	sources       map[sourceKey]*source
	readers       readerIndex
	// stale has the halves to evaluate again, oldest first. It may also have some that are fresh again, or have ended.
	stale []*half
	// evaluated has the halves that the running Update has made fresh.
	evaluated []*half
	// sending has the viewers that may have something to send.
	sending    []*Viewer
	reads      []world.Dependency
	isUpdating bool
	now        func() time.Duration // of the running Update
}

// Viewer has the subscriptions of one connection.
type Viewer struct {
	Account string
	// Conn is the caller's own, and tells it whose messages these are.
	Conn any

	subscriptions []*subscription
	// endings has a message for each subscription that has ended, and that the client has yet to be told of.
	endings [][]byte
	// turn is the index of the subscription that sends next, so that a busy one cannot starve the others.
	turn      int
	isSending bool // it is in Hub.sending
	// paidAt is the time by which the viewer's share of a core will have paid for its evaluations so far.
	paidAt time.Duration
}

// half is the part of a subscription or a source that knows what it has read.
type half struct {
	reads    []world.Dependency
	isStale  bool
	isQueued bool // it is in Hub.stale
	hasEnded bool
	// One of these is what the half belongs to.
	subscription *subscription
	source       *source
}

type subscription struct {
	half
	id         int64
	name, args string
	viewer     *Viewer
	// chosen is the source of the selection that the function last chose, or nil before its first run.
	chosen *source
	delivery
}

// sourceKey is the same for equal selections of one view.
type sourceKey struct {
	view      *sim.View
	selection string
}

type source struct {
	half
	key         sourceKey
	selection   sim.Selection
	subscribers map[*subscription]struct{}
	// A source that is fresh has either a list, or the refusal that reading its selection met.
	list    *list
	refusal *world.Refusal
}

// Subscribe begins a subscription, which the next Update evaluates. If it returns a reason, the connection has to be
// closed with that.
func (h *Hub) Subscribe(v *Viewer, request wire.Request) *wire.Reason {
	if v.find(request.ID) != nil {
		return wire.Violation
	}
	if len(v.endings) >= maxEndings {
		return wire.Stalled
	}
	if len(v.subscriptions) == contract.MaxViews {
		message := fmt.Sprintf("a player can have %d subscriptions at a time", contract.MaxViews)
		h.sendEnding(v, request.ID, &world.Refusal{Code: "too_many_views", Message: message})
		return nil
	}
	s := &subscription{id: request.ID, name: request.Name, args: string(request.Args), viewer: v}
	s.subscription = s
	v.subscriptions = append(v.subscriptions, s)
	h.subscriptions++
	h.markStale(&s.half)
	return nil
}

// maxEndings bounds the refusals that wait for a client which subscribes faster than it reads.
const maxEndings = 1024

func (v *Viewer) find(id int64) *subscription {
	if i := slices.IndexFunc(v.subscriptions, func(s *subscription) bool { return s.id == id }); i >= 0 {
		return v.subscriptions[i]
	}
	return nil
}

// Unsubscribe ends a subscription, if the viewer still has it.
func (h *Hub) Unsubscribe(v *Viewer, id int64) {
	if s := v.find(id); s != nil {
		h.remove(s)
	}
}

// Drop ends all of a viewer's subscriptions.
func (h *Hub) Drop(v *Viewer) {
	for len(v.subscriptions) > 0 {
		h.remove(v.subscriptions[0])
	}
	v.endings = nil
}

// Subscriptions returns how many subscriptions there are.
func (h *Hub) Subscriptions() int { return h.subscriptions }

func (h *Hub) remove(s *subscription) {
	v := s.viewer
	v.subscriptions = slices.DeleteFunc(v.subscriptions, func(other *subscription) bool { return other == s })
	h.subscriptions--
	h.choose(s, nil)
	h.end(&s.half)
	s.delivery = delivery{}
}

func (h *Hub) end(ended *half) {
	ended.hasEnded = true
	h.readers.set(ended, nil)
	// An ended half leaves the queue at its turn. This bounds the queue even if no Update comes.
	if len(h.stale) > 4*h.subscriptions+maxEndings && !h.isUpdating {
		h.stale = slices.DeleteFunc(h.stale, func(queued *half) bool { return queued.hasEnded })
	}
}

// refuse ends a subscription, and tells its client why.
func (h *Hub) refuse(s *subscription, refusal *world.Refusal) {
	h.remove(s)
	h.sendEnding(s.viewer, s.id, refusal)
}

func (h *Hub) sendEnding(v *Viewer, id int64, refusal *world.Refusal) {
	answer := append(reply.AppendRefusal([]byte{'{'}, refusal), '}')
	v.endings = append(v.endings, wire.KindViewEnded.AppendWithBytes(nil, answer, id))
	h.markSending(v)
}

// choose moves a subscription to a source, which may be nil. A source ends with its last subscriber.
func (h *Hub) choose(s *subscription, chosen *source) {
	old := s.chosen
	if old == chosen {
		return
	}
	s.chosen = chosen
	s.abandonUnsent()
	if chosen != nil {
		chosen.subscribers[s] = struct{}{}
	}
	if old == nil {
		return
	}
	delete(old.subscribers, s)
	if len(old.subscribers) == 0 {
		delete(h.sources, old.key)
		h.end(&old.half)
		old.list = nil
	}
}

// sourceOf returns the source of a selection. A new one is stale.
func (h *Hub) sourceOf(view *sim.View, selection sim.Selection) *source {
	r := selection.Range
	key := sourceKey{
		view: view,
		selection: fmt.Sprintf("%q %q %q %q %q %q %q %d",
			selection.Holder, r.Index, r.Equal, r.From, r.To, r.After, r.Around, r.Limit),
	}
	if shared := h.sources[key]; shared != nil {
		return shared
	}
	created := &source{key: key, selection: selection, subscribers: map[*subscription]struct{}{}}
	created.source = created
	if h.sources == nil {
		h.sources = map[sourceKey]*source{}
	}
	h.sources[key] = created
	h.markStale(&created.half)
	return created
}
