package match

import (
	"errors"
	"slices"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/rules"
)

// watchInterval is how often a match looks for players who have gone, and at the time.
const watchInterval = 5 * time.Second

// game is the row of one match, whose key is its instance. It has the terms on which the match began, so a change of
// the settings does not affect it.
type game struct {
	Queue string
	// Ratings has each team's mean rating. A lone team plays against the rating Par.
	Ratings       []int64
	Par           int64
	KFactor       int64
	AwaySeconds   int64
	LingerSeconds int64
	Goal          goal
	// Ends is the time limit. Once the match is over, it is when the instance is cleared.
	Ends   time.Time
	IsOver bool
}

// start begins a match. If that is refused, as for a client with old assets, it drops the ticket that was the cause,
// or else the anchor, so that the same refusal cannot jam the queue.
func (m *Match) start(tx *worldd.Tx, q queue, anchor ticketRow, teams [][]ticketRow) error {
	s := m.settings.Get(tx)
	g := game{
		Queue:         anchor.Value.Queue,
		Par:           s.StartRating,
		KFactor:       s.KFactor,
		AwaySeconds:   s.AwaySeconds,
		LingerSeconds: s.LingerSeconds,
		Goal:          q.Goal,
		Ends:          tx.Now().Add(q.timeLimit()),
	}
	cause := anchor.Key
	err := tx.Try(func() error {
		instance := tx.OpenInstance(q.Template)
		for i, team := range teams {
			var total int64
			for _, t := range team {
				cause = t.Key
				total += m.seat(tx, t.Key, instance, i+1, g.Ends)
			}
			g.Ratings = append(g.Ratings, total/int64(q.TeamSize))
		}
		cause = anchor.Key
		m.games.Put(tx, string(instance), g)
		m.watches.Set(tx, string(instance), watchInterval, instance)
		return m.runStarters(tx, instance)
	})
	if _, isRefusal := errors.AsType[*worldd.Refusal](err); isRefusal {
		m.dropTicket(tx, cause, "cannot_enter")
		return nil
	}
	return err
}

// seat takes a ticket's players out of the queue and into a match. It returns the sum of their ratings.
func (m *Match) seat(tx *worldd.Tx, key string, instance worldd.Zone, team int, ends time.Time) (total int64) {
	for row := range m.byTicket.All(tx, key) {
		entry := row.Value
		entry.Ticket = ""
		entry.Match = instance
		entry.Team = team
		entry.Ends = ends
		m.entries.Put(tx, row.Key, entry)
		tx.Enter(tx.PlayerOf(row.Key), instance)
		m.Started.Send(tx, worldd.ToPlayer(row.Key), Ref{Queue: entry.Queue})
		m.rules.Did(tx, row.Key, rules.Deed{Verb: "enter", What: instance.Template(), Count: 1})
		total += entry.Rating
	}
	m.tickets.Delete(tx, key)
	return total
}

func (m *Match) runStarters(tx *worldd.Tx, instance worldd.Zone) (err error) {
	for _, run := range m.starters {
		tx.In(instance, func() { err = run(tx, instance) })
		if err != nil {
			return err
		}
	}
	return nil
}

// Finish ends a match with a result, and rates all who are still in it, whether or not they are logged in. It refuses
// as "no_match" a match that has ended or never was, so a result counts once. Any handler may call it.
func (m *Match) Finish(tx *worldd.Tx, result Result) error {
	players := m.Players(tx, result.Match)
	if len(players) == 0 {
		return worldd.Refuse("no_match", "no match is being played in %.200q", result.Match)
	}
	g, _ := m.games.Get(tx, string(result.Match))
	if result.Winner < 0 || result.Winner > len(g.Ratings) {
		return worldd.Refuse("bad_result", "the winner is a team from 1 to %d, or 0 for none", len(g.Ratings))
	}
	m.end(tx, result.Match, g, func(entry Entry) string { return g.outcomeFor(entry.Team, result.Winner) })

	// Only a result is a deed. A win because the others have left would cost two friends nothing.
	for _, player := range players {
		m.rules.Did(tx, player.Key, rules.Deed{Verb: "match", What: g.Queue, Count: 1})
		if player.Value.Team == result.Winner {
			m.rules.Did(tx, player.Key, rules.Deed{Verb: "win", What: g.Queue, Count: 1})
		}
	}
	return nil
}

// checkGoal finishes a match when one of its players does the goal's deed inside the instance.
func (m *Match) checkGoal(tx *worldd.Tx, account string, deed rules.Deed) error {
	entry, _ := m.entries.Get(tx, account)
	if entry.Match == "" || !isPresent(tx, account, entry.Match) {
		return nil
	}
	g, isOn := m.games.Get(tx, string(entry.Match))
	if !isOn || g.Goal.Verb != deed.Verb || g.Goal.What != "" && g.Goal.What != deed.What {
		return nil
	}
	return m.Finish(tx, Result{Match: entry.Match, Winner: entry.Team})
}

