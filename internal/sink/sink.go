// Package sink projects the journal into the Postgres schema worldd.
//
// The leader reads committed transactions at its own pace, and writes them in chunks.
// A chunk's first statement moves the cursor in worldd.sink, but only from where the
// sink believes it to be. After any error the sink reads the cursor again. So a chunk
// counts once, whether a commit's reply was lost or another node also believes that it leads.
package sink

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/worlddb/worldd/internal/disk"
	"github.com/worlddb/worldd/internal/engine"
	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/internal/replay"
)

const (
	// gatherTime lets a busy world's transactions make a chunk that is worth its commit.
	gatherTime = 100 * time.Millisecond
	// pollTime is between a follower's or an idle leader's looks at the cursor, and the longest between retries.
	pollTime = 500 * time.Millisecond

	readTimeout = 5 * time.Second
	// A write that runs out of time gets twice as long the next time, so that no chunk is too large for ever.
	writeTimeout    = 30 * time.Second
	maxWriteTimeout = time.Hour
)

// Source is the node whose journal the sink reads.
type Source interface {
	History() replay.History
	// Leads reports whether the node leads, and so has all that is committed.
	Leads() bool
}

// Sink is one node's part in the projection. A follower's only watches the cursor.
type Sink struct {
	db        *postgres.DB
	source    Source
	committed *engine.Committed
	log       *slog.Logger
	patience  time.Duration // Run's alone

	mu   sync.Mutex
	seen sighting
}

// New returns a sink, whose Run the caller starts.
func New(db *postgres.DB, source Source, committed *engine.Committed, log *slog.Logger) *Sink {
	return &Sink{db: db, source: source, committed: committed, log: log, patience: writeTimeout}
}

// Run works until ctx ends. It outlasts any error.
func (s *Sink) Run(ctx context.Context) {
	for pause := time.Millisecond; ctx.Err() == nil; pause = min(2*pause, pollTime) {
		var err error
		if s.source.Leads() {
			err = s.lead(ctx, func() { pause = time.Millisecond })
		} else {
			err = s.follow(ctx)
		}
		if errors.Is(err, context.DeadlineExceeded) {
			s.patience = min(2*s.patience, maxWriteTimeout)
		}
		if err != nil && ctx.Err() == nil && !errors.Is(err, errMoved) {
			s.noteFailure(err)
		}
		sleep(ctx, pause, nil)
	}
}

// sleep reports whether it was woken.
func sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
	select {
	case <-wake:
		return true
	case <-time.After(d):
	case <-ctx.Done():
	}
	return false
}

func (s *Sink) follow(ctx context.Context) error {
	c, err := readCursor(ctx, s.db)
	if errors.Is(err, errUnclaimed) {
		return nil // that is the leader's work
	} else if err == nil {
		err = s.identity().check(c, false)
	}
	if err == nil {
		s.note(c, StateRunning)
	}
	return err
}

func (s *Sink) lead(ctx context.Context, progress func()) error {
	c, err := s.claim(ctx)
	if err != nil {
		return err
	} else if c.inherited {
		s.note(c, StateLoading)
		return s.reload(ctx, c, errInherited)
	}
	reader, err := s.source.History().After(c.seq)
	if err == nil {
		defer reader.Close()
		s.note(c, StateRunning)
		c, err = s.pump(ctx, c, reader, progress)
	}
	if errors.Is(err, replay.ErrGone) || disk.IsDamage(err) || errors.Is(err, errFound) {
		s.note(c, StateLoading)
		return s.reload(ctx, c, err)
	}
	return err
}

// pump writes chunks while the node leads, and returns the cursor that it reached.
func (s *Sink) pump(ctx context.Context, c cursor, reader *replay.Reader, progress func()) (cursor, error) {
	for ctx.Err() == nil && s.source.Leads() {
		began := time.Now()
		at, changed := s.committed.Watch()
		if at.Seq == c.seq {
			if sleep(ctx, pollTime, changed) {
				continue
			}
			if now, err := readCursor(ctx, s.db); err != nil {
				return c, err
			} else if now.seq != c.seq || now.generation != c.generation {
				return c, errMoved
			}
			s.note(c, StateRunning) // a rebuild may have noted its empty tables after they were filled
			continue
		}
		work, next, err := readChunk(reader, at.Index, c)
		if err == nil {
			err = s.transact(ctx, c, next, work.write)
		}
		if err != nil {
			return c, err
		}
		c, s.patience = next, writeTimeout
		s.note(c, StateRunning)
		if progress(); c.seq == at.Seq {
			sleep(ctx, gatherTime-time.Since(began), nil)
		}
	}
	return c, nil
}

// readChunk takes whole transactions, and returns the cursor after them. It stops where filling in history ends.
func readChunk(reader *replay.Reader, end uint64, from cursor) (*chunk, cursor, error) {
	work, next := newChunk(), from
	if work.after = from.seq; from.seq < from.stateSeq {
		work.gap = from.gaps[len(from.gaps)-1].First
	}
	var micros int64
	for !work.full() && (work.gap == 0 || next.seq < from.stateSeq) {
		tx, err := reader.Next(end)
		if errors.Is(err, io.EOF) {
			break
		} else if err == nil {
			err = work.addTx(tx)
		}
		if err != nil {
			return nil, from, err
		}
		next.seq, micros = tx.Seq, tx.TimeMicros
	}
	next.at = new(time.UnixMicro(micros))
	return work, next, nil
}
