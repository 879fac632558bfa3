// Package torture sets how long randomised tests run.
package torture

import "os"

// On reports whether this is a long run, which WORLDD_TORTURE=1 asks for.
func On() bool { return os.Getenv("WORLDD_TORTURE") == "1" }

// Pick returns long in a long run, and quick otherwise.
func Pick[T any](quick, long T) T {
	if On() {
		return long
	}
	return quick
}

// Seeds returns the seeds of a randomised test, given how many a quick and a long run have. Callers run each seed as
// a subtest, so that go test -run repeats a failure.
func Seeds(quick, long uint64) (seeds []uint64) {
	for seed := range Pick(quick, long) {
		seeds = append(seeds, seed)
	}
	return seeds
}
