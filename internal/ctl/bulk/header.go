package bulk

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// maxTitleRows is how many rows may stand above a table's header.
const maxTitleRows = 50

// These are the columns of the two tables, as Export writes them.
var (
	balanceColumns = []string{"account", "container", "currency", "amount"}
	itemColumns    = []string{"account", "container", "kind", "quantity", "slot", "attrs", "id"}
)

// table is a CSV text whose header has been found.
type table struct {
	text      string
	separator rune
	line      int      // of the header
	header    []string // in lower case
	part      part     // partBalance or partItem, unless hasRows is set
	hasRows   bool     // whether it has the rows of one of the world's tables
}

// findTable looks for the header with each separator that spreadsheets use. A "sep=" line counts as a title row.
func (im *Import) findTable(text string) (*table, error) {
	for _, separator := range ",;\t|" {
		t := &table{text: text, separator: separator}
		rows := 0
		t.eachRow(func(line int, cells []string, _ error) bool {
			t.line = line
			t.header = lowered(cells)
			if im.isRowsHeader(t.header) {
				t.hasRows = true
			} else if t.column("account") >= 0 && t.column("kind") >= 0 {
				t.part = partItem
			} else if t.column("account") >= 0 && t.column("currency") >= 0 {
				t.part = partBalance
			}
			rows++
			return t.part == 0 && !t.hasRows && rows <= maxTitleRows
		})
		if t.part != 0 || t.hasRows {
			return t, nil
		}
	}
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return nil, fmt.Errorf("it begins %.60q, and has no header: "+
		"balances need the columns account, currency and amount, items need account and kind, "+
		"a table's rows need key and its fields, and accounts are JSON Lines",
		strings.TrimSpace(first))
}

func lowered(cells []string) []string {
	names := make([]string, len(cells))
	for i, cell := range cells {
		names[i] = strings.ToLower(strings.Trim(cell, "\uFEFF ")) // concatenated files keep their byte order marks
	}
	return names
}

// column returns the index of a column, or -1.
func (t *table) column(name string) int { return slices.Index(t.header, name) }

var errStrayQuote = errors.New(`a quote is out of place: ` +
	`a cell that has one is put in quotes, with its own doubled, as in "{""level"": 3}"`)

// eachRow calls visit with each row that is not empty, with its cells trimmed, until visit returns false. For a row
// that cannot be parsed, visit gets an error and no cells.
func (t *table) eachRow(visit func(line int, cells []string, err error) bool) {
	r := csv.NewReader(strings.NewReader(t.text))
	r.Comma = t.separator
	r.FieldsPerRecord = -1
	r.ReuseRecord = true
	r.TrimLeadingSpace = t.separator != '\t'
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return
		}
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			if !visit(bad.StartLine, nil, errStrayQuote) {
				return
			}
			continue
		}
		filled := false
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
			filled = filled || cells[i] != ""
		}
		if line, _ := r.FieldPos(0); filled && !visit(line, cells, nil) {
			return
		}
	}
}

// checkHeader refuses an unknown column, since a misspelt "quantity" would make every row's quantity 1.
func (t *table) checkHeader(ignore []string) error {
	known := itemColumns
	if t.part == partBalance {
		known = balanceColumns
		if t.column("amount") < 0 {
			return errors.New(`the column "amount" is missing`)
		}
	}
	return t.checkColumns(known, ignore)
}

// checkColumns refuses a column that is given twice, or is neither known nor ignored.
func (t *table) checkColumns(known, ignore []string) error {
	for i, name := range t.header {
		switch {
		case name == "":
		case !slices.Contains(known, name):
			if slices.Contains(lowered(ignore), name) {
				continue
			}
			return fmt.Errorf("the column %.40q is none of %s: rename it, or give --ignore %.40[1]q", name,
				strings.Join(known, ", "))
		case t.column(name) != i:
			return fmt.Errorf("the column %q is given twice", name)
		}
	}
	return nil
}
