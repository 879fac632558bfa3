package tests

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/space"
)

const sdkBuild = "../sdk/c/build/"

var (
	makeSDK         = makeOnce("sdk")
	makeNodeModules = makeOnce("sdk/typescript/node_modules")
)

func makeOnce(target string) func() error {
	return sync.OnceValue(func() error {
		if out, err := exec.Command("make", "-s", "-C", "..", target).CombinedOutput(); err != nil {
			return fmt.Errorf("make %s: %w\n%s", target, err, out)
		}
		return nil
	})
}

// needSDK builds the C library, its tests and its examples.
func needSDK(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a C compiler")
	}
	must(t, makeSDK())
}

// tameRealm writes the stock game with wolves that only fight back, and stay near home.
func tameRealm(t *testing.T) string {
	dir := t.TempDir()
	_, err := binaries.Ctl("init", dir)
	must(t, err)
	text, err := os.ReadFile(filepath.Join(dir, "mobs.toml"))
	must(t, err)
	tame := strings.NewReplacer("health = 32", "health = 18", "sight = 5", "sight = 0", "wander = 4", "wander = 1").
		Replace(string(text))
	must(t, os.WriteFile(filepath.Join(dir, "mobs.toml"), []byte(tame), 0o600))
	return filepath.Join(dir, "world.toml")
}

// playStory runs a program that behaves like sdk/c/examples/story.c, kills the leader while its hero plays, and
// checks the program's output against the feed.
func playStory(t *testing.T, program string, args ...string) {
	c, err := binaries.NewCluster(filepath.Join(t.TempDir(), "cluster"), "a", "b", "c")
	must(t, err)
	c.SetPeers("--world", tameRealm(t))
	for _, n := range c.Nodes {
		own(t, n.Server)
	}
	must(t, c.Start())
	service := harness.Connect(c.Servers()...)
	defer service.Close()
	for _, account := range []string{"hero", "friend"} {
		_, err := service.Do(t.Context(), client.Tx{Ops: []client.Op{client.CreateAccount{Account: account}}})
		must(t, err)
		ticket, err := service.Ticket(t.Context(),
			client.TicketRequest{Account: account, Position: &space.Vec{X: 142_000, Z: 145_000}})
		must(t, err)
		args = append(args, ticket)
	}
	ctx, stop := context.WithTimeout(t.Context(), 90*time.Second)
	defer stop()
	cmd := exec.CommandContext(ctx, program, append(args, "--failover")...)
	var said, complaints strings.Builder
	cmd.Stderr = &complaints
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if address, found := strings.CutPrefix(lines.Text(), "playing at "); found {
			killAsLeader(t, c, address)
		} else {
			fmt.Fprintln(&said, lines.Text())
		}
	}
	if err := cmd.Wait(); err != nil {
		t.Fatalf("%v\n%s%s", err, &said, &complaints)
	}

	b := readBooks(t, service)
	friend, err := service.Account(t.Context(), "friend")
	must(t, err)
	at := slices.IndexFunc(friend.Items, func(item client.Item) bool { return item.Kind == "sword" })
	if at < 0 || b.held["hero"]["sword"] != 0 || b.held["friend"]["gold"] != 15 || b.transactions["trade.accept"] != 1 ||
		b.transactions["mobs.loot"] != 1 {
		t.Fatalf("the feed has %+v", b)
	}
	want := fmt.Sprintf("looted sword %d\nsold sword %[1]d, and has %d gold\nhero: logged_out\nfriend: logged_out\n",
		friend.Items[at].ID, b.held["hero"]["gold"])
	if said.String() != want {
		t.Errorf("it has said:\n%sand not:\n%s", &said, want)
	}
}

func killAsLeader(t *testing.T, c *harness.Cluster, address string) {
	at := slices.IndexFunc(c.Nodes, func(n *harness.Node) bool { return n.Address == address })
	if at < 0 {
		t.Fatalf("no node is at %s", address)
	}
	n := c.Nodes[at]
	must(t, harness.Await("the lead", func() bool {
		_, _ = binaries.Ctl("cluster", "transfer", n.Name, "--data", n.Dir) // it fails if an election is under way
		return n.Local().Role == "leader"
	}))
	n.Kill()
}

func TestTheInstalledCLibraryBuildsTheManualsExamples(t *testing.T) {
	needSDK(t)
	t.Parallel()
	dir := t.TempDir()
	manual, err := os.ReadFile("../docs/engines.md")
	must(t, err)
	for language, header := range map[string]string{"c": "worldd.h", "cpp": "worldd.hpp"} {
		var example string
		for _, found := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllSubmatch(manual, -1) {
			// The first example makes the player, which the leaderboard's uses.
			if block := string(found[1]); example == "" || strings.Contains(block, "subscribe") {
				example += block
			}
		}
		source := fmt.Sprintf("#include <stdio.h>\n#include <%s>\nint main(void) {\nconst char *ticket = \"wd1.\";\n%s}\n",
			header, example)
		must(t, os.WriteFile(filepath.Join(dir, "main."+language), []byte(source), 0o600))
	}
	must(t, os.WriteFile(filepath.Join(dir, "CMakeLists.txt"), []byte(`cmake_minimum_required(VERSION 3.16)
		project(game C)
		find_package(worldd REQUIRED)
		add_executable(game main.c)
		target_link_libraries(game worldd::static)`), 0o600))
	build, err := filepath.Abs(sdkBuild)
	must(t, err)
	out := shell(t, dir, `cmake --install "$1" --prefix first >&2 && mv first moved
		cmake -B game -DCMAKE_PREFIX_PATH="$PWD/moved" >&2 && cmake --build game >&2 && game/game
		export PKG_CONFIG_PATH="$(dirname "$(find "$PWD/moved" -name worldd.pc)")"
		c++ -std=c++17 main.cpp $(pkg-config --cflags --libs worldd) && LD_LIBRARY_PATH="$PKG_CONFIG_PATH/.." ./a.out`, build)
	if strings.Count(out, "this is no ticket") != 2 {
		t.Errorf("they have said:\n%s", out)
	}
}

func TestTheCLibraryExportsItsHeaderAndHasNoGlobalState(t *testing.T) {
	needSDK(t)
	declared := shell(t, sdkBuild, `sed -n 's/^WORLDD_API .*\(worldd_[a-z_]*\)(.*/\1/p' ../include/worldd.h | sort`)
	if exported := shell(t, sdkBuild, `nm -D --defined-only -j libworldd.so | sort`); exported != declared {
		t.Errorf("it exports:\n%sand declares:\n%s", exported, declared)
	}
	writable := shell(t, sdkBuild,
		`size -A libworldd.a | awk '$1 ~ /^\.t?(data|bss)/ && $1 !~ /rel\.ro/ { n += $2 } END { print n }'`)
	if writable != "0\n" {
		t.Errorf("bytes of variables: %s", writable)
	}
}

func shell(t *testing.T, dir, script string, args ...string) string {
	var complaints strings.Builder
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = dir
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s%s", err, out, &complaints)
	}
	return string(out)
}

func TestCPlaysThroughALeaderKill(t *testing.T) {
	needSDK(t)
	t.Parallel()
	playStory(t, sdkBuild+"story_c")
}

func TestCppPlaysThroughALeaderKill(t *testing.T) {
	needSDK(t)
	t.Parallel()
	playStory(t, sdkBuild+"story_cpp")
}
