package snapshot

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/internal/testing/torture"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/request"
)

const (
	day        = 24 * time.Hour
	windowDays = 3
)

// keysRig is a store whose world uses and forgets keys, with a model of them.
type keysRig struct {
	t   *testing.T
	rng *rand.Rand
	Checkpoints
	store              *Store
	committed, working *world.World
	last               *Checkpoint
	now                time.Time
	// dates has the date of each key's last use, or 0 for an undated key. keys lists the same keys.
	dates map[string]int64
	keys  []string
}

func newKeysRig(t *testing.T, seed uint64) *keysRig {
	oldSlice, oldCompaction := minSliceRows, compactionRows
	minSliceRows = 20
	compactionRows = 300
	r := &keysRig{
		t:           t,
		rng:         rand.New(rand.NewPCG(seed, 0)),
		Checkpoints: Checkpoints{simdisk.New(), "/data"},
		now:         time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC),
		dates:       map[string]int64{},
	}
	r.open()
	t.Cleanup(func() {
		must(t, r.store.Close())
		minSliceRows = oldSlice
		compactionRows = oldCompaction
	})
	return r
}

func (r *keysRig) open() {
	store, state, err := r.Open(r.last, Options{})
	must(r.t, err)
	store.StartFilter()
	r.store = store
	r.committed = state.World
	r.working = state.World.Working()
	r.working.SetClock(func() time.Time { return r.now })
}

// restart cuts the power, perhaps during a compaction, and opens the last checkpoint.
func (r *keysRig) restart() {
	r.FS = r.FS.(*simdisk.Disk).Crash(r.rng)
	must(r.t, r.store.Close())
	var err error
	r.last, err = r.Read(r.last.ID)
	must(r.t, err)
	r.open()
}

func (r *keysRig) rewrite() {
	fresh, err := r.store.Rewrite(r.t.Context())
	must(r.t, errors.Join(err, r.store.Close()))
	r.store = fresh
}

func (r *keysRig) commit(batch []byte) {
	var tx world.Transaction
	_, err := tx.Decode(batch)
	must(r.t, errors.Join(err, r.committed.Apply(&tx)))
}

func (r *keysRig) isRemembered(key string) bool {
	date, used := r.dates[key]
	return used && (date == 0 || date >= r.committed.KeyFloor())
}

// use sends a request under a key, and checks that it is replayed if and only if the key is remembered.
func (r *keysRig) use(key string, dated bool) {
	issuedAt := "null"
	var date int64
	if dated {
		issuedAt = `"` + r.now.Format(time.RFC3339) + `"`
		date = r.now.Unix()
	}
	requests := new(request.Parser).Parse(
		fmt.Sprintf(`{"key":%q,"issued_at":%s,"ops":[{"op":"create_account","account":"a"}]}`, key, issuedAt))
	batch, answer, err := r.working.Execute(&requests[0], r.store, nil)
	must(r.t, err)
	if answer.Replayed != r.isRemembered(key) {
		r.t.Fatalf("the key %s of %d is replayed: %v", key, r.dates[key], answer.Replayed)
	}
	if !answer.Replayed {
		r.commit(batch)
		r.dates[key] = date
		r.keys = append(r.keys, key)
	}
}

// callersKey returns a key that may sort before or after those of the SDKs.
func (r *keysRig) callersKey() string { return fmt.Sprintf("%016x", r.rng.Uint64()) }

func (r *keysRig) sdkKey() string { return fmt.Sprintf("dk1_%d_%016x", r.now.Unix(), r.rng.Uint64()) }

// pass moves the clock on, and forgets the days that have left the window.
func (r *keysRig) pass(d time.Duration) {
	r.now = r.now.Add(d)
	for {
		end, found := r.working.OldestKeyDayEnd()
		if !found || r.now.Sub(end) < windowDays*day {
			return
		}
		batch, err := r.working.Run("keys", "worldd", r.store, nil, func(t *world.Txn) error { return t.ForgetKeys(end) })
		must(r.t, err)
		r.commit(batch)
	}
}

func (r *keysRig) checkpoint() {
	c, err := r.store.Write(r.committed.Image(), replay.Position{Seq: r.committed.Seq()})
	must(r.t, err)
	r.committed.Evict(r.committed.Seq())
	r.working.Evict(r.committed.Seq())
	if r.last != nil {
		must(r.t, r.Remove(r.last.ID))
	}
	r.last = c
}

// settle writes checkpoints, as a quiet node does, until the store has nothing more to delete.
func (r *keysRig) settle() {
	for range 1000 {
		r.checkpoint()
		r.store.background.Wait()
		if !r.last.Forgetting.IsUnfinished() {
			return
		}
	}
	r.t.Fatalf("the store does not finish: %+v", r.last.Forgetting)
}

// check compares the store with the model, and returns how many rows of forgotten keys it has.
func (r *keysRig) check() (forgotten int64) {
	r.t.Helper()
	var dated int64
	for key, date := range r.dates {
		row, err := r.store.Get([]byte("K" + key))
		must(r.t, err)
		if row == nil && r.isRemembered(key) {
			r.t.Fatalf("the key %s is lost", key)
		}
		if row != nil && !r.isRemembered(key) {
			forgotten++
		}
		if row != nil && date != 0 {
			dated++
		}
	}
	if counted := r.store.forgetting.DatedRows; counted < dated {
		r.t.Fatalf("the store counts %d dated rows, and has %d", counted, dated)
	}
	must(r.t, r.committed.AuditCold(r.store, nil, nil))
	return forgotten
}

