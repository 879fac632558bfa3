package client

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"
)

// hedgeDelay is how long a request waits before a copy goes to the next server as well.
// A machine that has lost power closes no connection, so silence is the only sign.
const hedgeDelay = 400 * time.Millisecond

// attempt is what came of one request to one server.
type attempt struct {
	turn  int64
	reply []byte
	err   error
	// leader is named by a server that forwarded the request.
	leader string
}

func (c *Client) try(ctx context.Context, turn int64, method, path string, body []byte) attempt {
	resp, err := c.open(ctx, turn, method, path, body)
	if err != nil {
		return attempt{turn: turn, err: err}
	}
	defer resp.Body.Close()
	buf := bytes.NewBuffer(make([]byte, 0, min(max(resp.ContentLength, 0), 1<<20)+bytes.MinRead))
	_, err = io.Copy(buf, resp.Body)
	if err != nil {
		return attempt{turn: turn, err: unreachable(err)}
	}
	return attempt{turn, buf.Bytes(), nil, resp.Header.Get("Worldd-Leader")}
}

// exchange sends one request and reads the reply. It also chooses the server for the next.
func (c *Client) exchange(ctx context.Context, method, path string, body []byte) (reply []byte, turn int64, err error) {
	bounded, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	first := c.current.Load()
	late := ctx.Err() != nil
	var a attempt
	if len(c.servers) == 1 {
		a = c.try(bounded, first, method, path, body)
	} else {
		a = c.hedge(first, func(turn int64) attempt { return c.try(bounded, turn, method, path, body) })
	}
	switch {
	case ctx.Err() == nil:
		c.current.CompareAndSwap(first, a.turn)
		c.moveOn(a.turn, a.err)
		c.seekLeader(a)
	case a.err != nil && !late && errors.Is(ctx.Err(), context.DeadlineExceeded):
		// A caller with less patience than hedgeDelay would never leave a silent server.
		c.current.CompareAndSwap(first, first+1)
	}
	return a.reply, a.turn, a.err
}

// hedge asks one server after another, without giving up on the earlier ones, and returns the
// first answer that is not a passing failure. The copies carry the same keys, so they have one effect.
func (c *Client) hedge(first int64, try func(turn int64) attempt) (failed attempt) {
	attempts := make(chan attempt, len(c.servers))
	patience := time.NewTimer(hedgeDelay)
	defer patience.Stop()
	next := first
	end := first + int64(len(c.servers))
	out := 0
	ask := func(turn int64) {
		out++
		go func() { attempts <- try(turn) }() // it ends with the exchange's context
	}
	// Those that have failed are asked again while another stays silent, since it may never answer.
	var again []int64
	for due := true; ; {
		switch {
		case next < end:
			ask(next)
			next++
			patience.Reset(hedgeDelay)
		case out == 0:
			return failed
		case due:
			for _, turn := range again {
				ask(turn)
			}
			again = nil
		default:
			patience.Reset(hedgeDelay / 4)
		}
		select {
		case a := <-attempts:
			e, is := errors.AsType[*Error](a.err)
			out--
			if !is || !e.Temporary() || e.Code == ErrOverloaded && out == 0 && !errors.Is(failed.err, ErrOutcomeUnknown) {
				return a
			}
			due = false
			again = append(again, a.turn)
			if !errors.Is(failed.err, ErrOutcomeUnknown) {
				failed = a
			}
		case <-patience.C:
			due = true
		}
	}
}

// moveOn sends the next request to the next server, after a failure that it might not have.
func (c *Client) moveOn(turn int64, err error) {
	if e, is := errors.AsType[*Error](err); is && e.Temporary() && e.Code != ErrOverloaded {
		c.current.CompareAndSwap(turn, turn+1)
	}
}

// seekLeader saves the next request a hop. It tries each server once for each leader, since that may
// not be among them, and again after seekInterval, since a passing failure may have moved it off the leader.
func (c *Client) seekLeader(a attempt) {
	if a.leader == "" {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sought != a.leader || time.Since(c.soughtAt) > seekInterval {
		c.sought = a.leader
		c.soughtAt = time.Now()
		c.seekUntil = a.turn + int64(len(c.servers)) - 1
	}
	if a.turn < c.seekUntil {
		c.current.CompareAndSwap(a.turn, a.turn+1)
	}
}
