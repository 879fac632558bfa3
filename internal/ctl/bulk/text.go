package bulk

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/encoding/usertext"
)

// These are the first bytes of a ZIP file, such as .xlsx, and of an OLE file, such as .xls.
const (
	zipMagic = "PK\x03\x04"
	oleMagic = "\xD0\xCF\x11\xE0"
)

// decode returns a file's content as UTF-8 text. It does not guess at a code page, since a wrong guess would pay an
// account with another id.
func decode(data []byte) (string, error) {
	if bytes.HasPrefix(data, []byte(zipMagic)) || bytes.HasPrefix(data, []byte(oleMagic)) {
		return "", errors.New(`it is a workbook or an archive: save the sheet as "CSV UTF-8"`)
	}
	data, err := usertext.Decode(data)
	if err != nil {
		return "", err
	}
	text := codec.View(data)
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n") // as Excel for the Mac once saved
	}

	line := 0
	for s := range strings.Lines(text) {
		line++
		if !utf8.ValidString(s) || strings.Contains(s, "\x00") {
			return "", fmt.Errorf(`line %d is not UTF-8 text (%.40q): `+
				`save the file as "CSV UTF-8", or convert it, as with iconv -f windows-1252 -t utf-8`, line, strings.TrimSpace(s))
		}
	}
	if strings.TrimSpace(text) == "" {
		return "", errors.New("it is empty")
	}
	return text, nil
}
