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

// ErrForeign is in the error for a database that has another world's tables or another history's, or lacks this one's blobs.
var ErrForeign = errors.New("the database is refused")

func foreign(format string, args ...any) error {
	return fmt.Errorf("%w: it %s. Correct --postgres; or, to hand the database over to this world, run worldctl sink rebuild --take-over",
		ErrForeign, fmt.Sprintf(format, args...))
}

// errCopy is in the error for a database that another copy of this node's data directory has written to. So is ErrForeign.
var errCopy = errors.New("a copy of the data directory")

// ofAnotherCopy is foreign for a database that has this world's timeline.
func ofAnotherCopy(format string, args ...any) error { return copyError{foreign(format, args...)} }

type copyError struct{ error }

func (e copyError) Unwrap() []error { return []error{e.error, errCopy} }

// identity is which world this is, and how far.
type identity struct {
	world string
	replay.Position
}

func (s *Sink) identity() (id identity) {
	_ = s.committed.View(func(state *replay.State) error {
		id = identity{state.World.Catalog().Name, state.Position}
		return nil
	})
	return id
}

// check refuses a cursor that is no place in this world's history. It must have been read before the identity was.
func (id identity) check(c cursor, leading bool) error {
	const forked = "belongs to another history of this timeline, as when a data directory has been copied: "
	switch {
	case id.world == "": // a new node, which the leader has yet to fill
	case c.world != id.world:
		return foreign("belongs to the world %q, and this is %q", c.world, id.world)
	case c.timeline != id.Timeline:
		return foreign("belongs to the timeline %s, and this world is on %s", c.timeline, id.Timeline)
	case c.reach() > id.Seq && leading:
		return ofAnotherCopy(forked+"it has reached seq %d, and this world only seq %d", c.reach(), id.Seq)
	case c.reach() <= id.Seq && c.origin != id.Origin(c.reach()):
		return ofAnotherCopy(forked+"its event at seq %d is not this world's", c.reach())
	}
	return nil
}

// vet reads the cursor, and refuses a database that is not this world's. One with no cursor gives errUnclaimed.
func (s *Sink) vet(ctx context.Context) (cursor, error) {
	c, err := readCursor(ctx, s.db)
	if err == nil {
		err = s.identity().check(c, true)
	} else if errors.Is(err, errUnclaimed) {
		err = cmp.Or(s.vetVault(ctx), err)
	}
	return c, err
}

var errSampled = errors.New("enough blobs have been looked for")

// vetVault refuses an empty database while accounts sleep in another, unless an archive has their blobs to fill it with.
func (s *Sink) vetVault(ctx context.Context) error {
	frozen, err := s.committed.Freeze()
	if err != nil {
		return err
	}
	defer frozen.Close()
	_, vaulted := frozen.World.SleeperCount()
	if vaulted == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	err = frozen.World.EachSleeper(frozen, func(sample []*world.Sleeper) error {
		err := vault.Vault{DB: s.db}.Fetch(ctx, sample)
		if err != nil && !postgres.HasCode(err, pgerrcode.UndefinedTable) {
			return err
		}
		if err := s.source.FetchSpare(ctx, sample); err != nil {
			return err
		}
		if !slices.ContainsFunc(sample, func(s *world.Sleeper) bool { return s.Blob != nil }) {
			return foreign("is not the one that has this world's %d hibernated accounts, and no archive has them", vaulted)
		}
		return errSampled
	}, func(*world.Sleeper) error { return nil })
	if errors.Is(err, errSampled) {
		return nil
	}
	return err
}

var errNoDirectory = errors.New("the data directory cannot be identified")

// admit refuses a data directory that is a copy of the one which the database serves.
func (s *Sink) admit(ctx context.Context) error {
	timeline := s.identity().Timeline
	if timeline == "" {
		return nil // a new node, which the leader has yet to fill
	}
	own := s.source.Directory()
	if own == nil {
		return errNoDirectory
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	err := vault.Vault{DB: s.db}.Admit(ctx, timeline, *own, func() []disk.DirID { return s.source.MemberDirectories(ctx) })
	switch {
	case errors.Is(err, vault.ErrCopy):
		return ofAnotherCopy("belongs to another data directory, of which this one is a copy")
	case postgres.HasCode(err, pgerrcode.UndefinedTable):
		return errUnmigrated
	}
	return err
}

// handOver makes this node and its fellow members the only ones that the database admits.
func (s *Sink) handOver(ctx context.Context) error {
	own := s.source.Directory()
	if own == nil {
		return errNoDirectory
	}
	group := append(s.source.MemberDirectories(ctx), *own)
	return vault.Vault{DB: s.db}.HandOver(ctx, s.identity().Timeline, group)
}

// claim migrates the schemas and returns the cursor. A database that has none becomes this world's.
func (s *Sink) claim(ctx context.Context) (cursor, error) {
	// The cursor comes first: its short timeout tells soon of a server that hangs, and another world's schema is left alone.
	c, err := s.vet(ctx)
	unclaimed := errors.Is(err, errUnclaimed)
	if err != nil && !unclaimed {
		return c, err
	}
	ctx, cancel := context.WithTimeout(ctx, s.patience)
	defer cancel()
	if err := s.db.Migrate(ctx); err != nil {
		return c, errors.Join(err, ctx.Err())
	}
	if err := s.admit(ctx); err != nil || !unclaimed {
		return c, err
	}
	if err := s.reset(ctx, s.patience, false); err != nil {
		return c, err
	}
	return readCursor(ctx, s.db)
}

// reset empties the tables and makes them this world's. Unless it may discard
// history, it gives way to a cursor, and sets aside any history that has none.
func (s *Sink) reset(ctx context.Context, timeout time.Duration, discard bool) error {
	id := s.identity()
	c := cursor{world: id.world, timeline: id.Timeline, generation: time.Now().UnixMicro()}
	err := s.inSession(ctx, timeout, func(q *session) {
		claimed := q.exec("LOCK worldd.sink IN EXCLUSIVE MODE; DELETE FROM worldd.sink") > 0
		switch {
		case discard:
			q.exec("TRUNCATE worldd.abandoned_ledger, worldd.abandoned_item_history, worldd.abandoned_sessions, worldd.abandoned_tx_meta")
		case claimed:
			q.fail(errMoved)
		default:
			abandon(q, c, "")
		}
		emptyTables(q)
		q.exec("DELETE FROM worldd.epochs")
		q.exec("INSERT INTO worldd.sink (world, timeline, generation, seq, state_seq, origin) VALUES ($1, $2, $3, 0, 0, 0)", c.world, c.timeline, c.generation)
	})
	if err == nil {
		s.note(c, StateRunning)
	}
	return err
}

// emptyTables empties what a replay from the first event fills.
func emptyTables(q *session) {
	// Two are deleted from, since a TRUNCATE would hold up every node's look at the cursor.
	q.exec(`DELETE FROM worldd.gaps; DELETE FROM worldd.lost_accounts;
		TRUNCATE worldd.gap_balances, worldd.ledger_rows, worldd.item_history_rows, worldd.tx_meta, worldd.flows, worldd.balances, worldd.items,
			worldd.accounts, worldd.documents, worldd.sessions, worldd.characters, worldd.terrain_edits, worldd.structures`)
}
