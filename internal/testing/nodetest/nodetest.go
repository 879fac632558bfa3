// Package nodetest runs a node inside a test, on a disk of the test's choosing.
package nodetest

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
	"github.com/worlddb/worldd/world/request"
)

// Dir is the data directory that Config uses.
const Dir = "/data"

// Config returns the configuration of a small world with small segments.
func Config(fsys disk.FS) node.Config {
	return node.Config{Dir: Dir, FS: fsys, SegmentBytes: 4096, Starter: world.Catalog{
		Name:       "test",
		Currencies: []world.Asset{{Name: "gold", Max: 1_000_000}},
		Items:      []world.Asset{{Name: "potion", Max: 20}, {Name: "sword", Max: 1}},
	}}
}

// Node is a running node, which is closed when its test ends.
type Node struct {
	*node.Node
	// Close closes the node. It may be called more than once.
	Close func() error
	t     testing.TB
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Launch starts a node, and does not wait for it to be ready.
func Launch(t testing.TB, config node.Config) (*Node, error) {
	opened, err := node.Open(config)
	if err != nil {
		return nil, err
	}
	n := &Node{Node: opened, Close: sync.OnceValue(opened.Close), t: t}
	t.Cleanup(func() { _ = n.Close() })
	return n, nil
}

// Open starts a node, and waits until it is ready or has failed.
func Open(t testing.TB, config node.Config) (*Node, error) {
	n, err := Launch(t, config)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	n.Router.AwaitReady(ctx)
	if !n.Ready() {
		return nil, fmt.Errorf("the node is not ready: %w", n.Close())
	}
	return n, nil
}

// Start is Open for a node that must start.
func Start(t testing.TB, config node.Config) *Node {
	t.Helper()
	n, err := Open(t, config)
	Must(t, err)
	return n
}

// Try runs a request with the given key, and returns its outcome. The ops are comma-separated JSON objects, as a
// format string for args.
func (n *Node) Try(key, ops string, args ...any) engine.Outcome {
	outcomes := make([]engine.Outcome, 1)
	requests := new(request.Parser).Parse(fmt.Sprintf(`{"key":%q,"ops":[%s]}`, key, fmt.Sprintf(ops, args...)))
	if n.Execute(requests, outcomes) != nil {
		return engine.Outcome{Err: engine.ErrUnavailable}
	}
	return outcomes[0]
}

// Do is Try for ops that must succeed.
func (n *Node) Do(key, ops string, args ...any) world.Answer {
	n.t.Helper()
	out := n.Try(key, ops, args...)
	if out.Err != nil || out.Refused() {
		n.t.Fatalf("%s: %v %s", key, out.Err, JSON(out.Answer))
	}
	return out.Answer
}

// JSON formats an answer, without saying whether it was replayed.
func JSON(a world.Answer) string {
	return string(reply.AppendAnswer(fmt.Appendf(nil, `{"seq":%d`, a.Seq), a)) + "}"
}

// MustCheckpoint writes a checkpoint and returns its id.
func (n *Node) MustCheckpoint() string {
	n.t.Helper()
	c, err := n.Storage.Checkpoint()
	Must(n.t, err)
	return c.ID
}

// Hash returns the committed world's hash.
func (n *Node) Hash() (hash string) {
	Must(n.t, n.Committed.View(func(s *replay.State) error {
		hash = s.World.Hash()
		return nil
	}))
	return hash
}

// Account returns an account as JSON, or the error's text.
func (n *Node) Account(id string) string {
	var text []byte
	find := func(w *world.World, cold world.Cold) (*world.Sleeper, error) { return w.FindSleeper(cold, id) }
	err := n.Committed.Read(find, func(w *world.World) (err error) {
		text, err = reply.AppendAccount([]byte{'{'}, w, id, reply.AccountView{})
		return err
	})
	if err != nil {
		return err.Error()
	}
	return string(text) + "}"
}
