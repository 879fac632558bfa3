package bulk

import (
	"errors"
	"fmt"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world"
)

// readLines reads a file of JSON Lines. An account or a row may also span lines, or be an element of an array.
func (im *Import) readLines(file int32, text string) {
	at := sourceLine{file, 1}
	counted := 0 // the offset up to which at.line has counted newlines
	for base := 0; ; {
		// Each value gets its own scanner, so that a fault's offset is within its line.
		base = len(text) - len(strings.TrimLeft(text[base:], " \t\r\n"))
		if base == len(text) {
			return
		}
		s := jsonscan.New(text[base:])
		readOne := func() {
			s.Peek()
			at.line += int32(strings.Count(text[counted:base+s.Offset()], "\n"))
			counted = base + s.Offset()
			object := s.Skip()
			switch {
			case s.Err() != nil:
				// The fault is reported below.
			case isRowLine(object):
				im.readRowLine(at, object)
			default:
				im.readAccount(at, object)
			}
		}
		if s.Peek() == '[' {
			s.Array(readOne)
		} else {
			readOne()
		}
		if s.Err() == nil {
			base += s.Offset()
			continue
		}

		// Go on with the next line that begins an object, so that one run finds several faults.
		im.fault(at, "%v", s.Err())
		from := max(base, counted)
		next := strings.Index(text[from:], "\n{")
		if next < 0 {
			return
		}
		base = from + next + 1
	}
}

// lineReader reads one line. An account has the shape that GET /v1/accounts/{id} returns.
type lineReader struct {
	jsonscan.Scanner
	im      *Import
	at      sourceLine
	entries []entry
}

func (im *Import) readAccount(at sourceLine, object string) {
	r := lineReader{Scanner: jsonscan.New(object), im: im, at: at, entries: []entry{{sourceLine: at, part: partAccount}}}
	var id string
	var holds []holdTerms
	r.fields(func(field string) {
		switch field {
		case "account":
			id = r.id()
		case "name":
			if ahead := r.Scanner; ahead.Text() == "" {
				r.Text()
			} else {
				r.add(entry{part: partName, text: r.id()})
			}
		case "system":
			if r.Bool() {
				r.entries[0].amount = systemAccount
			}
		case "frozen":
			if r.Bool() {
				r.add(entry{part: partFreeze})
			}
		case "containers":
			r.fields(r.container)
		case "holds":
			r.Array(func() { holds = append(holds, r.holdTerms()) })
		case "docs":
			r.named(r.doc)
		case "seq", "revision":
			r.Skip()
		case "capacity":
			r.add(entry{part: partContainer, amount: r.Int()})
		default:
			r.holdings("", field)
		}
	})

	if id == "" {
		r.Fail(errors.New(`the field "account" is missing`))
	}
	r.Fail(r.applyTerms(id, holds))
	if r.Err() != nil {
		im.fault(at, "%v", r.Err())
		return
	}
	for _, e := range r.entries {
		if e.part == partName {
			im.claimName(at, e.text)
		}
	}
	im.add(id, r.entries...)
}

func (r *lineReader) add(e entry) {
	e.sourceLine = r.at
	r.entries = append(r.entries, e)
}

// textOrDigits reads a string, or a number in plain digits in its place.
func (r *lineReader) textOrDigits() string {
	if c := r.Peek(); c < '0' || c > '9' {
		return r.Text()
	}
	text := r.Skip()
	if !allDigits(text) {
		r.Fail(fmt.Errorf("%.40s is not in plain digits: write it as a string", text))
	}
	return text
}

// id reads an id or a name.
func (r *lineReader) id() string {
	id, err := world.CleanID(r.textOrDigits())
	r.Fail(err)
	return id
}

// members reads an object in which no name may come twice. It prefixes a failure with the member's name.
func (r *lineReader) members(read func(name string)) {
	seen := map[string]bool{}
	r.Object(func(name string) {
		if seen[name] {
			r.Fail(jsonscan.Repeated(name))
			return
		}
		seen[name] = true
		read(name)
		if r.Err() != nil {
			r.Blame(fmt.Sprintf("%.40s", name))
		}
	})
}

// fields is like members, but skips a member whose value is null.
func (r *lineReader) fields(read func(field string)) {
	r.members(func(field string) {
		if !r.Null() {
			read(field)
		}
	})
}

// named is like fields, for names that the studio chose. It validates and normalizes each name.
func (r *lineReader) named(read func(name string)) {
	r.fields(func(name string) {
		name, err := world.CleanID(name)
		r.Fail(err)
		read(name)
	})
}

var errUnknownField = errors.New("there is no such field")

func (r *lineReader) container(name string) {
	name, isHold := strings.CutPrefix(name, holdPrefix)
	name, err := world.CleanID(name)
	r.Fail(err)
	if isHold {
		r.heldContainer(name)
		return
	}
	e := entry{part: partContainer, container: name, amount: unlimited}
	r.fields(func(field string) {
		if field == "capacity" {
			e.amount = r.Int()
		} else {
			r.holdings(name, field)
		}
	})
	r.add(e)
}

// holdings reads the field "balances" or "items" of a container.
func (r *lineReader) holdings(container, field string) {
	switch field {
	case "balances":
		r.fields(func(currency string) {
			currency, err := r.im.currencies.find(currency)
			r.Fail(err)
			r.add(entry{part: partBalance, container: container, name: currency, amount: r.Int()})
		})
	case "items":
		r.Array(func() { r.item(container) })
	default:
		r.Fail(errUnknownField)
	}
}

func (r *lineReader) item(container string) {
	e := entry{part: partItem, container: container, amount: 1}
	r.fields(func(field string) {
		switch field {
		case "kind":
			e.name = r.Text()
		case "quantity":
			e.amount = r.Int()
		case "attrs":
			e.text = readAttrs(&r.Scanner)
		case "slot":
			if ahead := r.Scanner; ahead.Skip() == `""` {
				r.Skip()
			} else {
				e.slot = r.id()
			}
		case "id", "version":
			r.Skip()
		default:
			r.Fail(errUnknownField)
		}
	})
	var err error
	e.name, err = r.im.kinds.find(e.name)
	r.Fail(err)
	r.add(e)
}

// readAttrs returns canonical attrs. It returns "" for an empty object, so that a row with {} equals a row without
// attrs.
func readAttrs(s *jsonscan.Scanner) string {
	if s.Peek() != '{' {
		s.Fail(errors.New(`it must be a JSON object, such as {"level": 3}`))
	}
	if attrs := s.Canonical(world.MaxAttrsBytes); attrs != "{}" {
		return attrs
	}
	return ""
}

func (r *lineReader) doc(name string) {
	e := entry{part: partDoc, name: name}
	errShape := errors.New(`a document is written as {"value": ...}`)
	if strings.HasPrefix(name, recordPrefix) {
		r.Fail(errors.New("it is the record of an import, which does not travel: leave it out"))
	} else if r.Peek() != '{' {
		r.Fail(errShape)
	}
	r.members(func(field string) {
		switch field {
		case "value":
			e.text = r.Canonical(world.MaxDocBytes)
		case "version":
			r.Skip()
		default:
			r.Fail(errShape)
		}
	})
	if e.text == "" {
		r.Fail(errShape)
	}
	r.add(e)
}
