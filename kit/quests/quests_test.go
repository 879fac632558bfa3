package quests

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

func TestAQuestCountsLaterDeedsAndPaysOnce(t *testing.T) {
	r := newRig(t)
	r.Expect(r.listed(), "[chores:offered wolves:offered]")
	kittest.Call(r, r.amy, r.Accept, king, "locked")
	kittest.Call(r, r.amy, r.Accept, Ref{Quest: strings.Repeat("/", 900)}, "no_quest")
	kittest.Call(r, r.amy, r.Claim, Ref{Quest: "/"}, "not_under_way")
	r.did("kill", "wolf", 1)
	kittest.Call(r, r.amy, r.Accept, wolves, "")
	kittest.Call(r, r.amy, r.Accept, wolves, "under_way")
	r.did("kill", "boar", 1)
	r.did("kill", "dire_wolf", 2)
	r.Expect(r.shown(), "[{wolves [2 0] false}]")
	r.did("kill", "wolf", math.MaxInt64)
	kittest.Call(r, r.amy, r.Claim, wolves, "incomplete")
	r.did("craft", "cap", 1)
	r.did("craft", "cap", 1)
	r.Expect(worlddtest.Heard(r.amy, r.Completed), "[{wolves Wolves}]")
	r.Expect([]any{r.shown(), r.listed()}, "[[{wolves [3 1] true}] [chores:offered wolves:complete]]")

	r.Crash()
	r.Expect(kittest.Call(r, r.amy, r.Claim, wolves, "").Mailed, false)
	r.Crash()
	r.Skip(9 * day)
	kittest.Call(r, r.amy, r.Claim, wolves, "not_under_way")
	kittest.Call(r, r.amy, r.Accept, wolves, "finished")
	r.ExpectGoods("amy", "crown:1 gold:100")
	r.Expect([]any{r.shown(), r.listed()}, "[[] [chores:offered king:offered]]")

	kittest.Call(r, r.amy, r.Accept, king, "")
	kittest.Call(r, r.amy, r.Accept, chores, "")
	r.did("sell", "ore", 1)
	kittest.Call(r, r.amy, r.Claim, chores, "")
	r.Expect(r.shown(), "[{king [1] true}]")
}

func TestAbandoningLosesTheProgressAndCannotBeRepeatedForEver(t *testing.T) {
	r := newRig(t)
	r.completeWolves()
	for range acceptBurst/acceptCost - 1 {
		kittest.Call(r, r.amy, r.Abandon, wolves, "")
		kittest.Call(r, r.amy, r.Accept, wolves, "")
	}
	r.Expect(r.shown(), "[{wolves [0 0] false}]")
	kittest.Call(r, r.amy, r.Abandon, wolves, "")
	kittest.Call(r, r.amy, r.Abandon, wolves, "not_under_way")
	kittest.Call(r, r.amy, r.Accept, wolves, "too_fast")
}

func TestTheDeadClaimNothing(t *testing.T) {
	r := newRig(t)
	r.completeWolves()
	r.Do(func(tx *worldd.Tx) { r.isDead.Set(tx, r.amy.Entity, true) })
	kittest.Call(r, r.amy, r.Accept, chores, "dead")
	kittest.Call(r, r.amy, r.Claim, wolves, "dead")
	kittest.Call(r, r.amy, r.ClaimDaily, none, "dead")
	kittest.Call(r, r.amy, r.Abandon, wolves, "")
}

func TestWhatDoesNotFitIsMailedUntilTheMailboxIsFull(t *testing.T) {
	r := newRig(t, "[game.daily]", "[game.mail]\ncapacity = 1\n[game.daily]")
	r.Apply(worldd.Mint{To: "amy", Currency: "gold", Amount: 960})
	r.Apply(worldd.CreateItem{To: "amy", Kind: "ore"})
	r.Apply(worldd.UpdateContainer{Holder: "amy", Capacity: new(int64(1))})
	r.completeWolves()
	r.Expect(kittest.Call(r, r.amy, r.Claim, wolves, "").Mailed, true)
	r.ExpectGoods("amy", "gold:1000 ore:1")
	r.ExpectGoods("amy/mail.1", "crown:1 gold:60")

	kittest.Call(r, r.amy, r.ClaimDaily, none, "mailbox_full")
	r.Apply(worldd.Burn{From: "amy", Currency: "gold", Amount: 1})
	r.Expect(kittest.Call(r, r.amy, r.ClaimDaily, none, "").Mailed, false)
}

func TestAQuestUnderWayKeepsItsTerms(t *testing.T) {
	for name, changes := range map[string][]string{
		"changed": {"count = 3", "count = 30", `"kill"`, `"tame"`, "gold = 100", "gold = 1"},
		"removed": {story, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			kittest.Call(r, r.amy, r.Accept, wolves, "")
			r.deploy(changes...)
			r.did("kill", "wolf", 3)
			r.did("craft", "", 1)
			r.Expect(r.listed(), "[chores:offered wolves:complete]")
			kittest.Call(r, r.amy, r.Claim, wolves, "")
			r.ExpectGoods("amy", "crown:1 gold:100")
		})
	}
}

