package boards

import (
	"fmt"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/worlddtest"
)

func TestASeasonPaysOnceInStepsThroughCrashesAndDeletions(t *testing.T) {
	r := newRig(t)
	r.fill(600)
	r.Hibernate("p1", "p12", "p50", "p500")
	r.Apply(worldd.Freeze{Account: "p2"})
	r.Skip(12 * time.Hour)
	r.Expect(ask(r, "p1", r.Rank, hunt).Season, 2)
	r.Skip(stepPause)
	r.Expect(r.rowCounts()[0], 600-stepLetters)

	// One of these has been paid, and moves nobody up. The other has not, and gives way to those below it.
	r.Apply(worldd.DeleteAccount{Account: "p3"})
	r.Apply(worldd.DeleteAccount{Account: "p20"})
	r.score(hunt, "p600", 5000)
	for left := r.rowCounts()[0]; left > 1; {
		r.Crash()
		r.Skip(stepPause)
		now := r.rowCounts()[0]
		r.Expect(now < left && left-now <= stepScores, true)
		left = now
	}
	r.settle()

	r.Expect(r.mailed("p1"), "map[crown:1 gold:100]")
	for i := 2; i <= 26; i++ {
		if i != 3 && i != 20 {
			r.Expect(r.mailed(fmt.Sprint("p", i)), "map[gold:10]")
		}
	}
	r.Expect([]any{r.mailed("p27"), r.mailed("p600")}, "[map[] map[]]")
	record := ask(r, "p50", r.Last, hunt)
	r.Expect([]any{record.Season, record.Players, record.IsPaid}, "[1 600 true]")
	r.Expect(record.Ended, "2030-01-02 00:00:00 +0000 UTC")
	r.Expect([]any{len(record.Lines), record.Lines[2], record.Lines[9]}, "[10 {4 P4 996 false} {49 P50 950 true}]")
	r.Expect(r.rowCounts(), "[1 99 1 1 1 1]")

	r.Skip(day)
	r.settle()
	r.Expect(ask(r, "p600", r.Last, hunt).Lines, "[{1 P600 5000 true}]")
	r.Expect(r.rowCounts(), "[0 1 1 1 1 1]")
}

func TestAnOutageOfManySeasonsEndsOne(t *testing.T) {
	r := newRig(t)
	r.score(hunt, "amy", 1)
	r.Crash()
	r.Skip(40 * day)
	r.settle()
	standing := ask(r, "amy", r.Rank, hunt)
	r.Expect([]any{standing.Season, standing.Ends, standing.Rank}, "[2 2030-02-11 00:00:00 +0000 UTC 0]")
	r.Expect(r.mailed("amy"), "map[crown:1 gold:100]")
}

func TestASliverOfAPeriodIsNoSeasonOfItsOwn(t *testing.T) {
	r := newRig(t)
	r.score(hunt, "amy", 1)
	r.Skip(day + 11*time.Hour) // an outage that ends an hour before the second midnight
	r.settle()
	standing := ask(r, "amy", r.Rank, hunt)
	r.Expect([]any{standing.Season, standing.Ends}, "[2 2030-01-04 00:00:00 +0000 UTC]")
}

func TestPointsAfterTheEndGoToTheNextSeasonEvenIfTheTimerIsLate(t *testing.T) {
	r := newRig(t)
	r.score(hunt, "amy", 1)
	r.Do(func(tx *worldd.Tx) { r.endTimer.Set(tx, "hunt", 2*day, hunt) })
	r.Skip(12 * time.Hour)
	r.Expect(r.score(hunt, "bob", 9), 9)
	r.settle()
	r.Expect(ask(r, "amy", r.Last, hunt).Lines, "[{1 AMY 1 true}]")
}

