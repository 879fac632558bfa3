package guilds

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/social"
)

// The length of a guild's name, in characters.
const (
	minLetters = 2
	maxLetters = 24
)

// cleanName returns a guild's name with single spaces between its words, or refuses it.
func cleanName(text string) (string, error) {
	name := strings.Join(strings.Fields(text), " ")
	first, _ := utf8.DecodeRuneInString(name)
	length := utf8.RuneCountInString(name)
	if length < minLetters || length > maxLetters || !unicode.IsLetter(first) || !social.IsPlainName(name) {
		return "", worldd.Refuse("bad_name",
			"a guild's name is %d to %d letters, digits and spaces, and begins with a letter", minLetters, maxLetters)
	}
	return name, nil
}

// restingName keeps the name of a guild that has ended for its last leader. The row's key is that account, so nobody
// can collect names by founding and disbanding. It has no owner, since a name also rests after a deletion.
type restingName struct {
	Skeleton string
	Ends     time.Time
}

type restingNames struct {
	table      worldd.Table[restingName]
	bySkeleton worldd.Index[restingName]
	expiry     social.Expiry
}

func newRestingNames(g *worldd.Game) restingNames {
	table := worldd.NewTable[restingName](g, "guilds.resting_names")
	return restingNames{
		table:      table,
		bySkeleton: worldd.NewIndex(table, "by_skeleton", "skeleton"),
		expiry: social.NewExpiry(g, "guilds.free_names", worldd.NewIndex(table, "by_end", "ends"),
			func(name restingName) time.Time { return name.Ends },
			func(tx *worldd.Tx, row worldd.Row[restingName]) { table.Delete(tx, row.Key) }),
	}
}

// reserveName refuses the name of a new guild if another guild has or lately had one like it. If the name was resting
// for the caller, that rest ends.
func (m *Guilds) reserveName(tx *worldd.Tx, guild Guild) error {
	if other, found := m.bySkeleton.First(tx, guild.Skeleton); found {
		return worldd.Refuse("name_taken", "there is a guild named %s already", other.Value.Name)
	}
	resting, found := m.resting.bySkeleton.First(tx, guild.Skeleton)
	if !found {
		return nil
	}
	if resting.Key != tx.Account() {
		return worldd.Refuse("name_resting", "a guild had that name, or one like it, until lately")
	}
	m.resting.table.Delete(tx, resting.Key)
	return nil
}

func (m *Guilds) restName(tx *worldd.Tx, guild Guild, leader string) {
	days := m.settings.Get(tx).NameRestDays
	if days == 0 {
		return
	}
	name := restingName{Skeleton: guild.Skeleton, Ends: tx.Now().Add(time.Duration(days) * social.Day)}
	m.resting.table.Put(tx, leader, name)
	m.resting.expiry.Expect(tx, name.Ends)
}
