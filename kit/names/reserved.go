package names

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/worlddb/worldd/kit/social"
)

// maxReserved bounds the setting reserved.
const maxReserved = 256

// staffNames are reserved by default, since their bearers could pass for the game's staff.
var staffNames = strings.Fields(`Admin Administrator Dev Developer GM GameMaster Mod Moderator Official Operator
	Server Staff Support System`)

func checkReserved(names []string) error {
	if len(names) > maxReserved {
		return fmt.Errorf("reserved has at most %d names", maxReserved)
	}
	for _, name := range names {
		if len(name) > maxNameBytes || outline(name) == "" {
			return fmt.Errorf("each reserved name has a letter or a digit, and at most %d bytes: %.40q", maxNameBytes, name)
		}
	}
	return nil
}

// outline returns a name's skeleton without its accents.
func outline(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, social.Skeleton(name))
}

// reserves reports whether a name looks like a reserved one, with or without a number after it.
func (s Settings) reserves(name string) bool {
	// The digits go one at a time, because the first of them may stand for letters.
	outlines := []string{outline(name)}
	for {
		last, size := utf8.DecodeLastRuneInString(name)
		if !unicode.IsDigit(last) {
			break
		}
		name = name[:len(name)-size]
		outlines = append(outlines, outline(name))
	}
	return slices.ContainsFunc(s.Reserved, func(reserved string) bool {
		return slices.Contains(outlines, outline(reserved))
	})
}
