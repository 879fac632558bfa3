package world

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
)

func readLabel(s *jsonscan.Scanner, minBytes int) string {
	label := s.Text()
	if len(label) < minBytes || len(label) > MaxKeyBytes {
		s.Fail(fmt.Errorf("it has %d bytes, and must have %d to %d", len(label), minBytes, MaxKeyBytes))
	}
	return label
}

func readKey(s *jsonscan.Scanner) string { return readLabel(s, 1) }

func readHex(s *jsonscan.Scanner) string {
	data, err := hex.DecodeString(s.Text())
	if err != nil {
		s.Fail(errors.New("it must be bytes in hexadecimal"))
	}
	return string(data)
}

func readID(s *jsonscan.Scanner) string {
	id, err := CleanID(s.Text())
	s.Fail(err)
	return id
}

func readHolder(s *jsonscan.Scanner) string {
	holder, err := cleanHolder(s.Text())
	s.Fail(err)
	return holder
}

// readSlot takes a name, or a number as the name that spells it.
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
	return s.Canonical(MaxAttrsBytes)
}

func readDoc(s *jsonscan.Scanner) string { return s.Canonical(MaxDocBytes) }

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

// readItem takes an id, or "$N" as -N-1.
func readItem(s *jsonscan.Scanner) int64 {
	if ahead := *s; ahead.Peek() == '"' {
		if digits, isRef := strings.CutPrefix(ahead.Text(), "$"); isRef {
			*s = ahead
			n, err := strconv.ParseUint(digits, 10, 16)
			if err != nil {
				s.Fail(fmt.Errorf(`%.20q is not like "$0", the item that op 0 gave`, "$"+digits))
			}
			return -int64(n) - 1
		}
	}
	return s.Int()
}
