package sim

import (
	"errors"
	"time"

	"github.com/worlddb/worldd/world"
)

// MaxLinger is the longest that a game can keep a player in the world after its session has ended. The time starts
// again with each leader.
const MaxLinger = 30 * time.Second

// ErrStay is what a handler of OnDepart returns to keep its player in the world.
var ErrStay = refusal("character_busy", "your character cannot leave the world yet: try again in a moment")

// isKept reports whether the game wants a player to stay in the world. Whatever the hooks change is undone, and a hook
// that fails keeps nobody. A frozen account is never kept.
func (s *Sim) isKept(t *world.Txn, account string) (bool, error) {
	handlers := s.hooks[Hook{Moment: OnDepart}]
	if len(handlers) == 0 || s.player(account) == nil {
		return false, nil
	}
	if profile, err := t.Profile(account); err != nil || profile.Frozen {
		return false, err
	}
	for _, handler := range handlers {
		saved := t.Save()
		err := s.invoke(t, s.accountScope(account), &handler.Label, handler.Run)
		refused, isRefusal := errors.AsType[*world.Refusal](err)
		if err != nil && !isRefusal && !errors.Is(err, ErrGameFailed) {
			return false, err
		}
		t.Restore(saved)
		if isRefusal && refused.Code == ErrStay.Code {
			return true, nil
		}
		s.ReportError(handler.Label, err)
	}
	return false, nil
}

// Depart takes out of the world a player whose client has gone. If the game keeps the player, only its session ends,
// and the player lingers where it is.
func (s *Sim) Depart(t *world.Txn, account string) error {
	isKept, err := s.isKept(t, account)
	if err != nil {
		return err
	}
	if !isKept {
		return s.Leave(t, account)
	}
	if session, _ := t.Session(account); session.Lingers {
		return nil
	}
	if err := t.SetLingering(account, true); err != nil {
		return err
	}
	s.sessions[t.Seq()] = &presence{account: account, reportedAt: s.env.Now(), lingers: true}
	s.player(account).inputs = nil
	s.QueueInput(account, Input{}) // stops it
	return nil
}

// leaveIfFree takes a lingering player out of the world, if the game has let it go or MaxLinger has passed.
func (s *Sim) leaveIfFree(t *world.Txn, id SessionID) error {
	if known := s.sessions[id.Generation]; known != nil && s.env.Now().Sub(known.reportedAt) < MaxLinger {
		return s.Depart(t, id.Account)
	}
	return s.Leave(t, id.Account)
}

// takeBack keeps a player that is already in the world from leaving as a lingering one does.
func takeBack(t *world.Txn, account string) error {
	if session, _ := t.Session(account); session.Lingers {
		return t.SetLingering(account, false)
	}
	return nil
}
