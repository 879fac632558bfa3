package node_test

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/pgtest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

// Each of the account's texts is unlike any other, so that compression leaves it legible.
var personal = map[string]string{
	"name":        "qzjxkvwpfh",
	"doc":         "7G2KX9QMZ4",
	"attrs":       "b8Yt3LwR6n",
	"meta":        "Hd5Vc1Ns0P",
	"character":   "uE4oA7iT2y",
	"row":         "Jm6Ue9Df1S",
	"overwritten": "g3Ik8Oz5Cr",
}

// everyTrace is what tracesIn returns for files that have all of the account's texts.
const everyTrace = "attrs character doc meta name overwritten row"

func liveAndBeDeleted(t *testing.T, n *nodetest.Node, whileAsleep func()) {
	n.Do("others", `{"op":"create_account","account":"other"},{"op":"create_account","account":"u1"}`)
	ops := fmt.Sprintf(
		`{"op":"claim_name","account":"u1","name":%q},`+
			`{"op":"put_doc","account":"u1","name":"profile","value":%q},{"op":"mint","to":"u1","currency":"gold","amount":9},
		{"op":"create_item","to":"u1","kind":"sword","attrs":{"engraving":%q}},`+
			`{"op":"join","account":"u1","character":%q},{"op":"leave","account":"u1"}`,
		personal["name"],
		personal["doc"],
		personal["attrs"],
		personal["character"],
	)
	n.Do("life", `%s],"meta":[%q`, ops, personal["meta"])
	if !n.Try("envy", `{"op":"claim_name","account":"other","name":%q}`, personal["name"]).Refused() {
		t.Fatal("the name was free")
	}
	const putProfile = `{"op":"put_row","table":"profiles","key":%q,"owner":%[1]q,"value":{"email":%q}}`
	n.Do("sign up", putProfile, "u1", personal["overwritten"])
	n.Do("move", putProfile, "u1", personal["row"])
	// A refusal is stored with its key for ever, so it must not repeat the value.
	if !n.Try("impostor", putProfile, "other", personal["row"]).Refused() {
		t.Fatal("the address was free")
	}
	n.MustCheckpoint()
	n.MustHibernate("u1")
	n.MustCheckpoint()
	whileAsleep()
	n.Do("forget", `{"op":"delete_account","account":"u1"}`)
}

// traces names the personal texts that are in some data.
func traces(data ...[]byte) (found []string) {
	for what, text := range personal {
		if slices.ContainsFunc(data, func(d []byte) bool { return bytes.Contains(d, []byte(text)) }) {
			found = append(found, what)
		}
	}
	slices.Sort(found)
	return found
}

func tracesIn(t *testing.T, d disk.FS, dir string) string {
	return strings.Join(traces(slices.Collect(maps.Values(nodetest.Files(t, d, dir)))...), " ")
}

func tracesInBackup(t *testing.T, n *nodetest.Node) string {
	var file bytes.Buffer
	must(t, n.Backup(t.Context(), &file, false))
	r, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	must(t, err)
	defer r.Close()
	plain, err := r.DecodeAll(file.Bytes()[len("WORLDDBK")+1:], nil)
	must(t, err)
	return strings.Join(traces(plain), " ")
}

func TestDeletedAccountLeavesEveryFileOfAQuietWorldInTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := withTown(nodetest.Config(simdisk.New()))
		config.History.Age = 8 * time.Minute
		config.EraseInterval = time.Minute
		config.Checkpoints.Interval = time.Minute
		n := nodetest.Start(t, config)
		expect := func(where, got, want string) {
			t.Helper()
			if got != want {
				t.Errorf("%s has %q, want %q", where, got, want)
			}
		}
		liveAndBeDeleted(t, n, func() {
			expect("a backup", tracesInBackup(t, n), "attrs character doc name row")
			expect("the checkpoints", tracesIn(t, config.FS, nodetest.Dir+"/checkpoints"), "attrs character doc name row")
		})
		expect("a new backup", tracesInBackup(t, n), "")
		time.Sleep(4*config.EraseInterval + time.Second)
		expect("the checkpoints", tracesIn(t, config.FS, nodetest.Dir+"/checkpoints"), "")
		expect("the journal", tracesIn(t, config.FS, nodetest.Dir+"/journal"), everyTrace)
		time.Sleep(config.History.Age)
		expect("the directory", tracesIn(t, config.FS, nodetest.Dir), "")

		n.Do("later", `{"op":"mint","to":"other","currency":"gold","amount":1}`)
		hash := n.Hash()
		must(t, n.Close())
		report, err := recovery.Verify(recovery.Options{Dir: nodetest.Dir, FS: config.FS})
		must(t, err)
		if report.Hash != hash || len(report.Damage) > 0 {
			t.Errorf("%+v", report)
		}
	})
}

