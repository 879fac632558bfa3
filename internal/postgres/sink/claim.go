package sink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/internal/postgres/vault"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// ErrForeign is wrapped by the error for a database that has the tables of another world or another history, or that
// lacks this world's blobs.
var ErrForeign = errors.New("the database is refused")

var (
	// errCopy is wrapped, along with ErrForeign, by the error for a database that another copy of this node's data
	// directory has written to.
	errCopy        = errors.New("a copy of the data directory")
	errNoDirectory = errors.New("the data directory cannot be identified")
	errUnmigrated  = errors.New("the schema worldd_vault is missing or behind")
	// errSampled ends an iteration over the sleepers after its first batch.
	errSampled = errors.New("enough blobs have been looked for")
)

// foreignErrorf returns an error that wraps ErrForeign. Its text must continue a sentence about the database that
// begins with "it".
func foreignErrorf(format string, args ...any) error {
	return fmt.Errorf("%w: it %s. Correct --postgres; or, to hand the database over to this world, "+
		"run worldctl sink rebuild --take-over", ErrForeign, fmt.Sprintf(format, args...))
}

// copyErrorf is like foreignErrorf, but the error also wraps errCopy.
func copyErrorf(format string, args ...any) error { return copyError{foreignErrorf(format, args...)} }

// copyError adds errCopy to an error without changing its text.
type copyError struct{ error }

func (e copyError) Unwrap() []error { return []error{e.error, errCopy} }

// identity is the name and the position of the committed world. The name is empty on a new node that the leader has yet
// to fill.
type identity struct {
	world string
	replay.Position
}

func (s *Sink) identity() (id identity) {
	_ = s.committed.View(func(state *replay.State) error {
		id = identity{world: state.World.Catalog().Name, Position: state.Position}
		return nil
	})
	return id
}

// checkCursor returns an error if a cursor is not a point in this world's history. The cursor must have been read
// before the identity. A follower accepts a cursor that is ahead of its world.
func (id identity) checkCursor(cur cursor, isLeader bool) error {
	const forked = "belongs to another history of this timeline, as when a data directory has been copied: "
	furthest := cur.furthestSeq()
	switch {
	case id.world == "":
		return nil
	case cur.world != id.world:
		return foreignErrorf("belongs to the world %q, and this is %q", cur.world, id.world)
	case cur.timeline != id.Timeline:
		return foreignErrorf("belongs to the timeline %s, and this world is on %s", cur.timeline, id.Timeline)
	case furthest > id.Seq && isLeader:
		return copyErrorf(forked+"it has reached seq %d, and this world only seq %d", furthest, id.Seq)
	case furthest <= id.Seq && cur.origin != id.Origin(furthest):
		return copyErrorf(forked+"its event at seq %d is not this world's", furthest)
	}
	return nil
}

// readOwnCursor reads the cursor for the leader, and refuses a database that is not this world's. It returns
// errUnclaimed for a database that has no cursor and may be claimed.
func (s *Sink) readOwnCursor(ctx context.Context) (cursor, error) {
	cur, err := readCursor(ctx, s.db)
	if errors.Is(err, errUnclaimed) {
		return cur, cmp.Or(s.checkBlobsReachable(ctx), err)
	}
	if err != nil {
		return cur, err
	}
	return cur, s.identity().checkCursor(cur, true)
}

// checkBlobsReachable refuses an unclaimed database if the world's sleepers are vaulted in another database, unless an
// archive has the blobs with which to fill this one. It looks at only a sample of the sleepers.
func (s *Sink) checkBlobsReachable(ctx context.Context) error {
	frozen, err := s.committed.Freeze()
	if err != nil {
		return err
	}
	defer frozen.Close()
	_, vaulted := frozen.World.SleeperCount()
	if vaulted == 0 {
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, baseWriteTimeout)
	defer cancel()
	checkSample := func(sample []*world.Sleeper) error {
		err := vault.Vault{DB: s.db}.Fetch(ctx, sample)
		if err != nil && !postgres.HasCode(err, pgerrcode.UndefinedTable) {
			return err
		}
		if err := s.source.FetchSpare(ctx, sample); err != nil {
			return err
		}
		if !slices.ContainsFunc(sample, func(sleeper *world.Sleeper) bool { return sleeper.Blob != nil }) {
			return foreignErrorf("is not the one that has this world's %d hibernated accounts, and no archive has them",
				vaulted)
		}
		return errSampled
	}
	err = frozen.World.EachSleeper(frozen, checkSample, func(*world.Sleeper) error { return nil })
	if errors.Is(err, errSampled) {
		return nil
	}
	return err
}

