// Package social has what the modules that connect players share. It checks what players say to each other, finds them
// by their display names, keeps lists of those who are ignored, and hides their items' private attributes.
package social

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/worlddb/worldd"
)

// CheckText refuses as "bad_text" a text that has over maxLetters characters, or has a character that would disturb the
// text around it. If multiline is set, it allows line breaks and tabs.
func CheckText(text string, maxLetters int, multiline bool) error {
	if utf8.RuneCountInString(text) > maxLetters {
		return worldd.Refuse("bad_text", "the text has over %d characters", maxLetters)
	}
	if strings.ContainsFunc(text, func(r rune) bool { return isDisruptive(r, multiline) }) {
		return worldd.Refuse("bad_text", "the text has a control character")
	}
	if !isBalanced(text) {
		return worldd.Refuse("bad_text", "the text has an invisible change of direction that is not closed, or not opened")
	}
	return nil
}

func isDisruptive(r rune, multiline bool) bool {
	switch r {
	case '\n', '\r', '\t':
		return !multiline
	case leftToRightOverride, rightToLeftOverride:
		return true
	}
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp)
}

// maxMarks bounds the combining marks in a row. A pile of them would cover the lines around the name.
const maxMarks = 3

// IsPlainName reports whether a name has only spaces, and visible letters and digits.
func IsPlainName(name string) bool {
	marks := 0
	for _, r := range name {
		if unicode.IsMark(r) {
			marks++
		} else {
			marks = 0
		}
		isAllowed := r == ' ' || unicode.In(r, unicode.L, unicode.M, unicode.Nd)
		isInvisible := unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
		if marks > maxMarks || !isAllowed || isInvisible {
			return false
		}
	}
	return true
}

// OwnName returns the caller's display name. It refuses a caller that has none as "no_name", since only the game speaks
// without a name.
func OwnName(tx *worldd.Tx) (string, error) {
	if name := tx.Name(tx.Account()); name != "" {
		return name, nil
	}
	return "", worldd.Refuse("no_name", "choose a name first")
}

// Other returns the account that has a display name. It refuses as "nobody" if there is none, or if it is the caller.
func Other(tx *worldd.Tx, name string) (string, error) {
	// AccountNamed refuses text that cannot be a name. Such a name is simply nobody's.
	var account string
	err := tx.Try(func() error {
		account = tx.AccountNamed(name)
		return nil
	})
	if err != nil || account == "" || account == tx.Account() {
		return "", worldd.Refuse("nobody", "nobody else is named %.128q", name)
	}
	return account, nil
}

// Online is like [Other], but returns the account's player. It refuses as "offline" if that is not in the world.
func Online(tx *worldd.Tx, name string) (worldd.Entity, error) {
	account, err := Other(tx, name)
	if err != nil {
		return 0, err
	}
	if e := tx.PlayerOf(account); e != 0 {
		return e, nil
	}
	return 0, worldd.Refuse("offline", "%s is not in the world", name) // tx.Name would wake the account
}
