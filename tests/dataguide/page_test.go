// Package dataguide runs the code of docs/data.md. This file is that code, and a test fails if the two differ.
package dataguide

import (
	"fmt"
	"slices"
	"time"

	"github.com/worlddb/worldd"
)

type Score struct {
	Season int32
	Name   string
	Points int64
}

type Leaderboard struct {
	scores worldd.Table[Score]
	top    worldd.Index[Score]

	Award  worldd.Command[Award, int64]
	NearMe worldd.Lookup[int32, []Line]
	TopTen worldd.View[int32, Score]
}

func addLeaderboard(game *worldd.Game) *Leaderboard {
	b := &Leaderboard{scores: worldd.NewTable[Score](game, "scores")}
	b.top = worldd.NewIndex(b.scores, "top", "season", "-points")
	b.Award = worldd.NewServiceCommand(game, "score.award", b.award)
	b.NearMe = worldd.NewLookup(game, "score.near_me", b.nearMe)
	shown := worldd.Show{Fields: []string{"name", "points"}, Rank: true}
	b.TopTen = worldd.NewView(game, "score.top_ten", b.top, shown, topTen)
	return b
}

type Award struct {
	Season int32 `json:"season"`
	Points int64 `json:"points"`
}

func scoreKey(season int32, account string) string { return fmt.Sprint(season, "/", account) }

func (b *Leaderboard) award(tx *worldd.Tx, award Award) (total int64, _ error) {
	player := tx.Account()
	key := scoreKey(award.Season, player)
	if !b.scores.Has(tx, key) {
		b.scores.PutOwned(tx, key, player, Score{Season: award.Season, Name: tx.Name(player)})
	}
	return b.scores.Add(tx, key, "points", award.Points), nil
}

func topTen(_ *worldd.Tx, season int32) (worldd.Range, error) {
	return worldd.Range{Equal: []any{season}, Limit: 10}, nil
}

type Line struct {
	Rank   int64  `json:"rank"`
	Name   string `json:"name"`
	Points int64  `json:"points"`
}

func (b *Leaderboard) nearMe(tx *worldd.Tx, season int32) ([]Line, error) {
	lines := []Line{}
	key := scoreKey(season, tx.Account())
	if !b.scores.Has(tx, key) {
		return lines, nil
	}
	for _, row := range b.top.Page(tx, worldd.Range{Equal: []any{season}, Around: key, Limit: 5}).Rows {
		lines = append(lines, Line{Rank: row.Rank, Name: row.Value.Name, Points: row.Value.Points})
	}
	return lines, nil
}

const (
	Applicant = iota
	Member    // may deposit
	Officer   // may also withdraw, and set roles
)

type Membership struct {
	Guild  string
	Name   string
	Role   int8
	Joined time.Time
}

type Guilds struct {
	roster  worldd.Table[Membership]
	byGuild worldd.Index[Membership]

	Found, Apply      worldd.Command[string, none]
	SetRole           worldd.Command[Promotion, none]
	Deposit, Withdraw worldd.Command[int64, none]
	Roster            worldd.View[none, Membership]
	Bank              worldd.ContainerView[none]
}

type none = struct{}

func addGuilds(game *worldd.Game) *Guilds {
	g := &Guilds{roster: worldd.NewTable[Membership](game, "roster")}
	g.byGuild = worldd.NewIndex(g.roster, "by_guild", "guild", "-role", "joined")
	g.Found = worldd.NewCommand(game, "guild.found", g.found)
	g.Apply = worldd.NewCommand(game, "guild.apply", g.apply)
	g.SetRole = worldd.NewCommand(game, "guild.set_role", g.setRole)
	g.Deposit = worldd.NewCommand(game, "guild.deposit", g.deposit)
	g.Withdraw = worldd.NewCommand(game, "guild.withdraw", g.withdraw)
	g.Roster = worldd.NewView(game, "guild.roster", g.byGuild, worldd.Show{Fields: []string{"name", "role"}}, g.ownRoster)
	g.Bank = worldd.NewContainerView(game, "guild.bank", nil, g.ownBank)
	game.OnDelete(g.handOver)
	return g
}

func guildAccount(guild string) string { return "guild." + guild }

func bank(guild string) string { return guildAccount(guild) + "/bank" }

func (g *Guilds) found(tx *worldd.Tx, guild string) (none, error) {
	tx.Allow(guildAccount(guild))
	tx.Do(worldd.CreateAccount{Account: guildAccount(guild), System: true})
	tx.Do(worldd.CreateContainer{Holder: bank(guild)})
	return none{}, g.enrol(tx, guild, Officer)
}

