package match_test

import (
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/match"
	"github.com/worlddb/worldd/kit/party"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

const manifest = `
name = "test"
map = "a.tmj"
zones.town = {min = [0, 0], max = [50, 50], spawn = [10, 10]}
zones.crypt = {instance = true, min = [0, 0], max = [50, 50]}
zones.new = {instance = true, min = [0, 0], max = [50, 50], assets = 2}
[game.match]
away_seconds = 20
[game.match.queues]
duel = {template = "crypt", teams = 2, team_size = 1}
asking = {template = "crypt", teams = 2, team_size = 1, ready_seconds = 10}
pairs = {template = "crypt", teams = 2, team_size = 2}
raid = {template = "crypt", teams = 1, team_size = 2, goal = {verb = "kill", what = "king"}}
new = {template = "new", teams = 2, team_size = 1}
`

const tiled = `{"orientation": "orthogonal", "tilewidth": 1, "tileheight": 1,
	"layers": [{"type": "objectgroup", "objects": [
	{"id": 1, "type": "dungeon", "x": 10, "y": 12, "properties": [{"name": "zone", "value": "crypt"}]}]}]}`

type (
	Tx     = worldd.Tx
	Player = worlddtest.Player
	none   = struct{}
)

type rig struct {
	kittest.Rig
	game     *worldd.Game
	files    fstest.MapFS
	match    *match.Match
	party    *party.Party
	rules    *rules.Rules
	fighting map[worldd.Entity]bool
	deeds    []string
	starts   int
	kept     string // an account that lingers after its logout
	block    string // such as "a blocks b"
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{Rig: kittest.Rig{T: t}, fighting: map[worldd.Entity]bool{}}
	r.files = fstest.MapFS{"world.toml": {Data: []byte(manifest)}, "a.tmj": {Data: []byte(tiled)}}
	r.game = worldd.NewGameFS(r.files)
	r.party = party.Add(r.game)
	r.match = match.Add(r.game, r.party)
	r.match.OnStart(func(tx *Tx, instance worldd.Zone) error {
		r.Expect(tx.Zone(), string(instance))
		r.starts++
		return nil
	})
	r.rules = rules.Of(r.game)
	r.game.KeepInWorld(func(tx *Tx) bool { return tx.Account() == r.kept })
	r.rules.AddDeed("kill", func(_ worldd.Manifest, what string) bool { return what == "king" })
	r.rules.AddBlocking(func(_ *Tx, blocker, blocked string) bool { return r.block == blocker+" blocks "+blocked })
	r.rules.LimitTravel(func(_ *Tx, e worldd.Entity) error {
		if r.fighting[e] {
			return worldd.Refuse("in_fight", "no")
		}
		return nil
	})
	r.rules.OnDeed(func(_ *Tx, account string, deed rules.Deed) error {
		if deed.Verb == "match" || deed.Verb == "win" {
			r.deeds = append(r.deeds, account+":"+deed.Verb)
		}
		return nil
	})
	r.World = worlddtest.New(t, r.game)
	return r
}

// deploy changes the manifest. The changes are pairs: a part of it, and its replacement.
func (r *rig) deploy(changes ...string) {
	r.files["world.toml"] = &fstest.MapFile{Data: []byte(strings.NewReplacer(changes...).Replace(manifest))}
	r.Deploy(r.game)
}

func (r *rig) join(account string) *Player {
	p := r.Join(account)
	r.Apply(worldd.ClaimName{Account: account, Name: account})
	return p
}

func (r *rig) queue(name string, players ...*Player) {
	r.T.Helper()
	for _, p := range players {
		kittest.Call(r, p, r.match.Join, match.Ref{Queue: name}, "")
	}
}

func (r *rig) recruit(host, guest *Player) {
	kittest.Call(r, host, r.party.Invite, party.Who{Name: guest.Account}, "")
	kittest.Call(r, guest, r.party.Accept, party.Who{Name: host.Account}, "")
}

// wait lets some seconds pass, one at a time and with a tick in each.
func (r *rig) wait(seconds int) {
	for range seconds {
		r.Skip(time.Second)
		r.Step(1)
	}
}

// play starts a match of the players a and b.
func (r *rig) play(queue string) (a, b *Player) {
	a = r.join("a")
	b = r.join("b")
	r.queue(queue, a, b)
	r.wait(1)
	return a, b
}

// state returns what a player sees of its entry.
func (r *rig) state(p *Player) match.Entry {
	rows, err := worlddtest.Rows(p, r.match.State, none{})
	r.Expect(err, "<nil>")
	if len(rows) == 0 {
		return match.Entry{}
	}
	r.Expect(len(rows), "1")
	return rows[0].Value
}

// reportWinner reports, as a service, that a player's team has won.
func (r *rig) reportWinner(p *Player) match.Result {
	r.T.Helper()
	result := match.Result{Match: r.state(p).Match, Winner: r.state(p).Team}
	r.report(result, "")
	return result
}

func (r *rig) report(result match.Result, code string) {
	r.T.Helper()
	_, err := worlddtest.CallAs(r.World, "", r.match.Report, result)
	r.Expect(worlddtest.Code(err), code)
}

// ratings returns those of the players a and b.
func (r *rig) ratings(queue string) (all []int64) {
	for _, account := range []string{"a", "b"} {
		r.Do(func(tx *Tx) { all = append(all, r.match.StandingOf(tx, account, queue).Rating) })
	}
	return all
}

func (r *rig) zoneOf(p *Player) (zone worldd.Zone) {
	r.Do(func(tx *Tx) { zone = tx.ZoneOf(p.Entity) })
	return zone
}
