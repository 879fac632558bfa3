package publish

import (
	"slices"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// Change says what a deployment means for the components that have been published so far.
type Change struct {
	// Names has the name of each component of the old schema. Indexes has its index in the new schema, or -1 if its
	// declaration is different or gone.
	Names   []string
	Indexes []int
	// MovesIndexes says that some component has not kept its index.
	MovesIndexes bool
	// ChangesValues says that some stored value may now be sent differently, or to another audience.
	ChangesValues bool
}

// ChangeFrom compares p with the publisher that it replaces.
func (p *Publisher) ChangeFrom(w *world.World, old *Publisher) (change Change) {
	kinds := visibleKinds(p.rules, sim.OfComponent)
	for i, was := range visibleKinds(old.rules, sim.OfComponent) {
		isSame := func(kind *sim.DeclaredType) bool { return kind.Name == was.Name && kind.Matches(was.Type) }
		index := slices.IndexFunc(kinds, isSame)
		change.Names = append(change.Names, was.Name)
		change.Indexes = append(change.Indexes, index)
		change.MovesIndexes = change.MovesIndexes || index != i
	}

	// The old publisher knows every type of which it has met a value.
	for id := int64(1); id < int64(len(old.types)); id++ {
		stored, _ := w.Type(id)
		if stored.Of != sim.OfComponent {
			continue
		}
		before := old.types[id]
		after := p.Type(w, id)
		isRedeclared := before.Audience != ForNobody && change.Indexes[before.Index] < 0
		// The code of a script's upgrade can change while its declaration does not.
		hasNewUpgrade := after.kind != nil && after.kind != before.kind && stored.Version < after.kind.Version
		if before.Audience != after.Audience || isRedeclared || hasNewUpgrade {
			change.ChangesValues = true
		}
	}
	return change
}
