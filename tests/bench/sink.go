package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/pgtest"
)

const (
	sinkRate = 10_000                // tx/s
	sinkTick = 10 * time.Millisecond // between two calls
	lagPoll  = 20 * time.Millisecond // between two queries for the ledger's last seq
)

// sinkSettings change only sizes. PostgreSQL syncs as it does by default.
var sinkSettings = []string{"shared_buffers=2GB", "max_wal_size=16GB"}

// traffic is a kind of transaction, and the query for the last seq of that kind in SQL.
type traffic struct {
	next    func(*rand.Rand) client.Tx
	lastSeq string
}

var transferTraffic = traffic{workload{}.transfer, "SELECT max(seq) FROM worldd.ledger"}

// sink measures the sink with transfers, and then with the rows of a table.
func (b *bench) sink() error {
	if b.wants("ledger") {
		if err := b.sinkLedger(); err != nil {
			return err
		}
		fmt.Println()
	}
	if b.wants("rows") {
		return b.sinkRows()
	}
	return nil
}

// sinkLedger measures how far SQL lags behind a steady load, how fast the sink catches up, and how long queries of a
// large ledger take.
func (b *bench) sinkLedger() error {
	db, err := b.startPostgres(sinkSettings...)
	if err != nil {
		return err
	}
	defer db.Close()
	s := b.binaries.NewServer(b.newDir(), "--postgres", db.URL())
	defer os.RemoveAll(s.Dir)
	defer s.Kill()
	c := harness.Connect(s)
	defer c.Close()
	if err := s.Start(); err != nil {
		return err
	}
	if err := populate(b.ctx, c, 0); err != nil {
		return err
	}
	if err := b.awaitSink(c, db); err != nil {
		return err
	}
	header("Ledger", "tx/s", "Lag p50", "Lag p99", "Most lag", "Call p50", "Call p99")
	if err := cmp.Or(b.pace("empty", c, db), b.awaitSink(c, db)); err != nil {
		return err
	}

	// The backlog is made with the sink off, which also shows how long the calls take without it.
	flags := s.Flags
	s.Kill()
	s.Flags = nil
	if s.Start() != nil {
		return errors.New(s.Log())
	}
	if err := cmp.Or(b.pace("no sink", c, nil), transfers(b.ctx, c, b.ledgerRows)); err != nil {
		return err
	}

	s.Kill()
	s.Flags = flags
	backlog := b.ledgerRows + int(b.duration.Seconds())*sinkRate
	began := time.Now()
	if err := cmp.Or(s.Start(), b.awaitSink(c, db)); err != nil {
		return err
	}
	catchUp := float64(backlog) / time.Since(began).Seconds()
	if err := cmp.Or(b.pace(fmt.Sprint("over ", b.ledgerRows, " rows"), c, db), b.awaitSink(c, db)); err != nil {
		return err
	}

	size, err := db.Query("SELECT count(*) || ' rows, ' || pg_total_relation_size('worldd.ledger') / count(*) || " +
		"' B each with the indexes' FROM worldd.ledger")
	if err != nil {
		return err
	}
	fmt.Println()
	header("Ledger", size)
	row("Catching up", fmt.Sprintf("%.0f tx/s", catchUp))
	return b.timeQueries(db, ledgerQueries)
}

var ledgerQueries = []query{
	{"Sources and sinks", "SELECT * FROM worldd.sources_and_sinks WHERE currency = 'gems'"},
	{"Money supply", "SELECT * FROM worldd.money_supply WHERE currency = 'gems'"},
	{
		"One player's statement",
		"SELECT * FROM worldd.ledger WHERE from_account = 'player-000123' OR to_account = 'player-000123' " +
			"ORDER BY seq DESC LIMIT 50",
	},
	{
		"The last second's transfers",
		"SELECT count(*) FROM worldd.ledger WHERE at > (SELECT at - interval '1s' FROM worldd.sink)",
	},
	{"One transaction, by tx_seq", "SELECT * FROM worldd.ledger WHERE tx_seq = 250000"},
	{"Reconciling one account", "SELECT * FROM worldd.reconciliation WHERE account = 'player-000123'"},
	// A difference makes this query fail, by a division by zero.
	{"Reconciling all", "SELECT 1 / (count(*) = 0)::int FROM worldd.reconciliation WHERE difference <> 0"},
}

// awaitSink waits until the sink has everything that the server has committed.
func (b *bench) awaitSink(c *client.Client, db *pgtest.Server) error {
	return b.awaitSinkAnd(c, db, func(client.Status) bool { return true })
}

