// Package craft turns items into other items, by the recipes in the manifest.
package craft

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/loops"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/kit/social"
)

// maxChosen bounds the stacks that one order can name.
const maxChosen = 16

// Recipe is a table [game.recipes.NAME] of the manifest.
type Recipe struct {
	Takes goods.Amounts `json:"takes"` // the items that it uses up, by kind
	Costs goods.Amounts `json:"costs"` // the money that it costs, by currency
	Gives goods.Amounts `json:"gives"` // the items that it makes, by kind
	// MayLose lists the attributes that an ingredient may have, if the player chooses it.
	MayLose goods.Losable `json:"may_lose,omitempty"`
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
		// Items are up to 16 stacks to use first. An item with attributes is used only if it is among them.
		Items []goods.Number `json:"items,omitempty"`
	}
)

// Craft is the crafting module, which [Add] returns.
type Craft struct {
	// Recipe ("craft.recipe") returns a recipe.
	Recipe worldd.Command[Ref, Recipe]
	// Make ("craft.make") makes a recipe from the caller's bag. It takes the stacks that the caller has chosen, and
	// then the oldest that have no attributes.
	Make worldd.Command[Order, struct{}]
	// AskRecipe ("craft.recipe") is Recipe as a query.
	AskRecipe worldd.Lookup[Ref, Recipe]
}

// Add declares the module on a game. Its settings are the manifest's tables [game.recipes.NAME].
func Add(g *worldd.Game) *Craft {
	book := recipeBook{recipes: worldd.NewSettings(g, "recipes", recipes{}), rules: rules.Of(g)}
	g.Check(book.checkManifest)
	loops.Of(g).Add(book.steps)
	reading := social.NewReadingRate(g, "craft.credit")
	return &Craft{
		Recipe:    worldd.NewCommand(g, "craft.recipe", social.Paced(reading, book.find)),
		Make:      worldd.NewCommand(g, "craft.make", book.make),
		AskRecipe: worldd.NewLookup(g, "craft.recipe", book.find),
	}
}

// recipeBook has the module's handlers.
type recipeBook struct {
	recipes worldd.Settings[recipes]
	rules   *rules.Rules
}

func (b recipeBook) checkManifest(m worldd.Manifest) error {
	return goods.CheckEach("recipes", b.recipes.In(m), func(_ string, recipe Recipe) error {
		return cmp.Or(
			goods.CheckItems(m, recipe.Takes.Names()...),
			goods.CheckCurrencies(m, recipe.Costs.Names()...),
			goods.CheckItems(m, recipe.Gives.Names()...),
		)
	})
}

// steps lists the recipes, for the search for loops.
func (b recipeBook) steps(m worldd.Manifest) (steps []loops.Step) {
	all := b.recipes.In(m)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		r := all[name]
		steps = append(steps, loops.Step{Text: "make the recipe " + name, Costs: r.Costs, Takes: r.Takes, Gives: r.Gives})
	}
	return steps
}

func (b recipeBook) find(tx *worldd.Tx, ref Ref) (Recipe, error) {
	if recipe, exists := b.recipes.Get(tx)[ref.Recipe]; exists {
		return recipe, nil
	}
	return Recipe{}, worldd.Refuse("no_recipe", "there is no recipe %.128q", ref.Recipe)
}

func (b recipeBook) make(tx *worldd.Tx, order Order) (none struct{}, _ error) {
	recipe, err := b.find(tx, Ref{Recipe: order.Recipe})
	if err := cmp.Or(b.rules.CheckCanAct(tx), err); err != nil {
		return none, err
	}
	chosen, err := b.checkChosen(tx, recipe, order.Items)
	if err != nil {
		return none, err
	}
	times := int64(order.Times)
	if err := recipe.Costs.Pay(tx, b.rules, times); err != nil {
		return none, err
	}
	// The ingredients go within Receive, so that a full bag can use the room that they leave.
	err = goods.Receive(tx, func() error {
		if err := b.useUp(tx, recipe.Takes, times, chosen); err != nil {
			return err
		}
		return recipe.Gives.Each(times, func(kind string, quantity int64) {
			tx.Do(worldd.CreateItem{To: tx.Account(), Kind: kind, Quantity: &quantity})
		})
	})
	if err != nil {
		return none, err
	}
	b.rules.Did(tx, tx.Account(), rules.Deed{Verb: "craft", What: order.Recipe, Count: times})
	return none, nil
}

// checkChosen returns the ids of the stacks that a player has chosen, or refuses one that the recipe cannot take.
func (b recipeBook) checkChosen(tx *worldd.Tx, recipe Recipe, ids []goods.Number) (chosen []worldd.ItemID, _ error) {
	if len(ids) > maxChosen {
		return nil, worldd.Refuse("too_much", "choose at most %d stacks", maxChosen)
	}
	bag := tx.Items(tx.Account())
	for _, id := range ids {
		i := slices.IndexFunc(bag, func(item worldd.Item) bool { return goods.Number(item.ID) == id })
		if i < 0 {
			return nil, worldd.Refuse("missing", "you no longer have that item")
		}
		item := bag[i]
		title := b.rules.Title(tx, item.Kind)
		if recipe.Takes[item.Kind] == 0 {
			return nil, worldd.Refuse("no_ingredient", "this recipe takes no %s", title)
		}
		if err := recipe.MayLose.CheckItem(title, item.Attrs); err != nil {
			return nil, err
		}
		chosen = append(chosen, item.ID)
	}
	return chosen, nil
}

// useUp destroys the ingredients for making a recipe a number of times.
func (b recipeBook) useUp(tx *worldd.Tx, takes goods.Amounts, times int64, chosen []worldd.ItemID) error {
	for _, kind := range takes.Names() {
		quantity, err := goods.Times(takes[kind], times)
		if err != nil {
			return err
		}
		parts, err := goods.Gather(tx, b.rules, kind, quantity, chosen...)
		if err != nil {
			return err
		}
		for _, part := range parts {
			tx.Do(worldd.DestroyItem{From: part.Holder, Item: part.ID, Quantity: &part.Quantity})
		}
	}
	return nil
}
