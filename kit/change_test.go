package kit_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/auction"
	"github.com/worlddb/worldd/kit/gear"
	"github.com/worlddb/worldd/space"
)

// deploy starts the world again, with changes to the manifest and the map.
func (r *rig) deploy(changes ...string) *rig {
	edit := strings.NewReplacer(changes...)
	next := declareOn(edit.Replace(manifest), edit.Replace(testMap))
	r.Deploy(next.game)
	next.t = r.t
	next.World = r.World
	r.Advance(2 * time.Second)
	return next
}

func TestMobsFollowTheFiles(t *testing.T) {
	for name, c := range map[string][3]string{
		"nothing": {"respawn = 10", "respawn = 11", "[old wolf 30 at 100000]"},
		"health":  {"health = 30, ability", "health = 300, ability", "[new wolf 300 at 100000]"},
		"kind":    {"wolf", "boar", "[new boar 30 at 100000]"},
		"moved":   {`"x": 100`, `"x": 50`, "[new wolf 30 at 50000]"},
		"removed": {`"spawn"`, `"grave"`, "[]"},
		"zone":    {"zones.town", "zones.village", "[new wolf 30 at 100000]"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.join("a")
			r.Step(1)
			old, _ := r.wolf()
			r = r.deploy(c[0], c[1])
			var all []string
			r.Do(func(tx *Tx) {
				for e, kind := range r.mobs.Kind.All(tx) {
					v, _ := r.combat.Vitals.Get(tx, e)
					age := map[bool]string{true: "old ", false: "new "}[e == old]
					all = append(all, fmt.Sprint(age, kind, " ", v.Health, " at ", int(tx.Position(e).X)))
				}
			})
			r.expect(all, c[2])
			r.expect(r.Failures(), "[]")
		})
	}
}

func TestAPlayerInTheWorldFollowsTheFiles(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	call(r, a, r.gear.Equip, gear.Ref{Item: r.give(a, "sword", 1).Item}, "")
	r = r.deploy("regen_percent = 0", "regen_percent = 0, speed = 12", "main_hand", "off_hand")
	call(r, a, r.gear.Equip, gear.Ref{Item: r.give(a, "sword", 1).Item}, "")
	r.expect(get(r, r.gear.Worn, a.Entity), "[sword]")
	a.Steer(space.Vec{X: space.Metre})
	r.Advance(time.Second)
	r.expect(a.Position(), space.Metres(22, 0, 10))
}

func TestAnAuctionOutlivesItsKindAndItsCurrency(t *testing.T) {
	r := newRig(t, "items = {", "items = {relic = {}, ", "[game]\n", "[game]\nauction = {currency = 'gems'}\n")
	s := r.join("s")
	a := r.join("a")
	r.do(worldd.Mint{To: "a", Currency: "gems", Amount: 20})
	id := call(r, s, r.auction.Sell, auction.Sale{Lot: r.give(s, "relic", 1), Price: 20, Hours: 1}, "").ID
	call(r, a, r.auction.Bid, auction.Bid{ID: id, Amount: 20}, "")
	r = r.deploy(", gems = {}", "")
	r.Skip(day)
	r.expect(append(r.claimAll(s), r.claimAll(a)...), "[Sold: relic Won: relic]")
	r.has(s, "gems:19 gold:100")
	r.has(a, "gold:100 relic:1")
}
