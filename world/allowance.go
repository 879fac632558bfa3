package world

import "errors"

// The unit of work is one event. Scanning, encoding or logging this much takes about as long as one event.
const (
	stacksPerWork     = 32
	eventBytesPerWork = 512
	undoBytesPerWork  = 2 << 10
)

// AnyWork is the allowance of a transaction that may do as much work as the limits permit.
const AnyWork = 0

// ErrOverAllowance reports a transaction that was undone because it needs more work than it was allowed.
// Its key is unused, so it can run again with a larger allowance.
var ErrOverAllowance = errors.New("the transaction needs more work than it was allowed")

// bounds are the most that the current transaction may do: either the limits, or a lower allowance.
type bounds struct {
	events     uint64
	eventBytes int
	undoBytes  int
	stacks     int
}

var (
	txLimits = bounds{
		events:     MaxEvents,
		eventBytes: MaxEventBytes,
		undoBytes:  MaxBytesRewritten,
		stacks:     MaxStacksScanned,
	}
	revertLimits = bounds{
		events:     MaxEvents,
		eventBytes: MaxRevertEventBytes,
		undoBytes:  MaxRevertBytesRewritten,
		stacks:     MaxStacksScanned,
	}
)

// allow lowers the transaction's bounds to an allowance of work.
func (t *Txn) allow(work int) {
	if work == AnyWork {
		return
	}
	t.hasAllowance = true
	t.bounds = bounds{
		events:     min(uint64(work), MaxEvents),
		eventBytes: min(work*eventBytesPerWork, MaxEventBytes),
		undoBytes:  min(work*undoBytesPerWork, MaxBytesRewritten),
		stacks:     min(work*stacksPerWork, MaxStacksScanned),
	}
}

// exceeds reports whether the event that is being emitted takes the transaction beyond b.
func (t *Txn) exceeds(b *bounds) bool {
	return t.seq-t.txStart >= b.events || len(t.events) > b.eventBytes || len(t.undoData) > b.undoBytes
}

// overBounds returns the error for a transaction whose changes have passed its bounds.
// It returns nil for a revert that is still within its own, higher limits.
func (t *Txn) overBounds() error {
	if t.hasAllowance {
		t.overAllowance = true
		return ErrOverAllowance
	}
	if t.reverting && !t.exceeds(&revertLimits) {
		return nil
	}
	return t.tooManyChanges()
}

// overScanned returns the error for a transaction that has looked at more stacks than its bounds allow.
func (t *Txn) overScanned() error {
	if t.hasAllowance {
		t.overAllowance = true
		return ErrOverAllowance
	}
	return t.tooManyStacks()
}

func (t *Txn) tooManyChanges() error {
	limits := txLimits
	remedy := "split the work"
	if t.reverting {
		limits = revertLimits
		remedy = "revert the later part first"
	} else if t.deleting {
		remedy = "send the delete_account as the only op of its transaction"
	}
	return t.refuse("too_complex", "a transaction makes at most %d changes, of %d bytes, to %d bytes of state: %s",
		limits.events, limits.eventBytes, limits.undoBytes, remedy)
}

// addToTotals adds the transaction's scans and bytes to the running totals. emit has counted its events already.
func (t *Txn) addToTotals() {
	t.work += t.stacksScanned/stacksPerWork + len(t.events)/eventBytesPerWork + len(t.undoData)/undoBytesPerWork
	t.bytes += len(t.events) + len(t.undoData)
}

// Work returns a count that grows by about one for each event that Execute tries, refused or not.
func (w *World) Work() int { return w.txn.work }

// BytesChanged returns a count that grows by the bytes of the events that Execute tries, and of the rows that they
// replace. Every new row is made from one or the other.
func (w *World) BytesChanged() int { return w.txn.bytes }

func (t *Txn) tooManyStacks() error {
	return t.refuse("too_complex", "a transaction looks at no more than %d stacks: split the work", MaxStacksScanned)
}
