package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/testing/harness"
)

const tailEvents = 500_000

func (b *bench) recovery() error {
	header("Events before the checkpoint", "SIGKILL to /readyz", "Resident under load", "Resident after restart", "Longest checkpoint pause")
	for _, history := range []int{largeWorldEvents, 10 * largeWorldEvents} {
		if err := b.recoverAfter(history); err != nil {
			return err
		}
	}
	return nil
}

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
	if err := cmp.Or(b.makeLarge(c, s), transfers(b.ctx, c, max(history-largeWorldEvents, 2000))); err != nil {
		return err
	}
	if _, err := b.binaries.Ctl("checkpoint", "--data", s.Dir); err != nil {
		return err
	}
	underLoad := resident(s)
	pause := longestPause(s)

	// No checkpoint may shorten the tail from here on.
	s.Kill()
	s.Flags = []string{"--checkpoint-events", "1000000000", "--checkpoint-interval", "1d"}
	if err := cmp.Or(s.Start(), transfers(b.ctx, c, tailEvents)); err != nil {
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
	row(history, percentile(times, 50).Round(time.Millisecond), underLoad, resident(s), pause)
	return b.audit(s, want)
}

func (b *bench) restart(s *harness.Server, c *client.Client, want client.Status) (time.Duration, error) {
	began := time.Now()
	s.Kill()
	if err := s.Start(); err != nil {
		return 0, err
	}
	took := time.Since(began)
	replayed := regexp.MustCompile(`replayed=(\d+)`).FindAllStringSubmatch(s.Log(), -1)
	got, err := c.Status(b.ctx)
	if last := replayed[len(replayed)-1][1]; err == nil && (got.Hash != want.Hash || last != strconv.Itoa(tailEvents)) {
		err = fmt.Errorf("replayed %s events to %+v, and had been at %+v", last, got, want)
	}
	return took, err
}

// memory returns a figure of the process's status, in bytes, or 0 on a system without /proc.
func memory(s *harness.Server, name string) int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process.Process.Pid))
	match := regexp.MustCompile(name + `:\s+(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0
	}
	kB, _ := strconv.ParseInt(string(match[1]), 10, 64)
	return kB * 1024
}

// resident returns the most memory that the process has had.
func resident(s *harness.Server) string {
	if bytes := memory(s, "VmHWM"); bytes > 0 {
		return fmt.Sprintf("%d MB", bytes/1e6)
	}
	return "not measured"
}

// longestPause returns the bound of the histogram's lowest bucket that holds every checkpoint.
func longestPause(s *harness.Server) string {
	resp, err := http.Get(s.URL() + "/metrics")
	if err != nil {
		return "not measured"
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	buckets := regexp.MustCompile(`worldd_checkpoint_pause_seconds_bucket{le="(.*)"} (\d+)`).FindAllStringSubmatch(string(text), -1)
	for _, bucket := range buckets {
		if count := buckets[len(buckets)-1][2]; bucket[2] == count {
			seconds, _ := strconv.ParseFloat(bucket[1], 64)
			return fmt.Sprintf("under %.0f µs in %s", seconds*1e6, count)
		}
	}
	return "not measured"
}
