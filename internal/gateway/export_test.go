package gateway

import (
	"net/netip"
	"unsafe"
)

// MostHeld returns the memory of the connection that has the most. No frame may be under way.
func (g *Gateway) MostHeld() (most int) {
	g.mu.RLock()
	var conns []*conn
	for _, c := range g.conns {
		conns = append(conns, c)
	}
	g.mu.RUnlock()
	for _, c := range conns {
		c.mu.Lock()
		fixed := int(unsafe.Sizeof(*c)+unsafe.Sizeof(*c.link)) + cap(c.commands)*int(unsafe.Sizeof(c.commands[0])) + 8*cap(c.holdings.items) + cap(c.holdings.others)*int(unsafe.Sizeof(c.holdings.others[0]))
		most = max(most, fixed+c.link.Held()+c.view.Held()+c.commandBytes)
		c.mu.Unlock()
	}
	return most
}

// Receive takes a packet as the reader would.
func (g *Gateway) Receive(packet []byte, from netip.AddrPort) error {
	return (&receiver{Gateway: g}).receive(packet, route{address: from})
}
