package quests

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/worlddtest"
)

func TestAQuestCountsLaterDeedsAndPaysOnce(t *testing.T) {
	r := newRig(t)
	r.expect(r.listed(), "[chores:offered wolves:offered]")
	call(r, r.Accept, king, "locked")
	call(r, r.Accept, Ref{Quest: strings.Repeat("/", 900)}, "no_quest")
	call(r, r.Claim, Ref{Quest: "/"}, "not_under_way")
	r.did("kill", "wolf", 1)
	call(r, r.Accept, wolves, "")
	call(r, r.Accept, wolves, "under_way")
	r.did("kill", "boar", 1)
	r.did("kill", "dire_wolf", 2)
	r.expect(r.shown(), "[{wolves [2 0] false}]")
	r.did("kill", "wolf", math.MaxInt64)
	call(r, r.Claim, wolves, "incomplete")
	r.did("craft", "cap", 1)
	r.did("craft", "cap", 1)
	r.expect(worlddtest.Heard(r.amy, r.Completed), "[{wolves Wolves}]")
	r.expect([]any{r.shown(), r.listed()}, "[[{wolves [3 1] true}] [chores:offered wolves:complete]]")

	r.Crash()
	r.expect(call(r, r.Claim, wolves, "").Mailed, false)
	r.Crash()
	r.Skip(9 * day)
	call(r, r.Claim, wolves, "not_under_way")
	call(r, r.Accept, wolves, "finished")
	r.has("amy", "crown:1 gold:100")
	r.expect([]any{r.shown(), r.listed()}, "[[] [chores:offered king:offered]]")

	call(r, r.Accept, king, "")
	call(r, r.Accept, chores, "")
	r.did("sell", "ore", 1)
	call(r, r.Claim, chores, "")
	r.expect(r.shown(), "[{king [1] true}]")
}

func TestAbandoningLosesTheProgressAndCannotBeRepeatedForEver(t *testing.T) {
	r := newRig(t)
	r.completeWolves()
	for range acceptBurst/acceptCost - 1 {
		call(r, r.Abandon, wolves, "")
		call(r, r.Accept, wolves, "")
	}
	r.expect(r.shown(), "[{wolves [0 0] false}]")
	call(r, r.Abandon, wolves, "")
	call(r, r.Abandon, wolves, "not_under_way")
	call(r, r.Accept, wolves, "too_fast")
}

func TestTheDeadClaimNothing(t *testing.T) {
	r := newRig(t)
	r.completeWolves()
	r.Do(func(tx *worldd.Tx) { r.isDead.Set(tx, r.amy.Entity, true) })
	call(r, r.Accept, chores, "dead")
	call(r, r.Claim, wolves, "dead")
	call(r, r.ClaimDaily, none, "dead")
	call(r, r.Abandon, wolves, "")
}

func TestWhatDoesNotFitIsMailedUntilTheMailboxIsFull(t *testing.T) {
	r := newRig(t, "[game.daily]", "[game.mail]\ncapacity = 1\n[game.daily]")
	r.do(worldd.Mint{To: "amy", Currency: "gold", Amount: 960})
	r.do(worldd.CreateItem{To: "amy", Kind: "ore"})
	r.do(worldd.UpdateContainer{Holder: "amy", Capacity: new(int64(1))})
	r.completeWolves()
	r.expect(call(r, r.Claim, wolves, "").Mailed, true)
	r.has("amy", "gold:1000 ore:1")
	r.has("amy/mail.1", "crown:1 gold:60")

	call(r, r.ClaimDaily, none, "mailbox_full")
	r.do(worldd.Burn{From: "amy", Currency: "gold", Amount: 1})
	r.expect(call(r, r.ClaimDaily, none, "").Mailed, false)
}

func TestAQuestUnderWayKeepsItsTerms(t *testing.T) {
	for name, changes := range map[string][]string{
		"changed": {"count = 3", "count = 30", `"kill"`, `"tame"`, "gold = 100", "gold = 1"},
		"removed": {story, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			call(r, r.Accept, wolves, "")
			r.deploy(changes...)
			r.did("kill", "wolf", 3)
			r.did("craft", "", 1)
			r.expect(r.listed(), "[chores:offered wolves:complete]")
			call(r, r.Claim, wolves, "")
			r.has("amy", "crown:1 gold:100")
		})
	}
}

