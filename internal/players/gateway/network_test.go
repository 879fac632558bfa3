package gateway_test

import (
	"context"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// conditions are what a path does to packets, each way.
type conditions struct {
	loss, duplicates float64
	delay, jitter    time.Duration // jitter reorders
}

type datagram struct {
	data    []byte
	address netip.AddrPort // the client's
	at      time.Time
}

// network joins clients to one node's socket, in a bubble's time.
type network struct {
	mu       sync.Mutex
	rng      *rand.Rand
	node     *nodeSocket
	clients  map[netip.AddrPort]*clientSocket
	up, down []datagram // all that was sent
	sendTime time.Duration
}

// path is one client's way through the network, which all its sockets share.
type path struct {
	*network
	conditions
	socket *clientSocket // the last
	order  time.Duration
}

func (p *path) set(w conditions) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conditions = w
}

// carry delivers a datagram as the path's conditions allow. The caller holds the lock.
func (p *path) carry(d datagram, to chan datagram) {
	for copies := 1; copies == 1 || p.rng.Float64() < p.duplicates; copies++ {
		if d := (datagram{slices.Clone(d.data), d.address, d.at}); p.rng.Float64() >= p.loss {
			p.order++ // timers for one moment fire in any order
			time.AfterFunc(p.delay+time.Duration(p.rng.Int64N(int64(p.jitter)+1))+p.order, func() {
				select {
				case to <- d:
				default:
				}
			})
		}
	}
}

type mailbox struct {
	in     chan datagram
	closed context.Context
	close  func()
}

func newMailbox() mailbox {
	closed, stop := context.WithCancel(context.Background())
	return mailbox{make(chan datagram, 4096), closed, stop}
}

func (m *mailbox) ReadFromUDPAddrPort(buf []byte) (int, netip.AddrPort, error) {
	select {
	case d := <-m.in:
		return copy(buf, d.data), d.address, nil
	case <-m.closed.Done():
		return 0, netip.AddrPort{}, net.ErrClosed
	}
}

type nodeSocket struct {
	mailbox
	*network
}

func (n *network) listen() *nodeSocket {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.node = &nodeSocket{newMailbox(), n}
	return n.node
}

func (s *nodeSocket) Close() error {
	s.close()
	return nil
}

func (s *nodeSocket) WriteToUDPAddrPort(packet []byte, to netip.AddrPort) (int, error) {
	s.mu.Lock()
	if d := (datagram{slices.Clone(packet), to, time.Now()}); s.closed.Err() == nil {
		s.down = append(s.down, d)
		if s.clients[to] != nil {
			s.clients[to].path.carry(d, s.clients[to].in)
		}
	}
	took := s.sendTime
	s.mu.Unlock()
	time.Sleep(took)
	return len(packet), nil
}

type clientSocket struct {
	net.Conn
	mailbox
	path    *path
	address netip.AddrPort
}

func (p *path) dial(context.Context, string) (net.Conn, error) {
	s := &clientSocket{mailbox: newMailbox(), path: p}
	s.move()
	return s, nil
}

// move gives the socket another address, as a NAT does.
func (s *clientSocket) move() {
	p := s.path
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clients[s.address] = nil
	s.address = netip.AddrPortFrom(netip.MustParseAddr("192.0.2.1"), uint16(len(p.clients)))
	p.clients[s.address] = s
	p.socket = s
}

func (s *clientSocket) Read(buf []byte) (int, error) {
	n, _, err := s.ReadFromUDPAddrPort(buf)
	return n, err
}

func (s *clientSocket) Write(packet []byte) (int, error) {
	p := s.path
	p.mu.Lock()
	defer p.mu.Unlock()
	d := datagram{slices.Clone(packet), s.address, time.Now()}
	p.up = append(p.up, d)
	p.carry(d, p.node.in)
	return len(packet), nil
}

func (s *clientSocket) Close() error {
	s.close()
	return nil
}

// traffic returns what an address has sent, and has been sent.
func (n *network) traffic(address netip.AddrPort) (up, down []datagram) {
	n.mu.Lock()
	defer n.mu.Unlock()
	others := func(d datagram) bool { return d.address != address }
	return slices.DeleteFunc(slices.Clone(n.up), others), slices.DeleteFunc(slices.Clone(n.down), others)
}

func (p *path) address() netip.AddrPort {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.socket.address
}

func size(datagrams []datagram) (bytes int) {
	for _, d := range datagrams {
		bytes += len(d.data)
	}
	return bytes
}
