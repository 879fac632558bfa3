// Package sink projects the journal into the Postgres schema worldd.
//
// The schema has two kinds of table. The state tables (balances, items, accounts and so on) show the world at one seq.
// The history tables (the ledger, item history, row history and sessions) have a row for each event. The cursor, which
// is the single row of worldd.sink, says how far the tables have got. The rows of all the world's own tables are in
// worldd.rows, and the schema worldd_tables has a typed view of each (views.go).
//
// The leader reads committed transactions at its own pace, and writes them in chunks. A follower only watches the
// cursor.
//
// # Invariants
//
//   - Each chunk is applied exactly once. Its first write moves the cursor, but only from where the sink believes the
//     cursor to be, and after any error the sink reads the cursor again. This holds if the reply to a commit is lost,
//     and if another node also believes that it leads.
//   - The sink writes only to a database that belongs to this world, timeline and data directory (claim.go).
//   - The balances always agree with the ledger. If the journal no longer has events that the sink needs, the sink
//     loads the state tables from the world, and records a gap with the changes of balance that it hides (reload.go).
//   - Unless it is told to discard history, a rebuild loses none (rebuild.go). History that belongs to another timeline
//     moves to the tables worldd.abandoned_* (inherit.go).
//   - Once Rebuild has returned, the node's status never shows a cursor from before that rebuild (status.go). Callers
//     rely on this to wait for the tables, and retention to keep the history that the rebuild needs.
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
	// gatherTime is how long a sink that has caught up lets transactions gather, so that a chunk is worth its commit.
	gatherTime = 100 * time.Millisecond
	// pollInterval is how often a follower or an idle leader reads the cursor. It is also the longest pause before a
	// retry.
	pollInterval = 500 * time.Millisecond
	// minRetryPause is the first pause before a retry. The pause doubles until the sink makes progress.
	minRetryPause = time.Millisecond

	readTimeout = 5 * time.Second
	// A write that times out gets twice as long the next time, so that no chunk stays too large for ever.
	baseWriteTimeout = 30 * time.Second
	maxWriteTimeout  = time.Hour
)

// Source is the node whose journal the sink reads.
type Source interface {
	// History returns the committed history that the node has.
	History() replay.History
	// Now returns the world's time.
	Now() time.Time
	// Leads reports whether the node is the leader, and therefore has everything that is committed.
	Leads() bool
	// Directory identifies the node's data directory. It returns nil if the disk does not respond.
	Directory() *disk.DirID
	// MemberDirectories identifies the data directories of the cluster's members that respond.
	MemberDirectories(context.Context) []disk.DirID
	// FetchSpare fills in the blobs that the sleepers lack, from the blobs' second copy.
	FetchSpare(context.Context, []*world.Sleeper) error
}

// Sink is one node's part in the projection.
type Sink struct {
	db        *postgres.DB
	source    Source
	committed *engine.Committed
	log       *slog.Logger

	writeTimeout time.Duration // used only by Run's goroutine
	views        viewCheck     // used only by Run's goroutine
	claims       atomic.Uint64

	mu   sync.Mutex
	last observation
	// overtaken is set if Rebuild has moved the cursor since Run began its attempt. That attempt may have read the cursor
	// earlier, so what it reports is ignored.
	overtaken   bool
	viewProblem string
}

// New returns a sink. The caller must start its Run method.
func New(db *postgres.DB, source Source, committed *engine.Committed, log *slog.Logger) *Sink {
	return &Sink{db: db, source: source, committed: committed, log: log, writeTimeout: baseWriteTimeout}
}

// Run keeps the projection up to date until ctx ends. It retries after any error.
func (s *Sink) Run(ctx context.Context) {
	for pause := minRetryPause; ctx.Err() == nil; pause = min(2*pause, pollInterval) {
		s.beginAttempt()
		var err error
		if s.source.Leads() {
			err = s.lead(ctx, func() { pause = minRetryPause })
		} else {
			err = s.follow(ctx)
		}

		if errors.Is(err, context.DeadlineExceeded) {
			s.writeTimeout = min(2*s.writeTimeout, maxWriteTimeout)
		}
		if err != nil && ctx.Err() == nil && !errors.Is(err, errCursorMoved) {
			s.recordFailure(err)
		}
		sleep(ctx, pause, nil)
	}
}

// sleep waits until d has passed, ctx has ended or wake is ready. It reports whether wake ended the wait.
func sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) (woken bool) {
	select {
	case <-wake:
		return true
	case <-time.After(d):
	case <-ctx.Done():
	}
	return false
}

// follow reads and checks the cursor once. It leaves claiming and migrating the database to the leader.
func (s *Sink) follow(ctx context.Context) error {
	s.recordViewProblem("")
	cur, err := readCursor(ctx, s.db)
	if errors.Is(err, errUnclaimed) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := s.identity().checkCursor(cur, false); err != nil {
		return err
	}
	if err := s.checkDirectory(ctx); err != nil && !errors.Is(err, errUnmigrated) {
		return err
	}
	s.record(cur, StateRunning)
	return nil
}

