// Package goods is what the kit's modules share: exact arithmetic, and money and items that change hands together.
package goods

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/worlddb/worldd"
)

const (
	// maxParts bounds a parcel's stacks, and its currencies.
	maxParts = 16
	// maxParcelBytes lets two fit one component, with their attributes.
	maxParcelBytes = 6 << 10
)

// Money is an amount of a currency.
type Money struct {
	Currency string `json:"currency"`
	Amount   Number `json:"amount"`
}

// Lot is a stack, or with a Quantity a part of one.
type Lot struct {
	Item     Number  `json:"item"`
	Quantity *Number `json:"quantity,omitempty"`
}

// Pick is what a player names of its own.
type Pick struct {
	Money []Money `json:"money,omitempty"`
	Items []Lot   `json:"items,omitempty"`
}

// Stack is a Lot as it really is. Attrs is JSON.
type Stack struct {
	Item     Number `json:"item"`
	Quantity Number `json:"quantity"`
	Kind     string `json:"kind"`
	Attrs    string `json:"attrs"`
}

// Parcel is a Pick as it really is.
type Parcel struct {
	Money []Money `json:"money"`
	Items []Stack `json:"items"`
}

// Find returns what a pick names of a holder's. It refuses "missing" for what that lacks, "bound" for an
// item with the attribute bound: true, and "bad_quantity", "named_twice" and "too_much".
func Find(tx *worldd.Tx, holder string, pick Pick) (Parcel, error) {
	p := Parcel{Money: []Money{}, Items: []Stack{}}
	if max(len(pick.Money), len(pick.Items)) > maxParts {
		return p, worldd.Refuse("too_much", "at most %d stacks go together", maxParts)
	}
	balances := tx.Balances(holder)
	items := tx.Items(holder)
	for _, m := range pick.Money {
		if err := checkPart(m.Currency, m.Amount, balances[m.Currency], slices.ContainsFunc(p.Money, func(o Money) bool { return o.Currency == m.Currency })); err != nil {
			return p, err
		}
		p.Money = append(p.Money, m)
	}
	for _, lot := range pick.Items {
		i := slices.IndexFunc(items, func(item worldd.Item) bool { return Number(item.ID) == lot.Item })
		if i < 0 {
			return p, worldd.Refuse("missing", "the item %d is not there", lot.Item)
		}
		s := Stack{lot.Item, Number(items[i].Quantity), items[i].Kind, string(items[i].Attrs)}
		if lot.Quantity != nil {
			s.Quantity = *lot.Quantity
		}
		var attrs map[string]json.RawMessage
		if err := checkPart(s.Kind, s.Quantity, items[i].Quantity, slices.ContainsFunc(p.Items, func(o Stack) bool { return o.Item == s.Item })); err != nil {
			return p, err
		}
		if json.Unmarshal(items[i].Attrs, &attrs) == nil && string(attrs["bound"]) == "true" {
			return p, worldd.Refuse("bound", "the %s is bound to its owner", s.Kind)
		}
		p.Items = append(p.Items, s)
	}
	if text, _ := json.Marshal(p); len(text) > maxParcelBytes {
		return p, worldd.Refuse("too_much", "these have too many attributes to go together")
	}
	return p, nil
}

func checkPart(name string, wanted Number, has int64, twice bool) error {
	switch {
	case wanted < 1:
		return worldd.Refuse("bad_quantity", "%d of %.128s is too little", wanted, name)
	case twice:
		return worldd.Refuse("named_twice", "the %s is named twice", name)
	case int64(wanted) > has:
		return worldd.Refuse("missing", "there is %d of %.128s, not %d", has, name, wanted)
	}
	return nil
}

// IsWith reports whether a holder still has just what the parcel shows.
func (p Parcel) IsWith(tx *worldd.Tx, holder string) bool {
	pick := Pick{Money: p.Money}
	for _, s := range p.Items {
		pick.Items = append(pick.Items, Lot{s.Item, &s.Quantity})
	}
	now, err := Find(tx, holder, pick)
	return err == nil && slices.Equal(now.Items, p.Items)
}

// Move moves the parcel from one holder to another.
func (p Parcel) Move(tx *worldd.Tx, from, to string) {
	for _, m := range p.Money {
		tx.Do(worldd.Transfer{From: from, To: to, Currency: m.Currency, Amount: int64(m.Amount)})
	}
	for _, s := range p.Items {
		tx.Do(worldd.MoveItem{From: from, To: to, Item: worldd.ItemID(s.Item), Quantity: new(int64(s.Quantity))})
	}
}

// Amounts are by currency or by kind, as in a manifest: {gold = 5}.
type Amounts map[string]int64

// Check refuses an amount under 1.
func (a Amounts) Check() error {
	for _, name := range a.Names() {
		if a[name] < 1 {
			return fmt.Errorf("%s must be 1 or more", name)
		}
	}
	return nil
}

// Each gives each amount so many times, in order of name. It refuses as [Times] does.
func (a Amounts) Each(count int64, fn func(name string, amount int64)) error {
	_, err := Times(1, count)
	for _, name := range a.Names() {
		var amount int64
		amount, err = Times(a[name], count)
		if err != nil {
			break
		}
		fn(name, amount)
	}
	return err
}

// Burn takes the amounts of currency from a holder, so many times.
func (a Amounts) Burn(tx *worldd.Tx, from string, count int64) error {
	return a.Each(count, func(currency string, amount int64) {
		tx.Do(worldd.Burn{From: from, Currency: currency, Amount: amount})
	})
}

// MoveAll moves all that a holder has to another.
func MoveAll(tx *worldd.Tx, from, to string) {
	balances := tx.Balances(from)
	for _, currency := range slices.Sorted(maps.Keys(balances)) {
		tx.Do(worldd.Transfer{From: from, To: to, Currency: currency, Amount: balances[currency]})
	}
	for _, item := range tx.Items(from) {
		tx.Do(worldd.MoveItem{From: from, To: to, Item: item.ID})
	}
}

// IsEmpty reports whether a holder has nothing, or does not exist.
func IsEmpty(tx *worldd.Tx, holder string) bool {
	return !tx.Exists(holder) || len(tx.Balances(holder))+len(tx.Items(holder)) == 0
}
