// Package craft turns items into others, by the manifest's recipes.
package craft

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// Recipe takes items and costs currency, and gives items.
type Recipe struct {
	Takes goods.Amounts `json:"takes"`
	Costs goods.Amounts `json:"costs"`
	Gives goods.Amounts `json:"gives"`
}

type recipes map[string]Recipe

func (all recipes) Check() error {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		r := all[name]
		if err := cmp.Or(r.Takes.Check(), r.Costs.Check(), r.Gives.Check()); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if len(r.Takes)+len(r.Costs) == 0 || len(r.Gives) == 0 {
			return fmt.Errorf("%s must take or cost something, and give something", name)
		}
	}
	return nil
}

// The commands' arguments.
type (
	// Ref names a recipe.
	Ref struct {
		Recipe string `json:"recipe"`
	}
	// Order is for a recipe, so many times.
	Order struct {
		Recipe string       `json:"recipe"`
		Times  goods.Number `json:"times"`
	}
)

// Craft is the module.
type Craft struct {
	Recipe worldd.Command[Ref, Recipe]
	Make   worldd.Command[Order, struct{}]
}

// Add declares the module, with the settings [game.recipes.NAME].
func Add(g *worldd.Game) *Craft {
	all := worldd.NewSettings(g, "recipes", recipes{})
	g.Check(func(m worldd.Manifest) error {
		return goods.CheckEach("recipes", all.In(m), func(_ string, r Recipe) error {
			return cmp.Or(goods.CheckItems(m, r.Takes.Names()...), goods.CheckCurrencies(m, r.Costs.Names()...), goods.CheckItems(m, r.Gives.Names()...))
		})
	})
	find := func(tx *worldd.Tx, r Ref) (Recipe, error) {
		if recipe, exists := all.Get(tx)[r.Recipe]; exists {
			return recipe, nil
		}
		return Recipe{}, worldd.Refuse("no_recipe", "there is no recipe %.128q", r.Recipe)
	}
	return &Craft{worldd.NewCommand(g, "craft.recipe", find), worldd.NewCommand(g, "craft.make", func(tx *worldd.Tx, o Order) (struct{}, error) {
		r, err := find(tx, Ref{o.Recipe})
		own := tx.Account()
		times := int64(o.Times)
		return struct{}{}, cmp.Or(err, r.Costs.Burn(tx, own, times),
			r.Takes.Each(times, func(kind string, n int64) { tx.Do(worldd.DestroyItem{From: own, Kind: kind, Quantity: &n}) }),
			r.Gives.Each(times, func(kind string, n int64) { tx.Do(worldd.CreateItem{To: own, Kind: kind, Quantity: &n}) }))
	})}
}
