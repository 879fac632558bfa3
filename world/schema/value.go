package schema

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
)

// Cell is the value of one field. Text has a text, or the canonical form of a JSON value other than null. Int has a
// number, 1 for true, or a time in microseconds since the year 1. So the zero Cell is each type's zero value.
type Cell struct {
	Int  int64
	Text string
}

const (
	timeFormat = "2006-01-02T15:04:05.000000Z"
	// zeroTimeMicros is the start of the year 1, in Unix microseconds.
	zeroTimeMicros = -62_135_596_800 * 1_000_000
	lastYear       = 9999
)

// Layout is a table's definition, prepared for reading and writing its rows. It never changes.
type Layout struct {
	Table
	// Orders has an element for each of Indexes.
	Orders []Order

	positions map[string]int
	byName    []int // the fields' positions, in the order of their names
}

// NewLayout prepares a definition.
func NewLayout(table Table) (*Layout, error) {
	if err := table.Check(); err != nil {
		return nil, err
	}
	l := &Layout{Table: table, positions: map[string]int{}}
	for i, f := range table.Fields {
		l.positions[f.Name] = i
	}
	for _, name := range slices.Sorted(maps.Keys(l.positions)) {
		l.byName = append(l.byName, l.positions[name])
	}
	for _, index := range table.Indexes {
		l.Orders = append(l.Orders, newOrder(&table, index))
	}
	return l, nil
}

// Position returns the position of an active field, or -1 if the table has none of that name and type.
func (l *Layout) Position(f Field) int {
	position, known := l.positions[f.Name]
	if !known || l.Fields[position].Retired || l.Fields[position].Type != f.Type {
		return -1
	}
	return position
}

// Read decodes a stored value into one cell for each field, and reuses the memory of cells. The texts alias data.
func (l *Layout) Read(cells []Cell, data []byte) []Cell {
	cells = slices.Grow(cells[:0], len(l.Fields))[:len(l.Fields)]
	clear(cells)
	r := codec.NewReader(data)
	for i := 0; i < len(cells) && len(r.Rest()) > 0; i++ {
		if l.Fields[i].Type.isText() {
			cells[i].Text = r.Text()
		} else {
			cells[i].Int = r.Signed()
		}
	}
	return cells
}

// Append appends the stored form of a value.
func (l *Layout) Append(dst []byte, cells []Cell) []byte {
	for len(cells) > 0 && cells[len(cells)-1] == (Cell{}) {
		cells = cells[:len(cells)-1]
	}
	for i, cell := range cells {
		if l.Fields[i].Type.isText() {
			dst = codec.AppendString(dst, cell.Text)
		} else {
			dst = binary.AppendVarint(dst, cell.Int)
		}
	}
	return dst
}

func (t Type) isText() bool { return t == Text || t == JSON }

// Visible says which fields a JSON value has.
type Visible uint8

// The choices of fields.
const (
	// Active is the fields that the definition has now. Callers read and write these.
	Active Visible = iota
	// Stored is also the retired fields, unless they are zero. Events have these, so that they lose nothing.
	Stored
	// NonZero is the fields that are not zero. That text stays the same when the table gains a field.
	NonZero
)

// AppendJSON appends a value as a canonical JSON object.
func (l *Layout) AppendJSON(dst []byte, cells []Cell, visible Visible) []byte {
	dst = append(dst, '{')
	for _, i := range l.byName {
		f := &l.Fields[i]
		isShown := !f.Retired && visible != NonZero || visible != Active && cells[i] != Cell{}
		if isShown {
			dst = f.Type.appendJSON(jsonscan.Name(dst, f.Name), cells[i])
		}
	}
	return append(dst, '}')
}

// Select returns the positions of those of the named fields that are active, in the order of their names.
func (l *Layout) Select(names []string) []int {
	positions := make([]int, 0, len(names))
	for _, i := range l.byName {
		if f := &l.Fields[i]; !f.Retired && slices.Contains(names, f.Name) {
			positions = append(positions, i)
		}
	}
	return positions
}

// AppendSelected is AppendJSON for only the fields that Select has returned.
func (l *Layout) AppendSelected(dst []byte, cells []Cell, positions []int) []byte {
	dst = append(dst, '{')
	for _, i := range positions {
		f := &l.Fields[i]
		dst = f.Type.appendJSON(jsonscan.Name(dst, f.Name), cells[i])
	}
	return append(dst, '}')
}

