// Package erasure has the checkpoint store rewritten on a schedule, so that deleted data leaves the node's files.
//
// A rewrite is due once in each interval of the calendar. Neither a restart nor a failure puts it off.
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
	// A rewrite that has failed is tried again after this long, and after twice as long each time up to the poll.
	eraseRetry = time.Second
	// A backup or an export holds a rewrite up. That is no failure for this long.
	longReadPatience = time.Hour
)

// Run rewrites the store as each interval begins on the calendar. The checkpoints say when that last
// succeeded, so neither a restart nor a failure puts it off.
func Run(h *host.Host, router *forward.Router, store *storage.Keeper, worldTime func() time.Time, interval time.Duration) {
	poll := min(interval, erasePoll)
	retry := eraseRetry
	var done time.Time // a follower's checkpoint has only the time of the leader's last batch
	var firstTry time.Time
	router.AwaitReady(h.Life)
	for wait := time.Duration(0); h.Pause(wait); {
		wait = poll
		now := worldTime()
		start := now.Truncate(interval)
		// A time in the future is of a clock that has been corrected since.
		isRecent := func(t time.Time) bool { return !t.Before(start) && t.Before(now.Add(clock.MaxSlew)) }
		if isRecent(done) || isRecent(store.RewrittenAt()) || !router.Ready() {
			continue
		}
		err := store.Rewrite()
		if err == nil {
			done = now
			firstTry = time.Time{}
			retry = eraseRetry
			h.Alarms.Clear(alarmEraseFailed)
			continue
		}
		if firstTry.IsZero() {
			firstTry = time.Now()
		}
		if h.Life.Err() == nil && (!errors.Is(err, engine.ErrLongRead) || time.Since(firstTry) > longReadPatience) {
			h.Alarms.Raise(alarmEraseFailed, fmt.Sprintf("cannot rewrite the checkpoint store, so its files may still have deleted data; the node keeps trying: %v", err))
		}
		wait = retry
		retry = min(2*retry, poll)
	}
}
