// Package gear lets players wear items that add to their stats.
package gear

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/rules"
)

// Container is the name of the container that holds what an account wears. Items in it are out of reach of trades, mail
// and shops.
const Container = "gear"

var slots = []string{"head", "neck", "chest", "hands", "legs", "feet", "ring", "main_hand", "off_hand"}

// Stats maps the names of stats, such as "power", to what a piece of gear adds to each.
type Stats map[string]int32

// pieces is the table [game.gear]: the kinds of item that can be worn.
type pieces map[string]piece

type piece struct {
	Slot  string `json:"slot"`
	Stats Stats  `json:"stats"`
}

func (all pieces) Check() error {
	for _, kind := range slices.Sorted(maps.Keys(all)) {
		if !slices.Contains(slots, all[kind].Slot) {
			return fmt.Errorf("the slot of %s must be one of %s", kind, strings.Join(slots, ", "))
		}
	}
	return nil
}

// Ref names an item by its id.
type Ref struct {
	Item goods.Number `json:"item"`
}

func (r Ref) names(item worldd.Item) bool { return goods.Number(item.ID) == r.Item }

// Gear is the gear module, which [Add] returns.
type Gear struct {
	// Equip ("gear.equip") puts on an item from the caller's bag, and returns whatever was in its slot to the bag.
	// Unequip ("gear.unequip") takes an item off.
	Equip, Unequip worldd.Command[Ref, struct{}]
	// Worn ("gear") is the component with the kinds of item that a player wears, so that clients can draw them.
	Worn worldd.Component[[]string]

	pieces worldd.Settings[pieces]
	rules  *rules.Rules
}

// Add declares the module on a game. Its settings are the manifest's tables [game.gear.KIND].
func Add(g *worldd.Game) *Gear {
	gear := &Gear{rules: rules.Of(g)}
	gear.pieces = worldd.NewSettings(g, "gear", pieces{})
	gear.Worn = worldd.NewComponent[[]string](g, "gear", worldd.Nearby)
	gear.Equip = worldd.NewCommand(g, "gear.equip", gear.equip)
	gear.Unequip = worldd.NewCommand(g, "gear.unequip", gear.unequip)
	g.Check(gear.checkManifest)
	g.OnJoin(gear.updateWorn)
	return gear
}

func (g *Gear) checkManifest(m worldd.Manifest) error {
	return goods.CheckEach("gear", g.pieces.In(m), func(kind string, _ piece) error { return goods.CheckItems(m, kind) })
}

func gearHolder(account string) string { return account + "/" + Container }

func worn(tx *worldd.Tx, account string) []worldd.Item {
	if !tx.Exists(gearHolder(account)) {
		return nil
	}
	return tx.Items(gearHolder(account))
}

// updateWorn sets the caller's Worn component from its gear container.
func (g *Gear) updateWorn(tx *worldd.Tx) error {
	var kinds []string
	for _, item := range worn(tx, tx.Account()) {
		kinds = append(kinds, item.Kind)
	}
	g.Worn.Set(tx, tx.Player(), kinds)
	return nil
}

func (g *Gear) equip(tx *worldd.Tx, ref Ref) (none struct{}, _ error) {
	if err := g.rules.CheckCanAct(tx); err != nil {
		return none, err
	}
	account := tx.Account()
	bag := tx.Items(account)
	i := slices.IndexFunc(bag, ref.names)
	if i < 0 {
		return none, worldd.Refuse("missing", "that item is not in your bag")
	}
	slot := g.pieces.Get(tx)[bag[i].Kind].Slot
	if slot == "" {
		return none, worldd.Refuse("not_gear", "the %s cannot be worn", g.rules.Title(tx, bag[i].Kind))
	}
	if err := goods.Receive(tx, func() error { return g.swap(tx, bag[i], slot) }); err != nil {
		return none, err
	}
	g.rules.Did(tx, account, rules.Deed{Verb: "equip", What: bag[i].Kind, Count: 1})
	return none, nil
}

// swap puts one item of a stack in the caller's bag into a slot, and returns what was there to the bag.
func (g *Gear) swap(tx *worldd.Tx, stack worldd.Item, slot string) error {
	account := tx.Account()
	tx.Do(worldd.CreateContainer{Holder: gearHolder(account), IfMissing: true})
	before := worn(tx, account)
	// The new piece moves first, since that can make room on its stack for the old one.
	tx.Do(worldd.MoveItem{From: account, To: gearHolder(account), Item: stack.ID, Quantity: new(int64(1)), Slot: slot})
	for _, old := range before {
		// The manifest may have given a piece another slot since it was put on.
		if old.Slot == slot || g.pieces.Get(tx)[old.Kind].Slot == slot {
			tx.Do(worldd.MoveItem{From: gearHolder(account), To: account, Item: old.ID, TopUp: true})
		}
	}
	return g.updateWorn(tx)
}

func (g *Gear) unequip(tx *worldd.Tx, ref Ref) (none struct{}, _ error) {
	if err := g.rules.CheckCanAct(tx); err != nil {
		return none, err
	}
	account := tx.Account()
	err := goods.Receive(tx, func() error {
		tx.Do(worldd.MoveItem{From: gearHolder(account), To: account, Item: worldd.ItemID(ref.Item), TopUp: true})
		return g.updateWorn(tx)
	})
	isWorn := slices.ContainsFunc(worn(tx, account), ref.names)
	if refusal, isRefusal := errors.AsType[*worldd.Refusal](err); isRefusal && !isWorn {
		refusal.Message = "you are not wearing that item"
	}
	return none, err
}

// Total returns base plus all that an entity's gear adds to a stat. Only players have gear. The result stops at the
// limits of an int32, and does not depend on the order in which the pieces were put on.
func (g *Gear) Total(tx *worldd.Tx, e worldd.Entity, stat string, base int32) int32 {
	sum := int64(base)
	if account, _ := tx.Owner(e); account != "" {
		tx.AsWorld(func() {
			for _, item := range worn(tx, account) {
				sum += int64(g.pieces.Get(tx)[item.Kind].Stats[stat])
			}
		})
	}
	return int32(min(max(sum, math.MinInt32), math.MaxInt32))
}
