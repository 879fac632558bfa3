package node_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/postgres/sink"
	"github.com/worlddb/worldd/internal/postgres/vault"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/pgtest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/recovery/backup"
	"github.com/worlddb/worldd/recovery/retention"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// roomyDisk is the capacity of a disk that can take a few small blobs back.
const roomyDisk = 16 << 20

// startWithSleepers starts a node whose accounts a and b have moved to Postgres and the archive.
func startWithSleepers(t *testing.T, config node.Config) *nodetest.Node {
	n := nodetest.Start(t, config)
	n.Do("k0", setUp)
	n.MustHibernate("a", "b")
	n.AwaitSleepers(2, 2)
	n.AwaitSQL()
	return n
}

// awaitIntactRows waits until Postgres has an intact blob of these accounts, and of no others.
func awaitIntactRows(t *testing.T, db pgtest.DB, accounts string) {
	t.Helper()
	must(t, harness.Await("the rows of "+accounts, func() bool {
		got, _ := db.Query(
			"SELECT string_agg(DISTINCT account, ' ' ORDER BY account) " +
				"FROM worldd_vault.blobs WHERE substring(sha256(blob) FOR 16) = sum",
		)
		return got == accounts
	}))
}

// isWholeInArchive reports whether an archive alone has an intact blob of each of a node's sleepers.
func isWholeInArchive(t *testing.T, n *nodetest.Node, d disk.FS, dir string, accounts ...string) bool {
	var sleepers []*world.Sleeper
	for _, account := range accounts {
		s, err := world.LookupSleeper(n.Committed, account)
		must(t, err)
		sleepers = append(sleepers, s)
	}
	sleepers = world.CopiesWithoutBlobs(sleepers)
	err := backup.Archive{FS: d, Dir: dir}.AllBlobs().Fetch(sleepers)
	return err == nil && len(world.LackingBlobs(sleepers)) == 0
}

// expectRefill lets accounts hibernate and the journal forget that. It then calls fault, which sets Postgres back in
// time and returns the server that is left.
func expectRefill(t *testing.T, url string, before func(), fault func() pgtest.DB) {
	d := simdisk.New()
	config := withPostgres(t, d, url)
	config.Checkpoints.Keep = 1
	config.History = journal.Retention{Bytes: 1}
	n := nodetest.Start(t, config)
	n.Do("k0", setUp+`,{"op":"create_account","account":"awake"}`)
	n.AwaitSQL()
	before()
	n.MustHibernate("a", "b")
	n.AwaitSleepers(2, 2)
	asleep := n.Seq()
	for i := range 100 {
		n.Do(fmt.Sprint("pay", i), `{"op":"mint","to":"awake","currency":"gold","amount":1}`)
	}
	n.AwaitSQL()
	must(t, n.Archiver.Sync())
	n.MustCheckpoint()
	if n.History().Oldest().Seq < asleep {
		t.Fatal("the journal still has the hibernation")
	}

	db := fault()
	expectA(t, n, 0)
	must(t, n.Backup(t.Context(), io.Discard, false))
	n.AwaitAlarmState("vault_refilled", true)
	awaitIntactRows(t, db, "a b")
	verify(t, n, offline(t, d, db.URL()))
	n.Do("pay", payA)
	n.Do("delete", `{"op":"delete_account","account":"b"}`)
	expectA(t, n, 1)
	n.AwaitSQL()
	db.ExpectState(n.Accounts())
}

func TestAVaultThatIsRestoredFromADumpIsRefilled(t *testing.T) {
	t.Parallel()
	db := pgtest.Start(t)
	var dump string
	expectRefill(t, db.URL(), func() { dump = db.Dump() }, func() pgtest.DB {
		db.Restore(dump)
		return db
	})
}

func TestAVaultWhoseDatabaseWasDroppedIsRefilled(t *testing.T) {
	t.Parallel()
	db := pgtest.Start(t)
	expectRefill(t, db.URL(), func() {}, func() pgtest.DB {
		db.Recreate()
		return db
	})
}

