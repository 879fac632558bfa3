package world

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Stored is the checkpoint that a world was loaded from.
type Stored interface {
	ColdIndex
	// ScanCold calls a function for every cold row, in key order.
	ScanCold(RowFunc) error
}

// coldAudit compares what the cold rows say of the sleepers with what their blobs say.
type coldAudit struct {
	*World

	// checkRow gathers these from the cold rows.
	sum                       digest
	names, sleeperRows, blobs int64  // names counts only those of awake accounts
	fromRows                  digest // of the rows for the sleepers' items and names

	days map[int64]keyDay // of the dated keys that are not forgotten

	// checkBlob gathers these from the blobs.
	fromBlobs            digest  // of the rows that the blobs' items and names should have
	held                 []int64 // of each currency
	opened, foundInWorld int64
}

// AuditCold checks the cold rows against the state hash, and each blob against the rest of the world. fetch is as for
// EachSleeper; if it is nil, the vaulted blobs go unchecked. lost is called for each blob that the vault lacks or has
// altered, and the audit goes on.
func (w *World) AuditCold(stored Stored, fetch func([]*Sleeper) error, lost func(error)) error {
	a := &coldAudit{World: w, days: map[int64]keyDay{}, held: make([]int64, len(w.catalog.Currencies))}
	err := stored.ScanCold(func(key, value []byte) error {
		if _, replaced := w.Recent(key); replaced {
			return nil
		}
		return a.checkRow(key, value)
	})
	if err != nil {
		return err
	}
	if err := mergeMemtables(w.recent, a.checkRow); err != nil {
		return err
	}
	namesMatch := a.names == w.countRows(nameTable, nil)
	sleepersMatch := a.sleeperRows == w.sleepers && a.blobs == w.embeddedBlobs
	if a.sum != w.coldDigest || !maps.Equal(a.days, w.keyDays()) || !namesMatch || !sleepersMatch {
		return errors.New("the keys, names and hibernated accounts do not match the state hash")
	}

	err = w.EachSleeper(stored, fetch, func(s *Sleeper) error {
		if !s.Vaulted || s.Check() == nil {
			return a.checkBlob(s)
		}
		if fetch != nil {
			lost(s.Check())
		}
		return nil
	})
	if err != nil {
		return err
	}
	return a.conclude()
}

func (a *coldAudit) checkRow(key, value []byte) error {
	if len(value) == 0 {
		return nil
	}
	if key[0] == coldBlob {
		a.blobs++
		return nil
	}
	hash := a.hashRow(key[0], key[1:], value)
	if key[0] == coldKey && keyRowDate(value) != 0 {
		a.addDatedKey(keyRowDate(value), hash)
		return nil
	}
	a.sum.add(hash)
	switch key[0] {
	case coldSleeper:
		a.sleeperRows++
		if a.IsAwake(string(key[1:])) {
			return fmt.Errorf("the account %s is both awake and hibernated", key[1:])
		}
	case coldItem:
		if _, awake := a.tables[itemTable].Get(key[1:]); awake {
			return fmt.Errorf("item %d is in more than one place", bigEndian.Uint64(key[1:]))
		}
		a.fromRows.add(hash)
	case coldName:
		account, awake := a.anyHolder(string(value))
		if !awake {
			a.fromRows.add(hash)
			return nil
		}
		if _, folded := a.displayName(account.number); folded != string(key[1:]) {
			return fmt.Errorf("the name %q is not that of its account, %s", key[1:], value)
		}
		a.names++
	}
	return nil
}

func (a *coldAudit) addDatedKey(issuedAt int64, hash digest) {
	if issuedAt >= a.KeyFloor() {
		day := a.days[issuedAt/secondsPerDay]
		day.addKey(hash)
		a.days[issuedAt/secondsPerDay] = day
	}
}

func (a *coldAudit) checkBlob(s *Sleeper) error {
	data, err := a.openBlob(s)
	if err != nil {
		return err
	}
	a.opened++
	if !s.Vaulted {
		a.foundInWorld++
	}
	account := []byte(s.Account)
	if data.folded != "" {
		a.fromBlobs.add(a.hashRow(coldName, []byte(data.folded), account))
	}
	for _, c := range data.containers {
		for _, held := range c.balances {
			a.held[held.currency] += held.amount
		}
		for _, item := range c.stacks {
			a.fromBlobs.add(a.hashRow(coldItem, coldItemKey(item.id)[1:], account))
		}
	}
	return nil
}

// conclude compares the sums from the rows with those from the blobs, if the audit has seen every blob.
// An item's row names one sleeper, so equal sums mean that no item is in two blobs.
func (a *coldAudit) conclude() error {
	switch {
	case a.foundInWorld != a.embeddedBlobs:
		return errors.New("a blob belongs to no hibernated account")
	case a.opened < a.sleepers:
		return nil
	case a.fromRows != a.fromBlobs:
		return errors.New("an item or a name of a hibernated account is in more than one place, or in none")
	case !slices.Equal(a.held, a.totals(asleepTable)):
		return fmt.Errorf("currency is not conserved: the blobs hold %v, and %v went to sleep", a.held, a.totals(asleepTable))
	}
	return nil
}
