package auction

import (
	"slices"

	"github.com/worlddb/worldd"
)

// A view sends a row's field as it is stored. So when the game changes which attributes are private, a timer screens
// every listing again.

const (
	// screenedDoc is the house's document with the names of the attributes that the rows leave out.
	screenedDoc = "private_attrs"
	// screeningsPerStep bounds one transaction of a screening.
	screeningsPerStep = 100
)

// screening is the argument of that timer. After is the cursor of the listings that it has yet to see.
type screening struct{ After string }

func (a *Auction) screenOnJoin(tx *worldd.Tx) error {
	tx.Allow(House)
	if tx.Exists(House) {
		a.beginScreening(tx)
	}
	return nil
}

// beginScreening sets the timer if the private attributes have changed.
func (a *Auction) beginScreening(tx *worldd.Tx) {
	var screened []string
	tx.Doc(House, screenedDoc, &screened)
	if private := a.privacy.PrivateAttrs(tx); !slices.Equal(screened, private) {
		tx.Do(worldd.PutDoc{Account: House, Name: screenedDoc, Value: append([]string{}, private...)})
		a.screening.Set(tx, "", 0, screening{})
	}
}

func (a *Auction) screenSome(tx *worldd.Tx, job screening) error {
	page := a.newest.Page(tx, worldd.Range{After: job.After, Limit: screeningsPerStep})
	for _, row := range page.Rows {
		if public := a.privacy.PublicAttrs(tx, row.Value.AllAttrs); public != row.Value.Attrs {
			row.Value.Attrs = public
			a.Listings.Put(tx, row.Key, row.Value)
		}
	}
	if page.Next != "" {
		a.screening.Set(tx, "", 0, screening{After: page.Next})
	}
	return nil
}
