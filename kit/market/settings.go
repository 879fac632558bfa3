package market

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// The highest values that the settings may have. The product of the last two fits in an int64.
const (
	highestMaxOrders   = 100
	highestMaxQuantity = 1_000_000
	highestMaxPrice    = 1_000_000_000_000
)

// maxNameBytes bounds the names of the currency and the kinds, so that a level's key can hold both.
const maxNameBytes = 100

// settings is the table [game.market].
type settings struct {
	Kinds       []string      `json:"kinds"` // what can be traded
	Currency    string        `json:"currency"`
	FeePercent  goods.Percent `json:"fee_percent"`  // of what a seller gets
	KeepHours   uint16        `json:"keep_hours"`   // until an order expires
	MaxOrders   int64         `json:"max_orders"`   // of one account, with those that wait to be collected
	MaxQuantity int64         `json:"max_quantity"` // of one order
	MaxPrice    int64         `json:"max_price"`    // of one item
}

var defaults = settings{
	Currency:    "gold",
	FeePercent:  5,
	KeepHours:   48,
	MaxOrders:   20,
	MaxQuantity: 10_000,
	MaxPrice:    1_000_000_000,
}

func (s settings) Check() error {
	if s.FeePercent > 100 {
		return errors.New("fee_percent is 0 to 100")
	}
	for _, name := range append([]string{s.Currency}, s.Kinds...) {
		if len(name) > maxNameBytes {
			return fmt.Errorf("the name %q has over %d bytes", name, maxNameBytes)
		}
	}
	return cmp.Or(
		checkRange("keep_hours", int64(s.KeepHours), 366*24),
		checkRange("max_orders", s.MaxOrders, highestMaxOrders),
		checkRange("max_quantity", s.MaxQuantity, highestMaxQuantity),
		checkRange("max_price", s.MaxPrice, highestMaxPrice),
	)
}

func checkRange(name string, value, highest int64) error {
	if value < 1 || value > highest {
		return fmt.Errorf("%s is 1 to %d", name, highest)
	}
	return nil
}

func (m *Market) checkManifest(manifest worldd.Manifest) error {
	s := m.settings.In(manifest)
	if len(s.Kinds) == 0 {
		return nil // the market is closed, so the game need not have the default currency
	}
	if err := cmp.Or(goods.CheckItems(manifest, s.Kinds...), goods.CheckCurrencies(manifest, s.Currency)); err != nil {
		return fmt.Errorf("[game.market]: %w", err)
	}
	return nil
}

func (m *Market) checkKind(tx *worldd.Tx, kind string) error {
	if !slices.Contains(m.settings.Get(tx).Kinds, kind) {
		return worldd.Refuse("not_traded", "the market does not deal in %.128s", m.rules.Title(tx, kind))
	}
	return nil
}
