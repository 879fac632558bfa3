package gateway_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/gateway"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/internal/testing/torture"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

var must = nodetest.Must

type none struct{}

// game has a component for each audience.
type game struct {
	*worldd.Game
	look, vitals, secret, brain worldd.Component[string]
	say, spark                  worldd.Notice[string]
}

const testManifest = `
	name = "test"
	start = "west"
	max_players = 40
	[currencies.gold]
	[items.sword]
	[items.potion]
	stack = 20
	[zones.west]
	min = [0, 0]
	max = [500, 500]
	spawn = [100, 100]
	[zones.east]
	min = [500, 0]
	max = [1000, 500]
	[zones.crypt]
	instance = true
	min = [0, 0]
	max = [200, 200]
	spawn = [100, 100]
`

func newGame() *game {
	g := &game{Game: worldd.NewGame(testManifest)}
	g.brain, g.secret = worldd.NewComponent[string](
		g.Game,
		"brain",
		worldd.ServerOnly,
	), worldd.NewComponent[string](
		g.Game,
		"secret",
		worldd.OwnerOnly,
	)
	g.vitals, g.look = worldd.NewComponent[string](
		g.Game,
		"vitals",
		worldd.GroupOnly,
	), worldd.NewComponent[string](
		g.Game,
		"look",
		worldd.Nearby,
	)
	g.say, g.spark = worldd.NewNotice[string](g.Game, "say"), worldd.NewCosmetic[string](g.Game, "spark")
	g.OnJoin(func(tx *worldd.Tx) error {
		if tx.Account() == "banned" {
			return worldd.Refuse("banned", "until Tuesday")
		}
		g.setComponents(tx, tx.Player(), tx.Account())
		g.say.Send(tx, worldd.ToPlayer(tx.Account()), "welcome")
		return nil
	})
	g.KeepInWorld(func(tx *worldd.Tx) bool {
		mind, _ := g.brain.Get(tx, tx.Player())
		return mind == "fighting"
	})
	worldd.NewCommand(g.Game, "earn", func(tx *worldd.Tx, amount int64) (int64, error) {
		tx.Do(worldd.Mint{To: tx.Account(), Currency: "gold", Amount: amount})
		balance := tx.Balance(tx.Account(), "gold")
		g.secret.Set(tx, tx.Player(), fmt.Sprint(balance))
		return balance, nil
	})
	worldd.NewCommand(g.Game, "buy", func(tx *worldd.Tx, _ none) (none, error) {
		tx.Do(worldd.CreateItem{To: tx.Account(), Kind: "sword"})
		tx.Do(worldd.Burn{From: tx.Account(), Currency: "gold", Amount: 10})
		return none{}, nil
	})
	worldd.NewCommand(g.Game, "repeat", func(_ *worldd.Tx, args struct {
		Text  string
		Times int
	}) (string, error) {
		return strings.Repeat(args.Text, args.Times), nil
	})
	worldd.NewCommand(g.Game, "panic", func(*worldd.Tx, none) (none, error) { panic("the handler's secret") })
	worldd.NewServiceCommand(g.Game, "grant", func(*worldd.Tx, none) (none, error) { return none{}, nil })
	return g
}

func (g *game) setComponents(tx *worldd.Tx, e worldd.Entity, text string) {
	for _, c := range []worldd.Component[string]{g.brain, g.secret, g.vitals, g.look} {
		c.Set(tx, e, text)
	}
}

// rig is a node with its gateway, on a simulated disk and network.
type rig struct {
	*nodetest.Node
	*game
	*network
	t       testing.TB
	gateway *gateway.Gateway
	socket  gateway.Socket
	disk    *simdisk.Disk
	rng     *rand.Rand
	budget  int
	mobs    []worldd.Entity
	rules   *worldd.Game
	log     logBuffer
}

type logBuffer struct {
	sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) has(text string) bool {
	b.Lock()
	defer b.Unlock()
	return strings.Contains(b.text.String(), text)
}

func newRig(t testing.TB, seed uint64) *rig { return newRigOn(t, seed, nil) }

// newRigOn is like newRig, with a real socket unless that is nil.
func newRigOn(t testing.TB, seed uint64, socket gateway.Socket) *rig {
	r := &rig{t: t, socket: socket, game: newGame(), disk: simdisk.New(), rng: rand.New(rand.NewPCG(seed, 1))}
	r.network = &network{rng: rand.New(rand.NewPCG(seed, 2)), clients: map[netip.AddrPort]*clientSocket{}}
	r.rules = r.Game
	r.start()
	return r
}

// bubble runs a test in which time passes only while all goroutines wait.
func bubble(t *testing.T, test func(*testing.T, *rig)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(t, newRig(t, 0)) })
}

func seeded(t *testing.T, quick, long uint64, test func(*testing.T, *rig)) {
	t.Parallel()
	for _, seed := range torture.Seeds(quick, long) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, newRig(t, seed)) }) })
	}
}

