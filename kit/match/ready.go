package match

import (
	"time"

	"github.com/worlddb/worldd"
)

// checkInterval is how often a ready check looks at its players' answers.
const checkInterval = 500 * time.Millisecond

// The values of [Entry.Ready] during a ready check.
const (
	asked    = "asked"
	accepted = "accepted"
)

// readyCheck is a match that waits for its players to accept it. Its key is that of the ticket that it was built
// around. Its tickets keep their rows, and so their places in the queue, but passes do not see them meanwhile.
type readyCheck struct {
	Queue    string
	TeamSize int
	Teams    [][]string // the keys of each team's tickets
	Ends     time.Time
}

// ask begins a ready check.
func (m *Match) ask(tx *worldd.Tx, q queue, anchor ticketRow, teams [][]ticketRow) {
	check := readyCheck{
		Queue:    anchor.Value.Queue,
		TeamSize: q.TeamSize,
		Teams:    make([][]string, len(teams)),
		Ends:     tx.Now().Add(time.Duration(q.ReadySeconds) * time.Second),
	}
	for i, team := range teams {
		for _, t := range team {
			check.Teams[i] = append(check.Teams[i], t.Key)
			m.tickets.Update(tx, t.Key, func(t *ticket) {
				t.Check = anchor.Key
				t.StalledSince = time.Time{}
			})
			for _, account := range m.setReady(tx, t.Key, asked, check.Ends) {
				m.Found.Send(tx, worldd.ToPlayer(account), Ref{Queue: check.Queue})
			}
		}
	}
	m.checks.Put(tx, anchor.Key, check)
	m.polls.Set(tx, anchor.Key, checkInterval, anchor.Key)
}

// setReady changes the entries of a ticket's players, and returns their accounts.
func (m *Match) setReady(tx *worldd.Tx, key, ready string, ends time.Time) (accounts []string) {
	for row := range m.byTicket.All(tx, key) {
		row.Value.Ready = ready
		row.Value.Ends = ends
		m.entries.Put(tx, row.Key, row.Value)
		accounts = append(accounts, row.Key)
	}
	return accounts
}

func (m *Match) accept(tx *worldd.Tx, none struct{}) (struct{}, error) {
	entry, _ := m.entries.Get(tx, tx.Account())
	if entry.Ready == "" {
		return none, worldd.Refuse("no_match", "no match is waiting for your answer")
	}
	entry.Ready = accepted
	m.entries.Put(tx, tx.Account(), entry)
	return none, nil
}

// poll is a ready check's timer. It starts the match once all have accepted and can travel, or else gives it up when
// the time has run out.
func (m *Match) poll(tx *worldd.Tx, key string) error {
	check, exists := m.checks.Get(tx, key)
	if !exists {
		return nil
	}
	q := m.settings.Get(tx).Queues[check.Queue]
	teams := make([][]ticketRow, len(check.Teams))
	var unanswered, absent []string
	for i, keys := range check.Teams {
		for _, key := range keys {
			t, isWaiting := m.tickets.Get(tx, key)
			teams[i] = append(teams[i], ticketRow{Key: key, Value: t})
			if !m.hasAccepted(tx, key) {
				unanswered = append(unanswered, key)
			} else if !isWaiting || !m.isReady(tx, key, t.Size) {
				absent = append(absent, key)
			}
		}
	}

	switch {
	case q.Teams != len(check.Teams) || q.TeamSize != check.TeamSize:
		m.callOff(tx, key)
	case len(unanswered) == 0 && len(absent) == 0:
		return m.startAccepted(tx, q, key, teams)
	case tx.Now().Before(check.Ends):
		tx.Again(checkInterval)
	case len(unanswered) > 0:
		m.giveUp(tx, key, unanswered, "no_answer")
	default:
		// A ticket that kept its place could be matched with the same players again, and hold them up for ever.
		m.giveUp(tx, key, absent, "not_ready")
	}
	return nil
}

// startAccepted ends a ready check by starting its match. If that is refused, it tells those who go on waiting.
func (m *Match) startAccepted(tx *worldd.Tx, q queue, key string, teams [][]ticketRow) error {
	anchor, _ := m.tickets.Get(tx, key)
	accounts := m.closeCheck(tx, key)
	if err := m.start(tx, q, ticketRow{Key: key, Value: anchor}, teams); err != nil {
		return err
	}
	for _, account := range accounts {
		if entry, _ := m.entries.Get(tx, account); entry.Ticket != "" {
			m.Requeued.Send(tx, worldd.ToPlayer(account), Ref{Queue: entry.Queue})
		}
	}
	return nil
}

// giveUp calls a ready check off, and drops the tickets that have held it up.
func (m *Match) giveUp(tx *worldd.Tx, key string, culprits []string, reason string) {
	for _, culprit := range culprits {
		m.removeTicket(tx, culprit, reason)
	}
	m.callOff(tx, key)
}

// hasAccepted reports whether all of a ticket's players have accepted.
func (m *Match) hasAccepted(tx *worldd.Tx, key string) bool {
	for entry := range m.byTicket.All(tx, key) {
		if entry.Value.Ready != accepted {
			return false
		}
	}
	return true
}

// callOff ends a ready check without a match, and tells those who go on waiting.
func (m *Match) callOff(tx *worldd.Tx, key string) {
	check, _ := m.checks.Get(tx, key)
	for _, account := range m.closeCheck(tx, key) {
		m.Requeued.Send(tx, worldd.ToPlayer(account), Ref{Queue: check.Queue})
	}
}

// closeCheck returns a ready check's remaining tickets to their places in the queue, and returns their accounts.
func (m *Match) closeCheck(tx *worldd.Tx, key string) (accounts []string) {
	check, _ := m.checks.Get(tx, key)
	for _, team := range check.Teams {
		for _, member := range team {
			if t, _ := m.tickets.Get(tx, member); t.Check == key {
				t.Check = ""
				m.tickets.Put(tx, member, t)
				accounts = append(accounts, m.setReady(tx, member, "", time.Time{})...)
			}
		}
	}
	m.checks.Delete(tx, key)
	return accounts
}
