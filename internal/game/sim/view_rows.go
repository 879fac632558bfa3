package sim

import (
	"errors"
	"slices"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

// List is what a view shows of a selection. It has nothing that the view does not list.
type List struct {
	// Rows are JSON objects.
	Rows []string
	// Count is the number of rows in the selection, which may be more than the list has.
	Count int64
	// Rank is that of the first row, or 0 if the view shows no ranks.
	Rank int64
}

// listWriter builds a list within the limits of a view.
type listWriter struct {
	List
	row   []byte // the row that is being written
	bytes int
}

// add adds the row that has been written. It reports false, and adds nothing, if the list is full.
func (l *listWriter) add() bool {
	l.bytes += len(l.row)
	fits := len(l.Rows) < contract.MaxViewRows && l.bytes <= contract.MaxViewBytes
	if fits {
		l.Rows = append(l.Rows, string(l.row))
	}
	return fits
}

// List reads the rows of a selection. It runs no code of the game's. It appends what it has read to reads, which may be
// nil.
func (r *Reader) List(view *View, selection Selection, reads *[]world.Dependency) (list List, err error) {
	r.txn.BeginRun(reads)
	if view.OfContainer {
		list, err = r.listContainer(view, selection.Holder)
	} else {
		list, err = r.listRange(view, selection.Range)
	}
	// The world's message may name a key or an account, which the viewer is not to learn.
	if refused, is := errors.AsType[*world.Refusal](err); is {
		err = refusal(refused.Code, "the %s cannot show what it has chosen for you", view.Label)
	}
	return list, err
}

func (r *Reader) listRange(view *View, query world.RowQuery) (List, error) {
	// A page ends only after the row that fills it, so it is asked to end one large row early.
	const maxRowBytes = 2 * schema.MaxValueBytes
	query.Excerpt = &world.Excerpt{
		Fields:   view.Members,
		MaxBytes: contract.MaxViewBytes - maxRowBytes,
		RowBytes: len(`{"key":"","owner":"","value":}`),
	}
	page, err := r.txn.Query(query)
	if refused, is := errors.AsType[*world.Refusal](err); is && refused.Code == "unknown_row" {
		return List{}, nil // nothing is around a row that is not there, until it comes
	}
	list := listWriter{List: List{Count: page.Count}}
	for _, row := range page.Rows {
		if view.ShowsRank && list.Rank == 0 {
			list.Rank = row.Rank
		}
		list.row = view.appendRow(list.row[:0], &row)
		if added := list.add(); !added {
			break
		}
	}
	return list.List, err
}

func (view *View) appendRow(dst []byte, row *world.Row) []byte {
	dst = append(dst, '{')
	if view.ShowsKey {
		dst = jsonscan.TextMember(dst, "key", row.Key)
	}
	if view.ShowsOwner && row.Owner != "" {
		dst = jsonscan.TextMember(dst, "owner", row.Owner)
	}
	dst = append(jsonscan.Name(dst, "value"), row.Value...)
	return append(dst, '}')
}

// appendMembers appends a JSON object with only the members that the view lists.
func (view *View) appendMembers(dst []byte, object string) []byte {
	dst = append(dst, '{')
	scan := jsonscan.New(object)
	scan.Object(func(name string) {
		value := scan.Skip()
		if slices.Contains(view.Members, name) {
			dst = append(jsonscan.Key(dst, name), value...)
		}
	})
	return append(dst, '}')
}

func (r *Reader) listContainer(view *View, name string) (List, error) {
	holder, err := r.txn.FindHolder(name)
	if err != nil {
		return List{}, err
	}
	var list listWriter
	list.Count = holder.StackCount()
	holder.EachBalance(func(currency string, amount int64) {
		list.Count++
		row := jsonscan.TextMember(append(list.row[:0], '{'), "currency", currency)
		list.row = append(jsonscan.IntMember(row, "amount", amount), '}')
		list.add()
	})
	holder.EachStack(0, func(stack world.Stack) bool {
		list.row = view.appendStack(list.row[:0], &stack)
		return list.add()
	})
	return list.List, nil
}

func (view *View) appendStack(dst []byte, stack *world.Stack) []byte {
	dst = append(dst, '{')
	dst = jsonscan.IntMember(dst, "id", stack.ID)
	dst = jsonscan.TextMember(dst, "kind", stack.Kind)
	dst = jsonscan.IntMember(dst, "quantity", stack.Quantity)
	dst = jsonscan.TextMember(dst, "slot", stack.Slot)
	dst = jsonscan.IntMember(dst, "version", stack.Version)
	dst = view.appendMembers(jsonscan.Name(dst, "attrs"), stack.Attrs)
	return append(dst, '}')
}
