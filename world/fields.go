package world

import (
	"encoding/binary"
	"encoding/hex"
	"math/bits"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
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
	fZone
	fBody
	fKey
	fPlot
	fWas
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
	fEntity
	fType
	fTick
	fTime
	fTries
	fFlags
	fAssets
	fNumber
	fHeard
	numFieldCount
)

// The game's ops have names of their own for some fields, since every field slows each transaction a little.
const (
	fCommand   = fName
	fCharacter = fName
	fAs        = fAccount
	fArgs      = fValue
)

// spellings are those names. Only a request has them.
var spellings = [...]struct {
	op, name string
	field    textField
}{{"call", "command", fCommand}, {"call", "as", fAs}, {"call", "args", fArgs}, {"join", "character", fCharacter}}

func isSpelling(name string, field textField) bool {
	for i := range spellings {
		if spellings[i].field == field && spellings[i].name == name {
			return true
		}
	}
	return false
}

// spell returns the op's name for the first field of a set.
func (s *opSpec) spell(set fieldSet) string {
	for _, spelling := range spellings {
		if spelling.op == s.name && spelling.field.bit() == set&-set {
			return spelling.name
		}
	}
	return set.first()
}

// textFields gives each field's name and how a request's JSON gives it.
// A field that only events have has no reader.
var textFields = [textFieldCount]struct {
	name string
	read func(*jsonscan.Scanner) string
	// show appends a value that is not plain text.
	show func(dst []byte, value string) []byte
}{
	fFrom:     {name: "from", read: readHolder},
	fTo:       {name: "to", read: readHolder},
	fCurrency: {name: "currency", read: readID},
	fKind:     {name: "kind", read: readID},
	fAccount:  {name: "account", read: readID},
	fHolder:   {name: "holder", read: readHolder},
	fSlot:     {name: "slot", read: readSlot},
	fName:     {name: "name", read: readID},
	fAttrs:    {name: "attrs", read: readAttrs, show: appendRaw},
	fValue:    {name: "value", read: readDoc, show: appendRaw},
	fFolded:   {name: "folded"},
	fBlob:     {name: "blob", read: readHex, show: appendHex},
	fZone:     {name: "zone"},
	fBody:     {name: "body", show: appendBodyJSON},
	fKey:      {name: "key", read: readKey},
	fPlot:     {name: "plot", show: appendPlotJSON},
	fWas:      {name: "was", read: readID},
}

func appendRaw(dst []byte, value string) []byte { return append(dst, value...) }

func appendHex(dst []byte, value string) []byte {
	return append(hex.AppendEncode(append(dst, '"'), codec.Unview(value)), '"')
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
	fNewItem:   {name: "new_item", read: readPositive},
	fVersion:   {name: "version"},
	fTopUp:     {name: "top_up", read: readFlag, flag: true},
	fCapacity:  {name: "capacity", read: (*jsonscan.Scanner).Int},
	fSystem:    {name: "system", read: readFlag, flag: true},
	fIfMissing: {name: "if_missing", read: readFlag, flag: true},
	fUpTo:      {name: "up_to", read: readFlag, flag: true},
	fIfVersion: {name: "if_version", read: (*jsonscan.Scanner).Int},
	fRevision:  {name: "revision", read: (*jsonscan.Scanner).Int},
	fAtLeast:   {name: "at_least", read: (*jsonscan.Scanner).Int},
	fSlept:     {name: "slept"},
	fVaulted:   {name: "vaulted", flag: true},
	fEntity:    {name: "entity"},
	fType:      {name: "type"},
	fTick:      {name: "tick"},
	fTime:      {name: "time", read: (*jsonscan.Scanner).Int},
	fTries:     {name: "tries", read: (*jsonscan.Scanner).Int},
	fFlags:     {name: "flags"},
	fAssets:    {name: "assets", read: (*jsonscan.Scanner).Int},
	fNumber:    {name: "number", read: readPositive},
	fHeard:     {name: "heard"},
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
		f.has = f.has | field.bit()
		f.text[field] = v
	}
}

// setNum leaves a false flag out, so that "false" and nothing are the same request.
func (f *fields) setNum(field numField, v int64) {
	if v != 0 || !numFields[field].flag {
		f.has = f.has | field.bit()
		f.num[field] = v
	}
}

func (f *fields) hasNum(field numField) bool { return f.has&field.bit() != 0 }

func (f *fields) encode(dst []byte) []byte {
	texts := uint32(f.has)
	nums := uint32(f.has >> 32)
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
	texts := r.Uint()
	nums := r.Uint()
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
		case spec.show != nil:
			dst = spec.show(jsonscan.Name(dst, spec.name), f.text[i])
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
