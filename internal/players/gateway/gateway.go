// Package gateway serves one node's players: their tickets, sockets and connections.
//
// Whatever a player is sent comes from the committed world, the answers to its commands too, so any node
// can serve it, and it notices no change of leader. What it asks for is relayed to the leader, again if need be.
//
// A connection has no goroutine or timer. One goroutine reads the UDP socket, one makes handshakes, a
// few talk to the leader, and one makes a frame after each tick, in which the connections have their turns, on all cores.
package gateway

import (
	"cmp"
	"context"
	"log/slog"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/players/publish"
	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
)

// Bounds on the bytes that a player is sent in a second, with their IP and UDP headers.
const (
	DefaultBudget = 32_000
	MinBudget     = 4000
	MaxBudget     = 256_000
)

// Socket is a *net.UDPConn, or a test's network.
type Socket interface {
	ReadFromUDPAddrPort([]byte) (int, netip.AddrPort, error)
	WriteToUDPAddrPort([]byte, netip.AddrPort) (int, error)
	Close() error
}

// Config describes a gateway.
type Config struct {
	Node   *node.Node
	Key    cluster.Key
	Socket Socket // the gateway closes it
	Budget int
	Logger *slog.Logger
}

// Gateway is a running one.
type Gateway struct {
	node     *node.Node
	socket   Socket
	budget   int
	log      *slog.Logger
	metrics  *metrics
	began    time.Time
	acceptor *transport.Acceptor

	ticketKey    []byte
	schema       []byte
	schemaSum    [8]byte
	schemaFramed []byte
	survey       survey

	hellos           chan hello
	logins, commands queue
	pulse            pulse
	strangers        atomic.Int64 // WebSockets that have no connection yet
	wake             chan struct{}

	mu        sync.RWMutex // taken after a connection's, and never before
	conns     map[uint32]*conn
	pending   pending
	confirmed []*conn // for the next frame

	life    context.Context
	stop    context.CancelFunc
	framing sync.WaitGroup
	workers sync.WaitGroup
}

// Start starts a gateway.
func Start(config Config) (g *Gateway, err error) {
	g = &Gateway{
		node: config.Node, socket: config.Socket, budget: cmp.Or(config.Budget, DefaultBudget), log: cmp.Or(config.Logger, slog.New(slog.DiscardHandler)),
		metrics: newMetrics(config.Node.Metrics.Registry), began: time.Now(), ticketKey: config.Key.TicketKey(), schema: publish.Schema(config.Node.Game()),
		hellos: make(chan hello, maxHellos), wake: make(chan struct{}, 1), conns: map[uint32]*conn{}, pending: newPending(),
		logins: newQueue(), commands: newQueue(), pulse: pulse{ready: make(chan struct{}, 1)},
	}
	g.acceptor, err = transport.NewAcceptor(config.Key.NoiseKey())
	if err != nil {
		return nil, err
	}
	g.schemaSum, g.schemaFramed = wire.SchemaSum(g.schema), transport.Frame(wire.KindSchema.With(nil, g.schema))
	g.life, g.stop = context.WithCancel(context.Background())
	g.framing.Go(newFrames(g).run)
	g.workers.Go(g.readUDP)
	g.workers.Go(g.shakeHands)
	g.workers.Go(g.keepPulse)
	g.workers.Go(g.keepSurveying)
	for range relays {
		g.workers.Go(func() { g.keepRelaying(&g.logins, (*conn).loginOrders) })
		g.workers.Go(func() { g.keepRelaying(&g.commands, (*conn).commandOrders) })
	}
	return g, nil
}

// Close sends the players to the other nodes, and stops. Their sessions go on.
func (g *Gateway) Close() {
	g.mu.Lock()
	g.stop()
	g.mu.Unlock()
	g.framing.Wait()
	_ = g.socket.Close() // it has nothing buffered
	g.workers.Wait()
}

// Schema returns the JSON that describes the game to clients.
func (g *Gateway) Schema() []byte { return g.schema }

func (g *Gateway) now() time.Duration { return time.Since(g.began) }

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// pause reports whether the gateway still runs afterwards.
func (g *Gateway) pause(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-g.life.Done():
		return false
	}
}

// limiter is a bucket that fills with time. Its value is when it will be full.
type limiter time.Duration

func (l *limiter) allows(now, cost, burst time.Duration) bool {
	return max(time.Duration(*l), now)+cost <= now+burst
}

func (l *limiter) charge(now, cost time.Duration) { *l = limiter(max(time.Duration(*l), now) + cost) }
