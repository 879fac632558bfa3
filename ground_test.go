package worldd_test

import (
	"fmt"
	"testing"
	"testing/fstest"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/space"
)

// mapped has one map for the open world and for the crypt, with five tiles from 10, 10 on: 1 is grass, and 2 rock.
func mapped(t *testing.T, tiles string) *rig {
	r := &rig{t: t, game: worldd.NewGameFS(fstest.MapFS{
		"world.toml": {Data: []byte("name = 'test'\nmap = 'maps/a.tmj'\ninclude = ['maps/zones.toml']\n" +
			"[zones.west]\nmin = [0, 0]\nmax = [100, 100]")},
		"maps/zones.toml": {Data: []byte("[zones.crypt]\ninstance = true\nmap = 'a.tmj'\nmin = [0, 0]\nmax = [60, 60]")},
		"maps/a.tmj": {Data: []byte(`{"orientation": "orthogonal", "tilewidth": 10, "tileheight": 10,
			"tilesets": [{"firstgid": 1, "name": "land", "tilecount": 2,
			"tiles": [{"id": 0, "type": "grass"}, {"id": 1, "type": "rock", "properties": [{"name": "wall", "value": true}]}]}],
			"layers": [{"type": "tilelayer", "chunks": [{"x": 10, "y": 10, "width": 5, "height": 1, "data": [` + tiles + `]}]},
			{"type": "objectgroup", "objects": [{"type": "player_start", "x": 105, "y": 105},
				{"type": "spawn", "x": 200, "y": 300, "properties": [{"name": "mob", "value": "wolf"}]}]}]}`)},
	})}
	r.any = worldd.NewCommand(r.game, "any", func(tx *Tx, _ none) (none, error) { return none{}, r.next(tx) })
	return r
}

// expectStop sends a walker east along the tiles, and checks the column in which it is after a second.
func (r *rig) expectStop(column int) {
	r.t.Helper()
	e := r.spawn(space.Vec{X: 10_500, Z: 10_500})
	r.Do(func(tx *Tx) {
		tx.SetSpeed(e, 10*space.Metre, 0)
		tx.Steer(e, east)
	})
	r.Advance(time.Second)
	r.expect(column, func(tx *Tx) any {
		defer tx.Despawn(e)
		return int(tx.Position(e).X / space.Metre)
	})
}

func TestAMapGivesWallsAStartAndObjects(t *testing.T) {
	r := mapped(t, "1, 1, 1, 1, 2").start()
	r.expectAt(r.Join("alice").Entity, "west", space.Vec{X: 10_500, Z: 10_500})
	r.expectStop(13)
	r.expect(`{20000 0 30000} {"mob":"wolf"}`, func(tx *Tx) (all any) {
		for o := range tx.Objects("spawn") {
			all = fmt.Sprintf("%d %s", o.Position, o.Properties)
		}
		return all
	})
}

func TestEditsAndStructuresOutlastACrashAndANewMap(t *testing.T) {
	r := mapped(t, "1, 1, 1, 1, 2").start()
	alice := r.Join("alice")
	var hut worldd.Entity
	r.as(alice, "occupied", func(tx *Tx) { tx.Build(at(13, 10), worldd.Blueprint{Kind: "hut", Width: 2, Depth: 1}) })
	r.as(alice, "occupied", func(tx *Tx) { tx.Build(at(9, 9), worldd.Blueprint{Width: 2, Depth: 2}) })
	r.as(alice, "occupied", func(tx *Tx) { tx.SetCell(at(10, 10), worldd.Cell{Wall: true}) })
	r.as(alice, "out_of_bounds", func(tx *Tx) { tx.Build(at(99, 10), worldd.Blueprint{Width: 3, Depth: 1}) })
	r.as(alice, "invalid_op", func(tx *Tx) { tx.Build(at(20, 20), worldd.Blueprint{}) })
	r.as(alice, "invalid_op", func(tx *Tx) { tx.SetCell(at(20, 20), worldd.Cell{Kind: "\x00"}) })
	r.as(alice, "occupied", func(tx *Tx) {
		tx.SetCell(at(14, 10), worldd.Cell{})
		for range 2 {
			tx.Build(at(11, 10), worldd.Blueprint{Width: 1, Depth: 1})
		}
	})
	r.expectStop(13) // the refusal has undone the tunnel and the wall
	r.as(alice, "", func(tx *Tx) {
		tx.SetCell(at(14, 10), worldd.Cell{Kind: "tunnel"})
		hut = tx.Build(at(15, 9), worldd.Blueprint{Kind: "hut", Width: 2, Depth: 2})
	})
	for _, then := range []func(){func() {}, r.Crash, r.Checkpoint, r.Crash} {
		then()
		r.expectStop(14)
		r.expect(fmt.Sprintln(hut, "alice"), func(tx *Tx) any { return fmt.Sprintln(tx.StructureAt(at(16, 10))) })
	}
	r.Deploy(mapped(t, "1, 1, 2, 1, 2").game)
	r.expectStop(11)
	r.Do(func(tx *Tx) {
		tx.SetCell(at(12, 10), worldd.Cell{})
		tx.Despawn(hut)
	})
	r.expectStop(20)
	r.Do(func(tx *Tx) { tx.RestoreCell(at(14, 10)) })
	r.expectStop(13)
}

func TestEachInstanceHasGroundOfItsOwn(t *testing.T) {
	r := mapped(t, "1, 1, 1, 1, 2").start()
	alice := r.Join("alice")
	bob := r.Join("bob")
	enter := func(tx *Tx) { tx.Enter(tx.Player(), tx.OpenInstance("crypt")) }
	kindIs := func(want string) func(*Tx) {
		return func(tx *Tx) {
			if c := tx.Cell(at(14, 10)); c.Kind != want || (tx.Terrain().Height(at(14, 10)) == space.Wall) != c.Wall {
				t.Errorf("%s has %+v, want %s", tx.Account(), c, want)
			}
		}
	}
	r.as(alice, "", enter)
	r.as(alice, "", func(tx *Tx) {
		tx.SetCell(at(14, 10), worldd.Cell{Kind: "tunnel"})
		tx.Build(at(30, 30), worldd.Blueprint{Width: 2, Depth: 2})
	})
	r.as(bob, "", kindIs("rock"))
	r.as(bob, "", enter)
	r.as(bob, "", kindIs("rock"))
	r.Crash()
	r.as(alice, "", kindIs("tunnel"))
	r.as(alice, "", func(tx *Tx) { tx.ExitInstance(tx.Player()) })
	r.Step(2)
	r.as(alice, "", kindIs("rock"))
}
