package match

import (
	"math"

	"github.com/worlddb/worldd"
)

// The outcomes of a match for one player.
const (
	won      = "won"
	lost     = "lost"
	drawn    = "drawn"
	deserted = "deserted"
	void     = "void"
)

// Standing is a player's record in one queue.
type Standing struct {
	Queue  string `json:"queue"`
	Rating int64  `json:"rating"`
	Played int64  `json:"played"`
	Won    int64  `json:"won"`
}

// standingKey puts the account first, so that its standings are one range of keys. No account's id has a slash.
func standingKey(account, queue string) string { return account + "/" + queue }

func ownStandings(tx *worldd.Tx, _ struct{}) (worldd.Range, error) {
	// A tilde sorts after every character of a queue's name.
	return worldd.Range{From: standingKey(tx.Account(), ""), To: standingKey(tx.Account(), "~"), Limit: 1000}, nil
}

// StandingOf returns an account's record in a queue. An account that has not played there has the start rating.
func (m *Match) StandingOf(tx *worldd.Tx, account, queue string) Standing {
	if standing, found := m.standings.Get(tx, standingKey(account, queue)); found {
		return standing
	}
	return Standing{Queue: queue, Rating: m.settings.Get(tx).StartRating}
}

func (m *Match) ownStanding(tx *worldd.Tx, ref Ref) (Standing, error) {
	if _, err := m.queueNamed(tx, ref.Queue); err != nil {
		return Standing{}, err
	}
	return m.StandingOf(tx, tx.Account(), ref.Queue), nil
}

// outcomeFor returns what a result means for a team.
func (g game) outcomeFor(team, winner int) string {
	switch {
	case team == winner:
		return won
	case winner == 0 && len(g.Ratings) > 1:
		return drawn
	}
	return lost
}

// outcomeWithoutResult returns a player's outcome when the time has run out, or the instance has closed. A lone team
// has failed. Between teams nothing is known, except that those who had gone away must not gain by it.
func (g game) outcomeWithoutResult(entry Entry) string {
	switch {
	case len(g.Ratings) == 1:
		return lost
	case entry.Away:
		return deserted
	}
	return void
}

// change returns what an outcome adds to the ratings of a team's players, by Elo's formula. A team's chance of winning
// is its share of the strength of all the teams, and 400 points make a team ten times as strong.
func (g game) change(team int, outcome string) int64 {
	ratings := g.Ratings
	if len(ratings) == 1 {
		ratings = []int64{ratings[0], g.Par}
	}
	var relativeStrength float64
	for _, rating := range ratings {
		relativeStrength += math.Pow(10, float64(rating-ratings[team-1])/400)
	}
	var score float64
	switch outcome {
	case won:
		score = 1
	case drawn:
		score = 1 / float64(len(ratings))
	}
	return int64(math.Round(float64(g.KFactor) * (score - 1/relativeStrength)))
}

// settle takes a player out of its match, rates it, and tells it.
func (m *Match) settle(tx *worldd.Tx, account string, entry Entry, g game, outcome string) {
	m.entries.Delete(tx, account)
	standing := m.StandingOf(tx, account, g.Queue)
	standing.Rating = entry.Rating // the start rating may have changed since
	if outcome != void {
		standing.Rating = min(max(0, entry.Rating+g.change(entry.Team, outcome)), math.MaxInt32)
		standing.Played++
		if outcome == won {
			standing.Won++
		}
		tx.AsWorld(func() { m.standings.PutOwned(tx, standingKey(account, g.Queue), account, standing) })
	}
	m.Ended.Send(tx, worldd.ToPlayer(account), Ending{
		Queue:   g.Queue,
		Outcome: outcome,
		Rating:  int32(standing.Rating),
		Change:  int32(standing.Rating - entry.Rating),
	})
}
