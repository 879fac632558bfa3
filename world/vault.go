package world

import "errors"

// NewSleeper describes a blob that was found outside the world.
func NewSleeper(account string, seq uint64, blob []byte) *Sleeper {
	return &Sleeper{Account: account, Seq: seq, Sum: sumBlob(blob), Size: len(blob), Vaulted: true, Blob: blob}
}

// SameBlob reports whether two sleepers are of one hibernation of one account. The other may be nil.
func (s *Sleeper) SameBlob(other *Sleeper) bool {
	return other != nil && s.Account == other.Account && s.Seq == other.Seq && s.Sum == other.Sum
}

// WithoutBlobs returns those of the sleepers whose blobs are missing or altered.
func WithoutBlobs(sleepers []*Sleeper) []*Sleeper {
	var lacking []*Sleeper
	for _, s := range sleepers {
		if s.Blob == nil || sumBlob(s.Blob) != s.Sum {
			lacking = append(lacking, s)
		}
	}
	return lacking
}

// Blobless returns copies of the sleepers that have no blobs, with which to ask a store what it has.
func Blobless(sleepers []*Sleeper) []*Sleeper {
	copies := make([]*Sleeper, len(sleepers))
	for i, s := range sleepers {
		copies[i] = new(*s)
		copies[i].Blob = nil
	}
	return copies
}

// MaybeAsleep returns, in order, up to limit ids that follow after. They include those of all sleepers, up to the last.
func (w *World) MaybeAsleep(cold ColdIndex, after string, limit int) ([]string, error) {
	return w.coldKeys(cold, coldSleeper, after+"\x00", limit)
}

// ExecuteRecall brings a blob that has been fetched back into the world, unless its account has woken since.
// The account wakes and hibernates again, and those transactions are appended to batch.
func (w *World) ExecuteRecall(fetched *Sleeper, cold Cold, batch []byte) ([]byte, error) {
	s, err := w.FindSleeper(cold, fetched.Account)
	if err != nil || !fetched.SameBlob(s) || !s.Vaulted {
		return batch, err
	}
	s.Blob = fetched.Blob
	batch, err = w.ExecuteWake(s, batch)
	if err != nil {
		return batch, err
	}
	batch, err = w.ExecuteHibernate(s.Account, w.seq, cold, batch)
	if errors.Is(err, ErrStaysAwake) {
		return batch, nil // awake, it is on the disk too
	}
	return batch, err
}
