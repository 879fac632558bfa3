package restorelist

import (
	"strings"
	"time"

	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

const whyKeyReused = "an earlier request had its key, and the old world had forgotten that one: " +
	"submit this line once the restored world has forgotten it too"

// issuedAt returns the date of a transaction's key as a request gives it, or "" if the key has none.
func issuedAt(tx *replay.Committed) string {
	if tx.IssuedAt == 0 {
		return ""
	}
	return time.Unix(tx.IssuedAt, 0).UTC().Format(time.RFC3339)
}

// reusesKey reports whether the old world ran a transaction under a key that it had forgotten. The restored world still
// remembers that key, and would take the line for a retry. It must be called for each transaction, in order.
func (s *lister) reusesKey(tx *replay.Committed) (bool, error) {
	// A key with a date inside it is refused once it is forgotten.
	if _, hasOwnDate := world.KeyDate(tx.Key); hasOwnDate || tx.Key == "" {
		return false, nil
	}
	if s.forgottenKeys[tx.Key] {
		return true, nil
	}
	if tx.IssuedAt != 0 && tx.IssuedAt < s.reverts.lastKeyFloor {
		s.forgottenKeys[strings.Clone(tx.Key)] = true
	}
	if s.original.KeyFloor() == s.restored.KeyFloor() {
		return false, nil
	}
	return s.restored.RemembersKey(s.all.cold, tx.Key)
}

// holdForItsKey holds back the line of a transaction for which reusesKey is true.
func (s *lister) holdForItsKey(tx *replay.Committed, ops []op, trace world.Trace) {
	s.NotInEverything++
	r := s.requestOf(tx, ops, trace)
	if tx.Refused() {
		r.Once = ""
	}
	if l := s.prepare(r); l != nil {
		s.hold(l, whyKeyReused)
	} else {
		s.noteUnlisted(r)
	}
}
