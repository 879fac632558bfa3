package rules

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/worlddb/worldd"
)

// nameTest reports whether a deed can be done to a thing of that name, in a world with that manifest.
type nameTest = func(m worldd.Manifest, what string) bool

// kitDeeds returns the verbs that the kit reports, each with the tests of what it is done to.
func kitDeeds() map[string][]nameTest {
	isItem := worldd.Manifest.HasItem
	return map[string][]nameTest{
		"kill":         {isTableIn("mobs")},
		"loot":         {isItem, worldd.Manifest.HasCurrency},
		"equip":        {isTableIn("gear")},
		"buy":          {isItem},
		"sell":         {isItem},
		"craft":        {isTableIn("recipes")},
		"pull":         {isTableIn("banners")},
		"auction_buy":  {isItem},
		"auction_sell": {isItem},
		"market_buy":   {isItem},
		"market_sell":  {isItem},
		"enter":        {worldd.Manifest.HasTemplate},
		"match":        {isTableIn("match", "queues")},
		"win":          {isTableIn("match", "queues")},
		"quest":        {isTableIn("quests")},
		"trade":        nil,
		"mail":         nil,
		"travel":       nil,
		"befriend":     nil,
		"join_party":   nil,
		"join_guild":   nil,
		"daily":        nil,
		"rename":       nil,
	}
}

// isTableIn returns a test of whether the manifest has the table [game.SECTION.PATH.WHAT].
func isTableIn(section string, path ...string) nameTest {
	return func(m worldd.Manifest, what string) bool {
		table := m.Section(section)
		for _, key := range append(slices.Clip(path), what) {
			var members map[string]json.RawMessage
			if json.Unmarshal(table, &members) != nil {
				return false
			}
			table = members[key]
		}
		return table != nil
	}
}

// AddDeed declares a verb that your game reports with [Rules.Did], so that settings can name it. The function reports
// whether the deed can be done to a thing of that name, and is nil for a deed that is done to nothing. For one of the
// kit's verbs, it adds to the things that the kit knows.
func (r *Rules) AddDeed(verb string, canBeDoneTo func(m worldd.Manifest, what string) bool) {
	tests := r.deeds[verb]
	if canBeDoneTo != nil {
		tests = append(tests, canBeDoneTo)
	}
	r.deeds[verb] = tests
}

// AddVerbs declares the verbs that a function finds in a manifest. Such a deed can be done to a thing of any name.
func (r *Rules) AddVerbs(verbsIn func(worldd.Manifest) []string) {
	r.openVerbs = append(r.openVerbs, verbsIn)
}

// CheckDeed returns an error if no deed has the verb, or if that deed cannot be done to one of the things. It is meant
// for [worldd.Game.Check], so that a slip in the settings does not make a goal that nobody can reach.
func (r *Rules) CheckDeed(m worldd.Manifest, verb string, things ...string) error {
	for _, verbsIn := range r.openVerbs {
		if slices.Contains(verbsIn(m), verb) {
			return nil
		}
	}
	tests, isKnown := r.deeds[verb]
	if !isKnown {
		return fmt.Errorf("there is no deed %q: use one of the kit's, or declare your own with rules.AddDeed, "+
			"or in [game.scripting] deeds", verb)
	}
	for _, what := range things {
		if len(tests) == 0 {
			return fmt.Errorf("the deed %s is not done to anything, so it cannot name %q", verb, what)
		}
		if !slices.ContainsFunc(tests, func(passes nameTest) bool { return passes(m, what) }) {
			return fmt.Errorf("the manifest has no %q that the deed %s can be done to", what, verb)
		}
	}
	return nil
}
