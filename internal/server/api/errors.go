package api

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/worlddb/worldd/internal/commit/deploy"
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

// problem is an error as a caller sees it: an HTTP status, a code for programs, and a message for people.
type problem struct {
	status        int
	code, message string
}

// Error implements error.
func (p *problem) Error() string { return p.message }

func newProblem(status int, code, message string) *problem {
	return &problem{status: status, code: code, message: message}
}

func invalid(format string, args ...any) error {
	return newProblem(http.StatusBadRequest, "invalid_request", fmt.Sprintf(format, args...))
}

func unauthenticated(message string) error {
	return newProblem(http.StatusUnauthorized, "unauthenticated", message)
}

func forbidden(message string) error {
	return newProblem(http.StatusForbidden, "forbidden", message)
}

func notFound(format string, args ...any) error {
	return newProblem(http.StatusNotFound, "not_found", fmt.Sprintf(format, args...))
}

func wrongMethod(message string) error {
	return newProblem(http.StatusMethodNotAllowed, "invalid_request", message)
}

func cursorGone(format string, args ...any) error {
	return newProblem(http.StatusGone, "cursor_gone", fmt.Sprintf(format, args...))
}

// refused is the error for a well-formed request that the state of the world does not allow.
func refused(code, message string) error {
	return newProblem(http.StatusUnprocessableEntity, code, message)
}

func unavailable(message string) error {
	return newProblem(http.StatusServiceUnavailable, "unavailable", message)
}

// overloaded is the 429 for a service. Its message names what has run short, and says to retry with the same key.
func overloaded(shortage string) error {
	return fmt.Errorf("%w (%s): try again with the same key", engine.ErrOverloaded, shortage)
}

// tooManyRequests is the 429 for a player, who has no key.
func tooManyRequests(message string) error {
	return newProblem(http.StatusTooManyRequests, "overloaded", message)
}

// malformed returns the problem for a parser's error.
func malformed(err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	if errors.Is(err, jsonscan.ErrTooLarge) {
		return newProblem(http.StatusRequestEntityTooLarge, "too_large", err.Error())
	}
	return newProblem(http.StatusBadRequest, "invalid_request", err.Error())
}

// knownErrors gives the status and the code for the errors of other packages. The first match counts.
var knownErrors = []struct {
	err    error
	status int
	code   string
}{
	{world.ErrKeyConflict, http.StatusConflict, "key_conflict"},
	{deploy.ErrConflict, http.StatusConflict, "deployment_conflict"},
	{world.ErrKeyExpired, http.StatusBadRequest, "key_expired"},
	{world.ErrKeyInFuture, http.StatusBadRequest, "key_in_future"},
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

// problemFor translates any error for the caller. It logs an error that it does not know, and reports that as 503.
func (s *Server) problemFor(err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	if refusal, ok := errors.AsType[*world.Refusal](err); ok {
		return newProblem(http.StatusUnprocessableEntity, refusal.Code, refusal.Message)
	}
	for _, known := range knownErrors {
		if errors.Is(err, known.err) {
			return newProblem(known.status, known.code, strings.TrimPrefix(err.Error(), known.code+": "))
		}
	}
	s.log.Error("a request failed", "error", err)
	return newProblem(http.StatusServiceUnavailable, "unavailable", err.Error())
}

// errorReply is the body of a request that has failed.
type errorReply struct {
	Error errorDetail `json:"error"`
}

type errorDetail struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (p *problem) detail() errorDetail {
	return errorDetail{Code: p.code, Message: strings.ToValidUTF8(p.message, "\uFFFD")}
}

func (s *Server) writeError(w http.ResponseWriter, err error) {
	p := s.problemFor(err)
	_ = writeReply(w, p.status, errorReply{Error: p.detail()}) // two strings can always be encoded
}

// noOp stands for the index of an op when an error is not about any one op.
const noOp = -1

// appendJSON appends the member "error" to the open object in dst. op is the index of the op at fault, or noOp.
func (p *problem) appendJSON(dst []byte, op int) []byte {
	detail := p.detail()
	dst = append(jsonscan.Name(dst, "error"), '{')
	dst = jsonscan.TextMember(dst, "code", detail.Code)
	if op >= 0 {
		dst = strconv.AppendInt(jsonscan.Name(dst, "op"), int64(op), 10)
	}
	dst = jsonscan.TextMember(dst, "message", detail.Message)
	return append(dst, '}')
}
