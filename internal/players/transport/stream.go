package transport

import (
	"encoding/binary"
	"time"
)

// window bounds the bytes in flight, so that 16 bits of an offset are enough.
const window = 16 << 10

// The sizes up to which an empty buffer is kept.
const keptIdle, keptBusy = 256, 4 << 10

// Stream is the reliable lane, both ways. A receiver keeps nothing that comes after a gap, and the
// sender goes back to the gap. That costs some bytes after a loss, and saves every client a buffer of fragments.
//
// Offsets wrap around, so only their differences count.
type Stream struct {
	// What the peer has not acknowledged is prelude and then out.
	prelude, out []byte
	// The offsets that the peer has; that is sent next; and that has been sent at any time.
	acked, next, highest uint32
	sendBy               time.Duration

	in       []byte
	read     int // of in
	received uint32
}

// Frame returns a message as the stream has it.
func Frame(message []byte) []byte {
	return append(binary.AppendUvarint(nil, uint64(len(message))), message...)
}

// SetPrelude begins the stream with a framed message that many share. It is not copied.
func (s *Stream) SetPrelude(framed []byte) { s.prelude = framed }

// Write adds a message, which is to leave by a time. Until then it waits for a packet that goes anyway.
func (s *Stream) Write(message []byte, by time.Duration) {
	if s.next == s.End() || by < s.sendBy {
		s.sendBy = by
	}
	s.out = grow(s.out, len(message)+binary.MaxVarintLen32)
	s.out = append(binary.AppendUvarint(s.out, uint64(len(message))), message...)
}

// grow keeps a buffer close to its content, since a connection's memory is bounded.
func grow(buf []byte, more int) []byte {
	if cap(buf)-len(buf) >= more {
		return buf
	}
	need := len(buf) + more
	return append(make([]byte, 0, need+min(need, 1<<10)), buf...)
}

// consume drops the first n bytes. An empty buffer stays only if it is small.
func consume(buf []byte, n, kept int) []byte {
	if n == len(buf) && cap(buf) > kept {
		return nil
	}
	return buf[:copy(buf, buf[n:])]
}

// Trim gives up the room that a busy connection would need again at once.
func (s *Stream) Trim() { s.out = consume(s.out, 0, keptIdle) }

// End returns the offset after the last message.
func (s *Stream) End() uint32 { return s.acked + uint32(len(s.prelude)+len(s.out)) }

// Delivered reports whether the peer has all before an offset.
func (s *Stream) Delivered(offset uint32) bool { return int32(s.acked-offset) >= 0 }

// Buffered returns the bytes that are kept for this peer alone.
func (s *Stream) Buffered() int { return len(s.out) }

// Held returns the memory of the buffers.
func (s *Stream) Held() int { return cap(s.out) + cap(s.in) }

// Backlog returns the bytes that have yet to be sent.
func (s *Stream) Backlog() int { return int(s.End() - s.next) }

// Unsent returns those of them that could be sent now.
func (s *Stream) Unsent() int { return min(s.Backlog(), window-int(s.next-s.acked)) }

func (s *Stream) segment(room int) (offset uint32, data []byte) {
	if from := int(s.next - s.acked); from < len(s.prelude) {
		data = s.prelude[from:]
	} else {
		data = s.out[from-len(s.prelude):]
	}
	offset = s.next
	data = data[:max(min(len(data), room, s.Unsent()), 0)]
	s.next += uint32(len(data))
	if s.next-s.acked > s.highest-s.acked {
		s.highest = s.next
	}
	return offset, data
}

func (s *Stream) acknowledge(low uint16) (advanced, possible bool) {
	n := int(low - uint16(s.acked))
	if n == 0 || n > int(s.highest-s.acked) {
		return false, n == 0
	}
	shared := min(n, len(s.prelude))
	s.prelude, s.out = s.prelude[shared:], consume(s.out, n-shared, keptBusy)
	s.acked += uint32(n)
	if s.Delivered(s.next) {
		s.next = s.acked
	}
	return true, true
}

// rewind goes back to what the peer has, if that is short of an offset which it should have.
func (s *Stream) rewind(offset uint32) bool {
	if s.Delivered(offset) {
		return false
	}
	s.next = s.acked
	s.sendBy = 0
	return true
}

func (s *Stream) takeSegment(low uint16, data []byte) {
	if known := int(uint16(s.received) - low); known < len(data) {
		s.in = append(grow(s.in, len(data)-known), data[known:]...)
		s.received += uint32(len(data) - known)
	}
}

// Read returns the next whole message, which is good until the next call, or nil. A reader calls it until then.
func (s *Stream) Read(limit int) ([]byte, error) {
	size, n := binary.Uvarint(s.in[s.read:])
	if n < 0 || n > 0 && (size == 0 || size > uint64(limit)) {
		return nil, ErrViolation
	}
	start := s.read + n
	if n == 0 || int(size) > len(s.in)-start {
		s.in = consume(s.in, s.read, keptIdle)
		s.read = 0
		return nil, nil
	}
	s.read = start + int(size)
	return s.in[start:s.read], nil
}
