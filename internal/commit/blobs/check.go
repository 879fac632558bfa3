package blobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/commit/storage"
	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/internal/postgres/sink"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

const (
	alarmVaultRefilled   = "vault_refilled"
	alarmArchiveRefilled = "archive_refilled"
	alarmSingleCopy      = "blobs_single_copy"
	alarmBlobsLost       = "blobs_lost"

	checkPoll = 250 * time.Millisecond
	// Between two checks lie checkShare times as long as the first took, within these bounds.
	checkShare    = 25
	minCheckPause = 2 * time.Second
	maxCheckPause = 6 * time.Hour
	// checkRest is how many times as long as a sound page took the check then leaves the machine to others.
	checkRest = 3

	// A blob that is taken back is written to the journal and its twin.
	journalCopies = 2
	// recallOverhead is above the bytes that the events and rows of one account add to its blob.
	recallOverhead = 256
)

// blobCheck is one pass over the blobs that have left the checkpoints. Each node checks its own
// archive. The leader also checks Postgres, and takes back the blobs that cannot have two copies.
type blobCheck struct {
	*Keeper
	// archivedUpTo is a seq up to which this node's archive has had every blob that was out.
	archivedUpTo uint64
	// lastOut is the highest seq up to which every sleeper of this pass had left the checkpoints.
	lastOut uint64

	vaultRefills, archiveRefills int
	archiveDamage                error
	lost, single                 int
	firstLost, singleCause       error
	// partial is set if a blob that this node's archive lacks could not be put there.
	partial bool
}

// keepCheckingBlobs repeats the check, and begins one early if there is a sign that Postgres has gone back in time.
func (k *Keeper) keepCheckingBlobs() {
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

func (c *blobCheck) run() error {
	at, _ := c.Committed.Position()
	c.lastOut = at.Seq
	_, vaulted := c.Committed.SleeperCount()
	if vaulted == 0 {
		c.lastOut = 0
	} else if c.Leads() || c.archivedBlobs() != nil {
		if err := c.eachSleeperPage((*world.World).MaybeAsleep, c.checkPage); err != nil {
			return err
		}
	}
	whole := c.lost == 0 && !c.partial
	if whole {
		c.archivedUpTo = max(c.archivedUpTo, c.lastOut)
	}
	return c.tidyArchive(whole)
}

// isPostgresOurs reports whether Postgres counts as one of the two copies. One that is only down does.
func (k *Keeper) isPostgresOurs() bool {
	if k.Sink == nil {
		return false
	}
	state, _ := k.Sink.State()
	return state != sink.StateRefused
}

func (c *blobCheck) checkPage(page []*world.Sleeper) error {
	began := time.Now()
	var out []*world.Sleeper
	for _, s := range page {
		if s.Vaulted {
			out = append(out, s)
		} else {
			c.lastOut = min(c.lastOut, s.Seq-1)
		}
	}
	if len(out) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.Life, putTimeout)
	defer cancel()
	notInArchive := c.lackingInArchive(out)
	var notInPostgres []*world.Sleeper
	switch {
	case !c.Leads():
	case !c.isPostgresOurs():
		notInPostgres = out
	default:
		var err error
		notInPostgres, err = c.vault().Lacking(ctx, out)
		if err != nil {
			return err
		}
	}
	if len(notInArchive) == 0 && len(notInPostgres) == 0 {
		c.Pause(checkRest * time.Since(began))
		return nil
	}
	return c.repair(out, notInPostgres, notInArchive)
}

// lackingInArchive fills in the blobs from this node's archive, or if it has none from the other members', and returns the rest.
func (c *blobCheck) lackingInArchive(sleepers []*world.Sleeper) []*world.Sleeper {
	ctx, cancel := context.WithTimeout(c.Life, putTimeout)
	defer cancel()
	if c.archivedBlobs() == nil {
		c.fetchFromPeers(ctx, sleepers)
	} else if err := c.fetchArchived(ctx, sleepers); disk.IsDamage(err) {
		c.archiveDamage = err
	}
	return world.WithoutBlobs(sleepers)
}

// repair gives each store the blobs that it lacks, from wherever they are.
func (c *blobCheck) repair(all, notInPostgres, notInArchive []*world.Sleeper) error {
	ctx, cancel := context.WithTimeout(c.Life, putTimeout)
	defer cancel()
	var fetchErr error
	if c.postgres != nil && len(notInArchive) > 0 {
		fetchErr = c.vault().Fetch(ctx, notInArchive)
	}
	c.fetchFromPeers(ctx, notInArchive)
	usable, err := c.sortOut(all, fetchErr)
	if err != nil {
		return err
	}
	unusable := func(s *world.Sleeper) bool { return !usable[s] }
	notInPostgres = slices.DeleteFunc(slices.Clone(notInPostgres), unusable)
	notInArchive = slices.DeleteFunc(notInArchive, unusable)
	return errors.Join(c.refillPostgres(notInPostgres), c.refillArchive(notInArchive))
}

