package match

import (
	"cmp"
	"slices"
	"time"

	"github.com/worlddb/worldd"
)

// A pass looks for matches in one queue. These bound its work, however long the queue is.
const (
	passInterval = time.Second
	// busyInterval is the pause after a pass that has started as many matches as it may.
	busyInterval = 50 * time.Millisecond
	// maxAnchors is how many tickets a pass tries to build a match around.
	maxAnchors = 16
	// maxStarts is how many matches a pass starts.
	maxStarts = 4
	// spareCandidates is how many tickets are read for an anchor, beyond one for each place in the match.
	spareCandidates = 32
	// maxStall is how long a ticket stays in the queue while one of its players is away or cannot travel.
	maxStall = time.Minute
)

// pass is the argument of a queue's timer. Passes go through the tickets from the oldest on, and then begin again, so
// tickets that fit no match do not hold up the others.
type pass struct {
	Queue string
	After string // the cursor of the pass before
}

type ticketRow = worldd.Row[ticket]

func (m *Match) runPass(tx *worldd.Tx, p pass) error {
	q := m.settings.Get(tx).Queues[p.Queue] // a queue that is gone has room for nobody
	page := m.byArrival.Page(tx, worldd.Range{Equal: []any{p.Queue, ""}, After: p.After, Limit: maxAnchors})
	next := pass{Queue: p.Queue, After: page.Next}
	pause := passInterval
	starts := 0
	for _, anchor := range page.Rows {
		if starts == maxStarts {
			next = p
			pause = busyInterval
			break
		}
		canPlay := m.review(tx, q, anchor.Key)
		if !canPlay {
			continue
		}
		teams := m.findTeams(tx, q, anchor)
		if teams == nil {
			continue
		}
		starts++
		if q.ReadySeconds > 0 {
			m.ask(tx, q, anchor, teams)
		} else if err := m.start(tx, q, anchor, teams); err != nil {
			return err
		}
	}
	// The tickets in ready checks count too, since they may come back.
	if m.byArrival.Count(tx, p.Queue) > 0 {
		m.passes.Set(tx, p.Queue, pause, next)
	}
	return nil
}

// review reports whether a ticket is still waiting, and could play now. It drops one that has no hope of playing.
func (m *Match) review(tx *worldd.Tx, q queue, key string) (canPlay bool) {
	t, isWaiting := m.tickets.Get(tx, key)
	switch {
	case !isWaiting || t.Check != "":
	case t.Size > q.TeamSize:
		m.dropTicket(tx, key, "queue_changed")
	case m.isReady(tx, key, t.Size):
		if !t.StalledSince.IsZero() {
			m.tickets.Update(tx, key, func(t *ticket) { t.StalledSince = time.Time{} })
		}
		return true
	case t.StalledSince.IsZero():
		m.tickets.Update(tx, key, func(t *ticket) { t.StalledSince = tx.Now() })
	case tx.Now().Sub(t.StalledSince) >= maxStall:
		m.dropTicket(tx, key, "not_ready")
	}
	return false
}

// isReady reports whether all of a ticket's players are there, and can be taken to a match now.
func (m *Match) isReady(tx *worldd.Tx, key string, size int) bool {
	ready := 0
	for entry := range m.byTicket.All(tx, key) {
		player := tx.PlayerOf(entry.Key)
		if tx.IsAttended(entry.Key) && !isInInstance(tx, player) && m.rules.CheckCanTravel(tx, player) == nil {
			ready++
		}
	}
	return ready == size
}

// findTeams returns full teams that include the anchor, or nil. It takes the nearest ratings first.
func (m *Match) findTeams(tx *worldd.Tx, q queue, anchor ticketRow) [][]ticketRow {
	places := q.Teams * q.TeamSize
	around := worldd.Range{Equal: []any{anchor.Value.Queue, ""}, Around: anchor.Key, Limit: places + spareCandidates}
	candidates := m.byRating.Page(tx, around).Rows
	slices.SortStableFunc(candidates, func(a, b ticketRow) int {
		return cmp.Or(cmp.Compare(gap(a, anchor), gap(b, anchor)), a.Value.Since.Compare(b.Value.Since))
	})

	chosen := []ticketRow{anchor}
	places -= anchor.Value.Size
	for _, candidate := range candidates {
		if candidate.Key == anchor.Key || candidate.Value.Size > places {
			continue
		}
		isTooFar := slices.ContainsFunc(chosen, func(other ticketRow) bool {
			return gap(candidate, other) > min(m.window(tx, candidate.Value), m.window(tx, other.Value))
		})
		with := append(slices.Clip(chosen), candidate)
		if !isTooFar && arrange(q, with) != nil && m.isReady(tx, candidate.Key, candidate.Value.Size) {
			chosen = with
			places -= candidate.Value.Size
		}
	}
	if places > 0 {
		return nil
	}
	return arrange(q, chosen)
}

func gap(a, b ticketRow) int64 {
	return max(a.Value.Rating-b.Value.Rating, b.Value.Rating-a.Value.Rating)
}

// window returns how far from a ticket's rating those of its fellow players may be by now.
func (m *Match) window(tx *worldd.Tx, t ticket) int64 {
	s := m.settings.Get(tx)
	waited := max(0, tx.Now().Sub(t.Since))
	return s.Window + s.Widen*int64(waited/time.Second)
}

// arrange deals tickets into teams, and never splits a party. It returns nil if they do not fit.
func arrange(q queue, tickets []ticketRow) [][]ticketRow {
	tickets = slices.Clone(tickets)
	slices.SortStableFunc(tickets, func(a, b ticketRow) int {
		return cmp.Or(cmp.Compare(b.Value.Size, a.Value.Size), cmp.Compare(b.Value.Rating, a.Value.Rating))
	})
	// Dealing to the weakest team makes a fair match. Some mixes of parties fit only if one team is filled at a time.
	if teams := deal(q, tickets, true); teams != nil {
		return teams
	}
	return deal(q, tickets, false)
}

// deal gives each ticket to the weakest team that has room for it, or else to the first such team.
func deal(q queue, tickets []ticketRow, toWeakest bool) [][]ticketRow {
	teams := make([][]ticketRow, q.Teams)
	sizes := make([]int, q.Teams)
	strengths := make([]int64, q.Teams)
	for _, t := range tickets {
		best := -1
		for i := range teams {
			hasRoom := sizes[i]+t.Value.Size <= q.TeamSize
			if hasRoom && (best < 0 || toWeakest && strengths[i] < strengths[best]) {
				best = i
			}
		}
		if best < 0 {
			return nil
		}
		teams[best] = append(teams[best], t)
		sizes[best] += t.Value.Size
		strengths[best] += t.Value.Rating * int64(t.Value.Size)
	}
	return teams
}
