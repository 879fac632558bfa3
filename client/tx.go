package client

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
)

// The server's limits, which the client keeps so that one large transaction cannot fail its neighbours.
const (
	maxTxBytes = 1 << 20
	maxOps     = 1000
)

// Tx is a transaction: all its ops happen, in order, or none.
type Tx struct {
	// Key names this attempt, for ever. If it is empty the client makes one, which is
	// safe across the client's own retries, but not across a crash of the caller.
	Key string
	// Once names a deed, such as a store receipt. Only success uses it up.
	Once   string
	Reason string
	Meta   any // encodes as JSON, and is kept with the history
	Ops    []Op
}

// Receipt is a committed transaction.
type Receipt struct {
	Key string
	Seq uint64
	// Replayed is set if an earlier attempt with this key was the one that was committed.
	Replayed bool
	Results  []Result // one for each op
}

// Result is what one op gave.
type Result struct {
	Amount  int64           `json:"amount,string"`
	Item    ItemID          `json:"item,string"` // the first of Items
	Items   []Lot           `json:"items"`
	Version int64           `json:"version,string"`
	Created bool            `json:"created"`
	Value   json.RawMessage `json:"value"`
	Entity  int64           `json:"entity,string"`
}

// Lot is a quantity of one item.
type Lot struct {
	ID       ItemID `json:"id,string"`
	Quantity int64  `json:"quantity,string"`
}

// Outcome is a transaction's receipt, or its *Error.
type Outcome struct {
	Receipt
	Err error
}

// Do runs a transaction and returns once it is durable. An error is an *Error.
// Concurrent calls share requests.
func (c *Client) Do(ctx context.Context, tx Tx) (Receipt, error) {
	e := encoder{buf: make([]byte, 0, 192)}
	calls := []call{e.tx(&tx)}
	c.run(ctx, calls, c.share)
	return calls[0].Receipt, calls[0].Err
}

// DoBatch runs independent transactions, in order, and returns an outcome for each.
func (c *Client) DoBatch(ctx context.Context, txs []Tx) []Outcome {
	e := encoder{buf: make([]byte, 0, 160*len(txs))}
	calls := make([]call, len(txs))
	for i := range txs {
		calls[i] = e.tx(&txs[i])
	}
	c.run(ctx, calls, c.sendInOrder)
	outcomes := make([]Outcome, len(txs))
	for i := range calls {
		outcomes[i] = calls[i].Outcome
	}
	return outcomes
}

// call is a transaction on its way.
type call struct {
	Outcome
	json      []byte
	ops       int
	uncertain bool // an earlier attempt may have been committed
}

func (e *encoder) tx(tx *Tx) call {
	c := call{ops: len(tx.Ops)}
	c.Key = tx.Key
	if c.Key == "" {
		c.Key = rand.Text()
	}
	start := len(e.buf)
	e.buf = append(e.buf, '{')
	e.err = nil
	e.text("key", c.Key).text("once", tx.Once).text("reason", tx.Reason).value("meta", tx.Meta)
	e.buf = append(jsonscan.Name(e.buf, "ops"), '[')
	for _, op := range tx.Ops {
		e.buf = append(jsonscan.Comma(e.buf), '{')
		if op != nil {
			op.encode(e)
		}
		e.buf = append(e.buf, '}')
	}
	e.buf = append(e.buf, ']', '}')
	c.json = e.buf[start:]
	if len(c.json) > maxTxBytes || c.ops > maxOps {
		c.Err = &Error{Code: ErrTooLarge, Message: fmt.Sprintf("a transaction has at most %d ops and %d bytes", maxOps, maxTxBytes), Op: -1}
	} else if e.err != nil {
		c.Err = &Error{Code: ErrInvalidRequest, Message: e.err.Error(), Op: -1, cause: e.err}
	}
	return c
}

