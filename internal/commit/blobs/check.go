package blobs

import (
	"context"
	"fmt"
	"time"

	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/internal/postgres/sink"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/world"
)

const (
	alarmVaultRefilled   = "vault_refilled"
	alarmArchiveRefilled = "archive_refilled"
	alarmSingleCopy      = "blobs_single_copy"
	alarmBlobsLost       = "blobs_lost"

	checkPoll = 250 * time.Millisecond
	// The pause after a check is checkShare times as long as the check took, within these bounds.
	checkShare    = 25
	minCheckPause = 2 * time.Second
	maxCheckPause = 6 * time.Hour
	// After a page without faults, the check rests checkRest times as long as the page took, to leave the machine to other
	// work.
	checkRest = 3

	// journalCopies counts the journal and its twin, which both get a blob that is recalled into the checkpoints.
	journalCopies = 2
	// recallOverhead is an upper bound on the bytes that the events and rows of one account add to its blob.
	recallOverhead = 256
)

// blobCheck is one pass over the blobs that have left the checkpoints. Each node checks its own archive.
// The leader also checks Postgres, and recalls into the checkpoints the blobs that cannot have two copies.
type blobCheck struct {
	*Keeper
	// archivedUpTo is a seq up to which this node's archive is known to have had every vaulted blob.
	archivedUpTo uint64
	// vaultedUpTo is the highest seq up to which every sleeper of this pass had left the checkpoints.
	vaultedUpTo uint64

	// vaultRefills and archiveRefills count the blobs that each store had lost, and has been given again.
	vaultRefills, archiveRefills int
	archiveDamage                error
	// lost counts the blobs of which no copy was found. firstLost is the error for the first of them.
	lost      int
	firstLost error
	// single counts the blobs that are left with one copy. singleCause is why the other store cannot have them.
	single      int
	singleCause error
	// partial is set if a blob that this node's archive lacks could not be put there.
	partial bool
}

// checkLoop repeats the check until the node stops. It begins one early at any sign that Postgres may have gone back in
// time.
func (k *Keeper) checkLoop() {
	type situation struct {
		leads  bool
		sink   sink.State
		claims uint64
	}
	var last situation
	var earliest, due time.Time
	var archivedUpTo uint64
	for k.Pause(checkPoll) {
		now := situation{leads: k.Leads()}
		if k.Sink != nil {
			now.sink, _ = k.Sink.State()
			now.claims = k.Sink.Claims()
		}
		began := time.Now()
		isDue := now != last || k.suspect.Load() || began.After(due)
		if !isDue || began.Before(earliest) || !k.router.Ready() || now.sink == sink.StateConnecting {
			continue
		}

		last = now
		k.suspect.Store(false)
		check := &blobCheck{Keeper: k, archivedUpTo: archivedUpTo}
		err := check.run()
		check.report(err == nil)
		archivedUpTo = check.archivedUpTo

		took := time.Since(began)
		earliest = time.Now().Add(took)
		due = time.Now().Add(min(max(checkShare*took, minCheckPause), maxCheckPause))
		if err != nil && k.Life.Err() == nil {
			k.Log.Warn("cannot check the copies of the hibernated accounts now", "error", postgres.Describe(err))
			due = time.Now().Add(minCheckPause)
		}
	}
}

// run checks and repairs every vaulted blob, and then tidies the archive.
func (c *blobCheck) run() error {
	at, _ := c.Committed.Position()
	c.vaultedUpTo = at.Seq
	_, vaulted := c.Committed.SleeperCount()
	if vaulted == 0 {
		c.vaultedUpTo = 0
	} else if c.Leads() || c.archivedBlobs() != nil {
		if err := c.eachSleeperPage((*world.World).MaybeAsleep, c.checkPage); err != nil {
			return err
		}
	}
	complete := c.lost == 0 && !c.partial
	if complete {
		c.archivedUpTo = max(c.archivedUpTo, c.vaultedUpTo)
	}
	return c.tidyArchive(complete)
}

