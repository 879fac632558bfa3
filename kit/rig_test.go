package kit_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/auction"
	"github.com/worlddb/worldd/kit/chat"
	"github.com/worlddb/worldd/kit/combat"
	"github.com/worlddb/worldd/kit/craft"
	"github.com/worlddb/worldd/kit/gacha"
	"github.com/worlddb/worldd/kit/gear"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/kit/mobs"
	"github.com/worlddb/worldd/kit/party"
	"github.com/worlddb/worldd/kit/portal"
	"github.com/worlddb/worldd/kit/scripting"
	"github.com/worlddb/worldd/kit/shop"
	"github.com/worlddb/worldd/kit/trade"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/worlddtest"
)

const manifest = `
name = "test"
map = "a.tmj"
currencies = {gold = {max = 1000}, dust = {}, gems = {}}
items = {sword = {}, crown = {}, ore = {stack = 20}, potion = {stack = 5}}
zones.town = {min = [0, 0], max = [200, 200], spawn = [10, 10]}
zones.crypt = {instance = true, min = [0, 0], max = [200, 200], map = "a.tmj"}
[game]
mail = {fee_percent = 2}
shops.smith = {currency = "gold", sells = {ore = 4}, buys = {ore = 1}}
recipes.sword = {takes = {ore = 3}, costs = {gold = 5}, gives = {sword = 1}}
banners.luck = {costs = {dust = 10}, pity = 7, prizes = [
	{kind = "sword", weight = 4000000000}, {kind = "crown", weight = 1, rare = true}]}
banners.even = {costs = {dust = 1}, prizes = [{kind = "sword", weight = 3}, {kind = "ore", weight = 1}]}
gear.sword = {slot = "main_hand", stats = {power = 5, luck = 2000000000}}
gear.crown = {slot = "head", stats = {health = 50, luck = 2000000000}}
potions.potion = {health = 30, cooldown = 8}
combat = {abilities = ["strike", "bolt", "sweep", "blast", "thrust", "mend"], regen_percent = 0}
mobs.wolf = {health = 30, ability = "bite", speed = 5, sight = 8, leash = 25, respawn = 10, loot = [
	{kind = "sword"}, {currency = "gold", min = 3, max = 3}, {kind = "crown", chance = 0}]}
[game.abilities]
strike = {range = 3, damage = 10, cooldown = 1}
bolt = {range = 20, damage = 20, cast = 2, mana = 60}
sweep = {shape = "cone", range = 5, degrees = 90, damage = 1}
blast = {shape = "sphere", radius = 3, damage = 1}
thrust = {shape = "box", range = 8, width = 2, damage = 1}
mend = {range = 20, heal = 15}
bite = {range = 2, damage = 25, cooldown = 1}
`

// The map has a pixel for a metre. A wall runs from 105, 95 to 105, 105, beside the wolf.
const testMap = `{"orientation": "orthogonal", "tilewidth": 1, "tileheight": 1,
	"layers": [{"type": "objectgroup", "objects": [
	{"id": 1, "type": "shop", "name": "smith", "x": 12, "y": 10},
	{"id": 2, "type": "dungeon", "x": 10, "y": 12, "properties": [{"name": "zone", "value": "crypt"}]},
	{"id": 3, "type": "spawn", "x": 100, "y": 100, "properties": [{"name": "mob", "value": "wolf"}]},
	{"id": 4, "type": "wall", "x": 105, "y": 95, "width": 1, "height": 10},
	{"id": 5, "type": "portal", "x": 30, "y": 10, "properties": [{"name": "to", "value": "far"}]},
	{"id": 6, "type": "portal", "name": "far", "x": 180, "y": 20}]}]}`

type (
	Tx     = worldd.Tx
	Player = worlddtest.Player
	none   = struct{}
)

type rig struct {
	*worlddtest.World
	t       testing.TB
	game    *worldd.Game
	mail    *mail.Mail
	trade   *trade.Trade
	auction *auction.Auction
	shop    *shop.Shop
	craft   *craft.Craft
	gacha   *gacha.Gacha
	party   *party.Party
	chat    *chat.Chat
	gear    *gear.Gear
	combat  *combat.Combat
	mobs    *mobs.Mobs
	portal  *portal.Portal
}

func declare(text string) *rig { return declareOn(text, testMap) }

func declareOn(text, tiled string) *rig {
	return declareIn(fstest.MapFS{"world.toml": {Data: []byte(text)}, "a.tmj": {Data: []byte(tiled)}})
}

func declareIn(files fstest.MapFS) *rig {
	g := worldd.NewGameFS(files)
	r := &rig{
		game:  g,
		mail:  mail.Add(g),
		trade: trade.Add(g),
		shop:  shop.Add(g),
		craft: craft.Add(g),
		party: party.Add(g),
		gear:  gear.Add(g),
	}
	r.auction = auction.Add(g, r.mail)
	r.gacha = gacha.Add(g, r.mail)
	r.chat = chat.Add(g, r.party.Group)
	r.combat = combat.Add(g, r.gear)
	r.mobs = mobs.Add(g, r.combat)
	r.portal = portal.Add(g)
	return r
}

// newRig starts a world with the whole kit. The changes are pairs: a part of the manifest, and its replacement.
func newRig(t *testing.T, changes ...string) *rig {
	t.Parallel()
	r := declare(strings.NewReplacer(changes...).Replace(manifest))
	r.t = t
	r.World = worlddtest.New(t, r.game)
	return r
}

