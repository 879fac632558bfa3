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
)

func TestBothSidesLearnWhatBecomesOfARequest(t *testing.T) {
	r := newRig(t, "")
	a := r.join("a")
	b := r.join("b")
	call(r, a, r.Request, who(b), "")
	r.hears(b, "{A requested}")
	r.sees(a, "B:sent:false")
	r.sees(b, "A:received:false")
	call(r, a, r.Request, who(b), "already_asked")
	call(r, a, r.Accept, who(b), "no_request")
	call(r, b, r.Cancel, who(a), "no_request")
	call(r, b, r.Remove, who(a), "not_friends")

	call(r, b, r.Decline, who(a), "")
	r.hears(a, "{B declined}")
	call(r, a, r.Request, who(b), "")
	call(r, a, r.Cancel, who(b), "")
	r.hears(b, "{A requested} {A cancelled}")
	call(r, b, r.Accept, who(a), "no_request")

	call(r, a, r.Request, who(b), "")
	call(r, b, r.Request, who(a), "")
	r.hears(a, "{B accepted}")
	r.sees(a, "B:friend:true")
	r.Do(func(tx *Tx) { r.expect(r.Of(tx, "b"), "[a]") })
	call(r, a, r.Request, who(b), "already_friends")
	call(r, a, r.Decline, who(b), "no_request")

	call(r, b, r.Remove, who(a), "")
	r.hears(a, "{B removed}")
	r.expect(r.rows("friends.links", "friends.requests"), "[0 0]")
}

func TestOnlyAnotherNamedPlayerCanBeAsked(t *testing.T) {
	r := newRig(t, "")
	a := r.join("a")
	for _, name := range []string{"", "a", "nobody", "a/b", "\x00", strings.Repeat("x", 999)} {
		call(r, a, r.Request, friends.Who{Name: name}, "nobody")
		call(r, a, r.Block, friends.Who{Name: name}, "nobody")
	}
	call(r, r.Join("nameless"), r.Request, who(a), "no_name")
	r.befriend(r.join(strings.Repeat("x", 128)), r.join(strings.Repeat("y", 128)))
}

func TestAListFollowsPresenceAndNames(t *testing.T) {
	r := newRig(t, "")
	a := r.join("a")
	b := r.join("b")
	c := r.join("c")
	r.befriend(a, b)
	call(r, c, r.Request, who(b), "")
	b.Leave()
	r.Hibernate("b")
	r.Crash()
	r.sees(a, "B:friend:false")
	r.Do(func(tx *Tx) {
		tx.Do(worldd.ClaimName{Account: "b", Name: "Bea"})
		r.rules.Did(tx, "b", rules.Deed{Verb: "rename", Count: 1})
	})
	r.sees(a, "Bea:friend:false")
	r.do(worldd.ClaimName{Account: "b", Name: "Bee"})
	r.Join("b")
	r.sees(a, "Bee:friend:true")
	r.sees(c, "Bee:sent:false")
}

func TestARequestWaitsForASleeperAndThenExpires(t *testing.T) {
	r := newRig(t, "request_days = 2")
	a := r.join("a")
	b := r.join("b")
	c := r.join("c")
	b.Leave()
	r.Hibernate("b")
	r.Do(func(tx *Tx) { tx.Enter(a.Entity, tx.OpenInstance("crypt")) })
	call(r, a, r.Request, who(b), "")
	r.Do(func(tx *Tx) { tx.ExitInstance(a.Entity) })
	r.Step(2)
	r.Skip(social.Day)
	call(r, a, r.Request, who(c), "")
	r.sees(r.Join("b"), "A:received:false")
	r.Crash()
	r.Skip(social.Day)
	r.hears(a, "{B expired}")
	r.sees(a, "C:sent:false")
	r.Skip(social.Day)
	r.hears(c, "{A requested} {A expired}")
	r.expect(r.rows("friends.links", "friends.requests"), "[0 0]")
}

