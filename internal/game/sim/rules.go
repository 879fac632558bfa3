package sim

import (
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

// Rules holds everything that a game declares. A mistake in a declaration panics, as a bad pattern does in
// http.ServeMux. So does any declaration after the game has started.
type Rules struct {
	// files holds the manifest that a new world begins with, and the files that the manifest names.
	files fs.FS

	types      []*DeclaredType // all declared types, in order of declaration
	components map[string]*DeclaredType
	timers     []*DeclaredType
	broadcast  *DeclaredType
	handlers
	queries  []*Query
	tables   []schema.Table
	settings []*Settings
	checks   []func(*Manifest) error
	optional bool
	page     *Page

	signals map[string]bool

	scripts
	// base is the game's own rules: these, or those that a script has added to.
	base *Rules
	// scriptTables has the tables that a script declares. Those of the Go code are in tables.
	scriptTables []schema.Table
	// dormantTypes is how many of the first types belong to rules of the game's own that are inactive.
	dormantTypes  int
	numComponents int

	shared    map[reflect.Type]any
	usedNames map[string]bool // keyed as in "command buy"
	inUse     atomic.Bool
}

// handlers are the part of the rules that does not run in a world where the rules are inactive.
type handlers struct {
	commands map[string]*Command
	lookups  map[string]*Command
	views    map[string]*View
	systems  []*system // sorted by phase, and then by order of declaration
	hooks    map[Hook][]*Handler
	// listeners has the scripts' handlers of each signal.
	listeners map[string][]func(*Invocation, any) error
	reserved  []string      // accounts
	steps     []*DeployStep // in order of declaration
}

// clone returns a copy that can be added to.
func (h handlers) clone() handlers {
	h.commands = cloneMap(h.commands)
	h.lookups = cloneMap(h.lookups)
	h.views = cloneMap(h.views)
	h.systems = slices.Clone(h.systems)
	h.hooks = cloneLists(h.hooks)
	h.listeners = cloneLists(h.listeners)
	h.reserved = slices.Clone(h.reserved)
	h.steps = slices.Clone(h.steps)
	return h
}

// NewRules returns the rules of a game that has declared nothing yet. Its starter manifest is in files.
func NewRules(files fs.FS) *Rules {
	r := &Rules{
		files:      files,
		components: map[string]*DeclaredType{},
		handlers:   handlers{}.clone(),
		signals:    map[string]bool{},
		shared:     map[reflect.Type]any{},
		usedNames:  map[string]bool{},
	}
	r.base = r
	r.broadcast = r.AddType(OfNotice, broadcastNotice, "", reflect.TypeFor[broadcast]())
	return r
}

// Misdeclared panics with a message that describes a mistake in a declaration.
func Misdeclared(format string, args ...any) { panic("worldd: " + fmt.Sprintf(format, args...)) }

// CheckNotInUse panics if the game has started, when it is too late for a declaration.
func (r *Rules) CheckNotInUse() {
	if r.inUse.Load() {
		Misdeclared("the game is running: declare everything before it starts")
	}
}

// reserveName panics unless name is valid and is new within its category, such as "command" or "timer".
func (r *Rules) reserveName(category, name string) {
	r.CheckNotInUse()
	if clean, err := world.CleanID(name); err != nil || clean != name {
		Misdeclared("the %s %q needs another name, as an account has: "+
			"1 to 128 bytes of NFC, with no / or control character", category, name)
	}
	key := category + " " + name
	if r.usedNames[key] {
		Misdeclared("the %s %q is declared twice", category, name)
	}
	r.usedNames[key] = true
}

// Shared returns the game's one value of a type, which create makes at the first call.
func (r *Rules) Shared(of reflect.Type, create func() any) any {
	if r.shared[of] == nil {
		r.CheckNotInUse()
		r.shared[of] = create()
	}
	return r.shared[of]
}

// ReserveAccount declares an account that cannot join the world or be deleted.
func (r *Rules) ReserveAccount(account string) {
	r.reserveName("reserved account", account)
	r.reserved = append(r.reserved, account)
}

// AddDocument reserves the name of a typed document. The world stores nothing about its type.
func (r *Rules) AddDocument(name string) { r.reserveName("document", name) }

// Handler is a function of the game, with the label by which logs refer to it.
type Handler struct {
	Label string
	Run   func(*Invocation) error
}

// Command is a handler that players or services call by name.
type Command struct {
	Name, Label  string
	ServicesOnly bool
	Args, Result reflect.Type
	// Bind decodes the JSON arguments, and returns a function that runs the handler on them and sets *result.
	Bind func(args string, result *any) (func(*Invocation) error, error)
}

// AddCommand declares a command, and sets its label.
func (r *Rules) AddCommand(c *Command) {
	r.reserveName("command", c.Name)
	r.commands[c.Name] = c
	c.Label = "command " + c.Name
}

// Command returns the named command, or nil if the game has none of that name.
func (r *Rules) Command(name string) *Command { return r.commands[name] }

// CommandNames returns the names of the game's commands, sorted.
func (r *Rules) CommandNames() []string { return slices.Sorted(maps.Keys(r.commands)) }

// phaseNames lists the phases in which systems run, in order.
var phaseNames = [...]string{"think", "act", "settle"}

// PhaseNamed returns the number of a phase, or -1 if there is none of that name.
func PhaseNamed(name string) int { return slices.Index(phaseNames[:], name) }

// system is a handler that runs at every tick in each zone that is awake.
type system struct {
	Handler
	name  string
	phase int // an index into phaseNames
	index int // the system's position in order of declaration
}

// AddSystem declares a system. It runs after the systems already declared for its phase.
func (r *Rules) AddSystem(phase int, name string, run func(*Invocation) error) {
	r.reserveName("system", name)
	if phase < 0 || phase >= len(phaseNames) {
		Misdeclared("the system %q has no such phase", name)
	}
	r.systems = append(r.systems, &system{
		Handler: Handler{Label: "system " + name, Run: run},
		name:    name,
		phase:   phase,
		index:   len(r.systems),
	})
	slices.SortStableFunc(r.systems, func(a, b *system) int { return a.phase - b.phase })
}

// System returns the handler of the named system, or nil if the game has none of that name.
func (r *Rules) System(name string) *Handler {
	if i := slices.IndexFunc(r.systems, func(s *system) bool { return s.name == name }); i >= 0 {
		return &r.systems[i].Handler
	}
	return nil
}

// Hook identifies a moment at which handlers run. Zone is set only for OnOpen and OnClose.
type Hook struct{ Moment, Zone string }

// The values of Hook.Moment.
const (
	OnJoin   = "join"   // a player has entered the world
	OnLeave  = "leave"  // a player is about to leave the world
	OnOpen   = "open"   // a zone or an instance is new
	OnClose  = "close"  // an instance is about to be removed
	OnDelete = "delete" // an account is about to be emptied and deleted
	OnFreeze = "freeze" // an account has just been frozen
	OnDepart = "depart" // a player wants to leave, which a refusal puts off
)

// AddHook adds a handler to a hook. It runs after the handlers that the hook already has.
func (r *Rules) AddHook(hook Hook, run func(*Invocation) error) {
	r.CheckNotInUse()
	label := hook.Moment + " hook"
	if hook.Zone != "" {
		label += " of " + hook.Zone
	}
	r.hooks[hook] = append(r.hooks[hook], &Handler{Label: label, Run: run})
}

// Page is a game's client for browsers.
type Page struct {
	Files fs.FS
	// Data returns the data that the page is served for a manifest. It may be nil.
	Data func(*Manifest) any
}

// SetPage declares the game's page.
func (r *Rules) SetPage(p *Page) {
	r.reserveName("page", "play")
	if _, err := fs.Stat(p.Files, "index.html"); err != nil {
		Misdeclared("the page needs an index.html at the top of its files: %v", err)
	}
	r.page = p
}

// Page returns the game's page, or nil if it has none.
func (r *Rules) Page() *Page { return r.page }
