package tests

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/testing/harness"
)

// bindingsData has a program in each language, and the scripts of two deployments.
const bindingsData = "testdata/bindings"

func TestThePageHasCurrentBindings(t *testing.T) {
	t.Parallel()
	_, err := binaries.Ctl("generate", "--lang", "typescript", "--players-only", "--check",
		"--world", "../realm/data/world.toml", "--out", "../realm/page/src/bindings.ts")
	if err != nil {
		t.Error("run make page:", err)
	}
}

func TestAServerAndItsManifestGiveTheSameBindings(t *testing.T) {
	t.Parallel()
	s := newServer(t, "realm")
	must(t, s.Start())
	file := filepath.Join(t.TempDir(), "Bindings.cs")
	generate := func(want string, flags ...string) {
		t.Helper()
		out, err := binaries.Ctl(append([]string{"generate", "--lang", "csharp", "--out", file}, flags...)...)
		isSuccess := want == "wrote" || want == "up to date"
		if !strings.Contains(string(out), want) || isSuccess != (err == nil) {
			t.Errorf("with %v it has not said %q: %s (%v)", flags, want, out, err)
		}
	}
	generate("out of date", "--server", s.URL(), "--check")
	generate("wrote", "--world", "../realm/data/world.toml")
	generate("out of date", "--server", s.URL(), "--check", "--players-only")
	generate("up to date", "--server", s.URL(), "--check")
	must(t, os.WriteFile(file, []byte("class Mine { }"), 0o666))
	generate("did not write it", "--server", s.URL())
}

// Each program uses its bindings, and says when it is ready for the next change of the schema. The first change is a
// deployment, and the second is a restart with another binary.
func TestBindingsInEachLanguageThroughChangesOfTheSchema(t *testing.T) {
	needCSharp(t)
	must(t, makeNodeModules())
	project := t.TempDir()
	_, err := binaries.Ctl("init", project)
	must(t, err)
	s := startAwkwardGame(t, withScript(t, project, "first.ts"))

	builders := map[string]func(dir string) ([]string, error){
		"go":         buildGoProgram,
		"typescript": buildTypeScriptProgram,
		"csharp":     buildCSharpProgram,
	}
	started := make(chan *program, len(builders))
	var builds sync.WaitGroup
	for language, build := range builders {
		dir := t.TempDir()
		must(t, os.CopyFS(dir, os.DirFS(filepath.Join(bindingsData, language))))
		_, err := binaries.Ctl("generate", "--server", s.URL(), "--lang", language, "--out", filepath.Join(dir, "game"))
		must(t, err)
		builds.Go(func() { started <- startProgram(t, language, s, func() ([]string, error) { return build(dir) }) })
	}
	builds.Wait()
	programs := []*program{<-started, <-started, <-started}
	await := func(line string) {
		for _, p := range programs {
			p.await(t, line)
		}
	}

	await("ready for the deployment")
	_, err = binaries.Ctl("deploy", "--server", s.URL(), withScript(t, project, "second.ts"))
	must(t, err)
	await("ready for the restart")
	s.Kill()
	await("called with no node")
	s.Env = []string{awkwardRelease + "=2"}
	must(t, s.Start())
	await("done")
}

// withScript gives a project one of the scripts as its rules, and returns its manifest.
func withScript(t *testing.T, project, name string) string {
	manifest := filepath.Join(project, "world.toml")
	text, err := os.ReadFile(manifest)
	must(t, err)
	const line = "rules = \"rules.ts\"\n"
	must(t, os.WriteFile(manifest, []byte(line+strings.TrimPrefix(string(text), line)), 0o666))
	script, err := os.ReadFile(filepath.Join(bindingsData, name))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(project, "rules.ts"), script, 0o666))
	return manifest
}

func startAwkwardGame(t *testing.T, manifest string) *harness.Server {
	self, err := os.Executable()
	must(t, err)
	dir := t.TempDir()
	must(t, os.Symlink(self, filepath.Join(dir, "worldd")))
	s := own(t, harness.Binaries(dir).NewServer(filepath.Join(dir, "awkward")))
	s.Env = []string{awkwardRelease + "=1"}
	must(t, s.Start("--world", manifest))
	return s
}

// runIn runs a tool, and returns an error with its output if it fails.
func runIn(dir, tool string, args ...string) error {
	cmd := exec.Command(tool, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s %v: %w\n%s", tool, args, err, out)
	}
	return nil
}

// inRepository returns the absolute path of one of the repository's files.
func inRepository(path string) string {
	absolute, _ := filepath.Abs(filepath.Join("..", path))
	return absolute
}

func buildGoProgram(dir string) ([]string, error) {
	for _, args := range [][]string{
		{"mod", "init", "studio"},
		{"work", "init", ".", inRepository(".")},
		{"vet", "./..."},
		{"build", "-ldflags=-w", "-o", "program", "."},
	} {
		if err := runIn(dir, "go", args...); err != nil {
			return nil, err
		}
	}
	return []string{filepath.Join(dir, "program")}, nil
}

// The program's package.json makes the copy of the SDK its package "worldd".
func buildTypeScriptProgram(dir string) ([]string, error) {
	if err := os.CopyFS(filepath.Join(dir, "sdk"), os.DirFS(inRepository("sdk/typescript/src"))); err != nil {
		return nil, err
	}
	if err := os.Symlink(inRepository("sdk/typescript/node_modules"), filepath.Join(dir, "node_modules")); err != nil {
		return nil, err
	}
	command := []string{"node", "--experimental-websocket", filepath.Join(dir, "main.js")}
	return command, runIn(dir, "node", "node_modules/typescript/bin/tsc")
}

func buildCSharpProgram(dir string) ([]string, error) {
	sdk := filepath.Dir(inRepository(filepath.Join("tests", csharpTests)))
	err := runIn(dir, inRepository("scripts/dotnet"), "build", "-v", "quiet", "-o", "out", "-p:WorlddSdk="+sdk)
	return []string{dotnet, filepath.Join(dir, "out", "Program.dll")}, err
}

// program is a client that is running, or else has failed to build.
type program struct {
	language string
	lines    *bufio.Scanner
	err      error
}

func startProgram(t *testing.T, language string, s *harness.Server, build func() ([]string, error)) *program {
	command, err := build()
	if err != nil {
		return &program{language: language, err: err}
	}
	ctx, stop := context.WithTimeout(t.Context(), 10*time.Minute)
	cmd := exec.CommandContext(ctx, command[0], append(command[1:], s.URL(), harness.Token)...)
	t.Cleanup(func() {
		stop()
		_ = cmd.Wait() // its last line has said whether it succeeded
	})
	out, err := cmd.StdoutPipe()
	if err == nil {
		cmd.Stderr = cmd.Stdout
		err = cmd.Start()
	}
	return &program{language: language, lines: bufio.NewScanner(out), err: err}
}

// await reads what the program prints, up to a line.
func (p *program) await(t *testing.T, line string) {
	must(t, p.err)
	for p.lines.Scan() {
		if p.lines.Text() == line {
			return
		}
		t.Log(p.lines.Text())
	}
	t.Fatalf("the program in %s has ended before it was %s", p.language, line)
}
