// Package jsonscan reads and writes JSON on the commit path, where encoding/json is too slow and too forgiving: it
// would hide repeated names and bad UTF-8.
//
// A Scanner reads a text token by token, under the control of its caller. The functions that write append to a byte
// slice, and look at its last byte to see whether a comma is needed. A canonical value can be compared as a string,
// and PostgreSQL's jsonb can store it.
package jsonscan

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxSkipDepth bounds the recursion of Skip, whose input has not been checked yet.
const maxSkipDepth = 1000

// Scanner reads one JSON text. After a failure every read returns a zero value, so callers check Err once, at the
// end. The strings that it returns may alias the text. To look ahead, read from a copy of the Scanner.
type Scanner struct {
	src string
	pos int
	err error
}

// New returns a scanner at the start of src.
func New(src string) Scanner { return Scanner{src: src} }

// Err returns the first failure.
func (s *Scanner) Err() error { return s.err }

// Fail records err, unless the scanner has already failed. A nil err has no effect.
func (s *Scanner) Fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// Blame prefixes the recorded error, if there is one, with where it happened.
func (s *Scanner) Blame(where string) {
	if s.err != nil {
		s.err = fmt.Errorf("%s: %w", where, s.err)
	}
}

// Offset returns how many bytes have been read.
func (s *Scanner) Offset() int { return s.pos }

