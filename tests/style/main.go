// Command style reports the Go statements that have more than one effect. It is a part of make lint.
//
// It reads the files and directories that it is given, and exits with 1 if it has found anything.
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"
)

// maxParallel values may be assigned in one statement, which allows a swap.
const maxParallel = 2

func main() {
	log.SetFlags(0)
	var findings []string
	visit := func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "node_modules" || entry.Name() == ".tools":
			return fs.SkipDir
		case !strings.HasSuffix(path, ".go"):
			return nil
		}
		found, err := check(path, nil)
		findings = append(findings, found...)
		return err
	}
	for _, root := range os.Args[1:] {
		if err := filepath.WalkDir(root, visit); err != nil {
			log.Fatal(err)
		}
	}
	if len(findings) > 0 {
		log.Fatal(strings.Join(findings, "\n"))
	}
}

// check returns a message for each fault in a file. With a nil source, it reads the file.
func check(path string, source any) ([]string, error) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	var findings []string
	for node := range ast.Preorder(file) {
		if fault := faultOf(node); fault != "" {
			findings = append(findings, fmt.Sprintf("%s: %s", files.Position(node.Pos()), fault))
		}
	}
	return findings, nil
}

func faultOf(node ast.Node) string {
	var header ast.Stmt
	switch node := node.(type) {
	case *ast.IfStmt:
		header = node.Init
	case *ast.SwitchStmt:
		header = node.Init
	case *ast.AssignStmt:
		if len(node.Rhs) > maxParallel {
			return "give each assignment a line of its own"
		}
	}
	if header == nil {
		return ""
	}
	if assignment, is := header.(*ast.AssignStmt); is && assignment.Tok == token.DEFINE {
		return ""
	}
	return "a header may only declare variables: move its effect to a statement of its own"
}
