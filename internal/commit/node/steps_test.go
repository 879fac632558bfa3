package node_test

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/server/api"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/pgtest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
)

// giftRules have a step that gives each guest a coin, after asking check, and a step that comes after that one.
func giftRules(check func(account string) error) *sim.Rules {
	game := worldd.NewGame("")
	game.OnDeployAccounts("gift", func(tx *worldd.Tx) error {
		if strings.HasPrefix(tx.Account(), "guest") {
			tx.Do(worldd.Mint{To: tx.Account(), Currency: "gold", Amount: 1})
		}
		return check(tx.Account())
	})
	game.OnDeploy("last", func(*worldd.Tx) error { return nil })
	return (*sim.Rules)(game)
}

// makeGuests returns the ids of some accounts, and the ops that create them.
func makeGuests(count int) (guests []string, ops string) {
	for i := range count {
		guests = append(guests, fmt.Sprintf("guest%03d", i))
		ops += fmt.Sprintf(`,{"op":"create_account","account":%q}`, guests[i])
	}
	return guests, ops[1:]
}

func awaitStatus(t *testing.T, n *nodetest.Node, part string) {
	t.Helper()
	server := api.New(n.Node, nodetest.AdminToken, slog.New(slog.DiscardHandler))
	must(t, harness.Await(part, func() bool {
		req := httptest.NewRequest("GET", "/v1/status?stale=true", nil)
		req.Header.Set("Authorization", "Bearer "+nodetest.AdminToken)
		reply := httptest.NewRecorder()
		server.ServeHTTP(reply, req)
		return strings.Contains(reply.Body.String(), part)
	}))
}

func expectOneCoinEach(t *testing.T, n *nodetest.Node, guests []string) {
	t.Helper()
	awaitStatus(t, n, `{"name":"last","state":"done"`)
	accounts := n.Accounts()
	for _, guest := range guests {
		if gold := accounts[guest].Balances["gold"]; gold != 1 {
			t.Errorf("%s has %d gold", guest, gold)
		}
	}
}

func TestAWalkGoesOnAfterAFailover(t *testing.T) {
	t.Parallel()
	g := newGroup(t, "n1", "n2", "n3")
	guests, ops := makeGuests(60)
	g.do("guests", ops)
	var mended atomic.Bool
	g.adjust = func(_ *member, config *node.Config) {
		config.Game = giftRules(func(account string) error {
			if account == "guest030" && !mended.Load() {
				return errors.New("a bug")
			}
			return nil
		})
	}
	for _, m := range g.members {
		must(t, m.Close())
	}
	for _, m := range g.members {
		g.start(m)
	}

	var leader *member
	g.await("the alarm", func() bool {
		leader = g.do("probe", `{"op":"create_account","account":"prober"}`)
		return leader.HasAlarm("step_failing")
	})
	awaitStatus(t, g.other(leader).Node, `"state":"running","visited":"32","total":"62"},{"name":"last","state":"waiting"`)
	must(t, leader.Close())
	mended.Store(true)
	expectOneCoinEach(t, g.other(leader).Node, guests)
	g.start(leader)
	g.agree()
	for _, m := range g.members {
		m.AwaitAlarmState("step_failing", false)
	}
}

func TestAWalkLeavesTheVaultsAccountsAsleep(t *testing.T) {
	t.Parallel()
	config := withPostgres(t, simdisk.New(), pgtest.Start(t).URL())
	n := nodetest.Start(t, config)
	guests, ops := makeGuests(40)
	n.Do("guests", "%s", ops)
	n.MustHibernate(guests...)
	n.AwaitSleepers(40, 40)
	n.MustCheckpoint()
	must(t, n.Close())

	var mended atomic.Bool
	config.Game = giftRules(func(account string) error {
		if account == "guest020" && !mended.Load() {
			return errors.New("a bug")
		}
		return nil
	})
	n = nodetest.Start(t, config)
	n.AwaitAlarmState("step_failing", true)
	mended.Store(true)
	n.AwaitAlarmState("step_failing", false)
	awaitStatus(t, n, `{"name":"gift","state":"done","visited":"40"}`)
	n.AwaitSleepers(40, 40)
	expectOneCoinEach(t, n, guests)
}
