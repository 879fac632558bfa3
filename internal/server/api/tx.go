package api

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
)

// These are the outcomes by which the metrics count transactions.
const (
	outcomeCommitted = iota
	outcomeRefused
	outcomeReplayed
	outcomeInvalid
	outcomeRetry
	outcomeCount
)

var outcomeNames = [outcomeCount]string{"committed", "refused", "replayed", "invalid", "retry"}

// longReplyBytes is the estimated size beyond which printing a reply needs a turn.
const longReplyBytes = 1 << 20

// A txRunner executes the transactions in a body, on the leader. It leaves its reply in buf.reply, as an open object.
type txRunner func(s *Server, buf *buffers, r *http.Request, body string) (status int, err error)

// transact returns a handler that reads a body of up to limit bytes, and has the leader call run with it.
func transact(limit int64, run txRunner) handler {
	return func(s *Server, w http.ResponseWriter, r *http.Request) error {
		buf := buffersFor(r)
		defer s.releaseBuffers(buf)
		body, err := buf.readBody(r, limit)
		if err != nil {
			return err
		}
		return s.onLeader(w, r, body, func() error {
			status, err := run(s, buf, r, body)
			if err != nil {
				return err
			}
			buf.share.endTurn()
			buf.keepOnlyReply()
			writeJSON(w, status, closeObject(buf.reply))
			return nil
		})
	}
}

// postTx serves POST /v1/tx.
func (s *Server) postTx(buf *buffers, r *http.Request, body string) (status int, err error) {
	parseTx := func() ([]world.Request, error) { return buf.parser.Parse(body), nil }
	requests, err := buf.parse(body, world.MaxExactOps, parseTx)
	if err != nil {
		return 0, err
	}
	if err := s.execute(buf, r, requests); err != nil {
		return 0, err
	}
	text := append(buf.reply[:0], '{')
	buf.reply, status = s.appendOutcome(text, buf, &requests[0], buf.outcomes[0])
	return status, nil
}

// postBatch serves POST /v1/batch.
func (s *Server) postBatch(buf *buffers, r *http.Request, body string) (int, error) {
	// The parser refuses a batch only after the transaction that takes the batch over its limit.
	const maxOps = world.MaxBatchOps + world.MaxExactOps
	parseBatch := func() ([]world.Request, error) { return buf.parser.ParseBatch(body) }
	requests, err := buf.parse(body, maxOps, parseBatch)
	if err != nil {
		return 0, err
	}
	if err := s.execute(buf, r, requests); err != nil {
		return 0, err
	}

	text := append(buf.reply[:0], `{"replies":[`...)
	for i := range requests {
		var status int
		text = append(jsonscan.Comma(text), '{')
		text, status = s.appendOutcome(text, buf, &requests[i], buf.outcomes[i])
		text = append(appendStatus(text, status), '}')
	}
	buf.reply = append(text, ']')
	return http.StatusOK, nil
}

// execute runs the requests as the caller's, and fills buf.outcomes. Then it reserves the memory for the reply, and
// takes a turn if that will be long.
func (s *Server) execute(buf *buffers, r *http.Request, requests []world.Request) error {
	actor := actorOf(r)
	isAdmin := roleOf(r) == roleAdmin
	for i := range requests {
		req := &requests[i]
		req.Actor = actor
		if !isAdmin && req.Err == nil {
			restrictToRole(r, req)
		}
	}
	if err := s.node.Execute(requests, buf.outcomes); err != nil {
		return err
	}

	replyBytes := 0
	for i := range buf.outcomes {
		replyBytes += reply.MaxAnswerBytes(buf.outcomes[i].Answer)
	}
	if err := buf.reserveReply(replyBytes); err != nil {
		return err
	}
	if replyBytes > longReplyBytes {
		buf.share.takeTurn()
	}
	return nil
}

// appendOutcome appends a request's answer or error to the open object in dst, and returns the HTTP status that goes
// with it. It also counts the outcome in buf.counts.
func (s *Server) appendOutcome(dst []byte, buf *buffers, req *world.Request, out engine.Outcome) ([]byte, int) {
	if req.Err != nil {
		buf.counts[outcomeInvalid]++
		p := malformed(req.Err)
		return p.appendJSON(dst, req.ErrOp), p.status
	}
	switch {
	case isAboutKey(out.Err) || errors.Is(out.Err, sim.ErrBadArgs):
		buf.counts[outcomeInvalid]++
	case isRefusal(out.Err):
		buf.counts[outcomeRefused]++
	case out.Err != nil:
		buf.counts[outcomeRetry]++
	case out.Replayed:
		buf.counts[outcomeReplayed]++
	case out.Refused():
		buf.counts[outcomeRefused]++
	default:
		buf.counts[outcomeCommitted]++
	}
	if out.Err != nil {
		p := s.problemFor(out.Err)
		return p.appendJSON(dst, noOp), p.status
	}
	return appendAnswer(dst, out.Answer)
}

func isAboutKey(err error) bool {
	return errors.Is(err, world.ErrKeyConflict) || errors.Is(err, world.ErrKeyExpired) ||
		errors.Is(err, world.ErrKeyInFuture)
}

func isRefusal(err error) bool {
	_, ok := errors.AsType[*world.Refusal](err)
	return ok
}

// appendAnswer appends an answer to the open object in dst, and returns the HTTP status that goes with it.
func appendAnswer(dst []byte, answer world.Answer) ([]byte, int) {
	dst = jsonscan.IntMember(dst, "seq", answer.Seq)
	dst = jsonscan.BoolMember(dst, "replayed", answer.Replayed)
	dst = reply.AppendAnswer(dst, answer)
	if answer.Refused() {
		return dst, http.StatusUnprocessableEntity
	}
	return dst, http.StatusOK
}

func appendStatus(dst []byte, status int) []byte {
	return strconv.AppendInt(jsonscan.Name(dst, "status"), int64(status), 10)
}
