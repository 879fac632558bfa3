package node_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/postgres/vault"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/pgtest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/request"
)

const payA = `{"op":"mint","to":"a","currency":"gold","amount":1}`

func withPostgres(t *testing.T, d *simdisk.Disk, url string) node.Config {
	c := nodetest.Config(d)
	if url != "" {
		nodetest.WithVault(t, &c, url)
	}
	return c
}

func offline(t *testing.T, d *simdisk.Disk, url string) recovery.Options {
	opts := recovery.Options{Dir: nodetest.Dir, FS: d.Crash(nil)}
	if url != "" {
		v := vault.Vault{DB: nodetest.Connect(t, url)}
		opts.Vault = func(sleepers []*world.Sleeper) error { return v.Fetch(t.Context(), sleepers) }
	}
	return opts
}

func verify(t *testing.T, n *nodetest.Node, opts recovery.Options) {
	t.Helper()
	if report, err := recovery.Verify(
		opts,
	); err != nil || len(report.Damage) > 0 || report.Unchecked > 0 ||
		report.Hash != n.Hash() {
		t.Fatalf("%+v, %v", report, err)
	}
}

// expectA checks that there is one copy of the account of setUp, with its sword and all that it was paid.
func expectA(t *testing.T, n *nodetest.Node, paid int64) {
	t.Helper()
	if a := n.Accounts()["a"]; a.Balances["gold"] != 100+paid || len(a.Containers["chest"].Items) != 1 ||
		len(a.Containers) != 2 {
		t.Fatalf("after %d payments: %s", paid, n.Account("a"))
	}
}

func eachVault(t *testing.T, test func(t *testing.T, url string)) {
	t.Run("embedded", func(t *testing.T) { test(t, "") })
	t.Run("postgres", func(t *testing.T) { test(t, pgtest.Start(t).URL()) })
}

func TestPowerLossAtEveryStepOfHibernationLeavesOneCopy(t *testing.T) {
	eachVault(t, func(t *testing.T, url string) {
		type image struct {
			disk  *simdisk.Disk
			acked int64
		}
		var mu sync.Mutex
		var images []image
		var acked atomic.Int64
		d := simdisk.New()
		loss := rand.New(rand.NewPCG(1, 1))
		n := nodetest.Start(t, withPostgres(t, d, url))
		n.Do("k0", setUp)
		d.SetHook(func(string, string) error {
			mu.Lock()
			defer mu.Unlock()
			images = append(images, image{acked: acked.Load(), disk: d.Crash(loss)})
			return nil
		})
		const payments = 3
		for i := range payments {
			n.MustHibernate("a")
			if url != "" {
				n.AwaitSleepers(1, 1)
			}
			if i == 1 {
				n.MustCheckpoint()
			}
			n.Do(fmt.Sprint("pay", i), payA)
			acked.Add(1)
		}
		must(t, n.Close())
		for _, im := range images {
			config := withPostgres(t, im.disk, url)
			n := nodetest.Start(t, config)
			for i := range int64(payments) {
				if replayed := n.Do(fmt.Sprint("pay", i), payA).Replayed; i < im.acked && !replayed {
					t.Fatalf("payment %d was lost", i)
				}
			}
			expectA(t, n, payments)
			verify(t, n, offline(t, im.disk, ""))
			must(t, n.Close())
			if url != "" {
				config.Postgres.Close()
			}
		}
		t.Logf("%d power losses", len(images))
	})
}

func TestALostStepOfTheVaultLeavesOneCopy(t *testing.T) {
	db := pgtest.Start(t)
	d := simdisk.New()
	proxy := db.NewProxy()
	n := nodetest.Start(t, withPostgres(t, d, proxy.URL()))
	n.Do("k0", setUp)
	var paid int64
	for _, fate := range []pgtest.Fate{pgtest.LoseRequest, pgtest.LoseReply} {
		for step := 1; step <= 20; step++ {
			writes := 0
			proxy.SetFates(func([]byte) pgtest.Fate {
				writes++
				if writes == step {
					return fate
				}
				return pgtest.Pass
			})
			n.MustHibernate("a")
			for out := n.Try(fmt.Sprint("pay", paid), payA); out.Err != nil; out = n.Try(fmt.Sprint("pay", paid), payA) {
				if !errors.Is(out.Err, engine.ErrOutOfReach) {
					t.Fatal(out.Err)
				}
			}
			paid++
			expectA(t, n, paid)
		}
	}
	proxy.SetFates(nil)
	n.AwaitSQL()
	db.ExpectState(n.Accounts())
}

