package tests

import (
	"fmt"
	"go/types"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/testing/golden"
	"github.com/worlddb/worldd/internal/testing/pgtest"
	"go.yaml.in/yaml/v4"
	"golang.org/x/tools/go/packages"
)

const module = "github.com/worlddb/worldd"

// promise compares lines with a file in testdata/promises. A line that is in the file must stay, so an update only
// adds lines.
func promise(t *testing.T, name string, lines []string) {
	path := "testdata/promises/" + name + ".txt"
	promised, err := os.ReadFile(path)
	must(t, err)
	for line := range strings.Lines(string(promised)) {
		if !slices.Contains(lines, strings.TrimSuffix(line, "\n")) {
			t.Errorf("a promise is broken: %s", line)
		}
	}
	slices.Sort(lines)
	lines = slices.Compact(lines)
	if golden.Updating() && !t.Failed() {
		golden.CheckFile(t, path, []byte(strings.Join(lines, "\n")+"\n"))
		return
	}
	for _, line := range lines {
		if !strings.Contains("\n"+string(promised), "\n"+line+"\n") {
			t.Errorf("this is new; if it is to stay for good, run the test with WORLDD_UPDATE_GOLDEN=1: %s", line)
		}
	}
}

// surface lists what a program can name, also in the internal types that it can reach.
type surface struct {
	lines []string
	seen  map[*types.TypeName]bool
}

func (s *surface) add(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

// format prints a type without the names of parameters, which no caller depends on.
func (s *surface) format(t types.Type) string {
	s.reach(t)
	if f, is := t.(*types.Signature); is {
		list := func(tuple *types.Tuple) (parts []string) {
			for v := range tuple.Variables() {
				parts = append(parts, s.format(v.Type()))
			}
			return parts
		}
		params := list(f.Params())
		if f.Variadic() {
			params[len(params)-1] = "..." + params[len(params)-1][2:]
		}
		signature := fmt.Sprintf("func%s(%s) (%s)",
			typeParams(f.TypeParams()), strings.Join(params, ", "), strings.Join(list(f.Results()), ", "))
		return strings.TrimSuffix(signature, " ()")
	}
	return types.TypeString(t, (*types.Package).Name)
}

func typeParams(list *types.TypeParamList) (text string) {
	for p := range list.TypeParams() {
		text += "[" + types.TypeString(p.Constraint(), (*types.Package).Name) + "]"
	}
	return text
}

func (s *surface) reach(t types.Type) {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		for arg := range t.TypeArgs().Types() {
			s.reach(arg)
		}
		if o := t.Origin().Obj(); o.Pkg() != nil && strings.HasPrefix(o.Pkg().Path(), module) && !s.seen[o] {
			s.seen[o] = true
			s.describe(t.Origin())
		}
	case interface{ Elem() types.Type }:
		s.reach(t.Elem())
	}
}

func (s *surface) describe(t *types.Named) {
	name := "type " + t.Obj().Pkg().Name() + "." + t.Obj().Name() + typeParams(t.TypeParams())
	if fields, is := t.Underlying().(*types.Struct); is {
		s.add("%s struct", name)
		for i := range fields.NumFields() {
			if f := fields.Field(i); f.Exported() {
				s.add("%s", strings.TrimSpace(fmt.Sprintf("%s: field %s %s %s", name, f.Name(), s.format(f.Type()), fields.Tag(i))))
			}
		}
	} else if i, is := t.Underlying().(*types.Interface); is && i.NumMethods() > 0 && !i.Method(0).Exported() {
		s.add("%s sealed interface", name)
	} else {
		s.add("%s %s", name, s.format(t.Underlying()))
	}
	for m := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if m.Obj().Exported() {
			s.add("%s: method %s %s", name, m.Obj().Name(), s.format(m.Type()))
		}
	}
}

// isUnpromised reports whether a package is internal, or in one of the storage folders.
func isUnpromised(path string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(path, module+"/"), "/")
	storage := []string{"journal", "snapshot", "world", "replay", "recovery", "migrations"}
	return slices.Contains(storage, top) || strings.Contains(path, "/internal/")
}

