package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/pgtest"
)

const (
	stacksPerSleeper = 20
	// cohortSize is how many accounts are created together. They get their stacks in turn, so one account's item
	// ids lie this far apart.
	cohortSize = 20_000
	wakeCount  = 5000
)

func sleeperID(i int) string { return fmt.Sprintf("player-%07d", i) }

// hibernate measures what a sleeper costs in memory and on disk, and how long it takes to read or wake one.
func (b *bench) hibernate() error {
	db, err := b.startPostgres(sinkSettings...)
	if err != nil {
		return err
	}
	defer db.Close()
	archive := b.newDir()
	defer os.RemoveAll(archive)
	s := b.binaries.NewServer(b.newDir(), "--postgres", db.URL(), "--archive", archive, "--hibernate-after", "0")
	defer os.RemoveAll(s.Dir)
	defer s.Kill()
	c := harness.Connect(s)
	defer c.Close()
	if err := s.Start(); err != nil {
		return err
	}

	empty := memory(s, "VmRSS")
	// The first tenth fills the caches, whose size is fixed. What the rest adds is what an account costs.
	tenth := b.sleepers / 10
	few, err := b.addSleepersAndRestart(s, c, db, 0, tenth)
	if err != nil {
		return err
	}
	all, err := b.addSleepersAndRestart(s, c, db, tenth, b.sleepers)
	if err != nil {
		return err
	}
	blobs, err := db.Query(
		"SELECT round(avg(length(blob))) || ' B mean, ' || max(length(blob)) || ' B most' FROM worldd_vault.blobs")
	if err != nil {
		return err
	}

	header("Hibernated accounts", b.sleepers)
	row("Blob", blobs)
	row("Resident after a restart: empty, with a tenth, with all",
		fmt.Sprintf("%d MB, %d MB, %d MB", empty/1e6, few.resident/1e6, all.resident/1e6))
	row("For each account, above the empty world", fmt.Sprint((all.resident-empty)/int64(b.sleepers), " B"))
	row("For each further account", fmt.Sprint((all.resident-few.resident)/int64(b.sleepers-tenth), " B"))
	row("Resident while making them: most, and at the end", fmt.Sprintf("%d MB, %d MB", all.peak/1e6, all.last/1e6))
	row("Checkpoint, for each account", fmt.Sprint(newestCheckpointBytes(s.Dir)/int64(b.sleepers), " B"))
	row("Start to /readyz", all.start.Round(time.Millisecond))

	if err := b.wake(c, db); err != nil {
		return err
	}
	if err := b.timeQueries(db, sleeperQueries); err != nil {
		return err
	}
	return b.timeVerify(s, db)
}

// footprint is what a number of sleepers cost a server.
type footprint struct {
	peak, last int64 // resident bytes before the restart: the most, and the final figure
	resident   int64 // bytes after the restart
	start      time.Duration
}

// addSleepersAndRestart adds the sleepers numbered from up to to, waits until they are in Postgres, and restarts the
// server from a checkpoint.
func (b *bench) addSleepersAndRestart(
	s *harness.Server, c *client.Client, db *pgtest.Server, from, to int,
) (f footprint, err error) {
	for first := from; first < to; first += cohortSize {
		if err := b.addCohort(s, c, first, min(cohortSize, to-first)); err != nil {
			return f, err
		}
	}
	allInPostgres := func(status client.Status) bool { return status.Accounts.InPostgres == int64(to) }
	if err := b.awaitSinkAnd(c, db, allInPostgres); err != nil {
		return f, err
	}
	if _, err := b.binaries.Ctl("checkpoint", "--data", s.Dir); err != nil {
		return f, err
	}

	f.peak = memory(s, "VmHWM")
	f.last = memory(s, "VmRSS")
	s.Kill()
	began := time.Now()
	err = s.Start()
	f.start = time.Since(began)
	time.Sleep(10 * time.Second) // the filter of cold keys is built meanwhile
	f.resident = memory(s, "VmRSS")
	return f, err
}