func (t Type) appendJSON(dst []byte, cell Cell) []byte {
	switch t {
	case Text:
		return jsonscan.AppendText(dst, cell.Text)
	case Int:
		return jsonscan.AppendInt(dst, cell.Int)
	case Bool:
		return strconv.AppendBool(dst, cell.Int != 0)
	case Time:
		dst = append(dst, '"')
		dst = cell.Time().AppendFormat(dst, timeFormat)
		return append(dst, '"')
	}
	return append(dst, cmp.Or(cell.Text, "null")...)
}

// Set gives cells the fields that a JSON object has. A null makes its field zero. The texts may alias the object.
// An error names the field, and never has a value, since a refusal is kept for ever and a row can be erased.
func (l *Layout) Set(cells []Cell, object string, visible Visible) error {
	return l.eachField(object, visible, func(position int, value Cell) error {
		cells[position] = value
		return nil
	})
}

// ErrOverflow is in the error for a sum that does not fit in 64 bits.
var ErrOverflow = errors.New("would not fit in 64 bits")

// Add adds the numbers of a JSON object to the int fields that it names.
func (l *Layout) Add(cells []Cell, object string) error {
	return l.eachField(object, Active, func(position int, amount Cell) error {
		if l.Fields[position].Type != Int {
			return errors.New("is not an int, so nothing can be added to it")
		}
		total := cells[position].Int + amount.Int
		if (total > cells[position].Int) != (amount.Int > 0) {
			return ErrOverflow
		}
		cells[position].Int = total
		return nil
	})
}

func (l *Layout) eachField(object string, visible Visible, fn func(position int, value Cell) error) error {
	s := jsonscan.New(object)
	if s.Peek() != '{' {
		return errors.New("the value must be a JSON object")
	}
	s.Object(func(name string) {
		position, known := l.positions[name]
		if !known || l.Fields[position].Retired && visible == Active {
			s.Fail(fmt.Errorf("there is no field %.80q", name))
			return
		}
		value, err := l.Fields[position].Type.read(&s)
		if err == nil {
			err = fn(position, value)
		}
		if err != nil {
			s.Fail(fmt.Errorf("the field %s %w", name, err))
		}
	})
	s.End()
	return s.Err()
}

var (
	errNotText = errors.New("must be a string")
	errNotInt  = errors.New("must be a whole number that fits in 64 bits, in plain digits")
	errNotBool = errors.New("must be true or false")
	errNotTime = errors.New(`must be a time like "2027-01-05T14:30:00Z", in the years 1 to 9999`)
)

// read reads one value of the type.
func (t Type) read(s *jsonscan.Scanner) (Cell, error) {
	if s.Null() {
		return Cell{}, nil
	}
	if t == JSON {
		// The caller bounds the whole value, so that its refusal names one limit.
		return Cell{Text: s.Canonical(math.MaxInt)}, nil
	}
	isString := s.Peek() == '"'
	var text string
	if isString {
		text = s.Text()
	} else {
		text = s.Skip()
	}
	switch t {
	case Int:
		return parseInt(text)
	case Time:
		return parseTime(text)
	case Bool:
		return parseBool(text, isString)
	}
	if !isString {
		return Cell{}, errNotText
	}
	return Cell{Text: text}, nil
}

func parseInt(text string) (Cell, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return Cell{}, errNotInt
	}
	return Cell{Int: n}, nil
}

func parseTime(text string) (Cell, error) {
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return Cell{}, errNotTime
	}
	return TimeCell(at)
}

// TimeCell returns the cell of a time field. Its error follows the field's name in a message.
func TimeCell(at time.Time) (Cell, error) {
	if year := at.UTC().Year(); year < 1 || year > lastYear {
		return Cell{}, errNotTime
	}
	return Cell{Int: at.UnixMicro() - zeroTimeMicros}, nil
}

// Time returns the value of a time field, in UTC.
func (c Cell) Time() time.Time { return time.UnixMicro(c.Int + zeroTimeMicros).UTC() }

// JSONCell returns the cell of a json field.
func JSONCell(text string) (Cell, error) {
	s := jsonscan.New(text)
	cell, _ := JSON.read(&s) // the scanner has any error
	s.End()
	return cell, s.Err()
}

func parseBool(text string, isString bool) (Cell, error) {
	switch {
	case isString:
	case text == "true":
		return Cell{Int: 1}, nil
	case text == "false":
		return Cell{}, nil
	}
	return Cell{}, errNotBool
}
