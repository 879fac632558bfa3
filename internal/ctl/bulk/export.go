package bulk

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/worlddb/worldd/client"
)

// progressAccounts is how many accounts are exported between two reports of progress.
const progressAccounts = 256

// Exported counts what an export wrote. Every line except the header is a row.
type Exported struct {
	Accounts int64 `json:"accounts"`
	Rows     int64 `json:"rows"`
	// Seq is the seq as of which all the accounts were read.
	Seq uint64 `json:"seq,string"`
}

// exportLine is any line of the reply to GET /v1/export.
type exportLine struct {
	client.Account
	ID    string `json:"account"`
	Total int64  `json:"accounts_in_world,string"`
	End   bool   `json:"end"`
	Error *struct {
		Message string `json:"message"`
	} `json:"error"`
}

// Export converts a reply to GET /v1/export to a file of the given format. It holds one account in memory at a time.
func Export(reply io.Reader, file io.Writer, format Format, progress Progress) (done Exported, err error) {
	out := bufio.NewWriter(file)
	_, _ = out.Write(format.header) // Flush reports a failure
	lines := json.NewDecoder(reply)
	var total int64
	for {
		var line exportLine
		if err := lines.Decode(&line); err != nil {
			return done, fmt.Errorf("the server's reply broke off: %w", err)
		}
		switch {
		case line.Error != nil:
			return done, errors.New(line.Error.Message)
		case line.End:
			return done, out.Flush()
		case line.ID == "": // the reply's first line
			done.Seq = line.Seq
			total = line.Total
			continue
		}

		text := format.appendAccount(nil, line.ID, &line.Account)
		if _, err := out.Write(text); err != nil {
			return done, err
		}
		done.Accounts++
		done.Rows += int64(bytes.Count(text, []byte("\n")))
		if done.Accounts%progressAccounts == 0 {
			progress("exporting", done.Accounts, total)
		}
	}
}
