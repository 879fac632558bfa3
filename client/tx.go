package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
)

// The server's limits on one transaction. The client checks them too, so that an oversized transaction cannot fail the
// others that share its request.
const (
	maxTxBytes = 1 << 20
	maxOps     = 1000
)

// Tx is a transaction: either all its ops happen, in order, or none do. It has at most 1,000 ops, and 1 MiB of JSON.
type Tx struct {
	// Key is the idempotency key. It names this attempt, world-wide: sending the same transaction with the same key
	// again returns the first answer, even if that was a refusal.
	//
	// If Key is empty, the client makes one. That is safe across the client's own retries, but not across a crash of
	// the caller. Such a key has its date inside it, so the world forgets it as it does a key with IssuedAt.
	Key string
	// IssuedAt optionally dates the key, with the time at which the transaction was first made. The world keeps an
	// undated key for ever, and a dated one for its key_days, 30 by default. After that, the transaction is refused as
	// [ErrKeyExpired]. Send the same date with each attempt.
	IssuedAt time.Time
	// Once is an optional once key, for something that must succeed only once, such as redeeming a store receipt. Only
	// success uses it up. After that, any other transaction with this Once is refused as [ErrAlreadyDone].
	Once string
	// Reason is an optional label, which is kept with the history. Key, Once and Reason are each at most 255 bytes.
	Reason string
	// Meta is an optional value, which is kept with the history as up to 16 KiB of JSON.
	Meta any
	Ops  []Op
}

// Receipt describes a committed transaction.
type Receipt struct {
	// Key is the transaction's key, even if the client made it.
	Key string
	// Seq is the sequence number of the transaction's last event.
	Seq uint64
	// Replayed is set if the transaction had already been committed by an earlier attempt with this key.
	Replayed bool
	// Results has the result of each op, in order.
	Results []Result
}

// Result is the result of one op. Only the fields that apply to that op are set.
type Result struct {
	// Amount is how much currency an op moved, or how many items a [DestroyItem] with UpTo took.
	Amount int64 `json:"amount,string"`
	// Item is the id of the first of Items.
	Item ItemID `json:"item,string"`
	// Items are the stacks that an op on items affected.
	Items []Lot `json:"items"`
	// Version is the new version after a [PutDoc], an [UpdateItem], a [PutRow] or an [UpdateRow].
	Version int64 `json:"version,string"`
	// Created says whether a [CreateAccount] or a [CreateContainer] made something new.
	Created bool `json:"created"`
	// Value is the result of a [Call].
	Value json.RawMessage `json:"value"`
	// Entity is the character's entity after a [Join].
	Entity int64 `json:"entity,string"`
}

// Lot is a quantity of items in one stack.
type Lot struct {
	ID       ItemID `json:"id,string"`
	Quantity int64  `json:"quantity,string"`
}

// Outcome is what became of one transaction of a batch: its receipt, or else an [*Error] in Err.
type Outcome struct {
	Receipt
	Err error
}

// Do runs a transaction, and returns once it is durable. Concurrent calls share HTTP requests.
//
// After a temporary failure, Do sends the transaction again with the same key, until ctx ends or [Config.RetryFor] has
// passed. Any error is an [*Error]. If its code is [ErrOutcomeUnknown], the transaction may have been committed: send
// it again with [Error.Key] to find out.
func (c *Client) Do(ctx context.Context, tx Tx) (Receipt, error) {
	c.learnClock(ctx, tx)
	e := encoder{buf: make([]byte, 0, 192)}
	calls := []call{e.tx(&tx, c.keyDate())}
	c.run(ctx, calls, c.sendShared)
	return calls[0].Receipt, calls[0].Err
}

// DoBatch runs independent transactions in order, and returns an outcome for each. A refusal does not stop the later
// transactions. There may be any number of them. Retries are as for [Client.Do].
func (c *Client) DoBatch(ctx context.Context, txs []Tx) []Outcome {
	c.learnClock(ctx, txs...)
	e := encoder{buf: make([]byte, 0, 160*len(txs))}
	calls := make([]call, len(txs))
	date := c.keyDate()
	for i := range txs {
		calls[i] = e.tx(&txs[i], date)
	}
	c.run(ctx, calls, c.sendInOrder)
	outcomes := make([]Outcome, len(txs))
	for i := range calls {
		outcomes[i] = calls[i].Outcome
	}
	return outcomes
}

