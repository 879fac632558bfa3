package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// The keys that the client makes have their date inside them, so that the world can forget them after its key_days. The
// date is by the server's clock. Before any reply has shown that clock, the client guesses from its own, and replaces a
// key that the server then refuses for its date. That is safe only while no attempt with the old key can have run.

const (
	// maxKeyDate is the last time, in Unix seconds, that fits the ten digits of a dated key.
	maxKeyDate = 9_999_999_999
	// clockTimeout bounds the request for the server's time.
	clockTimeout = 5 * time.Second
)

// keyOrigin says who chose a call's key, and so what can replace it.
type keyOrigin uint8

const (
	keyFinal   keyOrigin = iota // the caller chose the key or its date, or the key is undated
	keyMade                     // the client has made and dated it
	keyRedated                  // it has replaced a key that was refused for its date
)

// keyDate returns the date for new keys. All those of one batch get the same, so the server takes all of them or none.
func (c *Client) keyDate() time.Time {
	if now, isKnown := c.caller.ServerTime(); isKnown {
		return now
	}
	return c.localTime()
}

// learnClock asks for the server's time before the first key is made, if the client has several servers and has had no
// reply. A slow request is copied to a second server, after which a guessed key could not be replaced. All callers
// share one request, and if that fails they guess.
func (c *Client) learnClock(ctx context.Context, txs ...Tx) {
	if _, isKnown := c.caller.ServerTime(); isKnown || len(c.servers) == 1 {
		return
	}
	if !slices.ContainsFunc(txs, func(tx Tx) bool { return tx.Key == "" && tx.IssuedAt.IsZero() }) {
		return
	}
	select {
	case <-c.startClockRequest():
	case <-ctx.Done():
	}
}

// startClockRequest sends the request for the server's time, unless that has been done. It returns a channel that is
// closed once the request has ended.
func (c *Client) startClockRequest() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() != nil {
		return c.life.Done()
	}
	if c.clockRequest == nil {
		ctx, end := context.WithTimeout(c.life, clockTimeout)
		c.clockRequest = ctx.Done()
		c.workers.Go(func() {
			defer end()
			_, _ = c.exchange(ctx, http.MethodGet, "/healthz", nil) // only the reply's date matters
		})
	}
	return c.clockRequest
}

// keyFor returns the key under which to send a transaction.
func keyFor(tx *Tx, date time.Time) (string, keyOrigin) {
	switch {
	case tx.Key != "":
		return tx.Key, keyFinal
	case !tx.IssuedAt.IsZero():
		return datedKey(tx.IssuedAt), keyFinal
	}
	return datedKey(date), keyMade
}

func datedKey(date time.Time) string {
	return fmt.Sprintf("dk1_%010d_%s", min(max(date.Unix(), 0), maxKeyDate), rand.Text())
}

func formatDate(date time.Time) string { return date.UTC().Format(time.RFC3339) }

// isMisdated reports whether the last attempt was refused for its key's date.
func (c *call) isMisdated() bool {
	return c.Err != nil && (errors.Is(c.Err, ErrKeyExpired) || errors.Is(c.Err, ErrKeyInFuture))
}

// mayReplaceKey reports whether the key is the client's to replace, and no attempt with it has run or still can.
func (c *call) mayReplaceKey() bool { return c.origin != keyFinal && !c.uncertain && !c.hasStrayCopy }

func (c *call) needsNewKey() bool { return c.isMisdated() && c.mayReplaceKey() }

// replaceKeys gives new keys to calls that have yet to run, if any was refused for its date, and reports whether it
// did. That includes the calls that were held back, whose keys have the same date.
func (c *Client) replaceKeys(unsettled []*call) bool {
	if !slices.ContainsFunc(unsettled, (*call).needsNewKey) {
		return false
	}
	date := c.keyDate()
	for _, call := range unsettled {
		switch {
		case !call.mayReplaceKey():
		case call.origin == keyRedated:
			// The replies do not show the clock that counts, perhaps because a proxy dates them. An undated key is
			// never refused.
			call.replaceKey(rand.Text(), keyFinal)
		default:
			call.replaceKey(datedKey(date), keyRedated)
		}
	}
	return true
}

// replaceKey relies on the key being the first member of the call's JSON, and on made keys needing no escapes.
func (c *call) replaceKey(key string, origin keyOrigin) {
	const start = len(`{"key":"`)
	c.json = slices.Concat(c.json[:start], []byte(key), c.json[start+len(c.Key):])
	c.Key = key
	c.origin = origin
	c.Err = &Error{Code: ErrUnavailable, Message: "not sent again, after its key was refused for its date", Op: -1}
}

// untilOvertaking returns how many of a batch's calls can be sent before the server has judged the made keys' date. A
// later call that has the caller's own key would run ahead of those that the server refused.
func untilOvertaking(calls []*call) int {
	for i := 1; i < len(calls); i++ {
		if calls[i-1].origin != keyFinal && calls[i].origin == keyFinal {
			return i
		}
	}
	return len(calls)
}
