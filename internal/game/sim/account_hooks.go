package sim

import (
	"slices"

	"github.com/worlddb/worldd/world"
)

// BeforeDelete implements world.Game. It refuses only a reserved account. No hook can prevent a deletion: one that
// fails is only undone.
func (s *Sim) BeforeDelete(t *world.Txn, account string) error {
	if err := s.checkNotReserved(account); err != nil {
		return err
	}
	// A hook that deletes the account comes here again, and the hooks must not run a second time.
	if slices.Contains(s.deleting, account) {
		return nil
	}
	s.deleting = append(s.deleting, account)
	defer func() { s.deleting = s.deleting[:len(s.deleting)-1] }()

	for _, handler := range s.hooks[Hook{Moment: OnDelete}] {
		if err := s.runOrUndo(t, s.accountScope(account), handler); err != nil {
			return err
		}
		if exists, err := t.Exists(account); err != nil || !exists {
			return err
		}
	}
	return nil
}

func (s *Sim) checkNotReserved(account string) error {
	if slices.Contains(s.reserved, account) {
		return refusal("not_allowed", "the game keeps other players' goods in %s, so it cannot play or be deleted", account)
	}
	return nil
}

// AfterFreeze implements world.Game. No hook can prevent a freeze: one that fails is only undone.
// A player that was lingering leaves the world.
func (s *Sim) AfterFreeze(t *world.Txn, account string) error {
	for _, handler := range s.hooks[Hook{Moment: OnFreeze}] {
		if err := s.runOrUndo(t, s.accountScope(account), handler); err != nil {
			return err
		}
	}
	if session, _ := t.Session(account); session.Lingers {
		return s.Leave(t, account)
	}
	return nil
}
