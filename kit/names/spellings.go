package names

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/worlddb/worldd/kit/social"
)

// The world can look a name up only by its spelling. So to find a look-alike that this module has no record of, it
// guesses the spellings that such a name may have.

// spellingsPerAlphabet bounds the guesses in each alphabet.
const spellingsPerAlphabet = 64

// maxNameBytes is the longest name that the world can have.
const maxNameBytes = 128

// letter is a character with its skeleton.
type letter struct{ text, shape string }

// alphabets are those in which a name is spelt out. Each comes first without the digits 0 and 1, as most names do.
var alphabets = func() (all [][]letter) {
	const (
		latin    = "mwabcdefghijklnopqrstuvxyz"
		cyrillic = "мавбгдезклнопрстуфхыьюѕіјһӏԁԛԝ"
		greek    = "αβγδεζηθικλμνοπρστυφχ"
		katakana = "ーニハカトロタエオチヘリ"
	)
	for _, digits := range []string{"", "01"} {
		for _, characters := range []string{latin, cyrillic, greek, katakana} {
			all = append(all, lettersOf(characters+digits))
		}
	}
	return all
}()

// lettersOf lists a character twice if its capital has another shape, as the Greek ν and Ν have.
func lettersOf(characters string) (letters []letter) {
	for _, r := range characters {
		small := letter{text: string(r), shape: social.Skeleton(string(r))}
		capital := letter{text: string(r), shape: social.Skeleton(string(unicode.ToUpper(r)))}
		letters = append(letters, small, capital)
	}
	return slices.Compact(letters)
}

// spellings returns the likeliest spellings of the names that look like a name, in lower case.
func spellings(name string) []string {
	all := withOneSwap(strings.ToLower(name))
	skeleton := social.Skeleton(name)
	for _, alphabet := range alphabets {
		all = append(all, spell(skeleton, alphabet)...)
	}
	for i, spelling := range all {
		all[i] = norm.NFC.String(spelling)
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(s string) bool { return s == "" || len(s) > maxNameBytes })
}

// withOneSwap returns the names that differ from a name by one Latin look-alike. It finds those of a long name, which
// has too many spellings to try them all.
func withOneSwap(name string) (swapped []string) {
	for _, group := range [][]string{{"l", "i", "1"}, {"o", "0"}, {"m", "rn"}, {"w", "vv"}} {
		for i := range name {
			found := slices.IndexFunc(group, func(text string) bool { return strings.HasPrefix(name[i:], text) })
			if found < 0 {
				continue
			}
			for _, other := range group {
				swapped = append(swapped, name[:i]+other+name[i+len(group[found]):])
			}
		}
	}
	return swapped
}

// spell returns the first ways to write a skeleton in an alphabet. Whatever is not a Latin letter may also stand for
// itself.
func spell(skeleton string, alphabet []letter) []string {
	// endings[i] has the spellings of skeleton[i:].
	endings := make([][]string, len(skeleton)+1)
	endings[len(skeleton)] = []string{""}
	for i := len(skeleton); i > 0; {
		r, size := utf8.DecodeLastRuneInString(skeleton[:i])
		i -= size
		choices := alphabet
		if r < 'a' || r > 'z' {
			choices = append([]letter{{text: string(r), shape: string(r)}}, alphabet...)
		}
		for _, choice := range choices {
			if !strings.HasPrefix(skeleton[i:], choice.shape) {
				continue
			}
			rests := endings[i+len(choice.shape)]
			for _, rest := range rests[:min(len(rests), spellingsPerAlphabet-len(endings[i]))] {
				endings[i] = append(endings[i], choice.text+rest)
			}
		}
	}
	return endings[0]
}
