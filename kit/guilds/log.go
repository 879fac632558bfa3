package guilds

import (
	"math"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// withdrew is the action of a withdrawal.
const withdrew = "withdrew"

// maxNamed bounds the entries that name one player, in all guilds together, so that one transaction can rewrite them
// when the player is renamed or deleted.
const maxNamed = 2000

// Entry is a row of the table "guilds.log". It is about one player, who owns it. When that player is deleted the entry
// stays, with no owner, Account or Name.
type Entry struct {
	// Number, in decimal, is the row's key. A later entry has a higher one.
	Number  int64
	Guild   int64
	Account string
	Name    string
	// Action is "founded", "joined", "left", "kicked", "ranked", "leads", "deposited" or "withdrew".
	Action string
	// What is the rank for "ranked", and the currency or the kind of item for "deposited" and "withdrew".
	What string
	// Count is the amount of those goods.
	Count int64
	// IsMoney tells a currency from a kind of item.
	IsMoney bool
	// By is the roster's number of the member who invited, kicked, ranked or handed over, or else 0.
	By int64
	At time.Time
	// IsWithdrawal divides the log into two parts that are trimmed apart.
	IsWithdrawal bool
}

// logTable has the guilds' logs. Two rules keep a thief from pushing its withdrawal out of one: what a player repeats
// within a day stays one entry, and only other withdrawals take a withdrawal's place.
type logTable struct {
	entries                            worldd.Table[Entry]
	byGuild, byPart, byDeed, byAccount worldd.Index[Entry]
}

func (m *Guilds) declareLog(g *worldd.Game) {
	l := &m.log
	l.entries = worldd.NewTable[Entry](g, "guilds.log")
	l.byGuild = worldd.NewIndex(l.entries, "by_guild", "guild", "-number")
	l.byPart = worldd.NewIndex(l.entries, "by_part", "guild", "is_withdrawal", "number")
	l.byDeed = worldd.NewIndex(l.entries, "by_deed", "guild", "account", "action", "what", "is_money", "-number")
	l.byAccount = worldd.NewIndex(l.entries, "by_account", "account", "is_withdrawal", "number")
	shown := worldd.Show{Fields: []string{"number", "name", "action", "what", "count", "is_money", "by", "at"}}
	m.Log = worldd.NewView(g, "guilds.log", l.byGuild, shown, m.ownGuildsRows)
}

// record adds an entry about a member to its guild's log. The caller sets the fields that say what happened.
func (m *Guilds) record(tx *worldd.Tx, about Member, entry Entry) {
	entry.Number = m.nextNumber(tx)
	entry.Guild = about.Guild
	entry.Account = about.Account
	entry.Name = about.Name
	entry.At = tx.Now()
	entry.IsWithdrawal = entry.Action == withdrew

	l := m.log
	same, found := l.byDeed.First(tx, entry.Guild, entry.Account, entry.Action, entry.What, entry.IsMoney)
	if found && !same.Value.At.Before(today(tx)) {
		entry.Count += min(same.Value.Count, math.MaxInt64-entry.Count)
		l.entries.Delete(tx, same.Key)
	}
	l.entries.PutOwned(tx, keyOf(entry.Number), entry.Account, entry)

	surplus := l.byPart.Count(tx, entry.Guild, entry.IsWithdrawal) - int64(m.settings.Get(tx).LogEntries)
	for range surplus {
		oldest, _ := l.byPart.First(tx, entry.Guild, entry.IsWithdrawal)
		l.entries.Delete(tx, oldest.Key)
	}
	if l.byAccount.Count(tx, entry.Account) > maxNamed {
		oldest, _ := l.byAccount.First(tx, entry.Account) // withdrawals come last
		l.dropName(tx, oldest)
	}
}

func (m *Guilds) recordParcel(tx *worldd.Tx, about Member, action string, parcel goods.Parcel) {
	for _, money := range parcel.Money {
		m.record(tx, about, Entry{Action: action, What: money.Currency, Count: int64(money.Amount), IsMoney: true})
	}
	for _, stack := range parcel.Items {
		m.record(tx, about, Entry{Action: action, What: stack.Kind, Count: int64(stack.Quantity)})
	}
}

func (l logTable) clear(tx *worldd.Tx, guild int64) {
	for row := range l.byGuild.All(tx, guild) {
		l.entries.Delete(tx, row.Key)
	}
}

// rename puts an account's display name into the entries about it.
func (l logTable) rename(tx *worldd.Tx, account, name string) {
	if first, found := l.byAccount.First(tx, account); !found || first.Value.Name == name {
		return
	}
	for row := range l.byAccount.All(tx, account) {
		row.Value.Name = name
		l.entries.Put(tx, row.Key, row.Value)
	}
}

// forget takes an account out of the entries about it. They stay, or a thief could erase its tracks with its account.
func (l logTable) forget(tx *worldd.Tx, account string) {
	for row := range l.byAccount.All(tx, account) {
		l.dropName(tx, row)
	}
}

// dropName replaces an entry with one that does not say whom it is about.
func (l logTable) dropName(tx *worldd.Tx, row worldd.Row[Entry]) {
	row.Value.Account = ""
	row.Value.Name = ""
	l.entries.Delete(tx, row.Key) // a row that is only overwritten keeps its owner
	l.entries.Put(tx, row.Key, row.Value)
}
