package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

func printJSON(out io.Writer, v any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// print prints v as JSON if --json is set. Otherwise it prints the table that fill makes.
func (a *app) print(out io.Writer, v any, fill func(*table)) error {
	if a.json {
		return printJSON(out, v)
	}
	t := newTable(out)
	fill(t)
	return t.Flush()
}

// printReply prints a server's reply unchanged if --json is set. Otherwise it decodes the reply, and prints the table
// that fill makes of it.
func printReply[T any](a *app, out io.Writer, reply []byte, fill func(*table, T)) error {
	if a.json {
		_, err := out.Write(reply)
		return err
	}
	v, err := decode[T](reply, nil)
	if err != nil {
		return err
	}
	return a.print(out, v, func(t *table) { fill(t, v) })
}

// table prints rows in aligned columns.
type table struct{ *tabwriter.Writer }

func newTable(out io.Writer) *table { return &table{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)} }

func (t *table) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = printable(fmt.Sprint(cell))
	}
	_, _ = fmt.Fprintln(t, strings.TrimRight(strings.Join(texts, "\t"), "\t")) // Flush reports a failure
}

// printable escapes the characters that a terminal would obey rather than show, since users wrote the text.
func printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// formatAmounts formats amounts by currency as in "60 gold, 5 silver".
func formatAmounts[V any](byCurrency map[string]V) string {
	var parts []string
	for _, currency := range sortedKeys(byCurrency) {
		parts = append(parts, fmt.Sprint(byCurrency[currency], " ", currency))
	}
	return strings.Join(parts, ", ")
}

// countOf formats a count with its noun, as in "1 row" or "2 rows".
func countOf(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// joinLabelled joins pairs of a label and a value. It leaves out a pair whose value is "" or int64(0).
func joinLabelled(pairs ...any) string {
	var b strings.Builder
	for i := 0; i < len(pairs); i += 2 {
		if value := pairs[i+1]; value != "" && value != int64(0) {
			fmt.Fprintf(&b, "%v%v", pairs[i], value)
		}
	}
	return b.String()
}
