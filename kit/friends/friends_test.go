package friends_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/friends"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/kit/social"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

func TestBothSidesLearnWhatBecomesOfARequest(t *testing.T) {
	r := newRig(t, "")
	a := r.JoinNamed("a")
	b := r.JoinNamed("b")
	kittest.Call(r, a, r.Request, who(b), "")
	r.hears(b, "{A requested}")
	r.sees(a, "B:sent:false")
	r.sees(b, "A:received:false")
	kittest.Call(r, a, r.Request, who(b), "already_asked")
	kittest.Call(r, a, r.Accept, who(b), "no_request")
	kittest.Call(r, b, r.Cancel, who(a), "no_request")
	kittest.Call(r, b, r.Remove, who(a), "not_friends")

	kittest.Call(r, b, r.Decline, who(a), "")
	r.hears(a, "{B declined}")
	kittest.Call(r, a, r.Request, who(b), "")
	kittest.Call(r, a, r.Cancel, who(b), "")
	r.hears(b, "{A requested} {A cancelled}")
	kittest.Call(r, b, r.Accept, who(a), "no_request")

	kittest.Call(r, a, r.Request, who(b), "")
	kittest.Call(r, b, r.Request, who(a), "")
	r.hears(a, "{B accepted}")
	r.sees(a, "B:friend:true")
	r.Do(func(tx *Tx) { r.Expect(r.Of(tx, "b"), "[a]") })
	kittest.Call(r, a, r.Request, who(b), "already_friends")
	kittest.Call(r, a, r.Decline, who(b), "no_request")

	kittest.Call(r, b, r.Remove, who(a), "")
	r.hears(a, "{B removed}")
	r.Expect(r.CountStored("friends.links", "friends.requests"), "[0 0]")
}

func TestOnlyAnotherNamedPlayerCanBeAsked(t *testing.T) {
	r := newRig(t, "")
	a := r.JoinNamed("a")
	for _, name := range []string{"", "a", "nobody", "a/b", "\x00", strings.Repeat("x", 999)} {
		kittest.Call(r, a, r.Request, friends.Who{Name: name}, "nobody")
		kittest.Call(r, a, r.Block, friends.Who{Name: name}, "nobody")
	}
	kittest.Call(r, r.Join("nameless"), r.Request, who(a), "no_name")
	r.befriend(r.JoinNamed(strings.Repeat("x", 128)), r.JoinNamed(strings.Repeat("y", 128)))
}

func TestAListFollowsPresenceAndNames(t *testing.T) {
	r := newRig(t, "")
	a := r.JoinNamed("a")
	b := r.JoinNamed("b")
	c := r.JoinNamed("c")
	r.befriend(a, b)
	kittest.Call(r, c, r.Request, who(b), "")
	b.Leave()
	r.Hibernate("b")
	r.Crash()
	r.sees(a, "B:friend:false")
	r.Do(func(tx *Tx) {
		tx.Do(worldd.ClaimName{Account: "b", Name: "Bea"})
		r.rules.Did(tx, "b", rules.Deed{Verb: "rename", Count: 1})
	})
	r.sees(a, "Bea:friend:false")
	r.Apply(worldd.ClaimName{Account: "b", Name: "Bee"})
	r.Join("b")
	r.sees(a, "Bee:friend:true")
	r.sees(c, "Bee:sent:false")
}

func TestARequestWaitsForASleeperAndThenExpires(t *testing.T) {
	r := newRig(t, "request_days = 2")
	a := r.JoinNamed("a")
	b := r.JoinNamed("b")
	c := r.JoinNamed("c")
	b.Leave()
	r.Hibernate("b")
	r.Do(func(tx *Tx) { tx.Enter(a.Entity, tx.OpenInstance("crypt")) })
	kittest.Call(r, a, r.Request, who(b), "")
	r.Do(func(tx *Tx) { tx.ExitInstance(a.Entity) })
	r.Step(2)
	r.Skip(social.Day)
	kittest.Call(r, a, r.Request, who(c), "")
	r.sees(r.Join("b"), "A:received:false")
	r.Crash()
	r.Skip(social.Day)
	r.hears(a, "{B expired}")
	r.sees(a, "C:sent:false")
	r.Skip(social.Day)
	r.hears(c, "{A requested} {A expired}")
	r.Expect(r.CountStored("friends.links", "friends.requests"), "[0 0]")
}

