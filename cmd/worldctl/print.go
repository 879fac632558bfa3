package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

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

// printable escapes what a terminal would obey rather than show, since users wrote this text.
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

func amounts[V any](byCurrency map[string]V) string {
	var parts []string
	for _, currency := range sortedKeys(byCurrency) {
		parts = append(parts, fmt.Sprint(byCurrency[currency], " ", currency))
	}
	return strings.Join(parts, ", ")
}

// progress shows the stages of long work on a terminal, and nothing elsewhere.
type progress struct {
	terminal bool
	stage    string
	bar      *progressbar.ProgressBar
	drawn    time.Time
}

const redrawInterval = 50 * time.Millisecond

func newProgress() *progress { return &progress{terminal: term.IsTerminal(int(os.Stderr.Fd()))} }

// update moves the bar. A stage with no total gets a spinner.
func (p *progress) update(stage string, done, total int64) {
	if !p.terminal {
		return
	}
	if stage != p.stage {
		p.finish()
		if total == 0 {
			total = -1
		}
		p.stage = stage
		p.bar = progressbar.NewOptions64(total, progressbar.OptionSetDescription(stage), progressbar.OptionSetWriter(os.Stderr),
			progressbar.OptionClearOnFinish(), progressbar.OptionSetRenderBlankState(true), progressbar.OptionSpinnerType(14))
	}
	if time.Since(p.drawn) >= redrawInterval {
		p.drawn = time.Now()
		_ = p.bar.Set64(done)
	}
}

func (p *progress) finish() {
	if p.bar != nil {
		_ = p.bar.Finish()
		p.stage = ""
		p.bar = nil
	}
}
