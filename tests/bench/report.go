package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// percentile returns the p-th percentile of the values, which it sorts in place.
func percentile[T cmp.Ordered](values []T, p int) T {
	slices.Sort(values)
	return values[min(len(values)*p/100, len(values)-1)]
}

func millis(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }

// row prints a row of a Markdown table.
func row(cells ...any) {
	for _, cell := range cells {
		fmt.Print("| ", cell, " ")
	}
	fmt.Println("|")
}

// header begins a Markdown table.
func header(cells ...any) {
	row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

// note prints progress to standard error, apart from the results.
func note(format string, args ...any) { fmt.Fprintf(os.Stderr, "  "+format+"\n", args...) }

// percent formats a fraction, such as 0.5 for 50%.
func percent(fraction float64) string { return fmt.Sprintf("%.0f%%", 100*fraction) }
