package bindings

import (
	"cmp"
	"fmt"
	"go/format"
	"go/token"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/worlddb/worldd/internal/game/contract"
)

var goStyle = style{"id": "ID", "ids": "IDs", "url": "URL"}

// goScalars has the types whose Go name is not the scalar's own.
var goScalars = map[scalar]string{
	anyValue: "json.RawMessage",
	moment:   "time.Time",
	binary:   "[]byte",
	nothing:  "struct{}",
}

var goImports = map[scalar]string{anyValue: "encoding/json", moment: "time"}

type goWriter struct {
	source
	structures
	imports map[string]bool
}

func writeGo(types *contract.Types, options Options) ([]byte, error) {
	if !token.IsIdentifier(options.Package) || options.Package == "_" {
		return nil, fmt.Errorf("%q cannot be the name of a Go package: give another with --package", options.Package)
	}
	w := goWriter{structures: findStructures(types, goStyle), imports: map[string]bool{}}
	for _, g := range groups {
		w.writeGroup(g, *types.List(g.what))
	}
	for _, s := range w.list {
		w.writeStruct(s)
	}

	var file source
	file.line("%s\n\npackage %s\n\nimport (", marker, options.Package)
	for _, path := range slices.Sorted(maps.Keys(w.imports)) {
		file.line("%q", path)
	}
	file.line("\n%q\n)\n", "github.com/worlddb/worldd/client/typed")
	file.line("var builtFor = typed.MustParse(Bindings)\n\n%s", w.String())
	file.line("// Bindings is the schema that this file was generated from. Give it to player.Config.")
	file.line("const Bindings = `%s`", carriedSchema(types))
	return format.Source(file.Bytes())
}

func (w *goWriter) writeGroup(g group, list []*contract.Named) {
	if len(list) == 0 {
		return
	}
	identifiers := goStyle.identifiers(namesOf(list))
	w.line("// %s has the world's %s.", g.title, strings.ToLower(g.title))
	w.line("var %s = struct {", g.title)
	for _, n := range list {
		w.line("%s typed.%s", identifiers[n.Name], g.handle(n, "[]", w.typeName))
	}
	w.line("}{")
	for _, n := range list {
		w.line("%s: typed.New%s(builtFor, %q),", identifiers[n.Name], g.handle(n, "[]", w.typeName), n.Name)
	}
	w.line("}\n")
}

func (w *goWriter) writeStruct(s *structure) {
	identifiers := goStyle.identifiers(s.FieldNames())
	w.line("// %s holds %s.", s.name, s.place())
	w.line("type %s struct {", s.name)
	for _, name := range s.FieldNames() {
		w.line("%s %s %s", identifiers[name], w.typeName(s.Fields[name]), goTag(name))
	}
	w.line("}\n")
}

// goTag returns the tag that gives a field its name. In a json tag, a comma would end the name.
func goTag(name string) string {
	tag := "json:" + strconv.Quote(name)
	if strings.Contains(name, ",") {
		tag = "worldd:" + strconv.Quote(name)
	}
	if strconv.CanBackquote(tag) {
		return "`" + tag + "`"
	}
	return strconv.Quote(tag)
}

func (w *goWriter) typeName(t *contract.Type) string {
	pointer := ""
	if t.Nullable {
		pointer = "*"
	}
	switch {
	case t.Items != nil:
		return pointer + "[]" + w.typeName(t.Items)
	case t.Values != nil:
		return pointer + "map[string]" + w.typeName(t.Values)
	case len(t.Fields) > 0:
		return pointer + w.byType[t].name
	}
	s := scalarOf(t)
	if path := goImports[s]; path != "" {
		w.imports[path] = true
	}
	return pointer + cmp.Or(goScalars[s], string(s))
}
