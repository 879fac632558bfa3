package party

import (
	"cmp"
	"slices"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/social"
)

const (
	// InvitationLife is how long an invitation can be accepted. Inviting the same player again renews it.
	InvitationLife = time.Minute
	// maxInvitations bounds one inviter's open invitations.
	maxInvitations = 2 * maxMembers

	// The rate limit: a character can send an invitation every two seconds, or twenty at once.
	inviteCost  = 2 * time.Second
	inviteBurst = 20 * inviteCost
)

// invitation is stored with the inviter, so that nobody can crowd out another player's invitations.
type invitation struct {
	To      worldd.Entity
	Expires int64 // Unix seconds
}

func accountOf(tx *worldd.Tx, player worldd.Entity) string {
	account, _ := tx.Owner(player)
	return account
}

// openInvitations returns the invitations from a player that have not expired.
func (p *Party) openInvitations(tx *worldd.Tx, inviter worldd.Entity) []invitation {
	all, _ := p.invitations.Get(tx, inviter)
	return slices.DeleteFunc(all, func(i invitation) bool { return i.Expires <= tx.Now().Unix() })
}

// takeInvitation removes an open invitation, and reports whether there was one.
func (p *Party) takeInvitation(tx *worldd.Tx, host, guest worldd.Entity) bool {
	open := p.openInvitations(tx, host)
	index := slices.IndexFunc(open, func(i invitation) bool { return i.To == guest })
	if index < 0 {
		return false
	}
	p.invitations.Set(tx, host, slices.Delete(open, index, index+1))
	return true
}

func (p *Party) invite(tx *worldd.Tx, who Who) error {
	name, nameErr := social.OwnName(tx)
	account, otherErr := social.Other(tx, who.Name)
	host := tx.Player()
	if err := cmp.Or(nameErr, otherErr, p.CheckLeader(tx, host)); err != nil {
		return err
	}
	// A block comes first, so that a blocked player cannot learn who is in the world.
	if err := p.rules.CheckContact(tx, account); err != nil {
		return err
	}
	guest := tx.PlayerOf(account)
	if guest == 0 {
		return worldd.Refuse("offline", "%s is not in the world", who.Name)
	}
	open := slices.DeleteFunc(p.openInvitations(tx, host), func(i invitation) bool { return i.To == guest })
	switch {
	case slices.Contains(p.Members(tx, host), guest):
		return worldd.Refuse("in_party", "%s is in your party already", tx.Name(account))
	case tx.IsFrozen(account):
		return worldd.Refuse("offline", "%s cannot answer now", tx.Name(account))
	case len(open) >= maxInvitations:
		return worldd.Refuse("too_fast", "you have %d open invitations: wait for some answers first", len(open))
	}

	open = append(open, invitation{To: guest, Expires: tx.Now().Add(InvitationLife).Unix()})
	p.invitations.Set(tx, host, open)
	p.Invited.Send(tx, worldd.ToPlayer(account), Who{Name: name})
	return p.inviteCredit.Spend(tx, inviteCost)
}

// findHost returns the player whose invitation the caller answers. A caller whom that player has blocked gets the same
// refusal whether or not the player is in the world.
func (p *Party) findHost(tx *worldd.Tx, who Who) (worldd.Entity, error) {
	account, err := social.Other(tx, who.Name)
	if err != nil {
		return 0, err
	}
	if p.rules.HasBlocked(tx, account, tx.Account()) {
		return 0, p.rules.CheckContact(tx, account)
	}
	return social.Online(tx, who.Name)
}

func (p *Party) accept(tx *worldd.Tx, who Who) error {
	host, err := p.findHost(tx, who)
	guest := tx.Player()
	if err != nil {
		return err
	}
	account := accountOf(tx, host)
	wasInvited := p.takeInvitation(tx, host, guest)
	seat, _ := p.seatOf(tx, account)
	switch {
	case !wasInvited:
		return worldd.Refuse("not_invited", "you have no open invitation from %s", tx.Name(account))
	case p.CheckLeader(tx, host) != nil:
		return worldd.Refuse("not_invited", "%s no longer leads a party", tx.Name(account))
	case p.Member.Has(tx, guest):
		return worldd.Refuse("in_party", "leave your party first")
	case p.byGroup.Count(tx, seat.Group) >= maxMembers:
		return worldd.Refuse("party_full", "the party is full, with %d members", maxMembers)
	}
	if err := p.rules.CheckContact(tx, account); err != nil {
		return err
	}
	p.withdrawInvitations(tx)
	p.admit(tx, account, tx.Account())
	return nil
}

func (p *Party) decline(tx *worldd.Tx, who Who) error {
	host, err := p.findHost(tx, who)
	if err != nil {
		return err
	}
	account := accountOf(tx, host)
	wasInvited := p.takeInvitation(tx, host, tx.Player())
	if !wasInvited {
		return worldd.Refuse("not_invited", "you have no open invitation from %s", tx.Name(account))
	}
	p.Declined.Send(tx, worldd.ToPlayer(account), Who{Name: tx.Name(tx.Account())})
	return nil
}

func (p *Party) cancel(tx *worldd.Tx, who Who) error {
	account, err := social.Other(tx, who.Name)
	if err != nil {
		return err
	}
	wasInvited := p.takeInvitation(tx, tx.Player(), tx.PlayerOf(account))
	if !wasInvited {
		return worldd.Refuse("not_invited", "%s has no open invitation from you", who.Name)
	}
	p.Cancelled.Send(tx, worldd.ToPlayer(account), Who{Name: tx.Name(tx.Account())})
	return nil
}

// withdrawInvitations cancels all the open invitations from the handler's player, and tells the guests.
func (p *Party) withdrawInvitations(tx *worldd.Tx) {
	host := tx.Player()
	for _, open := range p.openInvitations(tx, host) {
		if tx.Alive(open.To) {
			p.Cancelled.Send(tx, worldd.ToPlayer(accountOf(tx, open.To)), Who{Name: tx.Name(tx.Account())})
		}
	}
	p.invitations.Remove(tx, host)
}
