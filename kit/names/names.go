// Package names gives each player a display name, lets the player choose another, and shows it to nearby players.
package names

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/worlddb/worldd"
)

// The length of a name that a player chooses, in characters.
const (
	minLetters = 2
	maxLetters = 20
)

// maxMarks bounds the combining marks in a row. A pile of them would cover the lines around the name.
const maxMarks = 3

// Choice is the name that a player wants.
type Choice struct {
	Name string `json:"name"`
}

// Names is the names module, which [Add] returns.
type Names struct {
	// Choose ("names.choose") changes the caller's display name. A name is one word of 2 to 20 letters and digits that
	// begins with a letter, and does not mix Latin, Greek and Cyrillic. The refusals are "bad_name" and "name_taken".
	Choose worldd.Command[Choice, struct{}]
	// Name ("name") is the component with a player's display name, as of its last login or choice.
	Name worldd.Component[string]
}

// Add declares the module on a game. An account that joins without a display name is given a random one. An account
// that has a name keeps it.
func Add(g *worldd.Game) *Names {
	n := &Names{Name: worldd.NewComponent[string](g, "name", worldd.Nearby)}
	n.Choose = worldd.NewCommand(g, "names.choose", n.choose)
	g.OnJoin(n.join)
	return n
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
	return none, n.claim(tx, name)
}

// isOneWord reports whether a name is a single visible word of the right length, which a chat command can take as an
// argument.
func isOneWord(name string) bool {
	first, _ := utf8.DecodeRuneInString(name)
	length := utf8.RuneCountInString(name)
	if length < minLetters || length > maxLetters || !unicode.IsLetter(first) {
		return false
	}
	marks := 0
	for _, r := range name {
		if unicode.IsMark(r) {
			marks++
		} else {
			marks = 0
		}
		inWord := unicode.In(r, unicode.L, unicode.M, unicode.Nd)
		invisible := unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
		if marks > maxMarks || !inWord || invisible {
			return false
		}
	}
	return true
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

// claim gives the caller a display name, unless another account has it.
func (n *Names) claim(tx *worldd.Tx, name string) error {
	if owner := tx.AccountNamed(name); owner != "" && owner != tx.Account() {
		return worldd.Refuse("name_taken", "somebody else is named %s", name)
	}
	tx.Do(worldd.ClaimName{Account: tx.Account(), Name: name})
	n.Name.Set(tx, tx.Player(), tx.Name(tx.Account()))
	return nil
}

// join shows the player's name, and first invents one if the account has none.
func (n *Names) join(tx *worldd.Tx) error {
	if name := tx.Name(tx.Account()); name != "" {
		n.Name.Set(tx, tx.Player(), name)
		return nil
	}
	// Each try draws its suffix from ten times as many numbers, so it is less likely to be taken.
	for suffixes := 1; suffixes <= 1e9; suffixes *= 10 {
		if err := n.claim(tx, invent(tx.Rand(), suffixes)); err == nil {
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
