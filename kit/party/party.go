// Package party joins up to eight players. They share a group, so each has the others' components
// of the audiences GroupOnly and Nearby wherever they are, and they share their dungeon.
package party

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/internal/pace"
	"github.com/worlddb/worldd/kit/internal/social"
	"github.com/worlddb/worldd/space"
)

const (
	// maxMembers includes the leader.
	maxMembers = 8
	// reach is how near a player must be to a dungeon's object on the map.
	reach = 10 * space.Metre
	// InvitationLife is also the least time between two to one player from one inviter.
	InvitationLife = time.Minute
	// Opening a dungeon costs openCost of a character's openBurst of credit, which comes back with time.
	openBurst, openCost = 30 * time.Second, 10 * time.Second
)

// Member is the component that all of a party have.
type Member struct {
	Group  string        `json:"group"`
	Leader worldd.Entity `json:"leader"`
}

// Who names a player by its display name.
type Who struct {
	Name string `json:"name"`
}

// invitation is kept by the inviter, so that nobody can crowd out another's.
type invitation struct {
	To      worldd.Entity
	Expires int64 // Unix seconds
}

// Party is the module.
type Party struct {
	Invite, Accept, Kick worldd.Command[Who, struct{}]
	Leave, Enter, Exit   worldd.Command[struct{}, struct{}]
	Member               worldd.Component[Member]
	Invited              worldd.Notice[Who]

	invitations worldd.Component[[]invitation]
	credit      pace.Credit
}

func command[A any](g *worldd.Game, name string, run func(*worldd.Tx, A) error) worldd.Command[A, struct{}] {
	return worldd.NewCommand(g, "party."+name, func(tx *worldd.Tx, args A) (struct{}, error) { return struct{}{}, run(tx, args) })
}

// Add declares the module.
func Add(g *worldd.Game) *Party {
	p := &Party{Member: worldd.NewComponent[Member](g, "party", worldd.GroupOnly), Invited: worldd.NewNotice[Who](g, "party.invited")}
	p.invitations = worldd.NewComponent[[]invitation](g, "party.invitations", worldd.ServerOnly)
	p.credit = pace.New(g, "party.credit", openBurst)
	leave := func(tx *worldd.Tx) error {
		p.remove(tx, tx.Player())
		return nil
	}
	p.Invite, p.Accept, p.Kick, p.Enter = command(g, "invite", p.invite), command(g, "accept", p.accept), command(g, "kick", p.kick), command(g, "enter", p.enter)
	p.Leave = command(g, "leave", func(tx *worldd.Tx, _ struct{}) error {
		p.expel(tx, tx.Player())
		return nil
	})
	p.Exit = command(g, "exit", func(tx *worldd.Tx, _ struct{}) error {
		exit(tx, tx.Player())
		return nil
	})
	g.Check(func(m worldd.Manifest) error {
		return goods.CheckObjects(m, "dungeon", func(_ string, o worldd.MapObject) error {
			if !m.HasTemplate(templateOf(o)) {
				return fmt.Errorf("its string property zone must name one that has instance = true: it has %s", o.Properties)
			}
			return nil
		})
	})
	g.OnLeave(leave)
	g.OnJoin(leave) // in case that has failed
	return p
}

// Group returns that of a player's party, or "".
func (p *Party) Group(tx *worldd.Tx, e worldd.Entity) string {
	m, _ := p.Member.Get(tx, e)
	return m.Group
}

// Members returns those of a player's party, or only itself.
func (p *Party) Members(tx *worldd.Tx, e worldd.Entity) []worldd.Entity {
	if group := p.Group(tx, e); group != "" {
		return slices.Collect(tx.Group(group))
	}
	return []worldd.Entity{e}
}

// checkLead lets one who is in no party lead, and anyone whose leader is gone.
func (p *Party) checkLead(tx *worldd.Tx, e worldd.Entity) error {
	if m, _ := p.Member.Get(tx, e); m.Leader != e && p.Group(tx, m.Leader) == m.Group && m.Group != "" {
		return worldd.Refuse("not_leader", "that is for the party's leader")
	}
	return nil
}

func (p *Party) open(tx *worldd.Tx, inviter worldd.Entity) []invitation {
	all, _ := p.invitations.Get(tx, inviter)
	return slices.DeleteFunc(all, func(i invitation) bool { return i.Expires <= tx.Now().Unix() })
}