func TestADailyQuestComesOnceForEachDay(t *testing.T) {
	r := newRig(t)
	call(r, r.Accept, chores, "")
	r.Skip(day)
	for _, code := range []string{"", "done_today"} { // yesterday's, and today's
		r.did("sell", "", 1)
		call(r, r.Claim, chores, "")
		call(r, r.Accept, chores, code)
	}
	r.Skip(12*time.Hour - time.Second)
	call(r, r.Accept, chores, "done_today")
	r.expect(r.listed(), "[chores:done_today wolves:offered]")
	r.Skip(time.Second)
	call(r, r.Accept, chores, "")
	r.has("amy", "gold:10")
}

func TestCharactersShareOneLog(t *testing.T) {
	r := newRig(t)
	r.completeWolves()
	r.amy.Leave()
	second, err := r.TryJoin("amy", "second", 0)
	r.expect(err, nil)
	r.amy = second
	r.expect(r.shown(), "[{wolves [3 1] true}]")
	call(r, r.Claim, wolves, "")
	r.amy.Leave()
	r.amy = r.Join("amy")
	r.expect(r.shown(), "[]")
	call(r, r.Accept, wolves, "finished")
}

func TestDeedsOfAnAbsentPlayerWaitInAFewRows(t *testing.T) {
	r := newRig(t)
	rows := func() (count int64) {
		r.Do(func(tx *worldd.Tx) { count = r.saved.Count(tx) })
		return count
	}
	call(r, r.Accept, chores, "")
	call(r, r.Abandon, chores, "")
	call(r, r.Accept, wolves, "")
	r.amy.Leave()
	r.Hibernate("amy")
	r.did("kill", "wolf", 1)
	r.did("kill", "wolf", math.MaxInt64)
	r.did("craft", "", 1)
	r.did("sell", "", 1)
	r.did("dance", "", 1)
	r.expect([]any{rows(), r.listed()}, "[3 [chores:offered wolves:complete]]")

	_, err := worlddtest.CallAs(r.World, "amy", r.Accept, chores)
	r.expect([]any{err, rows(), r.listed()}, "[<nil> 0 [chores:under_way wolves:complete]]")
	for i := range maxSavedDeeds + 2 {
		r.did("sell", fmt.Sprint(i), 1)
	}
	r.expect(rows(), 1)
	r.amy = r.Join("amy")
	r.expect([]any{rows(), r.shown()}, "[0 [{chores [1] true} {wolves [3 1] true}]]")

	r.amy.Leave()
	r.did("sell", "", 1)
	r.do(worldd.DeleteAccount{Account: "amy"})
	r.did("sell", "", 1)
	r.expect(rows(), 0)
}

func TestManyLargeQuestsFitTheLogAndThePages(t *testing.T) {
	var many strings.Builder
	objectives := strings.Repeat(`{deed = "kill"},`, maxObjectives)
	for i := range 30 {
		fmt.Fprintf(&many, "q%063d = {text = %q, objectives = [%s]}\n", i, strings.Repeat("x", 3500), objectives)
	}
	r := newRig(t, story, many.String())
	for i := range maxUnderWay {
		call(r, r.Accept, Ref{Quest: fmt.Sprintf("q%063d", i)}, "")
	}
	call(r, r.Accept, chores, "log_full")
	r.did("kill", "", 1)
	r.expect(len(worlddtest.Heard(r.amy, r.Completed)), maxUnderWay)
	seen := 0
	for query := (Query{}); seen == 0 || query.After != ""; {
		page, err := worlddtest.Ask(r.amy, r.List, query)
		r.expect([]any{err, len(page.Quests) > 0}, "[<nil> true]")
		seen += len(page.Quests)
		query.After = page.Next
	}
	r.expect(seen, 31)
}

// fatal is a TB that ends a call with its first complaint.
type fatal struct{ *testing.T }

func (fatal) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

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
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, c[2]) {
					t.Errorf("%s gave %s", c[1], got)
				}
			}()
			r := &rig{}
			r.declare(c[0], c[1])
			worlddtest.New(fatal{t}, r.game)
		}()
	}
}
