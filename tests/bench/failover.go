package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/testing/harness"
	"golang.org/x/sys/unix"
)

const failovers = 20

// withCluster runs fn on three new nodes, which must then agree.
func (b *bench) withCluster(fn func(*harness.Cluster) error, flags ...string) error {
	dir := b.newDir()
	defer os.RemoveAll(dir)
	c, err := b.binaries.NewCluster(dir, "a", "b", "c")
	defer c.Kill()
	c.SetPeers(flags...)
	for _, step := range []func() error{c.Start, func() error { return fn(c) }, c.AwaitAgreement} {
		if err == nil {
			err = step()
		}
	}
	return err
}

func (b *bench) cluster() error {
	runCluster := func(w workload) (m measure, err error) {
		err = b.withCluster(func(c *harness.Cluster) (err error) {
			m, _, err = b.runWorldd(w, c.Servers()...)
			return err
		})
		return m, err
	}
	medians, err := b.inTurn("batched", workload{callers: 4, batch: batchSize}, runCluster, b.runSingle)
	if err != nil {
		return err
	}
	header("Shape", "worldd tx/s", "p50", "p99", "Load generator", "Of one node's rate")
	row(append(medians[0].cells("batched, uniform, 3 nodes"), fmt.Sprintf("%.2f of %.0f", medians[0].rate/medians[1].rate, medians[1].rate))...)
	return nil
}

func (b *bench) failover() error {
	flags, err := b.largeFlags()
	if err != nil {
		return err
	}
	return b.withCluster(func(c *harness.Cluster) error {
		world := harness.Connect(c.Servers()...)
		defer world.Close()
		if err := b.makeLarge(world, c.Nodes[0].Server); err != nil {
			return err
		}
		header("The leader gets", "Median to the next commit", "Worst", "Times")
		// A stopped process closes no connection, like a machine that has lost power.
		for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP, syscall.SIGTERM} {
			var gaps []time.Duration
			for range failovers {
				gap, err := b.gap(c, world, signal)
				if err != nil {
					return err
				}
				gaps = append(gaps, gap)
			}
			row(unix.SignalName(signal), millis(percentile(gaps, 50)), millis(slices.Max(gaps)), failovers)
		}
		return nil
	}, flags...)
}

// gap signals the leader under one caller's transfers. It returns the longest time between two
// answers, up to the first for a transfer that was sent after that leader had gone.
func (b *bench) gap(c *harness.Cluster, world *client.Client, signal syscall.Signal) (longest time.Duration, err error) {
	leader, err := c.Leader()
	if err != nil {
		return 0, err
	}
	var gone atomic.Bool
	var wg sync.WaitGroup
	wg.Go(func() {
		time.Sleep(200 * time.Millisecond)
		if signal == syscall.SIGSTOP {
			_ = leader.Process.Process.Signal(signal)
			time.Sleep(10 * time.Millisecond)
		} else {
			_ = leader.End(signal)
		}
		gone.Store(true)
	})
	last := time.Now()
	done := false
	_, err = workload{callers: 1, batch: 1}.drive(b.ctx, world, func(int) bool {
		longest = max(longest, time.Since(last))
		last = time.Now()
		more := !done
		done = gone.Load()
		return more
	})
	wg.Wait()
	leader.Kill()
	return longest, cmp.Or(err, c.Start(), c.AwaitAgreement())
}
