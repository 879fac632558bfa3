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
	"log/slog"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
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
	// Now is the world's time.
	Now() time.Time
	// Leads reports whether the node leads, and so has all that is committed.
	Leads() bool
	// Directory identifies the node's data directory, or is nil if its disk does not answer.
	Directory() *disk.DirID
	// MemberDirectories identifies those of the cluster's members that answer.
	MemberDirectories(context.Context) []disk.DirID
	// FetchSpare fills in the blobs that the sleepers lack from their second copy.
	FetchSpare(context.Context, []*world.Sleeper) error
}

// Sink is one node's part in the projection. A follower's only watches the cursor.
type Sink struct {
	db        *postgres.DB
	source    Source
	committed *engine.Committed
	log       *slog.Logger
	patience  time.Duration // Run's alone

	claims atomic.Uint64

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
	}
	if err == nil {
		err = s.identity().check(c, false)
	}
	if err == nil {
		err = s.admit(ctx)
	}
	if errors.Is(err, errUnmigrated) {
		err = nil // that is the leader's work too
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
	}
	s.claims.Add(1)
	history := s.source.History()
	c, err = s.correctTimes(ctx, c, history)
	if err != nil {
		return err
	}
	if c.inherited {
		s.note(c, StateLoading)
		return s.rebuild(ctx, c, history)
	}
	reader, err := history.After(c.seq)
	if err == nil {
		defer reader.Close()
		s.note(c, StateRunning)
		c, err = s.pump(ctx, c, reader, history.End.Corrections, progress)
	}
	if errors.Is(err, replay.ErrGone) || disk.IsDamage(err) || errors.Is(err, errFound) {
		s.note(c, StateLoading)
		return s.reload(ctx, c, err)
	}
	return err
}

// pump writes chunks while the node leads, and returns the cursor that it reached.
func (s *Sink) pump(ctx context.Context, c cursor, reader *replay.Reader, applied replay.Corrections, progress func()) (cursor, error) {
	admitted := time.Now()
	for ctx.Err() == nil && s.source.Leads() {
		began := time.Now()
		// The vault's schema can be dropped, or restored, apart from the sink's.
		if began.Sub(admitted) >= pollTime {
			err := s.admit(ctx)
			if errors.Is(err, errUnmigrated) {
				return c, errMoved
			}
			if err != nil {
				return c, err
			}
			admitted = began
		}
		at, changed := s.committed.Watch()
		if !slices.Equal(at.Corrections, applied) {
			return c, errMoved // the next claim corrects the times
		}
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
		work, next, err := nextChunk(reader, at.Index, c)
		if err == nil {
			err = s.transact(ctx, c, next, work.write)
		}
		if err != nil {
			return c, err
		}
		c = next
		s.patience = writeTimeout
		s.note(c, StateRunning)
		progress()
		if work.readPast {
			return c, errMoved // a new reader gives that transaction again
		}
		if c.seq == at.Seq {
			sleep(ctx, gatherTime-time.Since(began), nil)
		}
	}
	return c, nil
}

// nextChunk returns the chunk that follows a cursor, and the cursor after it. It stops where filling in history ends.
func nextChunk(reader *replay.Reader, end uint64, from cursor) (*chunk, cursor, error) {
	work := newChunk()
	until := uint64(math.MaxUint64)
	if from.seq < from.stateSeq {
		work.gap = from.gaps[len(from.gaps)-1].First
		work.behindState = true
		until = from.stateSeq
	}
	if err := work.read(reader, end, from.seq, until); err != nil {
		return nil, from, err
	}
	next := from
	next.seq = work.last
	if !work.lastAt.IsZero() {
		next.at = &work.lastAt
	}
	return work, next, nil
}