func (r *rig) start() {
	config := nodetest.Config(r.disk)
	catalog, err := (*sim.Rules)(r.rules).StarterCatalog()
	must(r.t, err)
	config.Manifest = &catalog
	config.Game = (*sim.Rules)(r.rules)
	config.SegmentBytes = 1 << 20
	config.Players = cluster.PlayerAddress{UDP: "node:1", WebSocket: "none"}
	r.Node = nodetest.Start(r.t, config)
	key, err := cluster.ParseKey(bytes.Repeat([]byte("k"), 32))
	must(r.t, err)
	r.gateway, err = gateway.Start(
		gateway.Config{
			Node:   r.Node.Node,
			Key:    key,
			Socket: cmp.Or[gateway.Socket](r.socket, r.listen()),
			Budget: r.budget,
			Logger: slog.New(slog.NewTextHandler(&r.log, nil)),
		},
	)
	must(r.t, err)
	r.t.Cleanup(r.gateway.Close)
}

// crash cuts the power for a time. No client is told.
func (r *rig) crash(outage time.Duration) {
	_ = r.node.Close()
	r.disk = r.disk.Crash(r.rng)
	r.gateway.Close()
	must(r.t, r.Close())
	time.Sleep(outage)
	r.start()
}

func (r *rig) do(fn func(*worldd.Tx)) {
	r.t.Helper()
	must(r.t, r.Epoch().Run("test", "test", func(s *sim.Sim, t *world.Txn) error {
		return s.Run(t, "test", func(tx *sim.Invocation) error {
			fn((*worldd.Tx)(tx))
			return nil
		})
	}))
}

func (r *rig) view(fn func(*world.World)) {
	must(r.t, r.Committed.View(func(s *replay.State) error {
		fn(s.World)
		return nil
	}))
}

func (r *rig) online(account string) (online bool) {
	r.view(func(w *world.World) { _, online = w.Player(account) })
	return online
}

func (r *rig) ticket(account string, at *space.Vec) string {
	r.do(func(tx *worldd.Tx) { tx.Do(worldd.CreateAccount{Account: account, IfMissing: true}) })
	ticket, _ := r.gateway.Ticket(
		r.t.Context(),
		gateway.Claim{Account: account, Character: "main", Place: at, Expires: time.Now().Add(time.Minute)},
		"",
	)
	return ticket
}

// guest is a real client.
type guest struct {
	*player.Player
	*path
	entity worldd.Entity
}

func (r *rig) connect(ticket string, w conditions) (*guest, error) {
	p := &path{network: r.network, conditions: w}
	connected, err := player.Connect(r.t.Context(), player.Config{Ticket: ticket, DialUDP: p.dial})
	if err != nil {
		return nil, err
	}
	r.t.Cleanup(connected.Abandon)
	return &guest{connected, p, worldd.Entity(connected.Self().ID)}, nil
}

func (r *rig) joinIn(w conditions, account string, x, z int) *guest {
	r.t.Helper()
	g, err := r.connect(r.ticket(account, new(space.Metres(x, 0, z))), w)
	must(r.t, err)
	return g
}

func (r *rig) join(account string, x, z int) *guest {
	r.t.Helper()
	return r.joinIn(conditions{delay: 10 * time.Millisecond}, account, x, z)
}

func (r *rig) spawn(x, z int, name string) (e worldd.Entity) {
	r.do(func(tx *worldd.Tx) {
		e = tx.Spawn(space.Metres(x, 0, z))
		r.setComponents(tx, e, name)
	})
	return e
}

func (r *rig) position(e worldd.Entity) (at space.Vec) {
	r.do(func(tx *worldd.Tx) { at = tx.Position(e) })
	return at
}

// within waits for something that has to come about in so much of the bubble's time.
func (r *rig) within(limit time.Duration, what string, done func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(limit); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("not within %v: %s", limit, what)
		}
	}
}

func (r *rig) expectCode(err error, code client.Code) {
	r.t.Helper()
	if !errors.Is(err, code) {
		r.t.Fatalf("got %v, want %s", err, code)
	}
}

// metric returns the sum of the metrics with a name and, if one is given, a label's value.
func (r *rig) metric(name, label string) (sum float64) {
	families, err := r.Metrics.Registry.Gather()
	must(r.t, err)
	for _, family := range families {
		for _, m := range family.Metric {
			if family.GetName() == name && (label == "" || m.Label[0].GetValue() == label) {
				sum += m.GetCounter().GetValue() + m.GetGauge().GetValue()
			}
		}
	}
	return sum
}

// knows formats the components that a guest has of an entity, or gives "unseen".
func (g *guest) knows(e worldd.Entity) string {
	seen, has := g.Entity(int64(e))
	if !has {
		return "unseen"
	}
	var parts []string
	if seen.Away {
		parts = append(parts, "away")
	}
	for _, name := range []string{"brain", "secret", "vitals", "look"} {
		var text string
		if v, has := seen.Component(name); has && v.Decode(&text) == nil {
			parts = append(parts, name+"="+text)
		}
	}
	return strings.Join(parts, " ")
}

func (r *rig) expectKnown(g *guest, e worldd.Entity, want string) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Second); g.knows(e) != want; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("%s has of entity %d: %.200q, want %.200q", g.Status().Account, e, g.knows(e), want)
		}
	}
}

func (g *guest) notices() (texts []string) {
	for len(g.Notices()) > 0 {
		var text string
		_ = (<-g.Notices()).Decode(&text)
		texts = append(texts, text)
	}
	return texts
}

func (g *guest) call(command string, args any) error {
	return g.Call(context.Background(), command, args, nil)
}

func (g *guest) gold() int64 {
	containers, _ := g.Containers()
	return containers[""].Balances["gold"]
}
