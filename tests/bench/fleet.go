package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/ctl/bots"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/world"
)

// warmUp is how long the bots play before a measurement, so that the logins' traffic has passed.
const warmUp = 3 * time.Second

// fleetBytes is the heap size at which the bots' garbage is collected.
const fleetBytes = 4 << 30

// fleetConfig describes a fleet whose seed is the number of the run.
func fleetConfig(scenario string, count, run int) bots.Config {
	return bots.Config{Scenario: scenario, Count: count, Prefix: "bot-", Seed: uint64(run), Unsocial: true}
}

// playStats is what was measured during one interval of play.
type playStats struct {
	bots.Report
	before, after scrape
	botsCPU       time.Duration
}

// increase returns how much a metric rose during the interval.
func (p playStats) increase(name string) float64 { return p.after[name] - p.before[name] }

func (p playStats) quantile(name string, q float64) time.Duration {
	return p.after.quantile(p.before, name, q)
}

func (p playStats) serverCores() float64 { return p.increase("process_cpu_seconds_total") / p.Seconds }

func (p playStats) botsCores() float64 { return p.botsCPU.Seconds() / p.Seconds }

// fleetRun is a new server, and a fleet of bots for it.
type fleetRun struct {
	*bench
	*bots.Fleet
	server  *harness.Server
	service *client.Client
}

// growAndWarmUp connects bots until there are count of them, and has them play through the warm-up.
func (f fleetRun) growAndWarmUp(count int) error {
	if err := f.Grow(f.ctx, count); err != nil {
		return err
	}
	_, err := f.play(warmUp)
	return err
}

// play has the bots play for a duration, and measures that interval. It fails if a bot's session ends.
func (f fleetRun) play(d time.Duration) (p playStats, err error) {
	ctx, cancel := context.WithTimeout(f.ctx, d)
	defer cancel()
	p.before, err = takeScrape(f.server)
	began := ownCPU()
	awaitProfiles := f.profile(f.server, d)
	p.Report = f.Play(ctx)
	p.botsCPU = ownCPU() - began
	awaitProfiles()
	after, afterErr := takeScrape(f.server)
	p.after = after
	err = cmp.Or(err, afterErr, f.ctx.Err())
	if len(p.Ended) > 0 {
		err = fmt.Errorf("sessions have ended: %v", p.Ended)
	}
	return p, err
}

// withFleet calls run with a new server and a fleet for it, and then verifies the world. Unless there are flags, every
// scenario but "game" runs in a flat world with no rules.
func (b *bench) withFleet(config bots.Config, run func(fleetRun) error, flags ...string) error {
	// With thousands of clients in one heap, a garbage collection takes a core for a second. No real player's client
	// pauses like that, so collect only at the memory limit.
	oldLimit := debug.SetMemoryLimit(fleetBytes)
	defer debug.SetMemoryLimit(oldLimit)
	oldPercent := debug.SetGCPercent(-1)
	defer debug.SetGCPercent(oldPercent)
	runtime.GC()

	server := b.binaries.NewServer(b.newDir(), flags...)
	defer os.RemoveAll(server.Dir)
	if config.Scenario != "game" && len(flags) == 0 {
		server.Flags = []string{"--world", harness.FlatWorldManifest()}
	}
	if err := server.Start(); err != nil {
		return err
	}
	defer server.Kill()

	var catalog world.Catalog
	decode := func(resp *http.Response) error { return json.NewDecoder(resp.Body).Decode(&catalog) }
	if err := fetch(server, "/v1/catalog", decode); err != nil {
		return err
	}
	service := harness.Connect(server)
	defer service.Close()
	fleet, err := bots.New(service, catalog, config)
	if err != nil {
		return err
	}

	err = run(fleetRun{bench: b, Fleet: fleet, server: server, service: service})
	fleet.Close()
	err = errors.Join(err, server.End(syscall.SIGTERM))
	if err != nil {
		return err
	}
	_, err = b.binaries.Ctl("verify", "--data", server.Dir)
	return err
}

// median returns the median of one figure over the runs.
func median[T cmp.Ordered](runs []playStats, of func(playStats) T) T {
	var values []T
	for _, p := range runs {
		values = append(values, of(p))
	}
	return percentile(values, 50)
}
