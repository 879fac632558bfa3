package client

import (
	"encoding/json"
	"strconv"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
)

// Op is one step of a transaction. A holder is "account" or "account/container".
// A number that may be left out is a pointer, such as new(int64(3)), so that a computed
// zero is refused and never taken for the default.
type Op interface{ encode(*encoder) }

// ItemID is an item's permanent id.
type ItemID int64

// ItemOf stands for the item that an earlier op of the same transaction gave.
func ItemOf(op int) ItemID { return ItemID(-op - 1) }

// CreateAccount makes an account. A System account never hibernates.
type CreateAccount struct {
	Account           string
	System, IfMissing bool
}

// DeleteAccount burns an account's holdings and drops its documents and name. The id stays taken.
type DeleteAccount struct{ Account string }

// CreateContainer makes a container. Capacity is in stacks; nil sets no limit.
type CreateContainer struct {
	Holder    string
	Capacity  *int64
	IfMissing bool
}

// UpdateContainer sets a container's capacity; nil removes the limit.
type UpdateContainer struct {
	Holder   string
	Capacity *int64
}

// DeleteContainer deletes an empty container.
type DeleteContainer struct{ Holder string }

// Mint makes currency. With UpTo it makes only what fits under the cap.
type Mint struct {
	To, Currency string
	Amount       int64
	UpTo         bool
}

// Burn destroys currency. With UpTo it takes what is there.
type Burn struct {
	From, Currency string
	Amount         int64
	UpTo           bool
}

// Transfer moves currency. With UpTo it takes what is there.
type Transfer struct {
	From, To, Currency string
	Amount             int64
	UpTo               bool
}

// CreateItem makes items: one by default. It tops up stacks with equal Attrs, then opens new ones.
type CreateItem struct {
	To, Kind string
	Quantity *int64
	Attrs    any // encodes as a JSON object
	Slot     string
}

// MoveItem moves an Item, whole by default, or items of a Kind, one by default.
// A part of a stack gets a new id, unless it is merged Onto another.
type MoveItem struct {
	From, To string
	Item     ItemID
	Kind     string
	Quantity *int64
	Slot     string
	Onto     ItemID
}

// DestroyItem destroys an Item, whole by default, or items of a Kind, one by default.
type DestroyItem struct {
	From     string
	Item     ItemID
	Kind     string
	Quantity *int64
}

// UpdateItem applies Attrs to an item as a JSON merge patch.
type UpdateItem struct {
	From      string
	Item      ItemID
	Attrs     any
	IfVersion *int64
}

// PutDoc stores a JSON document. An IfVersion of new(int64), zero, means that it must not exist.
type PutDoc struct {
	Account, Name string
	Value         any
	IfVersion     *int64
}

// DeleteDoc deletes a document, if there is one.
type DeleteDoc struct {
	Account, Name string
	IfVersion     *int64
}

// ClaimName gives an account a display name that no other has, and frees its old one.
type ClaimName struct{ Account, Name string }

// ExpectRevision refuses the transaction if the account has changed since Revision.
type ExpectRevision struct {
	Account  string
	Revision uint64
}

// Expect refuses the transaction unless Holder has AtLeast that much of a Currency or a Kind.
type Expect struct {
	Holder, Currency, Kind string
	AtLeast                int64
}

// Freeze stops moves out of an account.
type Freeze struct{ Account string }

// Unfreeze undoes Freeze.
type Unfreeze struct{ Account string }

// Call runs a command of the game, for the account As, or for none. Its Result has the Value.
type Call struct {
	Command, As string
	Args        any // encodes as JSON
}

// Join puts an account's Character, "main" by default, into the world with no connection. Its Result has the Entity.
type Join struct {
	Account, Character string
	Assets             int64 // the version that zones' gates compare
}

// Leave takes an account's character out of the world, if one is in it.
type Leave struct{ Account string }

// MarshalOp returns an op's JSON, as the API takes it.
func MarshalOp(op Op) ([]byte, error) {
	e := encoder{buf: append(make([]byte, 0, 128), '{')}
	if op != nil {
		op.encode(&e)
	}
	return append(e.buf, '}'), e.err
}

func (o Call) encode(e *encoder) {
	e.op("call").text("command", o.Command).text("as", o.As).value("args", o.Args)
}

func (o Join) encode(e *encoder) {
	e.op("join").text("account", o.Account).text("character", o.Character).number("assets", o.Assets)
}

func (o Leave) encode(e *encoder) { e.op("leave").text("account", o.Account) }

func (o CreateAccount) encode(e *encoder) {
	e.op("create_account").text("account", o.Account).flag("system", o.System).flag("if_missing", o.IfMissing)
}

