// Package boards keeps leaderboards, with seasons that reset on a schedule and pay rewards by rank.
//
// A board has one running season. Ending a season only starts the next, so it takes the same short time however many
// have played. A timer then takes the old season's scores off the top, a few at a time. A score is deleted in the
// transaction that pays for it, so nobody can be paid twice, and nobody is missed.
//
// Scores are rows with a copy of the player's name, so reading a board wakes no account.
package boards

import (
	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/kit/rules"
)

// The arguments of the commands, the queries and the view.
type (
	// Ref names a board.
	Ref struct {
		Board string `json:"board"`
	}
	// Entry is some points for a board.
	Entry struct {
		Board  string       `json:"board"`
		Points goods.Number `json:"points"`
	}
	// Removal names an account whose scores are to be taken off a board.
	Removal struct {
		Board   string `json:"board"`
		Account string `json:"account"`
	}
	// SeasonRef names a season of a board by its number.
	SeasonRef struct {
		Board  string `json:"board"`
		Season int64  `json:"season"`
	}
)

// Boards is the leaderboard module, which [Add] returns. A game's own handlers give points with [Boards.Score].
type Boards struct {
	// Submit ("boards.submit") gives points to the account that a service calls for, and returns its score.
	Submit worldd.Command[Entry, goods.Number]
	// Remove ("boards.remove") lets a service take an account off a board, also in seasons that have not paid it yet.
	Remove worldd.Command[Removal, struct{}]
	// EndSeason ("boards.end_season") lets a service end the running season now. The season pays as usual.
	EndSeason worldd.Command[SeasonRef, struct{}]

	// List ("boards.list") returns the boards of the manifest.
	List worldd.Lookup[struct{}, []Heading]
	// Rank ("boards.rank") returns the running season, and the caller's place in it.
	Rank worldd.Lookup[Ref, Standing]
	// Around ("boards.around") returns the caller's line with its neighbours, or no lines if the caller has no score.
	Around worldd.Lookup[Ref, []Line]
	// Friends ("boards.friends") ranks the caller among its friends. See [Boards.UseFriends].
	Friends worldd.Lookup[Ref, []Line]
	// Last ("boards.last") returns the record of the last season.
	Last worldd.Lookup[Ref, Record]
	// Top ("boards.top") shows the names and points of the running season's best players.
	Top worldd.View[Ref, Score]

	mail      *mail.Mail
	rules     *rules.Rules
	friendsOf func(tx *worldd.Tx, account string) []string
	settings  worldd.Settings[settings]
	store
	endTimer, payTimer worldd.Timer[Ref]
}

// Add declares the module on a game. It pays rewards through the mail module m. Its settings are the manifest's tables
// [game.boards.NAME].
func Add(g *worldd.Game, m *mail.Mail) *Boards {
	b := &Boards{mail: m, rules: rules.Of(g), settings: worldd.NewSettings(g, "boards", settings{}), store: newStore(g)}
	b.Submit = worldd.NewServiceCommand(g, "boards.submit", b.submit)
	b.Remove = worldd.NewServiceCommand(g, "boards.remove", b.remove)
	b.EndSeason = worldd.NewServiceCommand(g, "boards.end_season", b.endNow)
	b.List = worldd.NewLookup(g, "boards.list", b.list)
	b.Rank = worldd.NewLookup(g, "boards.rank", b.rank)
	b.Around = worldd.NewLookup(g, "boards.around", b.around)
	b.Friends = worldd.NewLookup(g, "boards.friends", b.amongFriends)
	b.Last = worldd.NewLookup(g, "boards.last", b.last)
	shown := worldd.Show{Fields: []string{"name", "points"}, Rank: true}
	b.Top = worldd.NewView(g, "boards.top", b.ranking, shown, b.top)
	b.endTimer = worldd.NewWorldTimer(g, "boards.end", b.endIfDue)
	b.payTimer = worldd.NewWorldTimer(g, "boards.pay", b.payStep)
	b.rules.OnDeed(b.countDeed)
	g.OnJoin(b.welcome)
	g.Check(b.checkManifest)
	return b
}

// UseFriends says who an account's friends are, for the query boards.friends. Call it while declaring. Without it,
// nobody has friends. The function only reads, as the method Of of the friends module does.
func (b *Boards) UseFriends(friendsOf func(tx *worldd.Tx, account string) []string) {
	b.friendsOf = friendsOf
}
