package goods

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/rules"
)

// IsPlain reports whether an item has no attributes, so that it is as good as any other plain item of its kind.
func IsPlain(item worldd.Item) bool { return len(item.Attrs) == 0 || string(item.Attrs) == "{}" }

// Losable lists the attributes that the game lets a player give up, by selling an item or using it up. The entry "*"
// stands for every attribute but bound.
type Losable []string

// CheckItem returns the refusal "bound" or "has_attrs" if the item has an attribute that may not be lost. The attrs
// are JSON, and the message calls the item by the given title.
func (l Losable) CheckItem(title string, attrs json.RawMessage) error {
	if len(attrs) == 0 {
		return nil
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(attrs, &members); err != nil {
		return fmt.Errorf("reading the attrs of %s: %w", title, err)
	}
	if string(members["bound"]) == "true" && !slices.Contains(l, "bound") {
		return worldd.Refuse("bound", "your %s is bound to you", title)
	}
	delete(members, "bound")
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if !slices.Contains(l, name) && !slices.Contains(l, "*") {
			return worldd.Refuse("has_attrs", "your %s is no ordinary one: its %.40s would be lost", title, name)
		}
	}
	return nil
}

// Gather finds a quantity of one kind in the bag of the handler's account, and changes nothing. It takes the chosen
// stacks first, and then plain stacks from the oldest on, so it never takes attributes that the player did not choose.
// Each item that it returns has the quantity that is needed of that stack.
//
// It refuses a shortage as "insufficient_items", or as "has_attrs" if stacks with attributes would have made it up.
func Gather(
	tx *worldd.Tx, r *rules.Rules, kind string, quantity int64, chosen ...worldd.ItemID,
) ([]worldd.Item, error) {
	if _, err := Times(1, quantity); err != nil {
		return nil, err
	}
	var first, plain []worldd.Item
	for _, item := range tx.Items(tx.Account()) {
		switch {
		case item.Kind != kind:
		case slices.Contains(chosen, item.ID):
			first = append(first, item)
		case IsPlain(item):
			plain = append(plain, item)
		}
	}

	var parts []worldd.Item
	missing := quantity
	for _, item := range append(first, plain...) {
		item.Quantity = min(item.Quantity, missing)
		parts = append(parts, item)
		missing -= item.Quantity
		if missing == 0 {
			return parts, nil
		}
	}

	title := r.Title(tx, kind)
	has := tx.Count(tx.Account(), kind)
	if has >= quantity {
		return nil, worldd.Refuse("has_attrs", "you need %d ordinary %s, and have only %d: the rest have attributes",
			quantity, title, quantity-missing)
	}
	destroy := worldd.DestroyItem{From: tx.Account(), Kind: kind, Quantity: &quantity}
	message := fmt.Sprintf("you need %d %s, and have only %d", quantity, title, has)
	return nil, shortage(tx, destroy, "insufficient_items", message)
}
