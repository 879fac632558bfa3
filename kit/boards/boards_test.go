package boards

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

func TestABoardKeepsSumsOrBestsAndTiesGoToTheFirst(t *testing.T) {
	r := newRig(t)
	r.score(hunt, "amy", 2)
	r.score(hunt, "zed", 5)
	r.Expect(r.score(hunt, "amy", 3), 5)
	r.Expect(ask(r, "amy", r.Around, hunt), "[{1 ZED 5 false} {2 AMY 5 true}]")

	r.score(jump, "zed", 7)
	r.score(jump, "amy", 7)
	r.Expect(r.score(jump, "zed", 3), 7)
	r.score(jump, "zed", 7)
	r.score(jump, "nil", 0)
	r.Expect(ask(r, "zed", r.Around, jump), "[{1 ZED 7 true} {2 AMY 7 false}]")
	r.Expect(r.score(hunt, "amy", math.MaxInt64), math.MaxInt64)
}

func TestBadCallsChangeNothing(t *testing.T) {
	r := newRig(t)
	p := r.Join("amy")
	before := r.Hash()
	refused := func(_ any, err error) string { return worlddtest.Code(err) }
	long := strings.Repeat("x", 900)
	r.Expect([]string{
		refused(worlddtest.CallAs(r.World, "amy", r.Submit, Entry{Board: "hunt", Points: -1})),
		refused(worlddtest.CallAs(r.World, "amy", r.Submit, Entry{Board: long, Points: 1})),
		refused(worlddtest.CallAs(r.World, "", r.Submit, Entry{Board: "hunt", Points: 1})),
		refused(worlddtest.CallAs(r.World, "", r.Remove, Removal{Board: "hunt", Account: "amy"})),
		refused(worlddtest.CallAs(r.World, "", r.EndSeason, SeasonRef{Board: long})),
		refused(worlddtest.Ask(p, r.Rank, Ref{Board: long})),
		refused(worlddtest.Rows(p, r.Top, Ref{})),
	}, "[bad_points no_board no_account no_score no_season no_board no_board]")
	_, err := worlddtest.Call(p, r.Submit, Entry{Board: "hunt", Points: 1})
	r.Expect(err != nil, true)
	r.Expect(r.Hash(), before)
}

func TestDeedsFeedTheTopListWhichShowsNoAccount(t *testing.T) {
	r := newRig(t)
	r.Do(func(tx *worldd.Tx) { enrol(tx, "amy") })
	p := r.Join("amy")
	standing := ask(r, "amy", r.Rank, hunt)
	r.Expect([]any{standing.Season, standing.Ends, len(standing.Rewards)}, "[1 2030-01-02 00:00:00 +0000 UTC 2]")
	for _, kind := range []string{"wolf", "boar", "wolf"} {
		_, err := worlddtest.Call(p, r.kill, kind)
		r.Expect(err, nil)
	}
	rows, err := worlddtest.Rows(p, r.Top, hunt)
	r.Expect(err, nil)
	r.Expect(rows, []worldd.Row[Score]{{Rank: 1, Value: Score{Name: "AMY", Points: 2}}})
	headings, err := worlddtest.Ask(p, r.List, struct{}{})
	r.Expect([]any{headings, err}, "[[{hunt Hunters} {jump jump}] <nil>]")
}

func TestRanksAroundMeAndAmongFriends(t *testing.T) {
	r := newRig(t)
	r.fill(40)
	standing := ask(r, "p30", r.Rank, hunt)
	r.Expect([]any{standing.Rank, standing.Points, standing.Players}, "[30 970 40]")
	lines := ask(r, "p30", r.Around, hunt)
	r.Expect([]any{len(lines), lines[3]}, "[7 {30 P30 970 true}]")
	r.Expect(ask(r, "", r.Around, hunt), "[]")
	r.Expect(ask(r, "p30", r.Friends, hunt), "[{1 P30 970 true}]")

	r.declare()
	r.UseFriends(func(_ *worldd.Tx, _ string) (friends []string) {
		for i := 29; i > 4; i-- {
			friends = append(friends, fmt.Sprint("p", i))
		}
		return append(friends, "stranger", "p40")
	})
	r.Deploy(r.game)
	lines = ask(r, "p30", r.Friends, hunt)
	r.Expect([]any{len(lines), lines[0], lines[20]}, "[21 {1 P5 995 false} {26 P30 970 true}]")
}

func TestNamesFollowARenameAndGoWithTheAccount(t *testing.T) {
	r := newRig(t)
	r.score(hunt, "amy", 1)
	r.Skip(day)
	r.settle()
	r.score(hunt, "amy", 1)
	names := func() []string {
		return []string{ask(r, "amy", r.Around, hunt)[0].Name, ask(r, "amy", r.Last, hunt).Lines[0].Name}
	}
	r.Do(func(tx *worldd.Tx) {
		tx.Do(worldd.ClaimName{Account: "amy", Name: "Ann"})
		r.rules.Did(tx, "amy", rules.Deed{Verb: "rename", Count: 1})
	})
	r.Expect(names(), "[Ann Ann]")
	r.Apply(worldd.ClaimName{Account: "amy", Name: "Eve"})
	r.Join("amy")
	r.Expect(names(), "[Eve Eve]")
	r.Apply(worldd.DeleteAccount{Account: "amy"})
	r.Expect(r.rowCounts()[:2], "[0 0]")
}

func TestBadSettingsStopTheStart(t *testing.T) {
	for _, c := range [][3]string{
		{"jump =", `"a/b" =`, "a board's name is"},
		{`"best"`, `"worst"`, "jump: keep is"},
		{`"kill"`, `"kil"`, `hunt: there is no deed "kil"`},
		{`"wolf"`, `"wulf"`, `hunt: the manifest has no "wulf"`},
		{`deed = "kill", `, "", "hunt: what needs a deed"},
		{"season = {days = 1}, ", "", "rewards need a season"},
		{"days = 1", "days = 0", "hunt: season: give one of"},
		{"days = 1", "days = 1, anchor = 2030-01-01T00:00:00", "with an offset from UTC"},
		{"top = 25", "top = 1", "over the one before"},
		{"crown = 1", "hat = 1", `the reward for the top 1: [items] has no "hat"`},
		{"crown = 1", "crown = 1001", "at most 1000 items"},
		{"gold = 10}", "gold = -10}", "gold must be 1 or more"},
	} {
		r := &rig{}
		r.declare(c[0], c[1])
		if got := kittest.StartError(t, r.game); !strings.Contains(got, c[2]) {
			t.Errorf("%s gave %s", c[1], got)
		}
	}
}
