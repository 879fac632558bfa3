package scripttest_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/ctl/scripttest"
	"github.com/worlddb/worldd/internal/testing/nodetest"
)

const project = "testdata/game"

func run(t *testing.T, timeout time.Duration, path string) (results []scripttest.Result) {
	t.Helper()
	runner := scripttest.Runner{
		Game:    worldd.NewGame(""),
		Filter:  regexp.MustCompile(""),
		Timeout: timeout,
		Report:  func(result scripttest.Result) { results = append(results, result) },
	}
	nodetest.Must(t, runner.Run([]string{path}))
	return results
}

// runLines runs a test file that has the given lines from its second on, in a copy of the project.
func runLines(t *testing.T, timeout time.Duration, lines ...string) []scripttest.Result {
	t.Helper()
	dir := t.TempDir()
	nodetest.Must(t, os.CopyFS(dir, os.DirFS(project)))
	const imports = `import { equal, ok, refuses, test, throws } from "worldd/test";` +
		`import { scores } from "./rules/main";`
	path := filepath.Join(dir, "a.test.ts")
	nodetest.Must(t, os.WriteFile(path, []byte(imports+"\n"+strings.Join(lines, "\n")), 0o600))
	return run(t, timeout, path)
}

func expectFailure(t *testing.T, result scripttest.Result, pattern string) {
	t.Helper()
	if result.Passed || len(result.Failures) != 1 || !regexp.MustCompile(pattern).MatchString(result.Failures[0]) {
		t.Errorf("got %+v, want one failure that matches %s", result, pattern)
	}
}

func TestAllThatATestCanDo(t *testing.T) {
	t.Parallel()
	results := run(t, time.Hour, project)
	if len(results) != 7 || results[0].Line != 6 {
		t.Errorf("%+v", results)
	}
	for _, result := range results {
		if !result.Passed {
			t.Errorf("%s: %q", result.Name, result.Failures)
		}
	}
}

func TestAFailureNamesItsPlace(t *testing.T) {
	t.Parallel()
	for body, pattern := range map[string]string{
		`equal({ n: [1n] }, { n: [1] }, "n")`:  `^a.test.ts:3: AssertionError: n: got {n: \[1n\]}, want {n: \[1\]}$`,
		`ok(0n)`:                               `^a.test.ts:3: AssertionError: got 0n, want a truthy`,
		`refuses("x", () => {})`:               `^a.test.ts:3: .*not refused`,
		`refuses("x", () => w.call("no"))`:     `^a.test.ts:3: .*got the refusal "unknown_command: `,
		`refuses("x", () => null.x)`:           `^a.test.ts:3: TypeError`,
		`throws("x", () => {})`:                `^a.test.ts:3: .*nothing was thrown`,
		`w.join("a").call("spend", 1)`:         `^a.test.ts:3: Refusal: insufficient_funds: a has 0 gold`,
		`w.call("bug")`:                        `^a.test.ts:3: Error: the command bug failed: rules/main.ts:18: `,
		`try { w.call("bug"); } catch {}`:      `^the command bug failed: rules/main.ts:18: Error: a bug$`,
		"w.do((tx) => {\ntx.player();\n})":     `^a.test.ts:3: Refusal: not_in_world.*\(at a.test.ts:4\)$`,
		"w.do(() => {\nok(false);\n})":         `^a.test.ts:4: AssertionError`,
		`w.hibernate("nobody")`:                `^a.test.ts:3: account nobody: not found`,
		`w.join("a").heard("payed")`:           `^a.test.ts:3: the game has no notice "payed"`,
		`w.skip(-1)`:                           `^a.test.ts:3: TypeError: the clock moves only forwards`,
		`(function f() { f(); })()`:            `^a.test.ts:3: calls are nested`,
		`const a = []; a.push(a); equal(a, a)`: `^a.test.ts:3: .*contains itself`,
		`test("inner", () => {})`:              `^a.test.ts:3: .*top level`,
		`return (function* () {})()`:           `is a generator`,
		`await 1`:                              `^a.test.ts:3: `,
		`w.join("a"); w.do((tx) => scores.put(tx, "poison", {})); w.step(3)`: `^the system watch failed: rules/main.ts:27`,
	} {
		expectFailure(t, runLines(t, time.Hour, `test("t", (w) => {`, body, `});`)[0], pattern)
	}
	expectFailure(t, runLines(t, time.Hour)[0], "it has no test")
	expectFailure(t, runLines(t, time.Hour, `test("t", () => {});`, `test("t", () => {});`)[0], "^a.test.ts:3: .*its own")
}

func TestATestThatNeverEndsIsStopped(t *testing.T) {
	t.Parallel()
	const timeout = 200 * time.Millisecond
	for _, lines := range []string{
		`for (;;);`,
		`test("t", () => { for (;;) try { throws("", () => { for (;;); }); } catch {} });`,
		`test("t", (w) => w.do(() => { for (;;); }));`,
		`test("t", (w) => w.advance(1e12));`,
	} {
		expectFailure(t, runLines(t, timeout, lines)[0], "the test has been stopped after 200ms")
	}
}

func TestASeedDecidesChanceAndTheLogHasBothSides(t *testing.T) {
	t.Parallel()
	results := runLines(t, time.Hour,
		`const roll = (w) => { console.log(w.call("roll"), [Math.random()]); throws("bug", () => w.call("bug")); };`,
		`test("a", roll, { seed: 1 }); test("b", roll, { seed: 1n }); test("c", roll, { seed: 2 });`)
	first := results[0].Log
	if !slices.Equal(first, results[1].Log) || slices.Equal(first, results[2].Log) || len(first) != 2 ||
		!strings.HasPrefix(first[0], "a.test.ts:2: 0.") || first[1] != "rules/main.ts:17: about to fail" {
		t.Errorf("%+v", results)
	}
}
