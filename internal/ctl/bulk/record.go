package bulk

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/worlddb/worldd/client"
)

// recordPrefix begins the name of every record. A record is the document "worldd.import:NAME:N", which the Nth
// transaction of an import writes for an account. It is a stored format: a JSON array with one mark for each entry.
//
//	part/name/amount/digest    for example balance/gold/100/ or item/sword/1/6b1f0c2a9d3e4f55
//
// The digest covers the entry's container with any hold, slot and text, and is left out if all three are empty.
//
// Transaction keys cannot do this job: a refusal uses up a key, and no key tells what a row said before it was changed.
const recordPrefix = "worldd.import:"

const digestBytes = 8

func (im *Import) recordName(n int) string {
	return recordPrefix + im.options.Name + ":" + strconv.Itoa(n)
}

// subject says what an entry is about, such as "balance/gold". A new row that replaces an imported row with the same
// subject counts as a change to that row.
func (e *entry) subject() string {
	if e.part == partContainer {
		return partNames[e.part] + "/" + e.container
	}
	return partNames[e.part] + "/" + e.name
}

// mark returns the entry's element in a record.
func (e *entry) mark() string {
	mark := e.subject() + "/" + strconv.FormatInt(e.amount, 10) + "/"
	if e.place() == "" && e.slot == "" && e.text == "" {
		return mark
	}
	sum := sha256.Sum256([]byte(e.place() + "/" + e.slot + "/" + e.text))
	return mark + hex.EncodeToString(sum[:digestBytes])
}

func splitMark(mark string) (subject string, amount int64) {
	fields := append(strings.Split(mark, "/"), "", "")
	amount, _ = strconv.ParseInt(fields[2], 10, 64) // a mark that is not ours matches no entry
	return fields[0] + "/" + fields[1], amount
}

// readRecords returns the marks that this import has left on an account, and sets a.records.
func (im *Import) readRecords(a *account, docs map[string]client.Doc) (marks []string, err error) {
	for ; ; a.importedTxs++ {
		doc, found := docs[im.recordName(a.importedTxs)]
		if !found {
			return marks, nil
		}
		var more []string
		if err := json.Unmarshal(doc.Value, &more); err != nil {
			return nil, fmt.Errorf("the document %s of %s, which says what was imported, has been overwritten: %w",
				im.recordName(a.importedTxs), a.id, err)
		}
		marks = append(marks, more...)
	}
}

// dropImported drops the entries that have a mark, and reports those that have changed since they were imported.
func (im *Import) dropImported(a *account, marks []string) {
	if len(marks) == 0 {
		return
	}
	unmatched := map[string]int{}
	for _, mark := range marks {
		unmatched[mark]++
	}
	a.keepEntries(func(e *entry) bool {
		mark := e.mark()
		unmatched[mark]--
		return unmatched[mark] < 0
	})

	// A mark whose row has gone is harmless, unless a new row has come in its place.
	gone := map[string][]int64{}
	for _, mark := range marks {
		if subject, amount := splitMark(mark); unmatched[mark] > 0 {
			unmatched[mark]--
			gone[subject] = append(gone[subject], amount)
		}
	}
	a.keepEntries(func(e *entry) bool {
		amounts := gone[e.subject()]
		if len(amounts) > 0 {
			im.fault(e.sourceLine, "%s: give the row as it was, and make the change with worldctl tx or under another --name",
				e.describeChange(a.id, amounts[0]))
			gone[e.subject()] = amounts[1:]
		}
		return len(amounts) == 0
	})
}

// dropOnTop reports and drops a row whose account has more of the row's currency or kind than this import brought.
// Otherwise an export that is imported into the world that it came from would pay everything twice.
func (im *Import) dropOnTop(a *account, now *client.Account, marks []string) {
	surplus := map[string]int64{}
	for _, c := range append(slices.Collect(maps.Values(now.Containers)), now.Container) {
		for currency, amount := range c.Balances {
			surplus[partNames[partBalance]+"/"+currency] += amount
		}
		for _, item := range c.Items {
			surplus[partNames[partItem]+"/"+item.Kind] += item.Quantity
		}
	}
	for _, mark := range marks {
		if subject, amount := splitMark(mark); surplus[subject] != 0 {
			surplus[subject] = max(surplus[subject]-amount, 0)
		}
	}
	a.keepEntries(func(e *entry) bool {
		onTop := e.amount > 0 && surplus[e.subject()] != 0
		if onTop {
			im.fault(
				e.sourceLine,
				"%s has %s that this import did not bring: give --add if the row is on top of that",
				a.id,
				e.name,
			)
		}
		return !onTop
	})
}

// describeChange says how an entry differs from the imported one, which had oldAmount.
func (e *entry) describeChange(id string, oldAmount int64) string {
	switch {
	case e.part != partBalance && e.part != partItem:
		return fmt.Sprintf("the %s of %s has changed since it was imported", e.label(), id)
	case oldAmount != e.amount:
		return fmt.Sprintf("%s was imported with %d %s, and the row now says %d", id, oldAmount, e.name, e.amount)
	}
	return fmt.Sprintf("%s was imported with %d %s in another container or slot, or with other attrs", id, oldAmount,
		e.name)
}

// label names an entry in a message.
func (e *entry) label() string {
	if e.part == partAccount {
		return "system flag"
	}
	return strings.TrimSpace(strings.Replace(e.subject(), "/", " ", 1))
}

// keepEntries drops the entries for which wanted returns false. It calls wanted in order.
func (a *account) keepEntries(wanted func(*entry) bool) {
	kept := a.entries[:0]
	for i := range a.entries {
		if wanted(&a.entries[i]) {
			kept = append(kept, a.entries[i])
		}
	}
	a.entries = kept
}
