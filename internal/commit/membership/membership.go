// Package membership gives a node its place in a cluster, and changes who the members are.
//
// It refuses a node that does not belong among its peers before anything is changed, and it makes no change after
// which the remaining voters could not commit. A single node is a group of one voter, without a network.
package membership

import (
	"cmp"
	"crypto/rand"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/replay/raftconf"
)

// DefaultElectionTimeout suits nodes in one region.
const DefaultElectionTimeout = 200 * time.Millisecond

// Config makes a node one of a cluster.
type Config struct {
	Name string
	// Listener takes the other nodes' connections, which they make to Address.
	Listener        net.Listener
	Address         string
	Peers           raftconf.Peers
	Key             cluster.Key
	ElectionTimeout time.Duration
	// Rebuild sets the data directory's content aside, and joins as a new member.
	Rebuild bool
}

// standaloneTimeout is Raft's least. With nobody to hear from, waiting only delays the start.
const standaloneTimeout = 5 * time.Millisecond

// Self is what a node tells its peers, beside its Config.
type Self struct {
	DataDir string
	// World is the name in the manifest that the node was given, if it was given one.
	World   string
	Players cluster.PlayerAddress
	// Describe fills in the parts of a hello that the node's other parts know.
	Describe func(*cluster.Hello)
}

// Group is one node's view of its Raft group's members.
type Group struct {
	*host.Host
	config *Config // nil for a single node
	self   Self

	id raftconf.ID
	// process tells this process from another that runs on a copy of its directory.
	process string
	// givenPeers is --peers, if a rebuild has put the stored members in its place.
	givenPeers string
	network    *cluster.Network // nil for a single node
	raft       *raft.Raft

	changing sync.Mutex // held for a change of members
	// applicants has the hello of a node that asks to join.
	applicants chan cluster.Hello
	// claimant is a node that has called for the member that this one was with an earlier data directory.
	claimant        atomic.Pointer[cluster.Hello]
	directory       atomic.Pointer[disk.DirID]
	playerAddresses playerAddresses
}

// New returns the group of a node that is starting. The config is nil for a single node.
// The node then calls Vet, Enrol, Connect if it is in a cluster, and Start.
func New(h *host.Host, config *Config, self Self) *Group {
	return &Group{Host: h, config: config, self: self, process: rand.Text(), applicants: make(chan cluster.Hello, 1)}
}

// Connect makes the node's network, which answers no call until Start.
func (g *Group) Connect() (*cluster.Network, error) {
	caller, err := cluster.NewCaller(g.config.Key, g.config.Name, g.hello)
	if err != nil {
		return nil, err
	}
	g.network = cluster.NewNetwork(caller, g.config.Listener, g.admit, g.Log)
	g.network.Misdialled = g.misdialled
	return g.network, nil
}

// Start gives the group its running Raft. In a cluster it begins to answer the other nodes, and to watch them.
func (g *Group) Start(r *raft.Raft) {
	g.raft = r
	if g.network != nil {
		g.network.Start()
		g.Go(g.watchCluster)
	}
}

// ID returns this node's id.
func (g *Group) ID() raftconf.ID { return g.id }

// Network returns the connections to the other nodes. It is nil for a single node, and before Connect.
func (g *Group) Network() *cluster.Network { return g.network }

// ElectionTimeout returns how long the node waits to hear from a leader.
func (g *Group) ElectionTimeout() time.Duration {
	if g.config == nil {
		return standaloneTimeout
	}
	return cmp.Or(g.config.ElectionTimeout, DefaultElectionTimeout)
}
