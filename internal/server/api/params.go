package api

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/worlddb/worldd/world"
	"golang.org/x/text/unicode/norm"
)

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

func number(name, text string, least, most uint64) (uint64, error) {
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil || n < least || n > most {
		return 0, invalid("%s must be a whole number from %d to %d, not %.30q", name, least, most, text)
	}
	return n, nil
}

func numberParam(query url.Values, name string, least, most, fallback uint64) (uint64, error) {
	if !query.Has(name) {
		return fallback, nil
	}
	return number(name, query.Get(name), least, most)
}

func cleanID(what, id string) (string, error) {
	id, err := world.CleanID(id)
	if err != nil {
		return "", invalid("%s: %v", what, err)
	}
	return id, nil
}

// nameList reads a parameter that is repeated, or has names between commas. Since a
// name can have a comma, the whole value counts as a name too.
func nameList(values []string) (names []string) {
	for _, value := range values {
		value = norm.NFC.String(value)
		names = append(append(names, value), strings.Split(value, ",")...)
	}
	return names
}
