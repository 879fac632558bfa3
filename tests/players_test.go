package tests

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/coder/websocket"
	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/internal/ctl/bots"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/pgtest"
	"github.com/worlddb/worldd/space"
)

func logIn(t *testing.T, c *client.Client, req client.TicketRequest, config player.Config) *player.Player {
	t.Helper()
	do(t, c, client.CreateAccount{Account: req.Account, IfMissing: true})
	var err error
	config.Ticket, err = c.Ticket(t.Context(), req)
	must(t, err)
	p, err := player.Connect(t.Context(), config)
	must(t, err)
	t.Cleanup(p.Abandon)
	return p
}

// awaitMotion has one player start to move in a direction, and waits until another player sees the motion.
func awaitMotion(t *testing.T, mover, watcher *player.Player, x int) {
	t.Helper()
	mover.Steer(space.Vec{X: space.Length(x) * 50}, space.Vec{})
	must(t, harness.Await("one player to see another move", func() bool {
		seen, _ := watcher.Entity(mover.Self().ID)
		return seen.Velocity == space.Vec{X: space.Length(x) * 300}
	}))
}

func TestPlayersMeetOverEachTransport(t *testing.T) {
	t.Parallel()
	s := newServer(t, "data")
	_, port, _ := net.SplitHostPort(s.Address)
	must(t, s.Start("--udp", ":"+port))
	c := harness.Connect(s)
	defer c.Close()
	dial := func(host string) func(context.Context, string) (net.Conn, error) {
		return func(_ context.Context, address string) (net.Conn, error) {
			if address != s.Address {
				t.Errorf("the ticket names %s", address)
			}
			return net.Dial("udp", net.JoinHostPort(host, port))
		}
	}
	v6Host := "::1"
	if l, err := net.ListenPacket("udp6", "[::1]:0"); err != nil || l.Close() != nil {
		v6Host = "127.0.0.1"
		t.Run("IPv6", func(t *testing.T) { t.Skipf("this machine has no IPv6 loopback: %v", err) })
		fmt.Fprintln(os.Stderr, "IPv6 is not tested, since this machine has no such loopback")
	}
	blocked := func(context.Context, string) (net.Conn, error) { return nil, errors.New("a firewall") }
	var players []*player.Player
	for name, config := range map[string]player.Config{
		"v4":       {DialUDP: dial("127.0.0.1")},
		"v6":       {DialUDP: dial(v6Host)},
		"ws":       {WebSocket: true},
		"fallback": {DialUDP: blocked},
	} {
		p := logIn(t, c, client.TicketRequest{Account: name}, config)
		players = append(players, p)
		if strings.HasPrefix(p.Status().Node, "ws://") != (name == "ws" || name == "fallback") {
			t.Errorf("%s is connected to %s", name, p.Status().Node)
		}
	}
	for round, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, 0} {
		for i, p := range players {
			awaitMotion(t, p, players[(i+1)%len(players)], 1-round)
		}
		if signal != 0 {
			if err := s.End(signal); (err == nil) != (signal == syscall.SIGTERM) {
				t.Errorf("after %v: %v", signal, err)
			}
			must(t, s.Start("--udp", ":"+port))
		}
	}
	for _, p := range players {
		must(t, p.Close())
		if !errors.Is(p.Err(), player.ErrLoggedOut) {
			t.Error(p.Err())
		}
	}
	if status, err := c.Status(t.Context()); err != nil || status.Players != 0 {
		t.Errorf("%+v, %v", status, err)
	}
}

func TestAWebSocketThatIsNoPlayerIsClosed(t *testing.T) {
	t.Parallel()
	s := newServer(t, "data")
	must(t, s.Start())
	var all sync.WaitGroup
	for name, packets := range map[string][][]byte{
		"silent":    nil,
		"oversized": {make([]byte, 5000)},
		"noise":     make([][]byte, 200),
	} {
		all.Go(func() {
			url := "ws://" + s.Address + "/connect"
			ws, _, err := websocket.Dial(t.Context(), url, nil) //nolint:bodyclose // the library has closed it
			if err != nil {
				t.Error(err)
				return
			}
			for _, packet := range packets {
				_ = ws.Write(t.Context(), websocket.MessageBinary, packet)
			}
			if _, packet, err := ws.Read(t.Context()); err == nil {
				t.Errorf("%s is sent %x", name, packet)
			}
		})
	}
	all.Wait()
	resp, err := http.Get(s.URL() + "/metrics")
	must(t, err)
	defer resp.Body.Close()
	if text, _ := io.ReadAll(resp.Body); !strings.Contains(string(text), `{cause="oversized"} 1`) ||
		!strings.Contains(string(text), `{cause="truncated"} 100`) {
		t.Error("the packets were not counted")
	}
}

