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

// mergeCount packs of one class of size become one, so a blob is copied once for each class.
const mergeCount = 8

// sizeClasses are the bounds of those classes. A larger pack is left alone.
var sizeClasses = []int64{64 << 10, 512 << 10, 4 << 20}

// partialLife is far longer than the writing of a pack takes.
const partialLife = 10 * time.Minute

// Judge returns the blobs of a pack that are still needed, and whether one of the others is a deleted account's.
type Judge func(stored []*world.Sleeper) (needed []*world.Sleeper, erase bool, err error)

// contents is what a pack has that is intact and needed.
type contents struct {
	name   string
	needed []*world.Sleeper
	size   int64
	// stale is set if the pack should be written again without the other blobs.
	stale  bool
	damage error
}

// Tidy reads and checks every pack, merges the small ones, and writes a pack again if it has a deleted
// account's blob, or more blobs that are unneeded than needed. It returns the damage that it found.
// A damaged pack is replaced only with dropDamaged, which says that its needed blobs are safe elsewhere.
// Calls must not overlap.
func (b *Blobs) Tidy(judge Judge, dropDamaged bool) (damage []error, err error) {
	names, err := b.listPacks()
	if err != nil {
		return nil, err
	}
	small := make([][]contents, len(sizeClasses))
	for _, name := range names {
		c, err := b.inspect(name, judge)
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
		case c.damage != nil && !dropDamaged:
		case c.damage != nil || c.stale:
			err = b.replace([]contents{c})
		default:
			err = b.gather(small, c)
		}
		if err != nil {
			return damage, err
		}
	}
	return damage, b.removeOldPartials()
}

// gather adds a pack to those of its class of size, and merges them once there are enough.
func (b *Blobs) gather(small [][]contents, c contents) error {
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

func (b *Blobs) inspect(name string, judge Judge) (contents, error) {
	c := contents{name: name}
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
	needed, erase, err := judge(stored)
	c.needed = needed
	c.stale = erase || 2*len(needed) < len(stored)
	return c, err
}

// replace writes one pack with what some packs have that is needed, and then removes them.
func (b *Blobs) replace(old []contents) error {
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

// removeOldPartials removes what a crash has left half written, since erasure must reach that too.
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
		if time.Since(firstSeen) < partialLife {
			continue
		}
		if err := disk.RemoveAll(b.fs, filepath.Join(b.dir, name)); err != nil {
			return err
		}
	}
	return nil
}