func TestABlockEndsEverythingAndKeepsBothApart(t *testing.T) {
	r := newRig(t, "max_blocks = 3")
	a := r.JoinNamed("a")
	friend := r.JoinNamed("friend")
	asker := r.JoinNamed("asker")
	asked := r.JoinNamed("asked")
	r.befriend(a, friend)
	kittest.Call(r, asker, r.Request, who(a), "")
	kittest.Call(r, a, r.Request, who(asked), "")
	for _, p := range []*Player{friend, asker, asked, asked} {
		kittest.Call(r, a, r.Block, who(p), "")
		kittest.Call(r, p, r.Request, who(a), "blocked")
		kittest.Call(r, a, r.Request, who(p), "blocked")
		r.sees(p, "")
	}
	r.hears(friend, "{A removed}")
	r.hears(asker, "{A declined}")
	r.hears(asked, "{A requested} {A cancelled}")
	kittest.Call(r, a, r.Block, who(r.JoinNamed("fourth")), "list_full")
	r.Do(func(tx *Tx) {
		r.Expect([]bool{r.rules.HasBlocked(tx, "a", "friend"), r.rules.HasBlocked(tx, "friend", "a")}, "[true false]")
	})

	kittest.Call(r, friend, r.Unblock, who(a), "")
	kittest.Call(r, friend, r.Request, who(a), "blocked")
	kittest.Call(r, a, r.Unblock, who(friend), "")
	kittest.Call(r, friend, r.Request, who(a), "")
	r.Apply(worldd.ClaimName{Account: "asker", Name: "Renamed"})
	page, err := worlddtest.Ask(a, r.Blocked, social.Cursor{})
	r.Expect([]any{page, err}, "[{[ASKED Renamed] 0} <nil>]")
}

// crowd makes accounts that are not in the world, and has each of them run a command.
func (r *rig) crowd(size int, command worldd.Command[friends.Who, none], target *Player) {
	r.Do(func(tx *Tx) {
		for i := range size {
			tx.Do(worldd.CreateAccount{Account: fmt.Sprint("s", i)})
			tx.Do(worldd.ClaimName{Account: fmt.Sprint("s", i), Name: fmt.Sprint("S", i)})
		}
	})
	for i := range size {
		kittest.CallAs(r, fmt.Sprint("s", i), command, who(target), "")
	}
}

func TestSpamFillsNoLimitOfItsTarget(t *testing.T) {
	r := newRig(t, "max_friends = 2\nmax_requests = 1")
	a := r.JoinNamed("a")
	r.crowd(500, r.Request, a)
	r.Skip(time.Second)
	r.befriend(r.JoinNamed("b"), a)
	r.befriend(a, r.JoinNamed("c"))
	r.Expect(r.CountStored("friends.requests"), "[499]")

	r.Apply(worldd.DeleteAccount{Account: "a"})
	r.Expect(r.CountStored("friends.links", "friends.requests"), "[0 0]")
}

func TestTheBlockedAreListedAPageAtATime(t *testing.T) {
	r := newRig(t, "")
	a := r.JoinNamed("a")
	r.crowd(120, r.Block, a)
	var want, got []string
	for i := range 120 {
		want = append(want, fmt.Sprint("S", i))
		kittest.Call(r, a, r.Block, friends.Who{Name: want[i]}, "")
		r.Skip(time.Second)
	}
	for page := (social.NamePage{}); page.Next != 0 || got == nil; got = append(got, page.Names...) {
		var err error
		page, err = worlddtest.Ask(a, r.Blocked, social.Cursor{After: page.Next})
		r.Expect(err, nil)
	}
	slices.Reverse(got)
	r.Expect(got, want)
	r.Apply(worldd.DeleteAccount{Account: "a"})
	r.Expect(r.CountStored("friends.blocks"), "[0]")
}

func TestASentRequestKeepsItsPlaceInTheList(t *testing.T) {
	r := newRig(t, "max_friends = 2\nmax_requests = 1")
	a := r.JoinNamed("a")
	b := r.JoinNamed("b")
	c := r.JoinNamed("c")
	d := r.JoinNamed("d")
	kittest.Call(r, a, r.Request, who(b), "")
	kittest.Call(r, a, r.Request, who(c), "too_many_requests")
	r.befriend(c, a)
	kittest.Call(r, d, r.Request, who(a), "")
	kittest.Call(r, a, r.Accept, who(d), "too_many_friends")
	kittest.Call(r, b, r.Accept, who(a), "")
	r.sees(a, "B:friend:true C:friend:true D:received:false")
}

func TestAskingAgainAndAgainIsSlowedAndEarnsNothing(t *testing.T) {
	r := newRig(t, "")
	a := r.JoinNamed("a")
	b := r.JoinNamed("b")
	for range 20 {
		r.befriend(a, b)
		kittest.Call(r, a, r.Remove, who(b), "")
	}
	kittest.Call(r, a, r.Request, who(b), "too_fast")
	r.Do(func(tx *Tx) {
		for _, account := range []string{"a", "b"} {
			deeds, _ := r.befriended.Get(tx, account)
			r.Expect(deeds.Count, 1)
		}
	})
}

func TestFreezingEndsRequestsAndDeletingEndsAll(t *testing.T) {
	r := newRig(t, "")
	a := r.JoinNamed("a")
	b := r.JoinNamed("b")
	c := r.JoinNamed("c")
	r.befriend(a, b)
	kittest.Call(r, c, r.Request, who(a), "")
	r.Apply(worldd.Freeze{Account: "a"})
	r.hears(c, "{A expired}")
	r.sees(a, "B:friend:true")
	kittest.Call(r, c, r.Request, who(a), "frozen")
	kittest.Call(r, a, r.Request, who(c), "frozen")

	kittest.Call(r, c, r.Block, who(a), "")
	b.Leave()
	r.Hibernate("b")
	r.Apply(worldd.DeleteAccount{Account: "a"})
	r.Expect(r.CountStored("friends.links", "friends.requests", "friends.blocks"), "[0 0 0]")
}
