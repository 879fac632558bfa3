package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/ctl/bots"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/world"
)

// warmUp lets the logins' traffic pass.
const warmUp = 3 * time.Second

// fleetBytes is the heap at which the bots' garbage is collected.
const fleetBytes = 4 << 30

// scrape is a server's metrics, by name and labels.
type scrape map[string]float64

func fetch(s *harness.Server, path string, read func(*http.Response) error) error {
	req, _ := http.NewRequest("GET", s.URL()+path, nil)
	req.Header.Set("Authorization", "Bearer "+harness.Token)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return read(resp)
}

func takeScrape(s *harness.Server) (scrape, error) {
	all := scrape{}
	return all, fetch(s, "/metrics", func(resp *http.Response) error {
		lines := bufio.NewScanner(resp.Body)
		for lines.Scan() {
			if at := strings.LastIndexByte(lines.Text(), ' '); at > 0 {
				all[lines.Text()[:at]], _ = strconv.ParseFloat(lines.Text()[at+1:], 64)
			}
		}
		return lines.Err()
	})
}

// quantile returns that of a histogram's growth since an earlier scrape, interpolated within its bucket.
func (s scrape) quantile(since scrape, name string, q float64) time.Duration {
	counts := map[float64]float64{}
	for key, value := range s {
		if bound, is := strings.CutPrefix(key, name+`_bucket{le="`); is {
			upper, _ := strconv.ParseFloat(strings.TrimSuffix(bound, `"}`), 64)
			counts[upper] = value - since[key]
		}
	}
	var lower, below float64
	for _, upper := range slices.Sorted(maps.Keys(counts)) {
		if wanted := q * counts[math.Inf(1)]; counts[upper] >= wanted && wanted > 0 {
			return time.Duration(1e9 * min(lower+(upper-lower)*(wanted-below)/(counts[upper]-below), 10))
		}
		lower = upper
		below = counts[upper]
	}
	return 0
}

// played is a stretch of a scenario.
type played struct {
	bots.Report
	before, after scrape
	botsCPU       time.Duration
}

func (p played) grown(name string) float64 { return p.after[name] - p.before[name] }

func (p played) quantile(name string, q float64) time.Duration {
	return p.after.quantile(p.before, name, q)
}

func (p played) serverCores() float64 { return p.grown("process_cpu_seconds_total") / p.Seconds }

// arena is a new server, and a fleet for it.
type arena struct {
	*bench
	*bots.Fleet
	server  *harness.Server
	service *client.Client
}

func (a arena) play(d time.Duration) (p played, err error) {
	ctx, cancel := context.WithTimeout(a.ctx, d)
	defer cancel()
	p.before, err = takeScrape(a.server)
	began := ownCPU()
	profiled := a.profile(a.server, d)
	p.Report = a.Play(ctx)
	p.botsCPU = ownCPU() - began
	profiled()
	after, afterErr := takeScrape(a.server)
	p.after = after
	err = cmp.Or(err, afterErr, a.ctx.Err())
	if len(p.Ended) > 0 {
		err = fmt.Errorf("sessions have ended: %v", p.Ended)
	}
	return p, err
}

// withFleet audits the world afterwards.
func (b *bench) withFleet(config bots.Config, run func(arena) error, flags ...string) error {
	// Thousands of clients in one heap make a collection take a core for a second, which no real player's does.
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(fleetBytes))
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	runtime.GC()
	server := b.binaries.NewServer(b.newDir(), flags...)
	defer os.RemoveAll(server.Dir)
	if config.Scenario != "game" {
		server.Flags = []string{"--world", harness.Field()}
	}
	if err := server.Start(); err != nil {
		return err
	}
	defer server.Kill()
	var catalog world.Catalog
	if err := fetch(server, "/v1/catalog", func(resp *http.Response) error { return json.NewDecoder(resp.Body).Decode(&catalog) }); err != nil {
		return err
	}
	service := harness.Connect(server)
	defer service.Close()
	fleet, err := bots.New(service, catalog, config)
	if err != nil {
		return err
	}
	err = run(arena{b, fleet, server, service})
	fleet.Close()
	err = errors.Join(err, server.End(syscall.SIGTERM))
	if err == nil {
		_, err = b.binaries.Ctl("verify", "--data", server.Dir)
	}
	return err
}

func median[T cmp.Ordered](runs []played, of func(played) T) T {
	var values []T
	for _, p := range runs {
		values = append(values, of(p))
	}
	return percentile(values, 50)
}

