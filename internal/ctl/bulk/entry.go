// Package bulk exports accounts, balances and items to files, and imports them, over the HTTP API.
//
// An import reads its files into entries, checks them against the world, and only then writes. Each
// transaction is for one account, and stores in a document of that account which entries it brought. A
// later run compares the files with those documents, so neither the order of rows nor their bytes matter.
package bulk

import (
	"cmp"
	"encoding/json"

	"github.com/worlddb/worldd/client"
)

// part is what an entry gives an account. Entries are applied in this order.
type part uint8

const (
	partAccount part = iota
	partContainer
	partName
	partBalance
	partItem
	partDoc
	partFreeze
)

// partNames are stored in records, so they never change.
var partNames = [...]string{"account", "container", "name", "balance", "item", "doc", "freeze"}

// place is a line of one of the files.
type place struct{ file, line int32 }

func (p place) compare(q place) int {
	return cmp.Or(cmp.Compare(p.file, q.file), cmp.Compare(p.line, q.line))
}

const unlimited = -1

// entry is one thing that a file gives an account: a row of a table, or a part of an account's line.
type entry struct {
	place
	part part
	// row is set if it comes from a table, where accounts and containers are made as they are needed.
	row bool
	// apart is set for a stack that create_item would merge into another.
	apart bool
	// scans is how many stacks the server looks at to make this one.
	scans int32

	container string
	name      string // of the currency, kind or document
	slot      string
	text      string // the display name, or canonical JSON: attrs or a document
	amount    int64  // or quantity, or capacity; for an account, 1 if it is a system one
}

// account is all that the files give one account.
type account struct {
	id      string
	entries []entry // after the check, only those still to import
	exists  bool
	records int // how many transactions this import has made for it
}

func holder(account, container string) string {
	if container == "" {
		return account
	}
	return account + "/" + container
}

// sparePlace is the slot in which a stack is made so that it joins no other. It leaves it in the same transaction.
const sparePlace = "worldd.import"

// appendOps appends the ops that bring an entry to those of its transaction.
func (e *entry) appendOps(ops []client.Op, account string) []client.Op {
	to := holder(account, e.container)
	switch e.part {
	case partAccount:
		return append(ops, client.CreateAccount{Account: account, System: e.amount == 1, IfMissing: e.row})
	case partContainer:
		if e.container != "" {
			ops = append(ops, client.CreateContainer{Holder: to, IfMissing: true})
		}
		if e.amount != unlimited {
			ops = append(ops, client.UpdateContainer{Holder: to, Capacity: &e.amount})
		}
	case partName:
		return append(ops, client.ClaimName{Account: account, Name: e.text})
	case partBalance:
		if e.amount > 0 {
			ops = append(ops, client.Mint{To: to, Currency: e.name, Amount: e.amount})
		}
	case partItem:
		create := client.CreateItem{To: to, Kind: e.name, Quantity: &e.amount, Slot: e.slot}
		if e.text != "" {
			create.Attrs = json.RawMessage(e.text)
		}
		if !e.apart {
			return append(ops, create)
		}
		create.Slot = sparePlace
		return append(ops, create, client.MoveItem{From: to, To: to, Item: client.ItemOf(len(ops))})
	case partDoc:
		return append(ops, client.PutDoc{Account: account, Name: e.name, Value: json.RawMessage(e.text), IfVersion: new(int64)})
	case partFreeze:
		return append(ops, client.Freeze{Account: account})
	}
	return ops
}
