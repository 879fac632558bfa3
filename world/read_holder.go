package world

import (
	"bytes"
	"cmp"
)

// Holder gives read access to an account or a container that is awake.
// A Holder and the strings that it returns are stale after the next write to the world.
type Holder struct {
	world *World
	row   holderRow
}

// Holder finds an account by its id, or a container by "account/name".
func (w *World) Holder(name string) (Holder, bool) {
	row, found := w.holder(name)
	return Holder{w, row}, found
}

// Name returns the account's id, or "account/name" for a container.
func (h Holder) Name() string { return h.row.name }

// Revision returns the seq of the last transaction that changed the account.
func (h Holder) Revision() uint64 { return h.row.revision }

// Profile returns the account's display name and flags.
func (h Holder) Profile() Profile {
	name, _ := h.world.displayName(h.row.number)
	return Profile{Name: name, System: h.row.flags&flagSystem != 0, Frozen: h.row.flags&flagFrozen != 0}
}

// Capacity returns how many stacks the holder has room for, if that is limited.
func (h Holder) Capacity() (stacks int64, limited bool) {
	return h.row.capacity, h.row.capacity != unlimited
}

// StackCount returns how many stacks the holder has.
func (h Holder) StackCount() int64 { return h.row.stacks }

// EachBalance calls fn for each balance that is not zero, in the catalog's order.
func (h Holder) EachBalance(fn func(currency string, amount int64)) {
	h.row.eachBalance(func(currency int, amount int64) {
		fn(h.world.catalog.Currencies[currency].Name, amount)
	})
}

// EachStack calls fn for the stacks from an id on, in the order of their ids, until fn returns false.
func (h Holder) EachStack(firstID int64, fn func(Stack) bool) {
	h.world.eachStackByID(h.row.number, firstID, func(s stack) bool { return fn(h.world.exportStack(s)) })
}

// EachContainer calls fn for the account's named containers from a name on, in order, until fn returns false.
func (h Holder) EachContainer(first string, fn func(Holder) bool) {
	h.world.eachContainerFrom(h.row.name, first, func(row holderRow) bool { return fn(Holder{h.world, row}) })
}

// Doc is one of an account's documents.
type Doc struct {
	Name    string
	Version int64
	Value   []byte // canonical JSON
}

// Doc finds one of the account's documents.
func (h Holder) Doc(name string) (Doc, bool) {
	row, found := h.world.tables[docTable].Get(docKey(nil, h.row.number, name))
	version, value := decodeDoc(row)
	return Doc{Name: name, Version: version, Value: value}, found
}

// EachDoc calls fn for the account's documents from a name on, in order, until fn returns false.
func (h Holder) EachDoc(first string, fn func(Doc) bool) {
	prefix := numberKey(nil, h.row.number)
	h.world.tables[docTable].Ascend(docKey(nil, h.row.number, first), func(key, row []byte) bool {
		if !bytes.HasPrefix(key, prefix) {
			return false
		}
		version, value := decodeDoc(row)
		return fn(Doc{Name: string(key[len(prefix):]), Version: version, Value: value})
	})
}

// Item finds a stack of an account that is awake, and names its holder.
func (w *World) Item(id int64) (item Stack, holder string, found bool) {
	s, container, found := w.item(id)
	if !found {
		return Stack{}, "", false
	}
	name, _ := w.tables[ownerTable].Get(numberKey(nil, container))
	return w.exportStack(s), string(name), true
}

func (w *World) exportStack(s stack) Stack {
	return Stack{
		ID:       s.id,
		Quantity: s.quantity,
		Version:  s.version,
		Kind:     w.catalog.Items[s.kind].Name,
		Slot:     s.slot,
		Attrs:    cmp.Or(s.attrs, "{}"),
	}
}
