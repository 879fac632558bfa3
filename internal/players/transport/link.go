package transport

import (
	"crypto/cipher"
	"math"
	"time"

	"github.com/flynn/noise"
	"github.com/worlddb/worldd/internal/players/wire"
	"golang.org/x/crypto/chacha20poly1305"
)

const (
	// The clear part of a sealed packet: its type, a client's connection id, and its counter.
	clientHeader = 1 + 4 + 4
	nodeHeader   = 1 + 4
	tagBytes     = chacha20poly1305.Overhead
	// TagBytes is what Seal adds.
	TagBytes  = tagBytes
	minSealed = 6 + tagBytes
	// MaxOverhead is the most that a packet has besides its lanes.
	MaxOverhead = clientHeader + minSealed + 4 + len(Cookie{}) + 4

	holdUnit = 4 * time.Millisecond
)

// The flags of a sealed packet.
const (
	flagPrompt = 1 << iota
	flagMissed
	flagCookie
	flagSegment
	flagClose
)

// Link is one end of a connection. It is for one goroutine at a time.
type Link struct {
	Stream
	// Cookie, if set, goes in the next packet.
	Cookie *Cookie

	sealer, opener cipher.AEAD
	nonce          [chacha20poly1305.NonceSize]byte
	id             uint32 // on a client

	// The peer's newest packet, which of the 32 before that did not come, and when it came.
	newest, missed uint32
	heardAt        time.Duration
	ackOwed        bool

	history
}

func newLink(send, receive *noise.CipherState, id uint32, now time.Duration) *Link {
	// Noise's own cipher allocates for each packet. This is the same construction.
	aead := func(state *noise.CipherState) cipher.AEAD {
		key := state.UnsafeKey()
		c, _ := chacha20poly1305.New(key[:]) // the size is right
		return c
	}
	l := &Link{sealer: aead(send), opener: aead(receive), id: id, heardAt: now}
	l.sentAt = now
	l.progressAt = now
	l.wait = estimate{firstWait, 0}
	return l
}

func (l *Link) nonceOf(counter uint32) []byte {
	le.PutUint32(l.nonce[4:], counter)
	return l.nonce[:]
}

// headers returns the sizes of the clear part of this end's packets, and of the peer's.
func (l *Link) headers() (own, peers int) {
	if l.id != 0 {
		return clientHeader, nodeHeader
	}
	return nodeHeader, clientHeader
}

// Next returns the counter of the packet that is begun next.
func (l *Link) Next() uint32 { return l.sent + 1 }

// Begin begins a packet in buf, with up to room bytes of the reliable lane. The caller appends its state, and seals it.
func (l *Link) Begin(buf []byte, now time.Duration, room int) []byte {
	buf = append(buf[:0], TypeSealed)
	if l.id != 0 {
		buf = le.AppendUint32(buf, l.id)
	}
	buf = le.AppendUint32(buf, l.Next())
	at := len(buf)
	buf = le.AppendUint16(le.AppendUint16(append(buf, 0), uint16(l.newest)), uint16(l.received))
	buf = append(buf, byte(min((now-l.heardAt)/holdUnit, math.MaxUint8)))
	if l.missed != 0 {
		buf[at] |= flagMissed
		buf = le.AppendUint32(buf, l.missed)
	}
	if l.Cookie != nil {
		buf[at] |= flagCookie
		buf = append(buf, l.Cookie[:]...)
		l.Cookie = nil
	}
	if offset, data := l.segment(room); len(data) > 0 {
		buf[at] |= flagSegment
		buf = append(le.AppendUint16(le.AppendUint16(buf, uint16(offset)), uint16(len(data))), data...)
	}
	return buf
}

// Seal ends a packet. With matters, its owner wants to hear soon if it is lost.
// It returns nil once the counter has run out, which Stalled reports long before.
func (l *Link) Seal(packet []byte, now time.Duration, matters bool) []byte {
	if l.sent == math.MaxUint32 {
		return nil
	}
	header, _ := l.headers()
	if l.record(now, matters, packet[header]&flagSegment != 0, now-l.heardAt >= probeAfter, l.next) {
		packet[header] |= flagPrompt
	}
	l.ackOwed = false
	return l.sealer.Seal(packet[:header], l.nonceOf(l.sent), packet[header:], packet[:header])
}

