package worldd_test

import (
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/worlddtest"
)

// newLingerRig returns a world that keeps each player that has health, and such a player in an instance.
func newLingerRig(t *testing.T) (*rig, *worlddtest.Player) {
	r := newRig(t)
	r.game.KeepInWorld(func(tx *Tx) bool {
		tx.Do(gold(tx.Account(), 1))
		return r.health.Has(tx, tx.Player())
	})
	ann := r.start().Join("ann")
	r.Do(func(tx *Tx) {
		r.health.Set(tx, ann.Entity, Health{Now: 1})
		tx.Enter(ann.Entity, tx.OpenInstance("crypt"))
	})
	return r, ann
}

func (r *rig) expectInWorld(account string, want bool) {
	r.t.Helper()
	r.expect(want, func(tx *Tx) any { return tx.PlayerOf(account) != 0 })
}

func TestAKeptCharacterStandsStillUntilTheGameLetsItGo(t *testing.T) {
	r, ann := newLingerRig(t)
	ann.Steer(east)
	r.Advance(time.Second)
	ann.LogOut()
	r.Advance(time.Second)
	r.Crash()
	r.Advance(time.Second)
	r.expect(at(36, 30), func(tx *Tx) any { return tx.Position(ann.Entity) })
	r.Do(func(tx *Tx) { r.health.Remove(tx, ann.Entity) })
	r.Advance(time.Second / 2)
	r.expectInWorld("ann", false)
	r.expectGold("ann", 0)
}

func TestACharacterThatLingersOrHasLostItsClientIsNotAttended(t *testing.T) {
	r, ann := newLingerRig(t)
	isAttended := func(tx *Tx) any { return tx.IsAttended("ann") }
	r.expect(true, isAttended)
	ann.LogOut()
	r.expect(false, isAttended)

	r.Join("ann")
	r.Do(func(tx *Tx) {
		inv := (*sim.Invocation)(tx)
		inv.Must(inv.Txn().Login("ann", "main", world.Ticket{ExpiresUnix: tx.Now().Unix() + 60}, [16]byte{1}))
	})
	r.Crash() // the new leader waits for a client of that session
	r.expect(true, isAttended)
	r.Skip(2 * time.Second)
	r.expectInWorld("ann", true)
	r.expect(false, isAttended)
}

func TestACharacterLingersForALimitedTime(t *testing.T) {
	r, ann := newLingerRig(t)
	ann.LogOut()
	r.Skip(29 * time.Second)
	r.expectInWorld("ann", true)
	r.Skip(time.Second)
	r.expectInWorld("ann", false)
}

func TestOnlyTheSameCharacterCanJoinWhileItIsKept(t *testing.T) {
	r, ann := newLingerRig(t)
	ann.LogOut()
	for character, assets := range map[string]int64{"other": 0, "main": 5} {
		if _, err := r.TryJoin("ann", character, assets); worlddtest.Code(err) != "character_busy" {
			t.Fatalf("joining as %s gave %v", character, err)
		}
	}
	r.Join("ann")
	r.Do(func(tx *Tx) { r.health.Remove(tx, ann.Entity) })
	r.Skip(time.Minute)
	r.expect("crypt", func(tx *Tx) any { return tx.ZoneOf(ann.Entity).Template() })
}

func TestAnOperatorTakesALingeringCharacterOutAtOnce(t *testing.T) {
	for _, op := range []worldd.Op{nil, worldd.Freeze{Account: "ann"}, worldd.DeleteAccount{Account: "ann"}} {
		r, ann := newLingerRig(t)
		ann.LogOut()
		if op == nil {
			ann.Leave()
		} else {
			r.Do(func(tx *Tx) { tx.Do(op) })
		}
		r.expectInWorld("ann", false)
		r.Skip(time.Minute)
	}
}

func TestACheckThatFailsKeepsNobody(t *testing.T) {
	r := newRig(t)
	r.game.KeepInWorld(func(*Tx) bool { panic("a bug") })
	r.start().Join("ann").LogOut()
	r.expectInWorld("ann", false)
	r.expectFailures("a bug")
}
