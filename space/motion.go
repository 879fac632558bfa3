package space

// MaxRampMillis bounds how long a motion accelerates.
const MaxRampMillis = 60_000

// Motion gives a position at every time, so whoever keeps to it needs no updates.
// Times are milliseconds of the game's clock.
type Motion struct {
	Position, Velocity, Acceleration Vec // at the start
	// RampMillis is how long it accelerates. It keeps the velocity that it has then.
	RampMillis int32
	// ForMillis is how long it moves, before it stands still; 0 for ever.
	ForMillis   int32
	StartMillis int64
}

// At returns the position at a time that is not before the start.
func (m *Motion) At(nowMillis int64) Vec {
	t := nowMillis - m.StartMillis
	if m.ForMillis > 0 {
		t = min(t, int64(m.ForMillis))
	}
	ramp := min(t, int64(m.RampMillis))
	axis := func(p, v, a Length) Length {
		gained := int64(a) * ramp / 1000
		return clamp(int64(p) + (int64(v)*t+gained*(t-ramp)+gained*ramp/2)/1000)
	}
	p := m.Position
	v := m.Velocity
	a := m.Acceleration
	return Vec{axis(p.X, v.X, a.X), axis(p.Y, v.Y, a.Y), axis(p.Z, v.Z, a.Z)}
}

// Ended reports whether the motion stands still from that time on.
func (m *Motion) Ended(nowMillis int64) bool {
	if m.ForMillis > 0 && nowMillis-m.StartMillis >= int64(m.ForMillis) {
		return true
	}
	return nowMillis-m.StartMillis >= int64(m.RampMillis) && m.Cruise() == Vec{}
}

// Cruise returns the velocity after the ramp.
func (m *Motion) Cruise() Vec { return m.Velocity.Add(m.Acceleration.Scale(int64(m.RampMillis), 1000)) }

// From returns the same motion, begun at a later time.
func (m *Motion) From(nowMillis int64) Motion {
	next := Motion{Position: m.At(nowMillis), StartMillis: nowMillis}
	if m.Ended(nowMillis) {
		return next
	}
	t := nowMillis - m.StartMillis
	next.RampMillis = m.RampMillis - int32(min(t, int64(m.RampMillis)))
	// Back from the end, or rounding would leave one that comes to rest creeping.
	next.Velocity = m.Cruise().Sub(m.Acceleration.Scale(int64(next.RampMillis), 1000))
	if next.RampMillis > 0 {
		next.Acceleration = m.Acceleration
	}
	if m.ForMillis > 0 {
		next.ForMillis = m.ForMillis - int32(t)
	}
	return next
}
