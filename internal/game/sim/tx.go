package sim

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
)

const (
	// maxNesting stops hooks that set each other off.
	maxNesting      = 8
	maxMessageBytes = 1 << 10
)

// ErrGameFailed is in the error of a handler that panicked, or returned an error that is no refusal.
var ErrGameFailed = errors.New("the game has failed")

// Fault is a handler's failure.
type Fault struct {
	Handler string
	Cause   error
	Stack   string // if it panicked
}

// Error leaves the cause out, since a player may be the one to read it.
func (f *Fault) Error() string {
	return fmt.Sprintf("%v in its %s, and nothing has changed; the server's log has the cause", ErrGameFailed, f.Handler)
}

func (*Fault) Unwrap() error { return ErrGameFailed }

// Tx is a handler's hold on a transaction. A method that fails does not return: it ends the handler.
type Tx struct {
	sim *Sim
	txn *world.Txn
	role
	allowed []string
	failure error
}

// role is on whose behalf, and where, a handler runs.
type role struct {
	account string
	// trusted may use every account, since no caller chose its arguments.
	trusted bool
	zone    *Zone
	since   uint64
	timer   *world.Timer
}

// abort is the panic that ends a handler. The cause is in the Tx, so a handler that recovers it fails all the same.
type abort struct{}

// invoke runs a handler. Its error is a refusal, a Fault, or the engine's own, such as *world.Asleep.
func (s *Sim) invoke(t *world.Txn, as role, label *string, run func(*Tx) error) (err error) {
	outer := s.tx
	outerLabel := s.env.Watch.label.Swap(label)
	s.env.Watch.turns.Add(1)
	s.tx = Tx{sim: s, txn: t, role: as}
	s.depth++
	if s.depth == 1 {
		s.now = s.env.Now()
	}
	returned := false
	defer func() {
		switch r := recover(); {
		case s.tx.failure != nil:
			err = s.tx.failure
		case r != nil:
			err = s.report(&Fault{*label, fmt.Errorf("panic: %v", r), string(debug.Stack())})
		case !returned:
			panic("worldd: the " + *label + " has ended its goroutine, as t.Fatal does; use t.Error there") // the world's lock would never be let go
		}
		s.tx = outer
		s.depth--
		s.env.Watch.label.Store(outerLabel)
	}()
	err = errNested
	if s.depth <= maxNesting {
		err = run(&s.tx)
	}
	if err != nil && s.tx.failure == nil {
		err = s.judge(*label, err) // in here, since an error's methods are the game's code too
	}
	returned = true
	return err
}

var errNested = errors.New("hooks set each other off without end")

// judge turns a handler's own error into a refusal that is fit to be kept for ever, or a fault.
func (s *Sim) judge(label string, err error) error {
	r, is := errors.AsType[*world.Refusal](err)
	if !is || r == nil || r.Code == "" {
		return s.report(&Fault{Handler: label, Cause: errors.New(err.Error())})
	}
	fit := func(text string, limit int) string { return strings.ToValidUTF8(text[:min(len(text), limit)], "?") }
	clean := *r
	clean.Code, clean.GameCode, clean.Message = fit(r.Code, world.MaxNameBytes), fit(r.GameCode, world.MaxNameBytes), fit(r.Message, maxMessageBytes)
	clean.Have = max(r.Have, 0)
	clean.Need = max(r.Need, 0)
	return &clean
}

func (s *Sim) report(f *Fault) *Fault {
	s.env.Failed(f)
	return f
}

// unheard reports the error of a handler that has no caller. A fault has been reported already.
func (s *Sim) unheard(label string, err error) {
	if err != nil && !errors.Is(err, ErrGameFailed) {
		s.env.Failed(&Fault{Handler: label, Cause: err})
	}
}

func (s *Sim) runHooks(t *world.Txn, h Hook, as role) error {
	for _, hook := range s.hooks[h] {
		if err := s.invoke(t, as, &hook.Label, hook.Run); err != nil {
			return err
		}
	}
	return nil
}

