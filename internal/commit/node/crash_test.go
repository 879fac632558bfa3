package node_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/internal/testing/torture"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/recovery"
)

var must = nodetest.Must

// workload is a seeded run of trades, with checkpoints, retention and restarts among them.
type workload struct {
	mu    sync.Mutex
	acked map[string]exchange
}

type exchange struct{ ops, answer string }

const setUp = `{"op":"create_account","account":"a"},{"op":"create_account","account":"b"},` +
	`{"op":"create_container","holder":"a/chest"},
	{"op":"create_container","holder":"a/bag"},{"op":"create_item","to":"a/chest","kind":"sword"},` +
	`{"op":"mint","to":"a","currency":"gold","amount":100}`

func workloadConfig(d *simdisk.Disk) node.Config {
	c := nodetest.Config(d)
	c.SegmentBytes = 1024
	c.Checkpoints.Keep = 2
	c.History = journal.Retention{Bytes: 1}
	return c
}

// run goes on until the node fails, and returns the first error that it met.
func (w *workload) run(t *testing.T, d *simdisk.Disk, seed uint64, steps int) (first error) {
	rng := rand.New(rand.NewPCG(seed, 0))
	places := []string{"a/chest", "a/bag"}
	n, err := nodetest.Open(t, workloadConfig(d))
	for step := 0; step < steps && err == nil; step++ {
		ops := setUp
		if step > 0 && rng.IntN(2) == 0 {
			ops = fmt.Sprintf(`{"op":"move_item","from":%q,"to":%q,"item":1}`, places[0], places[1])
			places[0], places[1] = places[1], places[0]
		} else if step > 0 {
			ops = fmt.Sprintf(
				`{"op":"transfer","from":"%c","to":"%c","currency":"gold","amount":%d},`+
					`{"op":"claim_name","account":"a","name":"n%d"}`,
				"ab"[step%2],
				"ba"[step%2],
				1+rng.IntN(60),
				step,
			)
		}
		key := fmt.Sprint("k", step)
		out := n.Try(key, "%s", ops)
		for out.Err != nil && !stopsWithin(n, 100*time.Millisecond) {
			out = n.Try(key, "%s", ops)
		}
		if out.Err != nil {
			break
		}
		w.mu.Lock()
		w.acked[key] = exchange{ops, nodetest.JSON(out.Answer)}
		w.mu.Unlock()
		if step%6 == 4 {
			_, err := n.Storage.Checkpoint()
			first = cmp.Or(first, err)
		}
		if step%13 == 12 {
			err = n.Close()
			if err == nil {
				n, err = nodetest.Open(t, workloadConfig(d))
			}
		}
	}
	if err == nil {
		err = n.Close()
	}
	return cmp.Or(first, err)
}

func stopsWithin(n *nodetest.Node, wait time.Duration) bool {
	select {
	case <-n.Done():
		return true
	case <-time.After(wait):
		return false
	}
}

func (w *workload) snapshot() map[string]exchange {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.acked)
}

// checkSurvivor starts a node on d, finds all that was acknowledged, and writes on.
func checkSurvivor(t *testing.T, d *simdisk.Disk, acked map[string]exchange) error {
	n, err := nodetest.Open(t, workloadConfig(d))
	if err != nil {
		return err
	}
	defer func() { _ = n.Close() }()
	for key, was := range acked {
		if out := n.Try(key, "%s", was.ops); !out.Replayed || nodetest.JSON(out.Answer) != was.answer {
			return fmt.Errorf(
				"%s was answered %s, and now %s, replayed %v, %w",
				key,
				was.answer,
				nodetest.JSON(out.Answer),
				out.Replayed,
				out.Err,
			)
		}
	}
	n.Do("k0", setUp)
	if swords := strings.Count(n.Account("a"), `"kind":"sword"`); swords != 1 {
		return fmt.Errorf("there are %d swords", swords)
	}
	n.Do("later", `{"op":"create_item","to":"b","kind":"potion"}`)
	report, err := recovery.Verify(recovery.Options{Dir: nodetest.Dir, FS: d.Crash(nil)})
	if alarms := n.Alarms.List(); len(alarms) > 0 {
		return fmt.Errorf("the power loss raised %v", alarms)
	}
	if err != nil || len(report.Damage)+len(report.Repairable) > 0 || report.Hash != n.Hash() ||
		report.Supply["gold"] != "100" {
		return fmt.Errorf("after a second power loss: %+v, %w", report, err)
	}
	return nil
}

func TestPowerLossAtEveryWriteAndSyncLosesNothingAcknowledged(t *testing.T) {
	for _, seed := range torture.Seeds(1, 40) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			type image struct {
				step  string
				disk  *simdisk.Disk
				acked map[string]exchange
			}
			var mu sync.Mutex
			var images []image
			d := simdisk.New()
			w := &workload{acked: map[string]exchange{}}
			loss := rand.New(rand.NewPCG(seed, 1))
			d.SetHook(func(op, path string) error {
				mu.Lock()
				defer mu.Unlock()
				acked := w.snapshot() // before the image, so that it claims no more than was true
				images = append(images, image{op + " " + path, d.Crash(loss), acked})
				return nil
			})
			must(t, w.run(t, d, seed, 30))
			sample := rand.New(rand.NewPCG(seed, 2))
			for i, im := range images {
				if !torture.On() && sample.IntN(3) > 0 {
					continue
				}
				if err := checkSurvivor(t, im.disk, im.acked); err != nil {
					t.Fatalf("power lost before step %d of %d, %s: %v", i, len(images), im.step, err)
				}
			}
			t.Logf("there are %d places to lose power at", len(images))
		})
	}
}

func TestFullDiskAcknowledgesNothingFalselyAndIsNamed(t *testing.T) {
	synctest.Test(t, fillDiskAtEachStep)
}

func fillDiskAtEachStep(t *testing.T) {
	stride := int64(3)
	if torture.On() {
		stride = 1
	}
	for fullAt := int64(1); ; fullAt += stride {
		d := simdisk.New()
		w := &workload{acked: map[string]exchange{}}
		var ops atomic.Int64
		d.SetHook(func(op, _ string) error {
			// A running node waits for room, so the disk gets some again.
			if step := ops.Add(1); op != "remove" && op != "truncate" && step >= fullAt && step < fullAt+6 {
				return syscall.ENOSPC
			}
			return nil
		})
		err := w.run(t, d, 1, 8)
		if ops.Load() < fullAt {
			must(t, err)
			t.Logf("there are %d places to fill the disk at", fullAt)
			return
		}
		if err != nil && !strings.Contains(err.Error(), "disk is full") {
			t.Fatalf("full at step %d: %v", fullAt, err)
		}
		d.SetHook(nil)
		if fullAt%2 == 0 {
			d = d.Crash(nil)
		}
		if err := checkSurvivor(t, d, w.snapshot()); err != nil {
			t.Fatalf("full at step %d: %v", fullAt, err)
		}
	}
}
