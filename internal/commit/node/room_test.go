package node_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/journal"
)

// noise returns a document that compression cannot shrink much.
func noise(rng *rand.Rand, bytes int) string {
	data := make([]byte, bytes*3/4)
	for i := range data {
		data[i] = byte(rng.Uint32())
	}
	return fmt.Sprintf(`{"op":"put_doc","account":"b","name":"noise","value":%q}`, base64.StdEncoding.EncodeToString(data))
}

// smallDisk returns a node with default retention on a disk of 4 MiB.
func smallDisk(t *testing.T) (*simdisk.Disk, node.Config, *nodetest.Node) {
	d := simdisk.New()
	d.SetCapacity(4 << 20)
	config := nodetest.Config(d)
	config.SegmentBytes = 32 << 10
	config.History = journal.Retention{Age: 90 * 24 * time.Hour, Bytes: 16 << 30}
	n := nodetest.Start(t, config)
	n.Do("set-up", setUp)
	return d, config, n
}

// fill has another program take all the free space.
func fill(t *testing.T, d *simdisk.Disk, path string) {
	free, _, err := d.Space("/")
	must(t, err)
	must(t, disk.WriteFile(d, path, make([]byte, free)))
}

func TestWorldRunsOnADiskThatIsSmallerThanItsHistory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, config, n := smallDisk(t)
		rng := rand.New(rand.NewPCG(1, 1))
		for i := range 1200 { // 9 MiB
			n.Do(fmt.Sprint(i), "%s", noise(rng, 8<<10))
			time.Sleep(50 * time.Millisecond)
		}
		status := n.Status()
		keys := keysInHistory(t, n)
		if alarmCodes(n) != "disk_low" || len(keys) < 200 || keys[len(keys)-1] != "1199" || status.DiskFreeBytes < 256<<10 {
			t.Fatalf("history has %d transactions; %+v", len(keys), status)
		}
		if age := time.Since(status.HistorySince).
			Round(time.Second); age != (time.Duration(len(keys)) * 50 * time.Millisecond).Round(
			time.Second,
		) {
			t.Errorf("history has %d transactions, and is said to be %v long", len(keys), age)
		}
		hash := n.Hash()
		must(t, n.Close())
		expectIntact(t, d, hash)

		d.SetCapacity(64 << 20)
		n = nodetest.Start(t, config)
		time.Sleep(2 * time.Minute)
		twins := len(nodetest.Files(t, d, nodetest.Dir+"/twins/history"))
		if !n.Do("set-up", setUp).Replayed || twins != len(nodetest.Files(t, d, nodetest.Dir+"/history")) {
			t.Errorf("on a larger disk, the first key is forgotten, or only %d history files have twins", twins)
		}
	})
}

func TestFullDiskRefusesWritesServesReadsAndCarriesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, config, n := smallDisk(t)
		grantThrough(n, "old", 2)
		history := keysInHistory(t, n)
		expectReadOnly := func(when string) {
			time.Sleep(time.Second)
			err := n.Execute(nil, nil)
			if !errors.Is(err, engine.ErrUnavailable) || !strings.Contains(err.Error(), "disk is full") {
				t.Fatalf("%s, a write gives %v", when, err)
			}
			if !n.Ready() || !strings.Contains(n.Account("b"), `"gold":"40"`) || !strings.Contains(alarmCodes(n), "disk_full") {
				t.Fatalf("%s: %v, %s", when, n.Alarms.List(), n.Account("b"))
			}
			if !slices.Equal(keysInHistory(t, n), history) {
				t.Fatalf("%s, history has been deleted for nothing", when)
			}
		}
		fill(t, d, "/other")
		expectReadOnly("while running")
		must(t, n.Close())
		fill(t, d, "/more")
		n = nodetest.Start(t, config)
		expectReadOnly("after a restart")

		must(t, d.Remove("/other"))
		time.Sleep(time.Second)
		n.Do("again", grant)
		if alarmCodes(n) != "" {
			t.Errorf("with room again: %v", n.Alarms.List())
		}
	})
}

