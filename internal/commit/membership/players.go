package membership

import (
	"context"
	"slices"
	"sync"

	"github.com/worlddb/worldd/internal/commit/cluster"
)

// playerAddresses has where the other nodes take players, as each last said. One that is down stays, since it may be back.
type playerAddresses struct {
	mu    sync.Mutex
	known map[string]cluster.PlayerAddress
}

func (e *playerAddresses) note(h cluster.Hello) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.known == nil {
		e.known = map[string]cluster.PlayerAddress{}
	}
	if h.Players.UDP != "" {
		e.known[h.ID.Name()] = h.Players
	}
}

// PlayerAddresses returns where the members take players, this node first, and whether it knows that of all.
func (g *Group) PlayerAddresses() (all []cluster.PlayerAddress, whole bool) {
	g.playerAddresses.mu.Lock()
	defer g.playerAddresses.mu.Unlock()
	all = []cluster.PlayerAddress{g.self.Players}
	whole = true
	for _, m := range g.List() {
		if address, known := g.playerAddresses.known[m.ID.Name()]; m.ID.Name() == g.id.Name() {
			continue
		} else if whole = whole && known; known && !slices.Contains(all, address) {
			all = append(all, address)
		}
	}
	return all, whole
}

// RefreshPlayerAddresses asks the other members.
func (g *Group) RefreshPlayerAddresses(ctx context.Context) {
	members, _ := g.Ask(ctx) // a single node has none to ask
	for _, m := range members {
		g.playerAddresses.note(m.Answer.Hello)
	}
}
