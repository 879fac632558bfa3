package client

import (
	"encoding/json"
	"strconv"
	"time"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
)

// MarshalOp returns an op's JSON, in the form that the HTTP API takes.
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
	e.op("create_item").text("to", o.To).selection(0, o.Kind, o.Quantity).value("attrs", o.Attrs).text("slot", o.Slot)
}

func (o MoveItem) encode(e *encoder) {
	e.op("move_item").text("from", o.From).text("to", o.To).selection(o.Item, o.Kind, o.Quantity)
	e.text("slot", o.Slot).item("onto", o.Onto).flag("top_up", o.TopUp)
}

func (o DestroyItem) encode(e *encoder) {
	e.op("destroy_item").text("from", o.From).selection(o.Item, o.Kind, o.Quantity).flag("up_to", o.UpTo)
}

func (o UpdateItem) encode(e *encoder) {
	e.op("update_item").text("from", o.From).item("item", o.Item)
	e.value("attrs", o.Attrs).optional("if_version", o.IfVersion)
}

func (o Hold) encode(e *encoder) {
	e.op("hold").text("hold", o.Hold).text("from", o.From).text("currency", o.Currency)
	if o.Currency != "" || o.Amount != 0 {
		e.number("amount", o.Amount)
	}
	seconds := int64(o.ExpiresIn / time.Second)
	if o.ExpiresIn%time.Second > 0 {
		seconds++
	}
	e.selection(o.Item, o.Kind, o.Quantity).number("expires_in", seconds)
}

func (o Capture) encode(e *encoder) {
	e.op("capture").text("hold", o.Hold).text("from", o.From).text("to", o.To).optional("amount", o.Amount)
}

func (o Release) encode(e *encoder) { e.op("release").text("hold", o.Hold).text("from", o.From) }

func (o PutDoc) encode(e *encoder) {
	e.op("put_doc").text("account", o.Account).text("name", o.Name)
	// The pointer is never nil, so a nil Value is written as null and not left out.
	e.value("value", &o.Value).optional("if_version", o.IfVersion)
}

func (o DeleteDoc) encode(e *encoder) {
	e.op("delete_doc").text("account", o.Account).text("name", o.Name).optional("if_version", o.IfVersion)
}

func (o PutRow) encode(e *encoder) {
	e.op("put_row").text("table", o.Table).text("key", o.Key).value("value", o.Value)
	e.text("owner", o.Owner).optional("if_version", o.IfVersion)
}

func (o UpdateRow) encode(e *encoder) {
	e.op("update_row").text("table", o.Table).text("key", o.Key).value("set", o.Set)
	if o.Add != nil {
		e.value("add", o.Add)
	}
	e.optional("if_version", o.IfVersion)
}

func (o DeleteRow) encode(e *encoder) {
	e.op("delete_row").text("table", o.Table).text("key", o.Key).optional("if_version", o.IfVersion)
}

func (o ExpectRevision) encode(e *encoder) {
	e.op("expect").text("account", o.Account).number("revision", int64(o.Revision))
}

func (o Expect) encode(e *encoder) {
	e.op("expect").text("holder", o.Holder).text("currency", o.Currency).text("kind", o.Kind)
	e.number("at_least", o.AtLeast)
}

func (o ClaimName) encode(e *encoder) {
	e.op("claim_name").text("account", o.Account).text("name", o.Name)
}

func (o DeleteAccount) encode(e *encoder)   { e.op("delete_account").text("account", o.Account) }
func (o DeleteContainer) encode(e *encoder) { e.op("delete_container").text("holder", o.Holder) }
func (o Freeze) encode(e *encoder)          { e.op("freeze").text("account", o.Account) }
func (o Unfreeze) encode(e *encoder)        { e.op("unfreeze").text("account", o.Account) }

// encoder appends members to the JSON object that is open at the end of buf. Its methods can be chained. Except for
// number, they leave out a member whose value is empty.
type encoder struct {
	buf []byte
	err error // the first value that could not be encoded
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

// item appends an item's id. A negative id comes from ItemOf, and is written as "$" and the op's number.
func (e *encoder) item(name string, id ItemID) *encoder {
	if id < 0 {
		e.text(name, "$"+strconv.FormatInt(int64(-id-1), 10))
	} else if id > 0 {
		e.number(name, int64(id))
	}
	return e
}

// value appends any value, as encoding/json encodes it.
func (e *encoder) value(name string, value any) *encoder {
	if value == nil || e.err != nil {
		return e
	}
	var encoded []byte
	encoded, e.err = json.Marshal(value)
	if e.err == nil {
		// Scan the value here, because one that is nested too deeply would fail every transaction in its request.
		s := jsonscan.New(string(encoded))
		s.Canonical(maxTxBytes)
		e.err = s.Err()
	}
	e.buf = append(jsonscan.Name(e.buf, name), encoded...)
	return e
}

// money appends the members that mint, burn and transfer share.
func (e *encoder) money(from, to, currency string, amount int64, upTo bool) {
	e.text("from", from).text("to", to).text("currency", currency).number("amount", amount).flag("up_to", upTo)
}

// selection appends the members with which an op chooses items.
func (e *encoder) selection(id ItemID, kind string, quantity *int64) *encoder {
	return e.item("item", id).text("kind", kind).optional("quantity", quantity)
}
