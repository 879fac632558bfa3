package tests

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/internal/testing/harness"
)

// viewsGame builds tests/meadow, whose boards.go has the commands, queries and views that these tests use.
var viewsGame = sync.OnceValues(func() (harness.Binaries, error) { return withServer("views", "", "./meadow") })

func startViewsGame(t *testing.T) (*harness.Server, *client.Client) {
	bin, err := viewsGame()
	must(t, err)
	s := own(t, bin.NewServer(filepath.Join(t.TempDir(), "data")))
	must(t, s.Start())
	service := harness.Connect(s)
	t.Cleanup(service.Close)
	return s, service
}

// viewer is a player whose methods fail the test at an error, or if they hang.
type viewer struct {
	*player.Player
	t   *testing.T
	ctx context.Context
}

func newViewer(t *testing.T, service *client.Client, account string, config player.Config) viewer {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	return viewer{logIn(t, service, client.TicketRequest{Account: account}, config), t, ctx}
}

func (v viewer) call(command string, args any) {
	v.t.Helper()
	must(v.t, v.Call(v.ctx, command, args, nil))
}

func (v viewer) subscribe(view string, args any) *player.Subscription {
	v.t.Helper()
	s, err := v.Subscribe(view, args)
	must(v.t, err)
	return s
}

func (v viewer) expectRank(want int64) {
	v.t.Helper()
	var rank int64
	if err := v.Query(v.ctx, "rank", nil, &rank); err != nil || rank != want {
		v.t.Errorf("the rank of %s is %d, %v; want %d", v.Status().Account, rank, err, want)
	}
}

// awaitRows waits until a view shows what spellRows spells as want.
func (v viewer) awaitRows(s *player.Subscription, want string) player.Rows {
	v.t.Helper()
	rows := s.Rows()
	for rows.Revision == 0 || spellRows(v.t, rows) != want {
		next, err := s.Next(v.ctx)
		if err != nil {
			v.t.Fatalf("the view shows %.300q, and not %.300q: %v", spellRows(v.t, rows), want, err)
		}
		rows = next
	}
	return rows
}

// awaitEnd waits until a subscription has ended, and checks why, and that it shows nothing.
func (v viewer) awaitEnd(s *player.Subscription, want error) {
	v.t.Helper()
	var err error
	for err == nil {
		_, err = s.Next(v.ctx)
	}
	if rows := s.Rows(); !errors.Is(err, want) || !errors.Is(s.Err(), want) || len(rows.List) > 0 || rows.Count != 0 {
		v.t.Fatalf("the view has ended with %v and shows %q, want %v", err, spellRows(v.t, rows), want)
	}
}

// spellRows gives the count and then each row of any of the game's views. It fails the test if a row has a member that
// its view does not show.
func spellRows(t *testing.T, rows player.Rows) string {
	text := fmt.Sprint(rows.Count, ":")
	for _, data := range rows.List {
		var row struct {
			Key, Currency, Amount string
			Value                 struct{ Player, Points, Motto string }
		}
		decoder := json.NewDecoder(strings.NewReader(string(data)))
		decoder.DisallowUnknownFields()
		must(t, decoder.Decode(&row))
		text += " " + row.Key + row.Currency + row.Value.Player + "=" + row.Amount + row.Value.Points + row.Value.Motto
	}
	return text
}

func putScore(account string, points int) client.PutRow {
	value := map[string]any{"season": "live", "player": account, "points": points}
	return client.PutRow{Table: "scores", Key: account, Value: value}
}

