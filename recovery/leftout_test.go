package recovery_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/history/restorelist"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/request"
)

// restored is a world that has been taken back to a point.
type restored struct {
	*nodetest.Node
	disk *simdisk.Disk
	left *restorelist.Summary
	// original is the holdings at the end of the old history.
	original string
}

// leaveOut restores to a point at which the accounts a and b exist, and the ops of setUp have run.
func leaveOut(t *testing.T, setUp string, later func(*nodetest.Node)) restored {
	t.Helper()
	d := simdisk.New()
	config := archiving(d)
	config.Starter.Zones = []world.ZoneSpec{{Name: "town", Max: space.Metres(9, 0, 9)}}
	config.Starter.Start = "town"
	n := nodetest.Start(t, config)
	n.Do("accounts", `{"op":"create_account","account":"a"},{"op":"create_account","account":"b"}`)
	if setUp != "" {
		n.Do("set-up", "%s", setUp)
	}
	n.MustBackUp(d, "/backup")
	cut := n.Seq()
	later(n)
	original := nodetest.Holdings(n.Accounts())
	must(t, n.Close())
	report, err := recovery.Recover(at(d), restoreTo(cut))
	must(t, err)
	return restored{startRestored(t, d), d, report.LeftOut, original}
}

func (r restored) expectOriginal(t *testing.T) {
	t.Helper()
	if got := nodetest.Holdings(r.Accounts()); got != r.original {
		t.Fatalf("got\n%.2000s\nwant\n%.2000s", got, r.original)
	}
}

