package client

import (
	"errors"
	"fmt"

	"github.com/worlddb/worldd/internal/httpcall"
)

// Code identifies the kind of an Error. Test for a code with errors.Is(err, client.ErrNotFound). A newer server may
// return codes that are not listed here.
type Code string

// Error implements the error interface, so that a Code can be the target of errors.Is.
func (c Code) Error() string { return string(c) }

// These codes are refusals: the world rejected the transaction. Nothing has changed, and the key is used up, so
// sending it again always gives the same answer.
const (
	ErrInsufficientFunds Code = "insufficient_funds"
	ErrInsufficientItems Code = "insufficient_items"
	ErrOverCap           Code = "over_cap"
	ErrContainerFull     Code = "container_full"
	ErrSlotTaken         Code = "slot_taken"
	ErrNotHolder         Code = "not_holder"
	ErrNotStackable      Code = "not_stackable"
	ErrNotEmpty          Code = "not_empty"
	ErrUnknownAccount    Code = "unknown_account"
	ErrUnknownContainer  Code = "unknown_container"
	ErrUnknownCurrency   Code = "unknown_currency"
	ErrUnknownKind       Code = "unknown_kind"
	ErrRetired           Code = "retired"
	ErrAlreadyExists     Code = "already_exists"
	ErrAlreadyDone       Code = "already_done"
	ErrVersionMismatch   Code = "version_mismatch"
	ErrFrozen            Code = "frozen"
	ErrTooComplex        Code = "too_complex"
	ErrUnknownTable      Code = "unknown_table"
	ErrUnknownRow        Code = "unknown_row"
	ErrInvalidRow        Code = "invalid_row"
	ErrNotUnique         Code = "not_unique"
	ErrUnknownHold       Code = "unknown_hold"

	// ErrRefused means that the game's own code refused. Error.GameCode says why.
	ErrRefused        Code = "refused"
	ErrUnknownCommand Code = "unknown_command"
	ErrUnknownEntity  Code = "unknown_entity"
	ErrUnknownZone    Code = "unknown_zone"
	ErrNotAllowed     Code = "not_allowed"
	ErrNotInWorld     Code = "not_in_world"
	ErrInvalidOp      Code = "invalid_op"
	ErrOutOfBounds    Code = "out_of_bounds"
	ErrOccupied       Code = "occupied"
	ErrWorldFull      Code = "world_full"
	ErrAssetsOutdated Code = "assets_outdated"
	// ErrCharacterBusy means that the game is keeping another of the account's characters in the world, as in a fight.
	ErrCharacterBusy Code = "character_busy"
	// ErrCommandDisabled means that an operator has switched the command off.
	ErrCommandDisabled Code = "command_disabled"
)

// These codes are refusals of a [Query], which can also get [ErrUnknownTable] and [ErrUnknownRow].
const (
	ErrUnknownIndex Code = "unknown_index"
	ErrInvalidQuery Code = "invalid_query"
	// ErrIndexNotReady means that the index is new, and is still being filled. The same query works later.
	ErrIndexNotReady Code = "index_not_ready"
)

// ErrUnknownQuery means that the game has no query with the name of a [GameQuery].
const ErrUnknownQuery Code = "unknown_query"

// These codes mean that something is wrong with the request itself. Nothing has changed.
const (
	ErrInvalidRequest  Code = "invalid_request"
	ErrTooLarge        Code = "too_large"
	ErrUnauthenticated Code = "unauthenticated"
	ErrForbidden       Code = "forbidden"
	ErrNotFound        Code = "not_found"
	ErrCursorGone      Code = "cursor_gone"
	ErrKeyConflict     Code = "key_conflict"
)

// These codes mean that a dated key is outside the world's window. This attempt has changed nothing.
const (
	// ErrKeyExpired means that the key is so old that the world may have forgotten it. So whether an earlier attempt
	// was committed is unknown.
	ErrKeyExpired Code = "key_expired"
	// ErrKeyInFuture means that [Tx.IssuedAt] is more than 5 minutes ahead of the server's clock.
	ErrKeyInFuture Code = "key_in_future"
)

// These codes are temporary failures. A call returns one only when its retries or its context have ended. Send the
// transaction again with the same key.
const (
	ErrOverloaded  Code = "overloaded"
	ErrUnavailable Code = "unavailable"
	// ErrOutcomeUnknown means that an attempt may have been committed.
	ErrOutcomeUnknown Code = "outcome_unknown"
)

// ErrVaultDamaged means that the stored copy of a hibernated account is missing or altered. Nothing has changed. The
// same key works once an operator has restored the copy.
const ErrVaultDamaged Code = "vault_damaged"

// ErrGameFailed means that one of the game's handlers failed. Nothing has changed, and the key is still unused.
const ErrGameFailed Code = "game_failed"

// Error describes a failed call. Use errors.Is to test its Code, and errors.AsType to read its fields.
type Error struct {
	Code Code
	// Message explains the failure to a person.
	Message string
	// GameCode is the game's own code for a refusal with ErrRefused.
	GameCode string
	// Status is the HTTP status, or 0 if no server answered.
	Status int
	// Key is the transaction's key, even if the client generated it.
	Key string
	// Op is the index of the op that failed, or -1.
	Op int
	// Have and Need are the amounts behind a refusal such as ErrInsufficientFunds.
	Have, Need int64
	// Seq is the seq at which a refusal was recorded. It is 0 for other failures.
	Seq uint64
	// Replayed reports whether a refusal is the stored answer to an earlier attempt with the same key.
	Replayed bool

	cause error
}

// Error returns the code and the message.
func (e *Error) Error() string { return fmt.Sprintf("%s: %s", e.Code, e.Message) }

// Is reports whether target is the error's Code.
func (e *Error) Is(target error) bool { return target == e.Code }

// Unwrap returns the network's or the context's error, if there was one.
func (e *Error) Unwrap() error { return e.cause }

// Temporary reports whether the same call may succeed later.
func (e *Error) Temporary() bool { return httpcall.IsTemporary(string(e.Code)) }

// codeOf returns the code of an *Error, and "" for nil or any other error.
func codeOf(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return string(e.Code)
	}
	return ""
}

// unreachable returns the error for a request that got no whole reply.
func unreachable(cause error) *Error { return newError(httpcall.NoReply(cause)) }

// errorJSON is the "error" member of a reply in a batch, or of a line of the change feed.
type errorJSON httpcall.ErrorJSON

func (j *errorJSON) asError(status int) *Error {
	e := &Error{
		Code:     Code(j.Code),
		Message:  j.Message,
		GameCode: j.GameCode,
		Status:   status,
		Op:       -1,
		Have:     j.Have,
		Need:     j.Need,
	}
	if j.Op != nil {
		e.Op = *j.Op
	}
	return e
}

func newError(failure *httpcall.Error) *Error {
	e := (*errorJSON)(&failure.ErrorJSON).asError(failure.Status)
	e.cause = failure.Cause
	return e
}

// publicError converts an error of package httpcall to an *Error. It returns nil and other errors unchanged.
func publicError(err error) error {
	if failure, ok := errors.AsType[*httpcall.Error](err); ok {
		return newError(failure)
	}
	return err
}
