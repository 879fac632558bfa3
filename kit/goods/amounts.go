package goods

import (
	"fmt"
	"maps"
	"slices"

	"github.com/worlddb/worldd"
)

// Amounts maps currencies, or kinds of item, to amounts. A manifest writes it as {gold = 5}.
type Amounts map[string]int64

// Names returns the currencies or kinds, sorted.
func (a Amounts) Names() []string { return slices.Sorted(maps.Keys(a)) }

// Check returns an error if any amount is under 1.
func (a Amounts) Check() error {
	for _, name := range a.Names() {
		if a[name] < 1 {
			return fmt.Errorf("%s must be 1 or more", name)
		}
	}
	return nil
}

// Each calls fn with each amount multiplied by count, in order of name. It stops at the first refusal from [Times], and
// returns it. A count under 1 is refused even if there are no amounts.
func (a Amounts) Each(count int64, fn func(name string, amount int64)) error {
	if _, err := Times(1, count); err != nil {
		return err
	}
	for _, name := range a.Names() {
		amount, err := Times(a[name], count)
		if err != nil {
			return err
		}
		fn(name, amount)
	}
	return nil
}

// Burn takes count times each amount of currency from a holder. It returns the refusals of [Amounts.Each]. Too low a
// balance ends the handler, as it does in [worldd.Tx.Do].
func (a Amounts) Burn(tx *worldd.Tx, from string, count int64) error {
	return a.Each(count, func(currency string, amount int64) {
		tx.Do(worldd.Burn{From: from, Currency: currency, Amount: amount})
	})
}
