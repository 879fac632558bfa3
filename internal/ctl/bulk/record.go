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

// A record is the document "worldd.import:NAME:N" that an account's Nth transaction of an import writes.
// It is a list of marks, one for each entry, and a stored format:
//
//	part/subject/amount/digest    balance/gold/100/    item/sword/1/6b1f0c2a9d3e4f55
//
// Keys cannot do this job: a refusal uses one up, and none tells what a row said before it was changed.
const recordPrefix = "worldd.import:"

const digestBytes = 8

func (im *Import) recordName(n int) string {
	return recordPrefix + im.options.Name + ":" + strconv.Itoa(n)
}

// subject is what a row is about. A row that takes the place of another with its subject is that row, changed.
func (e *entry) subject() string {
	if e.part == partContainer {
		return partNames[e.part] + "/" + e.container
	}
	return partNames[e.part] + "/" + e.name
}

func (e *entry) mark() string {
	mark := e.subject() + "/" + strconv.FormatInt(e.amount, 10) + "/"
	if e.container == "" && e.slot == "" && e.text == "" {
		return mark
	}
	sum := sha256.Sum256([]byte(e.container + "/" + e.slot + "/" + e.text))
	return mark + hex.EncodeToString(sum[:digestBytes])
}

func splitMark(mark string) (subject string, amount int64) {
	fields := append(strings.Split(mark, "/"), "", "")
	amount, _ = strconv.ParseInt(fields[2], 10, 64) // a mark that is not ours matches no entry
	return fields[0] + "/" + fields[1], amount
}

// readRecords returns the marks that this import has left on an account, and sets a.records.
func (im *Import) readRecords(a *account, docs map[string]client.Doc) (marks []string, err error) {
	for ; ; a.records++ {
		doc, found := docs[im.recordName(a.records)]
		if !found {
			return marks, nil
		}
		var more []string
		if err := json.Unmarshal(doc.Value, &more); err != nil {
			return nil, fmt.Errorf("the document %s of %s, which says what was imported, has been overwritten: %w", im.recordName(a.records), a.id, err)
		}
		marks = append(marks, more...)
	}
}

// dropImported leaves an account the entries that have no mark.
func (im *Import) dropImported(a *account, marks []string) {
	if len(marks) == 0 {
		return
	}
	unmatched := map[string]int{}
	for _, mark := range marks {
		unmatched[mark]++
	}
	a.keep(func(e *entry) bool {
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
	a.keep(func(e *entry) bool {
		amounts := gone[e.subject()]
		if len(amounts) > 0 {
			im.fault(e.place, "%s: give the row as it was, and make the change with worldctl tx or under another --name", e.changed(a.id, amounts[0]))
			gone[e.subject()] = amounts[1:]
		}
		return len(amounts) == 0
	})
}

// dropOnTop refuses a row whose account has more of its currency or kind than this import brought.
// Otherwise an export that is imported into the world that it came from would pay that twice.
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
	a.keep(func(e *entry) bool {
		onTop := e.amount > 0 && surplus[e.subject()] != 0
		if onTop {
			im.fault(e.place, "%s has %s that this import did not bring: give --add if the row is on top of that", a.id, e.name)
		}
		return !onTop
	})
}

func (e *entry) changed(id string, was int64) string {
	switch {
	case e.part != partBalance && e.part != partItem:
		return fmt.Sprintf("the %s of %s has changed since it was imported", e.label(), id)
	case was != e.amount:
		return fmt.Sprintf("%s was imported with %d %s, and the row now says %d", id, was, e.name, e.amount)
	}
	return fmt.Sprintf("%s was imported with %d %s in another container or slot, or with other attrs", id, was, e.name)
}

// label names an entry in a message.
func (e *entry) label() string {
	if e.part == partAccount {
		return "system flag"
	}
	return strings.TrimSpace(strings.Replace(e.subject(), "/", " ", 1))
}

// keep drops the entries that are not wanted.
func (a *account) keep(wanted func(*entry) bool) {
	kept := a.entries[:0]
	for i := range a.entries {
		if wanted(&a.entries[i]) {
			kept = append(kept, a.entries[i])
		}
	}
	a.entries = kept
}
