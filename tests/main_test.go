// Package tests runs the real binaries, as a user does.
package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/nodetest"
)

var (
	binaries harness.Binaries
	must     = nodetest.Must
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "worldd-bin")
	if err == nil {
		binaries, err = harness.Build(dir, buildFlags()...)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(dir)
	m.Run()
}

// buildFlags gives the binaries the race detector if the test has it.
func buildFlags() []string {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return []string{"-race"}
	}
	return nil
}

func newServer(t *testing.T, name string, flags ...string) *harness.Server {
	return own(t, binaries.NewServer(filepath.Join(t.TempDir(), name), flags...))
}

// own kills a server when the test ends, and shows its log after a failure.
func own(t *testing.T, s *harness.Server) *harness.Server {
	t.Cleanup(func() {
		s.Kill()
		if log := s.Log(); t.Failed() || strings.Contains(log, "DATA RACE") {
			t.Fail()
			t.Logf("the log of %s ends:\n%s", filepath.Base(s.Dir), log[max(0, len(log)-4000):])
		}
	})
	return s
}
