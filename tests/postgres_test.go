package tests

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/pgtest"
	"github.com/worlddb/worldd/internal/testing/torture"
)

func awaitSQL(t *testing.T, db pgtest.DB, c *client.Client) {
	t.Helper()
	status, err := c.Status(t.Context())
	must(t, err)
	must(t, harness.Await("the sink", func() bool {
		reached, _ := db.Query(fmt.Sprint("SELECT seq >= ", status.Seq, " FROM worldd.sink"))
		return reached == "t"
	}))
}

func awaitSleepers(t *testing.T, c *client.Client, all, inPostgres int64) {
	t.Helper()
	must(t, harness.Await("the sleepers", func() bool {
		status, err := c.Status(t.Context())
		return err == nil && status.Accounts.Hibernated == all && status.Accounts.InPostgres == inPostgres
	}))
}

func allAccounts(t *testing.T, c *client.Client) map[string]client.Account {
	accounts := map[string]client.Account{}
	for id, err := range c.Accounts(t.Context(), "") {
		must(t, err)
		accounts[id], err = c.Account(t.Context(), id)
		must(t, err)
	}
	return accounts
}

// hibernateAll keeps hibernating the traders while they trade, until the function that it returns is called.
func hibernateAll(t *testing.T, servers []*harness.Server) (stop func()) {
	done := make(chan bool)
	ended := make(chan bool)
	args := []string{"hibernate"}
	for i := range traders {
		args = append(args, trader(i))
	}
	go func() {
		defer close(ended)
		for i := 0; ; i++ {
			select {
			case <-done:
				return
			case <-t.Context().Done():
				return
			default:
				_, _ = binaries.Ctl(append(args, "--server", servers[i%len(servers)].URL())...) // that node may be down
			}
		}
	}()
	return func() {
		close(done)
		<-ended
	}
}

// copyOfFlatWorld returns the path of a manifest for the flat world, which the test may change.
func copyOfFlatWorld(t *testing.T) string {
	flat, err := os.ReadFile(harness.FlatWorldManifest())
	must(t, err)
	path := filepath.Join(t.TempDir(), "world.toml")
	must(t, os.WriteFile(path, flat, 0o600))
	return path
}

// withTable adds the declaration of a table to a manifest, and returns the manifest's path.
func withTable(t *testing.T, path, table string) string {
	manifest, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, append(manifest, table...), 0o600))
	return path
}

func TestSQLEqualsTheServerAfterKillsAndFailover(t *testing.T) {
	for _, seed := range torture.Seeds(1, 10) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			db := pgtest.Start(t)
			rng := rand.New(rand.NewPCG(seed, 4))
			c, m := startCluster(t, "--postgres", db.URL(), "--archive", t.TempDir(), "--hibernate-after", "50ms",
				"--checkpoint-events", "500", "--world", withTable(t, copyOfFlatWorld(t), bidsTable))
			m.isShared = true
			a := openAuction(t, m.client)
			const accounts = traders + bidders + 1
			for round, fault := range []func(){
				func() { c.leader().Kill() },
				func() {
					db.Crash()
					must(t, db.Start())
				},
				func() { c.leader().Kill() },
				c.Kill,
				func() {
					db.Crash()
					c.leader().Kill()
					must(t, db.Start())
				},
				func() { // the old leader wakes with a chunk in hand
					leader := c.leader()
					must(t, leader.Process.Process.Signal(syscall.SIGSTOP))
					m.awaitTrades(100)
					must(t, leader.Process.Process.Signal(syscall.SIGCONT))
				},
			} {
				// Each fault meets a sink at work, and traders who have come back from Postgres.
				awaitSleepers(t, m.client, accounts, accounts)
				const reached = "SELECT seq FROM worldd.sink"
				before := db.SQL(reached)
				stopTrading := m.trade(seed<<8 + uint64(round))
				stopBidding := a.bid()
				stopHibernating := hibernateAll(t, c.Servers())
				must(t, harness.Await("the sink", func() bool { return db.SQL(reached) != before }))
				m.awaitTrades(1 + rng.Int64N(500))
				fault()
				must(t, c.Start())
				m.awaitTrades(50)
				stopHibernating()
				stopTrading()
				stopBidding()
			}
			minted := a.audit(db)
			awaitSleepers(t, m.client, accounts, accounts)
			status := m.audit()
			if status.Supply["gold"] != traders*startGold+minted {
				t.Errorf("the supply is %v, and the bidders have minted %d", status.Supply, minted)
			}
			awaitSQL(t, db, m.client)

			trades := 0
			for _, told := range m.told {
				if told.Err == nil {
					trades++
				}
			}
			db.ExpectState(allAccounts(t, m.client))
			db.Expect(
				`SELECT (SELECT count(*) FROM worldd.ledger WHERE reason = ''), (SELECT count(*) FROM worldd.item_history),
				(SELECT count(*) FROM worldd.gaps), (SELECT count(*) > 2 * 8 FROM worldd_vault.blobs)`,
				fmt.Sprintf("%d|%[1]d|0|t", trades+traders),
			)
			must(t, c.AwaitAgreement())
			for _, n := range c.Nodes {
				must(t, n.End(syscall.SIGTERM))
				if hash := offlineHash(t, "verify", "--data", n.Dir, "--postgres", db.URL()); hash != status.Hash ||
					strings.Contains(n.Log(), pgtest.Password) {
					t.Errorf("node %s has the hash %s, or logged the password", n.Name, hash)
				}
			}
		})
	}
}

