package world

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/btree"
)

// Image is an unchanging copy of a world at one seq, which a checkpoint can write while the world goes on.
type Image struct {
	Seq  uint64
	Hash string
	// Head is the state that is not in rows. Load reads it.
	Head []byte
	// KeyFloor is the date before which keys are forgotten, so that their rows can be deleted: see IsForgotten.
	// DatedKeys counts the dated keys that are still remembered.
	KeyFloor, DatedKeys int64

	tables [tableCount]btree.Tree
	recent []*memtable
}

// RowFunc is called with a row, whose bytes are valid only during the call.
type RowFunc func(key, value []byte) error

// Image returns the world as it is now. It takes constant time, and counts as a write.
func (w *World) Image() *Image {
	head := w.appendSummary(nil)
	for _, v := range []int64{w.idFloor.Item, w.idFloor.Version, w.idFloor.Entity, w.embeddedBlobs} {
		head = binary.LittleEndian.AppendUint64(head, uint64(v))
	}
	head = appendRanges(head, w.skippedIDs)
	return &Image{
		Seq:       w.seq,
		Hash:      w.Hash(),
		Head:      head,
		KeyFloor:  w.KeyFloor(),
		DatedKeys: w.DatedKeys(),
		tables:    w.cloneTables(),
		recent:    w.sealedMemtables(),
	}
}

// Hot returns the image without its cold rows. That is all that a later image's Changes needs of it.
func (im *Image) Hot() *Image { return &Image{Seq: im.Seq, tables: im.tables} }

// HotRows returns the number of hot rows.
func (im *Image) HotRows() (n int64) {
	for t := range im.tables {
		n += im.tables[t].Len()
	}
	return n
}

// Changes calls fn, in key order, for every row that may differ from that of an earlier image.
// If since is nil, it calls fn for every row.
func (im *Image) Changes(since *Image, fn func(key, value []byte, deleted bool) error) error {
	if since == nil {
		since = &Image{}
	}
	err := mergeMemtables(im.recent, func(key, value []byte) error { return fn(key, value, len(value) == 0) })
	if err != nil {
		return err
	}

	var prefixed []byte
	for t := range tableCount {
		err := im.tables[t].Diff(&since.tables[t], func(key, value []byte, deleted bool) error {
			prefixed = append(prefixed[:0], t.prefix())
			prefixed = append(prefixed, key...)
			return fn(prefixed, value, deleted)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Load rebuilds a world from an image's head and its hot rows, which scan must provide in key order.
// It checks the rows against the digest in the head.
func Load(head []byte, scan func(RowFunc) error) (*World, error) {
	w := New()
	r := codec.NewReader(head)
	read := func(numbers ...*int64) {
		for _, n := range numbers {
			*n = int64(r.Fixed())
		}
	}
	w.seq = r.Fixed()
	read(&w.accounts, &w.lastContainer, &w.lastItem, &w.lastVersion, &w.sleepers, &w.lastEntity, &w.tick, &w.clockMillis)
	want := digest{lo: r.Fixed(), hi: r.Fixed()}
	w.coldDigest = digest{lo: r.Fixed(), hi: r.Fixed()}
	read(&w.idFloor.Item, &w.idFloor.Version, &w.idFloor.Entity, &w.embeddedBlobs)
	if r.Err() != nil {
		return nil, fmt.Errorf("read the world's head: %w", r.Err())
	}
	w.skippedIDs = decodeRanges(r.Rest())

	err := scan(func(key, value []byte) error {
		if len(key) == 0 || key[0] < HotRows || table(key[0]-HotRows) >= tableCount {
			return fmt.Errorf("the row %q is in no table", key)
		}
		w.tables[key[0]-HotRows].Append(key[1:], value)
		w.hotDigest.add(w.hashRow(key[0], key[1:], value))
		return nil
	})
	if err != nil {
		return nil, err
	}
	if w.hotDigest != want {
		return nil, errors.New("the rows do not match the state hash")
	}
	if value, found := w.tables[catalogTable].Get(nil); found {
		w.catalog, err = decodeCatalog(value)
	}
	return w, err
}
