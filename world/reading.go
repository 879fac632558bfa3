package world

import "github.com/worlddb/worldd/world/btree"

// MaxSleepersRead is the most hibernated accounts that one run of a query or a view can read.
const MaxSleepersRead = 1000

// Snapshot is a world's hot rows at one seq. It never changes, so any number of goroutines can read it while the world
// goes on.
type Snapshot struct {
	counters counters
	tables   [tableCount]btree.Tree
	catalog  *catalogIndex
}

// Snapshot returns the hot rows as they are now. It takes constant time, and counts as a write.
func (w *World) Snapshot() *Snapshot {
	return &Snapshot{counters: w.counters, tables: w.cloneTables(), catalog: w.catalog}
}

// Seq returns the number of the snapshot's last event.
func (s *Snapshot) Seq() uint64 { return s.counters.seq }

// Definitions identifies a catalog and a list of stored types. Two equal values stand for the same ones.
type Definitions struct {
	catalog *catalogIndex
	types   int64
}

// Definitions identifies the snapshot's catalog and stored types.
func (s *Snapshot) Definitions() Definitions {
	return Definitions{catalog: s.catalog, types: s.tables[typeTable].Len()}
}

// Outside provides what a snapshot lacks: the cold rows, and the hibernated accounts.
type Outside interface {
	Cold
	// FindSleeper is asked about an account that has no row in the snapshot. It returns the account as it was at the
	// snapshot's seq, or nil if there was none.
	FindSleeper(account string) (*Sleeper, error)
	// Fetch fills in the blob of a vaulted sleeper.
	Fetch(*Sleeper) error
}

// reading is the state of a transaction that only reads.
type reading struct {
	outside Outside
	// sleepersRead counts for the current run.
	sleepersRead int
	// lastContainer is kept here because restoring a savepoint sets the counters back, and unloads no sleeper.
	lastContainer int64
}

// World returns a world with the snapshot's hot rows and no cold ones, for one goroutine to read.
func (s *Snapshot) World() *World {
	w := &World{counters: s.counters, catalog: s.catalog}
	for i := range s.tables {
		w.tables[i] = s.tables[i].Fork()
	}
	return w
}

// Read returns a transaction that only reads, for one goroutine. A write panics. A hibernated account is not woken: the
// transaction loads it into rows of its own.
func (s *Snapshot) Read(outside Outside) *Txn {
	w := s.World()
	w.reading = &reading{outside: outside, lastContainer: w.lastContainer}
	return w.startTxn(outside)
}

// BeginRun gives a transaction that only reads fresh bounds, for the next handler. If reads is not nil, the rows that
// the handler depends on are appended to it.
func (t *Txn) BeginRun(reads *[]Dependency) {
	t.startTxn(t.cold)
	t.reading.sleepersRead = 0
	t.reads = reads
}

// checkWritable panics in a transaction that only reads. That is a fault of the game, and the stack shows where.
func (t *Txn) checkWritable() {
	if t.reading != nil {
		panic("worldd: a query or a view only reads: it cannot change anything, send a notice or use a timer")
	}
}

// loadSleeper loads an account into a transaction that only reads. It reports whether the account was hibernated.
func (t *Txn) loadSleeper(account string) (loaded bool, err error) {
	if t.sleepers == 0 || t.IsAwake(account) {
		return false, nil
	}
	r := t.reading
	sleeper, err := r.outside.FindSleeper(account)
	if sleeper == nil || err != nil {
		return false, err
	}
	r.sleepersRead++
	if r.sleepersRead > MaxSleepersRead {
		return false, t.refuse("too_complex", "a query or a view reads at most %d hibernated accounts", MaxSleepersRead)
	}
	if sleeper.Vaulted {
		if err := r.outside.Fetch(sleeper); err != nil {
			return false, err
		}
	}
	t.lastContainer = r.lastContainer
	err = t.LoadSleeper(sleeper)
	r.lastContainer = t.lastContainer
	return err == nil, err
}
