package tests

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/pgtest"
	"github.com/worlddb/worldd/space"
)

func goCommand(dir string, args ...string) error {
	cmd := exec.Command("go", args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go %v: %w\n%s", args, err, out)
	}
	return nil
}

// withServer returns binaries in which worldd is a game's, and worldctl is the stock one.
func withServer(name, dir string, build ...string) (harness.Binaries, error) {
	bin := filepath.Join(string(binaries), name)
	err := goCommand(dir, slices.Concat([]string{"build", "-o", filepath.Join(bin, "worldd")}, buildFlags(), build)...)
	if err == nil {
		err = os.Symlink(filepath.Join(string(binaries), "worldctl"), filepath.Join(bin, "worldctl"))
	}
	return harness.Binaries(bin), err
}

var arena = sync.OnceValues(func() (harness.Binaries, error) { return withServer("arena", "", "./arena") })

type entity struct {
	ID, Zone, Account string
	Position          space.Vec
	Components        map[string]json.RawMessage
}

func get[T any](t *testing.T, s *harness.Server, path string) (reply T) {
	t.Helper()
	must(t, harness.Await(path, func() bool {
		req, _ := http.NewRequest("GET", s.URL()+path, nil)
		req.Header.Set("Authorization", "Bearer "+harness.Token)
		resp, err := http.DefaultClient.Do(req)
		must(t, err)
		defer resp.Body.Close()
		return resp.StatusCode == http.StatusOK && json.NewDecoder(resp.Body).Decode(&reply) == nil
	}))
	return reply
}

type scene struct {
	Tick     int64 `json:",string"`
	Entities []entity
}

func look(t *testing.T, s *harness.Server) scene { return get[scene](t, s, "/v1/entities?limit=1000") }

func do(t *testing.T, c *client.Client, ops ...client.Op) client.Receipt {
	t.Helper()
	receipt, err := c.Do(t.Context(), client.Tx{Ops: ops})
	must(t, err)
	return receipt
}

func awaitGold(t *testing.T, c *client.Client, s *harness.Server, want int64) {
	t.Helper()
	must(t, harness.Await("the timers", func() bool {
		return get[struct{ Timers string }](t, s, "/v1/status").Timers == "0"
	}))
	if a, err := c.Account(t.Context(), "alice"); err != nil || a.Balances["gold"] != want {
		t.Fatalf("alice has %v, and should have %d gold: %v", a.Balances, want, err)
	}
}

// TestZonesResumeOnAnotherNode stores gems and fires timers while gems and players cross a seam and leaders die.
func TestZonesResumeOnAnotherNode(t *testing.T) {
	game, err := arena()
	must(t, err)
	c := newCluster(t, game, "a", "b", "c")
	c.SetPeers("--checkpoint-events", "2000")
	must(t, c.Start())
	world := harness.Connect(c.Servers()...)
	defer world.Close()
	const gems, timers = 300, 200
	var delays []int
	for i := range timers {
		delays = append(delays, 25*i)
	}
	do(t, world, client.CreateAccount{Account: "alice"}, client.Join{Account: "alice"},
		client.Call{Command: "promise", As: "alice", Args: delays})

	stored := 0
	for _, fault := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP, syscall.SIGKILL, syscall.SIGTERM} {
		leader := c.leader()
		survivor := c.followers()[0].Server
		before := look(t, survivor)
		must(t, harness.Await("ticks", func() bool { return look(t, survivor).Tick > before.Tick+5 }))
		var wg sync.WaitGroup
		for range 25 {
			stored++
			call := client.Call{Command: "store", As: "alice", Args: stored}
			wg.Go(func() { do(t, world, call) })
		}
		before = look(t, survivor)
		must(t, leader.Process.Process.Signal(fault))
		wg.Wait()
		var after scene
		must(t, harness.Await("ticks", func() bool {
			after = look(t, survivor)
			return after.Tick > before.Tick+2
		}))
		for _, e := range after.Entities {
			was := before.Entities[slices.IndexFunc(before.Entities, func(b entity) bool { return b.ID == e.ID })]
			if !e.Position.Near(was.Position, space.Length(after.Tick-before.Tick)*5*space.Metre) {
				t.Fatalf("in %d ticks, %+v became %+v", after.Tick-before.Tick, was, e)
			}
		}
		if fault == syscall.SIGSTOP {
			must(t, leader.Process.Process.Signal(syscall.SIGCONT))
		} else {
			_ = leader.End(0)
		}
		must(t, c.Start())
	}
	awaitGold(t, world, c.Nodes[0].Server, timers)

	// Once nobody is there, nothing moves, and each gem is in one zone or in the bag.
	do(t, world, client.Leave{Account: "alice"})
	must(t, harness.Await("the zones to sleep", func() bool {
		return !strings.Contains(string(get[json.RawMessage](t, c.Nodes[0].Server, "/v1/status")), `"awake":true`)
	}))
	serials := map[string]int{}
	for _, zone := range []string{"west", "east"} {
		for _, e := range get[scene](t, c.Nodes[0].Server, "/v1/entities?limit=1000&zone="+zone).Entities {
			serials[string(e.Components["gem"])]++
		}
	}
	alice, err := world.Account(t.Context(), "alice")
	must(t, err)
	for _, item := range alice.Items {
		serials[string(item.Attrs)]++
	}
	for i := range gems {
		if n := serials[fmt.Sprintf(`{"Serial":%d}`, i)]; n != 1 || len(alice.Items) != stored {
			t.Fatalf("there are %d of gem %d, and alice has %d of the %d that she stored", n, i, len(alice.Items), stored)
		}
	}
	must(t, c.AwaitAgreement())
	hash := c.Nodes[0].Local().Hash
	for _, n := range c.Nodes {
		must(t, n.End(syscall.SIGTERM))
		for _, command := range []string{"verify", "recover --from journal"} {
			if got := offlineHash(t, append(strings.Fields(command), "--data", n.Dir)...); got != hash {
				t.Errorf("%s on node %s gives the hash %s, and the servers had %s", command, n.Name, got, hash)
			}
		}
	}
}

