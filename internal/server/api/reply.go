package api

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/forward"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/history/revert"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// problem is an error as the API tells it.
type problem struct {
	status        int
	code, message string
}

func (p *problem) Error() string { return p.message }

func invalid(format string, args ...any) error {
	return &problem{http.StatusBadRequest, "invalid_request", fmt.Sprintf(format, args...)}
}

// malformed is the problem for a parser's error.
func malformed(err error) *problem {
	if p, is := errors.AsType[*problem](err); is {
		return p
	}
	if errors.Is(err, jsonscan.ErrTooLarge) {
		return &problem{http.StatusRequestEntityTooLarge, "too_large", err.Error()}
	}
	return &problem{http.StatusBadRequest, "invalid_request", err.Error()}
}

func overloaded(with string) error {
	return fmt.Errorf("%w (%s): try again with the same key", engine.ErrOverloaded, with)
}

var knownErrors = []struct {
	err    error
	status int
	code   string
}{
	{world.ErrKeyConflict, http.StatusConflict, "key_conflict"},
	{world.ErrNotFound, http.StatusNotFound, "not_found"},
	{jsonscan.ErrTooLarge, http.StatusRequestEntityTooLarge, "too_large"},
	{replay.ErrGone, http.StatusGone, "cursor_gone"},
	{revert.ErrRefused, http.StatusUnprocessableEntity, "refused"},
	{host.ErrRefused, http.StatusUnprocessableEntity, "refused"},
	{world.ErrStaysAwake, http.StatusUnprocessableEntity, "refused"},
	{world.ErrBlobDamaged, http.StatusServiceUnavailable, "vault_damaged"},
	{engine.ErrOutOfReach, http.StatusServiceUnavailable, "unavailable"},
	{node.ErrPostgres, http.StatusServiceUnavailable, "unavailable"},
	{sim.ErrBadArgs, http.StatusBadRequest, "invalid_request"},
	{sim.ErrGameFailed, http.StatusInternalServerError, "game_failed"},
	{sim.ErrDraining, http.StatusServiceUnavailable, "unavailable"},
	{host.ErrNotLeader, forward.NotLeaderStatus, "unavailable"},
	{engine.ErrOverloaded, http.StatusTooManyRequests, "overloaded"},
	{engine.ErrOutcomeUnknown, http.StatusServiceUnavailable, "outcome_unknown"},
	{engine.ErrUnavailable, http.StatusServiceUnavailable, "unavailable"},
}

func (s *Server) problemFor(err error) *problem {
	if p, is := errors.AsType[*problem](err); is {
		return p
	} else if refusal, is := errors.AsType[*world.Refusal](err); is {
		return &problem{http.StatusUnprocessableEntity, refusal.Code, refusal.Message}
	}
	for _, known := range knownErrors {
		if errors.Is(err, known.err) {
			return &problem{known.status, known.code, strings.TrimPrefix(err.Error(), known.code+": ")}
		}
	}
	s.log.Error("a request failed", "error", err)
	return &problem{http.StatusServiceUnavailable, "unavailable", err.Error()}
}

// appendJSON appends "error" to the object that dst has open.
func (p *problem) appendJSON(dst []byte, op int) []byte {
	dst = jsonscan.TextMember(append(jsonscan.Name(dst, "error"), '{'), "code", p.code)
	if op >= 0 {
		dst = strconv.AppendInt(jsonscan.Name(dst, "op"), int64(op), 10)
	}
	return append(jsonscan.TextMember(dst, "message", strings.ToValidUTF8(p.message, "\uFFFD")), '}')
}

func (s *Server) writeError(w http.ResponseWriter, err error) {
	p := s.problemFor(err)
	writeJSON(w, p.status, p.appendJSON([]byte{'{'}, -1))
}

// writeJSON closes the object that body has open, and sends it.
func writeJSON(w http.ResponseWriter, status int, body []byte) {
	switch status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	write(w, status, "application/json", append(body, '}', '\n'))
}

func writeText(w http.ResponseWriter, status int, text string) {
	write(w, status, "text/plain; charset=utf-8", []byte(text+"\n"))
}

var noSniff = []string{"nosniff"}

func write(w http.ResponseWriter, status int, contentType string, body []byte) {
	h := w.Header()
	h["Content-Type"] = []string{contentType}
	h["Content-Length"] = []string{strconv.Itoa(len(body))}
	h["X-Content-Type-Options"] = noSniff
	w.WriteHeader(status)
	_, _ = w.Write(body) // a caller that has gone will retry
}
