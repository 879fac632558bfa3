package views

import (
	"slices"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/wire"
)

// partBytes is the size of edits at which a part of an update ends. One large row can take a part beyond it.
const partBytes = 1000

// list is a source's rows at one seq.
type list struct {
	sim.List
	// identity stands for the list in another list's updates, which must not keep it in memory.
	identity *byte
	// updates has the last few updates that were made to reach this list. Most subscribers need the same one.
	updates []update
}

// update takes a client from one list to another.
type update struct {
	from  *byte    // the identity of the list that the client shows, or nil
	parts [][]byte // the edits of each part
}

func newList(rows sim.List) *list { return &list{List: rows, identity: new(byte)} }

func (l *list) equals(other *sim.List) bool {
	return l.Count == other.Count && l.Rank == other.Rank && slices.Equal(l.Rows, other.Rows)
}

// partsFrom returns the edits that make l from the list that a client shows, which may be nil.
func (l *list) partsFrom(shown *list) [][]byte {
	const keptUpdates = 4
	if shown == nil {
		shown = &list{}
	}
	for _, made := range l.updates {
		if made.from == shown.identity {
			return made.parts
		}
	}
	parts := diff(shown.Rows, l.Rows)
	if len(l.updates) == keptUpdates {
		l.updates = slices.Delete(l.updates, 0, 1)
	}
	l.updates = append(l.updates, update{from: shown.identity, parts: parts})
	return parts
}

// diff returns edits that make rows from shown, in at least one part. A row that shown has anywhere is not sent again.
func diff(shown, rows []string) (parts [][]byte) {
	positions := make(map[string]int, len(shown))
	for i, row := range slices.Backward(shown) {
		positions[row] = i
	}
	var edits []byte
	for len(rows) > 0 {
		if len(edits) >= partBytes {
			parts = append(parts, edits)
			edits = nil
		}
		start, isShown := positions[rows[0]]
		run := 1
		if isShown {
			for run < len(rows) && start+run < len(shown) && rows[run] == shown[start+run] {
				run++
			}
			edits = wire.AppendCopy(edits, start, run)
		} else {
			edits = wire.AppendRow(edits, rows[0])
		}
		rows = rows[run:]
	}
	return append(parts, edits)
}

// delivery is how far a subscription's client has come.
type delivery struct {
	// shown is the list that the client shows once it has read all that it was sent. It is nil before the first.
	shown *list
	// sending is the list whose update has been sent up to parts[sent], or nil.
	sending *list
	parts   [][]byte
	sent    int
	// newest is the last list that the viewer was allowed to see.
	newest *list
	// hasTaken says that newest is a list of the source that the subscription has now.
	hasTaken bool
}

func (d *delivery) hasUnsent() bool { return d.sending != nil || d.newest != d.shown }

// take makes a list the newest. The first list of another source may have the rows that the client shows already, as
// after a deployment, and then nothing is sent.
func (d *delivery) take(newest *list) {
	if !d.hasTaken && d.shown != nil && d.shown.equals(&newest.List) {
		d.shown = newest
	}
	d.newest = newest
	d.hasTaken = true
}

// abandonUnsent drops the rows that the client has not been sent in full, since its viewer may have lost them.
func (d *delivery) abandonUnsent() { *d = delivery{shown: d.shown, newest: d.shown} }

// appendPart appends the next message of a subscription that has something unsent.
func (s *subscription) appendPart(dst []byte) []byte {
	part := wire.RowsPart{ID: s.id}
	if s.sending == nil {
		s.sending = s.newest
		s.parts = s.newest.partsFrom(s.shown)
		s.sent = 0
		part.Flags = wire.FirstPart
	}
	part.Count = s.sending.Count
	part.Rank = s.sending.Rank
	part.Edits = s.parts[s.sent]
	s.sent++
	if s.sent == len(s.parts) {
		part.Flags |= wire.LastPart
		s.delivery = delivery{shown: s.sending, newest: s.newest, hasTaken: true}
	}
	return part.Append(dst)
}

// AppendMessage appends the next message for the viewer's client, and reports whether there was one.
func (v *Viewer) AppendMessage(dst []byte) ([]byte, bool) {
	if len(v.endings) > 0 {
		dst = append(dst, v.endings[0]...)
		v.endings = slices.Delete(v.endings, 0, 1)
		return dst, true
	}
	for range v.subscriptions {
		v.turn = (v.turn + 1) % len(v.subscriptions)
		if s := v.subscriptions[v.turn]; s.canSend() {
			return s.appendPart(dst), true
		}
	}
	return dst, false
}

func (s *subscription) canSend() bool { return !s.isStale && s.hasUnsent() }

func (h *Hub) markSending(v *Viewer) {
	if !v.isSending {
		v.isSending = true
		h.sending = append(h.sending, v)
	}
}

// EachSending calls send for each viewer that has messages, so that it takes as many as it has room for.
func (h *Hub) EachSending(send func(*Viewer)) {
	h.sending = slices.DeleteFunc(h.sending, func(v *Viewer) bool {
		if v.hasMessages() {
			send(v)
		}
		v.isSending = v.hasMessages()
		return !v.isSending
	})
}

func (v *Viewer) hasMessages() bool {
	return len(v.endings) > 0 || slices.ContainsFunc(v.subscriptions, (*subscription).canSend)
}
