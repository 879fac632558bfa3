package main

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	launchPlayers = 2000
	launchRate    = 5000 // tx/s
)

// launch measures a server that has players, transactions, the sink and checkpoints all at once.
func (b *bench) launch() error {
	header("Players", "In sight", "Commands/s", "B/s down", "Rules p99", "Sync p99", "Frame p99",
		"Tick p50", "Tick p99", "Checkpoints", "Server CPU", "Load CPU",
		"tx/s", "Lag p50", "Lag p99", "Most lag", "Call p50", "Call p99")
	for _, players := range []int{launchPlayers / 4, launchPlayers / 2, launchPlayers} {
		if !b.wants(players) {
			continue
		}
		var runs []launchResult
		for run := range b.runs {
			result, err := b.launchOnce(players, run)
			if err != nil {
				return err
			}
			runs = append(runs, result)
		}
		slices.SortFunc(runs, func(a, b launchResult) int { return cmp.Compare(a.tickP99, b.tickP99) })
		if runs != nil {
			row(runs[len(runs)/2].cells...)
		}
	}
	return nil
}

// launchResult is one run's row of the table, and the figure by which the median run is chosen.
type launchResult struct {
	tickP99 time.Duration
	cells   []any
}

func (b *bench) launchOnce(players, run int) (result launchResult, err error) {
	db, err := b.startPostgres(sinkSettings...)
	if err != nil {
		return result, err
	}
	defer db.Close()
	err = b.withFleet(fleetConfig("game", players, run), func(f fleetRun) error {
		if err := populate(b.ctx, f.service, 0); err != nil {
			return err
		}
		if err := b.awaitSink(f.service, db); err != nil {
			return err
		}
		if err := f.growAndWarmUp(players); err != nil {
			return err
		}

		var transferCells []any
		var transferErr error
		var pacer sync.WaitGroup
		pacer.Go(func() { transferCells, transferErr = b.paceAt(transferTraffic, launchRate, f.service, db) })
		before := countCommands(f.Outcomes())
		p, err := f.play(b.duration)
		pacer.Wait()

		result.tickP99 = p.quantile("worldd_tick_to_sent_seconds", 0.99)
		playerCells := []any{
			players,
			p.InSight,
			int(float64(countCommands(f.Outcomes())-before) / p.Seconds),
			p.BytesDown,
			millis(p.quantile("worldd_tick_seconds", 0.99)),
			millis(p.quantile("worldd_journal_sync_seconds", 0.99)),
			millis(p.quantile("worldd_frame_seconds", 0.99)),
			millis(p.quantile("worldd_tick_to_sent_seconds", 0.5)),
			millis(result.tickP99),
			p.increase("worldd_checkpoint_pause_seconds_count"),
			fmt.Sprintf("%.2f", p.serverCores()),
			fmt.Sprintf("%.2f", p.botsCores()),
		}
		result.cells = slices.Concat(playerCells, transferCells)
		return cmp.Or(err, transferErr)
	}, "--postgres", db.URL(), "--checkpoint-interval", "10s")
	return result, err
}
