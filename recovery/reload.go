package recovery

import (
	"errors"

	"github.com/worlddb/worldd/snapshot"
)

// ErrNoBase reports that no intact checkpoint, with the journal after it, leads to the present state.
var ErrNoBase = errors.New("no intact checkpoint and journal lead to the present state")

// Base is what a running server can load its state from again: a checkpoint, or with none the journal's first entry.
type Base struct {
	dir        *Dir
	checkpoint *snapshot.Checkpoint
}

// FindBase returns the newest intact checkpoint from which the journal can be read up to an index. It changes nothing
// but what it repairs, so a server asks before it gives up the state that it has.
func (d *Dir) FindBase(index uint64) (Base, error) {
	ids, err := d.Shelf.IDs()
	if err != nil {
		return Base{}, err
	}
	for _, id := range ids {
		c, err := d.readCheckpoint(id)
		if err != nil || c.Position.Index > index || !d.canRead(c.Position.Index, index) {
			continue
		}
		found, err := d.Shelf.Mend(c, checkAll)
		if err == nil && len(found.Lost) == 0 {
			return Base{d, c}, nil
		}
	}
	if d.canRead(0, index) {
		return Base{dir: d}, nil
	}
	return Base{}, ErrNoBase
}

// canRead reports whether the journal has every entry from after one index up to another.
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

// Reload makes a new store, replays up to an index, and writes a checkpoint there. The directory's old store must be closed.
func (b Base) Reload(index uint64) (*Loaded, *snapshot.Checkpoint, error) {
	d := b.dir
	p := plan{writeTo: &d.Shelf}
	l := &Loaded{}
	if err := d.openFrom(d.Shelf, p, b.checkpoint, l); err != nil {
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
