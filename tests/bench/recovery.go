package main

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/testing/harness"
)

// tailEvents is the number of events after the last checkpoint, which each restart replays.
const tailEvents = 500_000

// recovery measures a restart of the large world, after a short history and after a long one.
func (b *bench) recovery() error {
	header("Events before the checkpoint", "SIGKILL to /readyz", "Resident under load", "Resident after restart",
		"Longest checkpoint pause")
	for _, history := range []int{largeWorldEvents, 10 * largeWorldEvents} {
		if err := b.recoverAfter(history); err != nil {
			return err
		}
	}
	return nil
}

// recoverAfter prints the row for a world with this many events before its last checkpoint.
func (b *bench) recoverAfter(history int) error {
	flags, err := b.largeFlags()
	if err != nil {
		return err
	}
	s := b.binaries.NewServer(b.newDir(), flags...)
	defer os.RemoveAll(s.Dir)
	defer s.Kill()
	c := harness.Connect(s)
	defer c.Close()
	if err := s.Start(); err != nil {
		return err
	}
	if err := b.makeLarge(c, s); err != nil {
		return err
	}
	if err := transfers(b.ctx, c, max(history-largeWorldEvents, 2000)); err != nil {
		return err
	}
	if _, err := b.binaries.Ctl("checkpoint", "--data", s.Dir); err != nil {
		return err
	}
	underLoad := peakResident(s)
	pause := longestPause(s)

	// No checkpoint may shorten the tail from here on.
	s.Kill()
	s.Flags = []string{"--checkpoint-events", "1000000000", "--checkpoint-interval", "1d"}
	if err := s.Start(); err != nil {
		return err
	}
	if err := transfers(b.ctx, c, tailEvents); err != nil {
		return err
	}
	want, err := c.Status(b.ctx)
	if err != nil {
		return err
	}

	var times []time.Duration
	for range b.runs {
		took, err := b.restart(s, c, want)
		if err != nil {
			return err
		}
		times = append(times, took)
	}
	row(history, percentile(times, 50).Round(time.Millisecond), underLoad, peakResident(s), pause)
	return b.audit(s, want)
}

// restart times a kill and a start, and checks that the server replayed the whole tail and reached the wanted hash.
func (b *bench) restart(s *harness.Server, c *client.Client, want client.Status) (time.Duration, error) {
	began := time.Now()
	s.Kill()
	if err := s.Start(); err != nil {
		return 0, err
	}
	took := time.Since(began)

	replayed := regexp.MustCompile(`replayed=(\d+)`).FindAllStringSubmatch(s.Log(), -1)
	got, err := c.Status(b.ctx)
	if err != nil {
		return 0, err
	}
	last := replayed[len(replayed)-1][1]
	if got.Hash != want.Hash || last != strconv.Itoa(tailEvents) {
		err = fmt.Errorf("replayed %s events to %+v, and had been at %+v", last, got, want)
	}
	return took, err
}
