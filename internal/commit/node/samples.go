package node

import (
	"time"

	"github.com/worlddb/worldd/internal/server/metrics"
	"github.com/worlddb/worldd/replay"
)

// startSampling fills n.Samples. It replaces two of the metrics, so it comes before the first epoch.
func (n *Node) startSampling() {
	ticks, commits := &metrics.Tally{Histogram: n.Metrics.TickSeconds}, &metrics.Tally{Histogram: n.Metrics.CommitSeconds}
	n.Metrics.TickSeconds, n.Metrics.CommitSeconds = ticks, commits
	at, _ := n.Committed.Position()
	n.workers.Go(func() {
		pulse := time.NewTicker(metrics.SampleInterval)
		defer pulse.Stop()
		for then, seq, committed := time.Now(), at.Seq, uint64(0); ; {
			select {
			case <-pulse.C:
			case <-n.life.Done():
				return
			}
			s, err := n.sampleWorld()
			if err != nil {
				return // the node is stopping, and says why
			}
			now, total := time.Now(), n.Metrics.Committed()
			s.Millis, s.Span, s.Ticks, s.Commits = now.UnixMilli(), now.Sub(then), ticks.Take(), commits.Take()
			s.Events, s.Transactions = s.Seq-min(seq, s.Seq), total-committed
			n.Samples.Add(s)
			then, seq, committed = now, s.Seq, total
		}
	})
}

func (n *Node) sampleWorld() (s metrics.Sample, err error) {
	if n.Sink != nil {
		sink := n.Sink.Status()
		s.SinkKnown, s.SinkLagSeconds = sink.Known, sink.LagSeconds
	}
	err = n.Committed.View(func(state *replay.State) error {
		s.Seq, s.Supply = state.Seq, state.World.Supply()
		s.Entities, s.Players = state.World.Population()
		return nil
	})
	return s, err
}
