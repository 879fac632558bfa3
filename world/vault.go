package world

import "errors"

// NewSleeper returns the sleeper for a blob that was found outside the world.
func NewSleeper(account string, seq uint64, blob []byte) *Sleeper {
	return &Sleeper{Account: account, Seq: seq, Sum: sumBlob(blob), Size: len(blob), Vaulted: true, Blob: blob}
}

// SameBlob reports whether two sleepers describe the same hibernation of the same account. other may be nil.
func (s *Sleeper) SameBlob(other *Sleeper) bool {
	return other != nil && s.Account == other.Account && s.Seq == other.Seq && s.Sum == other.Sum
}

// LackingBlobs returns those of the sleepers whose blobs are missing or altered.
func LackingBlobs(sleepers []*Sleeper) []*Sleeper {
	var lacking []*Sleeper
	for _, s := range sleepers {
		if s.Blob == nil || sumBlob(s.Blob) != s.Sum {
			lacking = append(lacking, s)
		}
	}
	return lacking
}

// CopiesWithoutBlobs returns copies of the sleepers with their blobs left out, with which to ask a store which blobs it
// has.
func CopiesWithoutBlobs(sleepers []*Sleeper) []*Sleeper {
	copies := make([]*Sleeper, len(sleepers))
	for i, s := range sleepers {
		copies[i] = new(*s)
		copies[i].Blob = nil
	}
	return copies
}

// MaybeAsleep returns, in order, up to limit account ids above after. No sleeper is skipped,
// but some of the accounts may have woken since the last checkpoint.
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
		return batch, nil // an awake account is in the checkpoints too
	}
	return batch, err
}

// ExecuteVault drops the world's copy of a blob that is durable in the vault, and appends that transaction to batch.
// It does nothing if the account has woken since the blob was stored.
func (w *World) ExecuteVault(stored *Sleeper, cold Cold, batch []byte) ([]byte, error) {
	s, err := w.FindSleeper(cold, stored.Account)
	if err != nil || s == nil || s.Vaulted || s.Seq != stored.Seq {
		return batch, err
	}
	t := w.startTxn(cold)
	return t.executeInternal(t.accountEvent(EventVault, s.Account), batch)
}

// Embed puts a blob that was fetched from the vault back into the world. It makes no event, so it may be used only on
// the state from which a new timeline begins.
func (w *World) Embed(s *Sleeper) error {
	if err := s.Check(); err != nil {
		return err
	}
	if s.Vaulted {
		w.putCold(coldRow{key: appendColdKey(nil, coldBlob, s.Account), value: s.Blob})
		w.embeddedBlobs++
	}
	return nil
}

// MaybeEmbedded returns, in order, up to limit account ids above after. No sleeper whose blob the world has is skipped,
// but some of the blobs may have been dropped since the last checkpoint.
func (w *World) MaybeEmbedded(cold ColdIndex, after string, limit int) ([]string, error) {
	return w.coldKeys(cold, coldBlob, after+"\x00", limit)
}
