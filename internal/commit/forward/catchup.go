package forward

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/host"
)

// CatchUp waits until this node has applied every transaction that was answered before the call.
func (r *Router) CatchUp(ctx context.Context) error {
	if r.group.Network() == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, engine.StallTimeout)
	defer cancel()
	seq, err := r.leaderSeq(ctx)
	if err != nil {
		return err
	}
	return r.awaitSeq(ctx, seq)
}

// leaderSeq asks the leader for a seq that covers every transaction answered so far.
func (r *Router) leaderSeq(ctx context.Context) (uint64, error) {
	var seq uint64
	local := func() (err error) {
		seq, err = r.group.Barrier()
		return err
	}
	remote := func(resp *http.Response) error {
		text, err := io.ReadAll(io.LimitReader(resp.Body, maxBarrierReplyBytes))
		seq, _ = strconv.ParseUint(string(text), 10, 64)
		if err != nil || resp.StatusCode != http.StatusOK {
			return host.ErrNotLeader
		}
		return nil
	}

	err := r.OnLeader(ctx, BarrierPath, "", local, remote)
	for errors.Is(err, engine.ErrOutcomeUnknown) { // a read has no outcome, so it can simply ask again
		time.Sleep(leaderPoll)
		if ctx.Err() != nil {
			return 0, r.noLeader(err)
		}
		err = r.OnLeader(ctx, BarrierPath, "", local, remote)
	}
	return seq, err
}

// awaitSeq waits until this node has applied the leader's seq.
func (r *Router) awaitSeq(ctx context.Context, seq uint64) error {
	for {
		at, changed := r.Committed.Watch()
		if at.Seq >= seq {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return fmt.Errorf("%w: this node is at seq %d and the leader at %d; ?stale=true reads what it has",
				engine.ErrUnavailable, at.Seq, seq)
		}
	}
}
