// Package scripttest runs a project's tests in TypeScript, for worldctl test. test.d.ts declares what a test can use.
//
// Each test has a world of its own from worlddtest, which runs the project's manifest and rules. A file's tests share
// one JavaScript runtime, which is not the one in which the rules run.
package scripttest

import (
	_ "embed"
	"fmt"
	"regexp"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/manifest"
	"github.com/worlddb/worldd/internal/game/sim"
)

// Types declares the module "worldd/test" for editors and type checkers.
//
//go:embed test.d.ts
var Types string

// Runner runs tests.
type Runner struct {
	// Game has the rules in Go that run beside a project's own.
	Game *worldd.Game
	// Filter selects the tests to run, by their names.
	Filter *regexp.Regexp
	// Seed is that of each test which does not choose its own.
	Seed uint64
	// Timeout is how long one test may run, or the top level of one file.
	Timeout time.Duration
	// Report is called after each test.
	Report func(Result)
}

// Result is the outcome of a test. A file that cannot be loaded has one result, with no name.
type Result struct {
	File string `json:"file"`
	// Line is where the test is declared.
	Line   int    `json:"line,omitempty"`
	Name   string `json:"name"`
	Seed   uint64 `json:"seed,string"`
	Passed bool   `json:"passed"`
	// Failures is empty if the test has passed.
	Failures []string `json:"failures"`
	// Log has what the test and the rules have written to the console.
	Log     []string `json:"log"`
	Seconds float64  `json:"seconds"`
}

// Run runs the tests that are in the given files, or in and below the given directories. It returns an error, and runs
// nothing, if there is no such file or if a project's manifest or rules are bad.
func (r Runner) Run(paths []string) error {
	files, err := findTestFiles(paths)
	if err != nil {
		return err
	}
	checked := map[string]bool{}
	for _, file := range files {
		if checked[file.project] {
			continue
		}
		checked[file.project] = true
		open := manifest.FromFS(projectFiles{dir: file.project})
		if _, err := (*sim.Rules)(r.Game).ReadManifest(open, manifest.File); err != nil {
			return fmt.Errorf("the project in %s cannot run:\n%w", file.project, err)
		}
	}
	for _, file := range files {
		r.runFile(file)
	}
	return nil
}