func TestASeasonKeepsItsTerms(t *testing.T) {
	r := newRig(t)
	r.score(hunt, "amy", 1)
	r.deploy("gold = 100", "gold = 7", "days = 1", "days = 7", "max = 1000", "max = 50", "deed =", `keep = "best", deed =`)
	r.Expect(r.score(hunt, "amy", 1), 2)
	r.Skip(12 * time.Hour)
	r.settle()
	r.Expect(r.mailed("amy"), "map[crown:1 gold:100]")

	r.score(hunt, "bob", 1)
	r.Expect(r.score(hunt, "bob", 1), 1)
	r.Expect(ask(r, "bob", r.Rank, hunt).Ends, "2030-01-07 00:00:00 +0000 UTC")
	r.Skip(7 * day)
	r.settle()
	r.Expect(r.mailed("bob"), "map[crown:1 gold:7]")
}

func TestABoardThatLeavesTheManifestPaysAndIsDeleted(t *testing.T) {
	r := newRig(t)
	r.score(hunt, "amy", 1)
	r.deploy(huntBoard, "", "crown = {}", "")
	r.Join("amy")
	r.Skip(day)
	r.settle()
	r.Expect(r.mailed("amy"), "map[gold:100]")
	r.Expect(r.rowCounts(), "[0 0 0 0 0 0]")
}

func TestABoardThatGetsAScheduleKeepsItsScores(t *testing.T) {
	r := newRig(t, huntBoard, "hunt = {}")
	r.score(hunt, "amy", 1)
	r.Skip(400 * day)
	r.deploy()
	r.Join("bob")
	r.Skip(day)
	r.settle()
	r.Expect(r.mailed("amy"), "map[crown:1 gold:100]")
}

func TestAClockThatGoesBackPaysNoPeriodTwiceAndHoldsNoSeasonUp(t *testing.T) {
	for _, lead := range []time.Duration{13 * time.Hour, 365 * day} {
		t.Run(lead.String(), func(t *testing.T) {
			r := newRig(t)
			// The test's clock cannot go back. So this leaves the season as a clock that was ahead would have begun it.
			r.score(hunt, "amy", 1)
			r.Do(func(tx *worldd.Tx) {
				current, _ := r.running.Get(tx, "hunt")
				current.Ends = current.Schedule.End(tx.Now().Add(lead))
				r.saveSeason(tx, "hunt", current)
			})
			r.score(hunt, "amy", 1)
			r.Skip(12 * time.Hour)
			r.Expect(ask(r, "amy", r.Rank, hunt).Season, 1)
			r.Skip(day)
			r.settle()
			r.Expect(r.mailed("amy"), "map[crown:1 gold:100]")
		})
	}
}

func TestASeasonThatBeganInAnInstanceOutlivesIt(t *testing.T) {
	r := newRig(t)
	p := r.Join("amy")
	r.Do(func(tx *worldd.Tx) { tx.Enter(p.Entity, tx.OpenInstance("crypt")) })
	_, err := worlddtest.Call(p, r.kill, "wolf")
	r.Expect(err, nil)
	p.Leave()
	r.Step(2)
	r.Skip(day)
	r.settle()
	r.Expect(r.mailed("amy"), "map[crown:1 gold:100]")
}

func TestAServiceEndsSeasonsAndRemovesACheat(t *testing.T) {
	r := newRig(t)
	end := func(number int64) string {
		_, err := worlddtest.CallAs(r.World, "", r.EndSeason, SeasonRef{Board: "hunt", Season: number})
		return worlddtest.Code(err)
	}
	r.score(hunt, "amy", 1)
	r.score(hunt, "cheat", 99)
	r.score(jump, "cheat", 99)
	r.Expect([]string{end(1), end(1)}, "[ no_season]")
	r.score(hunt, "amy", 1)
	r.Expect(end(2), "")
	r.Apply(worldd.Freeze{Account: "cheat"})
	_, err := worlddtest.CallAs(r.World, "", r.Remove, Removal{Board: "hunt", Account: "cheat"})
	r.Expect(err, nil)
	r.settle()
	r.Expect([]any{r.mailed("amy"), r.mailed("cheat")}, "[map[crown:2 gold:200] map[]]")
	r.Expect(ask(r, "cheat", r.Rank, jump).Rank, 1)
}
