package snapshot

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/cockroachdb/pebble/v2"
	"github.com/worlddb/worldd/world"
)

// rows reads a store, as it is or as it was.
type rows struct {
	store  *Store
	reader pebble.Reader
}

func (r rows) scan(from, to []byte, fn world.RowFunc) error {
	it, err := r.reader.NewIter(&pebble.IterOptions{LowerBound: from, UpperBound: to})
	if err != nil {
		return r.store.explain(err)
	}
	for it.First(); it.Valid() && err == nil; it.Next() {
		var value []byte
		value, err = it.ValueAndErr()
		if err == nil {
			err = fn(it.Key(), value)
		}
	}
	return r.store.explain(cmp.Or(it.Close(), err))
}

// ScanCold gives the cold rows in key order.
func (r rows) ScanCold(fn world.RowFunc) error { return r.ScanColdFrom(nil, fn) }

// ScanColdFrom gives those from one key on.
func (r rows) ScanColdFrom(from []byte, fn world.RowFunc) error {
	return r.scan(from, []byte{world.HotRows}, fn)
}

var errEnough = errors.New("the scan has enough rows")

// Keys returns, in order, up to limit keys from one on that have its first byte.
func (r rows) Keys(from []byte, limit int) (keys []string, err error) {
	err = r.scan(from, []byte{from[0] + 1}, func(key, _ []byte) error {
		keys = append(keys, string(key))
		if len(keys) >= limit {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return keys, err
}

// Get returns a copy of a cold row, or nil.
func (r rows) Get(key []byte) ([]byte, error) {
	// The filter may have forgotten a row that a frozen reader still has.
	if r.reader == r.store.db && !r.store.filters.mayHave(key) {
		return nil, nil
	}
	value, closer, err := r.reader.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, r.store.explain(err)
	}
	return bytes.Clone(value), closer.Close()
}

// Frozen is a store's rows at one moment. It must not be read once it or the store is closed.
type Frozen struct{ rows }

// Freeze returns the rows as they are now. It takes constant time.
func (s *Store) Freeze() *Frozen {
	f := &Frozen{rows{s, s.db.NewSnapshot()}}
	s.frozen.Store(f, nil)
	return f
}

// Close lets the store drop the rows that have been replaced since.
func (f *Frozen) Close() {
	if _, open := f.store.frozen.LoadAndDelete(f); open {
		_ = f.reader.Close() // closing a snapshot cannot fail
	}
}