func (b *bench) playRows(configs ...bots.Config) error {
	header("Bots", "Loss", "In sight", "B/s down", "Packets/s", "Tick p50", "Tick p99", "Server CPU a tick", "Delay p99", "Error p99, near / far", "Missing", "Reconnects", "Slowed", "Bots' CPU")
	for _, config := range configs {
		if !b.wants(config.Count) {
			continue
		}
		var runs, dispersed []played
		for run := range b.runs {
			config.Prefix = "bot-"
			config.Seed = uint64(run)
			err := b.withFleet(config, func(a arena) (err error) {
				stretch := func(d time.Duration) (p played) {
					if err == nil {
						p, err = a.play(d)
					}
					return p
				}
				err = a.Grow(b.ctx, config.Count)
				stretch(warmUp)
				runs = append(runs, stretch(b.duration))
				if config.Scenario == "crowd" && config.Count >= 1000 {
					a.Disperse()
					stretch(5 * time.Second)
					dispersed = append(dispersed, stretch(5*time.Second))
				}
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

func playRow(name any, loss float64, runs []played) {
	number := func(format string, of func(played) float64) string { return fmt.Sprintf(format, median(runs, of)) }
	quantile := func(name string, q float64) string {
		return fmt.Sprintf("%.1f ms", 1000*median(runs, func(p played) time.Duration { return p.quantile(name, q) }).Seconds())
	}
	missing := 0
	looks := 0
	reconnects := 0
	slowed := 0.0
	for _, p := range runs {
		missing = missing + p.Missing
		looks = looks + p.Looks
		reconnects = reconnects + p.Reconnects
		slowed = max(slowed, p.after["worldd_updates_slowed"])
	}
	row(name, fmt.Sprintf("%.0f%%", 100*loss), number("%.0f", func(p played) float64 { return p.InSight }),
		number("%.0f", func(p played) float64 {
			return p.grown(`worldd_player_bytes_total{direction="out"}`) / p.Seconds / float64(p.Bots)
		}),
		number("%.1f", func(p played) float64 {
			return p.grown("worldd_player_packets_sent_total") / p.Seconds / float64(p.Bots)
		}),
		quantile("worldd_tick_to_sent_seconds", 0.5), quantile("worldd_tick_to_sent_seconds", 0.99),
		number("%.1f ms", func(p played) float64 { return 1000 * p.grown("process_cpu_seconds_total") / p.grown("worldd_tick") }),
		quantile("worldd_update_delay_seconds", 0.99),
		number("%.2f", func(p played) float64 { return p.NearErrorMetres })+number(" / %.2f m", func(p played) float64 { return p.FarErrorMetres }),
		fmt.Sprintf("%d in %d looks", missing, looks), reconnects, slowed,
		number("%.0f%%", func(p played) float64 { return 100 * p.botsCPU.Seconds() / p.Seconds }))
}

func (b *bench) field() error { return b.playRows(bots.Config{Scenario: "field", Count: 2000}) }

func (b *bench) wander() error {
	return b.playRows(bots.Config{Scenario: "wander", Count: 2000}, bots.Config{Scenario: "wander", Count: 2000, Loss: 0.2})
}

func (b *bench) crowd() error {
	return b.playRows(bots.Config{Scenario: "crowd", Count: 300}, bots.Config{Scenario: "crowd", Count: 1000})
}

func (b *bench) idle() error {
	const count, resident = 10_000, "process_resident_memory_bytes"
	var runs []played
	var each []float64
	for run := range b.runs {
		err := b.withFleet(bots.Config{Scenario: "idle", Count: count, Prefix: "bot-", Seed: uint64(run)}, func(a arena) (err error) {
			var stretches [2]played
			for i := 0; i < len(stretches) && err == nil; i++ {
				err = a.Grow(b.ctx, (i+1)*count/2)
				if err == nil {
					_, err = a.play(warmUp)
				}
				if err == nil {
					stretches[i], err = a.play(b.duration)
				}
			}
			runs = append(runs, stretches[1])
			each = append(each, (stretches[1].after[resident]-stretches[0].after[resident])/(count/2))
			return err
		})
		if err != nil {
			return err
		}
	}
	header("Connections", "In sight", "Memory each", "B/s down", "Server CPU", "Bots' CPU")
	row(count, median(runs, func(p played) float64 { return p.InSight }), fmt.Sprintf("%.1f KB", percentile(each, 50)/1000), median(runs, func(p played) float64 { return p.BytesDown }),
		fmt.Sprintf("%.0f%%", 100*median(runs, played.serverCores)), fmt.Sprintf("%.0f%%", 100*median(runs, func(p played) float64 { return p.botsCPU.Seconds() / p.Seconds })))
	return nil
}
