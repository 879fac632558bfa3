// Package erasure rewrites the checkpoint store on a schedule, so that deleted data leaves the node's files.
//
// Intervals are aligned to the calendar, and a rewrite is due once in each. Neither a restart nor a failure postpones
// it.
package erasure

import (
	"errors"
	"fmt"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/forward"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/commit/storage"
	"github.com/worlddb/worldd/internal/system/clock"
)

const alarmEraseFailed = "erase_failed"

const (
	erasePoll = time.Minute
	// eraseRetry is the wait before a failed rewrite is tried again. It doubles each time, up to the poll interval.
	eraseRetry = time.Second
	// longReadPatience is how long a backup or an export may hold up a rewrite before that raises the alarm.
	longReadPatience = time.Hour
)

// Run rewrites the store at the start of each interval, until the node stops. The checkpoints record when a rewrite
// last succeeded, so neither a restart nor a failure postpones the next one.
func Run(
	h *host.Host, router *forward.Router, store *storage.Keeper, worldTime func() time.Time, interval time.Duration,
) {
	poll := min(interval, erasePoll)
	retry := eraseRetry
	// lastRewrite is kept here too, since a follower's checkpoint has only the time of the leader's last batch.
	var lastRewrite time.Time
	var firstFailure time.Time

	router.AwaitReady(h.Life)
	for wait := time.Duration(0); h.Pause(wait); {
		wait = poll
		now := worldTime()
		start := now.Truncate(interval)
		// A time in the future comes from a clock that has been corrected since.
		isRecent := func(t time.Time) bool { return !t.Before(start) && t.Before(now.Add(clock.MaxSlew)) }
		if isRecent(lastRewrite) || isRecent(store.RewrittenAt()) || !router.Ready() {
			continue
		}

		err := store.Rewrite()
		if err == nil {
			lastRewrite = now
			firstFailure = time.Time{}
			retry = eraseRetry
			h.Alarms.Clear(alarmEraseFailed)
			continue
		}

		if firstFailure.IsZero() {
			firstFailure = time.Now()
		}
		isBriefDelay := errors.Is(err, engine.ErrLongRead) && time.Since(firstFailure) <= longReadPatience
		if h.Life.Err() == nil && !isBriefDelay {
			h.Alarms.Raise(alarmEraseFailed, fmt.Sprintf("cannot rewrite the checkpoint store, "+
				"so its files may still have deleted data; the node keeps trying: %v", err))
		}
		wait = retry
		retry = min(2*retry, poll)
	}
}