func TestPaymentsRaceHibernationAndCheckpoints(t *testing.T) {
	eachVault(t, func(t *testing.T, url string) {
		d := simdisk.New()
		n := nodetest.Start(t, withPostgres(t, d, url))
		n.Do("k0", setUp)
		var paid atomic.Int64
		var done atomic.Bool
		var wg sync.WaitGroup
		repeat := func(step func(i int) error) {
			wg.Go(func() {
				for i := 0; !done.Load(); i++ {
					if err := step(i); err != nil {
						t.Error(err)
						done.Store(true)
					}
					time.Sleep(time.Duration(i%8) * time.Millisecond)
				}
			})
		}
		for payer := range 2 {
			repeat(func(i int) error {
				paid.Add(1)
				return n.Try(fmt.Sprint(payer, "-", i), payA).Err
			})
		}
		repeat(func(int) error {
			_, err := n.Storage.Checkpoint()
			return err
		})
		repeat(func(int) error {
			least := paid.Load() - 2
			if accounts := n.Accounts(); len(accounts) != 2 || accounts["a"].Balances["gold"] < 100+least {
				return fmt.Errorf("after %d payments, a read gave %+v", least, accounts)
			}
			return nil
		})
		for range 150 {
			n.MustHibernate("a", "b")
			time.Sleep(2 * time.Millisecond)
		}
		done.Store(true)
		wg.Wait()
		expectA(t, n, paid.Load())
		n.MustHibernate("a")
		verify(t, n, offline(t, d, url))
	})
}

func TestIdleAccountsHibernateThoughHistoryIsPrunedAndTheServerRestarts(t *testing.T) {
	config := nodetest.Config(simdisk.New())
	config.Checkpoints.Keep = 1
	config.History = journal.Retention{Bytes: 1}
	config.HibernateAfter = time.Hour
	n := nodetest.Start(t, config)
	n.Do("k0", setUp+`,{"op":"create_account","account":"shop","system":true}`)
	lapsed := time.Now()
	time.Sleep(1100 * time.Millisecond) // the clock marks whole seconds
	for i := range 100 {
		n.Do(fmt.Sprint("pay", i), payA)
	}
	n.MustCheckpoint()
	must(t, n.Close())
	n = nodetest.Start(t, config)
	if at, _ := n.Committed.Position(); at.SeqAt(lapsed.UnixMicro()) != 8 || n.History().Oldest().Seq <= 8 {
		t.Fatalf("the clock is %+v, and history begins at %d", at.Clock, n.History().Oldest().Seq)
	}
	n.AwaitSleepers(0, 0)
	must(t, n.Close())
	config.HibernateAfter = 100 * time.Millisecond
	n = nodetest.Start(t, config)
	n.AwaitSleepers(2, 0)
	n.Do("again", payA)
	n.AwaitSleepers(2, 0)
	expectA(t, n, 101)
}

