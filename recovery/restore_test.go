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
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/history/restorelist"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/internal/testing/golden"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/pgtest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/internal/testing/torture"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/recovery"
)

func archiving(d disk.FS) node.Config {
	config := nodetest.Config(d)
	config.Archive = "/archive"
	config.ArchiveInterval = time.Hour
	return config
}

// saved is a world that has a backup at /backup, and an archive of three files or more after that.
type saved struct {
	disk   *simdisk.Disk
	hashes map[uint64]string
	seqs   []uint64 // from the backup's on
}

func save(t *testing.T, seed uint64) saved {
	s := saved{disk: simdisk.New(), hashes: map[uint64]string{}}
	n := nodetest.Start(t, archiving(s.disk))
	churn := n.NewChurn(seed, "a", "b", "c")
	for range 40 {
		churn.Step()
	}
	n.MustHibernate("a")
	n.MustCheckpoint()
	n.MustHibernate("b")
	n.MustBackUp(s.disk, "/backup")
	for i := range 60 {
		s.seqs = append(s.seqs, n.Seq())
		s.hashes[n.Seq()] = n.Hash()
		if i%20 == 0 {
			must(t, n.Archiver.Sync())
		}
		if i < 59 {
			churn.Step()
		}
	}
	must(t, n.Close())
	s.disk = s.disk.Crash(nil)
	return s
}

func (s saved) last() uint64 { return s.seqs[len(s.seqs)-1] }

func (s saved) archiveFiles(t *testing.T) []string {
	return slices.Sorted(maps.Keys(files(t, s.disk, "/archive")))
}

func restoreTo(seq uint64) recovery.Request {
	return recovery.Request{Backup: "/backup", Archive: "/archive", Into: "/new", UntilSeq: &seq}
}

func startRestored(t *testing.T, d disk.FS) *nodetest.Node {
	return startRestoredWith(t, d, func(*node.Config) {})
}

func startRestoredWith(t *testing.T, d disk.FS, change func(*node.Config)) *nodetest.Node {
	config := nodetest.Config(d)
	change(&config)
	config.Dir = "/new"
	return nodetest.Start(t, config)
}

// without is the disk after the loss of the data directory.
func without(t *testing.T, from disk.FS) *simdisk.Disk {
	d := simdisk.New()
	for path, data := range files(t, from, "/") {
		if !strings.HasPrefix(path, nodetest.Dir) {
			must(t, errors.Join(disk.MkdirAll(d, filepath.Dir(path)), disk.Replace(d, path, data)))
		}
	}
	return d
}

func TestBackupAndArchiveReachEveryMoment(t *testing.T) {
	s := save(t, 1)
	for i, seq := range s.seqs {
		req := restoreTo(seq)
		if i == 0 {
			req = recovery.Request{Backup: "/backup", Into: "/new"}
		} else if i%10 != 9 { // some of these end just before a file does
			continue
		}
		d := without(t, s.disk)
		report, err := recovery.Recover(recovery.Options{FS: d}, req)
		must(t, err)
		if report.Seq != seq || report.Hash != s.hashes[seq] || report.Unchecked > 0 {
			t.Fatalf("at %d: %+v", seq, report)
		}
		if n := startRestored(t, d.Crash(nil)); len(n.Accounts()) != 3 ||
			!n.Do("create-a", `{"op":"create_account","account":"a"},{"op":"create_container","holder":"a/bag"}`).Replayed {
			t.Errorf("at %d the accounts or the keys are lost", seq)
		}
	}
}

func expectRefusal(t *testing.T, d disk.FS, req recovery.Request, parts ...string) {
	t.Helper()
	_, err := recovery.Recover(recovery.Options{FS: d}, req)
	if err == nil || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(err.Error(), part) }) {
		t.Fatalf("got %v, want %q", err, parts)
	} else if names, _ := d.List("/new"); len(names) > 0 {
		t.Fatalf("%v left %v", err, names)
	}
}

