package main

import "github.com/worlddb/worldd"

type (
	// score is a row of the manifest's table "scores". Its key is the player's account.
	score struct {
		Season string
		Player string
		Points int64
	}
	// member is a row of the table "members". Its key is the member's account.
	member struct {
		Club   string
		Motto  string
		Secret string // no view shows it
	}
)

// addBoards adds a leaderboard. The command "score" sets the player's points, and the query "rank" gives the player's
// rank or is refused as "unranked". The view "top" shows as many of the best as its argument says.
func addBoards(game *worldd.Game) {
	const season = "live"
	scores := worldd.UseTable[score](game, "scores")
	top := worldd.UseIndex(scores, "top")

	worldd.NewCommand(game, "score", func(tx *worldd.Tx, points int64) (none, error) {
		scores.PutOwned(tx, tx.Account(), tx.Account(), score{Season: season, Player: tx.Account(), Points: points})
		return none{}, nil
	})
	worldd.NewLookup(game, "rank", func(tx *worldd.Tx, _ none) (int64, error) {
		if !scores.Has(tx, tx.Account()) {
			return 0, worldd.Refuse("unranked", "you have no score")
		}
		return top.Page(tx, worldd.Range{Equal: []any{season}, Around: tx.Account(), Limit: 1}).Rows[0].Rank, nil
	})
	shown := worldd.Show{Fields: []string{"player", "points"}, Rank: true}
	worldd.NewView(game, "top", top, shown, func(_ *worldd.Tx, limit int) (worldd.Range, error) {
		return worldd.Range{Equal: []any{season}, Limit: limit}, nil
	})
}

// addClubs adds clubs, each of which has an account of its name. The commands are "enrol" with a club's name, "motto"
// with a text, "donate" with an amount of gold, and "expel" with a member's account. Only members see their club's
// views "roster" and "bank"; anybody else is refused as "not_member".
func addClubs(game *worldd.Game) {
	members := worldd.NewTable[member](game, "members")
	byClub := worldd.NewIndex(members, "by_club", "club")
	clubOf := func(tx *worldd.Tx) (string, error) {
		own, found := members.Get(tx, tx.Account())
		if !found {
			return "", worldd.Refuse("not_member", "you are in no club")
		}
		tx.Allow(own.Club)
		return own.Club, nil
	}

	worldd.NewCommand(game, "enrol", func(tx *worldd.Tx, club string) (none, error) {
		tx.Allow(club)
		tx.Do(worldd.CreateAccount{Account: club, IfMissing: true})
		members.PutOwned(tx, tx.Account(), tx.Account(), member{Club: club, Secret: "hidden"})
		return none{}, nil
	})
	worldd.NewCommand(game, "motto", func(tx *worldd.Tx, motto string) (none, error) {
		members.Update(tx, tx.Account(), func(own *member) { own.Motto = motto })
		return none{}, nil
	})
	worldd.NewCommand(game, "donate", func(tx *worldd.Tx, amount int64) (none, error) {
		club, err := clubOf(tx)
		if err == nil {
			tx.Do(worldd.Mint{To: club, Currency: "gold", Amount: amount})
		}
		return none{}, err
	})
	worldd.NewCommand(game, "expel", func(tx *worldd.Tx, account string) (bool, error) {
		return members.Delete(tx, account), nil
	})

	shown := worldd.Show{Fields: []string{"motto"}, Key: true}
	worldd.NewView(game, "roster", byClub, shown, func(tx *worldd.Tx, _ none) (worldd.Range, error) {
		club, err := clubOf(tx)
		return worldd.Range{Equal: []any{club}, Limit: 1000}, err
	})
	worldd.NewContainerView(game, "bank", []string{"name"}, func(tx *worldd.Tx, _ none) (string, error) {
		return clubOf(tx)
	})
}
