// Package manifest reads world.toml.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/worlddb/worldd/internal/usertext"
	"github.com/worlddb/worldd/world"
)

// MaxBytes bounds a manifest's size.
const MaxBytes = 16 << 20

// Parse returns the catalog that a manifest describes. Each error begins with the file's name and a line.
func Parse(file string, data []byte) (world.Catalog, error) {
	if len(data) > MaxBytes {
		return world.Catalog{}, fmt.Errorf("%s: a manifest has at most %d bytes", file, MaxBytes)
	}
	text, err := usertext.Decode(data)
	if err != nil {
		return world.Catalog{}, fmt.Errorf("%s: %w", file, err)
	}
	var doc map[string]any
	if err := toml.Unmarshal(text, &doc); err != nil {
		return world.Catalog{}, syntaxError(file, text, err)
	}
	r := reader{file: file, text: text}
	catalog := r.catalog(doc)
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
	file string
	text []byte
	errs []error
}

func (r *reader) fail(key []string, format string, args ...any) {
	if len(r.errs) < maxErrors {
		r.errs = append(r.errs, fmt.Errorf("%s:%d: %q: %s", r.file, lineOf(r.text, key), strings.Join(key, "."), fmt.Sprintf(format, args...)))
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
	} else if !ok || n < least {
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
	r.table(nil, doc, "name", "version", "tick_rate", "max_players", "start", "currencies", "items", "zones", "game")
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
		seen[asset.Name], assets = true, append(assets, asset)
	}
	return assets
}

// lineOf returns the first line that sets the most of key.
func lineOf(text []byte, key []string) int {
	var p unstable.Parser
	p.Reset(text)
	line, longest := 1, 0
	var table []string
	for p.NextExpression() {
		e := p.Expression()
		var path []string
		if e.Kind == unstable.KeyValue {
			path = slices.Clone(table)
		}
		var at unstable.Range
		for parts := e.Key(); parts.Next(); {
			path, at = append(path, string(parts.Node().Data)), parts.Node().Raw
		}
		if e.Kind != unstable.KeyValue {
			table = path
		}
		shared := 0
		for shared < min(len(path), len(key)) && path[shared] == key[shared] {
			shared++
		}
		if shared > longest {
			line, longest = p.Shape(at).Start.Line, shared
		}
	}
	return line
}
