package httpcall

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	firstBackoff = 10 * time.Millisecond
	maxBackoff   = 250 * time.Millisecond
)

// Retrier paces the attempts of one call. It is limited either by time or by a number of attempts.
type Retrier struct {
	pause       time.Duration
	deadline    time.Time // zero if the limit is retriesLeft
	retriesLeft int
}

// RetryFor returns a Retrier that allows attempts for a length of time, with exponential backoff and jitter.
func RetryFor(limit time.Duration) Retrier {
	return Retrier{pause: firstBackoff, deadline: time.Now().Add(limit)}
}

// RetryUpTo returns a Retrier that allows a number of attempts, the first included, however long each takes. The
// pause between them is fixed.
func RetryUpTo(attempts int, pause time.Duration) Retrier {
	return Retrier{pause: pause, retriesLeft: attempts - 1}
}

// Wait reports whether to try again after a failure with this error code. If so, it first waits until the next
// attempt is due.
func (r *Retrier) Wait(ctx context.Context, code string) bool {
	if !IsTemporary(code) {
		return false
	}
	pause, allowed := r.nextPause()
	if !allowed {
		return false
	}
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

func (r *Retrier) nextPause() (pause time.Duration, allowed bool) {
	if r.deadline.IsZero() {
		r.retriesLeft--
		return r.pause, r.retriesLeft >= 0
	}
	pause = r.pause/2 + rand.N(r.pause/2)
	r.pause = min(2*r.pause, maxBackoff)
	return pause, !time.Now().Add(pause).After(r.deadline)
}
