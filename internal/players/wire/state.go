package wire

import (
	"encoding/binary"
	"math"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/space"
)

// Body is a player's own, exact, with all that its client needs to predict it.
type Body struct {
	Track
	Steer               space.Vec
	Speed, Acceleration space.Length
	// Flying says that steering waits until the motion ends.
	Flying bool
	// Input is the number of the last input that it reflects.
	Input int64
}

func (b *Body) write(w *BitWriter) {
	m := &b.Motion
	for _, v := range [...]space.Vec{m.Position, m.Velocity, m.Acceleration, b.Facing, b.Steer} {
		w.vec(v, 0)
	}
	for _, n := range [...]int64{int64(m.RampMillis), int64(m.ForMillis), int64(b.Speed), int64(b.Acceleration), b.Input} {
		w.Code(uint64(n), 0)
	}
	w.Flag(b.Flying)
}

func (b *Body) read(r *BitReader, startMillis int64) {
	m := &b.Motion
	m.StartMillis = startMillis
	m.Position = r.vec(0, space.MaxCoordinate)
	m.Velocity = r.vec(0, 2*space.MaxSpeed)
	m.Acceleration = r.vec(0, space.MaxSpeed)
	b.Facing = r.vec(0, space.Metre)
	b.Steer = r.vec(0, space.Metre)
	m.RampMillis = int32(r.Code(0, space.MaxRampMillis))
	m.ForMillis = int32(r.Code(0, math.MaxInt32))
	b.Speed = space.Length(r.Code(0, uint64(space.MaxSpeed)))
	b.Acceleration = space.Length(r.Code(0, uint64(space.MaxSpeed)))
	b.Input = int64(r.Code(0, MaxTick))
	b.Flying = r.Flag()
}

const (
	// AgeOrder is that of the code for the ticks since a track began.
	AgeOrder  = 1
	orderBits = 4
	// These are the most that a node's state takes without its tracks: with a body, and without.
	StateBytes, TickBytes = 136, 8
)

// StateWriter makes the latest-state lane of a node's packet: the tick, perhaps the player's body, and tracks by rising slot.
type StateWriter struct {
	BitWriter
	order uint
	next  int
}

// BeginState writes the tick, and the body if there is one, which began age ticks before.
func BeginState(dst []byte, tick int64, body *Body, age int64) StateWriter {
	w := StateWriter{BitWriter: NewBitWriter(binary.AppendUvarint(dst, uint64(tick)))}
	if w.Flag(body != nil) {
		w.Code(uint64(age), AgeOrder)
		body.write(&w.BitWriter)
	}
	return w
}

// Tracks says how many follow, and the order of the code for the gaps between their slots.
func (w *StateWriter) Tracks(count int, order uint) {
	w.Code(uint64(count), 0)
	if count > 0 {
		w.order = order
		w.Bits(uint32(order), orderBits)
	}
}

// Slot begins a track. Its sample comes next.
func (w *StateWriter) Slot(slot int, age int64) {
	w.Code(uint64(slot-w.next), w.order)
	w.Code(uint64(age), AgeOrder)
	w.next = slot + 1
}

// StateReader reads what a StateWriter made.
type StateReader struct {
	BitReader
	Tick int64

	rate       Rate
	order      uint
	left, next int
}

// ReadState reads up to the tracks, and reports whether it has set the body.
func ReadState(data []byte, rate Rate, body *Body) (r StateReader, hasBody bool) {
	tick, n := binary.Uvarint(data)
	r = StateReader{BitReader: NewBitReader(data[max(n, 0):]), Tick: int64(tick), rate: rate}
	if n <= 0 || tick > MaxTick {
		r.Tick = 0
		r.Fail()
	}
	hasBody = r.Flag()
	if hasBody {
		body.read(&r.BitReader, r.start())
	}
	r.left = int(r.Code(0, MaxSlots))
	if r.left > 0 {
		r.order = uint(r.Bits(orderBits))
	}
	return r, hasBody
}

func (r *StateReader) start() int64 {
	return r.rate.Millis(r.Tick - int64(r.Code(AgeOrder, uint64(r.Tick))))
}

// Next reads a track, if there is one more.
func (r *StateReader) Next(u *Update) bool {
	if r.left == 0 {
		return false
	}
	u.Slot = r.next + int(r.Code(r.order, MaxSlots))
	u.StartMillis = r.start()
	r.next = u.Slot + 1
	r.left = r.left - 1
	u.Read(&r.BitReader)
	return r.Err() == nil
}

// Input is what a player wants from a tick on.
type Input struct {
	Number, Tick  int64
	Steer, Facing space.Vec
}

// AppendInputs makes the latest-state lane of a client's packet.
func AppendInputs(dst []byte, inputs []Input) []byte {
	for _, in := range inputs {
		dst = appendVec(appendVec(appendNumbers(dst, in.Number, in.Tick), in.Steer), in.Facing)
	}
	return dst
}

// ReadInputs appends those of a lane to dst.
func ReadInputs(dst []Input, data []byte) ([]Input, error) {
	r := codec.NewReader(data)
	for count := 1; len(r.Rest()) > 0; count++ {
		in := Input{r.Int(), r.Int(), readVec(&r), readVec(&r)}
		dst = append(dst, in)
		if count > MaxInputs || in.Number < 1 || max(in.Number, in.Tick) > MaxTick {
			r.Fail()
		}
	}
	return dst, r.Err()
}
