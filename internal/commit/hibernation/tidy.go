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
	// Timers leave memory if none is due within storeMargin, and come back loadMargin before the first is.
	storeMargin = time.Hour
	loadMargin  = time.Minute
	// Deleted accounts are buried once there are this many, and they are one in this many of the holders in memory.
	// So the search for them costs little for each one that it finds.
	buryAt = 256
)

// tidier takes what belongs to absent accounts out of memory, for one epoch.
type tidier struct {
	*Hibernator
	epoch *engine.Epoch
	// dueCursor is behind the stored timers that it has loaded.
	dueCursor string
	sweptAt   time.Time
	sweptSeq  uint64
}

// Tidy buries deleted accounts, and stores and loads the timers of hibernated ones, until the epoch ends.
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

// each commits a change to each of the accounts.
func (t *tidier) each(accounts []string, change func(*world.Txn, string) error) error {
	return t.epoch.RunEach("hibernation", accounts, change)
}

// sweepAll gives find each cursor in turn, and commits a change to each account that it returns.
func (t *tidier) sweepAll(find func(*world.World, []byte) ([]string, []byte), change func(*world.Txn, string) error) error {
	for cursor := []byte(nil); ; {
		var accounts []string
		err := t.Committed.View(func(s *replay.State) error {
			accounts, cursor = find(s.World, cursor)
			return nil
		})
		if err == nil {
			err = t.each(accounts, change)
		}
		if err != nil || cursor == nil {
			return err
		}
		// Stored timers must not be late for a long sweep.
		if err := t.loadDueTimers(); err != nil {
			return err
		}
	}
}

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

func (t *tidier) storeTimers() error {
	at, _ := t.Committed.Position()
	if sleepers, _ := t.Committed.SleeperCount(); sleepers == 0 || at.Seq == t.sweptSeq || time.Since(t.sweptAt) < timerSweepPause {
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

func (t *tidier) loadDueTimers() error {
	for {
		var accounts []string
		next := t.dueCursor
		err := t.Committed.ViewCold(func(s *replay.State, cold world.ColdIndex) (err error) {
			if s.World.StoredTimerCount() > 0 {
				accounts, next, err = s.World.StoredTimersDue(cold, t.now().Add(loadMargin).UnixMicro(), t.dueCursor, hibernateGroup)
			}
			return err
		})
		if err == nil {
			err = t.each(accounts, (*world.Txn).LoadTimers)
		}
		if err != nil || len(accounts) == 0 {
			return err
		}
		t.dueCursor = next
	}
}
