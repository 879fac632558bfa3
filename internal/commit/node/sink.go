package node

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/worlddb/worldd/internal/commit/blobs"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/internal/postgres/sink"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/world"
)

const (
	alarmSinkFailing = "sink_failing"
	alarmSinkRefused = "sink_refused"
	alarmViewStale   = "sql_view_stale"
	sinkAlarmPoll    = 250 * time.Millisecond
)

// SinkSource returns the view of the node that a sink reads from.
func (n *Node) SinkSource() sink.Source { return sinkSource{n} }

// sinkSource implements sink.Source with the node's parts.
type sinkSource struct{ *Node }

// Directory implements sink.Source.
func (s sinkSource) Directory() *disk.DirID { return s.Members.Directory() }

// MemberDirectories implements sink.Source.
func (s sinkSource) MemberDirectories(ctx context.Context) []disk.DirID {
	return s.Members.MemberDirectories(ctx)
}

// FetchSpare implements sink.Source.
func (s sinkSource) FetchSpare(ctx context.Context, sleepers []*world.Sleeper) error {
	return s.Blobs.FetchSpare(ctx, sleepers)
}

// startSink starts the sink, with its alarms and its gauges.
func (n *Node) startSink() {
	n.Go(func() { n.Sink.Run(n.Life) })
	n.Go(n.watchSink)

	lag := func(name, help string, read func(sink.Status) float64) {
		n.Metrics.Gauge(name, help, func() float64 {
			if status := n.Sink.Status(); status.Known {
				return read(status)
			}
			return math.NaN()
		})
	}
	lag("worldd_sink_lag_events", "Committed events that SQL lacks.", func(s sink.Status) float64 {
		return float64(s.LagEvents)
	})
	lag("worldd_sink_lag_seconds", "The age of the oldest event that SQL lacks.", func(s sink.Status) float64 {
		return s.LagSeconds
	})
	n.flagGauge("worldd_sink_up", "1 while the sink reaches a database that is this world's.", func() bool {
		state := n.Sink.Status().State
		return state == sink.StateRunning || state == sink.StateLoading
	})
}

// watchSink keeps an alarm raised while the sink is failing or has been refused, or a typed view is out of date.
func (n *Node) watchSink() {
	wasStopped := false
	for n.Pause(sinkAlarmPoll) {
		state, cause := n.Sink.State()
		switch {
		case state == sink.StateFailing:
			n.Alarms.Raise(alarmSinkFailing, "the sink cannot write to Postgres, and tries again: "+cause)
		case state == sink.StateRefused:
			n.Alarms.Clear(alarmSinkFailing)
			n.Alarms.Raise(alarmSinkRefused, cause)
		case !wasStopped: // a sink that keeps failing runs for a moment at each try
			n.Alarms.Clear(alarmSinkFailing)
			n.Alarms.Clear(alarmSinkRefused)
		}
		wasStopped = state == sink.StateFailing || state == sink.StateRefused
		n.reportViewProblem()
	}
}

// reportViewProblem keeps an alarm raised while the sink cannot bring a typed view up to date.
func (n *Node) reportViewProblem() {
	problem := n.Sink.ViewProblem()
	if problem == "" {
		n.Alarms.Clear(alarmViewStale)
		return
	}
	n.Alarms.Raise(alarmViewStale, "a typed view in SQL is missing or out of date, and the sink tries again: "+problem)
}

// SQLHistory returns the history that the sink has written to Postgres, or nil if there is none for this world.
func (n *Node) SQLHistory() *history.SQL {
	if n.Sink == nil {
		return nil
	}
	status := n.Sink.Status()
	if !status.Known {
		return nil
	}
	sql := &history.SQL{DB: n.config.Postgres, Seq: status.Seq}
	for _, gap := range status.Gaps {
		sql.Gaps = append(sql.Gaps, history.Gap{First: gap.First, Last: gap.Last})
	}
	return sql
}

// RebuildSink makes the sink load its tables again.
func (n *Node) RebuildSink(ctx context.Context, opts sink.RebuildOptions) error {
	if n.Sink == nil {
		return host.Refused("there is no sink: %v", blobs.ErrNoPostgres)
	}
	ctx, cancel := context.WithTimeout(ctx, engine.StallTimeout)
	defer cancel()
	switch err := n.Sink.Rebuild(ctx, opts); {
	case errors.Is(err, sink.ErrForeign):
		return host.Refused("%v", err)
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("%w: Postgres is slow, or a query or a load is using the tables; try again", ErrPostgres)
	case err != nil:
		return fmt.Errorf("%w: %s", ErrPostgres, postgres.Describe(err))
	}
	return nil
}

// ErrPostgres is wrapped by the error for a rebuild of the sink that Postgres did not carry out.
var ErrPostgres = errors.New("cannot rebuild the sink's tables")
