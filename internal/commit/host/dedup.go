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

// dedupHandler is a log handler that drops a record if it has passed the same one on within repeatInterval. A peer that
// is down or refused is retried many times a second, and would otherwise fill the log.
type dedupHandler struct {
	slog.Handler
	mu   sync.Mutex
	last map[string]time.Time // when each record was last passed on, by its text
}

// Handle implements slog.Handler.
func (q *dedupHandler) Handle(ctx context.Context, r slog.Record) error {
	text := r.Message
	r.Attrs(func(a slog.Attr) bool {
		if a.Key != "backoff time" && a.Key != "time" { // these attributes of Raft's records differ each time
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
