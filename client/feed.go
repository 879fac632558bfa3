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

	"github.com/worlddb/worldd/internal/httpcall"
)

// Cursor is a position in the change feed. The zero value starts at the oldest history that the server keeps.
type Cursor struct {
	// Timeline identifies the world's history. It changes when the world is recovered to the past, which makes older
	// cursors invalid.
	Timeline string
	// After is the seq of the last transaction that has been read.
	After uint64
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

// Change is one thing that a transaction did. Op names the op, and only the fields that apply to that op are set.
//
// An [UpdateRow] appears as put_row, with the row's whole new Value. That lacks the fields that the table has gained
// since, which are zero.
//
// The change "hold" begins a [Hold], and "capture", "release" or "expire" ends it. They have Hold, From, and the hold's
// container in Holder. The goods move to and from that container in ordinary "transfer" and "move_item" changes.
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
	NewItem  ItemID          `json:"new_item,string"` // the id given to a part split off Item
	Onto     ItemID          `json:"onto,string"`     // the stack that the quantity joined
	TopUp    bool            `json:"top_up"`          // create_item added to an existing Item
	Slot     string          `json:"slot"`
	Attrs    json.RawMessage `json:"attrs"`
	Name     string          `json:"name"`
	Value    json.RawMessage `json:"value"`
	Version  int64           `json:"version,string"`
	Capacity *int64          `json:"capacity,string"`
	System   bool            `json:"system"`
	Table    string          `json:"table"`
	Key      string          `json:"key"`   // a row's key
	Owner    string          `json:"owner"` // a row's owner, or ""
	Old      *OldRow         `json:"old"`   // nil if the row is new

	Hold      string    `json:"hold"`       // a hold's name
	ExpiresAt time.Time `json:"expires_at"` // only in the change "hold"

	// These are only in the change "deploy", whose Version is the manifest's.
	Deployment int64  `json:"deployment,string"`
	Digest     string `json:"digest"`
	Restores   int64  `json:"restores,string"` // the deployment that a rollback has brought back, or 0
}

// OldRow is a row as it was before a [Change].
type OldRow struct {
	Owner   string          `json:"owner"`
	Version int64           `json:"version,string"`
	Value   json.RawMessage `json:"value"`
}

// Events iterates over the transactions committed after a cursor, oldest first, and ends with the latest. An error
// ends the iteration.
func (c *Client) Events(ctx context.Context, from Cursor) iter.Seq2[Event, error] {
	return c.feed(ctx, from, false)
}

// Follow is like Events, but waits for new transactions. If the connection breaks, it reconnects without skipping or
// repeating any. It ends only with an error, such as the context's.
func (c *Client) Follow(ctx context.Context, from Cursor) iter.Seq2[Event, error] {
	return c.feed(ctx, from, true)
}

// feed reads the change feed over as many connections as it takes.
func (c *Client) feed(ctx context.Context, from Cursor, follow bool) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(c.life, cancel)()

		at := from
		retry := c.newRetrier()
		serversSkipped := 0
		for {
			before := at
			began := time.Now()
			turn := c.caller.Turn()
			err := c.stream(ctx, turn, &at, follow, yield)
			if err == nil {
				return
			}
			if at.After != before.After || time.Since(began) > httpcall.AttemptTimeout {
				retry = c.newRetrier() // the connection worked for a while
			}
			// Each node keeps its own history, and another may have more.
			if errors.Is(err, ErrCursorGone) && serversSkipped+1 < len(c.servers) {
				serversSkipped++
				c.caller.Skip(turn)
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

func feedRequest(at Cursor, follow bool) httpcall.Request {
	query := url.Values{"timeline": {at.Timeline}, "follow": {strconv.FormatBool(follow)}, "heartbeat": {"true"}}
	if at.After != 0 {
		query.Set("after", strconv.FormatUint(at.After, 10))
	}
	return httpcall.Request{Method: http.MethodGet, Path: "/v1/events?" + query.Encode()}
}

// stream reads the feed from one connection, and advances the cursor. It returns nil when the feed has ended or yield
// has returned false.
func (c *Client) stream(ctx context.Context, turn int64, at *Cursor, follow bool, yield func(Event, error) bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	timeout := time.AfterFunc(httpcall.AttemptTimeout, cancel)
	resp, err := c.caller.Open(ctx, turn, feedRequest(*at, follow))
	timeout.Stop()
	if err != nil {
		return publicError(err)
	}
	defer resp.Body.Close()

	at.Timeline = resp.Header.Get("Worldd-Timeline")
	lines := json.NewDecoder(timeoutReader{resp.Body, timeout})
	for {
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

// timeoutReader runs a timer only while it waits for data, so that a slow consumer is not mistaken for a silent
// server.
type timeoutReader struct {
	io.Reader
	timeout *time.Timer
}

func (r timeoutReader) Read(buf []byte) (int, error) {
	r.timeout.Reset(httpcall.AttemptTimeout)
	defer r.timeout.Stop()
	return r.Reader.Read(buf)
}