// awaitSinkAnd is awaitSink that also waits until the server's status satisfies done.
func (b *bench) awaitSinkAnd(c *client.Client, db *pgtest.Server, done func(client.Status) bool) error {
	for {
		status, err := c.Status(b.ctx)
		if err != nil {
			return err
		}
		seq, _ := db.Query("SELECT seq FROM worldd.sink") // the table may not exist yet
		if done(status) && seq == strconv.FormatUint(status.Seq, 10) {
			return nil
		}
		time.Sleep(200 * time.Millisecond)
	}
}

// moment is a seq, and when it was acknowledged or seen in SQL.
type moment struct {
	seq uint64
	at  time.Time
}

// pace prints the row of paceAt for sinkRate.
func (b *bench) pace(name string, c *client.Client, db *pgtest.Server) error {
	cells, err := b.paceAt(transferTraffic, sinkRate, c, db)
	if err == nil {
		row(append([]any{name}, cells...)...)
	}
	return err
}

// paceAt sends transactions at a fixed rate, however long the answers take, and returns the cells of a row: the rate
// achieved, the lag and the calls' latency. Lag runs from an answer until a query sees its seq. With a nil db, lag is
// not measured.
func (b *bench) paceAt(load traffic, perSecond int, c *client.Client, db *pgtest.Server) ([]any, error) {
	perCall := perSecond / int(time.Second/sinkTick)
	ticks := int(b.duration / sinkTick)
	acked := make([]moment, ticks)
	calls := make([]time.Duration, ticks)
	errs := make([]error, ticks+1) // the last is the watcher's
	var seen []moment
	var callers, watcher sync.WaitGroup
	last := make(chan uint64, 1)
	if db != nil {
		watcher.Go(func() { seen, errs[ticks] = b.watch(db, load.lastSeq, last) })
	}

	began := time.Now()
	for i := range ticks {
		due := began.Add(time.Duration(i) * sinkTick)
		time.Sleep(time.Until(due))
		callers.Go(func() {
			rng := rand.New(rand.NewPCG(rand.Uint64(), 0))
			txs := make([]client.Tx, perCall)
			for j := range txs {
				txs[j] = load.next(rng)
			}
			outcomes := c.DoBatch(b.ctx, txs)
			acked[i] = moment{outcomes[len(txs)-1].Seq, time.Now()}
			calls[i] = time.Since(due)
			errs[i] = firstError(outcomes)
		})
	}
	callers.Wait()
	rate := float64(ticks*perCall) / time.Since(began).Seconds()
	last <- slices.MaxFunc(acked, func(a, b moment) int { return cmp.Compare(a.seq, b.seq) }).seq
	watcher.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}

	lag := []any{"", "", ""}
	if db != nil {
		lags := make([]time.Duration, ticks)
		for i, a := range acked {
			j, _ := slices.BinarySearchFunc(seen, a.seq, func(m moment, seq uint64) int {
				return cmp.Compare(m.seq, seq)
			})
			lags[i] = seen[j].at.Sub(a.at).Round(time.Millisecond)
		}
		lag = []any{percentile(lags, 50), percentile(lags, 99), percentile(lags, 100)}
	}
	latency := []any{millis(percentile(calls, 50)), millis(percentile(calls, 99))}
	return slices.Concat([]any{fmt.Sprintf("%.0f", rate)}, lag, latency), nil
}

// watch polls a query for a seq, and records when each was seen. It stops on reaching the seq that is sent on last.
func (b *bench) watch(db *pgtest.Server, query string, last chan uint64) (seen []moment, err error) {
	conn, err := pgx.Connect(b.ctx, db.URL())
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close(b.ctx) }()
	var seq uint64
	goal := uint64(1 << 63) // out of reach until the real goal arrives
	for seq < goal && err == nil {
		err = conn.QueryRow(b.ctx, query).Scan(&seq)
		seen = append(seen, moment{seq, time.Now()})
		if len(last) > 0 {
			goal = <-last
		}
		time.Sleep(lagPoll)
	}
	return seen, err
}

type query struct{ name, sql string }

// timeQueries reports each query's median time, once the tables are as autovacuum would leave them.
func (b *bench) timeQueries(db *pgtest.Server, queries []query) error {
	_, err := db.Query("VACUUM ANALYZE")
	for _, q := range queries {
		times := make([]time.Duration, b.runs)
		for i := 0; i < len(times) && err == nil; i++ {
			began := time.Now()
			_, err = db.Query(q.sql)
			times[i] = time.Since(began)
		}
		if err != nil {
			return err
		}
		row(q.name, percentile(times, 50).Round(time.Millisecond))
	}
	return nil
}