func TestABlockEndsEverythingAndKeepsBothApart(t *testing.T) {
	r := newRig(t, "max_blocks = 3")
	a := r.join("a")
	friend := r.join("friend")
	asker := r.join("asker")
	asked := r.join("asked")
	r.befriend(a, friend)
	call(r, asker, r.Request, who(a), "")
	call(r, a, r.Request, who(asked), "")
	for _, p := range []*Player{friend, asker, asked, asked} {
		call(r, a, r.Block, who(p), "")
		call(r, p, r.Request, who(a), "blocked")
		call(r, a, r.Request, who(p), "blocked")
		r.sees(p, "")
	}
	r.hears(friend, "{A removed}")
	r.hears(asker, "{A declined}")
	r.hears(asked, "{A requested} {A cancelled}")
	call(r, a, r.Block, who(r.join("fourth")), "list_full")
	r.Do(func(tx *Tx) {
		r.expect([]bool{r.rules.HasBlocked(tx, "a", "friend"), r.rules.HasBlocked(tx, "friend", "a")}, "[true false]")
	})

	call(r, friend, r.Unblock, who(a), "")
	call(r, friend, r.Request, who(a), "blocked")
	call(r, a, r.Unblock, who(friend), "")
	call(r, friend, r.Request, who(a), "")
	r.do(worldd.ClaimName{Account: "asker", Name: "Renamed"})
	page, err := worlddtest.Ask(a, r.Blocked, social.Cursor{})
	r.expect([]any{page, err}, "[{[ASKED Renamed] 0} <nil>]")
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
		serve(r, fmt.Sprint("s", i), command, who(target), "")
	}
}

func TestSpamFillsNoLimitOfItsTarget(t *testing.T) {
	r := newRig(t, "max_friends = 2\nmax_requests = 1")
	a := r.join("a")
	r.crowd(500, r.Request, a)
	r.Skip(time.Second)
	r.befriend(r.join("b"), a)
	r.befriend(a, r.join("c"))
	r.expect(r.rows("friends.requests"), "[499]")

	r.do(worldd.DeleteAccount{Account: "a"})
	r.expect(r.rows("friends.links", "friends.requests"), "[0 0]")
}

func TestTheBlockedAreListedAPageAtATime(t *testing.T) {
	r := newRig(t, "")
	a := r.join("a")
	r.crowd(120, r.Block, a)
	var want, got []string
	for i := range 120 {
		want = append(want, fmt.Sprint("S", i))
		call(r, a, r.Block, friends.Who{Name: want[i]}, "")
		r.Skip(time.Second)
	}
	for page := (social.NamePage{}); page.Next != 0 || got == nil; got = append(got, page.Names...) {
		var err error
		page, err = worlddtest.Ask(a, r.Blocked, social.Cursor{After: page.Next})
		r.expect(err, nil)
	}
	slices.Reverse(got)
	r.expect(got, want)
	r.do(worldd.DeleteAccount{Account: "a"})
	r.expect(r.rows("friends.blocks"), "[0]")
}

func TestASentRequestKeepsItsPlaceInTheList(t *testing.T) {
	r := newRig(t, "max_friends = 2\nmax_requests = 1")
	a := r.join("a")
	b := r.join("b")
	c := r.join("c")
	d := r.join("d")
	call(r, a, r.Request, who(b), "")
	call(r, a, r.Request, who(c), "too_many_requests")
	r.befriend(c, a)
	call(r, d, r.Request, who(a), "")
	call(r, a, r.Accept, who(d), "too_many_friends")
	call(r, b, r.Accept, who(a), "")
	r.sees(a, "B:friend:true C:friend:true D:received:false")
}

func TestAskingAgainAndAgainIsSlowedAndEarnsNothing(t *testing.T) {
	r := newRig(t, "")
	a := r.join("a")
	b := r.join("b")
	for range 20 {
		r.befriend(a, b)
		call(r, a, r.Remove, who(b), "")
	}
	call(r, a, r.Request, who(b), "too_fast")
	r.Do(func(tx *Tx) {
		for _, account := range []string{"a", "b"} {
			deeds, _ := r.befriended.Get(tx, account)
			r.expect(deeds.Count, 1)
		}
	})
}

func TestFreezingEndsRequestsAndDeletingEndsAll(t *testing.T) {
	r := newRig(t, "")
	a := r.join("a")
	b := r.join("b")
	c := r.join("c")
	r.befriend(a, b)
	call(r, c, r.Request, who(a), "")
	r.do(worldd.Freeze{Account: "a"})
	r.hears(c, "{A expired}")
	r.sees(a, "B:friend:true")
	call(r, c, r.Request, who(a), "frozen")
	call(r, a, r.Request, who(c), "frozen")

	call(r, c, r.Block, who(a), "")
	b.Leave()
	r.Hibernate("b")
	r.do(worldd.DeleteAccount{Account: "a"})
	r.expect(r.rows("friends.links", "friends.requests", "friends.blocks"), "[0 0 0]")
}
