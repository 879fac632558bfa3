package node

import (
	"time"

	"github.com/worlddb/worldd/internal/server/metrics"
	"github.com/worlddb/worldd/replay"
)

// startSampling starts the goroutine that fills n.Samples. It replaces two of the metrics, so it must be called before
// the first epoch begins.
func (n *Node) startSampling() {
	ticks := &metrics.Tally{Histogram: n.Metrics.TickSeconds}
	commits := &metrics.Tally{Histogram: n.Metrics.CommitSeconds}
	n.Metrics.TickSeconds = ticks
	n.Metrics.CommitSeconds = commits
	at, _ := n.Committed.Position()
	n.Go(func() { n.sampleLoop(at.Seq, ticks, commits) })
}

// sampleLoop adds a sample at each interval, until the node stops. The first sample counts the events after lastSeq.
func (n *Node) sampleLoop(lastSeq uint64, ticks, commits *metrics.Tally) {
	interval := time.NewTicker(metrics.SampleInterval)
	defer interval.Stop()
	lastTime := time.Now()
	var lastTransactions uint64
	for {
		select {
		case <-interval.C:
		case <-n.Life.Done():
			return
		}
		sample, err := n.sampleWorld()
		if err != nil {
			return // the node is stopping, and reports why
		}

		now := time.Now()
		transactions := n.Metrics.Committed()
		sample.Millis = now.UnixMilli()
		sample.Span = now.Sub(lastTime)
		sample.Ticks = ticks.Take()
		sample.Commits = commits.Take()
		sample.Events = sample.Seq - min(lastSeq, sample.Seq)
		sample.Transactions = transactions - lastTransactions
		n.Samples.Add(sample)

		lastTime = now
		lastSeq = sample.Seq
		lastTransactions = transactions
	}
}

// sampleWorld returns a sample that has the present figures of the world and of the sink.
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
