package bindings

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// portableLetters are the letters beyond ASCII that identifiers keep. Compilers differ in their version of Unicode, and
// all of them have these: Latin, Greek, Cyrillic, kana, the common Han and Hangul.
var portableLetters = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0xC0, Hi: 0x17E, Stride: 1},
	{Lo: 0x386, Hi: 0x3CE, Stride: 1},
	{Lo: 0x400, Hi: 0x45F, Stride: 1},
	{Lo: 0x3041, Hi: 0x3094, Stride: 1},
	{Lo: 0x30A1, Hi: 0x30FE, Stride: 1},
	{Lo: 0x4E00, Hi: 0x9FA5, Stride: 1},
	{Lo: 0xAC00, Hi: 0xD7A3, Stride: 1},
}}

// style spells names as identifiers. It has the words that its language spells in a way of its own.
type style map[string]string

// identifier spells a name in PascalCase. The result begins with a capital and has no underscore, so it is no keyword.
func (s style) identifier(name string) string {
	isSeparator := func(c rune) bool { return c <= unicode.MaxASCII && !unicode.IsLetter(c) && !unicode.IsDigit(c) }
	var spelled []rune
	for word := range strings.FieldsFuncSeq(name, isSeparator) {
		if special, found := s[word]; found {
			word = special
		}
		for i, c := range word {
			switch {
			case c > unicode.MaxASCII && (!unicode.Is(portableLetters, c) || !unicode.IsLetter(c)):
				spelled = append(spelled, []rune(fmt.Sprintf("U%X", c))...)
			case i == 0:
				spelled = append(spelled, unicode.ToUpper(c))
			default:
				spelled = append(spelled, c)
			}
		}
	}
	if len(spelled) == 0 || !unicode.IsUpper(spelled[0]) {
		return "X" + string(spelled)
	}
	return string(spelled)
}

// identifiers returns an identifier for each of the names of one scope.
func (s style) identifiers(names []string, reserved ...string) map[string]string {
	wanted := map[string]string{}
	for _, name := range names {
		wanted[name] = s.identifier(name)
	}
	return distinguish(wanted, reserved)
}

// distinguish takes the identifier that each key wants, and returns the one that it gets. If several keys want the
// same, each gets a suffix that depends only on the key. So a name that a game adds can break a program's build, but
// can never take over the identifier of another name.
func distinguish(wanted map[string]string, reserved []string) map[string]string {
	uses := map[string]int{}
	for _, identifier := range wanted {
		uses[identifier]++
	}
	given := map[string]string{}
	for key, identifier := range wanted {
		if uses[identifier] > 1 || slices.Contains(reserved, identifier) {
			sum := sha256.Sum256([]byte(key))
			identifier = fmt.Sprintf("%s_%x", identifier, sum[:4])
		}
		given[key] = identifier
	}
	return given
}

// quote returns a string literal of TypeScript or C#. It has no character that ends a line, or that cannot be seen.
func quote(text string) string {
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text)
	return `"` + escape(escaped, func(c rune) bool { return !unicode.IsPrint(c) }) + `"`
}

// escape writes the chosen characters as \uXXXX.
func escape(text string, isChosen func(rune) bool) string {
	var escaped []byte
	for _, c := range text {
		if !isChosen(c) {
			escaped = append(escaped, string(c)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, c) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return string(escaped)
}
