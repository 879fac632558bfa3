package replica

import (
	"bytes"
	"slices"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/players/wire"
)

// Rows is what a view shows at one moment. It is replaced and never changed, so it can be handed on.
type Rows struct {
	// List has each row's JSON.
	List        [][]byte
	Count, Rank int64
}

func (r Rows) equal(other Rows) bool {
	return r.Count == other.Count && r.Rank == other.Rank && slices.EqualFunc(r.List, other.List, bytes.Equal)
}

// subscription is the client's copy of a view.
type subscription struct {
	wire.Request
	onRows  func(Rows)
	onEnded func(refusalJSON []byte)

	shown      Rows
	hasRows    bool     // a whole list has come, on this connection or an earlier one
	pending    [][]byte // the next list, while more of its parts are to come
	hasPending bool
}

// Subscribe subscribes to a view on this connection and every later one, and returns the subscription's id. onRows is
// called with the first rows, and whenever they differ from the last. onEnded is called at most once, perhaps before
// Subscribe returns, and may keep its bytes. The caller keeps the name and the arguments within their limits.
func (c *Client) Subscribe(name string, args []byte, onRows func(Rows), onEnded func(refusalJSON []byte)) (id int64) {
	s := &subscription{Request: c.newRequest(name, args), onRows: onRows, onEnded: onEnded}
	c.addSubscription(s)
	return s.ID
}

// Unsubscribe ends a subscription, and calls neither of its functions again.
func (c *Client) Unsubscribe(id int64) {
	if s := c.removeSubscription(id); s != nil && c.takesRequests() {
		c.write(wire.KindUnsubscribe.Append(nil, id))
	}
}

// addSubscription keeps a subscription and sends it, or ends it if the node has no such view.
func (c *Client) addSubscription(s *subscription) {
	if c.isWelcomed && !c.hasView(s.Name) {
		s.onEnded(unknownName("view", s.Name))
		return
	}
	c.subscriptions = append(c.subscriptions, s)
	if c.takesRequests() {
		c.write(s.Append(nil, wire.KindSubscribe))
	}
}

func (c *Client) hasView(name string) bool {
	return slices.ContainsFunc(c.Schema.Views, func(v contract.ViewSchema) bool { return v.Name == name })
}

// findSubscription returns the index of a subscription, or -1 if it has ended.
func (c *Client) findSubscription(id int64) int {
	return slices.IndexFunc(c.subscriptions, func(s *subscription) bool { return s.ID == id })
}

// removeSubscription forgets a subscription and returns it, or nil if it has ended already.
func (c *Client) removeSubscription(id int64) *subscription {
	i := c.findSubscription(id)
	if i < 0 {
		return nil
	}
	s := c.subscriptions[i]
	c.subscriptions = slices.Delete(c.subscriptions, i, i+1)
	return s
}

// resumeSubscriptions sends the subscriptions on a new connection, whose node may have another schema. They keep their
// order, so one that is over the limit never takes the place of an older one.
func (c *Client) resumeSubscriptions() {
	earlier := c.subscriptions
	c.subscriptions = nil
	for _, s := range earlier {
		s.pending = nil
		s.hasPending = false
		c.addSubscription(s)
	}
}

// handleRows takes one part of a list, and shows the list once its last part has come.
func (c *Client) handleRows(r *codec.Reader) {
	part := wire.ReadRowsPart(r)
	i := c.findSubscription(part.ID)
	if r.Err() != nil || i < 0 {
		return
	}
	s := c.subscriptions[i]
	if part.Flags&wire.FirstPart != 0 {
		s.hasPending = true
	}
	pending, err := part.Apply(s.shown.List, s.pending)
	if err != nil || !s.hasPending {
		r.Fail()
		return
	}
	s.pending = pending
	if part.Flags&wire.LastPart != 0 {
		s.show(Rows{List: pending, Count: part.Count, Rank: part.Rank})
	}
}

// show replaces the rows. A new connection sends all the rows again, which is no change if they are the same.
func (s *subscription) show(rows Rows) {
	s.pending = nil
	s.hasPending = false
	if s.hasRows && rows.equal(s.shown) {
		return
	}
	s.shown = rows
	s.hasRows = true
	s.onRows(rows)
}

func (c *Client) handleViewEnded(r *codec.Reader) {
	id := r.Int()
	refusal := r.Bytes()
	if r.Err() != nil {
		return
	}
	if s := c.removeSubscription(id); s != nil {
		s.onEnded(slices.Clone(refusal))
	}
}
