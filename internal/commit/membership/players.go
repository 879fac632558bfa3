package membership

import (
	"context"
	"slices"
	"sync"

	"github.com/worlddb/worldd/internal/commit/cluster"
)

// playerAddresses records, by name, where each other node last said that it accepts players. A node that is down keeps
// its entry, since it may come back.
type playerAddresses struct {
	mu    sync.Mutex
	known map[string]cluster.PlayerAddress
}

func (p *playerAddresses) note(h cluster.Hello) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.known == nil {
		p.known = map[string]cluster.PlayerAddress{}
	}
	if h.Players.UDP != "" {
		p.known[h.ID.Name()] = h.Players
	}
}

// PlayerAddresses returns the addresses at which the members accept players, with this node's first. complete reports
// whether every member's address is known.
func (g *Group) PlayerAddresses() (all []cluster.PlayerAddress, complete bool) {
	g.playerAddresses.mu.Lock()
	defer g.playerAddresses.mu.Unlock()
	all = []cluster.PlayerAddress{g.self.Players}
	complete = true
	for _, m := range g.List() {
		if m.ID.Name() == g.id.Name() {
			continue
		}
		address, known := g.playerAddresses.known[m.ID.Name()]
		if !known {
			complete = false
		} else if !slices.Contains(all, address) {
			all = append(all, address)
		}
	}
	return all, complete
}

// RefreshPlayerAddresses asks the other members where they accept players.
func (g *Group) RefreshPlayerAddresses(ctx context.Context) {
	members, _ := g.ProbeMembers(ctx) // a single node has none to ask
	for _, m := range members {
		g.playerAddresses.note(m.Answer.Hello)
	}
}