func TestAVaultIsRefilledAfterAFailoverToAStandbyThatLagged(t *testing.T) {
	t.Parallel()
	primary := pgtest.Start(t)
	standby := primary.StartStandby()
	expectRefill(t, pgtest.URLOf(primary, standby), standby.Crash, func() pgtest.DB {
		primary.Crash()
		must(t, standby.Start())
		standby.Promote()
		return standby
	})
}

func TestAnAlteredRowIsRepairedBeforeAnyoneAsksForIt(t *testing.T) {
	t.Parallel()
	db := pgtest.Start(t)
	n := startWithSleepers(t, withPostgres(t, simdisk.New(), db.URL()))
	db.SQL("UPDATE worldd_vault.blobs SET blob = set_byte(blob, 2, 255) WHERE account = 'a'")
	n.AwaitAlarmState("vault_refilled", true)
	awaitIntactRows(t, db, "a b")
}

func TestADamagedOrMissingPackIsRepairedFromPostgres(t *testing.T) {
	t.Parallel()
	db := pgtest.Start(t)
	d := simdisk.New()
	n := startWithSleepers(t, withPostgres(t, d, db.URL()))
	at, _ := n.Committed.Position()
	folder := nodetest.Archive + "/" + at.Timeline + "/blobs"
	flipAt := func(offset func(size int) int) func(string, []byte) error {
		return func(path string, data []byte) error {
			data[offset(len(data))] ^= 4
			return disk.Replace(d, path, data)
		}
	}
	for name, harm := range map[string]func(path string, data []byte) error{
		"a bit of the header": flipAt(func(int) int { return 8 }),
		"a bit of a blob":     flipAt(func(int) int { return 30 }),
		"a bit of the index":  flipAt(func(size int) int { return size - 12 }),
		"a short file":        func(path string, data []byte) error { return disk.Replace(d, path, data[:len(data)/2]) },
		"a deleted file":      func(path string, _ []byte) error { return d.Remove(path) },
	} {
		packs := nodetest.Files(t, d, folder)
		path := slices.Min(slices.Collect(maps.Keys(packs)))
		must(t, harm(path, packs[path]))
		expectA(t, n, 0)
		must(t, harness.Await("the repair of "+name, func() bool {
			_, err := d.Stat(path)
			return err != nil && isWholeInArchive(t, n, d, nodetest.Archive, "a", "b")
		}))
		n.AwaitAlarmState("archive_refilled", true)
	}
	db.Crash()
	n.Do("pay", payA)
	expectA(t, n, 1)
}

func TestWithoutAnArchiveBlobsStayInTheCheckpoints(t *testing.T) {
	t.Parallel()
	db := pgtest.Start(t)
	config := withPostgres(t, simdisk.New(), db.URL())
	config.Archive = ""
	n := nodetest.Start(t, config)
	n.Do("k0", setUp)
	n.AwaitSQL()
	n.MustHibernate("a", "b")
	n.AwaitSQL()
	db.Expect("SELECT count(*) FROM worldd_vault.blobs", "0")
	db.Crash()
	n.Do("pay", payA)
	expectA(t, n, 1)
}

func TestBlobsComeBackToTheCheckpointsWhenAStoreIsGivenUp(t *testing.T) {
	for name, giveUp := range map[string]func(*node.Config){
		"the archive": func(c *node.Config) { c.Archive = "" },
		"Postgres":    func(c *node.Config) { c.Postgres = nil },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.Start(t)
			d := simdisk.New()
			config := withPostgres(t, d, db.URL())
			must(t, startWithSleepers(t, config).Close())
			giveUp(&config)
			d.SetCapacity(roomyDisk)
			must(t, disk.WriteFile(d, "/other", make([]byte, roomyDisk*82/100)))
			n := nodetest.Start(t, config)
			n.AwaitAlarmState("blobs_single_copy", true)
			expectA(t, n, 0)

			must(t, d.Remove("/other"))
			n.AwaitSleepers(2, 0)
			n.AwaitAlarmState("blobs_single_copy", false)
			verify(t, n, offline(t, d, ""))
		})
	}
}

