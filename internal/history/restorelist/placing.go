package restorelist

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// This file decides which lists a transaction goes to.

// gameActor is the actor of the game's own transactions.
const gameActor = "worldd"

// These are reasons for holding a line back.
const (
	whyOrphaned  = "a later revert undid it, and that revert cannot be repeated"
	whyEntangled = "a later revert undid a part of it, and the rest cannot be granted alone; " +
		LeftOutFile + " has it and the revert"
	whyDependent = "it needs earlier lines of " + LeftOutFile + ", which has it too: "
)

// isListed reports whether a transaction gets a line. One that has nothing to do with the ledger does not. Neither do
// the game's own timers, which run in the restored world anyway.
func isListed(tx *replay.Committed, ops []op, trace world.Trace) bool {
	changesLedger := slices.ContainsFunc(ops, func(o op) bool { return !o.isTimer() })
	isKeyedRequest := tx.Key != "" && trace.FirstSceneEvent == ""
	if changesLedger || isKeyedRequest || tx.Once != "" || trace.Revert != "" {
		return true
	}
	return len(ops) > 0 && trace.FirstSceneEvent == "" && tx.Actor != gameActor
}

// sceneObstacle says why the ledger's half of a transaction must not be repeated alone, or returns "". Repeating it
// could pay for a quest that is still open, or take the wood for a fence that is not there.
func sceneObstacle(ops []op, trace world.Trace) string {
	// A freeze or a deletion changes the scene only by putting a player out of the world, which its line does too.
	freezes := len(ops) > 0 && !slices.ContainsFunc(ops, func(o op) bool { return o.Op != "freeze" })
	deletes := slices.ContainsFunc(ops, func(o op) bool { return o.Op == "delete_account" })
	if trace.FirstSceneEvent == "" || freezes || deletes {
		return ""
	}
	return "it also changed entities or the ground (" + trace.FirstSceneEvent + "), and its line does not"
}

// ownKey returns a key for a line that cannot use the key of the original transaction.
func (s *lister) ownKey(prefix string, tx *replay.Committed) string {
	return fmt.Sprintf("%s:%s:%d", prefix, s.timeline, tx.Seq)
}

// requestOf returns the request that repeats a whole transaction.
func (s *lister) requestOf(tx *replay.Committed, ops []op, trace world.Trace) lineRequest {
	r := lineRequest{
		Key:      strings.Clone(tx.Key),
		IssuedAt: issuedAt(tx),
		Once:     strings.Clone(tx.Once),
		Reason:   tx.Reason,
		Meta:     json.RawMessage(tx.Meta),
		answer:   trace.Answer,
	}
	if r.Key == "" {
		r.Key = s.ownKey("left-out", tx)
	}
	// A handler's first once becomes the request's, where readers of the list and of history look for it.
	first := slices.IndexFunc(ops, func(o op) bool { return o.Op == "once" })
	if r.Once == "" && first >= 0 {
		r.Once = ops[first].Key
		ops = slices.Delete(slices.Clone(ops), first, first+1)
	}
	if r.Once != "" {
		r.Ops = s.created.neededBy(ops)
	}
	if trace.Revert != "" {
		r.Ops = append(r.Ops, s.revertOp(tx, trace.Revert))
	}
	r.Ops = append(r.Ops, ops...)
	return r
}

// revertOp returns the op that begins the line of a revert with this record. It names the lines that the revert
// undoes.
func (s *lister) revertOp(tx *replay.Committed, record string) op {
	value := world.RevertOfLines{Lines: map[string][]uint64{}}
	_ = json.Unmarshal([]byte(record), &value) // for Remade; findReverts has read the record already
	for _, seq := range s.reverts.bySeq[tx.Seq] {
		at, afterPoint := s.placeOf[seq]
		if afterPoint {
			value.Lines[at.key] = append(value.Lines[at.key], at.following)
		}
	}
	text, _ := json.Marshal(value) // strings and numbers cannot fail
	return op{Change: history.Change{Op: "revert", Value: text}}
}

// list writes a transaction to its lists, or holds it back.
func (s *lister) list(tx *replay.Committed, ops []op, trace world.Trace) {
	obstacle := sceneObstacle(ops, trace)
	if obstacle != "" {
		s.WithSceneChanges++
	}
	whole := s.requestOf(tx, ops, trace)
	kept, undone := s.reverts.divide(whole.Ops)
	// A revert that was itself reverted took goods away, so it is not among those to grant again. Nor is a part of a
	// deploy step, which would pay a second time when the restored world runs that step.
	if len(undone) > 0 && trace.Revert == "" && !isOfStep(ops) {
		s.addReverted(tx, undone)
	}
	isRevertedReceipt := whole.Once != "" && len(undone) > 0
	if isRevertedReceipt && obstacle == "" && !isOfStep(ops) && s.listInTwoParts(tx, whole, kept, undone) {
		return
	}

	l := s.prepare(whole)
	s.addToEverything(l, tx.Seq)
	if l == nil {
		s.noteUnlisted(whole)
		s.reverts.markUnrepeatable(tx.Seq)
		return
	}

	if obstacle == "" && anyIn(s.reverts.orphans, ops) {
		obstacle = whyOrphaned
	}
	if obstacle == "" {
		obstacle = s.all.submit(l)
	}
	if obstacle != "" {
		s.hold(l, obstacle)
		s.reverts.markUnrepeatable(tx.Seq)
		return
	}
	s.addLeftOut(l)
	if isRevertedReceipt {
		s.hold(l, whyEntangled)
	} else if l.Once != "" {
		s.addReceipt(l)
	}
}

