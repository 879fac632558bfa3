// Package steering turns what a player asks for into a motion. The server and the Go client's
// prediction share it, so that they agree.
package steering

import "github.com/worlddb/worldd/space"

// Direction returns v flattened onto the ground, and cut to at most a metre, which stands for full speed.
func Direction(v space.Vec) space.Vec {
	v = v.Flat()
	if !v.Bounded(space.Metre) || !v.Near(space.Vec{}, space.Metre) {
		return v.WithLength(space.Metre)
	}
	return v
}

// Ramp returns the motion that changes from one velocity to another in rampMillis. It then keeps exactly the second
// velocity, so any rounding goes into the first.
func Ramp(position, from, to space.Vec, rampMillis int32, startMillis int64) space.Motion {
	m := space.Motion{Position: position, Velocity: to, StartMillis: startMillis}
	if rampMillis > 0 && from != to {
		m.RampMillis = rampMillis
		m.Acceleration = to.Sub(from).Scale(1000, int64(rampMillis))
		m.Velocity = to.Sub(m.Acceleration.Scale(int64(rampMillis), 1000))
	}
	return m
}

// Toward returns the Ramp that keeps within an acceleration. With an acceleration of 0, the change takes no time.
func Toward(position, from, to space.Vec, acceleration space.Length, startMillis int64) space.Motion {
	var ramp int64
	if acceleration > 0 {
		ramp = min(int64(to.Sub(from).Length())*1000/int64(acceleration)+1, space.MaxRampMillis)
	}
	return Ramp(position, from, to, int32(ramp), startMillis)
}
