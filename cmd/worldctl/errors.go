package main

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/httpcall"
)

var errHasTLS = errors.New("has TLS: give its URL with https://")

// replyError is an error that the server, or a proxy in front of it, answered with.
type replyError struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (e replyError) Error() string { return printable(e.Code + ": " + e.Message + adviceFor[e.Code]) }

// adviceFor has what to do about some errors, by their codes.
var adviceFor = map[string]string{
	string(client.ErrKeyExpired): ". It did not run now, but an earlier attempt may have: look for its effect with " +
		"worldctl history, and only if that is missing, send it with a new key and a new issued_at",
	string(client.ErrKeyInFuture): ". Correct issued_at, or the clock of the machine that dated the key",
}

// errorCode returns the code of a replyError, and "" for nil or any other error.
func errorCode(err error) string {
	failure, _ := errors.AsType[replyError](err)
	return failure.Code
}

// explain words a failed request for the user. A request without a reply gets no error code, so it is not retried: a
// command fails at once if no server is running.
func (s *server) explain(err error) error {
	failure, ok := errors.AsType[*httpcall.Error](err)
	switch {
	case !ok:
		return err
	case failure.Cause != nil:
		return s.explainNoReply(failure.Cause)
	case failure.IsForeign:
		return s.explainForeignReply(failure)
	}
	return replyError{Code: failure.Code, Message: failure.Message}
}

func (s *server) explainNoReply(cause error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](cause)
	switch {
	case untrusted && s.instance != "" || errors.Is(cause, errStranger):
		return fmt.Errorf("the server of that data directory has stopped, and another has its address, %s", s.url)
	case untrusted:
		return fmt.Errorf("cannot verify %s: use a name that its certificate is for, "+
			"and give a private authority as --tls-ca (%w)", s.url, cause)
	case errors.Is(cause, http.ErrSchemeMismatch):
		return fmt.Errorf("%s has no TLS: give its URL with http://", s.url)
	}
	return fmt.Errorf("no answer from %s; is worldd running? (%w)", s.url, cause)
}

// explainForeignReply words a reply that is not worldd's. Only a proxy's usual statuses keep their error code.
func (s *server) explainForeignReply(failure *httpcall.Error) error {
	if bytes.Contains(failure.Body, []byte("HTTP request to an HTTPS server")) {
		return fmt.Errorf("%s %w", s.url, errHasTLS)
	}
	message := fmt.Sprintf("a proxy at %s answered %s", s.url, failure.StatusText)
	switch failure.Status {
	case http.StatusRequestEntityTooLarge:
		message += ": raise its limit, which in nginx is client_max_body_size"
		return replyError{Code: failure.Code, Message: message}
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return replyError{Code: failure.Code, Message: message}
	}
	return fmt.Errorf("%s answered %s, and does not seem to be worldd", s.url, failure.StatusText)
}