func TestTheGoAPIKeepsItsPromises(t *testing.T) {
	all, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes, BuildFlags: buildFlags()},
		module+"/...")
	must(t, err)
	s := surface{seen: map[*types.TypeName]bool{}}
	for _, p := range all {
		if p.Name == "main" || p.PkgPath == module+"/tests" || isUnpromised(p.PkgPath) {
			continue
		}
		s.add("package %s", p.PkgPath)
		for _, name := range p.Types.Scope().Names() {
			switch o := p.Types.Scope().Lookup(name); {
			case !o.Exported():
			case o.Type() != types.Unalias(o.Type()) && o.Type().(*types.Alias).Obj() == o:
				s.add("type %s.%s = %s", p.Name, name, s.format(types.Unalias(o.Type())))
			default:
				if _, isType := o.(*types.TypeName); isType {
					s.reach(o.Type())
				} else if c, is := o.(*types.Const); is {
					s.add("%s.%s %s = %s", p.Name, name, s.format(o.Type()), c.Val())
				} else {
					s.add("%s.%s %s", p.Name, name, s.format(o.Type()))
				}
			}
		}
	}
	promise(t, "go", s.lines)
}

func TestTheCommandsKeepTheirPromises(t *testing.T) {
	var lines []string
	var visit func(command string)
	visit = func(command string) {
		words := strings.Fields(command)
		help, err := binaries.Command(words[0], append(words[1:], "--help")...).Output()
		must(t, err)
		section := func(title, entry string) [][]string {
			_, text, _ := strings.Cut(string(help), "\n"+title+":\n")
			text, _, _ = strings.Cut(text, "\n\n")
			return regexp.MustCompile(entry).FindAllStringSubmatch(text, -1)
		}
		lines = append(lines, command)
		for _, flag := range section("Flags", `(?m)^ +(?:-\w, )?(--[\w-]+)`) {
			if flag[1] != "--help" {
				lines = append(lines, command+" "+flag[1])
			}
		}
		for _, child := range section("Available Commands", `(?m)^  (\S+)`) {
			if child[1] != "help" && child[1] != "completion" {
				visit(command + " " + child[1])
			}
		}
	}
	visit("worldd")
	visit("worldctl")
	promise(t, "commands", lines)
}

// The API's own tests check that the server matches this description.
func TestTheRoutesKeepTheirPromises(t *testing.T) {
	text, err := os.ReadFile("../internal/server/api/openapi.yaml")
	must(t, err)
	var spec any
	must(t, yaml.Unmarshal(text, &spec))
	var lines []string
	var visit func(path string, node any)
	visit = func(path string, node any) {
		switch node := node.(type) {
		case map[string]any:
			if name, is := node["name"].(string); is {
				path += " " + name
			}
			for key, child := range node {
				if _, isText := child.(string); !isText || slices.Contains([]string{"type", "$ref", "const", "in"}, key) {
					visit(path+" "+key, child)
				}
			}
		case []any:
			for _, child := range node {
				visit(path, child)
			}
		case string:
			if !strings.Contains(path, " example") {
				shorten := strings.NewReplacer(" properties", "", " content application/json schema", "", "#/components/", "")
				lines = append(lines, shorten.Replace(path[1:]+" "+node))
			}
		}
	}
	visit("", spec.(map[string]any)["paths"])
	visit("", spec.(map[string]any)["components"])
	promise(t, "routes", lines)
}

func TestTheSQLTablesKeepTheirPromises(t *testing.T) {
	db := pgtest.Start(t)
	_, err := binaries.Ctl("migrate", "up", "--postgres", db.URL())
	must(t, err)
	columns := db.SQL(`SELECT table_name || '.' || column_name || ' ' || data_type
		FROM information_schema.columns WHERE table_schema = 'worldd'`)
	promise(t, "sql", strings.Split(columns, "\n"))
}
