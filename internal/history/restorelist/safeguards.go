package restorelist

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/history"
)

// compareControls names the tokens and commands that an operator had stopped by the end of the old history.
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

// noteSafeguard follows freezes and deletions. They have lists of their own, which need no other line.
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
		s.lists.add(DeletionsFile, lineRequest{Key: fmt.Sprintf("deleted:%d:%s", txSeq, o.Account), Reason: "deletion", Ops: []op{erase}}.text())
	}
}

// listFreezes also makes an account that came after the point, or its next login would make it unfrozen.
func (s *lister) listFreezes() {
	for _, account := range slices.Sorted(maps.Keys(s.frozen)) {
		freeze := []op{{Change: history.Change{Op: "freeze", Account: account}}}
		key := strings.Join([]string{"frozen", s.timeline, account}, ":")
		s.Freezes++
		s.lists.add(FreezesFile, lineRequest{Key: key, Reason: "freeze", Ops: append(s.opened.neededBy(freeze), freeze...)}.text())
	}
}
