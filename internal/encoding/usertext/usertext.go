// Package usertext turns the bytes of a file that a person saved into UTF-8.
package usertext

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode drops a byte order mark, and converts the UTF-16 that one announces.
// Other bytes come back as they are, for the parser to judge.
func Decode(data []byte) ([]byte, error) {
	if !bytes.HasPrefix(data, []byte{0xFF, 0xFE}) && !bytes.HasPrefix(data, []byte{0xFE, 0xFF}) {
		return bytes.TrimPrefix(data, []byte("\uFEFF")), nil
	}
	text, _, err := transform.Bytes(unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder(), data)
	if bytes.ContainsRune(text, utf8.RuneError) {
		return nil, errors.New("the text is not valid UTF-16")
	}
	return text, err
}