// call is a transaction that is being sent, with the outcome of its last attempt.
type call struct {
	Outcome
	json         []byte
	ops          int // the number of ops
	origin       keyOrigin
	uncertain    bool // an earlier attempt may have been committed
	hasStrayCopy bool // an attempt also went to a second server, whose answer is unknown
}

// tx encodes a transaction, and returns its call. The call has an error already if the transaction cannot be sent.
func (e *encoder) tx(tx *Tx, keyDate time.Time) call {
	c := call{ops: len(tx.Ops)}
	c.Key, c.origin = keyFor(tx, keyDate)

	start := len(e.buf)
	e.buf = append(e.buf, '{')
	e.err = nil
	e.text("key", c.Key).text("once", tx.Once).text("reason", tx.Reason).value("meta", tx.Meta)
	if tx.Key != "" && !tx.IssuedAt.IsZero() {
		e.text("issued_at", formatDate(tx.IssuedAt))
	}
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
		message := fmt.Sprintf("a transaction has at most %d ops and %d bytes", maxOps, maxTxBytes)
		c.Err = &Error{Code: ErrTooLarge, Message: message, Op: -1}
	} else if e.err != nil {
		c.Err = &Error{Code: ErrInvalidRequest, Message: e.err.Error(), Op: -1, cause: e.err}
	}
	return c
}

// run sends calls until each has its outcome. A call that fails temporarily is sent again, unchanged. The function send
// makes one attempt at each call that it is given.
func (c *Client) run(ctx context.Context, calls []call, send func(context.Context, []*call)) {
	unsettled := make([]*call, 0, len(calls))
	for i := range calls {
		if calls[i].Err == nil {
			unsettled = append(unsettled, &calls[i])
		}
	}

	retry := c.newRetrier()
	for len(unsettled) > 0 && ctx.Err() == nil {
		send(ctx, unsettled)
		unsettled = slices.DeleteFunc(unsettled, func(call *call) bool { return !call.needsRetry() })
		if len(unsettled) == 0 || c.life.Err() != nil {
			break
		}
		if replaced := c.replaceKeys(unsettled); replaced {
			continue
		}
		if again := retry.wait(ctx, unsettled[0].Err); !again {
			break
		}
	}

	for _, call := range unsettled {
		call.giveUp(ctx)
	}
	for i := range calls {
		calls[i].finishError()
	}
}

// finishError turns the last attempt's error, if there is one, into the error that the caller gets.
func (c *call) finishError() {
	last, ok := errors.AsType[*Error](c.Err)
	if !ok {
		return
	}
	// The error of a whole request is shared by its calls, so each needs a copy.
	own := *last
	own.Key = c.Key

	// Only an answer about this key settles what became of an earlier attempt.
	isAboutKey := own.Seq != 0 || own.Code == ErrKeyConflict
	mayHaveRun := c.uncertain || c.hasStrayCopy && c.isMisdated()
	if mayHaveRun && !isAboutKey && own.Code != ErrOutcomeUnknown {
		own.Code = ErrOutcomeUnknown
		own.cause = last
	}
	c.Err = &own
}

// needsRetry reports whether the last attempt failed temporarily, or in a way that a new key mends. It also records
// whether that attempt may have been committed.
func (c *call) needsRetry() bool {
	e, ok := errors.AsType[*Error](c.Err)
	if !ok {
		return false
	}
	if e.Code == ErrOutcomeUnknown {
		c.uncertain = true
	}
	return e.Temporary() || c.needsNewKey()
}

// giveUp sets the error of a call that will not be sent again: its last error, with the context's if that has ended.
func (c *call) giveUp(ctx context.Context) {
	e := Error{Code: ErrUnavailable, Op: -1}
	if last, ok := errors.AsType[*Error](c.Err); ok {
		e = *last
	}
	if ctx.Err() != nil {
		e.Message = ctx.Err().Error()
		e.cause = errors.Join(ctx.Err(), e.cause)
	}
	c.Err = &e
}
