package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/ctl/bots"
)

const launchPlayers, launchRate = 2000, 5000

// launch has players, transactions, the sink and checkpoints all at once.
func (b *bench) launch() error {
	header("Players", "In sight", "Commands/s", "B/s down", "Rules p99", "Sync p99", "Frame p99", "Tick p50", "Tick p99", "Checkpoints", "Server CPU", "Load CPU",
		"tx/s", "Lag p50", "Lag p99", "Most lag", "Call p50", "Call p99")
	for _, players := range []int{launchPlayers / 4, launchPlayers / 2, launchPlayers} {
		var runs []launched
		for run := 0; run < b.runs && b.wants(players); run++ {
			l, err := b.launchOnce(players, uint64(run))
			if err != nil {
				return err
			}
			runs = append(runs, l)
		}
		slices.SortFunc(runs, func(a, b launched) int { return cmp.Compare(a.p99, b.p99) })
		if runs != nil {
			row(runs[len(runs)/2].cells...)
		}
	}
	return nil
}

type launched struct {
	p99   time.Duration
	cells []any
}

func (b *bench) launchOnce(players int, seed uint64) (l launched, err error) {
	db, err := b.startPostgres(sinkSettings...)
	if err != nil {
		return l, err
	}
	defer db.Close()
	err = b.withFleet(bots.Config{Scenario: "game", Count: players, Prefix: "bot-", Seed: seed}, func(a arena) error {
		err := cmp.Or(populate(b.ctx, a.service, 0), b.await(a.service, db, func(client.Status) bool { return true }), a.Grow(b.ctx, players))
		if err == nil {
			_, err = a.play(warmUp)
		}
		if err != nil {
			return err
		}
		var paced []any
		var paceErr error
		var pacer sync.WaitGroup
		pacer.Go(func() { paced, paceErr = b.paceAt(launchRate, a.service, db) })
		before := commands(a.Deeds())
		p, err := a.play(b.duration)
		pacer.Wait()
		l.p99 = p.quantile("worldd_tick_to_sent_seconds", 0.99)
		l.cells = append([]any{players, p.InSight, int(float64(commands(a.Deeds())-before) / p.Seconds), p.BytesDown, millis(p.quantile("worldd_tick_seconds", 0.99)),
			millis(p.quantile("worldd_journal_sync_seconds", 0.99)), millis(p.quantile("worldd_frame_seconds", 0.99)),
			millis(p.quantile("worldd_tick_to_sent_seconds", 0.5)), millis(l.p99), p.grown("worldd_checkpoint_pause_seconds_count"),
			fmt.Sprintf("%.2f", p.serverCores()), fmt.Sprintf("%.2f", p.botsCPU.Seconds()/p.Seconds)}, paced...)
		return cmp.Or(err, paceErr)
	}, "--postgres", db.URL(), "--checkpoint-interval", "10s")
	return l, err
}

// returnPatience is three times the target.
const returnPatience = 30 * time.Second

// stampede times the players' return after SIGKILL and a start.
func (b *bench) stampede() error {
	header("Players", "SIGKILL to /readyz", "To half back", "To all back", "Back at the end", "Of those, still connected")
	for _, c := range []struct {
		name, scenario string
		acting         bool
	}{{"wandering", "wander", true}, {"standing in the stock game", "game", false}, {"playing the stock game", "game", true}} {
		var runs []returned
		for run := 0; run < b.runs && b.wants(c.name); run++ {
			err := b.withFleet(bots.Config{Scenario: c.scenario, Count: launchPlayers, Prefix: "bot-", Seed: uint64(run)}, func(a arena) error {
				r, err := a.restartUnder(c.acting)
				runs = append(runs, r)
				return err
			})
			if err != nil {
				return err
			}
		}
		slices.SortFunc(runs, func(a, b returned) int { return cmp.Compare(a.all, b.all) })
		if runs != nil {
			r := runs[len(runs)/2]
			row(c.name, r.ready, r.half, r.all, r.count, r.connected)
		}
	}
	return nil
}

type returned struct {
	ready, half, all time.Duration
	count, connected int
}

func (a arena) restartUnder(acting bool) (r returned, err error) {
	if err := a.Grow(a.ctx, launchPlayers); err != nil {
		return r, err
	}
	ctx, stop := context.WithCancel(a.ctx)
	var playing sync.WaitGroup
	defer playing.Wait()
	defer stop()
	if acting {
		playing.Go(func() { a.Play(ctx) })
	}
	time.Sleep(warmUp)
	began := time.Now()
	a.server.Kill()
	err = a.server.Start()
	until := func(count int) time.Duration {
		for ; err == nil && r.count < count && time.Since(began) < returnPatience; r.count, r.connected = a.Returned() {
			time.Sleep(50 * time.Millisecond)
		}
		return time.Since(began).Round(100 * time.Millisecond)
	}
	r.ready = until(0)
	r.half = until(launchPlayers / 2)
	r.all = until(launchPlayers)
	return r, err
}
