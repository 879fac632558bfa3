package restorelist

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/history"
)

// compareControls records the tokens that were revoked and the commands that were switched off in the left-out
// history.
func (s *lister) compareControls() {
	for _, token := range s.restored.Tokens() {
		if _, inForce := s.original.Token(token.ID); !inForce {
			s.RevokedTokens = append(s.RevokedTokens, token.Name)
		}
	}
	for _, command := range s.original.DisabledCommands() {
		if !s.restored.IsDisabled(command) {
			s.DisabledCommands = append(s.DisabledCommands, command)
		}
	}
}

// noteSafeguard tracks freezes and deletions. They have lists of their own, whose lines need no other line.
func (s *lister) noteSafeguard(o op, txSeq uint64) {
	switch o.Op {
	case "freeze":
		s.frozen[o.Account] = true
	case "unfreeze":
		delete(s.frozen, o.Account)
	case "delete_account":
		delete(s.frozen, o.Account)
		erase := op{Change: o.Change, UpTo: true}
		s.Deletions++
		key := fmt.Sprintf("deleted:%d:%s", txSeq, o.Account)
		s.lists.add(DeletionsFile, lineRequest{Key: key, Reason: "deletion", Ops: []op{erase}}.text())
	}
}

// listFreezes writes FreezesFile. A line also creates its account if that was created after the point. Otherwise the
// next login would create the account unfrozen.
func (s *lister) listFreezes() {
	for _, account := range slices.Sorted(maps.Keys(s.frozen)) {
		freeze := []op{{Change: history.Change{Op: "freeze", Account: account}}}
		key := strings.Join([]string{"frozen", s.timeline, account}, ":")
		s.Freezes++
		ops := append(s.created.neededBy(freeze), freeze...)
		s.lists.add(FreezesFile, lineRequest{Key: key, Reason: "freeze", Ops: ops}.text())
	}
}
