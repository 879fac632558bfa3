// Package names gives each player a display name, lets it choose another, and shows it to those who are near.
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

// A name that a player chooses has so many letters.
const minLetters, maxLetters = 2, 20

// Choice is a new name.
type Choice struct {
	Name string `json:"name"`
}

// Names is the module.
type Names struct {
	Choose worldd.Command[Choice, struct{}]
	// Name is the account's, as of the last login or choice.
	Name worldd.Component[string]
}

// Add declares the module. An account that has a name keeps it.
func Add(g *worldd.Game) *Names {
	n := &Names{Name: worldd.NewComponent[string](g, "name", worldd.Nearby)}
	n.Choose = worldd.NewCommand(g, "names.choose", func(tx *worldd.Tx, c Choice) (none struct{}, _ error) {
		name := strings.TrimSpace(c.Name)
		if !isPlain(name) {
			return none, worldd.Refuse("bad_name", "a name is one word of %d to %d letters and digits, and begins with a letter", minLetters, maxLetters)
		}
		if mixesAlphabets(name) {
			return none, worldd.Refuse("bad_name", "a name cannot mix Latin, Greek and Cyrillic letters")
		}
		return none, n.claim(tx, name)
	})
	g.OnJoin(n.join)
	return n
}

// isPlain keeps a name to one word, which a chat command can take.
func isPlain(name string) bool {
	first, _ := utf8.DecodeRuneInString(name)
	length := utf8.RuneCountInString(name)
	marks := 0
	return length >= minLetters && length <= maxLetters && unicode.IsLetter(first) && !strings.ContainsFunc(name, func(r rune) bool {
		marks++
		if !unicode.IsMark(r) {
			marks = 0
		}
		// A pile of marks would cover the lines around it, and some letters are blank.
		return marks > 3 || !unicode.In(r, unicode.L, unicode.M, unicode.Nd) || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
	})
}

// mixesAlphabets reports whether a name has letters of two that look alike, with which it could pass for another player's.
func mixesAlphabets(name string) bool {
	used := 0
	for _, alphabet := range []*unicode.RangeTable{unicode.Latin, unicode.Greek, unicode.Cyrillic} {
		if strings.ContainsFunc(name, func(r rune) bool { return unicode.Is(alphabet, r) }) {
			used++
		}
	}
	return used > 1
}

func (n *Names) claim(tx *worldd.Tx, name string) error {
	if holder := tx.AccountNamed(name); holder != "" && holder != tx.Account() {
		return worldd.Refuse("name_taken", "somebody else is named %s", name)
	}
	tx.Do(worldd.ClaimName{Account: tx.Account(), Name: name})
	n.Name.Set(tx, tx.Player(), tx.Name(tx.Account()))
	return nil
}

func (n *Names) join(tx *worldd.Tx) error {
	if name := tx.Name(tx.Account()); name != "" {
		n.Name.Set(tx, tx.Player(), name)
		return nil
	}
	for numbers := 1; numbers <= 1e9; numbers *= 10 {
		if n.claim(tx, invent(tx.Rand(), numbers)) == nil {
			return nil
		}
	}
	return errors.New("ten names in a row were taken")
}

var (
	beginnings = strings.Fields("Al Bran Cor Del Ed Fen Gal Hal Is Jor Kes Lin Mar Nor Or Per Quin Ros Sel Tam Ul Ver Wyn Yar")
	endings    = strings.Fields("a an ric wen iel o eth wyn ard is mund ora en ith win")
)

// invent adds one of so many numbers, unless that is 0.
func invent(rng *rand.Rand, numbers int) string {
	name := beginnings[rng.IntN(len(beginnings))] + endings[rng.IntN(len(endings))]
	if number := rng.IntN(numbers); number > 0 {
		name += fmt.Sprint(number)
	}
	return name
}
