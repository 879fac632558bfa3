package bulk

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/worlddb/worldd/client"
)

// part is the kind of thing that an entry gives an account. Entries are applied in the order of these constants,
// except that those of holds come before all balances.
type part uint8

const (
	partAccount part = iota
	partContainer
	partName
	partBalance
	partItem
	partHold
	partRelease
	partDoc
	partFreeze
)

// partNames are stored in records, so they must never change.
var partNames = [...]string{"account", "container", "name", "balance", "item", "hold", "release", "doc", "freeze"}

// sourceLine is a line of one of the files.
type sourceLine struct{ file, line int32 }

func (p sourceLine) compare(q sourceLine) int {
	return cmp.Or(cmp.Compare(p.file, q.file), cmp.Compare(p.line, q.line))
}

// These are special values of entry.amount.
const (
	unlimited     = -1 // a container without a capacity
	systemAccount = 1
)

// entry is one thing that a file gives an account: a row of a table, or a part of an account's line.
type entry struct {
	sourceLine
	part part
	// fromTable is set if the entry comes from a table, for which accounts and containers are created as needed.
	fromTable bool
	// keepApart is set for a stack that create_item would otherwise merge into another.
	keepApart bool
	// scans is how many stacks the server looks at in order to create this one.
	scans int32

	container string
	name      string // of the currency, the kind or the document
	slot      string
	text      string // the display name, or the canonical JSON of attrs or of a document
	amount    int64  // an amount, a quantity or a capacity; for an account, systemAccount or 0
	hold      *hold  // nil unless the entry is for a hold
}

// account is everything that the files give one account.
type account struct {
	id          string
	entries     []entry // after the check, only those still to import
	exists      bool
	importedTxs int // how many transactions this import has made for it
}

func holder(account, container string) string {
	if container == "" {
		return account
	}
	return account + "/" + container
}

// temporarySlot is the slot in which a stack is created so that it is not merged into another. The stack leaves the
// slot in the same transaction.
const temporarySlot = "worldd.import"

// isRecorded reports whether the entry leaves a mark. A hold is recorded by its goods. A container that a row only
// needs is not recorded, so that a line can describe it later.
func (e *entry) isRecorded() bool {
	return e.part != partHold && e.part != partRelease && (e.part != partContainer || !e.fromTable)
}

// stage orders the entries of an account. Each hold's are together, between the name and the balances.
func (e *entry) stage() (part, string) {
	if e.isHeld() {
		return partName, e.hold.name
	}
	return e.part, ""
}

// appendOps appends the ops that import an entry to the ops of its transaction. Only a hold needs the time.
func (e *entry) appendOps(ops []client.Op, account string, now time.Time) []client.Op {
	to := holder(account, e.container)
	switch e.part {
	case partAccount:
		return append(ops, client.CreateAccount{Account: account, System: e.amount == systemAccount, IfMissing: e.fromTable})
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
		if !e.keepApart {
			return append(ops, create)
		}
		create.Slot = temporarySlot
		return append(ops, create, client.MoveItem{From: to, To: to, Item: client.ItemOf(len(ops))})
	case partHold:
		return append(ops, e.holdOp(ops, to, now))
	case partRelease:
		return append(ops, client.Release{Hold: e.hold.name, From: account})
	case partDoc:
		value := json.RawMessage(e.text)
		// Version 0 means that the document must not exist.
		return append(ops, client.PutDoc{Account: account, Name: e.name, Value: value, IfVersion: new(int64)})
	case partFreeze:
		return append(ops, client.Freeze{Account: account})
	}
	return ops
}
