// Package httpcall sends requests to worldd's HTTP API. Package client and worldctl both use it.
//
// A Caller sends requests and chooses the server for each, a Retrier paces the attempts of one call, and an Error
// says what a failure means for the request.
//
// A request may reach several servers, or one server twice, so it must be safe to repeat. A failure is reported as
// CodeUnavailable only if a server said so or the request certainly was not sent. Any other request without a reply
// has CodeOutcomeUnknown.
package httpcall

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// AttemptTimeout bounds one Exchange. It is longer than a live server takes to answer or to say 503.
const AttemptTimeout = 10 * time.Second

// maxPreallocBytes bounds the memory that is allocated on the word of a reply's Content-Length.
const maxPreallocBytes = 1 << 20

// SendFunc sends one HTTP request, as http.Transport.RoundTrip and http.Client.Do do.
type SendFunc func(*http.Request) (*http.Response, error)

// Request is a request to the API.
type Request struct {
	Method string
	Path   string // with its query, if any
	Body   []byte
}

// Caller sends requests to the servers of one world. It is safe for concurrent use.
//
// The servers take turns. A turn is a counter that only grows, and selects the server at turn % len(servers). The
// Caller advances it by compare-and-swap, so many requests that fail on one server move it on only once.
type Caller struct {
	servers       []string
	authorization []string
	send          SendFunc
	turn          atomic.Int64
	clock         atomic.Pointer[clockReading]

	mu     sync.Mutex
	search leaderSearch
}

// New returns a Caller for the servers with these base URLs, which have no trailing slash. If token is empty,
// requests carry no Authorization header.
func New(servers []string, token string, send SendFunc) *Caller {
	c := &Caller{servers: servers, send: send}
	if token != "" {
		c.authorization = []string{"Bearer " + token}
	}
	return c
}

// Turn returns the turn of the server that the next request should go to.
func (c *Caller) Turn() int64 { return c.turn.Load() }

// Open sends a request to the server with the given turn, once and with no timeout of its own. It returns a reply of
// status 200, whose body the caller must close. Any other reply, or the lack of one, is an *Error.
func (c *Caller) Open(ctx context.Context, turn int64, r Request) (*http.Response, error) {
	server := c.servers[turn%int64(len(c.servers))]
	req, err := http.NewRequestWithContext(ctx, r.Method, server+r.Path, bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	if c.authorization != nil {
		req.Header["Authorization"] = c.authorization
	}
	req.Header["Content-Type"] = []string{"application/json"}

	resp, err := c.send(req)
	if err != nil {
		return nil, NoReply(err)
	}
	if resp.StatusCode != http.StatusOK {
		defer resp.Body.Close()
		failure := readError(resp)
		if !failure.IsForeign {
			c.noteDate(resp)
		}
		return nil, failure
	}
	c.noteDate(resp)
	return resp, nil
}

// attempt is the result of one request to one server.
type attempt struct {
	turn  int64
	reply []byte
	err   error
	// leader is the leader's name, if the server forwarded the request to the leader.
	leader string
	// hasStrayCopy is as in Reply.
	hasStrayCopy bool
}

// try sends a request to one server and reads the whole reply.
func (c *Caller) try(ctx context.Context, turn int64, r Request) attempt {
	resp, err := c.Open(ctx, turn, r)
	if err != nil {
		return attempt{turn: turn, err: err}
	}
	defer resp.Body.Close()

	size := min(max(resp.ContentLength, 0), maxPreallocBytes)
	buf := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := io.Copy(buf, resp.Body); err != nil {
		return attempt{turn: turn, err: NoReply(err)}
	}
	return attempt{turn: turn, reply: buf.Bytes(), leader: resp.Header.Get("Worldd-Leader")}
}
