package world

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
)

// blobVersion is the first byte of a blob.
const blobVersion = 1

// accountData is all of one account, apart from the tables. Its encoding is a blob:
//
//	version | flags | revision | name | folded name | count, documents | count, characters | count, containers
//	character  name | its row
//	document   name | version | value
//	container  name | capacity + 1 | count, (currency, amount)... | count, stacks
//	stack      id less the one before | 2 * kind + detailed | quantity | if detailed: version, slot, attrs
//
// Numbers are varints, and every list is in order. Replay makes the blob again and
// must get the same bytes, so another version needs another hibernate event.
type accountData struct {
	flags, revision uint64
	name, folded    string
	docs            []document
	characters      [][2]string
	containers      []container // the default one first
}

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

func (c *container) holder(account string) string {
	if c.name == "" {
		return account
	}
	return account + "/" + c.name
}

// readAccountData copies an account out of the tables.
func (w *World) readAccountData(account holderRow) *accountData {
	b := &accountData{flags: account.flags, revision: account.revision}
	b.name, b.folded = w.displayName(account.number)
	w.scan(docTable, numberKey(nil, account.number), func(key, row []byte) bool {
		version, value := decodeDoc(row)
		b.docs = append(b.docs, document{string(key[8:]), version, string(value)})
		return true
	})
	w.scan(characterTable, numberKey(nil, account.number), func(key, row []byte) bool {
		b.characters = append(b.characters, [2]string{string(key[8:]), string(row)})
		return true
	})
	add := func(h holderRow) bool {
		_, name, _ := strings.Cut(h.name, "/")
		c := container{name: name, number: h.number, capacity: h.capacity, stacks: make([]stack, 0, h.stacks)}
		h.eachBalance(func(currency int, amount int64) { c.balances = append(c.balances, balance{currency, amount}) })
		w.scan(stackTable, numberKey(nil, h.number), func(key, value []byte) bool {
			c.stacks = append(c.stacks, decodeStack(key, value).detach())
			return true
		})
		slices.SortFunc(c.stacks, func(a, b stack) int { return cmp.Compare(a.id, b.id) })
		b.containers = append(b.containers, c)
		return true
	}
	add(account)
	w.eachContainer(account.name, add)
	return b
}

func appendNumbers[N int | int64 | uint64](dst []byte, numbers ...N) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, uint64(n))
	}
	return dst
}

func (b *accountData) encode() []byte {
	dst := appendNumbers(make([]byte, 0, 256), blobVersion, b.flags, b.revision)
	dst = appendNumbers(codec.AppendString(codec.AppendString(dst, b.name), b.folded), len(b.docs))
	for _, d := range b.docs {
		dst = codec.AppendString(appendNumbers(codec.AppendString(dst, d.name), d.version), d.value)
	}
	dst = appendNumbers(dst, len(b.characters))
	for _, c := range b.characters {
		dst = codec.AppendString(codec.AppendString(dst, c[0]), c[1])
	}
	dst = appendNumbers(dst, len(b.containers))
	for _, c := range b.containers {
		dst = appendNumbers(codec.AppendString(dst, c.name), c.capacity+1, int64(len(c.balances)))
		for _, held := range c.balances {
			dst = appendNumbers(dst, int64(held.currency), held.amount)
		}
		dst = appendNumbers(dst, len(c.stacks))
		var last int64
		for _, s := range c.stacks {
			if s.version == 1 && s.slot == "" && s.attrs == "" {
				dst = appendNumbers(dst, s.id-last, int64(2*s.kind), s.quantity)
			} else {
				dst = appendNumbers(dst, s.id-last, int64(2*s.kind+1), s.quantity, s.version)
				dst = codec.AppendString(codec.AppendString(dst, s.slot), s.attrs)
			}
			last = s.id
		}
	}
	return dst
}

// decodeBlob refuses a blob that names what this world cannot have. The strings alias it.
func (w *World) decodeBlob(blob []byte) (*accountData, error) {
	r := codec.NewReader(blob)
	if version := r.Uint(); version != blobVersion {
		return nil, fmt.Errorf("the blob has version %d, and this worldd reads %d", version, blobVersion)
	}
	b := &accountData{flags: r.Uint(), revision: r.Uint(), name: r.Text(), folded: r.Text()}
	for n := r.Uint(); n > 0 && r.Err() == nil; n-- {
		b.docs = append(b.docs, document{r.Text(), r.Int(), r.Text()})
	}
	for n := r.Uint(); n > 0 && r.Err() == nil; n-- {
		b.characters = append(b.characters, [2]string{r.Text(), r.Text()})
	}
	for n := r.Uint(); n > 0 && r.Err() == nil; n-- {
		c := w.decodeContainer(&r)
		if i := len(b.containers); i == 0 && c.name != "" || i > 0 && c.name <= b.containers[i-1].name {
			r.Fail()
		}
		b.containers = append(b.containers, c)
	}
	if len(r.Rest()) > 0 || len(b.containers) == 0 || b.flags&flagDeleted != 0 {
		r.Fail()
	}
	return b, r.Err()
}

func (w *World) decodeContainer(r *codec.Reader) container {
	c := container{name: r.Text(), capacity: int64(r.Uint()) - 1}
	for n, last := r.Uint(), -1; n > 0 && r.Err() == nil; n-- {
		held := balance{int(r.Int()), r.Int()}
		if held.currency <= last || held.currency >= len(w.catalog.Currencies) || held.amount == 0 {
			r.Fail()
		}
		c.balances = append(c.balances, held)
		last = held.currency
	}
	for n, last := r.Uint(), int64(0); n > 0 && r.Err() == nil; n-- {
		id := last + r.Int()
		kind := r.Int()
		s := stack{id: id, kind: int(kind / 2), quantity: r.Int(), version: 1}
		if kind%2 == 1 {
			s.version = r.Int()
			s.slot = r.Text()
			s.attrs = r.Text()
		}
		if id <= last || id > w.lastItem || s.kind >= len(w.catalog.Items) || s.quantity == 0 {
			r.Fail()
		}
		c.stacks = append(c.stacks, s)
		last = id
	}
	return c
}
