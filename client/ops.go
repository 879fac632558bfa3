package client

import "time"

// Op is one step of a transaction. The ops are the structs of this package from [CreateAccount] to [Leave]; docs/api.md
// has their full rules.
//
// A field named From, To or Holder takes a holder: either "account", which means the account's default container, or
// "account/container".
//
// An optional number is a pointer, such as new(int64(3)). So a computed zero is refused, and is never mistaken for the
// default.
type Op interface{ encode(*encoder) }

// ItemID is the permanent id of a stack of items.
type ItemID int64

// ItemOf returns a placeholder for the first item in the result of an earlier op of the same transaction. Ops are
// numbered from 0.
func ItemOf(op int) ItemID { return ItemID(-op - 1) }

// CreateAccount creates an account. A System account, such as a shop or an escrow, never hibernates.
//
// An account that exists is refused as [ErrAlreadyExists], unless IfMissing is set. [Result.Created] tells whether the
// account is new.
type CreateAccount struct {
	Account           string
	System, IfMissing bool
}

// DeleteAccount deletes an account. It burns the account's holdings, and drops its documents, name, characters, timers
// and the rows that it owns. The id can never be used again.
type DeleteAccount struct{ Account string }

// CreateContainer creates the container Holder, such as "alice/bank". Capacity is the most stacks that it can hold; nil
// means no limit. IfMissing is as for [CreateAccount].
type CreateContainer struct {
	Holder    string
	Capacity  *int64
	IfMissing bool
}

// UpdateContainer sets a container's capacity, in stacks; nil removes the limit. It also works on a default container.
type UpdateContainer struct {
	Holder   string
	Capacity *int64
}

// DeleteContainer deletes a container. One that holds anything is refused as [ErrNotEmpty].
type DeleteContainer struct{ Holder string }

// Mint creates currency. An amount that does not fit under the currency's cap is refused as [ErrOverCap]. With UpTo,
// Mint instead creates as much as fits, and [Result.Amount] says how much that was.
type Mint struct {
	To, Currency string
	Amount       int64
	UpTo         bool
}

// Burn destroys currency. More than the holder has is refused as [ErrInsufficientFunds]. With UpTo, Burn instead takes
// what is there, and [Result.Amount] says how much that was.
type Burn struct {
	From, Currency string
	Amount         int64
	UpTo           bool
}

// Transfer moves currency between two different holders. UpTo is as for [Burn].
type Transfer struct {
	From, To, Currency string
	Amount             int64
	UpTo               bool
}

// CreateItem creates items of a kind; Quantity defaults to 1. It first tops up the holder's stacks that have equal
// Attrs, and then opens new stacks. [Result.Items] lists the stacks.
type CreateItem struct {
	To, Kind string
	Quantity *int64
	Attrs    any    // encodes as a JSON object
	Slot     string // optional; a slot holds one stack, and only that stack is then topped up
}

// MoveItem moves items between holders. Set either Item or Kind.
//
// With Item, it moves from that stack, and Quantity defaults to the whole stack. With Kind, it takes from the stacks
// with the lowest ids first, and Quantity defaults to 1. A part that is split off a stack gets a new id, unless it is
// merged onto another stack.
type MoveItem struct {
	From, To string
	Item     ItemID
	Kind     string
	Quantity *int64
	Slot     string // the slot to put the item in; if empty, the item ends up in no slot
	Onto     ItemID // instead of Slot: a stack with the same kind and attrs to merge into
	// TopUp first fills the receiver's stacks with the same kind and attrs, as CreateItem does. Only the rest needs a
	// stack of its own. It goes with neither Slot nor Onto.
	TopUp bool
}

// DestroyItem destroys items. Item, Kind and Quantity choose them as for [MoveItem]. More than the holder has is
// refused as [ErrInsufficientItems]. With UpTo, DestroyItem instead takes what is there, and [Result.Amount] says how
// many that was.
type DestroyItem struct {
	From     string
	Item     ItemID
	Kind     string
	Quantity *int64
	UpTo     bool
}

// UpdateItem applies Attrs to an item's attributes as a JSON merge patch, and raises the item's version. If IfVersion
// is set and is not the item's current version, the op is refused as [ErrVersionMismatch].
type UpdateItem struct {
	From      string
	Item      ItemID
	Attrs     any
	IfVersion *int64
}

