// Package names gives each player a display name, lets the player choose another, and shows it to nearby players.
//
// No player can choose a name that looks like another's, like one that has lately been given up, or like a
// reserved one.
package names

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/pace"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/kit/social"
)

// The length of a name that a player chooses, in characters.
const (
	minLetters = 2
	maxLetters = 20
)

// The rate limit: a character can change its name every ten seconds, or ten times at once. Each change rewrites the
// copies that other modules keep.
const (
	renameCost  = 10 * time.Second
	renameBurst = 10 * renameCost
)

// Settings are the table [game.names].
type Settings struct {
	// RestDays is for how long nobody else can take a name that has been given up. With 0, it is free at once.
	RestDays int64 `json:"rest_days"`
	// Reserved has the names that only a service can give. It replaces the default list, of Admin, GM and the like.
	Reserved []string `json:"reserved"`
}

// Check returns an error if a setting is out of range.
func (s Settings) Check() error {
	if s.RestDays < 0 || s.RestDays > 3650 {
		return errors.New("rest_days is 0 to 3650")
	}
	return checkReserved(s.Reserved)
}

// Choice is the name that a player wants.
type Choice struct {
	Name string `json:"name"`
}

// Names is the names module, which [Add] returns.
type Names struct {
	// Choose ("names.choose") changes the caller's display name. A name is one word of 2 to 20 letters and digits that
	// begins with a letter, and does not mix Latin, Greek and Cyrillic. The refusals are "bad_name", "name_taken"
	// and "too_fast".
	Choose worldd.Command[Choice, struct{}]
	// Assign ("names.assign") is for services. It gives an account any name that the op claim_name takes, even one
	// that is a look-alike, rests or is reserved. Unlike after that op, the old name rests and the modules learn of the
	// new one at once.
	Assign worldd.Command[Choice, struct{}]
	// Record ("names.record") is for services. It records the name that an account has, as its next login would.
	Record worldd.Command[struct{}, struct{}]
	// Name ("name") is the component with a player's display name, as of its last login or choice.
	Name worldd.Component[string]

	settings worldd.Settings[Settings]
	rules    *rules.Rules
	credit   pace.Credit
	register *register
}

// Add declares the module on a game. An account that joins without a display name is given a random one. An account
// that has a name keeps it.
func Add(g *worldd.Game) *Names {
	n := &Names{Name: worldd.NewComponent[string](g, "name", worldd.Nearby)}
	n.settings = worldd.NewSettings(g, "names", Settings{RestDays: 30, Reserved: staffNames})
	n.rules = rules.Of(g)
	n.credit = pace.New(g, "names.credit", renameBurst)
	n.register = newRegister(g)
	n.Choose = worldd.NewCommand(g, "names.choose", n.choose)
	n.Assign = worldd.NewServiceCommand(g, "names.assign", func(tx *worldd.Tx, choice Choice) (none struct{}, _ error) {
		n.claim(tx, choice.Name)
		return none, nil
	})
	n.Record = worldd.NewServiceCommand(g, "names.record", func(tx *worldd.Tx, _ struct{}) (none struct{}, _ error) {
		n.record(tx)
		return none, nil
	})
	g.OnJoin(n.join)
	g.OnDelete(func(tx *worldd.Tx) error {
		n.register.release(tx, n.restTime(tx))
		return nil
	})
	return n
}

func (n *Names) restTime(tx *worldd.Tx) time.Duration {
	return time.Duration(n.settings.Get(tx).RestDays) * social.Day
}

func (n *Names) choose(tx *worldd.Tx, choice Choice) (none struct{}, _ error) {
	name := strings.TrimSpace(choice.Name)
	if !isOneWord(name) {
		return none, worldd.Refuse("bad_name",
			"a name is one word of %d to %d letters and digits, and begins with a letter", minLetters, maxLetters)
	}
	if mixesAlphabets(name) {
		return none, worldd.Refuse("bad_name", "a name cannot mix Latin, Greek and Cyrillic letters")
	}
	if name == tx.Name(tx.Account()) {
		n.record(tx)
		return none, nil
	}
	if err := n.credit.Spend(tx, renameCost); err != nil {
		return none, err
	}
	if err := n.checkFree(tx, name); err != nil {
		return none, err
	}
	for _, spelling := range spellings(name) {
		if isAnothers(tx, spelling) {
			return none, refuseLookAlike()
		}
	}
	n.claim(tx, name)
	return none, nil
}

