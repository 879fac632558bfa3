package space

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func random(rng *rand.Rand, limit Length) Vec {
	part := func() Length { return Length(rng.Int64N(2*int64(limit)+1) - int64(limit)) }
	return Vec{part(), part(), part()}
}

func dot(a, b Vec) float64 {
	return float64(a.X)*float64(b.X) + float64(a.Y)*float64(b.Y) + float64(a.Z)*float64(b.Z)
}

func norm(v Vec) float64 { return math.Sqrt(dot(v, v)) }

func TestShapesAgreeWithTrigonometry(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	inside := 0
	for range 20_000 {
		size := Length(1) << (8 + rng.IntN(20))
		origin := random(rng, MaxCoordinate/2)
		v := random(rng, size)
		d := random(rng, 1<<rng.IntN(31))
		if d.Flat() == (Vec{}) {
			continue
		}
		// A margin is how far inside a point is, as a part of the shape's size. Rounding decides only at the edge.
		check := func(s Shape, margins ...float64) {
			got := s.Contains(origin.Add(v))
			margin := slices.Min(margins)
			if math.Abs(margin) > 1e-3 && got != (margin > 0) || got && !s.Around().Contains(origin.Add(v)) {
				t.Fatalf("%+v contains %v: %v", s, origin.Add(v), got)
			} else if got {
				inside++
			}
		}
		degrees := 1 + rng.IntN(360)
		scale := float64(size)
		check(Sphere{origin, size}, 1-norm(v)/scale)
		angle := math.Acos(dot(v, d) / norm(v) / norm(d))
		check(Cone{origin, d, size, degrees}, 1-norm(v)/scale, float64(degrees)*math.Pi/360-angle)
		ahead := d.Flat()
		check(Box{origin, Vec{size / 4, size / 2, size}, d}, 1-math.Abs(dot(v, ahead))/norm(ahead)/scale,
			0.5-math.Abs(float64(v.Y))/scale, 0.25-math.Abs(dot(v, Vec{X: ahead.Z, Z: -ahead.X}))/norm(ahead)/scale)
		if got := norm(d.WithLength(size)); got > scale || got < scale*0.999999-2 {
			t.Fatalf("%v with the length %d has %v", d, size, got)
		}
	}
	quarter := Cone{Direction: Vec{Z: 1}, Range: 10, Degrees: 90}
	if inside < 12_000 || !quarter.Contains(Vec{X: 5, Z: 5}) || quarter.Contains(Vec{X: 6, Z: 5}) ||
		!quarter.Contains(Vec{}) {
		t.Fatalf("%d were inside, or the edge is wrong", inside)
	}
}

func TestMotionKeepsToTheFormula(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 0))
	for range 20_000 {
		m := Motion{
			Position:    random(rng, MaxCoordinate),
			Velocity:    random(rng, MaxSpeed>>rng.IntN(20)),
			StartMillis: rng.Int64N(1 << 40),
		}
		if rng.IntN(2) == 0 {
			m.Acceleration = random(rng, 20*Metre)
			m.RampMillis = rng.Int32N(5000)
			m.ForMillis = rng.Int32N(2) * rng.Int32N(9000)
		}
		millis := rng.Int64N(1 << rng.IntN(36))
		got := m.At(m.StartMillis + millis)
		if !got.Bounded(MaxCoordinate) {
			t.Fatalf("%+v after %d ms is at %v", m, millis, got)
		}
		if millis > 10_000 || !m.Position.Bounded(MaxCoordinate/2) {
			continue
		}
		seconds := float64(millis) / 1000
		if m.ForMillis > 0 {
			seconds = min(seconds, float64(m.ForMillis)/1000)
		}
		ramp := min(seconds, float64(m.RampMillis)/1000)
		want := float64(m.Position.X) + float64(m.Velocity.X)*seconds + float64(m.Acceleration.X)*ramp*(seconds-ramp/2)
		later := m.From(m.StartMillis + millis/2)
		if math.Abs(want-float64(got.X)) > 1+seconds || !later.At(m.StartMillis+millis).Near(got, 30) {
			t.Fatalf("%+v after %d ms is at %v; the formula has %v, and begun later %v",
				m, millis, got, want, later.At(m.StartMillis+millis))
		}
	}
}

func TestAnyVectorCanBeMeasured(t *testing.T) {
	parts := []Length{math.MinInt32, -2e9, 0, 92681, 2e9, math.MaxInt32}
	for i := range 6 * 6 * 6 {
		v := Vec{parts[i%6], parts[i/6%6], parts[i/36]}
		home := Metres(90, 0, 50)
		want := min(math.Ceil(norm(v)), math.MaxInt32)
		if math.Abs(float64(v.Length())-want) > 1 || v.WithLength(Metre).Length() > Metre {
			t.Fatalf("%v has the length %d", v, v.Length())
		}
		for _, s := range []Shape{Sphere{home, Metre}, Cone{home, v, Metre, 360}, Box{home, Metres(1, 1, 1), v}} {
			if s.Contains(v) {
				t.Fatalf("%+v contains %v", s, v)
			}
		}
	}
}
