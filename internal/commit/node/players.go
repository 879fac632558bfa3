package node

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/wire"
)

// PlayPath is where another node brings what its players ask for.
const PlayPath = "/relay"

// relay is the body of such a request.
type relay struct {
	Orders []engine.Order `json:",omitempty"`
	Pulse  *sim.Pulse     `json:",omitempty"`
}

func (n *Node) carryOut(r relay) (v engine.Verdicts, err error) {
	e := n.leading()
	if e == nil {
		return v, ErrNotLeader
	}
	if r.Pulse != nil {
		e.Pulse(r.Pulse)
		return v, nil
	}
	if n.disk.full.Load() {
		return v, errDiskFull
	}
	return e.Play(r.Orders)
}

func (n *Node) relay(ctx context.Context, r relay) (v engine.Verdicts, err error) {
	if n.Leads() {
		return n.carryOut(r)
	}
	body, _ := json.Marshal(r) // it has only strings and numbers
	err = n.OnLeader(ctx, PlayPath, string(body), func() (err error) {
		v, err = n.carryOut(r)
		return err
	}, func(resp *http.Response) error {
		reply, err := io.ReadAll(resp.Body)
		if err != nil || resp.StatusCode != http.StatusOK {
			return fmt.Errorf("%w: the leader answered %s", engine.ErrOutcomeUnknown, resp.Status)
		}
		return json.Unmarshal(reply, &v)
	})
	return v, err
}

// Play has the leader carry out orders. After an error any of them may have been.
func (n *Node) Play(ctx context.Context, orders []engine.Order) (engine.Verdicts, error) {
	return n.relay(ctx, relay{Orders: orders})
}

// Pulse brings the leader this node's report of its players.
func (n *Node) Pulse(ctx context.Context, p *sim.Pulse) error {
	_, err := n.relay(ctx, relay{Pulse: p})
	return err
}

// ServeRelay answers another node at PlayPath.
func (n *Node) ServeRelay(body io.Reader) (reply []byte, err error) {
	var r relay
	if err := json.NewDecoder(body).Decode(&r); err != nil {
		return nil, err
	}
	v, err := n.carryOut(r)
	if err != nil {
		return nil, err
	}
	return json.Marshal(v)
}

// Game returns the rules that this node runs.
func (n *Node) Game() *sim.Rules { return n.config.Game }

// tickTimes has when this node began its last ticks.
type tickTimes struct {
	mu    sync.Mutex
	ticks [64]int64
	began [64]time.Time
}

func (t *tickTimes) note(tick int64, began time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ticks[tick%64] = tick
	t.began[tick%64] = began
}

// TickBegan returns when a recent tick began, if this node ran it.
func (n *Node) TickBegan(tick int64) (time.Time, bool) {
	n.tickTimes.mu.Lock()
	defer n.tickTimes.mu.Unlock()
	return n.tickTimes.began[tick%64], n.tickTimes.ticks[tick%64] == tick
}

// entrances has where the other nodes take players, as each last said. One that is down stays, since it may be back.
type entrances struct {
	mu    sync.Mutex
	known map[string]wire.Node
}

func (e *entrances) note(h cluster.Hello) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.known == nil {
		e.known = map[string]wire.Node{}
	}
	if h.Players.UDP != "" {
		e.known[h.ID.Name()] = h.Players
	}
}

// Entrances returns where the members take players, this node first, and whether it knows that of all.
func (n *Node) Entrances() (all []wire.Node, whole bool) {
	n.entrances.mu.Lock()
	defer n.entrances.mu.Unlock()
	all = []wire.Node{n.config.Players}
	whole = true
	for _, m := range n.members() {
		if entrance, known := n.entrances.known[m.ID.Name()]; m.ID.Name() == n.id.Name() {
			continue
		} else if whole = whole && known; known && !slices.Contains(all, entrance) {
			all = append(all, entrance)
		}
	}
	return all, whole
}

// SurveyEntrances asks the other members.
func (n *Node) SurveyEntrances(ctx context.Context) {
	members, _ := n.Members(ctx) // a single node has none to ask
	for _, m := range members {
		n.entrances.note(m.Answer.Hello)
	}
}
