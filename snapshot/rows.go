package snapshot

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/cockroachdb/pebble/v2"
	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world"
)

// rows has the read methods that Store and Frozen share.
type rows struct {
	store  *Store
	reader pebble.Reader // the store's database, or a Pebble snapshot of it
}

// scan calls fn with each row whose key is at least from and less than to. A nil bound sets no limit.
func (r rows) scan(from, to []byte, fn world.RowFunc) error {
	it, err := r.reader.NewIter(&pebble.IterOptions{LowerBound: from, UpperBound: to})
	if err != nil {
		return r.store.asDamage(err)
	}
	for it.First(); it.Valid() && err == nil; it.Next() {
		var value []byte
		value, err = it.ValueAndErr()
		if err == nil {
			err = fn(it.Key(), value)
		}
	}
	return r.store.asDamage(cmp.Or(it.Close(), err))
}

// ScanCold calls fn with each cold row, in key order.
func (r rows) ScanCold(fn world.RowFunc) error { return r.ScanColdFrom(nil, fn) }

// ScanColdFrom is ScanCold for the rows whose key is at least from.
func (r rows) ScanColdFrom(from []byte, fn world.RowFunc) error {
	return r.scan(from, []byte{world.HotRows}, fn)
}

var errLimitReached = errors.New("the scan has enough rows")

// Keys returns up to limit keys in order. They are at least from, and have the same first byte as from.
func (r rows) Keys(from []byte, limit int) (keys []string, err error) {
	err = r.scan(from, []byte{from[0] + 1}, func(key, _ []byte) error {
		keys = append(keys, string(key))
		if len(keys) >= limit {
			return errLimitReached
		}
		return nil
	})
	if errors.Is(err, errLimitReached) {
		err = nil
	}
	return keys, err
}

// Get returns a copy of a cold row's value, or nil if there is no such row.
func (r rows) Get(key []byte) ([]byte, error) {
	// A Frozen does not use the filter, which may have been rebuilt without a row that the Frozen still has.
	if r.reader == r.store.db && !r.store.filters.mayHave(key) {
		return nil, nil
	}
	value, closer, err := r.reader.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, r.store.asDamage(err)
	}
	return bytes.Clone(value), closer.Close()
}

// Frozen is a view of a store's rows at one moment. It must not be read after it or the store has been closed.
type Frozen struct{ rows }

// Freeze returns the rows as they are now. It takes constant time.
func (s *Store) Freeze() *Frozen {
	f := &Frozen{rows{store: s, reader: s.db.NewSnapshot()}}
	s.frozen.Store(f, nil)
	return f
}

// Close releases the view, so that the store can drop the rows that have been replaced since Freeze.
func (f *Frozen) Close() {
	if _, open := f.store.frozen.LoadAndDelete(f); open {
		_ = f.reader.Close() // closing a snapshot cannot fail
	}
}

// scanHot calls fn with each hot row. A second goroutine reads the rows ahead in chunks, so a load uses two cores.
func (s *Store) scanHot(fn world.RowFunc) (err error) {
	const chunkBytes, chunks = 256 << 10, 4
	full := make(chan []byte, chunks)
	empty := make(chan []byte, chunks)
	for range chunks - 1 { // the reader begins with a buffer of its own
		empty <- nil
	}

	var scanErr error
	go func() {
		defer close(full)
		var chunk []byte
		scanErr = s.scan([]byte{world.HotRows}, nil, func(key, value []byte) error {
			chunk = codec.AppendString(chunk, codec.View(key))
			chunk = codec.AppendString(chunk, codec.View(value))
			if len(chunk) >= chunkBytes {
				full <- chunk
				chunk = <-empty
			}
			return nil
		})
		full <- chunk
	}()

	// After an error this loop still drains the chunks, so that the goroutine ends.
	for chunk := range full {
		for r := codec.NewReader(chunk); err == nil && len(r.Rest()) > 0; {
			key := r.Bytes()
			value := r.Bytes()
			err = fn(key, value)
		}
		empty <- chunk[:0]
	}
	return cmp.Or(scanErr, err)
}

// HasFrozen reports whether any view that Freeze returned is still open.
func (s *Store) HasFrozen() (has bool) {
	s.frozen.Range(func(_, _ any) bool {
		has = true
		return false
	})
	return has
}