// addCohort creates count accounts, numbered from first, and hibernates them.
func (b *bench) addCohort(s *harness.Server, c *client.Client, first, count int) error {
	rng := rand.New(rand.NewPCG(uint64(first), 0))
	var ops []client.Op
	ids := make([]string, count)
	for i := range ids {
		ids[i] = sleeperID(first + i)
		ops = append(ops,
			client.CreateAccount{Account: ids[i]},
			client.Mint{To: ids[i], Currency: "gold", Amount: 1 + rng.Int64N(1_000_000)},
			client.Mint{To: ids[i], Currency: "gems", Amount: 1 + rng.Int64N(10_000)},
			client.PutDoc{Account: ids[i], Name: "level", Value: 1 + rng.IntN(99)})
		pity := fmt.Sprintf(`{"standard":%d,"event":%d,"weapon":%d,"novice":%d}`,
			rng.IntN(90), rng.IntN(90), rng.IntN(90), rng.IntN(90))
		ops = append(ops, client.PutDoc{Account: ids[i], Name: "pity", Value: json.RawMessage(pity)})
	}
	for stack := range stacksPerSleeper {
		asset := [...]struct {
			kind string
			full int64
		}{{"sword", 1}, {"shield", 1}, {"potion", 20}, {"ore", 100}}[stack%4]
		for _, id := range ids {
			ops = append(ops, client.CreateItem{To: id, Kind: asset.kind, Quantity: &asset.full})
		}
	}

	// The transactions go one at a time, since each depends on those before it.
	for group := range slices.Chunk(ops, 1000) {
		if _, err := c.Do(b.ctx, client.Tx{Reason: "import", Ops: group}); err != nil {
			return err
		}
	}
	_, err := b.binaries.Ctl(append([]string{"hibernate", "--data", s.Dir}, ids...)...)
	if (first/cohortSize+1)%10 == 0 {
		note("%d accounts are hibernated", first+count)
	}
	return err
}

// wake times reads of random sleepers and payments to others, one at a time, and a second payment to each account
// that woke.
func (b *bench) wake(c *client.Client, db *pgtest.Server) error {
	count := min(wakeCount, b.sleepers/2)
	order := rand.New(rand.NewPCG(1, 1)).Perm(b.sleepers)
	pay := func(i int) error {
		mint := client.Mint{To: sleeperID(order[i]), Currency: "gold", Amount: 1}
		_, err := c.Do(b.ctx, client.Tx{Ops: []client.Op{mint}})
		return err
	}
	read := func(i int) error {
		a, err := c.Account(b.ctx, sleeperID(order[count+i]))
		if err == nil && len(a.Items) != stacksPerSleeper {
			err = fmt.Errorf("a sleeper reads as %+v", a)
		}
		return err
	}

	steps := []struct {
		name string
		call func(int) error
	}{
		{"A read from Postgres", read},
		{"A payment that wakes from Postgres", pay},
		{"The same payment, awake", pay},
	}
	for _, step := range steps {
		times := make([]time.Duration, count)
		for i := range times {
			began := time.Now()
			if err := step.call(i); err != nil {
				return err
			}
			times[i] = time.Since(began)
		}
		row(step.name, fmt.Sprintf("p50 %s, p99 %s", millis(percentile(times, 50)), millis(percentile(times, 99))))
	}

	status, err := c.Status(b.ctx)
	if err != nil {
		return err
	}
	if status.Accounts.Awake != int64(count) {
		return fmt.Errorf("%d were paid, and %d are awake", count, status.Accounts.Awake)
	}
	return b.awaitSink(c, db)
}

var sleeperQueries = []query{
	{"The ten richest", "SELECT * FROM worldd.richest_holders WHERE currency = 'gold' ORDER BY amount DESC LIMIT 10"},
	{
		"A leaderboard, with no index of its own",
		"SELECT * FROM worldd.leaderboard WHERE document = 'pity' AND field = 'event' ORDER BY score DESC LIMIT 100",
	},
	{"An item's provenance", "SELECT * FROM worldd.provenance(12345)"},
	{"An account's items", "SELECT * FROM worldd.items WHERE account = 'player-0000123'"},
}

// timeVerify kills the server, and times worldctl verify on its directory and its vault.
func (b *bench) timeVerify(s *harness.Server, db *pgtest.Server) error {
	s.Kill()
	began := time.Now()
	_, err := b.binaries.Ctl("verify", "--data", s.Dir, "--postgres", db.URL())
	row("worldctl verify, with the vault", time.Since(began).Round(time.Second))
	return err
}

func newestCheckpointBytes(dir string) (total int64) {
	all, _ := filepath.Glob(filepath.Join(dir, "checkpoints", "*"))
	_ = filepath.Walk(all[len(all)-1], func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			total += info.Size()
		}
		return err
	})
	return total
}
