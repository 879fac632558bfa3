package client

import (
	"context"
	"errors"
	"net/http"
	"runtime"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
)

const (
	// maxSenders requests carry the calls of Do. While they are out, the next calls gather.
	maxSenders = 2
	// One request stays well within the server's limits on a batch, and within the 1 MiB that nginx takes by default.
	batchTxs   = 2000
	batchOps   = 20_000
	batchBytes = 512 << 10
)

// load is the size of a request that is being filled.
type load struct{ txs, ops, bytes int }

// add reports whether c fits as well. The first always does.
func (l *load) add(c *call) bool {
	l.txs = l.txs + 1
	l.ops = l.ops + c.ops
	l.bytes = l.bytes + len(c.json) + 1
	return l.txs == 1 || l.txs <= batchTxs && l.ops <= batchOps && l.bytes <= batchBytes
}

// send makes one attempt at calls that fit one request.
func (c *Client) send(ctx context.Context, calls []*call) {
	size := len(`{"txs":[]}`)
	for _, call := range calls {
		size += len(call.json) + 1
	}
	body := append(make([]byte, 0, size), `{"txs":[`...)
	for _, call := range calls {
		body = append(jsonscan.Comma(body), call.json...)
	}
	reply, turn, err := c.exchange(ctx, http.MethodPost, "/v1/batch", append(body, ']', '}'))
	if errors.Is(err, ErrTooLarge) && len(calls) > 1 {
		c.sendHalves(ctx, calls)
		return
	}
	if err == nil {
		err = readReplies(codec.View(reply), calls)
		if err == nil {
			c.moveOn(turn, calls[len(calls)-1].Err)
			return
		}
		err = unreachable(err)
	}
	for _, call := range calls {
		call.Outcome = Outcome{Receipt{Key: call.Key}, err}
	}
}

// sendHalves sends calls that were too large for one request, as for a proxy with a low limit.
func (c *Client) sendHalves(ctx context.Context, calls []*call) {
	half := len(calls) / 2
	c.send(ctx, calls[:half])
	if !holdBack(calls[half:], calls[half-1]) {
		c.send(ctx, calls[half:])
	}
}

// holdBack fails calls for now if the one before them must be sent again, and reports whether it has.
func holdBack(calls []*call, before *call) bool {
	if !before.failedForNow() {
		return false
	}
	held := &Error{Code: ErrUnavailable, Message: "not sent, since those before it failed: " + before.Err.Error(), Op: -1}
	for _, call := range calls {
		call.Err = held
	}
	return true
}

// sendInOrder sends calls in as many requests as they need. None overtakes one that must be sent again.
func (c *Client) sendInOrder(ctx context.Context, calls []*call) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	for len(calls) > 0 {
		var l load
		n := 0
		for n < len(calls) && l.add(calls[n]) {
			n++
		}
		c.send(ctx, calls[:n])
		if holdBack(calls[n:], calls[n-1]) {
			return
		}
		calls = calls[n:]
	}
}

// pending is a copy of a call in the shared queue, so that its caller can leave at any time.
type pending struct {
	call
	ctx  context.Context
	done chan struct{}
}

var errClosed = errors.New("the client is closed")

// share makes one attempt at a call, in a request with whatever other calls are waiting.
func (c *Client) share(ctx context.Context, calls []*call) {
	c.mu.Lock()
	if c.life.Err() != nil {
		c.mu.Unlock()
		calls[0].Err = &Error{Code: ErrUnavailable, Message: errClosed.Error(), Op: -1, cause: errClosed}
		return
	}
	// A request from the queue outlives a caller who gives up, and so finds the next server when one is silent.
	if c.senders == 0 && !c.crowded && (len(c.servers) == 1 || ctx.Done() == nil) {
		c.senders++
		c.mu.Unlock()
		c.sendAlone(ctx, calls)
		return
	}
	p := &pending{*calls[0], ctx, make(chan struct{})}
	c.queue = append(c.queue, p)
	if c.senders < maxSenders {
		c.senders++
		c.workers.Go(c.sendQueue)
	}
	c.mu.Unlock()
	select {
	case <-p.done:
		calls[0].Outcome = p.Outcome
	case <-ctx.Done():
		calls[0].Err = unreachable(ctx.Err())
	}
}

// sendAlone spares a lone caller two changes of goroutine. Whoever queues meanwhile has the other sender.
func (c *Client) sendAlone(ctx context.Context, calls []*call) {
	c.sendInOrder(ctx, calls)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.senders--
}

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

// dequeue takes a request's worth of calls. With none, the sender is done.
func (c *Client) dequeue() []*pending {
	c.mu.Lock()
	defer c.mu.Unlock()
	var l load
	n := 0
	for n < len(c.queue) && l.add(&c.queue[n].call) {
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
