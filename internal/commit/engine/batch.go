package engine

import (
	"errors"
	"fmt"
	"time"

	"github.com/worlddb/worldd/replay"
)

// batch is a group of transactions that becomes one entry of the log.
type batch struct {
	// buf has room for the header, followed by the encoded transactions.
	buf []byte
	// awaited is set by a barrier, and has the batch proposed even if it has no transactions.
	awaited bool
	// accepted is closed once the log has accepted the batch.
	accepted   chan struct{}
	wait       func() (Applied, error)
	proposedAt time.Time
}

func (e *Epoch) newBatch() *batch {
	return &batch{
		buf:      make([]byte, replay.HeaderSpace, replay.HeaderSpace+e.sizeHint),
		accepted: make(chan struct{}),
	}
}

// isEmpty reports whether there is no reason to propose the batch.
func (b *batch) isEmpty() bool { return len(b.buf) == replay.HeaderSpace && !b.awaited }

// flush proposes the open batch, and opens a new one. Proposing under the lock keeps batches in order.
func (e *Epoch) flush() {
	b := e.open
	h := &e.header
	b.proposedAt = time.Now()
	h.Number++
	h.TimeMicros = max(h.TimeMicros, e.now().UnixMicro())
	h.FirstSeq += h.Seqs
	h.Seqs = e.working.Seq() + 1 - h.FirstSeq
	b.wait = e.propose(h.Encode(b.buf))

	e.inFlightCount++
	e.sizeHint = min(len(b.buf), batchBytes) + batchSlack
	e.last = b
	e.open = e.newBatch()
	e.inFlight <- b
}

// flushIfIdle proposes the open batch if it has anything in it and few batches are in flight.
func (e *Epoch) flushIfIdle() {
	if e.inFlightCount < eagerBatches && !e.open.isEmpty() && e.Cause() == nil {
		e.flush()
	}
}

// makeRoom proposes the open batch if it is full, and first waits if too many batches are in flight. It reports whether
// the epoch is still running.
func (e *Epoch) makeRoom() bool {
	for e.Cause() == nil {
		switch {
		case len(e.open.buf) < batchBytes:
			return true
		case e.inFlightCount < maxBatches:
			e.flush()
		default:
			e.progress.Wait()
		}
	}
	return false
}

// awaitBatches waits for each proposed batch in order, and releases its callers. It ends the epoch if a batch fails,
// stalls or is rejected.
func (e *Epoch) awaitBatches() {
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
		e.metrics.CommitSeconds.Observe(time.Since(b.proposedAt).Seconds())
		e.noteAccepted(applied.At)
	}
}

// noteAccepted records that the oldest batch in flight was accepted at a position, which makes room for the next.
func (e *Epoch) noteAccepted(at replay.Position) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.header.Base.Index = at.Index
	e.header.Base.Number = at.Batch
	e.header.Base.Seq = at.Seq
	e.evict()
	e.inFlightCount--
	if e.inFlightCount == 0 {
		e.last = nil
	}
	e.flushIfIdle()
	e.progress.Broadcast()
}

// evict drops from the working world the cold rows that a checkpoint has.
func (e *Epoch) evict() {
	if seq := e.committed.checkpointSeq.Load(); seq != e.evictedSeq {
		e.working.SealRecent()
		e.working.Evict(seq)
		e.evictedSeq = seq
	}
}

// newest returns the batch that has the working world's last change, or nil if that has been accepted.
func (e *Epoch) newest() *batch {
	if !e.open.isEmpty() {
		return e.open
	}
	return e.last
}

// commit releases the lock, which the caller holds, and waits until every change to the working world so far has been
// accepted. That also covers a repeated key, whose first answer may still be in flight.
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
