package recovery_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/internal/testing/golden"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/snapshot"
)

var must = nodetest.Must

const forge = `{"op":"create_item","to":"a","kind":"sword"},{"op":"mint","to":"a","currency":"gold","amount":1}`

// history is a world of 100 two-event transactions, with the hash after each.
type history struct {
	disk        *simdisk.Disk
	checkpoints []string
	hashes      map[uint64]string
	times       map[uint64]time.Time
	last        uint64
}

// played builds the history on a simulated disk, with a checkpoint at each of the given transactions.
func played(t *testing.T, checkpointAt ...int) *history {
	h := &history{disk: simdisk.New(), hashes: map[uint64]string{}, times: map[uint64]time.Time{}}
	synctest.Test(t, func(t *testing.T) {
		n := nodetest.Start(t, nodetest.Config(h.disk))
		n.Do("a", `{"op":"create_account","account":"a"}`)
		for i := 1; i <= 100; i++ {
			h.last = n.Do(fmt.Sprintf("tx-%03d", i), forge).Seq
			h.hashes[h.last] = n.Hash()
			h.times[h.last] = time.Now()
			time.Sleep(time.Millisecond)
			if len(checkpointAt) > 0 && checkpointAt[0] == i {
				h.checkpoints = append(h.checkpoints, n.MustCheckpoint())
				checkpointAt = checkpointAt[1:]
			}
		}
		time.Sleep(time.Second)
		h.disk = h.disk.Crash(nil)
	})
	return h
}

// withoutTwins leaves one copy of each file, as format 1 has. Damaging that copy is then like damaging both.
func (h *history) withoutTwins(t *testing.T) *history {
	must(t, errors.Join(disk.RemoveAll(h.disk, nodetest.Dir+"/twins"), h.disk.SyncDir(nodetest.Dir)))
	return h
}

// at returns the options for the test's data directory on a disk.
func at(d disk.FS) recovery.Options { return recovery.Options{Dir: nodetest.Dir, FS: d} }

func files(t *testing.T, d disk.FS, dir string) map[string][]byte {
	found := nodetest.Files(t, d, dir)
	maps.DeleteFunc(found, func(path string, _ []byte) bool { return strings.Contains(path, "/scratch") })
	return found
}

// flip changes one bit in place, so that hard links share the damage.
func flip(t *testing.T, d disk.FS, path string, off int) {
	data, err := disk.ReadFile(d, path)
	must(t, err)
	f, err := d.OpenWrite(path)
	must(t, err)
	_, err = f.WriteAt([]byte{data[off] ^ 4}, int64(off))
	must(t, errors.Join(err, f.Sync(), f.Close()))
}

func segmentWith(t *testing.T, d disk.FS, key string) (path string, off int) {
	for path, data := range files(t, d, nodetest.Dir+"/journal") {
		if off := bytes.Index(data, []byte(key)); off >= 0 {
			return path, off
		}
	}
	t.Fatalf("no segment has %s", key)
	return "", 0
}

func readOnly(d *simdisk.Disk, dir string) *simdisk.Disk {
	d.SetHook(func(_, path string) error {
		if strings.HasPrefix(path, dir) {
			return fs.ErrPermission
		}
		return nil
	})
	return d
}

func TestEveryStartingPointGivesTheSameHashAndUnusedIDs(t *testing.T) {
	h := played(t, 20, 50, 90)
	for replayed, req := range map[uint64]recovery.Request{
		20: {}, 100: {Checkpoint: h.checkpoints[1]}, 160: {Checkpoint: h.checkpoints[0]}, h.last: {FromJournal: true},
	} {
		d := h.disk.Crash(nil)
		req.DryRun = true
		dry, err := recovery.Recover(at(readOnly(d, "/")), req)
		must(t, err)
		d.SetHook(nil)
		req.DryRun = false
		report, err := recovery.Recover(at(d), req)
		must(t, err)
		if report.Hash != h.hashes[h.last] || report.Replayed != replayed || dry.Hash != report.Hash || dry.Written != "" {
			t.Errorf("%+v gave %+v, and its dry run %+v", req, report, dry)
		}
		n := nodetest.Start(t, nodetest.Config(d.Crash(nil)))
		if n.Status().Checkpoint.ID != report.Written ||
			!strings.Contains(nodetest.JSON(n.Do("next", forge)), `"item":"101"`) {
			t.Errorf("%+v: started from %+v, or used an id again", req, n.Status().Checkpoint)
		}
	}
}

