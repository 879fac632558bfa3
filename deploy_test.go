package worldd_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/worlddtest"
)

func manifestFile(text string) fstest.MapFS { return fstest.MapFS{"world.toml": {Data: []byte(text)}} }

func (r *rig) deployLive(text string) {
	r.t.Helper()
	if err := r.DeployFiles(manifestFile(text)); err != nil {
		r.t.Fatal(err)
	}
}

const southZone = "[zones.south]\nmin = [0, -100]\nmax = [500, 0]\n"

func TestADeploymentKeepsPlayersAndTheirQueuedInputs(t *testing.T) {
	for name, change := range map[string]string{"the same scene": "[items.ruby]", "a new scene": southZone} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			healthy := worldd.NewQuery(r.game, r.health)
			var seen int
			r.game.System(worldd.Act, "count", func(tx *Tx) error {
				for range healthy.All(tx) {
					seen++
				}
				return nil
			})
			r.start()
			ann := r.Join("ann")
			r.Do(func(tx *Tx) { r.health.Set(tx, ann.Entity, Health{Now: 1}) })
			ann.SteerAt(3, east)
			r.deployLive(manifest + change)
			r.Step(10)
			if ann.Position().X <= at(50, 50).X || seen != 10 {
				t.Errorf("the player is at %v, and the system has seen it %d times", ann.Position(), seen)
			}
		})
	}
}

func TestADeploymentOpensAndRetiresZonesAndChangesTheTickRate(t *testing.T) {
	r := newRig(t)
	opened := 0
	r.game.OnOpen("south", func(*Tx) error {
		opened++
		return nil
	})
	ticks := 0
	r.game.System(worldd.Act, "count", func(tx *Tx) error {
		if tx.Zone() == "west" {
			ticks++
		}
		return nil
	})
	r.World = worlddtest.Options{Manifest: manifest + southZone}.New(t, r.game)
	ann := r.Join("ann")
	r.place(ann, at(900, 50))

	withoutEast := strings.Replace(manifest, "[zones.east]\nmin = [500, 0]\nmax = [1000, 100]\n", "", 1)
	far := strings.Replace(southZone, "0, -100]\nmax = [500, 0]", "0, -900]\nmax = [500, -800]", 1)
	r.deployLive("tick_rate = 5\n" + withoutEast + far)
	r.expectAt(ann.Entity, "west", at(50, 50))
	r.Advance(time.Second)
	r.Crash()
	r.Advance(time.Second)
	if opened != 1 || ticks != 10 {
		t.Errorf("the zone was opened %d times, and 2 s had %d ticks", opened, ticks)
	}
}

func TestADeploymentChangesTheMapUnderItsEdits(t *testing.T) {
	r := mapped(t, "1, 1, 1, 1, 2").start()
	r.Join("alice") // so that the zone is awake
	r.expectStop(13)
	r.Do(func(tx *Tx) { tx.SetCell(at(14, 10), worldd.Cell{}) })
	for tiles, stop := range map[string]int{"1, 1, 2, 1, 2": 11, "1, 1, 1, 2, 2": 12, "1, 1, 1, 1, 2": 20} {
		if err := r.DeployFiles((*sim.Rules)(mapped(t, tiles).game).Files()); err != nil {
			t.Fatal(err)
		}
		r.expectStop(stop)
	}
}

func (r *rig) deployScript(lines ...string) error {
	files := manifestFile(`rules = "main.ts"` + manifest)
	const imports = `import { component, entityQuery, system, worldTimer, onDeploy } from "worldd/rules";`
	files["main.ts"] = &fstest.MapFile{Data: []byte(imports + "\n" + strings.Join(lines, "\n"))}
	return r.DeployFiles(files)
}

