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
	collectPage    = 2000
	collectTimeout = time.Minute
	// collectRest is how many times as long as a page took the pass then leaves the machine to others.
	collectRest = 3
)

// Collection is one pass over a timeline's blobs.
type Collection struct {
	// At is where the world stood when the pass began.
	At replay.Position
	// Oldest is the earliest seq to which any node can recover.
	Oldest uint64
	// Sleeper returns the committed world's sleeper of that id, or nil, and the seq at which that is so.
	Sleeper func(account string) (*world.Sleeper, uint64, error)
}

type row struct {
	Ref
	origin   int64
	released *uint64
}

// Collect marks each blob whose account has woken, and deletes those whose mark has left
// the journal. It asks the world about every row, so it also finds what a crash left behind.
func (v Vault) Collect(ctx context.Context, c Collection) (deleted int, err error) {
	for after := (Ref{}); ; {
		began := time.Now()
		pageCtx, cancel := context.WithTimeout(ctx, collectTimeout)
		page, err := v.list(pageCtx, c.At.Timeline, after)
		var n int
		if err == nil {
			n, err = v.collect(pageCtx, c, page)
		}
		cancel()
		deleted += n
		if err != nil {
			return deleted, fmt.Errorf("collect blobs: %w", err)
		}
		if len(page) < collectPage {
			return deleted, nil
		}
		after = page[len(page)-1].Ref
		select {
		case <-time.After(collectRest * time.Since(began)):
		case <-ctx.Done():
		}
	}
}

func (v Vault) list(ctx context.Context, timeline string, after Ref) ([]row, error) {
	rows, _ := v.DB.Query(ctx, `SELECT account, seq, sum, origin, released_seq FROM worldd_vault.blobs
		WHERE (account, seq, sum) > ($1::text, $2::bigint, $3::bytea) AND timeline = $4 ORDER BY account, seq, sum LIMIT $5`,
		after.Account, int64(after.Seq), after.Sum[:], timeline, collectPage)
	return pgx.CollectRows(rows, func(scanned pgx.CollectableRow) (r row, err error) {
		var sum []byte
		err = scanned.Scan(&r.Account, &r.Seq, &sum, &r.origin, &r.released)
		copy(r.Sum[:], sum)
		return r, err
	})
}

func (v Vault) collect(ctx context.Context, c Collection, page []row) (deleted int, err error) {
	var needed, woken, dead refs
	var latest uint64
	for _, r := range page {
		s, seq, err := c.Sleeper(r.Account)
		latest = seq
		if err != nil {
			return 0, err
		}
		switch own := c.At.Origin(r.Seq); {
		case r.Seq > c.At.Seq || own != 0 && own != r.origin: // too new to judge, or another copy's
		case s != nil && refTo(s) == r.Ref:
			// It has a mark only if the data directory has been put back from an older copy.
			if r.released != nil {
				needed.add(r.Ref)
			}
		case r.released == nil:
			woken.add(r.Ref)
		case *r.released <= c.Oldest:
			dead.add(r.Ref)
		}
	}
	const match = unnestRefs + ` WHERE (b.account, b.seq, b.sum, b.timeline) = (ref.account, ref.seq, ref.sum, $4::text)`
	const mark = `UPDATE worldd_vault.blobs b SET released_seq = nullif($5::bigint, 0) FROM ` + match
	exec := func(sql string, list refs, more ...any) {
		if err == nil && len(list.accounts) > 0 {
			_, err = v.DB.Exec(ctx, sql, list.args(more...)...)
		}
	}
	exec(mark, needed, c.At.Timeline, 0)
	exec(mark, woken, c.At.Timeline, int64(latest))
	exec(`DELETE FROM worldd_vault.blobs b USING `+match, dead, c.At.Timeline)
	if err != nil {
		return 0, err
	}
	return len(dead.accounts), nil
}
