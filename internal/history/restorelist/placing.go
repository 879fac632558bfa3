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

const (
	whyUnmatched = "a later revert undid it, and that revert cannot be repeated"
	whyEntangled = "a later revert undid a part of it, and the rest cannot be granted alone; " + LeftOutFile + " has it and the revert"
	whyDependent = "it needs earlier lines of " + LeftOutFile + ", which has it too: "
)

// isListed leaves out what has nothing to do with the ledger. The game's own timers run in the restored world anyway.
func isListed(tx *replay.Committed, ops []op, trace world.Trace) bool {
	if tx.Once != "" || trace.Revert != "" || tx.Key != "" && trace.Scene == "" || slices.ContainsFunc(ops, func(o op) bool { return !o.isTimer() }) {
		return true
	}
	return len(ops) > 0 && trace.Scene == "" && tx.Actor != gameActor
}

// sceneObstacle says why the ledger's half of a transaction must not be repeated alone, or returns "".
// It could pay for a quest that is still open, or take the wood of a fence that is not there.
func sceneObstacle(ops []op, trace world.Trace) string {
	// A freeze and a deletion put a player out of the world, which their lines do too.
	freezes := len(ops) > 0 && !slices.ContainsFunc(ops, func(o op) bool { return o.Op != "freeze" })
	deletes := slices.ContainsFunc(ops, func(o op) bool { return o.Op == "delete_account" })
	if trace.Scene == "" || freezes || deletes {
		return ""
	}
	return "it also changed entities or the ground (" + trace.Scene + "), and its line does not"
}

// ownKey is for a line that has no key of the original's.
func (s *lister) ownKey(prefix string, tx *replay.Committed) string {
	return fmt.Sprintf("%s:%s:%d", prefix, s.timeline, tx.Seq)
}

// requestOf returns the request that repeats a whole transaction.
func (s *lister) requestOf(tx *replay.Committed, ops []op, trace world.Trace) lineRequest {
	r := lineRequest{Key: strings.Clone(tx.Key), Once: strings.Clone(tx.Once), Reason: tx.Reason, Meta: json.RawMessage(tx.Meta)}
	r.answer = trace.Answer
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
		r.Ops = s.opened.neededBy(ops)
	}
	if trace.Revert != "" {
		r.Ops = append(r.Ops, s.revertOp(tx, trace.Revert))
	}
	r.Ops = append(r.Ops, ops...)
	return r
}

// revertOp begins the line of a revert that has this record. It names the lines that the revert undoes.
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
		s.Halves++
	}
	whole := s.requestOf(tx, ops, trace)
	kept, undone := s.reverts.divide(whole.Ops)
	// A revert that was itself reverted took goods away, so it is not among those to grant again.
	if len(undone) > 0 && trace.Revert == "" {
		s.addReverted(tx, undone)
	}
	isRevertedReceipt := whole.Once != "" && len(undone) > 0
	if isRevertedReceipt && obstacle == "" && s.placeInParts(tx, whole, kept, undone) {
		return
	}
	l := s.prepare(whole)
	s.addToEverything(l, tx.Seq)
	if l == nil {
		s.Unlisted = append(s.Unlisted, whole.Key)
		s.UnlistedOnces = append(s.UnlistedOnces, whole.onces()...)
		s.reverts.unmatch(tx.Seq)
		return
	}
	if obstacle == "" && anyIn(s.reverts.unmatched, ops) {
		obstacle = whyUnmatched
	}
	if obstacle == "" {
		obstacle = s.all.submit(l)
	}
	if obstacle != "" {
		s.hold(l, obstacle)
		s.reverts.unmatch(tx.Seq)
		return
	}
	s.addLeftOut(l)
	if isRevertedReceipt {
		s.hold(l, whyEntangled)
	} else if l.Once != "" {
		s.addReceipt(l)
	}
}

// listRefusal gives a key its refusal again. Otherwise the request could take effect when its service sends it again.
func (s *lister) listRefusal(tx *replay.Committed, trace world.Trace) {
	l := newLine(lineRequest{Key: strings.Clone(tx.Key), Reason: tx.Reason, Meta: json.RawMessage(tx.Meta), answer: trace.Answer})
	if l == nil {
		s.Unlisted = append(s.Unlisted, strings.Clone(tx.Key))
		return
	}
	s.addLeftOut(l)
	s.addToEverything(l, tx.Seq)
}

// placeInParts lists a receipt that a revert undid as two lines, and reports whether that works.
// The first uses up its onces and grants what the revert let stand. The second, which is no receipt, grants the rest.
func (s *lister) placeInParts(tx *replay.Committed, whole lineRequest, kept, undone []op) bool {
	if shareItems(kept, undone) {
		return false
	}
	standing := whole
	standing.Ops = kept
	first := s.prepare(standing)
	second := s.prepare(lineRequest{Key: s.ownKey("undone", tx), Reason: whole.Reason, Meta: whole.Meta, Ops: undone})
	if first == nil || second == nil {
		return false
	}
	unmatched := anyIn(s.reverts.unmatched, undone)
	attempt := s.all.fork()
	if attempt.submit(first) != "" {
		return false
	}
	if !unmatched && attempt.submit(second) != "" {
		return false
	}
	s.all = attempt
	s.addToEverything(first, tx.Seq)
	s.addToEverything(second, tx.Seq)
	s.addLeftOut(first)
	s.addReceipt(first)
	if unmatched {
		s.hold(second, whyUnmatched)
	} else {
		s.addLeftOut(second)
	}
	return true
}

// prepare is newLine, and notes the places of the changes that a later revert names.
func (s *lister) prepare(r lineRequest) *line {
	for i, o := range r.Ops {
		if s.reverts.named[o.seq] {
			s.placeOf[o.seq] = place{r.Key, uint64(len(r.Ops) - 1 - i)}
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

func (s *lister) addReceipt(l *line) {
	if refusal := s.receipts.submit(l); refusal != "" {
		s.hold(l, whyDependent+refusal)
		return
	}
	s.Receipts++
	s.lists.add(ReceiptsFile, l.json)
}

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

// addReverted gives the line a key of its own, since the transaction's goes with its line in the other lists.
func (s *lister) addReverted(tx *replay.Committed, undone []op) {
	ops := append(s.opened.neededBy(undone), undone...)
	l := newLine(lineRequest{Key: s.ownKey("reverted", tx), Reason: tx.Reason, Meta: json.RawMessage(tx.Meta), Ops: ops})
	if l != nil {
		s.Reverted++
		s.lists.add(RevertedFile, l.json)
	}
}