// Txn returns the transaction.
func (tx *Tx) Txn() *world.Txn {
	if tx.txn == nil {
		panic("worldd: a Tx was used after its handler had returned")
	}
	return tx.txn
}

// Must ends the handler on an error.
func (tx *Tx) Must(err error) {
	if err != nil {
		if tx.failure == nil {
			tx.failure = err
		}
		panic(abort{})
	}
}

func refusal(code, format string, args ...any) *world.Refusal {
	return &world.Refusal{Code: code, Message: strings.ToValidUTF8(fmt.Sprintf(format, args...), "?")}
}

// Refuse ends the handler with one of the engine's refusals.
func (tx *Tx) Refuse(code, format string, args ...any) { tx.Must(refusal(code, format, args...)) }

// Try runs fn, and undoes it if it is refused or returns an error.
func (tx *Tx) Try(fn func() error) (err error) {
	t := tx.Txn()
	tx.Must(tx.failure)
	saved := t.Save()
	role := tx.role
	defer func() {
		if _, refused := errors.AsType[*world.Refusal](tx.failure); refused {
			_ = recover()
			err = tx.failure
			tx.failure = nil
		}
		if err != nil {
			t.Restore(saved)
			tx.role = role
		}
	}()
	if err := fn(); err != nil {
		return err
	}
	return t.Release(saved)
}

// Account returns the account for which the handler runs, or "".
func (tx *Tx) Account() string { return tx.account }

// Allow lets the handler use an account.
func (tx *Tx) Allow(account string) { tx.allowed = append(tx.allowed, account) }

// AsWorld runs fn for no account, with leave to use all.
func (tx *Tx) AsWorld(fn func()) {
	outer := tx.role
	tx.account = ""
	tx.trusted = true
	fn()
	tx.role = outer
}

// Guard refuses an account that is not the handler's to use.
func (tx *Tx) Guard(account string) {
	if !tx.trusted && account != tx.account && !slices.Contains(tx.allowed, account) {
		tx.Refuse("not_allowed", "this may not use the account %s: the game's handler has to allow that", account)
	}
}

// Do runs an op of the ledger, and returns its result. Both are JSON.
func (tx *Tx) Do(text string) []byte {
	t := tx.Txn()
	op, err := tx.sim.parser.ParseOp(text)
	if err != nil {
		tx.Refuse("invalid_op", "%v", err)
	}
	for account := range op.Accounts() {
		tx.Guard(account)
	}
	result, err := t.Do(&op)
	tx.Must(err)
	return reply.AppendResult(nil, result)
}

// Now returns the time at which the transaction began.
func (tx *Tx) Now() time.Time { return tx.sim.now }

// Rand returns the leader's generator.
func (tx *Tx) Rand() *rand.Rand { return tx.sim.rng }

// TickRate returns the ticks in a second.
func (tx *Tx) TickRate() int64 { return tx.sim.rate }

// Since returns the seq after the system's last run in this zone, or 0.
func (tx *Tx) Since() uint64 { return tx.since }

// TimerOwner returns whose timers the handler sets: its account's, or else its instance's, or else nobody's.
func (tx *Tx) TimerOwner() string {
	if tx.account == "" && tx.zone != nil && tx.zone.Spec.Instance {
		return tx.zone.Name
	}
	return tx.account
}

// Timer returns the timer that is firing, or nil.
func (tx *Tx) Timer() *world.Timer { return tx.timer }

// Manifest returns the world's.
func (tx *Tx) Manifest() *Manifest { return tx.sim.manifest }

// Settings returns a section's value.
func (tx *Tx) Settings(s *Settings) any { return tx.sim.manifest.Settings(s) }

// Run runs a function as a system would be, but in no zone.
func (s *Sim) Run(t *world.Txn, label string, run func(*Tx) error) error {
	return s.invoke(t, role{trusted: true}, &label, run)
}