func (p *Party) invite(tx *worldd.Tx, w Who) error {
	name, nameErr := social.OwnName(tx)
	guest, err := social.Online(tx, w.Name)
	open := p.open(tx, tx.Player())
	if err := cmp.Or(nameErr, err, p.checkLead(tx, tx.Player())); err != nil || slices.ContainsFunc(open, func(i invitation) bool { return i.To == guest }) {
		return err
	}
	if len(open) >= 2*maxMembers {
		return worldd.Refuse("too_fast", "wait for some answers first")
	}
	p.invitations.Set(tx, tx.Player(), append(open, invitation{guest, tx.Now().Add(InvitationLife).Unix()}))
	account, _ := tx.Owner(guest)
	p.Invited.Send(tx, worldd.ToPlayer(account), Who{name})
	return nil
}

func (p *Party) accept(tx *worldd.Tx, w Who) error {
	host, err := social.Online(tx, w.Name)
	own := tx.Player()
	open := p.open(tx, host)
	i := slices.IndexFunc(open, func(i invitation) bool { return i.To == own })
	switch {
	case err != nil:
		return err
	case i < 0 || p.checkLead(tx, host) != nil:
		return worldd.Refuse("not_invited", "there is no such invitation")
	case p.Member.Has(tx, own):
		return worldd.Refuse("in_party", "leave the party first")
	case len(p.Members(tx, host)) >= maxMembers:
		return worldd.Refuse("party_full", "a party has at most %d", maxMembers)
	}
	p.invitations.Set(tx, host, slices.Delete(open, i, i+1))
	m := Member{cmp.Or(p.Group(tx, host), fmt.Sprint("party.", host, ".", tx.Revision(host))), host}
	for _, e := range append(p.Members(tx, host), own) {
		tx.JoinGroup(e, m.Group)
		p.Member.Set(tx, e, m)
	}
	return nil
}

func (p *Party) kick(tx *worldd.Tx, w Who) error {
	e, err := social.Online(tx, w.Name)
	err = cmp.Or(err, p.checkLead(tx, tx.Player()))
	if err == nil && !slices.Contains(p.Members(tx, tx.Player()), e) {
		return worldd.Refuse("not_member", "that player is not in the party")
	}
	if err == nil {
		p.expel(tx, e)
	}
	return err
}

// expel also takes a player out of a dungeon that it shares. Otherwise any number could gather in one, where nobody could kick them.
func (p *Party) expel(tx *worldd.Tx, e worldd.Entity) {
	if slices.ContainsFunc(p.Members(tx, e), func(other worldd.Entity) bool { return other != e && tx.ZoneOf(other) == tx.ZoneOf(e) }) {
		exit(tx, e)
	}
	p.remove(tx, e)
}

// exit is no way out of an instance that no door leads to, such as a game's own arena or jail.
func exit(tx *worldd.Tx, e worldd.Entity) {
	for _, door := range tx.Manifest().Objects("dungeon") {
		if templateOf(door) == tx.ZoneOf(e).Template() {
			tx.ExitInstance(e)
			return
		}
	}
}

func (p *Party) remove(tx *worldd.Tx, e worldd.Entity) {
	m, is := p.Member.Get(tx, e)
	if !is {
		return
	}
	tx.LeaveGroup(e, m.Group)
	p.Member.Remove(tx, e)
	if rest := slices.Collect(tx.Group(m.Group)); len(rest) == 1 {
		p.remove(tx, rest[0])
	} else if m.Leader == e {
		for _, other := range rest {
			p.Member.Set(tx, other, Member{m.Group, rest[0]})
		}
	}
}

func templateOf(door worldd.MapObject) string {
	var properties struct{ Zone string }
	_ = json.Unmarshal(door.Properties, &properties) // anything else names no template
	return properties.Zone
}

// enter joins a member who is in the dungeon already, or opens one.
func (p *Party) enter(tx *worldd.Tx, _ struct{}) error {
	own := tx.Player()
	for o := range goods.ObjectsNear(tx, "dungeon", reach) {
		for _, e := range p.Members(tx, own) {
			if z := tx.ZoneOf(e); z.Template() == templateOf(o) {
				tx.Enter(own, z)
				return nil
			}
		}
		if err := p.credit.Spend(tx, openCost); err != nil {
			return err
		}
		tx.Enter(own, tx.OpenInstance(templateOf(o)))
		return nil
	}
	return worldd.Refuse("too_far", "no dungeon is near")
}
