package sim

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/worlddb/worldd/internal/game/shape"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/world"
)

// Cosmetic is the audience of a notice that may be dropped under load.
const Cosmetic = "cosmetic"

// Audience ranks who may be sent a value. Each includes those before it.
type Audience uint8

// The audiences.
const (
	ForNobody Audience = iota
	ForOwner
	ForGroup
	ForAll
)

var audiences = map[string]Audience{"owner": ForOwner, "group": ForGroup, "nearby": ForAll, "": ForAll, Cosmetic: ForAll}

func (r *Rules) published(of string) (kinds []*Kind) {
	for _, k := range r.kinds {
		if k.Of == of && audiences[k.Audience] != ForNobody {
			kinds = append(kinds, k)
		}
	}
	return kinds
}

// Schema returns the JSON that tells clients of the components, notices and commands that they can meet.
func (r *Rules) Schema() []byte {
	r.inUse.Store(true)
	list := func(of string) []wire.Declaration {
		kinds := []wire.Declaration{}
		for _, k := range r.published(of) {
			kinds = append(kinds, wire.Declaration{Name: k.Name, Version: k.Version, Audience: k.Audience, Shape: k.shape})
		}
		return kinds
	}
	s := wire.Schema{Components: list(OfComponent), Notices: list(OfNotice), Commands: []wire.CommandSchema{}}
	for _, name := range r.CommandNames() {
		if c := r.commands[name]; !c.ServicesOnly {
			s.Commands = append(s.Commands, wire.CommandSchema{Name: name, Args: shape.JSONSchema(c.Args), Result: shape.JSONSchema(c.Result)})
		}
	}
	text, _ := json.Marshal(s) // it has only strings, numbers and maps of them
	return text
}

// Publisher turns stored values into those of the schema, so that a client meets one shape for each name.
type Publisher struct {
	rules *Rules
	types []Published // by id
}

// Published is how the values of a stored type are sent.
type Published struct {
	Index    int // in the schema's list
	Audience Audience
	Cosmetic bool

	kind   *Kind
	stored storedType
	own    bool // it is the kind's own type
}

// NewPublisher returns one for a world.
func (r *Rules) NewPublisher() *Publisher { return &Publisher{rules: r, types: make([]Published, 1)} }

// Type returns how a type is sent. This release's audience holds for what an earlier one stored.
// What a later one stored, as in a rolling upgrade, goes only to those whom both allow.
func (p *Publisher) Type(w *world.World, id int64) *Published {
	for next := int64(len(p.types)); next <= id; next++ {
		t, _ := w.Type(next)
		p.types = append(p.types, p.judge(t))
	}
	return &p.types[id]
}

func (p *Publisher) judge(t world.Type) Published {
	kinds := p.rules.published(t.Of)
	i := slices.IndexFunc(kinds, func(k *Kind) bool { return k.Name == t.Name })
	stored, err := shape.Parse(t.Shape)
	if i < 0 || err != nil || t.Of == OfTimer {
		return Published{}
	}
	k := kinds[i]
	out := Published{i, audiences[k.Audience], k.Audience == Cosmetic, k, storedType{t.Version, stored}, k.is(t)}
	switch {
	case out.own:
	case t.Version > k.Version || k.checkStored(out.stored) != nil || t.Version == k.Version && k.shape.Takes(stored) != nil:
		return Published{}
	case slices.ContainsFunc(p.types, func(earlier Published) bool { return earlier.kind == k && earlier.own }):
		out.Audience = min(out.Audience, audiences[t.Audience])
	}
	return out
}

// Value returns stored data in the schema's shape. It reports false if the game's upgrade fails.
func (t *Published) Value(data []byte) (value []byte, ok bool) {
	if t.own {
		return data, true
	}
	defer func() { ok = recover() == nil && len(value) <= MaxValueBytes }()
	p := reflect.New(t.kind.goType).UnsafePointer()
	t.kind.decode(t.stored, data, p)
	return t.kind.shape.Append(nil, p), true
}
