package jsonscan

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var errEscape = errors.New("has a bad escape")

// unescape decodes the text between a string's quotes. Its errors continue a sentence about the string.
func unescape(raw string) (string, error) {
	if !utf8.ValidString(raw) {
		return "", errors.New("is not UTF-8")
	}
	out := make([]byte, 0, len(raw))
	for len(raw) > 0 {
		c := raw[0]
		size := 1
		switch {
		case c < ' ':
			return "", errors.New("has an unescaped control character")
		case c != '\\':
			out = append(out, c)
		case raw[1] == 'u':
			r, n, err := unescapeRune(raw)
			if err != nil {
				return "", err
			}
			out = utf8.AppendRune(out, r)
			size = n
		default:
			i := strings.IndexByte(`"\/bfnrt`, raw[1])
			if i < 0 {
				return "", errEscape
			}
			out = append(out, "\"\\/\b\f\n\r\t"[i])
			size = 2
		}
		raw = raw[size:]
	}
	return string(out), nil
}

// unicodeEscapeBytes is the length of an escape such as \u00e9.
const unicodeEscapeBytes = 6

// unescapeRune decodes the \u escape, or the surrogate pair of them, at the start of raw. It also returns how many
// bytes that took.
func unescapeRune(raw string) (r rune, size int, err error) {
	r = codeUnit(raw)
	switch {
	case r < 0:
		return 0, 0, errEscape
	case r == 0:
		return 0, 0, errors.New("has a NUL character")
	case !utf16.IsSurrogate(r):
		return r, unicodeEscapeBytes, nil
	}
	r = utf16.DecodeRune(r, codeUnit(raw[unicodeEscapeBytes:]))
	if r == utf8.RuneError {
		return 0, 0, errors.New("has half of a surrogate pair")
	}
	return r, 2 * unicodeEscapeBytes, nil
}

// codeUnit returns the UTF-16 code unit of the \u escape at the start of raw, or -1 if there is none.
func codeUnit(raw string) rune {
	if len(raw) < unicodeEscapeBytes || raw[:2] != `\u` {
		return -1
	}
	n, err := strconv.ParseUint(raw[2:unicodeEscapeBytes], 16, 16)
	if err != nil {
		return -1
	}
	return rune(n)
}

// AppendText appends s as a JSON string. Bad UTF-8 passes through, for the reader to refuse.
func AppendText(dst []byte, s string) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	start := 0
	for i := range len(s) {
		c := s[i]
		if isPlain[c] || c >= utf8.RuneSelf {
			continue
		}
		dst = append(dst, s[start:i]...)
		start = i + 1
		if j := strings.IndexByte("\"\\\n\r\t", c); j >= 0 {
			dst = append(dst, '\\', `"\nrt`[j])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	dst = append(dst, s[start:]...)
	return append(dst, '"')
}

// Comma appends the comma that the next member or element needs, if it is not the first.
func Comma(dst []byte) []byte {
	if last := dst[len(dst)-1]; last != '{' && last != '[' {
		return append(dst, ',')
	}
	return dst
}

// Name begins a member of the object that is open at the end of dst. The name must not need escapes.
func Name(dst []byte, name string) []byte {
	dst = append(Comma(dst), '"')
	dst = append(dst, name...)
	return append(dst, '"', ':')
}

// Key is like Name, but escapes the name, which a user may have chosen.
func Key(dst []byte, name string) []byte { return append(AppendText(Comma(dst), name), ':') }

// TextMember appends a member whose value is a string.
func TextMember(dst []byte, name, value string) []byte { return AppendText(Name(dst, name), value) }

// BoolMember appends a member whose value is true or false.
func BoolMember(dst []byte, name string, value bool) []byte {
	return strconv.AppendBool(Name(dst, name), value)
}

// IntMember appends a member whose value is a 64-bit number, in the format of AppendInt.
func IntMember[T int64 | uint64](dst []byte, name string, value T) []byte {
	return AppendInt(Name(dst, name), value)
}

// AppendInt appends a number below 2^63 as a decimal string, which JavaScript reads exactly.
func AppendInt[T int64 | uint64](dst []byte, value T) []byte {
	dst = append(dst, '"')
	dst = strconv.AppendInt(dst, int64(value), 10)
	return append(dst, '"')
}
