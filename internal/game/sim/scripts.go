package sim

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/worlddb/worldd/world"
)

// maxScripted is how many scripts keep their rules in memory. One is live, and the others were deployed or tried
// lately.
const maxScripted = 4

// ScriptLoader runs a script, which adds its declarations to rules.
type ScriptLoader func(rules *Rules, script *world.Script) error

// scripts is the part of a game's own rules that adds scripts to them.
type scripts struct {
	load ScriptLoader

	mu     sync.Mutex
	recent []scripted // the one that was used last is first
}

// scripted is a game's own rules together with one script.
type scripted struct {
	digest     string
	isInactive bool // the game's own rules are
	rules      *Rules
}

// SetScriptLoader lets the game run the scripts that a manifest names.
func (r *Rules) SetScriptLoader(load ScriptLoader) { r.load = load }

// For returns the game's rules together with what a catalog's script declares. Any goroutine may call it. The first
// call for a script runs that script, and the later ones return the same pointer.
func (r *Rules) For(catalog world.Catalog) (*Rules, error) {
	r = r.base
	if catalog.Script == nil {
		return r, nil
	}
	if r.load == nil {
		return nil, errors.New("the world has rules in TypeScript, and this program cannot run them")
	}
	wanted := scripted{digest: catalog.Script.Digest, isInactive: r.isInactiveWith(readSections(catalog))}
	if rules := r.remember(wanted); rules != nil {
		return rules, nil
	}
	// No lock is held while the script runs, so one that is only being tried holds up nobody who uses the live one.
	wanted.rules = r.extend(wanted.isInactive)
	if err := r.load(wanted.rules, catalog.Script); err != nil {
		return nil, err
	}
	wanted.rules.inUse.Store(true)
	return r.remember(wanted), nil
}

// remember returns the rules that are kept for a script. If none are, it keeps and returns the given ones, which may be
// nil.
func (s *scripts) remember(wanted scripted) *Rules {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.recent, func(kept scripted) bool {
		return kept.digest == wanted.digest && kept.isInactive == wanted.isInactive
	})
	if i >= 0 {
		wanted = s.recent[i]
		s.recent = slices.Delete(s.recent, i, i+1)
	}
	if wanted.rules != nil {
		s.recent = slices.Insert(s.recent[:min(len(s.recent), maxScripted-1)], 0, wanted)
	}
	return wanted.rules
}

// extend returns a copy of the game's own rules, which a script can add to. Types, queries and settings keep their
// indexes, since the game's handlers refer to them by those.
//
// Of rules that are inactive, the copy has only what their timers need, and a script may use their other names.
func (r *Rules) extend(isInactive bool) *Rules {
	r.inUse.Store(true)
	extended := &Rules{
		base:          r,
		files:         r.files,
		types:         slices.Clone(r.types),
		components:    maps.Clone(r.components),
		numComponents: r.numComponents,
		timers:        slices.Clone(r.timers),
		broadcast:     r.broadcast,
		queries:       slices.Clone(r.queries),
		settings:      slices.Clone(r.settings),
		usedNames:     maps.Clone(r.usedNames),
	}
	if isInactive {
		extended.handlers = handlers{}.clone()
		extended.dormantTypes = len(r.types)
		maps.DeleteFunc(extended.usedNames, func(key string, _ bool) bool {
			category, name, _ := strings.Cut(key, " ")
			return category != OfTimer && category != settingsCategory && name != broadcastNotice
		})
		return extended
	}
	extended.handlers = r.clone()
	extended.tables = slices.Clone(r.tables)
	extended.checks = slices.Clone(r.checks)
	extended.signals = r.signals
	extended.page = r.page
	return extended
}

// isDormant reports whether a type belongs to inactive rules. Such a type is not stored, nor shown to clients.
func (r *Rules) isDormant(d *DeclaredType) bool { return d.index < r.dormantTypes && d != r.broadcast }

// includes reports whether something that other has declared is a part of these rules.
func (r *Rules) includes(other *Rules) bool { return other == r || other == r.base }

func cloneMap[K comparable, V any](from map[K]V) map[K]V {
	to := make(map[K]V, len(from))
	maps.Copy(to, from)
	return to
}

func cloneLists[K comparable, V any](from map[K][]V) map[K][]V {
	to := make(map[K][]V, len(from))
	for key, list := range from {
		to[key] = slices.Clone(list)
	}
	return to
}
