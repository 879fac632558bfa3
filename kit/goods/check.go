package goods

import (
	"fmt"
	"maps"
	"slices"

	"github.com/worlddb/worldd"
)

// CheckItems returns an error that names the first of the given item kinds that the manifest does not define. Like the
// other Check functions, it is meant for [worldd.Game.Check].
func CheckItems(m worldd.Manifest, kinds ...string) error {
	if i := slices.IndexFunc(kinds, func(kind string) bool { return !m.HasItem(kind) }); i >= 0 {
		return fmt.Errorf("[items] has no %q", kinds[i])
	}
	return nil
}

// CheckCurrencies is like [CheckItems], for currencies.
func CheckCurrencies(m worldd.Manifest, names ...string) error {
	if i := slices.IndexFunc(names, func(name string) bool { return !m.HasCurrency(name) }); i >= 0 {
		return fmt.Errorf("[currencies] has no %q", names[i])
	}
	return nil
}

// CheckEach calls check for each table under [game.SECTION], in order of name. It returns the first error, with the
// section and the table's name added.
func CheckEach[T any](section string, all map[string]T, check func(name string, value T) error) error {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if err := check(name, all[name]); err != nil {
			return fmt.Errorf("[game.%s]: %s: %w", section, name, err)
		}
	}
	return nil
}

// CheckObjects calls check for each object of a class on the manifest's maps. It returns the first error, with the map
// and the object's id added. The template is "" for the open world's map.
func CheckObjects(m worldd.Manifest, class string, check func(template string, o worldd.MapObject) error) error {
	for template, object := range m.Objects(class) {
		err := check(template, object)
		if err == nil {
			continue
		}
		if template == "" {
			return fmt.Errorf("the open world's map: the %s with the id %d: %w", class, object.ID, err)
		}
		return fmt.Errorf("the map of %s: the %s with the id %d: %w", template, class, object.ID, err)
	}
	return nil
}
