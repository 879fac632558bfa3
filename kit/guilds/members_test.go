package guilds_test

import (
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/guilds"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

func TestAMemberRulesOnlyThoseBelowIt(t *testing.T) {
	r := newRig(t)
	ann := r.founder("Ann", "Foxes")
	bob := r.enrol(ann, "Bob", "officer")
	cy := r.enrol(ann, "Cy", "officer")
	di := r.enrol(bob, "Di", "recruit")
	kittest.Call(r, bob, r.Kick, r.target(ann), "low_rank")
	kittest.Call(r, bob, r.Kick, r.target(cy), "low_rank")
	kittest.Call(r, bob, r.Kick, r.target(bob), "no_member")
	kittest.Call(r, ann, r.Kick, r.target(r.founder("Eve", "Owls")), "no_member")
	kittest.Call(r, di, r.Kick, r.target(bob), "low_rank")
	kittest.Call(r, bob, r.HandOver, r.target(di), "low_rank")
	r.setRank(bob, di, "officer", "low_rank")
	r.setRank(ann, di, "leader", "no_rank")
	r.setRank(bob, di, "veteran", "")
	kittest.Call(r, ann, r.HandOver, r.target(di), "")
	r.expectRoster(cy, "Di leader, Ann officer, Bob officer, Cy officer")

	kittest.Call(r, di, r.Kick, r.target(ann), "")
	r.expectNews(ann, "accepted Bob, accepted Cy, new_leader Di, kicked Di")
	_, rosterErr := worlddtest.Rows(ann, r.Roster, none{})
	_, logErr := worlddtest.Rows(ann, r.Log, none{})
	_, invitedErr := worlddtest.Rows(ann, r.Invited, none{})
	_, bankErr := worlddtest.Look(ann, r.Bank, none{})
	_, inspectErr := worlddtest.Ask(ann, r.Inspect, guilds.Inspection{})
	for _, err := range []error{rosterErr, logErr, invitedErr, bankErr, inspectErr} {
		r.Expect(worlddtest.Code(err), "no_guild")
	}
}

func TestChangingTheRanksGivesNobodyMoreRights(t *testing.T) {
	r := newRig(t)
	ann := r.founder("Ann", "Foxes")
	officer := r.enrol(ann, "Bob", "officer")
	veteran := r.enrol(ann, "Cy", "veteran")
	recruit := r.enrol(ann, "Di", "recruit")
	kittest.Call(r, ann, r.Deposit, gold(500), "")

	r.deploy("level = 30", "level = 5", "level = 20", "level = 30")
	kittest.Call(r, veteran, r.Kick, r.target(officer), "low_rank")
	kittest.Call(r, officer, r.Kick, r.target(veteran), "low_rank")
	r.setRank(veteran, recruit, "officer", "low_rank")
	r.enrol(ann, "Eve", "recruit")
	r.expectRoster(ann, "Ann leader, Bob officer, Cy veteran, Di recruit, Eve recruit")

	r.deploy("officer = ", "captain = ")
	kittest.Call(r, veteran, r.Kick, r.target(officer), "low_rank")
	kittest.Call(r, officer, r.Kick, r.target(recruit), "low_rank")
	kittest.Call(r, officer, r.Withdraw, gold(1), "low_rank")
	r.setRank(ann, officer, "captain", "")
	kittest.Call(r, officer, r.Kick, r.target(veteran), "")
}

func TestTheRosterFollowsPresenceAndNames(t *testing.T) {
	r := newRig(t)
	ann := r.founder("Ann", "Foxes")
	bob := r.enrol(ann, "Bob", "officer")
	cy := r.join("Cy")
	r.invite(bob, "Cy")
	r.Expect(rows(r, ann, r.Roster)[1].Online, true)
	r.Skip(time.Hour)
	bob.Leave()
	away := rows(r, ann, r.Roster)[1]
	r.Expect([]any{away.Online, away.Seen}, []any{false, r.Now()})

	r.Apply(worldd.ClaimName{Account: bob.Account, Name: "Rob"})
	r.Join(bob.Account)
	r.Do(func(tx *Tx) {
		tx.Do(worldd.ClaimName{Account: cy.Account, Name: "Si"})
		rules.Of(r.game).Did(tx, cy.Account, rules.Deed{Verb: "rename", Count: 1})
	})
	r.Expect(rows(r, ann, r.Roster)[1].Online, true)
	r.expectRoster(ann, "Ann leader, Rob officer")
	r.expectLog(ann, "Rob ranked officer, Rob joined, Ann founded")
	r.Expect([]string{rows(r, cy, r.Invitations)[0].Name, rows(r, ann, r.Invited)[0].Name}, "[Rob Si]")
}

func TestADeletedLeaderIsSucceededByTheHighestActiveMember(t *testing.T) {
	r := newRig(t)
	ann := r.founder("Ann", "Foxes")
	bob := r.enrol(ann, "Bob", "recruit")
	cy := r.enrol(ann, "Cy", "officer")
	di := r.enrol(ann, "Di", "veteran")
	kittest.Call(r, ann, r.Deposit, gold(100), "")
	r.Apply(worldd.Freeze{Account: cy.Account})
	kittest.Call(r, ann, r.HandOver, r.target(cy), "unavailable")
	for _, p := range []*Player{ann, cy, di} {
		p.Leave()
		r.Hibernate(p.Account)
	}
	r.Apply(worldd.DeleteAccount{Account: ann.Account})
	r.expectRoster(bob, "Di leader, Cy officer, Bob recruit")
	r.expectNews(bob, "invited Ann, new_leader Di")
	r.expectLog(bob, "Di leads, deposited 100 gold, Di ranked veteran, Di joined")
	kittest.Call(r, r.Join(di.Account), r.Withdraw, gold(100), "")
}

func TestAFrozenLeaderKeepsTheGuildForAWhile(t *testing.T) {
	r := newRig(t)
	ann := r.founder("Ann", "Foxes")
	bob := r.enrol(ann, "Bob", "recruit")
	r.Apply(worldd.Freeze{Account: ann.Account})
	r.Skip(2 * day)
	r.Apply(worldd.Unfreeze{Account: ann.Account})
	r.Skip(2 * day)
	r.Apply(worldd.Freeze{Account: ann.Account})
	ann.Leave()
	r.Hibernate(ann.Account)
	r.Skip(2 * day)
	r.expectRoster(bob, "Ann leader, Bob recruit")
	r.Crash()
	r.Skip(day)
	r.expectRoster(bob, "Bob leader, Ann recruit")
}

func TestAnAbsentLeaderIsReplacedOnlyByAMemberWhoPlays(t *testing.T) {
	r := newRig(t)
	ann := r.founder("Ann", "Foxes")
	bob := r.enrol(ann, "Bob", "officer")
	cy := r.enrol(ann, "Cy", "recruit")
	ann.Leave()
	r.Skip(89 * day)
	r.Join(ann.Account).Leave()
	r.Skip(89 * day)
	r.expectRoster(cy, "Ann leader, Bob officer, Cy recruit")

	bob.Leave()
	r.Skip(time.Hour)
	cy.Leave()
	r.Skip(100 * day)
	cy = r.Join(cy.Account)
	r.Step(1)
	r.expectRoster(cy, "Cy leader, Bob officer, Ann recruit")
}