// join gives a player its account's name in capitals, and 100 gold.
func (r *rig) join(account string) *Player {
	p := r.Join(account)
	r.do(
		worldd.ClaimName{Account: account, Name: strings.ToUpper(account)},
		worldd.Mint{To: account, Currency: "gold", Amount: 100},
	)
	return p
}

func (r *rig) do(ops ...worldd.Op) (last worldd.Result) {
	r.t.Helper()
	r.Do(func(tx *Tx) {
		for _, op := range ops {
			last = tx.Do(op)
		}
	})
	return last
}

func (r *rig) give(p *Player, kind string, n int64) goods.Lot {
	return goods.Lot{Item: goods.Number(r.do(worldd.CreateItem{To: p.Account, Kind: kind, Quantity: &n}).Item)}
}

func (r *rig) setBag(p *Player, stacks int64) {
	r.do(worldd.UpdateContainer{Holder: p.Account, Capacity: &stacks})
}

func (r *rig) place(p *Player, x, z int) {
	r.Do(func(tx *Tx) { tx.Teleport(p.Entity, space.Metres(x, 0, z)) })
}

// call runs a command as a player. It checks the code of the refusal, and that a refused command changes nothing.
func call[A, R any](r *rig, p *Player, command worldd.Command[A, R], args A, code string) R {
	r.t.Helper()
	before := r.Hash()
	result, err := worlddtest.Call(p, command, args)
	if worlddtest.Code(err) != code || err != nil && r.Hash() != before {
		r.t.Fatalf("%s %+v: got %v (%s), want %q", command.Name(), args, err, worlddtest.Code(err), code)
	}
	return result
}

func get[T any](r *rig, c worldd.Component[T], e worldd.Entity) (value T) {
	r.Do(func(tx *Tx) { value, _ = c.Get(tx, e) })
	return value
}

func (r *rig) expect(got, want any) {
	r.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.t.Fatalf("got %v, want %v", got, want)
	}
}

// has checks a bag, as in "gold:100 sword:1".
func (r *rig) has(p *Player, want string) {
	r.t.Helper()
	var all map[string]int64
	r.Do(func(tx *Tx) {
		all = tx.Balances(p.Account)
		for _, item := range tx.Items(p.Account) {
			all[item.Kind] += item.Quantity
		}
	})
	r.expect(all, "map["+want+"]")
}

func money(currency string, amount goods.Number) goods.Pick {
	return goods.Pick{Money: []goods.Money{{Currency: currency, Amount: amount}}}
}

func items(lots ...goods.Lot) goods.Pick { return goods.Pick{Items: lots} }

// fatal is a TB that ends a call with its first complaint.
type fatal struct{ *testing.T }

func (fatal) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func TestBadSettingsStopTheStart(t *testing.T) {
	for _, c := range [][3]string{
		{"buys = {ore = 1}", "buys = {ore = 5}", "smith buys ore for more than it sells it"},
		{"ore = 3", "ore = -3", "sword: ore must be 1 or more"},
		{"fee_percent = 2", "fee_percent = 101", "fee_percent is 0 to 100"},
		{", rare = true", "", "luck has pity, and no prize that is rare"},
		{`"head"`, `"hat"`, "the slot of crown"},
		{"degrees = 90, ", "", "sweep: a shape is"},
		{"chance = 0", "chance = 50", "wolf: loot has"},
		{`ability = "bite"`, `ability = "mend"`, "wolf: its ability mend needs damage"},
		{"bite = {range = 2, ", "bite = {", "wolf: its ability bite needs damage, and a range"},
		{`ability = "bite"`, `ability = "bolt"`, "wolf: its ability bolt takes 60 mana, and it has 0"},
		{"banners.even", `banners."a/b"`, "a banner's name has"},
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, c[2]) {
					t.Errorf("%s gave %s", c[1], got)
				}
			}()
			worlddtest.New(fatal{t}, declare(strings.Replace(manifest, c[0], c[1], 1)).game)
		}()
	}
}

func TestTheManualsSettingsAreSound(t *testing.T) {
	manuals, err := filepath.Glob("../docs/kit/*.md")
	text, _, _ := strings.Cut(manifest, "[game]")
	for _, manual := range manuals {
		page, readErr := os.ReadFile(manual)
		err = errors.Join(err, readErr)
		for _, block := range regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllSubmatch(page, -1) {
			text += string(block[1])
		}
	}
	r := declare(text)
	for _, declareModule := range crowdParts {
		declareModule(r)
	}
	scripting.Add(r.game, r.mail, r.combat)
	r.t, r.World = t, worlddtest.New(t, r.game)
	r.expect([]any{call(r, r.join("a"), r.gacha.Odds, gacha.Ref{Banner: "dawn"}, "").Pity, err}, "[90 <nil>]")
}

func TestTheKitUsesOnlyThePublicAPI(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{join .Imports "\n"}}`, "./...").Output()
	if err != nil || !strings.Contains(string(out), "worldd/space") {
		t.Fatal(err, string(out))
	}
	for _, path := range strings.Fields(string(out)) {
		rest, own := strings.CutPrefix(path, "github.com/worlddb/worldd/")
		if own && rest != "space" && !strings.HasPrefix(rest, "kit/") {
			t.Errorf("it imports %s", path)
		}
	}
}
