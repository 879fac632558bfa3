package script

import (
	"github.com/dop251/goja"

	"github.com/worlddb/worldd/internal/game/sim"
)

// declareView is view(name, args, index, show, choose).
func (m *machine) declareView(call goja.FunctionCall) goja.Value {
	choose := m.keep(call.Argument(4))
	m.declare(func(rules *sim.Rules) {
		i := m.indexOf(call.Argument(2))
		ref := i.ref()
		view := m.newView(call, choose, func(m *machine, chosen goja.Value) sim.Selection {
			return sim.Selection{Range: m.rowQuery(ref, argument[scriptRange](m, "the view's range", chosen))}
		})
		show := argument[struct {
			Fields           []string
			Key, Owner, Rank bool
		}](m, "what the view shows", call.Argument(3))
		view.Members = show.Fields
		view.ShowsKey = show.Key
		view.ShowsOwner = show.Owner
		view.ShowsRank = show.Rank
		view.RowSchema = sim.RowSchema(view, i.definition.Fields)
		rules.AddView(view)
	})
	return nil
}

func (m *machine) indexOf(value goja.Value) *index {
	if object, isObject := value.(*goja.Object); isObject && object.GetSymbol(indexSymbol) != nil {
		return object.GetSymbol(indexSymbol).Export().(*index)
	}
	m.throw("a view needs an index, such as scores.index(\"top\") or scores.byKey")
	return nil
}

// declareContainerView is containerView(name, args, attrs, choose).
func (m *machine) declareContainerView(call goja.FunctionCall) goja.Value {
	choose := m.keep(call.Argument(3))
	m.declare(func(rules *sim.Rules) {
		view := m.newView(call, choose, func(m *machine, chosen goja.Value) sim.Selection {
			return sim.Selection{Holder: m.inv.AllowedHolder(argument[string](m, "the view's holder", chosen))}
		})
		view.OfContainer = true
		view.Members = argument[[]string](m, "the attrs", call.Argument(2))
		view.RowSchema = sim.ContainerSchema(view.Members)
		rules.AddView(view)
	})
	return nil
}

// newView reads a view's name and the type of its arguments from the first two arguments.
func (m *machine) newView(
	call goja.FunctionCall, choose scriptFunction, selectionOf func(*machine, goja.Value) sim.Selection,
) *sim.View {
	view := &sim.View{Name: m.nameOf(call), Args: m.typeOf("the arguments", call.Argument(1), sentIntType)}
	view.Bind = func(text string, into *sim.Selection) (func(*sim.Invocation) error, error) {
		return bind(choose, view.Args, text, func(m *machine, chosen goja.Value) { *into = selectionOf(m, chosen) })
	}
	return view
}
