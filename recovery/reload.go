package recovery

import (
	"errors"

	"github.com/worlddb/worldd/snapshot"
)

// ErrNoBase reports that no intact checkpoint, with the journal after it, leads to the present state.
var ErrNoBase = errors.New("no intact checkpoint and journal lead to the present state")

// Base is a starting point from which a running server can load its state again.
type Base struct {
	dir        *Dir
	checkpoint *snapshot.Checkpoint // nil to begin with the journal's first entry
}

// FindBase returns the newest intact checkpoint from which the journal can be read up to an index. It changes only the
// files that it repairs, so a server calls it before giving up the state that it has.
func (d *Dir) FindBase(index uint64) (Base, error) {
	ids, err := d.Checkpoints.IDs()
	if err != nil {
		return Base{}, err
	}
	for _, id := range ids {
		c, err := d.readCheckpoint(id)
		if err != nil || c.Position.Index > index || !d.canRead(c.Position.Index, index) {
			continue
		}
		found, err := d.Checkpoints.Repair(c, checkAll)
		if err == nil && len(found.Lost) == 0 {
			return Base{dir: d, checkpoint: c}, nil
		}
	}
	if d.canRead(0, index) {
		return Base{dir: d}, nil
	}
	return Base{}, ErrNoBase
}

// canRead reports whether the journal has every entry whose index is above after and at most until.
func (d *Dir) canRead(after, until uint64) bool {
	entries := d.Journal.NewReader()
	defer entries.Close()
	for index := after + 1; index <= until; index++ {
		if _, err := entries.Read(index); err != nil {
			return false
		}
	}
	return true
}

// Reload makes a new store from the base, replays up to an index, and writes a checkpoint there. The directory's old
// store must be closed first.
func (b Base) Reload(index uint64) (*Loaded, *snapshot.Checkpoint, error) {
	d := b.dir
	p := loadPlan{writeTo: &d.Checkpoints}
	l := &Loaded{}
	if err := d.openFrom(d.Checkpoints, p, b.checkpoint, l); err != nil {
		return nil, nil, err
	}
	entries := d.Journal.NewReader()
	defer entries.Close()
	if _, err := d.replayUntil(p, l, entries, index, index); err != nil {
		return nil, nil, errors.Join(err, l.Store.Close())
	}
	written, err := l.Store.Write(l.State.World.Image(), l.State.Position)
	if err != nil {
		return nil, nil, errors.Join(err, l.Store.Close())
	}
	l.State.World.Evict(l.State.Seq)
	return l, written, nil
}
