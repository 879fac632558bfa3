package client

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// Cursor is a place in the change feed. The zero value is the oldest history that is kept.
type Cursor struct {
	// Timeline changes when a world is recovered to the past, which voids older cursors.
	Timeline string
	After    uint64
}

// Event is a committed transaction in the change feed.
type Event struct {
	Seq     uint64          `json:"seq,string"`
	At      time.Time       `json:"at"`
	Key     string          `json:"key"`
	Once    string          `json:"once"`
	Reason  string          `json:"reason"`
	Actor   string          `json:"actor"`
	Meta    json.RawMessage `json:"meta"`
	Changes []Change        `json:"changes"`
	// Cursor resumes the feed after this event.
	Cursor Cursor `json:"-"`
}

// Change is one thing that a transaction did, in the words of its op.
type Change struct {
	Op       string          `json:"op"`
	Account  string          `json:"account"`
	Holder   string          `json:"holder"`
	From     string          `json:"from"`
	To       string          `json:"to"`
	Currency string          `json:"currency"`
	Amount   int64           `json:"amount,string"`
	Kind     string          `json:"kind"`
	Item     ItemID          `json:"item,string"`
	Quantity int64           `json:"quantity,string"`
	NewItem  ItemID          `json:"new_item,string"` // the id that a part of Item got
	Onto     ItemID          `json:"onto,string"`     // the stack that it joined
	TopUp    bool            `json:"top_up"`          // create_item added to an Item that existed
	Slot     string          `json:"slot"`
	Attrs    json.RawMessage `json:"attrs"`
	Name     string          `json:"name"`
	Value    json.RawMessage `json:"value"`
	Version  int64           `json:"version,string"`
	Capacity *int64          `json:"capacity,string"`
	System   bool            `json:"system"`
}

// Events gives the transactions committed after a cursor, and ends at the latest.
func (c *Client) Events(ctx context.Context, from Cursor) iter.Seq2[Event, error] {
	return c.feed(ctx, from, false)
}

// Follow is Events, but waits for more, and reconnects without a gap or a repeat.
// It ends only with an error, such as the context's.
func (c *Client) Follow(ctx context.Context, from Cursor) iter.Seq2[Event, error] {
	return c.feed(ctx, from, true)
}

func (c *Client) feed(ctx context.Context, from Cursor, follow bool) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(c.life, cancel)()
		for at, retry, gone := from, c.newRetrier(), 0; ; {
			before := at
			began := time.Now()
			turn := c.current.Load()
			err := c.stream(ctx, turn, &at, follow, yield)
			if err == nil {
				return
			}
			if at.After != before.After || time.Since(began) > attemptTimeout {
				retry = c.newRetrier() // the connection had been good
			}
			// Each node keeps its own history, and another may have more.
			if errors.Is(err, ErrCursorGone) && gone+1 < len(c.servers) {
				gone++
				c.current.CompareAndSwap(turn, turn+1)
				continue
			}
			c.moveOn(turn, err)
			if !retry.wait(ctx, err) {
				yield(Event{}, readFailure(ctx, err))
				return
			}
		}
	}
}

// stream reads one connection. It returns nil when the feed, or its reader, is done.
func (c *Client) stream(ctx context.Context, turn int64, at *Cursor, follow bool, yield func(Event, error) bool) error {
	query := url.Values{"after": {strconv.FormatUint(at.After, 10)}, "timeline": {at.Timeline}, "follow": {strconv.FormatBool(follow)}, "heartbeat": {"true"}}
	if at.After == 0 {
		query.Del("after")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silent := time.AfterFunc(attemptTimeout, cancel)
	resp, err := c.open(ctx, turn, http.MethodGet, "/v1/events?"+query.Encode(), nil)
	silent.Stop()
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	at.Timeline = resp.Header.Get("Worldd-Timeline")
	for lines := json.NewDecoder(impatientReader{resp.Body, silent}); ; {
		var line struct {
			Event
			Error *errorJSON
		}
		switch err := lines.Decode(&line); {
		case errors.Is(err, io.EOF) && !follow:
			return nil
		case err != nil:
			return unreachable(err)
		case line.Error != nil:
			return line.Error.asError(resp.StatusCode)
		}
		at.After = line.Seq
		line.Cursor = *at
		if !yield(line.Event, nil) {
			return nil
		}
	}
}

// impatientReader runs a timer only while it waits, so a slow consumer is not taken for a silent server.
type impatientReader struct {
	io.Reader
	silent *time.Timer
}

func (r impatientReader) Read(buf []byte) (int, error) {
	r.silent.Reset(attemptTimeout)
	defer r.silent.Stop()
	return r.Reader.Read(buf)
}
