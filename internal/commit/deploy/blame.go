package deploy

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/worlddb/worldd/internal/game/manifest"
	"github.com/worlddb/worldd/world"
)

// namedType matches the type or the table that an error about stored values is about.
var namedType = regexp.MustCompile(`\bthe (component|timer|table) (\S+?):?\s`)

// blame turns an error about the manifest into a BadError that says where it is. It returns nil for nil.
func (a *attempt) blame(err error) error {
	switch {
	case err == nil:
		return nil
	case a.Files == nil:
		return &BadError{err}
	}
	if match := namedType.FindStringSubmatch(err.Error()); match != nil {
		if file, line := findDeclaration(a.Files, match[1], match[2]); file != "" {
			return &BadError{fmt.Errorf("%s:%d: %w", file, line, err)}
		}
	}
	return &BadError{manifest.Blame(manifest.FromFiles(a.Files), a.Files.Manifest, err)}
}

// findDeclaration returns where a script declares a component, a timer or a table. The file is empty if none does so
// by a literal name.
func findDeclaration(files *world.Files, what, name string) (file string, line int) {
	declaration := regexp.MustCompile(`\b(?i:(?:world)?` + what + `)\(\s*["']` + regexp.QuoteMeta(name) + `["']`)
	for _, file := range slices.Sorted(maps.Keys(files.Data)) {
		text := files.Data[file]
		if at := declaration.FindIndex(text); at != nil {
			return file, 1 + bytes.Count(text[:at[0]], []byte("\n"))
		}
	}
	return "", 0
}