func TestWriteThatMeetsAFullDiskIsNotLostAndTheNodeStaysUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, _, n := smallDisk(t)
		d.SetHook(func(op, _ string) error {
			if op == "write" {
				return syscall.EDQUOT
			}
			return nil
		})
		if out := n.Try("key", grant); out.Err == nil || !strings.Contains(alarmCodes(n), "disk_full") {
			t.Fatalf("%+v, %v", out, n.Alarms.List())
		}
		d.SetHook(nil)
		time.Sleep(2 * time.Second)
		n.Do("key", grant)
		if !strings.Contains(n.Account("b"), `"gold":"1"`) {
			t.Error(n.Account("b"))
		}
	})
}

// Format 1 has no twins and no reserve, and its history could fill the disk to the last byte.
func TestStartPrunesADiskThatHistoryHasFilled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, n := started(t, func(c *node.Config) { c.SegmentBytes = 32 << 10 })
		rng := rand.New(rand.NewPCG(1, 1))
		for i := range 400 {
			n.Do(fmt.Sprint(i), "%s", noise(rng, 8<<10))
		}
		n.MustCheckpoint()
		n.Do("last", grant)
		hash := n.Hash()
		must(t, n.Close())
		must(t, disk.RemoveAll(d, nodetest.Dir+"/twins"))
		must(t, disk.RemoveAll(d, nodetest.Dir+"/reserve"))
		d.SetCapacity(d.Used())

		config := nodetest.Config(d)
		config.SegmentBytes = 32 << 10
		n = nodetest.Start(t, config)
		if n.Hash() != hash || len(keysInHistory(t, n)) < 200 {
			t.Fatalf("the hash is %s and not %s; history has %d transactions", n.Hash(), hash, len(keysInHistory(t, n)))
		}
		n.Do("more", grant)
	})
}

func TestLeaderWithAFullDiskLetsAnotherLead(t *testing.T) {
	g := newGroup(t, "a", "b", "c")
	full := g.do("first", grant)
	full.disk.SetUsed(99)
	g.await("another leader", func() bool { return g.do("second", grant) != full })
	g.agree()
}

func TestMotionDoesNotPushTheLedgerOutOfHistory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := withTown(nodetest.Config(simdisk.New()))
		config.History = journal.Retention{Bytes: 32 << 10}
		config.Checkpoints.Interval = 10 * time.Second
		n := nodetest.Start(t, config)
		began := time.Now()
		n.Do("set-up", setUp)
		n.Do("join", `{"op":"join","account":"b"}`)
		for i := range 20 {
			n.Do(fmt.Sprint(i), grant)
			time.Sleep(15 * time.Second)
		}
		status := n.Status()
		if keys := keysInHistory(t, n); len(keys) != 22 || !status.HistorySince.Before(began.Add(time.Second)) {
			t.Errorf("history has %v, since %v", keys, status.HistorySince)
		}
		if status.JournalSince.Before(began.Add(3*time.Minute)) || status.JournalBytes > 64<<10 {
			t.Errorf("the journal has %d bytes, since %v", status.JournalBytes, status.JournalSince)
		}
	})
}

func TestErasureGetsItsRoomOnADiskThatHistoryHasFilled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, _, n := smallDisk(t)
		rng := rand.New(rand.NewPCG(1, 1))
		for i := range 465 {
			ops := noise(rng, 8<<10)
			if i < 65 { // the store grows to a seventh of the disk
				ops = strings.Replace(ops, "noise", fmt.Sprint("kept", i), 1)
			}
			n.Do(fmt.Sprint(i), "%s", ops)
			time.Sleep(50 * time.Millisecond)
		}
		must(t, n.Storage.Rewrite())
	})
}

func TestCheckpointWhoseTwinDoesNotFitIsNamedAndKeepsTheJournal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, n := started(t, func(c *node.Config) {
			c.History.Bytes = 1
			c.Checkpoints.Keep = 1
		})
		d.SetHook(func(op, path string) error {
			if op == "write" && strings.Contains(path, "twins/checkpoints") {
				return syscall.ENOSPC
			}
			return nil
		})
		grantThrough(n, "old", 3)
		if alarmCodes(n) != "checkpoint_single_copy" || n.History().OldestInJournal().Seq > 0 {
			t.Fatalf("%v; the journal begins at seq %d", n.Alarms.List(), n.History().OldestInJournal().Seq)
		}
		d.SetHook(nil)
		time.Sleep(2 * time.Minute)
		if alarmCodes(n) != "" || n.History().OldestInJournal().Seq == 0 {
			t.Fatalf("with room: %v; the journal begins at seq %d", n.Alarms.List(), n.History().OldestInJournal().Seq)
		}
	})
}