// noteUnlisted reports a request that is too large for a line.
func (s *lister) noteUnlisted(r lineRequest) {
	s.Unlisted = append(s.Unlisted, r.Key)
	s.UnlistedOnces = append(s.UnlistedOnces, r.onces()...)
}

// listRefusal adds a line that gives a key its refusal again. Otherwise the request could take effect when its
// service sends it again.
func (s *lister) listRefusal(tx *replay.Committed, trace world.Trace) {
	l := newLine(lineRequest{
		Key:      strings.Clone(tx.Key),
		IssuedAt: issuedAt(tx),
		Reason:   tx.Reason,
		Meta:     json.RawMessage(tx.Meta),
		answer:   trace.Answer,
	})
	if l == nil {
		s.Unlisted = append(s.Unlisted, strings.Clone(tx.Key))
		return
	}
	s.addLeftOut(l)
	s.addToEverything(l, tx.Seq)
}

// listInTwoParts lists a receipt that a revert undid as two lines, and reports whether that was possible. The first
// line uses up the onces and grants what the revert let stand. The second, which is not a receipt, grants the rest.
func (s *lister) listInTwoParts(tx *replay.Committed, whole lineRequest, kept, undone []op) bool {
	// A hold's ops cannot be divided, since they must leave it full or gone.
	if shareItems(kept, undone) || slices.ContainsFunc(whole.Ops, func(o op) bool { return o.concernsHold() }) {
		return false
	}
	standing := whole
	standing.Ops = kept
	first := s.prepare(standing)
	second := s.prepare(lineRequest{Key: s.ownKey("undone", tx), Reason: whole.Reason, Meta: whole.Meta, Ops: undone})
	if first == nil || second == nil {
		return false
	}

	isOrphaned := anyIn(s.reverts.orphans, undone)
	attempt := s.all.fork()
	if attempt.submit(first) != "" {
		return false
	}
	if !isOrphaned && attempt.submit(second) != "" {
		return false
	}

	s.all = attempt
	s.addToEverything(first, tx.Seq)
	s.addToEverything(second, tx.Seq)
	s.addLeftOut(first)
	s.addReceipt(first)
	if isOrphaned {
		s.hold(second, whyOrphaned)
	} else {
		s.addLeftOut(second)
	}
	return true
}

// prepare calls newLine, and records the places of the changes that a later revert names.
func (s *lister) prepare(r lineRequest) *line {
	for i, o := range r.Ops {
		if s.reverts.named[o.seq] {
			s.placeOf[o.seq] = place{key: r.Key, following: uint64(len(r.Ops) - 1 - i)}
		}
	}
	l := newLine(r)
	if l != nil {
		l.awaited = anyIn(s.reverts.named, r.Ops)
	}
	return l
}

func (s *lister) addLeftOut(l *line) {
	s.Transactions++
	if l.hasTimers() {
		s.WithTimers++
	}
	s.lists.add(LeftOutFile, l.json)
}

// addReceipt adds a line to ReceiptsFile, or holds it back if it needs lines that are not receipts.
func (s *lister) addReceipt(l *line) {
	if refusal := s.receipts.submit(l); refusal != "" {
		s.hold(l, whyDependent+refusal)
		return
	}
	s.Receipts++
	s.lists.add(ReceiptsFile, l.json)
}

// hold adds a line to HeldFile, with the reason.
func (s *lister) hold(l *line, why string) {
	held := l.lineRequest
	held.Held = strings.ToValidUTF8(why[:min(len(why), world.MaxHeldBytes)], "")
	s.Held++
	if held.Once != "" {
		s.HeldReceipts++
	}
	if len(s.FirstHeld) < maxHeldNamed {
		s.FirstHeld = append(s.FirstHeld, HeldLine{Key: held.Key, Onces: held.onces(), Why: held.Held})
	}
	s.lists.add(HeldFile, held.text())
}

// addReverted adds the undone ops of a transaction to RevertedFile. The line gets a key of its own, since the
// transaction's key belongs to its line in the other lists.
func (s *lister) addReverted(tx *replay.Committed, undone []op) {
	undone = withoutHolds(undone)
	if len(undone) == 0 {
		return
	}
	ops := append(s.created.neededBy(undone), undone...)
	l := newLine(lineRequest{Key: s.ownKey("reverted", tx), Reason: tx.Reason, Meta: json.RawMessage(tx.Meta), Ops: ops})
	if l != nil {
		s.Reverted++
		s.lists.add(RevertedFile, l.json)
	}
}
