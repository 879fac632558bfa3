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

// profile begins those of a server and of the load generator, if -profiles asks. It returns what awaits them.
func (b *bench) profile(s *harness.Server, d time.Duration) (wait func()) {
	if b.profiles == "" || d < b.duration {
		return func() {}
	}
	done := make(chan error)
	go func() {
		done <- cmp.Or(b.save(s, fmt.Sprintf("profile?seconds=%.0f", d.Seconds()-1), "server.pprof"), b.save(s, "heap", "heap.pprof"))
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

func (b *bench) save(s *harness.Server, profile, name string) error {
	return fetch(s, "/debug/pprof/"+profile, func(resp *http.Response) error {
		data, err := io.ReadAll(resp.Body)
		return cmp.Or(err, os.WriteFile(filepath.Join(b.profiles, name), data, 0o600))
	})
}
