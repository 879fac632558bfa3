package party

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/kit/social"
)

// Seat is a member's row, whose key is its account.
type Seat struct {
	Group string `json:"group"`
	// Order is higher for a member who joined later.
	Order int64  `json:"order"`
	Name  string `json:"name"`
	// Away is set while the member is logged out.
	Away bool `json:"away"`
}

// ownParty chooses the seats of the viewer's party. No seat has the empty group of a viewer who is in none.
func (p *Party) ownParty(tx *worldd.Tx, _ struct{}) (worldd.Range, error) {
	seat, _ := p.seats.Get(tx, tx.Account())
	return worldd.Range{Equal: []any{seat.Group}, Limit: maxMembers}, nil
}

// seatOf returns an account's seat. Release 1 kept a party only in its group, so seatOf first seats such a party.
func (p *Party) seatOf(tx *worldd.Tx, account string) (seat Seat, isSeated bool) {
	member, isMember := p.Member.Get(tx, tx.PlayerOf(account))
	if isMember && p.byGroup.Count(tx, member.Group) == 0 {
		for _, player := range slices.Collect(tx.Group(member.Group)) {
			order := int64(1)
			if player == member.Leader {
				order = 0
			}
			p.addSeat(tx, accountOf(tx, player), member.Group, order)
		}
	}
	return p.seats.Get(tx, account)
}

func (p *Party) addSeat(tx *worldd.Tx, account, group string, order int64) {
	tx.AsWorld(func() {
		p.seats.PutOwned(tx, account, account, Seat{Group: group, Order: order, Name: tx.Name(account)})
	})
}

// admit seats a guest in the host's party, which it founds if the host has none.
func (p *Party) admit(tx *worldd.Tx, host, guest string) {
	joined := rules.Deed{Verb: "join_party", Count: 1}
	seat, isSeated := p.seatOf(tx, host)
	if !isSeated {
		// The revision keeps the name apart from those of the host's earlier parties.
		seat.Group = fmt.Sprint("party.", tx.PlayerOf(host), ".", tx.Revision(tx.PlayerOf(host)))
		p.addSeat(tx, host, seat.Group, 0)
		p.rules.Did(tx, host, joined)
	}
	seats := slices.Collect(p.byGroup.All(tx, seat.Group))
	p.addSeat(tx, guest, seat.Group, seats[len(seats)-1].Value.Order+1)
	p.regroup(tx, seat.Group)
	p.announceChange(tx, seat.Group, News{Name: tx.Name(guest), What: "joined"})
	p.rules.Did(tx, guest, joined)
}

// regroup puts a party's members who are in the world into its group, and makes the first of them the leader.
func (p *Party) regroup(tx *worldd.Tx, group string) {
	var leader worldd.Entity
	for seat := range p.byGroup.All(tx, group) {
		player := tx.PlayerOf(seat.Key)
		if player == 0 || seat.Value.Away {
			continue
		}
		leader = cmp.Or(leader, player)
		tx.JoinGroup(player, group)
		p.Member.Set(tx, player, Member{Group: group, Leader: leader})
	}
}

// ungroup takes a player out of its party's group, if it is in one.
func (p *Party) ungroup(tx *worldd.Tx, player worldd.Entity) {
	if member, isMember := p.Member.Get(tx, player); isMember {
		tx.LeaveGroup(player, member.Group)
		p.Member.Remove(tx, player)
	}
}

// announceChange tells the members and the listeners that a party has gained a member, or is losing one.
func (p *Party) announceChange(tx *worldd.Tx, group string, news News) {
	for seat := range p.byGroup.All(tx, group) {
		p.News.Send(tx, worldd.ToPlayer(seat.Key), news)
		for _, listen := range p.listeners {
			listen(tx, seat.Key)
		}
	}
}

