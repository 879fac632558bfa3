package player

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/players/replica"
)

// The refusals of a query or a subscription that do not come from the game. Test for them with [errors.Is].
const (
	// ErrUnknownQuery means that the server's game has no query of that name.
	ErrUnknownQuery client.Code = "unknown_query"
	// ErrUnknownView means that the server's game has no view of that name.
	ErrUnknownView client.Code = "unknown_view"
	// ErrTooManyViews means that the player already has 32 subscriptions.
	ErrTooManyViews client.Code = "too_many_views"
)

// ErrUnsubscribed is the error of a [Subscription] that has been closed.
var ErrUnsubscribed = errors.New("the subscription has been closed")

// Rows is what a view shows at one moment. It never changes, and its memory is shared, so do not write to it.
type Rows struct {
	// List has a JSON object for each row, in the view's order. It is cut at 1,000 rows or 256 KiB.
	//
	// A table's row is {"key", "owner", "value"}, with only the parts and the fields that the view shows. A container
	// has a {"currency", "amount"} for each balance, and then an {"id", "kind", "quantity", "slot", "version", "attrs"}
	// for each item. Integers are decimal strings, so decode them with a tag such as `json:"points,string"`.
	List []json.RawMessage
	// Count is the number of rows in the view's whole range, which can be more than List has.
	Count int64
	// Rank is the rank of the first row, so List[i] has Rank + i. It is 0 unless the view shows ranks.
	Rank int64
	// Revision is 0 until the first rows have come. It rises with each change, and when the subscription ends.
	Revision int64
}

// Decode stores the rows in the slice that into points at, as by encoding/json.
func (r Rows) Decode(into any) error {
	text := []byte{'['}
	for i, row := range r.List {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, row...)
	}
	if err := json.Unmarshal(append(text, ']'), into); err != nil {
		return fmt.Errorf("decode a view's rows: %w", err)
	}
	return nil
}

// Subscription keeps the rows of one of the game's views current. End it with [Subscription.Close].
//
// It resumes by itself after a reconnection or a failover, and shows its last rows meanwhile. Only the latest rows are
// kept, so nothing queues up for a program that reads slowly.
type Subscription struct {
	player  *Player
	id      int64
	changed chan struct{} // holds a signal once the rows have changed, and is closed at the end

	// The player's mutex guards these.
	rows     Rows
	returned int64 // the revision that Next returned last
	err      error
}

// Subscribe subscribes to one of the game's views. The arguments are JSON, as by encoding/json, of at most 1 KiB. A
// player can have 32 subscriptions at a time.
//
// Subscribe does not wait for the server. The first rows, or the server's refusal, come from [Subscription.Next].
// Subscribe itself fails only if the name or the arguments cannot be sent, or the session has ended.
func (p *Player) Subscribe(view string, args any) (*Subscription, error) {
	text, err := encodeArgs("view", view, args, contract.MaxViewArgsBytes)
	if err != nil {
		return nil, err
	}
	s := &Subscription{player: p, changed: make(chan struct{}, 1)}
	p.update(func(time.Duration) {
		err = cmp.Or(p.err, mismatch(p.core.Misfit(contract.View, view)))
		if err == nil {
			p.subscriptions[s] = struct{}{}
			s.id = p.core.Subscribe(view, text, s.onRows, s.onEnded)
		}
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// onRows takes the view's new rows. It needs the player's mutex.
func (s *Subscription) onRows(rows replica.Rows) {
	list := make([]json.RawMessage, len(rows.List))
	for i, row := range rows.List {
		list[i] = json.RawMessage(row)
	}
	s.rows = Rows{List: list, Count: rows.Count, Rank: rows.Rank, Revision: s.rows.Revision + 1}
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// onEnded takes the refusal with which the view has ended. It needs the player's mutex.
func (s *Subscription) onEnded(refusalJSON []byte) {
	err := decodeAnswer("view", refusalJSON, nil)
	if err == nil {
		err = &client.Error{Code: client.ErrRefused, Message: "the server has ended the view", Op: -1}
	}
	s.end(err)
}

// end empties the rows, and wakes all who wait for them. It needs the player's mutex.
func (s *Subscription) end(why error) {
	s.err = why
	s.rows = Rows{Revision: s.rows.Revision + 1}
	delete(s.player.subscriptions, s)
	close(s.changed)
}

// Rows returns what the view shows now. It has no rows before the first have come, and after the subscription has
// ended. It copies nothing, so a game can call it for each frame, and redraw when [Rows.Revision] has risen.
func (s *Subscription) Rows() Rows {
	s.player.mu.Lock()
	defer s.player.mu.Unlock()
	return s.rows
}

// Next waits until the view has rows that Next has not yet returned, and returns the latest. The first call thus waits
// for the first rows, which may be an empty list. Once the subscription has ended, Next returns [Subscription.Err].
//
// Each change is returned once, so only one part of a program should call this.
func (s *Subscription) Next(ctx context.Context) (Rows, error) {
	for {
		rows, isNew, err := s.takeRows()
		if isNew || err != nil {
			return rows, err
		}
		select {
		case <-s.changed:
		case <-ctx.Done():
			return Rows{}, ctx.Err()
		}
	}
}

// takeRows returns the rows, and whether they have changed since it was last called.
func (s *Subscription) takeRows() (_ Rows, isNew bool, _ error) {
	s.player.mu.Lock()
	defer s.player.mu.Unlock()
	isNew = s.rows.Revision != s.returned
	s.returned = s.rows.Revision
	return s.rows, isNew, s.err
}

// Changed returns a channel that receives when [Subscription.Rows] may have changed, and is closed when the
// subscription ends. It takes the place of Next in a program that waits for several things at once.
func (s *Subscription) Changed() <-chan struct{} { return s.changed }

// Err returns why the subscription has ended, or nil while it lasts. That is one of these:
//
//   - A [*client.Error] with the game's refusal, if the player may not see the view, or may no longer.
//   - A [*client.Error] with the code [ErrUnknownView] or [ErrTooManyViews].
//   - [Player.Err], if the session has ended.
//   - [ErrUnsubscribed], after Close.
func (s *Subscription) Err() error {
	s.player.mu.Lock()
	defer s.player.mu.Unlock()
	return s.err
}

// Close ends the subscription, which makes room for another at once. It does nothing if the subscription has ended.
func (s *Subscription) Close() {
	s.player.update(func(time.Duration) {
		if s.err == nil {
			s.player.core.Unsubscribe(s.id)
			s.end(ErrUnsubscribed)
		}
	})
}
