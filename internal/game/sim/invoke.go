package sim

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/worlddb/worldd/world"
)

const (
	// maxNesting bounds the depth of nested handlers, which stops hooks that trigger each other without end.
	maxNesting = 8
	// maxMessageBytes bounds the message of a refusal that a handler returns.
	maxMessageBytes = 1 << 10
)

// ErrGameFailed is wrapped by the error of a handler that panicked, or that returned an error other than a refusal.
var ErrGameFailed = errors.New("the game has failed")

var errNested = errors.New("hooks set each other off without end")

// Fault is a handler's failure.
type Fault struct {
	Handler string // the handler's label
	Cause   error
	Stack   string // set only if the handler panicked
}

// Error implements error. The text leaves out the cause, because a player may read it.
func (f *Fault) Error() string {
	return fmt.Sprintf("%v in its %s, and nothing has changed; the server's log has the cause", ErrGameFailed, f.Handler)
}

// Unwrap returns ErrGameFailed.
func (*Fault) Unwrap() error { return ErrGameFailed }

// scope says on whose behalf a handler runs, and where.
type scope struct {
	account string
	// trusted lets the handler use every account. It is set when no caller chose the handler's arguments.
	trusted bool
	zone    *Zone
	since   uint64       // for a system, the seq after its last run in the zone
	timer   *world.Timer // for a timer's handler, the timer that is firing
}

// accountScope returns the scope of a handler that runs for an account. If the account is in the world, the handler
// runs in its player's zone.
func (s *Sim) accountScope(account string) scope {
	sc := scope{account: strings.Clone(account)}
	if player := s.player(account); player != nil {
		sc.zone = player.Zone
	}
	return sc
}

// Run runs a function as a handler. Like a system it may use every account, but it runs in no zone.
func (s *Sim) Run(t *world.Txn, label string, run func(*Invocation) error) error {
	return s.invoke(t, scope{trusted: true}, &label, run)
}

// invoke runs a handler, possibly from within another. All handlers are run through it. It returns a refusal, a Fault,
// or one of the engine's own errors, such as *world.Asleep.
func (s *Sim) invoke(t *world.Txn, sc scope, label *string, run func(*Invocation) error) (err error) {
	outer := s.invocation
	outerLabel := s.env.Watch.label.Swap(label)
	s.env.Watch.runs.Add(1)
	s.invocation = Invocation{sim: s, txn: t, scope: sc}
	s.depth++
	if s.depth == 1 {
		s.now = s.env.Now()
		s.origin = nil
	}

	returned := false
	defer func() {
		panicked := recover()
		switch {
		case s.invocation.failure != nil:
			err = s.invocation.failure
		case panicked != nil:
			cause := fmt.Errorf("panic: %v", panicked)
			err = s.reportFault(&Fault{Handler: *label, Cause: cause, Stack: string(debug.Stack())})
		case !returned:
			// If the goroutine were left to exit, the world's lock would never be released.
			panic("worldd: the " + *label + " has ended its goroutine, as t.Fatal does; use t.Error there")
		}
		s.invocation = outer
		s.depth--
		s.env.Watch.label.Store(outerLabel)
	}()

	if s.depth <= maxNesting {
		err = run(&s.invocation)
	} else {
		err = errNested
	}
	if err != nil && s.invocation.failure == nil {
		// This must happen before the deferred recover, because an error's methods are the game's code too.
		err = s.refusalOrFault(*label, err)
	}
	returned = true
	return err
}

// refusalOrFault converts the error that a handler returned. A refusal is cleaned, so that it is fit to be stored
// permanently. Any other error is reported and returned as a Fault.
func (s *Sim) refusalOrFault(label string, err error) error {
	refused, isRefusal := errors.AsType[*world.Refusal](err)
	if !isRefusal || refused == nil || refused.Code == "" {
		return s.reportFault(&Fault{Handler: label, Cause: errors.New(err.Error())})
	}

	clean := *refused
	clean.Code = truncate(refused.Code, world.MaxNameBytes)
	clean.GameCode = truncate(refused.GameCode, world.MaxNameBytes)
	clean.Message = truncate(refused.Message, maxMessageBytes)
	clean.Have = max(refused.Have, 0)
	clean.Need = max(refused.Need, 0)
	return &clean
}

// truncate returns at most maxBytes of text, as valid UTF-8.
func truncate(text string, maxBytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), maxBytes)], "?")
}

func refusal(code, format string, args ...any) *world.Refusal {
	return &world.Refusal{Code: code, Message: strings.ToValidUTF8(fmt.Sprintf(format, args...), "?")}
}

func (s *Sim) reportFault(f *Fault) *Fault {
	s.env.OnFault(f)
	return f
}

// ReportError reports an error, if there is one, from work that has no caller to return it to. It skips a Fault, which
// invoke has already reported.
func (s *Sim) ReportError(label string, err error) {
	if err == nil || errors.Is(err, ErrGameFailed) {
		return
	}
	if s.origin != nil {
		err = fmt.Errorf("%s: %w", s.origin, err)
		s.origin = nil
	}
	s.env.OnFault(&Fault{Handler: label, Cause: err})
}

// runHooks runs a hook's handlers in order, and stops at the first that fails.
func (s *Sim) runHooks(t *world.Txn, hook Hook, sc scope) error {
	for _, handler := range s.hooks[hook] {
		if err := s.invoke(t, sc, &handler.Label, handler.Run); err != nil {
			return err
		}
	}
	return nil
}

// runOrUndo runs a handler whose failure must not fail the transaction. A refusal or a Fault is reported, and the
// handler's effects are undone. Only the engine's own errors are returned.
func (s *Sim) runOrUndo(t *world.Txn, sc scope, handler *Handler) error {
	saved := t.Save()
	err := s.invoke(t, sc, &handler.Label, func(inv *Invocation) error {
		return inv.Try(func() error { return handler.Run(inv) })
	})
	if _, refused := errors.AsType[*world.Refusal](err); refused || errors.Is(err, ErrGameFailed) {
		t.Restore(saved)
		s.ReportError(handler.Label, err)
		return nil
	}
	if err != nil {
		return err
	}
	return t.Release(saved)
}
