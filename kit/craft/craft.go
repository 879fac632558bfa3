// Package craft turns items into other items, by the recipes in the manifest.
package craft

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// Recipe is a table [game.recipes.NAME] of the manifest.
type Recipe struct {
	Takes goods.Amounts `json:"takes"` // the items that it uses up, by kind
	Costs goods.Amounts `json:"costs"` // the money that it costs, by currency
	Gives goods.Amounts `json:"gives"` // the items that it makes, by kind
}

type recipes map[string]Recipe

func (all recipes) Check() error {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		recipe := all[name]
		if err := cmp.Or(recipe.Takes.Check(), recipe.Costs.Check(), recipe.Gives.Check()); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if len(recipe.Takes)+len(recipe.Costs) == 0 || len(recipe.Gives) == 0 {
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
	// Order asks for a recipe to be made a number of times.
	Order struct {
		Recipe string       `json:"recipe"`
		Times  goods.Number `json:"times"`
	}
)

// Craft is the crafting module, which [Add] returns.
type Craft struct {
	// Recipe ("craft.recipe") returns a recipe.
	Recipe worldd.Command[Ref, Recipe]
	// Make ("craft.make") makes a recipe from the caller's bag. It takes the oldest stacks first, whatever their
	// attributes.
	Make worldd.Command[Order, struct{}]
}

// Add declares the module on a game. Its settings are the manifest's tables [game.recipes.NAME].
func Add(g *worldd.Game) *Craft {
	book := recipeBook{worldd.NewSettings(g, "recipes", recipes{})}
	g.Check(book.checkManifest)
	return &Craft{
		Recipe: worldd.NewCommand(g, "craft.recipe", book.find),
		Make:   worldd.NewCommand(g, "craft.make", book.make),
	}
}

// recipeBook has the module's handlers.
type recipeBook struct{ recipes worldd.Settings[recipes] }

func (b recipeBook) checkManifest(m worldd.Manifest) error {
	return goods.CheckEach("recipes", b.recipes.In(m), func(_ string, recipe Recipe) error {
		return cmp.Or(
			goods.CheckItems(m, recipe.Takes.Names()...),
			goods.CheckCurrencies(m, recipe.Costs.Names()...),
			goods.CheckItems(m, recipe.Gives.Names()...),
		)
	})
}

func (b recipeBook) find(tx *worldd.Tx, ref Ref) (Recipe, error) {
	if recipe, exists := b.recipes.Get(tx)[ref.Recipe]; exists {
		return recipe, nil
	}
	return Recipe{}, worldd.Refuse("no_recipe", "there is no recipe %.128q", ref.Recipe)
}

func (b recipeBook) make(tx *worldd.Tx, order Order) (none struct{}, _ error) {
	recipe, err := b.find(tx, Ref{Recipe: order.Recipe})
	if err != nil {
		return none, err
	}
	account := tx.Account()
	times := int64(order.Times)
	costsErr := recipe.Costs.Burn(tx, account, times)
	takesErr := recipe.Takes.Each(times, func(kind string, quantity int64) {
		tx.Do(worldd.DestroyItem{From: account, Kind: kind, Quantity: &quantity})
	})
	givesErr := recipe.Gives.Each(times, func(kind string, quantity int64) {
		tx.Do(worldd.CreateItem{To: account, Kind: kind, Quantity: &quantity})
	})
	return none, cmp.Or(costsErr, takesErr, givesErr)
}
