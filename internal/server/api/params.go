package api

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/worlddb/worldd/world"
	"golang.org/x/text/unicode/norm"
)

// checkQuery refuses a query that is malformed, has a parameter that is not known, or repeats one that takes no list.
func checkQuery(r *http.Request, known []string) error {
	if r.URL.RawQuery == "" {
		return nil
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return invalid("the query: %v", err)
	}
	for name, values := range query {
		if !slices.Contains(known, name) {
			return invalid("unknown parameter %.60q; this route takes [%s]", name, strings.Join(known, " "))
		}
		takesList := name == "container" || name == "docs"
		if len(values) > 1 && !takesList {
			return invalid("the parameter %q is given twice", name)
		}
	}
	return nil
}

// boolParam returns a query parameter that is true or false. An absent parameter is false.
func boolParam(query url.Values, name string) (bool, error) {
	if !query.Has(name) {
		return false, nil
	}
	value, err := strconv.ParseBool(query.Get(name))
	if err != nil {
		return false, invalid("%s must be true or false, not %.20q", name, query.Get(name))
	}
	return value, nil
}

// numberParam returns a query parameter that is a whole number from least to most, or fallback if it is absent.
func numberParam(query url.Values, name string, least, most, fallback uint64) (uint64, error) {
	if !query.Has(name) {
		return fallback, nil
	}
	return parseNumber(name, query.Get(name), least, most)
}

// namesParam returns the names in a query parameter that is repeated, or has names between commas. A name can itself
// contain a comma, so each whole value counts as a name too.
func namesParam(query url.Values, param string) (names []string) {
	for _, value := range query[param] {
		value = norm.NFC.String(value)
		names = append(names, value)
		names = append(names, strings.Split(value, ",")...)
	}
	return names
}

// parseNumber parses a whole number from least to most. label names the value in the error.
func parseNumber(label, text string, least, most uint64) (uint64, error) {
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil || n < least || n > most {
		return 0, invalid("%s must be a whole number from %d to %d, not %.30q", label, least, most, text)
	}
	return n, nil
}

// parseTime parses a time in the form of RFC 3339. label names the value in the error.
func parseTime(label, text string) (time.Time, error) {
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return at, invalid("%s must be a time with its zone, as in 2027-01-05T14:30:00Z, not %.40q; in a query, + is %%2B",
			label, text)
	}
	return at, nil
}

// checkKey checks a once key or a row's key that is in a path. Unlike an id, it is not normalised. label names the
// value in the error.
func checkKey(label, key string) error {
	if key == "" || len(key) > world.MaxKeyBytes {
		return invalid("%s must have 1 to %d bytes, and has %d", label, world.MaxKeyBytes, len(key))
	}
	if !utf8.ValidString(key) || strings.Contains(key, "\x00") {
		return invalid("%s must be UTF-8 without NUL", label)
	}
	return nil
}

// cleanID checks and normalises an id. label names the value in the error.
func cleanID(label, id string) (string, error) {
	id, err := world.CleanID(id)
	if err != nil {
		return "", invalid("%s: %v", label, err)
	}
	return id, nil
}
