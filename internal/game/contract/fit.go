package contract

import "cmp"

// The codes of the errors that a client gives for what does not fit its bindings.
const (
	// SchemaMismatch means that nothing has changed.
	SchemaMismatch = "schema_mismatch"
	// ResultMismatch means that a command has run, and that its result is withheld.
	ResultMismatch = "result_mismatch"
)

// Misfit is a declaration of a client's bindings that the server's schema does not fit.
type Misfit struct{ What, Name, Why string }

// Message says what does not fit, and why.
func (m Misfit) Message() string {
	return "the " + m.What + ` "` + m.Name + `" no longer fits this client: ` + m.Why
}

// RanMessage is the message for a command that has run.
func (m Misfit) RanMessage() string { return m.Message() + "; the command has run" }

// Misfits returns those of the declarations that a client uses and that the server's schema does not fit. The rule is
// in docs/bindings.md, and sdk/fits.json holds every client to it.
func (t *Types) Misfits(server *Types, isUsed func(*Named) bool) (misfits []Misfit) {
	for built := range t.All() {
		if !isUsed(built) {
			continue
		}
		if misfit := built.Misfit(server); misfit != nil {
			misfits = append(misfits, *misfit)
		}
	}
	return misfits
}

// Misfit returns nil if the server's schema fits a declaration of a client's bindings.
func (n *Named) Misfit(server *Types) *Misfit {
	why := "the server does not have it"
	if now := server.Find(n.What, n.Name); now != nil {
		why = cmp.Or(
			difference("args", n.Args, now.Args, false),
			difference("result", n.Result, now.Result, true),
			difference("row", n.Row, now.Row, true),
			difference("value", n.Value, now.Value, true),
		)
	}
	if why == "" {
		return nil
	}
	return &Misfit{What: n.What, Name: n.Name, Why: why}
}

// difference describes the first way in which the type at a path does not fit, or returns "". isRead is set if the
// client reads values of the type, and does not send them.
func difference(path string, built, now *Type, isRead bool) string {
	switch {
	case built == nil:
		return ""
	case now == nil:
		return path + " is gone"
	case isRead && now.Optional && !built.Optional:
		return path + " may now be left out"
	case built.Kind == "":
		return ""
	case built.String() != now.String():
		return path + " was " + built.String() + ", and is " + now.String()
	}
	for _, name := range built.FieldNames() {
		if why := difference(path+"."+name, built.Fields[name], now.Fields[name], isRead); why != "" {
			return why
		}
	}
	return difference(path+"[]", cmp.Or(built.Items, built.Values), cmp.Or(now.Items, now.Values), isRead)
}

// String names a type without its parts, as in "integer (int32) or null".
func (t *Type) String() string {
	name := cmp.Or(t.Kind, "any value")
	if t.Values != nil {
		name = "map"
	}
	if t.Format != "" {
		name += " (" + t.Format + ")"
	}
	if t.Nullable {
		name += " or null"
	}
	return name
}