func TestDamagedPartialOrForeignBackupIsRefusedByName(t *testing.T) {
	s := save(t, 2)
	req := recovery.Request{Backup: "/backup", Into: "/new"}
	good := files(t, s.disk, "/")["/backup"]
	d := simdisk.New()
	try := func(data []byte, parts ...string) {
		t.Helper()
		must(t, disk.Replace(d, "/backup", data))
		expectRefusal(t, d, req, append(parts, "/backup")...)
	}
	for off := 20; off < len(good); off += 1 + len(good)/40 {
		bad := slices.Clone(good)
		bad[off] ^= 4
		try(bad)
		try(good[:off], "only a part")
	}
	try(good[:len(good)-1], "only a part")
	try(append(slices.Clone(good), good...), "damaged")
	try(nil, "is not a backup")
	try([]byte("PGDMP a dump of another kind"), "is not a backup")
	try(files(t, s.disk, "/archive")[s.archiveFiles(t)[0]], "is not a backup")
	try(bytes.Replace(good, []byte("WORLDDBK\x02"), []byte("WORLDDBK\x03"), 1), "has format 3")
	expectRefusal(t, s.disk, recovery.Request{Backup: nodetest.Dir, Into: "/new"}, nodetest.Dir, "is not a backup")
	expectRefusal(t, s.disk, recovery.Request{Backup: "/backup", Into: nodetest.Dir}, "not empty")
}

func TestArchiveThatCannotReachThePointSaysHowFarItGoes(t *testing.T) {
	s := save(t, 3)
	other := save(t, 4)
	expectRefusal(t, s.disk, restoreTo(s.last()+1), fmt.Sprint("end at seq ", s.last()))
	expectRefusal(t, s.disk, restoreTo(5), "give an earlier backup")
	names := s.archiveFiles(t)
	middle := names[len(names)-2]
	for want, harm := range map[string]func(*simdisk.Disk){
		"no file has the entries": func(d *simdisk.Disk) { must(t, d.Remove(middle)) },
		middle:                    func(d *simdisk.Disk) { flip(t, d, middle, 400) },
	} {
		d := s.disk.Crash(nil)
		harm(d)
		expectRefusal(t, d, restoreTo(s.last()), want, fmt.Sprint("add --until-seq ", s.seqs[20]))
		report, err := recovery.Recover(recovery.Options{FS: d}, restoreTo(s.seqs[20]))
		must(t, err)
		if report.Hash != s.hashes[s.seqs[20]] || report.LeftOut == nil ||
			!strings.Contains(report.LeftOut.Incomplete, want) {
			t.Errorf("%+v", report)
		}
	}
	must(t, disk.Replace(s.disk, middle, files(t, other.disk, "/archive")[other.archiveFiles(t)[1]]))
	expectRefusal(t, s.disk, restoreTo(s.last()), middle, "another history")
	must(t, disk.Replace(s.disk, "/backup", files(t, other.disk, "/")["/backup"]))
	expectRefusal(t, s.disk, restoreTo(s.last()), "has no archive of the backup's timeline")
}

func TestCopyOfADataDirectoryCannotContinueTheArchive(t *testing.T) {
	s := save(t, 5)
	fork := s.disk.Crash(nil)
	for i, d := range []*simdisk.Disk{s.disk, fork} {
		config := archiving(d)
		if i == 1 {
			for path, data := range files(t, s.disk, "/archive") {
				must(t, disk.Replace(d, path, data))
			}
		}
		n := nodetest.Start(t, config)
		for j := range 1 + 5*i {
			n.Do(fmt.Sprint("own", i, j), forge)
		}
		if err := n.Archiver.Sync(); (err != nil) != (i == 1) {
			t.Errorf("copy %d: %v", i, err)
		}
		must(t, n.Close())
	}
}

func TestJournalWaitsForAnArchiveThatFails(t *testing.T) {
	d := readOnly(simdisk.New(), "/archive")
	config := archiving(d)
	config.History = journal.Retention{Bytes: 1}
	config.Checkpoints.Keep = 1
	n := nodetest.Start(t, config)
	n.Do("a", `{"op":"create_account","account":"a"}`)
	n.MustBackUp(d, "/backup")
	for i := range 200 {
		n.Do(fmt.Sprint(i), forge)
	}
	n.MustCheckpoint()
	if !errors.Is(n.Archiver.Sync(), fs.ErrPermission) || n.History().Oldest().Seq > 0 {
		t.Fatal("history was pruned before it was archived")
	}
	d.SetHook(nil)
	must(t, n.Archiver.Sync())
	n.Do("last", forge)
	n.MustCheckpoint()
	if n.History().Oldest().Seq == 0 {
		t.Error("archived history was not pruned")
	}
	seq := n.Seq()
	hash := n.Hash()
	must(t, n.Close())
	report, err := recovery.Recover(recovery.Options{FS: d}, restoreTo(seq))
	must(t, err)
	if report.Hash != hash {
		t.Errorf("%+v", report)
	}
}