// isPostgresOurs reports whether Postgres counts as one of a blob's two copies. A database that is merely down still
// counts.
func (k *Keeper) isPostgresOurs() bool {
	if k.Sink == nil {
		return false
	}
	state, _ := k.Sink.State()
	return state != sink.StateRefused
}

// checkPage finds which of a page's vaulted blobs each store lacks, and repairs that.
func (c *blobCheck) checkPage(page []*world.Sleeper) error {
	began := time.Now()
	var vaulted []*world.Sleeper
	for _, s := range page {
		if s.Vaulted {
			vaulted = append(vaulted, s)
		} else {
			c.vaultedUpTo = min(c.vaultedUpTo, s.Seq-1)
		}
	}
	if len(vaulted) == 0 {
		return nil
	}

	ctx, cancel := context.WithTimeout(c.Life, storeTimeout)
	defer cancel()
	notInArchive := c.lackingInArchive(vaulted)
	var notInPostgres []*world.Sleeper
	switch {
	case !c.Leads(): // only the leader checks Postgres
	case !c.isPostgresOurs():
		notInPostgres = vaulted
	default:
		var err error
		notInPostgres, err = c.vault().Missing(ctx, vaulted)
		if err != nil {
			return err
		}
	}

	if len(notInArchive) == 0 && len(notInPostgres) == 0 {
		c.Pause(checkRest * time.Since(began))
		return nil
	}
	return c.repair(vaulted, notInPostgres, notInArchive)
}

// lackingInArchive fills in the blobs from this node's archive, or from the other members' archives if this node has
// none. It returns the sleepers that still lack a blob.
func (c *blobCheck) lackingInArchive(sleepers []*world.Sleeper) []*world.Sleeper {
	ctx, cancel := context.WithTimeout(c.Life, storeTimeout)
	defer cancel()
	if c.archivedBlobs() == nil {
		c.fetchFromPeers(ctx, sleepers)
	} else if err := c.fetchArchived(ctx, sleepers); disk.IsDamage(err) {
		c.archiveDamage = err
	}
	return world.LackingBlobs(sleepers)
}

// report raises the pass's alarms. Only a pass that has finished clears an alarm.
func (c *blobCheck) report(finished bool) {
	c.Metrics.BlobsRepaired.Add(float64(c.vaultRefills + c.archiveRefills))
	if c.vaultRefills > 0 {
		c.Alarms.RaiseEvent(alarmVaultRefilled, fmt.Sprintf(
			"Postgres lacked the blobs of %d hibernated accounts, as after a restore or a failover; "+
				"they have been put back from the archive", c.vaultRefills))
	}
	if c.archiveDamage != nil {
		c.Alarms.RaiseEvent(alarmArchiveRefilled, fmt.Sprintf("%v; its blobs are put back from Postgres", c.archiveDamage))
	} else if c.archiveRefills > 0 {
		c.Alarms.RaiseEvent(alarmArchiveRefilled, fmt.Sprintf(
			"the archive had lost the blobs of %d hibernated accounts; they have been put back from Postgres. "+
				"Delete nothing in its folders named blobs", c.archiveRefills))
	}

	if c.lost > 0 {
		c.Alarms.Raise(alarmBlobsLost, fmt.Sprintf(
			"no copy can be found of %d hibernated accounts. The first: %v", c.lost, c.firstLost))
	} else if finished {
		c.Alarms.Clear(alarmBlobsLost)
	}
	if c.single > 0 {
		c.Alarms.Raise(alarmSingleCopy, fmt.Sprintf(
			"%d hibernated accounts have only one copy, and the disk has no room to take them back: %s. "+
				"Give the node an --archive on another disk and a --postgres that it can use, or make room",
			c.single, postgres.Describe(c.singleCause)))
	} else if finished {
		c.Alarms.Clear(alarmSingleCopy)
	}
}
