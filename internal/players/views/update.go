package views

import (
	"errors"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// NoteWrites marks as stale whatever has read one of the rows that were written.
func (h *Hub) NoteWrites(log *world.WriteLog) { h.readers.eachAffected(log, h.markStale) }

func (h *Hub) markStale(stale *half) {
	stale.isStale = true
	if !stale.isQueued {
		stale.isQueued = true
		h.stale = append(h.stale, stale)
	}
}

// HasWork reports whether Update has anything to evaluate.
func (h *Hub) HasWork() bool { return len(h.stale) > 0 }

// Update evaluates what is stale, oldest first, until the time is past a deadline. What it has to leave stale, such as
// a view whose account is being fetched, is tried again by the next Update. NoteWrites must have been given all the
// writes up to the reader's snapshot, and none after it.
func (h *Hub) Update(reader *sim.Reader, now func() time.Duration, deadline time.Duration) {
	h.isUpdating = true
	h.now = now
	waiting := len(h.stale)
	done := 0
	for done < waiting && (done == 0 || now() < deadline) {
		next := h.stale[done]
		done++
		switch {
		case next.hasEnded || !next.isStale:
		case next.source != nil:
			h.evaluateSource(reader, next.source)
		default:
			h.evaluateFunction(reader, next.subscription)
		}
		if next.isStale && !next.hasEnded {
			h.stale = append(h.stale, next)
		} else {
			next.isQueued = false
		}
	}
	h.stale = slices.Delete(h.stale, 0, done)
	h.isUpdating = false

	for _, fresh := range h.evaluated {
		if fresh.source == nil {
			h.offer(fresh.subscription)
			continue
		}
		for s := range fresh.source.subscribers {
			h.offer(s)
		}
	}
	clear(h.evaluated)
	h.evaluated = h.evaluated[:0]
}

// finalRefusal returns the refusal that ends a subscription, or nil for no error and for one that will pass.
func finalRefusal(err error) *world.Refusal {
	if refusal, is := errors.AsType[*world.Refusal](err); is && refusal.Code == "index_not_ready" {
		return nil
	}
	return sim.RefusalFor(err)
}

// evaluateFunction runs the game's function for a subscription. After an error that will pass, that stays stale.
func (h *Hub) evaluateFunction(reader *sim.Reader, s *subscription) {
	began := h.now()
	if !s.viewer.hasCredit(began) {
		return
	}
	h.reads = h.reads[:0]
	view, selection, err := reader.Select(s.name, s.viewer.Account, s.args, &h.reads)
	s.viewer.charge(began, min(h.now()-began, maxCharge))
	if refusal := finalRefusal(err); refusal != nil {
		h.refuse(s, refusal)
	}
	if err != nil {
		return
	}
	h.markFresh(&s.half)
	h.choose(s, h.sourceOf(view, selection))
	// If the source waited for its own turn, one half or the other might be stale at the end of every Update.
	if s.chosen.isStale {
		h.evaluateSource(reader, s.chosen)
	}
}

// evaluateSource lists a source's rows. After an error that will pass, the source stays stale.
func (h *Hub) evaluateSource(reader *sim.Reader, s *source) {
	began := h.now()
	if !s.hasCredit(began) {
		return
	}
	h.reads = h.reads[:0]
	rows, err := reader.List(s.key.view, s.selection, &h.reads)
	s.charge(began, min(h.now()-began, maxCharge))
	s.refusal = finalRefusal(err)
	if err != nil && s.refusal == nil {
		return
	}
	h.markFresh(&s.half)
	if err == nil && (s.list == nil || !s.list.equals(&rows)) {
		s.list = newList(rows)
	}
}

// markFresh records that a half has been evaluated, and has read h.reads.
func (h *Hub) markFresh(fresh *half) {
	fresh.isStale = false
	h.readers.set(fresh, h.reads)
	h.evaluated = append(h.evaluated, fresh)
}

// offer gives a subscription the outcome of its source, if both are fresh.
func (h *Hub) offer(s *subscription) {
	switch {
	case s.hasEnded || s.isStale:
	case s.chosen.isStale:
		h.markSending(s.viewer) // it can go on with a list that it took earlier
	case s.chosen.refusal != nil:
		h.refuse(s, s.chosen.refusal)
	default:
		s.take(s.chosen.list)
		if s.hasUnsent() {
			h.markSending(s.viewer)
		}
	}
}