// Peek skips white space and returns the first byte of the next token. It returns 0 at the end or after a failure.
func (s *Scanner) Peek() byte {
	for ; s.err == nil && s.pos < len(s.src); s.pos++ {
		// The first comparison settles nearly every byte.
		if c := s.src[s.pos]; c > ' ' || !isSpace(c) {
			return c
		}
	}
	return 0
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

// isDigit relies on the subtraction wrapping around for bytes below '0'.
func isDigit(c byte) bool { return c-'0' <= 9 }

// consume reads the next token if it is the byte c, and reports whether it was.
func (s *Scanner) consume(c byte) bool {
	if s.Peek() != c {
		return false
	}
	s.pos++
	return true
}

// failExpected records that the text does not have what was expected at the current position.
func (s *Scanner) failExpected(what string) {
	if s.err != nil {
		return
	}
	found := "the end"
	if s.pos < len(s.src) {
		found = fmt.Sprintf("%.12q", s.src[s.pos:])
	}
	s.err = fmt.Errorf("expected %s at byte %d, found %s", what, s.pos, found)
}

// End fails unless only white space is left.
func (s *Scanner) End() {
	s.Peek()
	if s.pos < len(s.src) {
		s.failExpected("nothing more")
	}
}

// Object reads an object. It calls member with each name, and member must read the value.
func (s *Scanner) Object(member func(name string)) {
	s.list('{', '}', "an object", func() {
		name := s.Text()
		if !s.consume(':') {
			s.failExpected("':'")
			return
		}
		member(name)
	})
}

// Array reads an array. It calls element for each element, which that function must read.
func (s *Scanner) Array(element func()) { s.list('[', ']', "an array", element) }

// list reads the comma-separated elements between two brackets.
func (s *Scanner) list(opener, closer byte, what string, element func()) {
	if !s.consume(opener) {
		s.failExpected(what)
		return
	}
	if s.consume(closer) {
		return
	}
	element()
	for s.consume(',') {
		element()
	}
	if !s.consume(closer) {
		s.failExpected("',' or '" + string(rune(closer)) + "'")
	}
}

// consumeWord reads the next token if it is the literal w, and reports whether it was.
func (s *Scanner) consumeWord(w string) bool {
	if s.Peek() != w[0] || !strings.HasPrefix(s.src[s.pos:], w) {
		return false
	}
	s.pos += len(w)
	return true
}

// Null reads a null if one is next, and reports whether it did.
func (s *Scanner) Null() bool { return s.consumeWord("null") }

// Bool reads true or false.
func (s *Scanner) Bool() bool {
	if s.consumeWord("true") {
		return true
	}
	if !s.consumeWord("false") {
		s.failExpected("true or false")
	}
	return false
}

// Int reads a whole number from 0 to 2^63-1, bare or in a string.
func (s *Scanner) Int() int64 {
	var digits string
	if s.Peek() == '"' {
		digits = s.Text()
	} else {
		digits = s.number()
	}
	n, err := strconv.ParseUint(digits, 10, 63)
	if err != nil {
		s.Fail(fmt.Errorf("%.40q is not a whole number from 0 to 9223372036854775807 in plain digits", digits))
		return 0
	}
	return int64(n)
}

// consumeEither reads the next byte if it is a or b, and reports whether it was. It does not skip white space.
func (s *Scanner) consumeEither(a, b byte) bool {
	if s.pos < len(s.src) && (s.src[s.pos] == a || s.src[s.pos] == b) {
		s.pos++
		return true
	}
	return false
}

// consumeDigits reads a run of digits, and reports whether there was at least one.
func (s *Scanner) consumeDigits() bool {
	start := s.pos
	for s.pos < len(s.src) && isDigit(s.src[s.pos]) {
		s.pos++
	}
	return s.pos > start
}

// number reads a number and returns its text.
func (s *Scanner) number() string {
	s.Peek()
	if s.err != nil {
		return ""
	}
	start := s.pos
	s.consumeEither('-', '-')
	ok := s.consumeEither('0', '0') || s.consumeDigits()
	if ok && s.consumeEither('.', '.') {
		ok = s.consumeDigits()
	}
	if ok && s.consumeEither('e', 'E') {
		s.consumeEither('+', '-')
		ok = s.consumeDigits()
	}
	if !ok {
		s.pos = start
		s.failExpected("a number")
	}
	return s.src[start:s.pos]
}

// isPlain marks the bytes that stand for themselves in a string and need no check.
var isPlain = func() (table [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// rawString reads a string. It returns the text between the quotes, and whether all its bytes are plain.
func (s *Scanner) rawString() (raw string, allPlain bool) {
	if !s.consume('"') {
		s.failExpected("a string")
		return "", true
	}
	src := s.src
	start := s.pos
	allPlain = true
	for i := start; i < len(src); i++ {
		switch c := src[i]; {
		case isPlain[c]:
		case c == '"':
			s.pos = i + 1
			return src[start:i], allPlain
		case c == '\\':
			i++ // the escaped byte may be a quote
			fallthrough
		default:
			allPlain = false
		}
	}
	s.pos = len(src)
	s.failExpected("the string's closing quote")
	return "", true
}

// Text reads a string. It refuses what PostgreSQL cannot store: NUL, a lone surrogate and bad UTF-8.
func (s *Scanner) Text() string {
	raw, allPlain := s.rawString()
	if allPlain {
		return raw
	}
	text, err := unescape(raw)
	if err != nil {
		s.Fail(fmt.Errorf("the string at byte %d %w", s.pos-len(raw)-2, err))
	}
	return text
}

// Skip passes over one value, checking its structure but not its strings, and returns its text.
func (s *Scanner) Skip() string {
	s.Peek()
	start := s.pos
	s.skip(maxSkipDepth)
	return s.src[start:s.pos]
}

func (s *Scanner) skip(depth int) {
	switch c := s.Peek(); {
	case depth == 0:
		s.Fail(errors.New("arrays and objects are nested too deeply"))
	case c == '{':
		s.list('{', '}', "an object", func() {
			s.rawString()
			if !s.consume(':') {
				s.failExpected("':'")
			}
			s.skip(depth - 1)
		})
	case c == '[':
		s.Array(func() { s.skip(depth - 1) })
	case c == '"':
		s.rawString()
	case c == '-' || isDigit(c):
		s.number()
	case !s.consumeWord("true") && !s.consumeWord("false") && !s.Null():
		s.failExpected("a JSON value")
	}
}
