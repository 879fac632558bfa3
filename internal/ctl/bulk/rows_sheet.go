package bulk

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world/schema"
)

// totalLabel matches what people write in the first cell of a row of sums.
var totalLabel = regexp.MustCompile(`(?i)^((grand |sub)?totals?|sum):?$`)

// isRowsHeader reports whether a header is that of one of the world's tables.
func (im *Import) isRowsHeader(header []string) bool {
	if !slices.Contains(header, "key") || im.ignores("key") {
		return false
	}
	// A title may be the word "key" too, so look for a second column that is known.
	hasOthers := slices.ContainsFunc(header, func(name string) bool { return name != "" && name != "key" })
	for _, t := range im.tables {
		if slices.ContainsFunc(header, func(name string) bool { return t.field(name) >= 0 }) {
			return true
		}
	}
	return slices.Contains(header, "owner") || (im.options.Table != "" && (hasOthers || len(header) == 1))
}

func (im *Import) ignores(column string) bool {
	return slices.Contains(lowered(im.options.Ignore), column)
}

// tableOf returns the table that a header is of: the one that the options name, or else the only one that has a field
// for each column. That one must also have a column for each field, since a guess could fill the wrong table.
func (im *Import) tableOf(header []string) (*worldTable, error) {
	if im.options.Table != "" {
		return im.tables.find(im.options.Table)
	}
	var matches []string
	var covered []*worldTable // the tables that have a column for each field
	for _, t := range im.tables.sorted() {
		known := append(t.columns(), "version", "")
		isUnknown := func(name string) bool { return !slices.Contains(known, name) && !im.ignores(name) }
		isMissing := func(field schema.Field) bool { return !slices.Contains(header, field.Name) }
		if slices.ContainsFunc(t.Fields, isMissing) {
			continue
		}
		covered = append(covered, t)
		if !slices.ContainsFunc(header, isUnknown) {
			matches = append(matches, t.Name)
		}
	}
	switch {
	case len(matches) == 0 && len(covered) == 1:
		return covered[0], nil // the check of its columns names the one that is unknown
	case len(matches) == 0:
		return nil, errors.New("no table has exactly these columns: say which one the rows are for, with --table")
	case len(matches) == 1:
		return im.tables[matches[0]], nil
	}
	return nil, fmt.Errorf("the tables %s have the same columns: say which one the rows are for, with --table",
		strings.Join(matches, " and "))
}

// readRowsSheet reads a CSV file of the rows of one of the world's tables.
func (im *Import) readRowsSheet(file int32, sheet *table) {
	t, err := im.tableOf(sheet.header)
	if err == nil {
		// A dump of the table's SQL view has versions, which belong to the world that it came from.
		err = sheet.checkColumns(t.columns(), append([]string{"version"}, im.options.Ignore...))
	}
	if err != nil {
		im.fault(sourceLine{file, int32(sheet.line)}, "%v", err)
		return
	}

	r := &rowReader{table: sheet, thousands: im.options.Thousands, zone: im.zone, exact: map[string]bool{}}
	width := 0
	for _, name := range t.columns() {
		width = max(width, sheet.column(name)+1)
	}
	mayBeNote := len(t.Fields) > 0 && sheet.column("key")+1 < width
	sheet.eachRow(func(line int, cells []string, err error) bool {
		at := sourceLine{file, int32(line)}
		r.cells = cells
		r.err = err
		if strings.HasSuffix(strings.ToLower(r.cell("key")), "key") && slices.Equal(lowered(cells), sheet.header) {
			return true // concatenated files repeat their header
		}
		found := r.readTableRow(at, t)
		switch {
		case line < sheet.line:
			// Sorting a sheet may move its header down. A title has one cell, or does not read as a row.
			filled := slices.DeleteFunc(cells, func(cell string) bool { return cell == "" })
			if r.err == nil && len(filled) >= min(2, len(sheet.header)) {
				im.fault(at, "the row is above the header, which is on line %d: move the header to the top", sheet.line)
			}
		case r.err != nil:
			im.fault(at, "%v", r.err)
		case mayBeNote && r.hasOnlyKey():
			// A spreadsheet pads a note to the width of the rows, so empty cells do not show that this is a row.
			im.fault(at, "%.40q has no other cell: take it out if it is a note, or else fill a cell, "+
				"as with 0, false, or %s for an empty text", r.cell("key"), emptyText)
		case len(cells) < width:
			// It may be a note below the rows, or the end of a file that was cut short.
			im.fault(at, "the row ends after %d of its %d cells: take it out, or add a %q for each empty cell", len(cells),
				width, sheet.separator)
		default:
			im.addRow(t, found)
		}
		return true
	})
}

// hasOnlyKey reports whether the current row has no cell but its key.
func (r *rowReader) hasOnlyKey() bool {
	for i, cell := range r.cells {
		if cell != "" && i != r.column("key") {
			return false
		}
	}
	return true
}

// readTableRow returns the current row as a row of t. It is valid only if r.err is still nil.
func (r *rowReader) readTableRow(at sourceLine, t *worldTable) *row {
	r.checkHeadings()
	found := &row{sourceLine: at, hasOwner: r.column("owner") >= 0, hasField: make([]bool, len(t.Fields))}
	if totalLabel.MatchString(r.cell("key")) {
		r.fail("key", fmt.Errorf("%s looks like a row of sums: take it out, or write '%[1]s if it is a key", r.cell("key")))
	}
	found.key = r.text("key")
	r.fail("key", checkKey(found.key))
	found.owner = r.id("owner")
	value := []byte{'{'}
	for i, field := range t.Fields {
		found.hasField[i] = r.column(field.Name) >= 0
		value = append(jsonscan.Name(value, field.Name), r.value(field)...)
	}
	if r.err == nil {
		found.cells, r.err = t.readCells(string(append(value, '}')))
	}
	return found
}

// text returns the free text that is in a cell.
func (r *rowReader) text(column string) string {
	text, err := unprotectText(r.cell(column))
	r.fail(column, err)
	r.checkDigits(column, text)
	return text
}

// value returns the JSON of a field. An empty cell is zero.
func (r *rowReader) value(field schema.Field) string {
	cell := r.cell(field.Name)
	if cell == "" {
		return "null"
	}
	var value string
	var err error
	switch field.Type {
	case schema.Text:
		value = string(jsonscan.AppendText(nil, r.text(field.Name)))
	case schema.Int:
		var n int64
		n, err = parseInteger(cell, r.thousands)
		value = strconv.FormatInt(n, 10)
		r.checkDigits(field.Name, strings.TrimPrefix(value, "-"))
	case schema.Bool:
		var yes bool
		yes, err = parseBool(cell)
		value = strconv.FormatBool(yes)
	case schema.Time:
		var at time.Time
		at, err = parseTime(cell, r.zone)
		value = strconv.Quote(at.UTC().Format(time.RFC3339Nano))
	case schema.JSON:
		s := jsonscan.New(r.text(field.Name))
		value = s.Canonical(schema.MaxValueBytes)
		s.End()
		err = s.Err()
	}
	r.fail(field.Name, err)
	return value
}

// parseBool reads a truth value as spreadsheets, databases and people write it.
func parseBool(cell string) (bool, error) {
	switch strings.ToLower(strings.TrimPrefix(cell, "'")) {
	case "true", "t", "yes", "y", "1":
		return true, nil
	case "false", "f", "no", "n", "0":
		return false, nil
	}
	return false, fmt.Errorf("%.40q is neither true nor false", cell)
}
