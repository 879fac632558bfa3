// Package membership gives a node its place in a cluster, and adds and removes members.
//
// A node that does not belong among its peers is refused before anything is changed. No change of members is made that
// would leave the remaining voters unable to commit. A single node is a group of one voter, without a network.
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

// Config makes a node a member of a cluster.
type Config struct {
	Name string
	// Listener accepts the connections that other nodes make to Address.
	Listener        net.Listener
	Address         string
	Peers           raftconf.Peers
	Key             cluster.Key
	ElectionTimeout time.Duration
	// Rebuild sets the data directory's content aside, and joins as a new member.
	Rebuild bool
}

// standaloneTimeout is the shortest election timeout that Raft allows. A single node has no leader to wait for, so a
// longer one would only delay its start.
const standaloneTimeout = 5 * time.Millisecond

// Self is what a node tells its peers about itself, in addition to its Config.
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
	// process is a random id that tells this process from another that runs on a copy of its data directory.
	process string
	// givenPeers is the value of --peers, if a rebuild has replaced config.Peers with the stored members.
	givenPeers string
	network    *cluster.Network // nil for a single node
	raft       *raft.Raft

	changing sync.Mutex // held for a change of members
	// applicants passes the hello of a node that asks to join to the leader's watch loop.
	applicants chan cluster.Hello
	// claimant is the hello of a node that has dialled this node's name under another id: the id that this node had with
	// an earlier data directory.
	claimant        atomic.Pointer[cluster.Hello]
	directory       atomic.Pointer[disk.DirID]
	playerAddresses playerAddresses
}

// New returns the group of a node that is starting. The config is nil for a single node. The node then calls
// CheckBelongs, Enrol, Connect if it is in a cluster, and Start.
func New(h *host.Host, config *Config, self Self) *Group {
	return &Group{Host: h, config: config, self: self, process: rand.Text(), applicants: make(chan cluster.Hello, 1)}
}

// Connect creates the node's network, which accepts no connection until Start.
func (g *Group) Connect() (*cluster.Network, error) {
	caller, err := cluster.NewCaller(g.config.Key, g.config.Name, g.hello)
	if err != nil {
		return nil, err
	}
	g.network = cluster.NewNetwork(caller, g.config.Listener, g.admit, g.Log)
	g.network.OnMisdial = g.onMisdial
	return g.network, nil
}

// Start gives the group its running Raft. In a cluster, it also begins to answer the other nodes and to watch them.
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

// ElectionTimeout returns how long the node waits for a leader's message before it starts an election.
func (g *Group) ElectionTimeout() time.Duration {
	if g.config == nil {
		return standaloneTimeout
	}
	return cmp.Or(g.config.ElectionTimeout, DefaultElectionTimeout)
}