func TestDamagedRecordIsRefusedByNameAndTheRestCanBeSaved(t *testing.T) {
	for name, harm := range map[string]func(d disk.FS, path string, off int){
		"flipped bit":     func(d disk.FS, path string, off int) { flip(t, d, path, off) },
		"missing segment": func(d disk.FS, path string, _ int) { must(t, d.Remove(path)) },
	} {
		for _, key := range []string{"tx-050", "tx-100"} {
			h := played(t, 10).withoutTwins(t)
			path, off := segmentWith(t, h.disk, key)
			harm(h.disk, path, off)
			before := files(t, h.disk, nodetest.Dir)
			_, startErr := nodetest.Open(t, nodetest.Config(h.disk))
			_, err := recovery.Recover(at(h.disk), recovery.Request{})
			refused, is := errors.AsType[*recovery.Unrecoverable](err)
			if !is || !strings.Contains(err.Error(), path) || fmt.Sprint(startErr) != err.Error() {
				t.Fatalf("%s at %s: start gave %v, recovery %v", name, key, startErr, err)
			}
			verified, err := recovery.Verify(at(h.disk))
			must(t, err)
			if !strings.Contains(fmt.Sprint(verified.Damage), path) ||
				!maps.EqualFunc(before, files(t, h.disk, nodetest.Dir), bytes.Equal) {
				t.Fatalf("%s at %s: verify gave %v, or a refusal changed a file", name, key, verified.Damage)
			}
			saved, err := recovery.Recover(at(h.disk), recovery.Request{UntilSeq: &refused.IntactSeq, Into: "/new"})
			must(t, err)
			if saved.Hash != h.hashes[refused.IntactSeq] ||
				name == "flipped bit" && key == "tx-050" && saved.Supply["gold"] != "49" {
				t.Errorf("%s at %s: saved %+v", name, key, saved)
			}
		}
	}
}

func TestDamagedHistoryBehindACheckpointIsReportedButStopsNothing(t *testing.T) {
	h := played(t, 90).withoutTwins(t)
	path, _ := segmentWith(t, h.disk, "tx-030")
	must(t, h.disk.Remove(path))
	report, err := recovery.Recover(at(h.disk), recovery.Request{})
	must(t, err)
	if report.Hash != h.hashes[h.last] || !strings.Contains(fmt.Sprint(report.Damage), path) {
		t.Errorf("%+v", report)
	}
	if _, err := recovery.Recover(at(h.disk), recovery.Request{FromJournal: true}); !disk.IsDamage(err) {
		t.Errorf("replay across the hole gave %v", err)
	}
}

func TestDamageJustBeforeACheckpointCostsNothingAfterIt(t *testing.T) {
	for _, checkpoint := range []int{52, 99} { // in an old segment, and in the newest
		for _, before := range []int{0, 50} { // the record's data, and its header
			h := played(t, checkpoint).withoutTwins(t)
			path, off := segmentWith(t, h.disk, fmt.Sprintf("tx-%03d", checkpoint-1))
			flip(t, h.disk, path, off-before)
			n := nodetest.Start(t, nodetest.Config(h.disk))
			if hash := n.Hash(); n.Close() != nil || hash != h.hashes[h.last] {
				t.Errorf("checkpoint at %d: the world came back changed", checkpoint)
			}
			if report, _ := recovery.Verify(at(h.disk)); !strings.Contains(fmt.Sprint(report.Damage), path) {
				t.Errorf("checkpoint at %d: verify says %v", checkpoint, report.Damage)
			}
		}
	}
}

func TestOfflineCommandsReadTheTwinOfADamagedFileAndSaySo(t *testing.T) {
	h := played(t, 30, 60)
	segment, _ := segmentWith(t, h.disk, "tx-080")
	table := nodetest.Dir + "/checkpoints/" + h.checkpoints[1] + "/000005.sst"
	for _, path := range []string{segment, nodetest.Dir + "/identity", table} {
		d := h.disk.Crash(nil)
		flip(t, d, path, 30)
		verified, err := recovery.Verify(at(readOnly(d, nodetest.Dir)))
		if err != nil || len(verified.Damage) > 0 || !strings.Contains(fmt.Sprint(verified.Repairable), path) {
			t.Errorf("%s: verify gave %+v, %v", path, verified, err)
		}
		saved, err := recovery.Recover(at(d), recovery.Request{Into: "/new"})
		if err != nil || saved.Hash != h.hashes[h.last] || saved.Checkpoint != h.checkpoints[1] {
			t.Errorf("%s: a recovery gave %+v, %v", path, saved, err)
		}
	}
}

