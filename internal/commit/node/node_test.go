package node_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/commit/storage"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
	"github.com/worlddb/worldd/world/request"
)

const grant = `{"op":"mint","to":"b","currency":"gold","amount":1}`

func started(t *testing.T, change func(*node.Config)) (*simdisk.Disk, *nodetest.Node) {
	d := simdisk.New()
	config := nodetest.Config(d)
	if change != nil {
		change(&config)
	}
	n := nodetest.Start(t, config)
	n.Do("set-up", setUp)
	return d, n
}

// holdSyncs makes the journal's syncs wait until release is called. It tells held of each.
func holdSyncs(d *simdisk.Disk) (held <-chan struct{}, release func()) {
	waiting := make(chan struct{}, 100)
	released := make(chan struct{})
	d.SetHook(func(op, path string) error {
		if op == "sync" && strings.HasSuffix(path, ".wal") {
			select {
			case waiting <- struct{}{}:
			default:
			}
			<-released
		}
		return nil
	})
	return waiting, sync.OnceFunc(func() { close(released) })
}

func TestTwoCraftsAtOnceWithMaterialsForOne(t *testing.T) {
	_, n := started(t, nil)
	for round := range 30 {
		n.Do(fmt.Sprint("ore", round), `{"op":"create_item","to":"b","kind":"potion","quantity":3}`)
		var wg sync.WaitGroup
		var crafted atomic.Int32
		for i := range 8 {
			wg.Go(func() {
				out := n.Try(
					fmt.Sprint(round, "/", i),
					`{"op":"destroy_item","from":"b","kind":"potion","quantity":3},{"op":"create_item","to":"b","kind":"sword"}`,
				)
				if out.Err == nil && !out.Refused() {
					crafted.Add(1)
				}
			})
		}
		wg.Wait()
		if crafted.Load() != 1 {
			t.Fatalf("%d crafts succeeded", crafted.Load())
		}
	}
}

func TestRetryWhileCheckpointsEvictItsKeyGrantsOnce(t *testing.T) {
	d, n := started(t, nil)
	const keys = 300
	var answers [keys]atomic.Value
	var wg sync.WaitGroup
	for caller := range 4 {
		wg.Go(func() {
			for i := range 4 * keys {
				k := (i / 4) >> (i % 4) // the new key, and older ones at each stage of leaving memory
				out := n.Try(fmt.Sprint("receipt", k), grant)
				if was := answers[k].Swap(
					nodetest.JSON(out.Answer),
				); out.Err != nil ||
					was != nil && was != nodetest.JSON(out.Answer) {
					t.Errorf("key %d: %v, then %s, %v", k, was, nodetest.JSON(out.Answer), out.Err)
				}
				if caller == 0 && i%24 == 0 {
					n.MustCheckpoint()
				}
			}
		})
	}
	wg.Wait()
	must(t, n.Close())
	n = nodetest.Start(t, nodetest.Config(d))
	for k := range keys {
		if again := n.Do(fmt.Sprint("receipt", k), grant); !again.Replayed || nodetest.JSON(again) != answers[k].Load() {
			t.Fatalf("key %d after a restart: %s", k, nodetest.JSON(again))
		}
	}
	if b := n.Account("b"); !strings.Contains(b, fmt.Sprintf(`"gold":"%d"`, keys)) {
		t.Fatal(b)
	}
}

func TestNothingIsSeenOrAnsweredBeforeItsSync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, n := started(t, nil)
		held, release := holdSyncs(d)
		var answered atomic.Int32
		var wg sync.WaitGroup
		for _, ops := range []string{grant, grant, grant + "," + grant} { // first, repeated and conflicting
			wg.Go(func() {
				n.Try("key", "%s", ops)
				answered.Add(1)
			})
			synctest.Wait()
		}
		<-held
		_, known, _ := world.LookupKey(n.Committed, "key")
		if answered.Load() > 0 || known || strings.Contains(n.Account("b"), "gold") {
			t.Errorf("before the sync: %d answers, key known %v, %s", answered.Load(), known, n.Account("b"))
		}
		release()
		wg.Wait()
		if !strings.Contains(n.Account("b"), `"gold":"1"`) {
			t.Error(n.Account("b"))
		}
	})
}

func TestConcurrentCallersShareSyncs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, n := started(t, func(c *node.Config) { c.SegmentBytes = 1 << 20 })
		syncs, release := holdSyncs(d)
		var wg sync.WaitGroup
		for i := range 90 {
			wg.Go(func() { n.Do(fmt.Sprint(i), grant) })
		}
		synctest.Wait()
		release()
		wg.Wait()
		if len(syncs) > 3 {
			t.Errorf("90 callers took %d syncs", len(syncs))
		}
	})
}

func TestStalledDiskGivesUnknownOutcomeAndTheRetryOneEffect(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, n := started(t, nil)
		time.Sleep(time.Second) // the journal has written its mark
		_, release := holdSyncs(d)
		if out := n.Try("key", grant); !errors.Is(out.Err, engine.ErrOutcomeUnknown) {
			t.Errorf("on a stalled disk: %+v", out)
		}
		if out := n.Try("other", grant); !errors.Is(out.Err, engine.ErrUnavailable) || n.Ready() {
			t.Errorf("while it stays so: %+v", out)
		}
		release()
		n.Router.AwaitReady(t.Context())
		if again := n.Do("key", grant); !again.Replayed || !strings.Contains(n.Account("b"), `"gold":"1"`) {
			t.Error(n.Account("b"))
		}
	})
}

