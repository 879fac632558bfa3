package match_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/match"
	"github.com/worlddb/worldd/kit/party"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

func TestAResultCountsOnceAndOnTheTermsOfTheStart(t *testing.T) {
	r := newRig(t)
	a, b := r.play("duel")
	instance := r.zoneOf(a)
	r.Expect([]any{instance.Template(), r.zoneOf(b) == instance, r.state(b).Match == instance}, "[crypt true true]")
	roster, err := worlddtest.Rows(a, r.match.Roster, none{})
	r.Expect([]any{len(roster), roster[1].Value.Team, roster[1].Key, err}, "[2 2  <nil>]")
	kittest.Call(r, a, r.match.Join, match.Ref{Queue: "duel"}, "in_match")
	_, err = worlddtest.Call(a, r.match.Report, match.Result{Match: instance, Winner: 1})
	r.Expect(err != nil, "true")
	r.report(match.Result{Match: instance, Winner: 3}, "bad_result")
	r.report(match.Result{}, "no_match")

	r.deploy("away_seconds = 20", "k_factor = 500\nstart_rating = 5")
	result := r.reportWinner(a)
	r.Expect(worlddtest.Heard(b, r.match.Ended), "[{duel lost 984 -16}]")
	r.Crash()
	r.report(result, "no_match")
	standing, err := worlddtest.Ask(a, r.match.Rating, match.Ref{Queue: "duel"})
	r.Expect([]any{standing, err, r.deeds}, "[{duel 1016 1 1} <nil> [a:match a:win b:match]]")
	own, err := worlddtest.Rows(b, r.match.Ratings, none{})
	r.Expect([]any{len(own), own[0].Value, err}, "[1 {duel 984 1 0} <nil>]")

	r.wait(50)
	r.Expect(r.zoneOf(a), string(instance))
	r.wait(15)
	r.Expect(r.zoneOf(a), "town")
	r.Do(func(tx *Tx) { r.Expect(r.match.Keeps(tx, instance), "false") })
}

func TestTheWindowWidensAsPlayersWait(t *testing.T) {
	r := newRig(t)
	r.deploy("away_seconds = 20", "k_factor = 400")
	a, b := r.play("duel")
	r.reportWinner(a)
	r.Expect(r.ratings("duel"), "[1200 800]")
	kittest.Call(r, a, r.match.Leave, none{}, "")
	kittest.Call(r, b, r.match.Leave, none{}, "")
	r.queue("duel", a, b)
	r.wait(27)
	r.Expect(r.state(a).Match, "")
	r.wait(4)
	r.report(match.Result{Match: r.state(a).Match}, "") // a draw favours the weaker
	r.Expect(r.ratings("duel"), "[1036 964]")
}

func TestDodgingALossGainsNothing(t *testing.T) {
	for name, dodge := range map[string]func(r *rig, a, b *Player){
		"leaving": func(r *rig, _, b *Player) { kittest.Call(r, b, r.match.Leave, none{}, "") },
		"logging out before the result": func(r *rig, a, b *Player) {
			b.Leave()
			r.Hibernate("b")
			r.reportWinner(a)
		},
		"staying logged out": func(r *rig, _, b *Player) {
			b.Leave()
			r.Hibernate("b")
			r.wait(30)
		},
		"dropping in now and then": func(r *rig, _, b *Player) {
			kittest.Call(r, b, r.party.Exit, none{}, "")
			r.wait(15)
			kittest.Call(r, b, r.match.Enter, none{}, "")
			r.wait(5)
			kittest.Call(r, b, r.party.Exit, none{}, "")
			r.wait(15)
		},
		"being frozen": func(r *rig, _, _ *Player) { r.Apply(worldd.Freeze{Account: "b"}) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			a, b := r.play("duel")
			dodge(r, a, b)
			r.Expect(r.ratings("duel"), "[1016 984]")
			r.Skip(time.Hour)
			r.Expect([]any{r.ratings("duel"), r.zoneOf(a), r.state(a).Queue}, "[[1016 984] town ]")
		})
	}
}

func TestDeletingAPlayerEndsItsMatch(t *testing.T) {
	r := newRig(t)
	r.play("duel")
	r.Apply(worldd.DeleteAccount{Account: "b"})
	r.Expect([]any{r.ratings("duel"), r.deeds}, "[[1016 1000] []]")
}

func TestAMatchThatNeverReportsEnds(t *testing.T) {
	for queue, want := range map[string]string{"duel": "[{duel void 1000 0}]", "raid": "[{raid lost 984 -16}]"} {
		t.Run(queue, func(t *testing.T) {
			r := newRig(t)
			a, _ := r.play(queue)
			r.Skip(30 * time.Minute)
			r.Expect(worlddtest.Heard(a, r.match.Ended), want)
			r.Skip(time.Minute)
			r.Expect(r.zoneOf(a), "town")
		})
	}
}

func TestWhoLeftFirstLosesWhenTheInstanceCloses(t *testing.T) {
	r := newRig(t)
	a, b := r.play("duel")
	b.Leave()
	r.wait(6)
	a.Leave()
	r.wait(12)
	r.Expect(r.ratings("duel"), "[1000 984]")
	r.queue("duel", r.Join("a"))
}

