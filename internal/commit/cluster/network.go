package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/worlddb/worldd/replay/raftconf"
)

const (
	// maxHandshakes bounds the connections that have not yet proved that they have the key.
	maxHandshakes = 256
	acceptPause   = 50 * time.Millisecond
)

// ErrUnreached is wrapped by the error for a request that no node has received.
var ErrUnreached = errors.New("cannot reach the node")

// Network is a node's end of its connections to the others.
type Network struct {
	*Caller
	listener net.Listener
	log      *slog.Logger
	// admit is the last check of a caller that belongs to this world. Its error refuses the caller.
	admit func(Hello) error
	// OnMisdial, if set before Start, is called with the hello of a caller that asks for this node's name under another
	// id.
	OnMisdial  func(Hello)
	raft, http *inbox
	client     *http.Transport

	life    context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
	mu      sync.Mutex
	conns   map[*conn]bool
}

// NewNetwork takes ownership of a listener. The network accepts no connection until Start.
func NewNetwork(caller *Caller, listener net.Listener, admit func(Hello) error, log *slog.Logger) *Network {
	n := &Network{Caller: caller, listener: listener, admit: admit, log: log, conns: map[*conn]bool{}}
	n.life, n.stop = context.WithCancel(context.Background())
	n.raft = n.newInbox()
	n.http = n.newInbox()
	n.client = &http.Transport{
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     time.Minute,
		DisableCompression:  true,
		WriteBufferSize:     32 << 10,
		ReadBufferSize:      32 << 10,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return n.dial(ctx.Value(targetKey{}).(raftconf.Member), forHTTP)
		},
	}
	return n
}

// Start begins to accept connections.
func (n *Network) Start() { n.workers.Go(n.accept) }

// Close closes every connection, which also unblocks any goroutine that waits on one.
func (n *Network) Close() {
	n.stop()
	_ = n.listener.Close()
	n.drop(func(*conn) bool { return true })
	n.workers.Wait()
}

// DropIncoming closes the Raft connections that other nodes have opened. Those nodes then dial again.
func (n *Network) DropIncoming() { n.drop(func(c *conn) bool { return c.incomingRaft }) }

// drop closes the connections that match.
func (n *Network) drop(match func(*conn) bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for c := range n.conns {
		if match(c) {
			_ = c.NetConn().Close() // beneath TLS, whose closing alert could block
		}
	}
}

// conn is a connection that the network tracks, so that it can close it.
type conn struct {
	*tls.Conn
	network      *Network
	incomingRaft bool
}

// track registers a connection. If the network has been closed already, it closes the connection at once.
func (n *Network) track(c *tls.Conn, incomingRaft bool) *conn {
	tracked := &conn{Conn: c, network: n, incomingRaft: incomingRaft}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.conns[tracked] = true
	if n.life.Err() != nil {
		_ = c.NetConn().Close()
	}
	return tracked
}

// Close implements net.Conn.
func (c *conn) Close() error {
	c.network.mu.Lock()
	delete(c.network.conns, c)
	c.network.mu.Unlock()
	return c.NetConn().Close()
}

// dial opens a connection to a member. Any failure, including a refusal, wraps ErrUnreached.
func (n *Network) dial(to raftconf.Member, purpose Purpose) (net.Conn, error) {
	c, hello, err := n.call(n.life, to, purpose)
	if err == nil && hello.Refusal != "" {
		_ = c.Close()
		err = errors.New(hello.Refusal)
	}
	if err != nil {
		return nil, fmt.Errorf("%w %s at %s: %w", ErrUnreached, to.ID.Name(), to.Address, err)
	}
	return n.track(c.(*tls.Conn), false), nil
}

// accept accepts connections until the network closes, and greets each on a goroutine of its own.
func (n *Network) accept() {
	handshakes := make(chan struct{}, maxHandshakes)
	for n.life.Err() == nil {
		handshakes <- struct{}{}
		raw, err := n.listener.Accept()
		if err != nil {
			<-handshakes
			if n.life.Err() == nil {
				n.log.Warn("cannot accept a connection from another node", "error", err)
				time.Sleep(acceptPause)
			}
			continue
		}
		n.workers.Go(func() {
			defer func() { <-handshakes }()
			if !n.greet(tls.Server(raw, n.tls)) {
				_ = raw.Close()
			}
		})
	}
}

// greet exchanges hellos with a caller, and reports whether the connection has been passed on to Raft or HTTP.
func (n *Network) greet(c *tls.Conn) bool {
	_ = c.SetDeadline(time.Now().Add(2 * helloTimeout))
	other, err := readHello(c)
	if err != nil {
		if strings.Contains(err.Error(), "certificate") {
			host, _, _ := net.SplitHostPort(c.RemoteAddr().String())
			n.log.Warn("refused a caller that has another cluster key", "from", host)
		}
		return false
	}

	own := n.self()
	if other.To != own.ID && other.To.Name() == own.ID.Name() && n.OnMisdial != nil {
		n.OnMisdial(other)
	}
	refusal := n.checkCaller(own, other)
	if refusal != nil {
		own.Refusal = refusal.Error()
		n.log.Warn("refused node "+other.ID.Name(), "cause", refusal)
	}
	to := map[Purpose]*inbox{forRaft: n.raft, forHTTP: n.http}[other.Purpose]
	err = writeHello(c, own)
	if err != nil || refusal != nil || to == nil {
		return false
	}

	_ = c.SetDeadline(time.Time{})
	tracked := n.track(c, to == n.raft)
	select {
	case to.conns <- tracked:
	case <-to.life.Done():
		_ = tracked.Close()
	}
	return true
}

// checkCaller returns the reason to refuse a caller, or nil.
func (n *Network) checkCaller(own, other Hello) error {
	if err := own.CheckSameWorld(other); err != nil {
		return err
	}
	if other.To != "" && other.To != own.ID {
		return fmt.Errorf("the call is for %s, and this is %s: another node, or the same on a new data directory",
			other.To, own.ID)
	}
	return n.admit(other)
}

// inbox is a net.Listener for the greeted connections of one purpose.
type inbox struct {
	conns chan net.Conn
	addr  net.Addr
	life  context.Context
	stop  context.CancelFunc
}

func (n *Network) newInbox() *inbox {
	in := &inbox{conns: make(chan net.Conn), addr: n.listener.Addr()}
	in.life, in.stop = context.WithCancel(n.life)
	return in
}

// Accept implements net.Listener.
func (in *inbox) Accept() (net.Conn, error) {
	select {
	case c := <-in.conns:
		return c, nil
	case <-in.life.Done():
		return nil, net.ErrClosed
	}
}

// Close implements net.Listener.
func (in *inbox) Close() error {
	in.stop()
	return nil
}

// Addr implements net.Listener.
func (in *inbox) Addr() net.Addr { return in.addr }

// HTTPListener returns the listener on which other nodes send HTTP requests.
func (n *Network) HTTPListener() net.Listener { return n.http }

// targetKey is the context key under which Post tells the HTTP client's dialer which member to dial.
type targetKey struct{}

// Post sends an HTTP request to a member.
func (n *Network) Post(ctx context.Context, to raftconf.Member, path, body string) (*http.Response, error) {
	ctx = context.WithValue(ctx, targetKey{}, to)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+string(to.ID)+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	return n.client.RoundTrip(req)
}
