package tests

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// printedBy returns a program's lines.
func printedBy(t *testing.T, program string, args ...string) []string {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	must(t, err)
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func TestTypeScriptKeepsItsPromises(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs Node")
	}
	t.Parallel()
	must(t, makeNodeModules())
	promise(t, "typescript", printedBy(t, "node", "../sdk/typescript/test/surface.js"))
}

func TestCSharpKeepsItsPromises(t *testing.T) {
	needCSharp(t)
	promise(t, "csharp", printedBy(t, dotnet, csharpTests, "--surface"))
}

// The headers are formatted, so a member is a line with one indent, up to its body.
func TestTheCppHeadersKeepTheirPromises(t *testing.T) {
	opens := regexp.MustCompile(`^(?:template <.*> )?(class|struct) (\w+)`)
	enum := regexp.MustCompile(`(enum class \w+) \{ (.*) \}`)
	longEnum := regexp.MustCompile(`enum class \w+ \{\n[^}]*\}`)
	member := regexp.MustCompile(`^(    [^ /}]|using )`)
	body := regexp.MustCompile(`( : | \{( |$)|;$).*`)
	var lines []string
	for _, header := range []string{"worldd.hpp", "worldd/args.hpp", "worldd/value.hpp"} {
		text, err := os.ReadFile("../sdk/cpp/include/" + header)
		must(t, err)
		text = longEnum.ReplaceAllFunc(text, func(long []byte) []byte { return bytes.Join(bytes.Fields(long), []byte(" ")) })
		owner := ""
		public := true
		for line := range strings.SplitSeq(string(text), "\n") {
			if found := opens.FindStringSubmatch(line); found != nil {
				owner = found[2] + ": "
				public = found[1] == "struct"
				lines = append(lines, strings.TrimSuffix(line, " {"))
			} else if strings.HasPrefix(line, "namespace ") {
				lines = append(lines, header+": "+strings.TrimSuffix(line, " {"))
			} else if line == "};" {
				owner = ""
				public = true
			} else if line == "  public:" || line == "  protected:" || line == "  private:" {
				public = line == "  public:"
			} else if !public {
				continue
			} else if found := enum.FindStringSubmatch(line); found != nil {
				for i, name := range strings.Split(found[2], ", ") {
					lines = append(lines, fmt.Sprint(owner, found[1], " ", i, " ", name))
				}
			} else if member.MatchString(line) {
				lines = append(lines, owner+strings.TrimSpace(body.ReplaceAllString(line, "")))
			}
		}
	}
	promise(t, "cpp", lines)
}

func TestTheCHeaderKeepsItsPromises(t *testing.T) {
	header, err := os.ReadFile("../sdk/c/include/worldd.h")
	must(t, err)
	bare := regexp.MustCompile(`(?s)/\*.*?\*/`).ReplaceAllString(string(header), "")
	var lines []string
	declaration := regexp.MustCompile(`(?ms)^(WORLDD_API [^;]*|typedef struct \w+ \{.*?\n\})`)
	for _, found := range declaration.FindAllString(bare, -1) {
		lines = append(lines, strings.Join(strings.Fields(found), " "))
	}
	lines = append(lines, regexp.MustCompile(`(?m)^#define \w+`).FindAllString(bare, -1)...)
	for _, enum := range regexp.MustCompile(`enum \{([^}]*)\}`).FindAllStringSubmatch(bare, -1) {
		value := -1
		for constant := range strings.SplitSeq(enum[1], ",") {
			var name string
			value++
			_, _ = fmt.Sscanf(strings.TrimSpace(constant), "%s = %d", &name, &value) // most have no value of their own
			lines = append(lines, fmt.Sprint(name, " = ", value))
		}
	}
	promise(t, "c", lines)
}
