package boards

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// The numbers of lines that players are shown.
const (
	topLines    = 20
	aroundLines = 7
	friendLines = 20
	recordLines = 10
)

// The results of the queries.
type (
	// Heading names a board.
	Heading struct {
		Board string `json:"board"`
		Title string `json:"title"`
	}
	// Line is a player's place on a board. IsMe marks the caller's own.
	Line struct {
		Rank   int64        `json:"rank"`
		Name   string       `json:"name"`
		Points goods.Number `json:"points"`
		IsMe   bool         `json:"is_me,omitempty"`
	}
	// Standing describes a running season. Ends is zero if it has no end. Rank is 0 if the caller has no score.
	Standing struct {
		Season  int64        `json:"season"`
		Ends    time.Time    `json:"ends,omitzero"`
		Rewards []Prize      `json:"rewards,omitempty"`
		Players int64        `json:"players"`
		Rank    int64        `json:"rank"`
		Points  goods.Number `json:"points"`
	}
	// Record describes the last season, whose number is 0 if none has ended. Lines has the first ten places, and then the
	// caller's if that was among the first hundred. They may be incomplete until IsPaid is set.
	Record struct {
		Season  int64     `json:"season"`
		Ended   time.Time `json:"ended,omitzero"`
		Players int64     `json:"players"`
		IsPaid  bool      `json:"is_paid"`
		Lines   []Line    `json:"lines"`
	}
)

func (b *Boards) list(tx *worldd.Tx, _ struct{}) ([]Heading, error) {
	all := b.settings.Get(tx)
	headings := []Heading{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		headings = append(headings, Heading{Board: name, Title: all[name].titleOr(name)})
	}
	return headings, nil
}

// seasonToShow returns a board's running season. That is zero, and so has no scores, until the first has begun.
func (b *Boards) seasonToShow(tx *worldd.Tx, ref Ref) (current season, _ error) {
	if _, err := b.configured(tx, ref.Board); err != nil {
		return current, err
	}
	current, _ = b.running.Get(tx, ref.Board)
	return current, nil
}

func (b *Boards) top(tx *worldd.Tx, ref Ref) (worldd.Range, error) {
	current, err := b.seasonToShow(tx, ref)
	return worldd.Range{Equal: []any{ref.Board, current.Number}, Limit: topLines}, err
}

func (b *Boards) rank(tx *worldd.Tx, ref Ref) (Standing, error) {
	current, err := b.seasonToShow(tx, ref)
	if err != nil {
		return Standing{}, err
	}
	if current.Number == 0 {
		first := b.newSeason(tx, ref.Board, b.nextNumber(tx, ref.Board))
		return Standing{Season: first.Number, Ends: first.Ends, Rewards: b.settings.Get(tx)[ref.Board].Rewards}, nil
	}
	promised, _ := b.promises.Get(tx, seasonKey(ref.Board, current.Number))
	standing := Standing{Season: current.Number, Ends: current.Ends, Rewards: promised.Prizes}
	standing.Players = b.ranking.Count(tx, ref.Board, current.Number)
	for _, own := range b.linesAround(tx, ref.Board, current.Number, 1) {
		standing.Rank = own.Rank
		standing.Points = own.Points
	}
	return standing, nil
}

func (b *Boards) around(tx *worldd.Tx, ref Ref) ([]Line, error) {
	current, err := b.seasonToShow(tx, ref)
	if err != nil {
		return nil, err
	}
	return b.linesAround(tx, ref.Board, current.Number, aroundLines), nil
}

// linesAround returns up to limit lines with the caller's in the middle, or none if the caller has no score.
func (b *Boards) linesAround(tx *worldd.Tx, name string, number int64, limit int) []Line {
	lines := make([]Line, 0, limit)
	key := playerKey(name, number, tx.Account())
	if !b.scores.Has(tx, key) {
		return lines
	}
	for _, row := range b.ranking.Page(tx, worldd.Range{Equal: []any{name, number}, Around: key, Limit: limit}).Rows {
		points := goods.Number(row.Value.Points)
		lines = append(lines, Line{Rank: row.Rank, Name: row.Value.Name, Points: points, IsMe: row.Key == key})
	}
	return lines
}

// amongFriends returns the best of the caller and its friends, and then the caller if it is not among those.
func (b *Boards) amongFriends(tx *worldd.Tx, ref Ref) ([]Line, error) {
	current, err := b.seasonToShow(tx, ref)
	if err != nil {
		return nil, err
	}
	prefix := playerKey(ref.Board, current.Number, "")
	ownKey := prefix + tx.Account()
	keys := []string{ownKey}
	if b.friendsOf != nil && tx.Account() != "" {
		for _, friend := range b.friendsOf(tx, tx.Account()) {
			keys = append(keys, prefix+friend)
		}
	}
	scores := b.scores.GetAll(tx, keys)
	ranked := make([]*worldd.Row[Score], len(scores)) // pointers are quicker to sort
	for i := range scores {
		ranked[i] = &scores[i]
	}
	slices.SortFunc(ranked, func(x, y *worldd.Row[Score]) int {
		return cmp.Or(cmp.Compare(y.Value.Points, x.Value.Points), cmp.Compare(x.Value.Reached, y.Value.Reached))
	})
	lines := make([]Line, 0, friendLines+1)
	for i, row := range ranked {
		if isMe := row.Key == ownKey; i < friendLines || isMe {
			points := goods.Number(row.Value.Points)
			lines = append(lines, Line{Rank: int64(i) + 1, Name: row.Value.Name, Points: points, IsMe: isMe})
		}
	}
	return lines, nil
}

func (b *Boards) last(tx *worldd.Tx, ref Ref) (Record, error) {
	current, err := b.seasonToShow(tx, ref)
	if err != nil {
		return Record{}, err
	}
	past, _ := b.past.Get(tx, seasonKey(ref.Board, current.Number-1))
	record := Record{Season: past.Number, Ended: past.Ended, Players: past.Players, IsPaid: past.IsPaid, Lines: []Line{}}
	key := playerKey(ref.Board, past.Number, tx.Account())
	best := worldd.Range{Equal: []any{ref.Board, past.Number}, To: recordLines}
	for _, row := range b.placesByRank.Page(tx, best).Rows {
		record.Lines = append(record.Lines, row.Value.line(row.Key == key))
	}
	if own, found := b.places.Get(tx, key); found && own.Rank > recordLines {
		record.Lines = append(record.Lines, own.line(true))
	}
	return record, nil
}

func (p place) line(isMe bool) Line {
	return Line{Rank: p.Rank, Name: p.Name, Points: goods.Number(p.Points), IsMe: isMe}
}
