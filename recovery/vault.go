package recovery

import (
	"errors"
	"fmt"

	"github.com/worlddb/worldd/world"
)

// maxLostNamed is how many lost blobs a report names. A vault may have lost all of them.
const maxLostNamed = 20

var errVaultUnread = errors.New("cannot read the vault")

// vaultFetcher returns Options.Vault, with its errors wrapped in errVaultUnread so that they are not mistaken for
// damage. It returns nil if there is no vault.
func (d *Dir) vaultFetcher() func([]*world.Sleeper) error {
	if d.Vault == nil {
		return nil
	}
	return func(sleepers []*world.Sleeper) error {
		if err := d.Vault(sleepers); err != nil {
			return fmt.Errorf("%w: %w", errVaultUnread, err)
		}
		return nil
	}
}

// lostBlobs collects the errors of the blobs that the vault lacks or has altered.
type lostBlobs struct {
	count int64
	first []error // at most maxLostNamed
}

func (l *lostBlobs) add(err error) {
	l.count++
	if l.count <= maxLostNamed {
		l.first = append(l.first, err)
	}
}

// list returns the first errors, and one more that counts the rest.
func (l *lostBlobs) list() []error {
	if more := l.count - maxLostNamed; more > 0 {
		rest := fmt.Errorf("and %d more blobs: check that --postgres and --archive are this world's", more)
		return append(l.first[:maxLostNamed:maxLostNamed], rest)
	}
	return l.first
}

// embedBlobs copies the blobs that have left the checkpoints back into the world, so that a new timeline depends on
// nothing of the old one. A blob that neither Postgres nor the archive has is made again from the journal, if the
// journal reaches back far enough.
func (d *Dir) embedBlobs(p loadPlan, l *Loaded, req Request) error {
	w := l.State.World
	_, vaulted := w.SleeperCount()
	if vaulted == 0 {
		return nil
	}
	if d.Vault == nil && !req.AllowMissingBlobs {
		return fmt.Errorf("%d hibernated accounts are in Postgres and the archive, and the new directory needs them: "+
			"give --postgres or --archive", vaulted)
	}

	var done int64
	embed := func(s *world.Sleeper) error {
		done++
		d.Progress("copying hibernated accounts", done, vaulted)
		if err := w.Embed(s); err != nil {
			return err
		}
		if w.RecentBytes() >= spillBytes {
			return l.spill(p)
		}
		return nil
	}

	var wanted []*world.Sleeper
	err := w.EachSleeper(l.Store, d.vaultFetcher(), func(s *world.Sleeper) error {
		switch {
		case !s.Vaulted:
			return nil
		case s.Check() != nil:
			wanted = append(wanted, s)
			return nil
		}
		return embed(s)
	})
	if err != nil {
		return err
	}

	l.lost, err = d.remakeBlobs(wanted, embed)
	if err != nil || l.lost.count == 0 || req.AllowMissingBlobs {
		return err
	}
	return fmt.Errorf("%w\nTo go on without those accounts, which then answer with an error "+
		"until their rows are back, add --allow-missing-blobs", errors.Join(l.lost.list()...))
}
