package bots

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/kit/combat"
	"github.com/worlddb/worldd/kit/mobs"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

const (
	// decisionInterval is the mean time between an adventurer's decisions.
	decisionInterval = 250 * time.Millisecond
	// One decision in choreOdds is to do a chore.
	choreOdds = 6
	// callTimeout outlasts a failover, so that a run ends with every outcome known.
	callTimeout = time.Minute
	// botsOnGround is how many bots share a hunting ground, until every ground has that many.
	botsOnGround = 6
	huntingRange = 25 * space.Metre
	// surveyInterval is how often an adventurer looks at everything in sight. In between, it follows only the
	// entities that were near.
	surveyInterval = 2 * time.Second
)

// gameInfo is what adventurers know about a game that is built from the kit. Its exported fields are decoded from the
// catalog.
type gameInfo struct {
	Combat    struct{ Abilities []string }
	Abilities map[string]combat.Ability
	Auction   struct{ Currency string }
	Market    struct{ Kinds []string }
	// Only the keys of these maps are used.
	Gear, Potions, Recipes, Banners, Boards map[string]json.RawMessage
	Match                                   struct{ Queues map[string]json.RawMessage }

	// grounds are the places where mobs spawn, the nearest to the start first.
	grounds  []space.Vec
	shops    []world.MapObject
	cellSize space.Length
	walls    walls
}

func readGameInfo(c world.Catalog, start space.Vec) (*gameInfo, error) {
	info := &gameInfo{cellSize: c.Map("").CellSize, walls: walls{known: map[space.Vec]bool{}}}
	for _, o := range c.Map("").Objects {
		switch o.Class {
		case "spawn":
			info.grounds = append(info.grounds, o.Position)
		case "shop":
			info.shops = append(info.shops, o)
		}
	}
	if json.Unmarshal(c.Game, info) != nil || len(info.Combat.Abilities) == 0 || len(info.grounds) == 0 {
		return nil, errors.New("the scenario game needs a world like the stock one, " +
			"with abilities in [game.combat] and spawns on its map")
	}
	info.Auction.Currency = cmp.Or(info.Auction.Currency, "gold")
	slices.SortStableFunc(info.grounds, func(a, b space.Vec) int {
		return cmp.Compare(a.Sub(start).Length(), b.Sub(start).Length())
	})
	return info, nil
}

// groundOf returns the hunting ground of the bot with an index.
func (info *gameInfo) groundOf(bot int) space.Vec {
	return info.grounds[bot/botsOnGround%len(info.grounds)]
}

// startsInTown is true of one bot in three.
func startsInTown(bot int) bool { return bot%3 == 0 }

// gameStart puts some bots at the start, where the shops are, and the others on their hunting grounds.
func gameStart(g *ground, i int, rng *rand.Rand) space.Vec {
	at := g.game.groundOf(i)
	if startsInTown(i) {
		at = g.start.Spawn
	}
	if near := at.Add(randomHeading(rng, 5*space.Metre)); g.has(near) {
		return near
	}
	return at
}

// adventurer is a bot that plays the whole game, on a goroutine of its own.
type adventurer struct {
	*player.Player
	*gameInfo
	tally *tally
	rng   *rand.Rand
	home  space.Vec
	// self and view are as of the current decision. Of the other players, view has the nearest and at most one more.
	self     player.Entity
	view     []player.Entity
	surveyAt time.Time

	route route
	// shop is the shop that the adventurer is on its way to, or nil.
	shop         *world.MapObject
	tradingSince time.Time
	strikeAt     time.Time
	social       socialState
}

// adventure lets all the bots play until ctx ends and their last commands have been answered.
func (f *Fleet) adventure(ctx context.Context) {
	var all sync.WaitGroup
	for _, b := range f.bots {
		a := &adventurer{
			Player:   b.Player,
			gameInfo: f.ground.game,
			tally:    &f.tally,
			rng:      rand.New(rand.NewPCG(f.config.Seed, uint64(b.index)+1)),
			home:     f.ground.game.groundOf(b.index),
		}
		if !f.config.Unsocial {
			a.chooseSocialChores()
		}
		if startsInTown(b.index) {
			a.goShopping()
		}
		all.Go(func() {
			defer a.Steer(space.Vec{}, space.Vec{})
			for {
				select {
				case <-ctx.Done():
					return
				case <-a.Done():
					return
				case <-time.After(randomDuration(a.rng, decisionInterval/2, decisionInterval*3/2)):
					a.decide()
				}
			}
		})
	}
	all.Wait()
}

// call calls a command of the game, counts its outcome, and reports whether it succeeded.
func (a *adventurer) call(command string, args, result any) bool {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	return a.count(command, a.Call(ctx, command, args, result))
}

// count counts the outcome of a command or a query, and reports whether that succeeded.
func (a *adventurer) count(command string, err error) bool {
	a.tally.update(func(d *Outcomes) {
		if refusal, ok := errors.AsType[*client.Error](err); ok {
			d.Refused[command+": "+cmp.Or(refusal.GameCode, string(refusal.Code))]++
		} else if err != nil {
			d.Refused[command+": "+err.Error()]++
		} else {
			d.Done[command]++
		}
	})
	return err == nil
}

