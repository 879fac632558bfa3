package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/testing/golden"
)

// TestPlotsShowThePagesFigures draws the plots from the tables in docs/benchmarks.md, so that each figure is
// written in one place.
func TestPlotsShowThePagesFigures(t *testing.T) {
	page, err := os.ReadFile("../../docs/benchmarks.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range []struct {
		section, title string
		columns        []string
	}{
		{"economy", "Durable transfers a second (more is better)", []string{"worldd", "PostgreSQL", "Redis"}},
		{"players", "A tick, from its start to its last packet, in ms (less is better)", []string{"Tick p99", "Tick p50"}},
		{"scale", "Cost in a world of ten times the size (10 is linear)", []string{"Ratio"}},
	} {
		names, values := figures(t, string(page), p.section, p.columns)
		golden.CheckFile(t, "../../docs/"+p.section+".svg", bars(p.title, p.columns, names, values))
	}
}

// figures reads some columns of a section's first table.
func figures(t *testing.T, page, section string, columns []string) (names []string, values [][]float64) {
	_, text, _ := strings.Cut(page, "\n## "+section+"\n")
	_, text, _ = strings.Cut(text, "\n| ")
	text, _, _ = strings.Cut(text, "\n\n")
	lines := strings.Split(text, "\n")
	if len(lines) < 3 {
		t.Fatalf("the section %s has no table", section)
	}
	for _, line := range lines[2:] {
		cells := strings.Split(strings.TrimPrefix(line, "| "), " | ")
		var group []float64
		for _, column := range columns {
			i := slices.Index(strings.Split(strings.TrimSuffix(lines[0], " |"), " | "), column)
			if i < 0 {
				t.Fatalf("the table of %s has no column %s", section, column)
			}
			value, err := strconv.ParseFloat(strings.ReplaceAll(strings.Fields(cells[i])[0], ",", ""), 64)
			if err != nil {
				t.Fatal(err)
			}
			group = append(group, value)
		}
		names = append(names, strings.ReplaceAll(cells[0], "`", ""))
		values = append(values, group)
	}
	return names, values
}

// bars draws a bar chart as SVG, with a group of bars for each name and a bar for each column.
func bars(title string, columns, names []string, values [][]float64) []byte {
	const left, length, top, bar, gap = 270, 400, 56, 15, 9
	colours := []string{"#1f6fb2", "#e0912f", "#8a8f98"}
	most := slices.Max(slices.Concat(values...))
	var svg strings.Builder
	draw := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	draw(`<svg xmlns="http://www.w3.org/2000/svg" width="740" height="%d" font-family="sans-serif" font-size="12">`,
		top+len(names)*(len(columns)*bar+gap))
	draw(`<rect width="100%%" height="100%%" fill="#fff"/>`+
		`<text x="12" y="22" font-size="14" font-weight="bold">%s</text>`, title)
	for i, column := range columns {
		draw(`<rect x="%d" y="34" width="10" height="10" fill="%s"/><text x="%d" y="43">%s</text>`,
			left+110*i, colours[i], left+110*i+14, column)
	}
	y := top
	for i, group := range values {
		draw(`<text x="%d" y="%d" text-anchor="end">%s</text>`, left-8, y+len(group)*bar/2+3, names[i])
		for j, value := range group {
			width := max(1, int(value/most*length))
			draw(`<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/><text x="%d" y="%d">%v</text>`,
				left, y, width, bar-2, colours[j], left+width+5, y+bar-4, value)
			y += bar
		}
		y += gap
	}
	draw(`</svg>`)
	return []byte(svg.String())
}
