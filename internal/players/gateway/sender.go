package gateway

import (
	"syscall"

	"github.com/worlddb/worldd/internal/players/transport"
)

// packetsInCall go to the system together.
const packetsInCall = 32

// sender writes to the UDP socket beside others. The net package lets one goroutine write at a time, and sending is much of a frame.
type sender struct {
	*Gateway
	raw   syscall.RawConn // nil for a test's network
	write func(fd uintptr)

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
	if conn, is := g.socket.(syscall.Conn); is {
		s.raw, _ = conn.SyscallConn() // without it, the usual way serves
	}
	for i := range s.queue {
		s.queue[i].data = make([]byte, 0, transport.MaxPacket)
	}
	s.write = func(fd uintptr) { s.sent += s.batch.send(fd, s.queue[s.sent:s.count]) }
	return s
}

// send may keep a copy of the packet until flush.
func (s *sender) send(packet []byte, to route) {
	if s.raw == nil || to.socket != nil || to.address.Addr().Zone() != "" {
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

func (s *sender) flush() {
	for s.sent < s.count {
		_ = s.raw.Control(s.write)
		if s.sent < s.count {
			// The first that was not taken goes the usual way, which waits if the socket's buffer is full.
			s.Gateway.send(s.queue[s.sent].data, s.queue[s.sent].to)
			s.sent++
		}
	}
	s.count = 0
	s.sent = 0
}
