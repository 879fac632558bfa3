package sim

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/worlddb/worldd/world/schema"
)

// This file has what lets a script work with the game's own rules, which it knows only by their names.

// Rules returns the rules that the handler is a part of.
func (inv *Invocation) Rules() *Rules { return inv.sim.rules }

// InDevelopment reports whether mistakes are to be found at the cost of speed.
func (inv *Invocation) InDevelopment() bool { return inv.sim.env.Development }

// HasFailed reports whether the handler has been aborted.
func (inv *Invocation) HasFailed() bool { return inv.failure != nil }

// Fail aborts the handler as if it had returned an error.
func (inv *Invocation) Fail(err error) { inv.Must(inv.sim.refusalOrFault(inv.label(), err)) }

// NoteOrigin says where in a script the handler was refused. That is logged if the refusal is.
func (inv *Invocation) NoteOrigin(origin fmt.Stringer) { inv.sim.origin = origin }

// Log writes a script's message to the server's log. The origin is the script's file and line.
func (inv *Invocation) Log(level slog.Level, origin, message string) {
	if log := inv.sim.env.OnLog; log != nil {
		log(LogLine{Level: level, Handler: inv.label(), Origin: origin, Message: message})
	}
}

// LogLine is a message that a script has logged.
type LogLine struct {
	Level                    slog.Level
	Handler, Origin, Message string
}

func (inv *Invocation) label() string {
	label, _ := inv.sim.env.Watch.Running()
	return label
}

// CallCommand runs a command within the handler's transaction, as a service does, and returns its result. A refusal
// aborts the handler.
func (inv *Invocation) CallCommand(name, account, args string) (result any) {
	t := inv.Txn()
	if account != "" {
		inv.RequireAccess(account)
	}
	command, run, err := inv.sim.bindCommand(t, name, account, args, &result)
	inv.runBound(command, account, run, err)
	return result
}

// CallLookup is like CallCommand, for a query. The query sees what the handler has done so far.
func (inv *Invocation) CallLookup(name, account, args string) (result any) {
	inv.checkRunning()
	if account != "" {
		inv.RequireAccess(account)
	}
	lookup := inv.sim.lookups[name]
	if lookup == nil {
		inv.Must(unknownLookup(name))
	}
	run, err := lookup.bind(args, &result)
	saved := inv.txn.Save()
	inv.runBound(lookup, account, run, err)
	if inv.txn.HasWrittenSince(saved) {
		panic("worldd: the " + lookup.Label + " has changed something, and a query only reads")
	}
	inv.Must(inv.txn.Release(saved))
	return result
}

// runBound runs a command or a query, unless binding it has failed with err.
func (inv *Invocation) runBound(c *Command, account string, run func(*Invocation) error, err error) {
	if errors.Is(err, ErrBadArgs) {
		err = RefusalFor(err)
	}
	inv.Must(err)
	if inv.sim.depth >= maxNesting { // the script's machine adds its file and line to a panic
		panic(fmt.Sprintf("worldd: commands call each other without end, or over %d deep", maxNesting))
	}
	sc := scope{account: account}
	if inv.sim.reader == nil {
		sc = inv.sim.accountScope(account)
	}
	inv.Must(inv.sim.invoke(inv.txn, sc, &c.Label, run))
}

// GuardCommand makes a command run a check first, which is given a pointer to the decoded arguments. An error from the
// check is the command's.
func (r *Rules) GuardCommand(name string, check func(inv *Invocation, args any) error) {
	r.CheckNotInUse()
	inner := r.commands[name]
	if inner == nil {
		Misdeclared("the game has no command %q", name)
	}
	guarded := *inner // the game's own rules keep theirs as it is
	guarded.Bind = func(text string, result *any) (func(*Invocation) error, error) {
		args := reflect.New(inner.Args).Interface()
		run, err := inner.Bind(text, result)
		checked := func(inv *Invocation) error {
			if err := check(inv, args); err != nil {
				return err
			}
			return run(inv)
		}
		return checked, cmp.Or(err, DecodeJSON(text, args, true))
	}
	r.commands[name] = &guarded
}

// AddSignal declares a signal, which scripts can listen to.
func (r *Rules) AddSignal(name string) {
	r.reserveName("signal", name)
	r.signals[name] = true
}

// AddListener adds a handler to a signal.
func (r *Rules) AddListener(signal string, listen func(inv *Invocation, value any) error) {
	r.CheckNotInUse()
	if !r.signals[signal] {
		Misdeclared("the game has no signal %q; it has %s",
			signal, cmp.Or(strings.Join(slices.Sorted(maps.Keys(r.signals)), ", "), "none"))
	}
	r.listeners[signal] = append(r.listeners[signal], listen)
}

// Listeners returns the handlers of a signal.
func (inv *Invocation) Listeners(signal string) []func(*Invocation, any) error {
	inv.checkRunning()
	return inv.sim.listeners[signal]
}

// FindType returns the component, the timer or the notice that has a name, or nil.
func (r *Rules) FindType(of, name string) *DeclaredType {
	for _, declared := range r.types {
		if declared.Name == name && declared.Of == of && !r.isDormant(declared) {
			return declared
		}
	}
	return nil
}

// SettingsNamed returns the decoded value of a section, and whether the rules declare that section.
func (m *Manifest) SettingsNamed(section string) (_ any, isDeclared bool) {
	i := slices.IndexFunc(m.declared, func(s *Settings) bool { return s.Section == section })
	if i < 0 {
		return nil, false
	}
	return m.values[i], true
}

// FindTable returns a table that the rules declare.
func (r *Rules) FindTable(name string) (_ schema.Table, found bool) {
	for _, tables := range [...][]schema.Table{r.tables, r.scriptTables} {
		if i := slices.IndexFunc(tables, func(table schema.Table) bool { return table.Name == name }); i >= 0 {
			return tables[i], true
		}
	}
	return schema.Table{}, false
}

// FindQuery returns a query that AddQuery has declared with the same arguments, or nil.
func (r *Rules) FindQuery(playersOnly bool, components ...*DeclaredType) *Query {
	for _, q := range r.queries {
		if q.playersOnly == playersOnly && slices.Equal(q.components, components) {
			return q
		}
	}
	return nil
}

// Matches reports whether an entity is in the world and passes a query's filters.
func (inv *Invocation) Matches(q *Query, id int64) bool {
	e := inv.FindEntity(id)
	return e != nil && q.matches(e)
}
