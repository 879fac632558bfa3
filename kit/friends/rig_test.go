package friends_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/friends"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

type rig struct {
	kittest.Rig
	*friends.Friends
	rules *rules.Rules
	// befriended counts each account's deeds.
	befriended worldd.Table[struct{ Count int64 }]
}

func newRig(t *testing.T, settings string) *rig {
	t.Parallel()
	g := worldd.NewGame(zones + "[game.friends]\n" + settings)
	r := &rig{Rig: kittest.Rig{T: t}, Friends: friends.Add(g), rules: rules.Of(g)}
	r.befriended = worldd.NewTable[struct{ Count int64 }](g, "befriended")
	r.rules.OnDeed(func(tx *Tx, account string, deed rules.Deed) error {
		if deed.Verb == "befriend" {
			deeds, _ := r.befriended.Get(tx, account)
			deeds.Count += deed.Count
			r.befriended.Put(tx, account, deeds)
		}
		return nil
	})
	r.World = worlddtest.New(t, g)
	return r
}

func who(p *Player) friends.Who { return friends.Who{Name: p.Account} }

func (r *rig) befriend(a, b *Player) {
	r.T.Helper()
	kittest.Call(r, a, r.Request, who(b), "")
	kittest.Call(r, b, r.Accept, who(a), "")
	worlddtest.Heard(a, r.News)
	worlddtest.Heard(b, r.News)
}

// sees checks a player's view, as in "B:friend:true C:sent:false". It also checks that the view gives no account away.
func (r *rig) sees(p *Player, want string) {
	r.T.Helper()
	rows, err := worlddtest.Rows(p, r.List, none{})
	r.Expect(err, nil)
	var lines []string
	for _, row := range rows {
		r.Expect(row.Key+row.Owner+row.Value.Player, "")
		lines = append(lines, fmt.Sprint(row.Value.Name, ":", row.Value.State, ":", row.Value.Online))
	}
	r.Expect(strings.Join(lines, " "), want)
}

func (r *rig) hears(p *Player, want string) {
	r.T.Helper()
	r.Expect(worlddtest.Heard(p, r.News), "["+want+"]")
}

const zones = `
name = "test"
zones.town = {min = [0, 0], max = [200, 200], spawn = [10, 10]}
zones.crypt = {instance = true, min = [0, 0], max = [200, 200]}
`

type (
	Tx     = worldd.Tx
	Player = worlddtest.Player
	none   = struct{}
)
