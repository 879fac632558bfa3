// Package social checks what players say to each other, and finds them by their display names.
package social

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/worlddb/worldd"
)

// CheckText refuses one that is too long, or has characters that would disturb the text around it.
func CheckText(text string, maxLetters int, lines bool) error {
	if utf8.RuneCountInString(text) > maxLetters {
		return worldd.Refuse("bad_text", "it has over %d letters", maxLetters)
	}
	if strings.ContainsFunc(text, func(r rune) bool {
		breaks := r == '\n' || r == '\r' || r == '\t'
		return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) && (!lines || !breaks) || r == '\u202d' || r == '\u202e' // the last two reverse text
	}) {
		return worldd.Refuse("bad_text", "it has a control character")
	}
	return nil
}

// OwnName returns the caller's. Only the game speaks without one.
func OwnName(tx *worldd.Tx) (string, error) {
	if name := tx.Name(tx.Account()); name != "" {
		return name, nil
	}
	return "", worldd.Refuse("no_name", "choose a name first")
}

// Other returns the account that has a name, which is not the caller's.
func Other(tx *worldd.Tx, name string) (string, error) {
	var account string
	// What cannot be a name is nobody's.
	if tx.Try(func() error {
		account = tx.AccountNamed(name)
		return nil
	}) != nil || account == "" || account == tx.Account() {
		return "", worldd.Refuse("nobody", "nobody else is named %.128q", name)
	}
	return account, nil
}

// Online is Other for one that is in the world, and returns its player.
func Online(tx *worldd.Tx, name string) (worldd.Entity, error) {
	account, err := Other(tx, name)
	if err != nil {
		return 0, err
	}
	if e := tx.PlayerOf(account); e != 0 {
		return e, nil
	}
	return 0, worldd.Refuse("offline", "%s is not in the world", tx.Name(account))
}
