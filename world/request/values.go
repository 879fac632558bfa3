package request

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/field"
)

// readText reads the value of a text field.
func (p *Parser) readText(f field.Text) string {
	s := &p.scan
	switch f.Spec().Syntax {
	case field.SyntaxID:
		return readID(s)
	case field.SyntaxHolder:
		return readHolder(s, p.exact && f != field.Holder)
	case field.SyntaxSlot:
		return readSlot(s)
	case field.SyntaxKey:
		return readLabel(s, 1)
	case field.SyntaxAttrs:
		return readAttrs(s)
	case field.SyntaxJSON:
		return s.Canonical(world.MaxDocBytes)
	case field.SyntaxHex:
		return readHex(s)
	}
	return s.Text()
}

// readInt reads the value of a number field.
func readInt(s *jsonscan.Scanner, syntax field.Syntax) int64 {
	switch syntax {
	case field.SyntaxPositive:
		return readPositive(s)
	case field.SyntaxItem:
		return readItem(s)
	case field.SyntaxFlag:
		return readFlag(s)
	}
	return s.Int()
}

// readLabel reads a key, a once key or a reason.
func readLabel(s *jsonscan.Scanner, minBytes int) string {
	label := s.Text()
	if len(label) < minBytes || len(label) > world.MaxKeyBytes {
		s.Fail(fmt.Errorf("it has %d bytes, and must have %d to %d", len(label), minBytes, world.MaxKeyBytes))
	}
	return label
}

func readHex(s *jsonscan.Scanner) string {
	data, err := hex.DecodeString(s.Text())
	if err != nil {
		s.Fail(errors.New("it must be bytes in hexadecimal"))
	}
	return string(data)
}

func readID(s *jsonscan.Scanner) string {
	id, err := world.CleanID(s.Text())
	s.Fail(err)
	return id
}

// readHolder reads an account or a container. Only the from and the to of an exact op may be a hold's container.
func readHolder(s *jsonscan.Scanner, mayBeHold bool) string {
	text := s.Text()
	holder, err := world.CleanHolder(text)
	if err != nil && world.IsHold(text) {
		holder, err = cleanHold(text)
		if err == nil && !mayBeHold {
			err = fmt.Errorf("%s is a hold, whose goods only capture and release can move", holder)
		}
	}
	s.Fail(err)
	return holder
}

func cleanHold(holder string) (string, error) {
	account, name, _ := world.SplitHold(holder)
	account, accountErr := world.CleanID(account)
	name, nameErr := world.CleanID(name)
	return world.HoldContainer(account, name), cmp.Or(accountErr, nameErr)
}

// readDate reads a time in RFC 3339, as Unix seconds. It never returns 0, which stands for no date.
func readDate(s *jsonscan.Scanner) int64 {
	text := s.Text()
	date, err := time.Parse(time.RFC3339, text)
	if err != nil {
		s.Fail(fmt.Errorf("%.40q is not a time in RFC 3339, such as 2027-01-05T14:30:00Z", text))
	}
	return max(date.Unix(), 1)
}

// readSlot reads a slot's name. A number is taken as the name that consists of its decimal digits.
func readSlot(s *jsonscan.Scanner) string {
	if s.Peek() == '"' {
		return readID(s)
	}
	return strconv.FormatInt(s.Int(), 10)
}

func readAttrs(s *jsonscan.Scanner) string {
	if s.Peek() != '{' {
		s.Fail(errors.New("it must be a JSON object"))
	}
	return s.Canonical(world.MaxAttrsBytes)
}

func readFlag(s *jsonscan.Scanner) int64 {
	if s.Bool() {
		return 1
	}
	return 0
}

func readPositive(s *jsonscan.Scanner) int64 {
	n := s.Int()
	if n == 0 {
		s.Fail(errors.New("it must be above 0"))
	}
	return n
}

// readItem reads an item's id. It returns -N-1 for "$N", which refers to the item that op N gave.
func readItem(s *jsonscan.Scanner) int64 {
	ahead := *s
	if ahead.Peek() != '"' {
		return s.Int()
	}
	digits, isReference := strings.CutPrefix(ahead.Text(), "$")
	if !isReference {
		return s.Int()
	}
	*s = ahead
	n, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		s.Fail(fmt.Errorf(`%.20q is not like "$0", the item that op 0 gave`, "$"+digits))
	}
	return -int64(n) - 1
}