// Close returns a packet that ends the connection.
func (l *Link) Close(buf []byte, now time.Duration, reason *wire.Reason) []byte {
	buf = l.Begin(buf, now, 0)
	header, _ := l.headers()
	buf[header] |= flagClose
	return l.Seal(reason.Append(buf), now, false)
}

// Authenticate decrypts a packet in place, if it is the peer's and is new. The link is unchanged until Take.
func (l *Link) Authenticate(packet []byte) (counter uint32, plain []byte, err error) {
	_, header := l.headers()
	switch {
	case len(packet) > MaxPacket:
		return 0, nil, Oversized
	case len(packet) < header+minSealed:
		return 0, nil, Truncated
	}
	counter = le.Uint32(packet[header-4:])
	plain, err = l.opener.Open(packet[header:header], l.nonceOf(counter), packet[header:], packet[:header])
	if err != nil {
		return 0, nil, Forged
	}
	if counter <= l.newest {
		return 0, nil, Replayed
	}
	return counter, plain, nil
}

// Take takes an authentic packet, and returns its state and any cookie. Its messages are then in the stream.
// An error is ErrViolation, or the *wire.Reason with which the peer has closed.
func (l *Link) Take(counter uint32, plain []byte, now time.Duration) (state []byte, cookie *Cookie, _ error) {
	flags := plain[0]
	ack := le.Uint16(plain[1:])
	received := le.Uint16(plain[3:])
	hold := plain[5]
	rest := plain[6:]
	whole := true
	take := func(n int) (part []byte) {
		whole = whole && len(rest) >= n
		if !whole {
			return make([]byte, n)
		}
		part = rest[:n]
		rest = rest[n:]
		return part
	}
	var missed uint32
	if flags&flagMissed != 0 {
		missed = le.Uint32(take(4))
	}
	if flags&flagCookie != 0 {
		cookie = (*Cookie)(take(len(Cookie{})))
	}
	if flags&flagSegment != 0 {
		offset := le.Uint16(take(2))
		size := le.Uint16(take(2))
		if data := take(min(int(size), MaxPacket)); whole {
			l.takeSegment(offset, data)
		}
	}
	advanced, possible := l.acknowledge(received)
	if !whole || !possible {
		return nil, nil, ErrViolation
	}
	if flags&flagClose != 0 {
		if reason, err := wire.ReadReason(rest); err == nil {
			return nil, nil, reason
		}
		return nil, nil, ErrViolation
	}
	if l.takeAck(ack, missed, hold, now) && (advanced || l.acked == l.highest) {
		l.progressAt = now
	}
	gap := counter - l.newest - 1
	l.missed = l.missed<<(gap+1) | (1<<gap - 1)
	l.newest = counter
	l.heardAt = now
	l.ackOwed = l.ackOwed || gap > 0 || flags&flagPrompt != 0
	return rest, cookie, nil
}

// Settle calls lost for each packet that is now known or taken to be lost. Such a packet may have arrived all the same.
func (l *Link) Settle(now time.Duration, lost func(counter uint32)) {
	l.settle(now, func(counter uint32, f *flight) {
		if f.carries && counter >= l.rewoundAt && l.rewind(f.streamEnd) {
			l.rewoundAt = l.Next()
		}
		if f.matters && !f.arrived {
			lost(counter)
		}
	})
}

// DueAt returns when the link needs a packet sent, or Settle called, for its own sake.
func (l *Link) DueAt() time.Duration { return min(l.SendAt(), l.timeoutAt()) }

// SendAt returns when the link needs a packet sent.
func (l *Link) SendAt() time.Duration {
	at := min(l.sentAt+KeepAlive, max(l.heardAt+probeAfter, l.sentAt+probeInterval), l.tailAt())
	if l.ackOwed || l.Cookie != nil {
		return 0
	}
	if l.Unsent() > 0 {
		at = min(at, max(l.sendBy, l.ClearAt()))
	}
	return at
}

// Silence returns how long the peer has not been heard.
func (l *Link) Silence(now time.Duration) time.Duration { return now - l.heardAt }

// Stalled reports whether the peer has taken nothing for too long, or the keys are used up.
func (l *Link) Stalled(now time.Duration) bool {
	return now-l.progressAt > StallTimeout || l.sent > math.MaxUint32-1<<16
}
