package bulk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/worlddb/worldd/client"
)

// batchRows is how many rows a batch has, so that a live world's other callers do not wait long behind it.
const batchRows = 1000

// nobody is the account of an op that is to change nothing. The op "leave" ignores an account that does not exist.
const nobody = "worldd.import:nobody"

// applyRows writes the rows that Check found to be new, and records those that it found in the world.
func (im *Import) applyRows(ctx context.Context) error {
	for _, t := range im.tables.sorted() {
		if err := inBatches(ctx, t, t.unrecorded, im.recordRows); err != nil {
			return err
		}
		if err := inBatches(ctx, t, t.rows, im.writeRows); err != nil {
			return err
		}
	}
	return nil
}

func inBatches(
	ctx context.Context, t *worldTable, rows []*row, send func(context.Context, *worldTable, []*row) error,
) error {
	batches := slices.Collect(slices.Chunk(rows, batchRows))
	return inParallel(ctx, writers, len(batches), func(ctx context.Context, i int) error {
		return send(ctx, t, batches[i])
	})
}

// recordRows uses up the onces of rows that need no writing. Otherwise a second run would take them for new, and undo
// what the game has done to them since.
func (im *Import) recordRows(ctx context.Context, t *worldTable, rows []*row) error {
	nothing := []client.Op{client.Leave{Account: nobody}}
	txs := make([]client.Tx, len(rows))
	for i, r := range rows {
		txs[i] = client.Tx{Key: undatedKey(), Once: im.onceOf(r), Reason: "import", Ops: nothing}
	}
	for i, outcome := range im.client.DoBatch(ctx, txs) {
		if outcome.Err != nil && !errors.Is(outcome.Err, client.ErrAlreadyDone) {
			return fmt.Errorf("record the row %q of %s: %w", rows[i].key, t.Name, outcome.Err)
		}
	}
	return nil
}

// writeRows submits one transaction for each row, under the first of the row's keys that is unused.
func (im *Import) writeRows(ctx context.Context, t *worldTable, rows []*row) (err error) {
	for len(rows) > 0 && err == nil {
		rows, err = im.attemptRows(ctx, t, rows)
	}
	return err
}

// attemptRows makes one attempt at each row. It returns the rows whose key had been used, ready for their next attempt.
func (im *Import) attemptRows(ctx context.Context, t *worldTable, rows []*row) (again []*row, failure error) {
	txs := make([]client.Tx, len(rows))
	for i, r := range rows {
		// The version keeps the op from overwriting anything but the row that the check saw.
		value := json.RawMessage(t.valueOf(r.cells))
		put := client.PutRow{Table: t.Name, Key: r.key, Value: value, Owner: r.owner, IfVersion: &r.version}
		txs[i] = client.Tx{Key: im.keyOf(t, r, r.attempt), Once: im.onceOf(r), Reason: "import", Ops: []client.Op{put}}
	}

	var imported int64
	for i, outcome := range im.client.DoBatch(ctx, txs) {
		r := rows[i]
		switch refusal, _ := errors.AsType[*client.Error](outcome.Err); {
		case outcome.Err == nil:
			imported++
		case refusal.Code == client.ErrKeyConflict || refusal.Replayed:
			r.attempt.number++
			again = append(again, r)
		case refusal.Code == client.ErrAlreadyDone:
			im.fault(r.sourceLine, "another run has imported the row %q of %s meanwhile", r.key, t.Name)
		case refusal.Seq == 0:
			failure = fmt.Errorf("import the row %q of %s: %w", r.key, t.Name, outcome.Err)
		default:
			im.fault(r.sourceLine, "%v", refusal)
		}
	}
	im.advance("importing", &im.report.Imported, imported, im.report.New)
	return again, failure
}
