package world

import (
	"encoding/binary"
	"encoding/hex"
	"math/bits"

	"github.com/worlddb/worldd/internal/codec"
	"github.com/worlddb/worldd/internal/jsonscan"
)

// Ops and events are records over one vocabulary of fields, so one codec stores,
// hashes and prints them all. The numbers are a stored format: add at the end.
type (
	textField uint8
	numField  uint8
)

const (
	fFrom textField = iota
	fTo
	fCurrency
	fKind
	fAccount
	fHolder
	fSlot
	fName
	fAttrs
	fValue
	fFolded
	fBlob
	textFieldCount
)

const (
	fAmount numField = iota
	fItem
	fQuantity
	fOnto
	fNewItem
	fVersion
	fTopUp
	fCapacity
	fSystem
	fIfMissing
	fUpTo
	fIfVersion
	fRevision
	fAtLeast
	fSlept
	fVaulted
	numFieldCount
)

// textFields gives each field's name and how a request's JSON gives it.
// A field that only events have has no reader.
var textFields = [textFieldCount]struct {
	name         string
	read         func(*jsonscan.Scanner) string
	json, binary bool
}{
	fFrom:     {name: "from", read: readHolder},
	fTo:       {name: "to", read: readHolder},
	fCurrency: {name: "currency", read: readID},
	fKind:     {name: "kind", read: readID},
	fAccount:  {name: "account", read: readID},
	fHolder:   {name: "holder", read: readHolder},
	fSlot:     {name: "slot", read: readSlot},
	fName:     {name: "name", read: readID},
	fAttrs:    {name: "attrs", read: readAttrs, json: true},
	fValue:    {name: "value", read: readDoc, json: true},
	fFolded:   {name: "folded"},
	fBlob:     {name: "blob", binary: true},
}

var numFields = [numFieldCount]struct {
	name string
	read func(*jsonscan.Scanner) int64
	flag bool
}{
	fAmount:    {name: "amount", read: readPositive},
	fItem:      {name: "item", read: readItem},
	fQuantity:  {name: "quantity", read: readPositive},
	fOnto:      {name: "onto", read: readItem},
	fNewItem:   {name: "new_item"},
	fVersion:   {name: "version"},
	fTopUp:     {name: "top_up", flag: true},
	fCapacity:  {name: "capacity", read: (*jsonscan.Scanner).Int},
	fSystem:    {name: "system", read: readFlag, flag: true},
	fIfMissing: {name: "if_missing", read: readFlag, flag: true},
	fUpTo:      {name: "up_to", read: readFlag, flag: true},
	fIfVersion: {name: "if_version", read: (*jsonscan.Scanner).Int},
	fRevision:  {name: "revision", read: (*jsonscan.Scanner).Int},
	fAtLeast:   {name: "at_least", read: (*jsonscan.Scanner).Int},
	fSlept:     {name: "slept"},
	fVaulted:   {name: "vaulted", flag: true},
}

// holderFields are those that name an account or a container.
var holderFields = [...]textField{fFrom, fTo, fAccount, fHolder}

// fieldSet has text fields in its low half and number fields in its high half.
type fieldSet uint64

func (f textField) bit() fieldSet { return 1 << f }
func (f numField) bit() fieldSet  { return 1 << (32 + f) }

func setOf(fields ...interface{ bit() fieldSet }) (set fieldSet) {
	for _, f := range fields {
		set |= f.bit()
	}
	return set
}

// first returns the name of the set's first field.
func (set fieldSet) first() string {
	if i := bits.TrailingZeros64(uint64(set)); i >= 32 {
		return numFields[i-32].name
	}
	return textFields[bits.TrailingZeros64(uint64(set))].name
}

// fields is a record. A field that it lacks reads as zero.
type fields struct {
	has  fieldSet
	text [textFieldCount]string
	num  [numFieldCount]int64
}

// setText leaves an empty text out.
func (f *fields) setText(field textField, v string) {
	if v != "" {
		f.has, f.text[field] = f.has|field.bit(), v
	}
}

// setNum leaves a false flag out, so that "false" and nothing are the same request.
func (f *fields) setNum(field numField, v int64) {
	if v != 0 || !numFields[field].flag {
		f.has, f.num[field] = f.has|field.bit(), v
	}
}

func (f *fields) hasNum(field numField) bool { return f.has&field.bit() != 0 }

func (f *fields) encode(dst []byte) []byte {
	texts, nums := uint32(f.has), uint32(f.has>>32)
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(texts)), uint64(nums))
	for ; texts != 0; texts &= texts - 1 {
		dst = codec.AppendString(dst, f.text[bits.TrailingZeros32(texts)])
	}
	for ; nums != 0; nums &= nums - 1 {
		dst = binary.AppendUvarint(dst, uint64(f.num[bits.TrailingZeros32(nums)]))
	}
	return dst
}

func (f *fields) decode(r *codec.Reader) {
	texts, nums := r.Uint(), r.Uint()
	if texts>>textFieldCount != 0 || nums>>numFieldCount != 0 {
		r.Fail()
		return
	}
	*f = fields{has: fieldSet(texts | nums<<32)}
	for ; texts != 0; texts &= texts - 1 {
		f.text[bits.TrailingZeros64(texts)] = r.Text()
	}
	for ; nums != 0; nums &= nums - 1 {
		f.num[bits.TrailingZeros64(nums)] = r.Int()
	}
}

// appendJSON appends the fields as members of the object that dst has open.
func (f *fields) appendJSON(dst []byte) []byte {
	for i, spec := range textFields {
		switch {
		case f.has&textField(i).bit() == 0:
		case spec.json:
			dst = append(jsonscan.Name(dst, spec.name), f.text[i]...)
		case spec.binary:
			dst = jsonscan.TextMember(dst, spec.name, hex.EncodeToString([]byte(f.text[i])))
		default:
			dst = jsonscan.TextMember(dst, spec.name, f.text[i])
		}
	}
	for i, spec := range numFields {
		switch {
		case !f.hasNum(numField(i)):
		case spec.flag:
			dst = jsonscan.BoolMember(dst, spec.name, true)
		default:
			dst = jsonscan.IntMember(dst, spec.name, f.num[i])
		}
	}
	return dst
}
