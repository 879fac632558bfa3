package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/testing/harness"
)

// savePause is the time between one save's being live and the next save.
const savePause = 500 * time.Millisecond

const releaseScript = `import { command } from "worldd/rules";
command("release", {}, () => ({ release: "release %d." }));
`

// savedChange is one kind of edit to a world that is being watched.
type savedChange struct {
	name string
	// toManifest returns what the nth save adds to the manifest.
	toManifest func(n int) string
}

// deploy measures the time from saving a file to its running, under --watch and with players in.
func (b *bench) deploy() error {
	header("Saved", "Players", "Saves", "To running p50", "Slowest", "Longest tick", "Ticks skipped", "Reconnects")
	for _, change := range []savedChange{
		{"a script", func(int) string { return "" }},
		{"a script and a zone", func(n int) string {
			return fmt.Sprintf("[zones.far]\nmin = [0, 900]\nmax = [%d, 999]\n", 9+n)
		}},
	} {
		if !b.wants(change.name) {
			continue
		}
		if err := b.deployRow(change); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) deployRow(change savedChange) error {
	dir := b.newDir()
	if err := errors.Join(os.Mkdir(dir, 0o700), change.save(dir, 0)); err != nil {
		return err
	}
	measure := func(f fleetRun) error {
		if err := f.growAndWarmUp(b.players); err != nil {
			return err
		}
		ctx, stop := context.WithTimeout(b.ctx, b.duration)
		defer stop()
		var took []time.Duration
		saved := make(chan error, 1)
		go func() {
			var err error
			took, err = change.saveRepeatedly(ctx, f.service, dir)
			saved <- err
		}()
		p, err := f.play(b.duration)
		if err := errors.Join(err, <-saved); err != nil {
			return err
		}
		// A tick's time includes its wait for the world, and the histogram gives the bound of the bucket.
		row(change.name, b.players, len(took), millis(percentile(took, 50)), millis(slices.Max(took)),
			"under "+millis(p.quantile("worldd_tick_seconds", 1)), p.increase("worldd_ticks_skipped_total"), p.Reconnects)
		return nil
	}
	flags := []string{"--world", filepath.Join(dir, "world.toml"), "--watch"}
	return b.withFleet(fleetConfig("wander", b.players, 0), measure, flags...)
}

// save writes the nth release's files.
func (change savedChange) save(dir string, n int) error {
	field, err := os.ReadFile(harness.FlatWorldManifest())
	manifest := fmt.Appendf(nil, "rules = \"rules.ts\"\n%s\n%s", field, change.toManifest(n))
	return errors.Join(err,
		os.WriteFile(filepath.Join(dir, "world.toml"), manifest, 0o600),
		os.WriteFile(filepath.Join(dir, "rules.ts"), fmt.Appendf(nil, releaseScript, n), 0o600))
}

// saveRepeatedly saves one release after another until ctx ends. It returns how long each took to answer a command.
func (change savedChange) saveRepeatedly(
	ctx context.Context, service *client.Client, dir string,
) (took []time.Duration, err error) {
	for n := 1; n == 1 || ctx.Err() == nil; n++ {
		began := time.Now()
		if err := change.save(dir, n); err != nil {
			return nil, err
		}
		var callErr error
		err := harness.Await("the saved script", func() bool {
			tx := client.Tx{Ops: []client.Op{client.Call{Command: "release"}}}
			var result client.Receipt
			result, callErr = service.Do(context.WithoutCancel(ctx), tx)
			return callErr != nil || strings.Contains(string(result.Results[0].Value), fmt.Sprintf("release %d.", n))
		})
		if err := errors.Join(err, callErr); err != nil {
			return nil, err
		}
		took = append(took, time.Since(began))
		time.Sleep(savePause)
	}
	return took, nil
}
