package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/space"
)

const (
	// The watchers stand on a grid, out of each other's sight.
	watchersInRow  = 100
	watcherSpacing = 200 // metres
	watcherLogins  = 32  // at once
)

// viewPhases are measured one after another, with the same players.
var viewPhases = []struct {
	name, view string
	// share is how many of the players subscribe, as one in so many.
	share int
}{
	{"Nothing", "", 1},
	{"The top ten", "top", 1},
	{"The roster, only a quarter of them", "roster", 4},
}

// views measures what it costs the server to keep players' views current, when those change in every tick.
func (b *bench) views() error {
	dir := filepath.Join(b.dir, "viewgame")
	build := exec.CommandContext(b.ctx, "go", "build", "-o", filepath.Join(dir, "worldd"),
		"github.com/worlddb/worldd/tests/bench/viewgame")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	// The players' garbage is collected only at a limit, for the reason that withFleet gives.
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(fleetBytes))
	defer debug.SetGCPercent(debug.SetGCPercent(-1))

	runs := make([][]viewStats, len(viewPhases))
	for range b.runs {
		r := &viewsRun{bench: b, server: harness.Binaries(dir).NewServer(b.newDir())}
		phases, err := r.run()
		if err != nil {
			return err
		}
		for i, stats := range phases {
			runs[i] = append(runs[i], stats)
		}
	}

	header(fmt.Sprint(b.watchers, " players watch"), "Views a tick, mean", "Views p50", "Views p99", "Server CPU a tick",
		"Tick p99", "Updates/s, each view", "B/s down", "Players' CPU")
	for i, phase := range viewPhases {
		viewRow(phase.name, runs[i])
	}
	return nil
}

// viewStats is what was measured in one phase.
type viewStats struct {
	playStats
	updatesEach float64 // that a subscription has received in a second
}

func viewRow(name string, runs []viewStats) {
	number := func(format string, of func(viewStats) float64) string {
		var values []float64
		for _, stats := range runs {
			values = append(values, of(stats))
		}
		return fmt.Sprintf(format, percentile(values, 50))
	}
	perTick := func(metric string) string {
		return number("%.2f ms", func(s viewStats) float64 { return 1000 * s.increase(metric) / s.increase("worldd_tick") })
	}
	quantile := func(metric string, q float64) string {
		return number("%.2f ms", func(s viewStats) float64 { return 1000 * s.quantile(metric, q).Seconds() })
	}
	bytesDown := func(s viewStats) float64 {
		return s.increase(`worldd_player_bytes_total{direction="out"}`) / s.Seconds / float64(s.Bots)
	}
	row(name,
		perTick("worldd_view_seconds_sum"),
		quantile("worldd_view_seconds", 0.5),
		quantile("worldd_view_seconds", 0.99),
		perTick("process_cpu_seconds_total"),
		quantile("worldd_tick_to_sent_seconds", 0.99),
		number("%.1f", func(s viewStats) float64 { return s.updatesEach }),
		number("%.0f", bytesDown),
		number("%.2f cores", viewStats.botsCores))
}

// viewsRun is a server of the benchmark's game, with its players.
type viewsRun struct {
	*bench
	server        *harness.Server
	players       []*player.Player
	subscriptions []*player.Subscription
	readers       sync.WaitGroup
	updates       atomic.Int64 // that all subscriptions have received
}

// run measures each phase, and then verifies the world.
func (r *viewsRun) run() ([]viewStats, error) {
	defer os.RemoveAll(r.server.Dir)
	if err := r.server.Start(); err != nil {
		return nil, err
	}
	defer r.server.Kill()
	phases, err := r.runPhases()
	var leaving sync.WaitGroup
	for _, p := range r.players {
		if p != nil {
			leaving.Go(func() { _ = p.Close() }) // the figures have been taken
		}
	}
	leaving.Wait()
	r.readers.Wait()
	if err := errors.Join(err, r.server.End(syscall.SIGTERM)); err != nil {
		return nil, err
	}
	_, err = r.binaries.Ctl("verify", "--data", r.server.Dir)
	return phases, err
}