func TestSleepersReachANewNodeWithoutPostgres(t *testing.T) {
	c, m := startCluster(t, "--hibernate-after", "50ms", "--checkpoint-keep", "1", "--history-size", "1")
	awaitSleepers(t, m.client, traders, 0)
	old := c.leader()
	_, err := binaries.Ctl("checkpoint", "--server", old.URL())
	must(t, err)
	for _, n := range c.Nodes {
		if n != old {
			n.Kill()
			must(t, n.Start("--rebuild"))
			break
		}
	}
	c.awaitVoters(3)
	old.Kill()
	stop := m.trade(0)
	m.awaitTrades(100)
	stop()
	must(t, c.Start())
	awaitSleepers(t, m.client, traders, 0)
	m.auditBalances()
	must(t, c.AwaitAgreement())
}

// workedWorld has the requests that build the world of the SQL page.
var workedWorld = []string{
	`{"reason":"signup","ops":[{"op":"create_account","account":"alice"},
		{"op":"create_account","account":"bob"},
		{"op":"create_account","account":"shop","system":true},
		{"op":"claim_name","account":"alice","name":"Alice"}]}`,
	`{"reason":"quest","ops":[{"op":"mint","to":"alice","currency":"gold","amount":100},
		{"op":"mint","to":"bob","currency":"gold","amount":50}]}`,
	`{"reason":"purchase","ops":[{"op":"create_container","holder":"alice/bank"},
		{"op":"mint","to":"alice/bank","currency":"gold","amount":500}]}`,
	`{"reason":"repair","ops":[{"op":"burn","from":"alice","currency":"gold","amount":30}]}`,
	`{"reason":"shop","ops":[{"op":"transfer","from":"alice","to":"shop","currency":"gold","amount":40},
		{"op":"create_item","to":"alice","kind":"potion","quantity":5}]}`,
	`{"reason":"gift","ops":[{"op":"move_item","from":"alice","to":"bob","item":1,"quantity":2}]}`,
	`{"reason":"drink","ops":[{"op":"destroy_item","from":"alice","item":1,"quantity":1}]}`,
	`{"ops":[{"op":"put_doc","account":"alice","name":"arena","value":{"rating":1840,"wins":12}},
		{"op":"put_doc","account":"bob","name":"arena","value":{"rating":1990}},
		{"op":"put_doc","account":"shop","name":"arena","value":["rating"]}]}`,
	`{"reason":"match","ops":[
		{"op":"put_row","table":"scores","key":"s1/alice","owner":"alice","value":{"season":"s1","points":40}},
		{"op":"put_row","table":"scores","key":"s1/bob","owner":"bob","value":{"season":"s1","points":55}},
		{"op":"put_row","table":"scores","key":"s0/bob","owner":"bob","value":{"season":"s0","points":99}}]}`,
	`{"reason":"bonus","ops":[{"op":"update_row","table":"scores","key":"s1/alice","add":{"points":25}}]}`,
	`{"reason":"auction","ops":[
		{"op":"hold","hold":"bid-17","from":"alice/bank","currency":"gold","amount":200,"expires_in":3600},
		{"op":"hold","hold":"lot-18","from":"bob","item":2,"expires_in":86400}]}`,
}

// TestWorkedQueries runs each query of the SQL page in psql, and compares the results that the page shows.
func TestWorkedQueries(t *testing.T) {
	db := pgtest.Start(t)
	page, err := os.ReadFile("../docs/sql.md")
	must(t, err)
	table := regexp.MustCompile("(?s)```toml\n(.*?)```").FindSubmatch(page)[1]
	s := newServer(t, "data", "--postgres", db.URL(), "--world", withTable(t, copyOfFlatWorld(t), string(table)))
	must(t, s.Start())
	for i, request := range workedWorld {
		line := strings.ReplaceAll(request, "\n", "")
		_, err := binaries.Ctl("tx", "--data", s.Dir, fmt.Sprintf(`{"key":"k%d",%s`, i, line[1:]))
		must(t, err)
	}
	out, err := binaries.Ctl("hibernate", "bob", "--json", "--data", s.Dir)
	must(t, err)
	if !json.Valid(out) {
		t.Fatalf("%s", out)
	}
	c := harness.Connect(s)
	defer c.Close()
	must(t, logIn(t, c, client.TicketRequest{Account: "alice"}, player.Config{}).Close())
	awaitSQL(t, db, c)
	queries := regexp.MustCompile("(?s)```sql\n(.*?)```\n(?:```\n(.*?)```)?").FindAllStringSubmatch(string(page), -1)
	for _, query := range queries {
		got, err := db.Run(query[1], "psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-P", "footer=off")
		must(t, err)
		if want := strings.Fields(query[2]); len(want) > 0 && fmt.Sprint(strings.Fields(got)) != fmt.Sprint(want) ||
			len(want) == 0 && strings.Count(got, "\n") < 2 {
			t.Errorf("%s gave\n%s", query[1], got)
		}
	}
	if len(queries) < 6 {
		t.Fatalf("found %d queries", len(queries))
	}
}
