package recovery_test

import (
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/commit/ticker"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/history/restorelist"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/world"
)

// shop runs a game whose clock moves only when the test says so.
type shop struct {
	disk *simdisk.Disk
	now  time.Time
}

func shopRules() *sim.Rules {
	game := worldd.NewGame("")
	pay := func(tx *worldd.Tx, amount int64) {
		tx.Do(worldd.Mint{To: tx.Account(), Currency: "gold", Amount: amount})
	}
	worldd.NewCommand(game, "buy", func(tx *worldd.Tx, receipt string) (none struct{}, _ error) {
		tx.Once("purchase:" + receipt)
		pay(tx, 500)
		return none, nil
	})
	payDay := worldd.NewTimer(game, "pay_day", func(tx *worldd.Tx, amount int64) error {
		pay(tx, amount)
		return nil
	})
	worldd.NewCommand(game, "hire", func(tx *worldd.Tx, amount int64) (none struct{}, _ error) {
		payDay.Set(tx, "", time.Hour, amount)
		return none, nil
	})
	return (*sim.Rules)(game)
}

func (s *shop) serve(t *testing.T, dir string) *nodetest.Node {
	config := archiving(s.disk)
	config.Dir = dir
	config.Game = shopRules()
	config.Stepper = &ticker.Stepper{
		Now:     func() time.Time { return s.now },
		OnFault: func(f *sim.Fault) { t.Error(f.Cause) },
	}
	return nodetest.Start(t, config)
}

func fireTimers(t *testing.T, n *nodetest.Node) {
	t.Helper()
	_, err := n.Epoch().RunHousekeeping()
	must(t, err)
}

func TestPurchaseInACommandPaysOnceAfterARestore(t *testing.T) {
	const buy = `{"op":"call","command":"buy","as":"a","args":"r1"}`
	s := &shop{disk: simdisk.New(), now: time.Now()}
	n := s.serve(t, nodetest.Dir)
	n.Do("a", `{"op":"create_account","account":"a"}`)
	n.MustBackUp(s.disk, "/backup")
	cut := n.Seq()
	n.Do("first", buy)
	must(t, n.Close())
	_, err := recovery.Recover(at(s.disk), restoreTo(cut))
	must(t, err)

	r := restored{Node: s.serve(t, "/new")}
	mustSubmit(t, r.Node, s.disk, restorelist.ReceiptsFile)
	if answer := nodetest.JSON(r.Try("second", buy).Answer); !strings.Contains(answer, "already_done") {
		t.Errorf("the purchase, sent again under a new key, gives %s", answer)
	}
	if !r.Do("first", buy).Replayed {
		t.Error("the purchase, sent again under its key, ran again")
	}
	r.expectWealth(t, "a gold 500")
}

func TestHeldTimersWaitForTheList(t *testing.T) {
	const hire = `{"op":"call","command":"hire","as":%q,"args":%d}`
	s := &shop{disk: simdisk.New(), now: time.Now()}
	n := s.serve(t, nodetest.Dir)
	n.Do("accounts", `{"op":"create_account","account":"a"},{"op":"create_account","account":"b"}`)
	n.Do("hire a", hire, "a", 10)
	n.MustBackUp(s.disk, "/backup")
	req := restoreTo(n.Seq())
	n.Do("raise", hire, "a", 20)
	s.now = s.now.Add(2 * time.Hour)
	fireTimers(t, n)
	n.Do("hire b", hire, "b", 7)
	must(t, n.Close())
	s.now = s.now.Add(2 * time.Hour)
	req.HoldTimers = true
	report, err := recovery.Recover(at(s.disk), req)
	must(t, err)
	if !report.TimersHeld || report.LeftOut.WithTimers != 3 {
		t.Errorf("%+v and %+v", report, report.LeftOut)
	}

	r := restored{Node: s.serve(t, "/new")}
	fireTimers(t, r.Node)
	mustSubmit(t, r.Node, s.disk, restorelist.LeftOutFile)
	fireTimers(t, r.Node)
	r.expectWealth(t, "a gold 20")
	if reply := nodetest.Post(apiOf(r.Node), "/v1/commands/enable", `{"name":"`+world.AllTimers+`"}`); reply.Code != 200 {
		t.Fatal(reply.Body)
	}
	fireTimers(t, r.Node)
	r.expectWealth(t, "a gold 20; b gold 7")
}

func TestEverythingGivesAGameWithLootItsOriginalHoldings(t *testing.T) {
	var loot int64
	r := leaveOut(t, "", func(n *nodetest.Node) {
		play(t, n, `{"op":"create_account","account":"new"}`, spawnSomething)
		play(t, n, plainSword, func(tx *world.Txn) error {
			loot = tx.NextEntity()
			return spawnSomething(tx)
		})
		n.Do("letter", `{"op":"put_doc","account":"b","name":"mail","value":[1]}`)
		n.Do("gift", `{"op":"move_item","from":"a","to":"new","item":1},`+
			`{"op":"put_doc","account":"b","name":"mail","value":[1,2]}`)
		n.Do("prize", fiveGold+`,{"op":"mint","to":"b","currency":"gold","amount":7}],"once":"prize","meta":[0`)
		mustRevert(t, n, `"account":"b","since":"2001-01-01T00:00:00Z"`)
		play(t, n, fiveGold, func(tx *world.Txn) error { return tx.Despawn(loot) })
		n.Do("spend", `{"op":"transfer","from":"a","to":"new","currency":"gold","amount":5}`)
	})
	if r.left.WithSceneChanges != 3 || r.left.NotInEverything != 0 || r.left.Held == 0 {
		t.Errorf("%+v", r.left)
	}
	mustSubmit(t, r.Node, r.disk, restorelist.EverythingFile)
	r.expectOriginal(t)
	mustSubmit(
		t,
		r.Node,
		r.disk,
		restorelist.EverythingFile,
		restorelist.LeftOutFile,
		restorelist.ReceiptsFile,
		restorelist.HeldFile,
	)
	r.expectOriginal(t)
}

func TestEverythingIsWrittenOnlyIfEntitiesChanged(t *testing.T) {
	r := leaveOut(t, "", func(n *nodetest.Node) { n.Do("pay", fiveGold) })
	if lines := linesOf(t, r.disk, restorelist.EverythingFile); len(lines) > 0 || r.left.Everything != 0 {
		t.Errorf("%q and %+v", lines, r.left)
	}
}
