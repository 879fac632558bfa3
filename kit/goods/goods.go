// Package goods has what the kit's modules share: arithmetic that cannot overflow, parcels of money and items that
// change hands together, refusals in plain words, and checks of the names that a manifest uses.
package goods

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/rules"
)

const (
	// maxParts bounds the number of stacks in a parcel, and the number of currencies.
	maxParts = 16
	// maxParcelBytes bounds a parcel's JSON, so that two parcels fit in one component with their attributes.
	maxParcelBytes = 6 << 10
)

// Money is an amount of a currency.
type Money struct {
	Currency string `json:"currency"`
	Amount   Number `json:"amount"`
}

// Lot names a stack by its id. If Quantity is set, it names only that many of the stack's items.
type Lot struct {
	Item     Number  `json:"item"`
	Quantity *Number `json:"quantity,omitempty"`
}

// Pick is a player's choice among its own money and items. It comes from the client, so pass it to [Find] before you
// trust it.
type Pick struct {
	Money []Money `json:"money,omitempty"`
	Items []Lot   `json:"items,omitempty"`
}

// Stack is a [Lot] that has been looked up in the ledger.
type Stack struct {
	Item     Number `json:"item"`
	Quantity Number `json:"quantity"`
	Kind     string `json:"kind"`
	Attrs    string `json:"attrs"` // JSON
}

// Parcel is a [Pick] that has been looked up in the ledger. It only describes the goods, and does not reserve them.
type Parcel struct {
	Money []Money `json:"money"`
	Items []Stack `json:"items"`
}

// Find looks a pick up among a holder's money and items. Its error is a refusal with one of these codes:
//
//   - "missing": the holder lacks something, or has too little of it.
//   - "bound": an item has the attribute bound: true.
//   - "bad_quantity": an amount is under 1.
//   - "named_twice": the pick has the same currency or stack twice.
//   - "too_much": the pick has over 16 stacks or 16 currencies, or the parcel's JSON is over 6 KiB.
//
// Its messages call things by their default titles. [FindTitled] uses the game's.
func Find(tx *worldd.Tx, holder string, pick Pick) (Parcel, error) {
	return FindTitled(tx, &rules.Rules{}, holder, pick)
}

// FindTitled is like [Find], and its messages use the titles of the game's rules.
func FindTitled(tx *worldd.Tx, r *rules.Rules, holder string, pick Pick) (Parcel, error) {
	parcel := Parcel{Money: []Money{}, Items: []Stack{}}
	if max(len(pick.Money), len(pick.Items)) > maxParts {
		return parcel, worldd.Refuse("too_much", "at most %d stacks go together", maxParts)
	}
	balances := tx.Balances(holder)
	items := tx.Items(holder)

	for _, money := range pick.Money {
		repeated := slices.ContainsFunc(parcel.Money, func(m Money) bool { return m.Currency == money.Currency })
		if err := checkPart(r.Title(tx, money.Currency), money.Amount, balances[money.Currency], repeated); err != nil {
			return parcel, err
		}
		parcel.Money = append(parcel.Money, money)
	}
	for _, lot := range pick.Items {
		repeated := slices.ContainsFunc(parcel.Items, func(s Stack) bool { return s.Item == lot.Item })
		stack, err := findLot(tx, r, items, lot, repeated)
		if err != nil {
			return parcel, err
		}
		parcel.Items = append(parcel.Items, stack)
	}

	if text, _ := json.Marshal(parcel); len(text) > maxParcelBytes {
		return parcel, worldd.Refuse("too_much", "these have too many attributes to go together")
	}
	return parcel, nil
}

// findLot looks a lot up among a holder's items.
func findLot(tx *worldd.Tx, r *rules.Rules, items []worldd.Item, lot Lot, repeated bool) (Stack, error) {
	i := slices.IndexFunc(items, func(item worldd.Item) bool { return Number(item.ID) == lot.Item })
	if i < 0 {
		return Stack{}, worldd.Refuse("missing", "you no longer have that item")
	}
	item := items[i]
	stack := Stack{Item: lot.Item, Quantity: Number(item.Quantity), Kind: item.Kind, Attrs: string(item.Attrs)}
	if lot.Quantity != nil {
		stack.Quantity = *lot.Quantity
	}
	title := r.Title(tx, item.Kind)
	if err := checkPart(title, stack.Quantity, item.Quantity, repeated); err != nil {
		return Stack{}, err
	}
	if isBound(item) {
		return Stack{}, worldd.Refuse("bound", "your %s is bound to you", title)
	}
	return stack, nil
}

// isBound reports whether an item has the attribute bound: true, which keeps it from changing hands.
func isBound(item worldd.Item) bool {
	var attrs map[string]json.RawMessage
	return json.Unmarshal(item.Attrs, &attrs) == nil && string(attrs["bound"]) == "true"
}

// checkPart checks one currency or stack of a pick.
func checkPart(title string, wanted Number, available int64, repeated bool) error {
	switch {
	case wanted < 1:
		return worldd.Refuse("bad_quantity", "choose at least 1 %.128s", title)
	case repeated:
		return worldd.Refuse("named_twice", "you have chosen the same %s twice", title)
	case int64(wanted) > available:
		return worldd.Refuse("missing", "you need %d %.128s, and have only %d", wanted, title, available)
	}
	return nil
}

// IsWith reports whether a holder still has everything in the parcel, with the same attributes.
func (p Parcel) IsWith(tx *worldd.Tx, holder string) bool {
	pick := Pick{Money: p.Money}
	for _, stack := range p.Items {
		pick.Items = append(pick.Items, Lot{Item: stack.Item, Quantity: &stack.Quantity})
	}
	current, err := Find(tx, holder, pick)
	return err == nil && slices.Equal(current.Items, p.Items)
}

// Move moves the parcel's money and items from one holder to another. The items top up that holder's stacks.
func (p Parcel) Move(tx *worldd.Tx, from, to string) {
	for _, m := range p.Money {
		tx.Do(worldd.Transfer{From: from, To: to, Currency: m.Currency, Amount: int64(m.Amount)})
	}
	for _, s := range p.Items {
		tx.Do(worldd.MoveItem{From: from, To: to, Item: worldd.ItemID(s.Item), Quantity: new(int64(s.Quantity)), TopUp: true})
	}
}

// MoveAll moves all the money and items of one holder to another.
func MoveAll(tx *worldd.Tx, from, to string) {
	balances := tx.Balances(from)
	for _, currency := range slices.Sorted(maps.Keys(balances)) {
		tx.Do(worldd.Transfer{From: from, To: to, Currency: currency, Amount: balances[currency]})
	}
	for _, item := range tx.Items(from) {
		tx.Do(worldd.MoveItem{From: from, To: to, Item: item.ID, TopUp: true})
	}
}

// IsEmpty reports whether a holder has no money and no items, or does not exist.
func IsEmpty(tx *worldd.Tx, holder string) bool {
	return !tx.Exists(holder) || len(tx.Balances(holder))+len(tx.Items(holder)) == 0
}
