package typescript

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
)

const (
	stateMistake = "a top-level let or var would keep state outside the world, which a restart or a failover loses: " +
		"make it a const, or keep the value in a table, a document or a component"
	asyncMistake = "a handler runs to its end in one transaction, so there is nothing to wait for: remove async and await"
)

// varPattern matches a var's keyword and its first name.
var varPattern = regexp.MustCompile(`\bvar\s+([\pL\pN_$]+)`)

var letPattern = regexp.MustCompile(`\blet\b`)

// finding is a text about a line of a TypeScript file.
type finding struct {
	line int
	text string
}

// inspection is what the compiler needs to know of a module's syntax tree.
type inspection struct {
	tree  *ast.Program
	lines []string // of the TypeScript file
	// names are the module's top-level names.
	names             []string
	imports, mistakes []finding
}

func inspect(tree *ast.Program, source string) *inspection {
	in := &inspection{tree: tree, lines: strings.Split(source, "\n")}
	module := functionOf(tree)
	for _, statement := range module.Body.List {
		in.noteTopLevel(statement)
	}
	for _, declaration := range module.DeclarationList { // it has the vars of top-level blocks too
		if in.isWrittenVar(declaration) {
			in.noteMistake(declaration, stateMistake)
		}
	}
	walk(tree.Body, in.noteNode)
	slices.SortStableFunc(in.mistakes, func(a, b finding) int { return a.line - b.line })
	return in
}

// textAt returns a node's line of the TypeScript file.
func (in *inspection) textAt(node ast.Node) string {
	return in.lines[min(lineOf(in.tree, node), len(in.lines))-1]
}

func (in *inspection) noteMistake(node ast.Node, text string) {
	in.mistakes = append(in.mistakes, finding{line: lineOf(in.tree, node), text: text})
}

// isWrittenVar reports whether the author wrote a var. The compiler makes others, as for an import or an enum.
func (in *inspection) isWrittenVar(declaration *ast.VariableDeclaration) bool {
	for _, binding := range declaration.List {
		name, isNamed := binding.Target.(*ast.Identifier)
		if !isNamed {
			return true
		}
		if slices.ContainsFunc(varPattern.FindAllStringSubmatch(in.textAt(name), -1), func(match []string) bool {
			return match[1] == name.Name.String()
		}) {
			return true
		}
	}
	return false
}

func (in *inspection) noteTopLevel(statement ast.Statement) {
	switch s := statement.(type) {
	case *ast.LexicalDeclaration:
		if s.Token == token.LET && letPattern.MatchString(in.textAt(s)) { // the compiler makes one for a decorated class
			in.noteMistake(s, stateMistake)
		}
		in.noteBindings(s.List)
	case *ast.VariableStatement:
		in.noteBindings(s.List)
	case *ast.FunctionDeclaration:
		in.names = append(in.names, s.Function.Name.Name.String())
	case *ast.ClassDeclaration:
		in.names = append(in.names, s.Class.Name.Name.String())
	}
}

func (in *inspection) noteBindings(bindings []*ast.Binding) {
	for _, binding := range bindings {
		if !isHelper(binding) {
			in.names = append(in.names, namesIn(binding.Target)...)
		}
	}
}

func (in *inspection) noteNode(node ast.Node) {
	switch n := node.(type) {
	case *ast.FunctionLiteral:
		if n.Async {
			in.noteMistake(n, asyncMistake)
		}
	case *ast.ArrowFunctionLiteral:
		if n.Async {
			in.noteMistake(n, asyncMistake)
		}
	case *ast.CallExpression:
		if nameOf(n.Callee) != "require" || len(n.ArgumentList) != 1 {
			return
		}
		if name, isText := n.ArgumentList[0].(*ast.StringLiteral); isText {
			in.imports = append(in.imports, finding{line: lineOf(in.tree, name), text: name.Value.String()})
		}
	}
}
