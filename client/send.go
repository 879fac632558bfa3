package client

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"runtime"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
)

const (
	// maxSenders is how many requests at a time carry the calls of Do. While they are in flight, further calls gather
	// in the queue.
	maxSenders = 2
	// These keep one request well within the server's limits on a batch, and within the 1 MiB that nginx accepts by
	// default.
	maxBatchTxs   = 2000
	maxBatchOps   = 20_000
	maxBatchBytes = 512 << 10
)

// batchSize is the size of a request that is being filled.
type batchSize struct{ txs, ops, bytes int }

// add counts one more call, and reports whether it still fits the request. The first call always fits.
func (s *batchSize) add(c *call) bool {
	s.txs++
	s.ops += c.ops
	s.bytes += len(c.json) + 1
	withinLimits := s.txs <= maxBatchTxs && s.ops <= maxBatchOps && s.bytes <= maxBatchBytes
	return s.txs == 1 || withinLimits
}

// send makes one attempt at calls that fit one request, and sets the outcome of each.
func (c *Client) send(ctx context.Context, calls []*call) {
	reply, err := c.exchange(ctx, http.MethodPost, "/v1/batch", batchBody(calls))
	if reply.HasStrayCopy {
		for _, call := range calls {
			call.hasStrayCopy = true
		}
	}
	if errors.Is(err, ErrTooLarge) && len(calls) > 1 {
		c.sendHalves(ctx, calls)
		return
	}
	if err != nil {
		failAll(calls, err)
		return
	}
	if err := readReplies(codec.View(reply.Body), calls); err != nil {
		failAll(calls, unreachable(err))
		return
	}
	c.moveOn(reply.Turn, calls[len(calls)-1].Err)
}

func batchBody(calls []*call) []byte {
	size := len(`{"txs":[]}`)
	for _, call := range calls {
		size += len(call.json) + 1
	}
	body := append(make([]byte, 0, size), `{"txs":[`...)
	for _, call := range calls {
		body = append(jsonscan.Comma(body), call.json...)
	}
	return append(body, ']', '}')
}

func failAll(calls []*call, err error) {
	for _, call := range calls {
		call.Outcome = Outcome{Receipt: Receipt{Key: call.Key}, Err: err}
	}
}

// sendHalves splits a request that was rejected as too large, for example by a proxy with a low limit.
func (c *Client) sendHalves(ctx context.Context, calls []*call) {
	half := len(calls) / 2
	c.send(ctx, calls[:half])
	if held := holdBack(calls[half:], calls[half-1]); !held {
		c.send(ctx, calls[half:])
	}
}

// holdBack keeps calls in order. If the call before them must be retried, it gives them a temporary error, so that they
// are retried after it, and reports true.
func holdBack(calls []*call, before *call) bool {
	if !before.needsRetry() {
		return false
	}
	message := "not sent, since those before it failed: " + before.Err.Error()
	held := &Error{Code: ErrUnavailable, Message: message, Op: -1}
	for _, call := range calls {
		call.Err = held
	}
	return true
}

// sendInOrder makes one attempt at calls, in as many requests as they need. No call overtakes one that must be retried.
func (c *Client) sendInOrder(ctx context.Context, calls []*call) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := context.AfterFunc(c.life, cancel) // Close ends the requests too
	defer stop()
	mustEndAfter := untilOvertaking(calls)
	for len(calls) > 0 {
		var size batchSize
		n := 0
		for n < mustEndAfter && size.add(calls[n]) {
			n++
		}
		c.send(ctx, calls[:n])
		if held := holdBack(calls[n:], calls[n-1]); held {
			return
		}
		calls = calls[n:]
		mustEndAfter = cmp.Or(mustEndAfter-n, len(calls))
	}
}

// pending is a call in the shared queue. It is a copy, so that its caller can give up and return at any time.
type pending struct {
	call
	ctx  context.Context
	done chan struct{} // closed once the call has an outcome
}

var errClosed = errors.New("the client is closed")

// sendShared makes one attempt at a single call, in a request that it shares with any other calls that are waiting.
func (c *Client) sendShared(ctx context.Context, calls []*call) {
	c.mu.Lock()
	if c.life.Err() != nil {
		c.mu.Unlock()
		calls[0].Err = &Error{Code: ErrUnavailable, Message: errClosed.Error(), Op: -1, cause: errClosed}
		return
	}

	// A caller that may give up goes through the queue if there are several servers. A request from the queue outlives
	// its caller, and so finds the next server when one is silent.
	isAlone := c.senders == 0 && !c.crowded
	if isAlone && (len(c.servers) == 1 || ctx.Done() == nil) {
		c.senders++
		c.mu.Unlock()
		c.sendAlone(ctx, calls)
		return
	}

	p := &pending{call: *calls[0], ctx: ctx, done: make(chan struct{})}
	c.queue = append(c.queue, p)
	if c.senders < maxSenders {
		c.senders++
		c.workers.Go(c.sendQueue)
	}
	c.mu.Unlock()
	select {
	case <-p.done:
		*calls[0] = p.call
	case <-ctx.Done():
		calls[0].Err = unreachable(ctx.Err())
	}
}

// sendAlone sends from the caller's own goroutine, which saves a lone caller two switches of goroutine. It counts as
// one sender, so a call that is queued meanwhile starts the other.
func (c *Client) sendAlone(ctx context.Context, calls []*call) {
	c.sendInOrder(ctx, calls)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.senders--
}

// sendQueue is a sender. It sends requests from the queue until the queue is empty.
func (c *Client) sendQueue() {
	var calls []*call
	for batch := c.dequeue(); len(batch) > 0; batch = c.dequeue() {
		calls = calls[:0]
		for _, p := range batch {
			if p.ctx.Err() == nil {
				calls = append(calls, &p.call)
			} else {
				p.Err = unreachable(p.ctx.Err())
			}
		}
		if len(calls) > 0 {
			c.send(c.life, calls)
		}
		for _, p := range batch {
			close(p.done)
		}
		// The callers that were just answered are often about to call again. Let them join the next request.
		runtime.Gosched()
	}
}

// dequeue takes as many calls from the queue as fit one request. If there are none, the sender stops being counted, and
// must exit.
func (c *Client) dequeue() []*pending {
	c.mu.Lock()
	defer c.mu.Unlock()
	var size batchSize
	n := 0
	for n < len(c.queue) && size.add(&c.queue[n].call) {
		n++
	}
	batch := c.queue[:n:n]
	c.queue = c.queue[n:]
	if n == 0 {
		c.queue = nil
		c.senders--
	} else {
		c.crowded = n > 1
	}
	return batch
}
