package sim

import (
	"slices"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/world"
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
func (r *Reader) List(view *View, selection Selection, reads *[]world.Dependency) (List, error) {
	r.txn.BeginRun(reads)
	if view.OfContainer {
		return r.listContainer(view, selection.Holder)
	}
	return r.listRange(view, selection.Range)
}

func (r *Reader) listRange(view *View, query world.RowQuery) (List, error) {
	var list listWriter
	if query.Limit == 0 {
		query.Limit = world.DefaultQueryRows
	}
	// Large rows end a page early, however little of them the view shows.
	for {
		page, err := r.txn.Query(query)
		if err != nil {
			return List{}, err
		}
		list.Count = page.Count
		for _, row := range page.Rows {
			if view.ShowsRank && list.Rank == 0 {
				list.Rank = row.Rank
			}
			list.row = view.appendRow(list.row[:0], &row)
			if added := list.add(); !added {
				return list.List, nil
			}
		}
		query.Limit -= len(page.Rows)
		query.After = page.Next
		if query.Limit == 0 || page.Next == "" || query.Around != "" {
			return list.List, nil
		}
	}
}

func (view *View) appendRow(dst []byte, row *world.Row) []byte {
	dst = append(dst, '{')
	if view.ShowsKey {
		dst = jsonscan.TextMember(dst, "key", row.Key)
	}
	if view.ShowsOwner && row.Owner != "" {
		dst = jsonscan.TextMember(dst, "owner", row.Owner)
	}
	dst = view.appendMembers(jsonscan.Name(dst, "value"), row.Value)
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