func TestAGameOverHTTP(t *testing.T) {
	t.Parallel() // it waits for the watchdog
	game, err := arena()
	must(t, err)
	s := own(t, game.NewServer(filepath.Join(t.TempDir(), "data")))
	must(t, s.Start())
	world := harness.Connect(s)
	defer world.Close()
	do(t, world, client.CreateAccount{Account: "alice"}, client.Call{Command: "promise", As: "alice", Args: []int{0, 0}})
	awaitGold(t, world, s, 2)
	for call, want := range map[client.Call]client.Code{
		{Command: "panic", As: "alice"}:                                client.ErrGameFailed,
		{Command: "panic", As: "alice", Args: struct{ Damage int }{9}}: client.ErrInvalidRequest,
		{Command: "store", As: "alice", Args: 1}:                       client.ErrNotInWorld,
		{Command: "store", As: "alice", Args: 9999}:                    client.ErrUnknownEntity,
		{Command: "store", As: "nobody", Args: 1}:                      client.ErrUnknownAccount,
		{Command: "cheat"}:                                             client.ErrUnknownCommand,
	} {
		if _, err := world.Do(t.Context(), client.Tx{Ops: []client.Op{call}}); !errors.Is(err, want) ||
			strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v: %v", call, err)
		}
	}
	if log := s.Log(); !strings.Contains(log, `handler="command panic" error="panic: the handler's secret"`) ||
		!strings.Contains(log, "arena/main.go") {
		t.Error("the log lacks the panic, or its stack")
	}
	var feed []string
	for event, err := range world.Events(t.Context(), client.Cursor{}) {
		must(t, err)
		feed = append(feed, fmt.Sprint(event.Reason, len(event.Changes)))
	}
	if fmt.Sprint(feed) != "[1 pay1 pay1]" {
		t.Errorf("the feed has %v", feed)
	}

	// A new rule applies to later transactions, and leaves the earlier ones as they were.
	hash := s.Local().Hash
	s.Kill()
	s.Env = []string{"ARENA_PRIZE=100"}
	must(t, s.Start())
	if s.Local().Hash != hash {
		t.Error("the new release replays to another state")
	}
	do(t, world, client.Call{Command: "promise", As: "alice", Args: []int{0}})
	awaitGold(t, world, s, 102)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() { _, _ = world.Do(ctx, client.Tx{Ops: []client.Op{client.Call{Command: "hang"}}}) }()
	if err := s.End(0); fmt.Sprint(err) != "exit status 1" ||
		!regexp.MustCompile(`is stuck.*handler="command hang".*arena/main.go`).MatchString(s.Log()) {
		t.Errorf("a handler hung: %v", err)
	}
}

