// Package usertext turns the bytes of a file that a person saved into UTF-8.
package usertext

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode drops a byte order mark, and converts the text to UTF-8 if the mark announces UTF-16. Any other bytes are
// returned unchanged, for the caller's parser to validate.
func Decode(data []byte) ([]byte, error) {
	isUTF16 := bytes.HasPrefix(data, []byte{0xFF, 0xFE}) || bytes.HasPrefix(data, []byte{0xFE, 0xFF})
	if !isUTF16 {
		return bytes.TrimPrefix(data, []byte("\uFEFF")), nil
	}
	decoder := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder()
	text, _, err := transform.Bytes(decoder, data)
	if bytes.ContainsRune(text, utf8.RuneError) {
		return nil, errors.New("the text is not valid UTF-16")
	}
	return text, err
}
