// Package manifest reads world.toml.
package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/worlddb/worldd/internal/game/tiled"
	"github.com/worlddb/worldd/world"
)

// MaxBytes bounds a manifest's size.
const MaxBytes = 16 << 20

// File is the name of a game's own manifest.
const File = "world.toml"

// Open reads a manifest, or a file that one names.
type Open = tiled.Open

// FromFS opens the files that a game has been built with.
func FromFS(files fs.FS) Open {
	return func(name string) ([]byte, error) { return fs.ReadFile(files, name) }
}

// maxCatalogBytes keeps it well within one entry of the journal.
const maxCatalogBytes = 16 << 20

// Read returns the catalog that a manifest describes. Each error begins with a file's name, and a line or a layer.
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
	catalog := r.catalog(doc)
	if text, _ := json.Marshal(catalog); len(text) > maxCatalogBytes {
		r.errs = append(r.errs, fmt.Errorf("%s: with its other files and its maps' objects it takes %d bytes, and the limit is %d", file, len(text), maxCatalogBytes))
	}
	return catalog, errors.Join(r.errs...)
}

func syntaxError(file string, text []byte, err error) error {
	message := strings.TrimPrefix(err.Error(), "toml: ")
	if bytes.IndexByte(text, 0) >= 0 {
		message += " (the file looks like UTF-16 without a byte order mark: save it as UTF-8)"
	}
	syntax, located := errors.AsType[*toml.DecodeError](err)
	if !located {
		return fmt.Errorf("%s: %s", file, message)
	}
	line, _ := syntax.Position()
	source := bytes.Split(text, []byte("\n"))
	return fmt.Errorf("%s:%d: %s, in %.80q", file, line, message, bytes.TrimSpace(source[min(max(line, 1), len(source))-1]))
}

// maxErrors keeps a wrong file from filling the screen.
const maxErrors = 10

type reader struct {
	open    Open
	sources []source
	errs    []error
}

func (r *reader) fail(key []string, format string, args ...any) {
	if len(r.errs) < maxErrors {
		file, line := r.locate(key)
		r.errs = append(r.errs, fmt.Errorf("%s:%d: %q: %s", file, line, strings.Join(key, "."), fmt.Sprintf(format, args...)))
	}
}

// table returns the table at key, and refuses its keys that are not among the known, if any are given.
func (r *reader) table(key []string, value any, known ...string) map[string]any {
	table, ok := value.(map[string]any)
	if !ok && value != nil {
		r.fail(key, "it must be a table, as in [%s]", strings.Join(key, "."))
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		if len(known) > 0 && !slices.Contains(known, name) {
			r.fail(append(slices.Clone(key), name), "unknown key; here there can be: %s", strings.Join(known, ", "))
		}
	}
	return table
}

func (r *reader) number(key []string, value any, least, fallback int64) int64 {
	n, ok := value.(int64)
	if value == nil {
		return fallback
	}
	if !ok || n < least {
		r.fail(key, "it must be a whole number, %d or more, without quotes", least)
	}
	return n
}

func (r *reader) id(key []string, name string) string {
	id, err := world.CleanID(name)
	if err != nil {
		r.fail(key, "%v", err)
	}
	return id
}

func (r *reader) catalog(doc map[string]any) world.Catalog {
	r.table(nil, doc, "name", "version", "include", "tick_rate", "max_players", "start", "map", "tile_size", "currencies", "items", "zones", "game")
	name, ok := doc["name"].(string)
	if ok {
		name = r.id([]string{"name"}, name)
	} else {
		r.fail([]string{"name"}, `the world needs a name, above the first table, as in: name = "demo"`)
	}
	c := world.Catalog{
		Name:       name,
		Version:    r.number([]string{"version"}, doc["version"], 0, 0),
		Currencies: r.assets("currencies", doc, "max", math.MaxInt64),
		Items:      r.assets("items", doc, "stack", 1),
	}
	r.play(doc, &c)
	return c
}

func (r *reader) assets(section string, doc map[string]any, limit string, fallback int64) []world.Asset {
	var assets []world.Asset
	seen := map[string]bool{}
	table := r.table([]string{section}, doc[section])
	for _, name := range slices.Sorted(maps.Keys(table)) {
		key := []string{section, name}
		fields := r.table(key, table[name], limit)
		asset := world.Asset{Name: r.id(key, name), Max: r.number(append(key, limit), fields[limit], 1, fallback)}
		if seen[asset.Name] {
			r.fail(key, "it is given twice, in two Unicode spellings")
		}
		seen[asset.Name] = true
		assets = append(assets, asset)
	}
	return assets
}

// lineOf returns the first line that sets the most of key, and how many of its parts that is.
func lineOf(text []byte, key []string) (line, longest int) {
	var p unstable.Parser
	p.Reset(text)
	line = 1
	var table []string
	for p.NextExpression() {
		e := p.Expression()
		var path []string
		if e.Kind == unstable.KeyValue {
			path = slices.Clone(table)
		}
		var at unstable.Range
		for parts := e.Key(); parts.Next(); {
			path = append(path, string(parts.Node().Data))
			at = parts.Node().Raw
		}
		if e.Kind != unstable.KeyValue {
			table = path
		}
		shared := 0
		for shared < min(len(path), len(key)) && path[shared] == key[shared] {
			shared++
		}
		if shared > longest {
			line = p.Shape(at).Start.Line
			longest = shared
		}
	}
	return line, longest
}
