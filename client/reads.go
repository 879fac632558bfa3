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

// Amounts are amounts by currency.
type Amounts map[string]int64

// UnmarshalJSON reads the server's decimal strings.
func (a *Amounts) UnmarshalJSON(data []byte) (err error) {
	var numbers map[string]json.Number
	err = json.Unmarshal(data, &numbers)
	if err != nil {
		return err
	}
	*a = make(Amounts, len(numbers))
	for currency, n := range numbers {
		(*a)[currency], err = n.Int64()
		if err != nil {
			return err
		}
	}
	return nil
}

// Item is a stack of one kind.
type Item struct {
	ID       ItemID          `json:"id,string"`
	Kind     string          `json:"kind"`
	Quantity int64           `json:"quantity,string"`
	Attrs    json.RawMessage `json:"attrs"`
	Slot     string          `json:"slot"`
	Version  int64           `json:"version,string"`
	// Holder is set by Client.Item.
	Holder string `json:"holder"`
}

// Container holds currency and items.
type Container struct {
	Balances Amounts `json:"balances"`
	Items    []Item  `json:"items"`
	Capacity *int64  `json:"capacity,string"` // nil for no limit
}

// Doc is a versioned JSON document.
type Doc struct {
	Version int64           `json:"version,string"`
	Value   json.RawMessage `json:"value"`
}

// Account is an account as it was at Seq. The Container in it is its default one.
type Account struct {
	Seq      uint64 `json:"seq,string"`
	Revision uint64 `json:"revision,string"`
	Name     string `json:"name"`
	System   bool   `json:"system"`
	Frozen   bool   `json:"frozen"`
	Container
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
		// InPostgres is the part of Hibernated that needs Postgres.
		InPostgres int64 `json:"in_postgres,string"`
	} `json:"accounts"`
	Tick    int64 `json:"tick,string"`
	Players int64 `json:"players,string"`
	// Alarms is empty when all is well on the node that answered.
	Alarms []Alarm `json:"alarms"`
	// HistorySince is how far back this node has the ledger's history. JournalSince is the same for every event, motion too.
	HistorySince  time.Time `json:"history_since"`
	JournalSince  time.Time `json:"journal_since"`
	DiskFreeBytes int64     `json:"disk_free_bytes,string"`
}

// Alarm is a condition that an operator should look into. A newer server may give other codes.
type Alarm struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// segment escapes a part of a path. Dots too, or "." and ".." would be taken as steps.
func segment(s string) string { return strings.ReplaceAll(url.PathEscape(s), ".", "%2E") }

func get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return ask[T](ctx, c, http.MethodGet, path, nil)
}

// ask makes a request that changes nothing.
func ask[T any](ctx context.Context, c *Client, method, path string, request []byte) (reply T, err error) {
	for retry := c.newRetrier(); ; {
		body, _, err := c.exchange(ctx, method, path, request)
		if err == nil {
			err = json.Unmarshal(body, &reply)
			return reply, err
		}
		if c.life.Err() != nil || !retry.wait(ctx, err) {
			return reply, readFailure(ctx, err)
		}
	}
}

// readFailure is the error of a read that has given up. A read has no outcome to be unknown.
func readFailure(ctx context.Context, err error) error {
	if e, is := errors.AsType[*Error](err); is && e.Temporary() {
		e.cause = errors.Join(ctx.Err(), e.cause)
		if e.Code == ErrOutcomeUnknown {
			e.Code = ErrUnavailable
		}
	}
	return err
}

// Item reads an item and its holder.
func (c *Client) Item(ctx context.Context, id ItemID) (Item, error) {
	return get[Item](ctx, c, "/v1/items/"+strconv.FormatInt(int64(id), 10))
}

// AccountByName returns the id of the account that holds a display name.
func (c *Client) AccountByName(ctx context.Context, name string) (string, error) {
	reply, err := get[struct{ Account string }](ctx, c, "/v1/names/"+segment(name))
	return reply.Account, err
}

// Status reads the status.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return get[Status](ctx, c, "/v1/status")
}

// Lookup returns what Do returned for a key, or ErrNotFound if the key has not been used.
func (c *Client) Lookup(ctx context.Context, key string) (Receipt, error) {
	reply, err := get[json.RawMessage](ctx, c, "/v1/tx/"+segment(key))
	if err != nil {
		return Receipt{}, err
	}
	found := &call{Outcome: Outcome{Receipt: Receipt{Key: key}}}
	if err := readReplies(fmt.Sprintf(`{"replies":[%s]}`, reply), []*call{found}); err != nil {
		return Receipt{}, err
	}
	if e, is := errors.AsType[*Error](found.Err); is {
		e.Key = key
	}
	return found.Receipt, found.Err
}

// Accounts gives the ids that begin with prefix, in order. An error ends it.
func (c *Client) Accounts(ctx context.Context, prefix string) iter.Seq2[string, error] {
	type page struct {
		Accounts []string
		Next     string
	}
	return func(yield func(string, error) bool) {
		for query := (url.Values{"prefix": {prefix}, "limit": {"1000"}}); ; {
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
			query.Set("after", p.Next)
			if p.Next == "" {
				return
			}
		}
	}
}
