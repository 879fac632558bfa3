package history_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
)

// twoMints keeps the parity of the last seq.
const twoMints = `{"op":"mint","to":%q,"currency":"gold","amount":1},` +
	`{"op":"mint","to":%[1]q,"currency":"gold","amount":1}`

// newSource returns a history in which every transaction ends on an odd seq. Only an early one names the account rare.
func newSource(t *testing.T) *history.Source {
	n := nodetest.Start(t, nodetest.Config(simdisk.New()))
	n.Do("busy", `{"op":"create_account","account":"busy"}`)
	if n.Seq()%2 == 1 {
		n.Do("padding", `{"op":"create_account","account":"padding"}`)
	}
	n.Do("rare", `{"op":"create_account","account":"rare"}`)
	for i := range 50 {
		n.Do(fmt.Sprint(i), twoMints, "busy")
	}
	return &history.Source{Journal: n.History()}
}

func TestACancelledSearchStopsAtOnce(t *testing.T) {
	source := newSource(t)
	// The search for rare finds nothing after it has been cancelled, and so must notice by itself.
	for _, account := range []string{"busy", "rare"} {
		ctx, cancel := context.WithCancel(t.Context())
		found := 0
		err := source.Scan(ctx, history.Filter{Account: account}, history.Range{}, func(*history.Transaction) error {
			found++
			cancel()
			return nil
		})
		cancel()
		if !errors.Is(err, context.Canceled) || found != 1 {
			t.Errorf("the search for %s found %d transactions, and ended with %v", account, found, err)
		}
	}
}

func TestASearchEndsWhenItsCallerHasNoMemory(t *testing.T) {
	source := newSource(t)
	errSpent := errors.New("spent")
	source.Meter = &history.Meter{Take: func(int64) error { return errSpent }}
	err := source.Scan(t.Context(), history.Filter{Account: "busy"}, history.Range{}, func(*history.Transaction) error {
		t.Error("a transaction was kept that nobody paid for")
		return nil
	})
	if !errors.Is(err, errSpent) {
		t.Errorf("the search ended with %v", err)
	}
}
