package node_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/internal/testing/torture"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay"
)

// harms are what a disk, or a person, does to a file. They change it in place, so every link to it suffers.
var harms = []struct {
	name string
	do   func(d disk.FS, path string, data []byte, rng *rand.Rand) error
}{
	{"a flipped bit", func(d disk.FS, path string, data []byte, rng *rand.Rand) error {
		at := rng.IntN(max(len(bytes.TrimRight(data, "\x00")), 1))
		return overwrite(d, path, []byte{data[at] ^ 1<<rng.IntN(8)}, at)
	}},
	{"a zeroed sector", func(d disk.FS, path string, data []byte, rng *rand.Rand) error {
		at := rng.IntN(max(len(bytes.TrimRight(data, "\x00")), 1)) / 512 * 512
		return overwrite(d, path, make([]byte, min(512, len(data)-at)), at)
	}},
	{"cut short", func(d disk.FS, path string, data []byte, rng *rand.Rand) error {
		f, err := d.OpenWrite(path)
		if err != nil {
			return err
		}
		return errors.Join(f.Truncate(rng.Int64N(int64(len(data)))), f.Sync(), f.Close())
	}},
	{"deleted", func(d disk.FS, path string, _ []byte, _ *rand.Rand) error { return d.Remove(path) }},
}

func overwrite(d disk.FS, path string, data []byte, at int) error {
	f, err := d.OpenWrite(path)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(data, int64(at))
	return errors.Join(err, f.Sync(), f.Close())
}

// flipBit damages the middle of a file.
func flipBit(t *testing.T, d disk.FS, path string) {
	t.Helper()
	data, err := disk.ReadFile(d, path)
	must(t, err)
	at := len(bytes.TrimRight(data, "\x00")) / 2
	must(t, overwrite(d, path, []byte{data[at] ^ 1}, at))
}

// tables returns the paths of the tables under a directory.
func tables(t *testing.T, d disk.FS, dir string) []string {
	paths := slices.Sorted(maps.Keys(nodetest.Files(t, d, dir)))
	return slices.DeleteFunc(paths, func(path string) bool { return !strings.HasSuffix(path, ".sst") })
}

func alarmCodes(n *nodetest.Node) string {
	var codes []string
	for _, alarm := range n.Alarms.List() {
		codes = append(codes, alarm.Code)
	}
	return strings.Join(codes, " ")
}

// keysInHistory returns the key of each transaction that the node can give from its oldest history on.
func keysInHistory(t *testing.T, n *nodetest.Node) (keys []string) {
	t.Helper()
	h := n.History()
	must(t, h.Each(h.Oldest().Seq, h.End.Seq, func(tx *replay.Committed) error {
		if tx.Key != "" {
			keys = append(keys, strings.Clone(tx.Key))
		}
		return nil
	}))
	return keys
}

// grantThrough grants under new keys, and writes a checkpoint after each round.
func grantThrough(n *nodetest.Node, prefix string, rounds int) {
	for round := range rounds {
		for i := range 20 {
			n.Do(fmt.Sprint(prefix, round, "/", i), grant)
		}
		n.MustCheckpoint()
	}
}

func expectIntact(t *testing.T, d disk.FS, hash string) {
	t.Helper()
	report, err := recovery.Verify(recovery.Options{Dir: nodetest.Dir, FS: d})
	if err != nil || report.Hash != hash || len(report.Damage)+len(report.Repairable) > 0 {
		t.Fatalf("want the hash %s and no damage: %+v, %v", hash, report, err)
	}
}

// damageTrial is a stopped world, and what it comes to when it lives on undamaged.
type damageTrial struct {
	image  *simdisk.Disk
	limits journal.Retention
	hash   string
	keys   []string
}

func (w *damageTrial) start(t *testing.T, d *simdisk.Disk) *nodetest.Node {
	config := nodetest.Config(d)
	config.History = w.limits
	config.Checkpoints.Keep = 2
	n := nodetest.Start(t, config)
	time.Sleep(time.Second) // the first scrub has ended, and the twins are synced
	return n
}

// liveOn retries an old key and writes through enough checkpoints to replace all that there were.
func (w *damageTrial) liveOn(t *testing.T, n *nodetest.Node) {
	for i := 0; ; i++ {
		out := n.Try("before0/0", grant)
		if out.Err == nil && out.Replayed {
			break
		}
		if out.Err == nil || i == 5 {
			t.Fatalf("an old key gives %+v", out)
		}
		time.Sleep(time.Second) // the read has met the damage, and the caller tries again
	}
	for round := range 3 {
		for i := range 8 {
			key := fmt.Sprint("after", round, "/", i)
			if n.Try(key, grant).Err != nil {
				time.Sleep(time.Second)
				n.Do(key, grant)
			}
		}
		if _, err := n.Storage.Checkpoint(); err != nil {
			time.Sleep(time.Second)
			n.MustCheckpoint()
		}
	}
	time.Sleep(15 * time.Second) // a whole scrub has passed
}

