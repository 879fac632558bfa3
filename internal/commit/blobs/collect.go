package blobs

import (
	"context"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/internal/postgres/vault"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// collectLoop deletes from Postgres the blobs that nothing needs, whenever this node leads.
func (k *Keeper) collectLoop() {
	// A pass can only find more to delete once one of these has changed.
	type progress struct{ seq, oldest, claims uint64 }
	var last progress
	sleeper := func(account string) (*world.Sleeper, uint64, error) {
		if !k.isSinkRunning() {
			return nil, 0, errSinkStopped
		}
		return k.Committed.FindSleeper(account)
	}
	for wait := collectPoll; k.Pause(wait); {
		wait = collectPoll
		if !k.Leads() || !k.isSinkRunning() {
			continue
		}
		at, _ := k.Committed.Position()
		// Of two exact clones of a data directory, only one gets its events into SQL. Stopping at the sink's seq keeps the
		// other from deleting a blob that they still share.
		inSQL, _ := k.Sink.NeedsJournalAfter()
		now := progress{seq: at.Seq, oldest: min(k.oldestOfAll(), inSQL), claims: k.Sink.Claims()}
		if now == last {
			continue
		}

		began := time.Now()
		deleted, err := k.vault().Collect(k.Life, vault.Collection{At: at, Oldest: now.oldest, Sleeper: sleeper})
		k.Metrics.VaultCollected.Add(float64(deleted))
		if err == nil {
			last = now
			wait = max(wait, collectShare*time.Since(began))
		} else if k.Life.Err() == nil {
			k.Log.Warn("cannot collect blobs now", "error", postgres.Describe(err))
		}
	}
}

// oldestOfAll returns the earliest seq to which any node can recover. It returns 0 if a member does not answer, since
// that member may need anything.
func (k *Keeper) oldestOfAll() uint64 {
	oldest := k.storage.OldestSeq()
	members, _ := k.group.ProbeMembers(k.Life) // a single node has none
	for _, m := range members {
		if m.Answer.Err != nil {
			return 0
		}
		oldest = min(oldest, m.Answer.Oldest)
	}
	return oldest
}

// mayChangeArchive reports whether the archive is this data directory's own. A copy of a data directory must not remove
// blobs that the original needs.
func (k *Keeper) mayChangeArchive() bool {
	return !k.archiver.IsForeign() && (k.Sink == nil || k.isPostgresOurs())
}

// tidyArchive checks every pack of this node's archive, and drops the blobs that have left Postgres. complete says that
// this pass found or put every vaulted blob in the archive.
func (c *blobCheck) tidyArchive(complete bool) error {
	store := c.archivedBlobs()
	if store == nil || !c.mayChangeArchive() {
		return nil
	}
	if c.Sink != nil && !c.isSinkRunning() {
		return nil
	}
	damage, err := store.Tidy(c.selectNeeded, complete)
	if len(damage) > 0 {
		c.archiveDamage = damage[0]
	}
	if len(damage) > 0 && complete {
		c.suspect.Store(true) // the damage may be newer than this pass's look at the blobs
	}
	return err
}

// selectNeeded returns the archived blobs that must be kept. A blob is kept while its account is hibernated in it, and
// afterwards for as long as Postgres has it. erase reports that one of the others belongs to a deleted account.
func (c *blobCheck) selectNeeded(stored []*world.Sleeper) (needed []*world.Sleeper, erase bool, _ error) {
	began := time.Now()
	var woken []*world.Sleeper
	deleted := map[*world.Sleeper]bool{}
	for _, s := range stored {
		var inUse bool
		err := c.Committed.ViewCold(func(state *replay.State, cold world.ColdIndex) error {
			w := state.World
			now, err := w.FindSleeper(cold, s.Account)
			inUse = s.Seq > state.Seq || s.SameBlob(now)
			if err != nil {
				return err
			}
			isDeleted, err := w.IsDeleted(cold, s.Account)
			deleted[s] = now == nil && (!w.IsAwake(s.Account) || isDeleted)
			return err
		})
		if err != nil {
			return nil, false, err
		}
		if inUse {
			needed = append(needed, s)
		} else {
			woken = append(woken, s)
		}
	}

	gone, err := c.goneFromPostgres(woken)
	if err != nil {
		return nil, false, err
	}
	for _, s := range woken {
		if gone[s] {
			erase = erase || deleted[s]
		} else {
			needed = append(needed, s)
		}
	}
	c.Pause(checkRest * time.Since(began))
	return needed, erase, c.Life.Err()
}

// goneFromPostgres returns the set of sleepers whose blobs Postgres lacks. Without Postgres, that is all of them.
func (c *blobCheck) goneFromPostgres(sleepers []*world.Sleeper) (map[*world.Sleeper]bool, error) {
	ctx, cancel := context.WithTimeout(c.Life, storeTimeout)
	defer cancel()
	gone := map[*world.Sleeper]bool{}
	for page := range slices.Chunk(sleepers, world.PageSleepers) {
		if c.Sink != nil {
			var err error
			page, err = c.vault().Missing(ctx, page)
			if err != nil {
				return nil, err
			}
		}
		for _, s := range page {
			gone[s] = true
		}
	}
	return gone, nil
}