func TestOnlyTheBlobsThatFitComeBackToASmallDisk(t *testing.T) {
	t.Parallel()
	const sleepers = 120
	db := pgtest.Start(t)
	d := simdisk.New()
	config := withPostgres(t, d, db.URL())
	config.SegmentBytes = 32 << 10
	config.Checkpoints.Keep = 1
	config.History = journal.Retention{Bytes: 1}
	n := nodetest.Start(t, config)
	n.Do("k0", setUp)
	rng := rand.New(rand.NewPCG(1, 1))
	var accounts []string
	for i := range sleepers {
		account := fmt.Sprint("sleeper", i)
		accounts = append(accounts, account)
		n.Do(
			account,
			`{"op":"create_account","account":%q},%s`,
			account,
			strings.Replace(noise(rng, 16<<10), `"b"`, strconv.Quote(account), 1),
		)
	}
	n.MustHibernate(accounts...)
	n.AwaitSleepers(sleepers, sleepers)
	n.AwaitSQL()
	must(t, n.Archiver.Sync())
	n.MustCheckpoint()
	must(t, n.Close())
	must(t, disk.RemoveAll(d, nodetest.Archive))

	// The free space is twice the blobs' size. A restart must not forget what the next checkpoint needs.
	d.SetCapacity(d.Used() + 4<<20)
	config.Archive = ""
	config.History = journal.Retention{Bytes: 16 << 30}
	for range 3 {
		n = nodetest.Start(t, config)
		n.AwaitAlarmState("blobs_single_copy", true)
		must(t, n.Close())
	}
	n = nodetest.Start(t, config)
	n.AwaitAlarmState("blobs_single_copy", true)
	n.MustCheckpoint()
	n.Do("pay", payA)
	room, err := retention.Measure(d, nodetest.Dir, 0)
	must(t, err)
	_, left := n.Committed.SleeperCount()
	if room.Level() != retention.Ample || left == sleepers || alarmCodes(n) != "blobs_single_copy" ||
		!strings.Contains(n.Alarms.List()[0].Message, "an --archive") {
		t.Fatalf("%d blobs are left in Postgres; %+v, %v", left, room, n.Alarms.List())
	}
	must(t, n.Close())

	config.FS = sharedMount{FS: d, shared: simdisk.New()}
	config.Archive = nodetest.Archive
	n = nodetest.Start(t, config)
	n.AwaitSleepers(sleepers, sleepers)
	must(
		t,
		harness.Await(
			"the second copies",
			func() bool { return isWholeInArchive(t, n, config.FS, config.Archive, accounts...) },
		),
	)
	n.AwaitAlarmState("blobs_single_copy", false)
}

func TestANewDatabaseOrArchiveIsFilledFromTheOtherStore(t *testing.T) {
	t.Parallel()
	d := simdisk.New()
	must(t, startWithSleepers(t, withPostgres(t, d, pgtest.Start(t).URL())).Close())
	db := pgtest.Start(t)
	config := withPostgres(t, d, db.URL())
	n := nodetest.Start(t, config)
	awaitIntactRows(t, db, "a b")
	must(t, n.Close())

	config.Archive = "/another"
	n = nodetest.Start(t, config)
	must(t, harness.Await("the new archive", func() bool { return isWholeInArchive(t, n, d, config.Archive, "a", "b") }))
	n.AwaitSQL()
	db.ExpectState(n.Accounts())
	if alarms := n.Alarms.List(); len(alarms) > 0 {
		t.Fatal(alarms)
	}
}

