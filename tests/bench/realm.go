package main

import (
	"os"
	"os/exec"
	"time"

	"github.com/worlddb/worldd/internal/ctl/bots"
)

// countCommands returns how many commands the bots have had answered, including refused ones.
func countCommands(d bots.Outcomes) (sum int) {
	for _, counts := range []map[string]int{d.Done, d.Refused} {
		for _, n := range counts {
			sum += n
		}
	}
	return sum
}

// game has bots play the stock game.
func (b *bench) game() error {
	header("Bots", "In sight", "Commands/s", "B/s down", "Rules p99", "Tick p50", "Tick p99", "Server CPU", "Bots' CPU")
	for _, count := range []int{100, 1000} {
		if !b.wants(count) {
			continue
		}
		var runs []playStats
		var rates []float64
		for run := range b.runs {
			err := b.withFleet(fleetConfig("game", count, run), func(f fleetRun) error {
				if err := f.growAndWarmUp(count); err != nil {
					return err
				}
				before := countCommands(f.Outcomes())
				p, err := f.play(b.duration)
				runs = append(runs, p)
				rates = append(rates, float64(countCommands(f.Outcomes())-before)/p.Seconds)
				return err
			})
			if err != nil {
				return err
			}
		}
		quantile := func(name string, q float64) string {
			return millis(median(runs, func(p playStats) time.Duration { return p.quantile(name, q) }))
		}
		row(count,
			median(runs, func(p playStats) float64 { return p.InSight }),
			int(percentile(rates, 50)),
			int(median(runs, func(p playStats) float64 { return p.BytesDown })),
			quantile("worldd_tick_seconds", 0.99),
			quantile("worldd_tick_to_sent_seconds", 0.5),
			quantile("worldd_tick_to_sent_seconds", 0.99),
			percent(median(runs, playStats.serverCores)),
			percent(median(runs, playStats.botsCores)))
	}
	return nil
}

// frames runs the benchmark of the stock game's web page, in Chromium.
func (b *bench) frames() error {
	cmd := exec.CommandContext(b.ctx, "node", "test/frames.js")
	cmd.Dir = "realm/page"
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	return cmd.Run()
}
