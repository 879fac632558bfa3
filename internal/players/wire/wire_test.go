package wire

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/worlddb/worldd/internal/geo/steering"
	"github.com/worlddb/worldd/space"
)

func TestCodesAndCopiesRoundTrip(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		values := make([]uint64, 1+rng.IntN(9))
		orders := make([]uint, 9)
		part := NewBitWriter(nil)
		length := 0
		for i := range values {
			values[i] = rng.Uint64N(1 << rng.IntN(44))
			orders[i] = rng.UintN(16)
			part.Code(values[i], orders[i])
			length += CodeLen(values[i], orders[i])
		}
		w := NewBitWriter(nil)
		skip := rng.UintN(33)
		w.Bits(0, skip)
		if part.Len() != length {
			t.Fatalf("%d bits, reckoned as %d", part.Len(), length)
		}
		w.Copy(append(part.Bytes(), 0xff, 0xff, 0xff), length)
		r := NewBitReader(w.Bytes())
		r.Bits(skip)
		for i, want := range values {
			if got := r.Code(orders[i], math.MaxUint64); got != want {
				t.Fatalf("%d of order %d came back as %d", want, orders[i], got)
			}
		}
		r.Bits(8)
		if r.Err() == nil {
			t.Fatal("there is a byte too many")
		}
	}
}

// extreme favours the ends of a range.
func extreme(rng *rand.Rand, limit space.Length) space.Vec {
	part := func() space.Length {
		return [...]space.Length{0, limit, -limit, space.Length(rng.Int32N(int32(limit))) >> rng.IntN(30)}[rng.IntN(4)]
	}
	return space.Vec{X: part(), Y: part(), Z: part()}
}

func TestAnyBodyAndTrackCanBeSent(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var baseline Track
	for range 20_000 {
		const tick, rate = MaxTick, Rate(7)
		age := rng.Int64N(1 << rng.IntN(42))
		precision := Precision(rng.IntN(2))
		m := steering.Ramp(
			extreme(rng, space.MaxCoordinate),
			extreme(rng, space.MaxSpeed/2),
			extreme(rng, space.MaxSpeed/2),
			rng.Int32N(2)*(1000+rng.Int32N(59_000)),
			rate.Millis(tick-age),
		)
		m.ForMillis = rng.Int32N(2) * rng.Int32()
		body := Body{
			Track{m, extreme(rng, 9).Add(space.Vec{Y: 10}).WithLength(space.Metre)},
			extreme(rng, space.Metre),
			space.MaxSpeed,
			space.MaxSpeed,
			true,
			MaxTick,
		}
		w := BeginState(nil, tick, &body, age)
		w.BeginTracks(0, 0)
		if len(w.Bytes()) > StateBytesWithBody {
			t.Fatalf("the body takes %d bytes", w.Len()/8)
		}
		sample := NewSample(precision, &m, body.Facing)
		base := []*Track{nil, &baseline}[rng.IntN(2)]
		w = BeginState(nil, tick, &body, age)
		w.BeginTracks(1, 3)
		w.BeginTrack(MaxSlots-1, age)
		sample.Write(&w.BitWriter, base, m.StartMillis)
		var got Body
		r, _ := ReadState(w.Bytes(), rate, &got)
		var u TrackUpdate
		r.Next(&u)
		track := u.After(&baseline)
		if r.Err() != nil || got != body || u.Slot != MaxSlots-1 || track != sample.Track(m.StartMillis) {
			t.Fatalf("%v\n%+v came back as\n%+v and\n%+v", r.Err(), body, got, track)
		}
		if unit := precision.Unit(); !track.Motion.Position.Near(m.Position, unit) ||
			!track.Motion.Cruise().Near(m.Cruise(), unit) ||
			!track.Direction().Near(body.Facing, unit) {
			t.Fatalf("%+v is rounded to %+v", body.Track, track)
		}
		baseline = track
	}
}

func TestATickAndItsTimeAgreeAtEveryRate(t *testing.T) {
	for rate := Rate(1); rate <= MaxTickRate; rate++ {
		for tick := range int64(300) {
			if at := rate.Millis(tick); rate.TickAt(at) != tick || rate.TickAt(at+1) != tick+1 {
				t.Fatalf("tick %d at the rate %d", tick, rate)
			}
		}
	}
}

// FuzzTicket also takes the other things that come before a session.
func FuzzTicket(f *testing.F) {
	f.Add((&Ticket{Nodes: []Node{{"a:1", "ws://a"}}, Claim: []byte{1}}).String())
	f.Add(string((&Hello{Claim: []byte{1}, Resume: true}).Append(nil)))
	f.Fuzz(func(t *testing.T, text string) {
		if ticket, err := ParseTicket(text); err == nil {
			if again, err := ParseTicket(
				ticket.String(),
			); err != nil || again.String() != ticket.String() ||
				len(ticket.Nodes) == 0 {
				t.Fatalf("%+v, %v", again, err)
			}
		}
		_, _ = ReadHello([]byte(text))
		_, _ = ReadReason([]byte(text))
		if inputs, err := ReadInputs(nil, []byte(text)); err == nil && len(inputs) > MaxInputs {
			t.Fatalf("%d inputs", len(inputs))
		}
	})
}
