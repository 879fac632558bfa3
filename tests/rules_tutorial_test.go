package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/testing/harness"
)

var fencedBlock = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")

// blocksOf returns the code blocks of a page of the docs. Each has its language at index 1, and its text at index 2.
func blocksOf(t *testing.T, page string) [][]string {
	text, err := os.ReadFile(filepath.Join("../docs", page))
	must(t, err)
	return fencedBlock.FindAllStringSubmatch(string(text), -1)
}

// reader follows a page as a user who has only the two binaries does.
type reader struct {
	t      *testing.T
	dir    string
	server *harness.Server
}

// shell runs commands in the reader's directory, and returns what they print.
func (r *reader) shell(commands string) (string, error) {
	cmd := exec.CommandContext(r.t.Context(), "sh", "-ec", commands)
	cmd.Dir = r.dir
	cmd.Env = []string{"PATH=" + string(binaries) + ":/bin:/usr/bin", "GORACE=atexit_sleep_ms=0"}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// run follows a block of commands, which must succeed, and may change the directory.
func (r *reader) run(commands string) {
	r.t.Helper()
	if flags, serves := strings.CutPrefix(commands, "worldd serve "); serves {
		flags = strings.Replace(flags, "world.toml", filepath.Join(r.dir, "world.toml"), 1)
		r.server = own(r.t, binaries.NewServer(filepath.Join(r.dir, "worldd-data"), strings.Fields(flags)...))
		must(r.t, r.server.Start())
		return
	}
	out, err := r.shell(commands + "pwd")
	if err != nil {
		r.t.Fatalf("%s%s%v", commands, out, err)
	}
	lines := strings.Split(strings.TrimSpace(out), "\n")
	r.dir = lines[len(lines)-1]
}

// expect repeats each command of a transcript until it prints what the page shows, in which "..." stands for any text.
func (r *reader) expect(transcript string) {
	r.t.Helper()
	for _, part := range strings.Split("\n"+transcript, "\n$ ")[1:] {
		command, shown, _ := strings.Cut(part, "\n")
		words := regexp.QuoteMeta(strings.Join(strings.Fields(shown), " "))
		pattern := regexp.MustCompile(strings.NewReplacer(` \.\.\. `, ".*", `\.\.\. `, "", ` \.\.\.`, `\b`, `\.\.\.`, "").
			Replace(words))
		var out string
		err := harness.Await(command, func() bool {
			out, _ = r.shell(command) // a page may show a refusal
			return pattern.MatchString(strings.Join(strings.Fields(out), " "))
		})
		if err != nil {
			r.t.Fatalf("%s prints\n%s\nand the page shows\n%s", command, out, shown)
		}
	}
}

// edit follows a block whose first line names a file. It adds the block to that file, or applies it if it is a diff.
func (r *reader) edit(block string, isDiff bool) {
	r.t.Helper()
	first, rest, _ := strings.Cut(block, "\n")
	path := filepath.Join(r.dir, strings.Fields(first)[1])
	old, _ := os.ReadFile(path) // it may be new
	text := string(old) + block
	if isDiff {
		sides := map[byte]string{}
		for line := range strings.Lines(rest) {
			sides[line[0]] += line[1:]
		}
		text = strings.Replace(string(old), sides['-'], sides['+'], 1)
	}
	must(r.t, os.WriteFile(path, []byte(text), 0o600))
}

// checkTypes checks the reader's project as an editor does.
func (r *reader) checkTypes() {
	r.t.Helper()
	must(r.t, makeNodeModules())
	tsc := exec.CommandContext(r.t.Context(), "../sdk/typescript/node_modules/.bin/tsc", "--project", r.dir)
	if out, err := tsc.CombinedOutput(); err != nil {
		r.t.Errorf("%s%v", out, err)
	}
}

func TestTheTutorialInTypeScript(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs Node")
	}
	t.Parallel()
	r := &reader{t: t, dir: t.TempDir()}
	for _, block := range blocksOf(t, "rules-tutorial.md") {
		switch language := block[1]; language {
		case "sh":
			r.run(block[2])
		case "console":
			r.expect(block[2])
		default:
			r.edit(block[2], language == "diff")
		}
	}

	r.server.Kill()
	must(t, r.server.Start())
	r.expect("$ worldctl status\ncamp: awake, 0 players, 1 entities")
	r.checkTypes()
}

func TestTheStartingProjectWithTheTestsOfTheDocs(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs Node")
	}
	t.Parallel()
	r := &reader{t: t, dir: t.TempDir()}
	r.run("worldctl init . --rules\n")
	for i, block := range blocksOf(t, "testing-rules.md") {
		if block[1] == "ts" {
			r.edit(fmt.Sprintf("// rules/example%d.test.ts\n%s", i, block[2]), false)
		}
	}
	if out, err := r.shell("worldctl test"); err != nil || !strings.HasSuffix(out, "3 passed, 0 failed\n") {
		t.Errorf("%s%v", out, err)
	}
	r.checkTypes()
}
