package bulk

import (
	"strings"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world/schema"
)

// appendRowLine appends a row as a line of JSON. It leaves out the version, so that equal rows give equal lines.
func appendRowLine(dst []byte, t *worldTable, r *row) []byte {
	dst = jsonscan.TextMember(append(dst, '{'), "table", t.Name)
	dst = jsonscan.TextMember(dst, "key", r.key)
	if r.owner == "" {
		dst = append(jsonscan.Name(dst, "owner"), "null"...)
	} else {
		dst = jsonscan.TextMember(dst, "owner", r.owner)
	}
	dst = t.AppendJSON(jsonscan.Name(dst, "value"), r.cells, schema.Active)
	return append(dst, "}\n"...)
}

// appendRowCells appends a row as a row of CSV.
func appendRowCells(dst []byte, t *worldTable, r *row) []byte {
	cells := []string{protectText(r.key), protect(r.owner)}
	for i, value := range t.fieldsOf(r.cells) {
		cells = append(cells, cellOf(t.Fields[i].Type, value, r.cells[i] == schema.Cell{}))
	}
	if len(t.Fields) > 0 && strings.Join(cells[1:], "") == "" {
		cells[2] = zeroCells[t.Fields[0].Type] // a key alone would pass for a note
	}
	return appendCells(dst, cells)
}

// zeroCells spells out the zero of each type whose cell is otherwise empty.
var zeroCells = map[schema.Type]string{
	schema.Text: emptyText,
	schema.Time: "'0001-01-01T00:00:00Z",
	schema.JSON: "null",
}

// cellOf returns the cell for a field's JSON. A zero number or bool is spelt out, and any other zero is empty.
func cellOf(fieldType schema.Type, value string, isZero bool) string {
	switch {
	case fieldType == schema.Bool:
		return value
	case fieldType == schema.Int:
		// A spreadsheet reads a short negative number as a number, and not as a formula.
		number := strings.Trim(value, `"`)
		if len(strings.TrimPrefix(number, "-")) > maxPlainDigits {
			return "'" + number
		}
		return number
	case isZero:
		return ""
	case fieldType == schema.JSON:
		return protectText(value)
	}
	s := jsonscan.New(value)
	return protectText(s.Text())
}
