// Package torture sets how long randomised tests run.
package torture

import "os"

// On reports whether the run is the long one, which WORLDD_TORTURE=1 asks for.
func On() bool { return os.Getenv("WORLDD_TORTURE") == "1" }

// Pick returns quick, or long in the long run.
func Pick[T any](quick, long T) T {
	if On() {
		return long
	}
	return quick
}

// Seeds returns the seeds of a randomised test. Each is a subtest, so go test -run repeats a failure.
func Seeds(quick, long uint64) (seeds []uint64) {
	for seed := range Pick(quick, long) {
		seeds = append(seeds, seed)
	}
	return seeds
}