func TestAViewFollowsItsRows(t *testing.T) {
	t.Parallel()
	_, service := startViewsGame(t)
	alice := newViewer(t, service, "alice", player.Config{})
	bob := newViewer(t, service, "bob", player.Config{WebSocket: true})
	top := alice.subscribe("top", 2)
	alice.awaitRows(top, "0:")

	alice.call("score", 10)
	bob.call("score", int64(1<<53+1))
	rows := alice.awaitRows(top, "2: bob=9007199254740993 alice=10")
	var scores []struct {
		Value struct {
			Points int64 `json:"points,string"`
		}
	}
	must(t, rows.Decode(&scores))
	if scores[0].Value.Points != 1<<53+1 || rows.Rank != 1 {
		t.Errorf("the rows are %+v, from the rank %d", scores, rows.Rank)
	}
	do(t, service, putScore("carol", 5))
	alice.awaitRows(top, "3: bob=9007199254740993 alice=10")
	do(t, service, client.DeleteRow{Table: "scores", Key: "bob"})
	alice.awaitRows(top, "2: alice=10 carol=5")
	if got := spellRows(t, rows); got != "2: bob=9007199254740993 alice=10" {
		t.Errorf("rows that were handed out have changed to %q", got)
	}

	// This list needs many packets.
	var ops []client.Op
	var list string
	for i := range 200 {
		ops = append(ops, putScore(fmt.Sprint("bot-", i), 1000-i))
		list += fmt.Sprintf(" bot-%d=%d", i, 1000-i)
	}
	do(t, service, ops[:100]...)
	do(t, service, ops[100:]...)
	long := bob.subscribe("top", 200)
	bob.awaitRows(long, "202:"+list)
	bob.call("score", 2000)
	bob.awaitRows(long, "203: bob=2000"+strings.TrimSuffix(list, " bot-199=801"))

	must(t, alice.Close())
	alice.awaitEnd(top, player.ErrLoggedOut)
	if _, err := alice.Subscribe("top", 2); !errors.Is(err, player.ErrLoggedOut) {
		t.Errorf("a subscription after the logout gives %v", err)
	}
	newViewer(t, service, "bob", player.Config{})
	bob.awaitEnd(long, player.ErrReplaced)
}

func TestAnExpelledMemberGetsNothingOfThatCommit(t *testing.T) {
	t.Parallel()
	_, service := startViewsGame(t)
	alice := newViewer(t, service, "alice", player.Config{})
	bob := newViewer(t, service, "bob", player.Config{})
	bob.awaitEnd(bob.subscribe("bank", nil), client.ErrRefused)

	alice.call("enrol", "owls")
	bob.call("enrol", "owls")
	alice.call("donate", 5)
	alicesBank := alice.subscribe("bank", nil)
	bank := bob.subscribe("bank", nil)
	roster := bob.subscribe("roster", nil)
	before := map[*player.Subscription]player.Rows{
		bank:   bob.awaitRows(bank, "1: gold=5"),
		roster: bob.awaitRows(roster, "2: alice= bob="),
	}

	do(t, service,
		client.Mint{To: "owls", Currency: "gold", Amount: 100},
		client.UpdateRow{Table: "members", Key: "alice", Set: map[string]string{"motto": "good riddance"}},
		client.DeleteRow{Table: "members", Key: "bob"},
	)
	alice.awaitRows(alicesBank, "1: gold=105")
	for s, last := range before {
		bob.awaitEnd(s, client.ErrRefused)
		// The revision counts each list that has come, also one that nobody has read, and then the end.
		if lists := s.Rows().Revision - last.Revision - 1; lists != 0 {
			t.Errorf("%d more lists came before the end", lists)
		}
		if refusal, _ := errors.AsType[*client.Error](s.Err()); refusal.GameCode != "not_member" {
			t.Errorf("the refusal is %+v", refusal)
		}
	}

	bob.call("enrol", "owls")
	bob.awaitRows(bob.subscribe("roster", nil), "2: alice=good riddance bob=")
}

