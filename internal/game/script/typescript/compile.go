// Package typescript compiles a game's TypeScript into the modules that a world stores, and prepares those to be run.
//
// Each file becomes one module: a function of (exports, require, module), which returns the values of the file's
// top-level names so that they can be frozen. Types are removed, and are not checked.
//
// Every error begins with the file and the line to correct. Files are read only through the function that is given.
package typescript

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/worlddb/worldd/internal/encoding/usertext"
	"github.com/worlddb/worldd/world"
)

const (
	// RulesModule is the built-in module that has the API of scripts.
	RulesModule = "worldd/rules"

	maxFiles = 1000
	// maxSourceBytes bounds all of a script's files together.
	maxSourceBytes = 2 << 20
	// maxErrors keeps the errors of a wrong file from filling the screen.
	maxErrors = 10

	moduleStart = `(function (exports, require, module) { "use strict";`
	moduleEnd   = "})"
)

// loaders has the kinds of file that a script can import, by extension.
var loaders = map[string]api.Loader{".ts": api.LoaderTS, ".js": api.LoaderJS, ".json": api.LoaderJSON}

// Source says where a script's files are.
type Source struct {
	// Open returns the contents of a file.
	Open func(path string) ([]byte, error)
	// Root is the folder that the modules' paths are relative to.
	Root string
	// BuiltIn lists the modules that a file may import beside RulesModule.
	BuiltIn []string
}

// compiler holds the state of compiling one script.
type compiler struct {
	Source
	modules []world.ScriptModule
	// seen has the files that have been read, so that imports may form a cycle.
	seen        map[string]bool
	sourceBytes int
	errs        []error
}

// Compile compiles a file, and all that it imports. If that first file cannot be read, the error is Open's.
func (s Source) Compile(file string) (*world.Script, error) {
	data, err := s.Open(file)
	if err != nil {
		return nil, err
	}
	c := &compiler{Source: s, seen: map[string]bool{}}
	c.compile(file, data)
	if len(c.errs) > 0 {
		return nil, errors.Join(c.errs...)
	}
	text, _ := json.Marshal(c.modules) // they have only strings
	return &world.Script{Digest: fmt.Sprintf("%.16x", sha256.Sum256(text)), Modules: c.modules}, nil
}

func (c *compiler) fail(file string, line int, format string, args ...any) {
	if len(c.errs) < maxErrors {
		c.errs = append(c.errs, fmt.Errorf("%s:%d: %s", file, line, fmt.Sprintf(format, args...)))
	}
}

// modulePath returns the path by which the world knows a file.
func (c *compiler) modulePath(file string) string {
	relative, err := filepath.Rel(c.Root, file)
	if err != nil {
		return file
	}
	return filepath.ToSlash(relative)
}

// compile adds a file's module, and then the modules that it imports.
func (c *compiler) compile(file string, data []byte) {
	c.seen[file] = true
	text, isUsable := c.decode(file, data)
	if !isUsable {
		return
	}
	module, isCompiled := c.transform(file, text)
	if !isCompiled {
		return
	}
	tree, err := parse(module.Path, module.Code+moduleEnd, module.SourceMap)
	if err != nil {
		c.fail(file, syntaxErrorLine(err, module.SourceMap), "the rules' engine cannot run this: %s", syntaxErrorText(err))
		return
	}
	found := inspect(tree, text)
	for _, mistake := range found.mistakes {
		c.fail(file, mistake.line, "%s", mistake.text)
	}
	module.Code += "return [" + strings.Join(found.names, ", ") + "];\n" + moduleEnd
	module.Imports = map[string]string{}
	c.modules = append(c.modules, module)
	for _, imported := range found.imports {
		module.Imports[imported.text] = c.follow(file, imported)
	}
}

// decode returns a file's text, with its lines ending as they do on Unix. So a checkout on Windows has the same digest.
func (c *compiler) decode(file string, data []byte) (text string, isUsable bool) {
	c.sourceBytes += len(data)
	if c.sourceBytes > maxSourceBytes || len(c.seen) > maxFiles {
		c.fail(file, 1, "the rules have at most %d files, with %d bytes in all", maxFiles, maxSourceBytes)
		return "", false
	}
	data, err := usertext.Decode(data)
	if err != nil {
		c.fail(file, 1, "%v", err)
		return "", false
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			c.fail(file, i+1, "the file is not UTF-8: save it in that encoding")
			return "", false
		}
	}
	return text, true
}

// transform turns a file into JavaScript. The module's code still lacks its end.
func (c *compiler) transform(file, text string) (module world.ScriptModule, isCompiled bool) {
	loader, isKnown := loaders[path.Ext(file)]
	if !isKnown {
		c.fail(file, 1, "a file of the rules ends in .ts, .js or .json")
		return module, false
	}
	module.Path = c.modulePath(file)
	result := api.Transform(text, api.TransformOptions{
		Loader:         loader,
		Format:         api.FormatCommonJS,
		Target:         api.ES2022,
		Banner:         moduleStart,
		Sourcefile:     path.Base(file),
		Sourcemap:      api.SourceMapExternal,
		SourcesContent: api.SourcesContentExclude,
		LegalComments:  api.LegalCommentsNone,
		// These would otherwise fail only when their line runs.
		LogOverride: map[string]api.LogLevel{
			"assign-to-constant": api.LogLevelError,
			"assign-to-import":   api.LogLevelError,
			"empty-import-meta":  api.LogLevelError,
		},
	})
	for _, message := range result.Errors {
		line := 1
		if message.Location != nil {
			line = message.Location.Line
		}
		c.fail(file, line, "%s", message.Text)
	}
	module.Code = string(result.Code)
	module.SourceMap = string(result.Map)
	return module, len(result.Errors) == 0
}

// follow compiles what a file imports, and returns that module's path. A built-in module's path is its name.
func (c *compiler) follow(from string, imported finding) string {
	name := imported.text
	if name == RulesModule || slices.Contains(c.BuiltIn, name) {
		return name
	}
	if !strings.HasPrefix(name, "./") && !strings.HasPrefix(name, "../") {
		c.fail(from, imported.line, `cannot import %.200q: rules import %q, and their own files by paths such as "./loot.ts"`,
			name, RulesModule)
		return ""
	}
	for _, file := range candidates(path.Join(path.Dir(from), name)) {
		if c.seen[file] {
			return c.modulePath(file)
		}
		data, err := c.Open(file)
		if err == nil {
			c.compile(file, data)
			return c.modulePath(file)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			c.fail(from, imported.line, "cannot import %.200q: %v", name, err)
			return ""
		}
	}
	c.fail(from, imported.line, "cannot import %.200q: there is no such file", name)
	return ""
}

// candidates returns the files that an import may mean, in the order in which TypeScript tries them.
func candidates(file string) []string {
	switch path.Ext(file) {
	case ".ts", ".json":
		return []string{file}
	case ".js":
		return []string{strings.TrimSuffix(file, ".js") + ".ts", file}
	}
	return []string{file + ".ts", file + ".js", file + "/index.ts"}
}
