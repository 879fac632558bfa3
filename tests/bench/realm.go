package main

import (
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/worlddb/worldd/internal/ctl/bots"
)

func commands(d bots.Deeds) (sum int) {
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
		var runs []played
		var rates []float64
		for run := range b.runs {
			err := b.withFleet(bots.Config{Scenario: "game", Count: count, Prefix: "bot-", Seed: uint64(run)}, func(a arena) error {
				if err := a.Grow(b.ctx, count); err != nil {
					return err
				} else if _, err := a.play(warmUp); err != nil {
					return err
				}
				before := commands(a.Deeds())
				p, err := a.play(b.duration)
				runs = append(runs, p)
				rates = append(rates, float64(commands(a.Deeds())-before)/p.Seconds)
				return err
			})
			if err != nil {
				return err
			}
		}
		quantile := func(name string, q float64) string {
			return millis(median(runs, func(p played) time.Duration { return p.quantile(name, q) }))
		}
		row(count, median(runs, func(p played) float64 { return p.InSight }), int(percentile(rates, 50)), int(median(runs, func(p played) float64 { return p.BytesDown })),
			quantile("worldd_tick_seconds", 0.99), quantile("worldd_tick_to_sent_seconds", 0.5), quantile("worldd_tick_to_sent_seconds", 0.99),
			fmt.Sprintf("%.0f%%", 100*median(runs, played.serverCores)), fmt.Sprintf("%.0f%%", 100*median(runs, func(p played) float64 { return p.botsCPU.Seconds() / p.Seconds })))
	}
	return nil
}

// frames runs the page's own benchmark, in Chromium.
func (b *bench) frames() error {
	cmd := exec.CommandContext(b.ctx, "node", "test/frames.js")
	cmd.Dir = "realm/page"
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	return cmd.Run()
}
