package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/pgtest"
)

const (
	sinkRate = 10_000 // tx/s
	sinkTick = 10 * time.Millisecond
	lagPoll  = 20 * time.Millisecond
)

func (b *bench) sink() error {
	p, err := b.startPostgres(sinkSettings...)
	if err != nil {
		return err
	}
	defer p.Close()
	s := b.binaries.NewServer(b.newDir(), "--postgres", p.URL())
	defer os.RemoveAll(s.Dir)
	defer s.Kill()
	c := harness.Connect(s)
	defer c.Close()
	caughtUp := func() error { return b.await(c, p, func(client.Status) bool { return true }) }
	if err := s.Start(); err != nil {
		return err
	}
	if err := cmp.Or(populate(b.ctx, c, 0), caughtUp()); err != nil {
		return err
	}
	header("Ledger", "tx/s", "Lag p50", "Lag p99", "Most lag", "Call p50", "Call p99")
	if err := cmp.Or(b.pace("empty", c, p), caughtUp()); err != nil {
		return err
	}

	// The backlog is made with the sink off, which also shows what the calls take without it.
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
	if err := cmp.Or(s.Start(), caughtUp()); err != nil {
		return err
	}
	catchUp := float64(backlog) / time.Since(began).Seconds()
	if err := cmp.Or(b.pace(fmt.Sprint("over ", b.ledgerRows, " rows"), c, p), caughtUp()); err != nil {
		return err
	}
	size, err := p.Query("SELECT count(*) || ' rows, ' || pg_total_relation_size('worldd.ledger') / count(*) || ' B each with the indexes' FROM worldd.ledger")
	if err != nil {
		return err
	}
	fmt.Println()
	header("Ledger", size)
	row("Catching up", fmt.Sprintf("%.0f tx/s", catchUp))
	return b.timeQueries(p, []query{
		{"Sources and sinks", "SELECT * FROM worldd.sources_and_sinks WHERE currency = 'gems'"},
		{"Money supply", "SELECT * FROM worldd.money_supply WHERE currency = 'gems'"},
		{"One player's statement", "SELECT * FROM worldd.ledger WHERE from_account = 'player-000123' OR to_account = 'player-000123' ORDER BY seq DESC LIMIT 50"},
		{"The last second's transfers", "SELECT count(*) FROM worldd.ledger WHERE at > (SELECT at - interval '1s' FROM worldd.sink)"},
		{"One transaction, by tx_seq", "SELECT * FROM worldd.ledger WHERE tx_seq = 250000"},
		{"Reconciling one account", "SELECT * FROM worldd.reconciliation WHERE account = 'player-000123'"},
		{"Reconciling all", "SELECT 1 / (count(*) = 0)::int FROM worldd.reconciliation WHERE difference <> 0"},
	})
}

// moment is a seq, and when it was acknowledged or seen in SQL.
type moment struct {
	seq uint64
	at  time.Time
}

func (b *bench) pace(name string, c *client.Client, p *pgtest.Server) error {
	cells, err := b.paceAt(sinkRate, c, p)
	if err == nil {
		row(append([]any{name}, cells...)...)
	}
	return err
}

// paceAt makes transfers at a rate, whatever the answers take. Lag runs from an answer until a query sees its seq.
func (b *bench) paceAt(perSecond int, c *client.Client, p *pgtest.Server) ([]any, error) {
	inCall := perSecond / int(time.Second/sinkTick)
	ticks := int(b.duration / sinkTick)
	acked := make([]moment, ticks)
	calls := make([]time.Duration, ticks)
	errs := make([]error, ticks+1)
	var seen []moment
	var callers, watcher sync.WaitGroup
	last := make(chan uint64, 1)
	if p != nil {
		watcher.Go(func() { seen, errs[ticks] = b.watch(p, last) })
	}
	began := time.Now()
	for i := range ticks {
		due := began.Add(time.Duration(i) * sinkTick)
		time.Sleep(time.Until(due))
		callers.Go(func() {
			rng := rand.New(rand.NewPCG(rand.Uint64(), 0))
			txs := make([]client.Tx, inCall)
			for j := range txs {
				txs[j] = workload{}.transfer(rng)
			}
			outcomes := c.DoBatch(b.ctx, txs)
			acked[i] = moment{outcomes[len(txs)-1].Seq, time.Now()}
			calls[i] = time.Since(due)
			errs[i] = firstError(outcomes)
		})
	}
	callers.Wait()
	rate := float64(ticks*inCall) / time.Since(began).Seconds()
	last <- slices.MaxFunc(acked, func(a, b moment) int { return cmp.Compare(a.seq, b.seq) }).seq
	watcher.Wait()
	if cmp.Or(errs...) != nil {
		return nil, cmp.Or(errs...)
	}
	lag := []any{"", "", ""}
	if p != nil {
		lags := make([]time.Duration, ticks)
		for i, a := range acked {
			j, _ := slices.BinarySearchFunc(seen, a.seq, func(m moment, seq uint64) int { return cmp.Compare(m.seq, seq) })
			lags[i] = seen[j].at.Sub(a.at).Round(time.Millisecond)
		}
		lag = []any{percentile(lags, 50), percentile(lags, 99), percentile(lags, 100)}
	}
	return slices.Concat([]any{fmt.Sprintf("%.0f", rate)}, lag, []any{millis(percentile(calls, 50)), millis(percentile(calls, 99))}), nil
}

// watch notes the ledger's last seq, until that has reached the one that it is sent.
func (b *bench) watch(p *pgtest.Server, last chan uint64) (seen []moment, err error) {
	conn, err := pgx.Connect(b.ctx, p.URL())
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close(b.ctx) }()
	for seq, goal := uint64(0), uint64(1<<63); seq < goal && err == nil; time.Sleep(lagPoll) {
		err = conn.QueryRow(b.ctx, "SELECT max(seq) FROM worldd.ledger").Scan(&seq)
		seen = append(seen, moment{seq, time.Now()})
		if len(last) > 0 {
			goal = <-last
		}
	}
	return seen, err
}

type query struct{ name, sql string }

// timeQueries reports each query's median time, once the tables are as autovacuum would leave them.
func (b *bench) timeQueries(p *pgtest.Server, queries []query) error {
	_, err := p.Query("VACUUM ANALYZE")
	for _, q := range queries {
		times := make([]time.Duration, b.runs)
		for i := 0; i < len(times) && err == nil; i++ {
			began := time.Now()
			_, err = p.Query(q.sql)
			times[i] = time.Since(began)
		}
		if err != nil {
			return err
		}
		row(q.name, percentile(times, 50).Round(time.Millisecond))
	}
	return nil
}
