package api

import (
	"cmp"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
)

// parseObject parses a body that is one JSON object, and calls readField to read the value of each field. A field that
// is not known, or is repeated, is an error. An empty body counts as {}, and a field that is null counts as absent.
func parseObject(body string, known []string, readField func(scan *jsonscan.Scanner, name string)) error {
	scan := jsonscan.New(cmp.Or(strings.TrimSpace(body), "{}"))
	seen := map[string]bool{}
	scan.Object(func(name string) {
		switch {
		case !slices.Contains(known, name):
			scan.Fail(jsonscan.Unknown(name))
		case seen[name]:
			scan.Fail(jsonscan.Repeated(name))
		case !scan.Null():
			readField(&scan, name)
		}
		seen[name] = true
	})
	scan.End()
	return scan.Err()
}

// parseOptionalText parses a body that has at most the one named field, whose value is a string.
func parseOptionalText(body, field string) (string, error) {
	var text string
	err := parseObject(body, []string{field}, func(scan *jsonscan.Scanner, name string) {
		text = scan.Text()
		scan.Blame(name)
	})
	if err != nil {
		return "", malformed(err)
	}
	return text, nil
}

// parseRequiredText is parseOptionalText for a field that must be there, and not be blank.
func parseRequiredText(body, field string) (string, error) {
	text, err := parseOptionalText(body, field)
	if err != nil {
		return "", err
	}
	if strings.TrimSpace(text) == "" {
		return "", missingField(field)
	}
	return text, nil
}

func missingField(field string) error { return invalid("the field %q is missing or empty", field) }

// parseName parses a body of the form {"name": ID}.
func parseName(body string) (string, error) {
	name, err := parseRequiredText(body, "name")
	if err != nil {
		return "", err
	}
	return cleanID("the name", name)
}
