package restorelist

import (
	"slices"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/replay"
)

// This file writes EverythingFile. That list also has the ledger's half of the transactions that changed entities or
// the ground. A transaction has the same line there as in the other lists, so no two lists grant it twice.

// addToEverything adds a line of the transaction at a seq, if the earlier lines of that list let it be repeated. l is
// nil for a transaction that is too large.
func (s *lister) addToEverything(l *line, seq uint64) {
	if l == nil || anyIn(s.reverts.orphansInEverything, l.Ops) || s.everything.submit(l) != "" {
		s.NotInEverything++
		s.reverts.markNotInEverything(seq)
		return
	}
	s.Everything++
	if l.hasTimers() {
		s.EverythingWithTimers++
	}
	s.lists.add(EverythingFile, l.json)
}

// listAccountTimers adds the changes to accounts' timers from a transaction that no other list has. A later line may
// expect a timer to be as this transaction left it.
func (s *lister) listAccountTimers(tx *replay.Committed, ops []op) {
	ops = slices.DeleteFunc(ops, func(o op) bool { return o.Account == "" })
	if len(ops) > 0 {
		l := newLine(lineRequest{Key: s.ownKey("timers", tx), Reason: tx.Reason, Ops: ops})
		s.addToEverything(l, tx.Seq)
	}
}

// dropNeedlessEverything removes EverythingFile, which must be closed, if no transaction changed entities or the
// ground. LeftOutFile then does the same job.
func (s *lister) dropNeedlessEverything() error {
	if s.WithSceneChanges > 0 {
		return nil
	}
	s.Everything = 0
	s.EverythingWithTimers = 0
	s.NotInEverything = 0
	return disk.RemoveAll(s.lists.dir.FS, s.lists.dir.file(EverythingFile))
}
