package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Amounts maps currencies to amounts.
type Amounts map[string]int64

// UnmarshalJSON decodes an object whose amounts are decimal strings, as the server writes them.
func (a *Amounts) UnmarshalJSON(data []byte) error {
	var numbers map[string]json.Number
	if err := json.Unmarshal(data, &numbers); err != nil {
		return err
	}
	*a = make(Amounts, len(numbers))
	for currency, number := range numbers {
		var err error
		(*a)[currency], err = number.Int64()
		if err != nil {
			return err
		}
	}
	return nil
}

// Item is a stack of items of one kind, which all have the same attributes.
type Item struct {
	ID       ItemID          `json:"id,string"`
	Kind     string          `json:"kind"`
	Quantity int64           `json:"quantity,string"`
	Attrs    json.RawMessage `json:"attrs"`          // a JSON object
	Slot     string          `json:"slot"`           // "" if the stack is in no slot
	Version  int64           `json:"version,string"` // starts at 1, and only UpdateItem raises it
	// Holder is the account or container that has the stack. [Client.Item] sets it, but a read of an account does not.
	Holder string `json:"holder"`
}

// Container holds currency and items.
type Container struct {
	Balances Amounts `json:"balances"`
	Items    []Item  `json:"items"`
	Capacity *int64  `json:"capacity,string"` // in stacks; nil for no limit
}

// Doc is a JSON document of an account. Its Version rises with each write and never repeats, but may have gaps.
type Doc struct {
	Version int64           `json:"version,string"`
	Value   json.RawMessage `json:"value"`
}

// Account is the state of an account at one moment.
type Account struct {
	// Seq is the world's seq when the account was read.
	Seq uint64 `json:"seq,string"`
	// Revision is the seq of the last transaction that changed the account. See [ExpectRevision].
	Revision uint64 `json:"revision,string"`
	// Name is the display name, or "".
	Name   string `json:"name"`
	System bool   `json:"system"`
	Frozen bool   `json:"frozen"`
	// Container is the account's default container.
	Container
	// Containers and Docs have its other containers and its documents, by name. The goods of each live [Hold] are in a
	// container named "hold/" and the hold's name.
	Containers map[string]Container `json:"containers"`
	Docs       map[string]Doc       `json:"docs"`
}

// Status describes the node that answered, and the world.
type Status struct {
	Node     string  `json:"node"`
	Role     string  `json:"role"`
	World    string  `json:"world"`
	Timeline string  `json:"timeline"`
	Seq      uint64  `json:"seq,string"`
	Hash     string  `json:"hash"`
	Supply   Amounts `json:"supply"`
	Accounts struct {
		Awake      int64 `json:"awake,string"`
		Hibernated int64 `json:"hibernated,string"`
		// InPostgres is how many of the hibernated accounts need Postgres to wake.
		InPostgres int64 `json:"in_postgres,string"`
	} `json:"accounts"`
	Tick    int64 `json:"tick,string"`
	Players int64 `json:"players,string"`
	// Alarms is empty when all is well on the node that answered.
	Alarms []Alarm `json:"alarms"`
	// HistorySince is how far back this node has the ledger's history. JournalSince is how far back it has every event,
	// including motion.
	HistorySince  time.Time `json:"history_since"`
	JournalSince  time.Time `json:"journal_since"`
	DiskFreeBytes int64     `json:"disk_free_bytes,string"`
}

// Alarm is a condition that an operator should look into. A newer server may give other codes.
type Alarm struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// escapeSegment escapes one segment of a URL's path. It escapes dots too, or "." and ".." would be resolved as relative
// paths.
func escapeSegment(s string) string { return strings.ReplaceAll(url.PathEscape(s), ".", "%2E") }

func get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return ask[T](ctx, c, http.MethodGet, path, nil)
}

// ask makes a request that changes nothing, with retries, and decodes its reply.
func ask[T any](ctx context.Context, c *Client, method, path string, request []byte) (reply T, err error) {
	retry := c.newRetrier()
	for {
		received, err := c.exchange(ctx, method, path, request)
		if err == nil {
			err = json.Unmarshal(received.Body, &reply)
			return reply, err
		}
		if c.life.Err() != nil || !retry.wait(ctx, err) {
			return reply, readFailure(ctx, err)
		}
	}
}

