package worldd_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/worlddtest"
)

const readingManifest = `
name = "reading"
[currencies.gold]
[items.sword]
[zones.field]
min = [0, 0]
max = [50, 50]
`

type nothing = struct{}

func TestAQueryReadsSleepersAndChangesNothing(t *testing.T) {
	game := worldd.NewGame(readingManifest)
	wealth := worldd.NewLookup(game, "wealth", func(tx *worldd.Tx, accounts []string) (gold []int64, _ error) {
		tx.Allow(accounts...)
		for _, account := range accounts {
			// A refusal inside Try sets the world's counters back, after the account has been loaded.
			_ = tx.Try(func() error {
				tx.Balance(account, "gold")
				return worldd.Refuse("undo", "")
			})
		}
		for _, account := range accounts {
			gold = append(gold, tx.Balance(account, "gold")+tx.Count(account, "sword"))
		}
		return gold, nil
	})
	w := worlddtest.New(t, game)
	w.Do(func(tx *worldd.Tx) {
		for i, account := range []string{"a", "b", "c"} {
			tx.Do(worldd.CreateAccount{Account: account})
			tx.Do(worldd.Mint{To: account, Currency: "gold", Amount: int64(100 * (i + 1))})
			tx.Do(worldd.CreateItem{To: account, Kind: "sword", Quantity: new(int64(i + 1))})
		}
	})
	w.Hibernate("a", "b")
	w.Checkpoint()
	before := w.Hash()

	gold, err := worlddtest.AskAs(w, "b", wealth, []string{"a", "b", "c"})
	if err != nil || !reflect.DeepEqual(gold, []int64{101, 202, 303}) {
		t.Fatalf("got %v, %v", gold, err)
	}
	if _, err := worlddtest.AskAs(w, "", wealth, []string{"nobody"}); worlddtest.Code(err) != "unknown_account" {
		t.Fatalf("an unknown account gave %v", err)
	}
	if _, err := worlddtest.AskAs(w, "nobody", wealth, nil); worlddtest.Code(err) != "unknown_account" {
		t.Fatalf("an unknown caller gave %v", err)
	}
	if w.Hash() != before {
		t.Fatal("a query changed the world")
	}
}

func TestAQueryKeepsTheRulesOfACommand(t *testing.T) {
	game := worldd.NewGame(readingManifest)
	peek := worldd.NewLookup(game, "peek", func(tx *worldd.Tx, account string) (int64, error) {
		return tx.Balance(account, "gold"), nil
	})
	audit := worldd.NewServiceLookup(game, "audit", func(*worldd.Tx, nothing) (bool, error) { return true, nil })
	large := worldd.NewLookup(game, "large", func(*worldd.Tx, nothing) (string, error) {
		return strings.Repeat("x", 20_000), nil
	})
	w := worlddtest.New(t, game)
	ann := w.Join("ann")
	w.Join("bob")

	if _, err := worlddtest.Ask(ann, peek, "bob"); worlddtest.Code(err) != "not_allowed" {
		t.Errorf("another's balance gave %v", err)
	}
	if _, err := worlddtest.Ask(ann, audit, nothing{}); worlddtest.Code(err) != "unknown_query" {
		t.Errorf("a service's query gave a player %v", err)
	}
	if _, err := worlddtest.AskAs(w, "", large, nothing{}); err != nil {
		t.Errorf("a large result gave a service %v", err)
	}
	if _, err := worlddtest.Ask(ann, large, nothing{}); !errors.Is(err, sim.ErrGameFailed) || len(w.Failures()) != 1 {
		t.Errorf("a large result gave a player %v", err)
	}
}

