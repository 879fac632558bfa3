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

// CleanID returns an id or a name in NFC, or says why it cannot be one.
func CleanID(id string) (string, error) {
	simple := true
	for i := range len(id) {
		if c := id[i]; c < ' ' || c > '~' || c == '/' {
			simple = false
			break
		}
	}
	// Composing shortens text at most threefold, so a longer id is refused without the work.
	if !simple && len(id) <= 4*MaxNameBytes {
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

// foldName gives the form in which display names are unique: without case,
// compatibility variants, invisible characters or extra spaces, and with accents.
// The event carries the result, so replay does not depend on the Unicode version.
func foldName(name string) string {
	visible := strings.Map(func(r rune) rune {
		if r == '\u2800' || unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1 // U+2800 is the blank braille pattern
		}
		return r
	}, name)
	fold := func(s string) string { return norm.NFKC.String(cases.Fold().String(s)) }
	// Unicode's compatibility caseless match folds twice: "℡" has capitals only once decomposed.
	return strings.Join(strings.Fields(fold(norm.NFKD.String(fold(norm.NFD.String(visible))))), " ")
}
