package bulk

import (
	"fmt"
	"strings"

	"github.com/worlddb/worldd/world"
	"golang.org/x/text/unicode/norm"
)

// assets indexes the catalog's currencies, or its kinds of item.
type assets struct {
	what    string // "currency" or "kind of item", for messages
	byName  map[string]world.Asset
	byLower map[string]string
}

func indexAssets(what string, list []world.Asset) assets {
	as := assets{what: what, byName: map[string]world.Asset{}, byLower: map[string]string{}}
	for _, a := range list {
		as.byName[a.Name] = a
		as.byLower[strings.ToLower(a.Name)] = a.Name
	}
	return as
}

// find returns a name as the catalog writes it, or an error that says how to correct it.
func (as assets) find(name string) (string, error) {
	if a, known := as.byName[norm.NFC.String(name)]; known {
		return a.Name, nil
	}
	if name == "" {
		return "", fmt.Errorf("the %s is missing", as.what)
	}
	if near, known := as.byLower[strings.ToLower(name)]; known {
		return "", fmt.Errorf("there is no %s %q: write it as %q", as.what, name, near)
	}
	return "", fmt.Errorf("there is no %s %.40q: correct it, or add it to the manifest", as.what, name)
}
