package transport

import (
	"bytes"
	"crypto/cipher"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/flynn/noise"
	"github.com/worlddb/worldd/internal/players/wire"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t testing.TB) (client, node *Link) {
	acceptor, err := NewAcceptor(bytes.Repeat([]byte{1}, 32))
	must(t, err)
	h, err := NewHandshake(acceptor.PublicKey(), nil, nil)
	must(t, err)
	answer, node, err := acceptor.Accept(h.Hello(), 0, func([]byte) (uint32, *wire.Reason) { return 7, nil })
	must(t, err)
	flipped := slices.Clone(answer)
	noKey := slices.Clone(answer)
	flipped[len(flipped)-1] ^= 1
	clear(noKey[replyHeader:][:32])
	for _, forged := range [][]byte{flipped, noKey} {
		if _, err := h.Receive(forged, 0); !errors.Is(err, Forged) {
			t.Fatalf("a forged answer gives %v", err)
		}
	}
	client, err = h.Receive(answer, 0)
	must(t, err)
	return client, node
}

func deliver(l *Link, packet []byte, now time.Duration) ([]byte, error) {
	counter, plain, err := l.Authenticate(slices.Clone(packet))
	if err != nil {
		return nil, err
	}
	state, _, err := l.Receive(counter, plain, now)
	return state, err
}

// nonceChecker fails the test if its key seals twice with one nonce.
type nonceChecker struct {
	cipher.AEAD
	t    *testing.T
	used map[string]bool
}

func (w nonceChecker) Seal(dst, nonce, plain, data []byte) []byte {
	if w.used[string(nonce)] {
		w.t.Fatalf("the nonce %x is used twice", nonce)
	}
	w.used[string(nonce)] = true
	return w.AEAD.Seal(dst, nonce, plain, data)
}

type end struct {
	*Link
	inbox                 map[time.Duration][][]byte
	written, read         [][]byte
	sent                  []uint32 // packets that need an acknowledgement
	arrived, reportedLost map[uint32]bool
}

func (e *end) step(t *testing.T, peer *end, rng *rand.Rand, now time.Duration, loss float64, busy bool) {
	for _, packet := range e.inbox[now] {
		state, err := deliver(e.Link, packet, now)
		if errors.Is(err, Replayed) {
			continue
		}
		must(t, err)
		if len(state) > 0 {
			peer.arrived[le.Uint32(state)] = true
		}
		for message, err := e.Read(1 << 16); message != nil || err != nil; message, err = e.Read(1 << 16) {
			must(t, err)
			e.read = append(e.read, slices.Clone(message))
		}
	}
	if busy && e.Buffered() < 4000 && rng.IntN(20) == 0 {
		message := bytes.Repeat([]byte{byte(len(e.written))}, 1+rng.IntN(1<<rng.IntN(15)))
		e.Write(message, now)
		e.written = append(e.written, message)
	}
	e.Settle(now, func(counter uint32) { e.reportedLost[counter] = true })
	needsAck := busy && now/time.Second%2 == 0 && now%(50*time.Millisecond) == 0
	if needsAck || now >= e.SendAt() && now%(30*time.Millisecond) == 0 {
		packet := e.Begin(nil, now, 100+rng.IntN(1000))
		if needsAck {
			packet = le.AppendUint32(packet, e.NextCounter())
			e.sent = append(e.sent, e.NextCounter())
		}
		packet = e.Seal(packet, now, needsAck)
		for range 1 + rng.IntN(10)/9 {
			if at := now + time.Duration(1+rng.IntN(9))*10*time.Millisecond; rng.Float64() >= loss {
				peer.inbox[at] = append(peer.inbox[at], packet)
			}
		}
	}
}

func TestTheLanesKeepTheirPromises(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 0))
			loss := float64(seed%4) / 10
			client, node := connect(t)
			var ends [2]*end
			for i, l := range []*Link{client, node} {
				// Both counters and offsets pass the end of their 16 bits, and the offsets that of their 32.
				l.lastSent = 65_400
				l.lastSettled = 65_400
				l.lastAcked = 65_400
				l.lastReceived = 65_400
				l.acked = math.MaxUint32 - 999
				l.next = math.MaxUint32 - 999
				l.highest = math.MaxUint32 - 999
				l.received = math.MaxUint32 - 999
				l.sealer = nonceChecker{l.sealer, t, map[string]bool{}}
				ends[i] = &end{
					Link:         l,
					inbox:        map[time.Duration][][]byte{},
					arrived:      map[uint32]bool{},
					reportedLost: map[uint32]bool{},
				}
			}
			prelude := bytes.Repeat([]byte("p"), 20_000)
			node.WriteShared(Frame(prelude))
			ends[1].written = append(ends[1].written, prelude)
			for now := time.Duration(0); now < 90*time.Second; now += 10 * time.Millisecond {
				for i, e := range ends {
					e.step(t, ends[1-i], rng, now, loss, now < time.Minute)
					if e.Stalled(now) {
						t.Fatalf("end %d has stalled at %v", i, now)
					}
				}
			}
			for i, e := range ends {
				e.Trim()
				if !slices.EqualFunc(e.written, ends[1-i].read, bytes.Equal) || len(e.written) < 20 || e.MemoryBytes() > 600 {
					t.Errorf(
						"end %d wrote %d messages, of which %d were read, and holds %d bytes",
						i,
						len(e.written),
						len(ends[1-i].read),
						e.MemoryBytes(),
					)
				}
				for _, counter := range e.sent {
					if !e.arrived[counter] && !e.reportedLost[counter] {
						t.Fatalf("end %d was never told that packet %d was lost", i, counter)
					}
				}
			}
		})
	}
}