func TestCheckpointOfAnotherWorldIsPassedOver(t *testing.T) {
	h := played(t)
	other := played(t, 5)
	shelf := snapshot.Checkpoints{FS: other.disk, DataDir: nodetest.Dir}
	foreign, err := shelf.Read(other.checkpoints[0])
	must(t, err)
	_, err = shelf.CopyTo(snapshot.Checkpoints{FS: h.disk, DataDir: nodetest.Dir}, foreign)
	must(t, err)
	report, err := recovery.Recover(at(h.disk), recovery.Request{})
	must(t, err)
	if report.Checkpoint != "" || !strings.Contains(fmt.Sprint(report.Damage), "another world") {
		t.Errorf("%+v", report)
	}
}

func TestDamagedVoteOrIdentityNamesAWayOnThatWorks(t *testing.T) {
	for _, name := range []string{"/vote", "/identity"} {
		h := played(t).withoutTwins(t)
		flip(t, h.disk, nodetest.Dir+name, 3)
		_, startErr := nodetest.Open(t, nodetest.Config(h.disk))
		_, recoverErr := recovery.Recover(at(h.disk), recovery.Request{})
		saved, err := recovery.Recover(at(h.disk), recovery.Request{Into: "/new"})
		if strings.Count(fmt.Sprint(startErr, recoverErr), "--into NEW") != 2 || err != nil ||
			saved.Hash != h.hashes[h.last] {
			t.Errorf("%s: %v; %v; %v", name, startErr, recoverErr, err)
		}
	}
}

func TestCheckpointWithoutATwinIsRepairedFromTheOneBefore(t *testing.T) {
	h := played(t, 30, 60).withoutTwins(t)
	rng := rand.New(rand.NewPCG(1, 1))
	for path, data := range files(t, h.disk, nodetest.Dir+"/checkpoints/"+h.checkpoints[1]) {
		for _, remove := range []bool{true, len(data) == 0} {
			d := h.disk.Crash(nil)
			if remove {
				must(t, d.Remove(path))
			} else {
				flip(t, d, path, rng.IntN(len(data)))
			}
			if report, err := recovery.Verify(at(d)); err != nil || !strings.Contains(fmt.Sprint(report.Damage), path) {
				t.Fatalf("%s: verify gave %v, %v", path, report.Damage, err)
			}
			n := nodetest.Start(t, nodetest.Config(d))
			if n.Hash() != h.hashes[h.last] || !n.Do("tx-001", forge).Replayed {
				t.Fatalf("%s: the world came back changed", path)
			}
			must(t, n.Close())
			if report, err := recovery.Verify(at(d)); err != nil || len(report.Damage) > 0 {
				t.Fatalf("%s: after the repair: %v, %v", path, report.Damage, err)
			}
		}
	}
}

func TestRecoveryToThePastMakesANewTimeline(t *testing.T) {
	h := played(t, 20, 60)
	source, err := recovery.Recover(at(h.disk), recovery.Request{DryRun: true})
	must(t, err)
	for seq, req := range map[uint64]recovery.Request{
		12:     {UntilSeq: new(uint64(12))},
		82:     {UntilSeq: new(uint64(83))}, // inside a transaction
		122:    {UntilSeq: new(uint64(122)), FromJournal: true},
		150:    {UntilTime: h.times[150]},
		h.last: {},
	} {
		d := readOnly(h.disk.Crash(nil), nodetest.Dir)
		req.Into = "/new/world"
		report, err := recovery.Recover(at(d), req)
		must(t, err)
		if report.Seq != seq || report.Hash != h.hashes[seq] || report.Timeline == source.Timeline {
			t.Fatalf("%+v gave %+v", req, report)
		}
		config := nodetest.Config(d.Crash(nil))
		config.Dir = req.Into
		n := nodetest.Start(t, config)
		if !n.Do("tx-001", forge).Replayed || n.Do("tx-100", forge).Replayed != (seq == h.last) {
			t.Errorf("until %d: the keys are not those of that time", seq)
		}
		if next := nodetest.JSON(n.Do("new", forge)); !strings.Contains(next, `"item":"10`) ||
			strings.Contains(next, `"item":"100"`) || n.History().End.Timeline != report.Timeline {
			t.Errorf("until %d: the next item is %s", seq, next)
		}
		n.MustCheckpoint()
		hash := n.Hash()
		must(t, n.Close())
		again, err := recovery.Recover(recovery.Options{Dir: req.Into, FS: config.FS}, recovery.Request{FromJournal: true})
		must(t, err)
		if again.Hash != hash || again.Checkpoint != report.Written {
			t.Errorf("until %d: from its base the new timeline gives %+v", seq, again)
		}
	}
}