func TestASleeperWakesWhileEitherStoreAnswers(t *testing.T) {
	t.Parallel()
	db := pgtest.Start(t)
	d := simdisk.New()
	proxy := db.NewProxy()
	n := startWithSleepers(t, withPostgres(t, d, proxy.URL()))

	db.Crash()
	mend := failArchive(t, d)
	outcome := n.Try("pay", payA)
	if !errors.Is(outcome.Err, engine.ErrOutOfReach) {
		t.Fatalf("with both stores down: %+v", outcome)
	}
	n.Do("other", `{"op":"create_account","account":"c"}`)

	mend()
	expectA(t, n, 0)
	must(t, db.Start())
	proxy.SetFates(func([]byte) pgtest.Fate { return pgtest.Hang })
	n.Do("pay", payA)
	expectA(t, n, 1)
}

func TestAnAccountWithNoCopyAtHandIsNamedAndWorksOnceOneIsBack(t *testing.T) {
	t.Parallel()
	db := pgtest.Start(t)
	d := simdisk.New()
	config := withPostgres(t, d, db.URL())
	must(t, startWithSleepers(t, config).Close())
	db.SQL("CREATE TABLE kept AS TABLE worldd_vault.blobs; DELETE FROM worldd_vault.blobs")
	report, err := recovery.Verify(offline(t, d, db.URL()))
	if err != nil || !strings.Contains(fmt.Sprint(report.Damage), "account a, hibernated at seq 8, is missing") {
		t.Fatalf("%+v, %v", report, err)
	}

	config.Archive = "/mistaken"
	n := nodetest.Start(t, config)
	n.AwaitAlarmState("blobs_lost", true)
	outcome := n.Try("pay", payA)
	if !errors.Is(outcome.Err, world.ErrBlobDamaged) {
		t.Fatalf("%+v", outcome)
	}
	err = n.Backup(t.Context(), io.Discard, false)
	if !errors.Is(err, world.ErrBlobDamaged) {
		t.Fatalf("a backup gives %v", err)
	}
	must(t, n.Backup(t.Context(), io.Discard, true))

	// A row from a backup of Postgres brings one account back, and the right archive the other.
	db.SQL("INSERT INTO worldd_vault.blobs SELECT * FROM kept WHERE account = 'b'")
	n.Do("pay b", `{"op":"mint","to":"b","currency":"gold","amount":1}`)
	must(t, n.Close())
	config.Archive = nodetest.Archive
	n = nodetest.Start(t, config)
	awaitIntactRows(t, db, "a b")
	n.Do("pay", payA)
	expectA(t, n, 1)
	if n.HasAlarm("blobs_lost") {
		t.Fatal(n.Alarms.List())
	}
}

func TestTheJournalMakesALostBlobAgainOnlyWhileItHasItsHibernation(t *testing.T) {
	t.Parallel()
	db := pgtest.Start(t)
	d := simdisk.New()
	config := withPostgres(t, d, db.URL())
	config.Checkpoints.Keep = 1
	config.History = journal.Retention{Bytes: 1}
	n := startWithSleepers(t, config)
	for i := range 100 {
		n.Do(fmt.Sprint("pay", i), payA)
	}
	n.AwaitSQL()
	must(t, n.Archiver.Sync())
	n.MustCheckpoint()
	n.MustHibernate("a")
	n.AwaitSleepers(2, 2)
	must(t, n.Close())
	db.SQL("DELETE FROM worldd_vault.blobs")

	store := vault.Vault{DB: config.Postgres}
	remade, lost, err := recovery.RefillVault(
		offline(t, d, db.URL()),
		func(at replay.Position, sleepers []*world.Sleeper) error {
			return store.Put(t.Context(), at, sleepers)
		},
	)
	if err != nil || remade != 1 || len(lost) != 1 || !strings.Contains(lost[0].Error(), "the account b") {
		t.Fatalf("made %d, and lost %v: %v", remade, lost, err)
	}
	awaitIntactRows(t, db, "a")
	_, err = recovery.Recover(offline(t, d, db.URL()), recovery.Request{Into: "/new"})
	if !errors.Is(err, world.ErrBlobDamaged) || !strings.Contains(err.Error(), "--allow-missing-blobs") {
		t.Fatal(err)
	}
	_, err = recovery.Recover(offline(t, d, db.URL()), recovery.Request{Into: "/new", AllowMissingBlobs: true})
	must(t, err)
}