func TestTheCounterNeverWraps(t *testing.T) {
	client, _ := connect(t)
	client.lastSent = math.MaxUint32 - 1
	if client.Seal(client.Begin(nil, 0, 0), 0, false) == nil || client.Seal(client.Begin(nil, 0, 0), 0, false) != nil ||
		!client.Stalled(0) {
		t.Error("just one more packet should be sealed")
	}
}

func TestPacketsAreThoseOfNoise(t *testing.T) {
	key := [32]byte{9}
	l := newLink(noise.UnsafeNewCipherState(suite, key, 0), noise.UnsafeNewCipherState(suite, key, 0), 0, 0)
	l.lastSent = 0x01020303
	packet := l.Seal(append(l.Begin(nil, 0, 0), "state"...), 0, false)
	plain, err := noise.UnsafeNewCipherState(suite, key, 0x01020304).Decrypt(nil, packet[:nodeHeader], packet[nodeHeader:])
	if err != nil || !bytes.HasSuffix(plain, []byte("state")) {
		t.Errorf("%q, %v", plain, err)
	}
}

func TestACookieIsForOneAddressAndAShortTime(t *testing.T) {
	a, err := NewAcceptor(make([]byte, 32))
	must(t, err)
	from := netip.MustParseAddrPort("[2001:db8::1]:5")
	cookie := Cookie(a.Challenge(from, Token{1}, time.Minute)[replyHeader:])
	if !a.Verified(cookie, from, Token{1}, time.Minute+cookiePeriod) ||
		a.Verified(cookie, from, Token{1}, time.Minute+2*cookiePeriod) ||
		a.Verified(cookie, from, Token{2}, time.Minute) ||
		a.Verified(cookie, netip.AddrPortFrom(from.Addr(), 6), Token{1}, time.Minute) ||
		a.Verified(cookie, netip.AddrPortFrom(from.Addr().Next(), 5), Token{1}, time.Minute) {
		t.Error("the cookie is good for more, or less")
	}
}

// FuzzLink gives a link any plaintexts, as a peer that has the keys could.
func FuzzLink(f *testing.F) {
	f.Add(
		[]byte{flagSegment | flagMissed, 1, 0, 5, 0, 0, 1, 0, 0, 0, 0, 0, 2, 0, 1, 64},
		[]byte{flagClose, 0, 0, 5, 0, 0, 0, 0, 0, 0},
		uint32(1),
	)
	f.Fuzz(func(t *testing.T, first, second []byte, gap uint32) {
		_, node := connect(t)
		node.Write(make([]byte, 3000), 0)
		for i, plain := range [][]byte{first, second} {
			now := time.Duration(i) * time.Second
			node.Seal(node.Begin(nil, now, 1000), now, true)
			if len(plain) < minSealed-TagBytes || len(plain) > MaxPacket {
				return
			}
			if _, _, err := node.Receive(node.lastReceived+1+gap%1000, plain, now); err != nil {
				return
			}
			for message := []byte{}; message != nil; {
				message, _ = node.Read(100)
			}
			node.Settle(now, func(uint32) {})
			if node.sendable() < 0 || node.Backlog() > 3002 || node.Settled() > node.lastSent {
				t.Fatalf("%+v", node)
			}
		}
	})
}

// FuzzHandshake gives both ends any packet.
func FuzzHandshake(f *testing.F) {
	acceptor, err := NewAcceptor(make([]byte, 32))
	must(f, err)
	h, err := NewHandshake(acceptor.PublicKey(), nil, nil)
	must(f, err)
	f.Add(h.Hello())
	f.Add(append([]byte{typeAccept}, h.Hello()[2:]...))
	f.Fuzz(func(t *testing.T, packet []byte) {
		h, err := NewHandshake(acceptor.PublicKey(), nil, nil)
		must(t, err)
		if len(packet) >= replyHeader {
			if link, _ := h.Receive(slices.Concat(packet[:1], h.Hello()[2:10], packet[replyHeader:]), 0); link != nil {
				t.Fatal("a made-up answer gave a link")
			}
		}
		_, _, reply, err := ParseHello(packet)
		if reply == nil && err == nil {
			reply, _, _ = acceptor.Accept(packet, 0, func([]byte) (uint32, *wire.Reason) { return 0, wire.BadTicket })
		}
		if len(reply) > len(packet) {
			t.Fatalf("%d bytes drew %d", len(packet), len(reply))
		}
	})
}
