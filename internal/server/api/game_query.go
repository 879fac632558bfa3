package api

import (
	"errors"
	"net/http"
	"strings"

	"github.com/worlddb/worldd/internal/commit/lookup"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
)

// postGameQuery serves POST /v1/query/NAME, which runs one of the game's queries. It is a read, so every node answers
// it from its own committed world.
func (s *Server) postGameQuery(w http.ResponseWriter, r *http.Request) error {
	buf := buffersFor(r)
	defer s.releaseBuffers(buf)
	body, err := buf.readBody(r, maxQueryBodyBytes)
	if err != nil {
		return err
	}
	// The game's code and the logs may keep the strings that are parsed from the body.
	call, err := parseGameQuery(r.PathValue("name"), strings.Clone(body))
	if err != nil {
		return err
	}
	if err := s.catchUp(r); err != nil {
		return err
	}

	// The request takes no turn, since the runner bounds how many queries compute at once.
	value, seq, err := s.node.Lookups.Call(r.Context(), call)
	if r.Context().Err() != nil {
		return errReplyAborted // the caller has gone
	}
	if refusal, isRefusal := errors.AsType[*world.Refusal](err); isRefusal {
		// As an ordinary error it would lose the game's own code.
		writeJSON(w, http.StatusUnprocessableEntity, closeObject(reply.AppendRefusal([]byte{'{'}, refusal)))
		return nil
	}
	if err != nil {
		return err
	}
	text := append(make([]byte, 0, initialReplyBytes+len(value)), '{')
	text = jsonscan.IntMember(text, "seq", seq)
	text = append(jsonscan.Name(text, "value"), value...)
	return writeReserved(w, r, closeObject(text))
}

func parseGameQuery(name, body string) (call lookup.Call, err error) {
	call.Name, err = cleanID("the query's name", name)
	if err != nil {
		return call, err
	}
	err = parseObject(body, []string{"as", "args"}, func(scan *jsonscan.Scanner, field string) {
		if field == "args" {
			call.Args = scan.Canonical(world.MaxArgsBytes)
		} else {
			account, err := world.CleanID(scan.Text())
			call.Account = account
			scan.Fail(err)
		}
		scan.Blame(field)
	})
	if err != nil {
		return call, malformed(err)
	}
	return call, nil
}
