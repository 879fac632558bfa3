// Package publish decides what players may see of a game's stored values, and in which shape.
//
// A client meets one shape for each name, which is the one in the schema, whichever release of the game stored the
// value. A value is never sent to a wider audience than the running game declares.
package publish

import (
	"encoding/json"
	"slices"

	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/game/shape"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// Audience ranks who may be sent a value. Each audience includes those before it.
type Audience uint8

// The audiences.
const (
	ForNobody Audience = iota
	ForOwner
	ForGroup
	ForAll
)

// audiences has the audience for each name that a game can declare. Any other name is for nobody.
var audiences = map[string]Audience{
	"owner":      ForOwner,
	"group":      ForGroup,
	"nearby":     ForAll,
	"":           ForAll,
	sim.Cosmetic: ForAll,
}

// visibleKinds returns the components or the notices, as of says, that some player may be sent, in the schema's order.
func visibleKinds(rules *sim.Rules, of string) []*sim.DeclaredType {
	var kinds []*sim.DeclaredType
	for _, kind := range rules.Types() {
		if kind.Of == of && audiences[kind.Audience] != ForNobody {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// Schema returns the JSON that tells clients of the components, notices, commands, queries and views that they can
// meet.
func Schema(rules *sim.Rules) []byte {
	schema := contract.Schema{
		Components: declarations(rules, sim.OfComponent),
		Notices:    declarations(rules, sim.OfNotice),
		Commands:   []contract.CommandSchema{},
	}
	for _, name := range rules.CommandNames() {
		if command := rules.Command(name); !command.ServicesOnly {
			schema.Commands = append(schema.Commands, describeCall(command))
		}
	}
	for _, lookup := range rules.Lookups() {
		if !lookup.ServicesOnly {
			schema.Queries = append(schema.Queries, describeCall(lookup))
		}
	}
	for _, view := range rules.Views() {
		described := contract.ViewSchema{Name: view.Name, Args: shape.JSONSchema(view.Args), Of: "rows", Row: view.RowSchema}
		if view.OfContainer {
			described.Of = "container"
		}
		schema.Views = append(schema.Views, described)
	}
	text, _ := json.Marshal(schema) // it has only strings, numbers and maps of them
	return text
}

// describeCall describes a command or a query.
func describeCall(c *sim.Command) contract.CommandSchema {
	return contract.CommandSchema{Name: c.Name, Args: shape.JSONSchema(c.Args), Result: shape.JSONSchema(c.Result)}
}

// declarations returns the schema's list of the components or of the notices.
func declarations(rules *sim.Rules, of string) []contract.Declaration {
	list := []contract.Declaration{}
	for _, kind := range visibleKinds(rules, of) {
		list = append(list, contract.Declaration{
			Name:     kind.Name,
			Version:  kind.Version,
			Audience: kind.Audience,
			Shape:    kind.CurrentShape(),
		})
	}
	return list
}

// Publisher knows how each of one world's stored types is sent.
type Publisher struct {
	rules *sim.Rules
	// compiled is the part of the rules that is in the binary, and so can differ from node to node.
	compiled *sim.Rules
	types    []Type // by id
}

// Type says how the values of a stored type are sent.
type Type struct {
	Index    int // in the schema's list
	Audience Audience
	Cosmetic bool

	kind *sim.DeclaredType
	// convert is nil if the type is the running game's own.
	convert sim.Converter
}

// NewPublisher returns a publisher for one world, whose catalog adds its script to the compiled rules to make rules.
func NewPublisher(rules, compiled *sim.Rules) *Publisher {
	return &Publisher{rules: rules, compiled: compiled, types: make([]Type, 1)} // ids begin at 1
}

// Type returns how a stored type is sent. This release's audience holds for what an earlier release stored.
// What a later release stored, as in a rolling upgrade, goes only to those whom both releases allow.
func (p *Publisher) Type(w *world.World, id int64) *Type {
	for next := int64(len(p.types)); next <= id; next++ {
		stored, _ := w.Type(next)
		p.types = append(p.types, p.describe(stored))
	}
	return &p.types[id]
}

// describe works out how a stored type is sent. It returns the zero Type, which is for nobody, if the running game
// cannot show the type.
func (p *Publisher) describe(stored world.Type) Type {
	kinds := visibleKinds(p.rules, stored.Of)
	index := slices.IndexFunc(kinds, func(kind *sim.DeclaredType) bool { return kind.Name == stored.Name })
	if index < 0 || stored.Of == sim.OfTimer {
		return Type{}
	}
	kind := kinds[index]
	sent := Type{Index: index, Audience: audiences[kind.Audience], Cosmetic: kind.Audience == sim.Cosmetic, kind: kind}
	if kind.Matches(stored) {
		return sent
	}
	sent.convert = kind.ConverterFrom(stored)
	if sent.convert == nil {
		return Type{}
	}
	// A type that was stored after the running game's own comes from a later release. A script has no such thing: it is
	// the same on every node, and may have been rolled back.
	isOwn := func(earlier Type) bool { return earlier.kind == kind && earlier.convert == nil }
	if slices.ContainsFunc(p.types, isOwn) && slices.Contains(p.compiled.Types(), kind) {
		sent.Audience = min(sent.Audience, audiences[stored.Audience])
	}
	return sent
}

// Value returns stored data in the schema's shape. It reports false if the game's upgrade fails.
func (t *Type) Value(data []byte) (value []byte, ok bool) {
	if t.convert == nil {
		return data, true
	}
	return t.convert(data)
}
