package world

import (
	"iter"

	"github.com/worlddb/worldd/world/field"
)

// Op is one step of a request or of a handler, such as a transfer. Its Spec says which kind of op it is, and its Record
// has the arguments.
type Op struct {
	Spec *OpSpec
	field.Record
}

// OpSpec describes one kind of op: its name in a request, its fields, and its rules.
type OpSpec struct {
	Name string
	// An op must have all of the Required fields, and may have any of the Optional ones.
	Required, Optional field.Set
	// check, if set, finds the faults that the two sets cannot express and that need no state to find.
	// It may also fill in defaults, since it runs before the request is hashed.
	check func(*field.Record) error
	// run checks the op's rules against the world, emits its events and sets Txn.result.
	run func(*Txn, *field.Record) error
}

// Check finds the faults of an op that has the right fields, as far as they show without the world's state.
func (o *Op) Check() error {
	if o.Spec.check == nil {
		return nil
	}
	return o.Spec.check(&o.Record)
}

// IsGameOp reports whether the op is decided by the game's rules, and not by the ledger's.
func (s *OpSpec) IsGameOp() bool { return s.Name == "call" || s.Name == "join" || s.Name == "leave" }

// OrdinaryOps returns the ops of a handler, and of a request that is not exact. The caller must not change them.
func OrdinaryOps() []OpSpec { return ordinaryOps }

// ExactOps returns the ops of an exact request. The caller must not change them.
func ExactOps() []OpSpec { return exactOps }

// ordinaryOps has a row for each op. A request's hash includes an op's name and not its position, so the rows can be
// in any order.
var ordinaryOps = []OpSpec{
	{
		Name:     "transfer",
		Required: field.SetOf(field.From, field.To, field.Currency, field.Amount),
		Optional: field.SetOf(field.UpTo),
		check:    checkTransfer,
		run:      moveMoney(EventTransfer),
	},
	{
		Name:     "mint",
		Required: field.SetOf(field.To, field.Currency, field.Amount),
		Optional: field.SetOf(field.UpTo),
		run:      moveMoney(EventMint),
	},
	{
		Name:     "burn",
		Required: field.SetOf(field.From, field.Currency, field.Amount),
		Optional: field.SetOf(field.UpTo),
		run:      moveMoney(EventBurn),
	},
	{
		Name:     "create_item",
		Required: field.SetOf(field.To, field.Kind),
		Optional: field.SetOf(field.Quantity, field.Attrs, field.Slot),
		check:    checkCreateItem,
		run:      (*Txn).createItem,
	},
	{
		Name:     "move_item",
		Required: field.SetOf(field.From, field.To),
		Optional: field.SetOf(field.Item, field.Kind, field.Quantity, field.Slot, field.Onto, field.TopUp),
		check:    checkPick,
		run:      (*Txn).moveItem,
	},
	{
		Name:     "destroy_item",
		Required: field.SetOf(field.From),
		Optional: field.SetOf(field.Item, field.Kind, field.Quantity, field.UpTo),
		check:    checkPick,
		run:      (*Txn).destroyItem,
	},
	{
		Name:     "update_item",
		Required: field.SetOf(field.From, field.Item, field.Attrs),
		Optional: field.SetOf(field.IfVersion),
		run:      (*Txn).updateItem,
	},
	{
		Name:     "hold",
		Required: field.SetOf(field.Hold, field.From, field.ExpiresIn),
		Optional: field.SetOf(field.Currency, field.Amount, field.Item, field.Kind, field.Quantity),
		check:    checkHold,
		run:      (*Txn).hold,
	},
	{
		Name:     "capture",
		Required: field.SetOf(field.Hold, field.From, field.To),
		Optional: field.SetOf(field.Amount),
		run:      (*Txn).capture,
	},
	{
		Name:     "release",
		Required: field.SetOf(field.Hold, field.From),
		run:      (*Txn).release,
	},
	{
		Name:     "create_account",
		Required: field.SetOf(field.Account),
		Optional: field.SetOf(field.System, field.IfMissing),
		run:      (*Txn).createAccount,
	},
	{
		Name:     "delete_account",
		Required: field.SetOf(field.Account),
		run:      (*Txn).deleteAccount,
	},
	{
		Name:     "create_container",
		Required: field.SetOf(field.Holder),
		Optional: field.SetOf(field.Capacity, field.IfMissing),
		check:    checkNamedContainer,
		run:      (*Txn).createContainer,
	},
	{
		Name:     "update_container",
		Required: field.SetOf(field.Holder),
		Optional: field.SetOf(field.Capacity),
		run:      (*Txn).updateContainer,
	},
	{
		Name:     "delete_container",
		Required: field.SetOf(field.Holder),
		check:    checkNamedContainer,
		run:      (*Txn).deleteContainer,
	},
	{
		Name:     "put_doc",
		Required: field.SetOf(field.Account, field.Name, field.Value),
		Optional: field.SetOf(field.IfVersion),
		run:      (*Txn).putDoc,
	},
	{
		Name:     "delete_doc",
		Required: field.SetOf(field.Account, field.Name),
		Optional: field.SetOf(field.IfVersion),
		run:      (*Txn).deleteDoc,
	},
	{
		Name:     "claim_name",
		Required: field.SetOf(field.Account, field.Name),
		check:    checkClaimName,
		run:      (*Txn).claimName,
	},
	{
		Name:     "expect",
		Optional: field.SetOf(field.Account, field.Revision, field.Holder, field.Currency, field.Kind, field.AtLeast),
		check:    checkExpect,
		run:      (*Txn).expect,
	},
	{
		Name:     "freeze",
		Required: field.SetOf(field.Account),
		run:      (*Txn).freeze,
	},
	{
		Name:     "unfreeze",
		Required: field.SetOf(field.Account),
		run:      setFrozen(EventUnfreeze),
	},
	{
		Name:     "put_row",
		Required: field.SetOf(field.Table, field.Key, field.Value),
		Optional: field.SetOf(field.Owner, field.IfVersion),
		run:      (*Txn).putRow,
	},
	{
		Name:     "update_row",
		Required: field.SetOf(field.Table, field.Key),
		Optional: field.SetOf(field.Updates, field.Amounts, field.IfVersion),
		check:    checkUpdateRow,
		run:      (*Txn).updateRow,
	},
	{
		Name:     "delete_row",
		Required: field.SetOf(field.Table, field.Key),
		Optional: field.SetOf(field.IfVersion),
		run:      (*Txn).deleteRow,
	},
	{
		Name:     "call",
		Required: field.SetOf(field.Command),
		Optional: field.SetOf(field.As, field.Args),
		check:    checkCall,
		run:      (*Txn).call,
	},
	{
		Name:     "join",
		Required: field.SetOf(field.Account),
		Optional: field.SetOf(field.Character, field.Assets),
		run:      (*Txn).join,
	},
	{
		Name:     "leave",
		Required: field.SetOf(field.Account),
		run:      (*Txn).leave,
	},
}

// Accounts iterates over the accounts that the op names.
func (o *Op) Accounts() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, which := range field.Holders {
			if o.Text[which] != "" && !yield(AccountOf(o.Text[which])) {
				return
			}
		}
	}
}
