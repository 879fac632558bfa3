package bindings

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/game/contract"
)

// typeScriptWidth is the longest that a declaration is left on one line.
const typeScriptWidth = 120

// typeScriptScalars has the types that are not a number.
var typeScriptScalars = map[scalar]string{
	anyValue: "unknown",
	boolean:  "boolean",
	text:     "string",
	moment:   "string",
	binary:   "string",
	nothing:  "object",
	"int64":  "bigint",
	"uint64": "bigint",
}

var plainKey = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// balanceFields are the members of a balance, in a view of a container. The other members are a stack's.
var balanceFields = []string{"amount", "currency"}

type typeScriptWriter struct {
	source
	structures
}

func writeTypeScript(types *contract.Types, options Options) ([]byte, error) {
	w := typeScriptWriter{structures: findStructures(types, nil)}
	w.line("%s\n\nimport type { Bindings } from \"worldd\";\n", marker)
	w.line("/** What a player can use. */\nexport interface Game {")
	w.writeGroups(types, (*contract.Named).ForPlayers, groups[:len(groups)-1])
	w.line("}\n")
	arguments := "Game"
	if !options.PlayersOnly {
		w.line("/** What a service can use. */\nexport interface ServiceGame {")
		w.writeGroups(types, (*contract.Named).ForServices, []group{groups[0], groups[1], groups[len(groups)-1]})
		w.line("}\n")
		arguments += ", ServiceGame"
	}
	for _, s := range w.list {
		w.writeStruct(s)
	}
	w.line("/** The schema that this file was generated from. Give it to connectTyped, or to a TypedService. */")
	w.line("export const bindings: Bindings<%s> = {\n  schema: String.raw`%s`,\n};", arguments, carriedSchema(types))
	return w.Bytes(), nil
}

func (w *typeScriptWriter) writeGroups(types *contract.Types, isUsed func(*contract.Named) bool, chosen []group) {
	for _, g := range chosen {
		list := slices.DeleteFunc(slices.Clone(*types.List(g.what)), func(n *contract.Named) bool { return !isUsed(n) })
		if len(list) == 0 {
			w.line("  %s: Record<never, never>;", strings.ToLower(g.title))
			continue
		}
		w.line("  %s: {", strings.ToLower(g.title))
		for _, n := range list {
			w.writeMember(n)
		}
		w.line("  };")
	}
}

func (w *typeScriptWriter) writeMember(n *contract.Named) {
	start := "    " + key(n.Name) + ": "
	parts := partsOf(n)
	if len(parts) == 1 {
		w.line("%s%s;", start, w.typeName(parts[0].Type, false))
		return
	}
	args := "args: " + w.typeName(n.Args, true)
	if n.Args.Fields != nil && len(n.Args.Fields) == 0 {
		args = "args: undefined"
	}
	answer := parts[1].name + ": " + w.typeName(parts[1].Type, false)
	if whole := start + "{ " + args + "; " + answer + " };"; len(whole) <= typeScriptWidth {
		w.line("%s", whole)
	} else {
		w.line("%s{\n      %s;\n      %s;\n    };", start, args, answer)
	}
}

func (w *typeScriptWriter) writeStruct(s *structure) {
	w.line("/** Holds %s. */", strings.ReplaceAll(s.place(), "*/", `*\/`))
	if s.owner.Of == "container" && s.Type == s.owner.Row {
		w.writeContainerRow(s)
		return
	}
	w.line("export interface %s {", s.name)
	for _, name := range s.FieldNames() {
		mark := ""
		if s.Fields[name].Optional {
			mark = "?"
		}
		w.line("  %s%s: %s;", key(name), mark, w.typeName(s.Fields[name], s.part.isArgs()))
	}
	w.line("}\n")
}

// writeContainerRow declares a row as either a balance or a stack, which `"currency" in row` tells apart.
func (w *typeScriptWriter) writeContainerRow(s *structure) {
	var balance, stack []string
	for _, name := range s.FieldNames() {
		field := key(name) + ": " + w.typeName(s.Fields[name], false)
		if slices.Contains(balanceFields, name) {
			balance = append(balance, field)
		} else {
			stack = append(stack, field)
		}
	}
	w.line("export type %s =\n  | { %s }", s.name, strings.Join(balance, "; "))
	w.line("  | {\n      %s;\n    };\n", strings.Join(stack, ";\n      "))
}

func key(name string) string {
	if plainKey.MatchString(name) {
		return name
	}
	return quote(name)
}

// typeName spells a type. Arguments may have a number for a bigint, and lists that are read-only.
func (w *typeScriptWriter) typeName(t *contract.Type, isArgs bool) string {
	var name string
	switch {
	case t.Items != nil:
		name = w.typeName(t.Items, isArgs)
		if strings.Contains(name, " ") {
			name = "(" + name + ")"
		}
		name += "[]"
		if isArgs {
			name = "readonly " + name
		}
	case t.Values != nil:
		name = "Record<string, " + w.typeName(t.Values, isArgs) + ">"
	case len(t.Fields) > 0:
		name = w.byType[t].name
	default:
		name = cmp.Or(typeScriptScalars[scalarOf(t)], "number")
		if isArgs && name == "bigint" {
			name += " | number"
		}
	}
	if t.Nullable {
		name += " | null"
	}
	return name
}
