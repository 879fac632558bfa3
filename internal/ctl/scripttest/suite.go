package scripttest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/dop251/goja"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/manifest"
	"github.com/worlddb/worldd/internal/game/script"
	"github.com/worlddb/worldd/internal/game/script/typescript"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/worlddtest"
)

const (
	testModule = "worldd/test"
	// maxTests bounds the tests of one file.
	maxTests = 10_000
)

// native is a function in Go that a test can call. It may return nil for undefined.
type native = func(goja.FunctionCall) goja.Value

// suite is a test file that has been loaded into a runtime.
type suite struct {
	*script.Shell
	runner Runner
	file   testFile
	tests  []test
	// current collects the outcome of the test that is running, or of the file's top level.
	current  *outcome
	isLoaded bool
}

// test is a test as its file has declared it.
type test struct {
	name   string
	line   int
	body   goja.Value
	seed   uint64
	source source
}

// runFile runs the selected tests of a file.
func (r Runner) runFile(file testFile) {
	s, err := r.compile(file)
	if err != nil {
		r.Report(Result{File: file.path, Failures: []string{err.Error()}, Log: []string{}})
		return
	}
	loading := s.observe(Result{File: file.path}, func(context.Context) error { return s.Load() })
	if loading.Passed && len(s.tests) == 0 {
		loading.Passed = false
		loading.Failures = []string{file.inProject + `: it has no test: declare one with test, from "worldd/test"`}
	}
	if !loading.Passed {
		r.Report(loading)
		return
	}

	s.isLoaded = true
	earlierLog := loading.Log
	for _, t := range s.tests {
		if r.Filter.MatchString(t.name) {
			start := Result{File: file.path, Line: t.line, Name: t.name, Seed: t.seed, Log: earlierLog}
			r.Report(s.observe(start, func(ctx context.Context) error { return s.runTest(ctx, t) }))
			earlierLog = nil
		}
	}
}

// compile returns a file's suite, whose top level has yet to run.
func (r Runner) compile(file testFile) (*suite, error) {
	open := manifest.FromFS(projectFiles{dir: file.project})
	compiled, err := typescript.Source{Open: open, Root: ".", BuiltIn: []string{testModule}}.Compile(file.inProject)
	if err != nil {
		return nil, err
	}
	code, err := typescript.Prepare(compiled)
	if err != nil {
		return nil, err
	}

	host := script.Host{Tx: func(inv *sim.Invocation) any { return (*worldd.Tx)(inv) }}
	s := &suite{Shell: script.NewShell(host, code), runner: r, file: file}
	s.AddModule(testModule, map[string]any{
		"test": s.declareTest, "ok": s.ok, "equal": s.equal, "refuses": s.refuses, "throws": s.throws,
	})
	console := map[string]any{"debug": s.log, "log": s.log, "info": s.log, "warn": s.log, "error": s.log}
	return s, s.Runtime().Set("console", s.Object(console))
}

// declareTest is test(name, body, options).
func (s *suite) declareTest(call goja.FunctionCall) goja.Value {
	t := test{name: argument[string](s, "the test's name", call.Argument(0)), body: call.Argument(1), seed: s.runner.Seed}
	s.callable("the test", t.body)
	switch {
	case s.isLoaded:
		s.throw("declare a test at the top level of its file, and not in another test")
	case t.name == "" || slices.ContainsFunc(s.tests, func(other test) bool { return other.name == t.name }):
		s.throw("each test of a file needs a name of its own, which %.200q is not", t.name)
	case len(s.tests) == maxTests:
		s.throw("a file has at most %d tests", maxTests)
	}

	options := optional[struct {
		source
		Seed goja.Value
	}](s, "the test's options", call.Argument(2))
	t.source = options.source
	if options.Seed != nil {
		t.seed = argument[uint64](s, "the seed", options.Seed)
	}
	for _, frame := range s.Runtime().CaptureCallStack(0, nil) {
		if t.line == 0 && frame.SrcName() == s.file.inProject {
			t.line = frame.Position().Line
		}
	}
	s.tests = append(s.tests, t)
	return nil
}

// runTest runs a test on a new world.
func (s *suite) runTest(ctx context.Context, t test) error {
	out := s.current
	files := t.source.in(s.file.project)
	options := worlddtest.Options{Seed: t.seed, Files: files, Context: ctx, Log: out.addLog}
	w := &world{suite: s, World: options.New(out, s.runner.Game)}
	if err := files.checkAllRead(); err != nil {
		return err
	}

	s.Runtime().SetTimeSource(w.Now)
	s.Runtime().SetRandSource(rand.New(rand.NewPCG(t.seed, 1)).Float64)
	result, err := s.Call(t.body, w.object())
	w.hasEnded = true
	if err != nil {
		out.addFailure(err.Error())
	} else if isGenerator(result) {
		out.addFailure("the test is a generator, so its body has not run")
	}
	for _, failure := range w.takeFailures() {
		out.addFailure(failure)
	}
	return nil
}

func isGenerator(value goja.Value) bool {
	object, isObject := value.(*goja.Object)
	return isObject && fmt.Sprint(object.GetSymbol(goja.SymToStringTag)) == "Generator"
}

// log is each method of console.
func (s *suite) log(call goja.FunctionCall) goja.Value {
	line := s.Here() + ":"
	for _, value := range call.Arguments {
		if goja.IsString(value) {
			line += " " + value.String()
		} else {
			line += " " + s.show(value)
		}
	}
	s.current.addLog(line)
	return nil
}
