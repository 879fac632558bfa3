package engine

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/server/metrics"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// The errors after which a caller should try again with the same key.
var (
	ErrUnavailable    = errors.New("the server cannot commit at the moment")
	ErrOutcomeUnknown = errors.New("the transaction may or may not have been committed")
	ErrOverloaded     = errors.New("the server has too much work")
)

// ErrStalled ends an epoch whose log has stopped committing.
var ErrStalled = errors.New("a batch has waited too long to be committed")

const (
	// batchBytes is where a batch is cut. One large transaction can exceed it.
	batchBytes = 256 << 10
	// eagerBatches are proposed as soon as they have anything in them: one is being
	// synced while the next waits. Beyond that, transactions gather into a group.
	eagerBatches = 2
	// maxBatches in flight make the callers wait.
	maxBatches = 16
	// turnWork is done before the other callers get their turn.
	turnWork = 2000
	// StallTimeout bounds every caller's wait for the log.
	StallTimeout = 4 * time.Second
)

// Propose appends an entry to the log, without blocking. The function that it
// returns waits until the entry has been applied.
type Propose func(entry []byte) func() (Applied, error)

// Epoch is one leader's unbroken run of batches.
type Epoch struct {
	committed    *Committed
	propose      Propose
	metrics      *metrics.Set
	now          func() time.Time
	stallTimeout time.Duration

	inFlight chan *batch
	ended    chan struct{}
	cause    error // why it ended; set before ended closes
	endOnce  sync.Once
	// stall runs while the oldest batch in flight waits for the log. A wait for the lock is no fault of the log's.
	stall *time.Timer

	bulkLane, heavyLane *lane

	// tickWaits asks callers to stand aside. It is not set after a slow tick, or they would starve.
	tickWaits   atomic.Bool
	tickWasSlow bool // the ticker's own

	mu       sync.Mutex
	room     sync.Cond // signals that a batch has landed, a tick has run, or the epoch has ended
	working  *world.World
	game     *sim.Sim
	wanted   []string // sleepers that the tick needs
	evicted  uint64   // the seq up to which its cold rows have been dropped
	open     *batch
	last     *batch // the newest in flight, or nil
	flying   int
	draining bool
	header   replay.Batch // of the last batch proposed, with the latest base
	sizeHint int
	// slowRuns counts, for a command, how many of its last runs in a row were slow.
	slowRuns map[string]int
}

type batch struct {
	buf      []byte
	wanted   bool // somebody waits for it, even if it is empty
	accepted chan struct{}
	wait     func() (Applied, error)
	proposed time.Time
}

// Begin proposes an epoch, and returns it once its entry has been applied.
// The timeline becomes the world's if it has none.
func Begin(committed *Committed, propose Propose, timeline string, m *metrics.Set, now func() time.Time, stallTimeout time.Duration) (*Epoch, error) {
	applied, err := propose(replay.EncodeEpoch(timeline))()
	if err != nil {
		return nil, err
	}
	working, at := committed.working()
	if at.Epoch != applied.At.Index || at.Batch != 0 {
		return nil, errors.New("another epoch has begun")
	}
	e := &Epoch{
		committed: committed, propose: propose, metrics: m, now: now, working: working,
		inFlight: make(chan *batch, maxBatches), ended: make(chan struct{}),
		header: replay.Batch{Epoch: at.Epoch, Term: at.EpochTerm, TimeMicros: at.TimeMicros, FirstSeq: at.Seq + 1},
	}
	e.bulkLane = newLane(bulkWork)
	e.heavyLane = newLane(world.AnyWork)
	e.slowRuns = map[string]int{}
	e.room.L = &e.mu
	e.header.Base.Index = at.Index
	e.header.Base.Seq = at.Seq
	e.open = e.newBatch()
	e.stallTimeout = stallTimeout
	e.stall = time.AfterFunc(stallTimeout, func() { e.End(ErrStalled) })
	e.stall.Stop()
	m.Epochs.Inc()
	// Nobody waits for this goroutine: Raft may never answer a proposal that its shutdown cut off.
	go e.land()
	return e, nil
}

// End gives the epoch up. Whoever waits for a batch is told that the outcome is unknown.
func (e *Epoch) End(cause error) {
	e.endOnce.Do(func() {
		e.cause = cause
		close(e.ended)
		e.mu.Lock()
		defer e.mu.Unlock()
		e.stall.Stop()
		e.room.Broadcast()
	})
}

// Ended closes when the epoch has ended. Cause then says why.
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

func (e *Epoch) newBatch() *batch {
	return &batch{buf: make([]byte, replay.HeaderSpace, replay.HeaderSpace+e.sizeHint), accepted: make(chan struct{})}
}

func (b *batch) empty() bool { return len(b.buf) == replay.HeaderSpace && !b.wanted }

