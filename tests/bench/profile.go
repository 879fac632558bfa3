package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime/pprof"
	"time"

	"github.com/worlddb/worldd/internal/testing/harness"
)

// profile starts profiling a server and the load generator for the duration d, if -profiles is set. A duration
// shorter than a run, such as a warm-up, is not profiled. The returned function waits for the profiles.
func (b *bench) profile(s *harness.Server, d time.Duration) (wait func()) {
	if b.profiles == "" || d < b.duration {
		return func() {}
	}
	done := make(chan error)
	go func() {
		cpuErr := b.saveProfile(s, fmt.Sprintf("profile?seconds=%.0f", d.Seconds()-1), "server.pprof")
		heapErr := b.saveProfile(s, "heap", "heap.pprof")
		done <- cmp.Or(cpuErr, heapErr)
	}()
	own, err := os.Create(filepath.Join(b.profiles, "load.pprof"))
	if err == nil {
		err = pprof.StartCPUProfile(own)
	}
	return func() {
		pprof.StopCPUProfile()
		if err := cmp.Or(err, <-done, own.Close()); err != nil {
			note("no profile: %v", err)
		}
	}
}

// saveProfile downloads one of the server's profiles into the named file.
func (b *bench) saveProfile(s *harness.Server, profile, name string) error {
	return fetch(s, "/debug/pprof/"+profile, func(resp *http.Response) error {
		data, err := io.ReadAll(resp.Body)
		return cmp.Or(err, os.WriteFile(filepath.Join(b.profiles, name), data, 0o600))
	})
}
