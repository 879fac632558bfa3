package tests

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/internal/ctl/bots"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/torture"
	"github.com/worlddb/worldd/world"
)

// quickRealm writes the stock game with mobs that are soon dead and soon back, so that a short run has much loot.
func quickRealm(t *testing.T) string {
	dir := t.TempDir()
	_, err := binaries.Ctl("init", dir)
	must(t, err)
	text, err := os.ReadFile(filepath.Join(dir, "mobs.toml"))
	must(t, err)
	quick := strings.NewReplacer("health = 32", "health = 9", "respawn = 30", "respawn = 4").Replace(string(text))
	must(t, os.WriteFile(filepath.Join(dir, "mobs.toml"), []byte(quick), 0o600))
	return filepath.Join(dir, "world.toml")
}

// books is a ledger that is kept from the change feed alone.
type books struct {
	transactions map[string]int              // by reason
	made         map[string]map[string]int64 // by reason and asset, less what was destroyed
	held         map[string]map[string]int64 // by account and asset
}

func readBooks(t *testing.T, c *client.Client) books {
	b := books{map[string]int{}, map[string]map[string]int64{}, map[string]map[string]int64{}}
	add := func(table map[string]map[string]int64, holder, asset string, n int64) {
		row, _, _ := strings.Cut(holder, "/")
		if table[row] == nil {
			table[row] = map[string]int64{}
		}
		table[row][asset] += n
		if table[row][asset] == 0 {
			delete(table[row], asset)
		}
	}
	for event, err := range c.Events(t.Context(), client.Cursor{}) {
		must(t, err)
		b.transactions[event.Reason]++
		for _, change := range event.Changes {
			asset := change.Currency + change.Kind
			n := change.Amount + change.Quantity
			if n != 0 && change.From != "" {
				add(b.held, change.From, asset, -n)
				add(b.made, event.Reason, asset, -n)
			}
			if n != 0 && change.To != "" {
				add(b.held, change.To, asset, n)
				add(b.made, event.Reason, asset, n)
			}
		}
	}
	return b
}

func holdings(account client.Account) map[string]int64 {
	sum := map[string]int64{}
	for _, c := range append(slices.Collect(maps.Values(account.Containers)), account.Container) {
		for currency, amount := range c.Balances {
			sum[currency] += amount
		}
		for _, item := range c.Items {
			sum[item.Kind] += item.Quantity
		}
	}
	return sum
}

func TestBotsPlayTheGameThroughLeaderKills(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs a cluster")
	}
	count := 12
	kills := 2
	if torture.On() {
		count = 120
		kills = 20
	}
	c, err := binaries.NewCluster(filepath.Join(t.TempDir(), "cluster"), "a", "b", "c")
	must(t, err)
	c.SetPeers("--world", quickRealm(t))
	for _, n := range c.Nodes {
		own(t, n.Server)
	}
	must(t, c.Start())
	service := harness.Connect(c.Servers()...)
	defer service.Close()
	fleet, err := bots.New(service, get[world.Catalog](t, c.Nodes[0].Server, "/v1/catalog"),
		bots.Config{Scenario: "game", Count: count, Prefix: "bot-", Seed: 1})
	must(t, err)
	defer fleet.Close()
	must(t, fleet.Grow(t.Context(), count))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	reports := make(chan bots.Report, 1)
	go func() { reports <- fleet.Play(ctx) }()

	// Each leader sees all of the game.
	for round := range kills + 1 {
		before := fleet.Outcomes()
		for _, command := range []string{
			"combat.use", "mobs.loot", "mail.send", "mail.claim", "auction.sell", "auction.bid", "trade.accept",
			"market.buy", "quests.list", "boards.around",
		} {
			if err := harness.Await(command, func() bool {
				d := fleet.Outcomes()
				return d.Done[command] > before.Done[command] && d.Trades > before.Trades
			}); err != nil {
				t.Fatalf("%v: %+v", err, fleet.Outcomes())
			}
		}
		if round < kills {
			leader, err := c.Leader()
			must(t, err)
			leader.Kill()
			must(t, c.Start())
		}
	}
	stop()
	report := <-reports
	fleet.Close()
	t.Logf("%d bots, %d kills, %d reconnections in %.0f s: %+v", count, kills, report.Reconnects, report.Seconds,
		*report.Outcomes)
	for refusal := range report.Outcomes.Refused {
		if strings.Contains(refusal, "internal") || strings.Contains(refusal, "unknown") {
			t.Errorf("a bot got %s", refusal)
		}
	}
	if len(report.Ended) > 0 {
		t.Errorf("sessions have ended: %v", report.Ended)
	}
	auditGame(t, service, *report.Outcomes)
	must(t, c.AwaitAgreement())
	for _, n := range c.Nodes {
		must(t, n.End(syscall.SIGTERM))
		_, err := binaries.Ctl("verify", "--data", n.Dir)
		must(t, err)
		if strings.Contains(n.Log(), "panic") {
			t.Errorf("a handler has panicked on %s", n.Name)
		}
	}
}