func TestTheGoalWinsAMatchThatOnlyItsPlayersCanEnter(t *testing.T) {
	r := newRig(t)
	a, b := r.play("raid")
	instance := r.zoneOf(a)
	friend := r.join("friend")
	r.recruit(a, friend)
	kittest.Call(r, friend, r.party.Enter, none{}, "")
	r.Expect(r.zoneOf(friend) == instance, "false")
	kittest.Call(r, friend, r.match.Enter, none{}, "no_match")

	kill := func(account, what string) {
		r.Do(func(tx *Tx) { r.rules.Did(tx, account, rules.Deed{Verb: "kill", What: what, Count: 1}) })
	}
	b.Leave()
	b = r.Join("b")
	kill("b", "king") // outside
	kill("a", "rat")
	kittest.Call(r, b, r.party.Enter, none{}, "")
	r.Expect([]any{r.zoneOf(b) == instance, r.ratings("raid")}, "[true [1000 1000]]")
	r.fighting[b.Entity] = true
	kittest.Call(r, b, r.match.Leave, none{}, "in_fight")
	kill("b", "king")
	kill("a", "king")
	r.Expect([]any{r.ratings("raid"), len(r.deeds)}, "[[1016 1016] 4]")
}

func TestAPartyQueuesAndPlaysAsOne(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	c := r.join("c")
	d := r.join("d")
	r.queue("duel", b)
	r.recruit(a, b)
	r.Expect(worlddtest.Heard(b, r.match.Cancelled), "[{duel party_changed}]")
	kittest.Call(r, a, r.match.Join, match.Ref{Queue: "none"}, "no_queue")
	kittest.Call(r, a, r.match.Join, match.Ref{Queue: "duel"}, "party_too_large")
	kittest.Call(r, b, r.match.Join, match.Ref{Queue: "pairs"}, "not_leader")

	r.queue("pairs", a)
	kittest.Call(r, a, r.match.Join, match.Ref{Queue: "raid"}, "in_queue")
	b.Leave()
	r.Expect(worlddtest.Heard(a, r.match.Cancelled), "[{pairs left}]")
	kittest.Call(r, a, r.match.Join, match.Ref{Queue: "pairs"}, "member_away")
	b = r.Join("b")
	kittest.Call(r, b, r.party.Enter, none{}, "")
	kittest.Call(r, a, r.match.Join, match.Ref{Queue: "pairs"}, "in_instance")
	kittest.Call(r, b, r.party.Exit, none{}, "")

	r.queue("pairs", c, d, a)
	r.wait(1)
	r.Expect([]int{r.state(a).Team, r.state(b).Team, r.state(c).Team, r.state(d).Team}, "[1 1 2 2]")
	kittest.Call(r, a, r.party.Kick, party.Who{Name: "b"}, "")
	r.Expect(r.zoneOf(b), string(r.state(b).Match))
}

func TestNoTicketJamsAQueue(t *testing.T) {
	r := newRig(t)
	for i := range 20 {
		p := r.join(fmt.Sprint("busy", i))
		r.fighting[p.Entity] = true
		r.queue("duel", p)
	}
	a, _ := r.play("duel")
	r.wait(2)
	r.Expect([]any{r.zoneOf(a).Template(), r.starts}, "[crypt 1]")
	r.wait(65)
	r.Expect(r.state(r.Join("busy19")).Queue, "")

	old := r.join("old")
	r.queue("new", old)
	for _, account := range []string{"x", "y"} {
		p, err := r.TryJoin(account, "", 2)
		r.Expect(err, "<nil>")
		r.queue("new", p)
	}
	r.wait(2)
	r.Expect([]any{worlddtest.Heard(old, r.match.Cancelled), r.starts}, "[[{new cannot_enter}] 2]")

	r.queue("raid", old)
	r.deploy("raid =", "other =")
	r.wait(1)
	r.Expect(worlddtest.Heard(old, r.match.Cancelled), "[{raid queue_changed}]")
}

func TestAPassStartsFewMatchesAndTheNextGoesOn(t *testing.T) {
	r := newRig(t)
	for i := range 60 {
		r.queue("duel", r.Join(fmt.Sprint("p", i)))
	}
	r.Skip(time.Second)
	r.Expect(r.starts, "4")
	r.Advance(time.Second)
	r.Expect(r.starts, "30")
}

func TestBadSettingsStopTheStart(t *testing.T) {
	const zones = `name = "test"
		zones.town = {min = [0, 0], max = [9, 9]}
		zones.pit = {instance = true, min = [0, 0], max = [9, 9]}
		[game.match]
		`
	const solo = `queues.a = {template = "pit", teams = 1, team_size = 1, `
	for settings, want := range map[string]string{
		`k_factor = -1`: "k_factor is 0 to 1000",
		`queues.a = {template = "town", teams = 1, team_size = 1}`: "template must name",
		`queues.a = {template = "pit", teams = 2}`:                 "teams and team_size",
		`queues.a = {template = "pit", teams = 7, team_size = 6}`:  "at most 40 players",
		`queues."a/b" = {template = "pit"}`:                        "a queue's name",
		solo + `ready_seconds = 301}`:                              "ready_seconds is 0 to 300",
		solo + `goal = {what = "wolf"}}`:                           "needs a verb",
		solo + `goal = {verb = "kil"}}`:                            `its goal: there is no deed "kil"`,
		solo + `goal = {verb = "win"}}`:                            "before or after a match",
		solo + `goal = {verb = "kill", what = "wolff"}}`:           `the manifest has no "wolff"`,
	} {
		g := worldd.NewGame(zones + settings)
		match.Add(g, nil)
		if got := kittest.StartError(t, g); !strings.Contains(got, want) {
			t.Errorf("%s gave %s", settings, got)
		}
	}
}

func TestAGameNeedsNoParties(t *testing.T) {
	g := worldd.NewGame(strings.NewReplacer(`map = "a.tmj"`, "", `, what = "king"`, "").Replace(manifest))
	r := &rig{Rig: kittest.Rig{T: t}, match: match.Add(g, nil)}
	r.World = worlddtest.New(t, g)
	_, b := r.play("duel")
	r.reportWinner(b)
	r.Expect(r.ratings("duel"), "[984 1016]")
}
