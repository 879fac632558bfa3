package gateway

import "syscall"

// sender writes to the UDP socket beside others. The net package lets one goroutine write at a time, and sending is much of a frame.
type sender struct {
	*Gateway
	raw   syscall.RawConn // nil for a test's network
	write func(fd uintptr)

	packet  []byte
	address syscall.Sockaddr
	v4      syscall.SockaddrInet4
	v6      syscall.SockaddrInet6
	err     error
}

func newSender(g *Gateway) *sender {
	s := &sender{Gateway: g}
	if conn, is := g.socket.(syscall.Conn); is {
		s.raw, _ = conn.SyscallConn() // without it, the usual way serves
	}
	s.write = func(fd uintptr) { s.err = syscall.Sendto(int(fd), s.packet, 0, s.address) }
	return s
}

func (s *sender) send(packet []byte, to route) {
	if ip := to.address.Addr(); s.raw != nil && to.socket == nil && ip.Zone() == "" {
		if s.packet = packet; ip.Is4() {
			s.v4.Addr, s.v4.Port, s.address = ip.As4(), int(to.address.Port()), &s.v4
		} else {
			s.v6.Addr, s.v6.Port, s.address = ip.As16(), int(to.address.Port()), &s.v6
		}
		if s.raw.Control(s.write) == nil && s.err == nil {
			return
		}
	}
	s.Gateway.send(packet, to) // which waits if the socket's buffer is full
}
