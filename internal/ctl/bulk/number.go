package bulk

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var (
	scientific  = regexp.MustCompile(`^\d+([.,]\d+)?[eE][-+]?\d+$`)
	wholeNumber = regexp.MustCompile(`^(\d+|[1-9]\d{0,2}(_\d{3})+|[1-9]\d?(_\d\d)+_\d{3})$`) // the last as in India
)

// parseAmount reads a whole number. With thousands "", it takes either convention, unless they differ about it.
func parseAmount(cell, thousands string) (int64, error) {
	text := strings.TrimPrefix(strings.TrimPrefix(cell, "'"), "+")
	if !allDigits(text) {
		comma, commaFits := plainDigits(text, ",", ".")
		point, pointFits := plainDigits(text, ".", ",")
		commaFits = commaFits && thousands != "."
		pointFits = pointFits && thousands != ","
		switch {
		case text == "":
			return 0, errors.New("it is empty")
		case scientific.MatchString(text):
			return 0, fmt.Errorf("%.40s may have lost digits: fill the column again, formatted as text", text)
		case strings.IndexAny(text, "-(−") == 0:
			return 0, fmt.Errorf("%.40s is negative, and an import only adds", text)
		case !commaFits && !pointFits:
			return 0, fmt.Errorf("%.40q is not a number", text)
		case commaFits && pointFits && comma != point:
			return 0, fmt.Errorf("%s is ambiguous: give --thousands %c if that mark groups thousands", text, text[strings.IndexAny(text, ",.")])
		case commaFits:
			text = comma
		default:
			text = point
		}
		if !allDigits(text) {
			return 0, fmt.Errorf("%.40s is not a whole number: give it in the smallest unit", cell)
		}
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%.40s is above 2^63-1", text)
	}
	return n, nil
}

// plainDigits writes a number with no grouping and no zeros after its point, if it fits these marks.
func plainDigits(text, thousands, decimal string) (string, bool) {
	whole, fraction, cut := strings.Cut(text, decimal)
	grouped := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '\'' || r == '’' || r == rune(thousands[0]) {
			return '_'
		}
		return r
	}, whole)
	if cut && !allDigits(fraction) || !wholeNumber.MatchString(grouped) {
		return "", false
	}
	digits := strings.ReplaceAll(grouped, "_", "")
	fraction = strings.TrimRight(fraction, "0")
	if fraction != "" {
		digits += "." + fraction
	}
	return digits, true
}
