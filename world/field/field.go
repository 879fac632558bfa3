// Package field is the vocabulary of the world's ops and events. Each op and each event is a [Record] of some of these
// fields, so one codec stores and hashes all of them, one parser reads them and one printer shows them.
//
// The numbers of the fields are a stored format. A new field goes at the end of its list, and gets a row in
// textSpecs or intSpecs.
//
// The package is no part of worldd's API promise, and may change in any release.
package field

import "math/bits"

// Text names a field whose value is a string.
type Text uint8

// The text fields.
const (
	From Text = iota
	To
	Currency
	Kind
	Account
	Holder
	Slot
	Name
	Attrs
	Value
	Folded
	Blob
	Zone
	Body
	Key
	Plot
	Was
	Table
	Owner
	Old
	// TextCount is the number of text fields.
	TextCount
)

// Int names a field whose value is a whole number or a flag.
type Int uint8

// The number fields.
const (
	Amount Int = iota
	Item
	Quantity
	Onto
	NewItem
	Version
	TopUp
	Capacity
	System
	IfMissing
	UpTo
	IfVersion
	Revision
	AtLeast
	Slept
	Vaulted
	Entity
	Type
	Tick
	Time
	Tries
	Flags
	Assets
	Number
	Heard
	ExpiresIn
	OverCap
	// IntCount is the number of number fields.
	IntCount
)

// These are other names for some fields, which a few ops use. They reuse fields because
// every added field slows each transaction a little.
const (
	Command   = Name
	Character = Name
	Hold      = Name
	As        = Account
	Args      = Value
	// These are the "set" and the "add" of update_row.
	Updates = Value
	Amounts = Attrs
)

// Holders are the fields that name an account or a container.
var Holders = [...]Text{From, To, Account, Holder}

// Syntax says how a field's value is written in JSON. Package request reads by it, and package reply prints by it.
type Syntax uint8

// The syntaxes of text fields.
const (
	SyntaxPlain  Syntax = iota // any text, or for a number field any whole number
	SyntaxID                   // an id or a name
	SyntaxHolder               // an account, or "account/container"
	SyntaxSlot                 // a name, or a number
	SyntaxKey                  // a key of bounded length
	SyntaxAttrs                // a JSON object
	SyntaxJSON                 // any JSON value
	SyntaxHex                  // bytes in hexadecimal
	SyntaxBody                 // an entity's encoded body, which is shown as an object
	SyntaxPlot                 // an encoded rectangle of cells, which is shown as an object
)

// The syntaxes of number fields, beside SyntaxPlain.
const (
	SyntaxPositive Syntax = SyntaxPlot + 1 + iota // a number above zero
	SyntaxItem                                    // an item's id, or "$N" for the item that op N gave
	SyntaxFlag                                    // true or false
)

// Spec describes one field.
type Spec struct {
	Name   string // as in a request and in the feed
	Syntax Syntax
	// EventsOnly marks a field that no request may give.
	EventsOnly bool
}

var textSpecs = [TextCount]Spec{
	From:     {Name: "from", Syntax: SyntaxHolder},
	To:       {Name: "to", Syntax: SyntaxHolder},
	Currency: {Name: "currency", Syntax: SyntaxID},
	Kind:     {Name: "kind", Syntax: SyntaxID},
	Account:  {Name: "account", Syntax: SyntaxID},
	Holder:   {Name: "holder", Syntax: SyntaxHolder},
	Slot:     {Name: "slot", Syntax: SyntaxSlot},
	Name:     {Name: "name", Syntax: SyntaxID},
	Attrs:    {Name: "attrs", Syntax: SyntaxAttrs},
	Value:    {Name: "value", Syntax: SyntaxJSON},
	Folded:   {Name: "folded", EventsOnly: true},
	Blob:     {Name: "blob", Syntax: SyntaxHex},
	Zone:     {Name: "zone", EventsOnly: true},
	Body:     {Name: "body", Syntax: SyntaxBody, EventsOnly: true},
	Key:      {Name: "key", Syntax: SyntaxKey},
	Plot:     {Name: "plot", Syntax: SyntaxPlot, EventsOnly: true},
	Was:      {Name: "was", Syntax: SyntaxID},
	Table:    {Name: "table", Syntax: SyntaxID},
	Owner:    {Name: "owner", Syntax: SyntaxID},
	Old:      {Name: "old", Syntax: SyntaxJSON, EventsOnly: true},
}

var intSpecs = [IntCount]Spec{
	Amount:    {Name: "amount", Syntax: SyntaxPositive},
	Item:      {Name: "item", Syntax: SyntaxItem},
	Quantity:  {Name: "quantity", Syntax: SyntaxPositive},
	Onto:      {Name: "onto", Syntax: SyntaxItem},
	NewItem:   {Name: "new_item", Syntax: SyntaxPositive},
	Version:   {Name: "version", EventsOnly: true},
	TopUp:     {Name: "top_up", Syntax: SyntaxFlag},
	Capacity:  {Name: "capacity"},
	System:    {Name: "system", Syntax: SyntaxFlag},
	IfMissing: {Name: "if_missing", Syntax: SyntaxFlag},
	UpTo:      {Name: "up_to", Syntax: SyntaxFlag},
	IfVersion: {Name: "if_version"},
	Revision:  {Name: "revision"},
	AtLeast:   {Name: "at_least"},
	Slept:     {Name: "slept", EventsOnly: true},
	Vaulted:   {Name: "vaulted", Syntax: SyntaxFlag, EventsOnly: true},
	Entity:    {Name: "entity", EventsOnly: true},
	Type:      {Name: "type", EventsOnly: true},
	Tick:      {Name: "tick", EventsOnly: true},
	Time:      {Name: "time"},
	Tries:     {Name: "tries"},
	Flags:     {Name: "flags", EventsOnly: true},
	Assets:    {Name: "assets"},
	Number:    {Name: "number", Syntax: SyntaxPositive},
	Heard:     {Name: "heard", EventsOnly: true},
	ExpiresIn: {Name: "expires_in", Syntax: SyntaxPositive},
	OverCap:   {Name: "over_cap", Syntax: SyntaxFlag},
}

// Spec returns the field's description.
func (f Text) Spec() *Spec { return &textSpecs[f] }

// Spec returns the field's description.
func (f Int) Spec() *Spec { return &intSpecs[f] }

// Set is a set of fields. Its low half has the text fields, and its high half has the number fields.
type Set uint64

const firstIntBit = 32

// Bit returns the set that has only this field.
func (f Text) Bit() Set { return 1 << f }

// Bit returns the set that has only this field.
func (f Int) Bit() Set { return 1 << (firstIntBit + f) }

// SetOf returns the set of the given fields.
func SetOf(fields ...interface{ Bit() Set }) Set {
	var set Set
	for _, f := range fields {
		set |= f.Bit()
	}
	return set
}

// FirstName returns the name of the set's first field. The set must not be empty.
func (set Set) FirstName() string {
	first := bits.TrailingZeros64(uint64(set))
	if first >= firstIntBit {
		return intSpecs[first-firstIntBit].Name
	}
	return textSpecs[first].Name
}
