package api

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
	"github.com/worlddb/worldd/world/schema"
	"golang.org/x/text/unicode/norm"
)

// getExport serves GET /v1/export.
func (s *Server) getExport(w http.ResponseWriter, r *http.Request) error {
	scope, err := parseExportScope(r.URL.Query())
	if err != nil {
		return err
	}
	if err := s.catchUp(r); err != nil {
		return err
	}
	sh := shareOf(r)
	if err := sh.acquirePermit(&s.exports, "exports"); err != nil {
		return err
	}
	// An export holds one page of blobs or rows in memory at a time.
	if err := sh.grow(2 * world.PageBytes); err != nil {
		return err
	}
	export, err := s.node.Committed.Freeze()
	if err != nil {
		return err
	}
	defer export.Close()

	_ = http.NewResponseController(w).SetReadDeadline(time.Time{}) // or a long export would break off
	out := newLineStream(w)
	err = writeExport(out, export, scope)
	return s.endLines(out, err)
}

// exportScope says what an export has.
type exportScope struct {
	// prefix begins the id of each account, and the key of each row.
	prefix      string
	hasAccounts bool
	// table is the name of the table whose rows are wanted, allTables, or "" for none.
	table string
}

// allTables is the value of the parameter "table" that asks for every table.
const allTables = "*"

func parseExportScope(query url.Values) (exportScope, error) {
	scope := exportScope{prefix: query.Get("prefix"), table: query.Get("table"), hasAccounts: true}
	var err error
	switch {
	case scope.table != "":
		scope.hasAccounts, err = boolParam(query, "accounts")
	case query.Has("table"):
		err = invalid("table is empty: give a table's name, or * for all")
	case query.Has("accounts"):
		err = invalid("accounts needs table: without table, an export has only the accounts")
	}
	return scope, err
}

// tables returns the definitions of the tables in the scope, by name, and how many rows they have.
func (scope exportScope) tables(w *world.World) (tables []schema.Table, rows int64, err error) {
	if scope.table != "" && scope.table != allTables {
		// This refuses a table that the world does not have.
		if _, err := w.TableStats(scope.table); err != nil {
			return nil, 0, err
		}
	}
	for _, table := range w.Catalog().Tables {
		if table.Retired || (scope.table != allTables && scope.table != table.Name) {
			continue
		}
		stats, err := w.TableStats(table.Name)
		if err != nil {
			return nil, 0, err
		}
		tables = append(tables, table)
		rows += stats.Rows
	}
	slices.SortFunc(tables, func(a, b schema.Table) int { return strings.Compare(a.Name, b.Name) })
	return tables, rows, nil
}

// writeExport writes a line with the seq, a line for each account and row in the scope, and a line to mark the end.
func writeExport(out *stream, export *engine.Frozen, scope exportScope) error {
	tables, rows, err := scope.tables(export.World)
	if err != nil {
		return err
	}
	out.text = jsonscan.IntMember([]byte{'{'}, "seq", export.Seq)
	if scope.hasAccounts {
		out.text = jsonscan.IntMember(out.text, "accounts_in_world", export.World.AccountCount())
	}
	if scope.table != "" {
		out.text = jsonscan.IntMember(out.text, "rows_in_tables", rows)
		if err := writeList(out, "tables", tables); err != nil {
			return err
		}
	}
	if err := out.endLine(); err != nil {
		return err
	}

	if scope.hasAccounts {
		if err := exportAccounts(out, export, norm.NFC.String(scope.prefix)); err != nil {
			return err
		}
	}
	for _, table := range tables {
		if err := exportRows(out, export.World, table.Name, scope.prefix); err != nil {
			return err
		}
	}

	out.text = append(out.text, '{')
	out.text = jsonscan.BoolMember(out.text, "end", true)
	return out.endLine()
}

// exportAccounts writes a line for each account whose id has a prefix.
func exportAccounts(out *stream, export *engine.Frozen, prefix string) error {
	wholeAccount := reply.AccountPage{Spill: out.spill}
	return export.EachAccount(prefix, func(id string, accounts *world.World) (err error) {
		out.text = append(out.text, '{')
		out.text, _, err = reply.AppendAccountPage(out.text, accounts, id, reply.AccountView{}, wholeAccount)
		if err != nil {
			return err
		}
		out.text = appendHoldTerms(out.text, export.World, id)
		return out.endLine()
	})
}

// appendHoldTerms appends the source and the expiry of each of an account's holds, if it has any. Their goods are among
// the account's containers, and only there, so that nobody counts them twice.
func appendHoldTerms(dst []byte, w *world.World, account string) []byte {
	start := len(dst)
	w.EachHold(account, func(hold world.LiveHold) bool {
		if len(dst) == start {
			dst = append(jsonscan.Name(dst, "holds"), '[')
		}
		dst = append(jsonscan.Comma(dst), '{')
		dst = jsonscan.TextMember(dst, "hold", hold.Name)
		dst = jsonscan.TextMember(dst, "from", hold.From)
		dst = jsonscan.TextMember(dst, "expires_at", replay.FormatTime(hold.ExpiresMicros))
		dst = append(dst, '}')
		return true
	})
	if len(dst) == start {
		return dst
	}
	return append(dst, ']')
}

// exportRows writes a line for each of a table's rows whose key has a prefix.
func exportRows(out *stream, w *world.World, table, prefix string) error {
	query := world.RowQuery{Table: table, From: string(jsonscan.AppendText(nil, prefix)), Limit: world.MaxQueryRows}
	for {
		page, err := w.Query(query)
		if err != nil {
			return err
		}
		for _, row := range page.Rows {
			if !strings.HasPrefix(row.Key, prefix) {
				return nil
			}
			row.Rank = 0 // an export has no ranks
			out.text = jsonscan.TextMember(append(out.text, '{'), "table", table)
			out.text = reply.AppendRow(out.text, row)
			if err := out.endLine(); err != nil {
				return err
			}
		}
		if page.Next == "" {
			return nil
		}
		query.After = page.Next
	}
}