// expectPlayersToStay reads entity events until ctx ends. It wants count players to enter, and none to leave.
func expectPlayersToStay(ctx context.Context, t *testing.T, p *player.Player, count int) {
	entered := 0
	for ctx.Err() == nil && p.Err() == nil {
		select {
		case <-p.EntityEventsReady():
		case <-ctx.Done():
		}
		for _, event := range p.AppendEntityEvents(nil) {
			if event.Entity.IsPlayer && event.Kind == player.EntityEntered {
				entered++
			}
			if event.Entity.IsPlayer && event.Kind == player.EntityLeft {
				t.Errorf("%s has seen player %d leave", p.Status().Account, event.Entity.ID)
			}
		}
	}
	if entered != count {
		t.Errorf("%s has seen %d players enter, want %d", p.Status().Account, entered, count)
	}
}

func TestPlayersOutlastTheLeader(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a game, and runs a cluster")
	}
	bin, err := arena()
	must(t, err)
	c, err := bin.NewCluster(filepath.Join(t.TempDir(), "cluster"), "a", "b", "c")
	must(t, err)
	for _, n := range c.Nodes {
		own(t, n.Server)
	}
	must(t, c.Start())
	service := harness.Connect(c.Servers()...)
	defer service.Close()
	on := func(n *harness.Node, account string) *player.Player {
		var pinned atomic.Bool
		pinned.Store(true)
		defer pinned.Store(false)
		dial := func(_ context.Context, address string) (net.Conn, error) {
			if pinned.Load() {
				address = n.Address
			}
			return net.Dial("udp", address)
		}
		return logIn(t, service, client.TicketRequest{Account: account}, player.Config{DialUDP: dial})
	}
	players := map[*harness.Node]*player.Player{}
	var earned [3]atomic.Int64
	var callers sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	defer callers.Wait()
	defer stop()
	for i, n := range c.Nodes {
		p := on(n, n.Name)
		players[n] = p
		callers.Go(func() { expectPlayersToStay(ctx, t, p, len(c.Nodes)) })
		callers.Go(func() {
			for ctx.Err() == nil {
				var balance int64
				if err := p.Call(t.Context(), "earn", nil, &balance); err != nil || balance != earned[i].Add(1) {
					t.Errorf("command %d of %s gave %d, %v", earned[i].Load(), n.Name, balance, err)
					return
				}
			}
		})
	}
	progress := func() {
		for i := range earned {
			goal := earned[i].Load() + 3
			must(t, harness.Await("more answers", func() bool { return earned[i].Load() >= goal || t.Failed() }))
		}
	}
	progress()
	leader, err := c.Leader()
	must(t, err)
	leader.Kill()
	progress()
	for n, p := range players {
		if s := p.Status(); (s.Reconnects > 0) != (n == leader) {
			t.Errorf("the player of %s has %+v, and the leader was %s", n.Name, s, leader.Name)
		}
	}
	must(t, c.Start())
	// A node that freezes closes no socket, so its players have to notice the silence.
	leader, err = c.Leader()
	must(t, err)
	must(t, leader.Process.Process.Signal(syscall.SIGSTOP))
	progress()
	must(t, leader.Process.Process.Signal(syscall.SIGCONT))
	progress()
	stop()
	callers.Wait()
	for i, n := range c.Nodes {
		account, err := service.Account(t.Context(), n.Name)
		held, _ := players[n].Containers()
		must(t, err)
		if account.Balances["gold"] != earned[i].Load() || held[""].Balances["gold"] != earned[i].Load() {
			t.Errorf("%d commands earned %v, and the client has %v", earned[i].Load(), account.Balances, held)
		}
		must(t, players[n].Close())
	}
	must(t, c.AwaitAgreement())
}

