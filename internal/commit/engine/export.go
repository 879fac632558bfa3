package engine

import (
	"github.com/worlddb/worldd/world"
)

// EachAccount calls fn for each account whose id has the prefix, in the order of the ids.
// fn gets a world in which that account is awake.
func (f *Frozen) EachAccount(prefix string, fn func(id string, w *world.World) error) error {
	after := ""
	for {
		ids, err := f.World.Accounts(f, prefix, after, world.PageSleepers)
		if err != nil || len(ids) == 0 {
			return err
		}
		ids, sleepers, err := f.fetchSleepers(ids)
		if err != nil {
			return err
		}

		for _, id := range ids {
			w := f.World
			if sleeper := sleepers[id]; sleeper != nil {
				w = w.Blank()
				if err := w.LoadSleeper(sleeper); err != nil {
					return err
				}
			}
			if err := fn(id, w); err != nil {
				return err
			}
		}
		after = ids[len(ids)-1]
	}
}

// fetchSleepers takes accounts from the start of ids until their blobs fill a page. It returns those ids, and the
// sleepers among them with their blobs.
func (f *Frozen) fetchSleepers(ids []string) (first []string, sleepers map[string]*world.Sleeper, err error) {
	sleepers = map[string]*world.Sleeper{}
	var vaulted []*world.Sleeper
	for bytes := 0; len(first) < len(ids) && bytes < world.PageBytes; {
		id := ids[len(first)]
		first = append(first, id)
		sleeper, err := f.World.FindSleeper(f, id)
		if err != nil {
			return nil, nil, err
		}
		if sleeper == nil {
			continue
		}
		sleepers[id] = sleeper
		bytes += sleeper.Size
		if sleeper.Vaulted {
			vaulted = append(vaulted, sleeper)
		}
	}

	if len(vaulted) == 0 {
		return first, sleepers, nil
	}
	if err := f.committed.fetchBlobs(vaulted); err != nil {
		return nil, nil, outOfReach(vaulted[0], err)
	}
	return first, sleepers, nil
}