// lead claims the database, and writes to it until an error occurs, a load completes or the node stops leading. It
// calls onProgress after each chunk.
func (s *Sink) lead(ctx context.Context, onProgress func()) error {
	cur, err := s.claim(ctx)
	if err != nil {
		return err
	}
	s.claims.Add(1)
	history := s.source.History()
	cur, err = s.correctTimes(ctx, cur, history)
	if err != nil {
		return err
	}
	if cur.rebuildPending {
		s.record(cur, StateLoading)
		return s.rebuildTables(ctx, cur, history)
	}

	s.views.at = time.Time{} // the database may have gone back in time, or have been another world's
	if err := s.keepViews(ctx, cur); err != nil {
		return err
	}

	reader, err := history.After(cur.seq)
	if err == nil {
		defer reader.Close()
		s.record(cur, StateRunning)
		cur, err = s.writeChunks(ctx, cur, reader, history.End.Corrections, onProgress)
	}
	if isUnreadable(err) || errors.Is(err, errLostAccountWoke) {
		s.record(cur, StateLoading)
		return s.reload(ctx, cur, err)
	}
	return err
}

// isUnreadable reports whether an error means that the history is gone or damaged.
func isUnreadable(err error) bool { return errors.Is(err, replay.ErrGone) || disk.IsDamage(err) }

// writeChunks writes chunks for as long as the node leads, and returns the cursor that it reached. The tables must
// already reflect the clock corrections in applied. It returns errCursorMoved to make Run claim the database again.
func (s *Sink) writeChunks(
	ctx context.Context, cur cursor, reader *replay.Reader, applied replay.Corrections, onProgress func(),
) (cursor, error) {
	directoryCheckedAt := time.Now()
	for ctx.Err() == nil && s.source.Leads() {
		if s.isOvertaken() {
			return cur, errCursorMoved
		}
		began := time.Now()
		// This check is repeated, because the vault's schema can be dropped or restored apart from the sink's.
		if began.Sub(directoryCheckedAt) >= pollInterval {
			err := s.checkDirectory(ctx)
			if errors.Is(err, errUnmigrated) {
				return cur, errCursorMoved
			}
			if err != nil {
				return cur, err
			}
			directoryCheckedAt = began
		}

		committed, changed := s.committed.Watch()
		if !slices.Equal(committed.Corrections, applied) {
			return cur, errCursorMoved // the next claim corrects the times
		}
		// This follows Watch, so that the views have every field of the rows that the chunk will write.
		if err := s.keepViews(ctx, cur); err != nil {
			return cur, err
		}
		if committed.Seq == cur.seq {
			if err := s.idle(ctx, cur, changed); err != nil {
				return cur, err
			}
			continue
		}

		ch, next, err := nextChunk(reader, committed.Index, cur)
		if err != nil {
			return cur, err
		}
		if err := s.moveCursor(ctx, cur, next, ch.write); err != nil {
			return cur, err
		}
		cur = next
		s.writeTimeout = baseWriteTimeout
		s.record(cur, StateRunning)
		onProgress()

		if ch.readPastEnd {
			return cur, errCursorMoved // a new reader will return the transaction that was left out
		}
		if cur.seq == committed.Seq {
			sleep(ctx, gatherTime-time.Since(began), nil)
		}
	}
	return cur, nil
}

// idle waits for the committed world to change. If it does not within pollInterval, idle checks that the cursor is
// still where the sink left it.
func (s *Sink) idle(ctx context.Context, cur cursor, changed <-chan struct{}) error {
	if woken := sleep(ctx, pollInterval, changed); woken {
		return nil
	}
	stored, err := readCursor(ctx, s.db)
	if err != nil {
		return err
	}
	if stored.seq != cur.seq || stored.generation != cur.generation {
		return errCursorMoved
	}
	return nil
}

// nextChunk reads the chunk that follows a cursor, no further than the journal entry endIndex, and returns it with the
// cursor after it. While history is being backfilled, the chunk ends no later than the seq of the state tables.
func nextChunk(reader *replay.Reader, endIndex uint64, from cursor) (*chunk, cursor, error) {
	ch := newChunk()
	until := uint64(math.MaxUint64)
	if from.seq < from.stateSeq {
		ch.backfill = true
		ch.gapFirstSeq = from.gaps[len(from.gaps)-1].First
		until = from.stateSeq
	}
	if err := ch.read(reader, endIndex, from.seq, until); err != nil {
		return nil, from, err
	}

	next := from
	next.seq = ch.lastSeq
	if !ch.lastAt.IsZero() {
		next.at = &ch.lastAt
	}
	return ch, next, nil
}
