package harness

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Node is a server that belongs to a cluster.
type Node struct {
	*Server
	Name string
	// Listen is the address on which the node listens for the other nodes. Peer is the address that they dial,
	// which differs if a test puts a proxy between them.
	Listen, Peer string
}

// Cluster is the nodes of one world.
type Cluster struct {
	Nodes    []*Node
	KeyFile  string
	binaries Binaries
	dir      string
}

// NewCluster describes a cluster of the named nodes in dir, and does not start it.
func (b Binaries) NewCluster(dir string, names ...string) (*Cluster, error) {
	c := &Cluster{KeyFile: filepath.Join(dir, "cluster.key"), binaries: b, dir: dir}
	for _, name := range names {
		c.Nodes = append(c.Nodes, c.NewNode(name))
	}
	c.SetPeers()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return c, err
	}
	return c, os.WriteFile(c.KeyFile, []byte("a secret of thirty-two bytes or more\n"), 0o600)
}

// NewNode describes a node that has the cluster's key. It does not add the node to c.Nodes.
func (c *Cluster) NewNode(name string) *Node {
	n := &Node{Name: name, Listen: FreeAddress()}
	n.Peer = n.Listen
	port := strings.TrimPrefix(n.Listen, "127.0.0.1:")
	n.Server = c.binaries.NewServer(filepath.Join(c.dir, name+"-"+port), c.flags(n)...)
	return n
}

func (c *Cluster) flags(n *Node) []string {
	return []string{"--node", n.Name, "--raft", n.Listen, "--cluster-key", c.KeyFile}
}

// Peers returns the list for --peers.
func (c *Cluster) Peers() string {
	var pairs []string
	for _, n := range c.Nodes {
		pairs = append(pairs, n.Name+"="+n.Peer)
	}
	return strings.Join(pairs, ",")
}

// SetPeers sets the flags for each node's next start: its own, the current list of peers, and the given flags.
func (c *Cluster) SetPeers(flags ...string) {
	for _, n := range c.Nodes {
		n.Flags = slices.Concat(c.flags(n), []string{"--peers", c.Peers()}, flags)
	}
}

// Servers returns the nodes' servers.
func (c *Cluster) Servers() (servers []*Server) {
	for _, n := range c.Nodes {
		servers = append(servers, n.Server)
	}
	return servers
}

// Start starts the nodes that are not running, and waits until all are ready.
func (c *Cluster) Start() error {
	for _, n := range c.Nodes {
		if n.Process != nil && !n.Exited() {
			continue
		}
		if err := n.Launch(); err != nil {
			return err
		}
	}

	// One node may be waiting for another that has exited, so each poll looks at every node.
	var stopped int
	_ = Await("the nodes", func() bool { // after a timeout, AwaitReady reports the node at fault
		stopped = slices.IndexFunc(c.Nodes, func(n *Node) bool { return n.Exited() })
		return stopped >= 0 || !slices.ContainsFunc(c.Nodes, func(n *Node) bool { return !n.Ready() })
	})
	if stopped >= 0 {
		return c.Nodes[stopped].AwaitReady()
	}
	for _, n := range c.Nodes {
		if err := n.AwaitReady(); err != nil {
			return err
		}
	}
	return nil
}

// Kill ends every node at the same moment.
func (c *Cluster) Kill() {
	for _, n := range c.Nodes {
		if n.Process != nil {
			_ = n.Process.Process.Kill()
		}
	}
	for _, n := range c.Nodes {
		n.Kill()
	}
}

// LocalStatus is a node's status as the node itself sees it, without asking the leader.
type LocalStatus struct {
	Role, Seq, Hash string
	Ready, Diverged bool
}

// Local reads the server's own status. It returns the zero value if the server does not answer.
func (s *Server) Local() (status LocalStatus) {
	req, _ := http.NewRequest("GET", s.URL()+"/v1/status?stale=true", nil)
	req.Header.Set("Authorization", "Bearer "+Token)
	if resp, err := (&http.Client{Timeout: time.Second}).Do(req); err == nil {
		defer resp.Body.Close()
		_ = json.NewDecoder(resp.Body).Decode(&status)
	}
	return status
}

// Leader waits until a node is the leader and is ready, and returns that node.
func (c *Cluster) Leader() (leader *Node, err error) {
	err = Await("a leader", func() bool {
		for _, n := range c.Nodes {
			if status := n.Local(); status.Role == "leader" && status.Ready {
				leader = n
			}
		}
		return leader != nil
	})
	return leader, err
}

// AwaitAgreement waits until an idle cluster's nodes are at the same seq, and checks that they have the same hash.
func (c *Cluster) AwaitAgreement() error {
	views := make([]LocalStatus, len(c.Nodes))
	err := Await("the nodes to reach one seq", func() bool {
		for i, n := range c.Nodes {
			views[i] = n.Local()
			if !views[i].Ready || views[i].Seq != views[0].Seq {
				return n.Exited() // a node that has exited will never catch up
			}
		}
		return true
	})
	for _, view := range views {
		agrees := view.Hash != "" && view.Hash == views[0].Hash && !view.Diverged
		if err != nil || !agrees {
			return fmt.Errorf("the nodes do not agree: %+v", views)
		}
	}
	return nil
}
