// Package tests runs the real binaries, as a user does.
package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/worlddb/worldd/internal/nodetest"
	"github.com/worlddb/worldd/tests/harness"
)

var (
	binaries harness.Binaries
	must     = nodetest.Must
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "worldd-bin")
	if err == nil {
		var flags []string
		if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
			flags = []string{"-race"}
		}
		binaries, err = harness.Build(dir, flags...)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(dir)
	m.Run()
}

func newServer(t *testing.T, name string, flags ...string) *harness.Server {
	s := binaries.NewServer(filepath.Join(t.TempDir(), name), flags...)
	t.Cleanup(func() {
		if s.Kill(); t.Failed() {
			log := s.Log()
			t.Logf("the log of %s ends:\n%s", name, log[max(0, len(log)-4000):])
		}
	})
	return s
}
