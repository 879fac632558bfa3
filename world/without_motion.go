package world

import "github.com/worlddb/worldd/internal/encoding/codec"

// isMotion reports whether events of this kind belong to the simulation alone. They are most of a game's journal,
// and nothing that looks back reads them: not the feed, history, a revert or SQL.
func (k EventKind) isMotion() bool {
	switch k {
	case EventTick, EventSpawn, EventMove, EventHandoff, EventDespawn,
		EventSetComponent, EventRemoveComponent, EventJoinGroup, EventLeaveGroup,
		EventSetZone, EventOpenInstance, EventCloseInstance,
		EventSetTimer, EventEndTimer, EventStoreTimers, EventLoadTimers, EventCommand, EventIndexStep:
		return true
	}
	return false
}

// blankEvent is an encoded event with no fields. It stands in for another event, so that later ones keep their seqs.
var blankEvent = (&Event{Kind: EventTick}).encode(nil)

// AppendWithoutMotion appends the transaction without its notices, and with a blank in place of each event of the
// simulation. It appends nothing, and returns false, for a transaction that has no key and no other event.
// The result can be read, but not applied.
func (tx *Transaction) AppendWithoutMotion(dst []byte) (_ []byte, kept bool, err error) {
	lean := *tx
	lean.notices = nil
	var e Event
	var blanks uint64
	var events []byte // the events so far; only filled once the first blank makes a copy necessary
	r := codec.NewReader(tx.events)
	for range tx.eventCount {
		start := len(tx.events) - len(r.Rest())
		e.decode(&r)
		if r.Err() != nil {
			return dst, false, r.Err()
		}
		switch {
		case e.Kind.isMotion():
			if blanks == 0 {
				events = append(events, tx.events[:start]...)
			}
			blanks++
			events = append(events, blankEvent...)
		case blanks > 0:
			events = append(events, tx.events[start:len(tx.events)-len(r.Rest())]...)
		}
	}
	if tx.Key == "" && blanks == tx.eventCount {
		return dst, false, nil
	}
	if blanks > 0 {
		lean.events = events
	}
	return lean.encode(dst), true, nil
}

// AppendBlankTx appends a transaction that has only one blank event, and so takes one seq.
func AppendBlankTx(dst []byte) []byte {
	blank := Transaction{eventCount: 1, events: blankEvent}
	return blank.encode(dst)
}