func (o CreateContainer) encode(e *encoder) {
	e.op("create_container").text("holder", o.Holder).optional("capacity", o.Capacity).flag("if_missing", o.IfMissing)
}

func (o UpdateContainer) encode(e *encoder) {
	e.op("update_container").text("holder", o.Holder).optional("capacity", o.Capacity)
}

func (o Mint) encode(e *encoder) { e.op("mint").money("", o.To, o.Currency, o.Amount, o.UpTo) }
func (o Burn) encode(e *encoder) { e.op("burn").money(o.From, "", o.Currency, o.Amount, o.UpTo) }

func (o Transfer) encode(e *encoder) {
	e.op("transfer").money(o.From, o.To, o.Currency, o.Amount, o.UpTo)
}

func (o CreateItem) encode(e *encoder) {
	e.op("create_item").text("to", o.To).pick(0, o.Kind, o.Quantity).value("attrs", o.Attrs).text("slot", o.Slot)
}

func (o MoveItem) encode(e *encoder) {
	e.op("move_item").text("from", o.From).text("to", o.To).pick(o.Item, o.Kind, o.Quantity).text("slot", o.Slot).item("onto", o.Onto)
}

func (o DestroyItem) encode(e *encoder) {
	e.op("destroy_item").text("from", o.From).pick(o.Item, o.Kind, o.Quantity)
}

func (o UpdateItem) encode(e *encoder) {
	e.op("update_item").text("from", o.From).item("item", o.Item).value("attrs", o.Attrs).optional("if_version", o.IfVersion)
}

func (o PutDoc) encode(e *encoder) {
	e.op("put_doc").text("account", o.Account).text("name", o.Name).value("value", &o.Value).optional("if_version", o.IfVersion)
}

func (o DeleteDoc) encode(e *encoder) {
	e.op("delete_doc").text("account", o.Account).text("name", o.Name).optional("if_version", o.IfVersion)
}

func (o ExpectRevision) encode(e *encoder) {
	e.op("expect").text("account", o.Account).number("revision", int64(o.Revision))
}

func (o Expect) encode(e *encoder) {
	e.op("expect").text("holder", o.Holder).text("currency", o.Currency).text("kind", o.Kind).number("at_least", o.AtLeast)
}

func (o ClaimName) encode(e *encoder) {
	e.op("claim_name").text("account", o.Account).text("name", o.Name)
}

func (o DeleteAccount) encode(e *encoder)   { e.op("delete_account").text("account", o.Account) }
func (o DeleteContainer) encode(e *encoder) { e.op("delete_container").text("holder", o.Holder) }
func (o Freeze) encode(e *encoder)          { e.op("freeze").text("account", o.Account) }
func (o Unfreeze) encode(e *encoder)        { e.op("unfreeze").text("account", o.Account) }

// encoder appends members to the object that buf has open.
type encoder struct {
	buf []byte
	err error
}

func (e *encoder) op(name string) *encoder { return e.text("op", name) }

func (e *encoder) text(name, value string) *encoder {
	if value != "" {
		e.buf = jsonscan.TextMember(e.buf, name, value)
	}
	return e
}

func (e *encoder) number(name string, value int64) *encoder {
	e.buf = strconv.AppendInt(jsonscan.Name(e.buf, name), value, 10)
	return e
}

func (e *encoder) optional(name string, value *int64) *encoder {
	if value != nil {
		e.number(name, *value)
	}
	return e
}

func (e *encoder) flag(name string, value bool) *encoder {
	if value {
		e.buf = jsonscan.BoolMember(e.buf, name, true)
	}
	return e
}

func (e *encoder) item(name string, id ItemID) *encoder {
	if id < 0 {
		e.text(name, "$"+strconv.FormatInt(int64(-id-1), 10))
	} else if id > 0 {
		e.number(name, int64(id))
	}
	return e
}

func (e *encoder) value(name string, value any) *encoder {
	if value != nil && e.err == nil {
		var encoded []byte
		encoded, e.err = json.Marshal(value)
		if e.err == nil {
			// A value nested beyond all reason would fail the whole request that it shares.
			s := jsonscan.New(string(encoded))
			s.Canonical(maxTxBytes)
			e.err = s.Err()
		}
		e.buf = append(jsonscan.Name(e.buf, name), encoded...)
	}
	return e
}

func (e *encoder) money(from, to, currency string, amount int64, upTo bool) {
	e.text("from", from).text("to", to).text("currency", currency).number("amount", amount).flag("up_to", upTo)
}

func (e *encoder) pick(id ItemID, kind string, quantity *int64) *encoder {
	return e.item("item", id).text("kind", kind).optional("quantity", quantity)
}
