package sim

import "github.com/worlddb/worldd/space"

const (
	// fraction is the bits of a course's numbers below the millimetre.
	fraction = 32
	// exactMillis is how long the rounding of a slope stays below the thousandth of a millimetre that a velocity can give.
	exactMillis = 1 << fraction / 1000
)

// Course is a motion made ready for stepping. While it is a straight line, a position takes no division.
type Course struct {
	x, y, z     line
	untilMillis int64
}

// line may overflow on the way, and is right in the end.
type line struct{ base, slope int64 }

// NewCourse returns a motion's.
func NewCourse(m *space.Motion) Course {
	if m.RampMillis > 0 {
		return Course{untilMillis: -1}
	}
	span := int64(exactMillis)
	if m.ForMillis > 0 {
		span = min(span, int64(m.ForMillis))
	}
	axis := func(position, velocity space.Length) line {
		p := int64(position)
		speed := int64(max(velocity, -velocity))
		span = min(span, (int64(space.MaxCoordinate)-max(p, -p))*1000/max(speed, 1))
		l := line{p << fraction, (speed<<fraction + 999) / 1000}
		if velocity < 0 { // so that the shift rounds toward the start, as Motion.At does
			l = line{l.base + 1<<fraction - 1, -l.slope}
		}
		l.base -= l.slope * m.StartMillis
		return l
	}
	c := Course{x: axis(m.Position.X, m.Velocity.X), y: axis(m.Position.Y, m.Velocity.Y), z: axis(m.Position.Z, m.Velocity.Z)}
	c.untilMillis = m.StartMillis + span
	return c
}

func (l line) at(nowMillis int64) space.Length {
	return space.Length((l.base + l.slope*nowMillis) >> fraction)
}

// Step sets each of dst to the position of that course, and asks exact for those that are no straight line.
func Step(dst []space.Vec, courses []Course, nowMillis int64, exact func(i int) space.Vec) {
	dst = dst[:len(courses)]
	for i := range courses {
		if c := &courses[i]; nowMillis <= c.untilMillis {
			dst[i] = space.Vec{X: c.x.at(nowMillis), Y: c.y.at(nowMillis), Z: c.z.at(nowMillis)}
		} else {
			dst[i] = exact(i)
		}
	}
}
