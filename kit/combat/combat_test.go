package combat_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"testing/fstest"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/combat"
	"github.com/worlddb/worldd/kit/gear"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/portal"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

const manifest = `
name = "test"
map = "a.tmj"
items = {throwing_knife = {stack = 5}, potion = {stack = 5}}
zones.town = {min = [0, 0], max = [60, 60], spawn = [10, 10]}
[game]
combat = {abilities = ["strike", "bolt", "mend"], regen_percent = 0}
gear.throwing_knife = {slot = "main_hand"}
potions.potion = {health = 1}
abilities.strike = {range = 3, damage = 10}
abilities.bolt = {range = 20, damage = 10, cast = 1}
abilities.mend = {range = 20, heal = 1}
abilities.slay = {range = 3, damage = 1000}
`

const testMap = `{"orientation": "orthogonal", "tilewidth": 1, "tileheight": 1,
	"layers": [{"type": "objectgroup", "objects": [
	{"id": 1, "type": "portal", "x": 13, "y": 10, "properties": [{"name": "to", "value": "far"}]},
	{"id": 2, "type": "portal", "name": "far", "x": 50, "y": 50}]}]}`

type (
	Tx   = worldd.Tx
	none = struct{}
)

// rig has a player, ann, who stands beside a portal and an enemy.
type rig struct {
	kittest.Rig
	gear    *gear.Gear
	combat  *combat.Combat
	portal  *portal.Portal
	ann     *worlddtest.Player
	enemy   worldd.Entity
	deeds   []rules.Deed
	stunned worldd.Entity
}

func newRig(t *testing.T, onHit ...func(*Tx, combat.Hit)) *rig {
	t.Parallel()
	g := worldd.NewGameFS(fstest.MapFS{"world.toml": {Data: []byte(manifest)}, "a.tmj": {Data: []byte(testMap)}})
	r := &rig{Rig: kittest.Rig{T: t}, gear: gear.Add(g), portal: portal.Add(g)}
	r.combat = combat.Add(g, r.gear)
	for _, fn := range onHit {
		r.combat.OnHit(fn)
	}
	rules.Of(g).OnDeed(func(_ *Tx, _ string, deed rules.Deed) error {
		r.deeds = append(r.deeds, deed)
		return nil
	})
	rules.Of(g).LimitActing(func(_ *Tx, e worldd.Entity) error {
		if e == r.stunned {
			return worldd.Refuse("stunned", "you are stunned")
		}
		return nil
	})
	r.World = worlddtest.New(t, g)
	r.ann = r.Join("ann")
	r.Do(func(tx *Tx) {
		r.enemy = tx.Spawn(space.Metres(10, 0, 12))
		r.combat.Enlist(tx, r.enemy, "enemies", combat.Stats{Health: 100})
	})
	return r
}

// call runs a command as ann. It checks the code of the refusal, and returns its message.
func call[A, R any](r *rig, command worldd.Command[A, R], args A, code string) string {
	r.T.Helper()
	_, err := worlddtest.Call(r.ann, command, args)
	r.Expect(worlddtest.Code(err), code)
	if err == nil {
		return ""
	}
	return fmt.Sprint(err)
}

func (r *rig) give(item worldd.CreateItem) (id goods.Number) {
	item.To = "ann"
	r.Do(func(tx *Tx) { id = goods.Number(tx.Do(item).Item) })
	return id
}

// suffer has the enemy use an ability on ann.
func (r *rig) suffer(ability string) {
	r.Do(func(tx *Tx) {
		r.Expect(r.combat.Begin(tx, r.enemy, combat.Order{Ability: ability, Target: r.ann.Entity}), nil)
	})
}

func (r *rig) expectInWorld(want bool) {
	r.T.Helper()
	var is bool
	r.Do(func(tx *Tx) { is = tx.PlayerOf("ann") != 0 })
	r.Expect(is, want)
}

func TestTheDeadCannotAct(t *testing.T) {
	r := newRig(t)
	knife := gear.Ref{Item: r.give(worldd.CreateItem{Kind: "throwing_knife"})}
	call(r, r.gear.Equip, knife, "")
	spare := gear.Ref{Item: r.give(worldd.CreateItem{Kind: "throwing_knife"})}
	r.suffer("slay")
	call(r, r.portal.Use, none{}, "dead")
	call(r, r.gear.Unequip, knife, "dead")
	call(r, r.gear.Equip, spare, "dead")
	r.Expect(call(r, r.combat.Respawn, none{}, "not_ready"), "you can rise again in 5 s")
	r.Advance(5 * time.Second)
	call(r, r.combat.Respawn, none{}, "")
	call(r, r.portal.Use, none{}, "")
	r.Expect(r.deeds, "[{equip throwing_knife 1} {travel  1}]")
}

func TestAPortalWorksNeitherInAFightNorThroughAWall(t *testing.T) {
	r := newRig(t)
	call(r, r.combat.Use, combat.Order{Ability: "strike", Target: r.enemy}, "")
	r.Advance(5 * time.Second)
	call(r, r.portal.Use, none{}, "in_fight")
	r.Advance(time.Second)
	r.Do(func(tx *Tx) { tx.SetCell(space.Metres(11, 0, 10), worldd.Cell{Wall: true}) })
	call(r, r.portal.Use, none{}, "too_far")
	r.Do(func(tx *Tx) { tx.RestoreCell(space.Metres(11, 0, 10)) })
	call(r, r.portal.Use, none{}, "")
}

