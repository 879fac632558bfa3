package manifest

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
	"golang.org/x/text/encoding/unicode"
)

const sample = `name = "démo"
version = 2
[currencies.gold]
max = 1_000
[currencies.gems]
[items.sword]
[items.potion]
stack = 20
[game]
anything = { goes = [1, 2] }
[zones.town]
min = [-0.5, 0]
max = [10, 20]
[zones.crypt]
instance = true
min = [0, 0]
max = [6, 6]
spawn = [1, 2]
assets = 3
`

func parse(file string, data []byte) (world.Catalog, error) {
	return Read(FromFS(fstest.MapFS{file: {Data: data}}), file)
}

func TestEveryWayOfSavingGivesTheSameCatalog(t *testing.T) {
	want := world.Catalog{
		Name: "démo", Version: 2,
		Currencies: []world.Asset{{Name: "gems", Max: math.MaxInt64}, {Name: "gold", Max: 1000}},
		Items:      []world.Asset{{Name: "potion", Max: 20}, {Name: "sword", Max: 1}},
		Start:      "town", Game: []byte(`{"anything":{"goes":[1,2]}}`),
		Zones: []world.ZoneSpec{
			{Name: "crypt", Max: space.Metres(6, 0, 6), Spawn: space.Metres(1, 0, 2), Instance: true, Assets: 3},
			{Name: "town", Min: space.Vec{X: -500}, Max: space.Metres(10, 0, 20), Spawn: space.Vec{X: 4750, Z: 10_000}},
		},
	}
	windows := strings.ReplaceAll(sample, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(windows)
		return text
	}
	for name, text := range map[string]string{
		"clean":           sample,
		"CRLF":            windows,
		"BOM":             "\uFEFF" + windows,
		"UTF-16LE":        utf16(unicode.LittleEndian),
		"UTF-16BE":        utf16(unicode.BigEndian),
		"decomposed":      strings.ReplaceAll(sample, "é", "e\u0301"),
		"no last newline": strings.TrimSpace(sample),
	} {
		if got, err := parse("world.toml", []byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestMistakeNamesFileLineAndKey(t *testing.T) {
	for _, c := range [][3]string{
		{"stack = 20", "stak = 20", `world.toml:8: "items.potion.stak": unknown key; here there can be: stack`},
		{"[items.sword]", "[item.sword]", `world.toml:6: "item": unknown key`},
		{"stack = 20", "stack = 0", `world.toml:8: "items.potion.stack": it must be a whole number, 1 or more`},
		{"1_000", `"1000"`, `world.toml:4: "currencies.gold.max"`},
		{"1_000", "1e3", `world.toml:4: "currencies.gold.max"`},
		{"1_000", "99999999999999999999", `world.toml:4: `},
		{"[items.sword]", `[items."a/b"]`, `world.toml:6: "items.a/b": `},
		{"[items.sword]", "[[items.sword]]", `world.toml:6: "items.sword": it must be a table`},
		{"[items.sword]", "[items]\naxe = { stak = 1 }", `world.toml:7: "items.axe.stak"`},
		{"[items.sword]", "[items.potion]", `world.toml:7: `},
		{`name = "démo"`, "", `world.toml:1: "name": the world needs a name`},
		{"instance = true", "instance = false", `world.toml:11: "zones.town": it overlaps the zone crypt`},
		{
			"instance = true\nmin = [0, 0]\nmax = [6, 6]\nspawn = [1, 2]",
			"min = [10, 0]\nmax = [16, 6]",
			`"start": name the zone`,
		},
		{"version = 2", `start = "crypt"`, `world.toml:2: "start"`},
		{"version = 2", "tick_rate = 1000", `world.toml:2: "tick_rate"`},
		{"[10, 20]", "[10, 0, 20]", `world.toml:13: "zones.town.max": it must be [x, z]`},
		{"[10, 20]", "[10, nan]", `world.toml:13: "zones.town.max": it must be [x, z]`},
		{"[10, 20]", "[-1, 20]", `world.toml:13: "zones.town.max": both its numbers`},
		{"spawn = [1, 2]", "spawn = [6, 2]", `world.toml:18: "zones.crypt.spawn"`},
		{"goes = [1, 2]", "goes = inf", `world.toml:9: "game"`},
		{"stack = 20", "stack 20", `world.toml:8: `},
	} {
		text := strings.ReplaceAll(strings.Replace(sample, c[0], c[1], 1), "\n", "\r\n")
		if _, err := parse("world.toml", []byte(text)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q gave %v, want %s", c[1], err, c[2])
		}
	}
}

func TestAMistakeInAnotherFileNamesThat(t *testing.T) {
	for more, want := range map[string]string{
		"[items.axe]\nstack = 0":      `data/more.toml:2: "items.axe.stack"`,
		"\nname = 'other'":            `data/more.toml:2: "name": it is set in two files`,
		"include = ['../world.toml']": `data/more.toml:1: "include": world.toml is read already`,
		"include = ['gone.toml']":     `data/more.toml:1: "include": data/gone.toml: file does not exist`,
		"include = [1]":               `data/more.toml:1: "include": it is a list of files`,
		"map = 'gone.tmj'":            `data/gone.tmj: file does not exist`,
		"tile_size = 0.1":             `data/more.toml:1: "tile_size"`,
		"[zones.town]\nmap = 'a.tmj'": `"zones.town": only an instance has a map of its own`,
	} {
		files := fstest.MapFS{
			File:             {Data: []byte("include = ['data/more.toml']\n" + sample)},
			"data/more.toml": {Data: []byte(more)},
		}
		if _, err := Read(FromFS(files), File); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", more, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := parse("world.toml", data)
		if err == nil && c.Name == "" || err != nil && !strings.HasPrefix(err.Error(), "world.toml:") {
			t.Fatalf("%+v, %v", c, err)
		}
	})
}
