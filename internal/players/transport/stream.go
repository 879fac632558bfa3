package transport

import (
	"encoding/binary"
	"slices"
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
	// minSharedBytes is the size from which a message is worth sharing. A packet has bytes of only one section.
	minSharedBytes = 512
)

// Stream is the reliable lane, in both directions. A receiver keeps nothing that comes after a gap, and the sender goes
// back to the gap. That costs some bytes after a loss, and spares every client a buffer of fragments.
//
// Offsets wrap around, so only their differences count.
type Stream struct {
	// The bytes that the peer has not acknowledged are those of the sections, and then those of out.
	sections                  []section
	out                       []byte
	sectionBytes, sharedBytes int           // in all the sections, and in those that are shared
	acked                     uint32        // the offset up to which the peer has the stream
	next                      uint32        // the offset that is sent next
	highest                   uint32        // the highest offset that has been sent, which is beyond next after a rewind
	sendBy                    time.Duration // the earliest deadline of the messages that have yet to be sent

	in       []byte
	readUpTo int    // Read has returned the messages of in[:readUpTo]
	received uint32 // the offset up to which this end has the peer's stream
}

// section is a part of a stream: a message that many streams share, or what was written before such a message.
type section struct {
	data     []byte
	isShared bool
}

// Frame returns a message as the stream carries it, after its length.
func Frame(message []byte) []byte {
	return append(binary.AppendUvarint(nil, uint64(len(message))), message...)
}

// WriteShared adds a framed message that many streams share, to be sent at once. A long one is not copied.
func (s *Stream) WriteShared(framed []byte) {
	s.sendBy = 0
	if len(framed) < minSharedBytes {
		s.out = append(grow(s.out, len(framed)), framed...)
		return
	}
	if len(s.out) > 0 {
		s.sections = append(s.sections, section{data: s.out})
	}
	s.sections = append(s.sections, section{data: framed, isShared: true})
	s.sectionBytes += len(s.out) + len(framed)
	s.sharedBytes += len(framed)
	s.out = nil
}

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
func (s *Stream) End() uint32 { return s.acked + uint32(s.sectionBytes+len(s.out)) }

// Delivered reports whether the peer has all the bytes before an offset.
func (s *Stream) Delivered(offset uint32) bool { return int32(s.acked-offset) >= 0 }

// Buffered returns how many bytes are unacknowledged, leaving out those that are shared.
func (s *Stream) Buffered() int { return s.sectionBytes - s.sharedBytes + len(s.out) }

// MemoryBytes returns the memory that the stream's buffers take.
func (s *Stream) MemoryBytes() int { return s.sectionBytes - s.sharedBytes + cap(s.out) + cap(s.in) }

// Backlog returns how many bytes have yet to be sent.
func (s *Stream) Backlog() int { return int(s.End() - s.next) }

// sendable returns how much of the backlog fits the window.
func (s *Stream) sendable() int { return min(s.Backlog(), window-int(s.next-s.acked)) }

// bytesAfter returns what follows so many of the unacknowledged bytes, up to the end of its section.
func (s *Stream) bytesAfter(skipped int) []byte {
	for _, section := range s.sections {
		if skipped < len(section.data) {
			return section.data[skipped:]
		}
		skipped -= len(section.data)
	}
	return s.out[skipped:]
}

// dropSections drops up to n bytes from the start of the sections, and returns how many more are to be dropped.
func (s *Stream) dropSections(n int) (left int) {
	for n > 0 && len(s.sections) > 0 {
		first := &s.sections[0]
		dropped := min(n, len(first.data))
		first.data = first.data[dropped:]
		n -= dropped
		s.sectionBytes -= dropped
		if first.isShared {
			s.sharedBytes -= dropped
		}
		if len(first.data) == 0 {
			s.sections = slices.Delete(s.sections, 0, 1)
		}
	}
	return n
}

// nextSegment returns up to room bytes for a packet, and counts them as sent.
func (s *Stream) nextSegment(room int) (offset uint32, data []byte) {
	data = s.bytesAfter(int(s.next - s.acked))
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
	ofOut := s.dropSections(n)
	s.out = consume(s.out, ofOut, maxBusyBuffer)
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
