package vault

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

const (
	collectPageRows    = 2000
	collectPageTimeout = time.Minute
	// After each page, a pass rests for collectRestFactor times as long as the page took.
	collectRestFactor = 3
)

// Collection describes one pass of garbage collection over a timeline's blobs.
type Collection struct {
	// At is the world's position when the pass began.
	At replay.Position
	// Oldest is the earliest seq to which any node can recover.
	Oldest uint64
	// Sleeper looks up an account in the committed world. It returns the sleeper, or nil if the account is not one,
	// and the seq at which it looked.
	Sleeper func(account string) (*world.Sleeper, uint64, error)
}

// blobRow is a row of worldd_vault.blobs, without the blob itself.
type blobRow struct {
	blobRef
	origin      int64
	releasedSeq *uint64 // a seq by which the account had woken, or nil
}

// Collect marks the blobs of accounts that have woken as released at the current seq, and deletes the blobs whose
// release has left the journal. It checks every row against the world, so it also finds what a crash left behind.
func (v Vault) Collect(ctx context.Context, c Collection) (deleted int, err error) {
	var after blobRef
	for {
		began := time.Now()
		page, n, err := v.collectPage(ctx, c, after)
		deleted += n
		if err != nil {
			return deleted, fmt.Errorf("collect blobs: %w", err)
		}
		if len(page) < collectPageRows {
			return deleted, nil
		}
		after = page[len(page)-1].blobRef

		select {
		case <-time.After(collectRestFactor * time.Since(began)):
		case <-ctx.Done():
		}
	}
}

// collectPage collects among the page of rows that follows a blob, and returns that page.
func (v Vault) collectPage(ctx context.Context, c Collection, after blobRef) (page []blobRow, deleted int, err error) {
	ctx, cancel := context.WithTimeout(ctx, collectPageTimeout)
	defer cancel()
	page, err = v.listPage(ctx, c.At.Timeline, after)
	if err != nil {
		return nil, 0, err
	}
	deleted, err = v.collectRows(ctx, c, page)
	return page, deleted, err
}

func (v Vault) listPage(ctx context.Context, timeline string, after blobRef) ([]blobRow, error) {
	rows, _ := v.DB.Query(ctx, `SELECT account, seq, sum, origin, released_seq FROM worldd_vault.blobs
		WHERE (account, seq, sum) > ($1::text, $2::bigint, $3::bytea) AND timeline = $4
		ORDER BY account, seq, sum LIMIT $5`,
		after.account, int64(after.seq), after.sum[:], timeline, collectPageRows)
	return pgx.CollectRows(rows, func(scanned pgx.CollectableRow) (row blobRow, err error) {
		var sum []byte
		err = scanned.Scan(&row.account, &row.seq, &sum, &row.origin, &row.releasedSeq)
		copy(row.sum[:], sum)
		return row, err
	})
}

func (v Vault) collectRows(ctx context.Context, c Collection, rows []blobRow) (deleted int, err error) {
	var toRetain, toRelease, toDelete refList
	var latestSeq uint64
	for _, row := range rows {
		sleeper, seq, err := c.Sleeper(row.account)
		if err != nil {
			return 0, err
		}
		latestSeq = seq

		ownOrigin := c.At.Origin(row.seq)
		ofAnotherCopy := ownOrigin != 0 && ownOrigin != row.origin
		switch {
		case row.seq > c.At.Seq || ofAnotherCopy:
			// The blob is newer than this pass, or another copy of the data directory stored it.
		case sleeper != nil && refOf(sleeper) == row.blobRef:
			// A blob that is in use has been released only if the data directory was put back from an older copy.
			if row.releasedSeq != nil {
				toRetain.add(row.blobRef)
			}
		case row.releasedSeq == nil:
			toRelease.add(row.blobRef)
		case *row.releasedSeq <= c.Oldest:
			toDelete.add(row.blobRef)
		}
	}

	const (
		matchRefs = unnestRefs + `
			WHERE (b.account, b.seq, b.sum, b.timeline) = (ref.account, ref.seq, ref.sum, $4::text)`
		setReleased = `UPDATE worldd_vault.blobs b SET released_seq = nullif($5::bigint, 0) FROM ` + matchRefs
		deleteBlobs = `DELETE FROM worldd_vault.blobs b USING ` + matchRefs
	)
	if err := v.execForRefs(ctx, setReleased, toRetain, c.At.Timeline, 0); err != nil {
		return 0, err
	}
	if err := v.execForRefs(ctx, setReleased, toRelease, c.At.Timeline, int64(latestSeq)); err != nil {
		return 0, err
	}
	if err := v.execForRefs(ctx, deleteBlobs, toDelete, c.At.Timeline); err != nil {
		return 0, err
	}
	return len(toDelete.accounts), nil
}

// execForRefs runs a statement whose parameters are refs and then more. It does nothing if refs is empty.
func (v Vault) execForRefs(ctx context.Context, sql string, refs refList, more ...any) error {
	if len(refs.accounts) == 0 {
		return nil
	}
	_, err := v.DB.Exec(ctx, sql, refs.args(more...)...)
	return err
}