func component[T any](e player.Entity, name string) (value T, has bool) {
	v, has := e.Component(name)
	return value, has && v.Decode(&value) == nil
}

// nearest returns the nearest other entity within a range for which wanted returns true.
func (a *adventurer) nearest(within space.Length, wanted func(player.Entity) bool) (best player.Entity, found bool) {
	for _, e := range a.view {
		isOther := !e.Away && e.ID != a.self.ID
		if isOther && e.Position.Near(a.self.Position, within) && wanted(e) {
			best = e
			found = true
			within = e.Position.Sub(a.self.Position).Length()
		}
	}
	return best, found
}

// entityBuffers are shared by the adventurers for their surveys.
var entityBuffers = sync.Pool{New: func() any { return new([]player.Entity) }}

// look updates a.self and a.view.
func (a *adventurer) look() {
	a.self = a.Self()
	kept := a.view[:0]
	if time.Now().Before(a.surveyAt) {
		for _, e := range a.view {
			if e, seen := a.Entity(e.ID); seen {
				kept = append(kept, e)
			}
		}
		a.view = kept
		return
	}

	all := entityBuffers.Get().(*[]player.Entity)
	defer entityBuffers.Put(all)
	*all = a.AppendEntities((*all)[:0])
	a.view = *all
	a.surveyAt = time.Now().Add(surveyInterval)
	neighbour, _ := a.nearest(tradeRange, isPlayer)
	stranger, _ := randomElement(a, a.view)
	for _, e := range a.view {
		isNearbyNonPlayer := !e.IsPlayer && e.Position.Near(a.self.Position, huntingRange)
		if e.ID == neighbour.ID || e.ID == stranger.ID || isNearbyNonPlayer {
			kept = append(kept, e)
		}
	}
	a.view = kept
}

// decide chooses and takes the adventurer's next action.
func (a *adventurer) decide() {
	if !a.Status().Connected {
		return
	}
	a.look()
	a.answerTradeRequests()
	vitals, _ := component[combat.Vitals](a.self, "vitals")
	switch {
	case vitals.Health == 0:
		a.halt()
		if a.rng.IntN(choreOdds) == 0 && a.call("combat.respawn", nil, nil) {
			a.goShopping()
		}
	case a.advanceTrade() || a.waitForMatch():
		a.halt()
	case len(a.social.chores) > 0 && a.rng.IntN(socialOdds) == 0:
		a.social.chores[a.rng.IntN(len(a.social.chores))].do(a)
	case a.rng.IntN(choreOdds) == 0:
		chores[a.rng.IntN(len(chores))](a)
	case a.loot():
		// The adventurer is busy with a corpse.
	case a.shop != nil:
		if a.walk(a.shop.Position, 5*space.Metre) {
			a.visitShop()
		}
	default:
		a.hunt()
	}
}

// loot goes for a corpse that the adventurer may loot. It reports false if there is none, or if the bag is full.
func (a *adventurer) loot() bool {
	corpse, found := a.nearest(huntingRange, func(e player.Entity) bool {
		loot, _ := component[mobs.Loot](e, "loot")
		return int64(loot.For) == a.self.ID
	})
	bag := a.bag()
	bagIsFull := bag.Capacity != nil && int64(len(bag.Items)) >= *bag.Capacity
	if !found || bagIsFull {
		return false
	}
	if !a.walk(corpse.Position, mobs.Reach*3/4) {
		return true
	}

	var drops []mobs.Drop
	if a.call("mobs.loot", mobs.Corpse{Corpse: worldd.Entity(corpse.ID)}, &drops) {
		a.tally.update(func(d *Outcomes) {
			for _, drop := range drops {
				d.Looted[drop.Kind+drop.Currency] += int64(drop.Amount)
			}
		})
	}
	return true
}

// hunt attacks the nearest living mob, or walks to the adventurer's hunting ground if there is none.
func (a *adventurer) hunt() {
	prey, found := a.nearest(huntingRange, func(e player.Entity) bool {
		if e.IsPlayer {
			return false
		}
		vitals, _ := component[combat.Vitals](e, "vitals")
		return vitals.Health > 0
	})
	if !found {
		a.walk(a.home, 4*space.Metre)
		return
	}

	name := a.Combat.Abilities[0]
	if a.rng.IntN(4) == 0 {
		name = a.Combat.Abilities[a.rng.IntN(len(a.Combat.Abilities))]
	}
	order := combat.Order{Ability: name, Target: worldd.Entity(prey.ID)}
	if a.Abilities[name].Heal > 0 {
		order.Target = worldd.Entity(a.self.ID)
	}
	inReach := a.walk(prey.Position, 2*space.Metre)
	if inReach && time.Now().After(a.strikeAt) && a.call("combat.use", order, nil) {
		a.strikeAt = time.Now().Add(time.Duration(max(a.Abilities[name].Cast, 1) * float64(time.Second)))
	}
}
