// Package manifest reads a world's manifest, world.toml, together with the files and maps that it names, and turns it
// into a world.Catalog.
//
// Reading carries on past a mistake, so that one run reports several. Each error begins with the file, and the line or
// the map layer, to correct. The package reads files only through the Open function that it is given.
package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"path"
	"slices"

	"github.com/worlddb/worldd/internal/game/script/typescript"
	"github.com/worlddb/worldd/internal/game/tiled"
	"github.com/worlddb/worldd/world"
)

// File is the name of a game's own manifest.
const File = "world.toml"

const (
	// MaxBytes bounds the size of each of a manifest's files.
	MaxBytes = 16 << 20
	// maxCatalogBytes keeps the catalog well within one entry of the journal.
	maxCatalogBytes = 16 << 20
	maxTickRate     = 120
)

// Open returns the contents of a manifest, or of a file that a manifest names.
type Open = tiled.Open

// FromFS returns an Open that reads from a file system, such as the files that a game was built with.
func FromFS(files fs.FS) Open {
	return func(name string) ([]byte, error) { return fs.ReadFile(files, name) }
}

// Read returns the catalog that a manifest describes.
func Read(open Open, file string) (world.Catalog, error) {
	data, err := open(file)
	if err != nil {
		return world.Catalog{}, fmt.Errorf("read the manifest: %w", err)
	}
	r := reader{open: open}
	doc, err := r.load(file, data)
	if err != nil {
		return world.Catalog{}, err
	}

	catalog := r.readCatalog(doc)
	if text, _ := json.Marshal(catalog); len(text) > maxCatalogBytes {
		err := fmt.Errorf("%s: with its other files and its maps' objects it takes %d bytes, and the limit is %d",
			file, len(text), maxCatalogBytes)
		r.errs = append(r.errs, err)
	}
	return catalog, errors.Join(r.errs...)
}

func (r *reader) readCatalog(doc map[string]any) world.Catalog {
	r.table(nil, doc, "name", "version", "include", "tick_rate", "max_players", "key_days", "start", "map", "tile_size",
		"rules", "currencies", "items", "tables", "zones", "game")

	var c world.Catalog
	if name, isText := doc["name"].(string); isText {
		c.Name = r.id([]string{"name"}, name)
	} else {
		r.fail([]string{"name"}, `the world needs a name, above the first table, as in: name = "demo"`)
	}
	c.Version = r.number([]string{"version"}, doc["version"], 0, 0)
	c.Currencies = r.readAssets(doc, "currencies", "max", math.MaxInt64)
	c.Items = r.readAssets(doc, "items", "stack", 1)
	c.Tables = r.readTables(doc)
	c.KeyDays = r.number([]string{"key_days"}, doc["key_days"], 1, 0)
	if c.KeyDays > world.MaxKeyDays {
		r.fail([]string{"key_days"}, "it is how many days a dated key is kept, from 1 to %d", world.MaxKeyDays)
	}

	// The rest matters only to a world that runs a game, and not to a plain database.
	c.TickRate = r.number([]string{"tick_rate"}, doc["tick_rate"], 1, 0)
	if c.TickRate > maxTickRate {
		r.fail([]string{"tick_rate"}, "it is ticks a second, from 1 to %d", maxTickRate)
	}
	c.MaxPlayers = r.number([]string{"max_players"}, doc["max_players"], 1, 0)
	r.readZones(doc, &c)
	c.Game = r.readSettings(doc)
	c.Script = r.readScript(doc)
	return c
}

// readAssets reads the currencies or the kinds of item. Each has one optional key, limitKey, which sets its Max.
func (r *reader) readAssets(doc map[string]any, section, limitKey string, defaultLimit int64) []world.Asset {
	var assets []world.Asset
	seen := map[string]bool{}
	table := r.table([]string{section}, doc[section])
	for _, name := range slices.Sorted(maps.Keys(table)) {
		key := []string{section, name}
		fields := r.table(key, table[name], limitKey)
		asset := world.Asset{
			Name: r.id(key, name),
			Max:  r.number(append(key, limitKey), fields[limitKey], 1, defaultLimit),
		}
		if seen[asset.Name] {
			r.fail(key, "it is given twice, in two Unicode spellings")
		}
		seen[asset.Name] = true
		assets = append(assets, asset)
	}
	return assets
}

// readSettings returns the [game] table as JSON, or nil if it is missing or empty. The game's rules interpret it.
func (r *reader) readSettings(doc map[string]any) []byte {
	settings := r.table([]string{"game"}, doc["game"])
	if len(settings) == 0 {
		return nil
	}
	text, err := json.Marshal(settings)
	if err != nil {
		r.fail([]string{"game"}, "a setting cannot be nan or inf")
	}
	return text
}

// readScript compiles the rules that the manifest names. It returns nil if it names none.
func (r *reader) readScript(doc map[string]any) *world.Script {
	if doc["rules"] == nil {
		return nil
	}
	key := []string{"rules"}
	name, _ := doc["rules"].(string)
	if name == "" {
		r.fail(key, `it names a TypeScript file, as in: rules = "rules/main.ts"`)
		return nil
	}
	source := typescript.Source{Open: r.open, Root: path.Dir(r.sources[0].file)}
	script, err := source.Compile(r.resolvePath(key, name))
	if pathErr, isMissing := errors.AsType[*fs.PathError](err); isMissing {
		r.fail(key, "%s: %v", name, pathErr.Err)
	} else if err != nil {
		r.errs = append(r.errs, err)
	}
	return script
}
