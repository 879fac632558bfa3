package guilds

import (
	"errors"
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// Leader is the name of the leader's rank, which has every right and no limits. It is not in the settings.
const Leader = "leader"

// leaderLevel is above the level of every rank in the settings.
const leaderLevel = maxLevel + 1

// The rights that a rank can have.
const (
	mayDeposit = "deposit"
	mayInvite  = "invite"
	mayKick    = "kick"
	mayPromote = "promote"
)

var allRights = []string{mayDeposit, mayInvite, mayKick, mayPromote}

// Rank is a rank in the settings.
type Rank struct {
	// Level is 1 to 1,000. A member can kick or promote only those of a lower level.
	Level uint16 `json:"level"`
	// May lists the rank's rights, among "deposit", "invite", "kick" and "promote".
	May []string `json:"may"`
	Limits
}

// Limits is how much can be withdrawn in a day. None can be withdrawn of a currency that Money leaves out.
type Limits struct {
	Money goods.Amounts `json:"money"`
	// Items counts single items, of whatever kind.
	Items int64 `json:"items"`
}

func (l Limits) check() error {
	if l.Items < 0 {
		return errors.New("items must be 0 or more")
	}
	return l.Money.Check()
}

// covers reports whether l allows all that other does.
func (l Limits) covers(other Limits) bool {
	for currency, amount := range other.Money {
		if amount > l.Money[currency] {
			return false
		}
	}
	return other.Items <= l.Items
}

// rankOf returns a member's rank. A rank that the settings have dropped has no rights and can withdraw nothing.
func (s Settings) rankOf(member Member) Rank {
	if member.isLeader() {
		return Rank{Level: leaderLevel, May: allRights}
	}
	return s.ranks()[member.Rank]
}

func (s Settings) may(member Member, right string) bool {
	return slices.Contains(s.rankOf(member).May, right)
}

// outranks reports whether one member is above another, both by the levels that their ranks had when they got them, and
// by today's. So dropping or reordering ranks puts nobody above a member that it was not above before.
func (s Settings) outranks(upper, lower Member) bool {
	return upper.Level > lower.Level && s.rankOf(upper).Level > s.rankOf(lower).Level
}

// canGive reports whether a member may give a rank to others. The rank must be below the member's own, and have no
// right or limit beyond it.
func (s Settings) canGive(giver Member, rank Rank) bool {
	if giver.isLeader() {
		return true
	}
	own := s.rankOf(giver)
	hasOtherRight := slices.ContainsFunc(rank.May, func(right string) bool { return !s.may(giver, right) })
	return rank.Level < min(giver.Level, own.Level) && !hasOtherRight && own.covers(rank.Limits)
}

// withRank returns a member with another rank, which is the leader's or one of the settings.
func (s Settings) withRank(member Member, rank string) Member {
	member.Rank = rank
	member.Level = s.rankOf(member).Level
	return member
}

// callerWho returns the caller's row of the roster, if its rank has a right.
func (m *Guilds) callerWho(tx *worldd.Tx, right string) (Member, error) {
	own, err := m.caller(tx)
	if err == nil && !m.settings.Get(tx).may(own, right) {
		return own, worldd.Refuse("low_rank", "your rank may not %s", right)
	}
	return own, err
}

// leadingCaller returns the caller's row of the roster, if it is the leader.
func (m *Guilds) leadingCaller(tx *worldd.Tx) (Member, error) {
	own, err := m.caller(tx)
	if err == nil && !own.isLeader() {
		return own, worldd.Refuse("low_rank", "only the leader can do that")
	}
	return own, err
}
