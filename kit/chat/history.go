package chat

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/social"
)

// A page of the history ends after this many lines, or before it outgrows a query's result.
const (
	linesPerPage = 50
	bytesPerPage = 15 << 10
)

// Search asks for a page of the history.
type Search struct {
	// Channel is "whisper", or one that [Chat.AddChannel] has added.
	Channel string `json:"channel"`
	// With is a display name. It narrows the caller's whispers to those from and to that player.
	With string `json:"with,omitempty"`
	// Before is the Next of the page before, or is left out for the newest lines.
	Before goods.Number `json:"before,omitempty"`
}

// Transcript is a page of the history, with the newest line first.
type Transcript struct {
	Lines []PastLine `json:"lines"`
	// Next is 0 on the last page. Any page may be short or empty, since ignored lines are left out of it.
	Next goods.Number `json:"next"`
}

// PastLine is a line of the history. From and To are the players' present display names.
type PastLine struct {
	ID   goods.Number `json:"id"`
	At   time.Time    `json:"at"`
	From string       `json:"from"`
	To   string       `json:"to"`
	Text string       `json:"text"`
	// Away is set if the recipient of a whisper was not in the world.
	Away bool `json:"away"`
}

// source is a part of an index that has lines for a search.
type source struct {
	index worldd.Index[keptLine]
	equal []any
}

func (c *Chat) history(tx *worldd.Tx, search Search) (Transcript, error) {
	sources, err := c.sources(tx, search)
	if err != nil {
		return Transcript{}, err
	}
	lines := newest(tx, sources, search.Before)
	page := Transcript{Lines: []PastLine{}}
	size := 0
	for i, line := range lines {
		shown, isShown := c.show(tx, line)
		text, err := json.Marshal(shown)
		if err != nil {
			return Transcript{}, err
		}
		size += len(text) + len(",")
		if i == linesPerPage || size > bytesPerPage {
			page.Next = goods.Number(lines[i-1].ID) // no line fills a page alone, so there is one before this
			break
		}
		if isShown {
			page.Lines = append(page.Lines, shown)
		}
	}
	return page, nil
}

// sources returns where the lines of a search are. It refuses a search for lines that the caller may not read.
func (c *Chat) sources(tx *worldd.Tx, search Search) ([]source, error) {
	a := c.archive
	caller := tx.Account()
	switch {
	case search.Channel == whisper && search.With == "":
		return []source{{a.byPlace, []any{inboxOf(caller), whisper}}, {a.byAuthor, []any{caller, whisper}}}, nil
	case search.Channel == whisper:
		other, err := social.Other(tx, search.With)
		sent := source{a.byBothParties, []any{caller, inboxOf(other)}}
		received := source{a.byBothParties, []any{other, inboxOf(caller)}}
		return []source{sent, received}, err
	case search.Channel == say || search.Channel == party || search.Channel == global:
		return nil, worldd.Refuse("no_history", "the channel %s keeps no history", search.Channel)
	case search.With != "":
		return nil, worldd.Refuse("bad_search", "only whispers can be narrowed to one player")
	}
	room, _, err := c.room(tx, search.Channel)
	return []source{{a.byPlace, []any{placeOf(room), search.Channel}}}, err
}

// newest returns the newest lines of the sources that are older than before. If they do not fit on one page, it returns
// at least one line more than fits.
func newest(tx *worldd.Tx, sources []source, before goods.Number) (lines []keptLine) {
	for _, source := range sources {
		wanted := worldd.Range{Equal: source.equal, Limit: linesPerPage + 1}
		if before != 0 {
			wanted.From = max(int64(before), 0) - 1
		}
		for _, row := range source.index.Page(tx, wanted).Rows {
			lines = append(lines, row.Value)
		}
	}
	slices.SortFunc(lines, func(a, b keptLine) int { return cmp.Compare(b.ID, a.ID) })
	return lines
}

// show returns a line as the caller sees it, and whether the caller sees it at all.
func (c *Chat) show(tx *worldd.Tx, line keptLine) (shown PastLine, isShown bool) {
	if !line.Expires.After(tx.Now()) || c.ignores(tx, tx.Account(), line.Author) {
		return PastLine{}, false
	}
	shown = PastLine{
		ID:   goods.Number(line.ID),
		At:   time.UnixMicro(line.ID).UTC(),
		From: tx.Name(line.Author),
		Text: line.Text,
		Away: line.Away,
	}
	if recipient, isWhisper := strings.CutPrefix(line.Place, inboxPrefix); isWhisper {
		if !tx.Exists(recipient) {
			return PastLine{}, false // its inbox is being cleared
		}
		shown.To = tx.Name(recipient)
	}
	return shown, true
}