func TestATimerPaysAnAccountThatIsInPostgres(t *testing.T) {
	db := pgtest.Start(t)
	game, err := arena()
	must(t, err)
	s := own(t, game.NewServer(filepath.Join(t.TempDir(), "data"),
		"--postgres", db.URL(), "--archive", t.TempDir(), "--hibernate-after", "50ms"))
	must(t, s.Start())
	world := harness.Connect(s)
	defer world.Close()
	first := do(t, world, client.CreateAccount{Account: "alice"}, client.Join{Account: "alice"},
		client.Leave{Account: "alice"}, client.Call{Command: "promise", As: "alice", Args: []int{1500}})
	awaitSleepers(t, world, 1, 1)
	awaitGold(t, world, s, 1)
	awaitSleepers(t, world, 1, 1)
	again := do(t, world, client.Join{Account: "alice"}, client.Leave{Account: "alice"})
	if again.Results[0].Entity != first.Results[1].Entity {
		t.Errorf("the character was %+v, and is %+v", first.Results[1], again.Results[0])
	}
	awaitSQL(t, db, world)
	db.Expect("SELECT tx_key, reason, actor, to_account, amount FROM worldd.ledger", "NULL|pay|worldd|alice|1")
}

// TestTutorial makes the tutorial's module from its page, tests it, and plays it.
func TestTutorial(t *testing.T) {
	page, err := os.ReadFile("../docs/tutorial.md")
	must(t, err)
	root, err := filepath.Abs("..")
	must(t, err)
	dir := t.TempDir()
	files := map[string]string{}
	for _, block := range regexp.MustCompile("(?s)```(go|toml)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		name := "main.go"
		if block[1] == "toml" {
			name = "world.toml"
		} else if strings.Contains(block[2], `"testing"`) {
			name = "main_test.go"
		}
		files[name] += block[2] + "\n"
	}
	// In place of go mod tidy, which would fetch what only the tests of other modules need.
	sums, err := os.ReadFile("../go.sum")
	must(t, err)
	files["go.sum"] = string(sums)
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	must(t, goCommand(dir, "mod", "init", "prospector"))
	must(t, goCommand(dir, "mod", "edit",
		"-require", "github.com/worlddb/worldd@v0.0.0", "-replace", "github.com/worlddb/worldd="+root))
	must(t, goCommand(dir, append([]string{"test", "-mod=mod"}, buildFlags()...)...))
	game, err := withServer("prospector", dir)
	must(t, err)

	s := own(t, game.NewServer(filepath.Join(dir, "worldd-data")))
	must(t, s.Start())
	for i, tx := range regexp.MustCompile(`worldctl tx '(.*)'`).FindAllStringSubmatch(string(page), -1) {
		if i == 2 {
			s.Kill() // in mid-stride
			must(t, s.Start())
			must(t, harness.Await("alice to arrive", func() bool {
				return slices.ContainsFunc(look(t, s).Entities,
					func(e entity) bool { return e.Account == "alice" && e.Position == space.Metres(120, 0, 50) })
			}))
		}
		_, err := game.Ctl("tx", "--data", s.Dir, tx[1])
		must(t, err)
	}
	if out, err := game.Ctl("account", "alice", "--data", s.Dir); err != nil || !strings.Contains(string(out), "1 ore") {
		t.Fatalf("%s%v", out, err)
	}
}

func TestTheStarterWorldTicksOnlyForAPlayer(t *testing.T) {
	s := newServer(t, "data")
	must(t, s.Start())
	world := harness.Connect(s)
	defer world.Close()
	if out, err := binaries.Ctl("status", "--data", s.Dir); err != nil ||
		!regexp.MustCompile(`(?s)tick 0;.*east: asleep.*west: asleep`).Match(out) {
		t.Fatalf("%s%v", out, err)
	}
	do(t, world, client.CreateAccount{Account: "alice"}, client.Join{Account: "alice"})
	must(t, harness.Await("ticks", func() bool { return look(t, s).Tick > 2 }))
	resp, err := http.Get(s.URL() + "/metrics")
	must(t, err)
	defer resp.Body.Close()
	metrics, err := io.ReadAll(resp.Body)
	must(t, err)
	for _, name := range []string{
		`worldd_tick_seconds_count`, `worldd_players`, `seconds_count{phase="zones"}`, `seconds_count{phase="input"}`,
		`seconds_count{phase="move"}`,
	} {
		if !regexp.MustCompile(regexp.QuoteMeta(name) + ` [1-9]`).Match(metrics) {
			t.Errorf("%s has not moved", name)
		}
	}
}