func TestDeletedAccountLeavesSQLAtOnceAndTheVaultWithTheJournal(t *testing.T) {
	t.Parallel()
	db := pgtest.Start(t)
	config := withTown(nodetest.Config(simdisk.New()))
	nodetest.WithVault(t, &config, db.URL())
	config.History = journal.Retention{Bytes: 1}
	config.Checkpoints.Keep = 1
	n := nodetest.Start(t, config)
	n.AwaitSQL()
	inSQL := func() string {
		n.AwaitSQL()
		var rows []byte
		for table := range strings.Lines(db.SQL(`SELECT tablename FROM pg_tables WHERE schemaname = 'worldd'`)) {
			rows = append(rows, db.SQL("SELECT t::text FROM worldd."+table+" t")...)
		}
		return strings.Join(traces(rows), " ")
	}
	liveAndBeDeleted(t, n, func() {
		n.AwaitSleepers(1, 1)
		if inSQL() != everyTrace {
			t.Errorf("at first SQL has only %q", inSQL())
		}
	})
	if found := inSQL(); found != "" {
		t.Errorf("SQL still has %q", found)
	}
	db.Expect(
		`SELECT sum(amount) FILTER (WHERE to_account = 'u1'), sum(amount) FILTER (WHERE from_account = 'u1') `+
			`FROM worldd.ledger`,
		"9|9",
	)
	must(t, harness.Await("the blob to go", func() bool {
		n.Do(fmt.Sprint(n.Seq()), `{"op":"put_doc","account":"other","name":"filler","value":%q}`, strings.Repeat("x", 4000))
		n.AwaitSQL()
		n.MustCheckpoint()
		return db.SQL("SELECT count(*) FROM worldd_vault.blobs") == "0"
	}))
	at, _ := n.Committed.Position()
	must(t, harness.Await("the archive's copy to go", func() bool {
		return tracesIn(t, config.FS, nodetest.Archive+"/"+at.Timeline+"/blobs") == ""
	}))
}

func TestPowerLostDuringErasureLosesNothing(t *testing.T) {
	d := simdisk.New()
	n := nodetest.Start(t, withTown(nodetest.Config(d)))
	liveAndBeDeleted(t, n, func() {})
	images := make(chan *simdisk.Disk, 10_000)
	d.SetHook(func(_, _ string) error {
		images <- d.Crash(nil)
		return nil
	})
	must(t, n.Storage.Rewrite())
	d.SetHook(nil)
	for len(images) > 0 {
		report, err := recovery.Recover(recovery.Options{Dir: nodetest.Dir, FS: <-images}, recovery.Request{DryRun: true})
		must(t, err)
		if report.Hash != n.Hash() || len(report.Damage) > 0 {
			t.Fatalf("%+v", report)
		}
	}
}

func withTown(c node.Config) node.Config {
	c.Starter.Zones = []world.ZoneSpec{{Name: "town", Max: space.Metres(9, 0, 9)}}
	c.Starter.Start = "town"
	c.Starter.Tables = []schema.Table{{
		Name:    "profiles",
		Fields:  []schema.Field{{Name: "email", Type: schema.Text}},
		Indexes: []schema.Index{{Name: "by_email", Fields: []string{"email"}, Unique: true}},
	}}
	return c
}

func TestErasureThatFailsOrIsCutShortIsTriedAgainAtOnce(t *testing.T) {
	for _, restart := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			d := simdisk.New()
			config := withTown(nodetest.Config(d))
			config.EraseInterval = time.Hour
			config.Checkpoints.Keep = 1
			n := nodetest.Start(t, config)
			liveAndBeDeleted(t, n, func() {})
			d.SetHook(func(op, path string) error {
				if op == "write" && strings.HasSuffix(path, "fill.sst") {
					return syscall.EIO
				}
				return nil
			})
			time.Sleep(time.Hour + 2*time.Minute)
			if alarmCodes(n) != "erase_failed" || tracesIn(t, d, nodetest.Dir+"/checkpoints") == "" {
				t.Fatalf("the rewrite has not failed: %v", n.Alarms.List())
			}
			d.SetHook(nil)
			wait := time.Minute
			if restart {
				must(t, n.Close())
				n = nodetest.Start(t, config)
				wait = time.Second
			}
			time.Sleep(wait)
			if left := tracesIn(
				t,
				d,
				nodetest.Dir+"/checkpoints",
			) + tracesIn(
				t,
				d,
				nodetest.Dir+"/twins/checkpoints",
			); left != "" ||
				alarmCodes(n) != "" {
				t.Errorf("the checkpoints still have %q; %v", left, n.Alarms.List())
			}
		})
	}
}