// checkDirectory refuses the database if this node's data directory is a copy of the one that the database serves.
// Otherwise it registers the directory, if that is new.
func (s *Sink) checkDirectory(ctx context.Context) error {
	timeline := s.identity().Timeline
	if timeline == "" {
		return nil // this is a new node, which the leader has yet to fill
	}
	own := s.source.Directory()
	if own == nil {
		return errNoDirectory
	}

	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	members := func() []disk.DirID { return s.source.MemberDirectories(ctx) }
	err := vault.Vault{DB: s.db}.Admit(ctx, timeline, *own, members)
	switch {
	case errors.Is(err, vault.ErrCopy):
		return copyErrorf("belongs to another data directory, of which this one is a copy")
	case postgres.HasCode(err, pgerrcode.UndefinedTable):
		return errUnmigrated
	}
	return err
}

// takeOver makes the data directories of this node's cluster the only ones that the database admits.
func (s *Sink) takeOver(ctx context.Context) error {
	own := s.source.Directory()
	if own == nil {
		return errNoDirectory
	}
	group := append(s.source.MemberDirectories(ctx), *own)
	return vault.Vault{DB: s.db}.HandOver(ctx, s.identity().Timeline, group)
}

// claim migrates the schemas and returns the cursor. A database that has no cursor becomes this world's.
func (s *Sink) claim(ctx context.Context) (cursor, error) {
	// The cursor is read first. Its short timeout soon reveals a server that hangs, and the schema of another world is
	// left alone.
	cur, err := s.readOwnCursor(ctx)
	unclaimed := errors.Is(err, errUnclaimed)
	if err != nil && !unclaimed {
		return cur, err
	}

	ctx, cancel := context.WithTimeout(ctx, s.writeTimeout)
	defer cancel()
	if err := s.db.Migrate(ctx); err != nil {
		return cur, errors.Join(err, ctx.Err())
	}
	if err := s.checkDirectory(ctx); err != nil {
		return cur, err
	}
	if !unclaimed {
		return cur, nil
	}

	cur, err = s.reset(ctx, s.writeTimeout, false)
	if err != nil {
		return cur, err
	}
	s.record(cur, StateRunning)
	return readCursor(ctx, s.db)
}

// reset empties the tables and gives them a cursor at the start of this world's history. Unless discardHistory is set,
// it fails with errCursorMoved if the tables have a cursor, and it sets aside any history rows that it finds.
func (s *Sink) reset(ctx context.Context, timeout time.Duration, discardHistory bool) (cursor, error) {
	id := s.identity()
	cur := cursor{world: id.world, timeline: id.Timeline, generation: time.Now().UnixMicro()}
	err := s.inTx(ctx, timeout, func(tx *sqlTx) {
		hadCursor := tx.exec("LOCK worldd.sink IN EXCLUSIVE MODE; DELETE FROM worldd.sink") > 0
		switch {
		case discardHistory:
			tx.exec(`TRUNCATE worldd.abandoned_ledger, worldd.abandoned_item_history, worldd.abandoned_sessions,
				worldd.abandoned_row_history, worldd.abandoned_tx_meta`)
		case hadCursor:
			tx.fail(errCursorMoved)
		default:
			abandonHistory(tx, cur, "")
		}

		emptyTables(tx)
		tx.exec("DELETE FROM worldd.epochs")
		tx.exec(`INSERT INTO worldd.sink (world, timeline, generation, seq, state_seq, origin)
			VALUES ($1, $2, $3, 0, 0, 0)`, cur.world, cur.timeline, cur.generation)
	})
	return cur, err
}

// emptyTables empties every table that a replay from the first event fills.
func emptyTables(tx *sqlTx) {
	// readCursor reads the first two tables, so truncating those would block it on every node.
	tx.exec(`DELETE FROM worldd.gaps; DELETE FROM worldd.lost_accounts;
		TRUNCATE worldd.gap_balances, worldd.ledger_rows, worldd.item_history_rows, worldd.tx_meta, worldd.flows,
			worldd.balances, worldd.items, worldd.accounts, worldd.documents, worldd.sessions, worldd.characters,
			worldd.terrain_edits, worldd.structures, worldd.rows, worldd.row_history_rows, worldd.hold_rows,
			worldd.deployments`)
}
