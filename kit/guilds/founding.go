package guilds

import (
	"cmp"
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/social"
)

// Founding asks for a new guild.
type Founding struct {
	// Name is 2 to 24 letters, digits and single spaces, and begins with a letter.
	Name string `json:"name"`
	// Cost is the cost that the player was shown, as the query "guilds.terms" gave it. If it is there and the cost is
	// now another, the command is refused as "price_changed".
	Cost *[]goods.Money `json:"cost,omitempty"`
}

func (m *Guilds) declareFounding(g *worldd.Game) {
	m.guilds = worldd.NewTable[Guild](g, "guilds.guilds")
	m.bySkeleton = worldd.NewUniqueIndex(m.guilds, "by_skeleton", "skeleton")
	m.resting = newRestingNames(g)
	m.Found = worldd.NewCommand(g, "guilds.found", m.found)
	m.Disband = worldd.NewCommand(g, "guilds.disband", m.disband)
	shown := worldd.Show{Fields: []string{"number", "name", "founded"}}
	m.Own = worldd.NewView(g, "guilds.own", m.guilds.ByKey(), shown, m.ownGuild)
}

func (m *Guilds) ownGuild(tx *worldd.Tx, _ none) (worldd.Range, error) {
	// A player with no guild gets the number 0, which no guild has.
	own, _ := m.members.Get(tx, tx.Account())
	return worldd.Range{From: keyOf(own.Guild), To: keyOf(own.Guild)}, nil
}

// checkCanJoin refuses a caller that has no name, or is in a guild already.
func (m *Guilds) checkCanJoin(tx *worldd.Tx) error {
	if _, err := social.OwnName(tx); err != nil {
		return err
	}
	if m.members.Has(tx, tx.Account()) {
		return worldd.Refuse("in_guild", "you are in a guild already")
	}
	return nil
}

func (m *Guilds) found(tx *worldd.Tx, founding Founding) (goods.Number, error) {
	if err := cmp.Or(m.checkCanJoin(tx), m.rules.CheckCanAct(tx)); err != nil {
		return 0, err
	}
	name, err := cleanName(founding.Name)
	if err != nil {
		return 0, err
	}
	guild := Guild{Number: m.nextNumber(tx), Name: name, Skeleton: social.Skeleton(name), Founded: tx.Now()}
	if err := m.reserveName(tx, guild); err != nil {
		return 0, err
	}
	if err := m.payForFounding(tx, founding.Cost); err != nil {
		return 0, err
	}
	m.guilds.Put(tx, keyOf(guild.Number), guild)
	m.openBank(tx, guild.Number)
	leader := m.enrol(tx, guild.Number, Leader)
	m.record(tx, leader, Entry{Action: "founded"})
	m.watchLeader(tx, guild.Number)
	return goods.Number(guild.Number), m.credit.Spend(tx, paceCost)
}

func (m *Guilds) payForFounding(tx *worldd.Tx, shown *[]goods.Money) error {
	cost := m.settings.Get(tx).Cost
	if shown != nil && !slices.Equal(*shown, listMoney(cost)) {
		return worldd.Refuse("price_changed", "the cost of founding a guild has changed")
	}
	return cost.Pay(tx, m.rules, 1)
}

func (m *Guilds) disband(tx *worldd.Tx, _ none) (none, error) {
	leader, err := m.leadingCaller(tx)
	if err != nil {
		return none{}, err
	}
	if err := m.payOutBank(tx, leader); err != nil {
		return none{}, err
	}
	m.dissolve(tx, leader)
	return none{}, nil
}

// dissolve removes all that there is of a leader's guild, and destroys what is still in its bank.
func (m *Guilds) dissolve(tx *worldd.Tx, leader Member) {
	guild, _ := m.Get(tx, leader.Guild)
	for _, member := range m.roster(tx, guild.Number) {
		m.remove(tx, member)
		if !member.isLeader() {
			m.tell(tx, member.Account, News{Event: "disbanded", Guild: guild.Name, Name: leader.Name})
		}
	}
	closeBank(tx, guild.Number)
	m.log.clear(tx, guild.Number)
	m.succession.Cancel(tx, keyOf(guild.Number))
	m.restName(tx, guild, leader.Account)
	m.guilds.Delete(tx, keyOf(guild.Number))
	if m.chat != nil {
		m.chat.Forget(tx, roomOf(guild.Number))
	}
}