// Hold moves currency or items out of From's reach until a [Capture] or a [Release] ends the hold, or it expires. Set
// either Currency and Amount, or Item or Kind, which choose items with Quantity as for [MoveItem]. [Result.Amount] or
// [Result.Items] says what is held.
//
// The field Hold is a name of the caller's choice. A name that a live hold of the same account has is refused as
// [ErrAlreadyExists]. An account has at most 1,000 holds.
type Hold struct {
	Hold, From string
	Currency   string
	Amount     int64
	Item       ItemID
	Kind       string
	Quantity   *int64
	// ExpiresIn is how long it takes until the goods go back by themselves. It is required, is rounded up to whole
	// seconds, and is at most 366 days.
	ExpiresIn time.Duration
}

// Capture ends a hold of the account From, and gives its goods to the holder To. Amount, which is a quantity for items,
// defaults to all that is held; the rest goes back. [Result.Amount] or [Result.Items] says what was captured.
//
// A hold that has ended or expired is refused as [ErrUnknownHold].
type Capture struct {
	Hold, From, To string
	Amount         *int64
}

// Release ends a hold of the account From, and gives its goods back, whatever the caps and the capacity.
// [Result.Amount] or [Result.Items] says what went back. A hold that has ended is refused as [ErrUnknownHold].
type Release struct{ Hold, From string }

// PutDoc stores Value, encoded as JSON, as a document of an account. A document is at most 256 KiB.
//
// If IfVersion is set and is not the document's current version, the op is refused as [ErrVersionMismatch]. A version
// of 0, which is new(int64), means that the document must not exist.
type PutDoc struct {
	Account, Name string
	Value         any
	IfVersion     *int64
}

// DeleteDoc deletes a document. A missing document is no error. IfVersion is as for [PutDoc].
type DeleteDoc struct {
	Account, Name string
	IfVersion     *int64
}

// PutRow creates or replaces the row of a table that has the given key. [Result.Version] is the row's new version.
//
// A value that does not fit the table is refused as [ErrInvalidRow], and one that a unique index already has for
// another row as [ErrNotUnique]. If IfVersion is set and is not the row's current version, the op is refused as
// [ErrVersionMismatch]. A version of 0, which is new(int64), means that the row must not exist.
type PutRow struct {
	Table, Key string
	// Value encodes as a JSON object of at most 16 KiB. A field that it leaves out is zero.
	Value any
	// Owner is an account with which the row is deleted. If it is empty, the row keeps the owner that it has, if any.
	Owner     string
	IfVersion *int64
}

// UpdateRow changes some fields of a row, and keeps the others. A missing row is refused as [ErrUnknownRow]. IfVersion,
// the other refusals and the result are as for [PutRow].
type UpdateRow struct {
	Table, Key string
	// Set encodes as a JSON object, which has the fields to replace.
	Set any
	// Add has amounts to add to int fields. They may be negative. An overflow is refused as [ErrOverCap].
	Add       map[string]int64
	IfVersion *int64
}

// DeleteRow deletes a row. A missing row is refused as [ErrUnknownRow]. IfVersion is as for [PutRow].
type DeleteRow struct {
	Table, Key string
	IfVersion  *int64
}

// ClaimName gives an account a display name, and frees its old one. A name that another account has is refused as
// [ErrAlreadyExists]. Names are compared ignoring case, Unicode form, invisible characters and extra spaces.
type ClaimName struct{ Account, Name string }

// ExpectRevision refuses the transaction as [ErrVersionMismatch] if the account has changed since it had the given
// revision. See [Account.Revision].
type ExpectRevision struct {
	Account  string
	Revision uint64
}

// Expect refuses the transaction unless Holder has at least the given amount of a Currency, or of a Kind of item.
type Expect struct {
	Holder, Currency, Kind string
	AtLeast                int64
}

// Freeze freezes an account. Nothing can move out of a frozen account, and it cannot join the world or call commands.
// Credits, burns, destroys and moves within the account still pass.
type Freeze struct{ Account string }

// Unfreeze undoes [Freeze].
type Unfreeze struct{ Account string }

// Call runs a command of the game for the account As, or for no account if As is empty. [Result.Value] has the
// command's result.
type Call struct {
	Command, As string
	Args        any // encodes as JSON
}

// Join puts a character of an account into the world, with no connection, until it leaves. Character defaults to
// "main". Any other character of the account leaves. [Result.Entity] has the character's entity.
type Join struct {
	Account, Character string
	Assets             int64 // the version of the client's assets; a zone can require a minimum
}

// Leave takes an account's character out of the world, if it has one there.
type Leave struct{ Account string }
