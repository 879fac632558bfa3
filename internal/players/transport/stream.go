package transport

import (
	"encoding/binary"
	"time"
)

const (
	// window bounds the bytes in flight, so that 16 bits of an offset are enough.
	window = 16 << 10

	// An empty buffer is kept for reuse only up to these capacities.
	maxIdleBuffer = 256
	maxBusyBuffer = 4 << 10
	// maxSpareBytes bounds the room that a growing buffer gets beyond its content.
	maxSpareBytes = 1 << 10
)

// Stream is the reliable lane, in both directions. A receiver keeps nothing that comes after a gap, and the sender goes
// back to the gap. That costs some bytes after a loss, and spares every client a buffer of fragments.
//
// Offsets wrap around, so only their differences count.
type Stream struct {
	// The bytes that the peer has not acknowledged are those of prelude, and then those of out.
	prelude, out []byte
	acked        uint32        // the offset up to which the peer has the stream
	next         uint32        // the offset that is sent next
	highest      uint32        // the highest offset that has been sent, which is beyond next after a rewind
	sendBy       time.Duration // the earliest deadline of the messages that have yet to be sent

	in       []byte
	readUpTo int    // Read has returned the messages of in[:readUpTo]
	received uint32 // the offset up to which this end has the peer's stream
}

// Frame returns a message as the stream carries it, after its length.
func Frame(message []byte) []byte {
	return append(binary.AppendUvarint(nil, uint64(len(message))), message...)
}

// SetPrelude begins the stream with a framed message that many streams share. The message is not copied.
func (s *Stream) SetPrelude(framed []byte) { s.prelude = framed }

// Write adds a message that has to be sent by a deadline, or at once with 0.
// Until the deadline, it waits for a packet that is sent anyway.
func (s *Stream) Write(message []byte, deadline time.Duration) {
	if s.next == s.End() || deadline < s.sendBy {
		s.sendBy = deadline
	}
	s.out = grow(s.out, len(message)+binary.MaxVarintLen32)
	s.out = binary.AppendUvarint(s.out, uint64(len(message)))
	s.out = append(s.out, message...)
}

// grow makes room for more bytes. It leaves less to spare than append would, because a connection's memory is bounded.
func grow(buf []byte, more int) []byte {
	if cap(buf)-len(buf) >= more {
		return buf
	}
	need := len(buf) + more
	return append(make([]byte, 0, need+min(need, maxSpareBytes)), buf...)
}

// consume drops a buffer's first n bytes. If that empties it, it is kept only up to the capacity maxKept.
func consume(buf []byte, n, maxKept int) []byte {
	if n == len(buf) && cap(buf) > maxKept {
		return nil
	}
	left := copy(buf, buf[n:])
	return buf[:left]
}

// Trim frees an empty send buffer that only a busy connection would need. It is for a connection that goes idle.
func (s *Stream) Trim() { s.out = consume(s.out, 0, maxIdleBuffer) }

// End returns the offset after the last message.
func (s *Stream) End() uint32 { return s.acked + uint32(len(s.prelude)+len(s.out)) }

// Delivered reports whether the peer has all the bytes before an offset.
func (s *Stream) Delivered(offset uint32) bool { return int32(s.acked-offset) >= 0 }

// Buffered returns how many bytes are unacknowledged, leaving out the shared prelude.
func (s *Stream) Buffered() int { return len(s.out) }

// MemoryBytes returns the memory that the stream's buffers take.
func (s *Stream) MemoryBytes() int { return cap(s.out) + cap(s.in) }

// Backlog returns how many bytes have yet to be sent.
func (s *Stream) Backlog() int { return int(s.End() - s.next) }

// sendable returns how much of the backlog fits the window.
func (s *Stream) sendable() int { return min(s.Backlog(), window-int(s.next-s.acked)) }

// nextSegment returns up to room bytes for a packet, and counts them as sent.
func (s *Stream) nextSegment(room int) (offset uint32, data []byte) {
	if inFlight := int(s.next - s.acked); inFlight < len(s.prelude) {
		data = s.prelude[inFlight:]
	} else {
		data = s.out[inFlight-len(s.prelude):]
	}
	offset = s.next
	data = data[:max(min(len(data), room, s.sendable()), 0)]
	s.next += uint32(len(data))
	if s.next-s.acked > s.highest-s.acked {
		s.highest = s.next
	}
	return offset, data
}

// acknowledge takes the low 16 bits of the offset up to which the peer has the stream, and drops the bytes before it.
// An offset beyond what has been sent is not valid.
func (s *Stream) acknowledge(lowBits uint16) (advanced, isValid bool) {
	n := int(lowBits - uint16(s.acked))
	if n == 0 {
		return false, true
	}
	if n > int(s.highest-s.acked) {
		return false, false
	}
	ofPrelude := min(n, len(s.prelude))
	s.prelude = s.prelude[ofPrelude:]
	s.out = consume(s.out, n-ofPrelude, maxBusyBuffer)
	s.acked += uint32(n)
	if s.Delivered(s.next) {
		s.next = s.acked
	}
	return true, true
}

// rewind has all that the peer has not acknowledged sent again, at once.
func (s *Stream) rewind() {
	s.next = s.acked
	s.sendBy = 0
}

// receiveSegment takes the new bytes of a segment, given the low 16 bits of its offset. It ignores one after a gap.
func (s *Stream) receiveSegment(lowBits uint16, data []byte) {
	if known := int(uint16(s.received) - lowBits); known < len(data) {
		fresh := data[known:]
		s.in = append(grow(s.in, len(fresh)), fresh...)
		s.received += uint32(len(fresh))
	}
}

// Read returns the next whole message, which is valid until the next call. A reader calls it until it returns nil.
// A message that is empty or longer than limit is ErrViolation.
func (s *Stream) Read(limit int) ([]byte, error) {
	size, n := binary.Uvarint(s.in[s.readUpTo:])
	hasSize := n > 0
	if n < 0 || hasSize && (size == 0 || size > uint64(limit)) {
		return nil, ErrViolation
	}
	start := s.readUpTo + n
	if !hasSize || int(size) > len(s.in)-start {
		s.in = consume(s.in, s.readUpTo, maxIdleBuffer)
		s.readUpTo = 0
		return nil, nil
	}
	s.readUpTo = start + int(size)
	return s.in[start:s.readUpTo], nil
}