func TestBotsPlayAnyWorld(t *testing.T) {
	t.Parallel()
	s := newServer(t, "data")
	manifest := filepath.Join(t.TempDir(), "world.toml")
	// This world is far from the origin, and has a gap between its zones.
	const isles = "name='isles'\nstart='a'\ntick_rate=30\n[zones.a]\nmin=[-9000,70]\nmax=[-8980,95]\n" +
		"[zones.b]\nmin=[-8900,0]\nmax=[-8880,20]\nassets=4"
	must(t, os.WriteFile(manifest, []byte(isles), 0o600))
	must(t, s.Start("--world", manifest))
	for _, flags := range []string{
		"--scenario field", "--scenario wander --loss 0.1", "--scenario crowd --websocket", "--scenario idle",
	} {
		out, err := binaries.Ctl(
			append(strings.Fields("bots "+flags), "--data", s.Dir, "--count", "12", "--duration", "1500ms", "--json")...)
		must(t, err)
		var report bots.Report
		must(t, json.Unmarshal(out, &report))
		if report.Bots != 12 || report.InSight < 4 || report.Looks == 0 || len(report.Ended) > 0 {
			t.Errorf("%s: %s", flags, out)
		}
	}
	for flags, cause := range map[string]string{
		"--scenario dance": "there are crowd, field, game, idle, wander",
		"--scenario game":  "like the stock one",
		"--count 0":        "count",
		"--loss 2":         "loss",
		"--prefix a/":      "prefix",
	} {
		out, err := binaries.Ctl(append(strings.Fields("bots "+flags), "--data", s.Dir)...)
		if err == nil || !strings.Contains(string(out), cause) {
			t.Errorf("%s: %s", flags, out)
		}
	}
}

func TestSessionsReachSQL(t *testing.T) {
	t.Parallel()
	db := pgtest.Start(t)
	s := newServer(t, "data", "--postgres", db.URL(), "--world", harness.FlatWorldManifest())
	must(t, s.Start())
	c := harness.Connect(s)
	defer c.Close()
	at := func(x, z int) *space.Vec { return new(space.Metres(x, 0, z)) }
	logIn(t, c, client.TicketRequest{Account: "alice", Position: at(1, 2)}, player.Config{})
	logIn(t, c, client.TicketRequest{Account: "alice"}, player.Config{})
	must(t, logIn(t, c, client.TicketRequest{Account: "bob", Position: at(700, 4)}, player.Config{}).Close())
	logIn(t, c, client.TicketRequest{Account: "alice", Character: `=1+'"`}, player.Config{})
	logIn(t, c, client.TicketRequest{Account: "carol"}, player.Config{})
	do(t, c, client.DeleteAccount{Account: "carol"})
	check := func() {
		t.Helper()
		awaitSQL(t, db, c)
		db.Expect(
			`SELECT account, character, ended_at IS NULL FROM worldd.sessions ORDER BY seq`,
			"alice|main|f",
			"alice|main|f",
			"bob|main|f",
			`alice|=1+'"|t`,
			"carol||f",
		)
		db.Expect(
			`SELECT account, character, online, zone, x, y, z FROM worldd.characters
			WHERE seen_at > now() - interval '1 hour' ORDER BY 1, 2`,
			`alice|=1+'"|t|west|250000|0|250000`,
			"alice|main|f|west|1000|0|2000",
			"bob|main|f|east|700000|0|4000",
		)
		db.Expect(`SELECT sum(accounts) >= 3, sum(logins) FROM worldd.daily_active`, "t|5")
	}
	check()
	_, err := binaries.Ctl("sink", "rebuild", "--data", s.Dir)
	must(t, err)
	check()
	db.SQL(
		`UPDATE worldd.sessions SET started_at = '2030-01-01 23:00Z', ended_at = '2030-01-03 01:00Z' WHERE account = 'bob';
		UPDATE worldd.sessions SET started_at = '2030-01-02 10:00Z', ended_at = '2030-01-02 10:30Z' WHERE account <> 'bob'`,
	)
	db.Expect(
		`SELECT day::text, accounts, logins, extract(epoch FROM played)::int / 3600 FROM worldd.daily_active ORDER BY 1`,
		"2030-01-01|1|1|1",
		"2030-01-02|3|4|26",
		"2030-01-03|1|0|1",
	)
}
