package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/internal/testing/golden"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/request"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is a store on a simulated disk, with a world that the test can grow.
type rig struct {
	t testing.TB
	Checkpoints
	store    *Store
	world    *world.World
	accounts int
}

func newRig(t testing.TB) *rig {
	r := &rig{t: t, Checkpoints: Checkpoints{simdisk.New(), "/data"}}
	store, state, err := r.Open(nil, Options{})
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	r.store = store
	r.world = state.World
	return r
}

// grow makes n accounts, each under its own key, and writes a checkpoint.
func (r *rig) grow(n int) *Checkpoint {
	var parser request.Parser
	working := r.world.Working()
	for range n {
		r.accounts++
		req := parser.Parse(
			fmt.Sprintf(`{"key":"%s","ops":[{"op":"create_account","account":"a%d"}]}`, key(r.accounts), r.accounts),
		)
		batch, _, err := working.Execute(&req[0], r.store, nil)
		must(r.t, err)
		var tx world.Transaction
		_, err = tx.Decode(batch)
		must(r.t, errors.Join(err, r.world.Apply(&tx)))
	}
	c, err := r.store.Write(r.world.Image(), replay.Position{Seq: r.world.Seq()})
	must(r.t, err)
	r.world.Evict(r.world.Seq())
	return c
}

// key scatters the keys, so that each checkpoint's overlap the others'.
func key(i int) string { return fmt.Sprintf("%08x", uint32(i)*2654435761) }

func load(t testing.TB, s Checkpoints, c *Checkpoint) {
	t.Helper()
	must(t, s.Check(c, 1<<40))
	store, state, err := s.Open(c, Options{ReadOnly: true})
	must(t, err)
	must(t, errors.Join(state.World.Audit(), state.World.AuditCold(store, nil, nil), store.Close()))
	if state.World.Hash() != c.Hash {
		t.Fatalf("checkpoint %s loads with another hash", c.ID)
	}
}

func TestCheckpointWritesOnlyWhatChanged(t *testing.T) {
	r := newRig(t)
	r.store.StartFilter()
	first := r.grow(20_000)
	second := r.grow(1)
	if added := second.Bytes() - first.Bytes(); added > first.Bytes()/50 {
		t.Errorf("one account added %d bytes to %d", added, first.Bytes())
	}
	load(t, r.Checkpoints, second)
}

func TestEveryCheckpointAndKeySurvivesCompactionAndFilterGrowth(t *testing.T) {
	r := newRig(t)
	r.store.StartFilter()
	var all []*Checkpoint
	for range 45 {
		all = append(all, r.grow(minFilterKeys/40))
	}
	r.store.background.Wait()
	if r.store.db.Metrics().Compact.Count == 0 || len(*r.store.filters.ready.Load())*keysPerWord <= minFilterKeys {
		t.Fatal("the run was too short for a compaction and a larger filter")
	}
	falsePositives := 0
	for i := 1; i <= r.accounts; i++ {
		if !r.store.filters.mayHave([]byte("K" + key(i))) {
			t.Fatalf("the filter lacks key %d", i)
		}
		if r.store.filters.mayHave([]byte("K" + key(-i))) {
			falsePositives++
		}
	}
	if falsePositives > r.accounts/100 {
		t.Errorf("%d false positives in %d", falsePositives, r.accounts)
	}
	crashed := Checkpoints{r.FS.(*simdisk.Disk).Crash(nil), r.DataDir}
	load(t, crashed, all[3])
	load(t, crashed, all[44])
}

func TestDamagedColdRowIsAnErrorAndNeverAMissingKey(t *testing.T) {
	r := newRig(t)
	c := r.grow(3000)
	shelf := Checkpoints{r.FS.(*simdisk.Disk).Crash(nil), r.DataDir}
	table := filepath.Join(shelf.Path(c.ID), c.Files[1].Name)
	data, err := disk.ReadFile(shelf.FS, table)
	must(t, err)
	data[len(data)/3] ^= 1
	must(t, disk.Replace(shelf.FS, table, data))
	must(t, shelf.Check(c, 0)) // too large to be read at start

	var told error
	store, _, err := shelf.Open(c, Options{OnDamage: func(err error) { told = err }})
	must(t, err)
	defer store.Close()
	for i := 1; i <= r.accounts && told == nil; i++ {
		if _, found, err := world.LookupKey(store, key(i)); !found && !disk.IsDamage(err) {
			t.Fatalf("key %d is not found: %v", i, err)
		}
	}
	if told == nil || !strings.Contains(told.Error(), c.Files[1].Name) {
		t.Fatalf("the damage was told as %v", told)
	}
}

func TestDescriptionIsPinned(t *testing.T) {
	golden.Check(t, "CHECKPOINT2.golden", disk.Seal(Checkpoint{
		Position: replay.Position{
			Index:        9,
			Term:         2,
			Epoch:        3,
			EpochTerm:    2,
			Batch:        6,
			Seq:          40,
			TimeMicros:   1,
			Timeline:     "t",
			Members:      []byte{1},
			MembersIndex: 1,
		},
		Hash:            "hash",
		Head:            []byte{2},
		ColdRows:        5,
		RewrittenMicros: 1,
		Files:           []File{{"000004.sst", 100, 7}},
	}))
}

// FuzzReceive checks that a stream is published only if it is whole.
func FuzzReceive(f *testing.F) {
	r := newRig(f)
	stream, err := r.Stream(r.grow(3))
	must(f, err)
	data, err := io.ReadAll(stream)
	must(f, errors.Join(err, stream.Close()))
	if int64(len(data)) != stream.Size {
		f.Fatalf("the stream has %d bytes and says %d", len(data), stream.Size)
	}
	f.Add(data)
	f.Add(data[:len(data)-1])
	f.Fuzz(func(t *testing.T, stream []byte) {
		shelf := Checkpoints{simdisk.New(), "/other"}
		c, err := shelf.Receive(bytes.NewReader(stream))
		if names, _ := shelf.listWithTwins(); err != nil && (len(names) > 0 || bytes.Equal(stream, data)) {
			t.Fatalf("left %v after %v", names, err)
		} else if err == nil {
			load(t, shelf, c)
		}
	})
}

func TestRowsThatHaveLeftMemoryAreCompactedAway(t *testing.T) {
	defer func(n int64) { minDeadEntries = n }(minDeadEntries)
	minDeadEntries = 100
	r := newRig(t)
	r.grow(1000)
	working := r.world.Working()
	for i := range r.accounts {
		batch, err := working.ExecuteHibernate(fmt.Sprint("a", i+1), working.Seq(), r.store, nil)
		must(t, err)
		var tx world.Transaction
		_, err = tx.Decode(batch)
		must(t, errors.Join(err, r.world.Apply(&tx)))
	}
	c := r.grow(1)
	store, _, err := r.Open(c, Options{ReadOnly: true})
	must(t, err)
	it, err := store.db.NewIter(nil)
	must(t, err)
	for it.SeekGE([]byte{world.HotRows}); it.Valid(); it.Next() {
	}
	read := it.Stats().InternalStats.PointCount
	must(t, errors.Join(it.Close(), store.Close()))
	if read > 10 || c.HotEntries != 3 {
		t.Fatalf("a load of one account's 3 rows reads %d entries, and the checkpoint counts %d", read, c.HotEntries)
	}
}
