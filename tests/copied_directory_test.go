package tests

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/pgtest"
)

// awaitAlarmsOf waits until a server has just the alarms of these codes, and returns their messages.
func awaitAlarmsOf(t *testing.T, c *client.Client, codes ...string) (messages string) {
	t.Helper()
	err := harness.Await("the alarms", func() bool {
		status, err := c.Status(t.Context())
		var raised []string
		messages = ""
		for _, alarm := range status.Alarms {
			raised = append(raised, alarm.Code)
			messages += alarm.Message + "\n"
		}
		return err == nil && slices.Equal(raised, codes)
	})
	if err != nil {
		t.Fatalf("%v %v; there are:\n%s", err, codes, messages)
	}
	return messages
}

func TestACopiedDirectoryIsRefusedUntilTheDatabaseIsHandedOver(t *testing.T) {
	t.Parallel()
	db := pgtest.Start(t)
	flags := []string{"--postgres", db.URL(), "--archive", t.TempDir(), "--archive-interval", "100ms"}
	original := newServer(t, "original", flags...)
	copied := newServer(t, "copy", flags...)
	must(t, original.Start())
	toOriginal := harness.Connect(original)
	defer toOriginal.Close()
	do(t, toOriginal, client.CreateAccount{Account: "alice"}, client.Mint{To: "alice", Currency: "gold", Amount: 60})
	_, err := binaries.Ctl("hibernate", "alice", "--data", original.Dir)
	must(t, err)
	awaitSleepers(t, toOriginal, 1, 1)
	awaitSQL(t, db, toOriginal)
	must(t, original.End(syscall.SIGTERM))
	shell(t, ".", `cp -a "$1" "$2"`, original.Dir, copied.Dir)

	// The copy starts first, and still gets neither the database nor the archive. It takes its own copy of alice.
	must(t, copied.Start())
	toCopy := harness.Connect(copied)
	defer toCopy.Close()
	mentions(t, awaitAlarmsOf(t, toCopy, "archive_failing", "sink_refused"), "this one is a copy",
		"sink rebuild --take-over")
	awaitSleepers(t, toCopy, 1, 0)
	do(t, toCopy, client.Mint{To: "alice", Currency: "gold", Amount: 1})
	if _, err := binaries.Ctl("sink", "rebuild", "--data", copied.Dir); err == nil ||
		!strings.Contains(err.Error(), "is a copy") {
		t.Fatalf("a plain rebuild gives %v", err)
	}
	db.Expect("SELECT amount, released_seq IS NULL FROM worldd.balances JOIN worldd_vault.blobs USING (account)", "60|t")

	// A directory that is renamed is no copy.
	shell(t, ".", `mv "$1" "$1-renamed"`, original.Dir)
	original.Dir += "-renamed"
	must(t, original.Start())
	do(t, toOriginal, client.CreateAccount{Account: "bob"})
	awaitSQL(t, db, toOriginal)
	awaitAlarmsOf(t, toOriginal)

	must(t, copied.End(syscall.SIGTERM))
	must(t, copied.Start("--archive", t.TempDir()))
	awaitAlarmsOf(t, toCopy, "sink_refused")
	_, err = binaries.Ctl("sink", "rebuild", "--take-over", "--data", copied.Dir)
	must(t, err)
	awaitAlarmsOf(t, toCopy)
	db.ExpectState(allAccounts(t, toCopy))

	// Now the original is refused, and keeps alice.
	awaitAlarmsOf(t, toOriginal, "sink_refused")
	awaitSleepers(t, toOriginal, 1, 0)
	must(t, original.End(syscall.SIGTERM))
	offlineHash(t, "verify", "--data", original.Dir)
}

