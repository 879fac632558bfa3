package node

import (
	"time"

	"github.com/worlddb/worldd/internal/server/metrics"
	"github.com/worlddb/worldd/replay"
)

// startSampling fills n.Samples. It replaces two of the metrics, so it comes before the first epoch.
func (n *Node) startSampling() {
	ticks := &metrics.Tally{Histogram: n.Metrics.TickSeconds}
	commits := &metrics.Tally{Histogram: n.Metrics.CommitSeconds}
	n.Metrics.TickSeconds = ticks
	n.Metrics.CommitSeconds = commits
	at, _ := n.Committed.Position()
	n.Go(func() {
		pulse := time.NewTicker(metrics.SampleInterval)
		defer pulse.Stop()
		for then, seq, committed := time.Now(), at.Seq, uint64(0); ; {
			select {
			case <-pulse.C:
			case <-n.Life.Done():
				return
			}
			s, err := n.sampleWorld()
			if err != nil {
				return // the node is stopping, and says why
			}
			now := time.Now()
			total := n.Metrics.Committed()
			s.Millis = now.UnixMilli()
			s.Span = now.Sub(then)
			s.Ticks = ticks.Take()
			s.Commits = commits.Take()
			s.Events = s.Seq - min(seq, s.Seq)
			s.Transactions = total - committed
			n.Samples.Add(s)
			then = now
			seq = s.Seq
			committed = total
		}
	})
}

func (n *Node) sampleWorld() (s metrics.Sample, err error) {
	if n.Sink != nil {
		sink := n.Sink.Status()
		s.SinkKnown = sink.Known
		s.SinkLagSeconds = sink.LagSeconds
	}
	err = n.Committed.View(func(state *replay.State) error {
		s.Seq = state.Seq
		s.Supply = state.World.Supply()
		s.Entities, s.Players = state.World.Population()
		return nil
	})
	return s, err
}
