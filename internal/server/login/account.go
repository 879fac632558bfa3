package login

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-jose/go-jose/v4/json"
	"github.com/worlddb/worldd/world"
)

const (
	// hashMark begins a hashed subject. No plain one has it, so the two cannot collide.
	hashMark = "~"
	// notPlain has @ because ids are permanent, and an address is personal data.
	notPlain = "/@" + hashMark
	// MaxPrefixBytes leaves room for a hash.
	MaxPrefixBytes = world.MaxNameBytes - len(hashMark) - 2*sha256.Size
)

// isPlain takes only ASCII, since ids are normalised and subjects are not.
func isPlain(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(notPlain, r) })
}

// accountOf must never change: players would lose their accounts.
func accountOf(prefix, subject string) string {
	if id, err := world.CleanID(prefix + subject); err == nil && isPlain(subject) {
		return id
	}
	return fmt.Sprintf("%s%s%x", prefix, hashMark, sha256.Sum256([]byte(subject)))
}

// subjectOf reads the claim that names the player, which is text or a whole number.
func subjectOf(claims map[string]json.RawMessage, name string) (subject string, err error) {
	text, has := claims[name]
	if !has {
		return "", fmt.Errorf("the token has no claim %q, which --login-claim names", name)
	}
	// Many providers let a user type in any address or number, and some say nothing about one that they have not checked.
	proof := name + "_verified"
	if (name == "email" || name == "phone_number") && strings.Trim(string(claims[proof]), `"`) != "true" {
		return "", fmt.Errorf("the provider has not verified the token's %s: its claim %s must be true", name, proof)
	}
	if strings.Trim(string(text), "0123456789") == "" {
		subject = string(text)
	} else {
		err = json.Unmarshal(text, &subject)
	}
	// The decoder makes that one rune of any bad text, which would join two subjects.
	if err != nil || subject == "" || strings.ContainsRune(subject, utf8.RuneError) {
		return "", fmt.Errorf("the token's claim %q must be a whole number, or Unicode text that is not empty", name)
	}
	return subject, nil
}