func TestAQueryReadsEntitiesAsAHandlerDoes(t *testing.T) {
	game := worldd.NewGame(readingManifest)
	level := worldd.NewComponent[int](game, "level", worldd.ServerOnly)
	describe := func(tx *worldd.Tx, _ nothing) (text string, _ error) {
		for e := range tx.Group("party") {
			value, _ := level.Get(tx, e)
			account, _ := tx.Owner(e)
			text += fmt.Sprintln(account, value, tx.Position(e), tx.Velocity(e), tx.ZoneOf(e), tx.Parent(e),
				tx.InRange(e, tx.Player(), 3*space.Metre))
		}
		return text + fmt.Sprint(tx.Zone(), tx.Alive(999), tx.IsOpen("field"), tx.IsOpen("x"), tx.Tick()), nil
	}
	asCommand := worldd.NewCommand(game, "describe", describe)
	asQuery := worldd.NewLookup(game, "describe", describe)
	w := worlddtest.New(t, game)
	ann := w.Join("ann")
	bob := w.Join("bob")
	w.Do(func(tx *worldd.Tx) {
		for i, e := range []worldd.Entity{ann.Entity, bob.Entity, tx.SpawnChild(bob.Entity, space.Vec{Y: 500})} {
			tx.JoinGroup(e, "party")
			level.Set(tx, e, i+1)
		}
	})
	bob.Steer(space.Vec{X: space.Metre})
	w.Step(30)

	want, wantErr := worlddtest.Call(ann, asCommand, nothing{})
	got, err := worlddtest.Ask(ann, asQuery, nothing{})
	if got != want || errors.Join(err, wantErr) != nil || strings.Count(got, "\n") != 3 {
		t.Fatalf("the query gave %v:\n%s\nand the command %v:\n%s", err, got, wantErr, want)
	}
}

func TestWhatAQueryOrAViewCannotDoFailsWithItsCause(t *testing.T) {
	game := worldd.NewGame(readingManifest)
	type row struct{ N int }
	table := worldd.NewTable[row](game, "rows")
	level := worldd.NewComponent[int](game, "level", worldd.ServerOnly)
	notice := worldd.NewNotice[int](game, "notice")
	timer := worldd.NewTimer(game, "timer", func(*worldd.Tx, int) error { return nil })
	attempts := []struct {
		cause string
		try   func(*worldd.Tx)
	}{
		{"only reads", func(tx *worldd.Tx) { tx.Do(worldd.Mint{To: "ann", Currency: "gold", Amount: 1}) }},
		{"only reads", func(tx *worldd.Tx) { table.Put(tx, "k", row{}) }},
		{"only reads", func(tx *worldd.Tx) { level.Set(tx, tx.Player(), 1) }},
		{"only reads", func(tx *worldd.Tx) { tx.Once("x") }},
		{"only reads", func(tx *worldd.Tx) { notice.Send(tx, worldd.ToAll(), 1) }},
		{"only reads", func(tx *worldd.Tx) { timer.Due(tx, "") }},
		{"cannot search", func(tx *worldd.Tx) { level.All(tx)(func(worldd.Entity, int) bool { return true }) }},
		{"cannot search", func(tx *worldd.Tx) { tx.Near(space.Vec{}, 1)(func(worldd.Entity) bool { return true }) }},
		{"cannot search", func(tx *worldd.Tx) { tx.Objects("")(func(worldd.MapObject) bool { return true }) }},
		{"cannot search", func(tx *worldd.Tx) { tx.Cell(space.Vec{}) }},
		{"cannot search", func(tx *worldd.Tx) { tx.Spawn(space.Vec{}) }},
		{"a view cannot depend", func(tx *worldd.Tx) { tx.Now() }},
		{"a view cannot depend", func(tx *worldd.Tx) { tx.Clock() }},
		{"a view cannot depend", func(tx *worldd.Tx) { tx.Rand() }},
		{"a view cannot depend", func(tx *worldd.Tx) { tx.Position(tx.Player()) }},
	}
	query := worldd.NewLookup(game, "try", func(tx *worldd.Tx, i int) (nothing, error) {
		attempts[i].try(tx)
		return nothing{}, nil
	})
	view := worldd.NewView(game, "try", table.ByKey(), worldd.Show{}, func(tx *worldd.Tx, i int) (worldd.Range, error) {
		attempts[i].try(tx)
		return worldd.Range{}, nil
	})
	w := worlddtest.New(t, game)
	ann := w.Join("ann")
	before := w.Hash()

	for i, attempt := range attempts {
		wantFailures := 2
		if strings.HasPrefix(attempt.cause, "a view") {
			wantFailures = 1
		}
		_, _ = worlddtest.Ask(ann, query, i)
		_, _ = worlddtest.Rows(ann, view, i)
		failures := w.Failures()
		if len(failures) != wantFailures || !strings.Contains(failures[0].Error(), attempt.cause) {
			t.Errorf("attempt %d: %.300v", i, failures)
		}
	}
	if w.Hash() != before {
		t.Fatal("the world has changed")
	}
}

