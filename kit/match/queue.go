package match

import (
	"cmp"
	"fmt"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// The rate limit: a character can join a queue every ten seconds, or six times at once.
const (
	joinCost  = 10 * time.Second
	joinBurst = 6 * joinCost
)

// ticket is a lone player or a party that waits in a queue. Its key is the entity of the player who joined.
type ticket struct {
	Queue  string
	Size   int
	Rating int64 // the mean of its players' ratings
	Since  time.Time
	// Check is the key of the ready check that it is in, or is empty.
	Check string
	// StalledSince is when a pass first found that one of its players could not travel, and is otherwise zero.
	StalledSince time.Time
}

func (m *Match) join(tx *worldd.Tx, ref Ref) (none struct{}, _ error) {
	q, err := m.queueNamed(tx, ref.Queue)
	if err != nil {
		return none, err
	}
	if err := m.rules.CheckCanAct(tx); err != nil {
		return none, err
	}
	players, err := m.company(tx)
	if err != nil {
		return none, err
	}
	if len(players) > q.TeamSize {
		return none, worldd.Refuse("party_too_large", "your party has %d members, and a team has %d",
			len(players), q.TeamSize)
	}

	key := fmt.Sprint(tx.Player())
	var total int64
	for _, player := range players {
		account, _ := tx.Owner(player)
		if err := cmp.Or(m.checkFree(tx, account), m.rules.CheckContact(tx, account)); err != nil {
			return none, err
		}
		rating := m.StandingOf(tx, account, ref.Queue).Rating
		total += rating
		entry := Entry{Queue: ref.Queue, Name: tx.Name(account), Rating: rating, Since: tx.Now(), Ticket: key}
		tx.Allow(account)
		m.entries.PutOwned(tx, account, account, entry)
		m.Queued.Send(tx, worldd.ToPlayer(account), ref)
	}
	waiting := ticket{Queue: ref.Queue, Size: len(players), Rating: total / int64(len(players)), Since: tx.Now()}
	m.tickets.PutOwned(tx, key, tx.Account(), waiting)

	// A pass that is due much later was set before the clock went back.
	if due, isSet := m.passes.Due(tx, ref.Queue); !isSet || due.Sub(tx.Now()) > passInterval {
		m.passes.Set(tx, ref.Queue, passInterval, pass{Queue: ref.Queue})
	}
	return none, m.credit.Spend(tx, joinCost)
}

// company returns the players who join a queue with the caller, including the caller.
func (m *Match) company(tx *worldd.Tx) ([]worldd.Entity, error) {
	if m.party == nil {
		return []worldd.Entity{tx.Player()}, nil
	}
	if err := m.party.CheckLeader(tx, tx.Player()); err != nil {
		return nil, err
	}
	if away := m.party.Away(tx, tx.Player()); len(away) > 0 {
		return nil, worldd.Refuse("member_away", "%s is away: wait, or remove them from the party", away[0])
	}
	return m.party.Members(tx, tx.Player()), nil
}

// checkFree refuses an account whose player is waiting, playing, or in an instance.
func (m *Match) checkFree(tx *worldd.Tx, account string) error {
	subject := "you are"
	if account != tx.Account() {
		subject = tx.Name(account) + " is"
	}
	entry, hasEntry := m.entries.Get(tx, account)
	switch {
	case entry.Match != "":
		return worldd.Refuse("in_match", "%s in a match already", subject)
	case hasEntry:
		return worldd.Refuse("in_queue", "%s in a queue already", subject)
	case isInInstance(tx, tx.PlayerOf(account)):
		return worldd.Refuse("in_instance", "%s not in the open world", subject)
	}
	return nil
}

// isInInstance reports whether a player is outside the open world. A match takes nobody from there, since the instance
// may be a place that the player is not free to leave.
func isInInstance(tx *worldd.Tx, player worldd.Entity) bool {
	return goods.MapOf(tx.ZoneOf(player)) != ""
}

// stopWaiting takes an account's ticket out of its queue, if the account is waiting.
func (m *Match) stopWaiting(tx *worldd.Tx, account, reason string) {
	if entry, _ := m.entries.Get(tx, account); entry.Ticket != "" {
		m.dropTicket(tx, entry.Ticket, reason)
	}
}

// dropTicket removes a ticket, and calls off any ready check that it was in.
func (m *Match) dropTicket(tx *worldd.Tx, key, reason string) {
	t, _ := m.tickets.Get(tx, key)
	m.removeTicket(tx, key, reason)
	if t.Check != "" {
		m.callOff(tx, t.Check)
	}
}

// removeTicket takes a ticket out of its queue, and tells its players why.
func (m *Match) removeTicket(tx *worldd.Tx, key, reason string) {
	for entry := range m.byTicket.All(tx, key) {
		m.entries.Delete(tx, entry.Key)
		m.Cancelled.Send(tx, worldd.ToPlayer(entry.Key), Cancellation{Queue: entry.Value.Queue, Reason: reason})
	}
	m.tickets.Delete(tx, key)
}
