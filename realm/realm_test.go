package realm

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/worlddtest"
)

// edited returns the stock game with one change to one of its files.
func edited(t *testing.T, file, old, replacement string) *worldd.Game {
	files := fstest.MapFS{}
	err := fs.WalkDir(Files(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = &fstest.MapFile{}
			files[name].Data, err = fs.ReadFile(Files(), name)
		}
		return err
	})
	if err != nil || !strings.Contains(string(files[file].Data), old) {
		t.Fatalf("%s has no %q: %v", file, old, err)
	}
	files[file].Data = []byte(strings.Replace(string(files[file].Data), old, replacement, 1))
	return declare(files)
}

// fatal is a TB that ends a call with its first complaint.
type fatal struct{ *testing.T }

func (fatal) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func TestAMistakeInTheFilesIsNamed(t *testing.T) {
	for _, c := range [][4]string{
		{"mobs.toml", `kind = "pelt"`, `kind = "plet"`, `[game.mobs]: wolf: [items] has no "plet"`},
		{"mobs.toml", `currency = "gems"`, `currency = "gem"`, `wraith: [currencies] has no "gem"`},
		{"mobs.toml", `"bite"`, `"nip"`, `wolf: [game.abilities] has no "nip"`},
		{"mobs.toml", `shape = "boar"`, `shape = "pig"`, `boar: there is no shape "pig"; here there can be: wolf, boar`},
		{"mobs.toml", `boar = {title`, `bore = {title`, `[game.looks.mobs]: bore: the mobs have none of that name`},
		{"items.toml", `"#c9d1d9"`, `"silver"`, `sword: a colour has six digits`},
		{"items.toml", `cap = {slot`, `hat = {slot`, `[game.gear]: hat: [items] has no "hat"`},
		{"items.toml", `ether = {mana = 60,`, `ether = {`, `ether: it needs health or mana`},
		{"abilities.toml", `"sweep", "firebolt"`, `"swep", "firebolt"`, `[game.combat]: [game.abilities] has no "swep"`},
		{"market.toml", `sells = {sword`, `sells = {axe`, `smith: [items] has no "axe"`},
		{"market.toml", `takes = {silk`, `takes = {wool`, `gloves: [items] has no "wool"`},
		{"market.toml", `postage = {gold`, `postage = {coin`, `postage: [currencies] has no "coin"`},
		{"market.toml", `[game.auction]`, `[game.auctions]`, `unknown key "auctions"`},
		{"world.toml", `items = {potion`, `items = {potoin`, `[game.realm]: [items] has no "potoin"`},
		{"maps/world.tmj", `"boar"`, `"bear"`, `the open world's map: the spawn with the id`},
		{"maps/crypt.tmj", `"wraith"`, `"ghost"`, `the map of crypt: the spawn with the id`},
		{"maps/world.tmj", `"pedlar"`, `"peddler"`, `[game.shops] has none with its name, "peddler"`},
		{"maps/world.tmj", `"crypt"`, `"east"`, `must name one that has instance = true`},
		{"maps/world.tmj", `"Camp waystone"`, `"Camp"`, `and the map has 0 portals of that name`},
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, c[3]) {
					t.Errorf("%s gave %s", c[2], got)
				}
			}()
			worlddtest.New(fatal{t}, edited(t, c[0], c[1], c[2]))
		}()
	}
}

func TestTheWelcomeComesOnce(t *testing.T) {
	w := worlddtest.New(t, New())
	w.Join("alice").Leave()
	w.Hibernate("alice")
	w.Join("alice")
	w.Do(func(tx *worldd.Tx) {
		items := tx.Items("alice")
		if fmt.Sprint(tx.Balances("alice")) != "map[gems:10 gold:25]" || len(items) != 1 || items[0].Quantity != 3 {
			t.Error(tx.Balances("alice"), items)
		}
	})
}

