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

// failovers is how many times each signal is sent to a leader.
const failovers = 20

// withCluster runs fn on three new nodes, which must then agree.
func (b *bench) withCluster(fn func(*harness.Cluster) error, flags ...string) error {
	dir := b.newDir()
	defer os.RemoveAll(dir)
	c, err := b.binaries.NewCluster(dir, "a", "b", "c")
	defer c.Kill()
	c.SetPeers(flags...)
	if err != nil {
		return err
	}
	if err := c.Start(); err != nil {
		return err
	}
	if err := fn(c); err != nil {
		return err
	}
	return c.AwaitAgreement()
}

// cluster compares the batched transfer rate of three nodes with that of one.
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
	three := medians[0]
	one := medians[1]
	share := fmt.Sprintf("%.2f of %.0f", three.rate/one.rate, one.rate)
	row(append(three.cells("batched, uniform, 3 nodes"), share)...)
	return nil
}

// failover measures how long the large world commits nothing when its leader dies, freezes or shuts down.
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

// gap signals the leader while one caller makes transfers, and afterwards starts that node again. It returns the
// longest time between two answers, up to the first answer to a transfer that was sent after the leader had gone.
func (b *bench) gap(c *harness.Cluster, world *client.Client, signal syscall.Signal) (time.Duration, error) {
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

	var longest time.Duration
	last := time.Now()
	done := false
	_, err = workload{callers: 1, batch: 1}.drive(b.ctx, world, func(int) bool {
		longest = max(longest, time.Since(last))
		last = time.Now()
		// One more call follows the one during which the leader went.
		more := !done
		done = gone.Load()
		return more
	})
	wg.Wait()
	leader.Kill()
	return longest, cmp.Or(err, c.Start(), c.AwaitAgreement())
}
