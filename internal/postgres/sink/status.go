package sink

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/postgres"
)

// State is what a sink is doing.
type State string

// The states.
const (
	StateConnecting State = "connecting"
	StateRunning    State = "running"
	StateLoading    State = "loading" // the state tables, from a checkpoint
	StateFailing    State = "failing" // it tries again by itself
	StateRefused    State = "refused" // the database is not this world's
)

// Status is one node's view of the sink.
type Status struct {
	State State
	Error string
	// Known is set once the node has read a cursor of its own world. The rest is as it last saw it.
	Known        bool
	Seq          uint64
	Gaps         []Gap
	LostAccounts int64
	LagEvents    uint64
	LagSeconds   float64 // the age of the oldest event that SQL lacks
}

// sighting is what the sink last knew.
type sighting struct {
	state  State
	cause  string
	cursor *cursor
	isCopy bool
}

func (s *Sink) note(c cursor, state State) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.inherited {
		state = StateLoading
	}
	if s.seen.state != state && state == StateRunning {
		s.log.Info("the sink is running", "seq", c.seq)
	}
	s.seen = sighting{state: state, cursor: &c}
}

func (s *Sink) noteFailure(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := sighting{state: StateFailing, cause: postgres.Describe(err), cursor: s.seen.cursor, isCopy: s.seen.isCopy}
	if errors.Is(err, ErrForeign) {
		seen = sighting{state: StateRefused, cause: seen.cause, isCopy: errors.Is(err, errCopy)}
	}
	if seen.cause != s.seen.cause {
		s.log.Error("the sink has stopped; play goes on, and it will try again", "error", seen.cause)
	}
	s.seen = seen
}

func (s *Sink) lastSeen() sighting {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seen
}

// State returns what the sink is doing, and why if it has stopped. Unlike Status, it reads no journal.
func (s *Sink) State() (state State, cause string) {
	seen := s.lastSeen()
	return cmp.Or(seen.state, StateConnecting), seen.cause
}

// Claims counts the times that the sink has had to find its place as leader. It rises when the database has gone back in time.
func (s *Sink) Claims() uint64 { return s.claims.Load() }

// Owns reports whether the database was this world's, and migrated, when the sink last saw it.
func (s *Sink) Owns() bool { return s.lastSeen().cursor != nil }

// IsCopy reports whether the database was refused because it serves another copy of this node's data directory.
func (s *Sink) IsCopy() bool { return s.lastSeen().isCopy }

// AwaitContact waits until a sink that has just started has reached the database, or has failed to.
func (s *Sink) AwaitContact(ctx context.Context) {
	for s.lastSeen().state == "" && ctx.Err() == nil {
		sleep(ctx, time.Millisecond, nil)
	}
}

// Needs returns the seq after which the sink has yet to read the journal. A sink that has been refused needs none.
func (s *Sink) Needs() (after uint64, needs bool) {
	seen := s.lastSeen()
	return cmp.Or(seen.cursor, &cursor{}).seq, seen.state != StateRefused
}

// Status reads the journal, and never Postgres.
func (s *Sink) Status() Status {
	seen := s.lastSeen()
	status := Status{State: cmp.Or(seen.state, StateConnecting), Error: seen.cause, Known: seen.cursor != nil}
	if !status.Known {
		return status
	}
	history := s.source.History()
	status.Gaps = slices.DeleteFunc(slices.Clone(seen.cursor.gaps), func(g Gap) bool { return g.Last < g.First })
	status.Seq = seen.cursor.seq
	status.LostAccounts = seen.cursor.lost
	if status.Seq >= history.End.Seq {
		return status
	}
	status.LagEvents = history.End.Seq - status.Seq
	at, known := history.TimeAfter(status.Seq)
	if !known {
		at, known = history.TimeAfter(history.Oldest().Seq)
	}
	if known {
		status.LagSeconds = max(s.source.Now().Sub(at).Seconds(), 0)
	}
	return status
}
