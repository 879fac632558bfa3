package revert

// An earlier revert and the changes that it undid cancel out, so a parcel that is followed back through both should
// end with the party that it began with. Where stacks were mixed, the tracer may take one potion for another, and
// two parcels then end in each other's place. This finds such parcels, and exchanges them.

// families joins the stacks that have exchanged goods.
type families map[int64]int64

func (f families) of(stack int64) int64 {
	for f[stack] != 0 {
		if above := f[f[stack]]; above != 0 {
			f[stack] = above
		}
		stack = f[stack]
	}
	return stack
}

func (t *tracer) families() families {
	f := families{}
	for _, m := range t.trail {
		if from, to := f.of(max(m.from, -m.from)), f.of(m.to); from != 0 && from != to {
			f[to] = from
		}
	}
	return f
}

func (t *tracer) isAstray(p parcel) bool { return t.party(p.after) != t.party(p.before) }

func (t *tracer) exchangeAstray(parcels []parcel) (mended []parcel) {
	type place struct {
		family int64
		party  string
	}
	// unused is what is left of each parcel to stand in for another.
	family := t.families()
	astray := map[place][]int{}
	unused := make([]int64, len(parcels))
	for i, p := range parcels {
		unused[i] = p.quantity
		if t.isAstray(p) {
			at := place{family.of(p.item), t.party(p.after)}
			astray[at] = append(astray[at], i)
		}
	}
	fill := func(p *parcel, i int) {
		part := *p
		other := parcels[i]
		part.fate = other.fate
		part.item = other.item
		part.holder = other.holder
		part.quantity = min(p.quantity, unused[i])
		if part.fate == lost {
			part.was = other.was
		}
		p.quantity = p.quantity - part.quantity
		unused[i] = unused[i] - part.quantity
		if part.quantity > 0 {
			mended = append(mended, part)
		}
	}
	for i := range parcels {
		p := &parcels[i]
		for at := (place{family.of(p.item), t.party(p.before)}); p.claimed && t.isAstray(*p) && p.quantity > 0 && len(astray[at]) > 0; {
			fill(p, astray[at][0])
			if unused[astray[at][0]] == 0 {
				astray[at] = astray[at][1:]
			}
		}
	}
	for i, p := range parcels {
		if p.claimed || p.was.Item != 0 {
			fill(&p, i)
			if p.quantity > 0 {
				p.fate = settled
				mended = append(mended, p)
			}
		}
	}
	return mended
}
