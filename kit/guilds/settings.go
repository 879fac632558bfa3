package guilds

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// The most that the settings may ask for.
const (
	maxMembers    = 500
	maxBankStacks = 500
	maxLogEntries = 500
	maxRanks      = 16
	maxLevel      = 1000
)

// Settings is the manifest's table [game.guilds].
type Settings struct {
	// Cost is burnt when a guild is founded.
	Cost       goods.Amounts `json:"cost"`
	MaxMembers uint16        `json:"max_members"`
	BankStacks uint16        `json:"bank_stacks"`
	// LogEntries is how many withdrawals a guild's log keeps, and also how many other entries.
	LogEntries      uint16 `json:"log_entries"`
	InvitationHours uint16 `json:"invitation_hours"`
	// NameRestDays is how long the name of a guild that has ended is kept for its last leader.
	NameRestDays uint16 `json:"name_rest_days"`
	// ProbationHours is how long a member cannot withdraw after it joins, or after any member but the leader has
	// raised its limits.
	ProbationHours uint16 `json:"probation_hours"`
	// FrozenHours is how long a frozen leader keeps the guild.
	FrozenHours uint16 `json:"frozen_hours"`
	// AbsentDays is how long a leader who does not log in keeps the guild. 0 means for ever.
	AbsentDays uint16 `json:"absent_days"`
	// Together is the most that all the members but the leader can withdraw in a day.
	Together Limits `json:"together"`
	// Ranks has every rank but the leader's, by name. If it is empty, they are "officer", "member" and "recruit".
	Ranks map[string]Rank `json:"ranks"`
	// FirstRank is the rank of a new member.
	FirstRank string `json:"first_rank"`
}

var defaults = Settings{
	MaxMembers:      100,
	BankStacks:      100,
	LogEntries:      100,
	InvitationHours: 72,
	NameRestDays:    30,
	ProbationHours:  24,
	FrozenHours:     72,
	AbsentDays:      90,
	Together:        Limits{Items: 100},
	FirstRank:       "recruit",
}

// defaultRanks are not among the defaults, since a manifest's ranks would then be added to them.
var defaultRanks = map[string]Rank{
	"officer": {Level: 30, May: []string{mayDeposit, mayInvite, mayKick, mayPromote}, Limits: Limits{Items: 20}},
	"member":  {Level: 20, May: []string{mayDeposit}, Limits: Limits{Items: 5}},
	"recruit": {Level: 10, May: []string{mayDeposit}},
}

func (s Settings) ranks() map[string]Rank {
	if len(s.Ranks) == 0 {
		return defaultRanks
	}
	return s.Ranks
}

// rankNames returns the names of the ranks, from the highest level down.
func (s Settings) rankNames() []string {
	ranks := s.ranks()
	return slices.SortedFunc(maps.Keys(ranks), func(a, b string) int {
		return cmp.Or(cmp.Compare(ranks[b].Level, ranks[a].Level), cmp.Compare(a, b))
	})
}

func hours(count uint16) time.Duration { return time.Duration(count) * time.Hour }

// Check returns an error if a setting is out of range, or if the settings do not agree.
func (s Settings) Check() error {
	const maxHours, maxDays = 366 * 24, 3660
	err := cmp.Or(
		checkRange("max_members", s.MaxMembers, 1, maxMembers),
		checkRange("bank_stacks", s.BankStacks, 1, maxBankStacks),
		checkRange("log_entries", s.LogEntries, 1, maxLogEntries),
		checkRange("invitation_hours", s.InvitationHours, 1, maxHours),
		checkRange("probation_hours", s.ProbationHours, 0, maxHours),
		checkRange("frozen_hours", s.FrozenHours, 0, maxHours),
		checkRange("name_rest_days", s.NameRestDays, 0, maxDays),
		checkRange("absent_days", s.AbsentDays, 0, maxDays),
	)
	if err != nil {
		return err
	}
	if err := s.Cost.Check(); err != nil {
		return fmt.Errorf("cost: %w", err)
	}
	if err := s.Together.check(); err != nil {
		return fmt.Errorf("together: %w", err)
	}
	if len(s.Ranks) > maxRanks {
		return fmt.Errorf("there are at most %d ranks", maxRanks)
	}
	if _, found := s.ranks()[s.FirstRank]; !found {
		return fmt.Errorf("first_rank is %q, and there is no such rank", s.FirstRank)
	}
	for _, name := range s.rankNames() {
		if err := s.checkRank(name); err != nil {
			return fmt.Errorf("the rank %q: %w", name, err)
		}
	}
	return nil
}

func checkRange(name string, value, least, most uint16) error {
	if value < least || value > most {
		return fmt.Errorf("%s is %d to %d", name, least, most)
	}
	return nil
}

var rankName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,31}$`)

func (s Settings) checkRank(name string) error {
	rank := s.ranks()[name]
	if name == Leader {
		return errors.New("it is built in, with every right and no limits")
	}
	if !rankName.MatchString(name) {
		return errors.New("a rank's name is a lower-case letter, and then up to 31 of those, digits and _")
	}
	if err := cmp.Or(checkRange("level", rank.Level, 1, maxLevel), rank.check()); err != nil {
		return err
	}
	for _, right := range rank.May {
		if !slices.Contains(allRights, right) {
			return fmt.Errorf("may has %q, and the rights are %q", right, allRights)
		}
	}
	if !s.Together.covers(rank.Limits) {
		return errors.New("it may withdraw more than together allows all the members")
	}
	return nil
}

// Terms is what a client needs of the settings, with the defaults filled in.
type Terms struct {
	Cost       []goods.Money `json:"cost"`
	MaxMembers uint16        `json:"max_members"`
	// Ranks go from the highest level down, and leave out the leader's.
	Ranks []RankTerms `json:"ranks"`
}

// RankTerms describes a rank. Money and Items are its daily limits.
type RankTerms struct {
	Name  string        `json:"name"`
	Level uint16        `json:"level"`
	May   []string      `json:"may"`
	Money []goods.Money `json:"money"`
	Items goods.Number  `json:"items"`
}

func (m *Guilds) declareSettings(g *worldd.Game) {
	m.settings = worldd.NewSettings(g, "guilds", defaults)
	m.Terms = worldd.NewLookup(g, "guilds.terms", m.terms)
	g.Check(func(manifest worldd.Manifest) error {
		// The currencies of the ranks are all among those of Together.
		s := m.settings.In(manifest)
		if err := goods.CheckCurrencies(manifest, append(s.Cost.Names(), s.Together.Money.Names()...)...); err != nil {
			return fmt.Errorf("[game.guilds]: %w", err)
		}
		return nil
	})
}

func (m *Guilds) terms(tx *worldd.Tx, _ none) (Terms, error) {
	s := m.settings.Get(tx)
	terms := Terms{Cost: listMoney(s.Cost), MaxMembers: s.MaxMembers}
	for _, name := range s.rankNames() {
		rank := s.ranks()[name]
		terms.Ranks = append(terms.Ranks, RankTerms{
			Name:  name,
			Level: rank.Level,
			May:   append([]string{}, rank.May...),
			Money: listMoney(rank.Money),
			Items: goods.Number(rank.Items),
		})
	}
	return terms, nil
}

func listMoney(amounts goods.Amounts) []goods.Money {
	list := []goods.Money{}
	for _, currency := range amounts.Names() {
		list = append(list, goods.Money{Currency: currency, Amount: goods.Number(amounts[currency])})
	}
	return list
}
