package worldd

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/world"
)

// The ledger's ops and their results are those of the API and its Go client.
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
	CreateAccount   = client.CreateAccount
	DeleteAccount   = client.DeleteAccount
	CreateContainer = client.CreateContainer
	UpdateContainer = client.UpdateContainer
	DeleteContainer = client.DeleteContainer
	PutDoc          = client.PutDoc
	DeleteDoc       = client.DeleteDoc
	ClaimName       = client.ClaimName
	Expect          = client.Expect
	ExpectRevision  = client.ExpectRevision
	Freeze          = client.Freeze
	Unfreeze        = client.Unfreeze
)

// Do runs an op of the ledger. One that is malformed, as with an amount of 0, is refused as "invalid_op".
func (tx *Tx) Do(op Op) (result Result) {
	text, err := client.MarshalOp(op)
	if err != nil {
		tx.core().Refuse("invalid_op", "%v", err)
	}
	if err := json.Unmarshal(tx.core().Do(string(text)), &result); err != nil {
		panic(err) // it is the engine's own JSON
	}
	return result
}

// clean returns a holder as the ledger spells it, and its account.
func (tx *Tx) clean(holder string) (_, account string) {
	account, container, named := strings.Cut(holder, "/")
	account = tx.id("the account", account)
	if named {
		return account + "/" + tx.id("the container", container), account
	}
	return account, account
}

// holder is clean, and refuses another's.
func (tx *Tx) holder(holder string) string {
	holder, account := tx.clean(holder)
	tx.core().Guard(account)
	return holder
}

// label refuses text that cannot be a key.
func (tx *Tx) label(what, text string, minBytes int) string {
	if len(text) < minBytes || len(text) > world.MaxKeyBytes || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		tx.core().Refuse("invalid_op", "%s is %d to %d bytes of UTF-8, with no NUL", what, minBytes, world.MaxKeyBytes)
	}
	return text
}

func must[T any](tx *Tx, value T, err error) T {
	tx.core().Must(err)
	return value
}

// Balance returns what a holder has of a currency.
func (tx *Tx) Balance(holder, currency string) int64 {
	amount, err := tx.core().Txn().Balance(tx.holder(holder), tx.id("the currency", currency))
	return must(tx, amount, err)
}

// Balances returns what a holder has, by currency, of those that it has any of.
func (tx *Tx) Balances(holder string) map[string]int64 {
	all, err := tx.core().Txn().Balances(tx.holder(holder))
	return must(tx, all, err)
}

// Count returns how many items of a kind a holder has.
func (tx *Tx) Count(holder, kind string) int64 {
	count, err := tx.core().Txn().Count(tx.holder(holder), tx.id("the kind", kind))
	return must(tx, count, err)
}

// Items returns a holder's stacks, by id.
func (tx *Tx) Items(holder string) (items []Item) {
	holder = tx.holder(holder)
	stacks, err := tx.core().Txn().Stacks(holder)
	for _, s := range must(tx, stacks, err) {
		items = append(items, Item{ID: ItemID(s.ID), Kind: s.Kind, Quantity: s.Quantity, Attrs: json.RawMessage(s.Attrs), Slot: s.Slot, Version: s.Version, Holder: holder})
	}
	return items
}

// Doc decodes a document into value, and returns its version. If there is none it returns 0, and leaves value alone.
func (tx *Tx) Doc(account, name string, value any) int64 {
	version, text, err := tx.core().Txn().Doc(tx.holder(tx.id("the account", account)), tx.id("the document", name))
	if must(tx, version, err) > 0 {
		if err := json.Unmarshal(text, value); err != nil {
			panic(fmt.Sprintf("worldd: the document %s of %s: %v", name, account, err))
		}
	}
	return version
}

// Exists reports whether an account or a container does. An account needs no Allow.
func (tx *Tx) Exists(holder string) bool {
	holder, account := tx.clean(holder)
	if holder != account {
		tx.core().Guard(account)
	}
	exists, err := tx.core().Txn().Exists(holder)
	return must(tx, exists, err)
}

// Name returns an account's display name, or "". It needs no Allow.
func (tx *Tx) Name(account string) string {
	profile, err := tx.core().Txn().Profile(tx.id("the account", account))
	return must(tx, profile, err).Name
}

// AccountNamed returns the account that has a display name, or "".
func (tx *Tx) AccountNamed(name string) string {
	account, err := tx.core().Txn().AccountByName(tx.id("the name", name))
	return must(tx, account, err)
}