func TestACharacterStaysUntilItsFightIsOver(t *testing.T) {
	r := newRig(t)
	r.suffer("strike")
	r.ann.LogOut()
	_, err := r.TryJoin("ann", "other", 0)
	r.Expect(worlddtest.Code(err), "character_busy")
	r.Advance(5 * time.Second)
	r.suffer("strike")
	r.Advance(5 * time.Second)
	r.expectInWorld(true)
	r.Advance(2 * time.Second)
	r.expectInWorld(false)

	r.Join("ann").LogOut()
	r.expectInWorld(false)
}

func TestACharacterThatDiesAfterItsLogoutComesBackDead(t *testing.T) {
	r := newRig(t)
	r.suffer("strike")
	r.ann.LogOut()
	r.Advance(time.Second)
	r.suffer("slay")
	r.Advance(time.Second)
	r.expectInWorld(false)
	r.ann = r.Join("ann")
	call(r, r.portal.Use, none{}, "dead")
}

func TestGearReturnsToItsStack(t *testing.T) {
	r := newRig(t)
	stack := gear.Ref{Item: r.give(worldd.CreateItem{Kind: "throwing_knife", Quantity: new(int64(5))})}
	r.Do(func(tx *Tx) { tx.Do(worldd.UpdateContainer{Holder: "ann", Capacity: new(int64(1))}) })
	call(r, r.gear.Equip, stack, "")
	call(r, r.gear.Equip, stack, "")
	r.Expect(call(r, r.gear.Unequip, stack, "not_holder"), "you are not wearing that item")
	var worn gear.Ref
	r.Do(func(tx *Tx) { worn.Item = goods.Number(tx.Items("ann/" + gear.Container)[0].ID) })
	call(r, r.gear.Unequip, worn, "")
	r.Do(func(tx *Tx) { r.Expect([]any{len(tx.Items("ann")), tx.Count("ann", "throwing_knife")}, "[1 5]") })
}

func TestAPotionWithAttributesIsDrunkOnlyIfChosen(t *testing.T) {
	r := newRig(t)
	rare := r.give(worldd.CreateItem{Kind: "potion", Attrs: json.RawMessage(`{"aged":true}`)})
	r.give(worldd.CreateItem{Kind: "potion"})
	r.suffer("strike")
	call(r, r.combat.Drink, combat.Dose{Kind: "potion"}, "")
	call(r, r.combat.Drink, combat.Dose{Kind: "potion"}, "has_attrs")
	call(r, r.combat.Drink, combat.Dose{Kind: "potion", Item: rare}, "")
	r.Expect(call(r, r.combat.Drink, combat.Dose{Kind: "throwing_knife"}, "no_potion"), "you cannot drink throwing knife")
}

func TestARefusedHitLosesOnlyItsOwnCast(t *testing.T) {
	r := newRig(t, func(tx *Tx, hit combat.Hit) {
		if account, _ := tx.Owner(hit.By); account == "ann" {
			tx.Despawn(hit.By) // which is refused for a player
		}
	})
	bolt := combat.Order{Ability: "bolt", Target: r.enemy}
	call(r, r.combat.Use, bolt, "")
	_, err := worlddtest.Call(r.Join("bob"), r.combat.Use, bolt)
	r.Expect(err, nil)
	r.Advance(2 * time.Second)
	r.Do(func(tx *Tx) {
		vitals, _ := r.combat.Vitals.Get(tx, r.enemy)
		r.Expect([]any{vitals.Health, r.combat.Casting.Has(tx, r.ann.Entity)}, "[90 false]")
	})
}

func TestAHealerIsInItsPatientsFight(t *testing.T) {
	r := newRig(t)
	bob := r.Join("bob")
	var pet worldd.Entity
	r.Do(func(tx *Tx) {
		pet = tx.Spawn(space.Metres(10, 0, 11))
		r.combat.Enlist(tx, pet, combat.Players, combat.Stats{Health: 100})
	})
	for _, patient := range []worldd.Entity{bob.Entity, pet} {
		mend := combat.Order{Ability: "mend", Target: patient}
		call(r, r.combat.Use, mend, "")
		r.Do(func(tx *Tx) {
			r.Expect(r.combat.IsInFight(tx, r.ann.Entity), false)
			r.Expect(r.combat.Begin(tx, r.enemy, combat.Order{Ability: "strike", Target: patient}), nil)
		})
		r.Advance(3 * time.Second)
		call(r, r.combat.Use, mend, "")
		call(r, r.portal.Use, none{}, "in_fight")
		r.ann.LogOut()
		r.expectInWorld(true)
		r.Advance(4 * time.Second)
		r.expectInWorld(false)
		r.ann = r.Join("ann")
	}
}

func TestALoginDoesNotShedASlow(t *testing.T) {
	r := newRig(t)
	r.Do(func(tx *Tx) { tx.SetSpeed(r.ann.Entity, space.Metre, 0) })
	r.ann.LogOut()
	r.ann = r.Join("ann")
	r.ann.Steer(space.Metres(1, 0, 0))
	r.Advance(2 * time.Second)
	r.Expect(r.ann.Position(), space.Metres(12, 0, 10))
}

func TestACastDoesNotLandIfItsCasterCanNoLongerAct(t *testing.T) {
	r := newRig(t)
	call(r, r.combat.Use, combat.Order{Ability: "bolt", Target: r.enemy}, "")
	r.stunned = r.ann.Entity
	r.Advance(2 * time.Second)
	r.Do(func(tx *Tx) {
		vitals, _ := r.combat.Vitals.Get(tx, r.enemy)
		r.Expect([]any{vitals.Health, r.combat.Casting.Has(tx, r.ann.Entity)}, "[100 false]")
	})
}
