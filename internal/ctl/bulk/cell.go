package bulk

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
)

// This file guards cells against the ways in which a spreadsheet changes what it opens and saves.

const (
	// maxPlainDigits is the longest number that a spreadsheet keeps as it is. It shows and saves a longer one in the
	// form 1.23457E+11.
	maxPlainDigits = 11
	// keptDigits is how many digits a spreadsheet keeps in any format. It turns the others into zeros.
	keptDigits = 15
)

var (
	// wordLikeValue matches text that begins with a letter, but that a spreadsheet reads as a boolean or a date.
	wordLikeValue = regexp.MustCompile(
		`(?i)^(true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-., ]*\d[-., \d]*)$`)
	// rounded matches a number that a spreadsheet has rounded. It requires the plus sign, since 12e345 may well be an
	// id in hexadecimal.
	rounded = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+\d\d+$`)
	// errorValue matches what a spreadsheet writes in place of a value that it cannot compute or show.
	errorValue = regexp.MustCompile(`^#(NAME\?|REF!|VALUE!|NUM!|NULL!|ERROR!|#{2,})$`)
)

func allDigits(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}

// looksCut reports whether text is a number that a spreadsheet may have cut to keptDigits.
func looksCut(text string) bool {
	return len(text) > keptDigits && allDigits(text) && strings.Trim(text[keptDigits:], "0") == ""
}

// endsBlank reports whether text ends in white space, ignoring any apostrophes at its end.
func endsBlank(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text, "'"))
	return unicode.IsSpace(last)
}

// atRisk reports whether a spreadsheet might run text as a formula, or take it for a number or a date.
func atRisk(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	switch {
	case text == "" || text == "0":
		return false
	case allDigits(text):
		return first == '0' || len(text) > maxPlainDigits
	}
	startsSafely := unicode.IsLetter(first) || first == '{'
	return !startsSafely || endsBlank(text) || wordLikeValue.MatchString(text)
}

// protect puts an apostrophe before text that is at risk. It puts another after trailing white space, which trimming
// would lose.
func protect(text string) string {
	if endsBlank(text) {
		return "'" + text + "'"
	}
	if atRisk(text) {
		return "'" + text
	}
	return text
}

// unprotect undoes protect. An apostrophe that protect would not have put there is part of the text.
func unprotect(cell string) (string, error) {
	text, marked := strings.CutPrefix(cell, "'")
	if marked && endsBlank(text) {
		return strings.TrimSuffix(text, "'"), nil
	}
	if marked && atRisk(text) {
		return text, nil
	}
	if rounded.MatchString(cell) || errorValue.MatchString(cell) {
		return "", fmt.Errorf("%s is what a spreadsheet has left of it: fill the column again, formatted as text", cell)
	}
	return cell, nil
}

// escapedPrefix begins a cell whose text is written as a JSON string. protect never puts an apostrophe before text that
// begins like this and ends in a quote.
const escapedPrefix = `'json:`

// emptyText is a cell that says outright that a text is empty.
const emptyText = escapedPrefix + `""`

// isFragile reports whether a character may not survive in a cell. A CSV reader turns CR LF into LF, and spreadsheets
// drop other control characters.
func isFragile(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }

// isLabel reports whether text could make its row pass for a header or for a row of sums.
func isLabel(text string) bool { return strings.EqualFold(text, "key") || totalLabel.MatchString(text) }

// protectText is like protect, for the keys and fields of the world's tables, which may have any character.
func protectText(text string) string {
	switch {
	case strings.ContainsFunc(text, isFragile):
		return string(jsonscan.AppendText([]byte(escapedPrefix), text))
	case isLabel(text):
		return "'" + text
	}
	return protect(text)
}

// unprotectText undoes protectText.
func unprotectText(cell string) (string, error) {
	if escaped, ok := strings.CutPrefix(cell, escapedPrefix); ok && strings.HasSuffix(escaped, `"`) {
		s := jsonscan.New(escaped)
		text := s.Text()
		s.End()
		return text, s.Err()
	}
	if text, marked := strings.CutPrefix(cell, "'"); marked && isLabel(text) {
		return text, nil
	}
	return unprotect(cell)
}
