package revert

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

// A change to a row is undone only if every later change to that row is undone too, by this revert or by an earlier
// one. So a revert never overwrites what somebody else has written.

// RowLeft is a row whose chosen changes are not undone, or not all of them.
type RowLeft struct {
	Table string `json:"table"`
	Key   string `json:"key"`
	// Code is changed_since, owner_deleted or not_unique. Message says the same to a person.
	Code    string `json:"code"`
	Message string `json:"message"`
}

type rowID struct{ table, key string }

func (a rowID) compare(b rowID) int {
	return cmp.Or(cmp.Compare(a.table, b.table), cmp.Compare(a.key, b.key))
}

// rowTrail is what has happened to a row since a chosen change first touched it.
type rowTrail struct {
	// now is the row after its latest change, or nil if that deleted it.
	now *history.Row
	// changes are those since the last change that stands, oldest first.
	changes []rowChange
	// changedAt is the seq of the transaction that keeps earlier chosen changes from being undone, or 0.
	changedAt uint64
}

// rowChange is a change that is to be undone, or else one that an earlier revert made or undid.
type rowChange struct {
	seq, txSeq uint64
	old        *history.Row
	chosen     bool
}

// followRow adds a change of a row to p.chosen if it is wanted, and to the row's trail if the row has one. It returns
// how many bytes it has kept.
func (p *planner) followRow(s *step, isWanted, isRevert bool) (kept int) {
	id := rowID{s.Table, s.Key}
	trail := p.rows[id]
	if trail == nil && !isWanted {
		return 0
	}
	if trail == nil {
		trail = new(rowTrail)
		p.rows[id] = trail
		kept += history.EntryBytes + len(s.Table) + len(s.Key)
	}
	kept -= trail.now.Size()
	trail.now = s.NewRow()
	kept += trail.now.Size()
	if isWanted {
		s.Value = nil // the trail has it for as long as it matters
		p.chosen = append(p.chosen, s)
	}

	undone := p.undone[s.seq]
	if isWanted || undone || isRevert {
		trail.changes = append(trail.changes, rowChange{seq: s.seq, txSeq: s.txSeq, old: s.Old, chosen: isWanted && !undone})
		return kept + history.EntryBytes + s.Old.Size()
	}
	trail.changes = nil
	trail.changedAt = s.txSeq
	return kept
}

// rowReturn is the way back for one row.
type rowReturn struct {
	rowID
	// now and target are the row as it is and as it should be. Each is nil if there is no such row.
	now, target *history.Row
	// undoes has the seqs of the changes that the return undoes.
	undoes []uint64
	// left is set if the row must stay as it is.
	left *RowLeft
	// vacates is set if another row needs a place in a unique index that this row has now.
	vacates bool
}

func (r *rowReturn) leave(code, format string, args ...any) {
	r.left = &RowLeft{Table: r.table, Key: r.key, Code: code, Message: fmt.Sprintf(format, args...)}
}

// walkBack undoes the row's chosen changes in memory, newest first, until it meets one that is followed by a change
// which stands.
func (t *rowTrail) walkBack(id rowID, table *schema.Table) *rowReturn {
	r := &rowReturn{rowID: id, now: t.now, target: t.now}
	after := t.now
	var laterTx uint64
	for _, c := range slices.Backward(t.changes) {
		if c.chosen {
			// An earlier revert and what it undid cancel out, but not if that revert was itself reverted.
			if after != r.target && !sameRow(table, after, r.target) {
				t.changedAt = laterTx
				break
			}
			r.target = c.old
			r.undoes = append(r.undoes, c.seq)
		}
		after = c.old
		laterTx = c.txSeq
	}
	return r
}

// planRows returns the ops that give the rows their earlier values. It drops from p.chosen the changes that it cannot
// undo, so that a later revert can still undo them, and names their rows in the plan.
func (p *planner) planRows(ctx context.Context) ([]history.Change, error) {
	if len(p.rows) == 0 {
		return nil, nil
	}
	tables, err := p.readTables()
	if err != nil {
		return nil, err
	}
	var returns []*rowReturn
	for _, id := range slices.SortedFunc(maps.Keys(p.rows), rowID.compare) {
		r := p.rows[id].walkBack(id, tables[id.table])
		returns = append(returns, r)
		if err := cmp.Or(ctx.Err(), p.Meter.Add(stepBytes), p.checkOwner(r)); err != nil {
			return nil, err
		}
	}
	returning := slices.DeleteFunc(slices.Clone(returns), func(r *rowReturn) bool {
		return r.left != nil || sameRow(tables[r.table], r.now, r.target)
	})
	if err := p.checkUnique(ctx, tables, returning); err != nil {
		return nil, err
	}
	p.dropLeft(returns)
	return rowOps(returning), nil
}

