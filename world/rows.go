package world

import (
	"bytes"
	"encoding/binary"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
)

// The flags of an account.
const (
	flagSystem = 1 << iota
	flagFrozen
	flagDeleted
)

// unlimited is the capacity of a holder that has room for any number of stacks.
const unlimited = -1

// holderRow is a decoded row of holderTable: an account or a container. Only an account has flags and a revision.
//
//	number | flags | revision, 8 bytes | capacity + 1 | stacks | (currency index, 2 bytes | amount, 8 bytes)...
type holderRow struct {
	name     string
	number   int64
	flags    uint64
	revision uint64 // the seq of the last change to the account or its containers
	capacity int64
	stacks   int64 // how many it holds
	// balances are still encoded. They are in the order of their currencies, and none of them is zero.
	// The slice aliases the table, so it is stale after the next write there.
	balances []byte
}

// A balance has a fixed size, as the revision does, so that a transfer changes its rows in place.
const (
	currencyBytes = 2
	balanceBytes  = currencyBytes + 8
)

func appendBalance(dst []byte, currency int, amount int64) []byte {
	dst = bigEndian.AppendUint16(dst, uint16(currency))
	return bigEndian.AppendUint64(dst, uint64(amount))
}

func decodeHolder(name string, value []byte) holderRow {
	r := codec.NewReader(value)
	return holderRow{
		name:     name,
		number:   r.Int(),
		flags:    r.Uint(),
		revision: r.Fixed(),
		capacity: int64(r.Uint()) - 1,
		stacks:   r.Int(),
		balances: r.Rest(),
	}
}

// appendHead appends all of the row but its balances.
func (h *holderRow) appendHead(dst []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(h.number))
	dst = binary.AppendUvarint(dst, h.flags)
	dst = binary.LittleEndian.AppendUint64(dst, h.revision)
	dst = binary.AppendUvarint(dst, uint64(h.capacity+1))
	return binary.AppendUvarint(dst, uint64(h.stacks))
}

// findBalance returns the offset in h.balances at which a currency's balance is or would go, and its amount.
func (h *holderRow) findBalance(currency int) (offset int, amount int64) {
	for ; offset+balanceBytes <= len(h.balances); offset += balanceBytes {
		held := int(bigEndian.Uint16(h.balances[offset:]))
		if held == currency {
			return offset, int64(bigEndian.Uint64(h.balances[offset+currencyBytes:]))
		}
		if held > currency {
			break
		}
	}
	return offset, 0
}

func (h *holderRow) balance(currency int) int64 {
	_, amount := h.findBalance(currency)
	return amount
}

func (h *holderRow) eachBalance(fn func(currency int, amount int64)) {
	for b := h.balances; len(b) >= balanceBytes; b = b[balanceBytes:] {
		fn(int(bigEndian.Uint16(b)), int64(bigEndian.Uint64(b[currencyBytes:])))
	}
}

func (h *holderRow) isEmpty() bool { return h.stacks == 0 && len(h.balances) == 0 }

// anyHolder is like holder, but also finds a deleted account that has not been buried yet.
func (w *World) anyHolder(name string) (holderRow, bool) {
	var buf keyBuffer
	value, found := w.tables[holderTable].Get(holderKey(buf[:0], name))
	if !found {
		return holderRow{}, false
	}
	return decodeHolder(name, value), true
}

// holderToChange is like holder, for a caller that is about to write the row. It makes the next uses of the row cheap,
// and counts as a write.
func (w *World) holderToChange(name string) (holderRow, bool) {
	var buf keyBuffer
	value, found := w.tables[holderTable].Seek(holderKey(buf[:0], name))
	if !found {
		return holderRow{}, false
	}
	h := decodeHolder(name, value)
	return h, h.flags&flagDeleted == 0
}

// holder returns an account or a container that is awake and not deleted.
func (w *World) holder(name string) (holderRow, bool) {
	h, found := w.anyHolder(name)
	return h, found && h.flags&flagDeleted == 0
}

