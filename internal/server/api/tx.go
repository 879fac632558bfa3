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

const (
	outcomeCommitted = iota
	outcomeRefused
	outcomeReplayed
	outcomeInvalid
	outcomeRetry
	outcomeCount
)

// longReplyBytes is the estimate of a reply's size from which spelling it needs a turn.
const longReplyBytes = 1 << 20

var outcomeNames = [outcomeCount]string{"committed", "refused", "replayed", "invalid", "retry"}

func (s *Server) execute(c *call, r *http.Request, requests []world.Request) error {
	actor := actorOf(r)
	limited := roleOf(r) != roleAdmin
	for i := range requests {
		req := &requests[i]
		req.Actor = actor
		if limited && req.Err == nil {
			limitRole(r, req)
		}
	}
	if err := s.node.Execute(requests, c.outcomes); err != nil {
		return err
	}
	size := 0
	for i := range c.outcomes {
		size += reply.MaxAnswerBytes(c.outcomes[i].Answer)
	}
	if err := c.payForReply(size); err != nil {
		return err
	}
	if size > longReplyBytes {
		c.share.takeTurn()
	}
	return nil
}

// transact makes a handler of a function that only the leader runs, on the request's body.
func transact(limit int64, run func(*Server, *call, *http.Request, string) (status int, err error)) func(*Server, http.ResponseWriter, *http.Request) error {
	return func(s *Server, w http.ResponseWriter, r *http.Request) error {
		c := callFor(r)
		defer s.release(c)
		body, err := s.readBody(c, r, limit)
		if err != nil {
			return err
		}
		return s.onLeader(w, r, body, func() error {
			status, err := run(s, c, r, body)
			if err != nil {
				return err
			}
			c.share.endTurn()
			c.keepOnlyReply()
			writeJSON(w, status, c.reply)
			return nil
		})
	}
}

func (s *Server) runTx(c *call, r *http.Request, body string) (status int, err error) {
	requests, err := c.parse(body, world.MaxExactOps, func() ([]world.Request, error) { return c.parser.Parse(body), nil })
	if err != nil {
		return 0, err
	}
	if err := s.execute(c, r, requests); err != nil {
		return 0, err
	}
	c.reply, status = s.appendOutcome(append(c.reply[:0], '{'), c, &requests[0], c.outcomes[0])
	return status, nil
}

func (s *Server) runBatch(c *call, r *http.Request, body string) (int, error) {
	// A batch is refused only after the transaction that takes it over its limit.
	const maxOps = world.MaxBatchOps + world.MaxExactOps
	requests, err := c.parse(body, maxOps, func() ([]world.Request, error) { return c.parser.ParseBatch(body) })
	if err != nil {
		return 0, err
	}
	if err := s.execute(c, r, requests); err != nil {
		return 0, err
	}
	reply := append(c.reply[:0], `{"replies":[`...)
	for i := range requests {
		var status int
		reply, status = s.appendOutcome(append(jsonscan.Comma(reply), '{'), c, &requests[i], c.outcomes[i])
		reply = append(appendStatus(reply, status), '}')
	}
	c.reply = append(reply, ']')
	return http.StatusOK, nil
}

func appendStatus(dst []byte, status int) []byte {
	return strconv.AppendInt(jsonscan.Name(dst, "status"), int64(status), 10)
}

func (s *Server) appendOutcome(dst []byte, c *call, req *world.Request, out engine.Outcome) ([]byte, int) {
	if req.Err != nil {
		c.counts[outcomeInvalid]++
		p := malformed(req.Err)
		return p.appendJSON(dst, req.ErrOp), p.status
	}
	switch {
	case errors.Is(out.Err, world.ErrKeyConflict) || errors.Is(out.Err, sim.ErrBadArgs):
		c.counts[outcomeInvalid]++
	case isRefusal(out.Err):
		c.counts[outcomeRefused]++
	case out.Err != nil:
		c.counts[outcomeRetry]++
	case out.Replayed:
		c.counts[outcomeReplayed]++
	case out.Refused():
		c.counts[outcomeRefused]++
	default:
		c.counts[outcomeCommitted]++
	}
	if out.Err != nil {
		p := s.problemFor(out.Err)
		return p.appendJSON(dst, -1), p.status
	}
	return appendAnswer(dst, out.Answer)
}

func isRefusal(err error) bool {
	_, is := errors.AsType[*world.Refusal](err)
	return is
}

func appendAnswer(dst []byte, answer world.Answer) ([]byte, int) {
	dst = jsonscan.IntMember(dst, "seq", answer.Seq)
	dst = jsonscan.BoolMember(dst, "replayed", answer.Replayed)
	dst = reply.AppendAnswer(dst, answer)
	if answer.Refused() {
		return dst, http.StatusUnprocessableEntity
	}
	return dst, http.StatusOK
}
