package world

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
)

// blobVersion is the first byte of a blob.
const blobVersion = 1

// accountData is a copy of everything that one account has, outside the tables. Its encoding is a blob:
//
//	version | flags | revision | name | folded name | count, documents | count, characters | count, containers
//	character  name | its row
//	document   name | version | value
//	container  name | capacity + 1 | count, (currency, amount)... | count, stacks
//	stack      id less the one before | 2 * kind + detailed | quantity | if detailed: version, slot, attrs
//
// Numbers are varints, and every list is sorted. Replay encodes the blob again and must get the same bytes,
// so a new version of the blob needs a new kind of hibernate event.
type accountData struct {
	flags, revision uint64
	name, folded    string
	docs            []document
	characters      []storedCharacter
	containers      []container // the default one first
}

// storedCharacter is a row of characterTable, still encoded.
type storedCharacter struct{ name, row string }

type document struct {
	name    string
	version int64
	value   string
}

type container struct {
	name     string // empty for the default one
	number   int64  // no part of a blob: waking gives a new one
	capacity int64
	balances []balance
	stacks   []stack
}

type balance struct {
	currency int
	amount   int64
}

// holder returns the container's full name: the account's id for the default container, or else "account/name".
func (c *container) holder(account string) string {
	if c.name == "" {
		return account
	}
	return account + "/" + c.name
}

// readAccountData copies an account out of the tables.
func (w *World) readAccountData(account holderRow) *accountData {
	data := &accountData{flags: account.flags, revision: account.revision}
	data.name, data.folded = w.displayName(account.number)
	w.scan(docTable, numberKey(nil, account.number), func(key, row []byte) bool {
		version, value := decodeDoc(row)
		data.docs = append(data.docs, document{name: string(key[numberBytes:]), version: version, value: string(value)})
		return true
	})
	w.scan(characterTable, numberKey(nil, account.number), func(key, row []byte) bool {
		data.characters = append(data.characters, storedCharacter{name: string(key[numberBytes:]), row: string(row)})
		return true
	})
	data.containers = append(data.containers, w.readContainer(account))
	w.eachContainer(account.name, func(h holderRow) bool {
		data.containers = append(data.containers, w.readContainer(h))
		return true
	})
	return data
}

// readContainer copies one holder out of the tables, with its stacks in the order of their ids.
func (w *World) readContainer(h holderRow) container {
	_, name, _ := strings.Cut(h.name, "/")
	c := container{name: name, number: h.number, capacity: h.capacity, stacks: make([]stack, 0, h.stacks)}
	h.eachBalance(func(currency int, amount int64) {
		c.balances = append(c.balances, balance{currency: currency, amount: amount})
	})
	w.scan(stackTable, numberKey(nil, h.number), func(key, value []byte) bool {
		c.stacks = append(c.stacks, decodeStack(key, value).detach())
		return true
	})
	slices.SortFunc(c.stacks, func(a, b stack) int { return cmp.Compare(a.id, b.id) })
	return c
}

// encode returns the account's blob.
func (data *accountData) encode() []byte {
	dst := appendNumbers(make([]byte, 0, 256), blobVersion, data.flags, data.revision)
	dst = codec.AppendString(dst, data.name)
	dst = codec.AppendString(dst, data.folded)

	dst = appendNumbers(dst, len(data.docs))
	for _, d := range data.docs {
		dst = codec.AppendString(dst, d.name)
		dst = appendNumbers(dst, d.version)
		dst = codec.AppendString(dst, d.value)
	}

	dst = appendNumbers(dst, len(data.characters))
	for _, c := range data.characters {
		dst = codec.AppendString(dst, c.name)
		dst = codec.AppendString(dst, c.row)
	}

	dst = appendNumbers(dst, len(data.containers))
	for i := range data.containers {
		dst = data.containers[i].encode(dst)
	}
	return dst
}

func (c *container) encode(dst []byte) []byte {
	dst = codec.AppendString(dst, c.name)
	dst = appendNumbers(dst, c.capacity+1, int64(len(c.balances)))
	for _, held := range c.balances {
		dst = appendNumbers(dst, int64(held.currency), held.amount)
	}

	dst = appendNumbers(dst, len(c.stacks))
	var lastID int64
	for _, s := range c.stacks {
		isDetailed := s.version != 1 || s.slot != "" || s.attrs != ""
		if isDetailed {
			dst = appendNumbers(dst, s.id-lastID, int64(2*s.kind+1), s.quantity, s.version)
			dst = codec.AppendString(dst, s.slot)
			dst = codec.AppendString(dst, s.attrs)
		} else {
			dst = appendNumbers(dst, s.id-lastID, int64(2*s.kind), s.quantity)
		}
		lastID = s.id
	}
	return dst
}

// decodeBlob reads a blob. It rejects one that names a currency, a kind or an item id that this world cannot have.
// The strings alias the blob.
func (w *World) decodeBlob(blob []byte) (*accountData, error) {
	r := codec.NewReader(blob)
	if version := r.Uint(); version != blobVersion {
		return nil, fmt.Errorf("the blob has version %d, and this worldd reads %d", version, blobVersion)
	}
	data := &accountData{flags: r.Uint(), revision: r.Uint(), name: r.Text(), folded: r.Text()}
	for n := r.Uint(); n > 0 && r.Err() == nil; n-- {
		data.docs = append(data.docs, document{name: r.Text(), version: r.Int(), value: r.Text()})
	}
	for n := r.Uint(); n > 0 && r.Err() == nil; n-- {
		data.characters = append(data.characters, storedCharacter{name: r.Text(), row: r.Text()})
	}
	for n := r.Uint(); n > 0 && r.Err() == nil; n-- {
		c := w.decodeContainer(&r)
		inOrder := c.name == "" // the default container comes first
		if i := len(data.containers); i > 0 {
			inOrder = c.name > data.containers[i-1].name
		}
		if !inOrder {
			r.Fail()
		}
		data.containers = append(data.containers, c)
	}
	if len(r.Rest()) > 0 || len(data.containers) == 0 || data.flags&flagDeleted != 0 {
		r.Fail()
	}
	return data, r.Err()
}

func (w *World) decodeContainer(r *codec.Reader) container {
	c := container{name: r.Text(), capacity: int64(r.Uint()) - 1}
	lastCurrency := -1
	for n := r.Uint(); n > 0 && r.Err() == nil; n-- {
		held := balance{currency: int(r.Int()), amount: r.Int()}
		if held.currency <= lastCurrency || held.currency >= len(w.catalog.Currencies) || held.amount == 0 {
			r.Fail()
		}
		c.balances = append(c.balances, held)
		lastCurrency = held.currency
	}

	var lastID int64
	for n := r.Uint(); n > 0 && r.Err() == nil; n-- {
		id := lastID + r.Int()
		kindAndDetailed := r.Int()
		s := stack{id: id, kind: int(kindAndDetailed / 2), quantity: r.Int(), version: 1}
		if kindAndDetailed%2 == 1 {
			s.version = r.Int()
			s.slot = r.Text()
			s.attrs = r.Text()
		}
		hasValidID := lastID < id && id <= w.lastItem
		if !hasValidID || s.kind >= len(w.catalog.Items) || s.quantity == 0 {
			r.Fail()
		}
		c.stacks = append(c.stacks, s)
		lastID = id
	}
	return c
}
