// Package gear lets an account wear items, which give it stats.
package gear

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// Container is the account's that has what it wears. There it is out of reach of trades, mail and shops.
const Container = "gear"

var slots = []string{"head", "neck", "chest", "hands", "legs", "feet", "ring", "main_hand", "off_hand"}

// Stats are by name, such as "power".
type Stats map[string]int32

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

// Ref names an item.
type Ref struct {
	Item goods.Number `json:"item"`
}

// Gear is the module.
type Gear struct {
	Equip, Unequip worldd.Command[Ref, struct{}]
	// Worn has the kinds, for others to draw.
	Worn worldd.Component[[]string]

	pieces worldd.Settings[pieces]
}

// Add declares the module, with the settings [game.gear.KIND].
func Add(g *worldd.Game) *Gear {
	m := &Gear{pieces: worldd.NewSettings(g, "gear", pieces{}), Worn: worldd.NewComponent[[]string](g, "gear", worldd.Nearby)}
	m.Equip = worldd.NewCommand(g, "gear.equip", m.equip)
	m.Unequip = worldd.NewCommand(g, "gear.unequip", func(tx *worldd.Tx, r Ref) (none struct{}, _ error) {
		tx.Do(worldd.MoveItem{From: holder(tx.Account()), To: tx.Account(), Item: worldd.ItemID(r.Item)})
		return none, m.show(tx)
	})
	g.Check(func(manifest worldd.Manifest) error {
		return goods.CheckEach("gear", m.pieces.In(manifest), func(kind string, _ piece) error { return goods.CheckItems(manifest, kind) })
	})
	g.OnJoin(m.show)
	return m
}

func holder(account string) string { return account + "/" + Container }

func worn(tx *worldd.Tx, account string) []worldd.Item {
	if !tx.Exists(holder(account)) {
		return nil
	}
	return tx.Items(holder(account))
}

func (m *Gear) show(tx *worldd.Tx) error {
	var kinds []string
	for _, item := range worn(tx, tx.Account()) {
		kinds = append(kinds, item.Kind)
	}
	m.Worn.Set(tx, tx.Player(), kinds)
	return nil
}

func (m *Gear) equip(tx *worldd.Tx, r Ref) (none struct{}, _ error) {
	own := tx.Account()
	bag := tx.Items(tx.Account())
	i := slices.IndexFunc(bag, func(item worldd.Item) bool { return goods.Number(item.ID) == r.Item })
	if i < 0 {
		return none, worldd.Refuse("missing", "the item %d is not in the bag", r.Item)
	}
	slot := m.pieces.Get(tx)[bag[i].Kind].Slot
	if slot == "" {
		return none, worldd.Refuse("not_gear", "the %s cannot be worn", bag[i].Kind)
	}
	tx.Do(worldd.CreateContainer{Holder: holder(own), IfMissing: true})
	for _, old := range worn(tx, own) {
		// The manifest may have given a piece another slot since it was put on.
		if old.Slot == slot || m.pieces.Get(tx)[old.Kind].Slot == slot {
			tx.Do(worldd.MoveItem{From: holder(own), To: own, Item: old.ID})
		}
	}
	tx.Do(worldd.MoveItem{From: own, To: holder(own), Item: bag[i].ID, Quantity: new(int64(1)), Slot: slot})
	return none, m.show(tx)
}

// Total returns a base with what an entity wears of a stat. It stops at the limits of 32 bits, in whatever order the pieces were put on.
func (m *Gear) Total(tx *worldd.Tx, e worldd.Entity, stat string, base int32) int32 {
	sum := int64(base)
	if account, _ := tx.Owner(e); account != "" {
		tx.AsWorld(func() {
			for _, item := range worn(tx, account) {
				sum += int64(m.pieces.Get(tx)[item.Kind].Stats[stat])
			}
		})
	}
	return int32(min(max(sum, math.MinInt32), math.MaxInt32))
}
