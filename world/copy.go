package world

import "github.com/worlddb/worldd/world/field"

// Copy calls fn for all the rows of a world that no longer changes, in a few runs that are each in key order, and
// returns the head that goes with them. The rows include the vault's blobs, which fetch gets as for EachSleeper.
// lost is called for each blob that is missing or altered; if it returns nil, the copy goes on without that blob.
func (w *World) Copy(
	stored Stored, fetch func([]*Sleeper) error, lost func(error) error, fn RowFunc,
) (head []byte, err error) {
	w.embeddedBlobs = 0
	err = w.EachSleeper(stored, fetch, func(s *Sleeper) error {
		if err := s.Check(); err != nil {
			return lost(err)
		}
		w.embeddedBlobs++
		return fn(appendColdKey(nil, coldBlob, s.Account), s.Blob)
	})
	if err != nil {
		return nil, err
	}

	floor := w.KeyFloor()
	err = stored.ScanCold(func(key, value []byte) error {
		if _, replaced := w.Recent(key); replaced || key[0] == coldBlob || IsForgotten(key, value, floor) {
			return nil
		}
		return fn(key, value)
	})
	if err != nil {
		return nil, err
	}

	image := w.Image()
	return image.Head, image.Changes(nil, func(key, value []byte, deleted bool) error {
		if deleted || key[0] == coldBlob || IsForgotten(key, value, floor) {
			return nil
		}
		return fn(key, value)
	})
}

// KeepBlobs makes the world keep its blobs when it applies the events that would drop them.
// It is for a copy of a world, which has no vault.
func (w *World) KeepBlobs(cold ColdIndex) error {
	w.missingBlobs = map[string]bool{}
	if w.embeddedBlobs == w.sleepers {
		return nil
	}
	return w.EachSleeper(cold, nil, func(s *Sleeper) error {
		if s.Vaulted {
			w.missingBlobs[s.Account] = true
		}
		return nil
	})
}

// hasBlob reports whether the world has the blob of an account that is waking. It also takes the account off
// w.missingBlobs, so it must be called only once for each wake event.
func (w *World) hasBlob(wake *Event) bool {
	if w.missingBlobs == nil {
		return !wake.HasInt(field.Vaulted)
	}
	defer delete(w.missingBlobs, wake.Text[field.Account])
	return !w.missingBlobs[wake.Text[field.Account]]
}
