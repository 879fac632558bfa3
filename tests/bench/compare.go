package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/worlddb/worldd/internal/testing/harness"
)

// compareReleases runs the uniform economy on this tree and on another release in pairs.
// A machine's speed drifts by more than the difference, so it reports the ratios within the pairs.
func (b *bench) compareReleases() error {
	other := *b
	other.binaries = harness.Binaries(b.against)
	releases := [2]*bench{b, &other}

	header("Shape", "This tree tx/s", "The other tx/s", "Median ratio", "Middle half of the ratios")
	for _, shape := range shapes {
		if !b.wants(shape.name) {
			continue
		}
		var rates [2][]float64 // this tree's, then the other release's
		var ratios []float64
		for run := range b.runs {
			for turn := range 2 {
				i := (run + turn) % 2 // neither always goes first
				m, err := releases[i].runSingle(shape.workload)
				err = cmp.Or(b.ctx.Err(), err)
				if err != nil {
					return err
				}
				rates[i] = append(rates[i], m.rate)
			}
			ratios = append(ratios, rates[0][run]/rates[1][run])
		}
		quartile := func(values []float64, q int) float64 {
			return slices.Sorted(slices.Values(values))[(len(values)-1)*q/4]
		}
		row(shape.name, fmt.Sprintf("%.0f", quartile(rates[0], 2)), fmt.Sprintf("%.0f", quartile(rates[1], 2)),
			fmt.Sprintf("%.2f", quartile(ratios, 2)), fmt.Sprintf("%.2f to %.2f", quartile(ratios, 1), quartile(ratios, 3)))
	}
	return nil
}
