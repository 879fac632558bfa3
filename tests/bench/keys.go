package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/commit/ticker"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/request"
)

const (
	keyWindows = 3
	keyDays    = 7 // in a window
	// keyStep is how far the clock moves at once. After a gap of twice that, the world would count as having been down,
	// and would forget nothing.
	keyStep            = replay.Heartbeat
	keyStepsADay       = int(24 * time.Hour / keyStep)
	keyStepsCheckpoint = int(4 * time.Hour / keyStep)
)

// keyKinds are the ways in which a request is named. Each function returns those members of the request's JSON.
var keyKinds = []struct {
	name    string
	members func(now time.Time, random string) string
}{
	{"SDK keys", func(now time.Time, random string) string {
		return fmt.Sprintf(`"key":"dk1_%d_%s"`, now.Unix(), random)
	}},
	{"Callers' keys with issued_at", func(now time.Time, random string) string {
		return fmt.Sprintf(`"key":%q,"issued_at":%q`, random, now.Format(time.RFC3339))
	}},
	{"Undated keys", func(_ time.Time, random string) string { return fmt.Sprintf(`"key":%q`, random) }},
}

// keys uses keys at a steady rate, and reports the disk and the memory that each window takes. The node runs in this
// process, so that its clock can be stepped.
func (b *bench) keys() error {
	header("Keys", "Window", "Used so far", "Checkpoint, mean", "Checkpoint, most", "Data directory, mean",
		"Data directory, most", "Live heap, mean", "Resident, mean")
	for _, kind := range keyKinds {
		if !b.wants(kind.name) {
			continue
		}
		r := &keysRun{bench: b, dir: b.newDir(), members: kind.members, rng: rand.New(rand.NewPCG(1, 0))}
		if err := errors.Join(r.run(kind.name), os.RemoveAll(r.dir)); err != nil {
			return err
		}
	}
	return nil
}

// keysRun is one node, which gets one kind of key.
type keysRun struct {
	*bench
	dir     string
	members func(now time.Time, random string) string
	rng     *rand.Rand
	node    *node.Node
	seconds atomic.Int64 // the node's clock
	used    int
}

func (r *keysRun) now() time.Time { return time.Unix(r.seconds.Load(), 0).UTC() }

func (r *keysRun) run(name string) (err error) {
	r.seconds.Store(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).Unix())
	r.node, err = node.Open(node.Config{
		Dir:     r.dir,
		Starter: world.Catalog{Name: "keys", KeyDays: keyDays, Currencies: []world.Asset{{Name: "gems", Max: startGems}}},
		Stepper: &ticker.Stepper{Now: r.now},
		// History has limits of its own, so as little as possible of it is kept.
		History:      journal.Retention{Bytes: 1},
		SegmentBytes: 4 << 20,
	})
	if err != nil {
		return err
	}
	if err := errors.Join(r.runWindows(name), r.node.Close()); err != nil {
		return err
	}
	report, err := recovery.Verify(recovery.Options{Dir: r.dir, FS: disk.OS{}})
	if err == nil && len(report.Damage) > 0 {
		return fmt.Errorf("the audit says %v", report.Damage)
	}
	return err
}

func (r *keysRun) runWindows(name string) error {
	r.node.Router.AwaitReady(r.ctx)
	err := r.execute([]byte(`{"key":"set-up","ops":[{"op":"create_account","account":"a"},` +
		`{"op":"create_account","account":"b"},{"op":"mint","to":"a","currency":"gems","amount":1000000000000}]}`))
	if err != nil {
		return err
	}
	for window := range keyWindows {
		var used usage
		for step := range keyDays * keyStepsADay {
			if err := r.step(); err != nil {
				return err
			}
			if (step+1)%keyStepsCheckpoint != 0 {
				continue
			}
			if err := r.checkpoint(&used); err != nil {
				return err
			}
		}
		row(name, window+1, r.used, used.checkpoint.mean(), used.checkpoint.peak(), used.directory.mean(),
			used.directory.peak(), used.heap.mean(), used.resident.mean())
	}
	return nil
}

// step makes one step's transfers, and moves the clock on.
func (r *keysRun) step() error {
	var txs []byte
	for range max(r.keysADay/keyStepsADay, 1) {
		random := fmt.Sprintf("%016x%016x", r.rng.Uint64(), r.rng.Uint64())
		txs = fmt.Appendf(txs, `{%s,"ops":[{"op":"transfer","from":"a","to":"b","currency":"gems","amount":%d}]},`,
			r.members(r.now(), random), 1+r.rng.IntN(100))
		r.used++
	}
	if err := cmp.Or(r.ctx.Err(), r.execute(txs[:len(txs)-1])); err != nil {
		return err
	}
	r.seconds.Add(int64(keyStep / time.Second))
	epoch := r.node.Epoch()
	if epoch == nil {
		return engine.ErrUnavailable
	}
	_, err := epoch.RunHousekeeping()
	return err
}

// execute runs transactions, which are JSON objects with commas between them.
func (r *keysRun) execute(txs []byte) error {
	requests, err := new(request.Parser).ParseBatch(`{"txs":[` + string(txs) + `]}`)
	if err != nil {
		return err
	}
	outcomes := make([]engine.Outcome, len(requests))
	if err := r.node.Execute(requests, outcomes); err != nil {
		return err
	}
	for _, outcome := range outcomes {
		if outcome.Err != nil || outcome.Refused() || outcome.Replayed {
			return cmp.Or(outcome.Err, errors.New("a request was refused or replayed"))
		}
	}
	return nil
}

// usage has a sample of each size for every checkpoint.
type usage struct{ checkpoint, directory, heap, resident sizes }

// checkpoint writes a checkpoint, and samples the sizes after it.
func (r *keysRun) checkpoint(used *usage) error {
	info, err := r.node.Storage.Checkpoint()
	if err != nil {
		return err
	}
	used.checkpoint.add(directoryBytes(r.node.Dir.Checkpoints.Path(info.ID)))
	used.directory.add(directoryBytes(r.dir))
	used.heap.add(liveHeapBytes())
	debug.FreeOSMemory()
	used.resident.add(memoryOf(os.Getpid(), "VmRSS"))
	return nil
}

// directoryBytes returns the size of a directory's files. A file with several hard links counts once.
func directoryBytes(dir string) (bytes int64) {
	seen := map[any]bool{}
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		info, err := os.Stat(path) // a running node deletes files
		if err == nil && !info.IsDir() && !seen[disk.FileID(info)] {
			seen[disk.FileID(info)] = true
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}

// sizes summarises samples of a number of bytes.
type sizes struct{ count, sum, most int64 }

func (s *sizes) add(bytes int64) {
	s.count++
	s.sum += bytes
	s.most = max(s.most, bytes)
}

func (s *sizes) mean() string { return fmt.Sprintf("%.1f MB", float64(s.sum/s.count)/1e6) }
func (s *sizes) peak() string { return fmt.Sprintf("%.1f MB", float64(s.most)/1e6) }
