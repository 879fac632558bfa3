package node_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/worlddb/worldd/internal/commit/ticker"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/snapshot"
)

func TestQuietWorldFinishesDeletingItsForgottenKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seconds atomic.Int64
		seconds.Store(time.Date(2030, 1, 1, 23, 0, 0, 0, time.UTC).Unix())
		config := nodetest.Config(simdisk.New())
		config.Starter.KeyDays = 1
		config.Checkpoints.Interval = time.Second
		config.Stepper = &ticker.Stepper{Now: func() time.Time { return time.Unix(seconds.Load(), 0) }}
		n := nodetest.Start(t, config)
		newest := func() snapshot.Forgetting {
			all, err := n.Dir.Checkpoints.List()
			must(t, err)
			return all[0].Forgetting
		}
		seq := func() uint64 {
			at, _ := n.Committed.Position()
			return at.Seq
		}
		n.Do("set-up", setUp)
		used := n.Do(fmt.Sprintf("dk1_%d_0123456789abcdef", seconds.Load()), grant)
		n.MustCheckpoint()

		// The only event that follows is the one that forgets the key.
		for step := 0; step < 200 && seq() == used.Seq; step++ {
			seconds.Add(int64(replay.Heartbeat / time.Second))
			must(t, n.Epoch().Barrier())
			_, err := n.Epoch().RunHousekeeping()
			must(t, err)
		}
		n.MustCheckpoint()
		if f := newest(); f.DatedRows > 0 || !f.IsUnfinished() {
			t.Fatalf("the key's row is not waiting for its compaction: %+v", f)
		}

		must(t, n.Epoch().Barrier()) // a heartbeat, which has no event
		time.Sleep(2 * config.Checkpoints.Interval)
		if f := newest(); f.IsUnfinished() {
			t.Fatalf("no checkpoint has followed the compaction: %+v", f)
		}
	})
}
