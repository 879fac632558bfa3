package world

import (
	"bytes"
	"encoding/binary"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/zeebo/xxh3"
)

// table is one ordered set of hot rows. The numbers are a stored format: add at the end.
//
// A container has a number, so that its rows are short and stand together. An
// account is its default container, and its documents and name go by that number.
type table uint8

const (
	catalogTable      table = iota // "" -> the catalog
	supplyTable                    // currency index -> total
	directoryTable                 // account -> the seq at which it last woke or left the world, if ever; awake accounts in order
	holderTable                    // hash of account, holder -> holderRow
	ownerTable                     // container number -> holder
	stackTable                     // container number, kind index, item id -> stack
	itemTable                      // item id -> container number, kind index
	slotTable                      // container number, slot, 0, item id -> nothing
	docTable                       // account number, name -> version, value
	nameTable                      // account number -> display name, folded name
	asleepTable                    // currency index -> the part of its total that sleepers hold
	entityTable                    // entity id -> revision, account, zone, body
	componentTable                 // entity id, name -> revision, type, data
	childTable                     // parent's id, child's id -> nothing
	typeTable                      // type id -> Type, as JSON
	zoneTable                      // zone -> ZoneState
	playerTable                    // account -> Player
	characterTable                 // account number, name -> Character
	groupTable                     // 'e', entity id, group; and 'g', group, 0, entity id -> nothing
	timerTable                     // account, 0, name, 0, key -> due time, tries, type, data
	dueTable                       // name, 0, due time, the timer's key -> nothing
	sessionTable                   // account -> Session
	answerTable                    // generation, command's number -> its answer
	ticketTable                    // expiry, id of a used ticket -> nothing
	mapTable                       // map's digest, 0, chunk -> its cells
	cellTable                      // place, 0, chunk, cell, layer -> an edit's account or a structure's entity, and the cell
	structureTable                 // entity id -> Structure
	tokenTable                     // seq of creation -> name, role, hash of the secret
	disabledTable                  // command -> nothing
	revertTable                    // 0 -> the seq of the last revert
	storedTimersTable              // 0 -> the number of timers in cold rows
	tableCount
)

func (t table) prefix() byte { return HotRows + byte(t) }

var bigEndian = binary.BigEndian

// keyBuffer holds a key on the stack.
type keyBuffer [8 + 2*MaxNameBytes + 16]byte

func AccountOf(holder string) string {
	account, _, _ := strings.Cut(holder, "/")
	return account
}

// holderKey begins with a hash because ids share long prefixes, and the tree compares eight bytes fast.
func holderKey(dst []byte, holder string) []byte {
	return append(bigEndian.AppendUint64(dst, xxh3.HashString(AccountOf(holder))), holder...)
}

func numberKey(dst []byte, number int64) []byte { return bigEndian.AppendUint64(dst, uint64(number)) }

func kindKey(dst []byte, container int64, kind int) []byte {
	return bigEndian.AppendUint32(numberKey(dst, container), uint32(kind))
}

func slotKey(dst []byte, container int64, slot string) []byte {
	return append(append(numberKey(dst, container), slot...), 0)
}

func docKey(dst []byte, account int64, name string) []byte {
	return append(numberKey(dst, account), name...)
}

// scan calls fn for the rows whose keys begin with prefix, until it returns false.
func (w *World) scan(t table, prefix []byte, fn func(key, value []byte) bool) {
	w.tables[t].Ascend(prefix, func(key, value []byte) bool { return bytes.HasPrefix(key, prefix) && fn(key, value) })
}

func (w *World) hasAny(t table, prefix []byte) (found bool) {
	w.scan(t, prefix, func(_, _ []byte) bool {
		found = true
		return false
	})
	return found
}

const (
	flagSystem = 1 << iota
	flagFrozen
	flagDeleted

	unlimited = -1
)

// holderRow is a container. Flags and revision are set only in an account's default one.
type holderRow struct {
	name     string
	number   int64
	flags    uint64
	revision uint64
	capacity int64
	stacks   int64
	// balances is (currency index, amount) in index order, none of them zero.
	// It aliases the table, so it is stale after the next write there.
	balances []byte
}

// balanceBytes is fixed, like the revision, so that a transfer changes its rows in place.
const balanceBytes = 2 + 8

func appendBalance(dst []byte, currency int, amount int64) []byte {
	return bigEndian.AppendUint64(bigEndian.AppendUint16(dst, uint16(currency)), uint64(amount))
}

