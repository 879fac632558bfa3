package quests

import (
	"strings"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

// The world's clock begins at noon on 1 January 2030.
const manifest = `
name = "test"
currencies = {gold = {max = 1000}}
items = {crown = {}, ore = {stack = 20}}
zones.town = {min = [0, 0], max = [50, 50]}
[game.daily]
rewards = [{money = {gold = 1}}, {money = {gold = 2}}, {items = {ore = 3}}]
[game.quests]
chores = {daily = true, objectives = [{deed = "sell"}], reward = {money = {gold = 5}}}
` + story

const story = `king = {after = ["wolves"], objectives = [{deed = "quest", what = ["chores"]}]}
wolves = {title = "Wolves", reward = {money = {gold = 100}, items = {crown = 1}}, objectives = [
	{text = "Kill wolves", deed = "kill", what = ["wolf", "dire_wolf"], count = 3}, {deed = "craft"}]}`

var (
	wolves = Ref{Quest: "wolves"}
	king   = Ref{Quest: "king"}
	chores = Ref{Quest: "chores"}
	none   struct{}
)

// rig is a world with one player, whose account is amy.
type rig struct {
	kittest.Rig
	*Quests
	game   *worldd.Game
	amy    *worlddtest.Player
	isDead worldd.Component[bool]
}

// declare declares the game anew. The changes are pairs: a part of the manifest, and its replacement.
func (r *rig) declare(changes ...string) {
	r.game = worldd.NewGame(strings.NewReplacer(changes...).Replace(manifest))
	r.Quests = Add(r.game, mail.Add(r.game))
	r.rules.AddDeed("kill", func(worldd.Manifest, string) bool { return true })
	r.rules.AddDeed("tame", func(worldd.Manifest, string) bool { return true })
	r.isDead = worldd.NewComponent[bool](r.game, "dead", worldd.ServerOnly)
	r.rules.LimitActing(func(tx *worldd.Tx, player worldd.Entity) error {
		if r.isDead.Has(tx, player) {
			return worldd.Refuse("dead", "you are dead")
		}
		return nil
	})
}

func newRig(t *testing.T, changes ...string) *rig {
	t.Parallel()
	r := &rig{Rig: kittest.Rig{T: t}}
	r.declare(changes...)
	r.World = worlddtest.New(t, r.game)
	r.amy = r.Join("amy")
	return r
}

func (r *rig) deploy(changes ...string) {
	r.declare(changes...)
	r.Deploy(r.game)
}

func (r *rig) did(verb, what string, count int64) {
	r.Do(func(tx *worldd.Tx) { r.rules.Did(tx, "amy", rules.Deed{Verb: verb, What: what, Count: count}) })
}

func (r *rig) completeWolves() {
	r.T.Helper()
	kittest.Call(r, r.amy, r.Accept, wolves, "")
	r.did("kill", "wolf", 3)
	r.did("craft", "", 1)
}

// listed returns the names and the states in the first page of the player's list.
func (r *rig) listed() (lines []string) {
	r.T.Helper()
	page, err := worlddtest.AskAs(r.World, "amy", r.List, Query{})
	r.Expect(err, nil)
	for _, entry := range page.Quests {
		lines = append(lines, entry.Name+":"+entry.State)
	}
	return lines
}

// shown returns the progress that the player's client is sent.
func (r *rig) shown() []Progress {
	var log Log
	r.Do(func(tx *worldd.Tx) { log, _ = r.Log.Get(tx, r.amy.Entity) })
	return log.Quests
}