func TestInterruptedRestoreCanBeRunAgain(t *testing.T) {
	s := save(t, 6)
	var mu sync.Mutex
	var images []*simdisk.Disk
	d := without(t, s.disk)
	rng := rand.New(rand.NewPCG(1, 1))
	req := restoreTo(s.seqs[30])
	d.SetHook(func(_, _ string) error {
		mu.Lock()
		defer mu.Unlock()
		if rng.IntN(3) == 0 || torture.On() {
			images = append(images, d.Crash(rng))
		}
		return nil
	})
	report, err := recovery.Recover(recovery.Options{FS: d}, req)
	must(t, err)
	for i, image := range images {
		_, err := recovery.Recover(recovery.Options{FS: image}, req)
		if err != nil && !strings.Contains(err.Error(), "not empty") { // that one had finished
			t.Fatalf("power lost at step %d: %v", i, err)
		}
		got, err := recovery.Verify(recovery.Options{Dir: req.Into, FS: image})
		list := linesOf(t, image, restorelist.LeftOutFile)
		isWhole := int64(len(list)) == report.LeftOut.Transactions &&
			len(slices.DeleteFunc(slices.Clone(list), repeatsRefusal)) == 29
		if err != nil || got.Seq != s.seqs[30] || len(got.Damage) > 0 || !isWhole {
			t.Fatalf("power lost at step %d: %+v, %v\n%s", i, got, err, list)
		}
	}
}

func TestBackupUnderLoadIsOfOneMomentAndHasTheVault(t *testing.T) {
	db := pgtest.Start(t)
	d := simdisk.New()
	config := archiving(d)
	config.Postgres = nodetest.Connect(t, db.URL())
	n := nodetest.Start(t, config)
	n.Do("idle", `{"op":"create_account","account":"idle"},{"op":"create_item","to":"idle","kind":"sword"}`)
	n.MustHibernate("idle")
	n.AwaitSleepers(1, 1)
	churn := n.NewChurn(7, "a", "b")
	done := make(chan struct{})
	go func() {
		defer close(done)
		for i := range 300 {
			churn.Step()
			if i%25 == 0 {
				n.MustHibernate("a")
				n.MustCheckpoint()
			}
		}
	}()
	for i := range 8 {
		n.MustBackUp(d, fmt.Sprint("/backup", i))
		time.Sleep(10 * time.Millisecond)
	}
	<-done
	want := n.Wealth()
	db.Crash()
	if err := n.Backup(t.Context(), new(bytes.Buffer), false); err != nil {
		t.Errorf("with Postgres down: %v", err)
	}
	must(t, n.Close())
	for i := range 8 {
		d := without(t, d)
		_, err := recovery.Recover(
			recovery.Options{FS: d},
			recovery.Request{Backup: fmt.Sprint("/backup", i), Archive: "/archive", Into: "/new"},
		)
		must(t, err)
		if startRestored(t, d).Wealth() != want {
			t.Errorf("backup %d gives another world", i)
		}
	}
}

// Every later release must restore the backup and the archive in testdata.
func TestStoredBackupRestores(t *testing.T) {
	const stored = "testdata/backup1"
	if golden.Updating() {
		must(t, os.RemoveAll(stored))
		for path, data := range files(t, without(t, save(t, 8).disk), "/") {
			must(t, errors.Join(os.MkdirAll(filepath.Dir(stored+path), 0o755), os.WriteFile(stored+path, data, 0o644)))
		}
	}
	report, err := recovery.Recover(
		recovery.Options{},
		recovery.Request{Backup: stored + "/backup", Archive: stored + "/archive", Into: t.TempDir()},
	)
	must(t, err)
	golden.Check(t, "backup1.golden", fmt.Appendln(nil, report.Seq, report.Hash, report.Replayed, report.Supply))
}