func (r *viewsRun) runPhases() (phases []viewStats, err error) {
	if err := r.logIn(); err != nil {
		return nil, err
	}
	for _, phase := range viewPhases {
		if phase.view != "" {
			if err := r.subscribe(r.players[:len(r.players)/phase.share], phase.view); err != nil {
				return nil, err
			}
		}
		time.Sleep(warmUp)
		stats, err := r.measure()
		if err != nil {
			return nil, err
		}
		phases = append(phases, stats)
	}
	return phases, nil
}

// logIn connects the players, and has those who will watch the roster join the guild.
func (r *viewsRun) logIn() error {
	service := harness.Connect(r.server)
	defer service.Close()
	r.players = make([]*player.Player, r.watchers)
	errs := make([]error, watcherLogins)
	var logins sync.WaitGroup
	for worker := range watcherLogins {
		logins.Go(func() {
			for i := worker; i < r.watchers && errs[worker] == nil; i += watcherLogins {
				errs[worker] = r.logOneIn(service, i)
			}
		})
	}
	logins.Wait()
	return cmp.Or(errs...)
}

func (r *viewsRun) logOneIn(service *client.Client, i int) error {
	account := fmt.Sprintf("watcher-%05d", i)
	if _, err := service.Do(r.ctx, client.Tx{Ops: []client.Op{client.CreateAccount{Account: account}}}); err != nil {
		return err
	}
	at := space.Metres(i%watchersInRow*watcherSpacing, 0, i/watchersInRow*watcherSpacing)
	ticket, err := service.Ticket(r.ctx, client.TicketRequest{Account: account, Position: &at})
	if err != nil {
		return err
	}
	r.players[i], err = player.Connect(r.ctx, player.Config{Ticket: ticket})
	if err != nil || i >= r.watchers/viewPhases[len(viewPhases)-1].share {
		return err
	}
	return r.players[i].Call(r.ctx, "join", nil, nil)
}

// subscribe closes all subscriptions, has the players watch a view, and waits until each has its first rows.
func (r *viewsRun) subscribe(players []*player.Player, view string) error {
	for _, earlier := range r.subscriptions {
		earlier.Close()
	}
	r.subscriptions = nil
	for _, p := range players {
		subscription, err := p.Subscribe(view, struct{}{})
		if err != nil {
			return err
		}
		r.subscriptions = append(r.subscriptions, subscription)
	}
	ctx, cancel := context.WithTimeout(r.ctx, time.Minute)
	defer cancel()
	for _, subscription := range r.subscriptions {
		if _, err := subscription.Next(ctx); err != nil {
			return fmt.Errorf("subscribe to %s: %w", view, err)
		}
		r.readers.Go(func() {
			for range subscription.Changed() {
				r.updates.Add(1)
			}
		})
	}
	return nil
}

// measure watches for the benchmark's duration. It fails if a subscription ends.
func (r *viewsRun) measure() (stats viewStats, err error) {
	stats.before, err = takeScrape(r.server)
	if err != nil {
		return stats, err
	}
	began := time.Now()
	cpu := ownCPU()
	updates := r.updates.Load()
	awaitProfiles := r.profile(r.server, r.duration)
	time.Sleep(r.duration)

	stats.Bots = len(r.players)
	stats.Seconds = time.Since(began).Seconds()
	stats.botsCPU = ownCPU() - cpu
	stats.updatesEach = float64(r.updates.Load()-updates) / stats.Seconds / float64(max(len(r.subscriptions), 1))
	stats.after, err = takeScrape(r.server)
	awaitProfiles()
	for _, subscription := range r.subscriptions {
		err = cmp.Or(err, subscription.Err())
	}
	return stats, cmp.Or(err, r.ctx.Err())
}
