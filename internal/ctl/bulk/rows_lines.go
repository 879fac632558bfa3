package bulk

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
)

// isRowLine reports whether a line of JSON is a table's row, and not an account.
func isRowLine(object string) bool {
	var isRow, isAccount bool
	s := jsonscan.New(object)
	s.Object(func(name string) {
		isRow = isRow || name == "table" || name == "key"
		isAccount = isAccount || name == "account"
		s.Skip()
	})
	return isRow && !isAccount
}

// readRowLine reads one row. It has the shape that GET /v1/tables/{table}/rows/{key} returns, and may name its table.
func (im *Import) readRowLine(at sourceLine, object string) {
	r := lineReader{Scanner: jsonscan.New(object)}
	found := &row{sourceLine: at}
	var table, value string
	r.members(func(field string) {
		switch field {
		case "table":
			table = r.Text()
		case "key":
			found.key = r.rowKey()
		case "owner":
			found.hasOwner = true
			found.owner = r.optionalID()
		case "value":
			value = r.Skip() // the table may come later in the line
		case "seq", "version", "rank":
			r.Skip()
		default:
			r.Fail(errors.New(`a line has "table", "key" and "owner", and the row's fields go inside "value"`))
		}
	})

	switch chosen := im.options.Table; {
	case found.key == "":
		r.Fail(errors.New(`the field "key" is missing`))
	case value == "":
		r.Fail(errors.New(`the field "value" is missing`))
	case table == "" && chosen == "":
		r.Fail(errors.New(`the field "table" is missing: add it, or give --table`))
	case table != "" && chosen != "" && table != chosen:
		r.Fail(fmt.Errorf("the row is of the table %.70q, but --table says %s", table, chosen))
	}
	t, err := im.tables.find(cmp.Or(table, im.options.Table))
	r.Fail(err)
	if r.Err() != nil {
		im.fault(at, "%v", r.Err())
		return
	}

	if err := t.readValue(found, value); err != nil {
		im.fault(at, "value: %v", err)
		return
	}
	im.addRow(t, found)
}

// rowKey reads a row's key.
func (r *lineReader) rowKey() string {
	key := r.textOrDigits()
	r.Fail(checkKey(key))
	return key
}

// optionalID reads an id, or returns "" for a null or an empty string.
func (r *lineReader) optionalID() string {
	ahead := r.Scanner
	if next := ahead.Skip(); next == `""` || next == "null" {
		r.Skip()
		return ""
	}
	return r.id()
}

// readValue gives a row the fields that a JSON object has.
func (t *worldTable) readValue(r *row, object string) (err error) {
	r.cells, err = t.readCells(object)
	if err != nil {
		return err
	}
	r.hasField = make([]bool, len(t.Fields))
	s := jsonscan.New(object)
	s.Object(func(name string) {
		if r.hasField[t.field(name)] {
			s.Fail(jsonscan.Repeated(name))
		}
		r.hasField[t.field(name)] = true
		s.Skip()
	})
	return s.Err()
}
