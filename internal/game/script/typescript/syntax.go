package typescript

import (
	"errors"
	"reflect"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/parser"
	"github.com/go-sourcemap/sourcemap"
)

// parse returns the syntax tree of a module. The tree's positions are those of the TypeScript file.
func parse(path, code, sourceMap string) (*ast.Program, error) {
	tree, err := parser.ParseFile(nil, path, code, 0, parser.WithDisableSourceMaps)
	if err != nil {
		return nil, err
	}
	if positions, err := sourcemap.Parse("", []byte(sourceMap)); err == nil { // an empty file has no positions
		tree.File.SetSourceMap(positions)
	}
	return tree, nil
}

// syntaxErrorLine returns the line of the TypeScript file that an error of parse is about.
func syntaxErrorLine(err error, sourceMap string) int {
	list, isList := errors.AsType[parser.ErrorList](err)
	positions, mapErr := sourcemap.Parse("", []byte(sourceMap))
	if !isList || mapErr != nil {
		return 1
	}
	at := list[0].File.Position(list[0].Offset)
	_, _, line, _, _ := positions.Source(at.Line, at.Column)
	return max(line, 1)
}

func syntaxErrorText(err error) string {
	if list, isList := errors.AsType[parser.ErrorList](err); isList {
		return list[0].Message
	}
	return err.Error()
}

// functionOf returns the function that is the whole of a module.
func functionOf(tree *ast.Program) *ast.FunctionLiteral {
	return tree.Body[0].(*ast.ExpressionStatement).Expression.(*ast.FunctionLiteral)
}

// lineOf returns a node's line in the TypeScript file.
func lineOf(tree *ast.Program, node ast.Node) int {
	return tree.File.Position(int(node.Idx0()) - tree.File.Base()).Line
}

// nameOf returns the name of an identifier, or "" for any other node.
func nameOf(node ast.Node) string {
	if identifier, isNamed := node.(*ast.Identifier); isNamed {
		return identifier.Name.String()
	}
	return ""
}

// namesIn returns the names that the left side of a declaration or an assignment sets. It may be a pattern, or nil.
func namesIn(target ast.Expression) (names []string) {
	switch t := target.(type) {
	case *ast.Identifier:
		return []string{t.Name.String()}
	case *ast.AssignExpression:
		return namesIn(t.Left)
	case *ast.ArrayPattern:
		for _, element := range t.Elements {
			names = append(names, namesIn(element)...)
		}
		return append(names, namesIn(t.Rest)...)
	case *ast.ObjectPattern:
		for _, property := range t.Properties {
			names = append(names, namesIn(property)...)
		}
		return append(names, namesIn(t.Rest)...)
	case *ast.PropertyShort:
		return namesIn(&t.Name)
	case *ast.PropertyKeyed:
		return namesIn(t.Value)
	}
	return nil
}

// isHelper reports whether a binding looks like one of the compiler's own, which handlers have to be able to change:
// the WeakMap that has the values of an accessor, for example.
func isHelper(binding *ast.Binding) bool {
	name := nameOf(binding.Target)
	if made, isNew := binding.Initializer.(*ast.NewExpression); isNew {
		return strings.HasPrefix(name, "_") && strings.HasPrefix(nameOf(made.Callee), "Weak")
	}
	return strings.HasPrefix(name, "__") || strings.HasPrefix(name, "_") && binding.Initializer == nil
}

var nodeType = reflect.TypeFor[ast.Node]()

// walk calls visit for each node of a part of a tree. The parser's package has no such function.
func walk(part any, visit func(ast.Node)) {
	descend(reflect.ValueOf(part), func(node ast.Node, _ reflect.Value) bool {
		visit(node)
		return true
	})
}

// descend calls visit for each node, with the place in the tree that has it. It goes on below a node if visit says so.
func descend(place reflect.Value, visit func(node ast.Node, place reflect.Value) (goesBelow bool)) {
	v := place
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() && (!v.Type().Implements(nodeType) || visit(v.Interface().(ast.Node), place)) {
			descend(v.Elem(), visit)
		}
	case reflect.Slice:
		for i := range v.Len() {
			descend(v.Index(i), visit)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			// A function lists its variables a second time, in DeclarationList.
			if field := v.Field(i); field.CanInterface() && field.Type() != declarationListType {
				descend(field, visit)
			}
		}
	}
}

var declarationListType = reflect.TypeFor[[]*ast.VariableDeclaration]()
