package guilds_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/chat"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/guilds"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

const manifest = `
name = "test"
currencies = {gold = {max = 5000}, gems = {}}
items = {steel_sword = {}, ore = {stack = 20}}
zones.town = {min = [0, 0], max = [200, 200]}
zones.crypt = {instance = true, min = [0, 0], max = [200, 200]}
[game.guilds]
cost = {gold = 50}
max_members = 6
bank_stacks = 3
log_entries = 4
probation_hours = 24
together = {money = {gold = 150}, items = 30}
[game.guilds.ranks]
officer = {level = 30, may = ["deposit", "invite", "kick", "promote"], money = {gold = 100}, items = 10}
veteran = {level = 20, may = ["deposit", "kick", "promote"], money = {gold = 40}}
recruit = {level = 10}
`

const day = 24 * time.Hour

type (
	Tx     = worldd.Tx
	Player = worlddtest.Player
	none   = struct{}
)

// rig is a world with guilds. In place of other modules, it has maps that say who is dead and who has blocked whom.
type rig struct {
	kittest.Rig
	*guilds.Guilds
	files  fstest.MapFS
	game   *worldd.Game
	chat   *chat.Chat
	dead   map[worldd.Entity]bool
	blocks map[[2]string]bool
	deeds  worldd.Table[deeds]
}

type deeds struct{ Count int64 }

func declare(t *testing.T, hasChat bool, changes ...string) *rig {
	r := &rig{Rig: kittest.Rig{T: t}, files: fstest.MapFS{}, dead: map[worldd.Entity]bool{}, blocks: map[[2]string]bool{}}
	r.writeManifest(changes...)
	r.game = worldd.NewGameFS(r.files)
	if hasChat {
		r.chat = chat.Add(r.game, nil)
	}
	r.Guilds = guilds.Add(r.game, r.chat)
	r.deeds = worldd.NewTable[deeds](r.game, "deeds")

	common := rules.Of(r.game)
	common.AddBlocking(func(_ *Tx, blocker, blocked string) bool { return r.blocks[[2]string{blocker, blocked}] })
	common.LimitActing(func(_ *Tx, player worldd.Entity) error {
		if r.dead[player] {
			return worldd.Refuse("dead", "you are dead")
		}
		return nil
	})
	common.OnDeed(func(tx *Tx, account string, deed rules.Deed) error {
		key := account + " " + deed.Verb
		sum, _ := r.deeds.Get(tx, key)
		r.deeds.Put(tx, key, deeds{Count: sum.Count + deed.Count})
		return nil
	})
	return r
}

// writeManifest takes pairs: a part of the manifest, and its replacement.
func (r *rig) writeManifest(changes ...string) {
	r.files["world.toml"] = &fstest.MapFile{Data: []byte(strings.NewReplacer(changes...).Replace(manifest))}
}

func (r *rig) start(t *testing.T) *rig {
	t.Parallel()
	r.World = worlddtest.New(r.T, r.game)
	return r
}

func newRig(t *testing.T, changes ...string) *rig { return declare(t, false, changes...).start(t) }

func (r *rig) deploy(changes ...string) {
	r.writeManifest(changes...)
	r.Deploy(r.game)
}

// join returns a player with 1,000 gold. Its account is "id-" and its name.
func (r *rig) join(name string) *Player {
	p := r.Join("id-" + name)
	r.Apply(worldd.ClaimName{Account: p.Account, Name: name}, worldd.Mint{To: p.Account, Currency: "gold", Amount: 1000})
	return p
}

func (r *rig) founder(name, guild string) *Player {
	r.T.Helper()
	p := r.join(name)
	kittest.Call(r, p, r.Found, guilds.Founding{Name: guild}, "")
	return p
}

func (r *rig) invite(from *Player, name string) guilds.Ref {
	r.T.Helper()
	return guilds.Ref{Invitation: kittest.Call(r, from, r.Invite, guilds.Invitee{Name: name}, "")}
}

// enrol has a member bring in a new player, and give it a rank unless that is "recruit".
func (r *rig) enrol(by *Player, name, rank string) *Player {
	r.T.Helper()
	p := r.join(name)
	kittest.Call(r, p, r.Accept, r.invite(by, name), "")
	if rank != "recruit" {
		r.setRank(by, p, rank, "")
	}
	return p
}

func (r *rig) target(p *Player) guilds.Target {
	r.T.Helper()
	return guilds.Target{Member: goods.Number(rows(r, p, r.Membership)[0].Number)}
}

func (r *rig) setRank(by, p *Player, rank, code string) {
	r.T.Helper()
	kittest.Call(r, by, r.SetRank, guilds.Appointment{Member: r.target(p).Member, Rank: rank}, code)
}

func (r *rig) give(p *Player, kind string, quantity int64, attrs any) worldd.ItemID {
	return r.Apply(worldd.CreateItem{To: p.Account, Kind: kind, Quantity: &quantity, Attrs: attrs}).Item
}

func ask[A, R any](r *rig, p *Player, query worldd.Lookup[A, R], args A) R {
	r.T.Helper()
	result, err := worlddtest.Ask(p, query, args)
	r.Expect(err, nil)
	return result
}

// rows returns what a view shows, and checks that it shows no account's id.
func rows[T any](r *rig, p *Player, view worldd.View[none, T]) (values []T) {
	r.T.Helper()
	all, err := worlddtest.Rows(p, view, none{})
	if err != nil || strings.Contains(fmt.Sprint(all), "id-") {
		r.T.Fatalf("%s: %v, %v", view.Name(), all, err)
	}
	for _, row := range all {
		values = append(values, row.Value)
	}
	return values
}

// expectLines checks some values, each of which describe turns into words.
func expectLines[T any](r *rig, values []T, describe func(T) []any, want string) {
	r.T.Helper()
	var lines []string
	for _, value := range values {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(describe(value)...)), " "))
	}
	r.Expect(strings.Join(lines, ", "), want)
}

func (r *rig) expectRoster(p *Player, want string) {
	r.T.Helper()
	expectLines(r, rows(r, p, r.Roster), func(m guilds.Member) []any { return []any{m.Name, m.Rank} }, want)
}

func (r *rig) expectLog(p *Player, want string) {
	r.T.Helper()
	describe := func(e guilds.Entry) []any {
		if e.Count == 0 {
			return []any{e.Name, e.Action, e.What}
		}
		return []any{e.Name, e.Action, e.Count, e.What}
	}
	expectLines(r, rows(r, p, r.Log), describe, want)
}

// expectNews checks what a player has been told since the last check.
func (r *rig) expectNews(p *Player, want string) {
	r.T.Helper()
	describe := func(n guilds.News) []any { return []any{n.Event, n.Name, n.Rank} }
	expectLines(r, worlddtest.Heard(p, r.News), describe, want)
}

func (r *rig) bankOf(p *Player) string { return guilds.BankOf(rows(r, p, r.Own)[0].Number) }

func gold(amount goods.Number) goods.Pick {
	return goods.Pick{Money: []goods.Money{{Currency: "gold", Amount: amount}}}
}

func some(item worldd.ItemID, quantity goods.Number) goods.Pick {
	return goods.Pick{Items: []goods.Lot{{Item: goods.Number(item), Quantity: &quantity}}}
}
