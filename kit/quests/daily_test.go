package quests

import (
	"testing"
	"time"

	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

func (r *rig) streak() Streak {
	r.T.Helper()
	shown, err := worlddtest.Ask(r.amy, r.Daily, none)
	r.Expect(err, nil)
	return shown
}

func TestAStreakGrowsEachDayAndEndsWithAMissedOne(t *testing.T) {
	r := newRig(t)
	for range 4 {
		kittest.Call(r, r.amy, r.ClaimDaily, none, "")
		r.Crash()
		kittest.Call(r, r.amy, r.ClaimDaily, none, "done_today")
		r.Skip(day)
	}
	r.ExpectGoods("amy", "gold:4 ore:3")
	r.Skip(12*time.Hour - time.Second)
	r.Expect([]any{r.streak().Days, r.streak().Reward.Money}, "[4 map[gold:2]]")
	r.Skip(time.Second)
	r.Expect([]any{r.streak().Days, r.streak().IsReady}, "[0 true]")
	r.Expect(kittest.Call(r, r.amy, r.ClaimDaily, none, "").Reward.Money, "map[gold:1]")
}

func TestDaysBeginAtTheAnchorAndAChangeOfItFreesNoClaim(t *testing.T) {
	r := newRig(t, "[game.daily]", "[game.daily]\nanchor = 2027-01-01T04:00:00+09:00")
	kittest.Call(r, r.amy, r.ClaimDaily, none, "")
	r.deploy("[game.daily]", "[game.daily]\nanchor = 2020-05-05T13:00:00Z")
	r.Skip(2 * time.Hour)
	kittest.Call(r, r.amy, r.ClaimDaily, none, "done_today")
	r.Expect(r.streak().Next, "2030-01-01 19:00:00 +0000 UTC")
}

func TestAGameNeedsNoDailyReward(t *testing.T) {
	r := newRig(t, "rewards = [", "# ")
	r.Expect(r.streak().IsReady, false)
	kittest.Call(r, r.amy, r.ClaimDaily, none, "no_daily")
}

func TestAClockThatGoesBackGivesNoSecondTurnAndNoLongWait(t *testing.T) {
	noon := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	midnight := noon.Add(12 * time.Hour)
	for _, c := range []struct {
		name string
		// These count days from the present one: those on which turns were used, and the first that has a turn again.
		used []time.Duration
		want time.Duration
	}{
		{"a day ahead", []time.Duration{0, 1}, 2},
		{"a year ahead, after today's turn", []time.Duration{-1, 0, 365, 366}, 1},
		{"a year ahead, before today's turn", []time.Duration{-1, 365}, 0},
		{"a year ahead, for a new player", []time.Duration{365}, 0},
		{"a year ahead, and used since", []time.Duration{-1, 365, 0}, 1},
	} {
		var last turn
		for _, days := range c.used {
			last = last.use(midnight.Add(days * day))
		}
		for days := range time.Duration(3) {
			if got := last.isDue(noon.Add(days * day)); got != (days >= c.want) {
				t.Errorf("%s: after %d days, isDue is %v", c.name, int(days), got)
			}
		}
	}
}

func TestMovingTheAnchorGivesNoExtraDay(t *testing.T) {
	r := newRig(t)
	kittest.Call(r, r.amy, r.ClaimDaily, none, "")
	r.deploy("[game.daily]", "[game.daily]\nanchor = 2020-05-05T01:00:00Z")
	r.Skip(12 * time.Hour)
	kittest.Call(r, r.amy, r.ClaimDaily, none, "")
	r.Skip(time.Hour)
	kittest.Call(r, r.amy, r.ClaimDaily, none, "done_today")
	r.Skip(day)
	kittest.Call(r, r.amy, r.ClaimDaily, none, "")
	r.Expect([]any{r.streak().Days, r.streak().Next}, "[3 2030-01-04 01:00:00 +0000 UTC]")
}

// Daily quests use the same turns.
func TestNoTurnLastsLessThanADayHoweverOftenTheAnchorMoves(t *testing.T) {
	last := turn{Next: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	for rest := time.Hour; rest <= day; rest += time.Hour {
		next := last.use(last.Next.Add(rest))
		if length := next.Next.Sub(last.Next); length < day || length >= 2*day {
			t.Errorf("with %v left of the day, the turn lasts %v", rest, length)
		}
		last = next
	}
}
