package worldd_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/worlddtest"
)

func TestACommandChangesLedgerAndEntitiesTogetherOrNotAtAll(t *testing.T) {
	r := newRig(t).start()
	alice := r.Join("alice")
	gem := r.spawn(at(51, 50))
	take := func(tx *Tx) {
		tx.Despawn(gem)
		r.health.Set(tx, tx.SpawnChild(tx.Player(), east), Health{1, 1})
		tx.Enter(tx.Player(), tx.OpenInstance("crypt"))
		tx.Do(worldd.CreateItem{To: "alice", Kind: "gem"})
		tx.Once("first gem")
		tx.Do(worldd.Burn{From: "alice", Currency: "gold", Amount: 1})
	}
	r.as(alice, "insufficient_funds", take)
	r.as(alice, "insufficient_funds", func(tx *Tx) {
		defer func() { _ = recover() }() // it cannot be overlooked even so
		take(tx)
	})
	r.expect([]worldd.Entity{alice.Entity, gem}, func(tx *Tx) any {
		return slices.Sorted(tx.Near(at(50, 50), 2*space.Metre))
	})
	r.Do(func(tx *Tx) { tx.Do(gold("alice", 1)) })
	r.as(alice, "", take)
	r.Crash()
	r.expect("[false 1]", func(tx *Tx) any { return []any{tx.Alive(gem), tx.Count("alice", "gem")} })
	r.as(alice, "already_done", func(tx *Tx) { tx.Once("first gem") })
}

func TestACommandCannotUseAnotherAccountUnlessItsHandlerSaysSo(t *testing.T) {
	r := newRig(t).start()
	alice := r.Join("alice")
	r.Do(func(tx *Tx) {
		tx.Do(worldd.CreateAccount{Account: "bób"})
		tx.Do(worldd.CreateContainer{Holder: "bób/bag"})
		tx.Do(gold("bób/bag", 100))
	})
	for _, use := range []func(*Tx){
		func(tx *Tx) { tx.Do(worldd.Transfer{From: "bo\u0301b/bag", To: "alice", Currency: "gold", Amount: 1}) },
		func(tx *Tx) { tx.Do(worldd.Transfer{From: "alice", To: "bób", Currency: "gold", Amount: 1}) },
		func(tx *Tx) { tx.Do(worldd.PutDoc{Account: "bób", Name: "d", Value: 1}) },
		func(tx *Tx) { tx.Do(worldd.UpdateContainer{Holder: "bób/bag"}) },
		func(tx *Tx) { tx.Balance("bób/bag", "gold") },
		func(tx *Tx) { tx.Count("bób", "gem") },
		func(tx *Tx) { tx.Items("bób") },
		func(tx *Tx) { tx.Doc("bób", "d", new(int)) },
		func(tx *Tx) { tx.Exists("bób/bag") },
	} {
		r.Hibernate("bób")
		r.as(alice, "not_allowed", use)
		r.as(alice, "not_allowed", func(tx *Tx) {
			tx.AsWorld(func() {})
			use(tx)
		})
		r.as(alice, "", func(tx *Tx) {
			tx.Allow("bo\u0301b")
			use(tx)
		})
	}
	r.as(alice, "invalid_op", func(tx *Tx) { tx.Do(gold("alice", -5)) })
	r.Do(func(tx *Tx) { tx.Do(worldd.Freeze{Account: "alice"}) })
	r.as(alice, "frozen", func(*Tx) {})
}

func TestTryUndoesOnlyItsPart(t *testing.T) {
	r := newRig(t).start()
	alice := r.Join("alice")
	r.Do(func(tx *Tx) {
		tx.Do(worldd.CreateContainer{Holder: "alice/bag", Capacity: new(int64(0))})
		tx.Do(worldd.CreateAccount{Account: "sleeper"})
	})
	r.Hibernate("sleeper")
	var codes []string
	r.as(alice, "", func(tx *Tx) {
		codes = nil
		tx.Allow("sleeper")
		tx.Do(gold("alice", 1))
		for _, op := range []worldd.Op{
			gold("alice", 1000),
			worldd.CreateItem{To: "alice/bag", Kind: "gem"},
			gold("sleeper", 1),
			nil,
		} {
			codes = append(codes, worlddtest.Code(tx.Try(func() error {
				r.health.Set(tx, tx.Spawn(at(1, 1)), Health{})
				tx.Do(gold("alice", 10))
				if op == nil {
					return errors.New("its own")
				}
				tx.Do(op)
				return nil
			})))
		}
	})
	r.Crash()
	r.expectGold("alice", 11)
	r.expect("[[over_cap container_full  its own] 1]", func(tx *Tx) any {
		return []any{codes, len(slices.Collect(tx.Near(at(1, 1), 0)))}
	})
}

