package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/world"
)

// tableList is the reply to GET /v1/tables.
type tableList struct{ Tables []client.Table }

func (a *app) tableCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "table", Short: "List the tables, show a row, and run a query"}
	cmd.AddCommand(
		listCommand(a, "Show each table's size, fields and indexes", "/v1/tables", printTables),
		a.rowCommand(), a.queryCommand())
	return cmd
}

func printTables(t *table, all tableList) {
	t.row("NAME", "ROWS", "FIELDS", "INDEXES")
	for _, definition := range all.Tables {
		var fields, indexes []string
		for _, field := range definition.Fields {
			fields = append(fields, field.Name+" "+field.Type)
		}
		for _, index := range definition.Indexes {
			indexes = append(indexes, describeIndex(index))
		}
		t.row(definition.Name, definition.Rows, strings.Join(fields, ", "), strings.Join(indexes, ", "))
	}
}

func describeIndex(index client.Index) string {
	text := index.Name + " (" + strings.Join(index.Fields, ", ") + ")"
	if index.Unique {
		text += " unique"
	}
	if !index.Ready {
		text += " being filled"
	}
	return text
}

// findTable returns the definition of a table.
func (a *app) findTable(ctx context.Context, name string) (client.Table, error) {
	all, err := decode[tableList](a.call(ctx, "GET", "/v1/tables", nil))
	if err != nil {
		return client.Table{}, err
	}
	i := slices.IndexFunc(all.Tables, func(t client.Table) bool { return t.Name == name })
	if i < 0 {
		return client.Table{}, fmt.Errorf("there is no table %.70q: worldctl table list shows them", name)
	}
	return all.Tables[i], nil
}

func (a *app) rowCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "row TABLE KEY",
		Short: "Show one row",
		Args:  cobra.ExactArgs(2),
		RunE: cli.Action(func(ctx context.Context, out io.Writer, args []string) error {
			definition, err := a.findTable(ctx, args[0])
			if err != nil {
				return err
			}
			// Without escapes, the keys "." and ".." would be resolved as relative paths.
			key := strings.ReplaceAll(url.PathEscape(args[1]), ".", "%2E")
			reply, err := a.call(ctx, "GET", "/v1/tables/"+definition.Name+"/rows/"+key, nil)
			if err != nil {
				return err
			}
			return printReply(a, out, reply, func(t *table, row client.Row) {
				t.row("key", row.Key)
				t.row("version", row.Version)
				t.row("owner", row.Owner)
				for i, text := range fieldTexts(definition, row) {
					t.row(definition.Fields[i].Name, text)
				}
			})
		}),
	}
}

// fieldTexts returns a row's fields as a person reads them, in the order of the table's definition.
func fieldTexts(definition client.Table, row client.Row) []any {
	var values map[string]json.RawMessage
	_ = json.Unmarshal(row.Value, &values) // the reply has been parsed, and a value is an object
	texts := make([]any, len(definition.Fields))
	for i, field := range definition.Fields {
		var text string
		if field.Type == "json" || json.Unmarshal(values[field.Name], &text) != nil {
			text = string(values[field.Name])
		}
		texts[i] = text
	}
	return texts
}

// queryFlags holds the flags of "table query".
type queryFlags struct {
	index, from, to, after, around string
	equal                          []string
	limit                          int
}

func (a *app) queryCommand() *cobra.Command {
	var q queryFlags
	cmd := &cobra.Command{
		Use:     "query TABLE",
		Short:   "Show a page of rows, in the order of their keys or of an index",
		Example: "  worldctl table query scores --index top --equal spring --limit 10",
		Args:    cobra.ExactArgs(1),
		PreRunE: func(*cobra.Command, []string) error {
			if q.limit < 1 || q.limit > world.MaxQueryRows {
				return fmt.Errorf("--limit must be from 1 to %d", world.MaxQueryRows)
			}
			return nil
		},
		RunE: cli.Action(func(ctx context.Context, out io.Writer, args []string) error {
			definition, err := a.findTable(ctx, args[0])
			if err != nil {
				return err
			}
			reply, err := a.call(ctx, "POST", "/v1/query", q.request(definition))
			if err != nil {
				return err
			}
			return printReply(a, out, reply, func(t *table, page client.RowPage) { printRowPage(t, definition, page) })
		}),
	}
	f := cmd.Flags()
	f.StringVar(&q.index, "index", "", "the `index` whose order the rows come in; without it, they come by key")
	f.StringArrayVar(&q.equal, "equal", nil, "the `value` of the index's first field (repeat it for the next fields)")
	f.StringVar(&q.from, "from", "", "the first `value` of the field after those, in the index's order")
	f.StringVar(&q.to, "to", "", "the last `value` of that field")
	f.StringVar(&q.around, "around", "", "put the row with this `key` in the middle of the page")
	f.StringVar(&q.after, "after", "", "go on after the page that gave this `cursor`")
	f.IntVar(&q.limit, "limit", world.DefaultQueryRows, "the most `rows` to show")
	return cmd
}

// request returns the body of POST /v1/query.
func (q *queryFlags) request(definition client.Table) []byte {
	request := struct {
		Table  string `json:"table"`
		Index  string `json:"index,omitempty"`
		Equal  []any  `json:"equal,omitempty"`
		From   any    `json:"from,omitempty"`
		To     any    `json:"to,omitempty"`
		After  string `json:"after,omitempty"`
		Around string `json:"around,omitempty"`
		Limit  int    `json:"limit"`
	}{Table: definition.Name, Index: q.index, After: q.after, Around: q.around, Limit: q.limit}
	for i, text := range q.equal {
		request.Equal = append(request.Equal, q.valueOf(definition, i, text))
	}
	if q.from != "" {
		request.From = q.valueOf(definition, len(q.equal), q.from)
	}
	if q.to != "" {
		request.To = q.valueOf(definition, len(q.equal), q.to)
	}
	body, _ := json.Marshal(request) // strings, numbers and booleans cannot fail
	return body
}

// valueOf returns a flag's text as a value of the index's field at a position. The server takes a string for every type
// but bool, and says what is wrong with any that does not fit.
func (q *queryFlags) valueOf(definition client.Table, position int, text string) any {
	i := slices.IndexFunc(definition.Indexes, func(index client.Index) bool { return index.Name == q.index })
	if i < 0 || position >= len(definition.Indexes[i].Fields) {
		return text
	}
	name := strings.TrimPrefix(definition.Indexes[i].Fields[position], "-")
	isBool := slices.Contains(definition.Fields, client.Field{Name: name, Type: "bool"})
	if value, err := strconv.ParseBool(text); isBool && err == nil {
		return value
	}
	return text
}

func printRowPage(t *table, definition client.Table, page client.RowPage) {
	header := []any{"RANK", "KEY", "OWNER"}
	for _, field := range definition.Fields {
		header = append(header, strings.ToUpper(field.Name))
	}
	t.row(header...)
	for _, row := range page.Rows {
		cells := append([]any{row.Rank, row.Key, row.Owner}, fieldTexts(definition, row)...)
		for i := range cells {
			// An empty cell at the end of a line would break the columns of the lines around it.
			cells[i] = cmp.Or(fmt.Sprint(cells[i]), "-")
		}
		t.row(cells...)
	}
	summary := fmt.Sprintf("%d of %s", len(page.Rows), countOf(page.Count, "row"))
	if page.Next != "" {
		summary += "; the next page is --after " + page.Next
	}
	t.row(summary)
}
