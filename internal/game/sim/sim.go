package sim

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/request"
)

// DefaultTickRate is the number of ticks per second if the manifest does not set one.
const DefaultTickRate = 20

// serverActor is the actor recorded with transactions that no caller asked for.
const serverActor = "worldd"

// Env is what a simulation takes from the process that runs it.
type Env struct {
	// Now returns the current time.
	Now func() time.Time
	// Seed seeds the random number generator that handlers share.
	Seed [32]byte
	// OnFault is called when a handler's effects were discarded and no caller will be told the cause.
	OnFault func(*Fault)
	// OnPhase is called after each phase of a tick with the time that the phase took.
	OnPhase func(phase string, took time.Duration)
	// OnStepFailure is called with a message when a deploy step fails, and with "" when none is failing any more.
	OnStepFailure func(message string)
	// Draining reports whether the server is shutting down, in which case no player may join.
	Draining func() bool
	// OnLog, if set, is called with what a script logs.
	OnLog func(LogLine)
	// Development makes each call of a script begin afresh, which shows up state that is kept outside the world.
	Development bool
	// Watch is kept up to date with the handler that is running.
	Watch *Watch
}

// Watch lets another goroutine see which handler is running.
type Watch struct {
	label atomic.Pointer[string]
	runs  atomic.Uint64
}

// Running returns the label of the running handler, or "" if there is none, and a number that differs for each run.
func (w *Watch) Running() (label string, run uint64) {
	if current := w.label.Load(); current != nil {
		label = *current
	}
	return label, w.runs.Load()
}

// Transactor runs a transaction that has no key, on behalf of the simulation itself. It wakes any sleepers that the
// transaction needs, if it can do so without waiting.
type Transactor func(reason, actor string, run func(*world.Txn) error) error

// Sim is one leader's run of a game. It is not safe for concurrent use.
type Sim struct {
	scene
	env      Env
	transact Transactor
	tickRate int64
	rng      *rand.Rand
	manifest *Manifest

	storedTypes []storedType // indexed by type id
	typeIDs     []int64      // the type id of each declared type, indexed by its index

	invocation Invocation   // the innermost handler that is running
	depth      int          // the number of nested handlers that are running
	now        time.Time    // when the outermost of them began
	origin     fmt.Stringer // where in a script the last of them was refused, or nil
	leaving    []string     // the accounts whose leave hooks are running
	deleting   []string     // the accounts whose deletion hooks are running

	stepRun stepRun

	reader *readerState // nil unless the Sim is a Reader's

	sessions         map[uint64]*presence // by generation
	lastSessionCheck time.Time

	withInputs []*Entity // the players that have queued inputs
	awakeZones []*Zone   // the zones that the current tick runs in

	// The rest is scratch space, so that a steady tick allocates nothing.
	scratchValues []unsafe.Pointer // one value of each declared type, made at its first use
	encodeBuf     []byte
	freeLists     [][]int64 // lists of entity ids, for handlers to range over
	nearby        []*Entity
	parser        request.Parser

	edits     []bodyEdit // changes of bodies that are waiting for commitEdits
	editBatch []bodyEdit // the argument of emitEdits
	systemRun systemRun  // the argument of runSystem
	// These method values are bound once, because binding one allocates.
	emitEditsFn, emitTickFn, runSystemFn func(*world.Txn) error
}

// Start attaches a game to a working world. Through transact it commits whatever a new release of the game or a new
// manifest calls for: it stores new types, moves stranded players, and runs the open hooks of new zones and the first
// deploy steps.
func Start(rules *Rules, w *world.World, env Env, transact Transactor) (*Sim, error) {
	staged, err := rules.Stage(w, w.Catalog())
	if err != nil {
		return nil, err
	}
	s := newSim(w, env, transact)
	return s, s.Reload(staged)
}

// newSim returns a Sim that has no rules and no scene yet.
func newSim(w *world.World, env Env, transact Transactor) *Sim {
	s := &Sim{
		scene:    scene{world: w},
		env:      env,
		transact: transact,
		tickRate: cmp.Or(w.Catalog().TickRate, DefaultTickRate),
		rng:      rand.New(rand.NewChaCha8(env.Seed)),
		manifest: &Manifest{},
	}
	s.emitEditsFn = s.emitEdits
	s.emitTickFn = s.emitTick
	s.runSystemFn = s.runSystem
	s.loadSessions()
	return s
}

// storeNewTypes reads the world's types, and stores the declared types that are not yet among them.
func (s *Sim) storeNewTypes(rules *Rules, w *world.World) (err error) {
	s.storedTypes, s.typeIDs, err = rules.readTypes(w)
	if err != nil {
		return err
	}
	hasTypes := len(s.storedTypes) > 1 // no type has id 0
	if s.manifest.Inactive && !hasTypes {
		return nil // the rules have never run in this world, so no timer needs their types
	}

	return s.transact("game", serverActor, func(t *world.Txn) (err error) {
		for i, declared := range rules.types {
			if s.typeIDs[i] != 0 || declared == rules.broadcast || rules.isDormant(declared) {
				continue
			}
			s.typeIDs[i], err = declared.store(t)
			s.storedTypes = append(s.storedTypes, storedType{version: declared.Version, shape: declared.shape})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// TickRate returns the number of ticks per second, or 0 for a world without zones.
func (s *Sim) TickRate() int64 {
	if len(s.world.Catalog().Zones) == 0 {
		return 0
	}
	return s.tickRate
}

// clock returns the game's time at the last tick, in milliseconds.
func (s *Sim) clock() int64 {
	_, clock := s.world.Clock()
	return clock
}
