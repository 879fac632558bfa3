package bulk

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
)

// Format is a kind of file that Export writes.
type Format struct {
	header        []byte
	appendAccount func(dst []byte, id string, a *exportedAccount) []byte
	appendRow     func(dst []byte, t *worldTable, r *row) []byte
	// isOneTable is set if the file is a spreadsheet of one of the world's tables, whose fields are its header.
	isOneTable bool
}

// HasAccounts reports whether the file is made from accounts.
func (f Format) HasAccounts() bool { return f.appendAccount != nil }

// HasRows reports whether the file has rows of the world's tables.
func (f Format) HasRows() bool { return f.appendRow != nil }

// IsCSV reports whether the file is CSV, and not JSON Lines.
func (f Format) IsCSV() bool { return f.header != nil }

// byteOrderMark begins each CSV file. Without it, Excel reads UTF-8 as a code page.
const byteOrderMark = "\uFEFF"

// Formats are the kinds of file, by name.
var Formats = map[string]Format{
	"accounts": {appendAccount: appendLine},
	"balances": tableFormat(balanceColumns, appendBalanceRows),
	"items":    tableFormat(itemColumns, appendItemRows),
	"rows":     {appendRow: appendRowLine},
	"table":    {header: []byte(byteOrderMark), appendRow: appendRowCells, isOneTable: true},
	"all":      {appendAccount: appendLine, appendRow: appendRowLine},
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// appendRowsFunc appends a table's rows for one container of an account.
type appendRowsFunc func(dst []byte, id, container string, c client.Container) []byte

func tableFormat(columns []string, appendRows appendRowsFunc) Format {
	return Format{
		header: appendRow([]byte(byteOrderMark), columns...),
		appendAccount: func(dst []byte, id string, a *exportedAccount) []byte {
			dst = appendRows(dst, id, "", a.Container)
			places := map[string]string{}
			for _, terms := range a.Holds {
				places[holdPrefix+terms.Hold] = heldPlace(a.sourceOf(terms), terms.Hold)
			}
			for _, name := range sortedKeys(a.Containers) {
				dst = appendRows(dst, id, cmp.Or(places[name], name), a.Containers[name])
			}
			return dst
		},
	}
}

func appendBalanceRows(dst []byte, id, container string, c client.Container) []byte {
	for _, currency := range sortedKeys(c.Balances) {
		dst = appendRow(dst, id, container, currency, strconv.FormatInt(c.Balances[currency], 10))
	}
	return dst
}

func appendItemRows(dst []byte, id, container string, c client.Container) []byte {
	for _, item := range c.Items {
		quantity := strconv.FormatInt(item.Quantity, 10)
		itemID := strconv.FormatInt(int64(item.ID), 10)
		dst = appendRow(dst, id, container, item.Kind, quantity, item.Slot, attrsOf(item), itemID)
	}
	return dst
}

func attrsOf(item client.Item) string {
	if string(item.Attrs) == "{}" {
		return ""
	}
	return string(item.Attrs)
}

// appendRow appends a row of CSV, in which each text stays text.
func appendRow(dst []byte, texts ...string) []byte {
	cells := make([]string, len(texts))
	for i, text := range texts {
		cells[i] = protect(text)
	}
	return appendCells(dst, cells)
}

// appendCells appends a row of CSV. It quotes more than encoding/csv would, because a spreadsheet that also splits at
// semicolons must not find a formula after one.
func appendCells(dst []byte, cells []string) []byte {
	for i, cell := range cells {
		if i > 0 {
			dst = append(dst, ',')
		}
		if strings.ContainsAny(cell, ",;\" |\t\n") {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		dst = append(dst, cell...)
	}
	return append(dst, '\n')
}

// appendLine appends an account as a line of JSON. It leaves out what is empty and what belongs only to this world,
// such as ids, versions and import records, so that equal accounts give equal lines.
func appendLine(dst []byte, id string, a *exportedAccount) []byte {
	dst = jsonscan.TextMember(append(dst, '{'), "account", id)
	if a.Name != "" {
		dst = jsonscan.TextMember(dst, "name", a.Name)
	}
	if a.System {
		dst = jsonscan.BoolMember(dst, "system", true)
	}
	if a.Frozen {
		dst = jsonscan.BoolMember(dst, "frozen", true)
	}

	dst = appendContainer(dst, a.Container)
	dst = appendObject(dst, "containers", a.Containers, func(dst []byte, c client.Container) []byte {
		dst = append(dst, '{')
		dst = appendContainer(dst, c)
		return append(dst, '}')
	})
	dst = appendHolds(dst, id, a)

	maps.DeleteFunc(a.Docs, func(name string, _ client.Doc) bool { return strings.HasPrefix(name, recordPrefix) })
	dst = appendObject(dst, "docs", a.Docs, func(dst []byte, doc client.Doc) []byte {
		dst = append(dst, `{"value":`...)
		dst = append(dst, doc.Value...)
		return append(dst, '}')
	})
	return append(dst, "}\n"...)
}

// appendHolds appends the member "holds", unless the account has none.
func appendHolds(dst []byte, id string, a *exportedAccount) []byte {
	if len(a.Holds) == 0 {
		return dst
	}
	dst = append(jsonscan.Name(dst, "holds"), '[')
	for _, terms := range a.Holds {
		dst = append(jsonscan.Comma(dst), '{')
		dst = jsonscan.TextMember(dst, "hold", terms.Hold)
		dst = jsonscan.TextMember(dst, "from", holder(id, a.sourceOf(terms)))
		dst = jsonscan.TextMember(dst, "expires_at", terms.ExpiresAt.UTC().Format(time.RFC3339Nano))
		dst = append(dst, '}')
	}
	return append(dst, ']')
}

// appendObject appends a member whose value is an object with sorted names, unless that object would be empty.
func appendObject[V any](dst []byte, field string, members map[string]V, appendValue func([]byte, V) []byte) []byte {
	if len(members) == 0 {
		return dst
	}
	dst = append(jsonscan.Name(dst, field), '{')
	for _, name := range sortedKeys(members) {
		dst = appendValue(jsonscan.Key(dst, name), members[name])
	}
	return append(dst, '}')
}

// appendContainer appends a container's members to the object that is open in dst.
func appendContainer(dst []byte, c client.Container) []byte {
	if c.Capacity != nil {
		dst = jsonscan.IntMember(dst, "capacity", *c.Capacity)
	}
	dst = appendObject(dst, "balances", c.Balances, jsonscan.AppendInt[int64])
	if len(c.Items) == 0 {
		return dst
	}
	dst = append(jsonscan.Name(dst, "items"), '[')
	for _, item := range c.Items {
		dst = append(jsonscan.Comma(dst), '{')
		dst = jsonscan.TextMember(dst, "kind", item.Kind)
		dst = jsonscan.IntMember(dst, "quantity", item.Quantity)
		if item.Slot != "" {
			dst = jsonscan.TextMember(dst, "slot", item.Slot)
		}
		if attrs := attrsOf(item); attrs != "" {
			dst = append(jsonscan.Name(dst, "attrs"), attrs...)
		}
		dst = append(dst, '}')
	}
	return append(dst, ']')
}
