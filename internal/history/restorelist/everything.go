package restorelist

import (
	"slices"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/replay"
)

// This file writes EverythingFile, which has the ledger's half of what also changed entities or the ground.
// A transaction has the same line there as in the other lists, so no two lists grant it twice.

// addToEverything lists a line of the transaction at a seq, if the lines before it in that list let it be repeated.
func (s *lister) addToEverything(l *line, seq uint64) {
	if l == nil || anyIn(s.reverts.lost, l.Ops) || s.everything.submit(l) != "" {
		s.NotInEverything++
		s.reverts.lose(seq)
		return
	}
	s.Everything++
	if l.hasTimers() {
		s.EverythingWithTimers++
	}
	s.lists.add(EverythingFile, l.json)
}

// listAccountTimers takes a transaction that no other list has. A later line may expect an account's timer as it left it.
func (s *lister) listAccountTimers(tx *replay.Committed, ops []op) {
	ops = slices.DeleteFunc(ops, func(o op) bool { return o.Account == "" })
	if len(ops) > 0 {
		s.addToEverything(newLine(lineRequest{Key: s.ownKey("timers", tx), Reason: tx.Reason, Ops: ops}), tx.Seq)
	}
}

// dropNeedlessEverything removes the closed list if it has no half, since LeftOutFile then does its job.
func (s *lister) dropNeedlessEverything() error {
	if s.Halves > 0 {
		return nil
	}
	s.Everything = 0
	s.EverythingWithTimers = 0
	s.NotInEverything = 0
	return disk.RemoveAll(s.lists.dir.FS, s.lists.dir.file(EverythingFile))
}
