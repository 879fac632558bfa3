package sim

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"unsafe"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/world"
)

// maxViewAccounts is the most accounts that a view's function may read. Each one that is in the vault makes the view
// wait for a frame. The awake ones count too, so that a game meets the limit before its accounts hibernate.
const maxViewAccounts = 16

// Prepared is what a game's queries and views need of a world's catalog and stored types. It never changes, so readers
// can share it.
type Prepared struct {
	rules       *Rules
	manifest    *Manifest
	storedTypes []storedType
	typeIDs     []int64
}

// Prepare reads a world's catalog and stored types. It fails if this release of the game cannot use them.
func (r *Rules) Prepare(w *world.World) (*Prepared, error) {
	r, manifest, err := r.begin(w.Catalog())
	if err != nil {
		return nil, err
	}
	stored, ids, err := r.readTypes(w)
	return &Prepared{rules: r, manifest: manifest, storedTypes: stored, typeIDs: ids}, err
}

// Reader runs queries and views on a snapshot of the committed world. It is for one goroutine, and any number of
// readers can run at once.
//
// A reader has no scene, which would take as long to build as the world is large. It finds an entity in the rows, and
// cannot search for entities by place or by component.
type Reader struct {
	sim Sim
	txn *world.Txn
}

// readerState is the part of a Sim that only a Reader's has.
type readerState struct {
	// isView is set while a view's function runs. Its result may depend only on rows.
	isView bool
	// places has a stand-in for each place that has been met, so that two zones can be compared.
	places map[string]*place
}

// NewReader returns a reader for a transaction that only reads. Of env, it uses Now, OnFault, OnLog, Development and
// Watch.
func (p *Prepared) NewReader(t *world.Txn, env Env) *Reader {
	r := &Reader{txn: t}
	r.sim = Sim{
		scene:         scene{rules: p.rules, world: t.World},
		env:           env,
		tickRate:      cmp.Or(p.manifest.TickRate, DefaultTickRate),
		rng:           rand.New(sharedSource{}),
		manifest:      p.manifest,
		storedTypes:   p.storedTypes,
		typeIDs:       p.typeIDs,
		scratchValues: make([]unsafe.Pointer, len(p.rules.types)),
		reader:        &readerState{},
	}
	if !p.manifest.Inactive {
		r.sim.handlers = p.rules.handlers
	}
	return r
}

// sharedSource is the runtime's generator, which is safe for concurrent use and cannot be predicted.
type sharedSource struct{}

// Uint64 implements rand.Source.
func (sharedSource) Uint64() uint64 { return rand.Uint64() }

// Lookup runs a query for an account, which may be "" for a service. It returns the result as canonical JSON.
func (r *Reader) Lookup(name, account, args string, forPlayer bool) (string, error) {
	lookup := r.sim.lookups[name]
	if lookup == nil || forPlayer && lookup.ServicesOnly {
		return "", unknownLookup(name)
	}
	maxResultBytes := world.MaxArgsBytes
	if forPlayer {
		maxResultBytes = contract.MaxValueBytes
	}
	args, err := canonicalArgs(name, args)
	if err != nil {
		return "", err
	}
	var result any
	run, err := lookup.bind(args, &result)
	if err != nil {
		return "", err
	}

	r.txn.BeginRun(nil)
	r.sim.reader.isView = false
	if account != "" {
		exists, err := r.txn.Exists(account)
		if err != nil || !exists {
			return "", cmp.Or(err, error(refusal("unknown_account", "there is no account %s", account)))
		}
	}
	return r.sim.invokeForResult(r.txn, scope{account: account}, lookup, run, &result, maxResultBytes)
}

func unknownLookup(name string) error {
	return refusal("unknown_query", "the game has no query %.128s", name)
}

// canonicalArgs checks that a caller's arguments are one JSON value. No arguments are the same as null.
func canonicalArgs(name, args string) (string, error) {
	scan := jsonscan.New(cmp.Or(args, "null"))
	args = scan.Canonical(world.MaxArgsBytes)
	scan.End()
	if scan.Err() != nil {
		return "", fmt.Errorf("%w of %s: %w", ErrBadArgs, name, scan.Err())
	}
	return args, nil
}

// Select runs a view's function for a viewer. It appends what the function has read to reads, which may be nil.
func (r *Reader) Select(name, account, args string, reads *[]world.Dependency) (*View, Selection, error) {
	view := r.sim.views[name]
	if view == nil {
		return nil, Selection{}, refusal("unknown_view", "the game has no view %.128s", name)
	}
	args, err := canonicalArgs(name, args)
	if err != nil {
		return nil, Selection{}, err
	}
	var selection Selection
	run, err := view.Bind(args, &selection)
	if err != nil {
		return nil, Selection{}, fmt.Errorf("%w of %s: %w", ErrBadArgs, name, err)
	}

	if reads == nil {
		reads = new([]world.Dependency)
	}
	r.txn.BeginRun(reads)
	r.sim.reader.isView = true
	err = r.sim.invoke(r.txn, scope{account: account}, &view.Label, run)
	if world.CountAccounts(*reads) > maxViewAccounts {
		err = refusal("too_complex", "a view's function reads at most %d accounts", maxViewAccounts)
	}
	return view, selection, err
}

// RequireClock panics in a view's function, which is run again only when a row changes, and so would miss what time
// or chance changes.
func (inv *Invocation) RequireClock() {
	if reader := inv.sim.reader; reader != nil && reader.isView {
		panic("worldd: a view cannot depend on the time, on chance, or on where an entity has moved to")
	}
}

// requireScene panics in a query or a view.
func (inv *Invocation) requireScene() {
	inv.checkRunning()
	if inv.sim.reader != nil {
		panic("worldd: a query or a view cannot search for entities, or use the ground")
	}
}

// readEntity is a reader's way to find an entity. The result has no parent or children.
func (s *Sim) readEntity(id int64) *Entity {
	row, found := s.world.Entity(id)
	if !found {
		return nil
	}
	zone, at := s.world.Locate(row)
	return &Entity{ID: id, Account: strings.Clone(row.Account), Body: row.Body, Position: at, Zone: s.readZone(zone)}
}

// readZone is a reader's way to find a zone. The result has no entities or terrain.
func (s *Sim) readZone(name string) *Zone {
	state, exists := s.world.Zone(name)
	if !exists {
		return nil
	}
	name = strings.Clone(name)
	if s.reader.places == nil {
		s.reader.places = map[string]*place{}
	}
	placeName := world.Place(name)
	if s.reader.places[placeName] == nil {
		s.reader.places[placeName] = &place{}
	}
	return &Zone{Name: name, Spec: s.world.ZoneSpec(name), ZoneState: state, place: s.reader.places[placeName]}
}
