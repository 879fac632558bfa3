package gateway

import (
	"maps"
	"net/netip"
	"slices"
	"unsafe"

	"github.com/prometheus/client_golang/prometheus"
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
		sum += c.link.MemoryBytes()
		c.mu.Unlock()
	}
	return sum
}

// MostHeld returns the memory of the connection that has the most. No frame may be under way.
func (g *Gateway) MostHeld() (most int) {
	for _, c := range g.allConns() {
		c.mu.Lock()
		structs := int(unsafe.Sizeof(*c) + unsafe.Sizeof(*c.link))
		commands := cap(c.commands)*int(unsafe.Sizeof(c.commands[0])) + c.commandBytes
		h := &c.holdings
		holdings := 8*cap(h.dirtyItems) + cap(h.dirtyOthers)*int(unsafe.Sizeof(h.dirtyOthers[0]))
		most = max(most, structs+commands+holdings+c.link.MemoryBytes()+c.view.MemoryBytes())
		c.mu.Unlock()
	}
	return most
}

// Receive takes a packet as the reader would.
func (g *Gateway) Receive(packet []byte, from netip.AddrPort) error {
	return (&receiver{Gateway: g}).receive(packet, route{address: from})
}

// InEachFrame has each frame call fn after it has taken its news, and before it evaluates views and writes results.
// No frame may be under way.
func (g *Gateway) InEachFrame(fn func()) {
	g.mu.Lock() // each frame begins by taking this lock, and so sees the change
	defer g.mu.Unlock()
	g.metrics.subscriptions = hookedGauge{Gauge: g.metrics.subscriptions, onSet: fn}
}

type hookedGauge struct {
	prometheus.Gauge
	onSet func()
}

func (h hookedGauge) Set(float64) { h.onSet() }