// isOneWord reports whether a name is a single visible word of the right length, which a chat command can take as an
// argument.
func isOneWord(name string) bool {
	first, _ := utf8.DecodeRuneInString(name)
	length := utf8.RuneCountInString(name)
	if length < minLetters || length > maxLetters || !unicode.IsLetter(first) {
		return false
	}
	return !strings.Contains(name, " ") && social.IsPlainName(name)
}

// mixesAlphabets reports whether a name has letters from two alphabets that look alike. Such a name could pass for
// another player's.
func mixesAlphabets(name string) bool {
	used := 0
	for _, alphabet := range []*unicode.RangeTable{unicode.Latin, unicode.Greek, unicode.Cyrillic} {
		if strings.ContainsFunc(name, func(r rune) bool { return unicode.Is(alphabet, r) }) {
			used++
		}
	}
	return used > 1
}

func isAnothers(tx *worldd.Tx, name string) bool {
	owner := tx.AccountNamed(name)
	return owner != "" && owner != tx.Account()
}

// checkFree refuses a name that is reserved, that another account has, or that is like one in the register.
func (n *Names) checkFree(tx *worldd.Tx, name string) error {
	if n.settings.Get(tx).reserves(name) {
		return worldd.Refuse("name_taken", "that name, or one like it, is reserved")
	}
	if isAnothers(tx, name) {
		return worldd.Refuse("name_taken", "somebody else is named %s", name)
	}
	return n.register.checkFree(tx, name)
}

// claim gives the caller a display name.
func (n *Names) claim(tx *worldd.Tx, name string) {
	n.record(tx) // the name until now may be a service's, which has to rest too
	tx.Do(worldd.ClaimName{Account: tx.Account(), Name: name})
	n.record(tx)
}

// record brings the register and the component up to date with the caller's name, and reports a change as a deed.
func (n *Names) record(tx *worldd.Tx) {
	account := tx.Account()
	name := tx.Name(account)
	if player := tx.PlayerOf(account); player != 0 && name != "" {
		n.Name.Set(tx, player, name)
	}
	hasChanged := n.register.record(tx, n.restTime(tx))
	if hasChanged {
		n.rules.Did(tx, account, rules.Deed{Verb: "rename", Count: 1})
	}
}

// join records and shows the player's name, and first invents one if the account has none.
func (n *Names) join(tx *worldd.Tx) error {
	if tx.Name(tx.Account()) != "" {
		n.record(tx)
		return nil
	}
	// Each try draws its suffix from ten times as many numbers, so it is less likely to be taken.
	for suffixes := 1; suffixes <= 1e9; suffixes *= 10 {
		if name := invent(tx.Rand(), suffixes); n.checkFree(tx, name) == nil {
			n.claim(tx, name)
			return nil
		}
	}
	return errors.New("ten names in a row were taken")
}

var (
	beginnings = strings.Fields(`Al Bran Cor Del Ed Fen Gal Hal Is Jor Kes Lin
		Mar Nor Or Per Quin Ros Sel Tam Ul Ver Wyn Yar`)
	endings = strings.Fields("a an ric wen iel o eth wyn ard is mund ora en ith win")
)

// invent returns a random name. It ends in a random number below suffixes, unless that number is 0.
func invent(rng *rand.Rand, suffixes int) string {
	name := beginnings[rng.IntN(len(beginnings))] + endings[rng.IntN(len(endings))]
	if number := rng.IntN(suffixes); number > 0 {
		name += fmt.Sprint(number)
	}
	return name
}
