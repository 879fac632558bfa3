package bots

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/kit/chat"
	"github.com/worlddb/worldd/kit/friends"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/guilds"
	"github.com/worlddb/worldd/kit/market"
	"github.com/worlddb/worldd/kit/quests"
)

const (
	// One decision in socialOdds is to do a social chore.
	socialOdds = 8
	// matchPatience is how long an adventurer stays in a queue, or in the match that comes of it.
	matchPatience = 5 * time.Second
)

// socialChore is something that an adventurer does if the game has a command or a query of that name.
type socialChore struct {
	name string
	do   func(*adventurer)
}

var socialChores = []socialChore{
	{"friends.request", (*adventurer).befriend},
	{"guilds.found", (*adventurer).tendGuild},
	{"quests.accept", (*adventurer).tendQuests},
	{"market.sell", (*adventurer).tendOrders},
	{"match.join", (*adventurer).queue},
	{"boards.around", (*adventurer).checkRank},
}

// socialState is what an adventurer keeps for its social chores.
type socialState struct {
	chores []socialChore
	// views has the subscriptions that it has made, by name. Like a page, it keeps them open.
	views map[string]*player.Subscription
	// queuedAt is when it joined a queue, or zero.
	queuedAt time.Time
}

// chooseSocialChores gives the adventurer the chores that its server's game has.
func (a *adventurer) chooseSocialChores() {
	var schema contract.Schema
	_ = json.Unmarshal(a.Schema(), &schema) // the client has parsed it already
	calls := slices.Concat(schema.Commands, schema.Queries)
	for _, chore := range socialChores {
		if slices.ContainsFunc(calls, func(c contract.CommandSchema) bool { return c.Name == chore.name }) {
			a.social.chores = append(a.social.chores, chore)
		}
	}
	a.social.views = map[string]*player.Subscription{}
}

// watch returns the present rows of a view, and subscribes to it the first time.
func watch[T any](a *adventurer, view string, args any) (rows []struct{ Value T }) {
	subscription := a.social.views[view]
	if subscription == nil || subscription.Err() != nil {
		a.social.views[view], _ = a.Subscribe(view, args) // it fails only if the session has ended
		return nil
	}
	if subscription.Rows().Decode(&rows) != nil {
		return nil
	}
	return rows
}

// ask runs a query of the game, counts its outcome, and reports whether it succeeded.
func (a *adventurer) ask(query string, args, result any) bool {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	return a.count(query, a.Query(ctx, query, args, result))
}

// neighbour returns the name of another player who is in sight.
func (a *adventurer) neighbour() (string, bool) {
	players := slices.DeleteFunc(slices.Clone(a.view), func(e player.Entity) bool {
		return !e.IsPlayer || e.ID == a.self.ID
	})
	other, _ := randomElement(a, players)
	return component[string](other, "name")
}

// befriend asks a neighbour to be friends. Two requests that cross make a friendship.
func (a *adventurer) befriend() {
	watch[struct{}](a, "friends.list", nil)
	if name, found := a.neighbour(); found && !a.call("friends.request", friends.Who{Name: name}, nil) {
		a.call("chat.send", chat.Draft{Channel: "whisper", To: name, Text: "Good hunting!"}, nil)
	}
}

// numbered is a row of which an adventurer needs only the number.
type numbered struct{ Number goods.Number }

func (a *adventurer) tendGuild() {
	invitations := watch[numbered](a, "guilds.invitations", nil)
	isMember := len(watch[numbered](a, "guilds.membership", nil)) > 0
	switch name, hasNeighbour := a.neighbour(); {
	case !isMember && len(invitations) > 0:
		a.call("guilds.accept", guilds.Ref{Invitation: invitations[0].Value.Number}, nil)
	case !isMember:
		a.call("guilds.found", guilds.Founding{Name: fmt.Sprint("Company ", a.self.ID)}, nil)
	case hasNeighbour && a.rng.IntN(2) == 0:
		a.call("guilds.invite", guilds.Invitee{Name: name}, nil)
	default:
		watch[numbered](a, "guilds.roster", nil)
		a.call("guilds.deposit", goods.Pick{Money: a.gift().Money}, nil)
		a.call("chat.send", chat.Draft{Channel: "guild", Text: "For the bank."}, nil)
	}
}

func (a *adventurer) tendQuests() {
	var page quests.Page
	a.ask("quests.list", quests.Query{}, &page)
	switch quest, _ := randomElement(a, page.Quests); quest.State {
	case "offered":
		a.call("quests.accept", quests.Ref{Quest: quest.Name}, nil)
	case "complete":
		a.call("quests.claim", quests.Ref{Quest: quest.Name}, nil)
	default:
		a.call("quests.claim_daily", nil, nil)
	}
}

// tendOrders places an order at a price that often meets another, or settles one of its own.
func (a *adventurer) tendOrders() {
	orders := watch[market.Ref](a, "market.orders", nil)
	if order, found := randomElement(a, orders); found && a.rng.IntN(3) == 0 {
		a.call("market.cancel", order.Value, nil)
		return
	}
	kind, found := randomElement(a, a.Market.Kinds)
	if !found {
		return
	}
	command := "market.buy"
	if slices.ContainsFunc(a.bag().Items, func(item client.Item) bool { return item.Kind == kind }) {
		command = "market.sell"
	}
	a.call(command, market.Request{Kind: kind, Quantity: 1, Price: goods.Number(1 + a.rng.IntN(3))}, nil)
}

func (a *adventurer) checkRank() {
	if board, found := randomKey(a, a.Boards); found {
		args := map[string]string{"board": board}
		watch[struct{}](a, "boards.top", args)
		a.ask("boards.around", args, nil)
	}
}

// queue joins a queue now and then. It is rare, since a match takes the adventurer away from the others.
func (a *adventurer) queue() {
	name, found := randomKey(a, a.Match.Queues)
	if found && a.rng.IntN(8) == 0 && a.call("match.join", map[string]string{"queue": name}, nil) {
		a.social.queuedAt = time.Now()
	}
}

// waitForMatch reports whether the adventurer is in a queue or a match. It accepts a match that is found, and gives
// up after a while, since it knows no way through an instance.
func (a *adventurer) waitForMatch() bool {
	if a.social.queuedAt.IsZero() {
		return false
	}
	if state := watch[struct{ Ready string }](a, "match.state", nil); len(state) > 0 && state[0].Value.Ready == "asked" {
		a.call("match.accept", nil, nil)
	}
	if time.Since(a.social.queuedAt) > matchPatience {
		a.call("match.leave", nil, nil)
		a.social.queuedAt = time.Time{}
	}
	return true
}
