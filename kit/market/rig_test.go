package market_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/market"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

const manifest = `
name = "test"
currencies = {gold = {max = 100000}, gems = {}}
items = {iron_ore = {stack = 10}, sword = {}, crown = {}}
zones.town = {min = [0, 0], max = [200, 200], spawn = [10, 10]}
zones.crypt = {instance = true, min = [0, 0], max = [200, 200]}
[game.market]
kinds = ["iron_ore", "sword"]
fee_percent = 10
`

const ore = "iron_ore"

type (
	Tx     = worldd.Tx
	Player = worlddtest.Player
	none   = struct{}
)

// rig is a game with no module but the market.
type rig struct {
	kittest.Rig
	*market.Market
	game  *worldd.Game
	files fstest.MapFS
	dead  worldd.Component[bool]
	deeds worldd.Document[[]string]
}

func declare(changes ...string) *rig {
	r := &rig{files: fstest.MapFS{}}
	r.writeManifest(changes...)
	r.game = worldd.NewGameFS(r.files)
	r.Market = market.Add(r.game)
	r.dead = worldd.NewComponent[bool](r.game, "dead", worldd.ServerOnly)
	r.deeds = worldd.NewDocument[[]string](r.game, "deeds")
	rules.Of(r.game).LimitActing(func(tx *Tx, player worldd.Entity) error {
		if isDead, _ := r.dead.Get(tx, player); isDead {
			return worldd.Refuse("dead", "you are dead")
		}
		return nil
	})
	rules.Of(r.game).OnDeed(func(tx *Tx, account string, deed rules.Deed) error {
		deeds, _ := r.deeds.Get(tx, account)
		r.deeds.Set(tx, account, append(deeds, fmt.Sprint(deed)))
		return nil
	})
	return r
}

// newRig starts a world. The changes are pairs: a part of the manifest, and its replacement.
func newRig(t *testing.T, changes ...string) *rig {
	t.Parallel()
	r := declare(changes...)
	r.T = t
	r.World = worlddtest.New(t, r.game)
	return r
}

func (r *rig) writeManifest(changes ...string) {
	r.files["world.toml"] = &fstest.MapFile{Data: []byte(strings.NewReplacer(changes...).Replace(manifest))}
}

func (r *rig) deploy(changes ...string) {
	r.writeManifest(changes...)
	r.Deploy(r.game)
}

// join gives a player 1,000 gold and 30 ore.
func (r *rig) join(account string) *Player {
	p := r.Join(account)
	r.Apply(
		worldd.Mint{To: account, Currency: "gold", Amount: 1000},
		worldd.CreateItem{To: account, Kind: ore, Quantity: new(int64(30))},
	)
	return p
}

func call[A, R any](r *rig, p *Player, command worldd.Command[A, R], args A) R {
	r.T.Helper()
	return kittest.Call(r, p, command, args, "")
}

// refused checks a refusal, as in "no_order: you have no such order", and that it changes nothing.
func refused[A, R any](r *rig, p *Player, command worldd.Command[A, R], args A, want string) {
	r.T.Helper()
	before := r.Hash()
	_, err := worlddtest.Call(p, command, args)
	r.Expect(fmt.Sprint(worlddtest.Code(err), ": ", err), want)
	r.Expect(r.Hash(), before)
}

func ofOre(quantity, price goods.Number) market.Request {
	return market.Request{Kind: ore, Quantity: quantity, Price: price}
}

func (r *rig) buy(p *Player, quantity, price goods.Number) market.Ref {
	r.T.Helper()
	return market.Ref{ID: call(r, p, r.Buy, ofOre(quantity, price)).ID}
}

func (r *rig) sell(p *Player, quantity, price goods.Number) market.Ref {
	r.T.Helper()
	return market.Ref{ID: call(r, p, r.Sell, ofOre(quantity, price)).ID}
}

// has checks a player's gold and ore.
func (r *rig) has(p *Player, gold, items int64) {
	r.T.Helper()
	var got [2]int64
	r.Do(func(tx *Tx) { got = [2]int64{tx.Balance(p.Account, "gold"), tx.Count(p.Account, ore)} })
	r.Expect(got, [2]int64{gold, items})
}

// depth returns one side of the book of ore, as in "3@10 5@11".
func (r *rig) depth(viewer *Player, side market.Side) string {
	r.T.Helper()
	rows, err := worlddtest.Rows(viewer, r.Depth, market.Book{Kind: ore, Side: side})
	r.Expect(err, nil)
	var levels []string
	for _, row := range rows {
		levels = append(levels, fmt.Sprint(row.Value.Quantity, "@", row.Value.Price))
	}
	return strings.Join(levels, " ")
}

// orders returns a player's orders, as in "open left:3 items:0 money:18".
func (r *rig) orders(p *Player) string {
	r.T.Helper()
	rows, err := worlddtest.Rows(p, r.Orders, none{})
	r.Expect(err, nil)
	var orders []string
	for _, row := range rows {
		o := row.Value
		r.Expect(o.Account+row.Owner, "")
		orders = append(orders, fmt.Sprintf("%s left:%d items:%d money:%d", o.State, o.Left, o.ItemsDue, o.MoneyDue))
	}
	return strings.Join(orders, ", ")
}

func (r *rig) deedsOf(p *Player) (deeds []string) {
	r.Do(func(tx *Tx) { deeds, _ = r.deeds.Get(tx, p.Account) })
	return deeds
}

func escrow(ref market.Ref) string { return fmt.Sprint(market.House, "/order.", ref.ID) }

func (r *rig) hasEscrow(ref market.Ref) (exists bool) {
	r.Do(func(tx *Tx) { exists = tx.Exists(escrow(ref)) })
	return exists
}
