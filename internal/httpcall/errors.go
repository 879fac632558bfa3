package httpcall

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
)

// These are the API's error codes that this package acts on, or gives to a failure that is not worldd's own.
const (
	CodeOverloaded     = "overloaded"
	CodeUnavailable    = "unavailable"
	CodeOutcomeUnknown = "outcome_unknown"
	CodeInvalidRequest = "invalid_request"
	CodeTooLarge       = "too_large"
)

// maxErrorBytes bounds how much of a failed reply's body is read.
const maxErrorBytes = 64 << 10

// IsTemporary reports whether a request that failed with this error code may succeed later.
func IsTemporary(code string) bool {
	return code == CodeOverloaded || code == CodeUnavailable || code == CodeOutcomeUnknown
}

// ErrorJSON is the "error" member of a reply.
type ErrorJSON struct {
	Code     string `json:"code"`
	Message  string `json:"message"`
	GameCode string `json:"game_code"`
	Op       *int   `json:"op"`
	Have     int64  `json:"have,string"`
	Need     int64  `json:"need,string"`
}

// Error is a failed request. Unless worldd sent the error, this package chose its code and message.
type Error struct {
	ErrorJSON
	// Cause is set if there was no reply, and says why. The fields below are then zero.
	Cause error

	Status     int
	StatusText string // such as "502 Bad Gateway"
	Body       []byte
	// IsForeign is set if the reply is not worldd's but, for example, a proxy's.
	IsForeign bool
}

// Error implements the error interface.
func (e *Error) Error() string { return e.Code + ": " + e.Message }

// Unwrap returns the reason why there was no reply, or nil.
func (e *Error) Unwrap() error { return e.Cause }

// codeOf returns the code of an *Error, and "" for nil or any other error.
func codeOf(err error) string {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Code
	}
	return ""
}

// NoReply returns the error for a request that got no whole reply. Only a failed dial or a rejected certificate
// proves that the request was not sent.
func NoReply(cause error) *Error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](cause)
	netErr, isNetErr := errors.AsType[*net.OpError](cause)
	code := CodeOutcomeUnknown
	if untrusted || isNetErr && netErr.Op == "dial" {
		code = CodeUnavailable
	}
	return &Error{ErrorJSON: ErrorJSON{Code: code, Message: cause.Error()}, Cause: cause}
}

// readError reads a reply whose status is not 200.
func readError(resp *http.Response) *Error {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes))
	failure := &Error{Status: resp.StatusCode, StatusText: resp.Status, Body: body}

	var reply struct{ Error ErrorJSON }
	if json.Unmarshal(body, &reply) == nil && reply.Error.Code != "" {
		failure.ErrorJSON = reply.Error
		return failure
	}
	failure.IsForeign = true
	failure.Code = foreignCode(resp.StatusCode)
	failure.Message = fmt.Sprintf("%s from %s: %.100q", resp.Status, resp.Request.URL.Host, body)
	return failure
}

// foreignCode returns the error code for a reply that is not worldd's.
func foreignCode(status int) string {
	switch {
	case status >= http.StatusInternalServerError:
		return CodeOutcomeUnknown // a proxy that fails may have passed the request on
	case status == http.StatusTooManyRequests:
		return CodeOverloaded
	case status == http.StatusRequestEntityTooLarge:
		return CodeTooLarge
	}
	return CodeInvalidRequest
}