func isPresent(tx *worldd.Tx, account string, instance worldd.Zone) bool {
	player := tx.PlayerOf(account)
	return player != 0 && tx.ZoneOf(player) == instance
}

// end gives each remaining player its outcome, and leaves the instance open for a while.
func (m *Match) end(tx *worldd.Tx, instance worldd.Zone, g game, outcomeOf func(Entry) string) {
	for _, player := range m.Players(tx, instance) {
		m.settle(tx, player.Key, player.Value, g, outcomeOf(player.Value))
	}
	g.IsOver = true
	g.Ends = tx.Now().Add(time.Duration(g.LingerSeconds) * time.Second)
	m.games.Put(tx, string(instance), g)
}

// watch is a match's timer. It ends a match that nobody else will, and at last clears the instance.
func (m *Match) watch(tx *worldd.Tx, instance worldd.Zone) error {
	g, exists := m.games.Get(tx, string(instance))
	isDue := !tx.IsOpen(instance) || !tx.Now().Before(g.Ends)
	switch {
	case !exists:
		return nil
	case g.IsOver && isDue:
		m.clear(tx, instance)
		return nil
	case isDue:
		m.end(tx, instance, g, g.outcomeWithoutResult)
	case !g.IsOver:
		m.callRoll(tx, instance, g)
	}
	tx.Again(watchInterval)
	return nil
}

// clear sends everybody who is still in a match's instance back to the open world, and forgets the match.
func (m *Match) clear(tx *worldd.Tx, instance worldd.Zone) {
	if tx.IsOpen(instance) {
		tx.In(instance, func() {
			for _, player := range slices.Collect(m.players.All(tx)) {
				tx.ExitInstance(player)
			}
		})
	}
	m.games.Delete(tx, string(instance))
}

// callRoll notes who is outside a match's instance. Those who have been for too long desert.
func (m *Match) callRoll(tx *worldd.Tx, instance worldd.Zone, g game) {
	for _, player := range m.Players(tx, instance) {
		entry := player.Value
		entry.Away = !isPresent(tx, player.Key, instance)
		if entry.Away {
			entry.AwaySeconds += int64(watchInterval / time.Second)
		}
		if entry.AwaySeconds > g.AwaySeconds {
			m.settle(tx, player.Key, entry, g, deserted)
		} else if entry != player.Value {
			m.entries.Put(tx, player.Key, entry)
		}
	}
	m.endIfUnopposed(tx, instance, g)
}

// endIfUnopposed ends a match that has no players left, or only one of its several teams, which wins.
func (m *Match) endIfUnopposed(tx *worldd.Tx, instance worldd.Zone, g game) {
	rest := m.Players(tx, instance)
	if len(rest) == 0 || len(g.Ratings) > 1 && rest[0].Value.Team == rest[len(rest)-1].Value.Team {
		m.end(tx, instance, g, func(Entry) string { return won })
	}
}

func (m *Match) enter(tx *worldd.Tx, none struct{}) (struct{}, error) {
	instance := m.InstanceOf(tx, tx.Account())
	switch {
	case instance == "":
		return none, worldd.Refuse("no_match", "you have no match to return to")
	case isInInstance(tx, tx.Player()):
		return none, worldd.Refuse("in_instance", "you can return to a match only from the open world")
	}
	if err := m.rules.CheckCanTravel(tx, tx.Player()); err != nil {
		return none, err
	}
	tx.Enter(tx.Player(), instance)
	m.entries.Update(tx, tx.Account(), func(entry *Entry) { entry.Away = false })
	return none, nil
}

func (m *Match) leave(tx *worldd.Tx, none struct{}) (struct{}, error) {
	// The dead may give up, but the living may not use that to get out of a fight.
	if m.Keeps(tx, tx.Zone()) && m.rules.CheckCanAct(tx) == nil {
		if err := m.rules.CheckCanTravel(tx, tx.Player()); err != nil {
			return none, err
		}
	}
	return none, m.withdraw(tx)
}

// withdraw takes the handler's account out of its queue, its match, and any match's instance.
func (m *Match) withdraw(tx *worldd.Tx) error {
	account := tx.Account()
	m.stopWaiting(tx, account, "left")
	if entry, isPlaying := m.entries.Get(tx, account); isPlaying {
		g, _ := m.games.Get(tx, string(entry.Match))
		m.settle(tx, account, entry, g, deserted)
		m.endIfUnopposed(tx, entry.Match, g)
	}
	if player := tx.PlayerOf(account); player != 0 && m.Keeps(tx, tx.ZoneOf(player)) {
		tx.ExitInstance(player)
	}
	return nil
}
