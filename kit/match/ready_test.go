package match_test

import (
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/match"
	"github.com/worlddb/worldd/kit/party"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

func (r *rig) accept(players ...*Player) {
	r.T.Helper()
	for _, p := range players {
		kittest.Call(r, p, r.match.Accept, none{}, "")
	}
}

func TestAPlayerWhoOnlyLingersIsNotMatched(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	r.queue("duel", a, b)
	r.kept = "b"
	b.LogOut()
	r.wait(5)
	r.Expect(r.starts, "0")
	r.Join("b")
	r.wait(1)
	r.Expect(r.starts, "1")
}

func TestAMatchStartsOnlyWhenAllHaveAcceptedAndCanTravel(t *testing.T) {
	r := newRig(t)
	kittest.Call(r, r.join("idle"), r.match.Accept, none{}, "no_match")
	a, b := r.play("asking")
	r.Expect([]any{worlddtest.Heard(b, r.match.Found), r.state(b).Ready}, "[[{asking}] asked]")
	r.accept(a, a)
	r.Crash()
	r.wait(2)
	r.Expect([]any{r.starts, r.state(a).Ready}, "[0 accepted]")

	r.fighting[b.Entity] = true
	r.accept(b)
	r.wait(2)
	r.Expect(r.starts, "0")
	r.fighting[b.Entity] = false
	r.wait(1)
	r.Expect([]any{r.starts, r.zoneOf(b).Template(), r.state(b).Ready}, "[1 crypt ]")
	r.Expect(worlddtest.Heard(a, r.match.Requeued), "[]")
	kittest.Call(r, a, r.match.Accept, none{}, "no_match")
}

func TestThoseWhoAcceptedKeepTheirPlace(t *testing.T) {
	for name, fail := range map[string]func(r *rig, b *Player){
		"no answer": func(r *rig, b *Player) {
			r.wait(10)
			r.Expect(worlddtest.Heard(b, r.match.Cancelled), "[{asking no_answer}]")
		},
		"declining":   func(r *rig, b *Player) { kittest.Call(r, b, r.match.Leave, none{}, "") },
		"logging out": func(_ *rig, b *Player) { b.LogOut() },
		"a deletion":  func(r *rig, _ *Player) { r.Apply(worldd.DeleteAccount{Account: "b"}) },
		"a new party": func(r *rig, b *Player) { r.recruit(r.join("host"), b) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			a, b := r.play("asking")
			since := r.state(a).Since
			r.accept(a)
			fail(r, b)
			r.Expect([]any{worlddtest.Heard(a, r.match.Requeued), r.state(a).Ready}, "[[{asking}] ]")

			second := r.join("second")
			third := r.join("third")
			r.queue("asking", second, third)
			r.wait(2)
			r.Expect([]any{r.state(a).Ready, r.state(a).Since.Equal(since)}, "[asked true]")
			r.Expect([]any{r.state(second).Ready, r.state(third).Ready, r.starts}, "[asked  0]")
			r.Expect(r.ratings("asking"), "[1000 1000]")
		})
	}
}

func TestNobodyWhoLeavesAfterAcceptingIsPulledIn(t *testing.T) {
	r := newRig(t)
	a, b := r.play("asking")
	r.accept(a, b)
	r.kept = "b"
	b.LogOut()
	r.wait(12)
	r.Expect([]any{r.starts, r.state(a).Queue, r.state(a).Ready}, "[0 asking ]")
}

func TestAReadyCheckEndsWithItsQueue(t *testing.T) {
	r := newRig(t)
	a, b := r.play("asking")
	r.accept(a, b)
	r.deploy("asking =", "other =")
	r.Advance(3 * time.Second)
	r.Expect([]any{r.starts, worlddtest.Heard(a, r.match.Cancelled)}, "[0 [{asking queue_changed}]]")
}

func TestNobodyIsQueuedByALeaderAcrossABlock(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	r.recruit(a, b)
	for _, block := range []string{"a blocks b", "b blocks a"} {
		r.block = block
		kittest.Call(r, a, r.match.Join, match.Ref{Queue: "raid"}, "blocked")
		r.Expect([]any{r.state(a).Queue, worlddtest.Heard(b, r.match.Queued)}, "[ []]")
	}

	// A block must not let a player choose its opponents.
	kittest.Call(r, a, r.party.Kick, party.Who{Name: "b"}, "")
	r.queue("duel", a, b)
	r.wait(1)
	r.Expect(r.starts, "1")
}

func TestEachTeamIsASideUntilTheResult(t *testing.T) {
	r := newRig(t)
	a, _ := r.play("duel")
	r.Do(func(tx *Tx) {
		own := r.rules.SideOf(tx, "a")
		other := r.rules.SideOf(tx, "b")
		r.Expect(own != "" && other != "" && own != other, "true")
	})
	r.reportWinner(a)
	r.Do(func(tx *Tx) { r.Expect(r.rules.SideOf(tx, "a"), "") })
}

func TestAPlayerWhoAcceptsAndCannotComeLosesItsPlace(t *testing.T) {
	r := newRig(t)
	a, b := r.play("asking")
	r.fighting[a.Entity] = true
	r.accept(a, b)
	third := r.join("third")
	r.queue("asking", third)
	r.wait(10)
	r.fighting[a.Entity] = false
	r.wait(2)
	r.Expect(worlddtest.Heard(a, r.match.Cancelled), "[{asking not_ready}]")
	r.Expect([]any{r.state(b).Ready, r.state(third).Ready}, "[asked asked]")
}

func TestThoseWhoWaitOnAreToldIfTheStartIsRefused(t *testing.T) {
	r := newRig(t)
	r.deploy(`asking = {template = "crypt"`, `asking = {template = "new"`)
	a, b := r.play("asking")
	r.accept(a, b)
	r.wait(1)
	heard := func(p *Player) []any {
		return []any{worlddtest.Heard(p, r.match.Cancelled), worlddtest.Heard(p, r.match.Requeued)}
	}
	r.Expect([]any{heard(a), heard(b)}, "[[[{asking cannot_enter}] []] [[] [{asking}]]]")
}
