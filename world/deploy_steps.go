package world

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
	"github.com/worlddb/worldd/world/schema"
)

// A deploy step is work that a game does once in a world's life. The world records how far each step has come, in the
// same transaction as the step's effects.
//
// A step that goes through all accounts, or all rows of a table, is a walk. It visits them in the order of their keys,
// and only those that existed when it began. So the world marks each one that is made ahead of the walk's cursor.

// StepProgress says how far a deploy step has come.
type StepProgress struct {
	Name     string
	Finished bool
	// Visited counts the accounts or rows for which a walk has run.
	Visited int64

	// The rest is set only for a walk that has not finished.

	// Table is the game table that the walk goes through, or "" for the accounts.
	Table string
	// Cursor is the last key that the walk has passed, or "" at its start.
	Cursor string
	// Total is the number of accounts or rows when the walk began.
	Total int64
}

// StepProgress returns the progress of a deploy step, and whether the step has begun.
func (w *World) StepProgress(name string) (progress StepProgress, begun bool) {
	if row, found := w.tables[finishedStepTable].Get(codec.Unview(name)); found {
		r := codec.NewReader(row)
		return StepProgress{Name: name, Finished: true, Visited: r.Int()}, true
	}
	if row, found := w.tables[walkTable].Get(codec.Unview(name)); found {
		return decodeWalk(name, bytes.Clone(row)), true
	}
	return StepProgress{Name: name}, false
}

// Walks returns the walks that have begun and not finished, in the order of their names.
func (w *World) Walks() (walks []StepProgress) {
	w.scan(walkTable, nil, func(name, row []byte) bool {
		walks = append(walks, decodeWalk(string(name), bytes.Clone(row)))
		return true
	})
	return walks
}

// decodeWalk reads a row of walkTable. The strings alias the row.
func decodeWalk(name string, row []byte) StepProgress {
	r := codec.NewReader(row)
	return StepProgress{Name: name, Visited: r.Int(), Total: r.Int(), Table: r.Text(), Cursor: r.Text()}
}

// KeysAhead returns, in order, up to limit of the account ids or row keys that follow a walk's cursor.
func (w *World) KeysAhead(cold ColdIndex, walk StepProgress, limit int) (keys []string, err error) {
	if walk.Table == "" {
		return w.Accounts(cold, "", walk.Cursor, limit)
	}
	table, err := w.findTable(walk.Table, schema.Active)
	if err != nil {
		return nil, err
	}
	w.tables[gameRowTable].Ascend(table.appendRowKey(nil, walk.Cursor+"\x00"), func(key, _ []byte) bool {
		own, inTable := bytes.CutPrefix(key, table.prefix)
		if inTable {
			keys = append(keys, string(own))
		}
		return inTable && len(keys) < limit
	})
	return keys, nil
}

// IsDueForVisit reports whether an account or a row ahead of a walk's cursor exists, and is older than the walk.
func (t *Txn) IsDueForVisit(walk StepProgress, key string) (bool, error) {
	if _, isNew := t.tables[newInWalkTable].Get(newInWalkKey(walk.Name, key)); isNew {
		return false, nil
	}
	if walk.Table == "" {
		return t.Exists(key)
	}
	table, err := t.findTable(walk.Table, schema.Active)
	if err != nil {
		return false, err
	}
	return t.storedRow(table, key).version != 0, nil
}

func newInWalkKey(name, key string) []byte { return []byte(name + "\x00" + key) }

// RecordStep stores the progress of a deploy step. It must come before the step's effects.
//
// The account at a walk's cursor can pay out in this transaction even if it is frozen, so that its goods can be
// converted like everybody's.
func (t *Txn) RecordStep(progress StepProgress) error {
	kind := EventAdvanceStep
	if progress.Finished {
		kind = EventFinishStep
	}
	e := t.namedEvent(kind, progress.Name)
	if progress.Visited > 0 {
		e.SetInt(field.Number, progress.Visited)
	}
	if progress.Finished {
		return t.emit(e)
	}

	e.SetInt(field.Quantity, progress.Total)
	if progress.Cursor != "" {
		e.SetText(field.Key, progress.Cursor)
	}
	if progress.Table != "" {
		e.SetText(field.Table, progress.Table)
	} else {
		t.settling = progress.Cursor
	}
	return t.emit(e)
}

// progressOf returns the progress that an event or an exact op records. Its strings alias the record.
func progressOf(kind EventKind, f *field.Record) StepProgress {
	return StepProgress{
		Name:     f.Text[field.Name],
		Finished: kind == EventFinishStep,
		Visited:  f.Int[field.Number],
		Table:    f.Text[field.Table],
		Cursor:   f.Text[field.Key],
		Total:    f.Int[field.Quantity],
	}
}

// checkStepAdvances returns an error unless next is further than what the world has of that step.
func (w *World) checkStepAdvances(next StepProgress) error {
	stored, begun := w.StepProgress(next.Name)
	switch {
	case stored.Finished:
		return errors.New("the step has finished")
	case begun && !next.Finished && (next.Table != stored.Table || next.Cursor <= stored.Cursor):
		return errors.New("the step has passed that place")
	}
	return nil
}

func (w *World) applyStepProgress(e *Event) error {
	progress := progressOf(e.Kind, &e.Record)
	if err := w.checkStepAdvances(progress); err != nil {
		return err
	}
	w.unmarkPassed(progress)

	name := []byte(progress.Name)
	if progress.Finished {
		w.remove(walkTable, name)
		w.put(finishedStepTable, name, appendNumbers(nil, progress.Visited))
		return nil
	}
	row := appendNumbers(nil, progress.Visited, progress.Total)
	row = codec.AppendString(row, progress.Table)
	w.put(walkTable, name, codec.AppendString(row, progress.Cursor))
	return nil
}

// markNewInWalks keeps the walks that have begun away from a new row, or from a new account if table is "".
func (w *World) markNewInWalks(table, key string) {
	if w.tables[walkTable].Len() == 0 {
		return
	}
	for _, walk := range w.Walks() {
		if walk.Table == table && key > walk.Cursor {
			w.put(newInWalkTable, newInWalkKey(walk.Name, key), nil)
		}
	}
}

// unmarkPassed removes the marks that a walk has no more use for.
func (w *World) unmarkPassed(walk StepProgress) {
	prefix := newInWalkKey(walk.Name, "")
	var passed [][]byte
	w.scan(newInWalkTable, prefix, func(mark, _ []byte) bool {
		isPassed := walk.Finished || string(mark[len(prefix):]) <= walk.Cursor
		if isPassed {
			passed = append(passed, bytes.Clone(mark))
		}
		return isPassed
	})
	for _, mark := range passed {
		w.remove(newInWalkTable, mark)
	}
}

// fingerprintStep returns the fingerprint of a step's progress. It covers the number of finished steps too, so that the
// lines of a restore list keep the steps in their order.
func (w *World) fingerprintStep(name string) string {
	progress, begun := w.StepProgress(name)
	return fingerprint(fmt.Sprint(w.tables[finishedStepTable].Len(), begun, progress.Finished, " ", progress.Cursor))
}

// exactStep returns the rules of the exact op that repeats a step's progress. It is refused once the restored world has
// come that far by itself, and so is the rest of its line. That is why no step pays twice.
func exactStep(kind EventKind) func(*Txn, *field.Record) error {
	return ifUnchanged(kind, func(t *Txn, op *field.Record) error {
		progress := progressOf(kind, op)
		if err := t.checkStepAdvances(progress); err != nil {
			return t.refuse("already_done", "%s: %v", progress.Name, err)
		}
		return t.RecordStep(progress)
	})
}
