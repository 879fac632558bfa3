package engine

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/server/metrics"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// After any of these errors, a caller should try again with the same key.
var (
	ErrUnavailable    = errors.New("the server cannot commit at the moment")
	ErrOutcomeUnknown = errors.New("the transaction may or may not have been committed")
	ErrOverloaded     = errors.New("the server has too much work")
)

// errStalled ends an epoch whose log has stopped committing.
var errStalled = errors.New("a batch has waited too long to be committed")

const (
	// batchBytes is the size at which a batch is closed. A single large transaction can exceed it.
	batchBytes = 256 << 10
	// While fewer than eagerBatches are in flight, a batch is proposed as soon as it has anything in it: one is being
	// synced while the next waits. Beyond that, transactions gather into a group.
	eagerBatches = 2
	// maxBatches is how many batches may be in flight before callers must wait.
	maxBatches = 16
	// turnWork is how much work one call does before the other callers get their turn.
	turnWork = 2000
	// batchSlack is added to the size of the last batch, to give the capacity of the next one's buffer.
	batchSlack = 256
	// StallTimeout bounds every caller's wait for the log.
	StallTimeout = 4 * time.Second
)

// Propose appends an entry to the log, without blocking. The function that it returns waits until the entry has been
// applied.
type Propose func(entry []byte) func() (Applied, error)

// Epoch is one leader's unbroken run of batches. It owns the working world, and is safe for concurrent use.
type Epoch struct {
	committed    *Committed
	propose      Propose
	metrics      *metrics.Set
	now          func() time.Time
	stallTimeout time.Duration

	// inFlight passes the proposed batches, in order, to awaitBatches.
	inFlight chan *batch
	ended    chan struct{}
	cause    error // why the epoch ended; set before ended closes
	endOnce  sync.Once
	// stall runs only while the oldest batch in flight waits for the log, so a wait for mu does not count as a stall.
	stall *time.Timer

	bulkLane, heavyLane *lane

	// tickWaits asks callers to let the tick go first. It is not set after a slow tick, or the callers would starve.
	tickWaits   atomic.Bool
	tickWasSlow bool // used only by Tick
	// tickRate is the game's, which a deployment can change.
	tickRate atomic.Int64

	// mu guards the fields below.
	mu sync.Mutex
	// progress signals that a batch has been accepted, a tick has run, or the epoch has ended.
	progress sync.Cond
	working  *world.World
	// game stays the same Sim for the whole epoch, but a deployment changes its rules whenever the lock is free.
	game *sim.Sim
	// paused is why this node cannot run the world's rules, or nil.
	paused error
	// sleepersToWake are the vaulted accounts that the tick has needed, and could not wait for.
	sleepersToWake []string
	// evictedSeq is the seq up to which the working world's cold rows have been dropped.
	evictedSeq uint64
	// open is the batch that new transactions go into.
	open *batch
	// last is the newest batch in flight, or nil.
	last          *batch
	inFlightCount int
	// draining is set once the epoch takes no more transactions.
	draining bool
	// header is the header of the last batch proposed, with the latest accepted position as its base.
	header replay.Batch
	// sizeHint is the capacity for the next batch's buffer.
	sizeHint int
	// slowRuns counts, for each command, how many of its last runs in a row were slow.
	slowRuns   map[string]int
	stuckHolds stuckHolds
}

// Begin proposes an epoch entry, and returns the epoch once that entry has been applied.
// A world that has no timeline yet takes the given one.
func Begin(
	committed *Committed, propose Propose, timeline string,
	m *metrics.Set, now func() time.Time, stallTimeout time.Duration,
) (*Epoch, error) {
	wait := propose(replay.EncodeEpoch(timeline))
	applied, err := wait()
	if err != nil {
		return nil, err
	}
	working, at := committed.cloneWorking()
	if at.Epoch != applied.At.Index || at.Batch != 0 {
		return nil, errors.New("another epoch has begun")
	}
	working.SetClock(now)

	e := &Epoch{
		committed:    committed,
		propose:      propose,
		metrics:      m,
		now:          now,
		stallTimeout: stallTimeout,
		inFlight:     make(chan *batch, maxBatches),
		ended:        make(chan struct{}),
		bulkLane:     newLane(bulkWork),
		heavyLane:    newLane(world.AnyWork),
		working:      working,
		header:       replay.Batch{Epoch: at.Epoch, Term: at.EpochTerm, TimeMicros: at.TimeMicros, FirstSeq: at.Seq + 1},
		slowRuns:     map[string]int{},
	}
	e.progress.L = &e.mu
	e.header.Base.Index = at.Index
	e.header.Base.Seq = at.Seq
	e.open = e.newBatch()
	e.stall = time.AfterFunc(stallTimeout, func() { e.End(errStalled) })
	e.stall.Stop()

	m.Epochs.Inc()
	// Nobody waits for this goroutine: Raft may never answer a proposal that its shutdown cut off.
	go e.awaitBatches()
	return e, nil
}

// End abandons the epoch. Every caller that waits for a batch gets ErrOutcomeUnknown. Only the first call counts.
func (e *Epoch) End(cause error) {
	e.endOnce.Do(func() {
		e.cause = cause
		close(e.ended)
		e.mu.Lock()
		defer e.mu.Unlock()
		e.stall.Stop()
		e.progress.Broadcast()
	})
}

// Ended returns a channel that closes when the epoch has ended. Cause then says why.
func (e *Epoch) Ended() <-chan struct{} { return e.ended }

// Cause returns why the epoch ended, or nil while it lasts.
func (e *Epoch) Cause() error {
	select {
	case <-e.ended:
		return e.cause
	default:
		return nil
	}
}

// Barrier returns once a batch that was proposed after the call has been accepted, which proves that no other leader
// had committed anything when the call began. Readers that wait together share the batch.
func (e *Epoch) Barrier() error {
	e.mu.Lock()
	if e.draining {
		e.mu.Unlock()
		return ErrUnavailable
	}
	e.open.awaited = true
	return e.commit()
}

// Drain stops the epoch from taking new transactions, and waits until those that it has taken are accepted.
func (e *Epoch) Drain() error {
	e.mu.Lock()
	e.draining = true
	return e.commit()
}

// CheckHash proposes an entry that makes every node compare its state hash with this node's, unless the committed world
// is still at lastSeq, the seq of the previous check. It returns the committed seq.
func (e *Epoch) CheckHash(lastSeq uint64) (seq uint64) {
	// With the lock held, only the batches that are already in flight can come between the hash and its entry.
	e.mu.Lock()
	defer e.mu.Unlock()
	_ = e.committed.View(func(s *replay.State) error {
		seq = s.Seq
		if seq != lastSeq {
			e.propose(replay.EncodeHash(seq, s.World.Hash()))
		}
		return nil
	})
	return seq
}

// SetCatalog commits a catalog whose manifest is the world's own, with other tables or another login. It is for an
// epoch whose game has not started.
func (e *Epoch) SetCatalog(next world.Catalog) error {
	e.mu.Lock()
	var err error
	e.open.buf, err = e.working.ExecuteCatalog(next, e.open.buf)
	return errors.Join(err, e.commit())
}
