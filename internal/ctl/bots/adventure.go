package bots

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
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
	// An adventurer decides so often, and does a chore at one in choreOdds of those times.
	decisionInterval, choreOdds = 250 * time.Millisecond, 6
	// callTimeout outlasts a failover, so that a run ends with every outcome known.
	callTimeout = time.Minute
	// So many share a hunting ground, while the map has others.
	botsOnGround = 6
	huntingRange = 25 * space.Metre
	// It looks all around so often. In between it follows only the mobs and corpses that were near.
	surveyInterval = 2 * time.Second
)

// lore is what adventurers know of a game that is made of the kit.
type lore struct {
	Combat    struct{ Abilities []string }
	Abilities map[string]combat.Ability
	Auction   struct{ Currency string }
	// Only the names of these are used.
	Gear, Potions, Recipes, Banners map[string]json.RawMessage

	// grounds are where mobs are, the nearest to the start first.
	grounds  []space.Vec
	shops    []world.MapObject
	cellSize space.Length
	walls    walls
}

func readLore(c world.Catalog, start space.Vec) (*lore, error) {
	l := &lore{cellSize: c.Map("").CellSize, walls: walls{known: map[space.Vec]bool{}}}
	for _, o := range c.Map("").Objects {
		switch o.Class {
		case "spawn":
			l.grounds = append(l.grounds, o.Position)
		case "shop":
			l.shops = append(l.shops, o)
		}
	}
	if json.Unmarshal(c.Game, l) != nil || len(l.Combat.Abilities) == 0 || len(l.grounds) == 0 {
		return nil, errors.New("the scenario game needs a world like the stock one, with abilities in [game.combat] and spawns on its map")
	}
	l.Auction.Currency = cmp.Or(l.Auction.Currency, "gold")
	slices.SortStableFunc(l.grounds, func(a, b space.Vec) int { return cmp.Compare(a.Sub(start).Length(), b.Sub(start).Length()) })
	return l, nil
}

func (l *lore) groundOf(bot int) space.Vec { return l.grounds[bot/botsOnGround%len(l.grounds)] }

// gameStart puts one bot in three at the start, where the shops are, and the others among their mobs.
func gameStart(g *ground, i int, rng *rand.Rand) space.Vec {
	at := g.lore.groundOf(i)
	if i%3 == 0 {
		at = g.start.Spawn
	}
	if near := at.Add(heading(rng, 5*space.Metre)); g.has(near) {
		return near
	}
	return at
}

// Deeds is what the server has told adventurers.
type Deeds struct {
	// Done counts the commands that succeeded, by name. Trades counts the swaps.
	Done   map[string]int `json:"done"`
	Trades int            `json:"trades"`
	// Refused counts the others, by name and code.
	Refused map[string]int `json:"refused"`
	// Looted has the sum of each currency and kind.
	Looted map[string]int64 `json:"looted"`
}

// tally is the deeds of a whole fleet.
type tally struct {
	mu    sync.Mutex
	deeds Deeds
}

func (t *tally) note(change func(*Deeds)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.deeds)
}

// Deeds returns those so far. It can be called while the fleet plays.
func (f *Fleet) Deeds() (d Deeds) {
	f.tally.note(func(now *Deeds) {
		d = Deeds{maps.Clone(now.Done), now.Trades, maps.Clone(now.Refused), maps.Clone(now.Looted)}
	})
	return d
}

// adventurer is a bot that plays the whole game, on a goroutine of its own.
type adventurer struct {
	*player.Player
	*lore
	tally *tally
	rng   *rand.Rand
	home  space.Vec
	// These are as of this decision. Of the players, the view has the nearest and at most one other.
	self     player.Entity
	view     []player.Entity
	surveyAt time.Time

	route route
	// shop is the one that it is on its way to.
	shop         *world.MapObject
	tradingSince time.Time
	strikeAt     time.Time
}

// adventure has all the bots play until ctx ends, and their last commands are answered.
func (f *Fleet) adventure(ctx context.Context) {
	var all sync.WaitGroup
	for _, b := range f.bots {
		a := &adventurer{Player: b.Player, lore: f.ground.lore, tally: &f.tally, rng: rand.New(rand.NewPCG(f.config.Seed, uint64(b.index)+1)), home: f.ground.lore.groundOf(b.index)}
		if b.index%3 == 0 {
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
				case <-time.After(between(a.rng, decisionInterval/2, decisionInterval*3/2)):
					a.decide()
				}
			}
		})
	}
	all.Wait()
}

// call reports whether a command has succeeded.
func (a *adventurer) call(command string, args, result any) bool {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	err := a.Call(ctx, command, args, result)
	a.tally.note(func(d *Deeds) {
		if refusal, is := errors.AsType[*client.Error](err); is {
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

// nearest returns the nearest other within a range that is wanted.
func (a *adventurer) nearest(within space.Length, wanted func(player.Entity) bool) (best player.Entity, found bool) {
	for _, e := range a.view {
		if !e.Away && e.ID != a.self.ID && e.Position.Near(a.self.Position, within) && wanted(e) {
			best = e
			found = true
			within = e.Position.Sub(a.self.Position).Length()
		}
	}
	return best, found
}

var sights = sync.Pool{New: func() any { return new([]player.Entity) }}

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
	all := sights.Get().(*[]player.Entity)
	defer sights.Put(all)
	*all = a.AppendEntities((*all)[:0])
	a.view = *all
	a.surveyAt = time.Now().Add(surveyInterval)
	neighbour, _ := a.nearest(tradeRange, isPlayer)
	stranger, _ := anyOf(a, a.view)
	for _, e := range a.view {
		if e.ID == neighbour.ID || e.ID == stranger.ID || !e.IsPlayer && e.Position.Near(a.self.Position, huntingRange) {
			kept = append(kept, e)
		}
	}
	a.view = kept
}

func (a *adventurer) decide() {
	if !a.Status().Connected {
		return
	}
	a.look()
	a.listen()
	vitals, _ := component[combat.Vitals](a.self, "vitals")
	switch {
	case vitals.Health == 0:
		a.halt()
		if a.rng.IntN(choreOdds) == 0 && a.call("combat.respawn", nil, nil) {
			a.goShopping()
		}
	case a.haggle():
		a.halt()
	case a.rng.IntN(choreOdds) == 0:
		chores[a.rng.IntN(len(chores))](a)
	case a.loot():
	case a.shop != nil:
		if a.walk(a.shop.Position, 5*space.Metre) {
			a.visitShop()
		}
	default:
		a.hunt()
	}
}

// loot reports whether there is any of its own, which it has room for.
func (a *adventurer) loot() bool {
	corpse, found := a.nearest(huntingRange, func(e player.Entity) bool {
		loot, _ := component[mobs.Loot](e, "loot")
		return int64(loot.For) == a.self.ID
	})
	if bag := a.bag(); !found || bag.Capacity != nil && int64(len(bag.Items)) >= *bag.Capacity {
		return false
	}
	var drops []mobs.Drop
	if a.walk(corpse.Position, mobs.Reach*3/4) && a.call("mobs.loot", mobs.Corpse{Corpse: worldd.Entity(corpse.ID)}, &drops) {
		a.tally.note(func(d *Deeds) {
			for _, drop := range drops {
				d.Looted[drop.Kind+drop.Currency] += int64(drop.Amount)
			}
		})
	}
	return true
}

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
	if a.walk(prey.Position, 2*space.Metre) && time.Now().After(a.strikeAt) && a.call("combat.use", order, nil) {
		a.strikeAt = time.Now().Add(time.Duration(max(a.Abilities[name].Cast, 1) * float64(time.Second)))
	}
}
