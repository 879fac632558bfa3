package bots

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// ground is the open world. Scenarios are laid out for 1,000 by 500 m, and are stretched to fit it.
type ground struct {
	zones    []world.ZoneSpec
	start    world.ZoneSpec
	min, max space.Vec
	// lore is set for the scenario game, whose bots act by themselves.
	lore *lore
}

func newGround(c world.Catalog) (g ground) {
	for _, z := range c.Zones {
		if z.Name == c.Start {
			g.start = z
		}
	}
	g.min = g.start.Min
	g.max = g.start.Max
	for _, z := range c.Zones {
		if !z.Instance && !z.Retired {
			g.zones = append(g.zones, z)
			g.min = space.Vec{X: min(g.min.X, z.Min.X), Z: min(g.min.Z, z.Min.Z)}
			g.max = space.Vec{X: max(g.max.X, z.Max.X), Z: max(g.max.Z, z.Max.Z)}
		}
	}
	return g
}

func (g *ground) has(p space.Vec) bool {
	return slices.ContainsFunc(g.zones, func(z world.ZoneSpec) bool { return z.Reaches(p, 0) })
}

func stretch(from, to space.Vec, x, z float64) space.Vec {
	return space.Vec{X: from.X + space.Length(float64(to.X-from.X)*x/1000), Z: from.Z + space.Length(float64(to.Z-from.Z)*z/500)}
}

// point returns a point of the layout. One that falls between the zones goes into the start zone.
func (g *ground) point(x, z float64) space.Vec {
	if p := stretch(g.min, g.max, x, z); g.has(p) {
		return p
	}
	return stretch(g.start.Min, g.start.Max, x, z)
}

// square returns the corners of a crowd's.
func (g *ground) square() (from, to space.Vec) {
	const half = 15 * space.Metre
	z := g.start
	from = space.Vec{X: max(min(z.Spawn.X-half, z.Max.X-2*half), z.Min.X), Z: max(min(z.Spawn.Z-half, z.Max.Z-2*half), z.Min.Z)}
	return from, space.Vec{X: min(from.X+2*half, z.Max.X), Z: min(from.Z+2*half, z.Max.Z)}
}

// scenario is what bots do.
type scenario struct {
	start func(g *ground, i int, rng *rand.Rand) space.Vec
	// act returns a bot's next direction, and how long it keeps to that. It is nil for bots that stand still.
	act func(g *ground, b *bot, at space.Vec, rng *rand.Rand) (space.Vec, time.Duration)
}

var scenarios = map[string]scenario{
	"field":  {fieldStart, patrol},
	"wander": {fieldStart, wander},
	"crowd":  {crowdStart, mill},
	"game":   {gameStart, nil},
	"idle": {func(g *ground, _ int, rng *rand.Rand) space.Vec {
		return g.point(1000*rng.Float64(), 500*rng.Float64())
	}, nil},
}

// The first runners of the field go at full speed, and the rest at half: 6 and 3 m/s, unless the game has set another.
const (
	runners = 400
	run     = space.Metre
	walk    = space.Metre / 2
)

func pace(i int) space.Length {
	if i < runners {
		return run
	}
	return walk
}

func fieldStart(g *ground, i int, _ *rand.Rand) space.Vec {
	if i < runners {
		return g.point(float64(430+i%25), float64(20+i%450))
	}
	return g.point(float64(20+17*i%400), float64(20+23*i%460))
}

// patrol has runners go along x, over the seam, and the rest along z.
func patrol(g *ground, b *bot, at space.Vec, _ *rand.Rand) (space.Vec, time.Duration) {
	from := stretch(g.min, g.max, 20, 20)
	to := stretch(g.min, g.max, 980, 480)
	way := space.Vec{Z: walk}
	place := at.Z
	low := from.Z
	high := to.Z
	if b.index < runners {
		way = space.Vec{X: run}
		place = at.X
		low = from.X
		high = to.X
	}
	if back := b.heading.Dot(way) < 0; place >= high || back && place > low {
		way = way.Scale(-1, 1)
	}
	return way, 250 * time.Millisecond
}

func heading(rng *rand.Rand, length space.Length) space.Vec {
	sin, cos := math.Sincos(2 * math.Pi * rng.Float64())
	return space.Vec{X: space.Length(cos * float64(length)), Z: space.Length(sin * float64(length))}
}

func between(rng *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(rng.Int64N(int64(most-least)))
}

func wander(_ *ground, b *bot, _ space.Vec, rng *rand.Rand) (space.Vec, time.Duration) {
	return heading(rng, pace(b.index)), between(rng, time.Second, 3*time.Second)
}

func crowdStart(g *ground, _ int, rng *rand.Rand) space.Vec {
	from, to := g.square()
	return stretch(from, to, 1000*rng.Float64(), 500*rng.Float64())
}

// mill draws headings until one stays within the square.
func mill(g *ground, _ *bot, at space.Vec, rng *rand.Rand) (way space.Vec, d time.Duration) {
	const walkingSpeed, draws = 3 * space.Metre, 16
	from, to := g.square()
	for range draws {
		way = heading(rng, walk)
		d = between(rng, 500*time.Millisecond, 1500*time.Millisecond)
		if end := at.Add(way.Scale(int64(walkingSpeed)*d.Milliseconds(), int64(walk)*1000)); end.X >= from.X && end.X < to.X && end.Z >= from.Z && end.Z < to.Z {
			return way, d
		}
	}
	return from.Add(to).Scale(1, 2).Sub(at).Flat().WithLength(walk), d
}

// disperse has a crowd run outward.
func disperse(g *ground, _ *bot, at space.Vec, _ *rand.Rand) (space.Vec, time.Duration) {
	from, to := g.square()
	return at.Sub(from.Add(to).Scale(1, 2)).Flat().WithLength(run), time.Hour
}
