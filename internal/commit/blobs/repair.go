package blobs

import (
	"context"
	"errors"
	"slices"

	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/commit/storage"
	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/internal/postgres/sink"
	"github.com/worlddb/worldd/world"
)

// repair gives each store the blobs that it lacks, from whichever store has them.
func (c *blobCheck) repair(all, notInPostgres, notInArchive []*world.Sleeper) error {
	ctx, cancel := context.WithTimeout(c.Life, storeTimeout)
	defer cancel()
	var fetchErr error
	if c.postgres != nil && len(notInArchive) > 0 {
		fetchErr = c.vault().Fetch(ctx, notInArchive)
	}
	c.fetchFromPeers(ctx, notInArchive)
	usable, err := c.findUsable(all, fetchErr)
	if err != nil {
		return err
	}
	unusable := func(s *world.Sleeper) bool { return !usable[s] }
	notInPostgres = slices.DeleteFunc(slices.Clone(notInPostgres), unusable)
	notInArchive = slices.DeleteFunc(notInArchive, unusable)
	return errors.Join(c.refillPostgres(notInPostgres), c.refillArchive(notInArchive))
}

// findUsable returns the sleepers that are still vaulted with the same blob, and whose blob has been found. It counts
// as lost those whose blob has not been found.
func (c *blobCheck) findUsable(sleepers []*world.Sleeper, fetchErr error) (map[*world.Sleeper]bool, error) {
	usable := map[*world.Sleeper]bool{}
	for _, s := range sleepers {
		now, _, err := c.Committed.FindSleeper(s.Account)
		if err != nil {
			return nil, err
		}
		fault := s.Check()
		switch {
		case !s.SameBlob(now) || !now.Vaulted: // the account has woken or been recalled since
		case fault == nil:
			usable[s] = true
		case fetchErr != nil && c.isPostgresOurs():
			return nil, fetchErr
		default:
			c.lost++
			if c.firstLost == nil {
				c.firstLost = fault
			}
		}
	}
	return usable, nil
}

// refillPostgres puts blobs back into Postgres, or recalls them if Postgres cannot take them.
func (c *blobCheck) refillPostgres(sleepers []*world.Sleeper) error {
	switch {
	case len(sleepers) == 0:
		return nil
	case c.Sink == nil:
		return c.recall(sleepers, ErrNoPostgres)
	case !c.isPostgresOurs():
		return c.recall(sleepers, sink.ErrForeign)
	case !c.Sink.OwnsDatabase():
		return errSinkStopped
	}
	if err := c.putInPostgres(c.Life, sleepers); err != nil {
		return c.recall(sleepers, err)
	}
	c.vaultRefills += len(sleepers)
	return nil
}

var errNoArchive = errors.New("this node was started without --archive")

// refillArchive puts blobs into this node's archive, or recalls them if the archive cannot take them.
func (c *blobCheck) refillArchive(sleepers []*world.Sleeper) error {
	if len(sleepers) == 0 {
		return nil
	}
	var cause error
	switch {
	case c.archivedBlobs() == nil:
		cause = errNoArchive
	case !c.mayChangeArchive():
		cause = sink.ErrForeign
	default:
		cause = c.putInArchive(c.Life, sleepers)
	}
	if cause != nil {
		c.partial = true
		return c.recall(sleepers, cause)
	}

	c.Log.Info("gave hibernated accounts their copy in this node's archive", "accounts", len(sleepers))
	// It is no fault if the archive never had a blob: the archive is new, or another node's archive took the blob first.
	for _, s := range sleepers {
		if s.Seq <= c.archivedUpTo {
			c.archiveRefills++
		}
	}
	return nil
}

// recall takes blobs back into the checkpoints, since cause keeps one of their two stores from having them. It does
// nothing on a follower.
func (c *blobCheck) recall(sleepers []*world.Sleeper, cause error) error {
	e, err := c.WritableEpoch()
	if errors.Is(err, host.ErrNotLeader) {
		return nil
	}
	var fitting []*world.Sleeper
	if err == nil {
		fitting = c.fitOnDisk(sleepers)
	}
	if len(fitting) < len(sleepers) {
		c.single += len(sleepers) - len(fitting)
		c.singleCause = cause
	}
	if len(fitting) == 0 {
		return nil
	}
	c.Log.Warn("taking hibernated accounts back into the checkpoints, since they would have only one copy",
		"accounts", len(fitting), "cause", postgres.Describe(cause))
	return e.RecallBlobs(fitting)
}

// fitOnDisk returns the sleepers whose blobs can be recalled without making the disk tight, now or at a later
// checkpoint.
func (k *Keeper) fitOnDisk(sleepers []*world.Sleeper) []*world.Sleeper {
	spare := k.storage.SpareBytes()
	var fitting []*world.Sleeper
	for _, s := range sleepers {
		cost := (journalCopies + storage.CheckpointCopies) * int64(s.Size+recallOverhead)
		if cost <= spare {
			spare -= cost
			fitting = append(fitting, s)
		}
	}
	return fitting
}
