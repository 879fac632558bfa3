package worldd

import (
	"encoding/json"
	"reflect"

	"github.com/worlddb/worldd/internal/game/sim"
)

// Settings are a game's own values in the manifest, decoded into a T. They are journaled with the manifest, so every
// node has the same values.
type Settings[T any] struct{ settings *sim.Settings }

// NewSettings declares the manifest's table [game.SECTION]. If section is "", it declares the other keys of [game]
// itself. The table is decoded over a copy of the defaults, as by encoding/json, so json tags name the keys.
//
// The server does not start if the table has a key that T lacks, or if T has a method Check() error and that method
// fails. NewSettings panics if the defaults cannot be encoded as JSON.
func NewSettings[T any](g *Game, section string, defaults T) Settings[T] {
	defaultsJSON, err := json.Marshal(defaults)
	if err != nil {
		sim.Misdeclared("the settings %q: %v", section, err)
	}
	settings := sim.NewSettings(section, reflect.TypeFor[T](), defaultsJSON)
	g.rules().AddSettings(settings)
	return Settings[T]{settings}
}

// Get returns the settings in the world's current manifest. Their slices and maps are shared, and must not be changed.
func (s Settings[T]) Get(tx *Tx) T { return *tx.core().Settings(s.settings).(*T) }

// In returns the settings in the given manifest. It is for code that has no [Tx], such as a [Game.Check]. Their slices
// and maps are shared, and must not be changed.
func (s Settings[T]) In(m Manifest) T { return *m.core.Settings(s.settings).(*T) }
