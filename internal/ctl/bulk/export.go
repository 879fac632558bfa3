package bulk

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/world/schema"
)

// progressLines is how many accounts or rows are exported between two reports of progress.
const progressLines = 256

// Exported counts what an export wrote. Rows counts the lines of JSON, or the rows of CSV below the header.
type Exported struct {
	Accounts int64 `json:"accounts"`
	Rows     int64 `json:"rows"`
	// Seq is the seq as of which everything was read.
	Seq uint64 `json:"seq,string"`
}

// exportedAccount is an account with the terms of its holds, whose goods are among its containers.
type exportedAccount struct {
	client.Account
	Holds []holdTerms `json:"holds"`
}

// sourceOf returns the container that a hold's goods would go back to.
func (a *exportedAccount) sourceOf(terms holdTerms) string {
	_, source, _ := strings.Cut(terms.From, "/")
	if _, exists := a.Containers[source]; !exists {
		return ""
	}
	return source
}

// exportLine is any line of the reply to GET /v1/export.
type exportLine struct {
	exportedAccount
	ID    string `json:"account"`
	Total int64  `json:"accounts_in_world,string"`

	Tables    []schema.Table  `json:"tables"`
	TotalRows int64           `json:"rows_in_tables,string"`
	Table     string          `json:"table"`
	Key       string          `json:"key"`
	Owner     string          `json:"owner"`
	Value     json.RawMessage `json:"value"`

	End   bool `json:"end"`
	Error *struct {
		Message string `json:"message"`
	} `json:"error"`
}

// exporter writes one file.
type exporter struct {
	format Format
	out    *bufio.Writer
	tables tableSet
	total  int64 // how many accounts and rows the reply has at most
	done   Exported
}

// Export converts a reply to GET /v1/export to a file of the given format. It holds one account or row in memory at a
// time.
func Export(reply io.Reader, file io.Writer, format Format, progress Progress) (Exported, error) {
	e := exporter{format: format, out: bufio.NewWriter(file)}
	lines := json.NewDecoder(reply)
	for count := int64(0); ; count++ {
		var line exportLine
		err := lines.Decode(&line)
		switch {
		case err != nil:
			return e.done, fmt.Errorf("the server's reply broke off: %w", err)
		case line.Error != nil:
			return e.done, errors.New(line.Error.Message)
		case line.End:
			// The server counts the export against its limit until the reply ends, so wait for that.
			_, _ = io.Copy(io.Discard, reply) // the file is whole either way
			return e.done, e.out.Flush()
		case count == 0:
			err = e.writeHeader(&line)
		case line.Table != "":
			err = e.writeRow(&line)
		default:
			err = e.writeAccount(&line)
		}
		if err != nil {
			return e.done, err
		}
		if count > 0 && count%progressLines == 0 {
			progress("exporting", count, e.total)
		}
	}
}

// writeHeader begins the file, from the reply's first line.
func (e *exporter) writeHeader(line *exportLine) (err error) {
	e.done.Seq = line.Seq
	e.total = line.Total + line.TotalRows
	e.tables, err = indexTables(line.Tables)
	if err != nil {
		return err
	}
	header := slices.Clone(e.format.header)
	if e.format.isOneTable {
		if len(e.tables) != 1 {
			return fmt.Errorf("a spreadsheet holds one table, and the reply has %d", len(e.tables))
		}
		// A field's name begins with a letter, so it is no formula.
		header = appendCells(header, e.tables.sorted()[0].columns())
	}
	_, err = e.out.Write(header)
	return err
}

func (e *exporter) writeAccount(line *exportLine) error {
	if !e.format.HasAccounts() {
		return errors.New("the reply has an account, which was not asked for")
	}
	text := e.format.appendAccount(nil, line.ID, &line.exportedAccount)
	e.done.Accounts++
	e.done.Rows += int64(bytes.Count(text, []byte("\n")))
	_, err := e.out.Write(text)
	return err
}

func (e *exporter) writeRow(line *exportLine) error {
	t := e.tables[line.Table]
	if t == nil || !e.format.HasRows() {
		return fmt.Errorf("the reply has a row of %s, which was not asked for", line.Table)
	}
	cells, err := t.readCells(string(line.Value))
	if err != nil {
		return fmt.Errorf("the row %q of %s: %w", line.Key, t.Name, err)
	}
	e.done.Rows++
	_, err = e.out.Write(e.format.appendRow(nil, t, &row{key: line.Key, owner: line.Owner, cells: cells}))
	return err
}