func TestQueriesSeeWholeTransactionsWhileAccountsWakeAndSleep(t *testing.T) {
	game := worldd.NewGame(readingManifest)
	total := worldd.NewLookup(game, "total", func(tx *worldd.Tx, _ nothing) (int64, error) {
		tx.Allow("a", "b")
		first := tx.Balance("a", "gold")
		time.Sleep(time.Millisecond) // so that commits come between the two reads
		return first + tx.Balance("b", "gold"), nil
	})
	w := worlddtest.New(t, game)
	w.Do(func(tx *worldd.Tx) {
		tx.Do(worldd.CreateAccount{Account: "a"})
		tx.Do(worldd.CreateAccount{Account: "b"})
		tx.Do(worldd.Mint{To: "a", Currency: "gold", Amount: 1000})
	})

	done := make(chan struct{})
	var readers sync.WaitGroup
	for range 3 {
		readers.Go(func() {
			for isDone := false; !isDone; {
				select {
				case <-done:
					isDone = true
				default:
				}
				sum, err := worlddtest.AskAs(w, "", total, nothing{})
				isBusy := !isDone && errors.Is(err, engine.ErrOverloaded)
				if sum != 1000 && !isBusy {
					t.Errorf("the total is %d, %v", sum, err)
					return
				}
			}
		})
	}
	for range 100 {
		w.Do(func(tx *worldd.Tx) { tx.Do(worldd.Transfer{From: "a", To: "b", Currency: "gold", Amount: 1}) })
		w.Hibernate("b")
	}
	close(done)
	readers.Wait()
}

func TestAViewShowsOnlyWhatItLists(t *testing.T) {
	game := worldd.NewGame(readingManifest)
	type member struct {
		Rank   int
		Secret string
	}
	members := worldd.NewTable[member](game, "members")
	byRank := worldd.NewIndex(members, "by_rank", "-rank")
	from := func(_ *worldd.Tx, rank int) (worldd.Range, error) { return worldd.Range{From: rank}, nil }
	plain := worldd.NewView(game, "plain", byRank, worldd.Show{Fields: []string{"rank"}}, from)
	full := worldd.NewView(game, "full", byRank, worldd.Show{Key: true, Owner: true, Rank: true}, from)
	bag := worldd.NewContainerView(game, "bag", []string{"name"}, func(_ *worldd.Tx, holder string) (string, error) {
		return holder, nil
	})
	w := worlddtest.New(t, game)
	ann := w.Join("ann")
	w.Join("bob")
	w.Do(func(tx *worldd.Tx) {
		members.PutOwned(tx, "first", "ann", member{Rank: 9, Secret: "x"})
		// The hidden field alone would fill a query's page.
		for i := range 90 {
			members.PutOwned(tx, fmt.Sprint("k", i), "bob", member{Rank: 5, Secret: strings.Repeat("x", 16_000)})
		}
		tx.Do(worldd.Mint{To: "ann", Currency: "gold", Amount: 7})
		tx.Do(worldd.CreateItem{To: "ann", Kind: "sword", Attrs: map[string]any{"name": "Edge", "cursed": true}})
	})

	rows, err := worlddtest.Rows(ann, plain, 5)
	if err != nil || len(rows) != 90 || rows[0] != (worldd.Row[member]{Value: member{Rank: 5}}) {
		t.Errorf("got %d rows, %v: %.100v", len(rows), err, rows)
	}
	rows, err = worlddtest.Rows(ann, full, 5)
	if err != nil || rows[0] != (worldd.Row[member]{Key: "k0", Owner: "bob", Rank: 2}) {
		t.Errorf("got %v: %.100v", err, rows)
	}
	contents, err := worlddtest.Look(ann, bag, "ann")
	if err != nil || contents.Balances["gold"] != 7 || string(contents.Items[0].Attrs) != `{"name":"Edge"}` {
		t.Errorf("got %+v, %v", contents, err)
	}
	if _, err := worlddtest.Look(ann, bag, "bob"); worlddtest.Code(err) != "not_allowed" {
		t.Errorf("another's bag gave %v", err)
	}
}

