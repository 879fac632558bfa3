package boards

import (
	"math"
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/rules"
)

// Score gives points to any account, and returns its score in the running season. The board adds the points up, or
// keeps the best. A sum stops at 2^63-1, and 0 points change nothing.
//
// The error is the refusal "no_board", "no_account", or "bad_points" for points under 0.
func (b *Boards) Score(tx *worldd.Tx, boardName, account string, points int64) (int64, error) {
	if _, err := b.configured(tx, boardName); err != nil {
		return 0, err
	}
	if points < 0 {
		return 0, worldd.Refuse("bad_points", "points are 0 or more")
	}
	current := b.updateSeason(tx, boardName)
	key := playerKey(boardName, current.Number, account)
	score, hasScore := b.scores.Get(tx, key)
	total := score.Points + min(points, math.MaxInt64-score.Points)
	if current.KeepBest {
		total = max(score.Points, points)
	}
	if !hasScore {
		if account == "" || !tx.Exists(account) {
			return 0, worldd.Refuse("no_account", "points need an account that exists")
		}
		score = Score{Board: boardName, Season: current.Number, Name: tx.Name(account)}
	}
	if total == score.Points {
		return total, nil
	}
	score.Points = total
	score.Reached = b.counters.Add(tx, boardName, "last", 1)
	if hasScore {
		b.scores.Put(tx, key, score)
	} else {
		tx.AsWorld(func() { b.scores.PutOwned(tx, key, account, score) })
	}
	return total, nil
}

func (b *Boards) submit(tx *worldd.Tx, entry Entry) (goods.Number, error) {
	total, err := b.Score(tx, entry.Board, tx.Account(), int64(entry.Points))
	return goods.Number(total), err
}

func (b *Boards) countDeed(tx *worldd.Tx, account string, deed rules.Deed) error {
	if deed.Verb == "rename" {
		b.copyName(tx, account)
	}
	var names []string
	for name, config := range b.settings.Get(tx) {
		if config.counts(deed) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		if _, err := b.Score(tx, name, account, deed.Count); err != nil {
			return err
		}
	}
	return nil
}

// welcome is the hook that catches up with what no deed announces: a name that a service has changed, a board that has
// been given a schedule, or a clock that has been set back.
func (b *Boards) welcome(tx *worldd.Tx) error {
	for row := range b.running.ByKey().All(tx) {
		b.updateSeason(tx, row.Key)
	}
	b.copyName(tx, tx.Account())
	return nil
}

// copyName puts an account's display name into its rows.
func (b *Boards) copyName(tx *worldd.Tx, account string) {
	name := tx.Name(account)
	for _, key := range b.playerKeys(tx, account) {
		if score, found := b.scores.Get(tx, key); found && score.Name != name {
			score.Name = name
			b.scores.Put(tx, key, score)
		}
		if line, found := b.places.Get(tx, key); found && line.Name != name {
			line.Name = name
			b.places.Put(tx, key, line)
		}
	}
}

func (b *Boards) remove(tx *worldd.Tx, removal Removal) (none struct{}, _ error) {
	removed := 0
	for _, key := range b.playerKeys(tx, removal.Account) {
		if score, found := b.scores.Get(tx, key); found && score.Board == removal.Board {
			b.scores.Delete(tx, key)
			removed++
		}
	}
	if removed == 0 {
		return none, worldd.Refuse("no_score", "%.128q has no score on the board %.64q", removal.Account, removal.Board)
	}
	return none, nil
}
