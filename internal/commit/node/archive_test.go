package node_test

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/recovery"
)

// sharedMount is a node's disk, on which the archive is a mount of another disk.
type sharedMount struct {
	disk.FS
	shared disk.FS
}

func (m sharedMount) at(path string) disk.FS {
	if strings.HasPrefix(path, nodetest.Archive) {
		return m.shared
	}
	return m.FS
}

func (m sharedMount) Create(path string) (disk.File, error) { return m.at(path).Create(path) }
func (m sharedMount) Open(path string) (disk.File, error)   { return m.at(path).Open(path) }
func (m sharedMount) Stat(path string) (fs.FileInfo, error) { return m.at(path).Stat(path) }
func (m sharedMount) List(dir string) ([]string, error)     { return m.at(dir).List(dir) }
func (m sharedMount) Mkdir(path string) error               { return m.at(path).Mkdir(path) }
func (m sharedMount) Rename(from, to string) error          { return m.at(from).Rename(from, to) }
func (m sharedMount) Remove(path string) error              { return m.at(path).Remove(path) }
func (m sharedMount) SyncDir(dir string) error              { return m.at(dir).SyncDir(dir) }

func expectRestore(t *testing.T, d disk.FS, hash string) {
	t.Helper()
	report, err := recovery.Recover(
		recovery.Options{FS: d},
		recovery.Request{Backup: "/backup", Archive: nodetest.Archive, Into: "/restored"},
	)
	if err != nil || report.Hash != hash {
		t.Fatalf("%+v, %v", report, err)
	}
}

func TestNodesThatShareAnArchiveSeeNoGapThroughFailovers(t *testing.T) {
	shared := simdisk.New()
	g := newGroupWith(t, func(m *member, config *node.Config) {
		config.FS = sharedMount{FS: m.disk, shared: shared}
		config.Archive = nodetest.Archive
		config.ArchiveInterval = 50 * time.Millisecond
	}, "a", "b", "c")
	g.members[0].MustBackUp(shared, "/backup")
	for round := range 3 {
		stopped := g.do(fmt.Sprint("before", round), payA)
		must(t, stopped.Close())
		missedFrom := g.other(stopped).Seq()
		for i := range 100 {
			g.do(fmt.Sprint(round, "-", i), payA)
		}
		for _, m := range g.members {
			if m != stopped {
				must(t, m.Archiver.Sync())
				m.MustCheckpoint()
				must(t, m.Close()) // and so forget the tail that it has in memory
				g.start(m)
			}
		}
		g.start(stopped)
		g.agree()
		if stopped.History().Oldest().Seq <= missedFrom {
			t.Fatal("the node that had stopped was not sent a checkpoint")
		}
		for _, m := range g.members {
			must(t, m.Archiver.Sync())
			if m.Archiver.SeesGap() || m.HasAlarm("archive_gap") || testutil.ToFloat64(m.Metrics.ArchiveGaps) > 0 {
				t.Fatalf("in round %d, node %s sees a gap", round, m.name)
			}
		}
	}
	expectRestore(t, shared, g.members[0].Hash())
}

func withArchive(d disk.FS) node.Config {
	config := nodetest.Config(d)
	config.Archive = nodetest.Archive
	config.ArchiveInterval = time.Minute
	return config
}

func TestATrueGapRaisesAnAlarmThatABackupEnds(t *testing.T) {
	d := simdisk.New()
	config := withArchive(d)
	config.Checkpoints.Keep = 1
	config.History = journal.Retention{Bytes: 1}
	n := nodetest.Start(t, config)
	n.Do("k0", setUp)
	must(t, n.Close())

	config.Archive = ""
	n = nodetest.Start(t, config)
	for i := range 100 {
		n.Do(fmt.Sprint("pay", i), payA)
	}
	n.MustCheckpoint()
	must(t, n.Close())

	config.Archive = nodetest.Archive
	n = nodetest.Start(t, config)
	n.AwaitAlarmState("archive_gap", true)
	n.MustBackUp(d, "/backup")
	n.AwaitAlarmState("archive_gap", false)
	must(t, n.Close())

	n = nodetest.Start(t, config)
	n.Do("last", payA)
	must(t, n.Archiver.Sync())
	if n.HasAlarm("archive_gap") {
		t.Fatal("the alarm is back after a restart")
	}
	expectRestore(t, d, n.Hash())
}

func TestDeletingTheArchivesOldestFilesMakesNoGap(t *testing.T) {
	d := simdisk.New()
	config := withArchive(d)
	config.Checkpoints.Keep = 1
	config.History = journal.Retention{Bytes: 1}
	n := nodetest.Start(t, config)
	n.Do("k0", setUp)
	must(t, n.Archiver.Sync())
	old := nodetest.Files(t, d, nodetest.Archive)
	n.MustBackUp(d, "/backup")
	for i := range 100 {
		n.Do(fmt.Sprint("pay", i), payA)
	}
	must(t, n.Archiver.Sync())
	n.MustCheckpoint()
	for path := range old {
		must(t, d.Remove(path))
	}
	must(t, n.Archiver.Sync())
	if n.Archiver.SeesGap() {
		t.Fatalf("the alarms are %v", n.Alarms.List())
	}
	expectRestore(t, d, n.Hash())
}

func TestADamagedFileOfTheArchiveIsWrittenAgain(t *testing.T) {
	for name, offset := range map[string]int{"its kind": 2, "its format": 8, "its entries": 100} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				d := simdisk.New()
				n := nodetest.Start(t, withArchive(d))
				n.Do("k0", setUp)
				n.MustBackUp(d, "/backup")
				n.Do("pay", payA)
				time.Sleep(90 * time.Second)
				files := nodetest.Files(t, d, nodetest.Archive)
				last := slices.Max(slices.Collect(maps.Keys(files)))
				files[last][offset] ^= 4
				must(t, disk.Replace(d, last, files[last]))
				time.Sleep(2 * time.Minute)
				if !n.HasAlarm("archive_damaged") || n.HasAlarm("archive_failing") || n.HasAlarm("archive_gap") {
					t.Fatalf("the alarms are %v", n.Alarms.List())
				}
				expectRestore(t, d, n.Hash())
			})
		})
	}
}

func TestAnArchiveThatFailsRaisesAnAlarmUntilItWorks(t *testing.T) {
	d := simdisk.New()
	n := nodetest.Start(t, withArchive(d))
	mend := failArchive(t, d)
	n.Do("k0", setUp)
	if n.Archiver.Sync() == nil || !n.HasAlarm("archive_failing") {
		t.Fatalf("the alarms are %v", n.Alarms.List())
	}
	mend()
	must(t, n.Archiver.Sync())
	n.AwaitAlarmState("archive_failing", false)
}
