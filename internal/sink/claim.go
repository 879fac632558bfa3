package sink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/internal/replay"
	"github.com/worlddb/worldd/internal/vault"
	"github.com/worlddb/worldd/internal/world"
)

// ErrForeign is in the error for a database that has another world's tables or another history's, or lacks this one's blobs.
var ErrForeign = errors.New("the database is refused")

func foreign(format string, args ...any) error {
	return fmt.Errorf("%w: it %s. Correct --postgres; or, to use it all the same and keep only this world's past of what its schema worldd has, run worldctl sink rebuild --take-over",
		ErrForeign, fmt.Sprintf(format, args...))
}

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
		return foreign(forked+"it has reached seq %d, and this world only seq %d", c.reach(), id.Seq)
	case c.reach() <= id.Seq && c.origin != id.Origin(c.reach()):
		return foreign(forked+"its event at seq %d is not this world's", c.reach())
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

// vetVault refuses an empty database while accounts sleep in another. Going on would spread the vault over both.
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
		if err := (vault.Vault{DB: s.db}).Fetch(ctx, sample); err != nil && !postgres.HasCode(err, pgerrcode.UndefinedTable) {
			return err
		} else if !slices.ContainsFunc(sample, func(s *world.Sleeper) bool { return s.Blob != nil }) {
			return foreign("is not the one that has this world's %d hibernated accounts", vaulted)
		}
		return errSampled
	}, func(*world.Sleeper) error { return nil })
	if errors.Is(err, errSampled) {
		return nil
	}
	return err
}

// claim migrates the schemas and returns the cursor. A database that has none becomes this world's.
func (s *Sink) claim(ctx context.Context) (cursor, error) {
	// The cursor comes first: its short timeout tells soon of a server that hangs, and another world's schema is left alone.
	c, err := s.vet(ctx)
	if err != nil && !errors.Is(err, errUnclaimed) {
		return c, err
	}
	ctx, cancel := context.WithTimeout(ctx, s.patience)
	defer cancel()
	if migrateErr := s.db.Migrate(ctx); migrateErr != nil || err == nil {
		return c, errors.Join(migrateErr, ctx.Err())
	}
	if err := s.reset(ctx, false); err != nil {
		return c, err
	}
	return readCursor(ctx, s.db)
}

// Rebuild empties the tables, which the leader's sink then fills again. Unless it may
// take over, it refuses a database that is not this world's. A take-over keeps
// what the tables have of this world's past and the journal lacks. Neither touches the vault.
func (s *Sink) Rebuild(ctx context.Context, takeOver bool) error {
	if _, err := s.vet(ctx); !takeOver && err != nil && !worthless(err) {
		return err
	}
	if err := s.db.Migrate(ctx); err != nil {
		return err
	}
	if takeOver {
		if inherited, err := s.inherit(ctx); inherited || err != nil && !worthless(err) {
			return err
		}
	}
	return s.reset(ctx, true)
}

// worthless tells the errors of tables that have nothing to protect.
func worthless(err error) bool { return errors.Is(err, errUnclaimed) || errors.Is(err, errChanged) }

// reset empties the tables and makes them this world's. Unless it may replace a cursor, it gives way to one.
func (s *Sink) reset(ctx context.Context, replace bool) error {
	id := s.identity()
	c := cursor{world: id.world, timeline: id.Timeline, generation: time.Now().UnixMicro()}
	err := pgx.BeginTxFunc(ctx, s.db, writing, func(tx pgx.Tx) error {
		if deleted, err := tx.Exec(ctx, "LOCK worldd.sink IN EXCLUSIVE MODE; DELETE FROM worldd.sink"); err != nil {
			return err
		} else if deleted.RowsAffected() > 0 && !replace {
			return errMoved
		}
		// Two are deleted from, since a TRUNCATE would hold up every node's look at the cursor.
		_, err := tx.Exec(ctx, `DELETE FROM worldd.gaps; DELETE FROM worldd.lost_accounts;
			TRUNCATE worldd.epochs, worldd.gap_balances, worldd.ledger, worldd.item_history, worldd.flows, worldd.balances, worldd.items, worldd.accounts, worldd.documents,
				worldd.sessions, worldd.characters, worldd.terrain_edits, worldd.structures`)
		if err == nil {
			_, err = tx.Exec(ctx, "INSERT INTO worldd.sink (world, timeline, generation, seq, state_seq, origin) VALUES ($1, $2, $3, 0, 0, 0)", c.world, c.timeline, c.generation)
		}
		return err
	})
	if err == nil {
		s.note(c, StateRunning)
	}
	return err
}
