// Package jsonscan reads and writes JSON on the commit path, where encoding/json
// is too slow and too forgiving: it would hide repeated names and bad UTF-8.
package jsonscan

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxSkipDepth bounds the stack when Skip passes over a value that nobody checked.
const maxSkipDepth = 1000

// Scanner reads one JSON text. After a failure every read gives zero, so callers
// check Err once. Strings that it returns may alias the text.
type Scanner struct {
	src string
	pos int
	err error
}

// New returns a scanner at the start of src.
func New(src string) Scanner { return Scanner{src: src} }

// Err returns the first failure.
func (s *Scanner) Err() error { return s.err }

// Fail records err, unless a failure came before it.
func (s *Scanner) Fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// Blame says where a failure happened.
func (s *Scanner) Blame(where string) {
	if s.err != nil {
		s.err = fmt.Errorf("%s: %w", where, s.err)
	}
}

// Offset returns how many bytes have been read.
func (s *Scanner) Offset() int { return s.pos }

// Peek returns the first byte of the next token, or 0 at the end or after a failure.
func (s *Scanner) Peek() byte {
	for ; s.err == nil && s.pos < len(s.src); s.pos++ {
		if c := s.src[s.pos]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (s *Scanner) eat(c byte) bool {
	if s.Peek() != c {
		return false
	}
	s.pos++
	return true
}

func (s *Scanner) expected(what string) {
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
		s.expected("nothing more")
	}
}

// Object reads an object. The callback reads each member's value.
func (s *Scanner) Object(member func(name string)) {
	s.list('{', '}', "an object", func() {
		name := s.Text()
		if !s.eat(':') {
			s.expected("':'")
			return
		}
		member(name)
	})
}

// Array reads an array. The callback reads each element.
func (s *Scanner) Array(element func()) { s.list('[', ']', "an array", element) }

func (s *Scanner) list(opener, closer byte, what string, element func()) {
	if !s.eat(opener) {
		s.expected(what)
		return
	}
	if s.eat(closer) {
		return
	}
	for element(); s.eat(','); {
		element()
	}
	if !s.eat(closer) {
		s.expected("',' or '" + string(rune(closer)) + "'")
	}
}

func (s *Scanner) word(w string) bool {
	if s.Peek() != w[0] || !strings.HasPrefix(s.src[s.pos:], w) {
		return false
	}
	s.pos += len(w)
	return true
}

// Null reads a null, if one is next.
func (s *Scanner) Null() bool { return s.word("null") }

// Bool reads true or false.
func (s *Scanner) Bool() bool {
	if s.word("true") {
		return true
	}
	if !s.word("false") {
		s.expected("true or false")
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

func (s *Scanner) accept(a, b byte) bool {
	if s.pos < len(s.src) && (s.src[s.pos] == a || s.src[s.pos] == b) {
		s.pos++
		return true
	}
	return false
}

func (s *Scanner) digits() bool {
	start := s.pos
	for s.pos < len(s.src) && s.src[s.pos]-'0' <= 9 {
		s.pos++
	}
	return s.pos > start
}

func (s *Scanner) number() string {
	s.Peek()
	if s.err != nil {
		return ""
	}
	start := s.pos
	s.accept('-', '-')
	ok := s.accept('0', '0') || s.digits()
	if ok && s.accept('.', '.') {
		ok = s.digits()
	}
	if ok && s.accept('e', 'E') {
		s.accept('+', '-')
		ok = s.digits()
	}
	if !ok {
		s.pos = start
		s.expected("a number")
	}
	return s.src[start:s.pos]
}

// plain tells the bytes that stand for themselves in a string and need no check.
var plain = func() (table [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// quoted returns what stands between a string's quotes, and whether all of it is plain.
func (s *Scanner) quoted() (raw string, allPlain bool) {
	if !s.eat('"') {
		s.expected("a string")
		return "", true
	}
	src := s.src
	start := s.pos
	allPlain = true
	for i := start; i < len(src); i++ {
		switch c := src[i]; {
		case plain[c]:
		case c == '"':
			s.pos = i + 1
			return src[start:i], allPlain
		case c == '\\':
			i++
			fallthrough
		default:
			allPlain = false
		}
	}
	s.pos = len(src)
	s.expected("the string's closing quote")
	return "", true
}

// Text reads a string. It refuses what PostgreSQL cannot store: NUL, a lone surrogate and bad UTF-8.
func (s *Scanner) Text() string {
	raw, allPlain := s.quoted()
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
			s.quoted()
			if !s.eat(':') {
				s.expected("':'")
			}
			s.skip(depth - 1)
		})
	case c == '[':
		s.Array(func() { s.skip(depth - 1) })
	case c == '"':
		s.quoted()
	case c == '-' || c-'0' <= 9:
		s.number()
	case !s.word("true") && !s.word("false") && !s.Null():
		s.expected("a JSON value")
	}
}
