package world

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// RevertOfLines is the value of the exact op "revert". The original revert's record names the changes that it undid by
// their seqs, which differ on the new timeline. So this value names them by their positions in earlier lines.
type RevertOfLines struct {
	// Lines has the undone changes of each line, by the line's key. A change is the number of events that it lies
	// before the line's last event.
	Lines map[string][]uint64 `json:"lines,omitempty"`
	// Remade is copied from the original's record. It names items, which keep their ids.
	Remade [][2]int64 `json:"remade,omitempty"`
}

func parseRevert(op *field.Record) (value RevertOfLines, err error) {
	if json.Unmarshal(codec.Unview(op.Text[field.Value]), &value) != nil {
		return value, fmt.Errorf("value %.60s is not that of a revert's line", op.Text[field.Value])
	}
	return value, nil
}

func checkExactRevert(op *field.Record) error {
	_, err := parseRevert(op)
	return err
}

// exactRevert makes the transaction a revert, with a record from which later reverts know what it has undone.
// It is refused unless the lines that it undoes are committed, or it would take back what was never given again.
func (t *Txn) exactRevert(op *field.Record) error {
	value, err := parseRevert(op)
	if err != nil {
		return err
	}
	var undone []uint64
	for _, key := range slices.Sorted(maps.Keys(value.Lines)) {
		t.work++
		answer, found, err := LookupKey(layeredCold{t.World, t.cold}, key)
		if err != nil {
			return err
		}
		if !found || answer.Refused() {
			return t.refuse("version_mismatch", "it undoes the transaction %.255s, which this world has not committed", key)
		}
		for _, before := range value.Lines[key] {
			undone = append(undone, answer.Seq-min(before, answer.Seq))
		}
	}
	slices.Sort(undone)
	record, err := json.Marshal(struct {
		Undone []uint64   `json:"undone"`
		Remade [][2]int64 `json:"remade,omitempty"`
	}{undone, value.Remade})
	if err != nil {
		return err
	}
	return t.Revert(string(record), t.seq)
}
