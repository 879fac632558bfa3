package typescript

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"
)

// Freezing reaches neither the variables of a closure nor the private fields of an object. So the code that uses those
// calls these global functions, which whoever runs a Program has to define.
const (
	// IsLoading returns whether the top level is running.
	IsLoading = "__worlddIsLoading"
	// CheckVariable is called before a closure sets a variable of a function around it. It is given what IsLoading
	// returned when that function began.
	CheckVariable = "__worlddVariable"
	// CheckOwner is given an object whose private field is about to be set, and returns it.
	CheckOwner = "__worlddOwner"
	// NoteHidden is given a value for a private field or for a variable that a closure uses, and returns it.
	NoteHidden = "__worlddHidden"
)

// checkPrivateFields makes a node that sets a private field call CheckOwner and NoteHidden.
func checkPrivateFields(node ast.Node) {
	switch n := node.(type) {
	case *ast.FieldDefinition:
		if _, isPrivate := n.Key.(*ast.PrivateIdentifier); isPrivate {
			n.Initializer = noteHidden(n.Initializer)
		}
	case *ast.AssignExpression:
		if field, isPrivate := n.Left.(*ast.PrivateDotExpression); isPrivate {
			field.Left = passThrough(CheckOwner, field.Left)
			n.Right = noteHidden(n.Right)
		}
	case *ast.UnaryExpression:
		if field, isPrivate := n.Operand.(*ast.PrivateDotExpression); isPrivate && isUpdate(n) {
			field.Left = passThrough(CheckOwner, field.Left)
		}
	}
}

func isUpdate(n *ast.UnaryExpression) bool {
	return n.Operator == token.INCREMENT || n.Operator == token.DECREMENT
}

// noteHidden passes a value, which may be nil, through NoteHidden.
func noteHidden(value ast.Expression) ast.Expression {
	switch value.(type) {
	case nil, *ast.NumberLiteral, *ast.StringLiteral, *ast.BooleanLiteral: // there is nothing to freeze
		return value
	case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral, *ast.ClassLiteral: // it would lose its name
		return value
	}
	return passThrough(NoteHidden, value)
}

// scope has the variables of one function. It does not tell the function's blocks apart, which can only make it take a
// variable for one of a function further in.
type scope struct {
	outer *scope
	// flag names the constant that has the result of IsLoading.
	flag unistring.String
	// declared has the bindings of each name. A parameter, for example, has none.
	declared map[string][]*ast.Binding
	// captured has the names that closures use.
	captured  map[string]bool
	needsFlag bool
}

// checkClosures makes a module call IsLoading, CheckVariable and NoteHidden for the variables that closures use.
func checkClosures(tree *ast.Program) {
	var none *scope
	none.checkBelow(tree.Body)
}

// checkBelow goes through a part of the scope's function.
func (s *scope) checkBelow(part any) {
	descend(reflect.ValueOf(part), func(node ast.Node, place reflect.Value) bool {
		switch n := node.(type) {
		case *ast.FunctionLiteral:
			s.checkFunction(n.ParameterList, n.Body)
			return false
		case *ast.ArrowFunctionLiteral:
			n.Body = blockOf(n.Body)
			s.checkFunction(n.ParameterList, n.Body.(*ast.BlockStatement))
			return false
		case *ast.FieldDefinition: // its initializer runs later, as a function does
			newScope(s).checkBelow(&n.Initializer)
			return false
		case *ast.Identifier:
			s.capture(n.Name.String())
		case *ast.PropertyShort:
			s.capture(n.Name.Name.String())
		case *ast.AssignExpression:
			n.Right = s.checkWrite(n.Left, n.Right)
		case *ast.UnaryExpression:
			if isUpdate(n) && nameOf(n.Operand) != "" {
				place.Set(reflect.ValueOf(s.checkWrite(n.Operand, n)))
				return false
			}
		}
		return true
	})
}

func blockOf(body ast.ConciseBody) *ast.BlockStatement {
	short, isShort := body.(*ast.ExpressionBody)
	if !isShort {
		return body.(*ast.BlockStatement)
	}
	result := &ast.ReturnStatement{Return: short.Idx0(), Argument: short.Expression}
	return &ast.BlockStatement{LeftBrace: short.Idx0(), List: []ast.Statement{result}, RightBrace: short.Idx1() - 1}
}

func newScope(outer *scope) *scope {
	depth := 0
	for s := outer; s != nil; s = s.outer {
		depth++
	}
	return &scope{
		outer:    outer,
		flag:     unistring.String(fmt.Sprint("__worlddBeganLoading", depth)),
		declared: map[string][]*ast.Binding{},
		captured: map[string]bool{},
	}
}

// checkFunction goes through a function that is declared in the scope.
func (s *scope) checkFunction(parameters *ast.ParameterList, body *ast.BlockStatement) {
	inner := newScope(s)
	for _, parameter := range parameters.List {
		inner.declare(parameter.Target)
	}
	inner.declare(parameters.Rest)
	descend(reflect.ValueOf(body), inner.noteDeclaration)
	inner.checkBelow(body)

	for name := range inner.captured {
		for _, binding := range inner.declared[name] {
			binding.Initializer = noteHidden(binding.Initializer)
		}
	}
	if inner.needsFlag {
		at := body.LeftBrace
		isLoading := &ast.CallExpression{
			Callee: &ast.Identifier{Name: IsLoading, Idx: at}, LeftParenthesis: at, RightParenthesis: at,
		}
		flag := &ast.Binding{Target: &ast.Identifier{Name: inner.flag, Idx: at}, Initializer: isLoading}
		declaration := &ast.LexicalDeclaration{Idx: at, Token: token.CONST, List: []*ast.Binding{flag}}
		body.List = slices.Insert(body.List, 0, ast.Statement(declaration))
	}
}

func (s *scope) declare(target ast.Expression, bindings ...*ast.Binding) {
	for _, name := range namesIn(target) {
		s.declared[name] = append(s.declared[name], bindings...)
	}
}

func (s *scope) noteDeclaration(node ast.Node, _ reflect.Value) (goesBelow bool) {
	switch n := node.(type) {
	case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral:
		return false
	case *ast.Binding:
		if isHelper(n) {
			s.declare(n.Target)
		} else {
			s.declare(n.Target, n)
		}
	case *ast.ForDeclaration:
		s.declare(n.Target)
	case *ast.CatchStatement:
		s.declare(n.Parameter)
	}
	return true
}

// capture notes the use of a name. If that is a variable of a function around this one, it returns that scope.
func (s *scope) capture(name string) *scope {
	for owner := s; owner != nil; owner = owner.outer {
		if _, isDeclared := owner.declared[name]; !isDeclared {
			continue
		}
		if owner == s {
			return nil
		}
		owner.captured[name] = true
		return owner
	}
	return nil
}

// checkWrite returns a value that first calls CheckVariable for each captured variable that a target has.
func (s *scope) checkWrite(target, value ast.Expression) ast.Expression {
	for _, name := range namesIn(target) {
		if owner := s.capture(name); owner != nil {
			owner.needsFlag = true
			check := passThrough(CheckVariable, &ast.Identifier{Name: owner.flag, Idx: target.Idx0()})
			value = &ast.SequenceExpression{Sequence: []ast.Expression{check, value}}
		}
	}
	return value
}
