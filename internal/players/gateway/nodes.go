package gateway

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/worlddb/worldd/internal/players/wire"
)

const (
	addressRefreshInterval = 5 * time.Second
	addressRefreshTimeout  = 300 * time.Millisecond
)

// addressRefresh limits how often the other nodes are asked where they accept players.
type addressRefresh struct {
	mu   sync.Mutex
	last time.Time
}

// refreshAddresses asks the other nodes for their addresses, unless that was done lately.
func (g *Gateway) refreshAddresses(ctx context.Context) {
	g.addressRefresh.mu.Lock()
	defer g.addressRefresh.mu.Unlock()
	if time.Since(g.addressRefresh.last) < addressRefreshInterval/2 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, addressRefreshTimeout)
	defer cancel()
	g.node.Members.RefreshPlayerAddresses(ctx)
	g.addressRefresh.last = time.Now()
}

// keepAddressesFresh runs until the gateway is closed.
func (g *Gateway) keepAddressesFresh() {
	for g.sleep(addressRefreshInterval) {
		g.refreshAddresses(g.ctx)
	}
}

// playerNodes returns where the members accept players, this node first.
func (g *Gateway) playerNodes() []wire.Node {
	addresses, _ := g.node.Members.PlayerAddresses()
	nodes := make([]wire.Node, len(addresses))
	for i, address := range addresses {
		nodes[i] = wire.Node(address)
	}
	return nodes
}

// updateNodesMessage encodes the current list of nodes. A cluster's clients are sent each new list, because a session
// can outlast all the nodes that its ticket named.
func (f *frames) updateNodesMessage() {
	nodes := f.playerNodes()
	message := wire.AppendNodes(wire.KindNodes.Append(nil), nodes)
	if !slices.Equal(message, f.nodesMessage) {
		f.nodesMessage = message
		f.nodesVersion++
		f.isClustered = len(nodes) > 1
	}
}
