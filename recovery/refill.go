package recovery

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// RefillVault finds the blobs that Options.Vault cannot give, makes them again from the data directory's history, and
// calls put to store them. It returns how many it has made, and the errors of those that it could not make. It changes
// nothing in the directory.
func RefillVault(
	opts Options,
	put func(at replay.Position, sleepers []*world.Sleeper) error,
) (remade int, lost []error, err error) {
	d, err := Open(opts)
	if err != nil {
		return 0, nil, err
	}
	defer func() { err = errors.Join(err, d.Close()) }()
	at, wanted, err := d.findLostBlobs()
	if err != nil {
		return 0, nil, err
	}

	var page []*world.Sleeper
	pageBytes := 0
	left, err := d.remakeBlobs(wanted, func(s *world.Sleeper) error {
		page = append(page, s)
		pageBytes += s.Size
		if len(page) < world.PageSleepers && pageBytes < world.PageBytes {
			return nil
		}
		full := page
		page = nil
		pageBytes = 0
		return put(at, full)
	})
	if err == nil && len(page) > 0 {
		err = put(at, page)
	}
	return len(wanted) - int(left.count), left.list(), err
}

// findLostBlobs returns the position of the directory's world, and the sleepers whose blobs the vault cannot give.
func (d *Dir) findLostBlobs() (at replay.Position, lost []*world.Sleeper, err error) {
	l, err := d.load(loadPlan{checkBytes: checkAll})
	if err != nil {
		return at, nil, err
	}
	defer func() { err = errors.Join(err, l.Store.Close()) }()
	if l.coldDropped {
		return at, nil, errors.New("too much follows the last checkpoint to check hibernated accounts: " +
			"run worldctl recover --from checkpoint first")
	}
	err = l.State.World.EachSleeper(l.Store, d.vaultFetcher(), func(s *world.Sleeper) error {
		if s.Check() != nil {
			lost = append(lost, s)
		}
		return nil
	})
	return l.State.Position, lost, err
}

// recentRows is a world.Cold that has only the cold rows which are still in a world's memory.
type recentRows struct{ world *world.World }

func (r recentRows) Get(key []byte) ([]byte, error) {
	value, _ := r.world.Recent(key)
	return bytes.Clone(value), nil
}

// remakeBlobs replays all the history that is kept, since applying a hibernate event makes the account's blob. It calls
// found with each wanted sleeper whose blob it gets that way, and returns the others as lost.
func (d *Dir) remakeBlobs(wanted []*world.Sleeper, found func(*world.Sleeper) error) (lost lostBlobs, _ error) {
	if len(wanted) == 0 {
		return lost, nil
	}
	made := map[*world.Sleeper]bool{}
	look := func(rows world.Cold, s *world.Sleeper) error {
		past, err := world.LookupSleeper(rows, s.Account)
		if err != nil || !s.SameBlob(past) || past.Check() != nil {
			return err
		}
		made[s] = true
		past.Vaulted = true
		return found(past)
	}

	// These are the sleepers whose hibernation the replay has yet to reach.
	ahead := slices.SortedFunc(slices.Values(wanted), func(a, b *world.Sleeper) int {
		return cmp.Compare(a.Seq, b.Seq)
	})
	p := d.planFromOldest()
	// A blob is still in the world after the entry that made it, since only a later entry can drop it.
	p.visit = func(state *replay.State) error {
		for len(ahead) > 0 && ahead[0].Seq <= state.Seq {
			if err := look(recentRows{state.World}, ahead[0]); err != nil {
				return err
			}
			ahead = ahead[1:]
		}
		return nil
	}
	l, err := d.load(p)
	if err == nil {
		// The checkpoint that the replay began with may have older blobs.
		for _, s := range wanted {
			if err == nil && !made[s] {
				err = look(l.Store, s)
			}
		}
		err = errors.Join(err, l.Store.Close())
	}
	if err != nil && !disk.IsDamage(err) {
		return lost, err
	}
	for _, s := range wanted {
		if !made[s] {
			lost.add(s.Check())
		}
	}
	return lost, nil
}

// planFromOldest returns a plan that begins with the first event, or else with the oldest checkpoint that the journal
// continues.
func (d *Dir) planFromOldest() loadPlan {
	first, _ := d.Journal.Bounds()
	p := loadPlan{fromStart: first == 1, checkBytes: checkAll}
	checkpoints, _ := d.Checkpoints.List() // the load reports a failure
	for _, c := range checkpoints {
		if first > 1 && c.Position.Index+1 >= first {
			p.checkpoint = c.ID
		}
	}
	return p
}
