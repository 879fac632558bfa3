package sim

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/request"
)

// Defaults for what a manifest leaves out.
const (
	DefaultTickRate   = 20
	defaultMaxPlayers = 20_000
)

// ownActor is recorded with the transactions that no caller made.
const ownActor = "worldd"

// Env is what a simulation takes from outside.
type Env struct {
	Now  func() time.Time
	Seed [32]byte
	// Failed hears of a handler whose effects were discarded, and whose error no caller explains.
	Failed func(*Fault)
	// Timed hears how long each phase of a tick took.
	Timed    func(phase string, took time.Duration)
	Draining func() bool
	Watch    *Watch
}

// Watch lets another goroutine see which handler is running.
type Watch struct {
	label atomic.Pointer[string]
	turns atomic.Uint64
}

// Host runs a transaction that has no key. It wakes the accounts that it can without waiting.
type Host func(reason, actor string, run func(*world.Txn) error) error

// Sim is one leader's run of a game. It is for one goroutine at a time.
type Sim struct {
	scene
	env      Env
	host     Host
	rate     int64
	rng      *rand.Rand
	now      time.Time
	stored   []storedType
	typeIDs  []int64
	manifest *Manifest

	tx       Tx
	depth    int
	leaving  []string
	sessions map[uint64]*presence // by generation
	rollCall time.Time

	// Scratch space, so that a steady tick allocates nothing.
	scratch               []unsafe.Pointer // a value of each kind
	buf                   []byte
	lists                 [][]int64 // free, for handlers to range over
	found, steering       []*Node
	awake                 []*Zone
	edits, chunk          []edit
	job                   job
	parser                request.Parser
	editFn, tickFn, jobFn func(*world.Txn) error
}

// Begin gives a working world its game, and commits through host what a new release of the game or the manifest calls for.
func Begin(rules *Rules, w *world.World, env Env, host Host) (_ *Sim, err error) {
	rules.inUse.Store(true)
	s := &Sim{env: env, host: host, rate: cmp.Or(w.Catalog().TickRate, DefaultTickRate), rng: rand.New(rand.NewChaCha8(env.Seed))}
	s.editFn = s.emitEdits
	s.tickFn = s.emitTick
	s.jobFn = s.runJob
	s.manifest, err = rules.Interpret(w.Catalog())
	if err != nil {
		return nil, err
	}
	active := rules.handlers
	if s.manifest.Resting {
		active = handlers{}
	}
	if err := s.declare(rules, w); err != nil {
		return nil, err
	}
	for _, k := range rules.kinds {
		s.scratch = append(s.scratch, reflect.New(k.goType).UnsafePointer())
	}
	s.load(rules, active, w)
	w.SetGame(s)
	s.loadSessions()
	s.rescuePlayers()
	s.openZones()
	return s, nil
}

// declare stores the types that the world does not have yet.
func (s *Sim) declare(rules *Rules, w *world.World) (err error) {
	s.stored, s.typeIDs, err = rules.readTypes(w)
	if err != nil {
		return err
	}
	if s.manifest.Resting && len(s.stored) == 1 {
		return nil // the rules have never run here, so no timer needs them
	}
	return s.host("game", ownActor, func(t *world.Txn) (err error) {
		for i, k := range rules.kinds {
			if s.typeIDs[i] == 0 && err == nil && k != rules.broadcast {
				text, _ := json.Marshal(k.Type) // its shape is JSON already
				s.typeIDs[i], err = t.Declare(string(text))
				s.stored = append(s.stored, storedType{k.Version, k.shape})
			}
		}
		return err
	})
}

// TickRate returns the ticks in a second, or 0 for a world without zones.
func (s *Sim) TickRate() int64 {
	if len(s.world.Catalog().Zones) == 0 {
		return 0
	}
	return s.rate
}

// Running returns the label of the handler that is running, or "", and a number that differs for each run.
func (w *Watch) Running() (label string, turn uint64) {
	if l := w.label.Load(); l != nil {
		label = *l
	}
	return label, w.turns.Load()
}
