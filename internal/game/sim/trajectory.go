package sim

import "github.com/worlddb/worldd/space"

const (
	// fractionBits is the number of bits below the millimetre in a trajectory's fixed-point numbers.
	fractionBits = 32
	// exactMillis is how long a trajectory stays exact. Until then, the error from rounding its slope is less than a
	// thousandth of a millimetre, which is the finest step that a velocity can produce.
	exactMillis = (1 << fractionBits) / millisPerSecond
)

// Trajectory is a motion in a form that is quick to evaluate. While the motion is a straight line at a constant speed,
// finding a position takes no division.
type Trajectory struct {
	x, y, z     line
	untilMillis int64 // the last time at which the lines are valid
}

// line gives one coordinate as base + slope*time, in fixed point. The terms may overflow, but their sum is right.
type line struct{ base, slope int64 }

// NewTrajectory returns the trajectory of a motion.
func NewTrajectory(m *space.Motion) Trajectory {
	if m.RampMillis > 0 {
		return Trajectory{untilMillis: -1} // an accelerating motion is never a line
	}

	validMillis := min(
		exactMillis,
		millisInBounds(m.Position.X, m.Velocity.X),
		millisInBounds(m.Position.Y, m.Velocity.Y),
		millisInBounds(m.Position.Z, m.Velocity.Z),
	)
	if m.ForMillis > 0 {
		validMillis = min(validMillis, int64(m.ForMillis))
	}
	return Trajectory{
		x:           newLine(m.Position.X, m.Velocity.X, m.StartMillis),
		y:           newLine(m.Position.Y, m.Velocity.Y, m.StartMillis),
		z:           newLine(m.Position.Z, m.Velocity.Z, m.StartMillis),
		untilMillis: m.StartMillis + validMillis,
	}
}

// millisInBounds returns how long a coordinate is sure to stay within space.MaxCoordinate.
func millisInBounds(position, velocity space.Length) int64 {
	start := int64(position)
	room := int64(space.MaxCoordinate) - max(start, -start)
	speed := int64(max(velocity, -velocity))
	return room * millisPerSecond / max(speed, 1)
}

func newLine(position, velocity space.Length, startMillis int64) line {
	speed := int64(max(velocity, -velocity))
	base := int64(position) << fractionBits
	slope := (speed<<fractionBits + millisPerSecond - 1) / millisPerSecond // rounded up
	if velocity < 0 {
		base += 1<<fractionBits - 1 // so that the shift in line.at rounds toward the start, as Motion.At does
		slope = -slope
	}
	return line{base: base - slope*startMillis, slope: slope}
}

func (l line) at(nowMillis int64) space.Length {
	return space.Length((l.base + l.slope*nowMillis) >> fractionBits)
}

// Step sets dst[i] to the position of trajectories[i] at a time. For a trajectory that is not a straight line at that
// time, it takes the position from exact(i).
func Step(dst []space.Vec, trajectories []Trajectory, nowMillis int64, exact func(i int) space.Vec) {
	dst = dst[:len(trajectories)]
	for i := range trajectories {
		if t := &trajectories[i]; nowMillis <= t.untilMillis {
			dst[i] = space.Vec{X: t.x.at(nowMillis), Y: t.y.at(nowMillis), Z: t.z.at(nowMillis)}
		} else {
			dst[i] = exact(i)
		}
	}
}
