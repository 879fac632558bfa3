package bulk

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world"
)

// rowReader reads the rows of a CSV file. Only balances and items have assets.
type rowReader struct {
	*table
	assets                    assets
	assetColumn, amountColumn string
	thousands                 string
	zone                      *time.Location  // of the times that name none
	exact                     map[string]bool // what keepsDigits has found, by column

	// These belong to the current row.
	cells []string
	err   error // the row's first fault
}

func (im *Import) readTable(file int32, text string) error {
	t, err := im.findTable(text)
	if err != nil {
		return err
	}
	if t.hasRows {
		im.readRowsSheet(file, t)
		return nil
	}
	if err := t.checkHeader(im.options.Ignore); err != nil {
		im.fault(sourceLine{file, int32(t.line)}, "%v", err)
		return nil
	}

	r := &rowReader{
		table:        t,
		assets:       im.currencies,
		assetColumn:  "currency",
		amountColumn: "amount",
		thousands:    im.options.Thousands,
		exact:        map[string]bool{},
	}
	if t.part == partItem {
		r.assets = im.kinds
		r.assetColumn = "kind"
		r.amountColumn = "quantity"
	}

	t.eachRow(func(line int, cells []string, err error) bool {
		at := sourceLine{file, int32(line)}
		r.cells = cells
		r.err = err
		switch {
		case line < t.line:
			// Sorting a sheet may move its header down. The rows above it must not be lost silently.
			if _, isAsset := r.assets.byName[r.cell(r.assetColumn)]; isAsset && r.cell("account") != "" {
				im.fault(at, "the row is above the header, which is on line %d: move the header to the top", t.line)
			}
		case strings.EqualFold(r.cell(r.assetColumn), r.assetColumn) && slices.Equal(lowered(cells), t.header):
			// Concatenated files repeat their header.
		default:
			if id, e := r.readRow(at); r.err != nil {
				im.fault(at, "%v", r.err)
			} else if e.part != partItem || im.isFirstListing(at, id, r.cell("id")) {
				im.add(id, e)
			}
		}
		return true
	})
	return nil
}

// isFirstListing reports whether an item's id is new in the files. An item that is listed twice, as in two exports
// that overlap, is a fault.
func (im *Import) isFirstListing(at sourceLine, account, item string) bool {
	if item == "" {
		return true
	}
	first, again := im.items[[2]string{account, item}]
	if again {
		im.fault(at, "the item %.40s of %s is also at %s: take one row out, or clear the id if it is another item", item,
			account, im.where(first))
	} else {
		im.items[[2]string{account, item}] = at
	}
	return !again
}

// checkHeadings fails the row if it has a cell in a column without a name.
func (r *rowReader) checkHeadings() {
	for i, cell := range r.cells {
		if cell != "" && (i >= len(r.header) || r.header[i] == "") {
			r.fail(fmt.Sprint("column ", i+1), fmt.Errorf("%.40q has no heading: "+
				"name the column, or put quotes round a cell that has a %q", cell, r.separator))
		}
	}
}

// readRow returns the current row's account and entry. They are valid only if r.err is still nil.
func (r *rowReader) readRow(at sourceLine) (string, entry) {
	r.checkHeadings()
	id := r.id("account")
	e := entry{sourceLine: at, part: r.part, fromTable: true, amount: 1}
	if id == "" {
		r.fail("account", errors.New("it is empty"))
	}
	name, err := r.assets.find(r.id(r.assetColumn))
	e.name = name
	e.container, e.hold = r.place()
	if r.err == nil {
		r.err = err
	}
	if r.part == partBalance || r.cell(r.amountColumn) != "" {
		e.amount = r.amount()
	}
	if r.part == partItem {
		e.slot = r.id("slot")
		e.text = r.attrs()
	}
	return id, e
}

func (r *rowReader) fail(column string, err error) {
	if r.err == nil && err != nil {
		r.err = fmt.Errorf("%s: %w", column, err)
	}
}

func cellAt(cells []string, i int) string {
	if i < 0 || i >= len(cells) {
		return ""
	}
	return cells[i]
}

func (r *rowReader) cell(column string) string { return cellAt(r.cells, r.column(column)) }

func (r *rowReader) id(column string) string {
	text, err := unprotect(r.cell(column))
	if text != "" {
		text, err = world.CleanID(text)
	}
	r.fail(column, err)
	r.checkDigits(column, text)
	return text
}

func (r *rowReader) amount() int64 {
	n, err := parseAmount(r.cell(r.amountColumn), r.thousands)
	r.fail(r.amountColumn, err)
	r.checkDigits(r.amountColumn, strconv.FormatInt(n, 10))
	return n
}

// checkDigits fails the row if a spreadsheet may have replaced the last digits of a number by zeros.
func (r *rowReader) checkDigits(column, text string) {
	if looksCut(text) && !strings.HasPrefix(r.cell(column), "'") && !r.keepsDigits(column) {
		r.fail(column, fmt.Errorf("%.40s may have lost digits, since a spreadsheet keeps %d: "+
			"fill the column again, formatted as text, or write '%.40[1]s if it is right", text, keptDigits))
	}
}

// keepsDigits reports whether a column has a number that no spreadsheet could have kept.
// Without that test, a database's dump would be refused for each long id that happens to end in zeros.
func (r *rowReader) keepsDigits(column string) bool {
	exact, known := r.exact[column]
	if !known {
		r.eachRow(func(_ int, cells []string, _ error) bool {
			cell := strings.TrimPrefix(cellAt(cells, r.column(column)), "-")
			exact = len(cell) > keptDigits && allDigits(cell) && !looksCut(cell)
			return !exact
		})
		r.exact[column] = exact
	}
	return exact
}

func (r *rowReader) attrs() string {
	if r.cell("attrs") == "" {
		return ""
	}
	s := jsonscan.New(r.cell("attrs"))
	attrs := readAttrs(&s)
	s.End()
	r.fail("attrs", s.Err())
	return attrs
}