func TestAPanicFailsOnlyItsOwnEffects(t *testing.T) {
	r := newRig(t)
	var order []string
	for _, s := range []struct {
		phase worldd.Phase
		name  string
	}{{worldd.Settle, "last"}, {worldd.Act, "broken"}, {worldd.Act, "second"}, {worldd.Think, "first"}} {
		r.game.System(s.phase, s.name, func(tx *Tx) error {
			if tx.Zone() == "west" {
				order = append(order, s.name)
				tx.Do(gold("alice", 1))
				if s.name == "broken" {
					var missing map[int]int
					missing[0]++ //nolint:staticcheck // that is the test
				}
			}
			return nil
		})
	}
	r.game.OnLeave(func(tx *Tx) error {
		tx.Do(gold("alice", 100))
		panic("on the way out")
	})
	r.game.OnLeave(func(tx *Tx) error {
		tx.Do(gold("alice", 10))
		return nil
	})
	alice := r.start().Join("alice")
	r.Step(1)
	r.expectFailures("the system broken failed: panic: assignment to entry in nil map", "handler_test.go")
	r.expect("[first broken second last]", func(*Tx) any { return order })
	r.next = func(tx *Tx) error {
		tx.Do(gold("alice", 100))
		return errors.New("private")
	}
	const want = "the game has failed in its command any, and nothing has changed; the server's log has the cause"
	if _, err := worlddtest.Call(alice, r.any, none{}); fmt.Sprint(err) != want {
		t.Fatal(err)
	}
	alice.Leave()
	r.expectFailures("the command any failed: private", "the leave hook failed: panic: on the way out")
	r.expectGold("alice", 13)
	r.as(alice, "not_in_world", func(*Tx) {})
}

func TestATimerFiresOnce(t *testing.T) {
	r := newRig(t)
	broken := false
	pay := worldd.NewTimer(r.game, "pay", func(tx *Tx, amount int64) error {
		tx.Do(gold(tx.Account(), amount))
		if broken {
			return errors.New("a bug")
		}
		if amount == 100 && tx.Balance(tx.Account(), "gold") < 300 {
			tx.Again(time.Hour)
		}
		return nil
	})
	alice := r.start().Join("alice")
	bob := r.Join("bob")
	for _, p := range []*worlddtest.Player{alice, bob} {
		r.as(p, "", func(tx *Tx) {
			pay.Set(tx, "replaced", time.Second, 500)
			pay.Set(tx, "replaced", time.Minute, 1)
			pay.Set(tx, "cancelled", time.Second, 500)
			pay.Cancel(tx, "cancelled")
			pay.Set(tx, "hourly", time.Hour, 100)
		})
	}
	alice.Leave()
	r.Do(func(tx *Tx) { tx.Do(worldd.DeleteAccount{Account: "bob"}) }) // its timers would fail
	r.Hibernate("alice")
	r.Skip(time.Minute - time.Microsecond)
	r.Crash()
	r.expectGold("alice", 0)
	r.Hibernate("alice")
	for range 3 {
		r.Skip(time.Microsecond)
		r.Crash()
		r.expectGold("alice", 1)
	}

	r.Deploy(worldd.NewGame(manifest)) // a release without the timer keeps it
	r.Skip(time.Hour)
	r.Deploy(r.game)
	broken = true
	r.Skip(0)
	r.Skip(time.Second / 2)
	if failures := r.Failures(); len(failures) != 1 {
		t.Fatal(failures)
	}
	broken = false
	for _, want := range []int64{101, 201, 301, 301} {
		r.Skip(time.Hour)
		r.expectGold("alice", want)
	}
}

func TestNoticesReachTheirScopeOnceCommitted(t *testing.T) {
	r := newRig(t)
	say := worldd.NewNotice[string](r.game, "say")
	r.start()
	players := map[string]*worlddtest.Player{}
	for name, x := range map[string]int{"speaker": 495, "across": 505, "far": 10, "delver": 10} {
		players[name] = r.Join(name)
		r.place(players[name], at(x, 30))
	}
	speaker := players["speaker"]
	r.Do(func(tx *Tx) {
		tx.JoinGroup(players["delver"].Entity, "party")
		tx.JoinGroup(players["across"].Entity, "party")
		tx.JoinGroup(players["far"].Entity, "party")
		tx.LeaveGroup(players["far"].Entity, "party")
		tx.Enter(players["delver"].Entity, tx.OpenInstance("crypt"))
	})
	r.as(speaker, "unknown_entity", func(tx *Tx) {
		say.Send(tx, worldd.ToAll(), "refused")
		tx.Despawn(99)
	})
	hash := r.Hash()
	r.as(speaker, "", func(tx *Tx) {
		say.Send(tx, worldd.ToPlayer("far"), "player")
		say.Send(tx, worldd.ToGroup("party"), "group")
		say.Send(tx, worldd.ToRadius(tx.Player(), 25*space.Metre), "radius")
		say.Send(tx, worldd.ToRadius(players["far"].Entity, 50*space.Metre), "not in the crypt")
		say.Send(tx, worldd.ToZone(tx.Zone()), "zone")
		say.Send(tx, worldd.ToAll(), "all")
	})
	r.Crash()
	for name, want := range map[string]string{
		"speaker": "[radius zone all]",
		"across":  "[group radius all]",
		"far":     "[player not in the crypt zone all]",
		"delver":  "[group all]",
	} {
		if got := fmt.Sprint(worlddtest.Heard(players[name], say)); got != want || r.Hash() != hash {
			t.Errorf("%s heard %s", name, got)
		}
	}
}

