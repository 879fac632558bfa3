// Package client calls a worldd server from a studio's services.
//
// One Client serves any number of goroutines. It gathers their concurrent
// transactions into batches, and after a failure it sends each again under the
// same key, so a transaction has one effect however often it is sent.
package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	defaultRetryFor = 30 * time.Second
	firstBackoff    = 10 * time.Millisecond
	maxBackoff      = 250 * time.Millisecond
	dialTimeout     = time.Second
	// attemptTimeout is above the time in which a server that is alive answers or says 503.
	attemptTimeout = 10 * time.Second
	seekInterval   = 10 * time.Second
)

// Config says how to reach a world.
type Config struct {
	// Servers are the base URLs of its nodes, such as "http://127.0.0.1:7700".
	// The client prefers the leader, and moves on from one that fails or falls silent.
	Servers []string
	Token   string
	// RetryFor bounds the time in which a call is tried again. The default is 30 seconds.
	// A negative value turns retries off.
	RetryFor time.Duration
	// HTTP replaces the client's own transport, for TLS settings or tracing.
	HTTP http.RoundTripper
}

// Client is a connection to a world.
type Client struct {
	servers  []string
	auth     []string
	retryFor time.Duration
	http     http.RoundTripper
	current  atomic.Int64 // counts up through servers

	life    context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup

	mu      sync.Mutex
	queue   []*pending
	senders int
	crowded bool // the last request from the queue had several calls
	// The client looks for the leader named sought until the turn seekUntil.
	sought    string
	soughtAt  time.Time
	seekUntil int64
}

// New returns a client. It connects at the first call.
func New(config Config) (*Client, error) {
	token := strings.TrimSpace(config.Token) // as it is read from admin.token
	if len(config.Servers) == 0 || token == "" {
		return nil, errors.New("worldd: the config needs a server and a token")
	}
	c := &Client{auth: []string{"Bearer " + token}, retryFor: cmp.Or(config.RetryFor, defaultRetryFor), http: config.HTTP}
	for _, server := range config.Servers {
		if !strings.Contains(server, "://") {
			server = "http://" + server
		}
		if u, err := url.Parse(server); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return nil, fmt.Errorf("worldd: %q is not a URL like http://127.0.0.1:7700", server)
		}
		c.servers = append(c.servers, strings.TrimRight(server, "/"))
	}
	if c.http == nil {
		c.http = &http.Transport{
			DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext, DisableCompression: true,
			MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute, WriteBufferSize: 32 << 10, ReadBufferSize: 32 << 10,
		}
	}
	c.life, c.stop = context.WithCancel(context.Background())
	return c, nil
}

// Close ends the calls under way and releases the connections.
func (c *Client) Close() {
	c.mu.Lock()
	c.stop()
	c.mu.Unlock()
	c.workers.Wait()
	if t, ok := c.http.(interface{ CloseIdleConnections() }); ok {
		t.CloseIdleConnections()
	}
}

// open sends one request to the server with the given turn, and returns a reply of status 200.
func (c *Client) open(ctx context.Context, turn int64, method, path string, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.servers[turn%int64(len(c.servers))]+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header["Authorization"] = c.auth
	req.Header["Content-Type"] = []string{"application/json"}
	resp, err := c.http.RoundTrip(req)
	if err != nil {
		return nil, unreachable(err)
	}
	if resp.StatusCode != http.StatusOK {
		defer resp.Body.Close()
		return nil, readError(resp)
	}
	return resp, nil
}

// retrier paces the attempts of one call.
type retrier struct {
	deadline time.Time
	backoff  time.Duration
}

func (c *Client) newRetrier() retrier { return retrier{time.Now().Add(c.retryFor), firstBackoff} }

// wait reports whether to try again after err, and first waits until it is time to.
func (r *retrier) wait(ctx context.Context, err error) bool {
	e, is := errors.AsType[*Error](err)
	pause := r.backoff/2 + rand.N(r.backoff/2)
	if !is || !e.Temporary() || time.Now().Add(pause).After(r.deadline) {
		return false
	}
	r.backoff = min(2*r.backoff, maxBackoff)
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}
