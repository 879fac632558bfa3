package backup

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/world"
)

// mergeCount is how many packs of one size class are merged into one. A blob is thus copied once for each class.
const mergeCount = 8

// sizeClasses are the upper bounds of the classes, in bytes. A larger pack is never merged.
var sizeClasses = []int64{64 << 10, 512 << 10, 4 << 20}

// partialMaxAge is how long an unfinished file may stay. It is far longer than writing a pack takes.
const partialMaxAge = 10 * time.Minute

// BlobFilter is given the blobs of a pack, and returns those that are still needed. It sets erase if one of the
// others is a deleted account's, and so must not stay on the disk.
type BlobFilter func(stored []*world.Sleeper) (needed []*world.Sleeper, erase bool, err error)

// packContents is what Tidy has found in one pack.
type packContents struct {
	name   string
	needed []*world.Sleeper // the blobs that are intact and still needed
	size   int64
	// stale is set if the pack should be rewritten with only the needed blobs.
	stale  bool
	damage error
}

// Tidy reads and checks every pack, and merges the small ones. It rewrites a pack that has a deleted account's blob, or
// more unneeded blobs than needed ones. It returns the damage that it found. A damaged pack is replaced only if
// dropDamaged is set, which says that its needed blobs are safe elsewhere. Calls must not overlap.
func (b *Blobs) Tidy(filter BlobFilter, dropDamaged bool) (damage []error, err error) {
	names, err := b.listPacks()
	if err != nil {
		return nil, err
	}
	small := make([][]packContents, len(sizeClasses))
	for _, name := range names {
		c, err := b.inspect(name, filter)
		if errors.Is(err, fs.ErrNotExist) {
			continue // another node has replaced it
		}
		if err != nil {
			return damage, err
		}
		if c.damage != nil {
			damage = append(damage, c.damage)
		}
		switch {
		case c.damage != nil && !dropDamaged: // the pack stays as it is
		case c.damage != nil || c.stale:
			err = b.replace([]packContents{c})
		default:
			err = b.mergeIfEnough(small, c)
		}
		if err != nil {
			return damage, err
		}
	}
	return damage, b.removeOldPartials()
}

// mergeIfEnough adds a pack to the list of its size class, and merges that list once it has mergeCount packs.
func (b *Blobs) mergeIfEnough(small [][]packContents, c packContents) error {
	for class, bound := range sizeClasses {
		if c.size >= bound {
			continue
		}
		small[class] = append(small[class], c)
		if len(small[class]) < mergeCount {
			return nil
		}
		full := small[class]
		small[class] = nil
		return b.replace(full)
	}
	return nil
}

// inspect reads and checks a whole pack, and asks filter which of its blobs are needed.
func (b *Blobs) inspect(name string, filter BlobFilter) (packContents, error) {
	c := packContents{name: name}
	p, err := b.load(name)
	if disk.IsDamage(err) {
		c.damage = err
		return c, nil
	}
	if err != nil {
		return c, err
	}
	data, err := disk.ReadFile(b.fs, p.path)
	if err != nil {
		return c, err
	}
	file := bytes.NewReader(data)
	c.size = file.Size()
	// The index in memory may be older than the damage, and then still leads to the records.
	_, c.damage = readPack(p.path, file, c.size)
	var stored []*world.Sleeper
	for _, entry := range p.index {
		s, err := p.readRecord(file, entry)
		if err != nil {
			c.damage = err
			continue
		}
		stored = append(stored, s)
	}
	needed, erase, err := filter(stored)
	c.needed = needed
	c.stale = erase || 2*len(needed) < len(stored)
	return c, err
}

// replace writes one pack with the needed blobs of the old packs, and then removes the old packs.
func (b *Blobs) replace(old []packContents) error {
	defer b.lock()()
	type blobName struct {
		seq uint64
		sum world.BlobSum
	}
	var needed []*world.Sleeper
	seen := map[blobName]bool{}
	for _, c := range old {
		if _, err := b.fs.Stat(filepath.Join(b.dir, c.name)); errors.Is(err, fs.ErrNotExist) {
			return nil // another node has been quicker
		}
		for _, s := range c.needed {
			name := blobName{s.Seq, s.Sum}
			if !seen[name] {
				needed = append(needed, s)
			}
			seen[name] = true
		}
	}
	if len(needed) > 0 {
		if err := b.writePack(needed); err != nil {
			return err
		}
	}
	for _, c := range old {
		if err := disk.RemoveAll(b.fs, filepath.Join(b.dir, c.name)); err != nil {
			return err
		}
	}
	return b.fs.SyncDir(b.dir)
}

// removeOldPartials removes the files that a crash left half written, since erasure must reach their blobs too.
func (b *Blobs) removeOldPartials() error {
	names, err := b.list(partialSuffix)
	if err != nil {
		return err
	}
	earlier := b.partials
	b.partials = map[string]time.Time{}
	for _, name := range names {
		firstSeen, known := earlier[name]
		if !known {
			firstSeen = time.Now()
		}
		b.partials[name] = firstSeen
		if time.Since(firstSeen) < partialMaxAge {
			continue
		}
		if err := disk.RemoveAll(b.fs, filepath.Join(b.dir, name)); err != nil {
			return err
		}
	}
	return nil
}
