package transport

import (
	"crypto/cipher"
	"math"
	"time"

	"github.com/flynn/noise"
	"github.com/worlddb/worldd/internal/players/wire"
	"golang.org/x/crypto/chacha20poly1305"
)

// The sizes of the parts of a sealed packet.
const (
	connIDBytes  = 4
	counterBytes = 4
	// The header is in the clear: the type, a client's connection id, and the counter.
	clientHeader = 1 + connIDBytes + counterBytes
	nodeHeader   = 1 + counterBytes
	// fixedFieldBytes covers the flags, ack, received and hold, with which every plaintext begins.
	fixedFieldBytes    = 1 + 2 + 2 + 1
	missedBytes        = 4
	segmentHeaderBytes = 2 + 2 // the offset and the length
	// TagBytes is what Seal adds.
	TagBytes  = chacha20poly1305.Overhead
	minSealed = fixedFieldBytes + TagBytes
	// MaxOverhead is the most that a packet has besides its lanes.
	MaxOverhead = clientHeader + minSealed + missedBytes + len(Cookie{}) + segmentHeaderBytes
)

// holdUnit is the unit of the hold field, which says for how long an acknowledgement was held back.
const holdUnit = 4 * time.Millisecond

// The flags of a sealed packet.
const (
	flagPrompt = 1 << iota
	flagMissed
	flagCookie
	flagSegment
	flagClose
)

// Link is one end of a connection. It is for one goroutine at a time.
//
// To send, call Begin, append the state, and call Seal. To receive, call Authenticate and Receive, and then Read for
// the stream's messages. Call Settle before sending, to learn which packets were lost.
type Link struct {
	Stream
	// Cookie, if set, goes in the next packet.
	Cookie *Cookie

	sealer, opener cipher.AEAD
	nonce          [chacha20poly1305.NonceSize]byte
	connID         uint32 // 0 on a node, whose packets do not carry it

	lastReceived   uint32 // the counter of the peer's newest packet
	missed         uint32 // a bit for each of the 32 packets before that, set if it did not come
	lastReceivedAt time.Duration
	owesAck        bool

	history
}

func newLink(send, receive *noise.CipherState, connID uint32, now time.Duration) *Link {
	l := &Link{sealer: newAEAD(send), opener: newAEAD(receive), connID: connID, lastReceivedAt: now}
	l.history = history{lastSentAt: now, progressAt: now, ackDelay: estimate{mean: firstAckDelay}}
	return l
}

// newAEAD returns the same construction as Noise's own cipher, which is not used because it allocates for each packet.
func newAEAD(state *noise.CipherState) cipher.AEAD {
	key := state.UnsafeKey()
	aead, _ := chacha20poly1305.New(key[:]) // the key has the right size
	return aead
}

func (l *Link) nonceOf(counter uint32) []byte {
	le.PutUint32(l.nonce[4:], counter)
	return l.nonce[:]
}

// headerSizes returns the sizes of the clear part of this end's packets, and of the peer's.
func (l *Link) headerSizes() (own, peers int) {
	if l.connID != 0 {
		return clientHeader, nodeHeader
	}
	return nodeHeader, clientHeader
}

// NextCounter returns the counter of the packet that is sealed next.
func (l *Link) NextCounter() uint32 { return l.lastSent + 1 }

// Begin begins a packet in buf, with up to room bytes of the stream. The caller appends its state, and calls Seal.
func (l *Link) Begin(buf []byte, now time.Duration, room int) []byte {
	buf = append(buf[:0], TypeSealed)
	if l.connID != 0 {
		buf = le.AppendUint32(buf, l.connID)
	}
	buf = le.AppendUint32(buf, l.NextCounter())

	flagsAt := len(buf)
	buf = append(buf, 0)
	buf = le.AppendUint16(buf, uint16(l.lastReceived))
	buf = le.AppendUint16(buf, uint16(l.received))
	buf = append(buf, byte(min((now-l.lastReceivedAt)/holdUnit, math.MaxUint8)))

	if l.missed != 0 {
		buf[flagsAt] |= flagMissed
		buf = le.AppendUint32(buf, l.missed)
	}
	if l.Cookie != nil {
		buf[flagsAt] |= flagCookie
		buf = append(buf, l.Cookie[:]...)
		l.Cookie = nil
	}
	if offset, data := l.nextSegment(room); len(data) > 0 {
		buf[flagsAt] |= flagSegment
		buf = le.AppendUint16(buf, uint16(offset))
		buf = le.AppendUint16(buf, uint16(len(data)))
		buf = append(buf, data...)
	}
	return buf
}

// Seal encrypts a packet in place. With needsAck, Settle soon reports the packet if it is lost.
// Seal returns nil once the counter has run out, which Stalled reports long before.
func (l *Link) Seal(packet []byte, now time.Duration, needsAck bool) []byte {
	if l.lastSent == math.MaxUint32 {
		return nil
	}
	header, _ := l.headerSizes()
	hasSegment := packet[header]&flagSegment != 0
	isProbe := now-l.lastReceivedAt >= probeAfter
	if isPrompt := l.recordSent(now, needsAck, hasSegment, isProbe, l.next); isPrompt {
		packet[header] |= flagPrompt
	}
	l.owesAck = false
	return l.sealer.Seal(packet[:header], l.nonceOf(l.lastSent), packet[header:], packet[:header])
}

