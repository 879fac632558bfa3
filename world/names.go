package world

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// CleanID returns an id or a name in Unicode's normal form NFC, or an error that says why it is not valid.
func CleanID(id string) (string, error) {
	isPlainASCII := true
	for i := range len(id) {
		if c := id[i]; c < ' ' || c > '~' || c == '/' {
			isPlainASCII = false
			break
		}
	}
	// Composing shortens text at most threefold, so a longer id is refused without the work.
	if !isPlainASCII && len(id) <= 4*MaxNameBytes {
		if !utf8.ValidString(id) {
			return "", fmt.Errorf("%.40q is not UTF-8", id)
		}
		if strings.ContainsFunc(id, func(r rune) bool { return r == '/' || unicode.IsControl(r) }) {
			return "", fmt.Errorf("%.40q has a '/' or a control character", id)
		}
		id = norm.NFC.String(id)
	}
	switch {
	case id == "":
		return "", errors.New("it is empty")
	case len(id) > MaxNameBytes:
		return "", fmt.Errorf("%.40q... is longer than %d bytes", id, MaxNameBytes)
	case id == "." || id == "..":
		return "", fmt.Errorf("%q cannot stand in a URL", id)
	}
	return id, nil
}

// CleanHolder is CleanID for an account or for "account/container".
func CleanHolder(holder string) (string, error) {
	account, container, named := strings.Cut(holder, "/")
	cleanAccount, err := CleanID(account)
	if err != nil || !named {
		return cleanAccount, err
	}
	cleanContainer, err := CleanID(container)
	if err != nil {
		return "", fmt.Errorf("the container's name: %w", err)
	}
	if cleanAccount == account && cleanContainer == container {
		return holder, nil
	}
	return cleanAccount + "/" + cleanContainer, nil
}

// foldName returns the form in which display names must be unique. It drops case, compatibility variants, invisible
// characters and extra spaces, and keeps accents. The event carries the result, so replay does not depend on the
// Unicode version.
func foldName(name string) string {
	visible := strings.Map(func(r rune) rune {
		const blankBraille = '\u2800'
		isIgnorable := unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
		if isIgnorable || r == blankBraille {
			return -1
		}
		return r
	}, name)
	fold := func(s string) string { return norm.NFKC.String(cases.Fold().String(s)) }
	// Unicode's compatibility caseless match folds twice: "℡" has capitals only once decomposed.
	folded := fold(norm.NFD.String(visible))
	folded = fold(norm.NFKD.String(folded))
	return strings.Join(strings.Fields(folded), " ")
}

// isContainer reports whether a holder is a named container, "account/name", and not an account.
func isContainer(holder string) bool { return strings.IndexByte(holder, '/') >= 0 }

// AccountOf returns the account that a holder is, or belongs to.
func AccountOf(holder string) string {
	account, _, _ := strings.Cut(holder, "/")
	return account
}

// LookupName returns the account that holds a display name, or "".
func LookupName(cold Cold, name string) (string, error) {
	account, err := cold.Get(appendColdKey(nil, coldName, foldName(name)))
	return string(account), err
}
