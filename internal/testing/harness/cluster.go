package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Node is a server of a cluster.
type Node struct {
	*Server
	Name string
	// Listen is where it listens to the other nodes, and Peer where they call it.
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
	return c, cmp.Or(os.MkdirAll(dir, 0o700), os.WriteFile(c.KeyFile, []byte("a secret of thirty-two bytes or more\n"), 0o600))
}

// NewNode describes a node with the cluster's key, that is not in its list.
func (c *Cluster) NewNode(name string) *Node {
	n := &Node{Name: name, Listen: FreeAddress()}
	n.Peer = n.Listen
	n.Server = c.binaries.NewServer(filepath.Join(c.dir, name+"-"+strings.TrimPrefix(n.Listen, "127.0.0.1:")), c.flags(n)...)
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

// SetPeers gives each node the present list, and the other flags, for its next start.
func (c *Cluster) SetPeers(flags ...string) {
	for _, n := range c.Nodes {
		n.Flags = append(append(c.flags(n), "--peers", c.Peers()), flags...)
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
func (c *Cluster) Start() (err error) {
	for _, n := range c.Nodes {
		if err == nil && (n.Process == nil || n.Exited()) {
			err = n.Launch()
		}
	}
	if err != nil {
		return err
	}
	// A node that stops may be what another waits for, so each round looks at all.
	var stopped int
	_ = Await("the nodes", func() bool { // AwaitReady says who is at fault
		stopped = slices.IndexFunc(c.Nodes, func(n *Node) bool { return n.Exited() })
		return stopped >= 0 || !slices.ContainsFunc(c.Nodes, func(n *Node) bool { return !n.Ready() })
	})
	if stopped >= 0 {
		return c.Nodes[stopped].AwaitReady()
	}
	for i := 0; err == nil && i < len(c.Nodes); i++ {
		err = c.Nodes[i].AwaitReady()
	}
	return err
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

// LocalStatus is a node's own view.
type LocalStatus struct {
	Role, Seq, Hash string
	Ready, Diverged bool
}

// Local reads a node's own view, which is empty if it does not answer.
func (s *Server) Local() (status LocalStatus) {
	req, _ := http.NewRequest("GET", s.URL()+"/v1/status?stale=true", nil)
	req.Header.Set("Authorization", "Bearer "+Token)
	if resp, err := (&http.Client{Timeout: time.Second}).Do(req); err == nil {
		defer resp.Body.Close()
		_ = json.NewDecoder(resp.Body).Decode(&status)
	}
	return status
}

// Leader waits for a node that leads.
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

// AwaitAgreement waits until a quiet cluster's nodes are at one seq, and checks that they have one hash.
func (c *Cluster) AwaitAgreement() error {
	views := make([]LocalStatus, len(c.Nodes))
	err := Await("the nodes to reach one seq", func() bool {
		for i, n := range c.Nodes {
			views[i] = n.Local()
			if !views[i].Ready || views[i].Seq != views[0].Seq {
				return n.Exited()
			}
		}
		return true
	})
	for _, view := range views {
		if err != nil || view.Hash == "" || view.Hash != views[0].Hash || view.Diverged {
			return fmt.Errorf("the nodes do not agree: %+v", views)
		}
	}
	return nil
}
