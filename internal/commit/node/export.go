package node

import (
	"fmt"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/world"
)

// Export is the committed world at one moment, read account by account. Commits go on meanwhile, and no account wakes.
type Export struct {
	*engine.Frozen
	node *Node
}

// BeginExport takes the moment. The caller closes the export.
func (n *Node) BeginExport() (*Export, error) {
	frozen, err := n.Committed.Freeze()
	return &Export{frozen, n}, err
}

// Each calls fn for each account whose id has a prefix, in the order of the ids, with a world in which it is awake.
func (x *Export) Each(prefix string, fn func(id string, w *world.World) error) error {
	for after := ""; ; {
		ids, err := x.World.Accounts(x.Frozen, prefix, after, world.PageSleepers)
		if err != nil || len(ids) == 0 {
			return err
		}
		ids, sleepers, err := x.fetchSleepers(ids)
		if err != nil {
			return err
		}
		for _, id := range ids {
			w := x.World
			if sleeper := sleepers[id]; sleeper != nil {
				w = w.Blank()
				err = w.Show(sleeper)
			}
			if err == nil {
				err = fn(id, w)
			}
			if err != nil {
				return err
			}
		}
		after = ids[len(ids)-1]
	}
}

// fetchSleepers gets the blobs of the hibernated ones among the first accounts, up to a page of bytes. It returns those accounts.
func (x *Export) fetchSleepers(ids []string) (first []string, sleepers map[string]*world.Sleeper, err error) {
	sleepers = map[string]*world.Sleeper{}
	var vaulted []*world.Sleeper
	for bytes := 0; len(first) < len(ids) && bytes < world.PageBytes; {
		id := ids[len(first)]
		first = append(first, id)
		sleeper, err := x.World.FindSleeper(x.Frozen, id)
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
	if err := x.node.fetch(vaulted); err != nil {
		return nil, nil, fmt.Errorf("the account %s %w: %w", vaulted[0].Account, engine.ErrOutOfReach, err)
	}
	return first, sleepers, nil
}
