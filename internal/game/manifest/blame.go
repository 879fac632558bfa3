package manifest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A game's checks, and those of the stored world, see a catalog and no text. Their messages name what is wrong, as in
// `[game.shop]: sword: "price" is below 0`, and that is enough to find the line.

var (
	namedSection = regexp.MustCompile(`\[((?:game|tables|zones|items|currencies)(?:\.[^\]\s]+)?)\]`)
	namedThing   = regexp.MustCompile(`\bthe (zone|table) "?([^\s":,;]+)`)
	namedPart    = regexp.MustCompile(`\bthe (?:field|index) "?([^\s":,;]+)`)
	namedKey     = regexp.MustCompile(`\bthe manifest has (version)\b|\bthe manifest's (name)\b`)
	// word matches a quoted text, or a run of the characters that a bare key has.
	word = regexp.MustCompile(`"([^"]*)"|[\p{L}\p{N}_-]+`)
)

// Blame puts the file and the line before an error about a manifest that Read has accepted. If the error names no key,
// it puts only the manifest's file there.
func Blame(open Open, file string, cause error) error {
	r := reader{open: open}
	data, err := open(file)
	if err != nil {
		return fmt.Errorf("%s: %w", file, cause)
	}
	doc, err := r.load(file, data)
	key := blamedKey(doc, cause.Error())
	if err != nil || len(key) == 0 {
		return fmt.Errorf("%s: %w", file, cause)
	}
	file, line := r.locate(key)
	return fmt.Errorf("%s:%d: %w", file, line, cause)
}

// blamedKey returns the longest key of a document that a message is about.
func blamedKey(doc map[string]any, message string) (key []string) {
	var named []string
	if match := namedSection.FindStringSubmatch(message); match != nil {
		named = strings.Split(match[1], ".")
		_, message, _ = strings.Cut(message, match[0])
	} else if match := namedThing.FindStringSubmatch(message); match != nil {
		named = []string{match[1] + "s", match[2]}
		if part := namedPart.FindStringSubmatch(message); part != nil {
			message = `"` + part[1] + `"` // a quoted word is looked for at any depth
		}
	} else if match := namedKey.FindStringSubmatch(message); match != nil {
		return []string{match[1] + match[2]}
	}

	var value any = doc
	for _, part := range named {
		table, _ := value.(map[string]any)
		if table[part] == nil {
			return key
		}
		key = append(key, part)
		value = table[part]
	}
	if len(key) == 0 {
		return nil
	}
	return append(key, followWords(value, word.FindAllStringSubmatch(message, -1))...)
}

// followWords goes down from a value by each word that is a key there. A quoted word may also be a key or a text
// further down.
func followWords(value any, words [][]string) (key []string) {
	for _, match := range words {
		table, _ := value.(map[string]any)
		bare, quoted := match[0], match[1]
		switch {
		case table[bare] != nil:
			key = append(key, bare)
			value = table[bare]
		case table[quoted] != nil:
			key = append(key, quoted)
			value = table[quoted]
		case quoted != "":
			if deeper, found := search(value, quoted); found {
				return append(key, deeper...)
			}
		}
	}
	return key
}

// search returns the key, below a value, of the first thing whose name or text is wanted.
func search(value any, wanted string) (key []string, found bool) {
	switch value := value.(type) {
	case string:
		return nil, value == wanted
	case []any:
		for _, element := range value {
			if key, found := search(element, wanted); found {
				return key, true
			}
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if name == wanted {
				return []string{name}, true
			}
			if key, found := search(value[name], wanted); found {
				return append([]string{name}, key...), true
			}
		}
	}
	return nil, false
}
