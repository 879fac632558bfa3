package world

import "errors"

// Work is counted in events. Each of these takes about as long as one.
const (
	stacksPerWork     = 32
	eventBytesPerWork = 512
	undoBytesPerWork  = 2 << 10
)

// AnyWork is the allowance of a transaction that only the limits bound.
const AnyWork = 0

// ErrOverAllowance reports a transaction that was undone because it needs more work than it was allowed.
// Its key is unused, so it can run again with a larger allowance.
var ErrOverAllowance = errors.New("the transaction needs more work than it was allowed")

// bounds are how far the transaction in hand may go.
type bounds struct {
	events     uint64
	eventBytes int
	undoBytes  int
	stacks     int
}

var (
	txLimits     = bounds{MaxEvents, MaxEventBytes, MaxBytesRewritten, MaxStacksScanned}
	revertLimits = bounds{MaxEvents, MaxRevertEventBytes, MaxRevertBytesRewritten, MaxStacksScanned}
)

// allow lowers the transaction's bounds to an amount of work.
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

func (t *Txn) exceeds(b *bounds) bool {
	return t.seq-t.txStart >= b.events || len(t.events) > b.eventBytes || len(t.undoData) > b.undoBytes
}

// overBounds judges a transaction whose changes have passed its bounds. Only a revert may go on.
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

// overScanned is overBounds for the stacks that a transaction has looked at.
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

// addToTotals adds what the transaction has done, beside its events, to the running totals.
func (t *Txn) addToTotals() {
	t.work += t.stacksScanned/stacksPerWork + len(t.events)/eventBytesPerWork + len(t.undoData)/undoBytesPerWork
	t.bytes += len(t.events) + len(t.undoData)
}

// Work returns a count that grows by about one for each event that Execute tries, refused or not.
func (w *World) Work() int { return w.txn.work }

// BytesChanged returns a count that grows by the bytes of the events that Execute tries, and of the rows that they replace.
// Every new row is made from one of those.
func (w *World) BytesChanged() int { return w.txn.bytes }