func (p *Party) kick(tx *worldd.Tx, who Who) error {
	account, err := social.Other(tx, who.Name)
	if err := cmp.Or(err, p.CheckLeader(tx, tx.Player())); err != nil {
		return err
	}
	own, _ := p.seatOf(tx, tx.Account())
	if seat, isSeated := p.seats.Get(tx, account); !isSeated || seat.Group != own.Group {
		return worldd.Refuse("not_member", "%s is not in your party", who.Name)
	}
	if refusal, isRefusal := errors.AsType[*worldd.Refusal](p.checkNoEscape(tx, tx.PlayerOf(account))); isRefusal {
		return worldd.Refuse(cmp.Or(refusal.GameCode, refusal.Code),
			"%s cannot be put out of the dungeon in the middle of a fight", tx.Name(account))
	}
	p.remove(tx, account, "kicked")
	return nil
}

func (p *Party) leave(tx *worldd.Tx, _ struct{}) error {
	if err := p.checkNoEscape(tx, tx.Player()); err != nil {
		return err
	}
	p.remove(tx, tx.Account(), "left")
	return nil
}

// remove takes an account out of its party, if it has one, and dissolves a party that is left with one member. The
// player also leaves a dungeon that it shares with another member. Otherwise any number of players could gather in one
// dungeon, where nobody could kick them.
func (p *Party) remove(tx *worldd.Tx, account, why string) {
	seat, isSeated := p.seatOf(tx, account)
	if !isSeated {
		return
	}
	p.announceChange(tx, seat.Group, News{Name: seat.Name, What: why})
	player := tx.PlayerOf(account)
	if player != 0 && p.sharesDungeon(tx, player) {
		tx.ExitInstance(player)
	}
	p.ungroup(tx, player)
	p.seats.Delete(tx, account)

	if rest := slices.Collect(p.byGroup.All(tx, seat.Group)); len(rest) == 1 {
		p.ungroup(tx, tx.PlayerOf(rest[0].Key))
		p.seats.Delete(tx, rest[0].Key)
	}
	p.regroup(tx, seat.Group)
}

// goAway keeps the seat of a member who logs out, for a while.
func (p *Party) goAway(tx *worldd.Tx) error {
	p.withdrawInvitations(tx)
	seat, isSeated := p.seatOf(tx, tx.Account())
	p.ungroup(tx, tx.Player())
	if isSeated {
		p.setAway(tx, seat, true)
		p.News.Send(tx, worldd.ToGroup(seat.Group), News{Name: seat.Name, What: "away"})
		p.absence.Set(tx, "", time.Duration(p.settings.Get(tx).AwaySeconds)*time.Second, struct{}{})
	}
	return nil
}

// comeBack returns a member to its party, with whichever character it has chosen.
func (p *Party) comeBack(tx *worldd.Tx) error {
	p.ungroup(tx, tx.Player()) // in case the hook failed when the player left
	if seat, isSeated := p.seats.Get(tx, tx.Account()); isSeated {
		p.absence.Cancel(tx, "")
		p.setAway(tx, seat, false)
		p.News.Send(tx, worldd.ToGroup(seat.Group), News{Name: tx.Name(tx.Account()), What: "back"})
	}
	return nil
}

func (p *Party) setAway(tx *worldd.Tx, seat Seat, isAway bool) {
	seat.Away = isAway
	seat.Name = tx.Name(tx.Account())
	p.seats.Put(tx, tx.Account(), seat)
	p.regroup(tx, seat.Group)
}

// giveUpSeat removes a member who has been away for too long.
func (p *Party) giveUpSeat(tx *worldd.Tx, _ struct{}) error {
	if seat, _ := p.seats.Get(tx, tx.Account()); seat.Away {
		p.remove(tx, tx.Account(), "left")
	}
	return nil
}

// dismiss removes an account that has been frozen, or is being deleted.
func (p *Party) dismiss(tx *worldd.Tx) error {
	if tx.PlayerOf(tx.Account()) != 0 {
		p.withdrawInvitations(tx)
	}
	p.remove(tx, tx.Account(), "left")
	return nil
}

func (p *Party) followRename(tx *worldd.Tx, account string, deed rules.Deed) error {
	if deed.Verb == "rename" && p.seats.Has(tx, account) {
		p.seats.Update(tx, account, func(seat *Seat) { seat.Name = tx.Name(account) })
	}
	return nil
}