func TestADailyQuestComesOnceForEachDay(t *testing.T) {
	r := newRig(t)
	kittest.Call(r, r.amy, r.Accept, chores, "")
	r.Skip(day)
	for _, code := range []string{"", "done_today"} { // yesterday's, and today's
		r.did("sell", "", 1)
		kittest.Call(r, r.amy, r.Claim, chores, "")
		kittest.Call(r, r.amy, r.Accept, chores, code)
	}
	r.Skip(12*time.Hour - time.Second)
	kittest.Call(r, r.amy, r.Accept, chores, "done_today")
	r.Expect(r.listed(), "[chores:done_today wolves:offered]")
	r.Skip(time.Second)
	kittest.Call(r, r.amy, r.Accept, chores, "")
	r.ExpectGoods("amy", "gold:10")
}

func TestCharactersShareOneLog(t *testing.T) {
	r := newRig(t)
	r.completeWolves()
	r.amy.Leave()
	second, err := r.TryJoin("amy", "second", 0)
	r.Expect(err, nil)
	r.amy = second
	r.Expect(r.shown(), "[{wolves [3 1] true}]")
	kittest.Call(r, r.amy, r.Claim, wolves, "")
	r.amy.Leave()
	r.amy = r.Join("amy")
	r.Expect(r.shown(), "[]")
	kittest.Call(r, r.amy, r.Accept, wolves, "finished")
}

func TestDeedsOfAnAbsentPlayerWaitInAFewRows(t *testing.T) {
	r := newRig(t)
	rows := func() (count int64) {
		r.Do(func(tx *worldd.Tx) { count = r.saved.Count(tx) })
		return count
	}
	kittest.Call(r, r.amy, r.Accept, chores, "")
	kittest.Call(r, r.amy, r.Abandon, chores, "")
	kittest.Call(r, r.amy, r.Accept, wolves, "")
	r.amy.Leave()
	r.Hibernate("amy")
	r.did("kill", "wolf", 1)
	r.did("kill", "wolf", math.MaxInt64)
	r.did("craft", "", 1)
	r.did("sell", "", 1)
	r.did("dance", "", 1)
	r.Expect([]any{rows(), r.listed()}, "[3 [chores:offered wolves:complete]]")

	_, err := worlddtest.CallAs(r.World, "amy", r.Accept, chores)
	r.Expect([]any{err, rows(), r.listed()}, "[<nil> 0 [chores:under_way wolves:complete]]")
	for i := range maxSavedDeeds + 2 {
		r.did("sell", fmt.Sprint(i), 1)
	}
	r.Expect(rows(), 1)
	r.amy = r.Join("amy")
	r.Expect([]any{rows(), r.shown()}, "[0 [{chores [1] true} {wolves [3 1] true}]]")

	r.amy.Leave()
	r.did("sell", "", 1)
	r.Apply(worldd.DeleteAccount{Account: "amy"})
	r.did("sell", "", 1)
	r.Expect(rows(), 0)
}

func TestManyLargeQuestsFitTheLogAndThePages(t *testing.T) {
	var many strings.Builder
	objectives := strings.Repeat(`{deed = "kill"},`, maxObjectives)
	for i := range 30 {
		fmt.Fprintf(&many, "q%063d = {text = %q, objectives = [%s]}\n", i, strings.Repeat("x", 3500), objectives)
	}
	r := newRig(t, story, many.String())
	for i := range maxUnderWay {
		kittest.Call(r, r.amy, r.Accept, Ref{Quest: fmt.Sprintf("q%063d", i)}, "")
	}
	kittest.Call(r, r.amy, r.Accept, chores, "log_full")
	r.did("kill", "", 1)
	r.Expect(len(worlddtest.Heard(r.amy, r.Completed)), maxUnderWay)
	seen := 0
	for query := (Query{}); seen == 0 || query.After != ""; {
		page, err := worlddtest.Ask(r.amy, r.List, query)
		r.Expect([]any{err, len(page.Quests) > 0}, "[<nil> true]")
		seen += len(page.Quests)
		query.After = page.Next
	}
	r.Expect(seen, 31)
}

func TestBadSettingsStopTheStart(t *testing.T) {
	for _, c := range [][3]string{
		{"chores =", `"a/b" =`, "a quest's name is"},
		{`[{deed = "sell"}]`, "[]", "chores: a quest has 1 to 8 objectives"},
		{`deed = "sell"`, "count = 2", "each objective needs a deed"},
		{`deed = "sell"`, `deed = "sel"`, `chores: there is no deed "sel"`},
		{`what = ["chores"]`, `what = ["chore"]`, `king: the manifest has no "chore"`},
		{"count = 3", "count = -3", "an objective's count is"},
		{`["wolves"]`, `["bears"]`, `king: it comes after "bears", which is no quest`},
		{`title = "Wolves"`, `after = ["king"]`, "king: it comes after wolves, which nobody can reach"},
		{"crown = 1", "hat = 1", `wolves: [items] has no "hat"`},
		{"{items = {ore = 3}}", "{}", "[game.daily]: the reward of day 3 needs money or items"},
		{"gold = 2", "gems = 2", `the reward of day 2: [currencies] has no "gems"`},
	} {
		r := &rig{}
		r.declare(c[0], c[1])
		if got := kittest.StartError(t, r.game); !strings.Contains(got, c[2]) {
			t.Errorf("%s gave %q", c[1], got)
		}
	}
}