func TestScriptsComeAndGoWithTheirComponentsAndTimers(t *testing.T) {
	const (
		hot  = `const hot = component("hot", { degrees: "int" }, "server");`
		cold = `const cold = component("cold", { degrees: "int" }, "server");`
		pay  = `const mint = (tx, amount) => void tx.do({ op: "mint", to: "ann", currency: "gold", amount });`
		ring = `const ring = worldTimer("ring", {}, (tx) => mint(tx, 100n));`
		seed = `onDeploy("seed", (tx) => {
			hot.set(tx, tx.playerOf("ann"), { degrees: 9n });
			ring.set(tx, "k", 60000, {}); });`
		// Each hot entity earns 1 in a tick, and each cold one 10.
		count = `const hots = entityQuery(hot), colds = entityQuery(cold);
			system("act", "count", (tx) => { for (const e of hots.all(tx)) mint(tx, 1n);
				for (const e of colds.all(tx)) mint(tx, 10n); });`
	)
	r := newRig(t).start()
	r.Join("ann")
	deploy := func(lines ...string) {
		t.Helper()
		if err := r.deployScript(lines...); err != nil {
			t.Fatal(err)
		}
	}
	deploy(hot, cold, pay, ring, seed, count)
	r.Step(1)
	deploy(cold, hot, pay, count)
	r.Step(1)
	r.Skip(24 * time.Hour)
	r.expectGold("ann", 2)
	deploy(pay, ring)
	r.expectGold("ann", 102)

	err := fmt.Sprint(r.deployScript(cold, strings.Replace(hot, `"int"`, `"text"`, 1)))
	if !strings.HasPrefix(err, "main.ts:3: ") || !strings.Contains(err, "degrees") {
		t.Errorf("a component that cannot read what is stored gave: %s", err)
	}
}

type prices struct {
	Tax   int64 `json:"tax"`
	Wares map[string]struct {
		Price int64  `json:"price"`
		Item  string `json:"item"`
	} `json:"wares"`
}

func (p prices) Check() error {
	for name, ware := range p.Wares {
		if ware.Price < 0 {
			return fmt.Errorf("wares: %s: price is below 0", name)
		}
	}
	return nil
}

func TestABadDeploymentNamesItsLineAndChangesNothing(t *testing.T) {
	const shop = "[game.shop]\ntax = 1\n[game.shop.wares.cheap]\nprice = 2\n" +
		"[game.shop.wares.dear]\nprice = 9\nitem = \"gem\"\n"
	const table = "[tables.guilds]\nfields = {name = \"text\"}\n"
	const good = "version = 2" + manifest + shop + table
	r := newRig(t)
	settings := worldd.NewSettings(r.game, "shop", prices{})
	r.game.Check(func(m worldd.Manifest) error {
		switch settings.In(m).Wares["dear"].Item {
		case "opal":
			return errors.New(`[game.shop]: there is no item "opal"`)
		case "bomb":
			panic("a bug")
		}
		return nil
	})
	r.start()
	r.deployLive(good)
	r.Do(func(tx *Tx) {
		tx.Do(worldd.PutRow{Table: "guilds", Key: "a", Value: none{}})
		tx.Do(worldd.PutRow{Table: "guilds", Key: "b", Value: none{}})
	})

	hash := r.Hash()
	for _, c := range []struct{ old, bad, cause string }{
		{"tax = 1", "tax = ", "tax"},
		{"tax = 1", "tux = 1", "tux"},
		{"tax = 1", `tax = "high"`, "tax"},
		{"price = 9", "price = -9", "below 0"},
		{`item = "gem"`, `item = "opal"`, "opal"},
		{"version = 2", "version = 1", "the world has version 2"},
		{`name = "test"`, `name = "other"`, "other"},
		{`fields = {name = "text"}`, `fields = {name = "int"}`, "guilds"},
		{`fields = {name`, "unique = {one = [\"name\"]}\nfields = {name", "cannot be unique"},
		{"min = [500, 0]", "instance = true\nmin = [500, 0]", "give it another name"},
	} {
		line := 1 + strings.Count(good[:strings.Index(good, c.old)], "\n")
		err := fmt.Sprint(r.DeployFiles(manifestFile(strings.Replace(good, c.old, c.bad, 1))))
		if !strings.HasPrefix(err, fmt.Sprintf("world.toml:%d: ", line)) || !strings.Contains(err, c.cause) {
			t.Errorf("%q on line %d gave: %s", c.bad, line, err)
		}
	}
	err := r.DeployFiles(manifestFile(strings.Replace(good, `"gem"`, `"bomb"`, 1)))
	if !strings.Contains(fmt.Sprint(err), "a bug") || r.Hash() != hash {
		t.Errorf("a check that panics gave %v, or a bad deployment has changed the world", err)
	}
	r.deployLive(strings.Replace(good, "tax = 1", "tax = 7", 1))
	r.expect(7, func(tx *Tx) any { return settings.Get(tx).Tax })
}
