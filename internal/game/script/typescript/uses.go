package typescript

import (
	"strings"

	"github.com/dop251/goja/ast"
)

// Use is a place where a module uses a name that it has imported.
type Use struct {
	// From is the other module, as the import statement has it.
	From, Name string
	Line       int
}

// usesIn returns a module's uses. The compiler has turned an import into "var import_x = require(...)", and each use
// into "import_x.name".
func usesIn(tree *ast.Program) (uses []Use) {
	sources := map[string]string{}
	for _, statement := range functionOf(tree).Body.List {
		if isExportList(statement) { // it may pass on a type, which has no value
			continue
		}
		noteImport(statement, sources)
		walk(statement, func(node ast.Node) {
			member, isMember := node.(*ast.DotExpression)
			if !isMember {
				return
			}
			if from, isImported := sources[nameOf(member.Left)]; isImported {
				uses = append(uses, Use{From: from, Name: member.Identifier.Name.String(), Line: lineOf(tree, member)})
			}
		})
	}
	return uses
}

func isExportList(statement ast.Statement) bool {
	expression, isExpression := statement.(*ast.ExpressionStatement)
	if !isExpression {
		return false
	}
	call, isCall := expression.Expression.(*ast.CallExpression)
	return isCall && nameOf(call.Callee) == "__export"
}

// noteImport adds the variable and the source of a statement that is an import.
func noteImport(statement ast.Statement, sources map[string]string) {
	variables, isVar := statement.(*ast.VariableStatement)
	if !isVar || !strings.HasPrefix(nameOf(variables.List[0].Target), "import_") {
		return
	}
	walk(statement, func(node ast.Node) {
		if source, isText := node.(*ast.StringLiteral); isText {
			sources[nameOf(variables.List[0].Target)] = source.Value.String()
		}
	})
}
