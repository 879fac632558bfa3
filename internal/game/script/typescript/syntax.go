package typescript

import (
	"errors"
	"reflect"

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

var nodeType = reflect.TypeFor[ast.Node]()

// walk calls visit for each node of a tree, after the nodes below it. The parser's package has no such function.
func walk(tree *ast.Program, visit func(ast.Node)) { walkValue(reflect.ValueOf(tree.Body), visit) }

func walkValue(v reflect.Value, visit func(ast.Node)) {
	switch v.Kind() {
	case reflect.Interface:
		walkValue(v.Elem(), visit)
	case reflect.Pointer:
		walkValue(v.Elem(), visit)
		if !v.IsNil() && v.Type().Implements(nodeType) {
			visit(v.Interface().(ast.Node))
		}
	case reflect.Slice:
		for i := range v.Len() {
			walkValue(v.Index(i), visit)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			// A function lists its variables a second time, in DeclarationList.
			if field := v.Field(i); field.CanInterface() && field.Type() != declarationListType {
				walkValue(field, visit)
			}
		}
	}
}

var declarationListType = reflect.TypeFor[[]*ast.VariableDeclaration]()