func TestAServiceCommandAndSettings(t *testing.T) {
	type prices struct{ Gem, Ore int64 }
	game := worldd.NewGame(manifest + "[game]\nmotd = 'hi'\n[game.shop]\ngem = 7\n")
	shop := worldd.NewSettings(game, "shop", prices{1, 2})
	own := worldd.NewSettings(game, "", struct{ Motd string }{})
	quote := worldd.NewServiceCommand(game, "quote", func(tx *Tx, _ none) (string, error) {
		return fmt.Sprint(shop.Get(tx), own.Get(tx)), nil
	})
	w := worlddtest.New(t, game)
	if got, err := worlddtest.CallAs(w, "", quote, none{}); got != "{7 2} {hi}" {
		t.Fatal(got, err)
	}
	if _, err := worlddtest.Call(w.Join("alice"), quote, none{}); worlddtest.Code(err) != "unknown_command" {
		t.Fatal(err)
	}
	expectPanic(t, `[game.shop]: unknown field "gme"`, func() {
		worlddtest.Options{Manifest: manifest + "[game.shop]\ngme = 7"}.New(fatal{t}, game)
	})
}

func TestMistakesInDeclarationsAreNamed(t *testing.T) {
	r := newRig(t)
	expectPanic(t, "declared twice", func() { worldd.NewComponent[int](r.game, "health", worldd.Nearby) })
	expectPanic(t, "unexported field hidden", func() {
		worldd.NewComponent[struct{ hidden int }](r.game, "a", worldd.Nearby)
	})
	expectPanic(t, "M: a map[int]int cannot be stored", func() {
		worldd.NewComponent[struct{ M map[int]int }](r.game, "b", worldd.Nearby)
	})
	expectPanic(t, "needs another name", func() { worldd.NewNotice[int](r.game, "a/b") })
	expectPanic(t, "of another game", func() { worldd.NewQuery(worldd.NewGame(""), r.health) })
	r = newRig(t).start()
	expectPanic(t, "the game is running", func() { r.game.OnJoin(nil) })
}

func TestWhatAHandlerReads(t *testing.T) {
	r := newRig(t)
	wounded := worldd.NewQuery(r.game, r.health)
	alice := r.start().Join("alice")
	bob := r.Join("bob")
	r.place(bob, at(700, 50))
	r.as(alice, "", func(tx *Tx) {
		tx.Do(worldd.ClaimName{Account: "alice", Name: "Alice"})
		tx.Do(worldd.PutDoc{Account: "alice", Name: "pity", Value: 7})
		tx.Do(worldd.CreateItem{To: "alice", Kind: "gem", Slot: "hand"})
		tx.Face(alice.Entity, at(-9, 0))
		tx.JoinGroup(bob.Entity, "party")
		r.health.Set(tx, alice.Entity, Health{})
		before := tx.Revision(alice.Entity)
		r.health.Set(tx, bob.Entity, Health{})
		var pity int
		var inEast []worldd.Entity
		tx.In("east", func() { inEast = slices.Collect(wounded.ChangedSince(tx, before)) })
		version := tx.Doc("alice", "pity", &pity)
		item := tx.Items("alice")[0]
		got := fmt.Sprintln(tx.Name("alice"), tx.AccountNamed("ALICE"), version, pity, item.Kind, item.Slot,
			tx.Facing(alice.Entity), slices.Collect(tx.Group("party")),
			inEast, slices.Collect(wounded.ChangedSince(tx, before)), r.health.Has(tx, bob.Entity),
			tx.Parent(tx.SpawnChild(bob.Entity, north)), tx.TickLength(), tx.OpenInstance("crypt").Template())
		if got != "Alice alice 1 7 gem hand {-1000 0 0} [2] [2] [] true 2 50ms crypt\n" {
			t.Error(got)
		}
	})
}
