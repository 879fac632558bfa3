package host

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const (
	repeatInterval = 10 * time.Second
	maxRemembered  = 256
)

// quiet drops a record that repeats one of the last few seconds. A peer that is down or
// refused is retried many times a second, and would fill the log.
type quiet struct {
	slog.Handler
	mu   sync.Mutex
	last map[string]time.Time
}

func (q *quiet) Handle(ctx context.Context, r slog.Record) error {
	text := r.Message
	r.Attrs(func(a slog.Attr) bool {
		if a.Key != "backoff time" && a.Key != "time" { // Raft's differ each time
			text += a.Value.String()
		}
		return true
	})
	q.mu.Lock()
	repeated := r.Time.Sub(q.last[text]) < repeatInterval
	if !repeated {
		if q.last == nil || len(q.last) >= maxRemembered {
			q.last = map[string]time.Time{}
		}
		q.last[text] = r.Time
	}
	q.mu.Unlock()
	if repeated {
		return nil
	}
	return q.Handler.Handle(ctx, r)
}