func TestADirectoryThatMovedToAnotherDiskTakesOverItsDatabaseAndArchive(t *testing.T) {
	t.Parallel()
	db := pgtest.Start(t)
	s := newServer(t, "data", "--postgres", db.URL(), "--archive", t.TempDir(), "--archive-interval", "1h")
	must(t, s.Start())
	c := harness.Connect(s)
	defer c.Close()
	do(t, c, client.CreateAccount{Account: "alice"}, client.Mint{To: "alice", Currency: "gold", Amount: 60})
	awaitSQL(t, db, c)
	must(t, s.End(syscall.SIGTERM))
	shell(t, ".", `mv "$1" "$1-old" && cp -a "$1-old" "$1" && rm -r "$1-old"`, s.Dir)

	must(t, s.Start())
	do(t, c, client.Mint{To: "alice", Currency: "gold", Amount: 1})
	awaitAlarmsOf(t, c, "archive_failing", "sink_refused")
	_, err := binaries.Ctl("sink", "rebuild", "--take-over", "--data", s.Dir)
	must(t, err)
	awaitAlarmsOf(t, c)
	db.Expect("SELECT amount FROM worldd.ledger ORDER BY seq", "60", "1")
}

func TestAnOldCopyIsRefusedItsArchiveAndBothRemediesWork(t *testing.T) {
	for name, hasPostgres := range map[string]bool{"with Postgres": true, "without Postgres": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			archive := t.TempDir()
			backup := t.TempDir() + "/backup"
			flags := []string{"--archive", archive}
			var db pgtest.DB
			if hasPostgres {
				db = pgtest.Start(t)
				flags = append(flags, "--postgres", db.URL())
			}
			lost := newServer(t, "lost", flags...)
			old := newServer(t, "old", flags...)
			restored := newServer(t, "restored", flags...)
			must(t, lost.Start())
			c := harness.Connect(lost)
			defer c.Close()
			do(t, c, client.CreateAccount{Account: "early"})
			_, err := binaries.Ctl("backup", "--to", backup, "--data", lost.Dir)
			must(t, err)
			must(t, lost.End(syscall.SIGTERM))
			shell(t, ".", `cp -a "$1" "$2" && cp -a "$1" "$2-before"`, lost.Dir, old.Dir)
			must(t, lost.Start())
			do(t, c, client.CreateAccount{Account: "late"})
			if hasPostgres {
				awaitSQL(t, db, c)
			}
			must(t, lost.End(syscall.SIGTERM))

			for range 2 {
				if old.Start() == nil {
					t.Fatal("the old copy serves")
				}
				mentions(t, old.Log(), "is an old copy", "recover --from backup", "an empty --archive")
			}
			shell(t, ".", `diff -r "$1" "$1-before"`, old.Dir)

			expectServing := func(s *harness.Server, accounts int, more ...string) {
				must(t, s.Start(more...))
				c := harness.Connect(s)
				defer c.Close()
				if hasPostgres {
					awaitAlarmsOf(t, c, "sink_refused")
					_, err := binaries.Ctl("sink", "rebuild", "--take-over", "--data", s.Dir)
					must(t, err)
				}
				do(t, c, client.CreateAccount{Account: "new"})
				must(t, s.End(syscall.SIGTERM))
				must(t, s.Start(more...))
				awaitAlarmsOf(t, c)
				if got := allAccounts(t, c); len(got) != accounts {
					t.Fatalf("%s has the accounts %v", s.Dir, got)
				}
				must(t, s.End(syscall.SIGTERM))
			}
			expectServing(old, 2, "--archive", t.TempDir())
			_, err = binaries.Ctl("recover", "--from", "backup", "--backup", backup, "--archive", archive,
				"--into", restored.Dir)
			must(t, err)
			expectServing(restored, 3)
		})
	}
}

func TestAMemberOnANewDiskIsNoCopy(t *testing.T) {
	db := pgtest.Start(t)
	c, m := startCluster(t, "--postgres", db.URL())
	awaitSQL(t, db, m.client)
	renewed := c.followers()[0]
	renewed.Kill()
	must(t, os.Rename(renewed.Dir, renewed.Dir+"-lost")) // so that its inode is not used again
	must(t, c.Start())
	c.awaitVoters(3)
	must(t, harness.Await("the new member to lead", func() bool {
		// The transfer fails if an election is under way.
		_, _ = binaries.Ctl("cluster", "transfer", renewed.Name, "--data", renewed.Dir)
		return c.leader() == renewed
	}))
	do(t, m.client, client.CreateAccount{Account: "late"})
	awaitSQL(t, db, m.client)
	db.ExpectState(allAccounts(t, m.client))
	if strings.Contains(renewed.Log(), "sink_refused") {
		t.Fatal("the new member was refused for a time")
	}
}
