package gateway

import (
	"maps"
	"net/netip"
	"slices"
	"unsafe"
)

func (g *Gateway) allConns() []*conn {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return slices.Collect(maps.Values(g.conns))
}

// HeldByStreams returns the memory of the connections' buffers.
func (g *Gateway) HeldByStreams() (sum int) {
	for _, c := range g.allConns() {
		c.mu.Lock()
		sum += c.link.Held()
		c.mu.Unlock()
	}
	return sum
}

// MostHeld returns the memory of the connection that has the most. No frame may be under way.
func (g *Gateway) MostHeld() (most int) {
	for _, c := range g.allConns() {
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
