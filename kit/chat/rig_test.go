package chat_test

import (
	"slices"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/chat"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

type rig struct {
	kittest.Rig
	*chat.Chat
	game *worldd.Game
}

// declare makes a game in which all players are in one party. The accounts a, b and c are in a club, which has the
// channels "club" and "board".
func declare(t *testing.T, settings string) *rig {
	g := worldd.NewGame(zones + "[game.chat]\n" + settings)
	r := &rig{Rig: kittest.Rig{T: t}, game: g, Chat: chat.Add(g, func(*Tx, worldd.Entity) string { return "all" })}
	g.OnJoin(func(tx *Tx) error {
		tx.JoinGroup(tx.Player(), "all")
		return nil
	})
	for _, channel := range []string{"club", "board"} {
		r.AddChannel(channel, func(tx *Tx) (string, []string, error) {
			members := []string{"a", "b", "c"}
			if !slices.Contains(members, tx.Account()) {
				return "", nil, worldd.Refuse("no_club", "join the club first")
			}
			return "a", members, nil // a room may be named like an account
		})
	}
	return r
}

// newRig starts a world that has only chat.
func newRig(t *testing.T, settings string) *rig {
	t.Parallel()
	r := declare(t, settings)
	r.World = worlddtest.New(t, r.game)
	return r
}

// say sends a line, and lets the speaker's credit come back.
func (r *rig) say(p *Player, channel, to, text string) {
	r.T.Helper()
	kittest.Call(r, p, r.Send, chat.Draft{Channel: channel, To: to, Text: text}, "")
	r.Skip(5 * time.Second)
}

// listeners returns the accounts that have heard a line, once for each line.
func (r *rig) listeners(players ...*Player) (accounts []string) {
	for _, p := range players {
		for range worlddtest.Heard(p, r.Line) {
			accounts = append(accounts, p.Account)
		}
	}
	return accounts
}

// history returns the lines on all the pages of a search, as in "A>B:hi".
func (r *rig) history(p *Player, search chat.Search) (lines []string) {
	r.T.Helper()
	for {
		page, err := worlddtest.Ask(p, r.History, search)
		r.Expect(err, nil)
		for _, line := range page.Lines {
			lines = append(lines, line.From+">"+line.To+":"+line.Text)
		}
		if page.Next == 0 {
			return lines
		}
		search.Before = page.Next
	}
}

const zones = `
name = "test"
zones.town = {min = [0, 0], max = [200, 200], spawn = [10, 10]}
zones.crypt = {instance = true, min = [0, 0], max = [200, 200]}
`

type (
	Tx     = worldd.Tx
	Player = worlddtest.Player
)
