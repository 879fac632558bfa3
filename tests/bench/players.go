package main

import (
	"fmt"
	"time"

	"github.com/worlddb/worldd/internal/ctl/bots"
)

// playRows prints a table with a row for each of the fleets.
func (b *bench) playRows(configs ...bots.Config) error {
	header("Bots", "Loss", "In sight", "B/s down", "Packets/s", "Tick p50", "Tick p99", "Server CPU a tick",
		"Delay p99", "Error p99, near / far", "Missing", "Reconnects", "Slowed", "Bots' CPU")
	for _, config := range configs {
		if !b.wants(config.Count) {
			continue
		}
		var runs, dispersed []playStats
		for run := range b.runs {
			config.Prefix = "bot-"
			config.Seed = uint64(run)
			err := b.withFleet(config, func(f fleetRun) error {
				if err := f.growAndWarmUp(config.Count); err != nil {
					return err
				}
				p, err := f.play(b.duration)
				runs = append(runs, p)
				if err != nil || config.Scenario != "crowd" || config.Count < 1000 {
					return err
				}

				// A large crowd is measured again after it has had time to disperse.
				f.Disperse()
				if _, err := f.play(5 * time.Second); err != nil {
					return err
				}
				p, err = f.play(5 * time.Second)
				dispersed = append(dispersed, p)
				return err
			})
			if err != nil {
				return err
			}
		}
		playRow(config.Count, config.Loss, runs)
		if dispersed != nil {
			playRow("5 s after they run apart", config.Loss, dispersed)
		}
	}
	return nil
}

// playRow prints one row of playRows' table.
func playRow(name any, loss float64, runs []playStats) {
	number := func(format string, of func(playStats) float64) string { return fmt.Sprintf(format, median(runs, of)) }
	quantile := func(name string, q float64) string {
		took := median(runs, func(p playStats) time.Duration { return p.quantile(name, q) })
		return fmt.Sprintf("%.1f ms", 1000*took.Seconds())
	}
	perBotSecond := func(metric string) func(playStats) float64 {
		return func(p playStats) float64 { return p.increase(metric) / p.Seconds / float64(p.Bots) }
	}
	cpuMillisPerTick := func(p playStats) float64 {
		return 1000 * p.increase("process_cpu_seconds_total") / p.increase("worldd_tick")
	}
	nearError := number("%.2f", func(p playStats) float64 { return p.NearErrorMetres })
	farError := number("%.2f m", func(p playStats) float64 { return p.FarErrorMetres })

	var missing, looks, reconnects int
	var slowed float64
	for _, p := range runs {
		missing += p.Missing
		looks += p.Looks
		reconnects += p.Reconnects
		slowed = max(slowed, p.after["worldd_updates_slowed"])
	}

	row(name,
		percent(loss),
		number("%.0f", func(p playStats) float64 { return p.InSight }),
		number("%.0f", perBotSecond(`worldd_player_bytes_total{direction="out"}`)),
		number("%.1f", perBotSecond("worldd_player_packets_sent_total")),
		quantile("worldd_tick_to_sent_seconds", 0.5),
		quantile("worldd_tick_to_sent_seconds", 0.99),
		number("%.1f ms", cpuMillisPerTick),
		quantile("worldd_update_delay_seconds", 0.99),
		nearError+" / "+farError,
		fmt.Sprintf("%d in %d looks", missing, looks),
		reconnects,
		slowed,
		percent(median(runs, playStats.botsCores)))
}

func (b *bench) field() error { return b.playRows(bots.Config{Scenario: "field", Count: 2000}) }

func (b *bench) wander() error {
	return b.playRows(
		bots.Config{Scenario: "wander", Count: 2000},
		bots.Config{Scenario: "wander", Count: 2000, Loss: 0.2})
}

func (b *bench) crowd() error {
	return b.playRows(bots.Config{Scenario: "crowd", Count: 300}, bots.Config{Scenario: "crowd", Count: 1000})
}

// idle measures the cost of connections that do nothing. The memory of each is the difference between half of them
// and all of them.
func (b *bench) idle() error {
	const count, resident = 10_000, "process_resident_memory_bytes"
	var runs []playStats
	var bytesEach []float64
	for run := range b.runs {
		err := b.withFleet(fleetConfig("idle", count, run), func(f fleetRun) error {
			playWith := func(connections int) (playStats, error) {
				if err := f.growAndWarmUp(connections); err != nil {
					return playStats{}, err
				}
				return f.play(b.duration)
			}
			half, err := playWith(count / 2)
			if err != nil {
				return err
			}
			all, err := playWith(count)
			runs = append(runs, all)
			bytesEach = append(bytesEach, (all.after[resident]-half.after[resident])/(count/2))
			return err
		})
		if err != nil {
			return err
		}
	}
	header("Connections", "In sight", "Memory each", "B/s down", "Server CPU", "Bots' CPU")
	row(count,
		median(runs, func(p playStats) float64 { return p.InSight }),
		fmt.Sprintf("%.1f KB", percentile(bytesEach, 50)/1000),
		median(runs, func(p playStats) float64 { return p.BytesDown }),
		percent(median(runs, playStats.serverCores)),
		percent(median(runs, playStats.botsCores)))
	return nil
}
