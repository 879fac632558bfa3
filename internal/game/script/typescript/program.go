package typescript

import (
	"errors"
	"fmt"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"

	"github.com/worlddb/worldd/world"
)

// Nothing can interrupt one operation on bigints, and "**" and "<<" can make a huge one from small ones. So their
// operands pass through these global functions, which whoever runs a Program has to define.
const (
	CheckBase     = "__worlddBase"
	CheckExponent = "__worlddExponent"
)

// Delegate is the global function that the operand of "yield*" passes through, since the runtime does not bound how
// deep those are nested.
const Delegate = "__worlddDelegate"

// Program is a script that is ready to run. It never changes, so any number of runtimes can share it.
type Program struct {
	// Main is the path of the module to begin with.
	Main    string
	Modules map[string]Module
}

// Module is one module of a Program. Running its code gives the module's function.
type Module struct {
	Code *goja.Program
	// Imports is as in world.ScriptModule.
	Imports map[string]string
	Uses    []Use
}

// Prepare makes a stored script ready to run.
func Prepare(script *world.Script) (*Program, error) {
	if len(script.Modules) == 0 {
		return nil, errors.New("the rules have no module")
	}
	program := &Program{Main: script.Modules[0].Path, Modules: map[string]Module{}}
	for _, module := range script.Modules {
		tree, err := parse(module.Path, module.Code, module.SourceMap)
		if err != nil {
			return nil, err
		}
		uses := usesIn(tree)
		checkClosures(tree)
		walk(tree.Body, checkPrivateFields)
		walk(tree.Body, checkOperands)
		code, err := goja.CompileAST(tree, true)
		if syntax, isSyntax := errors.AsType[*goja.CompilerSyntaxError](err); isSyntax {
			return nil, fmt.Errorf("%s:%d: %s", module.Path, tree.File.Position(syntax.Offset).Line, syntax.Message)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", module.Path, err)
		}
		program.Modules[module.Path] = Module{Code: code, Imports: module.Imports, Uses: uses}
	}
	return program, nil
}

// checkOperands makes a node that raises to a power, shifts left or delegates, check its operands first.
func checkOperands(node ast.Node) {
	switch n := node.(type) {
	case *ast.YieldExpression:
		if n.Delegate {
			n.Argument = passThrough(Delegate, n.Argument)
		}
	case *ast.BinaryExpression:
		if n.Operator == token.EXPONENT {
			n.Left = passThrough(CheckBase, n.Left)
		}
		if n.Operator == token.EXPONENT || n.Operator == token.SHIFT_LEFT {
			n.Right = passThrough(CheckExponent, n.Right)
		}
	case *ast.AssignExpression:
		if n.Operator == token.EXPONENT || n.Operator == token.SHIFT_LEFT {
			n.Right = passThrough(CheckExponent, n.Right)
		}
		if name, isNamed := n.Left.(*ast.Identifier); isNamed && n.Operator == token.EXPONENT {
			n.Right = &ast.SequenceExpression{Sequence: []ast.Expression{passThrough(CheckBase, name), n.Right}}
		}
	}
}

func passThrough(function unistring.String, operand ast.Expression) ast.Expression {
	return &ast.CallExpression{
		Callee:           &ast.Identifier{Name: function, Idx: operand.Idx0()},
		LeftParenthesis:  operand.Idx0(),
		ArgumentList:     []ast.Expression{operand},
		RightParenthesis: operand.Idx1(),
	}
}
