package storage

import (
	"time"
)

// horizons are the times from which the ledger's history and the journal are kept. They are zero in a world that has no
// transaction yet.
type horizons struct{ ledger, journal time.Time }

// noteHorizons looks up where the history begins, and caches the result.
func (k *Keeper) noteHorizons() {
	history := k.History()
	inJournal := history.OldestInJournal().Seq
	k.oldestSeq.Store(inJournal)
	timeAfter := func(seq uint64) time.Time {
		at, known := history.TimeAfter(seq)
		if !known && history.End.Seq > 0 {
			return time.UnixMicro(history.End.TimeMicros)
		}
		return at
	}
	k.disk.horizons.Store(&horizons{ledger: timeAfter(history.Oldest().Seq), journal: timeAfter(inJournal)})
}

// Horizons returns the times from which the ledger's history, and the whole journal, are kept.
func (k *Keeper) Horizons() (ledger, journal time.Time) {
	if k.disk.horizons.Load().ledger.IsZero() {
		k.noteHorizons()
	}
	known := k.disk.horizons.Load()
	if known.ledger.IsZero() {
		return k.config.Now(), k.config.Now()
	}
	return known.ledger, known.journal
}

// ForgetHorizons drops the cached result of Horizons. It is called when a correction has changed the history's times.
func (k *Keeper) ForgetHorizons() { k.disk.horizons.Store(&horizons{}) }