func newDamageTrial(t *testing.T, pruned bool) *damageTrial {
	w := &damageTrial{image: simdisk.New()}
	if pruned {
		w.limits.Bytes = 32 << 10
	}
	n := w.start(t, w.image)
	n.Do("set-up", setUp)
	n.MustHibernate("a")
	for i := range 8 {
		n.Do(fmt.Sprint("filler", i), `{"op":"put_doc","account":"b","name":"filler","value":%q}`, strings.Repeat("x", 4000))
	}
	grantThrough(n, "before", 4)
	n.Do("after the last checkpoint", grant)
	if (n.History().OldestInJournal().Seq > 0) != pruned {
		t.Fatalf("the journal begins at seq %d", n.History().OldestInJournal().Seq)
	}
	must(t, n.Close())

	n = w.start(t, w.image.Crash(nil))
	w.liveOn(t, n)
	w.hash = n.Hash()
	w.keys = keysInHistory(t, n)
	if w.keys[0] != "set-up" || alarmCodes(n) != "" {
		t.Fatalf("undamaged, history begins with %q and the alarms are %v", w.keys[0], n.Alarms.List())
	}
	must(t, n.Close())
	return w
}

// run damages one file, and reports whether there was a file with that number.
func (w *damageTrial) run(t *testing.T, running bool, number, harm int, rng *rand.Rand) bool {
	d := w.image.Crash(nil)
	var n *nodetest.Node
	if running {
		n = w.start(t, d)
		defer func() { _ = n.Close() }()
		n.Do("after0/0", grant)
		time.Sleep(time.Second)
	}
	files := nodetest.Files(t, d, nodetest.Dir)
	maps.DeleteFunc(files, func(_ string, data []byte) bool { return len(data) == 0 })
	paths := slices.Sorted(maps.Keys(files))
	if number >= len(paths) {
		return false
	}
	path := paths[number]
	defer func() {
		if t.Failed() {
			t.Logf("%s: %s; running: %v", path, harms[harm].name, running)
		}
	}()
	must(t, harms[harm].do(d, path, files[path], rng))
	if !running {
		n = w.start(t, d)
	}
	w.liveOn(t, n)
	if n.Hash() != w.hash || !slices.Equal(keysInHistory(t, n), w.keys) || strings.Contains(alarmCodes(n), "damaged") {
		t.Fatalf(
			"the hash is %s and not %s, history has %d of %d keys, and the alarms are %v",
			n.Hash(),
			w.hash,
			len(keysInHistory(t, n)),
			len(w.keys),
			n.Alarms.List(),
		)
	}
	must(t, n.Close())
	expectIntact(t, d, w.hash)
	return true
}

func TestDamageToAnyOneFileLosesNothing(t *testing.T) {
	for _, seed := range torture.Seeds(1, 12) {
		for _, pruned := range []bool{false, true} {
			t.Run(fmt.Sprintf("seed%d/pruned=%v", seed, pruned), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					w := newDamageTrial(t, pruned)
					rng := rand.New(rand.NewPCG(seed, 0))
					for _, running := range []bool{false, true} {
						number := 0
						// Four seeds in a row give each file each harm.
						for w.run(t, running, number, (int(seed)+number)%len(harms), rng) {
							number++
						}
						if number < 30 {
							t.Fatalf("the directory has only %d files", number)
						}
					}
				})
			})
		}
	}
}

func TestScrubberRepairsAFlippedBitAndRaisesAnAlarm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, n := started(t, func(c *node.Config) { c.History.Bytes = 1 })
		grantThrough(n, "old", 4)
		path := tables(t, d, nodetest.Dir+"/checkpoints")[0]
		flipBit(t, d, path)
		time.Sleep(time.Minute)
		alarms := n.Alarms.List()
		if len(alarms) != 1 || alarms[0].Code != "damage_repaired" ||
			!strings.Contains(alarms[0].Message, filepath.Base(path)) {
			t.Fatalf("%v", alarms)
		}
		expectIntact(t, d.Crash(nil), n.Hash())
	})
}