func TestABatchWakesAllItsAccountsInFewFetches(t *testing.T) {
	db := pgtest.Start(t)
	proxy := db.NewProxy()
	n := nodetest.Start(t, withPostgres(t, simdisk.New(), proxy.URL()))
	var ids, creates, pays []string
	for i := range 600 {
		ids = append(ids, fmt.Sprint("p", i))
		creates = append(creates, fmt.Sprintf(`{"op":"create_account","account":"p%d"}`, i))
		pays = append(
			pays,
			fmt.Sprintf(
				`{"key":"pay%d","ops":[{"op":"mint","to":"p%[1]d","currency":"gold","amount":1},`+
					`{"op":"transfer","from":"p%[1]d","to":"p%d","currency":"gold","amount":1}]}`,
				i,
				(i+7)%600,
			),
		)
	}
	n.Do("all", "%s", strings.Join(creates, ","))
	n.MustHibernate(ids...)
	n.AwaitSleepers(600, 600)
	n.AwaitSQL()
	var writes atomic.Int64
	proxy.SetFates(func([]byte) pgtest.Fate {
		writes.Add(1)
		return pgtest.Pass
	})
	requests, err := new(request.Parser).ParseBatch(`{"txs":[` + strings.Join(pays, ",") + `]}`)
	must(t, err)
	outcomes := make([]engine.Outcome, len(requests))
	must(t, n.Execute(requests, outcomes))
	for _, out := range outcomes {
		if out.Err != nil || out.Refused() || writes.Load() > 200 {
			t.Fatalf("%+v after %d writes to Postgres", out, writes.Load())
		}
	}
	n.AwaitSleepers(0, 0)
}

func TestABlobGoesOnlyOnceItsWakeHasLeftTheJournal(t *testing.T) {
	db := pgtest.Start(t)
	d := simdisk.New()
	config := withPostgres(t, d, db.URL())
	config.Checkpoints.Keep = 1
	config.History = journal.Retention{Bytes: 1}
	n := nodetest.Start(t, config)
	n.Do("k0", setUp)
	n.MustHibernate("a", "b")
	n.AwaitSleepers(2, 2)
	asleep := n.Seq()
	hash := n.Hash()
	db.SQL(
		"INSERT INTO worldd_vault.blobs SELECT 'another', account, seq, sum, blob, origin " +
			"FROM worldd_vault.blobs WHERE account = 'a'",
	)
	n.Do("pay", payA)
	await := func(want string) {
		t.Helper()
		must(t, harness.Await(want, func() bool {
			return db.SQL(
				"SELECT account, timeline = 'another', released_seq IS NULL FROM worldd_vault.blobs ORDER BY 1, 2",
			) == want
		}))
	}
	await("a|f|f\na|t|t\nb|f|t")

	// Until then, a recovery to the past can have it. The new directory needs no Postgres.
	past := offline(t, d, "")
	if _, err := recovery.Recover(
		past,
		recovery.Request{Into: "/past", UntilSeq: &asleep},
	); !strings.Contains(
		fmt.Sprint(err),
		"give --postgres",
	) {
		t.Fatal(err)
	}
	past = offline(t, d, db.URL())
	if report, err := recovery.Recover(
		past,
		recovery.Request{Into: "/past", UntilSeq: &asleep},
	); err != nil ||
		report.Hash != hash {
		t.Fatalf("%+v, %v", report, err)
	}
	alone := nodetest.Config(past.FS)
	alone.Dir = "/past"
	past.Dir = "/past"
	past.Vault = nil
	restored := nodetest.Start(t, alone)
	restored.Do("pay", payA)
	expectA(t, restored, 1)
	must(t, restored.Close())
	if report, err := recovery.Verify(
		past,
	); err != nil || len(report.Damage) > 0 || report.Hibernated != 1 ||
		report.Unchecked != 0 {
		t.Fatalf("%+v, %v", report, err)
	}

	for i := range 100 {
		n.Do(fmt.Sprint("pay", i), payA)
	}
	n.AwaitSQL()
	must(t, n.Archiver.Sync())
	n.MustCheckpoint()
	await("a|t|t\nb|f|t")
	verify(t, n, offline(t, d, db.URL()))
}

// failArchive takes the archive away, as a mount that has failed does, until the function that it returns is called.
func failArchive(t *testing.T, d *simdisk.Disk) (mend func()) {
	const away = "/unmounted"
	must(t, disk.MkdirAll(d, nodetest.Archive))
	d.SetHook(func(op, path string) error {
		isTheMount := op == "rename" && path == nodetest.Archive
		if strings.HasPrefix(path, nodetest.Archive) && !isTheMount {
			return syscall.EIO
		}
		return nil
	})
	must(t, d.Rename(nodetest.Archive, away))
	return func() {
		must(t, d.Rename(away, nodetest.Archive))
		d.SetHook(nil)
	}
}