// eachContainer calls fn for an account's named containers, in order, until fn returns false.
func (w *World) eachContainer(account string, fn func(holderRow) bool) {
	w.eachContainerFrom(account, "", fn)
}

// eachContainerFrom is eachContainer, beginning at the container whose name is first.
func (w *World) eachContainerFrom(account, first string, fn func(holderRow) bool) {
	from := holderKey(nil, account+"/"+first)
	prefix := from[:len(from)-len(first)]
	w.tables[holderTable].Ascend(from, func(key, value []byte) bool {
		return bytes.HasPrefix(key, prefix) && fn(decodeHolder(string(key[holderHashBytes:]), value))
	})
}

// stack is a decoded row of stackTable: a quantity of one kind of item, under one item id. Its strings alias the table.
//
//	quantity | version | slot | attrs
type stack struct {
	id       int64
	kind     int // an index in the catalog
	quantity int64
	version  int64
	slot     string
	attrs    string // a canonical JSON object; empty for none
}

func decodeStack(key, value []byte) stack {
	r := codec.NewReader(value)
	return stack{
		id:       readNumberKey(key[kindKeyBytes:]),
		kind:     int(bigEndian.Uint32(key[numberBytes:])),
		quantity: r.Int(),
		version:  r.Int(),
		slot:     r.Text(),
		attrs:    codec.View(r.Rest()),
	}
}

func (s *stack) appendValue(dst []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(s.quantity))
	dst = binary.AppendUvarint(dst, uint64(s.version))
	dst = codec.AppendString(dst, s.slot)
	return append(dst, s.attrs...)
}

// detach returns a copy of the stack that stays valid after writes to the table.
func (s stack) detach() stack {
	s.slot = strings.Clone(s.slot)
	s.attrs = strings.Clone(s.attrs)
	return s
}

// item returns a detached copy of an item's stack, and the number of its container.
func (w *World) item(id int64) (s stack, container int64, found bool) {
	var buf keyBuffer
	place, found := w.tables[itemTable].Get(numberKey(buf[:0], id))
	if !found {
		return stack{}, 0, false
	}
	r := codec.NewReader(place)
	container = r.Int()
	key := numberKey(kindKey(buf[:0], container, int(r.Int())), id)
	value, found := w.tables[stackTable].Get(key)
	return decodeStack(key, value).detach(), container, found
}

// docVersion returns a document's version, which is 0 if there is none.
func (w *World) docVersion(account int64, name string) int64 {
	var buf keyBuffer
	row, _ := w.tables[docTable].Get(docKey(buf[:0], account, name))
	version, _ := decodeDoc(row)
	return version
}

func decodeDoc(row []byte) (version int64, value []byte) {
	r := codec.NewReader(row)
	return r.Int(), r.Rest()
}

// displayName returns an account's display name and its folded form. Both are empty if it has none.
func (w *World) displayName(account int64) (name, folded string) {
	var buf keyBuffer
	row, _ := w.tables[nameTable].Get(numberKey(buf[:0], account))
	r := codec.NewReader(row)
	return string(r.Bytes()), string(r.Rest())
}

// total reads a number from supplyTable or asleepTable, which have one for each currency,
// or from revertTable, storedTimersTable or keyFloorTable, which have only the one at index 0.
func (w *World) total(t table, index int) int64 {
	var buf keyBuffer
	row, _ := w.tables[t].Get(numberKey(buf[:0], int64(index)))
	r := codec.NewReader(row)
	return int64(r.Fixed())
}

// totals returns a table's number for each currency, in the catalog's order.
func (w *World) totals(t table) []int64 {
	totals := make([]int64, len(w.catalog.Currencies))
	for i := range totals {
		totals[i] = w.total(t, i)
	}
	return totals
}

func (w *World) supply(currency int) int64 { return w.total(supplyTable, currency) }