func TestOneCallCannotKeepTheWorldForLong(t *testing.T) {
	_, n := started(t, nil)
	heavy := `{"key":"%d","ops":[{"op":"create_item","to":"b","kind":"sword","quantity":40000},` +
		`{"op":"expect","account":"b","revision":0}]}`
	var txs []string
	for i := range 100 {
		txs = append(txs, fmt.Sprintf(heavy, i))
	}
	requests, err := new(request.Parser).ParseBatch(`{"txs":[` + strings.Join(txs, ",") + `]}`)
	must(t, err)
	outcomes := make([]engine.Outcome, len(requests))
	must(t, n.Execute(requests, outcomes))
	if !outcomes[0].Refused() || !errors.Is(outcomes[6].Err, engine.ErrOverloaded) {
		t.Errorf("%+v", outcomes[:7])
	}
}

func TestFailedCheckpointLeavesTheServerUpAndTheNextOneWhole(t *testing.T) {
	for _, failing := range []string{"changes-1.sst", "CHECKPOINT"} {
		d, n := started(t, nil)
		n.MustCheckpoint()
		n.Do("item", `{"op":"create_item","to":"b","kind":"potion"}`)
		d.SetHook(func(op, path string) error {
			if op == "write" && strings.HasSuffix(path, failing) {
				return syscall.ENOSPC
			}
			return nil
		})
		if _, err := n.Storage.Checkpoint(); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("%s: %v", failing, err)
		}
		// The item is in neither the last checkpoint nor the next, but may have reached the store.
		n.Do("gone", `{"op":"destroy_item","from":"b","kind":"potion"}`)
		d.SetHook(nil)
		n.MustCheckpoint()
		again := nodetest.Start(t, nodetest.Config(d.Crash(nil)))
		if !again.Do("item", `{"op":"create_item","to":"b","kind":"potion"}`).Replayed || again.Hash() != n.Hash() {
			t.Fatalf("%s: the next checkpoint is not whole", failing)
		}
	}
}

func TestKindDroppedFromTheManifestStaysReadable(t *testing.T) {
	d, _ := started(t, nil)
	config := nodetest.Config(d.Crash(nil))
	config.Manifest = &world.Catalog{Name: "test"}
	nodetest.Start(t, config)
	config.FS = config.FS.(*simdisk.Disk).Crash(nil)
	config.Manifest = nil
	n := nodetest.Start(t, config)
	if out := n.Try(
		"more",
		`{"op":"create_item","to":"a","kind":"sword"}`,
	); !strings.Contains(
		nodetest.JSON(out.Answer),
		"retired",
	) {
		t.Errorf("without --world the stored catalog did not stay: %s", nodetest.JSON(out.Answer))
	}
	h := n.History()
	r, err := h.After(1)
	must(t, err)
	defer r.Close()
	tx, err := r.Next(h.End.Index)
	must(t, err)
	line := fmt.Appendf(nil, `{"seq":"%d","at":%q`, tx.Seq, replay.FormatTime(tx.TimeMicros))
	line, err = reply.AppendTransaction(line, &tx.Transaction, reply.AllChanges, nil)
	if err != nil || !strings.Contains(string(line), `"kind":"sword"`) ||
		!strings.Contains(n.Account("a"), `"kind":"sword"`) {
		t.Errorf("history %s, account %s, %v", line, n.Account("a"), err)
	}
	must(t, n.Close())
	config.Manifest = &world.Catalog{Name: "other"}
	if _, err := node.Open(config); err == nil || !strings.Contains(err.Error(), `holds the world "test"`) {
		t.Errorf("another world's manifest gave %v", err)
	}
}

func TestCheckpointsComeByThemselvesAndRetentionStaysBehindThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, n := started(t, func(c *node.Config) {
			c.Checkpoints = storage.CheckpointPolicy{Events: 50, Interval: 20 * time.Second, Keep: 2}
			c.History = journal.Retention{Bytes: 1}
		})
		var last world.Answer
		for i := range 300 {
			last = n.Do(fmt.Sprint(i), grant)
			time.Sleep(10 * time.Millisecond)
		}
		ids, err := d.List(nodetest.Dir + "/checkpoints")
		must(t, err)
		if len(ids) != 2 || ids[1] < "000004" {
			t.Fatalf("checkpoints %v", ids)
		}
		h := n.History()
		if _, err := h.After(0); !errors.Is(err, replay.ErrGone) || h.Oldest().Seq > h.Known[1].Seq {
			t.Errorf(
				"history begins at %d, the oldest checkpoint is at %d, and cursor 0 gives %v",
				h.Oldest().Seq,
				h.Known[1].Seq,
				err,
			)
		}
		time.Sleep(21 * time.Second)
		quiet := n.Status()
		time.Sleep(time.Minute)
		if quiet.Checkpoint.Seq != last.Seq || n.Status().Checkpoint != quiet.Checkpoint ||
			n.Status().JournalBytes != quiet.JournalBytes {
			t.Errorf("a quiet world at seq %d: %+v, then %+v", last.Seq, quiet, n.Status())
		}
	})
}
