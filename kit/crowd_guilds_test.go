package kit_test

import (
	"math"
	"strings"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/guilds"
	"github.com/worlddb/worldd/worlddtest"
)

var _ = joinCrowd(func(r *rig) crowdPart {
	part := crowdGuilds{guilds.Add(r.game, r.chat)}
	return crowdPart{
		name: "guilds",
		settings: []string{`[game.guilds]
			cost = {gold = 5}
			probation_hours = 0
			together = {money = {pearls = 150}, items = 20}
			ranks.officer = {level = 3, may = ["deposit", "invite", "kick", "promote"], money = {pearls = 100}, items = 9}
			ranks.member = {level = 2, may = ["deposit", "invite"], items = 3}
			ranks.recruit = {level = 1, may = ["deposit"], money = {pearls = 10}}`, `[game.guilds]
			max_members = 3
			bank_stacks = 2
			log_entries = 2
			frozen_hours = 0
			absent_days = 1
			name_rest_days = 0
			first_rank = "member"
			ranks.officer = {level = 1, may = ["deposit"], items = 9}
			ranks.member = {level = 2, may = ["deposit", "invite", "kick", "promote"]}`, ""},
		act:     part.act,
		explain: part.explain,
		finish:  func(c *crowd, p *Player) { try(c, p, part.Disband, none{}) },
	}
})

type crowdGuilds struct{ *guilds.Guilds }

// guildRow returns one of the rows that a view shows to a player, or the zero value.
func guildRow[T any](c *crowd, p *Player, view worldd.View[none, T]) (value T) {
	rows, _ := worlddtest.Rows(p, view, none{})
	if len(rows) == 0 {
		return value
	}
	return rows[c.rng.IntN(len(rows))].Value
}

// act does several things at each turn, since most of the commands need a guild with some members.
func (m crowdGuilds) act(c *crowd, p *Player) {
	name := []string{"Fox", "F0X", "Owl", "Elk", "Ant", "Bee", "Red Cat", "", "<b>"}[c.rng.IntN(9)]
	if c.rng.IntN(2) == 0 {
		try(c, p, m.Found, guilds.Founding{Name: name})
	}
	for range 3 {
		m.inviteAnyone(c, p)
	}
	try(c, p, m.Deposit, c.somePick(p))
	try(c, p, m.Withdraw, m.bankPick(c, p))

	other := guilds.Target{Member: goods.Number(guildRow(c, p, m.Roster).Number)}
	rank := []string{"officer", "member", "recruit", "leader", ""}[c.rng.IntN(5)]
	try(c, p, m.SetRank, guilds.Appointment{Member: other.Member, Rank: rank})
	switch c.rng.IntN(8) {
	case 0, 1:
		try(c, p, m.Kick, other)
	case 2, 3:
		try(c, p, m.HandOver, other)
	case 4, 5:
		try(c, p, m.Leave, none{})
	case 6:
		try(c, p, m.Disband, none{})
	case 7:
		hostile := []goods.Number{0, -1, math.MaxInt64, math.MinInt64}[c.rng.IntN(4)]
		try(c, p, m.Deposit, money("pearls", hostile))
		try(c, p, m.Withdraw, money("pearls", hostile))
		try(c, p, m.Withdraw, c.somePick(c.anyone()))
		try(c, p, m.Kick, guilds.Target{Member: hostile})
		try(c, p, m.Accept, guilds.Ref{Invitation: hostile})
		try(c, p, m.Invite, guilds.Invitee{Name: strings.Repeat("\x00", 300)})
	}
}

func (m crowdGuilds) inviteAnyone(c *crowd, p *Player) {
	guest := c.anyone()
	try(c, p, m.Invite, guilds.Invitee{Name: c.nameOf(guest)})
	ref := guilds.Ref{Invitation: goods.Number(guildRow(c, guest, m.Invitations).Number)}
	switch c.rng.IntN(6) {
	case 0:
		try(c, guest, m.Decline, ref)
	case 1:
		try(c, p, m.Cancel, ref)
	case 2, 3, 4:
		try(c, guest, m.Accept, ref)
	}
}

func (m crowdGuilds) bankPick(c *crowd, p *Player) goods.Pick {
	bank, _ := worlddtest.Look(p, m.Bank, none{})
	if len(bank.Items) == 0 || c.rng.IntN(2) == 0 {
		return money("pearls", goods.Number(1+c.rng.IntN(40)))
	}
	item := bank.Items[c.rng.IntN(len(bank.Items))]
	return items(goods.Lot{Item: goods.Number(item.ID), Quantity: new(goods.Number(1 + c.rng.Int64N(item.Quantity)))})
}

// explain claims the bank of each guild that has members. Only a guild's last member can take a bank with it.
func (m crowdGuilds) explain(c *crowd, tx *Tx) (claims []claim) {
	members := map[int64][]string{}
	leaders := map[int64]int{}
	for _, p := range c.players {
		member, found := m.MemberOf(tx, p.Account)
		if !found {
			continue
		}
		members[member.Guild] = append(members[member.Guild], p.Account)
		if member.Rank == guilds.Leader {
			leaders[member.Guild]++
		}
		if member.Name != tx.Name(p.Account) || member.Online != (tx.PlayerOf(p.Account) != 0) {
			c.t.Fatalf("the roster is out of date: %+v", member)
		}
	}
	for guild, accounts := range members {
		if leaders[guild] != 1 {
			c.t.Fatalf("the guild of %v has %d leaders", accounts, leaders[guild])
		}
		bank := claim{holder: guilds.BankOf(guild), goods: tx.Balances(guilds.BankOf(guild))}
		for _, item := range tx.Items(bank.holder) {
			bank.goods[item.Kind] += item.Quantity
		}
		if len(accounts) == 1 {
			bank.owners = accounts
		}
		claims = append(claims, bank)
	}
	return claims
}