func TestAHandlersHoldExpiresThroughACrashAndHibernation(t *testing.T) {
	w := worlddtest.New(t, worldd.NewGame(readingManifest))
	w.Do(func(tx *worldd.Tx) {
		tx.Do(worldd.CreateAccount{Account: "a"})
		tx.Do(worldd.Mint{To: "a", Currency: "gold", Amount: 10})
		tx.Do(worldd.Hold{Hold: "bid", From: "a", Currency: "gold", Amount: 8, ExpiresIn: time.Hour})
	})
	want := worldd.Held{From: "a", ExpiresAt: w.Now().Add(time.Hour), Currency: "gold", Amount: 8}
	w.Hibernate("a")
	w.Crash()
	w.Skip(time.Hour - time.Second)
	w.Do(func(tx *worldd.Tx) {
		if held, _ := tx.Held("a", "bid"); !reflect.DeepEqual(held, want) || tx.Balance("a", "gold") != 2 {
			t.Errorf("the hold is %+v", held)
		}
	})
	w.Hibernate("a")
	w.Skip(time.Second)
	w.Do(func(tx *worldd.Tx) {
		if _, isLive := tx.Held("a", "bid"); isLive || tx.Balance("a", "gold") != 10 {
			t.Errorf("the hold has not expired")
		}
	})
}

func TestAViewAroundARowHasThatRowAndNeverNamesAHiddenKey(t *testing.T) {
	game := worldd.NewGame(readingManifest)
	type note struct{ Text string }
	notes := worldd.NewTable[note](game, "notes")
	around := worldd.NewView(game, "around", notes.ByKey(), worldd.Show{Fields: []string{"text"}, Rank: true},
		func(_ *worldd.Tx, n int) (worldd.Range, error) {
			return worldd.Range{Around: fmt.Sprintf("secret%03d", n), Limit: 51}, nil
		})
	vault := worldd.NewContainerView(game, "vault", nil, func(tx *worldd.Tx, accounts int) (string, error) {
		for i := range accounts {
			tx.Exists(fmt.Sprint("account", i))
		}
		tx.Allow("secret")
		return "secret/vault", nil
	})
	w := worlddtest.New(t, game)
	ann := w.Join("ann")
	w.Do(func(tx *worldd.Tx) {
		for n := 1; n <= 100; n++ {
			notes.Put(tx, fmt.Sprintf("secret%03d", n), note{strings.Repeat("x", 15_000)})
		}
	})

	rows, err := worlddtest.Rows(ann, around, 50)
	if err != nil || len(rows) < 10 || rows[len(rows)/2].Rank != 50 {
		t.Errorf("got %d rows, %v", len(rows), err)
	}
	if rows, err := worlddtest.Rows(ann, around, 999); len(rows) > 0 || err != nil {
		t.Errorf("around a missing row, got %d rows, %v", len(rows), err)
	}
	_, err = worlddtest.Look(ann, vault, 16)
	if worlddtest.Code(err) != "unknown_account" || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
	if _, err := worlddtest.Look(ann, vault, 17); worlddtest.Code(err) != "too_complex" {
		t.Errorf("reading 17 accounts gave %v", err)
	}
}

func TestAQuerySeesNamesAsOfItsSnapshot(t *testing.T) {
	game := worldd.NewGame(readingManifest)
	began := make(chan struct{}, 2)
	claimed := make(chan struct{})
	find := worldd.NewLookup(game, "find", func(tx *worldd.Tx, name string) (string, error) {
		began <- struct{}{}
		<-claimed
		return tx.Name(tx.AccountNamed(name)), nil
	})
	w := worlddtest.New(t, game)
	w.Join("ann")

	var asking sync.WaitGroup
	asking.Go(func() {
		if name, err := worlddtest.AskAs(w, "", find, "neo"); name != "Neo" {
			t.Errorf("got %q, %v", name, err)
		}
	})
	<-began
	w.Do(func(tx *worldd.Tx) { tx.Do(worldd.ClaimName{Account: "ann", Name: "Neo"}) })
	close(claimed)
	asking.Wait()
}
