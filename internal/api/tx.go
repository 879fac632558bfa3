package api

import (
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/worlddb/worldd/internal/engine"
	"github.com/worlddb/worldd/internal/jsonscan"
	"github.com/worlddb/worldd/internal/sim"
	"github.com/worlddb/worldd/internal/world"
)

const (
	outcomeCommitted = iota
	outcomeRefused
	outcomeReplayed
	outcomeInvalid
	outcomeRetry
	outcomeCount
)

var outcomeNames = [outcomeCount]string{"committed", "refused", "replayed", "invalid", "retry"}

func (s *Server) execute(c *call, r *http.Request, requests []world.Request) error {
	actor, limited := actorOf(r), roleOf(r) == roleSupport
	for i := range requests {
		req := &requests[i]
		if req.Actor = actor; limited && req.Err == nil {
			limitSupport(r, req)
		}
	}
	c.outcomes = slices.Grow(c.outcomes[:0], len(requests))[:len(requests)]
	return s.node.Execute(requests, c.outcomes)
}

// transact makes a handler of a function that only the leader runs, on the request's body.
func transact(limit int64, run func(*Server, *call, *http.Request, string) (status int, err error)) func(*Server, http.ResponseWriter, *http.Request) error {
	return func(s *Server, w http.ResponseWriter, r *http.Request) error {
		c := calls.Get().(*call)
		defer s.release(c)
		body, err := s.readBody(c, r, limit)
		if err != nil {
			return err
		}
		return s.onLeader(w, r, body, func() error {
			status, err := run(s, c, r, body)
			if err == nil {
				writeJSON(w, status, c.reply)
			}
			return err
		})
	}
}

func (s *Server) runTx(c *call, r *http.Request, body string) (status int, err error) {
	requests := c.parser.Parse(body)
	if err = s.execute(c, r, requests); err == nil {
		c.reply, status = s.appendOutcome(append(c.reply[:0], '{'), c, &requests[0], c.outcomes[0])
	}
	return status, err
}

func (s *Server) runBatch(c *call, r *http.Request, body string) (int, error) {
	requests, err := c.parser.ParseBatch(body)
	if err != nil {
		return 0, malformed(err)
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

func appendAnswer(dst []byte, answer world.Answer) ([]byte, int) {
	dst = answer.AppendJSON(jsonscan.BoolMember(jsonscan.IntMember(dst, "seq", answer.Seq), "replayed", answer.Replayed))
	if answer.Refused() {
		return dst, http.StatusUnprocessableEntity
	}
	return dst, http.StatusOK
}