func (g *Guilds) apply(tx *worldd.Tx, guild string) (none, error) {
	if g.byGuild.Count(tx, guild, Officer) == 0 {
		return none{}, worldd.Refuse("no_guild", "there is no such guild")
	}
	return none{}, g.enrol(tx, guild, Applicant)
}

func (g *Guilds) enrol(tx *worldd.Tx, guild string, role int8) error {
	player := tx.Account()
	if own, _ := g.roster.Get(tx, player); own.Role >= Member {
		return worldd.Refuse("in_guild", "you are in a guild already")
	}
	g.roster.PutOwned(tx, player, player, Membership{Guild: guild, Name: tx.Name(player), Role: role, Joined: tx.Now()})
	return nil
}

// guildOf returns the caller's guild, if the caller has at least the given role in it.
func (g *Guilds) guildOf(tx *worldd.Tx, role int8) (string, error) {
	own, _ := g.roster.Get(tx, tx.Account())
	if own.Role < role {
		return "", worldd.Refuse("low_role", "your role does not allow that")
	}
	tx.Allow(guildAccount(own.Guild))
	return own.Guild, nil
}

func (g *Guilds) deposit(tx *worldd.Tx, amount int64) (none, error) {
	guild, err := g.guildOf(tx, Member)
	if err == nil {
		tx.Do(worldd.Transfer{From: tx.Account(), To: bank(guild), Currency: "gold", Amount: amount})
	}
	return none{}, err
}

func (g *Guilds) withdraw(tx *worldd.Tx, amount int64) (none, error) {
	guild, err := g.guildOf(tx, Officer)
	if err == nil {
		tx.Do(worldd.Transfer{From: bank(guild), To: tx.Account(), Currency: "gold", Amount: amount})
	}
	return none{}, err
}

func (g *Guilds) ownRoster(tx *worldd.Tx, _ none) (worldd.Range, error) {
	guild, err := g.guildOf(tx, Member)
	return worldd.Range{Equal: []any{guild}, Limit: 500}, err
}

func (g *Guilds) ownBank(tx *worldd.Tx, _ none) (string, error) {
	guild, err := g.guildOf(tx, Member)
	return bank(guild), err
}

type Promotion struct {
	Name string `json:"name"` // a display name
	Role int8   `json:"role"`
}

func (g *Guilds) setRole(tx *worldd.Tx, p Promotion) (none, error) {
	guild, err := g.guildOf(tx, Officer)
	if err != nil {
		return none{}, err
	}
	player := tx.AccountNamed(p.Name)
	other, found := g.roster.Get(tx, player)
	if !found || other.Guild != guild || player == tx.Account() || p.Role < Applicant || p.Role > Officer {
		return none{}, worldd.Refuse("bad_role", "name another player of your guild, and a role from 0 to 2")
	}
	other.Role = p.Role
	g.roster.Put(tx, player, other)
	return none{}, nil
}

func (g *Guilds) handOver(tx *worldd.Tx) error {
	own, _ := g.roster.Get(tx, tx.Account())
	g.roster.Delete(tx, tx.Account())
	if own.Role != Officer {
		return nil
	}
	if next, found := g.byGuild.First(tx, own.Guild); found && next.Value.Role == Member {
		g.roster.Update(tx, next.Key, func(m *Membership) { m.Role = Officer })
	}
	return nil
}

func addDuels(game *worldd.Game) (stake worldd.Command[int64, none], payOut worldd.Command[string, none]) {
	stake = worldd.NewCommand(game, "duel.stake", func(tx *worldd.Tx, gold int64) (none, error) {
		tx.Do(worldd.Hold{Hold: "duel", From: tx.Account(), Currency: "gold", Amount: gold, ExpiresIn: time.Hour})
		return none{}, nil
	})
	// The match server calls this as the loser. If it never does, both stakes go back.
	payOut = worldd.NewServiceCommand(game, "duel.lost", func(tx *worldd.Tx, winner string) (none, error) {
		tx.Allow(winner)
		tx.Do(worldd.Capture{Hold: "duel", From: tx.Account(), To: winner})
		tx.Do(worldd.Release{Hold: "duel", From: winner})
		return none{}, nil
	})
	return stake, payOut
}

type Quest struct {
	Stage int      `json:"stage"`
	Found []string `json:"found"`
}

// QuestV1 is what the first release stored.
type QuestV1 struct {
	Stage string `json:"stage"`
}

func addQuests(game *worldd.Game) worldd.Document[Quest] {
	quests := worldd.NewDocument[Quest](game, "quest")
	worldd.UpgradeDocument(quests, 1, func(old QuestV1) Quest {
		return Quest{Stage: slices.Index([]string{"begun", "done"}, old.Stage) + 1}
	})
	return quests
}
