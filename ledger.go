package worldd

import (
	"encoding/json"
	"fmt"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/encoding/codec"
)

// The ledger's ops and their results. They are the same types as in the package [client], which documents each. Pass an
// op to [Tx.Do].
type (
	Op              = client.Op
	Result          = client.Result
	Item            = client.Item
	ItemID          = client.ItemID
	Mint            = client.Mint
	Burn            = client.Burn
	Transfer        = client.Transfer
	CreateItem      = client.CreateItem
	MoveItem        = client.MoveItem
	DestroyItem     = client.DestroyItem
	UpdateItem      = client.UpdateItem
	Hold            = client.Hold
	Capture         = client.Capture
	Release         = client.Release
	CreateAccount   = client.CreateAccount
	DeleteAccount   = client.DeleteAccount
	CreateContainer = client.CreateContainer
	UpdateContainer = client.UpdateContainer
	DeleteContainer = client.DeleteContainer
	PutDoc          = client.PutDoc
	DeleteDoc       = client.DeleteDoc
	PutRow          = client.PutRow
	UpdateRow       = client.UpdateRow
	DeleteRow       = client.DeleteRow
	ClaimName       = client.ClaimName
	Expect          = client.Expect
	ExpectRevision  = client.ExpectRevision
	Freeze          = client.Freeze
	Unfreeze        = client.Unfreeze
)

// Do runs an op of the ledger, such as a [Transfer], and returns its result. If the ledger refuses the op, the handler
// ends: see [Tx].
//
// A malformed op, such as one with an amount of 0, is refused as "invalid_op". An op on an account that the handler may
// not use is refused as "not_allowed": see [Tx.Allow]. The methods that read a holder check that too.
func (tx *Tx) Do(op Op) (result Result) {
	text, err := client.MarshalOp(op)
	if err != nil {
		tx.core().Refuse("invalid_op", "%v", err)
	}
	done := tx.core().Do(codec.View(text))
	result = Result{Amount: done.Amount, Version: done.Version, Created: done.Created}
	for _, lot := range done.Items {
		result.Items = append(result.Items, client.Lot{ID: ItemID(lot.ID), Quantity: lot.Quantity})
	}
	if len(result.Items) > 0 {
		result.Item = result.Items[0].ID
	}
	return result
}

// allowedHolder returns the canonical form of a holder. It refuses a holder whose account the handler may not use.
func (tx *Tx) allowedHolder(holder string) string { return tx.core().AllowedHolder(holder) }

// must returns value, or ends the handler if err is set.
func must[T any](tx *Tx, value T, err error) T {
	tx.core().Must(err)
	return value
}

// Balance returns how much of a currency a holder has. A holder is an account, such as "alice", or a container in an
// account, such as "alice/bank".
func (tx *Tx) Balance(holder, currency string) int64 {
	amount, err := tx.core().Txn().Balance(tx.allowedHolder(holder), tx.cleanID("the currency", currency))
	return must(tx, amount, err)
}

// Balances returns a holder's balances by currency. It leaves out the currencies that the holder has none of.
func (tx *Tx) Balances(holder string) map[string]int64 {
	all, err := tx.core().Txn().Balances(tx.allowedHolder(holder))
	return must(tx, all, err)
}

// Count returns how many items of a kind a holder has, over all its stacks.
func (tx *Tx) Count(holder, kind string) int64 {
	count, err := tx.core().Txn().Count(tx.allowedHolder(holder), tx.cleanID("the kind", kind))
	return must(tx, count, err)
}

// Items returns a holder's stacks, in order of id.
func (tx *Tx) Items(holder string) []Item { return tx.items(tx.allowedHolder(holder)) }

func (tx *Tx) items(holder string) (items []Item) {
	stacks, err := tx.core().Txn().Stacks(holder)
	for _, s := range must(tx, stacks, err) {
		items = append(items, Item{
			ID:       ItemID(s.ID),
			Kind:     s.Kind,
			Quantity: s.Quantity,
			Attrs:    json.RawMessage(s.Attrs),
			Slot:     s.Slot,
			Version:  s.Version,
			Holder:   holder,
		})
	}
	return items
}

// Doc decodes an account's document into value, as [json.Unmarshal] does, and returns the document's version. If there
// is no such document, it returns 0 and leaves value alone. It panics if the document does not fit value's type.
//
// To write a document, use [PutDoc].
func (tx *Tx) Doc(account, name string, value any) int64 {
	txn := tx.core().Txn()
	owner := tx.allowedHolder(tx.cleanID("the account", account))
	version, text, err := txn.Doc(owner, tx.cleanID("the document", name))
	tx.core().Must(err)
	if version > 0 {
		if err := json.Unmarshal(text, value); err != nil {
			panic(fmt.Sprintf("worldd: the document %s of %s: %v", name, account, err))
		}
	}
	return version
}

// Exists reports whether an account or a container exists. Asking about another account needs no [Tx.Allow], but asking
// about one of its containers does.
func (tx *Tx) Exists(holder string) bool {
	holder, account := tx.core().CleanHolder(holder)
	if holder != account {
		tx.core().RequireAccess(account)
	}
	exists, err := tx.core().Txn().Exists(holder)
	return must(tx, exists, err)
}

// Name returns an account's display name, or "" if it has none. It needs no [Tx.Allow].
func (tx *Tx) Name(account string) string {
	profile, err := tx.core().Txn().Profile(tx.cleanID("the account", account))
	return must(tx, profile, err).Name
}

// IsFrozen reports whether an account is frozen. It needs no [Tx.Allow].
func (tx *Tx) IsFrozen(account string) bool {
	profile, err := tx.core().Txn().Profile(tx.cleanID("the account", account))
	return must(tx, profile, err).Frozen
}

// AccountNamed returns the account that has the given display name, or "" if none has.
func (tx *Tx) AccountNamed(name string) string {
	account, err := tx.core().Txn().AccountByName(tx.cleanID("the name", name))
	return must(tx, account, err)
}