func decodeHolder(name string, value []byte) holderRow {
	r := codec.NewReader(value)
	return holderRow{name, r.Int(), r.Uint(), r.Fixed(), int64(r.Uint()) - 1, r.Int(), r.Rest()}
}

func (h *holderRow) appendHead(dst []byte) []byte {
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(h.number)), h.flags)
	dst = binary.LittleEndian.AppendUint64(dst, h.revision)
	return binary.AppendUvarint(binary.AppendUvarint(dst, uint64(h.capacity+1)), uint64(h.stacks))
}

// findBalance returns where a currency's balance is or would go, and its amount.
func (h *holderRow) findBalance(currency int) (at int, amount int64) {
	for ; at+balanceBytes <= len(h.balances); at += balanceBytes {
		if c := int(bigEndian.Uint16(h.balances[at:])); c == currency {
			return at, int64(bigEndian.Uint64(h.balances[at+2:]))
		} else if c > currency {
			break
		}
	}
	return at, 0
}

func (h *holderRow) balance(currency int) int64 {
	_, amount := h.findBalance(currency)
	return amount
}

func (h *holderRow) eachBalance(fn func(currency int, amount int64)) {
	for b := h.balances; len(b) >= balanceBytes; b = b[balanceBytes:] {
		fn(int(bigEndian.Uint16(b)), int64(bigEndian.Uint64(b[2:])))
	}
}

func (h *holderRow) isEmpty() bool { return h.stacks == 0 && len(h.balances) == 0 }

// anyHolder also finds the deleted accounts that have not been buried yet.
func (w *World) anyHolder(name string) (holderRow, bool) {
	var buf keyBuffer
	value, found := w.tables[holderTable].Get(holderKey(buf[:0], name))
	if !found {
		return holderRow{}, false
	}
	return decodeHolder(name, value), true
}

// holderToChange is holder for a writer, and makes the next uses of the row cheap.
func (w *World) holderToChange(name string) (holderRow, bool) {
	var buf keyBuffer
	value, found := w.tables[holderTable].Seek(holderKey(buf[:0], name))
	if !found {
		return holderRow{}, false
	}
	h := decodeHolder(name, value)
	return h, h.flags&flagDeleted == 0
}

func (w *World) holder(name string) (holderRow, bool) {
	h, found := w.anyHolder(name)
	return h, found && h.flags&flagDeleted == 0
}

// eachContainer gives an account's containers other than the default one.
func (w *World) eachContainer(account string, fn func(holderRow) bool) {
	w.eachContainerFrom(account, "", fn)
}

func (w *World) eachContainerFrom(account, first string, fn func(holderRow) bool) {
	from := holderKey(nil, account+"/"+first)
	w.tables[holderTable].Ascend(from, func(key, value []byte) bool {
		return bytes.HasPrefix(key, from[:len(from)-len(first)]) && fn(decodeHolder(string(key[8:]), value))
	})
}

// stack is an item. Its strings alias the table.
type stack struct {
	id       int64
	kind     int
	quantity int64
	version  int64
	slot     string
	attrs    string // a canonical JSON object; empty for none
}

func decodeStack(key, value []byte) stack {
	r := codec.NewReader(value)
	return stack{int64(bigEndian.Uint64(key[12:])), int(bigEndian.Uint32(key[8:])), r.Int(), r.Int(), r.Text(), codec.View(r.Rest())}
}

func (s *stack) appendValue(dst []byte) []byte {
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(s.quantity)), uint64(s.version))
	return append(codec.AppendString(dst, s.slot), s.attrs...)
}

// detach makes the stack outlive writes to the table.
func (s stack) detach() stack {
	s.slot = strings.Clone(s.slot)
	s.attrs = strings.Clone(s.attrs)
	return s
}

// item returns an item and the number of its container.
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

func (w *World) displayName(account int64) (name, folded string) {
	var buf keyBuffer
	row, _ := w.tables[nameTable].Get(numberKey(buf[:0], account))
	r := codec.NewReader(row)
	return string(r.Bytes()), string(r.Rest())
}

// total reads supplyTable, asleepTable, revertTable or storedTimersTable.
func (w *World) total(t table, currency int) int64 {
	var buf keyBuffer
	row, _ := w.tables[t].Get(numberKey(buf[:0], int64(currency)))
	r := codec.NewReader(row)
	return int64(r.Fixed())
}

func (w *World) totals(t table) []int64 {
	totals := make([]int64, len(w.catalog.Currencies))
	for i := range totals {
		totals[i] = w.total(t, i)
	}
	return totals
}

func (w *World) supply(currency int) int64 { return w.total(supplyTable, currency) }