// Close returns a packet that ends the connection.
func (l *Link) Close(buf []byte, now time.Duration, reason *wire.Reason) []byte {
	buf = l.Begin(buf, now, 0)
	header, _ := l.headerSizes()
	buf[header] |= flagClose
	return l.Seal(reason.Append(buf), now, false)
}

// Authenticate decrypts a packet in place, if it is the peer's and is newer than all before. An error is a Drop.
// The link is unchanged until Receive.
func (l *Link) Authenticate(packet []byte) (counter uint32, plain []byte, err error) {
	_, header := l.headerSizes()
	switch {
	case len(packet) > MaxPacket:
		return 0, nil, Oversized
	case len(packet) < header+minSealed:
		return 0, nil, Truncated
	}
	counter = le.Uint32(packet[header-counterBytes:])
	plain, err = l.opener.Open(packet[header:header], l.nonceOf(counter), packet[header:], packet[:header])
	if err != nil {
		return 0, nil, Forged
	}
	if counter <= l.lastReceived {
		return 0, nil, Replayed
	}
	return counter, plain, nil
}

// fieldReader cuts the optional fields off a plaintext. Once that is too short, every field is zeros.
type fieldReader struct {
	rest      []byte
	truncated bool
}

func (r *fieldReader) take(n int) []byte {
	if r.truncated || len(r.rest) < n {
		r.truncated = true
		return make([]byte, n)
	}
	field := r.rest[:n]
	r.rest = r.rest[n:]
	return field
}

// Receive takes a packet that Authenticate has opened, and returns its state and any cookie. Its messages are then in
// the stream. An error is ErrViolation, or the *wire.Reason with which the peer has closed the connection. A closing
// packet can have messages too, which the caller reads before it acts on the reason.
func (l *Link) Receive(counter uint32, plain []byte, now time.Duration) (state []byte, cookie *Cookie, _ error) {
	flags := plain[0]
	ack := le.Uint16(plain[1:])
	received := le.Uint16(plain[3:])
	hold := plain[5]

	r := fieldReader{rest: plain[fixedFieldBytes:]}
	var missed uint32
	if flags&flagMissed != 0 {
		missed = le.Uint32(r.take(missedBytes))
	}
	if flags&flagCookie != 0 {
		cookie = (*Cookie)(r.take(len(Cookie{})))
	}
	if flags&flagSegment != 0 {
		offset := le.Uint16(r.take(2))
		size := le.Uint16(r.take(2))
		data := r.take(min(int(size), MaxPacket))
		if !r.truncated {
			l.receiveSegment(offset, data)
		}
	}
	streamAdvanced, isValid := l.acknowledge(received)
	if r.truncated || !isValid {
		return nil, nil, ErrViolation
	}

	if flags&flagClose != 0 {
		reason, err := wire.ReadReason(r.rest)
		if err != nil {
			return nil, nil, ErrViolation
		}
		return nil, nil, reason
	}

	ackIsNew := l.receiveAck(ack, missed, hold, now)
	if ackIsNew && (streamAdvanced || l.acked == l.highest) {
		l.progressAt = now
	}
	gap := counter - l.lastReceived - 1
	l.missed = l.missed<<(gap+1) | (1<<gap - 1)
	l.lastReceived = counter
	l.lastReceivedAt = now
	l.owesAck = l.owesAck || gap > 0 || flags&flagPrompt != 0
	return r.rest, cookie, nil
}

// Settle calls lost once for each packet that needed an acknowledgement, and is known or taken to be lost. Such a
// packet may have arrived all the same. Lost bytes of the stream are sent again without the caller's help.
func (l *Link) Settle(now time.Duration, lost func(counter uint32)) {
	l.settle(now, func(counter uint32, p *sentPacket) {
		// The segments of packets from before the last rewind are being sent again already.
		if p.hasSegment && counter >= l.rewoundAt && !l.Delivered(p.streamEnd) {
			l.rewind()
			l.rewoundAt = l.NextCounter()
		}
		if p.needsAck && !p.arrived {
			lost(counter)
		}
	})
}

// DueAt returns when the link itself next needs a packet sent, or Settle called.
func (l *Link) DueAt() time.Duration { return min(l.SendAt(), l.timeoutAt()) }

// SendAt returns when the link itself next needs a packet sent.
func (l *Link) SendAt() time.Duration {
	if l.owesAck || l.Cookie != nil {
		return 0
	}
	probeAt := max(l.lastReceivedAt+probeAfter, l.lastSentAt+probeInterval)
	at := min(l.lastSentAt+keepAlive, probeAt, l.tailProbeAt())
	if l.sendable() > 0 {
		at = min(at, max(l.sendBy, l.ClearAt()))
	}
	return at
}

// Silence returns the time since the peer's last packet.
func (l *Link) Silence(now time.Duration) time.Duration { return now - l.lastReceivedAt }

// Stalled reports whether the peer has taken nothing for too long, or the counter is about to run out.
func (l *Link) Stalled(now time.Duration) bool {
	return now-l.progressAt > StallTimeout || l.lastSent > math.MaxUint32-1<<16
}
