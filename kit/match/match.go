// Package match forms teams of players with similar ratings, puts them into an instance, and rates them by the result.
//
// An account has at most one [Entry], which is either waiting or playing. An entry that is playing is removed in the
// transaction that rates it, so each match rates each player at most once. Every match has a timer that ends it, so
// none depends on its players or on the game to finish.
package match

import (
	"fmt"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/pace"
	"github.com/worlddb/worldd/kit/party"
	"github.com/worlddb/worldd/kit/rules"
)

// Entry is the row of a player who is waiting or playing. Its key is the player's account.
type Entry struct {
	Queue  string `json:"queue"`
	Name   string `json:"name"`
	Rating int64  `json:"rating"`
	// Since is when the player joined the queue.
	Since time.Time `json:"since"`
	// Ticket is the key of the ticket that the player waits with, and is empty while it plays.
	Ticket string `json:"ticket"`
	// Match is the instance in which the player plays, and is empty while it waits.
	Match worldd.Zone `json:"match"`
	// Team counts from 1.
	Team int `json:"team"`
	// Ready is "asked" or "accepted" during a ready check, and is otherwise empty.
	Ready string `json:"ready"`
	// Ends is when the time of the ready check or of the match runs out.
	Ends time.Time `json:"ends"`
	// Away is set while the player is outside the instance. AwaySeconds adds up all such time, so that dropping in now
	// and then does not let a player sit a match out.
	Away        bool  `json:"away"`
	AwaySeconds int64 `json:"away_seconds"`
}

// The arguments of the commands, and the notices.
type (
	// Ref names a queue.
	Ref struct {
		Queue string `json:"queue"`
	}
	// Result is how a match has ended.
	Result struct {
		// Match is the match's instance, such as "arena/17".
		Match worldd.Zone `json:"match"`
		// Winner is the team that has won, from 1. With 0 nobody has: several teams draw, and a lone team loses.
		Winner int `json:"winner"`
	}
	// Cancellation tells a player that it is no longer waiting.
	Cancellation struct {
		Queue string `json:"queue"`
		// Reason is "left", "party_changed", "not_ready", "no_answer", "queue_changed" or "cannot_enter".
		Reason string `json:"reason"`
	}
	// Ending tells a player how its match has ended.
	Ending struct {
		Queue string `json:"queue"`
		// Outcome is "won", "lost", "drawn", "deserted", or "void" for a match that is not rated.
		Outcome string `json:"outcome"`
		// Rating is the new rating, which includes Change.
		Rating int32 `json:"rating"`
		Change int32 `json:"change"`
	}
)

// Match is the matchmaking module, which [Add] returns.
type Match struct {
	// Join ("match.join") puts the caller into a queue, with the party that it leads.
	Join worldd.Command[Ref, struct{}]
	// Leave ("match.leave") takes the caller's party out of its queue, or the caller out of its match, which is a loss.
	// After the result it only leaves the instance. Enter ("match.enter") returns to a match that is still on.
	Leave, Enter worldd.Command[struct{}, struct{}]
	// Accept ("match.accept") answers a ready check. Leave declines it.
	Accept worldd.Command[struct{}, struct{}]
	// Report ("match.report") is [Match.Finish] for services.
	Report worldd.Command[Result, struct{}]
	// Rating ("match.rating") returns the caller's standing in a queue.
	Rating worldd.Lookup[Ref, Standing]
	// State ("match.state") shows the viewer's own entry, and Roster ("match.roster") the players of its match.
	State, Roster worldd.View[struct{}, Entry]
	// Ratings ("match.ratings") shows the viewer's standing in each queue that has rated it.
	Ratings worldd.View[struct{}, Standing]
	// Queued ("match.queued") and Started ("match.started") go to each player whom they concern.
	Queued, Started worldd.Notice[Ref]
	// Found ("match.found") begins a ready check. Requeued ("match.requeued") goes to those who wait on after one.
	Found, Requeued worldd.Notice[Ref]
	// Cancelled ("match.cancelled") goes to each player whose wait ends without a match.
	Cancelled worldd.Notice[Cancellation]
	// Ended ("match.ended") goes to each player whose match is over.
	Ended worldd.Notice[Ending]

	rules     *rules.Rules
	party     *party.Party
	settings  worldd.Settings[settings]
	entries   worldd.Table[Entry]
	byTicket  worldd.Index[Entry]
	byMatch   worldd.Index[Entry]
	tickets   worldd.Table[ticket]
	byArrival worldd.Index[ticket]
	byRating  worldd.Index[ticket]
	checks    worldd.Table[readyCheck]
	games     worldd.Table[game]
	standings worldd.Table[Standing]
	passes    worldd.Timer[pass]
	polls     worldd.Timer[string]
	watches   worldd.Timer[worldd.Zone]
	players   worldd.Query
	credit    pace.Credit // limits Join
	starters  []func(*worldd.Tx, worldd.Zone) error
}

