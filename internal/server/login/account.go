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
	// hashMark begins the hash of a subject in an account id. No plain subject contains it, so the two cannot collide.
	hashMark = "~"
	// notPlain lists the characters that a plain subject cannot contain. It has @ because account ids are permanent,
	// and an email address is personal data.
	notPlain = "/@" + hashMark
	// maxPrefixBytes leaves room in an account id for a hash.
	maxPrefixBytes = world.MaxNameBytes - len(hashMark) - 2*sha256.Size
)

// isPlain reports whether text can go into an account id as it is. Only ASCII can, since ids are normalised and
// subjects are not.
func isPlain(text string) bool {
	isForbidden := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(notPlain, r) }
	return !strings.ContainsFunc(text, isForbidden)
}

// accountOf returns the account id for a subject, which is the provider's name for a player. The id has the subject
// itself if that is plain and fits, and otherwise its hash. This mapping must never change, or players would lose their
// accounts.
func accountOf(prefix, subject string) string {
	if id, err := world.CleanID(prefix + subject); err == nil && isPlain(subject) {
		return id
	}
	return fmt.Sprintf("%s%s%x", prefix, hashMark, sha256.Sum256([]byte(subject)))
}

// subjectOf returns the value of the claim that names the player, which must be text or a whole number.
func subjectOf(claims map[string]json.RawMessage, name string) (subject string, err error) {
	text, has := claims[name]
	if !has {
		return "", fmt.Errorf("the token has no claim %q, which --login-claim names", name)
	}

	// Many providers let a user type in any address or number. Some leave out the claim about its verification when they
	// have not checked it.
	needsVerification := name == "email" || name == "phone_number"
	verifiedClaim := name + "_verified"
	if needsVerification && strings.Trim(string(claims[verifiedClaim]), `"`) != "true" {
		return "", fmt.Errorf("the provider has not verified the token's %s: its claim %s must be true", name, verifiedClaim)
	}

	isWholeNumber := strings.Trim(string(text), "0123456789") == ""
	if isWholeNumber {
		subject = string(text)
	} else {
		err = json.Unmarshal(text, &subject)
	}
	// The decoder turns all invalid text into utf8.RuneError, which would give two subjects the same account.
	if err != nil || subject == "" || strings.ContainsRune(subject, utf8.RuneError) {
		return "", fmt.Errorf("the token's claim %q must be a whole number, or Unicode text that is not empty", name)
	}
	return subject, nil
}
