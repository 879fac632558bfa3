package party_test

import (
	"testing"
	"testing/fstest"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/party"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

const manifest = `
name = "test"
map = "a.tmj"
zones.town = {min = [0, 0], max = [50, 50], spawn = [10, 10]}
zones.crypt = {instance = true, min = [0, 0], max = [50, 50]}
`

// The map has a door beside the spawn point, and a wall to the east of both.
const tiled = `{"orientation": "orthogonal", "tilewidth": 1, "tileheight": 1,
	"layers": [{"type": "objectgroup", "objects": [
	{"id": 1, "type": "dungeon", "x": 10, "y": 12, "properties": [{"name": "zone", "value": "crypt"}]},
	{"id": 2, "type": "wall", "x": 14, "y": 0, "width": 1, "height": 50}]}]}`

type (
	Tx     = worldd.Tx
	Player = worlddtest.Player
	none   = struct{}
)

// rig is a game with only this module. Its maps stand in for the modules that add rules.
type rig struct {
	kittest.Rig
	*party.Party
	rules          *rules.Rules
	dead, fighting map[worldd.Entity]bool
	blocks         map[[2]string]bool
	deeds          []string
}

func refuseIf(players map[worldd.Entity]bool, code string) func(*Tx, worldd.Entity) error {
	return func(_ *Tx, e worldd.Entity) error {
		if players[e] {
			return worldd.Refuse(code, "no")
		}
		return nil
	}
}

func newRig(t *testing.T) (r *rig, a, b, c *Player) {
	t.Parallel()
	g := worldd.NewGameFS(fstest.MapFS{"world.toml": {Data: []byte(manifest)}, "a.tmj": {Data: []byte(tiled)}})
	r = &rig{Party: party.Add(g), Rig: kittest.Rig{T: t}, rules: rules.Of(g), blocks: map[[2]string]bool{}}
	r.dead = map[worldd.Entity]bool{}
	r.fighting = map[worldd.Entity]bool{}
	r.rules.LimitActing(refuseIf(r.dead, "dead"))
	r.rules.LimitTravel(refuseIf(r.fighting, "in_fight"))
	r.rules.AddBlocking(func(_ *Tx, blocker, blocked string) bool { return r.blocks[[2]string{blocker, blocked}] })
	r.rules.OnDeed(func(_ *Tx, account string, deed rules.Deed) error {
		r.deeds = append(r.deeds, account+":"+deed.Verb+deed.What)
		return nil
	})
	r.World = worlddtest.New(t, g)
	return r, r.join("a"), r.join("b"), r.join("c")
}

func (r *rig) join(account string) *Player {
	p := r.Join(account)
	r.Apply(worldd.ClaimName{Account: account, Name: account})
	return p
}

func who(p *Player) party.Who { return party.Who{Name: p.Account} }

func (r *rig) recruit(host *Player, guests ...*Player) {
	r.T.Helper()
	for _, guest := range guests {
		kittest.Call(r, host, r.Invite, who(guest), "")
		kittest.Call(r, guest, r.Accept, who(host), "")
	}
}

func (r *rig) roster(p *Player) (names []string) {
	rows, err := worlddtest.Rows(p, r.Roster, none{})
	r.Expect(err, "<nil>")
	for _, row := range rows {
		r.Expect(row.Key+row.Owner, "")
		if row.Value.Away {
			row.Value.Name += "(away)"
		}
		names = append(names, row.Value.Name)
	}
	return names
}

func (r *rig) zoneOf(p *Player) (zone worldd.Zone) {
	r.Do(func(tx *Tx) { zone = tx.ZoneOf(p.Entity) })
	return zone
}

func TestAMemberComesBackToTheSamePartyAndInstance(t *testing.T) {
	r, a, b, c := newRig(t)
	r.recruit(a, b)
	kittest.Call(r, a, r.Enter, none{}, "")
	kittest.Call(r, b, r.Enter, none{}, "")
	a.Leave()
	r.Hibernate("a")
	r.Skip(4 * time.Minute)
	r.Step(2)
	r.Expect(r.roster(b), "[a(away) b]")
	r.Expect(worlddtest.Heard(b, r.News), "[{b joined} {a away}]")
	r.recruit(b, c) // b leads meanwhile
	r.Crash()

	a, err := r.TryJoin("a", "another", 0)
	r.Expect(err, "<nil>")
	kittest.Call(r, a, r.Enter, none{}, "")
	r.Expect(r.zoneOf(a), string(r.zoneOf(b)))
	r.Skip(time.Hour)
	r.Expect(r.roster(c), "[a b c]")
	kittest.Call(r, b, r.Kick, who(c), "not_leader")
}

func TestASeatEnds(t *testing.T) {
	for name, end := range map[string]func(r *rig, a *Player){
		"timeout":  func(r *rig, _ *Player) { r.Skip(5 * time.Minute) },
		"kick":     func(r *rig, a *Player) { kittest.Call(r, a, r.Kick, party.Who{Name: "b"}, "") },
		"freezing": func(r *rig, _ *Player) { r.Apply(worldd.Freeze{Account: "b"}) },
		"deletion": func(r *rig, _ *Player) { r.Apply(worldd.DeleteAccount{Account: "b"}) },
	} {
		t.Run(name, func(t *testing.T) {
			r, a, b, c := newRig(t)
			r.recruit(a, b)
			b.Leave()
			r.Hibernate("b")
			end(r, a)
			r.Expect(r.roster(a), "[]")
			r.Expect(len(worlddtest.Heard(a, r.News)), "3")
			r.recruit(c, a)
			r.Skip(time.Hour)
			r.Expect(r.roster(a), "[c a]")
		})
	}
}

func TestAPartyOfRelease1KeepsItsMembersAndLeader(t *testing.T) {
	r, a, b, c := newRig(t)
	r.Do(func(tx *Tx) {
		for _, p := range []*Player{a, b, c} {
			tx.JoinGroup(p.Entity, "party.2.9")
			r.Member.Set(tx, p.Entity, party.Member{Group: "party.2.9", Leader: b.Entity})
		}
	})
	c.Leave()
	r.Expect(r.roster(a), "[b a c(away)]")
	kittest.Call(r, b, r.Kick, who(a), "")
	r.Expect(r.roster(r.Join("c")), "[b c]")
}

func TestEveryInvitationArrivesAndEveryAnswerIsTold(t *testing.T) {
	r, a, b, c := newRig(t)
	kittest.Call(r, a, r.Invite, who(b), "")
	kittest.Call(r, b, r.Decline, who(a), "")
	r.Expect(worlddtest.Heard(a, r.Declined), "[{b}]")
	kittest.Call(r, b, r.Accept, who(a), "not_invited")
	kittest.Call(r, b, r.Decline, who(a), "not_invited")

	kittest.Call(r, a, r.Invite, who(b), "")
	kittest.Call(r, a, r.Cancel, who(b), "")
	r.Expect(worlddtest.Heard(b, r.Cancelled), "[{a}]")
	kittest.Call(r, b, r.Accept, who(a), "not_invited")
	kittest.Call(r, a, r.Cancel, who(b), "not_invited")

	kittest.Call(r, a, r.Invite, who(b), "")
	r.Apply(worldd.ClaimName{Account: "a", Name: "Ann"})
	kittest.Call(r, a, r.Invite, who(b), "")
	r.Expect(worlddtest.Heard(b, r.Invited), "[{a} {a} {a} {Ann}]")
	kittest.Call(r, b, r.Accept, party.Who{Name: "Ann"}, "")
	kittest.Call(r, a, r.Invite, who(b), "in_party")
	r.Do(func(tx *Tx) {
		tx.Do(worldd.ClaimName{Account: "b", Name: "Bob"})
		r.rules.Did(tx, "b", rules.Deed{Verb: "rename", Count: 1})
	})
	r.Expect(r.roster(a), "[Ann Bob]")

	for range 16 {
		kittest.Call(r, a, r.Invite, who(c), "")
	}
	kittest.Call(r, a, r.Invite, who(c), "too_fast")
	a.Leave()
	r.Expect(worlddtest.Heard(c, r.Cancelled), "[{Ann}]")
}

func TestABlockStopsAnInvitation(t *testing.T) {
	r, a, b, _ := newRig(t)
	kittest.Call(r, a, r.Invite, who(b), "")
	r.blocks[[2]string{"a", "b"}] = true
	kittest.Call(r, b, r.Accept, who(a), "blocked")
	kittest.Call(r, b, r.Invite, who(a), "blocked")
	kittest.Call(r, a, r.Invite, who(b), "blocked")
}

func TestADoorIsNoEscapeAndCountsOnce(t *testing.T) {
	r, a, b, c := newRig(t)
	r.Do(func(tx *Tx) { tx.Teleport(c.Entity, space.Metres(17, 0, 12)) })
	kittest.Call(r, c, r.Enter, none{}, "too_far")
	r.dead[a.Entity] = true
	kittest.Call(r, a, r.Enter, none{}, "dead")
	clear(r.dead)

	r.recruit(a, b)
	kittest.Call(r, a, r.Enter, none{}, "")
	kittest.Call(r, b, r.Enter, none{}, "")
	kittest.Call(r, b, r.Exit, none{}, "")
	kittest.Call(r, b, r.Enter, none{}, "")
	r.Expect(r.deeds, "[a:join_party b:join_party a:entercrypt b:entercrypt]")

	r.fighting[b.Entity] = true
	kittest.Call(r, b, r.Exit, none{}, "in_fight")
	kittest.Call(r, b, r.Leave, none{}, "in_fight")
	kittest.Call(r, a, r.Kick, who(b), "in_fight")
	r.dead[b.Entity] = true
	kittest.Call(r, a, r.Kick, who(b), "")
	r.Expect(r.zoneOf(b), "town")
}
