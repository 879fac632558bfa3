package node

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/worlddb/worldd/internal/engine"
	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/internal/sink"
)

func (n *Node) startPostgres() {
	if n.Sink == nil {
		if _, vaulted := n.SleeperCount(); vaulted > 0 {
			n.log.Warn("some hibernated accounts are in Postgres, and cannot be used without --postgres", "accounts", vaulted)
		}
		return
	}
	n.workers.Go(func() { n.Sink.Run(n.life) })
	n.workers.Go(func() { n.gate.Run(n.life) })
	n.workers.Go(n.keepMoving)
	n.workers.Go(n.keepCollecting)
	lag := func(name, help string, read func(sink.Status) float64) {
		n.Metrics.Gauge(name, help, func() float64 {
			if status := n.Sink.Status(); status.Known {
				return read(status)
			}
			return math.NaN()
		})
	}
	lag("worldd_sink_lag_events", "Committed events that SQL lacks.", func(s sink.Status) float64 { return float64(s.LagEvents) })
	lag("worldd_sink_lag_seconds", "The age of the oldest event that SQL lacks.", func(s sink.Status) float64 { return s.LagSeconds })
	n.flagGauge("worldd_sink_up", "1 while the sink reaches a database that is this world's.", func() bool {
		state := n.Sink.Status().State
		return state == sink.StateRunning || state == sink.StateLoading
	})
}

// SQLHistory returns the sink's history, or nil if it has none of this world's.
func (n *Node) SQLHistory() *history.SQL {
	if n.Sink == nil {
		return nil
	}
	status := n.Sink.Status()
	if !status.Known {
		return nil
	}
	q := &history.SQL{DB: n.config.Postgres, Seq: status.Seq}
	for _, gap := range status.Gaps {
		q.Gaps = append(q.Gaps, history.Gap{First: gap.First, Last: gap.Last})
	}
	return q
}

// RebuildSink empties the sink's tables, which then fill again.
func (n *Node) RebuildSink(ctx context.Context, takeOver bool) error {
	if n.Sink == nil {
		return refused("there is no sink: %v", errNoPostgres)
	}
	ctx, cancel := context.WithTimeout(ctx, engine.StallTimeout)
	defer cancel()
	switch err := n.Sink.Rebuild(ctx, takeOver); {
	case errors.Is(err, sink.ErrForeign):
		return refused("%v", err)
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("%w: Postgres is slow, or a query or a load is using the tables; try again", ErrPostgres)
	case err != nil:
		return fmt.Errorf("%w: %s", ErrPostgres, postgres.Describe(err))
	}
	return nil
}

// ErrPostgres is in the error for a rebuild that Postgres did not carry out.
var ErrPostgres = errors.New("cannot empty the sink's tables")
