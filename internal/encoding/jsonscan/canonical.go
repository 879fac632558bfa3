package jsonscan

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// These limit free-form values. The limits on numbers keep them within PostgreSQL's jsonb.
const (
	MaxDepth          = 32
	MaxNumberBytes    = 100
	MaxExponentDigits = 3
)

// ErrTooLarge is wrapped by the error for anything that is over a limit of size or count.
var ErrTooLarge = errors.New("too large")

// Canonical reads any value and returns it without white space, with sorted members and uniform escapes, so that
// equal values are equal strings. Numbers keep their digits. It fails if the result is longer than maxBytes.
func (s *Scanner) Canonical(maxBytes int) string {
	return string(s.appendCanonical(nil, MaxDepth, maxBytes))
}

// appendCanonical reads a value and appends its canonical form. It fails as soon as dst is longer than limit, before
// a large value can take much memory.
func (s *Scanner) appendCanonical(dst []byte, depth, limit int) []byte {
	switch c := s.Peek(); {
	case depth == 0 && (c == '{' || c == '['):
		s.Fail(fmt.Errorf("arrays and objects are nested more than %d deep", MaxDepth))
	case c == '{':
		dst = s.appendCanonicalObject(dst, depth, limit)
	case c == '[':
		dst = append(dst, '[')
		s.Array(func() { dst = s.appendCanonical(Comma(dst), depth-1, limit) })
		dst = append(dst, ']')
	case c == '"':
		dst = AppendText(dst, s.Text())
	case c == '-' || isDigit(c):
		number := s.number()
		if !fitsJSONB(number) {
			s.Fail(fmt.Errorf("the number %.20s has more than %d characters or %d digits of exponent",
				number, MaxNumberBytes, MaxExponentDigits))
		}
		dst = append(dst, number...)
	default:
		dst = append(dst, s.Skip()...)
	}
	if len(dst) > limit && s.err == nil {
		s.err = fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, limit)
	}
	return dst
}

// fitsJSONB reports whether the text of a number is within MaxNumberBytes and MaxExponentDigits.
func fitsJSONB(number string) bool {
	if len(number) > MaxNumberBytes {
		return false
	}
	e := strings.IndexAny(number, "eE")
	return e < 0 || len(strings.TrimLeft(number[e+1:], "+-")) <= MaxExponentDigits
}

// appendCanonicalObject appends the members in the order of the input, and then rewrites them in sorted order.
func (s *Scanner) appendCanonicalObject(dst []byte, depth, limit int) []byte {
	type member struct {
		name       string
		start, end int // offsets from base
	}
	var members []member
	base := len(dst) + 1
	dst = append(dst, '{')
	s.Object(func(name string) {
		dst = Comma(dst)
		start := len(dst)
		dst = append(AppendText(dst, name), ':')
		dst = s.appendCanonical(dst, depth-1, limit)
		members = append(members, member{name, start - base, len(dst) - base})
	})

	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })
	unsorted := string(dst[base:])
	dst = dst[:base]
	for i, m := range members {
		if i > 0 && m.name == members[i-1].name {
			s.Fail(Repeated(m.name))
		}
		dst = append(Comma(dst), unsorted[m.start:m.end]...)
	}
	return append(dst, '}')
}

// Repeated returns the error for a member that an object has twice.
func Repeated(name string) error { return fmt.Errorf("the field %.60q is given twice", name) }

// Unknown returns the error for a member that an object may not have.
func Unknown(name string) error { return fmt.Errorf("unknown field %.60q", name) }

// MergePatch applies a JSON merge patch (RFC 7396). Both values and the result are canonical.
func MergePatch(target, patch string) string {
	if !strings.HasPrefix(patch, "{") {
		return patch
	}
	members := map[string]string{}
	if s := New(target); s.Peek() == '{' {
		s.Object(func(name string) { members[name] = s.Skip() })
	}
	s := New(patch)
	s.Object(func(name string) {
		if s.Null() {
			delete(members, name)
		} else {
			members[name] = MergePatch(members[name], s.Skip())
		}
	})
	out := []byte{'{'}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		out = append(Key(out, name), members[name]...)
	}
	return string(append(out, '}'))
}
