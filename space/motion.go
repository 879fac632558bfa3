package space

// MaxRampMillis bounds how long a motion accelerates.
const MaxRampMillis = 60_000

// Motion describes a movement, and gives its position at any time. So an entity that keeps to its motion needs no
// updates. Times are milliseconds of the game's clock.
type Motion struct {
	// Position, Velocity and Acceleration are the values at StartMillis.
	Position, Velocity, Acceleration Vec
	// RampMillis is how long the acceleration lasts, up to [MaxRampMillis]. After that the velocity is constant.
	RampMillis int32
	// ForMillis is how long the movement lasts before it stands still. Zero means for ever.
	ForMillis int32
	// StartMillis is when the motion begins.
	StartMillis int64
}

// At returns the position at a time, which must not be before StartMillis. Each coordinate stops at [MaxCoordinate].
func (m *Motion) At(nowMillis int64) Vec {
	elapsed := nowMillis - m.StartMillis
	if m.ForMillis > 0 {
		elapsed = min(elapsed, int64(m.ForMillis))
	}
	ramp := min(elapsed, int64(m.RampMillis))
	axis := func(position, velocity, acceleration Length) Length {
		// The velocity gained counts in full after the ramp, and by half during it.
		gained := int64(acceleration) * ramp / 1000
		return clamp(int64(position) + (int64(velocity)*elapsed+gained*(elapsed-ramp)+gained*ramp/2)/1000)
	}
	return Vec{
		X: axis(m.Position.X, m.Velocity.X, m.Acceleration.X),
		Y: axis(m.Position.Y, m.Velocity.Y, m.Acceleration.Y),
		Z: axis(m.Position.Z, m.Velocity.Z, m.Acceleration.Z),
	}
}

// Ended reports whether the motion stands still from the given time on.
func (m *Motion) Ended(nowMillis int64) bool {
	if m.ForMillis > 0 && nowMillis-m.StartMillis >= int64(m.ForMillis) {
		return true
	}
	return nowMillis-m.StartMillis >= int64(m.RampMillis) && m.Cruise() == Vec{}
}

// Cruise returns the constant velocity that the motion has once its acceleration has ended.
func (m *Motion) Cruise() Vec { return m.Velocity.Add(m.Acceleration.Scale(int64(m.RampMillis), 1000)) }

// From returns the rest of the motion from a later time on, as a motion that starts at that time.
func (m *Motion) From(nowMillis int64) Motion {
	next := Motion{Position: m.At(nowMillis), StartMillis: nowMillis}
	if m.Ended(nowMillis) {
		return next
	}
	elapsed := nowMillis - m.StartMillis
	next.RampMillis = m.RampMillis - int32(min(elapsed, int64(m.RampMillis)))
	// Work back from the final velocity. Otherwise rounding could leave a motion creeping that should come to rest.
	next.Velocity = m.Cruise().Sub(m.Acceleration.Scale(int64(next.RampMillis), 1000))
	if next.RampMillis > 0 {
		next.Acceleration = m.Acceleration
	}
	if m.ForMillis > 0 {
		next.ForMillis = m.ForMillis - int32(elapsed)
	}
	return next
}
