package bots

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// ground is the open world that the bots play in.
type ground struct {
	zones    []world.ZoneSpec
	start    world.ZoneSpec
	min, max space.Vec
	// game is set for the scenario "game", whose bots act by themselves.
	game *gameInfo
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

// Scenarios are laid out for an area of this size in metres, and are stretched to fit the world.
const (
	layoutWidth = 1000
	layoutDepth = 500
)

// stretch maps a point of the layout into the rectangle between two corners.
func stretch(from, to space.Vec, x, z float64) space.Vec {
	return space.Vec{
		X: from.X + space.Length(float64(to.X-from.X)*x/layoutWidth),
		Z: from.Z + space.Length(float64(to.Z-from.Z)*z/layoutDepth),
	}
}

// point returns the position of a point of the layout. A point that would fall between the zones is placed in the
// start zone instead.
func (g *ground) point(x, z float64) space.Vec {
	if p := stretch(g.min, g.max, x, z); g.has(p) {
		return p
	}
	return stretch(g.start.Min, g.start.Max, x, z)
}

// square returns the corners of the square that a crowd stays in.
func (g *ground) square() (from, to space.Vec) {
	const half = 15 * space.Metre
	z := g.start
	from = space.Vec{
		X: max(min(z.Spawn.X-half, z.Max.X-2*half), z.Min.X),
		Z: max(min(z.Spawn.Z-half, z.Max.Z-2*half), z.Min.Z),
	}
	return from, space.Vec{X: min(from.X+2*half, z.Max.X), Z: min(from.Z+2*half, z.Max.Z)}
}

// scenario is what bots do.
type scenario struct {
	start func(g *ground, i int, rng *rand.Rand) space.Vec
	// act returns a bot's next heading, and how long the bot keeps it. It is nil for bots that the fleet does not
	// steer.
	act func(g *ground, b *bot, at space.Vec, rng *rand.Rand) (space.Vec, time.Duration)
}

var scenarios = map[string]scenario{
	"field":  {start: fieldStart, act: patrol},
	"wander": {start: fieldStart, act: wander},
	"crowd":  {start: crowdStart, act: millAbout},
	"game":   {start: gameStart},
	"idle":   {start: idleStart},
}

const (
	// runners is how many bots of the field run. The others walk.
	runners = 400
	// run and walk are the lengths of a heading at full and at half speed: 6 and 3 m/s, unless the game has set
	// another speed.
	run  = space.Metre
	walk = space.Metre / 2
)

func idleStart(g *ground, _ int, rng *rand.Rand) space.Vec {
	return g.point(layoutWidth*rng.Float64(), layoutDepth*rng.Float64())
}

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

// patrol sends the runners back and forth along x, across the seam between zones, and the other bots along z.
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
	goingBack := b.heading.Dot(way) < 0
	if place >= high || (goingBack && place > low) {
		way = way.Scale(-1, 1)
	}
	return way, 250 * time.Millisecond
}

// randomHeading returns a vector of the given length in a random direction.
func randomHeading(rng *rand.Rand, length space.Length) space.Vec {
	sin, cos := math.Sincos(2 * math.Pi * rng.Float64())
	return space.Vec{X: space.Length(cos * float64(length)), Z: space.Length(sin * float64(length))}
}

// randomDuration returns a duration of at least least, and less than most.
func randomDuration(rng *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(rng.Int64N(int64(most-least)))
}

func wander(_ *ground, b *bot, _ space.Vec, rng *rand.Rand) (space.Vec, time.Duration) {
	return randomHeading(rng, pace(b.index)), randomDuration(rng, time.Second, 3*time.Second)
}

func crowdStart(g *ground, _ int, rng *rand.Rand) space.Vec {
	from, to := g.square()
	return stretch(from, to, layoutWidth*rng.Float64(), layoutDepth*rng.Float64())
}

// millAbout draws headings until one keeps the bot within the crowd's square. If none does, it heads for the centre.
func millAbout(g *ground, _ *bot, at space.Vec, rng *rand.Rand) (way space.Vec, d time.Duration) {
	const walkingSpeed, draws = 3 * space.Metre, 16
	from, to := g.square()
	for range draws {
		way = randomHeading(rng, walk)
		d = randomDuration(rng, 500*time.Millisecond, 1500*time.Millisecond)
		end := at.Add(way.Scale(int64(walkingSpeed)*d.Milliseconds(), int64(walk)*1000))
		withinX := end.X >= from.X && end.X < to.X
		withinZ := end.Z >= from.Z && end.Z < to.Z
		if withinX && withinZ {
			return way, d
		}
	}
	centre := from.Add(to).Scale(1, 2)
	return centre.Sub(at).Flat().WithLength(walk), d
}

// disperse sends a bot running away from the centre of the crowd.
func disperse(g *ground, _ *bot, at space.Vec, _ *rand.Rand) (space.Vec, time.Duration) {
	from, to := g.square()
	centre := from.Add(to).Scale(1, 2)
	return at.Sub(centre).Flat().WithLength(run), time.Hour
}
