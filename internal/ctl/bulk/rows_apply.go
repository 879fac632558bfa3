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

// applyRows writes the rows that Check found to be new.
func (im *Import) applyRows(ctx context.Context) error {
	for _, t := range im.tables.sorted() {
		batches := slices.Collect(slices.Chunk(t.rows, batchRows))
		err := inParallel(ctx, writers, len(batches), func(ctx context.Context, i int) error {
			return im.applyRowBatch(ctx, t, batches[i])
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// applyRowBatch submits one transaction for each row.
func (im *Import) applyRowBatch(ctx context.Context, t *worldTable, rows []*row) (failure error) {
	txs := make([]client.Tx, len(rows))
	for i, r := range rows {
		// The version keeps the op from overwriting anything but the row that the check saw.
		value := json.RawMessage(t.valueOf(r.cells))
		put := client.PutRow{Table: t.Name, Key: r.key, Value: value, Owner: r.owner, IfVersion: &r.version}
		txs[i] = client.Tx{Once: im.onceOf(r), Reason: "import", Ops: []client.Op{put}}
	}

	var imported int64
	for i, outcome := range im.client.DoBatch(ctx, txs) {
		r := rows[i]
		switch refusal, _ := errors.AsType[*client.Error](outcome.Err); {
		case outcome.Err == nil:
			imported++
		case refusal.Code == client.ErrAlreadyDone:
			im.fault(r.sourceLine, "another run has imported the row %q of %s meanwhile", r.key, t.Name)
		case refusal.Seq == 0:
			failure = fmt.Errorf("import the row %q of %s: %w", r.key, t.Name, outcome.Err)
		default:
			im.fault(r.sourceLine, "%v", refusal)
		}
	}
	im.advance("importing", &im.report.Imported, imported, im.report.New)
	return failure
}