// auditGame checks what the bots were told against the feed, and the feed against the accounts.
func auditGame(t *testing.T, service *client.Client, told bots.Outcomes) {
	b := readBooks(t, service)
	want := map[string]int{"trade.accept": told.Trades}
	const commands = "mobs.loot mail.send mail.claim auction.sell auction.bid shop.buy shop.sell craft.make " +
		"gacha.pull gear.equip combat.drink"
	for _, command := range strings.Fields(commands) {
		want[command] = told.Done[command]
	}
	for command, n := range want {
		if b.transactions[command] != n {
			t.Errorf("%s was answered %d times, and has happened %d times", command, n, b.transactions[command])
		}
	}
	if !maps.Equal(b.made["mobs.loot"], told.Looted) {
		t.Errorf("the bots have looted %v, and the feed has %v", told.Looted, b.made["mobs.loot"])
	}
	for _, command := range []string{"trade.accept", "mail.claim", "auction.sell", "gear.equip", "guilds.deposit"} {
		if len(b.made[command]) > 0 {
			t.Errorf("%s has made or lost %v", command, b.made[command])
		}
	}
	for id, held := range b.held {
		account, err := service.Account(t.Context(), id)
		must(t, err)
		if !maps.Equal(holdings(account), held) {
			t.Errorf("%s has %v, and by the feed %v", id, holdings(account), held)
		}
	}
	// Every stack that the auction house holds is a listing, and all its money is bids on listings.
	house, err := service.Account(t.Context(), "kit.auction")
	must(t, err)
	for name, escrow := range house.Containers {
		if len(escrow.Items) != 1 {
			t.Errorf("the house's %s has %+v", name, escrow)
		}
	}
}

func TestAGuestLogsInThroughAnyNode(t *testing.T) {
	c, _ := startCluster(t)
	for i, n := range c.Nodes {
		var accounts []string
		for _, at := range []*harness.Node{n, c.Nodes[(i+1)%len(c.Nodes)]} {
			resp, err := http.Post(at.URL()+"/play/guest", "application/json",
				strings.NewReader(fmt.Sprintf(`{"secret": "%032d"}`, i)))
			must(t, err)
			var reply struct{ Ticket string }
			must(t, cmp.Or(json.NewDecoder(resp.Body).Decode(&reply), resp.Body.Close()))
			p, err := player.Connect(t.Context(), player.Config{Ticket: reply.Ticket})
			must(t, err)
			held, _ := p.Containers()
			accounts = append(accounts, p.Status().Account)
			if held[""].Balances["gold"] != 25 || accounts[0] != p.Status().Account {
				t.Errorf("%v has %v", accounts, held)
			}
			must(t, p.Close())
		}
	}
}
