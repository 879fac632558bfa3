package sim

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/worlddb/worldd/internal/game/shape"
	"github.com/worlddb/worldd/world"
)

// MaxComponents is the most component types that a game can declare.
const MaxComponents = 256

// The values of world.Type.Of, which says what a type is used for.
const (
	OfComponent = "component"
	OfTimer     = "timer"
	OfNotice    = "notice"
)

// Cosmetic is the audience of a notice that may be dropped under load.
const Cosmetic = "cosmetic"

// DeclaredType is a Go type that the running game has declared for a component, a timer's arguments or a notice. The
// world may also hold values of older stored types with the same name.
type DeclaredType struct {
	world.Type
	// Fire is the handler, if the type is a timer's.
	Fire Handler
	// HasNoOwner is set for a timer that nobody owns, whichever handler sets it.
	HasNoOwner bool

	rules    *Rules
	goType   reflect.Type
	shape    *shape.Shape
	upgrades map[int]upgrade // by the version that they read
	index    int             // the type's index in Rules.types
	bit      int             // a component's bit in a componentSet
}

// upgrade converts values of an earlier version of a type to the current version.
type upgrade struct {
	goType reflect.Type // the Go type of the earlier version
	shape  *shape.Shape
	apply  func(old, into unsafe.Pointer)
}

// storedType describes how some of the world's values are encoded. An earlier release of the game may have stored it.
type storedType struct {
	version int
	shape   *shape.Shape
}

func mustShapeOf(of, name string, goType reflect.Type) *shape.Shape {
	s, err := shape.Of(goType)
	if err != nil {
		Misdeclared("the %s %q: %v", of, name, err)
	}
	return s
}

// AddType declares the type of a component, a timer or a notice. The argument of says which.
func (r *Rules) AddType(of, name, audience string, goType reflect.Type) *DeclaredType {
	r.reserveName(of, name)
	goShape := mustShapeOf(of, name, goType)
	shapeJSON, _ := json.Marshal(goShape) // cannot fail: a shape has only strings and numbers
	declared := &DeclaredType{
		Type:     world.Type{Name: name, Of: of, Version: 1, Audience: audience, Shape: shapeJSON},
		rules:    r,
		goType:   goType,
		shape:    goShape,
		upgrades: map[int]upgrade{},
		index:    len(r.types),
		bit:      r.numComponents,
	}

	r.types = append(r.types, declared)
	switch of {
	case OfComponent:
		r.components[name] = declared
		r.numComponents++
		if declared.bit == MaxComponents {
			Misdeclared("a game has at most %d components", MaxComponents)
		}
	case OfTimer:
		r.timers = append(r.timers, declared)
	}
	return declared
}

// Types returns the declared types of components, timers and notices. Nothing more can be declared afterwards.
func (r *Rules) Types() []*DeclaredType {
	r.inUse.Store(true)
	return slices.DeleteFunc(slices.Clone(r.types), r.isDormant)
}

// GoType returns the type that the values have in memory.
func (d *DeclaredType) GoType() reflect.Type { return d.goType }

// CurrentShape returns the shape in which the running game stores the type's values.
func (d *DeclaredType) CurrentShape() *shape.Shape { return d.shape }

// AddUpgrade declares how to convert values of version from, whose Go type is old. It raises the type's own version
// above from.
func (d *DeclaredType) AddUpgrade(from int, old reflect.Type, apply func(old, into unsafe.Pointer)) {
	d.rules.CheckNotInUse()
	if _, duplicate := d.upgrades[from]; duplicate || from < 1 {
		Misdeclared("the %s %q: versions begin at 1, and each has one upgrade", d.Of, d.Name)
	}
	d.upgrades[from] = upgrade{goType: old, shape: mustShapeOf(d.Of, d.Name, old), apply: apply}
	d.Version = max(d.Version, from+1)
}

// Matches reports whether a stored type has the same version, audience and shape as d. It does not compare their names.
func (d *DeclaredType) Matches(stored world.Type) bool {
	return d.Version == stored.Version && d.Audience == stored.Audience && slices.Equal(d.Shape, stored.Shape)
}

// store adds the type to the world, and returns its type id.
func (d *DeclaredType) store(t *world.Txn) (int64, error) {
	text, _ := json.Marshal(d.Type) // cannot fail: its shape is valid JSON
	return t.Declare(string(text))
}

// readTypes returns the world's types, indexed by type id, and the id of each declared type, or 0 if the world does not
// have it yet. It returns an error if the game cannot read what an earlier release has stored.
func (r *Rules) readTypes(w *world.World) (stored []storedType, ids []int64, err error) {
	stored = make([]storedType, 1) // type ids begin at 1
	ids = make([]int64, len(r.types))
	for id := int64(1); ; id++ {
		row, found := w.Type(id)
		if !found {
			return stored, ids, err
		}
		parsed, parseErr := shape.Parse(row.Shape)
		if parseErr != nil {
			return nil, nil, fmt.Errorf("read the stored %s %s: %w", row.Of, row.Name, parseErr)
		}
		stored = append(stored, storedType{version: row.Version, shape: parsed})

		for _, declared := range r.types {
			if declared.Of != row.Of || declared.Name != row.Name {
				continue
			}
			if declared.Matches(row) {
				ids[declared.index] = id
			}
			if !r.isDormant(declared) {
				err = errors.Join(err, declared.checkCanRead(stored[id]))
			}
		}
	}
}

// checkCanRead returns an error if values of a stored type can neither be read as d nor upgraded to it. It accepts any
// notice. It also accepts a later version than d's, since only a handler that meets such a value fails.
func (d *DeclaredType) checkCanRead(stored storedType) error {
	if d.Of == OfNotice || stored.version > d.Version {
		return nil
	}

	if stored.version == d.Version {
		err := d.shape.CheckCanRead(stored.shape)
		if err == nil {
			return nil
		}
		if d.Of == OfTimer {
			return fmt.Errorf("the arguments of the timer %s do not fit those that are stored: %w; "+
				"give the field or the timer a new name", d.Name, err)
		}
		return fmt.Errorf("the component %s does not fit what is stored: %w; declare an upgrade from version %d",
			d.Name, err, stored.version)
	}

	up, found := d.upgrades[stored.version]
	if !found {
		return fmt.Errorf("the component %s was stored at version %d, and the game has no upgrade from that",
			d.Name, stored.version)
	}
	if err := up.shape.CheckCanRead(stored.shape); err != nil {
		return fmt.Errorf("the upgrade of the component %s from version %d does not fit what is stored: %w",
			d.Name, stored.version, err)
	}
	return nil
}

// CheckKeepsFields returns an error if a component has a field with the running catalog, and lacks it with the next.
// Setting a value would then lose what that field holds.
func (r *Rules) CheckKeepsFields(running, next world.Catalog) error {
	nextRules := r.activeIn(next)
	for _, before := range r.activeIn(running).Types() {
		after := nextRules.FindType(OfComponent, before.Name)
		if before.Of != OfComponent || after == nil || after.Version != before.Version {
			continue
		}
		if field := after.shape.DroppedField(before.shape); field != "" {
			return fmt.Errorf("the component %s would lose its field %s", before.Name, field)
		}
	}
	return nil
}
