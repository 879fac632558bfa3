package interest

import "github.com/worlddb/worldd/space"

// The scene records in which regions anything has happened, so that a player in a quiet area costs a frame almost
// nothing. Regions that share a hash cause only needless updates.
const (
	// regionBits makes a region about 66 m wide, so a view has to check no more than nine.
	regionBits     = 16
	regionHashBits = 14
)

// region returns the entry of regionActiveIn for a region of the place that has a salt.
func (s *Scene) region(salt uint32, x, z space.Length) *uint32 {
	hash := uint32(x)*0x9e3779b1 + uint32(z)*0x85ebca77 + salt*0xc2b2ae3d
	return &s.regionActiveIn[hash>>(32-regionHashBits)]
}

// markActive records that something has happened in this frame where an entity is.
func (s *Scene) markActive(i entityIndex) {
	s.activeIn = s.frame
	*s.region(s.salts[i], s.positions[i].X>>regionBits, s.positions[i].Z>>regionBits) = s.frame
}

// HasActivityNear reports whether anything may have happened within a view's sight in this frame.
func (s *Scene) HasActivityNear(v *View) bool {
	if len(s.editedChunks) > 0 && v.ground.isAffectedBy(s.editedChunks) {
		return true
	}
	if s.activeIn != s.frame {
		return false
	}
	const reach = LeaveDistance + jumpDistance
	salt := s.salts[v.self]
	here := s.positions[v.self]
	for z := (here.Z - reach) >> regionBits; z <= (here.Z+reach)>>regionBits; z++ {
		for x := (here.X - reach) >> regionBits; x <= (here.X+reach)>>regionBits; x++ {
			if *s.region(salt, x, z) == s.frame {
				return true
			}
		}
	}
	return false
}