func TestBadQueriesAndSubscriptionsAreRefusedByName(t *testing.T) {
	t.Parallel()
	_, service := startViewsGame(t)
	alice := newViewer(t, service, "alice", player.Config{})
	var live []*player.Subscription
	for i := range 32 {
		live = append(live, alice.subscribe("top", i+1))
	}
	alice.awaitEnd(alice.subscribe("top", 1), player.ErrTooManyViews)
	live[0].Close()
	alice.awaitEnd(live[0], player.ErrUnsubscribed)
	alice.awaitEnd(alice.subscribe("top", "not a number"), client.ErrInvalidRequest)
	alice.awaitEnd(alice.subscribe("rank", nil), player.ErrUnknownView)
	live[0] = alice.subscribe("top", 1)

	_, tooLarge := alice.Subscribe("top", strings.Repeat("x", 1023))
	for _, c := range []struct{ got, want error }{
		{tooLarge, client.ErrTooLarge},
		{alice.Query(alice.ctx, "rank", strings.Repeat("x", 8191), nil), client.ErrTooLarge},
		{alice.Query(alice.ctx, "rank", strings.Repeat("x", 8190), nil), client.ErrInvalidRequest},
		{alice.Query(alice.ctx, "score", 1, nil), player.ErrUnknownQuery},
		{alice.Query(alice.ctx, "rank", nil, nil), client.ErrRefused},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("got %.200v, want %v", c.got, c.want)
		}
	}

	alice.call("score", 7)
	for _, s := range live {
		alice.awaitRows(s, "1: alice=7")
	}
}

func TestViewsAndQueriesResumeAfterAReconnection(t *testing.T) {
	t.Parallel()
	s, service := startViewsGame(t)
	var isCutOff atomic.Bool
	dial := func(_ context.Context, address string) (net.Conn, error) {
		if isCutOff.Load() {
			return nil, errors.New("the network is down")
		}
		return net.Dial("udp", address)
	}
	alice := newViewer(t, service, "alice", player.Config{DialUDP: dial})
	alice.call("score", 10)
	alice.call("enrol", "owls")
	top := alice.subscribe("top", 5)
	roster := alice.subscribe("roster", nil)
	alice.awaitRows(top, "1: alice=10")
	alice.awaitRows(roster, "1: alice=")

	isCutOff.Store(true)
	s.Kill()
	must(t, harness.Await("the connection to be lost", func() bool { return !alice.Status().Connected }))
	var queries sync.WaitGroup
	for range 20 {
		queries.Go(func() { alice.expectRank(2) })
	}
	defer queries.Wait()
	cancelled, cancel := context.WithCancel(alice.ctx)
	time.AfterFunc(time.Millisecond, cancel)
	if err := alice.Query(cancelled, "rank", nil, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("a query that was cancelled gives %v", err)
	}
	late := alice.subscribe("top", 1)
	must(t, s.Start())
	do(t, service, putScore("bob", 20), client.DeleteRow{Table: "members", Key: "alice"})
	if got := spellRows(t, top.Rows()); got != "1: alice=10" {
		t.Errorf("with no connection, the view shows %q", got)
	}

	isCutOff.Store(false)
	alice.awaitRows(top, "2: bob=20 alice=10")
	alice.awaitRows(late, "2: bob=20")
	alice.awaitEnd(roster, client.ErrRefused)
}

func TestViewsAndQueriesOutlastTheLeader(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a game, and runs a cluster")
	}
	bin, err := viewsGame()
	must(t, err)
	c := newCluster(t, bin, "a", "b", "c")
	must(t, c.Start())
	service := harness.Connect(c.Servers()...)
	defer service.Close()

	// Each node has a player, who may go to any other node once that one has died.
	var viewers []viewer
	var tops []*player.Subscription
	for _, n := range c.Nodes {
		var hasJoined atomic.Bool
		dial := func(_ context.Context, address string) (net.Conn, error) {
			if !hasJoined.Load() {
				address = n.Address
			}
			return net.Dial("udp", address)
		}
		v := newViewer(t, service, n.Name, player.Config{DialUDP: dial})
		hasJoined.Store(true)
		viewers = append(viewers, v)
		tops = append(tops, v.subscribe("top", 3))
	}

	// Each player in turn goes from last to first. A query that missed the command before it would give another rank.
	points := 0
	play := func() {
		for range 4 {
			for _, v := range viewers {
				points++
				v.call("score", points)
				v.expectRank(1)
			}
		}
		for i, v := range viewers {
			v.awaitRows(tops[i], fmt.Sprintf("3: c=%d b=%d a=%d", points, points-1, points-2))
		}
	}
	play()
	leader := c.leader()
	leader.Kill()
	play()
	for i, n := range c.Nodes {
		if n == leader && viewers[i].Status().Reconnects == 0 {
			t.Errorf("the player of %s, which has died, has %+v", n.Name, viewers[i].Status())
		}
	}
}
