package bulk

import (
	"fmt"
	"strings"

	"github.com/worlddb/worldd/world"
	"golang.org/x/text/unicode/norm"
)

// assets are the currencies, or the kinds of item.
type assets struct {
	what    string
	byName  map[string]world.Asset
	byLower map[string]string
}

func indexAssets(what string, list []world.Asset) assets {
	as := assets{what, map[string]world.Asset{}, map[string]string{}}
	for _, a := range list {
		as.byName[a.Name] = a
		as.byLower[strings.ToLower(a.Name)] = a.Name
	}
	return as
}

// find returns the catalog's spelling of a name.
func (as assets) find(name string) (string, error) {
	if a, known := as.byName[norm.NFC.String(name)]; known {
		return a.Name, nil
	} else if name == "" {
		return "", fmt.Errorf("the %s is missing", as.what)
	} else if near, known := as.byLower[strings.ToLower(name)]; known {
		return "", fmt.Errorf("there is no %s %q: write it as %q", as.what, name, near)
	}
	return "", fmt.Errorf("there is no %s %.40q: correct it, or add it to the manifest", as.what, name)
}