// flush proposes the open batch. Proposing under the lock keeps batches in order.
func (e *Epoch) flush() {
	b := e.open
	h := &e.header
	b.proposed = time.Now()
	h.Number++
	h.TimeMicros = max(h.TimeMicros, e.now().UnixMicro())
	h.FirstSeq += h.Seqs
	h.Seqs = e.working.Seq() + 1 - h.FirstSeq
	b.wait = e.propose(h.Encode(b.buf))
	e.flying++
	e.sizeHint = min(len(b.buf), batchBytes) + 256
	e.last, e.open = b, e.newBatch()
	e.inFlight <- b
}

func (e *Epoch) flushIfIdle() {
	if e.flying < eagerBatches && !e.open.empty() && e.Cause() == nil {
		e.flush()
	}
}

// makeRoom proposes the open batch if it is full. It reports whether the epoch still lasts.
func (e *Epoch) makeRoom() bool {
	for e.Cause() == nil {
		switch {
		case len(e.open.buf) < batchBytes:
			return true
		case e.flying < maxBatches:
			e.flush()
		default:
			e.room.Wait()
		}
	}
	return false
}

// land sees each batch to its end, in order.
func (e *Epoch) land() {
	for {
		var b *batch
		select {
		case b = <-e.inFlight:
		case <-e.ended:
			return
		}
		e.stall.Reset(e.stallTimeout)
		applied, err := b.wait()
		e.stall.Stop()
		if err == nil && applied.Verdict != replay.Accepted {
			err = errors.New("the log rejected a batch")
		}
		if err != nil {
			e.End(err)
			return
		}
		close(b.accepted)
		e.metrics.CommitSeconds.Observe(time.Since(b.proposed).Seconds())
		e.landed(applied.At)
	}
}

func (e *Epoch) landed(at replay.Position) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.header.Base.Index = at.Index
	e.header.Base.Number = at.Batch
	e.header.Base.Seq = at.Seq
	e.evict()
	e.flying--
	if e.flying == 0 {
		e.last = nil
	}
	e.flushIfIdle()
	e.room.Broadcast()
}

// evict drops the working world's cold rows that a checkpoint has.
func (e *Epoch) evict() {
	if published := e.committed.published.Load(); published != e.evicted {
		e.working.Seal()
		e.working.Evict(published)
		e.evicted = published
	}
}

// newest returns the batch that has the working world's last change, or nil if that has been accepted.
func (e *Epoch) newest() *batch {
	if !e.open.empty() {
		return e.open
	}
	return e.last
}

// commit releases the lock, and waits until all that the working world has is accepted.
// That covers a repeated key too, whose first answer may still be in flight.
func (e *Epoch) commit() error {
	e.flushIfIdle()
	b := e.newest()
	e.mu.Unlock()
	if b == nil {
		return nil
	}
	select {
	case <-b.accepted:
		return nil
	case <-e.ended:
		return fmt.Errorf("%w: %w", ErrOutcomeUnknown, e.cause)
	}
}

// Barrier returns once a batch that was proposed after the call has been accepted. No other
// leader can have committed anything before that. Readers who wait together share the batch.
func (e *Epoch) Barrier() error {
	e.mu.Lock()
	if e.draining {
		e.mu.Unlock()
		return ErrUnavailable
	}
	e.open.wanted = true
	return e.commit()
}

// Drain makes the epoch take no more, and waits for what it has taken.
func (e *Epoch) Drain() error {
	e.mu.Lock()
	e.draining = true
	return e.commit()
}

// CheckHash has the replicas compare their state with this node's, unless that is still
// at the seq of the last check. It returns the seq.
func (e *Epoch) CheckHash(last uint64) (seq uint64) {
	// Under the lock, so that no more batches than are in flight come between the hash and its entry.
	e.mu.Lock()
	defer e.mu.Unlock()
	_ = e.committed.View(func(s *replay.State) error {
		seq = s.Seq
		if seq != last {
			e.propose(replay.EncodeHash(seq, s.World.Hash()))
		}
		return nil
	})
	return seq
}

// SetCatalog commits the catalog that revise makes of the present one, if it reports a change.
func (e *Epoch) SetCatalog(revise func(world.Catalog) (world.Catalog, bool, error)) error {
	e.mu.Lock()
	next, changed, err := revise(e.working.Catalog())
	if changed && err == nil {
		err = e.working.CheckMaps(next)
		for store := range e.working.NewChunks(next) {
			if err == nil && e.makeRoom() {
				e.open.buf, err = e.working.Run("manifest", "worldd", nil, e.open.buf, store)
			}
		}
	}
	if changed && err == nil {
		e.open.buf, err = e.working.ExecuteCatalog(next, e.open.buf)
	}
	return errors.Join(err, e.commit())
}
