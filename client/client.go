// Package client calls a worldd server from a studio's services.
//
// One Client serves any number of goroutines. It gathers their concurrent transactions into batches. After a
// temporary failure it sends each transaction again under the same key, so a transaction has one effect however often
// it is sent.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/worlddb/worldd/internal/httpcall"
)

const (
	defaultRetryFor = 30 * time.Second
	dialTimeout     = time.Second
)

// Config says how to reach a world. Servers and Token are required.
type Config struct {
	// Servers are the base URLs of the world's nodes, such as "http://127.0.0.1:7700". The client prefers the leader,
	// and moves on from a node that fails or falls silent.
	Servers []string
	// Token is the API token. White space around it is ignored, so it can be the content of admin.token.
	Token string
	// RetryFor is how long a call is tried again after temporary failures. The default is 30 seconds. A negative
	// value turns retries off.
	RetryFor time.Duration
	// HTTP, if set, replaces the client's own transport, for example for TLS settings or tracing.
	HTTP http.RoundTripper
}

// Client is a connection to a world. It is safe for concurrent use. Create one with New, and share it.
type Client struct {
	servers   []string
	retryFor  time.Duration
	transport http.RoundTripper
	caller    *httpcall.Caller
	localTime func() time.Time // dates keys until a server has replied

	life    context.Context // ends at Close
	stop    context.CancelFunc
	workers sync.WaitGroup

	mu      sync.Mutex
	queue   []*pending // calls of Do that wait to be sent
	senders int        // goroutines that are sending calls of Do
	crowded bool       // whether the last request from the queue had several calls

	clockRequest <-chan struct{} // nil until the client asks for the server's time; mu guards it too
}

// New returns a client, or an error if the config is invalid. The client does not connect until its first call.
func New(config Config) (*Client, error) {
	token := strings.TrimSpace(config.Token)
	if len(config.Servers) == 0 || token == "" {
		return nil, errors.New("worldd: the config needs a server and a token")
	}

	c := &Client{retryFor: cmp.Or(config.RetryFor, defaultRetryFor), transport: config.HTTP, localTime: time.Now}
	for _, server := range config.Servers {
		base, err := baseURL(server)
		if err != nil {
			return nil, err
		}
		c.servers = append(c.servers, base)
	}
	if c.transport == nil {
		c.transport = newTransport()
	}
	c.caller = httpcall.New(c.servers, token, c.transport.RoundTrip)
	c.life, c.stop = context.WithCancel(context.Background())
	return c, nil
}

// baseURL checks a server's address, and returns it with a scheme and without a trailing slash.
func baseURL(server string) (string, error) {
	if !strings.Contains(server, "://") {
		server = "http://" + server
	}
	u, err := url.Parse(server)
	isHTTP := err == nil && (u.Scheme == "http" || u.Scheme == "https")
	if !isHTTP || u.Host == "" {
		return "", fmt.Errorf("worldd: %q is not a URL like http://127.0.0.1:7700", server)
	}
	return strings.TrimRight(server, "/"), nil
}

func newTransport() *http.Transport {
	return &http.Transport{
		DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
		DisableCompression:  true,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     time.Minute,
		WriteBufferSize:     32 << 10,
		ReadBufferSize:      32 << 10,
	}
}

// Close ends the calls that are under way and releases the client's connections.
func (c *Client) Close() {
	c.mu.Lock()
	c.stop()
	c.mu.Unlock()
	c.workers.Wait()
	if t, ok := c.transport.(interface{ CloseIdleConnections() }); ok {
		t.CloseIdleConnections()
	}
}

// exchange makes one attempt at a request.
func (c *Client) exchange(ctx context.Context, method, path string, body []byte) (httpcall.Reply, error) {
	reply, err := c.caller.Exchange(ctx, httpcall.Request{Method: method, Path: path, Body: body})
	return reply, publicError(err)
}

// moveOn sends later requests to the next server, if err is a failure that another server might not have.
func (c *Client) moveOn(turn int64, err error) { c.caller.MoveOn(turn, codeOf(err)) }

// retrier paces the attempts of one call.
type retrier struct{ httpcall.Retrier }

func (c *Client) newRetrier() retrier { return retrier{httpcall.RetryFor(c.retryFor)} }

// wait reports whether to try again after err. If so, it first waits until the next attempt is due.
func (r *retrier) wait(ctx context.Context, err error) bool { return r.Wait(ctx, codeOf(err)) }
