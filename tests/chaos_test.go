package tests

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/torture"
)

// The checked history is about tables, each with two players, 100 gold and a sword. Tables share
// nothing, which keeps the search for a linearization short.
const (
	tables    = 2
	writers   = 4 * tables
	tableGold = 100
)

// tableState is what player 0 has. Player 1 has the rest.
type tableState struct {
	gold  int64
	sword bool
}

func (s tableState) of(player int) tableState {
	if player == 1 {
		return tableState{tableGold - s.gold, !s.sword}
	}
	return s
}

// move is one operation: a player pays an amount, hands over the sword, or has their account read.
type move struct {
	table, player int
	pay           int64
	read          bool
}

// observation is whether a move succeeded, and what it revealed about the player: everything for a read, and the
// gold for a refused payment.
type observation struct {
	ok, unknown bool
	tableState
}

var tableModel = porcupine.Model{
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		parts := make([][]porcupine.Operation, tables)
		for _, op := range history {
			parts[op.Input.(move).table] = append(parts[op.Input.(move).table], op)
		}
		return parts
	},
	Init: func() any { return tableState{tableGold, true} },
	Step: func(state, input, output any) (bool, any) {
		m := input.(move)
		seen := output.(observation)
		has := state.(tableState).of(m.player)
		if seen.unknown {
			seen = observation{ok: m.pay <= has.gold && (m.pay > 0 || has.sword), tableState: has}
		}
		switch {
		case m.read:
			return seen.tableState == has, state
		case m.pay > has.gold:
			return !seen.ok && seen.gold == has.gold, state
		case m.pay > 0:
			return seen.ok, tableState{has.gold - m.pay, has.sword}.of(m.player)
		}
		return seen.ok == has.sword, tableState{has.gold, false}.of(m.player)
	},
}

func seat(table, i int) string { return fmt.Sprint("table", table, "-", i) }

// chaos is a cluster under callers and faults.
type chaos struct {
	cluster
	links   *links
	began   time.Time
	answers atomic.Int64

	mu      sync.Mutex
	history []porcupine.Operation
	faults  []error
}

func (c *chaos) fault(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.faults = append(c.faults, err)
}

