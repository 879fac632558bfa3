package social

import (
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// namesPerPage keeps a page of the longest names within a query's result.
const namesPerPage = 50

// The rate limit of additions to one list.
const (
	addInterval = time.Second
	addBurst    = 100
)

// IgnoreList has, for each player, the other players that it wants to hear nothing from. Blocks and mutes are such
// lists. The player who keeps a list is its holder, and those on it are its targets.
//
// Any number of holders may list one target, so nothing here costs the target anything for each of them.
type IgnoreList struct {
	entries  worldd.Table[ignoreEntry]
	byHolder worldd.Index[ignoreEntry]
	byTarget worldd.Index[ignoreEntry]
	rate     Rate
}

// ignoreEntry is owned by its target, so that the engine deletes it with that account, however many there are.
type ignoreEntry struct {
	Holder, Target string
	// Number orders a holder's entries. Unlike a row's key, it can be shown to the holder.
	Number int64
	// IsPresent says whether the holder is in the world.
	IsPresent bool
}

// Cursor asks for a page of a list.
type Cursor struct {
	// After is the Next of the page before, or is left out for the first page.
	After goods.Number `json:"after,omitempty"`
}

// NamePage is a page of up to 50 display names, with the latest to be listed first.
type NamePage struct {
	Names []string `json:"names"`
	// Next is 0 on the last page.
	Next goods.Number `json:"next"`
}

// NewIgnoreList declares a list, which is stored in a table of the given name.
func NewIgnoreList(g *worldd.Game, table string) *IgnoreList {
	l := &IgnoreList{entries: worldd.NewTable[ignoreEntry](g, table)}
	l.byHolder = worldd.NewIndex(l.entries, "by_holder", "holder", "-number")
	l.byTarget = worldd.NewIndex(l.entries, "by_target", "target", "is_present")
	l.rate = NewRate(g, table+"_credit", addInterval, addBurst)
	g.OnJoin(func(tx *worldd.Tx) error { return l.setPresence(tx, true) })
	g.OnLeave(func(tx *worldd.Tx) error { return l.setPresence(tx, false) })
	g.OnDelete(l.clear)
	IgnorersOf(g).Add(l.presentHolders)
	return l
}

// Has reports whether a holder has listed a target.
func (l *IgnoreList) Has(tx *worldd.Tx, holder, target string) bool {
	return l.entries.Has(tx, PairKey(holder, target))
}

// Add puts a target on the caller's list, unless it is there already. It refuses as "list_full" if the list has limit
// entries, and as "too_fast" beyond a rate. That rate bounds removals too.
func (l *IgnoreList) Add(tx *worldd.Tx, target string, limit int64) error {
	holder := tx.Account()
	if l.Has(tx, holder, target) {
		return nil
	}
	if l.byHolder.Count(tx, holder) >= limit {
		return worldd.Refuse("list_full", "that list has room for %d players, so take one off it first", limit)
	}
	latest, _ := l.byHolder.First(tx, holder)
	entry := ignoreEntry{
		Holder:    holder,
		Target:    target,
		Number:    latest.Value.Number + 1,
		IsPresent: tx.PlayerOf(holder) != 0,
	}
	l.entries.PutOwned(tx, PairKey(holder, target), target, entry)
	return l.rate.Spend(tx)
}

// Remove takes a target off the caller's list, if it is there.
func (l *IgnoreList) Remove(tx *worldd.Tx, target string) {
	l.entries.Delete(tx, PairKey(tx.Account(), target))
}

// Page is the handler of a query that returns the caller's list.
func (l *IgnoreList) Page(tx *worldd.Tx, cursor Cursor) (NamePage, error) {
	result := NamePage{Names: []string{}}
	wanted := worldd.Range{Equal: []any{tx.Account()}, Limit: namesPerPage}
	if cursor.After != 0 {
		wanted.From = max(int64(cursor.After), 0) - 1
	}
	page := l.byHolder.Page(tx, wanted)
	for _, row := range page.Rows {
		result.Names = append(result.Names, tx.Name(row.Value.Target))
		if page.Next != "" {
			result.Next = goods.Number(row.Value.Number)
		}
	}
	return result, nil
}

func (l *IgnoreList) presentHolders(tx *worldd.Tx, target string) (holders []string) {
	for row := range l.byTarget.All(tx, target, true) {
		holders = append(holders, row.Value.Holder)
	}
	return holders
}

func (l *IgnoreList) setPresence(tx *worldd.Tx, isPresent bool) error {
	for row := range l.byHolder.All(tx, tx.Account()) {
		row.Value.IsPresent = isPresent
		l.entries.Put(tx, row.Key, row.Value)
	}
	return nil
}

func (l *IgnoreList) clear(tx *worldd.Tx) error {
	for row := range l.byHolder.All(tx, tx.Account()) {
		l.entries.Delete(tx, row.Key)
	}
	return nil
}

// Ignorers finds the players who ignore an account, without asking about every player. Global chat needs that. Each
// [IgnoreList] is a source. If your game has blocks of its own, add them here as well as to its rules.
type Ignorers struct {
	sources []func(tx *worldd.Tx, target string) []string
}

// IgnorersOf returns a game's Ignorers. All calls for one game return the same value.
func IgnorersOf(g *worldd.Game) *Ignorers {
	return worldd.Shared(g, func(*worldd.Game) *Ignorers { return &Ignorers{} })
}

// Add adds a source, which returns the accounts that ignore a target. It may leave out those that are not in the world.
func (i *Ignorers) Add(source func(tx *worldd.Tx, target string) []string) {
	i.sources = append(i.sources, source)
}

// Players returns the players in the world who ignore a target. A player may be listed more than once.
func (i *Ignorers) Players(tx *worldd.Tx, target string) (players []worldd.Entity) {
	for _, source := range i.sources {
		for _, account := range source(tx, target) {
			if player := tx.PlayerOf(account); player != 0 {
				players = append(players, player)
			}
		}
	}
	return players
}