// reachable returns the cells that can be walked to from a point.
func reachable(tx *worldd.Tx, from space.Vec, cell func(space.Vec) space.Vec) map[space.Vec]bool {
	const side = 2 * space.Metre
	seen := map[space.Vec]bool{cell(from): true}
	for queue := []space.Vec{cell(from)}; len(queue) > 0; queue = queue[1:] {
		for _, step := range []space.Vec{{X: side}, {X: -side}, {Z: side}, {Z: -side}} {
			if next := queue[0].Add(step); !seen[next] {
				if _, arrived := tx.Terrain().Walk(queue[0], next); arrived {
					seen[next] = true
					queue = append(queue, next)
				}
			}
			if len(seen) > 200*150 {
				return nil
			}
		}
	}
	return seen
}

func TestAllOnTheMapsCanBeWalkedToAndTheirEdgesAreClosed(t *testing.T) {
	game := New()
	middle := func(v space.Vec) space.Vec { return space.Vec{X: v.X/2000*2000 + 1000, Z: v.Z/2000*2000 + 1000} }
	survey := worldd.NewCommand(game, "survey", func(tx *worldd.Tx, template string) (found int, _ error) {
		cells := reachable(tx, tx.Position(tx.Player()), middle)
		for _, class := range []string{"spawn", "shop", "portal", "dungeon", "player_start"} {
			for on, o := range tx.Manifest().Objects(class) {
				if on == template && !cells[middle(o.Position)] {
					return 0, worldd.Refuse("lost", "%+v", o)
				}
				if on == template {
					found++
				}
			}
		}
		return found, nil
	})
	w := worlddtest.New(t, game)
	p := w.Join("alice")
	for _, template := range []string{"", "crypt"} {
		if template != "" {
			w.Do(func(tx *worldd.Tx) { tx.Enter(p.Entity, tx.OpenInstance(template)) })
		}
		w.Advance(5 * time.Second)
		if found, err := worlddtest.Call(p, survey, template); found < 4 || len(w.Failures()) > 0 {
			t.Errorf("the map %q: %d objects, %v, %v", template, found, err, w.Failures())
		}
	}
}

func TestTheGuideTellsNoSecrets(t *testing.T) {
	worlddtest.New(t, New()).Do(func(tx *worldd.Tx) {
		text, err := json.Marshal(guide(tx.Manifest()))
		s := string(text)
		if err != nil || !strings.Contains(s, "Hearthwick") ||
			strings.Contains(s, `"loot":`) || strings.Contains(s, `"spawn"`) {
			t.Error(s, err)
		}
	})
}

func TestTheShapesAreThePagesAndTheManuals(t *testing.T) {
	manual, _ := os.ReadFile("../docs/realm.md")
	for file, shapes := range map[string][]string{"icons.ts": iconShapes, "figures.ts": creatureShapes} {
		source, _ := os.ReadFile("page/src/art/" + file)
		for _, shape := range shapes {
			if !regexp.MustCompile(`(?m)^  `+shape+`\b`).Match(source) || !strings.Contains(string(manual), "`"+shape+"`") {
				t.Errorf("%s or the manual lacks %s", file, shape)
			}
		}
	}
}

func TestTheRealmUsesOnlyThePublicAPI(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{join .Imports " "}}`, ".", "../cmd/worldd").Output()
	imports := strings.Fields(string(out))
	if err != nil || !slices.Contains(imports, "embed") || strings.Contains(string(out), "/internal") {
		t.Error(imports, err)
	}
}

func TestTheManualsMobIsSound(t *testing.T) {
	manual, _ := os.ReadFile("../docs/realm.md")
	mob := regexp.MustCompile("(?s)```toml\n(.*?)```").FindSubmatch(manual)[1]
	const last = "size = 1.9}\n"
	worlddtest.New(t, edited(t, "mobs.toml", last, last+string(mob))).Do(func(tx *worldd.Tx) {
		if looks := string(tx.Manifest().Section("looks")); !strings.Contains(looks, "frost_wolf") {
			t.Error(looks)
		}
	})
}