// play makes one move, and records it. A read that fails tells nothing. A write is tried until it has an answer.
func (c *chaos) play(ctx context.Context, via *client.Client, m move) {
	from := seat(m.table, m.player)
	to := seat(m.table, 1-m.player)
	op := porcupine.Operation{Input: m, Call: int64(time.Since(c.began))}
	var seen observation
	var err error
	switch {
	case m.read:
		quick, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		a, err := via.Account(quick, from)
		if err != nil {
			time.Sleep(10 * time.Millisecond)
			return
		}
		seen.tableState = tableState{a.Balances["gold"], len(a.Items) == 1}
	case m.pay > 0:
		_, err = via.Do(ctx,
			client.Tx{Ops: []client.Op{client.Transfer{From: from, To: to, Currency: "gold", Amount: m.pay}}})
	default:
		_, err = via.Do(ctx, client.Tx{Ops: []client.Op{client.MoveItem{From: from, To: to, Kind: "sword"}}})
	}
	if e, is := errors.AsType[*client.Error](err); is && e.Status == 422 {
		seen.gold = e.Have
	} else {
		seen.ok = true
		seen.unknown = err != nil
	}
	op.Output = seen
	op.Return = int64(time.Since(c.began))
	if seen.unknown {
		op.Return = math.MaxInt64 // it may happen at any later time, or after everything
		if ctx.Err() == nil {
			c.fault(fmt.Errorf("%+v: %w", m, err))
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.history = append(c.history, op)
	if !m.read {
		c.answers.Add(1)
	}
}

// call runs the writers, and a reader at each node: one that is cut off is the likeliest to lie.
func (c *chaos) call(ctx context.Context, seed uint64, enough *atomic.Bool) {
	var wg sync.WaitGroup
	for i := range writers + len(c.Nodes) {
		servers := c.Servers()
		via := harness.Connect(slices.Concat(servers[i%3:], servers[:i%3])...)
		reads := i >= writers
		defer via.Close()
		if reads {
			via = only(c.t, c.Nodes[i-writers])
		}
		wg.Go(func() {
			for rng := rand.New(rand.NewPCG(seed, uint64(i))); !enough.Load() && ctx.Err() == nil; {
				m := move{table: i % tables, player: rng.IntN(2), pay: max(rng.Int64N(90)-30, 0), read: reads}
				if reads {
					m.table = rng.IntN(tables)
				}
				c.play(ctx, via, m)
			}
		})
	}
	wg.Wait()
}

// awaitWrites waits until writes have been answered, or a node has stopped that should not have.
func (c *chaos) awaitWrites(writes int64, except *harness.Node) error {
	goal := c.answers.Load() + writes
	crashed := error(nil)
	err := harness.Await("writes to be answered", func() bool {
		for _, n := range c.Nodes {
			if n != except && n.Exited() {
				crashed = fmt.Errorf("node %s has stopped by itself", n.Name)
			}
		}
		return crashed != nil || c.answers.Load() >= goal
	})
	return errors.Join(err, crashed)
}

var disruptions = []struct {
	name  string
	begin func(*chaos, *harness.Node)
}{
	{"SIGKILL", func(_ *chaos, n *harness.Node) { n.Kill() }},
	{"SIGTERM", func(_ *chaos, n *harness.Node) { _ = n.End(syscall.SIGTERM) }},
	{"SIGSTOP", func(_ *chaos, n *harness.Node) { _ = n.Process.Process.Signal(syscall.SIGSTOP) }},
	{"cut off", func(c *chaos, n *harness.Node) {
		c.links.set(func(sender, receiver, _ string) bool { return sender == n.Name || receiver == n.Name })
	}},
	{"deaf", func(c *chaos, n *harness.Node) {
		c.links.set(func(_, receiver, _ string) bool { return receiver == n.Name })
	}},
	{"mute", func(c *chaos, n *harness.Node) {
		c.links.set(func(sender, _, _ string) bool { return sender == n.Name })
	}},
	{"can answer but not call", func(c *chaos, n *harness.Node) {
		c.links.set(func(_, _, caller string) bool { return caller == n.Name })
	}},
	{"power loss on all nodes", func(c *chaos, _ *harness.Node) {
		c.Kill()
		c.fault(c.Start())
	}},
}

// disrupt takes each disruption in turn. Writes must go on through all of them.
func (c *chaos) disrupt(rng *rand.Rand, rounds int) (err error) {
	order := rng.Perm(len(disruptions))
	for round := 0; round < rounds && err == nil; round++ {
		d := disruptions[order[round%len(order)]]
		victim, err := c.Leader()
		if err != nil {
			return err
		}
		if rng.IntN(4) == 0 {
			victim = c.Nodes[rng.IntN(len(c.Nodes))]
		}
		d.begin(c, victim)
		err = c.awaitWrites(100+rng.Int64N(300), victim)
		c.links.set(nil)
		_ = victim.Process.Process.Signal(syscall.SIGCONT)
		if err == nil && victim.Exited() {
			err = victim.Launch()
		}
		err = cmp.Or(err, c.awaitWrites(1+rng.Int64N(300), nil))
		if err != nil {
			return fmt.Errorf("round %d, %s on node %s: %w", round, d.name, victim.Name, err)
		}
	}
	return nil
}

// runChaos returns all that went wrong, and the history's verdict.
func runChaos(t *testing.T, with harness.Binaries, seed uint64, rounds int) (porcupine.CheckResult, error) {
	c := &chaos{cluster: newCluster(t, with, "a", "b", "c"), began: time.Now()}
	c.links = interpose(t, c.Cluster)
	c.SetPeers("--checkpoint-events", "500", "--checkpoint-keep", "2", "--history-size", "1")
	must(t, c.Start())
	world := harness.Connect(c.Servers()...)
	defer world.Close()
	for table := range tables {
		rich := seat(table, 0)
		_, err := world.Do(t.Context(), client.Tx{Ops: []client.Op{
			client.CreateAccount{Account: rich}, client.CreateAccount{Account: seat(table, 1)},
			client.Mint{To: rich, Currency: "gold", Amount: tableGold}, client.CreateItem{To: rich, Kind: "sword"},
		}})
		must(t, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var enough atomic.Bool
	var callers sync.WaitGroup
	callers.Go(func() { c.call(ctx, seed, &enough) })
	err := c.disrupt(rand.New(rand.NewPCG(seed, 99)), rounds)
	enough.Store(true)
	if err != nil {
		cancel()
	}
	callers.Wait()
	if err == nil {
		err = cmp.Or(c.Start(), c.AwaitAgreement(), c.audit(world))
	}
	t.Logf("%d operations, %d of them writes", len(c.history), c.answers.Load())
	return porcupine.CheckOperationsTimeout(tableModel, c.history, 2*time.Minute), errors.Join(append(c.faults, err)...)
}

// audit reads each table once more for the history, and checks the supply and each node's disk.
func (c *chaos) audit(world *client.Client) error {
	for table := range tables {
		c.play(c.t.Context(), world, move{table: table, read: true})
	}
	status, err := world.Status(c.t.Context())
	if err == nil && status.Supply["gold"] != tables*tableGold {
		err = fmt.Errorf("the supply is %v", status.Supply)
	}
	c.Kill()
	for _, n := range c.Nodes {
		_, verifyErr := binaries.Ctl("verify", "--data", n.Dir)
		err = errors.Join(err, verifyErr)
		if strings.Contains(n.Log(), "code=diverged") || strings.Contains(n.Log(), "code=damage") {
			err = errors.Join(err, fmt.Errorf("node %s diverged", n.Name))
		}
	}
	return err
}

func TestHistoryUnderFaultsIsLinearizable(t *testing.T) {
	with := buildVariant(t, slices.Concat(volatileCache, droppedBatches)...)
	rounds := len(disruptions)
	if torture.On() {
		rounds *= 5
	}
	for _, seed := range torture.Seeds(1, 12) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			if verdict, err := runChaos(t, with, seed, rounds); verdict != porcupine.Ok || err != nil {
				t.Fatalf("the history is %s: %v", verdict, err)
			}
		})
	}
}

// This runs the same faults and the same check on a server without the accept rule.
func TestCheckFailsWithoutTheAcceptRule(t *testing.T) {
	variant := buildVariant(t, slices.Concat(volatileCache, droppedBatches, noAcceptRule)...)
	// A dropped batch does harm only if a later one depends on it and commits, so one run can pass by chance.
	for seed := range uint64(3) {
		verdict, err := runChaos(t, variant, seed, len(disruptions))
		t.Logf("the history is %s: %.300v", verdict, err)
		if verdict == porcupine.Illegal || err != nil {
			return
		}
	}
	t.Fatal("nothing was found")
}