func TestABlobIsCommittedDurablyHoweverPostgresIsTuned(t *testing.T) {
	t.Parallel()
	db := pgtest.Start(t)
	must(t, nodetest.Connect(t, db.URL()).Migrate(t.Context()))
	db.SQL("ALTER TABLE worldd_vault.blobs ADD COLUMN committed_with text DEFAULT current_setting('synchronous_commit')")
	d := simdisk.New()
	for tuned, want := range map[string]string{"off": "on", "local": "on", "remote_apply": "remote_apply"} {
		db.SQL("ALTER DATABASE postgres SET synchronous_commit = " + tuned)
		n := nodetest.Start(t, withPostgres(t, d, db.URL()))
		n.Do(tuned, `{"op":"create_account","account":%q}`, tuned)
		n.MustHibernate(tuned)
		all, _ := n.Committed.SleeperCount()
		n.AwaitSleepers(all, all)
		db.Expect("SELECT committed_with FROM worldd_vault.blobs WHERE account = '"+tuned+"'", want)
		must(t, n.Close())
	}
}

// A simulated disk has no inodes, so its copy is an exact clone, as that of a block device is.
func TestOfTwoExactClonesTheFirstWriterWinsAndNeitherLosesABlob(t *testing.T) {
	t.Parallel()
	db := pgtest.Start(t)
	original := simdisk.New()
	must(t, startWithSleepers(t, withPostgres(t, original, db.URL())).Close())
	clone := original.Crash(nil)

	// The winner wakes a, and forgets that, which deletes the row that both had shared.
	config := withPostgres(t, clone, db.URL())
	config.Checkpoints.Keep = 1
	config.History = journal.Retention{Bytes: 1}
	winner := nodetest.Start(t, config)
	must(t, harness.Await("the row to go", func() bool {
		winner.Do(
			fmt.Sprint(winner.Seq()),
			`{"op":"put_doc","account":"a","name":"filler","value":%q}`,
			strings.Repeat("x", 4000),
		)
		winner.AwaitSQL()
		winner.MustCheckpoint()
		return db.SQL("SELECT account FROM worldd_vault.blobs") == "b"
	}))

	original.SetCapacity(roomyDisk)
	loser := nodetest.Start(t, withPostgres(t, original, db.URL()))
	loser.AwaitSink(func(s sink.Status) bool { return s.State == sink.StateRefused })
	loser.AwaitAlarmState("sink_refused", true)
	loser.AwaitSleepers(2, 0)
	verify(t, loser, offline(t, original, ""))
	loser.Do("delete", `{"op":"delete_account","account":"b"}`)
	expectA(t, loser, 0)
	verify(t, winner, offline(t, clone, db.URL()))
}

func TestAnyNodesArchiveServesTheWholeCluster(t *testing.T) {
	db := pgtest.Start(t)
	g := newGroupWith(t, func(_ *member, config *node.Config) { nodetest.WithVault(t, config, db.URL()) }, "a", "b", "c")
	leader := g.do("first", `{"op":"create_account","account":"awake"}`)
	leader.MustHibernate("a", "b")
	for _, m := range g.members {
		m.AwaitSleepers(2, 2)
		g.await(
			"a copy in the archive of "+m.name,
			func() bool { return isWholeInArchive(t, m.Node, m.disk, nodetest.Archive, "a", "b") },
		)
	}
	db.Crash()
	for _, m := range g.members {
		if m != g.other(leader) {
			failArchive(t, m.disk)
		}
	}
	g.do("pay", payA)
	g.agree()
	for _, m := range g.members {
		expectA(t, m.Node, 1)
	}
}
