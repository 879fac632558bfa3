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
	negative   = regexp.MustCompile(`^(?:[-−](\d.*)|\((\d.*)\))$`)
	scientific = regexp.MustCompile(`^\d+([.,]\d+)?[eE][-+]?\d+$`)
	// wholeNumber matches digits that are ungrouped, grouped in threes by "_", or grouped as in India.
	wholeNumber = regexp.MustCompile(`^(\d+|[1-9]\d{0,2}(_\d{3})+|[1-9]\d?(_\d\d)+_\d{3})$`)
)

// parseAmount reads a whole number as a spreadsheet may have formatted it. If thousands is "", it accepts either ","
// or "." as the thousands separator, unless the two readings differ.
func parseAmount(cell, thousands string) (int64, error) {
	text := strings.TrimPrefix(cell, "'")
	if strings.IndexAny(text, "-(−") == 0 {
		return 0, fmt.Errorf("%.40s is negative, and an import only adds", text)
	}
	return parseInteger(cell, thousands)
}

// parseInteger is like parseAmount, but also reads a negative number, which has a minus sign or is in brackets.
func parseInteger(cell, thousands string) (int64, error) {
	text := strings.TrimPrefix(cell, "'")
	sign := ""
	if m := negative.FindStringSubmatch(text); m != nil {
		sign = "-"
		text = m[1] + m[2]
	} else {
		text = strings.TrimPrefix(text, "+")
	}
	if !allDigits(text) {
		var err error
		text, err = unformat(text, thousands)
		if err != nil {
			return 0, err
		}
		if !allDigits(text) {
			return 0, fmt.Errorf("%.40s is not a whole number: give it in the smallest unit", cell)
		}
	}
	n, err := strconv.ParseInt(sign+text, 10, 64)
	switch {
	case err != nil && sign == "":
		return 0, fmt.Errorf("%.40s is above 2^63-1", text)
	case err != nil:
		return 0, fmt.Errorf("-%.40s is below -2^63", text)
	}
	return n, nil
}

// unformat rewrites a formatted number as plain digits, which may have a fraction.
func unformat(text, thousands string) (string, error) {
	withCommas, commasFit := plainDigits(text, ",", ".")
	withPoints, pointsFit := plainDigits(text, ".", ",")
	commasFit = commasFit && thousands != "."
	pointsFit = pointsFit && thousands != ","
	switch {
	case text == "":
		return "", errors.New("it is empty")
	case scientific.MatchString(text):
		return "", fmt.Errorf("%.40s may have lost digits: fill the column again, formatted as text", text)
	case !commasFit && !pointsFit:
		return "", fmt.Errorf("%.40q is not a number", text)
	case commasFit && pointsFit && withCommas != withPoints:
		mark := text[strings.IndexAny(text, ",.")]
		return "", fmt.Errorf("%s is ambiguous: give --thousands %c if that mark groups thousands", text, mark)
	case commasFit:
		return withCommas, nil
	}
	return withPoints, nil
}

// plainDigits rewrites a number without grouping and without trailing zeros in its fraction. It reports whether text
// is a valid number with these separators.
func plainDigits(text, thousands, decimal string) (string, bool) {
	whole, fraction, hasFraction := strings.Cut(text, decimal)
	grouped := strings.Map(func(r rune) rune {
		isAlwaysGrouping := unicode.IsSpace(r) || r == '\'' || r == '’'
		if isAlwaysGrouping || r == rune(thousands[0]) {
			return '_'
		}
		return r
	}, whole)
	if (hasFraction && !allDigits(fraction)) || !wholeNumber.MatchString(grouped) {
		return "", false
	}
	digits := strings.ReplaceAll(grouped, "_", "")
	fraction = strings.TrimRight(fraction, "0")
	if fraction != "" {
		digits += "." + fraction
	}
	return digits, true
}
