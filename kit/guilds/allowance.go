package guilds

import (
	"math"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/social"
)

// Allowance is what a member can still withdraw today, by its own limits and by those of the whole guild.
type Allowance struct {
	// Unlimited is set for the leader, and the other fields are then empty.
	Unlimited bool          `json:"unlimited"`
	Money     []goods.Money `json:"money"`
	Items     goods.Number  `json:"items"`
	// ProbationSeconds is how long it is until the member can use the allowance, or 0.
	ProbationSeconds uint32 `json:"probation_seconds"`
}

// tally is what one account, or all of a guild's members, have withdrawn from one bank today. It is not part of the
// member's row, so it outlasts leaving the guild.
type tally struct {
	Money goods.Amounts
	Items int64
	Ends  time.Time
}

type tallies struct {
	table  worldd.Table[tally]
	expiry social.Expiry
}

func (m *Guilds) declareAllowances(g *worldd.Game) {
	table := worldd.NewTable[tally](g, "guilds.withdrawn")
	expiry := social.NewExpiry(g, "guilds.expire_withdrawn", worldd.NewIndex(table, "by_end", "ends"),
		func(t tally) time.Time { return t.Ends },
		func(tx *worldd.Tx, row worldd.Row[tally]) { table.Delete(tx, row.Key) })
	m.tallies = tallies{table: table, expiry: expiry}
	m.Allowance = worldd.NewLookup(g, "guilds.allowance", m.allowance)
}

func tallyKey(member Member) string { return keyOf(member.Guild) + "/" + member.Account }

// get returns today's tally. Setting the clock back does not begin a new one.
func (t tallies) get(tx *worldd.Tx, key string) tally {
	stored, found := t.table.Get(tx, key)
	if !found || !tx.Now().Before(stored.Ends) {
		stored = tally{Ends: today(tx).Add(social.Day)}
	}
	if stored.Money == nil {
		stored.Money = goods.Amounts{}
	}
	return stored
}

// remainder returns what a tally leaves of some limits.
func (t tally) remainder(limits Limits) Limits {
	left := Limits{Money: goods.Amounts{}, Items: max(limits.Items-t.Items, 0)}
	for currency, most := range limits.Money {
		left.Money[currency] = max(most-t.Money[currency], 0)
	}
	return left
}

func (m *Guilds) allowance(tx *worldd.Tx, _ none) (Allowance, error) {
	own, err := m.caller(tx)
	if err != nil || own.isLeader() {
		return Allowance{Unlimited: true, Money: []goods.Money{}}, err
	}
	s := m.settings.Get(tx)
	left := m.tallies.get(tx, tallyKey(own)).remainder(s.rankOf(own).Limits)
	shared := m.tallies.get(tx, keyOf(own.Guild)).remainder(s.Together)
	for currency, amount := range left.Money {
		left.Money[currency] = min(amount, shared.Money[currency])
	}
	return Allowance{
		Money:            listMoney(left.Money),
		Items:            goods.Number(min(left.Items, shared.Items)),
		ProbationSeconds: uint32(math.Ceil(probationLeft(tx, own).Seconds())),
	}, nil
}

func probationLeft(tx *worldd.Tx, member Member) time.Duration {
	return max(member.ProbationEnds.Sub(tx.Now()), 0)
}

// charge counts a withdrawal against the member's limits and the guild's, or refuses it.
func (m *Guilds) charge(tx *worldd.Tx, member Member, parcel goods.Parcel) error {
	if member.isLeader() {
		return nil
	}
	s := m.settings.Get(tx)
	limits := s.rankOf(member).Limits
	if limits.Items == 0 && len(limits.Money) == 0 {
		return worldd.Refuse("low_rank", "your rank may not withdraw")
	}
	if wait := probationLeft(tx, member); wait > 0 {
		return worldd.Refuse("probation", "you are new to your rank, and can withdraw in %.0f h", math.Ceil(wait.Hours()))
	}
	own := m.tallies.get(tx, tallyKey(member))
	if what, left, fits := own.add(parcel, limits); !fits {
		return worldd.Refuse("over_limit", "that is over your daily limit for %s: %d left", m.rules.Title(tx, what), left)
	}
	shared := m.tallies.get(tx, keyOf(member.Guild))
	if what, left, fits := shared.add(parcel, s.Together); !fits {
		return worldd.Refuse("over_guild_limit", "that is over the whole guild's daily limit for %s: %d left",
			m.rules.Title(tx, what), left)
	}
	m.tallies.table.PutOwned(tx, tallyKey(member), member.Account, own)
	m.tallies.table.Put(tx, keyOf(member.Guild), shared)
	m.tallies.expiry.Expect(tx, own.Ends)
	return nil
}

// add adds a parcel to the tally. If that would pass a limit, it returns the currency or "items", and what was left.
func (t *tally) add(parcel goods.Parcel, limits Limits) (what string, left int64, fits bool) {
	before := t.remainder(limits)
	for _, money := range parcel.Money {
		if int64(money.Amount) > before.Money[money.Currency] {
			return money.Currency, before.Money[money.Currency], false
		}
		t.Money[money.Currency] += int64(money.Amount)
	}
	for _, stack := range parcel.Items {
		if int64(stack.Quantity) > limits.Items-t.Items {
			return "items", before.Items, false
		}
		t.Items += int64(stack.Quantity)
	}
	return "", 0, true
}
