package guilds_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/guilds"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

func TestBothSidesLearnHowAnInvitationEnds(t *testing.T) {
	r := newRig(t)
	ann := r.founder("Ann", "Foxes")
	bob := r.join("Bob")
	invitation := r.invite(ann, "bob")
	kittest.Call(r, ann, r.Invite, guilds.Invitee{Name: "Bob"}, "already_invited")
	shown := rows(r, bob, r.Invitations)[0]
	r.Expect([]string{shown.GuildName, shown.Name, rows(r, ann, r.Invited)[0].Name}, "[Foxes Ann Bob]")
	kittest.Call(r, bob, r.Decline, invitation, "")
	r.expectNews(ann, "declined Bob")
	kittest.Call(r, ann, r.Cancel, r.invite(ann, "Bob"), "")
	r.expectNews(bob, "invited Ann, invited Ann, cancelled Ann")

	invitation = r.invite(ann, "Bob")
	r.Crash()
	r.Skip(3 * day)
	r.expectNews(ann, "lapsed Bob")
	r.expectNews(bob, "invited Ann, cancelled Ann")
	kittest.Call(r, bob, r.Accept, invitation, "no_invitation")

	cy := r.founder("Cy", "Owls")
	r.invite(cy, "Bob")
	kittest.Call(r, bob, r.Accept, r.invite(ann, "Bob"), "")
	r.expectNews(ann, "accepted Bob")
	r.expectNews(cy, "declined Bob")
	r.Expect(len(rows(r, bob, r.Invitations))+len(rows(r, cy, r.Invited)), 0)
	kittest.Call(r, cy, r.Invite, guilds.Invitee{Name: "Bob"}, "in_guild")
}

func TestAnInvitationIsOnlyForThoseItConcerns(t *testing.T) {
	r := newRig(t, "max_members = 6", "max_members = 4")
	ann := r.founder("Ann", "Foxes")
	bob := r.enrol(ann, "Bob", "officer")
	cy := r.enrol(ann, "Cy", "recruit")
	di := r.join("Di")
	eve := r.join("Eve")
	kittest.Call(r, cy, r.Invite, guilds.Invitee{Name: "Di"}, "low_rank")
	kittest.Call(r, ann, r.Invite, guilds.Invitee{Name: "Ann"}, "nobody")

	toDi := r.invite(ann, "Di")
	kittest.Call(r, eve, r.Accept, toDi, "no_invitation")
	kittest.Call(r, eve, r.Decline, toDi, "no_invitation")
	kittest.Call(r, r.founder("Flo", "Owls"), r.Cancel, toDi, "no_invitation")
	kittest.Call(r, bob, r.Cancel, toDi, "low_rank")
	kittest.Call(r, ann, r.Cancel, r.invite(bob, "Eve"), "")

	toEve := r.invite(ann, "Eve")
	kittest.Call(r, di, r.Accept, toDi, "")
	kittest.Call(r, eve, r.Accept, toEve, "guild_full")
}

func TestBlockingStopsInvitations(t *testing.T) {
	r := newRig(t)
	ann := r.founder("Ann", "Foxes")
	bob := r.join("Bob")
	invitation := r.invite(ann, "Bob")
	r.blocks[[2]string{bob.Account, ann.Account}] = true
	kittest.Call(r, bob, r.Accept, invitation, "blocked")
	kittest.Call(r, bob, r.Decline, invitation, "")
	kittest.Call(r, ann, r.Invite, guilds.Invitee{Name: "Bob"}, "blocked")
}

func TestAnInvitationEndsWithEitherParty(t *testing.T) {
	for name, end := range map[string]func(r *rig, leader, from, to *Player){
		"kicked":         func(r *rig, leader, from, _ *Player) { kittest.Call(r, leader, r.Kick, r.target(from), "") },
		"demoted":        func(r *rig, leader, from, _ *Player) { r.setRank(leader, from, "recruit", "") },
		"left":           func(r *rig, _, from, _ *Player) { kittest.Call(r, from, r.Leave, none{}, "") },
		"sender frozen":  func(r *rig, _, from, _ *Player) { r.Apply(worldd.Freeze{Account: from.Account}) },
		"sender deleted": func(r *rig, _, from, _ *Player) { r.Apply(worldd.DeleteAccount{Account: from.Account}) },
		"frozen":         func(r *rig, _, _, to *Player) { r.Apply(worldd.Freeze{Account: to.Account}) },
		"deleted":        func(r *rig, _, _, to *Player) { r.Apply(worldd.DeleteAccount{Account: to.Account}) },
		"hibernated": func(r *rig, _, from, to *Player) {
			from.Leave()
			to.Leave()
			r.Hibernate(from.Account, to.Account)
			r.Skip(3 * day)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			ann := r.founder("Ann", "Foxes")
			bob := r.enrol(ann, "Bob", "officer")
			cy := r.join("Cy")
			invitation := r.invite(bob, "Cy")
			end(r, ann, bob, cy)
			r.Expect(len(rows(r, ann, r.Invited)), 0)
			kittest.Call(r, ann, r.Cancel, invitation, "no_invitation")
		})
	}
}

func TestAnInvitationFromADungeonStillExpires(t *testing.T) {
	r := newRig(t)
	ann := r.founder("Ann", "Foxes")
	bob := r.join("Bob")
	r.Do(func(tx *Tx) { tx.Enter(ann.Entity, tx.OpenInstance("crypt")) })
	r.invite(ann, "Bob")
	ann.Leave()
	r.Step(2)
	r.Skip(3 * day)
	r.Expect(len(rows(r, bob, r.Invitations)), 0)
}

func TestSpamShutsNobodyOut(t *testing.T) {
	r := newRig(t)
	bob := r.join("Bob")
	for i := range 21 {
		r.invite(r.founder(fmt.Sprint("Spam", i), fmt.Sprint("Guild ", i)), "Bob")
	}
	open := rows(r, bob, r.Invitations)
	r.Expect([]any{len(open), open[0].Name, open[19].Name}, "[20 Spam1 Spam20]")

	ann := r.founder("Ann", "Foxes")
	for i := range 10 {
		r.join(fmt.Sprint("Guest", i))
		r.Skip(3 * time.Second)
		r.invite(ann, fmt.Sprint("Guest", i))
	}
	kittest.Call(r, ann, r.Invite, guilds.Invitee{Name: "Bob"}, "too_many")

	cy := r.founder("Cy", "Owls")
	for range 9 {
		kittest.Call(r, cy, r.Cancel, r.invite(cy, "Bob"), "")
	}
	worlddtest.Heard(bob, r.News)
	kittest.Call(r, cy, r.Invite, guilds.Invitee{Name: "Bob"}, "too_fast")
	r.expectNews(bob, "")
}

func TestJoiningIsADeedOnceADay(t *testing.T) {
	r := newRig(t)
	ann := r.founder("Ann", "Foxes")
	bob := r.enrol(ann, "Bob", "recruit")
	for i, wait := range []time.Duration{time.Hour, day} {
		r.Skip(wait)
		kittest.Call(r, bob, r.Leave, none{}, "")
		kittest.Call(r, bob, r.Accept, r.invite(ann, "Bob"), "")
		r.Do(func(tx *Tx) {
			sum, _ := r.deeds.Get(tx, bob.Account+" join_guild")
			r.Expect(sum.Count, i+1)
		})
	}
}