func TestRecoveryOverwritesNothing(t *testing.T) {
	h := played(t)
	must(t, errors.Join(disk.MkdirAll(h.disk, "/other"), disk.Replace(h.disk, "/other/notes", nil)))
	for want, req := range map[string]recovery.Request{
		"not empty":         {Into: "/other"},
		"source directory":  {Into: nodetest.Dir + "/x"},
		"has not reached":   {Into: "/new", UntilSeq: new(h.last + 1)},
		"first event":       {Into: "/new", UntilTime: time.Unix(1, 0)},
		"has no checkpoint": {Checkpoint: "7"},
	} {
		before := files(t, h.disk, "/")
		if _, err := recovery.Recover(at(h.disk), req); err == nil || !strings.Contains(err.Error(), want) ||
			!maps.EqualFunc(before, files(t, h.disk, "/"), bytes.Equal) {
			t.Errorf("%+v: a file changed, or the error is %v", req, err)
		}
	}
}

func TestInterruptedRecoveryCanBeRunAgain(t *testing.T) {
	h := played(t, 20)
	for _, req := range []recovery.Request{{}, {Into: "/new", UntilSeq: new(uint64(100))}} {
		var mu sync.Mutex
		var images []*simdisk.Disk
		d := h.disk.Crash(nil)
		rng := rand.New(rand.NewPCG(1, 1))
		d.SetHook(func(_, _ string) error {
			mu.Lock()
			defer mu.Unlock()
			images = append(images, d.Crash(rng))
			return nil
		})
		want, err := recovery.Recover(at(d), req)
		must(t, err)
		for i, image := range images {
			got, err := recovery.Recover(at(image), req)
			if err != nil && strings.Contains(err.Error(), "not empty") { // it had finished
				got, err = recovery.Verify(recovery.Options{Dir: req.Into, FS: image})
			}
			if err != nil || got.Hash != want.Hash || len(got.Damage) > 0 {
				t.Fatalf("%+v, power lost at step %d: %+v, %v", req, i, got, err)
			}
		}
	}
}

func TestDirectoryThatIsNotOursToUseIsNamed(t *testing.T) {
	h := played(t)
	n := nodetest.Start(t, nodetest.Config(h.disk))
	expect := func(want string) {
		t.Helper()
		if _, err := nodetest.Open(t, nodetest.Config(h.disk)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	expect("stop that process")
	must(t, n.Close())
	for _, path := range []string{"/identity", "/twins/identity"} {
		must(t, disk.Replace(h.disk, nodetest.Dir+path, []byte("worldd 3 0\n")))
	}
	expect("has format 3")
	must(t, h.withoutTwins(t).disk.Remove(nodetest.Dir+"/identity"))
	expect("the file is missing, though journal is there")
}

// The directory in testdata has every stored format of release 1, Pebble's too. Every later release must open it.
func TestStoredDirectoryOpens(t *testing.T) {
	const stored = "testdata/format1"
	config := nodetest.Config(disk.OS{})
	config.Dir = t.TempDir()
	must(t, os.CopyFS(config.Dir, os.DirFS(stored)))
	report, err := recovery.Verify(recovery.Options{Dir: config.Dir})
	must(t, err)
	golden.Check(
		t,
		"format1.golden",
		fmt.Appendln(nil, report.Seq, report.Hash, report.Checkpoint, report.Supply, report.Damage),
	)
	n := nodetest.Start(t, config)
	if !n.Do("tx-001", forge).Replayed || n.Hash() != report.Hash {
		t.Error("the server reads it differently")
	}
	// The server gives it twins, from which the world opens alone.
	n.Storage.Scrub()
	must(t, n.Close())
	for _, name := range []string{"identity", "vote", "checkpoints"} {
		must(t, os.RemoveAll(filepath.Join(config.Dir, name)))
	}
	n = nodetest.Start(t, config)
	if n.Hash() != report.Hash || n.Status().Checkpoint.ID == "" {
		t.Errorf("from its twins: %+v", n.Status())
	}
}
