package goods

import (
	"fmt"
	"maps"
	"slices"

	"github.com/worlddb/worldd"
)

// CheckItems returns an error that names the first of the kinds that a manifest lacks.
func CheckItems(m worldd.Manifest, kinds ...string) error {
	if i := slices.IndexFunc(kinds, func(kind string) bool { return !m.HasItem(kind) }); i >= 0 {
		return fmt.Errorf("[items] has no %q", kinds[i])
	}
	return nil
}

// CheckCurrencies is CheckItems for currencies.
func CheckCurrencies(m worldd.Manifest, names ...string) error {
	if i := slices.IndexFunc(names, func(name string) bool { return !m.HasCurrency(name) }); i >= 0 {
		return fmt.Errorf("[currencies] has no %q", names[i])
	}
	return nil
}

// Names returns those of the amounts, in order.
func (a Amounts) Names() []string { return slices.Sorted(maps.Keys(a)) }

// CheckEach tests the tables of the section [game.section] in order, and names the first that fails.
func CheckEach[T any](section string, all map[string]T, check func(name string, value T) error) error {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if err := check(name, all[name]); err != nil {
			return fmt.Errorf("[game.%s]: %s: %w", section, name, err)
		}
	}
	return nil
}

// CheckObjects tests the maps' objects of a class, and names the first that fails.
func CheckObjects(m worldd.Manifest, class string, check func(template string, o worldd.MapObject) error) error {
	for template, o := range m.Objects(class) {
		if err := check(template, o); err != nil && template == "" {
			return fmt.Errorf("the open world's map: the %s with the id %d: %w", class, o.ID, err)
		} else if err != nil {
			return fmt.Errorf("the map of %s: the %s with the id %d: %w", template, class, o.ID, err)
		}
	}
	return nil
}
