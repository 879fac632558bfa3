package gateway

import (
	"syscall"

	"github.com/worlddb/worldd/internal/players/transport"
)

// packetsInCall is how many packets are handed to the operating system together.
const packetsInCall = 32

// sender writes packets to the UDP socket in batches, in parallel with other senders. It goes around package net, which
// lets only one goroutine write at a time, because sending takes much of a frame's time.
type sender struct {
	*Gateway
	raw   syscall.RawConn  // nil for a test's network
	write func(fd uintptr) // sends what it can of the queue; made once, so that flush does not allocate

	// queue[sent:count] has yet to be sent.
	queue       [packetsInCall]datagram
	count, sent int
	batch
}

type datagram struct {
	to   route
	data []byte
}

func newSender(g *Gateway) *sender {
	s := &sender{Gateway: g}
	if conn, ok := g.socket.(syscall.Conn); ok {
		s.raw, _ = conn.SyscallConn() // after an error, Gateway.send is used instead
	}
	for i := range s.queue {
		s.queue[i].data = make([]byte, 0, transport.MaxPacket)
	}
	s.write = func(fd uintptr) { s.sent += s.batch.send(fd, s.queue[s.sent:s.count]) }
	return s
}

// send sends a packet, or queues a copy of it until the next flush.
func (s *sender) send(packet []byte, to route) {
	if s.raw == nil || to.webSocket != nil || to.address.Addr().Zone() != "" {
		s.Gateway.send(packet, to)
		return
	}
	d := &s.queue[s.count]
	d.to = to
	d.data = append(d.data[:0], packet...)
	s.count++
	if s.count == len(s.queue) {
		s.flush()
	}
}

// flush sends all the queued packets.
func (s *sender) flush() {
	for s.sent < s.count {
		_ = s.raw.Control(s.write)
		if s.sent < s.count {
			// The first packet that was not taken goes through package net, which waits if the socket's buffer is full.
			s.Gateway.send(s.queue[s.sent].data, s.queue[s.sent].to)
			s.sent++
		}
	}
	s.count = 0
	s.sent = 0
}
