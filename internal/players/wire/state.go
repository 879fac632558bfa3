package wire

import (
	"encoding/binary"
	"math"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/space"
)

// Body is the player's own body. It is sent unrounded, with all that the client needs to predict its motion.
type Body struct {
	Track
	Steer               space.Vec
	Speed, Acceleration space.Length
	// Flying says that steering waits until the motion ends.
	Flying bool
	// Input is the number of the last input that the body reflects.
	Input int64
}

func (b *Body) write(w *BitWriter) {
	m := &b.Motion
	w.vec(m.Position, 0)
	w.vec(m.Velocity, 0)
	w.vec(m.Acceleration, 0)
	w.vec(b.Facing, 0)
	w.vec(b.Steer, 0)
	w.Code(uint64(m.RampMillis), 0)
	w.Code(uint64(m.ForMillis), 0)
	w.Code(uint64(b.Speed), 0)
	w.Code(uint64(b.Acceleration), 0)
	w.Code(uint64(b.Input), 0)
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
	// AgeOrder is the order of the code for a track's age, which is the number of ticks since it began.
	AgeOrder = 1
	// gapOrderBits is the width of the field that has the order of the code for the gaps between slots.
	gapOrderBits = 4
	// StateBytesWithBody is the most that a node's state takes before its tracks, if it has a body.
	StateBytesWithBody = 136
	// StateBytesWithoutBody is the same for a state that has no body.
	StateBytesWithoutBody = 8
)

// StateWriter writes the latest-state lane of a node's packet: the tick, perhaps the player's body, and tracks in
// rising order of slot.
type StateWriter struct {
	BitWriter
	gapOrder uint
	nextSlot int // the lowest slot that the next track can have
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

// BeginTracks writes how many tracks follow, and the order of the code for the gaps between their slots.
func (w *StateWriter) BeginTracks(count int, gapOrder uint) {
	w.Code(uint64(count), 0)
	if count > 0 {
		w.gapOrder = gapOrder
		w.Bits(uint32(gapOrder), gapOrderBits)
	}
}

// BeginTrack writes a track's slot and age. The caller writes its sample next.
func (w *StateWriter) BeginTrack(slot int, age int64) {
	w.Code(uint64(slot-w.nextSlot), w.gapOrder)
	w.Code(uint64(age), AgeOrder)
	w.nextSlot = slot + 1
}

// StateReader reads what a StateWriter made.
type StateReader struct {
	BitReader
	Tick int64

	rate                 Rate
	gapOrder             uint
	tracksLeft, nextSlot int
}

// ReadState reads a node's state up to its tracks. If the state has a body, that is stored in body.
func ReadState(data []byte, rate Rate, body *Body) (r StateReader, hasBody bool) {
	tick, n := binary.Uvarint(data)
	r = StateReader{BitReader: NewBitReader(data[max(n, 0):]), Tick: int64(tick), rate: rate}
	if n <= 0 || tick > MaxTick {
		r.Tick = 0
		r.Fail()
	}
	hasBody = r.Flag()
	if hasBody {
		body.read(&r.BitReader, r.readStartMillis())
	}
	r.tracksLeft = int(r.Code(0, MaxSlots))
	if r.tracksLeft > 0 {
		r.gapOrder = uint(r.Bits(gapOrderBits))
	}
	return r, hasBody
}

// readStartMillis reads an age, and returns the time at which the motion began.
func (r *StateReader) readStartMillis() int64 {
	age := r.Code(AgeOrder, uint64(r.Tick))
	return r.rate.Millis(r.Tick - int64(age))
}

// Next reads the next track into u. It reports false after the last, and after a failure.
func (r *StateReader) Next(u *TrackUpdate) bool {
	if r.tracksLeft == 0 {
		return false
	}
	u.Slot = r.nextSlot + int(r.Code(r.gapOrder, MaxSlots))
	u.StartMillis = r.readStartMillis()
	r.nextSlot = u.Slot + 1
	r.tracksLeft--
	u.Read(&r.BitReader)
	return r.Err() == nil
}

// Input is where a player wants to go and to face, from a tick on.
type Input struct {
	Number, Tick  int64
	Steer, Facing space.Vec
}

// AppendInputs encodes the latest-state lane of a client's packet.
func AppendInputs(dst []byte, inputs []Input) []byte {
	for _, in := range inputs {
		dst = appendNumbers(dst, in.Number, in.Tick)
		dst = appendVec(dst, in.Steer)
		dst = appendVec(dst, in.Facing)
	}
	return dst
}

// ReadInputs decodes the latest-state lane of a client's packet, and appends its inputs to dst.
func ReadInputs(dst []Input, data []byte) ([]Input, error) {
	r := codec.NewReader(data)
	for count := 1; len(r.Rest()) > 0; count++ {
		in := Input{Number: r.Int(), Tick: r.Int(), Steer: readVec(&r), Facing: readVec(&r)}
		dst = append(dst, in)
		if count > MaxInputs || in.Number < 1 || max(in.Number, in.Tick) > MaxTick {
			r.Fail()
		}
	}
	return dst, r.Err()
}
