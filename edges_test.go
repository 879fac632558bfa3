package worldd_test

import (
	"io/fs"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/worlddtest"
)

func TestAnErrorThatPanicsIsOnlyAFault(t *testing.T) {
	r := newRig(t)
	r.game.System(worldd.Act, "nil", func(*Tx) error { return (*fs.PathError)(nil) })
	r.start().Join("alice")
	r.Step(1)
	r.expectFailures("the system nil failed: panic")
}

func TestNeitherASeamNorSpeedGetsPastAGate(t *testing.T) {
	r := newRig(t)
	const gate = "[zones.gate]\nmin = [-1, 0]\nmax = [0, 100]\nassets = 9\n"
	const beyond = "[zones.beyond]\nmin = [-99, 0]\nmax = [-1, 100]"
	r.World = worlddtest.Options{Manifest: manifest + gate + beyond}.New(t, r.game)
	alice, _ := r.TryJoin("alice", "", 2)
	r.place(alice, at(2, 50))
	r.Do(func(tx *Tx) { tx.Launch(alice.Entity, at(-200, 0), space.Vec{}, time.Second) })
	r.Step(20)
	r.expectAt(alice.Entity, "west", at(0, 50))

	r.place(alice, at(50, 99))
	alice.Steer(north)
	r.Step(20)
	r.expectAt(alice.Entity, "west", at(50, 105))
	alice.Leave()
	if _, err := r.TryJoin("alice", "", 0); worlddtest.Code(err) != "assets_outdated" {
		t.Fatal(err)
	}
}

func TestAWalkDoesNotBreakAFlight(t *testing.T) {
	r := newRig(t).start()
	alice := r.Join("alice")
	r.Do(func(tx *Tx) { tx.Launch(alice.Entity, space.Metres(5, 10, 0), space.Metres(0, -10, 0), time.Minute) })
	r.Advance(time.Second)
	r.Do(func(tx *Tx) { tx.WalkTo(alice.Entity, tx.Position(alice.Entity)) })
	r.Advance(2 * time.Second)
	r.expectAt(alice.Entity, "west", at(60, 50))
}

func TestARenamedZoneOrTemplateLeavesNobodyStrandedAndNoGhosts(t *testing.T) {
	r := newRig(t).start()
	alice := r.Join("alice")
	bob := r.Join("bob")
	chest := r.spawn(at(700, 50))
	r.place(bob, at(700, 50))
	r.Do(func(tx *Tx) { tx.Enter(alice.Entity, tx.OpenInstance("crypt")) })
	game := worldd.NewGame(strings.NewReplacer("east", "orient", "crypt", "tomb").Replace(manifest))
	all := worldd.NewQuery(game)
	r.Deploy(game)
	r.expectAt(alice.Entity, "west", at(50, 50))
	r.expectAt(bob.Entity, "orient", at(700, 50))
	r.expect("[1 2 false]", func(tx *Tx) any {
		return []any{
			len(slices.Collect(tx.Near(at(700, 50), space.Metre))),
			len(slices.Collect(all.All(tx))),
			tx.InRange(bob.Entity, chest, space.Metre),
		}
	})
}

func TestHandlersThatDeleteTheirAccount(t *testing.T) {
	r := newRig(t)
	fired := 0
	r.game.OnLeave(func(tx *Tx) error {
		tx.Do(worldd.DeleteAccount{Account: tx.Account()})
		return nil
	})
	expire := worldd.NewTimer(r.game, "expire", func(tx *Tx, _ none) error {
		fired++
		tx.Do(worldd.DeleteAccount{Account: tx.Account()})
		tx.Again(time.Second)
		return nil
	})
	r.as(r.start().Join("guest"), "", func(tx *Tx) { expire.Set(tx, "", time.Second, none{}) })
	r.Advance(3 * time.Second)
	r.expect("[1 false]", func(tx *Tx) any { return []any{fired, tx.Exists("guest")} })
}

func TestAnInstancesTimersAreItsOwn(t *testing.T) {
	r := newRig(t)
	var firedIn []worldd.Zone
	respawn := worldd.NewTimer(r.game, "respawn", func(tx *Tx, _ none) error {
		firedIn = append(firedIn, tx.ZoneOf(tx.Spawn(at(1, 1))))
		tx.Again(time.Second)
		return nil
	})
	r.game.OnOpen("crypt", func(tx *Tx) error {
		respawn.Set(tx, "boss", time.Second, none{})
		return nil
	})
	alice := r.start().Join("alice")
	bob := r.Join("bob")
	r.Do(func(tx *Tx) {
		tx.Enter(alice.Entity, tx.OpenInstance("crypt"))
		tx.Enter(bob.Entity, tx.OpenInstance("crypt"))
	})
	r.Advance(time.Second)
	alice.Leave()
	r.Advance(time.Second)
	r.expect("[crypt/3 crypt/4 crypt/4]", func(*Tx) any { return firedIn })
}

func TestTryJudgesOnlyWhatItFills(t *testing.T) {
	r := newRig(t).start()
	alice := r.Join("alice")
	gem := worldd.CreateItem{To: "alice", Kind: "gem"}
	overfill := func(tx *Tx) {
		tx.Do(worldd.UpdateContainer{Holder: "alice", Capacity: new(int64(0))})
		tx.Do(gem)
		unrelated := tx.Try(func() error {
			tx.Do(gold("alice", 1))
			return nil
		})
		if more := tx.Try(func() error {
			tx.Do(gem)
			return nil
		}); unrelated != nil || worlddtest.Code(more) != "container_full" {
			t.Error(unrelated, more)
		}
	}
	r.as(alice, "container_full", overfill)
	r.as(alice, "", func(tx *Tx) {
		overfill(tx)
		tx.Do(worldd.DestroyItem{From: "alice", Kind: "gem"})
	})
}

func TestAFamilyIsBoundedAndItsIteratorsAreIndependent(t *testing.T) {
	r := newRig(t).start()
	alice := r.Join("alice")
	r.as(alice, "", func(tx *Tx) {
		for range 999 {
			tx.SpawnChild(alice.Entity, north)
		}
		next, stop := iter.Pull(tx.Children(alice.Entity))
		defer stop()
		for range tx.Near(at(50, 50), 0) {
			next()
		}
		for range tx.Near(at(50, 50), 0) {
			if second, _ := next(); second != alice.Entity+2 {
				t.Error(second)
			}
		}
	})
	r.as(alice, "too_complex", func(tx *Tx) { tx.SpawnChild(alice.Entity+1, north) })
	alice.Leave()
}

func TestAListIsNeverCutShortByARelease(t *testing.T) {
	first, v1 := release[[]uint8]("list")
	r := &rig{t: t, World: worlddtest.New(fatal{t}, first)}
	e := r.spawn(at(1, 1))
	r.Do(func(tx *Tx) { v1.Set(tx, e, []uint8{1, 2, 255}) })
	short, _ := release[[2]uint8]("list")
	expectPanic(t, "could be longer than the 2", func() { r.Deploy(short) })
	wide, v2 := release[[]int16]("list")
	r.Deploy(wide)
	r.expect("[1 2 255]", func(tx *Tx) any {
		v, _ := v2.Get(tx, e)
		return v
	})
}