func (r restored) expectWealth(t *testing.T, want string) {
	t.Helper()
	if got := r.Wealth(); got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func expectRefusals(t *testing.T, refusals []string, codes ...string) {
	t.Helper()
	if len(refusals) != len(codes) {
		t.Fatalf("got %q, want %q", refusals, codes)
	}
	for i, code := range codes {
		if !strings.HasPrefix(refusals[i], code) {
			t.Errorf("got %q, want %s", refusals[i], code)
		}
	}
}

// play commits a transaction with no key, as a player's command does.
func play(t *testing.T, n *nodetest.Node, op string, more func(*world.Txn) error) {
	t.Helper()
	parsed, err := new(request.Parser).ParseOp(op)
	must(t, err)
	must(t, n.Run("command", "player/a", func(_ *sim.Sim, tx *world.Txn) error {
		if _, err := tx.RunOp(&parsed); err != nil {
			return err
		}
		return more(tx)
	}))
}

func mustRevert(t *testing.T, n *nodetest.Node, request string, args ...any) {
	t.Helper()
	if !nodetest.Revert(apiOf(n), fmt.Sprintf(request, args...)) {
		t.Fatal("the revert undid nothing")
	}
}

const (
	rareSword  = `{"op":"create_item","to":"a","kind":"sword","attrs":{"rare":true,"curse":1}}`
	plainSword = `{"op":"create_item","to":"a","kind":"sword"}`
	fiveGold   = `{"op":"mint","to":"a","currency":"gold","amount":5}`
)

func TestDestroyingALaterSwordSparesTheRareOne(t *testing.T) {
	r := leaveOut(t, rareSword, func(n *nodetest.Node) {
		n.Do("get", plainSword)
		n.Do("destroy", `{"op":"destroy_item","from":"a","item":2}`)
		n.Do("bless", `{"op":"update_item","from":"a","item":1,"attrs":{"curse":null}}`)
	})
	withoutTheFirstLine := linesOf(t, r.disk, restorelist.LeftOutFile)[1]
	expectRefusals(t, []string{send(t, r.Node, withoutTheFirstLine)}, "not_holder")
	mustSubmit(t, r.Node, r.disk, restorelist.LeftOutFile)
	r.expectWealth(t, `a sword{"rare":true} 1`)
}

func TestLineIsRefusedIfPlayHasChangedWhatItReplaces(t *testing.T) {
	r := leaveOut(t, plainSword+`,{"op":"create_item","to":"a","kind":"potion","quantity":3}`, func(n *nodetest.Node) {
		n.Do("destroy", `{"op":"destroy_item","from":"a","item":1}`)
		n.Do("brew", `{"op":"update_item","from":"a","item":2,"attrs":{"strong":true}}`)
		n.Do("write", `{"op":"put_doc","account":"a","name":"mail","value":[1]}`)
		n.Do("name", `{"op":"claim_name","account":"a","name":"Old"}`)
		n.Do("bag", `{"op":"update_container","holder":"a","capacity":5}`)
		n.Do("delete", `{"op":"delete_account","account":"b"}`)
	})
	r.Do("since", `{"op":"update_item","from":"a","item":1,"attrs":{"edge":9}},`+
		`{"op":"create_item","to":"a","kind":"potion"},
		{"op":"put_doc","account":"a","name":"mail","value":[2]},{"op":"claim_name","account":"a","name":"New"},
		{"op":"update_container","holder":"a","capacity":50},{"op":"create_item","to":"b","kind":"sword"}`)
	before := r.Hash()
	const changed = "version_mismatch"
	expectRefusals(
		t,
		submit(t, r.Node, r.disk, restorelist.LeftOutFile),
		changed,
		changed,
		changed,
		changed,
		changed,
		"not_empty",
	)
	if r.Hash() != before {
		t.Error("a refused line changed the world, or used up its key")
	}
	overwrite := regexp.MustCompile(`,"was":"\w+"`).ReplaceAllString(linesOf(t, r.disk, restorelist.LeftOutFile)[2], "")
	if refusal := send(t, r.Node, overwrite); refusal != "" || !strings.Contains(r.Account("a"), `"value":[1]`) {
		t.Errorf("a line without its was gives %q, and leaves %s", refusal, r.Account("a"))
	}
	mustSubmit(t, r.Node, r.disk, restorelist.DeletionsFile)
	r.expectWealth(t, `a potion 4; a sword{"edge":9} 1`)
}

func TestRefusedReceiptCanBeSubmittedAgainOrSentByItsService(t *testing.T) {
	const order = `{"op":"create_item","to":"a","kind":"sword"}],"once":%q,"meta":[0`
	r := leaveOut(t, "", func(n *nodetest.Node) {
		n.Do("order-1", order, "receipt:1")
		n.Do("order-2", order, "receipt:2")
	})
	r.Do("shrink", `{"op":"update_container","holder":"a","capacity":0}`)
	expectRefusals(t, submit(t, r.Node, r.disk, restorelist.ReceiptsFile), "container_full", "container_full")
	r.Do("grow", `{"op":"update_container","holder":"a"}`)
	r.Do("order-1", order, "receipt:1")
	mustSubmit(t, r.Node, r.disk, restorelist.ReceiptsFile)
	r.expectWealth(t, "a sword 2")
}

func TestRequestThatIsSentAgainGetsItsOriginalAnswer(t *testing.T) {
	const order = `{"op":"create_account","account":"a","if_missing":true},` +
		`{"op":"create_item","to":"a","kind":"sword","quantity":2},` + fiveGold
	var want string
	r := leaveOut(t, "", func(n *nodetest.Node) { want = nodetest.JSON(n.Try("order", order).Answer) })
	mustSubmit(t, r.Node, r.disk, restorelist.LeftOutFile)
	again := r.Try("order", order)
	if again.Err != nil || !again.Replayed || nodetest.JSON(again.Answer) != want {
		t.Errorf("got %s and %v, want %s again", nodetest.JSON(again.Answer), again.Err, want)
	}
	if err := r.Try("order", fiveGold).Err; !errors.Is(err, world.ErrKeyConflict) {
		t.Errorf("another request with its key got %v", err)
	}
	r.expectOriginal(t)
}

func TestRefusedKeyKeepsItsRefusal(t *testing.T) {
	const order = fiveGold + `,{"op":"burn","from":"a","currency":"gold","amount":500}],"once":"order","meta":[0`
	var want string
	r := leaveOut(t, "", func(n *nodetest.Node) {
		want = nodetest.JSON(n.Try("order", order).Answer)
		n.Do("grant", `{"op":"mint","to":"a","currency":"gold","amount":1000}`)
	})
	mustSubmit(t, r.Node, r.disk, restorelist.LeftOutFile, restorelist.LeftOutFile)
	again := r.Try("order", order)
	if again.Err != nil || !again.Replayed || !again.Refused() || nodetest.JSON(again.Answer) != want {
		t.Errorf("got %s and %v, want %s again", nodetest.JSON(again.Answer), again.Err, want)
	}
	r.expectOriginal(t)
	if isUsed(r.Node, "order") {
		t.Error("the refusal has used up its once")
	}
}

func TestRepeatedRevertIsStillARevert(t *testing.T) {
	r := leaveOut(t, fiveGold, func(n *nodetest.Node) {
		mistake := n.Seq()
		n.Do("earned", `{"op":"mint","to":"b","currency":"gold","amount":100}`)
		n.Do("exploit", `{"op":"mint","to":"b","currency":"gold","amount":30},`+
			`{"op":"create_item","to":"b","kind":"sword","quantity":2},{"op":"put_doc","account":"b","name":"d","value":1}`)
		mustRevert(t, n, `"seqs":[%d,%d]`, mistake, n.Seq())
	})
	r.Do("since", `{"op":"create_account","account":"c"}`)
	mustSubmit(t, r.Node, r.disk, restorelist.LeftOutFile)
	r.expectWealth(t, "b gold 100")
	exploit := r.Try("exploit", `{"op":"mint","to":"b","currency":"gold","amount":30},`+
		`{"op":"create_item","to":"b","kind":"sword","quantity":2},{"op":"put_doc","account":"b","name":"d","value":1}`)
	if nodetest.Revert(apiOf(r.Node), fmt.Sprintf(`"seqs":[%d]`, exploit.Seq)) {
		t.Errorf("the exploit was undone twice, which left %s", r.Wealth())
	}
	mustRevert(t, r.Node, `"seqs":[%d]`, r.Try("earned", `{"op":"mint","to":"b","currency":"gold","amount":100}`).Seq)
	r.expectWealth(t, "")
}

func TestItemIsMadeAgainOnlyOnceAndOnlyUnderASkippedID(t *testing.T) {
	r := leaveOut(
		t,
		plainSword+`,{"op":"destroy_item","from":"a","item":1}`,
		func(n *nodetest.Node) { n.Do("get", plainSword) },
	)
	mustSubmit(t, r.Node, r.disk, restorelist.LeftOutFile)
	r.Do("destroy", `{"op":"destroy_item","from":"a","item":2}`)
	r.MustCheckpoint()
	line := strings.Replace(linesOf(t, r.disk, restorelist.LeftOutFile)[0], `"get"`, `"another"`, 1)
	for _, id := range []string{"1", "2", "4611686018427387904"} {
		expectRefusals(
			t,
			[]string{send(t, r.Node, strings.Replace(line, `"item":"2"`, `"item":"`+id+`"`, 1))},
			"already_exists",
		)
	}
}

func TestWorldThatWasGivenItsListsCanBeRestoredAgain(t *testing.T) {
	r := leaveOut(t, rareSword, func(n *nodetest.Node) {
		n.Do("get", `{"op":"create_item","to":"a","kind":"potion","quantity":30}`)
		n.Do("give", `{"op":"move_item","from":"a","to":"b","kind":"potion","quantity":25}`)
	})
	cut := r.Seq()
	r.Do("since", plainSword)
	mustSubmit(t, r.Node, r.disk, restorelist.LeftOutFile)
	r.original = nodetest.Holdings(r.Accounts())
	must(t, r.Close())
	must(t, r.disk.Rename("/new", "/first"))
	_, err := recovery.Recover(recovery.Options{Dir: "/first", FS: r.disk}, recovery.Request{Into: "/new", UntilSeq: &cut})
	must(t, err)
	r.Node = startRestored(t, r.disk)
	mustSubmit(t, r.Node, r.disk, restorelist.LeftOutFile)
	r.expectOriginal(t)
}

func TestReceiptsAreGrantedWithoutTheOtherLines(t *testing.T) {
	r := leaveOut(t, "", func(n *nodetest.Node) {
		n.Do("sign-up", `{"op":"create_account","account":"new"},`+
			`{"op":"create_container","holder":"new/bag","capacity":5},{"op":"create_container","holder":"a/bank"}`)
		n.Do("ruin", `{"op":"mint","to":"a","currency":"gold","amount":900},`+
			`{"op":"create_item","to":"b","kind":"potion"}],"meta":[{"once":true}`)
		n.Do("first", `{"op":"create_item","to":"new/bag","kind":"sword"},`+
			`{"op":"update_item","from":"new/bag","item":"$0","attrs":{"x":1}}],"once":"receipt:1","meta":[1`)
		n.Do("second", `{"op":"mint","to":"a/bank","currency":"gold","amount":7},`+
			`{"op":"create_item","to":"b","kind":"potion","quantity":2}],"once":"receipt:2","meta":[2`)
		n.Do("third", `{"op":"burn","from":"a","currency":"gold","amount":100}],"once":"receipt:3","meta":[3`)
	})
	mustSubmit(t, r.Node, r.disk, restorelist.ReceiptsFile)
	r.expectWealth(t, `a gold 7; b potion 2; new sword{"x":1} 1`)
	if account := r.Account("new"); !strings.Contains(account, `"capacity":"5"`) {
		t.Errorf("the bag has lost its capacity: %s", account)
	}
	if held := fmt.Sprint(r.left.FirstHeld); !strings.Contains(held, "third [receipt:3] it needs earlier lines") ||
		r.left.HeldReceipts != 1 {
		t.Errorf("held: %s", held)
	}
	mustSubmit(t, r.Node, r.disk, restorelist.LeftOutFile)
	r.expectWealth(t, `a gold 807; b potion 3; new sword{"x":1} 1`)
}

func TestOncesOfHandlersAndOfEmptyTransactionsAreReceipts(t *testing.T) {
	r := leaveOut(t, "", func(n *nodetest.Node) {
		play(t, n, fiveGold, func(tx *world.Txn) error {
			must(t, tx.UseOnce("purchase:r1"))
			return tx.UseOnce("bonus:a")
		})
		n.Do("nothing", `{"op":"unfreeze","account":"a"}],"once":"seen:1","meta":[0`)
		n.Try("refused", `{"op":"burn","from":"b","currency":"gold","amount":1}],"once":"unpaid","meta":[0`)
	})
	mustSubmit(t, r.Node, r.disk, restorelist.ReceiptsFile)
	r.expectWealth(t, "a gold 5")
	for once, want := range map[string]bool{"purchase:r1": true, "bonus:a": true, "seen:1": true, "unpaid": false} {
		if isUsed(r.Node, once) != want {
			t.Errorf("%s is used: %v", once, !want)
		}
	}
}

func TestRevertedReceiptGrantsOnlyWhatTheRevertLetStand(t *testing.T) {
	r := leaveOut(t, "", func(n *nodetest.Node) {
		n.Do("prize", `{"op":"mint","to":"b","currency":"gold","amount":7},`+fiveGold+`,`+plainSword+`],`+
			`"once":"prize","meta":[0`)
		mustRevert(t, n, `"account":"a","since":"2001-01-01T00:00:00Z"`)
	})
	mustSubmit(t, r.Node, r.disk, restorelist.ReceiptsFile)
	r.expectOriginal(t)
	lines := linesOf(t, r.disk, restorelist.LeftOutFile)
	r.Do("earned", fiveGold)
	revertAlone := lines[len(lines)-1]
	expectRefusals(t, []string{send(t, r.Node, revertAlone)}, "version_mismatch: it undoes")
	mustSubmit(t, r.Node, r.disk, restorelist.RevertedFile)
	r.expectWealth(t, "a gold 10; a sword 1; b gold 7")
	if !isUsed(r.Node, "prize") {
		t.Error("the prize can be paid again")
	}
}

func TestRevertOfSomethingBeforeThePointIsRepeated(t *testing.T) {
	r := leaveOut(
		t,
		fiveGold+`,{"op":"transfer","from":"a","to":"b","currency":"gold","amount":5}`,
		func(n *nodetest.Node) {
			seq := n.Seq()
			n.Do("stop", `{"op":"freeze","account":"b"}`)
			mustRevert(t, n, `"seqs":[%d],"reason":"mistake"`, seq)
		},
	)
	mustSubmit(t, r.Node, r.disk, restorelist.LeftOutFile)
	r.expectOriginal(t)
	if fmt.Sprint(r.left.Reverts) != "[revert/mistake]" {
		t.Errorf("%+v", r.left)
	}
}

func spawnSomething(tx *world.Txn) error { return tx.Spawn(tx.NextEntity(), "town", &world.Body{}) }

func TestWhatAlsoChangedTheLivingWorldIsHeldWithWhatNeedsIt(t *testing.T) {
	r := leaveOut(t, "", func(n *nodetest.Node) {
		play(t, n, plainSword, spawnSomething)
		n.Do("give", `{"op":"move_item","from":"a","to":"b","item":1}`)
		n.Do("apart", fiveGold)
	})
	mustSubmit(t, r.Node, r.disk, restorelist.LeftOutFile)
	r.expectWealth(t, "a gold 5")
	held := linesOf(t, r.disk, restorelist.HeldFile)
	if len(held) != 2 || !strings.Contains(held[0], "also changed entities") ||
		!strings.Contains(held[1], `"key":"give","held":"a does not hold item 1"`) {
		t.Fatalf("held: %s", held)
	}
	mustSubmit(t, r.Node, r.disk, restorelist.HeldFile)
	r.expectOriginal(t)
}

func TestExploitIsHeldIfItsRevertIs(t *testing.T) {
	r := leaveOut(t, "", func(n *nodetest.Node) {
		n.Do("exploit", `{"op":"mint","to":"a","currency":"gold","amount":9000}`)
		play(t, n, plainSword, spawnSomething)
		mustRevert(t, n, `"account":"a","since":"2001-01-01T00:00:00Z"`)
	})
	mustSubmit(t, r.Node, r.disk, restorelist.LeftOutFile)
	r.expectWealth(t, "")
	if r.left.Held != 3 || r.left.Transactions != 0 {
		t.Errorf("%+v", r.left)
	}
	mustSubmit(t, r.Node, r.disk, restorelist.HeldFile)
	r.expectOriginal(t)
}

func TestFreezesAndDeletionsNeedNoOtherLine(t *testing.T) {
	r := leaveOut(t, fiveGold, func(n *nodetest.Node) {
		n.Do("come", `{"op":"create_account","account":"cheat"},{"op":"create_account","account":"brief"}`)
		n.Do("stop", `{"op":"freeze","account":"a"},{"op":"freeze","account":"b"},{"op":"freeze","account":"cheat"}`)
		n.Do("pardon", `{"op":"unfreeze","account":"b"}`)
		n.Do("forget", `{"op":"delete_account","account":"a"},{"op":"delete_account","account":"brief"}`)
	})
	mustSubmit(t, r.Node, r.disk, restorelist.FreezesFile, restorelist.DeletionsFile)
	r.expectOriginal(t)
	if !r.Try("return", `{"op":"create_account","account":"brief"}`).Refused() {
		t.Error("a deleted account's id is free")
	}
}

func TestDeletionOfAHugeAccountIsRepeated(t *testing.T) {
	r := leaveOut(t, `{"op":"create_item","to":"b","kind":"sword","quantity":30000}`, func(n *nodetest.Node) {
		n.Do("more", `{"op":"create_item","to":"b","kind":"sword","quantity":30000}`)
		n.Do("forget", `{"op":"delete_account","account":"b"}`)
	})
	if refusal := send(t, r.Node, linesOf(t, r.disk, restorelist.LeftOutFile)[0]); refusal != "" {
		t.Fatal(refusal)
	}
	mustSubmit(t, r.Node, r.disk, restorelist.DeletionsFile)
	r.expectOriginal(t)
}

func TestLargeTransactionIsListedOrNamed(t *testing.T) {
	const many = world.MaxEvents - 1000
	chest := "a/" + strings.Repeat("c", 60)
	r := leaveOut(t, fmt.Sprintf(`{"op":"create_container","holder":%q}`, chest), func(n *nodetest.Node) {
		n.Do("many", `{"op":"create_item","to":%q,"kind":"sword","attrs":{"x":1},"quantity":%d}`, chest, many/2)
		n.Do("more", `{"op":"create_item","to":%q,"kind":"sword","attrs":{"x":1},"quantity":%d}`, chest, many/2+12_000)
		n.Do("some", `{"op":"move_item","from":%q,"to":"b","kind":"sword","quantity":12000}`, chest)
		n.Do("too many", `{"op":"destroy_item","from":%q,"kind":"sword","quantity":%d}],`+
			`"once":"purge","meta":[0`, chest, many)
	})
	mustSubmit(t, r.Node, r.disk, restorelist.LeftOutFile)
	r.expectWealth(t, `a sword{"x":1} 49000; b sword{"x":1} 12000`)
	if fmt.Sprint(r.left.Unlisted, r.left.UnlistedOnces) != "[too many] [purge]" || isUsed(r.Node, "purge") {
		t.Errorf("%+v", r.left)
	}
}

func TestTimersAreRepeatedAndNoneFiresTwice(t *testing.T) {
	timer := func(key string, due int64) world.Timer {
		return world.Timer{
			TimerID:   world.TimerID{Account: "a", Name: "wages", Key: key},
			DueMicros: due,
			Type:      1,
			Data:      "\xff",
		}
	}
	d := simdisk.New()
	n := nodetest.Start(t, archiving(d))
	n.Do("a", `{"op":"create_account","account":"a"}`)
	play(t, n, fiveGold, func(tx *world.Txn) error {
		_, err := tx.Declare(`{"name":"wages","of":"timer","version":1,"shape":{"kind":"uint","bits":8}}`)
		return errors.Join(err, tx.SetTimer(timer("monday", 1)), tx.SetTimer(timer("tuesday", 2)))
	})
	n.MustBackUp(d, "/backup")
	cut := n.Seq()
	fire := func(n *nodetest.Node, key string) {
		play(t, n, fiveGold, func(tx *world.Txn) error { return tx.EndTimer(timer(key, 0).TimerID) })
	}
	fire(n, "monday")
	fire(n, "tuesday")
	play(t, n, fiveGold, func(tx *world.Txn) error { return tx.SetTimer(timer("", 3)) })
	must(t, n.Close())
	_, err := recovery.Recover(at(d), restoreTo(cut))
	must(t, err)

	r := restored{Node: startRestored(t, d)}
	fire(r.Node, "monday")
	expectRefusals(t, submit(t, r.Node, d, restorelist.LeftOutFile), "version_mismatch: the timer wages")
	r.expectWealth(t, "a gold 20")
	must(t, r.Committed.View(func(s *replay.State) error {
		if got, _ := s.World.Timer(timer("", 0).TimerID); got != timer("", 3) || s.World.TimerCount() != 1 {
			t.Errorf("%d timers are set, and the new one is %+v", s.World.TimerCount(), got)
		}
		return nil
	}))
}
