// Package sim runs a game on the leader's working world: its handlers, the tick and the zones.
//
// It has no goroutine, and is handed the time. All that lasts is in the world's rows; the
// scene is an index of them, which a new leader builds again. The root package gives it types.
package sim

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/worlddb/worldd/internal/game/shape"
	"github.com/worlddb/worldd/world"
)

// MaxComponents is how many kinds of component a game can declare.
const MaxComponents = 256

// Rules are all that a game declares. A mistake in a declaration panics, as it would in a pattern of http.ServeMux.
type Rules struct {
	// files has the manifest that a new world begins with, and what that names.
	files fs.FS

	kinds      []*Kind
	components map[string]*Kind
	timers     []*Kind
	broadcast  *Kind
	handlers
	queries  []*Query
	settings []*Settings
	checks   []func(*Manifest) error
	optional bool
	page     *Page
	taken    map[string]bool
	inUse    atomic.Bool
}

// handlers are the rules that can rest.
type handlers struct {
	commands map[string]*Command
	systems  []*System
	hooks    map[Hook][]*Handler
}

// NewRules returns a game that has only its starter manifest.
func NewRules(files fs.FS) *Rules {
	r := &Rules{
		files: files, components: map[string]*Kind{}, taken: map[string]bool{},
		handlers: handlers{commands: map[string]*Command{}, hooks: map[Hook][]*Handler{}},
	}
	r.broadcast = r.AddKind(OfNotice, broadcastNotice, "", reflect.TypeFor[broadcast]())
	return r
}

// Misdeclared panics with a mistake in a declaration.
func Misdeclared(format string, args ...any) { panic("worldd: " + fmt.Sprintf(format, args...)) }

func (r *Rules) change() {
	if r.inUse.Load() {
		Misdeclared("the game is running: declare everything before it starts")
	}
}

func (r *Rules) claim(what, name string) {
	r.change()
	if clean, err := world.CleanID(name); err != nil || clean != name {
		Misdeclared("the %s %q needs another name, as an account has: 1 to 128 bytes of NFC, with no / or control character", what, name)
	} else if r.taken[what+" "+name] {
		Misdeclared("the %s %q is declared twice", what, name)
	}
	r.taken[what+" "+name] = true
}

// Handler is a function of the game, with the name that logs give it.
type Handler struct {
	Label string
	Run   func(*Tx) error
}

// What a kind is of.
const (
	OfComponent = "component"
	OfTimer     = "timer"
	OfNotice    = "notice"
)

// Cosmetic is the audience of a notice that may be dropped under load.
const Cosmetic = "cosmetic"

// Kind is a Go type whose values are stored.
type Kind struct {
	world.Type
	// Fire is a timer's handler.
	Fire Handler

	rules    *Rules
	goType   reflect.Type
	shape    *shape.Shape
	upgrades map[int]upgrade
	index    int // among the kinds
	bit      int // among the components
}

type upgrade struct {
	goType reflect.Type
	shape  *shape.Shape
	apply  func(old, into unsafe.Pointer)
}

func shapeOf(what, name string, t reflect.Type) *shape.Shape {
	s, err := shape.Of(t)
	if err != nil {
		Misdeclared("the %s %q: %v", what, name, err)
	}
	return s
}

// AddKind declares a component, a timer or a notice.
func (r *Rules) AddKind(of, name, audience string, t reflect.Type) *Kind {
	r.claim(of, name)
	k := &Kind{rules: r, goType: t, shape: shapeOf(of, name, t), upgrades: map[int]upgrade{}, index: len(r.kinds), bit: len(r.components)}
	text, _ := json.Marshal(k.shape) // it has only strings and numbers
	k.Type = world.Type{Name: name, Of: of, Version: 1, Audience: audience, Shape: text}
	r.kinds = append(r.kinds, k)
	switch of {
	case OfComponent:
		r.components[name] = k
		if k.bit == MaxComponents {
			Misdeclared("a game has at most %d components", MaxComponents)
		}
	case OfTimer:
		r.timers = append(r.timers, k)
	}
	return k
}