// A table has no twin for a moment after it is written. The journal must then still be there to make it again.
func TestTableThatIsDamagedBeforeItHasATwinIsRebuiltByReplay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, n := started(t, func(c *node.Config) {
			c.History.Bytes = 1
			c.Checkpoints.Keep = 1
		})
		grantThrough(n, "old", 2)
		known := tables(t, d, nodetest.Dir+"/scratch")
		var once atomic.Bool
		d.SetHook(func(_, path string) error {
			if strings.Contains(path, "twins/checkpoints") && !once.Swap(true) {
				for _, table := range tables(t, d, nodetest.Dir+"/scratch") {
					if !slices.Contains(known, table) {
						flipBit(t, d, table)
					}
				}
			}
			return nil
		})
		grantThrough(n, "new", 1)
		time.Sleep(5 * time.Second)
		if !n.Do("new0/3", grant).Replayed || alarmCodes(n) != "damage_repaired" {
			t.Fatalf("the key is forgotten, or the alarms are %v", n.Alarms.List())
		}
		grantThrough(n, "later", 3)
		hash := n.Hash()
		must(t, n.Close())
		expectIntact(t, d, hash)
	})
}

func TestDamageToEveryCopyIsNeverSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, n := started(t, func(c *node.Config) {
			c.History.Bytes = 1
			c.Checkpoints.Keep = 1
		})
		grantThrough(n, "old", 3)
		path := tables(t, d, nodetest.Dir+"/checkpoints")[0]
		flipBit(t, d, path)
		flipBit(t, d, strings.Replace(path, "checkpoints", "twins/checkpoints", 1))
		time.Sleep(time.Minute)
		if alarmCodes(n) != "damaged" || !n.Ready() {
			t.Fatalf("%v", n.Alarms.List())
		}
		// The runbook's remedy for a single node: put the file back from any copy.
		flipBit(t, d, path)
		n.Storage.Scrub()
		if alarmCodes(n) != "damage_repaired" {
			t.Fatalf("%v", n.Alarms.List())
		}
	})
}

func TestLeaderWithAFlippedBitStillCatchesUpAFollowerThatLostItsDisk(t *testing.T) {
	g := newGroup(t, "a", "b", "c")
	for i := range 100 {
		g.do(fmt.Sprint(i), grant)
	}
	g.agree()
	for _, m := range g.members {
		m.MustCheckpoint()
		must(t, m.Close()) // and so forget the tail that it has in memory
		g.start(m)
		g.agree()
	}
	leader := g.do("first", grant)
	leader.Storage.Scrub()
	for _, path := range tables(t, leader.disk, nodetest.Dir+"/checkpoints") {
		flipBit(t, leader.disk, path)
	}
	wiped := g.other(leader)
	must(t, wiped.Close())
	wiped.disk = simdisk.New()
	g.start(wiped)
	g.agree()
	g.do("second", grant)
	if !strings.Contains(alarmCodes(leader.Node), "damage_repaired") {
		t.Errorf("%v", leader.Alarms.List())
	}
}

func TestNodeThatHasLostBothCopiesRepairsFromAPeer(t *testing.T) {
	g := newGroup(t, "a", "b", "c")
	for i := range 100 {
		g.do(fmt.Sprint(i), grant)
	}
	g.agree()
	ruin := func(m *member) {
		for _, dir := range []string{"/checkpoints", "/twins/checkpoints"} {
			flipBit(t, m.disk, tables(t, m.disk, nodetest.Dir+dir)[0])
		}
	}
	running := g.do("first", grant)
	running.MustCheckpoint()
	ruin(running)
	running.Storage.Scrub()
	if alarmCodes(running.Node) != "damage_repaired" {
		t.Fatalf("a running node: %v", running.Alarms.List())
	}
	g.do("0", grant)
	g.agree()

	stopped := g.other(running)
	stopped.MustCheckpoint()
	must(t, stopped.Close())
	ruin(stopped)
	g.start(stopped)
	g.agree()
	if alarmCodes(stopped.Node) != "damage_repaired" || !strings.Contains(stopped.Account("b"), `"gold":"101"`) {
		t.Fatalf("a stopped node: %v, %s", stopped.Alarms.List(), stopped.Account("b"))
	}
}

func TestHistoryFileWithNoIntactCopyCanBeGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newDamageTrial(t, true)
		n := w.start(t, w.image)
		paths := slices.Sorted(maps.Keys(nodetest.Files(t, w.image, nodetest.Dir+"/history")))
		both := []string{paths[0], strings.Replace(paths[0], "history", "twins/history", 1)}
		for _, path := range both {
			flipBit(t, w.image, path)
		}
		n.Storage.Scrub()
		if alarmCodes(n) != "damaged" {
			t.Fatalf("%v", n.Alarms.List())
		}
		must(t, errors.Join(n.Close(), w.image.Remove(both[0]), w.image.Remove(both[1])))
		n = w.start(t, w.image)
		if keys := keysInHistory(t, n); alarmCodes(n) != "" || !slices.Contains(keys, "after the last checkpoint") {
			t.Fatalf("%v; history has %v", n.Alarms.List(), keys)
		}
	})
}