// entries counts the versions and deletions of keys' rows in the store's files.
func (r *keysRig) entries() int64 {
	it, err := r.store.db.NewIter(&pebble.IterOptions{LowerBound: firstKeyRow, UpperBound: afterKeyRows})
	must(r.t, err)
	for it.First(); it.Valid(); it.Next() {
	}
	count := it.Stats().InternalStats.PointCount
	must(r.t, it.Close())
	return int64(count)
}

func (r *keysRig) useRandomKey() {
	switch choice := r.rng.IntN(10); {
	case choice < 3:
		r.use(r.sdkKey(), true)
	case choice < 7 || len(r.keys) == 0:
		r.use(r.callersKey(), choice < 6)
	default:
		if key := r.keys[r.rng.IntN(len(r.keys))]; !strings.HasPrefix(key, "dk1_") {
			r.use(key, choice < 9)
		}
	}
}

func TestOnlyForgottenKeysAreDeletedThroughRestartsAndRewrites(t *testing.T) {
	for _, seed := range torture.Seeds(3, 50) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			r := newKeysRig(t, seed)
			for range 60 {
				r.pass(time.Duration(r.rng.IntN(12)) * time.Hour)
				for range r.rng.IntN(1 << r.rng.IntN(8)) {
					r.useRandomKey()
				}
				if r.rng.IntN(10) == 0 { // as when a checkpoint fails after its rows are stored
					must(t, r.store.Spill(r.committed.Image()))
				}
				r.checkpoint()
				switch r.rng.IntN(20) {
				case 0:
					r.rewrite()
					if forgotten := r.check(); forgotten > 0 {
						t.Fatalf("a rewrite has kept %d forgotten keys", forgotten)
					}
				case 1, 2, 3, 4:
					r.restart()
				}
				r.check()
			}

			r.pass((windowDays + 1) * day)
			r.settle()
			if forgotten := r.check(); forgotten > r.last.ColdRows/passShare {
				t.Errorf("%d forgotten keys are left, among %d rows", forgotten, r.last.ColdRows)
			}
		})
	}
}

func TestFilesAreFlatAfterTheFirstWindowAndEmptyInTheEnd(t *testing.T) {
	const keysADay = 200
	for name, newKey := range map[string]func(*keysRig) string{"SDK": (*keysRig).sdkKey, "caller": (*keysRig).callersKey} {
		t.Run(name, func(t *testing.T) {
			r := newKeysRig(t, 1)
			for range 5 * windowDays * 4 {
				for range keysADay / 4 {
					r.use(newKey(r), true)
				}
				r.pass(day / 4)
				r.checkpoint()
				r.store.background.Wait()
				if entries := r.entries(); entries > 2*(windowDays+1)*keysADay {
					t.Fatalf("the files have %d entries after %d keys", entries, len(r.keys))
				}
			}

			r.pass((windowDays + 1) * day)
			r.checkpoint()
			r.restart()
			r.settle()
			if r.entries() > 0 || r.last.ColdRows > 0 {
				t.Errorf("the files have %d entries, and the checkpoint counts %d", r.entries(), r.last.ColdRows)
			}
		})
	}
}

func TestUndatedKeysAreNotReadToDeleteThoseOfTheSDKs(t *testing.T) {
	r := newKeysRig(t, 1)
	for range 500 {
		r.use(r.callersKey(), false)
	}
	r.checkpoint()
	if f := r.last.Forgetting; f.DatedRows > 0 || f.IsUnfinished() {
		t.Fatalf("undated keys have led to %+v", f)
	}
	for range minSliceRows {
		r.use(r.sdkKey(), true)
	}
	r.checkpoint()
	r.pass((windowDays + 1) * day)
	r.checkpoint()
	if r.check() > 0 || r.last.Forgetting.Next != nil {
		t.Errorf("one slice has not ended the pass: %+v", r.last.Forgetting)
	}
}

func TestFrozenKeepsItsKeysAndTheirSpaceIsFreedAfterIt(t *testing.T) {
	r := newKeysRig(t, 1)
	key := r.sdkKey()
	r.use(key, true)
	r.checkpoint()
	frozen := r.store.Freeze()
	r.pass((windowDays + 1) * day)
	for range 2 {
		r.checkpoint()
		r.store.background.Wait()
	}
	if _, found, err := world.LookupKey(frozen, key); !found {
		t.Fatalf("the frozen view has lost its key: %v", err)
	}
	frozen.Close()
	r.settle()
	if entries := r.entries(); entries > 0 {
		t.Errorf("the files have %d entries", entries)
	}
}

func TestFilterShedsForgottenKeysAndShrinks(t *testing.T) {
	r := newKeysRig(t, 1)
	minSliceRows = 1 << 20
	r.store.background.Wait()
	for range minFilterKeys + 1 {
		r.use(r.sdkKey(), true)
	}
	r.settle()
	capacity := func() int { return len(*r.store.filters.ready.Load()) * keysPerWord }
	if capacity() <= minFilterKeys {
		t.Fatal("the filter has not grown")
	}
	r.pass((windowDays + 1) * day)
	r.settle()
	if capacity() != minFilterKeys || r.store.filters.mayHave([]byte("K"+r.keys[0])) {
		t.Errorf("the filter is for %d keys, or still has a forgotten one", capacity())
	}
}
