package snapshot

import (
	"errors"
	"math/bits"
	"sync/atomic"

	"github.com/worlddb/worldd/world"
	"github.com/zeebo/xxh3"
)

const (
	// keysPerWord gives a full filter two bytes for each key, and about one false positive in 200.
	keysPerWord   = 4
	minFilterKeys = 1 << 16
)

var errClosing = errors.New("the store is closing")

// filter is a Bloom filter of the keys of cold rows. Nearly every key that a request brings is new. The filter says so
// in one memory access, where Pebble would look into each of its levels.
type filter []atomic.Uint64

// locate returns the word that stands for a key, and the five bits of that word which the key sets.
func (f filter) locate(key []byte) (word *atomic.Uint64, mask uint64) {
	h := xxh3.Hash(key)
	i, _ := bits.Mul64(h, uint64(len(f)))
	return &f[i], 1<<(h&63) | 1<<(h>>6&63) | 1<<(h>>12&63) | 1<<(h>>18&63) | 1<<(h>>24&63)
}

// filters is the filter in use, and the one that is being built to replace it.
type filters struct {
	ready, building atomic.Pointer[filter]
	// stale counts the keys that the newest filter has and the store has deleted. writeMu guards it.
	stale int64
}

// mayHave returns false only if the store certainly has no row with the key.
func (fs *filters) mayHave(key []byte) bool {
	f := fs.ready.Load()
	if f == nil || key[0] < world.FilteredRows {
		return true
	}
	word, mask := f.locate(key)
	return word.Load()&mask == mask
}

func (fs *filters) add(key []byte) {
	// The order of these loads matters: the builder sets ready before it clears building, so a new filter is not missed.
	for _, f := range [...]*filter{fs.building.Load(), fs.ready.Load()} {
		if f != nil {
			word, mask := f.locate(key)
			word.Or(mask)
		}
	}
}

// StartFilter builds the filter in the background, so that start-up does not wait for
// a scan of every key. Until it is ready, reads go to Pebble. It does nothing if the store has a filter.
func (s *Store) StartFilter() {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	if s.filters.ready.Load() == nil {
		s.buildFilter()
	}
}

// resizeFilter starts to build a filter for the present rows if the one in use is full, or far too large.
func (s *Store) resizeFilter() {
	f := s.filters.ready.Load()
	if f == nil {
		return
	}
	capacity := int64(len(*f)) * keysPerWord
	if s.coldRows+s.filters.stale > capacity || capacity > max(8*s.coldRows, minFilterKeys) {
		s.buildFilter()
	}
}

// buildFilter starts to build a filter in the background, unless one is being built. The caller holds writeMu, so each
// key is either found by the scan or added by a later write.
func (s *Store) buildFilter() {
	if s.filters.building.Load() != nil {
		return
	}
	f := make(filter, max(2*s.coldRows, minFilterKeys)/keysPerWord)
	s.filters.stale = 0
	s.filters.building.Store(&f)
	s.background.Go(func() {
		defer s.filters.building.Store(nil)
		err := s.scan([]byte{world.FilteredRows}, []byte{world.HotRows}, func(key, _ []byte) error {
			select {
			case <-s.life.Done():
				return errClosing
			default:
				word, mask := f.locate(key)
				word.Or(mask)
				return nil
			}
		})
		if err == nil {
			s.filters.ready.Store(&f)
		} else if !errors.Is(err, errClosing) {
			s.opts.Logger.Error("cannot build the filter of old keys; transactions will be slower", "error", err)
		}
	})
}
