package world

import (
	"errors"
	"fmt"
	"slices"
)

// Stored is the checkpoint that a world was loaded from.
type Stored interface {
	ColdIndex
	// ScanCold gives all cold rows in key order.
	ScanCold(RowFunc) error
}

// coldAudit compares what the cold rows say of the sleepers with what their blobs say.
type coldAudit struct {
	*World
	sum                       digest
	names, sleeperRows, blobs int64
	fromRows, fromBlobs       digest // of the rows for the sleepers' items and names
	held                      []int64
	opened, foundInWorld      int64
}

// AuditCold checks the cold rows against the state hash, and each blob against the rest of the
// world. Fetch is as for EachSleeper; without it the vaulted blobs go unchecked. Lost hears of
// each that the vault lacks or has altered, and the audit goes on.
func (w *World) AuditCold(stored Stored, fetch func([]*Sleeper) error, lost func(error)) error {
	a := &coldAudit{World: w, held: make([]int64, len(w.catalog.Currencies))}
	err := stored.ScanCold(func(key, value []byte) error {
		if _, replaced := w.Recent(key); replaced {
			return nil
		}
		return a.checkRow(key, value)
	})
	if err == nil {
		err = mergeMemtables(w.recent, a.checkRow)
	}
	if err != nil {
		return err
	}
	if a.sum != w.coldDigest || a.names != w.countRows(nameTable, nil) || a.sleeperRows != w.sleepers || a.blobs != w.embeddedBlobs {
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
		} else if _, folded := a.displayName(account.number); folded != string(key[1:]) {
			return fmt.Errorf("the name %q is not that of its account, %s", key[1:], value)
		} else {
			a.names++
		}
	}
	return nil
}

func (a *coldAudit) checkBlob(s *Sleeper) error {
	b, err := a.openBlob(s)
	if err != nil {
		return err
	}
	a.opened++
	if !s.Vaulted {
		a.foundInWorld++
	}
	account := []byte(s.Account)
	if b.folded != "" {
		a.fromBlobs.add(a.hashRow(coldName, []byte(b.folded), account))
	}
	for _, c := range b.containers {
		for _, held := range c.balances {
			a.held[held.currency] += held.amount
		}
		for _, item := range c.stacks {
			a.fromBlobs.add(a.hashRow(coldItem, coldItemKey(item.id)[1:], account))
		}
	}
	return nil
}

// conclude compares the sums, if it has seen every blob. A row names one holder, so then no item is in two blobs.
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
