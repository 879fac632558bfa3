package sink

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/postgres"
)

// State says what a sink is doing.
type State string

// The states of a sink.
const (
	StateConnecting State = "connecting"
	StateRunning    State = "running"
	StateLoading    State = "loading" // it is loading the state tables from a checkpoint
	StateFailing    State = "failing" // it has met an error, and retries by itself
	StateRefused    State = "refused" // the database is not this world's
)

// Status is one node's view of the sink.
type Status struct {
	State State
	Error string
	// Known is set once the node has read a cursor of its own world. The fields below come from the last such cursor.
	Known        bool
	Seq          uint64
	Gaps         []Gap
	LostAccounts int64
	LagEvents    uint64
	LagSeconds   float64 // the age of the oldest event that the tables lack
}

// observation is what the sink last learned about the database.
type observation struct {
	state  State   // "" until the first attempt to reach the database has ended
	cause  string  // the error, if the sink is failing or has refused the database
	cursor *cursor // the last cursor of this world, or nil if the database is refused
	isCopy bool
}

// beginAttempt notes that Run is about to read the cursor afresh.
func (s *Sink) beginAttempt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.overtaken = false
}

func (s *Sink) isOvertaken() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.overtaken
}

// recordRebuild notes the cursor that Rebuild has written. It stands until Run has read the cursor again.
func (s *Sink) recordRebuild(cur cursor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.overtaken = true
	s.last = observation{state: StateLoading, cursor: &cur}
}

// record notes a cursor that Run has read or written, and clears any error.
func (s *Sink) record(cur cursor, state State) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.overtaken {
		return
	}
	if cur.rebuildPending {
		state = StateLoading
	}
	if s.last.state != state && state == StateRunning {
		s.log.Info("the sink is running", "seq", cur.seq)
	}
	s.last = observation{state: state, cursor: &cur}
}

// recordFailure notes an error, and logs it unless it repeats the last error.
func (s *Sink) recordFailure(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.overtaken {
		return
	}
	cause := postgres.Describe(err)
	if cause != s.last.cause {
		s.log.Error("the sink has stopped; play goes on, and it will try again", "error", cause)
	}
	if errors.Is(err, ErrForeign) {
		s.last = observation{state: StateRefused, cause: cause, isCopy: errors.Is(err, errCopy)}
		return
	}
	s.last.state = StateFailing
	s.last.cause = cause
}

func (s *Sink) lastObservation() observation {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last
}

// State returns what the sink is doing and, if it has stopped, why. Unlike Status, it does not read the journal.
func (s *Sink) State() (state State, cause string) {
	last := s.lastObservation()
	return cmp.Or(last.state, StateConnecting), last.cause
}

// Claims counts the times that the sink, as leader, has had to find its place in the database. The count rises
// whenever the database has gone back in time.
func (s *Sink) Claims() uint64 { return s.claims.Load() }

// OwnsDatabase reports whether the database was this world's, and was migrated, when the sink last saw it.
func (s *Sink) OwnsDatabase() bool { return s.lastObservation().cursor != nil }

// IsCopy reports whether the database was refused because it serves another copy of this node's data directory.
func (s *Sink) IsCopy() bool { return s.lastObservation().isCopy }

// AwaitContact waits until a sink that has just started has reached the database, or has failed to.
func (s *Sink) AwaitContact(ctx context.Context) {
	for s.lastObservation().state == "" && ctx.Err() == nil {
		sleep(ctx, time.Millisecond, nil)
	}
}

// NeedsJournalAfter returns the seq after which the sink has yet to read the journal. A sink that has refused its
// database needs none of the journal.
func (s *Sink) NeedsJournalAfter() (after uint64, needed bool) {
	last := s.lastObservation()
	if last.cursor != nil {
		after = last.cursor.seq
	}
	return after, last.state != StateRefused
}

// Status returns the sink's state and lag. It reads the journal, but never waits for Postgres.
func (s *Sink) Status() Status {
	last := s.lastObservation()
	status := Status{State: cmp.Or(last.state, StateConnecting), Error: last.cause, Known: last.cursor != nil}
	if !status.Known {
		return status
	}
	status.Seq = last.cursor.seq
	status.Gaps = slices.DeleteFunc(slices.Clone(last.cursor.gaps), Gap.isEmpty)
	status.LostAccounts = last.cursor.lostAccounts

	history := s.source.History()
	if status.Seq >= history.End.Seq {
		return status
	}
	status.LagEvents = history.End.Seq - status.Seq
	oldestMissing, known := history.TimeAfter(status.Seq)
	if !known {
		oldestMissing, known = history.TimeAfter(history.Oldest().Seq)
	}
	if known {
		status.LagSeconds = max(s.source.Now().Sub(oldestMissing).Seconds(), 0)
	}
	return status
}
