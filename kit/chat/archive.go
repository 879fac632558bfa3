package chat

import (
	"strconv"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/social"
)

// maxKeptLines is the highest keep_lines, and the most lines that one page of an index has.
const maxKeptLines = 1000

// The prefixes of a kept line's place. They keep the names of rooms apart from the ids of accounts.
const (
	roomPrefix  = "room/"
	inboxPrefix = "to/"
)

func placeOf(room string) string { return roomPrefix + room }

func inboxOf(account string) string { return inboxPrefix + account }

// keptLine is a line in the history. Its author owns it. It has no display name, so it needs no care when a player is
// renamed, and erasing a whisper's recipient leaves nothing of that player in it but its id.
type keptLine struct {
	// ID is the time of the line in Unix microseconds, raised if need be so that it is above every other.
	ID      int64
	Channel string
	// Place is the line's room, or the inbox of a whisper's recipient.
	Place   string
	Author  string
	Text    string
	Away    bool
	Expires time.Time
}

// archive stores the history.
type archive struct {
	lines worldd.Table[keptLine]
	// These indexes have the newest line first, for reading.
	byID, byPlace, byAuthor, byBothParties worldd.Index[keptLine]
	// These have the oldest first, for trimming.
	oldestByPlace, oldestByAuthor worldd.Index[keptLine]

	expiry   social.Expiry
	clearing worldd.Timer[string]
}

func newArchive(g *worldd.Game) *archive {
	a := &archive{lines: worldd.NewTable[keptLine](g, "chat.lines")}
	a.byID = worldd.NewIndex(a.lines, "by_id", "-id")
	a.byPlace = worldd.NewIndex(a.lines, "by_place", "place", "channel", "-id")
	a.byAuthor = worldd.NewIndex(a.lines, "by_author", "author", "channel", "-id")
	a.byBothParties = worldd.NewIndex(a.lines, "by_both_parties", "author", "place", "-id")
	a.oldestByPlace = worldd.NewIndex(a.lines, "oldest_by_place", "place", "channel", "id")
	a.oldestByAuthor = worldd.NewIndex(a.lines, "oldest_by_author", "author", "channel", "id")
	a.expiry = social.NewExpiry(g, "chat.expiry", worldd.NewIndex(a.lines, "by_expiry", "expires"),
		func(line keptLine) time.Time { return line.Expires },
		func(tx *worldd.Tx, row worldd.Row[keptLine]) { a.lines.Delete(tx, row.Key) })
	a.clearing = worldd.NewWorldTimer(g, "chat.clearing", a.clearInbox)
	g.OnDelete(func(tx *worldd.Tx) error { return a.clearInbox(tx, tx.Account()) })
	return a
}

// keep stores a line of the caller's, and returns its id. It returns 0 if the settings keep no lines.
func (a *archive) keep(tx *worldd.Tx, place string, line Line, settings Settings) goods.Number {
	if settings.KeepDays == 0 {
		return 0
	}
	last, _ := a.byID.First(tx)
	kept := keptLine{
		ID:      max(tx.Now().UnixMicro(), last.Value.ID+1),
		Channel: line.Channel,
		Place:   place,
		Author:  tx.Account(),
		Text:    line.Text,
		Away:    line.Away,
		Expires: tx.Now().Add(time.Duration(settings.KeepDays) * social.Day),
	}
	a.lines.PutOwned(tx, strconv.FormatInt(kept.ID, 10), kept.Author, kept)
	a.expiry.Expect(tx, kept.Expires)
	if line.Channel == whisper {
		// Whispers count against their author, so that nobody can push another player's whispers out of an inbox.
		a.trim(tx, a.oldestByAuthor, []any{kept.Author, whisper}, settings.KeepLines)
	} else {
		a.trim(tx, a.oldestByPlace, []any{place, line.Channel}, settings.KeepLines)
	}
	return goods.Number(kept.ID)
}

// trim deletes the oldest lines in a part of an index, until it has no more than limit.
func (a *archive) trim(tx *worldd.Tx, index worldd.Index[keptLine], equal []any, limit int64) {
	excess := min(index.Count(tx, equal...)-limit, maxKeptLines)
	if excess <= 0 {
		return
	}
	for _, row := range index.Page(tx, worldd.Range{Equal: equal, Limit: int(excess)}).Rows {
		a.lines.Delete(tx, row.Key)
	}
}

func (a *archive) forgetRoom(tx *worldd.Tx, room string) {
	for row := range a.byPlace.All(tx, placeOf(room)) {
		a.lines.Delete(tx, row.Key)
	}
}

// clearInbox deletes a page of the whispers to a deleted account. Any number of players may have whispered to it, so
// a timer goes on with the rest.
func (a *archive) clearInbox(tx *worldd.Tx, account string) error {
	page := a.byPlace.Page(tx, worldd.Range{Equal: []any{inboxOf(account)}, Limit: maxKeptLines})
	for _, row := range page.Rows {
		a.lines.Delete(tx, row.Key)
	}
	if page.Next != "" {
		a.clearing.Set(tx, account, 0, account)
	}
	return nil
}
