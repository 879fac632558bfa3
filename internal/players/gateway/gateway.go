// Package gateway serves one node's players: their tickets, sockets and connections.
//
// Everything that a player is sent comes from the committed world, the answers to its commands included. So any node
// can serve any player, and a player notices no change of leader. What a player asks for is relayed to the leader, and
// relayed again until the committed world shows that it has been done.
//
// An idle connection has no goroutine or timer of its own. The gateway's goroutines are these:
//
//   - One reads the UDP socket. Each WebSocket also has a reader and a writer (sockets.go, receiver.go).
//   - One answers hellos (handshake.go).
//   - A few relay logins and commands to the leader (relay.go), and one reports inputs and presence (presence.go).
//   - One runs the queries of each connection that has any (queries.go).
//   - One refreshes the other nodes' addresses (nodes.go).
//   - One runs a frame after each tick (frames.go). A frame copies what has changed from the committed world, updates
//     the views (views.go), and then has workers on all cores make each connection's packets
//     (worker.go, packets.go). It also follows the deployments (deployments.go).
//
// A connection's lock is taken before the gateway's, and never after it.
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
	"github.com/worlddb/worldd/internal/players/transport"
)

// The default and the bounds of a budget: the bytes that a player may be sent in a second, with IP and UDP headers.
const (
	DefaultBudget = 32_000
	MinBudget     = 4000
	MaxBudget     = 256_000
)

// Socket is a *net.UDPConn, or a test's simulated network.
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
	Budget int    // 0 for DefaultBudget
	Logger *slog.Logger
}

// Gateway accepts this node's player connections and sends them the committed world.
type Gateway struct {
	node      *node.Node
	socket    Socket
	budget    int
	log       *slog.Logger
	metrics   *metrics
	startedAt time.Time
	acceptor  *transport.Acceptor

	ticketKey      []byte
	schemas        schemaCache
	addressRefresh addressRefresh

	hellos             chan hello
	logins, commands   relayQueue
	presence           presenceBuffer
	unconfirmedSockets atomic.Int64  // how many WebSockets have no connection yet
	wakeFrames         chan struct{} // ends the long pause between the frames of a node without players

	mu        sync.RWMutex // taken after a connection's lock, and never before
	conns     map[uint32]*conn
	pending   pendingConns
	confirmed []*conn // for the next frame to take over
	// withViewRequests are the connections that have subscribed or unsubscribed since the last frame.
	withViewRequests []*conn

	ctx        context.Context // ends when the gateway is closed
	cancel     context.CancelFunc
	frameLoop  sync.WaitGroup
	goroutines sync.WaitGroup // all but the frame loop
}

// Start starts a gateway, which runs until Close.
func Start(config Config) (*Gateway, error) {
	acceptor, err := transport.NewAcceptor(config.Key.NoiseKey())
	if err != nil {
		return nil, err
	}
	g := &Gateway{
		node:       config.Node,
		socket:     config.Socket,
		budget:     cmp.Or(config.Budget, DefaultBudget),
		log:        cmp.Or(config.Logger, slog.New(slog.DiscardHandler)),
		metrics:    newMetrics(config.Node.Metrics.Registry),
		startedAt:  time.Now(),
		acceptor:   acceptor,
		ticketKey:  config.Key.TicketKey(),
		hellos:     make(chan hello, maxHellos),
		logins:     newRelayQueue(),
		commands:   newRelayQueue(),
		presence:   presenceBuffer{ready: make(chan struct{}, 1)},
		wakeFrames: make(chan struct{}, 1),
		conns:      map[uint32]*conn{},
		pending:    newPendingConns(),
	}
	g.ctx, g.cancel = context.WithCancel(context.Background())

	g.frameLoop.Go(newFrames(g).run)
	g.goroutines.Go(g.readUDP)
	g.goroutines.Go(g.answerHellos)
	g.goroutines.Go(g.reportPresence)
	g.goroutines.Go(g.keepAddressesFresh)
	for range relaysPerQueue {
		g.goroutines.Go(func() { g.runRelay(&g.logins, (*conn).appendLoginRequest) })
		g.goroutines.Go(func() { g.runRelay(&g.commands, (*conn).appendCommandRequests) })
	}
	return g, nil
}

// Close tells the players to connect to another node, and stops the gateway. Their sessions go on.
func (g *Gateway) Close() {
	g.mu.Lock()
	g.cancel()
	g.mu.Unlock()
	g.frameLoop.Wait()
	_ = g.socket.Close() // it has nothing buffered
	g.goroutines.Wait()
}

// now returns the time since the gateway started. Connections measure all their times this way.
func (g *Gateway) now() time.Duration { return time.Since(g.startedAt) }

// sleep waits for a time, and reports whether the gateway still runs.
func (g *Gateway) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-g.ctx.Done():
		return false
	}
}

// signal wakes the reader of a channel, unless a signal is waiting for it already.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// limiter is a token bucket whose tokens are time. Its value is the time at which it will be full again.
type limiter time.Duration

// allows reports whether a bucket of the size burst has cost left.
func (l *limiter) allows(now, cost, burst time.Duration) bool {
	return max(time.Duration(*l), now)+cost <= now+burst
}

func (l *limiter) charge(now, cost time.Duration) { *l = limiter(max(time.Duration(*l), now) + cost) }
