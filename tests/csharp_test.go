package tests

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/testing/harness"
)

const (
	csharp      = "../sdk/csharp"
	dotnet      = "../scripts/dotnet"
	csharpTests = csharp + "/.build/bin/Worldd.Tests/debug/Worldd.Tests.dll"
	csharpStory = csharp + "/.build/bin/Worldd.Story/debug/Worldd.Story.dll"
)

var makeCSharp = makeOnce("csharp")

func needCSharp(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs the .NET SDK")
	}
	needSDK(t)
	t.Parallel()
	must(t, makeCSharp())
}

// runCSharp runs suites of sdk/csharp/Dotnet~/Tests. They may ask for killLeader.
func runCSharp(t *testing.T, servers []*harness.Server, killLeader func(), suites ...string) {
	var urls []string
	for _, s := range servers {
		urls = append(urls, s.URL())
	}
	ctx, stop := context.WithTimeout(t.Context(), 3*time.Minute)
	defer stop()
	cmd := exec.CommandContext(ctx, dotnet, append([]string{csharpTests}, suites...)...)
	cmd.Env = append(os.Environ(), "WORLDD_SERVERS="+strings.Join(urls, ","), "WORLDD_TOKEN="+harness.Token,
		"TMPDIR="+t.TempDir())
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = cmd.Stdout
	must(t, cmd.Start())
	for lines := bufio.NewScanner(out); lines.Scan(); {
		t.Log(lines.Text())
		if lines.Text() == "kill the leader" {
			killLeader()
			fmt.Fprintln(in, "done")
		}
	}
	must(t, cmd.Wait())
}

func TestCSharpWithNoServer(t *testing.T) {
	needCSharp(t)
	runCSharp(t, nil, nil, "Vector", "View", "Event", "Misuse", "Garbage", "Json", "Aot", "Fit")
}

func TestCSharpSaysWhenTheLibraryIsMissing(t *testing.T) {
	needCSharp(t)
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(filepath.Dir(csharpStory))))
	libraries, _ := filepath.Glob(filepath.Join(dir, "libworldd.*"))
	for _, library := range libraries {
		must(t, os.Remove(library))
	}
	out, _ := exec.Command(dotnet, filepath.Join(dir, filepath.Base(csharpStory)), "a", "b").CombinedOutput()
	if !strings.HasPrefix(string(out), "no_library: ") {
		t.Errorf("it has said: %s", out)
	}
}

func TestCSharpPlayersAndSamples(t *testing.T) {
	needCSharp(t)
	s := newServer(t, "realm")
	must(t, s.Start())
	runCSharp(t, []*harness.Server{s}, nil, "Sample", "Player")
}

func TestCSharpServiceThroughALeaderKill(t *testing.T) {
	needCSharp(t)
	c, err := binaries.NewCluster(filepath.Join(t.TempDir(), "cluster"), "a", "b", "c")
	must(t, err)
	for _, n := range c.Nodes {
		own(t, n.Server)
	}
	must(t, c.Start())
	runCSharp(t, c.Servers(), func() {
		leader, err := c.Leader()
		must(t, err)
		leader.Kill()
	}, "Service", "Failover")
}

func TestCSharpServiceBehindNginx(t *testing.T) {
	needCSharp(t)
	s := newServer(t, "data")
	startWithAlarm(t, s)
	proxy := &harness.Server{Address: strings.TrimPrefix(behindNginx(t, s, lowBodyLimit), "http://")}
	runCSharp(t, []*harness.Server{proxy}, nil, "Proxy")
}

func TestCSharpPlaysThroughALeaderKill(t *testing.T) {
	needCSharp(t)
	playStory(t, dotnet, csharpStory)
}

// Unity ignores a file with no .meta in a package from git, and complains of a .meta with no file.
func TestUnityPackageHasItsMetaFiles(t *testing.T) {
	owners := map[string]string{}
	must(t, filepath.WalkDir(csharp, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == csharp {
			return err
		}
		if hidden := strings.HasPrefix(entry.Name(), ".") || strings.HasSuffix(path, "~"); hidden && entry.IsDir() {
			return fs.SkipDir
		} else if hidden {
			return nil
		}
		if asset, isMeta := strings.CutSuffix(path, ".meta"); isMeta {
			_, err := os.Stat(asset)
			return err
		}
		meta, _ := os.ReadFile(path + ".meta")
		guid := regexp.MustCompile(`(?m)^guid: [0-9a-f]{32}$`).FindString(string(meta))
		if guid == "" {
			t.Errorf("%s.meta needs these lines:\nfileFormatVersion: 2\nguid: %x", path, rand.Text()[:16])
		} else if owners[guid] != "" {
			t.Errorf("%s has the guid of %s", path, owners[guid])
		}
		owners[guid] = path
		return nil
	}))
	if len(owners) == 0 {
		t.Error("the package is empty")
	}
}