// sortOut returns the sleepers that still sleep and whose blobs have been found. It counts the others that still sleep as lost.
func (c *blobCheck) sortOut(sleepers []*world.Sleeper, fetchErr error) (usable map[*world.Sleeper]bool, _ error) {
	usable = map[*world.Sleeper]bool{}
	for _, s := range sleepers {
		now, _, err := c.Committed.FindSleeper(s.Account)
		if err != nil {
			return nil, err
		}
		fault := s.Check()
		switch {
		case !s.SameBlob(now) || !now.Vaulted:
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

func (c *blobCheck) refillPostgres(sleepers []*world.Sleeper) error {
	switch {
	case len(sleepers) == 0:
		return nil
	case c.Sink == nil:
		return c.recall(sleepers, ErrNoPostgres)
	case !c.isPostgresOurs():
		return c.recall(sleepers, sink.ErrForeign)
	case !c.Sink.Owns():
		return errSinkStopped
	}
	if err := c.putInPostgres(c.Life, sleepers); err != nil {
		return c.recall(sleepers, err)
	}
	c.vaultRefills += len(sleepers)
	return nil
}

var errNoArchive = errors.New("this node was started without --archive")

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
	// A blob that the archive never had is no fault: the archive is new, or another node's took the blob first.
	for _, s := range sleepers {
		if s.Seq <= c.archivedUpTo {
			c.archiveRefills++
		}
	}
	return nil
}

// recall has the leader take blobs back into the checkpoints, since one of their two stores cannot have them.
func (c *blobCheck) recall(sleepers []*world.Sleeper, cause error) error {
	e, err := c.WritableEpoch()
	if errors.Is(err, host.ErrNotLeader) {
		return nil
	}
	var fitting []*world.Sleeper
	if err == nil {
		fitting = c.thoseThatFit(sleepers)
	}
	if len(fitting) < len(sleepers) {
		c.single += len(sleepers) - len(fitting)
		c.singleCause = cause
	}
	if len(fitting) == 0 {
		return nil
	}
	c.Log.Warn("taking hibernated accounts back into the checkpoints, since they would have only one copy", "accounts", len(fitting), "cause", postgres.Describe(cause))
	return e.RecallBlobs(fitting)
}

// thoseThatFit returns the sleepers whose blobs the disk can take back without becoming tight, now or at a later checkpoint.
func (k *Keeper) thoseThatFit(sleepers []*world.Sleeper) []*world.Sleeper {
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

// mayChangeArchive keeps a copy of a data directory from removing blobs that the original needs.
func (k *Keeper) mayChangeArchive() bool {
	return !k.archiver.IsForeign() && (k.Sink == nil || k.isPostgresOurs())
}

// tidyArchive checks every pack of this node's archive, and has it drop the blobs that have left Postgres.
func (c *blobCheck) tidyArchive(whole bool) error {
	store := c.archivedBlobs()
	if store == nil || !c.mayChangeArchive() || c.Sink != nil && !c.isSinkRunning() {
		return nil
	}
	damage, err := store.Tidy(c.judgeArchived, whole)
	if len(damage) > 0 {
		c.archiveDamage = damage[0]
	}
	if len(damage) > 0 && whole {
		c.suspect.Store(true) // the damage may be newer than this pass's look at the blobs
	}
	return err
}

// judgeArchived keeps a blob while its account sleeps on it, and afterwards for as long as Postgres does.
func (c *blobCheck) judgeArchived(stored []*world.Sleeper) (needed []*world.Sleeper, erase bool, _ error) {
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

func (c *blobCheck) goneFromPostgres(sleepers []*world.Sleeper) (map[*world.Sleeper]bool, error) {
	ctx, cancel := context.WithTimeout(c.Life, putTimeout)
	defer cancel()
	gone := map[*world.Sleeper]bool{}
	for page := range slices.Chunk(sleepers, world.PageSleepers) {
		if c.Sink != nil {
			var err error
			page, err = c.vault().Lacking(ctx, page)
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

// report raises the pass's alarms. Only a pass that has finished ends an alarm.
func (c *blobCheck) report(finished bool) {
	c.Metrics.BlobsRepaired.Add(float64(c.vaultRefills + c.archiveRefills))
	if c.vaultRefills > 0 {
		c.Alarms.RaiseEvent(alarmVaultRefilled, fmt.Sprintf("Postgres lacked the blobs of %d hibernated accounts, as after a restore or a failover; they have been put back from the archive", c.vaultRefills))
	}
	if c.archiveDamage != nil {
		c.Alarms.RaiseEvent(alarmArchiveRefilled, fmt.Sprintf("%v; its blobs are put back from Postgres", c.archiveDamage))
	} else if c.archiveRefills > 0 {
		c.Alarms.RaiseEvent(alarmArchiveRefilled, fmt.Sprintf("the archive had lost the blobs of %d hibernated accounts; they have been put back from Postgres. Delete nothing in its folders named blobs", c.archiveRefills))
	}
	if c.lost > 0 {
		c.Alarms.Raise(alarmBlobsLost, fmt.Sprintf("no copy can be found of %d hibernated accounts. The first: %v", c.lost, c.firstLost))
	} else if finished {
		c.Alarms.Clear(alarmBlobsLost)
	}
	if c.single > 0 {
		c.Alarms.Raise(alarmSingleCopy, fmt.Sprintf("%d hibernated accounts have only one copy, and the disk has no room to take them back: %s. "+
			"Give the node an --archive on another disk and a --postgres that it can use, or make room", c.single, postgres.Describe(c.singleCause)))
	} else if finished {
		c.Alarms.Clear(alarmSingleCopy)
	}
}
