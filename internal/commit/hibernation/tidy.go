package hibernation

import (
	"cmp"
	"errors"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

const (
	tidyPoll = time.Second
	// timerSweepPause is the least time between two searches for hibernated accounts' timers.
	timerSweepPause = time.Minute
	// A sleeper's timers leave memory if none is due within storeMargin, and come back loadMargin before the first is due.
	storeMargin = time.Hour
	loadMargin  = time.Minute
	// Burying a deleted account leaves only a cold row that keeps its id taken. That is done once there are at least
	// buryAt such accounts, and they are at least one in buryAt of the holders in memory. So the search for them costs
	// little for each account that it finds.
	buryAt = 256
)

// tidier takes deleted accounts and sleepers' timers out of memory, during one epoch.
type tidier struct {
	*Hibernator
	epoch *engine.Epoch
	// dueCursor points past the stored timers that have been loaded.
	dueCursor string
	// sweptAt and sweptSeq are the time and the seq of the last search for timers to store.
	sweptAt  time.Time
	sweptSeq uint64
}

// Tidy buries deleted accounts, and stores and loads the timers of hibernated accounts, until the epoch ends.
func (h *Hibernator) Tidy(e *engine.Epoch) {
	t := &tidier{Hibernator: h, epoch: e}
	poll := time.NewTicker(tidyPoll)
	defer poll.Stop()
	for {
		if !h.DiskFull.Load() {
			err := cmp.Or(t.loadDueTimers(), t.buryDeleted(), t.storeTimers())
			if err != nil && e.Cause() == nil && !errors.Is(err, engine.ErrUnavailable) {
				h.Log.Error("cannot move deleted accounts or timers into or out of memory", "error", err)
			}
		}
		select {
		case <-poll.C:
		case <-e.Ended():
			return
		}
	}
}

// commitEach commits a change to each of the accounts.
func (t *tidier) commitEach(accounts []string, change func(*world.Txn, string) error) error {
	return t.epoch.RunEach("hibernation", accounts, change)
}

// sweepAll pages through the world with find, which takes a cursor and returns accounts and the next cursor. It commits
// a change to each of those accounts.
func (t *tidier) sweepAll(
	find func(*world.World, []byte) ([]string, []byte),
	change func(*world.Txn, string) error,
) error {
	var cursor []byte
	for {
		var accounts []string
		err := t.Committed.View(func(s *replay.State) error {
			accounts, cursor = find(s.World, cursor)
			return nil
		})
		if err == nil {
			err = t.commitEach(accounts, change)
		}
		if err != nil || cursor == nil {
			return err
		}
		// A long sweep must not make stored timers late.
		if err := t.loadDueTimers(); err != nil {
			return err
		}
	}
}

// buryDeleted buries the deleted accounts, if there are enough of them.
func (t *tidier) buryDeleted() error {
	var unburied, holders int64
	err := t.Committed.View(func(s *replay.State) error {
		unburied, holders = s.World.UnburiedCount()
		return nil
	})
	if err != nil || unburied < max(buryAt, holders/buryAt) {
		return err
	}
	find := func(w *world.World, cursor []byte) ([]string, []byte) { return w.Unburied(cursor, sweepRows) }
	return t.sweepAll(find, (*world.Txn).Bury)
}

// storeTimers moves into cold rows the timers of sleepers that have none due soon.
func (t *tidier) storeTimers() error {
	at, _ := t.Committed.Position()
	sleepers, _ := t.Committed.SleeperCount()
	if sleepers == 0 || at.Seq == t.sweptSeq || time.Since(t.sweptAt) < timerSweepPause {
		return nil
	}
	t.sweptAt = time.Now()
	t.sweptSeq = at.Seq

	margin := func() int64 { return t.now().Add(storeMargin).UnixMicro() }
	find := func(w *world.World, cursor []byte) ([]string, []byte) {
		return w.SleepersWithTimers(margin(), cursor, sweepRows)
	}
	return t.sweepAll(find, func(txn *world.Txn, account string) error { return txn.StoreTimers(account, margin()) })
}

// loadDueTimers brings back into memory the stored timers that are due within loadMargin.
func (t *tidier) loadDueTimers() error {
	for {
		var accounts []string
		next := t.dueCursor
		err := t.Committed.ViewCold(func(s *replay.State, cold world.ColdIndex) (err error) {
			if s.World.StoredTimerCount() > 0 {
				dueBy := t.now().Add(loadMargin).UnixMicro()
				accounts, next, err = s.World.StoredTimersDue(cold, dueBy, t.dueCursor, hibernateGroup)
			}
			return err
		})
		if err == nil {
			err = t.commitEach(accounts, (*world.Txn).LoadTimers)
		}
		if err != nil || len(accounts) == 0 {
			return err
		}
		t.dueCursor = next
	}
}
