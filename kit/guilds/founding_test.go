package guilds_test

import (
	"strings"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/chat"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/guilds"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

func TestFoundingCostsWhatWasShown(t *testing.T) {
	r := newRig(t)
	ann := r.join("Ann")
	shown := ask(r, ann, r.Terms, none{}).Cost
	founding := guilds.Founding{Name: "  Red   Fox ", Cost: &shown}
	r.deploy("gold = 50}", "gold = 1001}")
	kittest.Call(r, ann, r.Found, founding, "price_changed")
	kittest.Call(r, ann, r.Found, guilds.Founding{Name: "Red Fox"}, "insufficient_funds")
	r.deploy()
	kittest.Call(r, r.Join("nameless"), r.Found, founding, "no_name")
	r.Expect(len(rows(r, ann, r.Own))+len(rows(r, ann, r.Membership)), 0)

	kittest.Call(r, ann, r.Found, founding, "")
	kittest.Call(r, ann, r.Found, guilds.Founding{Name: "Another"}, "in_guild")
	r.ExpectGoods(ann.Account, "gold:950")
	r.Expect(rows(r, ann, r.Own)[0].Name, "Red Fox")
	r.expectRoster(ann, "Ann leader")
}

func TestANameCannotBeImitatedAndRestsAfterItsGuild(t *testing.T) {
	r := newRig(t)
	ann := r.founder("Ann", "Paco Inc")
	bob := r.join("Bob")
	for _, name := range []string{"", "P", "1st", "<b>x</b>", "a\u202eb", "a\u3164", "a\x00", strings.Repeat("a", 25),
		"a\u0301\u0301\u0301\u0301"} {
		kittest.Call(r, bob, r.Found, guilds.Founding{Name: name}, "bad_name")
	}
	for _, name := range []string{"paco inc", "PacoInc", "Расо Inc", "Pac0 lnc", "Ｐaco Inc"} {
		kittest.Call(r, bob, r.Found, guilds.Founding{Name: name}, "name_taken")
	}

	same := guilds.Founding{Name: "Paco Inc"}
	kittest.Call(r, ann, r.Disband, none{}, "")
	kittest.Call(r, bob, r.Found, same, "name_resting")
	kittest.Call(r, ann, r.Found, same, "")
	r.Apply(worldd.DeleteAccount{Account: ann.Account})
	r.Skip(29 * day)
	kittest.Call(r, bob, r.Found, same, "name_resting")
	r.Skip(day)
	kittest.Call(r, bob, r.Found, same, "")
}

func TestDisbandingPaysTheLeaderAndLeavesNothingBehind(t *testing.T) {
	r := newRig(t)
	ann := r.founder("Ann", "Foxes")
	bob := r.enrol(ann, "Bob", "officer")
	cy := r.join("Cy")
	invitation := r.invite(bob, "Cy")
	bank := r.bankOf(ann)
	kittest.Call(r, bob, r.Deposit, gold(500), "")
	kittest.Call(r, bob, r.Deposit, some(r.give(bob, "ore", 7, nil), 7), "")
	kittest.Call(r, bob, r.Withdraw, gold(1), "")
	kittest.Call(r, bob, r.Disband, none{}, "low_rank")
	kittest.Call(r, ann, r.Leave, none{}, "leader")

	r.give(ann, "steel_sword", 1, nil)
	r.Apply(worldd.UpdateContainer{Holder: ann.Account, Capacity: new(int64(1))})
	kittest.Call(r, ann, r.Disband, none{}, "bag_full")
	r.Apply(worldd.UpdateContainer{Holder: ann.Account})
	r.deploy("max = 5000", "max = 1448")
	kittest.Call(r, ann, r.Disband, none{}, "bag_full")
	r.deploy("max = 5000", "max = 1449")
	kittest.Call(r, ann, r.Disband, none{}, "")
	r.ExpectGoods(ann.Account, "gold:1449 ore:7 steel_sword:1")
	r.expectNews(bob, "invited Ann, ranked Ann officer, disbanded Ann")
	r.expectNews(cy, "invited Bob, cancelled Bob")
	kittest.Call(r, cy, r.Accept, invitation, "no_invitation")
	kittest.Call(r, bob, r.Leave, none{}, "no_guild")

	r.Skip(30 * day)
	r.Do(func(tx *Tx) { r.Expect([]any{tx.Exists(bank), guilds.CountRows(r.Guilds, tx)}, "[false 0]") })
}

func TestTheLastMemberTakesTheBankOrIsDeletedWithIt(t *testing.T) {
	r := newRig(t)
	ann := r.founder("Ann", "Foxes")
	kittest.Call(r, ann, r.Deposit, gold(100), "")
	kittest.Call(r, ann, r.Leave, none{}, "")
	r.ExpectGoods(ann.Account, "gold:950")

	bob := r.founder("Bob", "Owls")
	bank := r.bankOf(bob)
	kittest.Call(r, bob, r.Deposit, gold(100), "")
	kittest.Call(r, bob, r.Deposit, some(r.give(bob, "ore", 7, nil), 7), "")
	invitation := r.invite(bob, "Ann")
	r.Apply(worldd.DeleteAccount{Account: bob.Account})
	kittest.Call(r, ann, r.Accept, invitation, "no_invitation")
	r.Skip(30 * day)
	r.Do(func(tx *Tx) { r.Expect([]any{tx.Exists(bank), guilds.CountRows(r.Guilds, tx)}, "[false 0]") })
}

func TestTheDeadCannotMoveGoods(t *testing.T) {
	r := newRig(t)
	ann := r.founder("Ann", "Foxes")
	bob := r.join("Bob")
	kittest.Call(r, ann, r.Deposit, gold(10), "")
	r.dead[ann.Entity] = true
	r.dead[bob.Entity] = true
	kittest.Call(r, bob, r.Found, guilds.Founding{Name: "Owls"}, "dead")
	kittest.Call(r, ann, r.Deposit, gold(1), "dead")
	kittest.Call(r, ann, r.Withdraw, gold(1), "dead")
	kittest.Call(r, ann, r.Disband, none{}, "dead")
}

func TestOnlyMembersHearTheChannel(t *testing.T) {
	r := declare(t, true).start(t)
	ann := r.founder("Ann", "Foxes")
	bob := r.enrol(ann, "Bob", "recruit")
	cy := r.founder("Cy", "Owls")
	draft := chat.Draft{Channel: guilds.Channel, Text: "hello"}
	kittest.Call(r, ann, r.chat.Send, draft, "")
	kittest.Call(r, ann, r.Kick, r.target(bob), "")
	kittest.Call(r, ann, r.chat.Send, draft, "")
	kittest.Call(r, bob, r.chat.Send, draft, "no_guild")
	for p, lines := range map[*Player]int{ann: 2, bob: 1, cy: 0} {
		r.Expect(len(worlddtest.Heard(p, r.chat.Line)), lines)
	}
	kittest.Call(r, ann, r.Disband, none{}, "")
}

func TestTheDefaultsNeedNoSettings(t *testing.T) {
	r := newRig(t, manifest[strings.Index(manifest, "[game.guilds]"):], "")
	ann := r.founder("Ann", "Foxes")
	bob := r.enrol(ann, "Bob", "member")
	r.ExpectGoods(ann.Account, "gold:1000")
	r.Expect(ask(r, bob, r.Allowance, none{}), guilds.Allowance{Money: []goods.Money{}, Items: 5})
}

func TestBadSettingsStopTheStart(t *testing.T) {
	for _, c := range [][3]string{
		{"gold = 50}", "gold = 0}", "cost: gold must be 1 or more"},
		{"gold = 50}", "tin = 5}", `has no "tin"`},
		{"max_members = 6", "max_members = 501", "max_members is 1 to 500"},
		{"recruit = ", "novice = ", `first_rank is "recruit", and there is no such rank`},
		{"veteran = ", "leader = ", "it is built in"},
		{"veteran = ", "Veteran = ", "a rank's name is"},
		{"level = 20", "level = 1001", "level is 1 to 1000"},
		{`"invite"`, `"fly"`, `may has "fly"`},
		{"items = 10", "items = -1", "items must be 0 or more"},
		{"gold = 40", "gems = 40", `"veteran": it may withdraw more than together`},
	} {
		if got := kittest.StartError(t, declare(t, false, c[0], c[1]).game); !strings.Contains(got, c[2]) {
			t.Errorf("%s gave %s", c[1], got)
		}
	}
}
