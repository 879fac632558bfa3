package auction

import (
	"strconv"
	"strings"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// Release 1 kept each listing in the house's document listing.ID, with pages of their ids in listing.page.N. A
// migration turns those documents into rows, a few in each transaction, and is over when there are none. Meanwhile a
// command or a timer that names an old listing migrates that one itself.

const (
	oldDocPrefix = "listing."
	// oldCountDoc is the seller's document in which release 1 counted its listings.
	oldCountDoc = "auction.listings"
	// docsPerStep bounds one transaction of the migration.
	docsPerStep = 100
)

// hasOldListings reports whether the migration has anything left to do. It lets the handler use the house's account.
func hasOldListings(tx *worldd.Tx) bool {
	tx.Allow(House)
	if !tx.Exists(House) {
		return false
	}
	names, _ := tx.DocNames(House, oldDocPrefix, "", 1)
	return len(names) > 0
}

func (a *Auction) migrateOnJoin(tx *worldd.Tx) error {
	if tx.Doc(tx.Account(), oldCountDoc, new(any)) > 0 {
		tx.Do(worldd.DeleteDoc{Account: tx.Account(), Name: oldCountDoc})
	}
	a.beginMigration(tx)
	return nil
}

// beginMigration sets the migration's timer if there are old listings, and reports whether there are.
func (a *Auction) beginMigration(tx *worldd.Tx) bool {
	if !hasOldListings(tx) {
		return false
	}
	a.migration.Set(tx, "", 0, struct{}{})
	return true
}

func (a *Auction) resumeMigration(tx *worldd.Tx, _ struct{}) error {
	a.migrateSome(tx)
	return nil
}

// migrateSome does one step of the migration, and reports whether another will follow.
func (a *Auction) migrateSome(tx *worldd.Tx) (more bool) {
	if !hasOldListings(tx) {
		return false
	}
	names, _ := tx.DocNames(House, oldDocPrefix, "", docsPerStep)
	for _, name := range names {
		if id, err := strconv.ParseInt(strings.TrimPrefix(name, oldDocPrefix), 10, 64); err == nil {
			a.migrate(tx, goods.Number(id))
		} else {
			tx.Do(worldd.DeleteDoc{Account: House, Name: name}) // a page of ids
		}
	}
	return a.beginMigration(tx)
}

// migrate turns an old listing into a row, and reports whether there is such a listing. Release 1 stored no terms but
// the currency, so the row gets the present ones. The timer is set again, since release 1 lost the timers of listings
// that were made in an instance.
func (a *Auction) migrate(tx *worldd.Tx, id goods.Number) (Entry, bool) {
	name := oldDocPrefix + id.String()
	var old Listing
	if tx.Doc(House, name, &old) == 0 {
		return Entry{}, false
	}
	tx.Do(worldd.DeleteDoc{Account: House, Name: name})
	e := a.newEntry(tx, old)
	a.save(tx, e)
	return e, true
}