// readFailure returns the error for a read that has given up. A read changes nothing, so ErrOutcomeUnknown becomes
// ErrUnavailable.
func readFailure(ctx context.Context, err error) error {
	if e, ok := errors.AsType[*Error](err); ok && e.Temporary() {
		e.cause = errors.Join(ctx.Err(), e.cause)
		if e.Code == ErrOutcomeUnknown {
			e.Code = ErrUnavailable
		}
	}
	return err
}

// Item reads a stack by its id, with its holder.
func (c *Client) Item(ctx context.Context, id ItemID) (Item, error) {
	return get[Item](ctx, c, "/v1/items/"+strconv.FormatInt(int64(id), 10))
}

// AccountByName returns the id of the account that holds a display name.
func (c *Client) AccountByName(ctx context.Context, name string) (string, error) {
	reply, err := get[struct{ Account string }](ctx, c, "/v1/names/"+escapeSegment(name))
	return reply.Account, err
}

// Status reads the status of the world, and of the node that answers.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return get[Status](ctx, c, "/v1/status")
}

// Lookup returns what [Client.Do] returned for a key: the receipt, or the refusal. If the key has not been used, the
// error is [ErrNotFound]. If the client made the key so long ago that the world may have forgotten it, the error is
// [ErrKeyExpired].
func (c *Client) Lookup(ctx context.Context, key string) (Receipt, error) {
	return c.LookupDated(ctx, key, time.Time{})
}

// LookupDated is [Client.Lookup] for a key that was sent with [Tx.IssuedAt]. The server needs that date to tell a key
// that was never used from one that it may have forgotten.
func (c *Client) LookupDated(ctx context.Context, key string, issuedAt time.Time) (Receipt, error) {
	path := "/v1/tx/" + escapeSegment(key)
	if !issuedAt.IsZero() {
		path += "?issued_at=" + url.QueryEscape(formatDate(issuedAt))
	}
	reply, err := get[json.RawMessage](ctx, c, path)
	if err != nil {
		return Receipt{}, err
	}
	found := &call{Outcome: Outcome{Receipt: Receipt{Key: key}}}
	if err := readReplies(fmt.Sprintf(`{"replies":[%s]}`, reply), []*call{found}); err != nil {
		return Receipt{}, err
	}
	if e, ok := errors.AsType[*Error](found.Err); ok {
		e.Key = key
	}
	return found.Receipt, found.Err
}

// OnceUse says which transaction has used up a once key.
type OnceUse struct {
	// Seq is the transaction's seq. If a handler of the game used the once key, and the node's history no longer has the
	// transaction, it is the seq of one of that transaction's events.
	Seq uint64 `json:"seq,string"`
	// Key is the transaction's key. It is "" if the transaction had none, or the node's history no longer has it.
	Key string `json:"key"`
}

// LookupOnce finds the transaction that has used up a once key. If none has, the error is [ErrNotFound].
func (c *Client) LookupOnce(ctx context.Context, once string) (OnceUse, error) {
	return get[OnceUse](ctx, c, "/v1/onces/"+escapeSegment(once))
}

// Accounts iterates over the ids of the accounts that begin with prefix, in byte order. The iteration ends after an
// error.
func (c *Client) Accounts(ctx context.Context, prefix string) iter.Seq2[string, error] {
	type page struct {
		Accounts []string
		Next     string
	}
	return func(yield func(string, error) bool) {
		query := url.Values{"prefix": {prefix}, "limit": {"1000"}}
		for {
			p, err := get[page](ctx, c, "/v1/accounts?"+query.Encode())
			if err != nil {
				yield("", err)
				return
			}
			for _, id := range p.Accounts {
				if !yield(id, nil) {
					return
				}
			}
			if p.Next == "" {
				return
			}
			query.Set("after", p.Next)
		}
	}
}