// run sends calls until each has its outcome. One that fails for now is sent again, unchanged.
func (c *Client) run(ctx context.Context, calls []call, send func(context.Context, []*call)) {
	todo := make([]*call, 0, len(calls))
	for i := range calls {
		if calls[i].Err == nil {
			todo = append(todo, &calls[i])
		}
	}
	for retry := c.newRetrier(); len(todo) > 0 && ctx.Err() == nil; {
		send(ctx, todo)
		todo = slices.DeleteFunc(todo, func(call *call) bool { return !call.failedForNow() })
		if len(todo) > 0 && (c.life.Err() != nil || !retry.wait(ctx, todo[0].Err)) {
			break
		}
	}
	for _, call := range todo {
		call.giveUp(ctx)
	}
	for i := range calls {
		if e, is := errors.AsType[*Error](calls[i].Err); is {
			own := *e // a whole request's error is shared
			own.Key, calls[i].Err = calls[i].Key, &own
			// Only an answer about this key settles what became of an earlier attempt.
			if calls[i].uncertain && own.Seq == 0 && own.Code != ErrKeyConflict && own.Code != ErrOutcomeUnknown {
				own.Code = ErrOutcomeUnknown
				own.cause = e
			}
		}
	}
}

func (c *call) failedForNow() bool {
	e, is := errors.AsType[*Error](c.Err)
	c.uncertain = c.uncertain || is && e.Code == ErrOutcomeUnknown
	return is && e.Temporary()
}

func (c *call) giveUp(ctx context.Context) {
	e := Error{Code: ErrUnavailable, Op: -1}
	if last, is := errors.AsType[*Error](c.Err); is {
		e = *last
	}
	if ctx.Err() != nil {
		e.Message, e.cause = ctx.Err().Error(), errors.Join(ctx.Err(), e.cause)
	}
	c.Err = &e
}

// readReplies gives each call its outcome from the reply to a batch.
func readReplies(reply string, calls []*call) error {
	s := jsonscan.New(reply)
	n := 0
	results := make([]Result, 0, len(calls))
	s.Object(func(name string) {
		if name != "replies" {
			s.Skip()
			return
		}
		s.Array(func() {
			n++
			if n <= len(calls) {
				results = calls[n-1].read(&s, results)
			}
		})
	})
	if s.Err() == nil && n != len(calls) {
		return fmt.Errorf("%d replies to %d transactions", n, len(calls))
	}
	return s.Err()
}

// read appends the call's results to a slice that the calls of one reply share.
func (c *call) read(s *jsonscan.Scanner, results []Result) []Result {
	c.Outcome = Outcome{Receipt: Receipt{Key: c.Key}}
	status := 0
	first := len(results)
	failure := ""
	s.Object(func(name string) {
		switch name {
		case "status":
			status = int(s.Int())
		case "seq":
			c.Seq = uint64(s.Int())
		case "replayed":
			c.Replayed = s.Bool()
		case "results":
			s.Array(func() { results = append(results, readResult(s)) })
		case "error":
			failure = s.Skip()
		default:
			s.Skip()
		}
	})
	c.Results = results[first:len(results):len(results)]
	if status != 200 {
		var parsed errorJSON
		s.Fail(json.Unmarshal([]byte(failure), &parsed))
		e := parsed.asError(status)
		e.Seq = c.Seq
		e.Replayed = c.Replayed
		c.Outcome = Outcome{Receipt: Receipt{Key: c.Key}, Err: e}
	}
	return results
}

func readResult(s *jsonscan.Scanner) (r Result) {
	s.Object(func(name string) {
		switch name {
		case "amount":
			r.Amount = s.Int()
		case "item":
			r.Item = ItemID(s.Int())
		case "items":
			var lots []Lot
			s.Fail(json.Unmarshal([]byte(s.Skip()), &lots))
			r.Items = lots
		case "version":
			r.Version = s.Int()
		case "value":
			r.Value = json.RawMessage(s.Skip())
		case "entity":
			r.Entity = s.Int()
		case "created":
			r.Created = s.Bool()
		default:
			s.Skip()
		}
	})
	return r
}