// Add declares the module on a game. Its settings are the manifest's table [game.match]. If parties is nil, every
// player joins alone.
func Add(g *worldd.Game, parties *party.Party) *Match {
	m := &Match{rules: rules.Of(g), party: parties}
	m.settings = worldd.NewSettings(g, "match", defaults)
	m.declareTables(g)
	m.passes = worldd.NewWorldTimer(g, "match.pass", m.runPass)
	m.polls = worldd.NewWorldTimer(g, "match.poll", m.poll)
	m.watches = worldd.NewWorldTimer(g, "match.watch", m.watch)
	m.players = worldd.NewQuery(g, worldd.IsPlayer)
	m.credit = pace.New(g, "match.credit", joinBurst)

	m.Queued = worldd.NewNotice[Ref](g, "match.queued")
	m.Found = worldd.NewNotice[Ref](g, "match.found")
	m.Requeued = worldd.NewNotice[Ref](g, "match.requeued")
	m.Started = worldd.NewNotice[Ref](g, "match.started")
	m.Cancelled = worldd.NewNotice[Cancellation](g, "match.cancelled")
	m.Ended = worldd.NewNotice[Ending](g, "match.ended")

	m.Join = worldd.NewCommand(g, "match.join", m.join)
	m.Accept = worldd.NewCommand(g, "match.accept", m.accept)
	m.Leave = worldd.NewCommand(g, "match.leave", m.leave)
	m.Enter = worldd.NewCommand(g, "match.enter", m.enter)
	m.Report = worldd.NewServiceCommand(g, "match.report", func(tx *worldd.Tx, result Result) (struct{}, error) {
		return struct{}{}, m.Finish(tx, result)
	})
	m.Rating = worldd.NewLookup(g, "match.rating", m.ownStanding)

	g.Check(m.checkQueues)
	g.OnLeave(func(tx *worldd.Tx) error {
		m.stopWaiting(tx, tx.Account(), "left")
		return nil
	})
	g.OnFreeze(m.withdraw)
	g.OnDelete(m.withdraw)
	m.rules.AddSides(m.sideOf)
	m.rules.OnDeed(m.checkGoal)
	m.rules.OnDeed(m.followRename)
	if parties != nil {
		parties.AddKeeper(m)
		parties.OnChange(func(tx *worldd.Tx, account string) { m.stopWaiting(tx, account, "party_changed") })
	}
	return m
}

func (m *Match) declareTables(g *worldd.Game) {
	m.entries = worldd.NewTable[Entry](g, "match.entries")
	m.byTicket = worldd.NewIndex(m.entries, "by_ticket", "ticket")
	m.byMatch = worldd.NewIndex(m.entries, "by_match", "match", "team", "name")
	m.tickets = worldd.NewTable[ticket](g, "match.tickets")
	m.byArrival = worldd.NewIndex(m.tickets, "by_arrival", "queue", "check", "since")
	m.byRating = worldd.NewIndex(m.tickets, "by_rating", "queue", "check", "rating", "since")
	m.checks = worldd.NewTable[readyCheck](g, "match.checks")
	m.games = worldd.NewTable[game](g, "match.games")
	m.standings = worldd.NewTable[Standing](g, "match.ratings")

	state := worldd.Show{Fields: []string{"queue", "since", "ready", "match", "team", "ends"}}
	m.State = worldd.NewView(g, "match.state", m.entries.ByKey(), state, ownEntry)
	roster := worldd.Show{Fields: []string{"name", "team", "rating", "away"}}
	m.Roster = worldd.NewView(g, "match.roster", m.byMatch, roster, m.ownMatch)
	ratings := worldd.Show{Fields: []string{"queue", "rating", "played", "won"}}
	m.Ratings = worldd.NewView(g, "match.ratings", m.standings.ByKey(), ratings, ownStandings)
}

func ownEntry(tx *worldd.Tx, _ struct{}) (worldd.Range, error) {
	return worldd.Range{From: tx.Account(), To: tx.Account()}, nil
}

func (m *Match) ownMatch(tx *worldd.Tx, _ struct{}) (worldd.Range, error) {
	entry, _ := m.entries.Get(tx, tx.Account())
	if entry.Match == "" {
		return worldd.Range{}, worldd.Refuse("no_match", "you are not in a match")
	}
	return worldd.Range{Equal: []any{string(entry.Match)}, Limit: maxPlayers}, nil
}

// OnStart adds a hook that runs in a new match's instance, once the players are in it. It can move each team to its
// place, for example. If it refuses, the match does not start. Call OnStart while declaring.
func (m *Match) OnStart(run func(tx *worldd.Tx, match worldd.Zone) error) {
	m.starters = append(m.starters, run)
}

// EntryOf returns an account's entry, and whether the account is waiting or playing.
func (m *Match) EntryOf(tx *worldd.Tx, account string) (entry Entry, found bool) {
	return m.entries.Get(tx, account)
}

// Players returns the entries of those who are still in a match, in order of team. Each row's key is an account.
func (m *Match) Players(tx *worldd.Tx, match worldd.Zone) []worldd.Row[Entry] {
	if match == "" {
		return nil // these would be the players who wait
	}
	return m.byMatch.Page(tx, worldd.Range{Equal: []any{string(match)}, Limit: maxPlayers}).Rows
}

// Keeps implements [party.Keeper].
func (m *Match) Keeps(tx *worldd.Tx, instance worldd.Zone) bool {
	return instance != "" && m.games.Has(tx, string(instance))
}

// InstanceOf implements [party.Keeper].
func (m *Match) InstanceOf(tx *worldd.Tx, account string) worldd.Zone {
	if entry, _ := m.entries.Get(tx, account); entry.Match != "" && tx.IsOpen(entry.Match) {
		return entry.Match
	}
	return ""
}

// sideOf names the team of an account that is in a match.
func (m *Match) sideOf(tx *worldd.Tx, account string) string {
	if entry, _ := m.entries.Get(tx, account); entry.Match != "" && isPresent(tx, account, entry.Match) {
		return fmt.Sprint(entry.Match, "/", entry.Team)
	}
	return ""
}

func (m *Match) followRename(tx *worldd.Tx, account string, deed rules.Deed) error {
	if deed.Verb == "rename" && m.entries.Has(tx, account) {
		m.entries.Update(tx, account, func(entry *Entry) { entry.Name = tx.Name(account) })
	}
	return nil
}
