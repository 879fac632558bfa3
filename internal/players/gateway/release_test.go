package gateway_test

import (
	"fmt"
	"strings"
	"testing/fstest"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/manifest"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// release describes a deployment of the rig's game, with a script.
type release struct {
	price    int // is only in a handler's code
	tickRate int
	// wall is the X, in metres, of a wall across the map. With 0 there is no map.
	wall        int
	retiresEast bool

	components []scripted
	// shout names a notice. Its shape depends on the length of the name.
	shout string
	more  string // is added to the script
}

// scripted is a component with the field text, which a wide one has after another field.
type scripted struct {
	name, audience string
	isWide         bool
}

func typeWith(field string, isWide bool) string {
	if isWide {
		return `{ pad: "float", ` + field + ` }`
	}
	return `{ ` + field + ` }`
}

func (d release) script() string {
	var components []string
	for _, c := range d.components {
		shape := typeWith(`text: "text"`, c.isWide)
		components = append(components, fmt.Sprintf("component(%q, %s, %q)", c.name, shape, c.audience))
	}
	return fmt.Sprintf(`
		import { command, component, containerView, notice, query, refuse } from "worldd/rules";
		const all = [%s];
		const shout = notice(%q, %s);
		command("dress", { e: "entity", text: "text" }, (tx, { e, text }) => {
			tx.asWorld(() => all.forEach((c) => c.set(tx, e, { text })));
		}, { servicesOnly: true });
		command("shout", { n: "int32" }, (tx, { n }) => shout.send(tx, { all: true }, { n }));
		query("price", {}, () => %d);
		%s`,
		strings.Join(components, ", "), "shout"+d.shout, typeWith(`n: "int32"`, len(d.shout)%2 == 1), d.price, d.more)
}

func (r *rig) catalogOf(d release) world.Catalog {
	text := "rules = 'main.ts'\n" + testManifest
	if d.tickRate != 0 {
		text = fmt.Sprintln("tick_rate =", d.tickRate) + text
	}
	if d.retiresEast {
		text = text[:strings.Index(text, "[zones.east]")] + text[strings.Index(text, "[zones.crypt]"):]
	}
	files := fstest.MapFS{manifest.File: {Data: []byte(text)}, "main.ts": {Data: []byte(d.script())}}
	catalog, err := (*sim.Rules)(r.rules).ReadManifest(manifest.FromFS(files), manifest.File)
	must(r.t, err)
	if d.wall != 0 {
		catalog.Maps = []world.MapSpec{mapWithWall(d.wall)}
	}
	return catalog
}

// mapWithWall returns a map whose wall runs along Z, through grass.
func mapWithWall(x int) world.MapSpec {
	m := world.MapSpec{CellSize: space.Metre, Digest: fmt.Sprint("wall", x), Chunks: map[ground.Point][]byte{}}
	cells := make([]ground.Cell, ground.Side*ground.Side)
	for i := range cells {
		cells[i] = ground.Cell{Kind: "grass", Wall: i%ground.Side == x%ground.Side}
	}
	for z := range int32(12) {
		m.Chunks[ground.Point{X: int32(x / ground.Side), Z: z}] = ground.Encode(cells)
	}
	return m
}

func (r *rig) deploy(d release) {
	r.t.Helper()
	must(r.t, r.Deployments.Apply(r.catalogOf(d)))
}

// dress gives some entities each of the script's components.
func (r *rig) dress(text string, entities ...worldd.Entity) {
	r.do(func(tx *worldd.Tx) {
		for _, e := range entities {
			(*sim.Invocation)(tx).CallCommand("dress", "", fmt.Sprintf(`{"e":"%d","text":%q}`, e, text))
		}
	})
}

// shout sends every player the script's notice.
func (r *rig) shout(n int) {
	r.do(func(tx *worldd.Tx) { (*sim.Invocation)(tx).CallCommand("shout", "", fmt.Sprintf(`{"n":%d}`, n)) })
}

// json returns what a client shows of the component with a text.
func (c scripted) json(text string) string {
	if c.isWide {
		return fmt.Sprintf(`{"pad":0,"text":%q}`, text)
	}
	return fmt.Sprintf(`{"text":%q}`, text)
}

// wears returns the JSON of each of the script's components that a guest has of an entity.
func (g *guest) wears(e worldd.Entity) map[string]string {
	seen, _ := g.Entity(int64(e))
	worn := map[string]string{}
	for v := range seen.Components() {
		if json := string(v.JSON()); strings.HasPrefix(json, "{") {
			worn[v.Name()] = json
		}
	}
	return worn
}

// shouts returns the name and the number of each of the script's notices that has come since the last call.
func (g *guest) shouts() (heard []string) {
	for len(g.Notices()) > 0 {
		var value struct {
			N int32 `json:"n"`
		}
		if notice := <-g.Notices(); notice.Decode(&value) == nil {
			heard = append(heard, fmt.Sprint(notice.Name(), " ", value.N))
		}
	}
	return heard
}
