package worldd_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/worlddtest"
)

type (
	oldGuild struct {
		Name  string
		Level int64
	}
	newGuild struct {
		Name  string
		Level int64
		Tag   string
	}
)

// releases is a world with two releases of a game. The later adds a field with a unique index, and turns top around.
type releases struct {
	*rig
	older, newer *worldd.Game
	oldGuilds    worldd.Table[oldGuild]
	newGuilds    worldd.Table[newGuild]
	oldTop       worldd.Index[oldGuild]
	newTop       worldd.Index[newGuild]
	byTag        worldd.Index[newGuild]
}

func newReleases(t *testing.T) *releases {
	r := &releases{rig: &rig{t: t}, older: worldd.NewGame(manifest), newer: worldd.NewGame(manifest)}
	r.oldGuilds = worldd.NewTable[oldGuild](r.older, "guilds")
	r.oldTop = worldd.NewIndex(r.oldGuilds, "top", "level")
	r.newGuilds = worldd.NewTable[newGuild](r.newer, "guilds")
	r.newTop = worldd.NewIndex(r.newGuilds, "top", "-level")
	r.byTag = worldd.NewUniqueIndex(r.newGuilds, "by_tag", "tag")
	worldd.NewUniqueIndex(r.newGuilds, "by_name", "name")

	r.World = worlddtest.New(fatal{t}, r.older)
	r.Deploy(r.newer)
	r.Do(func(tx *Tx) {
		r.newGuilds.Put(tx, "a", newGuild{"Owls", 1, "OWL"})
		r.newGuilds.Put(tx, "b", newGuild{"Larks", 2, "LRK"})
	})
	return r
}

// expectCode checks the code with which fn is refused.
func (r *releases) expectCode(code string, fn func(*Tx)) {
	r.t.Helper()
	r.expect(code, func(tx *Tx) any {
		return worlddtest.Code(tx.Try(func() error {
			fn(tx)
			return nil
		}))
	})
}

func TestAnOlderReleaseKeepsTheIndexesAndFieldsOfANewer(t *testing.T) {
	r := newReleases(t)
	r.Deploy(r.older)
	r.expectCode("not_unique", func(tx *Tx) { r.oldGuilds.Put(tx, "c", oldGuild{Name: "Owls"}) })
	r.Do(func(tx *Tx) {
		r.oldGuilds.Put(tx, "a", oldGuild{"Owls", 3})
		r.oldGuilds.Update(tx, "b", func(g *oldGuild) { g.Name = "Rooks" })
		r.oldGuilds.Put(tx, "c", oldGuild{Name: "Wrens"})
	})
	// The older release gives every new row the same tag, which is empty.
	r.expectCode("not_unique", func(tx *Tx) { r.oldGuilds.Put(tx, "d", oldGuild{Name: "Jays"}) })

	// A follower with the newer release reads this same world.
	r.expect("{Owls 3 OWL} {Rooks 2 LRK}", func(tx *Tx) any {
		owls, _ := r.byTag.First(tx, "OWL")
		rooks, _ := r.byTag.First(tx, "LRK")
		return fmt.Sprint(owls.Value, rooks.Value)
	})
}

func TestEachReleaseReadsItsOwnIndexOfAName(t *testing.T) {
	r := newReleases(t)
	for _, leader := range []*worldd.Game{r.older, r.newer, r.older} {
		r.Deploy(leader)
		r.expect("[1:a 2:b] [1:b 2:a]", func(tx *Tx) any {
			return fmt.Sprint(lines(r.oldTop.Page(tx, worldd.Range{}).Rows), lines(r.newTop.Page(tx, worldd.Range{}).Rows))
		})
	}

	third := worldd.NewIndex(worldd.NewTable[oldGuild](worldd.NewGame(manifest), "guilds"), "top", "name")
	r.expectCode("index_not_ready", func(tx *Tx) { third.Count(tx) })
}

func TestAnIndexGoesOnlyByItsWholeDefinition(t *testing.T) {
	r := newReleases(t)
	third := worldd.NewGame(manifest)
	guilds := worldd.NewTable[oldGuild](third, "guilds")
	worldd.DropIndex(guilds, "top", "level")
	worldd.DropUniqueIndex(guilds, "by_tag", "tag")
	worldd.DropIndex(guilds, "by_name", "name")
	worldd.DropIndex(guilds, "never", "level")
	r.Deploy(third)

	r.expectCode("index_not_ready", func(tx *Tx) { r.oldTop.Count(tx) })
	r.expect(2, func(tx *Tx) any { return r.newTop.Count(tx) })
	r.expectCode("not_unique", func(tx *Tx) { guilds.Put(tx, "c", oldGuild{Name: "Owls"}) })
	r.expectCode("", func(tx *Tx) { r.newGuilds.Put(tx, "c", newGuild{Name: "Wrens", Tag: "OWL"}) })
}

func TestAnUnknownFieldDoesNotPassToAnotherOwner(t *testing.T) {
	r := newReleases(t)
	r.Do(func(tx *Tx) {
		tx.Do(worldd.CreateAccount{Account: "alice"})
		tx.Do(worldd.CreateAccount{Account: "bob"})
	})
	r.Deploy(r.older)
	for _, step := range [][2]string{{"alice", "OWL"}, {"alice", "OWL"}, {"bob", ""}} {
		r.expect(step[1], func(tx *Tx) any {
			r.oldGuilds.PutOwned(tx, "a", step[0], oldGuild{Name: "Owls"})
			guild, _ := r.newGuilds.Get(tx, "a")
			return guild.Tag
		})
	}
}

func TestABadDropOrTooManyIndexesIsNamed(t *testing.T) {
	r := newReleases(t)
	game := worldd.NewGame(manifest + scoresInManifest)
	guilds := worldd.NewTable[oldGuild](game, "guilds")
	worldd.NewIndex(guilds, "top", "level")
	expectPanic(t, "both declared and dropped", func() { worldd.DropIndex(guilds, "top", "level") })
	expectPanic(t, "needs the fields", func() { worldd.DropIndex(guilds, "top") })
	expectPanic(t, "needs another name", func() { worldd.NewIndex(guilds, "top@1", "level") })
	scores := worldd.UseTable[score](game, "scores")
	expectPanic(t, "is the manifest's", func() { worldd.DropIndex(scores, "top", "points") })

	for i := range 13 {
		worldd.NewIndex(guilds, strings.Repeat("x", i+1), "level")
	}
	expectPanic(t, "other releases: unique by_name (name), unique by_tag (tag), top (-level)", func() { r.Deploy(game) })
}
