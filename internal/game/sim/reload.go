package sim

import (
	"cmp"
	"maps"
	"slices"
	"unsafe"

	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/internal/geo/terrain"
	"github.com/worlddb/worldd/world"
)

// Staged is a game that has been made ready for a catalog, so that a running Sim can switch to it quickly.
type Staged struct {
	rules    *Rules
	manifest *Manifest
	// terrains has the terrain of each map that the world does not have yet, by template.
	terrains map[string]*terrain.Terrain
}

// Stage prepares the game for a catalog that a world has, or is about to have. It fails if the game cannot use that
// catalog, or cannot read what the world has stored. It only reads w, which may be a snapshot's.
func (r *Rules) Stage(w *world.World, next world.Catalog) (*Staged, error) {
	staged := &Staged{terrains: map[string]*terrain.Terrain{}}
	current := w.Catalog()
	next.Files = nil
	next.Maps = slices.Clone(next.Maps)
	for i, spec := range next.Maps {
		if spec.Chunks != nil && !isSameGround(spec, current.Map(spec.Template)) {
			staged.terrains[spec.Template] = newTerrain(spec)
		}
		next.Maps[i].Chunks = nil
	}

	var err error
	staged.rules, staged.manifest, err = r.begin(next)
	if err != nil {
		return nil, err
	}
	_, _, err = staged.rules.readTypes(w)
	return staged, err
}

// newTerrain builds the terrain of a map that has just been read.
func newTerrain(spec world.MapSpec) *terrain.Terrain {
	built := terrain.New(spec.CellSize)
	for at, data := range spec.Chunks {
		cells, _ := ground.Decode(data) // it has just been encoded
		ground.SetHeights(built, at, cells)
	}
	return built
}

func isSameGround(a, b world.MapSpec) bool {
	return a.Template == b.Template && a.Digest == b.Digest && a.CellSize == b.CellSize
}

// CheckOwnTypes returns an error if the game's Go code cannot read what a world has stored. No script can mend that.
func (r *Rules) CheckOwnTypes(w *world.World, catalog world.Catalog) error {
	if catalog.Script != nil && r.isInactiveWith(readSections(catalog)) {
		return nil // the script may have taken the names of the game's types
	}
	_, _, err := r.base.readTypes(w)
	return err
}

// Declarations lists what the rules declare in a world with a catalog, each as in "command buy".
func (r *Rules) Declarations(catalog world.Catalog) []string {
	active := r.activeIn(catalog)
	names := maps.Clone(active.usedNames)
	for _, declared := range active.types {
		if declared == active.broadcast || active.isDormant(declared) && declared.Of == OfTimer {
			delete(names, declared.Of+" "+declared.Name)
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// Reload switches to a game that was staged for the world's present catalog. It must be called between two
// transactions. Sessions and queued inputs stay. It then commits whatever the change calls for: it stores new types,
// moves stranded players, and runs the open hooks of new zones and the first deploy steps.
func (s *Sim) Reload(next *Staged) error {
	before := s.manifest
	s.manifest = next.manifest
	s.tickRate = cmp.Or(next.manifest.TickRate, DefaultTickRate)
	if err := s.storeNewTypes(next.rules, s.world); err != nil {
		return err
	}
	s.scratchValues = make([]unsafe.Pointer, len(next.rules.types))

	active := next.rules.handlers
	if next.manifest.Inactive {
		active = handlers{}
	}
	hasSameGround := slices.Equal(before.Zones, s.manifest.Zones) &&
		slices.EqualFunc(before.Maps, s.manifest.Maps, isSameGround)
	sameBit := func(a, b *DeclaredType) bool { return a.bit == b.bit }
	if s.rules != nil && hasSameGround && maps.EqualFunc(s.rules.components, next.rules.components, sameBit) {
		s.replaceRules(next.rules, active)
	} else {
		s.rebuildScene(next, active, before)
	}
	s.world.SetGame(s)

	if !hasSameGround {
		s.moveStrandedPlayers()
	}
	s.runOpenHooks()
	s.runFirstSteps()
	return nil
}

// replaceRules keeps the scene, and drops only what it has cached for the old rules' queries and systems.
func (s *scene) replaceRules(rules *Rules, active handlers) {
	s.rules = rules
	s.handlers = active
	for _, z := range s.zones {
		z.queryResults = make([]queryResult, len(rules.queries))
		z.lastRun = make([]uint64, len(s.systems))
	}
}

// rebuildScene builds the scene again from the world's rows. It keeps the terrains of unchanged maps, and the inputs.
func (s *Sim) rebuildScene(next *Staged, active handlers, before *Manifest) {
	terrains := cloneMap(next.terrains)
	for template, built := range s.mapTerrains {
		if isSameGround(before.Map(template), next.manifest.Map(template)) && before.Name != "" {
			terrains[template] = built
		}
	}
	s.load(next.rules, active, s.world, terrains)

	s.awakeZones = nil
	waiting := s.withInputs
	s.withInputs = nil
	for _, old := range waiting {
		if len(old.inputs) > 0 { // an entity that has gone has none
			player := s.entities[old.ID]
			player.inputs = old.inputs
			player.inInputList = true
			s.withInputs = append(s.withInputs, player)
		}
	}
}

// StartIdle attaches a Sim with no rules to a working world, and commits nothing. It is for a leader that cannot run
// the world's rules: it tracks the scene and the sessions until a Reload.
func StartIdle(w *world.World, env Env, transact Transactor) *Sim {
	s := newSim(w, env, transact)
	s.load(NewRules(nil), handlers{}, w, map[string]*terrain.Terrain{})
	return s
}
