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
	// maxHandshakes bounds the connections that have not yet shown the key.
	maxHandshakes = 256
	acceptPause   = 50 * time.Millisecond
)

// ErrUnreached is in the error for a request that no node received.
var ErrUnreached = errors.New("cannot reach the node")

// Network is a node's end of its connections to the others.
type Network struct {
	*Caller
	listener net.Listener
	log      *slog.Logger
	// admit has the last word on a caller that belongs here.
	admit func(Hello) error
	// Misdialled, if set before Start, hears of a caller that wants this node's name under another id.
	Misdialled func(Hello)
	raft, http *inbox
	client     *http.Transport

	life    context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
	mu      sync.Mutex
	conns   map[*conn]bool
}

// NewNetwork takes over a listener. It answers nobody until Start.
func NewNetwork(caller *Caller, listener net.Listener, admit func(Hello) error, log *slog.Logger) *Network {
	n := &Network{Caller: caller, listener: listener, admit: admit, log: log, conns: map[*conn]bool{}}
	n.life, n.stop = context.WithCancel(context.Background())
	n.raft, n.http = n.newInbox(), n.newInbox()
	n.client = &http.Transport{
		MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute, DisableCompression: true, WriteBufferSize: 32 << 10, ReadBufferSize: 32 << 10,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return n.dial(ctx.Value(targetKey{}).(raftconf.Member), forHTTP)
		},
	}
	return n
}

// Start begins to answer.
func (n *Network) Start() { n.workers.Go(n.accept) }

// Close ends every connection, which also frees whoever waits on one.
func (n *Network) Close() {
	n.stop()
	_ = n.listener.Close()
	n.drop(func(*conn) bool { return true })
	n.workers.Wait()
}

// DropIncoming ends the Raft connections that other nodes have opened. They dial again.
func (n *Network) DropIncoming() { n.drop(func(c *conn) bool { return c.incomingRaft }) }

func (n *Network) drop(which func(*conn) bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for c := range n.conns {
		if which(c) {
			_ = c.NetConn().Close() // beneath TLS, whose farewell could block
		}
	}
}

// conn is a connection that the network can end.
type conn struct {
	*tls.Conn
	network      *Network
	incomingRaft bool
}

func (n *Network) track(c *tls.Conn, incomingRaft bool) *conn {
	tracked := &conn{c, n, incomingRaft}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.conns[tracked] = true
	if n.life.Err() != nil {
		_ = c.NetConn().Close()
	}
	return tracked
}

func (c *conn) Close() error {
	c.network.mu.Lock()
	delete(c.network.conns, c)
	c.network.mu.Unlock()
	return c.NetConn().Close()
}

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

// greet exchanges hellos, and reports whether the connection has been handed on.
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
	if other.To != own.ID && other.To.Name() == own.ID.Name() && n.Misdialled != nil {
		n.Misdialled(other)
	}
	refusal := own.Foreign(other)
	if other.To != "" && other.To != own.ID && refusal == nil {
		refusal = fmt.Errorf("the call is for %s, and this is %s: another node, or the same on a new data directory", other.To, own.ID)
	}
	if refusal == nil {
		refusal = n.admit(other)
	}
	if refusal != nil {
		own.Refusal = refusal.Error()
		n.log.Warn("refused node "+other.ID.Name(), "cause", refusal)
	}
	to := map[Purpose]*inbox{forRaft: n.raft, forHTTP: n.http}[other.Purpose]
	if writeHello(c, own) != nil || refusal != nil || to == nil {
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

// IsRaft reports whether the hello opens a connection for Raft.
func (h Hello) IsRaft() bool { return h.Purpose == forRaft }

// inbox is a listener for the connections of one purpose.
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

func (in *inbox) Accept() (net.Conn, error) {
	select {
	case c := <-in.conns:
		return c, nil
	case <-in.life.Done():
		return nil, net.ErrClosed
	}
}

func (in *inbox) Close() error {
	in.stop()
	return nil
}
func (in *inbox) Addr() net.Addr { return in.addr }

// HTTPListener gives the connections on which other nodes send HTTP.
func (n *Network) HTTPListener() net.Listener { return n.http }

type targetKey struct{}

// Post sends an HTTP request to a member.
func (n *Network) Post(ctx context.Context, to raftconf.Member, path, body string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(context.WithValue(ctx, targetKey{}, to), http.MethodPost, "http://"+string(to.ID)+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	return n.client.RoundTrip(req)
}