// Kinds returns the declared components, timers and notices. Nothing can be declared afterwards.
func (r *Rules) Kinds() []*Kind {
	r.inUse.Store(true)
	return r.kinds
}

// CurrentShape returns the shape in which the running game stores the kind's values.
func (k *Kind) CurrentShape() *shape.Shape { return k.shape }

// AddUpgrade says how to read values of an earlier version, and makes the kind's version a later one.
func (k *Kind) AddUpgrade(from int, old reflect.Type, apply func(old, into unsafe.Pointer)) {
	k.rules.change()
	if _, twice := k.upgrades[from]; twice || from < 1 {
		Misdeclared("the %s %q: versions begin at 1, and each has one upgrade", k.Of, k.Name)
	}
	k.upgrades[from] = upgrade{old, shapeOf(k.Of, k.Name, old), apply}
	k.Version = max(k.Version, from+1)
}

// Command is a handler that callers name.
type Command struct {
	Name, Label  string
	ServicesOnly bool
	Args, Result reflect.Type
	// Bind reads the arguments. What it returns runs the handler, and sets the result.
	Bind func(args string, result *any) (func(*Tx) error, error)
}

// AddCommand declares one.
func (r *Rules) AddCommand(c *Command) {
	r.claim("command", c.Name)
	r.commands[c.Name] = c
	c.Label = "command " + c.Name
}

// Command returns the command that has a name, or nil.
func (r *Rules) Command(name string) *Command { return r.commands[name] }

// Phases are those of the systems, in order.
var Phases = [...]string{"think", "act", "settle"}

// System is a handler that runs each tick in each zone that is awake.
type System struct {
	Handler
	name         string
	phase, index int
}

// AddSystem declares one, after those of its phase.
func (r *Rules) AddSystem(phase int, name string, run func(*Tx) error) {
	r.claim("system", name)
	if phase < 0 || phase >= len(Phases) {
		Misdeclared("the system %q has no such phase", name)
	}
	r.systems = append(r.systems, &System{Handler{"system " + name, run}, name, phase, len(r.systems)})
	slices.SortStableFunc(r.systems, func(a, b *System) int { return a.phase - b.phase })
}

// Hook is a moment at which handlers run. Only opening and closing have a zone.
type Hook struct{ Moment, Zone string }

// The moments.
const (
	OnJoin  = "join"
	OnLeave = "leave"
	OnOpen  = "open"
	OnClose = "close"
)

// AddHook adds a handler, after those that the hook has.
func (r *Rules) AddHook(h Hook, run func(*Tx) error) {
	r.change()
	label := h.Moment + " hook"
	if h.Zone != "" {
		label += " of " + h.Zone
	}
	r.hooks[h] = append(r.hooks[h], &Handler{label, run})
}

type mask [MaxComponents / 64]uint64

func (m *mask) set(bit int, on bool) {
	m[bit/64] &^= 1 << (bit % 64)
	if on {
		m[bit/64] |= 1 << (bit % 64)
	}
}

func (m *mask) covers(other *mask) bool {
	return other[0]&^m[0]|other[1]&^m[1]|other[2]&^m[2]|other[3]&^m[3] == 0
}

// Query stands for the entities that have some components. Each zone caches its answer.
type Query struct {
	rules   *Rules
	kinds   []*Kind
	mask    mask
	players bool
	index   int
}

// AddQuery declares one, of all entities or only of players.
func (r *Rules) AddQuery(players bool, kinds ...*Kind) *Query {
	r.change()
	q := &Query{rules: r, kinds: kinds, players: players, index: len(r.queries)}
	for _, k := range kinds {
		q.mask.set(k.bit, true)
		if k.rules != r {
			Misdeclared("the component %q is of another game", k.Name)
		}
	}
	r.queries = append(r.queries, q)
	return q
}
