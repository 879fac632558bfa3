package tests

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/testing/harness"
)

const scoresTable = `
[tables.scores]
fields = {season = "text", player = "text", points = "int"}
indexes = {top = ["season", "-points"]}
unique = {entry = ["season", "player"]}
`

// tablesManifest writes a manifest with some tables, and returns its path.
func tablesManifest(t *testing.T, version int, tables string) string {
	path := filepath.Join(t.TempDir(), "world.toml")
	text := fmt.Sprintf("name = \"league\"\nversion = %d\n[currencies.gold]\n%s", version, tables)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// leagueScore is a row of the table scores. Its key is its player.
type leagueScore struct {
	Season string `json:"season"`
	Player string `json:"player"`
	Points int64  `json:"points,string"`
}

// league writes to the table scores, and remembers what the server has acknowledged.
type league struct {
	t       *testing.T
	rng     *rand.Rand
	points  map[string]int64 // by player
	version int64            // the last that a write gave
}

func newLeague(t *testing.T) *league {
	return &league{t: t, rng: rand.New(rand.NewPCG(1, 2)), points: map[string]int64{}}
}

func connectTo(t *testing.T, servers ...*harness.Server) *client.Client {
	c := harness.Connect(servers...)
	t.Cleanup(c.Close)
	return c
}

// play commits a number of random row ops, a hundred in each transaction.
func (l *league) play(c *client.Client, ops int) {
	l.t.Helper()
	for range ops / 100 {
		var tx client.Tx
		for range 100 {
			tx.Ops = append(tx.Ops, l.nextOp())
		}
		receipt, err := c.Do(l.t.Context(), tx)
		must(l.t, err)
		for _, result := range receipt.Results {
			if result.Version != 0 && result.Version <= l.version {
				l.t.Fatalf("the version %d came after %d", result.Version, l.version)
			}
			l.version = max(l.version, result.Version)
		}
	}
}

func (l *league) nextOp() client.Op {
	player := fmt.Sprint("p", l.rng.IntN(4000))
	amount := l.rng.Int64N(200) - 100
	_, exists := l.points[player]
	switch {
	case !exists:
		l.points[player] = amount
		return client.PutRow{Table: "scores", Key: player, Value: leagueScore{"s1", player, amount}, IfVersion: new(int64)}
	case l.rng.IntN(4) == 0:
		delete(l.points, player)
		return client.DeleteRow{Table: "scores", Key: player}
	default:
		l.points[player] += amount
		return client.UpdateRow{Table: "scores", Key: player, Add: map[string]int64{"points": amount}}
	}
}

// best returns the acknowledged scores, the highest first.
func (l *league) best() (scores []leagueScore) {
	for player, points := range l.points {
		scores = append(scores, leagueScore{"s1", player, points})
	}
	slices.SortFunc(scores, func(a, b leagueScore) int {
		return cmp.Or(cmp.Compare(b.Points, a.Points), strings.Compare(a.Player, b.Player))
	})
	return scores
}

var topOfSeason = client.Query{Table: "scores", Index: "top", Equal: []any{"s1"}}

// check compares the rows and ranks of a query by descending points with what has been acknowledged.
func (l *league) check(c *client.Client, query client.Query) {
	l.t.Helper()
	want := l.best()
	var count int64
	for row, err := range c.Rows(l.t.Context(), query) {
		must(l.t, err)
		var got leagueScore
		must(l.t, json.Unmarshal(row.Value, &got))
		if count == int64(len(want)) || got != want[count] || row.Key != got.Player || row.Rank != count+1 {
			l.t.Fatalf("after %d rows of %d came %s at rank %d, with %+v", count, len(want), row.Key, row.Rank, got)
		}
		count++
	}
	if count != int64(len(want)) {
		l.t.Fatalf("got %d rows, want %d", count, len(want))
	}
}

// checkUnique tries to enter the best player again, under another key.
func (l *league) checkUnique(c *client.Client) {
	l.t.Helper()
	twin := client.PutRow{Table: "scores", Key: "twin", Value: l.best()[0]}
	if _, err := c.Do(l.t.Context(), client.Tx{Ops: []client.Op{twin}}); !errors.Is(err, client.ErrNotUnique) {
		l.t.Fatalf("a second entry gave %v", err)
	}
}

// ctlOn runs worldctl on a server's directory. The command must succeed.
func ctlOn(t *testing.T, s *harness.Server, args ...string) string {
	t.Helper()
	out, err := binaries.Ctl(append(args, "--data", s.Dir)...)
	must(t, err)
	return string(out)
}

func TestRowsSurviveAKillARecoveryAndARestore(t *testing.T) {
	t.Parallel()
	s := newServer(t, "data", "--world", tablesManifest(t, 1, scoresTable))
	must(t, s.Start())
	c := connectTo(t, s)
	l := newLeague(t)
	l.play(c, 1000)
	ctlOn(t, s, "checkpoint")
	l.play(c, 1000)
	s.Kill()
	must(t, s.Start())
	l.check(c, topOfSeason)

	l.play(c, 500)
	s.Kill()
	ctlOn(t, s, "recover", "--from", "checkpoint")
	mentions(t, ctlOn(t, s, "verify"), "No damage found")
	must(t, s.Start())
	l.check(c, topOfSeason)

	l.play(c, 500)
	backup := filepath.Join(t.TempDir(), "league.backup")
	ctlOn(t, s, "backup", "--to", backup)
	restored := newServer(t, "restored") // the backup has the table's definition, so this needs no manifest
	_, err := binaries.Ctl("recover", "--from", "backup", "--backup", backup, "--into", restored.Dir)
	must(t, err)
	must(t, restored.Start())
	c = connectTo(t, restored)
	l.check(c, topOfSeason)
	l.checkUnique(c)
	l.play(c, 500)
	l.check(c, topOfSeason)
}

func TestFollowersAnswerQueriesAndRowsSurviveAFailover(t *testing.T) {
	t.Parallel()
	nodes := newCluster(t, binaries, "a", "b", "c")
	nodes.SetPeers("--world", tablesManifest(t, 1, scoresTable))
	must(t, nodes.Start())
	all := connectTo(t, nodes.Servers()...)
	l := newLeague(t)
	leader := nodes.leader()
	followers := nodes.followers()

	// A follower's query sees each write that was answered before it began.
	for _, follower := range followers {
		reader := connectTo(t, follower.Server)
		for range 5 {
			l.play(all, 100)
			l.check(reader, topOfSeason)
		}
	}

	leader.Kill()
	l.play(all, 500)
	l.checkUnique(all)
	for _, survivor := range followers {
		l.check(connectTo(t, survivor.Server), topOfSeason)
	}
	must(t, leader.Start())
	l.check(connectTo(t, leader.Server), topOfSeason)
	must(t, nodes.AwaitAgreement())
}

func TestRestartAddsAFieldAndAnIndexToALiveTable(t *testing.T) {
	t.Parallel()
	s := newServer(t, "data")
	must(t, s.Start("--world", tablesManifest(t, 1, scoresTable)))
	c := connectTo(t, s)
	l := newLeague(t)
	l.play(c, 5000) // more rows than one step of a fill takes
	must(t, s.End(syscall.SIGTERM))

	must(t, s.Start("--world", tablesManifest(t, 2, `
[tables.scores]
fields = {banned = "bool", season = "text", player = "text", points = "int"}
indexes = {top = ["season", "-points"], fair = ["banned", "-points"]}
unique = {entry = ["season", "player"]}
`)))
	// Writes go on while the index is filled, and a query gets all of its rows or a refusal.
	fair := client.Query{Table: "scores", Index: "fair", Equal: []any{false}}
	must(t, harness.Await("the new index", func() bool {
		l.play(c, 100)
		_, err := c.Query(t.Context(), fair)
		return !errors.Is(err, client.ErrIndexNotReady)
	}))
	l.check(c, fair)
	l.check(c, topOfSeason)

	best := l.best()[0].Player
	ban := client.UpdateRow{Table: "scores", Key: best, Set: map[string]bool{"banned": true}}
	_, err := c.Do(t.Context(), client.Tx{Ops: []client.Op{ban}})
	must(t, err)
	s.Kill()
	mentions(t, ctlOn(t, s, "verify"), "No damage found")
	must(t, s.Start())
	l.check(c, topOfSeason)
	delete(l.points, best)
	l.check(c, fair)
	row, err := c.Row(t.Context(), "scores", best)
	must(t, err)
	mentions(t, string(row.Value), `"banned":true`)
}

func TestUniqueIndexOverDuplicatesRefusesToStart(t *testing.T) {
	t.Parallel()
	withoutUnique, _, _ := strings.Cut(scoresTable, "unique")
	s := newServer(t, "data")
	must(t, s.Start("--world", tablesManifest(t, 1, withoutUnique)))
	c := connectTo(t, s)
	l := newLeague(t)
	l.play(c, 100)
	best := l.best()[0]
	_, err := c.Do(t.Context(), client.Tx{Ops: []client.Op{client.PutRow{Table: "scores", Key: "twin", Value: best}}})
	must(t, err)
	must(t, s.End(syscall.SIGTERM))

	withUnique := tablesManifest(t, 2, scoresTable)
	why := fmt.Sprintf(`the rows %q and "twin" have the same season and player`, best.Player)
	refusedStart(t, &harness.Node{Server: s}, why, "--world", withUnique)

	// The remedy that the error names works.
	must(t, s.Start())
	_, err = c.Do(t.Context(), client.Tx{Ops: []client.Op{client.DeleteRow{Table: "scores", Key: "twin"}}})
	must(t, err)
	must(t, s.End(syscall.SIGTERM))
	must(t, s.Start("--world", withUnique))
	l.checkUnique(c)
	l.check(c, topOfSeason)
}
