// Package loops stops a server from starting if players could make money without end, by going round some of the
// manifest's shops, recipes and banners.
//
// Each module lists the steps that it offers. A loop is a mix of steps that leaves a player with no less of any item or
// currency, and with more of some currency. The search is exact: it finds a loop if there is one, however many
// ingredients and currencies it takes, and never reports one that only breaks even.
package loops

import (
	"errors"
	"fmt"
	"strings"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// maxWork bounds the arithmetic of one search, so that no manifest can hang the start.
const maxWork = 30_000_000

// settings is the table [game.loops].
type settings struct {
	Search bool `json:"search"`
}

// Step is an exchange that a player can repeat at will.
type Step struct {
	// Text describes the step to whoever wrote the manifest, as in "buy ore from the shop smith for 9 gold".
	Text string
	// Remedy, if it is set, says how the manifest can declare that a profit from this step is meant.
	Remedy string
	// Costs and Pays are the money that the player gives up and gets, by currency.
	Costs, Pays goods.Amounts
	// Takes and Gives are the items that the player gives up and gets, by kind.
	Takes, Gives goods.Amounts
	// Per, if it is over 1, is the number of steps that it takes to get Gives. It is for an average outcome.
	Per int64
}

// Search is one game's search for loops.
type Search struct {
	settings worldd.Settings[settings]
	sources  []func(worldd.Manifest) []Step
}

// Of returns a game's search. The first call declares it as a [worldd.Game.Check].
func Of(g *worldd.Game) *Search {
	return worldd.Shared(g, func(g *worldd.Game) *Search {
		s := &Search{settings: worldd.NewSettings(g, "loops", settings{Search: true})}
		g.Check(s.checkManifest)
		return s
	})
}

// Add adds a source of steps. It must list a manifest's steps in the same order each time.
func (s *Search) Add(steps func(worldd.Manifest) []Step) { s.sources = append(s.sources, steps) }

func (s *Search) checkManifest(m worldd.Manifest) error {
	if !s.settings.In(m).Search {
		return nil
	}
	var steps []Step
	for _, source := range s.sources {
		steps = append(steps, source(m)...)
	}
	loop, isFinished := findLoop(steps, maxWork)
	if !isFinished {
		return errors.New("the shops, recipes and banners are too many to search for loops that make money. " +
			"To start without that search, set search = false in [game.loops]")
	}
	if len(loop) == 0 {
		return nil
	}

	var texts []string
	advice := "Change a price"
	for _, step := range inWorkingOrder(loop) {
		texts = append(texts, step.Text)
		if step.Remedy != "" {
			advice = "Change a price or, if that profit is meant, " + step.Remedy
		}
	}
	return fmt.Errorf("this loop makes money without end: %s. %s", strings.Join(texts, "; "), advice)
}

// inWorkingOrder sorts a loop's steps so that, where it is possible, each comes after those that give its items.
func inWorkingOrder(loop []Step) (sorted []Step) {
	isVisited := make([]bool, len(loop))
	var visit func(int)
	visit = func(i int) {
		if isVisited[i] {
			return
		}
		isVisited[i] = true
		for _, kind := range loop[i].Takes.Names() {
			for j, other := range loop {
				if other.Gives[kind] > 0 {
					visit(j)
				}
			}
		}
		sorted = append(sorted, loop[i])
	}
	for i := range loop {
		visit(i)
	}
	return sorted
}