// readTables returns the definitions of the tables, including the retired ones, by name.
func (p *planner) readTables() (map[string]*schema.Table, error) {
	tables := map[string]*schema.Table{}
	err := p.ReadWorld(func(w *world.World) error {
		for _, table := range w.Catalog().Tables { // a catalog is replaced as a whole, and never changed
			tables[table.Name] = &table
		}
		return nil
	})
	return tables, err
}

// checkOwner leaves a row that would go back to a deleted account, since that account's data has been erased.
func (p *planner) checkOwner(r *rowReturn) error {
	if len(r.undoes) == 0 || r.target == nil || r.target.Owner == "" {
		return nil
	}
	owner, err := p.account(r.target.Owner)
	if owner == nil && err == nil {
		r.leave("owner_deleted", "its earlier owner %s has been deleted", r.target.Owner)
	}
	return err
}

// dropLeft drops from p.chosen the changes to rows that the returns do not undo, and lists their rows in the plan.
func (p *planner) dropLeft(returns []*rowReturn) {
	undoing := map[uint64]bool{}
	for _, r := range returns {
		if r.left == nil {
			maps.Copy(undoing, setOf(r.undoes))
		}
	}
	isLeft := func(s *step) bool { return s.Table != "" && !undoing[s.seq] }
	hasLeft := map[rowID]bool{}
	for _, s := range p.chosen {
		if isLeft(s) {
			hasLeft[rowID{s.Table, s.Key}] = true
		}
	}
	p.chosen = slices.DeleteFunc(p.chosen, isLeft)

	for _, r := range returns {
		switch changedAt := p.rows[r.rowID].changedAt; {
		case r.left != nil:
			p.plan.RowsLeft = append(p.plan.RowsLeft, *r.left)
		case hasLeft[r.rowID]:
			message := fmt.Sprintf("it was changed again at seq %d", changedAt)
			if len(r.undoes) > 0 {
				message += ", so only the changes after that are undone"
			}
			p.plan.RowsLeft = append(p.plan.RowsLeft, RowLeft{r.table, r.key, "changed_since", message})
		}
	}
}

// rowOps returns the ops for the rows that are not left. Deletions come first, since they free places in unique
// indexes. The first op on each row names the row's version, so the revert is refused if the row changes meanwhile.
func rowOps(returns []*rowReturn) []history.Change {
	var deletions, puts []history.Change
	for _, r := range returns {
		if r.left != nil {
			continue
		}
		var version int64 // 0 says that the row must not exist
		if r.now != nil {
			version = r.now.Version
		}
		// A put_row that names no owner would keep the present one.
		losesOwner := r.now != nil && r.target != nil && r.now.Owner != "" && r.target.Owner == ""
		if r.target == nil || r.vacates || losesOwner {
			deletions = append(deletions, history.Change{Op: "delete_row", Table: r.table, Key: r.key, IfVersion: new(version)})
			version = 0
		}
		if r.target != nil {
			puts = append(puts, history.Change{
				Op:        "put_row",
				Table:     r.table,
				Key:       r.key,
				Owner:     r.target.Owner,
				Value:     r.target.Value,
				IfVersion: new(version),
			})
		}
	}
	return append(deletions, puts...)
}

// sameRow reports whether two rows, either of which may be nil, have the same owner and value.
func sameRow(table *schema.Table, a, b *history.Row) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Owner == b.Owner && maps.Equal(fieldsOf(table, a), fieldsOf(table, b))
}

// zeroes has the JSON of each type's zero, as an event spells it.
var zeroes = map[schema.Type]string{
	schema.Text: `""`,
	schema.Int:  `"0"`,
	schema.Bool: `false`,
	schema.Time: `"0001-01-01T00:00:00.000000Z"`,
	schema.JSON: `null`,
}

// fieldsOf returns the JSON of every field of a row, by name. An event lacks the fields that were added after it.
func fieldsOf(table *schema.Table, row *history.Row) map[string]string {
	var written map[string]json.RawMessage
	_ = json.Unmarshal(row.Value, &written) // the world wrote it
	fields := map[string]string{}
	for _, f := range table.Fields {
		fields[f.Name] = cmp.Or(string(written[f.Name]), zeroes[f.Type])
	}
	return fields
}
