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

// RefillVault makes the blobs that Options.Vault cannot give again from the data directory's history, and has put store them.
// It returns how many it has made, and the faults of those that it could not. It changes nothing in the directory.
func RefillVault(opts Options, put func(at replay.Position, sleepers []*world.Sleeper) error) (remade int, lost []error, err error) {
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
	return len(wanted) - int(left.count), left.faults(), err
}

// findLostBlobs returns where the directory's world stands, and its sleepers whose blobs the vault cannot give.
func (d *Dir) findLostBlobs() (at replay.Position, lost []*world.Sleeper, err error) {
	l, err := d.load(plan{checkBytes: checkAll})
	if err != nil {
		return at, nil, err
	}
	defer func() { err = errors.Join(err, l.Store.Close()) }()
	if l.coldDropped {
		return at, nil, errors.New("too much follows the last checkpoint to check hibernated accounts: run worldctl recover --from checkpoint first")
	}
	err = l.State.World.EachSleeper(l.Store, d.fetch(), func(s *world.Sleeper) error {
		if s.Check() != nil {
			lost = append(lost, s)
		}
		return nil
	})
	return l.State.Position, lost, err
}

// recentRows is the cold rows that a replay has written.
type recentRows struct{ world *world.World }

func (r recentRows) Get(key []byte) ([]byte, error) {
	value, _ := r.world.Recent(key)
	return bytes.Clone(value), nil
}

// remakeBlobs replays all the history that is kept, since applying a hibernation makes its blob.
// Found gets each of the wanted sleepers that this gives, with its blob. The others are lost.
func (d *Dir) remakeBlobs(wanted []*world.Sleeper, found func(*world.Sleeper) error) (lost lostBlobs, _ error) {
	if len(wanted) == 0 {
		return lost, nil
	}
	made := map[*world.Sleeper]bool{}
	look := func(rows world.Cold, s *world.Sleeper) error {
		then, err := world.LookupSleeper(rows, s.Account)
		if err != nil || !s.SameBlob(then) || then.Check() != nil {
			return err
		}
		made[s] = true
		then.Vaulted = true
		return found(then)
	}
	ahead := slices.SortedFunc(slices.Values(wanted), func(a, b *world.Sleeper) int { return cmp.Compare(a.Seq, b.Seq) })
	p := d.planFromOldest()
	// A blob is dropped only by a later entry than the one that made it.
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

// planFromOldest begins with the first event, or else with the oldest checkpoint that the journal continues.
func (d *Dir) planFromOldest() plan {
	first, _ := d.Journal.Bounds()
	p := plan{fromStart: first == 1, checkBytes: checkAll}
	checkpoints, _ := d.Shelf.List() // the load reports a shelf that it cannot read
	for _, c := range checkpoints {
		if first > 1 && c.Position.Index+1 >= first {
			p.checkpoint = c.ID
		}
	}
	return p
}
