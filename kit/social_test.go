package kit_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/chat"
	"github.com/worlddb/worldd/kit/names"
	"github.com/worlddb/worldd/kit/party"
	"github.com/worlddb/worldd/kit/shop"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/worlddtest"
)

func (r *rig) recruit(leader, guest *Player, code string) {
	r.t.Helper()
	call(r, leader, r.party.Invite, party.Who{Name: guest.Account}, "")
	call(r, guest, r.party.Accept, party.Who{Name: leader.Account}, code)
}

func TestEachChannelReachesItsOwn(t *testing.T) {
	r := newRig(t)
	all := []*Player{r.join("a"), r.join("near"), r.join("far"), r.join("friend")}
	for i, x := range []int{10, 34, 36, 180} {
		r.place(all[i], x, 10)
	}
	call(r, all[0], r.chat.Send, chat.Draft{Channel: "party", Text: "hi"}, "no_party")
	r.recruit(all[0], all[3], "")
	for channel, want := range map[string]string{
		"say":     "[a near]",
		"party":   "[a friend]",
		"whisper": "[a far]",
		"global":  "[a near far friend]",
	} {
		call(r, all[0], r.chat.Send, chat.Draft{Channel: channel, To: "far", Text: " <b>é👩‍🌾 "}, "")
		var heard []string
		for _, p := range all {
			for _, line := range worlddtest.Heard(p, r.chat.Line) {
				r.expect(line.From+line.Text, "A<b>é👩‍🌾")
				heard = append(heard, p.Account)
			}
		}
		r.expect(heard, want)
	}
	for _, text := range []string{" ", "a\nGM: b", "\u202eabc", fmt.Sprintf("%0301d", 0)} {
		call(r, all[0], r.chat.Send, chat.Draft{Channel: "say", Text: text}, "bad_text")
	}
	all[0].Leave()
	a := r.Join("a")
	call(r, a, r.chat.Send, chat.Draft{Channel: "global", Text: "again"}, "too_fast")
	r.Skip(3 * time.Second)
	call(r, a, r.chat.Send, chat.Draft{Channel: "global", Text: "again"}, "")
	call(r, r.Join("nameless"), r.chat.Send, chat.Draft{Channel: "say", Text: "hi"}, "no_name")
}

func TestAPartyHasEightAndAlwaysALeader(t *testing.T) {
	r := newRig(t)
	var all []*Player
	for i := range 9 {
		all = append(all, r.join(fmt.Sprint("p", i)))
	}
	call(r, all[1], r.party.Accept, party.Who{Name: "p0"}, "not_invited")
	for _, p := range all[1:8] {
		r.recruit(all[0], p, "")
	}
	r.recruit(all[0], all[8], "party_full")
	call(r, all[1], r.party.Kick, party.Who{Name: "p2"}, "not_leader")
	call(r, all[8], r.party.Kick, party.Who{Name: "p2"}, "not_member")
	call(r, all[0], r.party.Kick, party.Who{Name: "p7"}, "")
	r.Skip(party.InvitationLife)
	call(r, all[8], r.party.Accept, party.Who{Name: "p0"}, "not_invited")
	all[0].Leave()
	r.Crash()
	r.expect(get(r, r.party.Member, all[6].Entity).Leader, all[1].Entity)
	r.do(worldd.DeleteAccount{Account: "p1"})
	for _, name := range []string{"p0", "p3", "p4", "p5", "p6"} {
		call(r, all[2], r.party.Kick, party.Who{Name: name}, "")
	}
	r.expect(get(r, r.party.Member, all[2].Entity), party.Member{})
}

func TestAPartySharesItsDungeon(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	stranger := r.join("c")
	r.recruit(a, b, "")
	for _, p := range []*Player{b, stranger, a} {
		call(r, p, r.party.Enter, none{}, "")
	}
	r.Step(2)
	r.Do(func(tx *Tx) {
		zone := tx.ZoneOf(a.Entity)
		got := []any{zone == tx.ZoneOf(b.Entity), zone == tx.ZoneOf(stranger.Entity), zone.Template()}
		r.expect(got, "[true false crypt]")
		for _, p := range []*Player{a, stranger} {
			wolves := 0
			tx.In(tx.ZoneOf(p.Entity), func() {
				for range r.mobs.Kind.All(tx) {
					wolves++
				}
			})
			r.expect(wolves, 1)
		}
	})
	call(r, a, r.party.Exit, none{}, "")
	r.place(a, 40, 40)
	call(r, a, r.party.Enter, none{}, "too_far")
}

func TestEveryPlayerHasANameOfItsOwn(t *testing.T) {
	r := declare(manifest)
	n := names.Add(r.game)
	r.t, r.World = t, worlddtest.New(t, r.game)
	// These are more than there are names without a number.
	taken := map[string]bool{}
	for i := range 400 {
		taken[get(r, n.Name, r.Join(fmt.Sprint("p", i)).Entity)] = true
	}
	r.expect([]any{len(taken), taken[""]}, "[400 false]")
	a := r.Join("a")
	b := r.Join("b")
	for _, name := range []string{
		"", "x", "two words", "1st", "<b>", "a\u202eb", "\u3164\u3164", "e\u0301\u0301\u0301\u0301",
		"abcdefghijklmnopqrstu", "\u0410lice", "B\u03bfb",
	} {
		call(r, a, n.Choose, names.Choice{Name: name}, "bad_name")
	}
	call(r, a, n.Choose, names.Choice{Name: " Zoë "}, "")
	call(r, b, n.Choose, names.Choice{Name: "ZOE\u0308"}, "name_taken")
	call(r, b, n.Choose, names.Choice{Name: "Алиса"}, "")
	call(r, b, n.Choose, names.Choice{Name: "राम2"}, "")
	a.Leave()
	r.Hibernate("a")
	call(r, b, n.Choose, names.Choice{Name: "zoë"}, "name_taken")
	r.expect(get(r, n.Name, r.Join("a").Entity), "Zoë")
}

func TestAPortalLeadsOneWayAndNotOutOfADungeon(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	call(r, a, r.party.Enter, none{}, "")
	r.Step(2)
	r.place(a, 30, 10)
	r.Do(func(tx *Tx) { r.expect(tx.ZoneOf(a.Entity).Template(), "crypt") })
	call(r, a, r.portal.Use, none{}, "")
	r.Do(func(tx *Tx) { r.expect(tx.ZoneOf(a.Entity).Template(), "crypt") })

	b := r.join("b")
	r.place(b, 24, 10)
	call(r, b, r.portal.Use, none{}, "too_far")
	r.place(b, 26, 10)
	call(r, b, r.portal.Use, none{}, "")
	r.Do(func(tx *Tx) { r.expect(tx.Position(b.Entity), space.Metres(180, 0, 20)) })
	call(r, b, r.portal.Use, none{}, "too_far")
}

func TestAShopAndADoorAreUsedAcrossASeam(t *testing.T) {
	r := newRig(t, "zones.town = {min = [0, 0], max = [200, 200], spawn = [10, 10]}",
		"start = 'west'\nzones.west = {min = [0, 0], max = [9, 200], spawn = [8, 10]}\n"+
			"zones.east = {min = [9, 0], max = [200, 200]}")
	a := r.join("a")
	r.Do(func(tx *Tx) { r.expect(tx.ZoneOf(a.Entity), "west") })
	call(r, a, r.shop.Prices, shop.Ref{Shop: "smith"}, "")
	call(r, a, r.party.Enter, none{}, "")
}
