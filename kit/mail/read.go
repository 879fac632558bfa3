package mail

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/social"
)

// These bound one page of letters.
const (
	maxScanned   = 200      // letters that are read
	maxFound     = 20       // letters that are returned
	maxPageBytes = 14 << 10 // of their JSON, so that a page fits in a command's result
)

// The command mail.list is journaled, so its rate is limited: see the package pace.
const (
	listBurst = 5 * time.Second
	listCost  = 100 * time.Millisecond
)

const inboxRows = 100

func (m *Mail) list(tx *worldd.Tx, query Query) (Page, error) {
	if err := m.credit.Spend(tx, listCost); err != nil {
		return Page{}, err
	}
	m.beginMigration(tx, tx.Account())
	return m.search(tx, query)
}

func (m *Mail) search(tx *worldd.Tx, query Query) (Page, error) {
	page := Page{Letters: []Letter{}}
	size := 0
	for scanned, id := range m.idsBelow(tx, tx.Account(), cmp.Or(query.Before, math.MaxInt64)) {
		if scanned == maxScanned || len(page.Letters) == maxFound {
			page.Next = id + 1
			break
		}
		e, c := m.read(tx, tx.Account(), id)
		if query.Kind != "" && !e.holds(tx, query.Kind) {
			continue
		}
		letter := e.show(tx, c)
		text, err := json.Marshal(letter)
		if err != nil {
			return Page{}, err
		}
		size += len(text) + 1
		if size > maxPageBytes && len(page.Letters) > 0 {
			page.Next = id + 1
			break
		}
		page.Letters = append(page.Letters, letter)
	}
	return page, nil
}

// idsBelow returns the ids of an account's letters that are below an id, newest first. It returns all of them, or else
// more than maxScanned.
func (m *Mail) idsBelow(tx *worldd.Tx, account string, before goods.Number) []goods.Number {
	if before < 1 {
		return nil
	}
	ids := oldIDsBelow(tx, account, before, maxScanned+1)
	older := worldd.Range{Equal: []any{account}, From: int64(before - 1), Limit: maxScanned + 1}
	for _, row := range m.newestFirst.Page(tx, older).Rows {
		ids = append(ids, row.Value.ID)
	}
	slices.Sort(ids)
	slices.Reverse(ids)
	return ids
}

// read returns a letter that exists, whether or not it has been migrated. It changes nothing.
func (m *Mail) read(tx *worldd.Tx, account string, id goods.Number) (Envelope, contents) {
	if e, found := m.Letters.Get(tx, rowKey(account, id)); found {
		return e, e.readContents(tx)
	}
	e, c, _ := readOldLetter(tx, account, id)
	return e, c
}

// holds reports whether the letter has some of a kind of item, or of a currency.
func (e Envelope) holds(tx *worldd.Tx, kind string) bool {
	if e.isEmpty(tx) {
		return false
	}
	isOfKind := func(item worldd.Item) bool { return item.Kind == kind }
	return tx.Balances(e.holder())[kind] > 0 || slices.ContainsFunc(tx.Items(e.holder()), isOfKind)
}

// show returns the letter as its recipient sees it. The sender's name is looked up now, so that no copy of it has to
// follow a rename, or be erased.
func (e Envelope) show(tx *worldd.Tx, c contents) Letter {
	letter := Letter{ID: e.ID, Sent: e.Sent, Expires: c.Expires}
	// Neither release 1 nor Post has checked the direction of the words.
	letter.Subject = social.Balanced(c.Subject)
	letter.Body = social.Balanced(c.Body)
	if e.HasGoods {
		letter.Container = e.container()
	}
	if e.hasSender(tx) {
		letter.From = cmp.Or(tx.Name(e.Sender), "(nameless)") // only the game's letters are from ""
	} else if e.Sender != "" {
		letter.From = "(deleted)"
		letter.Subject = ""
		letter.Body = ""
	}
	return letter
}

func chooseInbox(tx *worldd.Tx, _ struct{}) (worldd.Range, error) {
	return worldd.Range{Equal: []any{tx.Account()}, Limit: inboxRows}, nil
}

func chooseUnread(tx *worldd.Tx, _ struct{}) (worldd.Range, error) {
	firstUnread := readBox(tx, tx.Account()).Read + 1
	return worldd.Range{Equal: []any{tx.Account()}, To: int64(firstUnread), Limit: 1}, nil
}

func markRead(tx *worldd.Tx, ref Ref) (none struct{}, _ error) {
	b := readBox(tx, tx.Account())
	if ref.ID < 1 || ref.ID > b.Last {
		return none, worldd.Refuse("no_letter", "you have had no such letter")
	}
	if ref.ID > b.Read {
		b.Read = ref.ID
		writeBox(tx, tx.Account(), b)
	}
	return none, nil
}
