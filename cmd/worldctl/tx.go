package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/httpcall"
)

const (
	maxInputBytes = 1 << 30
	// These keep a request within the server's limits, and within the 1 MiB that nginx accepts by default.
	requestTxs   = 1000
	requestBytes = 512 << 10

	// A batch is sent up to batchAttempts times while the server answers with a temporary failure.
	batchAttempts = 40
	batchPause    = 250 * time.Millisecond
)

func (a *app) txCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "tx [FILE | JSON]",
		Short: "Submit transactions",
		Long: "Submit transactions from a file, the argument itself, or standard input.\n\n" +
			"The input is one transaction as POST /v1/tx takes it, several in a row (JSON Lines), an array, or\n" +
			"{\"txs\": [...]}. If one is malformed, none is sent. Each has its key, so it is safe to run again.\n\n" +
			"With \"issued_at\", such as \"2027-01-05T14:30:00Z\", the world keeps a key only for its key_days, and\n" +
			"refuses the transaction after that as key_expired.",
		Example: `  worldctl tx '{"key": "t1", "ops": [{"op": "create_account", "account": "alice"}]}'`,
		Args:    cobra.MaximumNArgs(1),
		RunE: cli.Action(func(ctx context.Context, out io.Writer, args []string) error {
			txs, err := readTxs(cmp.Or(append(args, "-")...))
			if err != nil {
				return err
			}
			s, err := a.connect()
			if err != nil {
				return err
			}
			return a.submit(ctx, s, out, txs)
		}),
	}
}

// describeOutcome words the reply to a transaction, and reports whether it is the reply that the transaction was sent
// for.
func (tx txText) describeOutcome(raw json.RawMessage) (text string, wanted bool) {
	r := parseTxReply(raw)
	if tx.repeatsRefusal && r.Status == http.StatusUnprocessableEntity && r.Seq != "" {
		return fmt.Sprintf("keeps its earlier refusal, at seq %s: %v", r.Seq, r.Error), true
	}
	return r.String(), r.Status == http.StatusOK
}

// txReply is the reply to one transaction of a batch.
type txReply struct {
	Status   int
	Seq      string
	Replayed bool
	Results  json.RawMessage
	Error    replyError
}

// submit sends the transactions in order, in batches, and prints each outcome. It returns cli.ErrReported if any
// transaction did not have the outcome that it was sent for.
func (a *app) submit(ctx context.Context, s *server, out io.Writer, txs []txText) (failed error) {
	bar := newProgress()
	total := int64(len(txs))
	defer bar.finish()
	maxBytes := requestBytes
	for len(txs) > 0 {
		body, count := packBatch(txs, maxBytes)
		replies, err := s.batch(ctx, body)
		if errorCode(err) == httpcall.CodeTooLarge && count > 1 {
			maxBytes = len(body) / 2 // a proxy may take less than the server does
			continue
		}
		if err != nil {
			return fmt.Errorf("%w\nThe transactions from %q on may or may not be committed. It is safe to run this again", err,
				txs[0].key)
		}

		bar.finish()
		for i, raw := range replies {
			text, wanted := txs[i].describeOutcome(raw)
			err := printReply(a, out, append(raw, '\n'), func(t *table, _ txReply) { t.row(txs[i].key + ": " + text) })
			if err != nil {
				return err
			}
			if !wanted {
				failed = cli.ErrReported
			}
		}
		txs = txs[len(replies):]
		if len(txs) > 0 {
			bar.update("submitting", total-int64(len(txs)), total)
		}
	}
	return failed
}

// packBatch returns a request's body with as many of the leading transactions as fit, and at least one.
func packBatch(txs []txText, maxBytes int) (body []byte, count int) {
	body = []byte(`{"txs":[`)
	for _, tx := range txs {
		isFull := count == requestTxs || len(body)+len(tx.json) >= maxBytes
		if isFull && count > 0 {
			break
		}
		body = append(jsonscan.Comma(body), tx.json...)
		count++
	}
	return append(body, "]}"...), count
}

// parseTxReply decodes a reply. One that cannot be decoded has the status 0.
func parseTxReply(raw json.RawMessage) txReply {
	var r txReply
	_ = json.Unmarshal(raw, &r)
	return r
}

// batch sends a batch, and returns the leading replies that are final, of which there is at least one. It tries again
// while the server answers with a temporary failure.
func (s *server) batch(ctx context.Context, body []byte) ([]json.RawMessage, error) {
	retrier := httpcall.RetryUpTo(batchAttempts, batchPause)
	for {
		replies, err := s.tryBatch(ctx, body)
		if !retrier.Wait(ctx, errorCode(err)) {
			return replies, err
		}
	}
}

// tryBatch makes one attempt at a batch. If not even the first reply is final, it returns that reply's error.
func (s *server) tryBatch(ctx context.Context, body []byte) ([]json.RawMessage, error) {
	reply, err := s.call(ctx, "POST", "/v1/batch", body)
	if err != nil {
		return nil, err
	}
	var parsed struct{ Replies []json.RawMessage }
	if json.Unmarshal(reply, &parsed) != nil || len(parsed.Replies) == 0 {
		return nil, errors.New("the reply is not worldd's")
	}

	final := 0
	for final < len(parsed.Replies) && parseTxReply(parsed.Replies[final]).Status < http.StatusTooManyRequests {
		final++
	}
	if final == 0 {
		return nil, parseTxReply(parsed.Replies[0]).Error
	}
	return parsed.Replies[:final], nil
}

func (r txReply) String() string {
	again := ""
	if r.Replayed {
		again = ", by an earlier attempt"
	}
	switch r.Status {
	case http.StatusOK:
		return fmt.Sprintf("committed at seq %s%s: %s", r.Seq, again, r.Results)
	case http.StatusUnprocessableEntity:
		if r.Seq == "" {
			return fmt.Sprintf("refused, and its key is still unused: %v", r.Error) // a line of a restore list
		}
		return fmt.Sprintf("refused at seq %s%s: %v", r.Seq, again, r.Error)
	}
	return r.Error.Error()
}
