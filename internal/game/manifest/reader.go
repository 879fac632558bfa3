package manifest

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// maxErrors keeps the errors of a wrong file from filling the screen.
const maxErrors = 10

// reader holds the state of reading one manifest. Its methods record errors in errs and carry on. A key is the path to
// a TOML value, such as {"zones", "town", "min"}, and tells an error which line to name.
type reader struct {
	open    Open
	sources []source
	errs    []error
}

// fail records an error about the value at key.
func (r *reader) fail(key []string, format string, args ...any) {
	if len(r.errs) >= maxErrors {
		return
	}
	file, line := r.locate(key)
	message := fmt.Sprintf(format, args...)
	r.errs = append(r.errs, fmt.Errorf("%s:%d: %q: %s", file, line, strings.Join(key, "."), message))
}

// table returns value as a table. If any known keys are given, every other key in the table is an error.
func (r *reader) table(key []string, value any, known ...string) map[string]any {
	table, isTable := value.(map[string]any)
	if !isTable && value != nil {
		r.fail(key, "it must be a table, as in [%s]", strings.Join(key, "."))
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		if len(known) > 0 && !slices.Contains(known, name) {
			r.fail(append(slices.Clone(key), name), "unknown key; here there can be: %s", strings.Join(known, ", "))
		}
	}
	return table
}

// number returns value as an integer of at least minimum, or fallback if the value is missing.
func (r *reader) number(key []string, value any, minimum, fallback int64) int64 {
	if value == nil {
		return fallback
	}
	n, isInteger := value.(int64)
	if !isInteger || n < minimum {
		r.fail(key, "it must be a whole number, %d or more, without quotes", minimum)
	}
	return n
}

// id validates a name, and returns its normalised form.
func (r *reader) id(key []string, name string) string {
	id, err := world.CleanID(name)
	if err != nil {
		r.fail(key, "%v", err)
	}
	return id
}

// point returns value, which is [x, z] in metres, as a vector.
func (r *reader) point(key []string, value any) space.Vec {
	list, _ := value.([]any)
	var coords []space.Length
	for _, element := range list {
		metres, isNumber := asFloat(element)
		mm := math.Round(metres * float64(space.Metre))
		if isNumber && math.Abs(mm) <= float64(world.MaxZoneCoordinate) {
			coords = append(coords, space.Length(mm))
		}
	}
	if len(list) != 2 || len(coords) != 2 {
		r.fail(key, "it must be [x, z] in metres, as in [0, 500], each within %d either way",
			world.MaxZoneCoordinate/space.Metre)
		return space.Vec{}
	}
	return space.Vec{X: coords[0], Z: coords[1]}
}

// asFloat converts a TOML integer or float.
func asFloat(value any) (_ float64, isNumber bool) {
	if integer, isInteger := value.(int64); isInteger {
		return float64(integer), true
	}
	number, isFloat := value.(float64)
	return number, isFloat
}
