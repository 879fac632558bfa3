package revert

// An earlier revert and the changes that it undid cancel out, so a parcel that is traced back through both should end
// with the party that it began with. Where stacks were mixed, the tracer may mistake one potion for another, and two
// parcels then end in each other's place. This file finds such misplaced parcels and exchanges them.

// families groups the stacks that have exchanged goods. It is a union-find forest, which maps a stack to its parent.
type families map[int64]int64

// of returns the stack that represents a stack's family. It shortens the path on the way.
func (f families) of(stack int64) int64 {
	for f[stack] != 0 {
		if grandparent := f[f[stack]]; grandparent != 0 {
			f[stack] = grandparent
		}
		stack = f[stack]
	}
	return stack
}

func (t *tracer) families() families {
	f := families{}
	for _, m := range t.trail {
		from := f.of(m.source())
		to := f.of(m.to)
		if from != 0 && from != to {
			f[to] = from
		}
	}
	return f
}

func (t *tracer) isMisplaced(p parcel) bool { return t.party(p.after) != t.party(p.before) }

// exchangeMisplaced returns the parcels that the plan must act on. For a claimed parcel that is misplaced, it
// substitutes misplaced parcels of the same family that ended with the party that this one began with.
func (t *tracer) exchangeMisplaced(parcels []parcel) (result []parcel) {
	type place struct {
		family int64
		party  string
	}
	family := t.families()
	misplaced := map[place][]int{}        // indexes into parcels
	unused := make([]int64, len(parcels)) // how much of each parcel can still stand in for another
	for i, p := range parcels {
		unused[i] = p.quantity
		if t.isMisplaced(p) {
			at := place{family.of(p.item), t.party(p.after)}
			misplaced[at] = append(misplaced[at], i)
		}
	}

	// standIn lets as much of parcels[i] as is still unused stand in for p, and takes that quantity off p.
	standIn := func(p *parcel, i int) {
		part := *p
		other := parcels[i]
		part.fate = other.fate
		part.item = other.item
		part.holder = other.holder
		part.quantity = min(p.quantity, unused[i])
		if part.fate == lost {
			part.was = other.was
		}
		p.quantity -= part.quantity
		unused[i] -= part.quantity
		if part.quantity > 0 {
			result = append(result, part)
		}
	}

	for i := range parcels {
		p := &parcels[i]
		at := place{family.of(p.item), t.party(p.before)}
		needsExchange := p.claimed && t.isMisplaced(*p)
		for needsExchange && p.quantity > 0 && len(misplaced[at]) > 0 {
			standIn(p, misplaced[at][0])
			if unused[misplaced[at][0]] == 0 {
				misplaced[at] = misplaced[at][1:]
			}
		}
	}
	for i, p := range parcels {
		if p.claimed || p.was.Item != 0 {
			standIn(&p, i)
			if p.quantity > 0 {
				p.fate = settled
				result = append(result, p)
			}
		}
	}
	return result
}
